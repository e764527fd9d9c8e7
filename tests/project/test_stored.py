"""What users stored in each released format still opens whole. The samples are never edited."""

import json
import shutil
from pathlib import Path

import pytest

import conjsearch as cs
from conjsearch.cli import main
from conjsearch.store.folder import run_digest


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "data" / "format1", tmp_path / "format1")


def test_a_certificate_still_verifies(stored):
    assert main(["verify", str(stored / "run" / "certificates" / "cell-0001.json")]) == 0


def test_a_run_still_opens_and_reports(stored):
    run = cs.read_run(stored / "run")
    assert (run.verdict, run.summary["starts"]) == ("refuted", 12)
    assert sorted(set(run.table.r)) == [0.5, 1.5]
    assert list(run.table.status).count("certified") == 1
    assert "Powers are subadditive in trace" in run._repr_html_()


def test_a_statement_still_extends_its_run(stored):
    before = cs.read_run(stored / "run").table
    after = cs.hunt(stored / "statement.toml", out=stored / "run", all=True, starts=4).table
    assert len(after) == 14
    assert after[after.rep < 3].reset_index().gap.equals(before.gap)


def test_the_mark_that_ties_stored_rows_to_their_run_never_changes(stored):
    assert run_digest(stored / "run") == "753a7d4c5fff9055"


def test_the_run_of_a_function_is_stored_as_in_format_1_and_opens_with_no_claim(tmp_path):
    cs.hunt(lambda x: x, variables={"x": "real()"}, starts=8, out=tmp_path)
    stored = json.loads((tmp_path / "run.json").read_text())
    assert stored["conjecture"] == {"claim": "0 <= 0", "variables": {"x": "real()"}}
    run = cs.read_run(tmp_path)
    assert (run.verdict, run.statement.mapping) == ("unconfirmed", {"variables": {"x": "real()"}})
    assert "0 &lt;= 0" not in run._repr_html_()


SECOND = Path(__file__).parents[1] / "data" / "format2"


@pytest.mark.parametrize("name", ["bounded", "box", "graph", "information", "large-sum", "optimum"])
def test_a_certificate_in_format_2_still_verifies(name):
    assert main(["verify", str(SECOND / f"{name}.json")]) == 0


def test_the_run_of_a_maximum_still_opens(tmp_path):
    run = cs.read_run(shutil.copytree(SECOND / "climb", tmp_path / "climb"))
    assert (run.value, len(run.table)) == (0.25, 16)
    assert main(["verify", str(run.directory)]) == 0
