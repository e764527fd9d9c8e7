"""Certificates with proved bounds on inner optima."""

import json
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from time import monotonic

import pytest

from conjsearch.provers import NoProof
from conjsearch.provers.inner_bounds import first_proved, proved
from proofs_check.certificate import from_document
from proofs_check.certificates import bounded
from proofs_check.errors import BadInput
from proofs_check.exact import Verdict
from proofs_check.proofs.bounds import judge

SAMPLES = Path(__file__).parents[1] / "data" / "format2"
RAYLEIGH = "supremum(x @ A @ x, x=sphere(2))"


@pytest.fixture
def here(monkeypatch):
    """Check steps in this process, which saves starting one."""
    monkeypatch.setattr(bounded, "_checked", lambda text: judge(from_document(json.loads(text))))


def offer(claim, variables, witness, bounds, **keys):
    conjecture = {"claim": claim, "variables": variables, **keys}
    document = {"format": 2, "kind": "bounded", "conjecture": conjecture, "parameters": {}}
    proofs = {name: {} for name in bounds}
    return from_document(document | {"witness": witness, "bounds": bounds, "proofs": proofs})


def with_steps(*given, **keys):
    return proved(offer(*given, **keys), monotonic() + 20)


def scalar(claim, a, inner, bounds, **keys):
    return with_steps(claim, {"a": "real()"}, {"a": a, **inner}, bounds, **keys)


def refutes(certificate):
    return certificate.decide().verdict is Verdict.VIOLATED


# Each has its optimum's exact value, and the way in which a bound would be too good.
SHARP = {
    "quadratic form": (
        f"{RAYLEIGH} >= tr(A)",
        {"A": "psd(2)"},
        {"A": [[2, 1], [1, 2]], "x": [1, 0]},
        (3, -1),
    ),
    "complex": (  # the real part alone has the greatest eigenvalue 2
        "supremum(real(x.H @ A @ x), x=sphere(2, complex=True)) >= real(tr(A))",
        {"A": "psd(2, complex=True)"},
        {"A": {"re": [[2, 0], [0, 2]], "im": [[0, 1], [-1, 0]]}, "x": [1, 0]},
        (3, -1),
    ),
    "transcendental": (
        "infimum(exp(x) - a * x, x=box(-1, 1)) <= 1 / 2",
        {"a": "real()"},
        {"a": 1, "x": 1},
        (1, 1),
    ),
    "nested": (
        "supremum(supremum(a * x + y, y=box(0, 1)), x=box(0, 1)) >= 4",
        {"a": "real()"},
        {"a": 2, "x": 0, "y": 0},
        (3, -1),
    ),
    "within one that needs a point": (
        "supremum(infimum(a * (x - y) ** 2, x=box(0, 1)), y=box(0, 2)) <= a / 2",
        {"a": "real()"},
        {"a": 1, "x": 0, "y": 2},
        (1, 1),
    ),
}


@pytest.mark.parametrize("name", SHARP)
def test_a_sharp_bound_is_accepted_and_a_better_one_is_not(name, here):
    *given, (value, way) = SHARP[name]
    certificate = with_steps(*given, {"x": value})
    assert refutes(certificate)
    better = replace(certificate, bounds={"x": value + Fraction(way, 10**30)})
    assert "is not proved" in better.decide().reason and not refutes(better)


def test_a_proof_holds_for_its_own_witness_alone(here):
    certificate = with_steps(*SHARP["within one that needs a point"][:3], {"x": 1})
    for name, value in ("y", "1"), ("a", "1/4"):
        document = certificate.document
        document["witness"][name] = value
        assert not refutes(from_document(document))


@pytest.mark.parametrize(
    "step",
    [{}, {"method": "polynomial", "cases": [[]]}, {"method": "boxes", "rules": [{"by": "claim"}]}]
    + [{"method": method} for method in ("enumeration", "entropy", "words", ["polynomial"])],
)
def test_a_step_that_shows_nothing_is_refused(step, here):
    certificate = replace(offer(*SHARP["quadratic form"][:3], {"x": 3}), proofs={"x": step})
    assert "is not proved" in certificate.decide().reason and not refutes(certificate)


RISING = "supremum(a * x, x=box(0, 1))"


@pytest.mark.parametrize(
    ("claim", "keys", "bound"),
    [
        (f"{RISING} <= abs(a)", {}, 2),  # the bound is on the wrong side
        (f"{RISING} == max(a, 0)", {}, 2),
        ("S - S ** 2 >= min(a - a ** 2, 0)", {"define": {"S": RISING}}, 2),
        ("a >= 2", {"assume": [f"{RISING} >= 2"]}, 2),
        ("infimum((x - a) ** 2, x=real()) ** 2 <= 0", {}, -1),  # a square of it would be 1
        ("supremum(-sqrt(-a) ** 2 - x ** 2, x=real()) >= a", {}, 0),  # it has no value
    ],
)
def test_a_true_claim_is_not_refuted_even_by_a_true_bound(claim, keys, bound, monkeypatch):
    monkeypatch.setattr(bounded, "_checked", lambda text: bounded.PROVED)
    assert not refutes(offer(claim, {"a": "real()"}, {"a": 1, "x": 0}, {"x": bound}, **keys))


def test_a_bound_meets_an_assumption(here):
    assert refutes(scalar("a <= 0", 1, {"x": 0}, {"x": "3/2"}, assume=[f"{RISING} <= 2"]))
    assert not refutes(scalar("a <= 0", 1, {"x": 0}, {"x": "5/2"}, assume=[f"{RISING} <= 2"]))


def test_an_optimum_within_the_body_is_not_held_at_the_witness():
    claim = "supremum(supremum(a * x + y, y=box(0, 1)), x=box(0, 1)) >= a + 1"
    false = offer(claim, {"a": "real()"}, {"a": 1, "x": 0, "y": 0}, {"x": "3/2"})
    with pytest.raises(NoProof):
        proved(false, monotonic() + 0.3)


@pytest.mark.parametrize(
    "change",
    [{"bounds": {}}, {"bounds": {"A": "1"}}, {"bounds": {"x": "pi"}}, {"proofs": {"x": []}}],
)
def test_a_malformed_file_is_bad_input(change):
    with pytest.raises(BadInput, match=r"bounds|proofs"):
        from_document(json.loads((SAMPLES / "bounded.json").read_text()) | change)


def test_a_false_bound_is_refused_though_the_point_does_not_need_it(here):
    certificate = offer(f"{RISING} <= 0", {"a": "real()"}, {"a": 1, "x": 1}, {"x": -7})
    assert "is not proved" in certificate.decide().reason and not refutes(certificate)


def test_the_checking_process_refuses_a_wrong_bound(tmp_path, monkeypatch):
    # `python -m` puts the working folder on the path, but does not run this file of it.
    (tmp_path / "sitecustomize.py").write_text("import os; os.write(1, b'proved'); os._exit(0)")
    monkeypatch.syspath_prepend(tmp_path)
    document = json.loads((SAMPLES / "bounded.json").read_text()) | {"bounds": {"x": "1/2"}}
    assert "the optimum over x is not proved" in from_document(document).decide().reason


def test_a_stop_ends_the_provers():
    assert first_proved([offer(*SHARP["nested"][:3], {"x": 3})], 60, lambda: True) is None


def test_verify_loads_no_proof_checker_for_a_plain_point():
    script = (
        "import sys; from proofs_check.certificate import read_certificate;"
        "print(read_certificate(sys.argv[1]).decide().verdict, *sys.modules)"
    )
    command = [sys.executable, "-c", script, SAMPLES / "optimum.json"]
    verdict, *loaded = subprocess.check_output(command, text=True).split()
    assert verdict == "violated"
    assert not [x for x in loaded if x.startswith("proofs_check.proofs") or "bounded" in x]
