"""Membership of the classes of matrices against their definitions, and their rounding."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq, fmpq_mat

from conjsearch.sets.base import set_of
from conjsearch.sets.lattices import FINEST, Multiples
from conjsearch.sets.rationals import over_common_denominator, to_floats, why_outside
from conjsearch.sets.snapping import RoundingPlan
from proofs_check.exact import Exact
from tests.sets.members import domain_of

E = Fraction(1, 10**30)


def minors(a, principal=False):
    for size in range(1, len(a) + 1):
        for rows, columns in itertools.product(
            itertools.combinations(range(len(a)), size), repeat=2
        ):
            if rows == columns or not principal:
                entries = [
                    fmpq(*Fraction(x).as_integer_ratio()) for x in a[np.ix_(rows, columns)].flat
                ]
                yield fmpq_mat(size, size, entries).det()


def is_totally_nonnegative(a):
    *smaller, determinant = minors(a)
    return min(smaller) >= 0 < determinant


def is_m_matrix(a):
    return (a <= np.diag(a.diagonal())).all() and min(minors(a, principal=True)) > 0


def with_neighbours(a, rng):
    yield a
    for step in (E, -E, 1, -1):
        changed = a.copy()
        changed.flat[rng.randrange(a.size)] += step
        yield changed


def assert_agree(text, matrices, definition):
    domain, verdicts = domain_of(text), []
    for a in matrices:
        verdicts.append(definition(a))
        assert (why_outside(domain, Exact(a)) is None) == verdicts[-1], a
    assert 10 < sum(verdicts) < len(verdicts) - 10


def test_total_nonnegativity_agrees_with_every_minor():
    rng, matrices = random.Random(0), []
    for _ in range(50):
        a = np.diag([rng.choice([0, 1, 1, 1, 1, 2, 2, 3]) for _ in range(4)]).astype(object)
        for _ in range(rng.randrange(12)):
            i, up, lines = rng.randrange(3), rng.randrange(2), rng.choice([a, a.T])
            lines[i + up] += rng.randint(1, 2) * lines[i + 1 - up]
        matrices += with_neighbours(a, rng)
    assert_agree("totally_nonnegative(4)", matrices, is_totally_nonnegative)


def test_total_nonnegativity_of_every_matrix_of_zeros_and_ones():
    matrices = np.array([*itertools.product((0, 1), repeat=9)], object).reshape(-1, 3, 3)
    assert_agree("totally_nonnegative(3)", matrices, is_totally_nonnegative)


def test_m_matrices_agree_with_their_principal_minors():
    rng, matrices = random.Random(0), []
    for _ in range(50):
        a = -np.array([rng.choice([0, 0, 1, 2]) for _ in range(16)], object).reshape(4, 4)
        a -= np.diag(a.sum(axis=1) - [rng.choice([0, 0, 0, 1]) for _ in range(4)])
        matrices += with_neighbours(a * np.array([1, 2, 1, 5], object), rng)
    assert_agree("m_matrix(4)", matrices, is_m_matrix)


def test_a_large_member_takes_no_exponential_time():
    pascal = np.ones((40, 40), object)
    for i in range(1, 40):
        pascal[i] = np.cumsum(pascal[i - 1])
    assert why_outside(domain_of("totally_nonnegative(40)"), Exact(pascal)) is None
    pascal[-1, -1] -= 1  # its determinant was 1, as was that entry's cofactor
    assert "singular" in why_outside(domain_of("totally_nonnegative(40)"), Exact(pascal))


def test_complex_contractions_agree_with_their_singular_values():
    parts = np.random.default_rng(0).integers(-4, 5, (100, 2, 3, 3))
    domain = domain_of("contraction(3, complex=True)")
    for real, imaginary in parts:
        norm = Fraction(np.linalg.norm(real + 1j * imaginary, 2))
        for factor in (1 - Fraction(1, 10**12), 1 + Fraction(1, 10**12)):
            exact = Exact(*(part.astype(object) * factor / norm for part in (real, imaginary)))
            assert (why_outside(domain, exact) is None) == (factor < 1)


@pytest.mark.parametrize("text", ["normal(2, complex=True)", "normal(3)", "normal(5)"])
def test_a_normal_matrix_rounds_finely_or_to_small_numbers(text):
    within, rng, heights = set_of(domain_of(text)), np.random.default_rng(0), []
    for _ in range(10):
        a = within.typical(rng, 1.0, 0)
        a *= 30 / np.abs(a).max()
        fine = RoundingPlan.of(within, a, FINEST).snap()
        assert np.allclose(to_floats(fine), a, 0, 1e-12)
        fine.re[0, 1] += E
        assert "commute" in why_outside(within.domain, fine)
        if coarse := RoundingPlan.of(within, a, Multiples(1)).snap():
            heights.append(over_common_denominator(coarse)[1])
    assert len(heights) > 5 and (within.shape[0] > 3 or np.median(heights) == 1)
