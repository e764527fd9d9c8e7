"""No violation hides as rounding error, and no rounding error passes for a violation."""

import jax.numpy as jnp
import pytest

import conjsearch as cs
from conjsearch.outcomes import Status


def hunt(claim, variables, starts=64, **keys):
    return cs.hunt(claim, variables=variables, starts=starts, workers=1, shrink=False, **keys)


@pytest.mark.parametrize(
    ("claim", "variables"),
    [
        # A lone term, far below the bound that its norms give.
        ("det(A) >= 0", {"A": "matrix(20, 20)"}),
        ("det(A) <= 0", {"A": "pd(20)"}),
        ("det(U) >= 0", {"U": "orthogonal(20)"}),
        ("prod(p) <= 0", {"p": "simplex(40)"}),
        # Below the accuracy of the sum, and then below its last bit.
        ("1e15 + x >= 1e15", {"x": "box(-1, 1)"}),
        ("1e40 + x >= 1e40", {"x": "box(-1, 1)"}),
        # Floats underflow, and overflow.
        ("prod(x) <= 0", {"x": "box(1e-200, 1e-199, 3)"}),
        ("exp(x) <= exp(x - 1)", {"x": "box(800, 900)"}),
        # The gap tends to a limit that is negative, and too small for floats.
        ("x ** 2 >= 1e-400", {"x": "positive()"}),
        ("exp(-x) + 1 / x >= 1e-200", {"x": "positive()"}),
        # Equality refutes a strict claim.
        ("entropy(p) > 0", {"p": "simplex(3)"}),
        ("entropy(p) < log(3)", {"p": "simplex(3)"}),
        ("(x - 17) ** 2 + (y + 5) ** 2 > 0", {"x,y": "real()"}),
    ],
)
def test_a_violation_that_floats_make_light_of_is_refuted(claim, variables):
    assert hunt(claim, variables).verdict == "refuted"


@pytest.mark.parametrize(
    ("claim", "variables"),
    [
        ("det(A) >= 0", {"A": "psd(12, rank=5)"}),
        ("exp(x) - 1 - x >= 0", {"x": "box(-1e-7, 1e-7)"}),
        ("(x + y) ** 2 - x ** 2 - y ** 2 - 2 * x * y >= 0", {"x,y": "real()"}),
    ],
)
def test_rounding_error_on_a_true_claim_is_not_found(claim, variables):
    run = hunt(claim, variables, starts=256)
    assert run.verdict == "not-found"
    assert run.total.count(Status.ROUNDING) > 0


def test_a_lone_term_in_an_assumption_is_not_met_by_rounding():
    run = hunt("det(A) ** 3 >= 0", {"A": "matrix(20, 20)"}, starts=32, assume="det(A) >= 0")
    assert run.verdict == "not-found" and run.total.count(Status.REJECTED) == 0


@pytest.mark.parametrize(
    ("claim", "variables", "left", "right", "verdict"),
    [
        ("sum(x ** 40) <= 1", {"x": "nonnegative(3)"}, "sum(x)", "1", "not-found"),
        ("sum(x ** 40) <= 0.999", {"x": "nonnegative(3)"}, "sum(x)", "1", "refuted"),
        ("x <= y", {"x,y": "real()"}, "x * x + y * y", "2 * x * y", "not-found"),
        # False by a relative 4e-6, on a circle that has no rational point.
        ("x + y <= 2.44948", {"x,y": "real()"}, "x * x + y * y", "3", "refuted"),
    ],
)
def test_missing_an_equation_neither_makes_nor_hides_a_violation(
    claim, variables, left, right, verdict
):
    equation = [f"{left} <= {right}", f"{left} >= {right}"]
    assert hunt(claim, variables, starts=128, assume=equation).verdict == verdict


def test_more_candidates_than_a_pool_holds_are_followed_up(monkeypatch):
    monkeypatch.setattr("conjsearch.search.descender.batch_sizes", lambda *_: (1, 3))
    assert hunt("tr(A @ B) <= 1", {"A,B": "psd(3)"}).verdict == "refuted"


def test_a_hit_among_the_dismissed_widens_the_checking_of_other_cells(monkeypatch):
    monkeypatch.setattr("conjsearch.tasks.hunt.second_looks._SAMPLE_SECONDS", 0)
    grid = {"a": ["0", *(f"{k}/20" for k in range(10, 15))]}
    run = hunt("1e40 + x <= 1e40 + a", {"x": "box(0, 1)"}, starts=16, grid=grid, all=True)
    assert len(run.certificates) == 6


def test_a_tiny_but_steady_gap_of_a_function_is_not_dismissed():
    assert hunt(lambda p: -jnp.prod(p), {"p": "simplex(30)"}).verdict == "unconfirmed"
    assert hunt(lambda x: jnp.exp(x * x) - 1 - x * x, {"x": "real()"}, 256).verdict == "not-found"


def test_an_isometry_keeps_a_zero_that_the_claim_needs():
    claim = "sum(abs(U)) - 9 * abs(U[0, 0]) ** 0.001 <= 4.5"
    assert hunt(claim, {"U": "orthogonal(3)"}, starts=256).verdict == "refuted"
