"""Every kind of start lands in its domain, by checks written here from the definitions."""

import jax
import numpy as np
import pytest

from conjsearch import Conjecture, hunt
from conjsearch.sets.charts import to_member
from conjsearch.sets.layout import families
from proofs_check.domains import Constraint

pytestmark = pytest.mark.usefixtures("float64")

DOMAINS = [
    *("vector(3, complex=True)", "matrix(3, 4, rank=2)", "symmetric(3, complex=True, count=2)"),
    *("symmetric(4, rank=2)", "positive()", "nonnegative(2, 3)", "box(-1, pi, 3)", "simplex(4)"),
    *("psd(3, rank=1)", "pd(3, complex=True)", "density(3)", "effect(3, complex=True)"),
    *("correlation(4, rank=2)", "doubly_nonnegative(5)", "doubly_nonnegative(4, rank=2)"),
    *("similarity(4)", "gram(4, 2)", "doubly_stochastic(4)", "orthogonal(3)", "metric(6)"),
    *("isometry(4, 2, complex=True)", "povm(2, 3)", "adjacency(4)", "adjacency(3, loops=True)"),
    *("similarity(5, rank=3)", "doubly_nonnegative(6, rank=4)", "metric(14)"),
]


def near(a, b):
    return np.allclose(a, b, atol=1e-9)


def least(a):
    return np.linalg.eigvalsh(a).min() / max(np.abs(a).max(), 1)


def adjoint(a):
    return np.swapaxes(a, -1, -2).conj()


MEETS = {
    Constraint.NONNEGATIVE: lambda a: a.min() >= -1e-12 * np.abs(a).max(),
    Constraint.POSITIVE: lambda a: a.min() > 0,
    Constraint.BOUNDED: lambda a: a.min() >= -1 and a.max() <= np.pi + 1e-12,
    Constraint.UNIT_SUM: lambda a: near(a.sum(), 1),
    Constraint.UNIT_LINE_SUMS: lambda a: near(a.sum(0), 1) and near(a.sum(1), 1),
    Constraint.HERMITIAN: lambda a: np.abs(a - adjoint(a)).max() <= 1e-12 * (1 + np.abs(a).max()),
    Constraint.PSD: lambda a: least(a) > -1e-12,
    Constraint.DEFINITE: lambda a: least(a) > 0,
    Constraint.BELOW_IDENTITY: lambda a: least(np.eye(len(a)) - a) > -1e-12,
    Constraint.UNIT_TRACE: lambda a: near(np.trace(a), 1),
    Constraint.UNIT_DIAGONAL: lambda a: near(np.diag(a), 1),
    Constraint.ZERO_DIAGONAL: lambda a: not np.diag(a).any(),
    Constraint.METRIC: lambda a: (
        (a[:, None] <= (a[:, :, None] + a) * (1 + 1e-12)).all() and (a + np.eye(len(a))).min() > 0
    ),
    Constraint.UNIT_COLUMNS: lambda a: near(np.linalg.norm(a, axis=0), 1),
    Constraint.ORTHONORMAL_COLUMNS: lambda a: near(adjoint(a) @ a, np.eye(a.shape[1])),
    Constraint.SUM_TO_IDENTITY: lambda a: near(a.sum(0), np.eye(a.shape[-1])),
}


@pytest.fixture(scope="module")
def drawn(draw):
    with jax.enable_x64(True):
        return draw({f"v{i}": domain for i, domain in enumerate(DOMAINS)}, 256)


@pytest.mark.parametrize("index", range(len(DOMAINS)), ids=DOMAINS)
def test_starts_lie_in_the_domain(drawn, index):
    domain, points = (part[f"v{index}"] for part in drawn)
    assert points.shape == (256, *domain.shape)
    assert np.iscomplexobj(points) == domain.complex
    usable = [a for a in points.reshape(-1, *domain.member_shape) if np.isfinite(a).all()]
    assert len(usable) >= 240
    for a in usable:
        assert [c for c in domain.constraints if not MEETS[c](a)] == []
        if domain.rank:
            assert np.linalg.matrix_rank(a, rtol=1e-10) <= domain.rank


def test_orthogonal_starts_have_both_determinants(drawn):
    determinants = np.linalg.det(np.nan_to_num(drawn[1][f"v{DOMAINS.index('orthogonal(3)')}"]))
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
    statement = Conjecture("0 <= 1", {"D": f"metric({size})"}).statement
    [family] = families(statement.program(statement.cells[0]).domains, "square")
    return lambda x: to_member(family.domain, family.blocks, (), None, [x[None]])


def test_a_large_metric_is_the_shortest_paths_and_has_their_derivative():
    from scipy.sparse.csgraph import shortest_path

    def oracle(x):
        return shortest_path((x + x.T) ** 2 / 4 * (1 - np.eye(30)))

    x, direction = np.random.default_rng(0).uniform(0.1, 2, (2, 30, 30))
    value, slope = jax.jvp(metric_chart(30), (x,), (direction,))
    assert near(value, oracle(x))
    assert np.allclose(slope, (oracle(x + 1e-7 * direction) - oracle(x)) / 1e-7, atol=1e-5)


def test_the_memory_of_a_metric_is_in_proportion_to_its_entries():
    gradient = jax.jit(jax.grad(lambda x: (metric_chart(700)(x) ** 2).sum()))
    memory = gradient.lower(np.zeros((700, 700))).compile().memory_analysis()
    assert memory.temp_size_in_bytes < 50 * 8 * 700**2
