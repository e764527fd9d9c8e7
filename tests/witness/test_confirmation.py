"""What becomes of float candidates."""

import json
import subprocess
import sys

import numpy as np
import pytest

from conjsearch.witness import confirmation, documents, examination, float_document, shrinking
from proofs_check.certificate import from_document
from proofs_check.errors import BadInput
from proofs_check.exact import Exact, work
from proofs_check.language import Statement


def vectors(*rows):
    return [{"x": np.array(row, float)} for row in rows]


def test_candidates_are_checked_in_order_until_one_is_certified(run, certified):
    points = vectors([1, 1], [np.nan, 1], [np.inf, 1], [2.3, -1.7], [3, -4])
    outcome = run("x[0] * x[1] >= 0", {"x": "vector(2)"}, *points)
    assert outcome.statuses == ("rejected", "unchecked", "unchecked", "certified", "unchecked")
    assert np.prod(certified(outcome).point["x"].re) == -1


@pytest.mark.parametrize(
    "claim", ["det(expm(A)) <= exp(tr(A))", "tr(A @ A) <= tr(A) ** 2", "eig(A) >= 0"]
)
def test_rounding_noise_is_rejected_with_two_cheap_checks(run, monkeypatch, claim):
    precisions = []

    def counted(program, point, max_bits=4096, decide=examination.decide):
        precisions.append(max_bits)
        return decide(program, point, max_bits)

    monkeypatch.setattr(examination, "decide", counted)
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


def test_a_failed_assumption_decides_nothing(run):
    outcome = run("x[0] <= 1", {"x": "vector(1)"}, *vectors([2.7]), assume=["x[0] <= 1"])
    assert outcome.statuses == ("unchecked",) and outcome.finding is None


def test_a_point_where_the_claim_has_no_value_is_rejected(run):
    assert run("log(x[0]) <= x[0]", {"x": "vector(1)"}, *vectors([-2.7])).statuses == ("rejected",)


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


def test_a_scalar_may_come_as_a_numpy_number(run, certified):
    outcome = run("x ** 2 > 2", {"x": "box(1.4142, 2)"}, {"x": np.float64(1.4142)})
    assert certified(outcome).point["x"].re.item() ** 2 < 2


def failing(error):
    def fail(*arguments, **options):
        raise error

    return fail


@pytest.mark.parametrize("error", [TypeError, MemoryError, RecursionError])
@pytest.mark.parametrize(
    ("module", "step", "shrunk"),
    [
        (shrinking, "reduce_size", False),
        (shrinking, "polish", True),
        (confirmation, "certificate_document", False),
    ],
)
def test_a_failure_in_shrinking_keeps_the_best_so_far(
    run, certified, survived, monkeypatch, error, module, step, shrunk
):
    monkeypatch.setattr(module, step, failing(error))
    outcome = run("x[0] <= 1", {"x": "vector(1)"}, *vectors([2.7182818]))
    assert (certified(outcome).point["x"].re[0].denominator < 100) == shrunk
    assert isinstance(survived.pop(), error)


def test_a_shrunk_point_that_cannot_be_stored_gives_way_to_the_first(run, certified, monkeypatch):
    too_long = {"x": Exact([10**5000])}
    monkeypatch.setattr(shrinking, "shrink", lambda _, cell, *rest, move: (cell, too_long))
    outcome = run("x[0] <= 1", {"x": "vector(1)"}, *vectors([2.75]))
    assert certified(outcome).point["x"].re[0] == 2.75


def test_one_candidates_failure_leaves_the_others_their_check(run, certified, survived):
    outcome = run("x[0] <= 1", {"x": "vector(1)"}, {"y": np.ones(1)}, *vectors([0.5], [2.7]))
    assert outcome.statuses == ("unchecked", "rejected", "certified")
    assert isinstance(survived.pop(), KeyError)


def test_a_point_too_long_to_store_is_certified_with_fewer_digits(run, certified, monkeypatch):
    monkeypatch.setattr(documents, "MAX_FILE_BYTES", 1200)
    point = {"x": np.random.default_rng(0).uniform(1, 2, 50)}
    certified(run("sum(x) <= 1", {"x": "vector(50)"}, point))
    monkeypatch.setattr(documents, "MAX_FILE_BYTES", 100)
    outcome = run("sum(x) <= 1", {"x": "vector(50)"}, point)
    assert outcome.statuses == ("unconfirmed",)
    assert outcome.finding.document["float_point"]["x"] == point["x"].tolist()


def test_a_candidate_beyond_the_checkers_work_is_not_rejected(run, monkeypatch):
    monkeypatch.setattr(work, "MAX_STEPS", 5000)
    assert run("sum(x) <= 1", {"x": "vector(3)"}, *vectors([1, 2, 3])).statuses == ("unchecked",)


def test_a_candidate_with_no_exact_point_is_not_rejected(run, monkeypatch):
    monkeypatch.setattr(examination, "snap_point", lambda *arguments: None)
    assert run("sum(x) <= 1", {"x": "vector(3)"}, *vectors([1, 2, 3])).statuses == ("unchecked",)


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("sin(x) ** 2 + cos(x) ** 2 <= 1", "rejected"),
        ("sin(x) ** 2 + cos(x) ** 2 - 1 <= 0", "rejected"),
        # A tie would refute a strict claim, so it clears nothing.
        ("sin(x) ** 2 + cos(x) ** 2 < 1", "unconfirmed"),
        # Tiny is not tied: 256 bits cannot tell these sides apart, and they do differ.
        ("(exp(x) + 1e-90 - exp(x) * (sin(x) ** 2 + cos(x) ** 2)) <= 0", "certified"),
        # Nor is an enclosure that stays wide.
        ("abs(sin(x) ** 2 + cos(x) ** 2 - 1) ** 1e-6 <= 0.5", "unchecked"),
    ],
)
def test_what_counts_as_a_tie(run, claim, status):
    assert run(claim, {"x": "box(1, 2)"}, {"x": np.array(1.3)}).statuses == (status,)


def test_a_float_document_keeps_the_point_and_is_no_certificate():
    statement = Statement(
        {"claim": "norm(x, 2) >= 0", "variables": {"x": "vector(2, complex=True)"}}
    )
    document = float_document(statement, statement.cells[0], {"x": np.array([0.1 + 2j, -3])})
    stored = json.loads(json.dumps(document))
    assert stored["float_point"] == {"x": {"re": [0.1, -3], "im": [2, 0]}}
    with pytest.raises(BadInput):
        from_document(stored)


def test_importing_is_light():
    heavy = {"jax", "scipy", "conjsearch.witness.shrinking", "conjsearch.witness.trials"}
    code = f"import sys, conjsearch.witness.display; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
