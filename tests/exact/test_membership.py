"""A point on a domain's boundary is in it, and one that is 1e-40 beyond is not."""

import random
from fractions import Fraction

import numpy as np
import pytest

from conjsearch.sets.rationals import why_outside
from proofs_check.domains import Constraint
from proofs_check.exact import Exact, shortcuts
from proofs_check.exact.values import Value
from proofs_check.exact.work import Work
from proofs_check.language import Statement

F = Fraction
E = F(1, 10**40)
H, C, S = F(1, 2), F(3, 5), F(4, 5)
PI_BELOW = F("3.14159265358979323846264338327950288419716939937510")
PATH = [[0, 1, 2], [1, 0, 1], [2, 1, 0]]
TWIST = [[0, 1], [-1, 0]]


def domain(text):
    statement = Statement({"claim": "0 <= 1", "variables": {"X": text}})
    return statement.program(statement.cells[0]).domains["X"]


def exact(array):
    return array if isinstance(array, Exact) else Exact(array)


CASES = [
    ("vector(2)", Exact([1, 2], [0, 0]), Exact([1, 2], [0, E]), "imaginary"),
    ("vector(2)", [1, 2], [[1, 2]], "shape"),
    ("matrix(2, 3, rank=1)", [[1, 2, 3], [2, 4, 6]], [[1, 2, 3], [2, 4, 6 + E]], "rank"),
    ("symmetric(2)", [[0, 1], [1, 0]], [[0, 1], [1 + E, 0]], "symmetric"),
    ("symmetric(1, complex=True)", [[1]], Exact([[1]], [[E]]), "Hermitian"),
    ("positive()", E, 0, "> 0"),
    ("nonnegative(2)", [0, 1], [-E, 1], ">= 0"),
    ("box(-1, 1/3, 2)", [-1, F(1, 3)], [-1 - E, 0], "bounds"),
    ("box(-1, 1/3, 2)", [-1, F(1, 3)], [0, F(1, 3) + E], "bounds"),
    ("box(0, pi)", PI_BELOW, PI_BELOW + E, "bounds"),
    ("simplex(2)", [0, 1], [H, H + E], "sum to 1"),
    ("simplex(2)", [0, 1], [-E, 1 + E], ">= 0"),
    ("simplex(2, count=2)", [[0, 1], [H, H]], [[E, 1], [H, H - E]], "member 0"),
    ("psd(2)", [[1, 2], [2, 4]], [[1, 2], [2, 4 - E]], "semidefinite"),
    ("psd(2)", [[0, 0], [0, 1]], [[0, E], [E, 1]], "semidefinite"),
    ("psd(2)", [[2, 1], [1, 2]], [[2, 1 + E], [1, 2]], "symmetric"),
    ("psd(2, rank=1)", [[1, 2], [2, 4]], [[1, 2], [2, 4 + E]], "rank"),
    (
        "psd(2, complex=True)",
        Exact([[1, 0], [0, 1]], TWIST),
        Exact([[1, E], [E, 1]], TWIST),
        "semi",
    ),
    (
        "psd(2, complex=True, rank=1)",
        Exact([[1, 0], [0, 1]], TWIST),
        Exact([[1, 0], [0, 1 + E]], TWIST),
        "rank",
    ),
    ("pd(2)", [[1, 2], [2, 4 + E]], [[1, 2], [2, 4]], "positive definite"),
    ("density(2)", [[H, H], [H, H]], [[H + E, H], [H, H]], "trace"),
    ("effect(2)", [[H, H], [H, H]], [[H + E, H], [H, H]], "above 1"),
    ("correlation(2)", [[1, -1], [-1, 1]], [[1 + E, -1], [-1, 1]], "diagonal"),
    ("doubly_nonnegative(2)", [[1, 0], [0, 1]], [[1, -E], [-E, 1]], ">= 0"),
    ("similarity(2)", [[1, 1], [1, 1]], [[1, 1 + E], [1 + E, 1]], "semidefinite"),
    ("gram(3, 2)", [[1, C, 0], [0, S, 1]], [[1, C, E], [0, S, 1]], "length 1"),
    ("gram(1, 2)", [[C], [S]], [[-C], [S]], ">= 0"),
    ("doubly_stochastic(2)", [[H, H], [H, H]], [[H + E, H - E], [H, H]], "sum to 1"),
    ("doubly_stochastic(2)", [[H, H], [H, H]], [[H + E, H], [H - E, H]], "sum to 1"),
    ("orthogonal(2)", [[C, -S], [S, C]], [[C, -S], [S, C + E]], "orthonormal"),
    ("orthogonal(1, complex=True)", Exact([[C]], [[S]]), Exact([[F(5, 4)]], [[F(3, 4)]]), "ortho"),
    ("isometry(2, 1)", [[C], [S]], [[C], [S - E]], "orthonormal"),
    ("metric(3)", PATH, [[0, 1, 2 + E], [1, 0, 1], [2 + E, 1, 0]], "triangle"),
    ("metric(2)", [[0, E], [E, 0]], [[0, 0], [0, 0]], "> 0"),
    ("metric(2)", [[0, 1], [1, 0]], [[E, 1], [1, 0]], "diagonal"),
    ("povm(1, 2)", [[[0]], [[1]]], [[[E]], [[1]]], "identity"),
    ("povm(1, 2)", [[[0]], [[1]]], [[[1 + E]], [[-E]]], "semidefinite"),
    ("adjacency(2)", [[0, 1], [1, 0]], [[0, 1 + E], [1 + E, 0]], "bounds"),
    ("adjacency(2)", [[0, 1], [1, 0]], [[E, 1], [1, 0]], "diagonal"),
    ("adjacency(1, loops=True)", [[1]], [[-E]], ">= 0"),
    ("sphere(2)", [C, -S], [C, S + E], "length 1"),
    ("ket(2)", Exact([C, 0], [0, S]), Exact([F(5, 4), 0], [0, F(3, 4)]), "length 1"),
    ("stochastic(2, 2)", [[0, 1], [H, H]], [[0, 1 + E], [H, H - E]], "row"),
    ("contraction(2)", [[C, S], [0, 0]], [[C, S], [E, 0]], "singular value"),
    ("normal(2)", [[1, 2], [-2, 1]], [[1, 2], [-2, 1 + E]], "commute"),
    ("normal(2, complex=True)", Exact(TWIST, TWIST), Exact(TWIST, [[0, 1], [0, 0]]), "commute"),
    ("m_matrix(2)", [[1, -1], [-1, 1 + E]], [[1, -1], [-1, 1]], "M-matrix"),
    ("m_matrix(2)", [[1, 0], [-5, 1]], [[1, E], [-5, 1]], "M-matrix"),
    ("totally_nonnegative(2)", [[1, 1], [1, 1 + E]], [[1, 1], [1, 1]], "singular"),
    ("channel(2, 1)", [[[C, S]], [[-S, C]]], [[[C, S]], [[S, C]]], "Kraus"),
    ("channel(1, 2, kraus=1)", [[[C], [S]]], [[[C], [S - E]]], "Kraus"),
    ("integer(-2, 3, 2)", [-2, 3], [0, 1 + E], "integer"),
    ("integer(-2, 3)", 3, 4, "bounds"),
    ("binary(2)", [0, 1], [E, 1], "0 or 1"),
    ("signs(2)", [-1, 1], [0, 1], "1 or -1"),
    ("permutation(2)", [[0, 1], [1, 0]], [[1, 1], [0, 0]], "sum to 1"),
    ("graph(3, regular=2)", 1 - np.eye(3, dtype=int), np.mod(PATH, 2), "degree"),
    ("graph(3, bipartite=True)", np.mod(PATH, 2), 1 - np.eye(3, dtype=int), "odd cycle"),
    ("graph(2, connected=True)", [[0, 1], [1, 0]], [[0, 0], [0, 0]], "connected"),
    ("tree(3)", np.mod(PATH, 2), 1 - np.eye(3, dtype=int), "has a cycle"),
]


@pytest.mark.parametrize(("text", "inside", "outside", "reason"), CASES)
def test_boundary(text, inside, outside, reason):
    assert why_outside(domain(text), exact(inside)) is None
    assert reason in why_outside(domain(text), exact(outside))


def test_every_constraint_is_tested():
    assert set().union(*(domain(text).constraints for text, *_ in CASES)) == set(Constraint)


@pytest.mark.parametrize("digits", [1, 120])
@pytest.mark.parametrize("rank", [3, 7, 8])
def test_definiteness_of_a_gram_matrix_is_exact(rank, digits):
    rng = random.Random(rank)
    entries = [F(rng.randint(-(10**digits), 10**digits), 10**digits) for _ in range(8 * rank)]
    factor = np.array(entries, dtype=object).reshape(8, rank)
    gram, shift = factor @ factor.T, np.eye(8, dtype=object) * E**10
    assert why_outside(domain(f"psd(8, rank={rank})"), Exact(gram)) is None
    assert why_outside(domain("pd(8)"), Exact(gram + shift)) is None
    assert (why_outside(domain("pd(8)"), Exact(gram)) is None) == (rank == 8)
    assert (why_outside(domain("psd(8)"), Exact(gram - shift)) is None) == (rank == 8)


def test_a_point_that_may_be_on_an_irrational_bound_is_not_let_in():
    assert "too close" in why_outside(domain("box(0, sqrt(2) * sqrt(8))"), Exact(4))


def integers(rng, *shape):
    return np.array(
        [rng.randint(-(10**15), 10**15) for _ in range(np.prod(shape))], object
    ).reshape(shape)


@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.parametrize("rank", [1, 16, 31, 32])
def test_a_large_gram_matrix_is_told_from_its_neighbours(rank, graded):
    factor = integers(random.Random(rank), 32, rank)
    scales = np.array([F(1, 7) ** (k * graded) for k in range(32)])
    gram = factor @ factor.T * np.outer(scales, scales)
    shift = np.diag(scales**2) * E
    assert why_outside(domain(f"psd(32, rank={rank})"), Exact(gram)) is None
    assert why_outside(domain("pd(32)"), Exact(gram + shift)) is None
    assert (why_outside(domain("pd(32)"), Exact(gram)) is None) == (rank == 32)
    assert (why_outside(domain("psd(32)"), Exact(gram - shift)) is None) == (rank == 32)
    if rank < 32:
        assert "rank" in why_outside(domain(f"psd(32, rank={rank})"), Exact(gram + shift))


@pytest.mark.parametrize("seed", range(60))
def test_a_shortcut_proves_only_what_is_so(seed):
    """F diag(d) Fᵀ has the signs of d. Its least entry nears 0 through the rounding's scale."""
    rng, n = random.Random(seed), 6
    last = rng.choice([-1, 0, 1]) * F(1, 2 ** rng.randint(0, 140))
    factor = integers(rng, n, n) * F(1, 3)
    matrix = Value.of(Exact(factor * np.array([1] * (n - 1) + [last]) @ factor.T)).re
    definite = shortcuts.proves_definite(Work(64), matrix)
    semidefinite = shortcuts.proves_semidefinite(Work(64), matrix)
    assert (last > 0) >= definite >= (last > 2**-80)
    assert (last >= 0) >= semidefinite >= (last == 0 or definite)


def test_an_unlucky_prime_proves_nothing():
    matrix = np.ones((32, 32), object)
    matrix[5, 5] -= shortcuts._PRIME
    assert "rank" in why_outside(domain("matrix(32, 32, rank=1)"), Exact(matrix))
    assert "semidefinite" in why_outside(domain("psd(32)"), Exact(matrix))
    hidden = np.eye(32, dtype=object) * -shortcuts._PRIME
    assert "semidefinite" in why_outside(domain("psd(32)"), Exact(hidden))


def test_a_huge_singular_matrix_is_within_the_limit_on_work():
    factor = integers(random.Random(0), 200, 3)
    assert why_outside(domain("psd(200, rank=3)"), Exact(factor @ factor.T)) is None


@pytest.mark.parametrize("unit", [F(1, 3), 2**61 // 39, 2**62 // 39, 2**63 // 39, 10**200])
def test_the_triangles_of_a_metric_are_exact_at_any_scale(unit):
    line = abs(np.subtract.outer(range(40), range(40))).astype(object) * unit
    assert why_outside(domain("metric(40)"), Exact(line)) is None
    line[0, -1] = line[-1, 0] = line[0, -1] + 1
    assert "triangle" in why_outside(domain("metric(40)"), Exact(line))
