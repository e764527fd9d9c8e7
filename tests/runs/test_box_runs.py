"""A box passes through a run's folder, its account and report, and a bound."""

import json

import pytest

import conjsearch as cs
from conjsearch.report import render

SPACE = {"assume": ["x^2 + y^2 == 3"], "variables": {"x,y": "real()"}}


def test_a_hunt_that_ends_in_a_box(tmp_path):
    claim = cs.Conjecture(claim="x + y <= 2.4", **SPACE)
    first = cs.hunt(claim, out=tmp_path, workers=1, starts=32)
    run = cs.read_run(tmp_path)
    assert first.verdict == run.verdict == "refuted"
    x, y = run.witness["x"], run.witness["y"]
    assert x + y > 2.4
    assert x * x + y * y == pytest.approx(3, abs=1e-13)
    assert "box of radius 1e-15" in str(run)
    assert "box of radius 1e-15" in render(tmp_path)
    assert cs.hunt(claim, out=tmp_path, workers=1, starts=32).certificates == first.certificates

    [path] = run.certificates
    document = json.loads(path.read_text())
    document["box"]["radius"] = "1e-30"
    path.write_text(json.dumps(document))
    altered = cs.read_run(tmp_path)
    assert (altered.verdict, altered.witness) == ("inconclusive", None)
