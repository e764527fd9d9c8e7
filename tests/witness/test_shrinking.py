"""Shrinking keeps a counterexample, reaches known minima, and does bounded, repeatable work."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

from conjsearch.sets.lattices import Farey, Multiples
from conjsearch.sets.rationals import to_floats
from conjsearch.sets.snapping import plans_of
from conjsearch.witness import trials
from conjsearch.witness.display import as_text
from conjsearch.witness.narrow_ranges import with_scales
from conjsearch.witness.order import complexity
from conjsearch.witness.rounding import attempt, repair
from proofs_check.exact import Exact
from proofs_check.language import Statement

SQUARE_IS_MONOTONE = "eig((A + B) @ (A + B) - A @ A) >= 0"


def draw_until(violates, draw, seed):
    rng = np.random.default_rng(seed)
    return next(point for point in (draw(rng) for _ in range(10**4)) if violates(**point))


def psd(rng, n, rank=None):
    factor = rng.normal(size=(n, rank or n))
    return factor @ factor.T


def square_is_not_monotone(A, B):
    return np.linalg.eigvalsh((A + B) @ (A + B) - A @ A)[0] < -1e-9


def square_candidate(seed, n):
    return draw_until(square_is_not_monotone, lambda r: {"A": psd(r, n), "B": psd(r, n, 1)}, seed)


def exact(*values):
    return {"x": Exact(np.array([Fraction(value) for value in values], dtype=object))}


def test_the_order_is_size_then_digits_then_zeros_then_ink():
    points = [
        exact("123456", "1"),
        exact("0", "0", "9"),
        exact("1", "1", "0"),
        exact("1", "-1", "0"),
        exact("1/7", "2/7", "0"),
        exact("1/7", "2/9", "0"),
        exact("1", "1", "1"),
        exact("0", "0", "1/10"),
    ]
    for simpler, other in itertools.pairwise(points):
        assert complexity(simpler) < complexity(other)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("claim", "domain", "low", "high", "simplest"),
    [
        ("x[0] * x[2] <= 0", "vector(3)", 0.1, 1e4, [1, 0, 1]),
        ("x[1] <= 3.5", "nonnegative(3)", 4, 8, [0, 4, 0]),
        ("abs(x[0] - 0.4) >= 0.01", "vector(3)", 0.392, 0.408, [Fraction(2, 5), 0, 0]),
        ("abs(x[0] - pi) >= 0.002", "box(1/pi, 4, 3)", 3.14, 3.143, [Fraction(22, 7), 1, 1]),
    ],
)
def test_known_minima(run, certified, seed, claim, domain, low, high, simplest):
    x = np.random.default_rng(seed).uniform(low, high, 3)
    assert list(certified(run(claim, {"x": domain}, {"x": x})).point["x"].re) == simplest


@pytest.mark.parametrize("seed", range(4))
def test_a_witness_moves_to_the_smallest_cell_and_stays_one(run, certified, seed):
    variables, point = {"A": "psd(n)", "B": "psd(n)"}, square_candidate(seed, 4)
    certificate = certified(run(SQUARE_IS_MONOTONE, variables, point, grid={"n": [1, 2, 3, 4]}))
    assert certificate.cell.numbers == {"n": 2}
    assert complexity(certificate.point).digits == 1
    assert square_is_not_monotone(**{k: to_floats(v) for k, v in certificate.point.items()})


def test_without_move_it_stays_in_its_cell(run, certified):
    variables, point = {"A": "psd(n)", "B": "psd(n)"}, square_candidate(0, 3)
    outcome = run(SQUARE_IS_MONOTONE, variables, point, grid={"n": [2, 3]}, move=False)
    assert certified(outcome).cell.numbers == {"n": 3}


def test_members_of_a_stack_are_dropped_and_other_parameters_kept(run, certified):
    point = {"x": np.random.default_rng(0).uniform(1, 2, (5, 4))}
    grid = {"k": [1, 2, 5], "n": [2, 4], "c": [1, 2]}
    claim = "sum(x) <= c * max(sum(x, axis=1)) / 2"
    certificate = certified(run(claim, {"x": "nonnegative(n, count=k)"}, point, grid=grid))
    assert certificate.cell.numbers == {"k": 2, "n": 2, "c": 2}


@pytest.mark.parametrize("seed", range(3))
def test_walks_gives_two_by_two_with_single_digits(run, certified, seed):
    def violates(M):
        values, vectors = np.linalg.eigh(M)
        return (vectors.sum(axis=0) ** 2) @ abs(values) ** 1.5 > (M.sum(axis=1) ** 1.5).sum()

    factor = abs(np.random.default_rng(seed).normal(size=(5, 5)))
    claim = "sum(powm(M, 3/2)) <= sum(sum(M, axis=1) ** (3/2))"
    point, grid = {"M": factor @ factor.T}, {"n": [2, 3, 5]}
    certificate = certified(run(claim, {"M": "doubly_nonnegative(n)"}, point, grid=grid))
    assert certificate.point["M"].shape == (2, 2)
    assert complexity(certificate.point).digits == 1
    assert violates(to_floats(certificate.point["M"]))


def test_a_change_of_basis_and_of_scale_uncovers_a_short_witness(run, certified):
    # In a generic basis, no matrix of two-digit entries is likely to have this spectrum.
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))[0]
    point = {"A": rotation * [7e9, 5e9, -2e9, -3e9] @ rotation.T}
    claim = "norm(eig(A) / tr(A) - array([7, 5, -2, -3]) / 7, 2) >= 1e-8"
    matrix = certified(run(claim, {"A": "symmetric(4)"}, point)).point["A"].re
    assert np.count_nonzero(matrix) == 4 and sorted(matrix.diagonal()) == [-3, -2, 5, 7]


def test_local_bases_turn_an_entangled_state_into_a_short_one(run, certified):
    rng = np.random.default_rng(0)
    u, v = (np.linalg.qr(rng.normal(size=(2, 2, 2)) @ [1, 1j])[0] for _ in range(2))
    state = np.kron(u, v) @ [0.72, 0, 0, 0.69]
    point = {"R": np.outer(state, state.conj()) / np.vdot(state, state)}
    claim = "eig(ptranspose(R, (2, 2), (0,))) >= -0.49"
    certificate = certified(run(claim, {"R": "density(4, complex=True)"}, point))
    assert complexity(certificate.point)[1:3] == (1, 4)


def test_a_scale_that_is_not_free_is_brought_towards_one():
    statement = Statement({"claim": "x[0] * x[1] <= 1 + x[0]", "variables": {"x": "vector(2)"}})
    cell, huge = statement.cells[0], exact("3e20", "7e20")
    start = trials.Witness(cell, huge, trials.Score(False, -1.0, -2e41), complexity(huge))
    record = trials.Trials(statement, start, lambda: False)
    view = with_scales(record, record.latest())
    assert view.free == () and not view.score.fails and view.floats["x"].max() == 9


def test_extreme_ranges_are_drawn_in(run, certified):
    claim = "sum(p * log(p / r)) <= sum(p * log(p / q)) + sum(q * log(q / r))"
    point = {"p": [1 - 1e-9, 1e-9], "q": [1e-3, 1 - 1e-3], "r": [1e-30, 1]}
    point = {name: np.array(value) for name, value in point.items()}
    certificate = certified(run(claim, dict.fromkeys("pqr", "simplex(2)"), point))
    assert complexity(certificate.point).digits <= 2


@pytest.mark.parametrize("lattice", [Multiples(99), Farey(99)])
def test_a_violation_lost_in_rounding_is_repaired(lattice):
    claim = "sum(x / (roll(x, -1) + 1)) + norm(x, 2) >= 1.8"
    statement = Statement({"claim": claim, "variables": {"x": "box(0.4, 1, 3)"}})
    cell, long = statement.cells[0], exact("0.4001", "0.4001", "0.4001")
    start = trials.Witness(cell, long, trials.HOPELESS, complexity(long))
    record = trials.Trials(statement, start, lambda: False)
    miss = attempt(record, plans_of(record.sets, {"x": np.full(3, 0.61)}, lattice), 99)
    assert miss.score.fails and record.best is start

    repair(record, miss, 99, np.random.default_rng(0))
    x = to_floats(record.best.point["x"])
    assert record.best.complexity.digits <= 2
    assert (x / (np.roll(x, -1) + 1)).sum() + np.linalg.norm(x) < 1.8


def test_a_witness_that_cannot_be_short_takes_bounded_and_repeatable_work(run, monkeypatch):
    checks = []

    def counted(*arguments, decide=trials.decide, **options):
        checks.append(1)
        return decide(*arguments, **options)

    monkeypatch.setattr(trials, "decide", counted)
    claim, point = "abs(x[0] - sqrt(2)) + abs(x[1] - pi) >= 1e-7", np.array([2**0.5, np.pi])
    runs = []
    for _ in range(2):
        runs.append((run(claim, {"x": "vector(2)"}, {"x": point}).finding.document, len(checks)))
        checks.clear()
    assert runs[0] == runs[1] and 0 < runs[0][1] < 10_000


@pytest.mark.parametrize("patience", [0, 1, 5, 20, 60])
def test_a_stop_returns_the_best_so_far_at_once(run, certified, patience):
    polls, held = itertools.count(1), []
    outcome = run(
        SQUARE_IS_MONOTONE,
        {"A": "psd(n)", "B": "psd(n)"},
        square_candidate(0, 3),
        grid={"n": [2, 3]},
        stop=lambda: bool(held) and next(polls) > patience,
        on_certified=held.append,
    )
    certified(outcome)
    assert next(polls) == patience + 2


@pytest.mark.parametrize(
    ("claim", "x", "expected"),
    [
        ("x <= 10**12", 1110223024625.7, 2 * 10**12),
        ("x <= 10**12", 8.7654321e27, 2 * 10**12),
        ("x <= 10**12", 1.234567e150, 2 * 10**12),
        ("log(x) <= x**(1/100) + 50", 3.2630395472513e22, 3 * 10**22),
        ("x >= 1 / 123456789", 7.7777e-9, Fraction(1, 2 * 10**8)),
    ],
)
def test_a_long_number_is_round(run, certified, claim, x, expected):
    point = certified(run(claim, {"x": "positive()"}, {"x": np.array(x)})).point
    assert point["x"].re.item() == expected


@pytest.mark.parametrize(
    ("domain", "grid", "rest"),
    [("psd(n)", {"n": 40}, "zero"), ("psd(40)", {}, "zero"), ("pd(40)", {}, "the identity")],
)
def test_large_matrices_shrink_to_a_corner(run, certified, domain, grid, rest):
    def draw(rng):
        return {name: psd(rng, 40, 3) + 1e-3 * np.eye(40) for name in "ABC"}

    point = draw_until(lambda A, B, C: np.trace(A @ B @ C) < 0, draw, 0)
    certificate = certified(run("tr(A @ B @ C) >= 0", {"A,B,C": domain}, point, grid=grid))
    text = as_text(certificate, brief=True)
    assert f"the rest of C is {rest}" in text
    assert len(text) < 400


def test_a_large_metric_shrinks_to_a_corner_among_equal_distances(run, certified):
    places = np.random.default_rng(0).uniform(0, 1000, (100, 3))
    point = {"D": np.linalg.norm(places[:, None] - places, axis=-1)}
    witness = certified(run("max(D) <= 1", {"D": "metric(100)"}, point)).point
    assert complexity(witness).digits == 1
