"""The solver's squares are multiplied out again here, in Python's own fractions."""

import math
import random
import time
from collections import Counter
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, product

import pytest
from flint import fmpq, fmpq_mat, fmpq_mpoly_ctx

from conjsearch.provers.semidefinite import centres
from conjsearch.provers.semidefinite.problem import GramBlock
from conjsearch.provers.semidefinite.solver import solve

RING = fmpq_mpoly_ctx.get(("a", "b", "c"), "lex")
a, b, c = RING.gens()
ONE, NORM = RING.constant(1), a**2 + b**2 + c**2


def cyclic(p):
    return p + p.compose(b, c, a) + p.compose(c, a, b)


VASC = NORM**2 - 3 * cyclic(a**3 * b)
MOTZKIN = a**4 * b**2 + a**2 * b**4 + c**6 - 3 * (a * b * c) ** 2
IMO_2006 = 81 * NORM**4 - 512 * cyclic(a * b * (a**2 - b**2)) ** 2


def monomials(degree):
    return [math.prod(m, start=ONE) for m in combinations_with_replacement((a, b, c), degree)]


def times_squares(factor, degree):
    """The factor times any sum of squares of forms of this degree."""
    pairs = combinations_with_replacement(enumerate(monomials(degree)), 2)
    entries = {(i, j): (factor * u * v).to_dict() for (i, u), (j, v) in pairs}
    return GramBlock(len(monomials(degree)), entries)


def solved(blocks, target, leading=0):
    found = solve(blocks, target, time.monotonic() + 100, leading)
    if found is not None:
        total = Counter()
        for block, squares in zip(blocks, found, strict=True):
            for weight, vector in squares:
                assert weight > 0 and any(vector) and len(vector) == block.size
                for (i, j), entry in block.entries.items():
                    for key, value in entry.items():
                        term = weight * vector[i] * vector[j] * value * (1 if i == j else 2)
                        total[key] += Fraction(str(term))
        assert total == Counter({key: Fraction(str(value)) for key, value in target.items()})
    return found


def as_squares(p):
    return solved([times_squares(ONE, int(p.total_degree()) // 2)], p.to_dict())


def ranks(found):
    return [fmpq_mat([s.vector for s in squares]).rank() if squares else 0 for squares in found]


@pytest.fixture
def without_floats(monkeypatch):
    monkeypatch.delattr(centres.clarabel, "DefaultSolver")


SUMS_OF_SQUARES = {
    "zeros in a cubic field": VASC,
    "zeros with a square root": IMO_2006,
    "Motzkin": MOTZKIN * NORM,
    "Robinson": cyclic(a**6 - a**4 * (b**2 + c**2) + (a * b * c) ** 2) * NORM,
    "Choi and Lam": (cyclic(a**4 * b**2) - 3 * (a * b * c) ** 2) * NORM,
    "a zero of order 6": cyclic((a - b) ** 6 * (a**2 + c**2)),
    "a zero whose conjugates are not real": (a**3 - 2 * c**3) ** 2 + (b * c - a**2) ** 2 * NORM,
    "a zero of great height": ((1009 * a - 997 * c) ** 2 + (983 * b - 977 * c) ** 2) * NORM,
    "other units": VASC.compose(100 * a, b, c / 100),
    "odd units": (MOTZKIN * NORM).compose(10**4 * a, 37 * b, c),
    "beyond the range of floats": VASC * 10**400,
    "slack of 1e-9": VASC + a**4 / 10**9,
    "slack of 1e-30": VASC + NORM**2 / 10**30,
}


@pytest.mark.parametrize("name", SUMS_OF_SQUARES)
def test_sums_of_squares_are_found(name):
    assert as_squares(SUMS_OF_SQUARES[name])


@pytest.mark.parametrize("digits", [0, 5, 9, 30])
def test_nearly_a_sum_of_squares_is_not_one(digits):
    assert as_squares(VASC - a**4 / 10**digits) is None


def test_the_solver_chooses_a_multiplier_of_greatest_rank():
    assert solved([times_squares(-MOTZKIN, 0), times_squares(ONE, 3)], {}) is None
    found = solved([times_squares(-MOTZKIN, 1), times_squares(ONE, 4)], {}, leading=1)
    assert ranks(found)[0] == 3


def test_schur_s_inequality_of_degree_5_needs_several_reductions():
    schur = cyclic(a**3 * (a - b) * (a - c))
    factors = [(-schur, 1), *((-schur * u * v, 0) for u, v in combinations((a, b, c), 2))]
    factors += [(a, 3), (b, 3), (c, 3), (a * b * c, 2)]
    assert any(solved([times_squares(*factor) for factor in factors], {}, leading=4)[:4])


def test_a_solution_without_the_leading_blocks_is_refused():
    blocks = [times_squares(-MOTZKIN, 0), times_squares(ONE, 3), GramBlock(2, {})]
    assert ranks(solved(blocks, {})) == [0, 0, 2]
    assert solved(blocks, {}, leading=1) is None


def test_an_answer_is_short_enough_to_print():
    [squares] = as_squares(VASC)
    numbers = [n for square in squares for n in (square.weight, *square.vector)]
    assert len(squares) <= 3 and max(len(str(n)) for n in numbers) <= 3


@pytest.mark.parametrize("seed", range(25))
def test_a_planted_face_is_recovered(seed):
    """Each block has a planted solution, and one hidden equation rules out any greater rank."""
    rng = random.Random(seed)

    def draw(rows, columns):
        return fmpq_mat(rows, columns, [rng.randint(-3, 3) for _ in range(rows * columns)])

    sizes = [rng.randint(1, 6) for _ in range(rng.randint(1, 3))]
    solutions, barriers = [], []
    for k, size in enumerate(sizes):
        factor = draw(size, rng.randint(0, size))
        while not k and factor.rank() == 0:
            factor = draw(size, size)
        solutions.append(factor * factor.transpose())
        kernel = fmpq_mat(solutions[-1].numer_denom()[0].nullspace()[0])
        barriers.append(kernel * kernel.transpose())
    length = sum(x * x for solution in solutions for x in solution.entries())
    entries = [{pair: {} for pair in combinations_with_replacement(range(n), 2)} for n in sizes]
    rows = [barriers]
    for _ in range(rng.randint(0, sum(sizes))):
        row = [x + x.transpose() for x in (draw(n, n) for n in sizes)]
        pairs = list(zip(row, solutions, strict=True))
        inner = sum((x * s)[i, i] for x, s in pairs for i in range(s.nrows()))
        rows.append([x - s * inner / length for x, s in pairs])
    for key, row in product(range(len(rows) + 2), rows):
        factor = rng.randint(1, 99)
        for block, matrix in zip(entries, row, strict=True):
            for pair, entry in block.items():
                entry[key] = entry.get(key, 0) + factor * matrix[pair]
    found = solved([GramBlock(*block) for block in zip(sizes, entries, strict=True)], {})
    assert ranks(found) == [solution.rank() for solution in solutions]


def test_a_given_kernel_is_kept():
    block = GramBlock(3, {(i, i): {"trace": 1} for i in range(3)}, [[1, fmpq(1, 2), 3], [2, 1, 6]])
    [squares] = solved([block], {"trace": fmpq(5)})
    assert all(2 * x + y + 6 * z == 0 for _, (x, y, z) in squares)
    assert ranks(solved([GramBlock(3, {}, block.kernel)], {})) == [2]
    assert solved([GramBlock(1, {}, [[1]])], {}) is None


def numbers(*columns):
    return [GramBlock(1, {(0, 0): dict(enumerate(column))}) for column in columns]


def test_a_linear_program_ends_at_a_vertex(without_floats):
    rng = random.Random(0)
    blocks = numbers(*([rng.randint(-5, 5) for _ in range(6)] for _ in range(60)))
    assert sum(map(len, solved(blocks, {k: fmpq(1, k + 2) for k in range(6)}))) <= 6
    assert solved(numbers([1, 1], [1, -1]), {0: fmpq(1), 1: fmpq(2)}) is None


def test_a_linear_program_beyond_floats():
    tiny = fmpq(1, 10**20)
    assert solved(numbers([1, 1], [1, -1]), {0: fmpq(1), 1: 1 - tiny})
    assert solved(numbers([1, 1], [1, -1]), {0: fmpq(1), 1: 1 + tiny}) is None


def test_a_linear_program_without_target_has_greatest_support():
    blocks = numbers([1, 1], [-1, -1], [2, 2], [1, -1], [0, 0])
    assert ranks(solved(blocks, {})) == [1, 1, 1, 0, 1]


def test_what_signs_rule_out_needs_no_floats(without_floats):
    assert as_squares(MOTZKIN) is None
    assert solved([times_squares(ONE, 1)], {"elsewhere": fmpq(1)}) is None
    assert solved([], {}) is None
    assert solved([GramBlock(0, {})], {}) is None


def test_what_cannot_be_finished_is_declined(without_floats):
    assert solve([times_squares(ONE, 2)], VASC.to_dict(), time.monotonic() - 1) is None
    for size, seconds in (100, 1), (200, 10**6):  # too slow, and too large
        block = GramBlock(size, {(0, 0): {0: 1}, (0, 1): {0: 5}})
        assert solve([block], {0: fmpq(1)}, time.monotonic() + seconds) is None


@pytest.mark.parametrize(
    ("block", "message"),
    [(GramBlock(2, {(1, 0): {0: 1}}), "upper triangle"), (GramBlock(2, {}, [[1]]), "kernel")],
)
def test_a_malformed_block_is_named(block, message):
    with pytest.raises(ValueError, match=message):
        solved([block], {})
