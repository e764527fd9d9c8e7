"""Snapped points lie in their domain, by a check written here, and near the float point."""

import itertools
import zlib
from fractions import Fraction

import flint
import numpy as np
import pytest

from conjsearch.sets.base import set_of
from conjsearch.sets.lattices import FINEST, Decimals, Farey, Multiples
from conjsearch.sets.rationals import to_floats
from conjsearch.sets.snapping import RoundingPlan
from conjsearch.witness.order import digits, height
from tests.sets.members import DOMAINS, PSD, bounds_of, domain_of, draw


def real_form(re, im):
    """The real matrix that acts as the complex one does."""
    return re if im is None else np.block([[re, -im], [im, re]])


def to_flint(matrix):
    return flint.fmpq_mat([[flint.fmpq(*x.as_integer_ratio()) for x in row] for row in matrix])


def is_psd(matrix):
    coefficients = to_flint(-matrix).charpoly().coeffs()
    return (matrix == matrix.T).all() and all(c >= 0 for c in coefficients)


def assert_member(text, domain, re, im):
    kind = domain.kind
    assert all(isinstance(x, Fraction) for x in re.flat)
    assert (im is not None) == domain.complex
    if kind == "povm":
        forms = [real_form(re[i], None if im is None else im[i]) for i in range(len(re))]
        assert (sum(forms) == np.eye(len(forms[0]))).all()
    else:
        forms = [real_form(re, im)] if re.ndim == 2 else []
    for form in forms:
        eye = np.eye(form.shape[1], dtype=int)
        assert kind not in PSD or is_psd(form)
        assert to_flint(form).rank() <= (domain.rank or len(form)) * (1 + domain.complex)
        assert kind != "pd" or to_flint(form).det() > 0
        assert kind != "effect" or is_psd(eye - form)
        assert kind not in ("orthogonal", "isometry") or (form.T @ form == eye).all()
        assert kind not in ("symmetric", "metric", "adjacency") or (form == form.T).all()
    if kind in ("nonnegative", "simplex", "doubly_nonnegative", "similarity", "gram", "adjacency"):
        assert re.min() >= 0
    match kind:
        case "positive":
            assert re.min() > 0
        case "simplex":
            assert re.sum() == 1
        case "density":
            assert re.trace() == 1
        case "correlation" | "similarity":
            assert (re.diagonal() == 1).all()
        case "gram":
            assert ((re * re).sum(axis=0) == 1).all()
        case "doubly_stochastic":
            assert re.min() >= 0 and (re.sum(axis=0) == 1).all() and (re.sum(axis=1) == 1).all()
        case "adjacency":
            assert re.max() <= 1 and ("loops" in text or not re.diagonal().any())
        case "box":
            low, high = bounds_of(text)
            assert low <= float(re.min()) and float(re.max()) <= high
        case "metric":
            assert ((re > 0) == ~np.eye(len(re), dtype=bool)).all() and not re.trace()
            triples = itertools.permutations(range(len(re)), 3)
            assert all(re[i, j] <= re[i, k] + re[k, j] for i, j, k in triples)


@pytest.mark.parametrize("text", DOMAINS)
def test_snapped_points_are_in_the_domain_and_near(text):
    domain = domain_of(text)
    rng = np.random.default_rng(zlib.crc32(text.encode()))
    tolerances = {FINEST: 1e-11, Decimals(6): 1e-3, Multiples(10**30): 0.02, Farey(99): None}
    tolerances |= {Multiples(4): None, Multiples(1): None}
    for style, _ in itertools.product(("generic", "boundary", "graded"), range(2)):
        floats = draw(text, rng, style)
        for (lattice, tolerance), cutoff in itertools.product(tolerances.items(), (None, 0)):
            if cutoff is not None and domain.kind not in PSD:
                continue
            exact = RoundingPlan.of(set_of(domain), floats, lattice, cutoff).snap()
            if exact is None:
                assert tolerance is None, (style, lattice, cutoff)
                continue
            assert exact.re.shape == domain.shape
            for index in np.ndindex(domain.shape[: domain.count is not None]):
                re = np.asarray(exact.re[index], dtype=object)
                assert_member(text, domain, re, None if exact.im is None else exact.im[index])
            if tolerance is not None:
                error = abs(to_floats(exact) - floats).max() / max(1, abs(floats).max())
                assert error < tolerance, (style, lattice, cutoff)


@pytest.mark.parametrize("cutoff", [None, 0])
@pytest.mark.parametrize("text", ["pd(4)", "psd(4)", "density(4)"])
def test_the_finest_lattice_keeps_the_small_end_of_a_graded_matrix(text, cutoff):
    rng = np.random.default_rng(1)
    factor = rng.normal(size=(4, 4)) * np.array([[1e-9], [1], [1e-14], [1e-4]])
    matrix = factor @ factor.T / np.sum(factor**2)
    exact = RoundingPlan.of(set_of(domain_of(text)), matrix, FINEST, cutoff).snap()
    np.testing.assert_allclose(to_floats(exact), matrix, rtol=1e-12)


def test_a_factor_makes_the_numerical_rank_exact():
    factor = np.random.default_rng(2).normal(size=(6, 2))
    exact = RoundingPlan.of(set_of(domain_of("psd(6)")), factor @ factor.T, FINEST, cutoff=0).snap()
    assert to_flint(exact.re).rank() == 2


@pytest.mark.parametrize("text", ["simplex(6)", "gram(4, 3)", "doubly_stochastic(4)"])
def test_zeros_stay_exact(text):
    domain, rng = domain_of(text), np.random.default_rng(3)
    for _ in range(20):
        floats = draw(text, rng, "boundary")
        assert (
            (RoundingPlan.of(set_of(domain), floats, FINEST).snap().re == 0) == (floats == 0)
        ).all()


@pytest.mark.parametrize("options", ["", ", complex=True"])
def test_an_isometry_keeps_the_zeros_between_its_blocks(options):
    rng, within = np.random.default_rng(5), set_of(domain_of(f"isometry(6, 4{options})"))
    for _ in range(10):
        floats = np.zeros((6, 4), complex)
        floats[:2, :2] = draw(f"orthogonal(2{options})", rng)
        floats[2:5, 2:] = draw(f"isometry(3, 2{options})", rng)
        floats = floats[rng.permutation(6)][:, rng.permutation(4)]
        exact = RoundingPlan.of(within, floats, FINEST).snap()
        assert ((to_floats(exact) == 0) == (floats == 0)).all()


def test_farey_rounding_is_within_its_height_and_close():
    values = np.random.default_rng(4).uniform(-3, 3, 300)
    exact = Farey(99).round(values)
    assert height(exact) <= 99
    assert np.median(abs(to_floats(exact) - values)) < 5e-4


def test_digits_are_counted_exactly():
    for power in (1, 2, 15, 16, 23, 400, 512, 1024):
        assert [digits(10**power + d) for d in (-1, 0)] == [power, power + 1]
