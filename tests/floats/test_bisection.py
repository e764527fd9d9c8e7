import jax
import numpy as np
import pytest

from conjsearch.floats.bisection import chosen_eigenvalues

pytestmark = pytest.mark.usefixtures("float64")


def hard_matrices(n):
    """Graphs, which have many repeated eigenvalues and columns of zeros, and graded matrices."""
    rng = np.random.default_rng(0)
    upper = np.triu(rng.random((60, n, n)) < np.linspace(0, 1, 60)[:, None, None] ** 3, 1)
    graphs = 1.0 * (upper | upper.swapaxes(1, 2))
    normal = rng.normal(size=(8, n, n)) * 10 ** rng.uniform(-9, 0, (8, n, 1))
    graded = normal @ normal.swapaxes(1, 2)
    return np.concatenate([graphs, 1 - graphs, graded * 1e100, graded * -1e-100, [np.eye(n)]])


@pytest.mark.parametrize(("n", "is_rough"), [(3, None), (32, None), (12, True)])
def test_eigenvalues_are_within_their_stated_error(n, is_rough):
    matrices, places = hard_matrices(n), sorted({0, 1, n // 2, n - 1})
    solve = jax.jit(jax.vmap(lambda a, rough: chosen_eigenvalues(a, places, rough), (0, None)))
    expected = np.linalg.eigvalsh(matrices)[:, ::-1]
    for rough in {is_rough, is_rough and False}:
        values, error = jax.device_get(solve(matrices, rough))
        assert (abs(values - expected[:, places]) <= 3 * error[:, None] + 1e-299).all()
        assert (error <= (1e-5 if rough else 1e-13) * abs(expected).max(1) + 1e-299).all()
