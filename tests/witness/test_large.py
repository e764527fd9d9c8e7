"""An easy counterexample is certified at large sizes, within the checker's limit on work."""

import itertools

import numpy as np
import pytest

from conjsearch.sets import spheres
from conjsearch.sets.base import set_of
from conjsearch.sets.lattices import FINEST, Multiples
from conjsearch.sets.rationals import to_floats
from conjsearch.sets.snapping import RoundingPlan
from conjsearch.witness.display import as_text
from tests.sets.members import domain_of, draw

LARGE = [
    *("simplex(2000)", "positive(40, 40)", "box(1/pi, 2, 40, 40)", "gram(40, 40)", "metric(60)"),
    *("doubly_stochastic(40)", "adjacency(40)", "pd(40, complex=True)", "orthogonal(100)"),
    *("orthogonal(40, complex=True)", "isometry(200, 3)", "symmetric(40, rank=20)", "povm(40, 3)"),
    *("matrix(40, 40, rank=3, complex=True)", "density(40, rank=20)", "effect(40, rank=3)"),
    *("correlation(40, rank=20)", "similarity(40, rank=3)", "doubly_nonnegative(40)"),
    *("povm(40, 14, rank=3)", "psd(200, rank=3)"),
]


@pytest.mark.parametrize("text", LARGE)
def test_every_domain(run, certified, text):
    x = draw(text, np.random.default_rng(0))
    total = np.sum(abs(x.T @ x if text.startswith("gram") else x) ** 4)
    claim = f"sum(abs(X) ** 4) <= {total / 2:.3e}"
    certified(run(claim, {"X": text}, {"X": x}, simplify=False))


@pytest.mark.parametrize("scale", [1e-300, 1e-9, 1, 1e7, 1e300])
def test_a_determinant_beyond_the_range_of_floats(run, certified, scale):
    point = {"A": scale * draw("pd(40)", np.random.default_rng(0))}
    certified(run("det(A) <= 0", {"A": "pd(40)"}, point, simplify=False))


@pytest.mark.parametrize("size", [20, 40, 120])
def test_a_rounded_reflection_keeps_its_determinant(run, certified, size):
    u = draw(f"orthogonal({size})", np.random.default_rng(0))
    u[0] *= -np.linalg.det(u).round()
    certified(run("det(U) >= 0", {"U": f"orthogonal({size})"}, {"U": u}, simplify=False))


def test_a_violation_in_a_few_entries_of_a_huge_orthogonal_matrix(run, certified, monkeypatch):
    # With so little room, this matrix is as far from fitting as one of 200 rows otherwise is.
    monkeypatch.setattr(spheres, "MAX_FILE_BYTES", 200_000)
    u = draw("orthogonal(50)", np.random.default_rng(0))
    claim = f"abs(U[0, 0] - {u[0, 0]:.4f}) + abs(U[49, 2] - {u[49, 2]:.4f}) >= 0.001"
    certified(run(claim, {"U": "orthogonal(50)"}, {"U": u}, simplify=False))


@pytest.mark.parametrize("text", ["psd(40, rank=20)", "pd(40)", "orthogonal(30)", "metric(40)"])
def test_a_slight_violation_is_certified_and_a_slight_gap_rejected(run, text):
    x = draw(text, np.random.default_rng(0))
    value = float(np.sum(x**3))
    for margin, status in ((1e-10, "certified"), (-1e-10, "rejected")):
        claim = f"abs(sum(X ** 3) / {value!r} - 1) >= {margin}"
        assert run(claim, {"X": text}, {"X": x}, simplify=False).statuses == (status,)


def test_the_coarsest_isometry_is_the_nearest_signed_permutation():
    rng = np.random.default_rng(0)
    signed = np.eye(30)[rng.permutation(30)] * rng.choice([1, -1, 1j, -1j], 30)
    left, _, right = np.linalg.svd(signed + 0.02 * rng.normal(size=(30, 30)))
    domain = domain_of("orthogonal(30, complex=True)")
    assert (
        to_floats(RoundingPlan.of(set_of(domain), left @ right, Multiples(1)).snap()) == signed
    ).all()


def test_a_point_that_could_never_be_stored_is_not_made():
    u = draw("orthogonal(200)", np.random.default_rng(0))
    assert RoundingPlan.of(set_of(domain_of("orthogonal(200)")), u, FINEST).snap() is None


def test_a_long_vector_shrinks_to_its_head(run, certified):
    point = {"x": np.random.default_rng(0).normal(size=20_000) + 0.1}
    certificate = certified(run("sum(x) <= 1", {"x": "vector(20000)"}, point))
    assert len(as_text(certificate, brief=True)) < 60


def test_after_a_stop_a_large_witness_is_returned_as_it_was_announced(run):
    polls, held = itertools.count(), []
    outcome = run(
        "tr(A) <= 1",
        {"A": "psd(100)"},
        {"A": draw("psd(100)", np.random.default_rng(0))},
        stop=lambda: bool(held) and next(polls) > 30,
        on_certified=held.append,
    )
    assert outcome.finding is held[0]
