"""What is particular to some charts: how far they reach, and what they cost."""

import jax
import numpy as np
import pytest

from conjsearch import hunt
from conjsearch.sets.charts import to_coordinates, to_points
from conjsearch.sets.layout import families
from tests.sets.members import domain_of

pytestmark = pytest.mark.usefixtures("float64")


def test_orthogonal_starts_have_both_determinants(draw):
    determinants = np.linalg.det(np.nan_to_num(draw({"U": "orthogonal(3)"}, 256)[1]["U"]))
    assert (determinants > 0.9).sum() > 50 < (determinants < -0.9).sum()


HORN = "sum(A) - 4 * sum([A[i, (i + 1) % 5] for i in range(5)])"


@pytest.mark.parametrize(
    ("claim", "domain"),
    [
        # Horn's matrix is copositive, so this holds for every product of nonnegative factors.
        (f"{HORN} >= 0", "similarity(5, rank=3)"),
        (f"{HORN} >= 0", "doubly_nonnegative(5, rank=3)"),
        ("log(A[0]) - log(A[1]) >= -200", "positive(2)"),
        ("A[0, 1] >= 1e-30 * A[0, 2]", "metric(3)"),
        ("A[0, 0] >= 1e-20 * A[1, 1]", "pd(2)"),
    ],
)
def test_a_chart_reaches_the_far_parts_of_its_set(tmp_path, claim, domain):
    result = hunt(claim, variables={"A": domain}, starts=256, shrink=False, out=tmp_path)
    assert result.verdict == "refuted"


def test_some_starts_of_a_large_metric_keep_all_their_points_apart(draw):
    distances = draw({"D": "metric(60)"}, 32)[1]["D"][:, ~np.eye(60, dtype=bool)]
    assert (distances.min(axis=1) > np.maximum(distances.max(axis=1) / 10, 0.01)).sum() >= 8


def metric_chart(size):
    layout = families({"D": domain_of(f"metric({size})")}, "square")
    return lambda x: to_points(layout, x.ravel(), None, None)[0][0]


def test_the_logarithmic_chart_of_gram_has_an_inverse_at_zeros():
    layout, factor = families({"W": domain_of("gram(2, 2)")}, "exp"), np.array([[1, 0.6], [0, 0.8]])
    x = to_coordinates(layout, {"W": factor}, None, None)
    assert np.isfinite(x).all() and np.allclose(to_points(layout, x, None, None)[0][0], factor)


def test_a_large_metric_is_the_shortest_paths_and_has_their_derivative():
    from scipy.sparse.csgraph import shortest_path

    def oracle(x):
        return shortest_path((x + x.T) ** 2 / 4 * (1 - np.eye(30)))

    x, direction = np.random.default_rng(0).uniform(0.1, 2, (2, 30, 30))
    value, slope = jax.jvp(metric_chart(30), (x,), (direction,))
    assert np.allclose(value, oracle(x), atol=1e-9)
    assert np.allclose(slope, (oracle(x + 1e-7 * direction) - oracle(x)) / 1e-7, atol=1e-5)


def test_the_memory_of_a_metric_is_in_proportion_to_its_entries():
    gradient = jax.jit(jax.grad(lambda x: (metric_chart(700)(x) ** 2).sum()))
    memory = gradient.lower(np.zeros((700, 700))).compile().memory_analysis()
    assert memory.temp_size_in_bytes < 50 * 8 * 700**2
