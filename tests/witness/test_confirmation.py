"""What becomes of float candidates."""

import json
import subprocess
import sys

import numpy as np
import pytest

from conjsearch.witness import confirmation, float_document
from proofs_check.certificate import from_document
from proofs_check.errors import BadInput
from proofs_check.language import Statement


def vectors(*rows):
    return [{"x": np.array(row, float)} for row in rows]


def test_candidates_are_checked_in_order_until_one_is_certified(run, certified):
    points = vectors([1, 1], [np.nan, 1], [np.inf, 1], [2.3, -1.7], [3, -4])
    outcome = run("x[0] * x[1] >= 0", {"x": "vector(2)"}, *points)
    assert outcome.statuses == ("rejected", "rejected", "rejected", "certified", "unchecked")
    assert np.prod(certified(outcome).point["x"].re) == -1


@pytest.mark.parametrize(
    "claim", ["det(expm(A)) <= exp(tr(A))", "tr(A @ A) <= tr(A) ** 2", "eig(A) >= 0"]
)
def test_rounding_noise_is_rejected_with_two_cheap_checks(run, monkeypatch, claim):
    precisions = []

    def counted(program, point, max_bits=4096, decide=confirmation.decide):
        precisions.append(max_bits)
        return decide(program, point, max_bits)

    monkeypatch.setattr(confirmation, "decide", counted)
    vector = np.random.default_rng(0).normal(size=3)
    outcome = run(claim, {"A": "psd(3)"}, {"A": np.outer(vector, vector)})
    assert outcome.statuses == ("rejected",) and outcome.finding is None
    assert 1 <= len(precisions) <= 2 and max(precisions) <= 256


def test_a_violation_that_needs_an_exact_rank(run, certified):
    factor = np.random.default_rng(1).normal(size=(4, 2))
    certified(run("det(A) ** 0.01 >= 0.001", {"A": "psd(4)"}, {"A": factor @ factor.T}))


def test_a_violation_that_needs_exact_zeros(run, certified):
    outcome = run("min(x) ** 0.01 >= 0.001", {"x": "simplex(3)"}, *vectors([0.3, 0.7, 1e-25]))
    assert 0 in certified(outcome).point["x"].re


def test_a_violation_that_needs_the_tiny_values(run, certified):
    outcome = run("log(min(x)) >= -50", {"x": "simplex(3)"}, *vectors([0.3, 0.7, 1e-25]))
    assert 0 < min(certified(outcome).point["x"].re) < np.exp(-50)


def test_equality_refutes_a_strict_claim(run, certified):
    outcome = run("(x[0] - 1/3) ** 2 > 0", {"x": "vector(1)"}, *vectors([1 / 3 + 1e-7]))
    assert certified(outcome).point["x"].re[0] * 3 == 1


def test_assumptions_that_leave_no_interior_are_met_exactly(run, certified):
    near = vectors([0.5 + 1e-9, 1.5 - 3e-9])
    assume = ["sum(x) <= 2", "sum(x) >= 2"]
    outcome = run("prod(x) >= 0.9", {"x": "positive(2)"}, *near, assume=assume)
    assert certified(outcome).point["x"].re.sum() == 2


def test_a_violation_whose_hypothesis_cannot_be_proved_is_unconfirmed(run):
    assume = ["sin(x[0]) ** 2 + cos(x[0]) ** 2 <= 1"]
    outcome = run("x[0] <= 1", {"x": "vector(1)"}, *vectors([2.7]), assume=assume)
    assert outcome.statuses == ("unconfirmed",) and outcome.finding.status == "unconfirmed"
    assert float(from_document(outcome.finding.document).point["x"].re[0]) == 2.7


def test_a_failed_assumption_is_a_rejection(run):
    outcome = run("x[0] <= 1", {"x": "vector(1)"}, *vectors([2.7]), assume=["x[0] <= 1"])
    assert outcome.statuses == ("rejected",) and outcome.finding is None


def test_a_stop_leaves_candidates_unchecked(run):
    outcome = run("x[0] <= 1", {"x": "vector(1)"}, *vectors([2.7]), stop=lambda: True)
    assert outcome.statuses == ("unchecked",) and outcome.finding is None


def test_the_first_certificate_is_announced_before_it_is_shrunk(run, certified):
    seen = []
    outcome = run("x[0] <= 1", {"x": "vector(1)"}, *vectors([2.75]), on_certified=seen.append)
    assert [(f.status, f.document["witness"]) for f in seen] == [("certified", {"x": ["11/4"]})]
    assert certified(outcome).point["x"].re[0] == 2


@pytest.mark.parametrize("scale", [1e-310, 1e-150, 1e150, 1e300])
def test_the_ends_of_the_range_of_floats(run, certified, scale):
    factor = np.random.default_rng(2).normal(size=(2, 3, 3))
    stack = factor @ factor.swapaxes(1, 2) * scale
    certified(run("tr(A[0] @ A[1]) <= 0", {"A": "psd(3, count=2)"}, {"A": stack}))


def test_a_float_document_keeps_the_point_and_is_no_certificate():
    statement = Statement.from_mapping(
        {"claim": "norm(x, 2) >= 0", "variables": {"x": "vector(2, complex=True)"}}
    )
    document = float_document(statement, statement.cells[0], {"x": np.array([0.1 + 2j, -3])})
    stored = json.loads(json.dumps(document))
    assert stored["float_point"] == {"x": {"re": [0.1, -3], "im": [2, 0]}}
    with pytest.raises(BadInput):
        from_document(stored)


def test_importing_is_light():
    code = "import sys, conjsearch.witness.display; print({'jax', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
