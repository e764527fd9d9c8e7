"""Many comparisons are measured as one, and long gathers keep their derivatives."""

import jax
import numpy as np
import pytest

from conjsearch import Conjecture
from conjsearch.floats import entrywise
from conjsearch.floats.gathering import as_extreme, gathered
from conjsearch.floats.linear import take
from conjsearch.floats.lowering import Values
from conjsearch.floats.structure import live_nodes
from conjsearch.search.assessment import assess

PAIRS = "for i in range(5) for j in range(i))"


@pytest.mark.parametrize(
    ("condition", "is_gathered"),
    [
        (f"all(x[i] - x[j] + 3 >= 0 {PAIRS}", True),
        (f"all(x[i] * x[j] < 2 + j - x[0] {PAIRS}", True),
        (f"any(x[i] + x[j] <= -3 {PAIRS}", True),
        (f"any(x[i] * x[j] > x[0] + 2 {PAIRS}", True),
        (f"any(x[i] + 2 < x[j] - i {PAIRS}", False),
        (f"any(x[i] == x[j] + 3 or x[i] == x[j] == 1 {PAIRS}", False),
        ("any(all(x[i] + x[k % 5] != k for k in range(-3, 4)) for i in [0, 1, 2, 3, 4, 0])", False),
        (f"all(x[i] - x[j] != 3 and (x[i] > -2 or x[j] - 1 != 0) {PAIRS}", False),
    ],
)
def test_gathered_conditions_are_judged_as_python_judges_them(float64, condition, is_gathered):
    problem = Conjecture(condition, {"x": "vector(5)"}, assume=condition).problem
    program = problem.space.program(cell := problem.space.cells[0])
    claim = program.claim
    assert (
        bool(len(gathered(claim.parts)) == 1 if claim.needs_all else as_extreme(claim))
        == is_gathered
    )

    points = np.random.default_rng(0).integers(-2, 3, (200, 5)).astype(float)
    judge = jax.vmap(lambda x: assess(problem, cell, Values(live_nodes(program), {"x": x}, {})))
    seen = jax.device_get(jax.jit(judge)(points))
    truths = np.array([eval(condition, {"x": x}) for x in points])
    assert 0 < truths.sum() < len(truths)
    assert (seen.feasible == truths).all() and (seen.violated != truths).all()
    assert (seen.gap[truths] >= 0).all() and (seen.gap[~truths] <= 0).all()


def test_a_long_gather_has_the_derivatives_of_a_product_with_a_matrix(float64):
    rng = np.random.default_rng(0)
    index, x, weights = rng.integers(1, 9, 150), rng.normal(size=10), rng.normal(size=150)

    def total(x):
        return weights @ entrywise.sin(take(x, index))

    slope, bend = jax.jit(lambda x: (jax.grad(total)(x), jax.hessian(total)(x)))(x)
    sums = np.bincount(index, weights, 10)
    assert np.asarray(slope) == pytest.approx(sums * np.cos(x))
    assert np.asarray(bend) == pytest.approx(np.diag(-sums * np.sin(x)))
