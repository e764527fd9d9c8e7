"""A bound looks sharp only where its sides meet at a point that is not trivial."""

import html

import numpy as np
import pytest

import conjsearch as cs
from conjsearch.chunks import Chunk
from conjsearch.outcomes import Status
from conjsearch.report import render
from conjsearch.report.features import remarks
from conjsearch.search.rows import BestPoint, Rows
from conjsearch.store import folder
from conjsearch.store.best_points import BestPoints
from conjsearch.store.rows import RowWriter

TRACES = cs.Conjecture("tr(A @ B) <= tr(A) * tr(B)", {"A,B": "psd(2)"})
P, Q = np.array([[1, 2], [2, 4.0]]), np.array([[3, 1], [1, 2.0]])


def told(directory, conjecture, *ends):
    """The account of a run with one start in each cell, given its gap, magnitude and point."""
    space = conjecture.statement
    with folder.locked(directory, space, folder.RunSettings(name="claim")):
        folder.write_json(directory / "summary.json", {"budget": {"starts": 1}})
        rows, points = RowWriter(directory, space), BestPoints(directory, space)
        for cell, (gap, magnitude, point) in enumerate(ends):
            row = cell, 1.0, 0, 0, float(gap), float(magnitude), 7, Status.NO_VIOLATION.code
            rows.add(Rows(Chunk(0, (cell,), range(1)), *(np.array([x]) for x in row), ("descent",)))
            arrays = {name: np.array(x, float) for name, x in point.items()}
            points.add({cell: BestPoint(gap, 0, 1.0, arrays)} if point else {})
        rows.flush()
        points.flush()
    return " ".join(str(cs.read_run(directory)).split())


def test_the_account_and_the_report_show_the_point(tmp_path):
    account = told(tmp_path, TRACES, (1e-12, 50, {"A": P / 3, "B": P / 3 + 1e-7}))
    for text in account, " ".join(html.unescape(render(tmp_path)).split()):
        assert "The bound looks sharp" in text and "A = [[0.3333, 0.6667], [0.6667, 1.333]]" in text
        assert "A = B; A has rank one." in text


@pytest.mark.parametrize(
    ("end", "words"),
    [
        ((0, 1e-300, {"A": Q, "B": 0 * Q}), "trivially: B is 0"),
        ((0, 1e-4, {"A": Q * 1e-5, "B": Q}), "trivially: A is near 0"),
        ((0, 1e9, {"A": P * 1e8, "B": P}), "trivially: A has run off to 4e+08"),
        ((0, 1e-20, {"A": P, "B": [[4, -2], [-2, 1]]}), "trivially: both sides vanish"),
        ((1, 1e7, {"A": P * 1e3, "B": P * 1e3}), "differ by 1, and are only large"),
        ((1e-70, 3e-70, {"A": Q * 1e-35, "B": Q * 1e-35}), "both sides are near 0"),
        ((0, 1e-78, {}), "trivially: both sides vanish"),
        ((0, 50, {}), "has no point to show"),
        ((1, 4, {"A": Q, "B": Q}), "never came closer than 0.25"),
    ],
)
def test_what_does_not_look_sharp(tmp_path, end, words):
    account = told(tmp_path, TRACES, end)
    assert words in account and "looks sharp" not in account + render(tmp_path)


def test_a_cell_of_single_entries_does_not_count(tmp_path):
    claim = cs.Conjecture("x @ x <= sum(x) ** 2", {"x": "nonnegative(n)"}, {"n": [1, 2, 3]})
    account = told(tmp_path, claim, (0, 2, {"x": [1]}), (0, 2, {"x": [1, 0]}), (1, 2, {}))
    assert "in 1 of 3 cells. At n=2, they did so here: x = [1, 0]" in account


def test_an_end_of_an_interval_counts_only_with_a_pattern(tmp_path):
    claim = cs.Conjecture("t * tr(A) <= tr(A)", {"A": "psd(2)", "t": "box(1/2, 1)"})
    assert "t is at an end" in told(tmp_path / "a", claim, (0, 9, {"A": Q, "t": 1}))
    assert "looks sharp" in told(tmp_path / "b", claim, (0, 9, {"A": P, "t": 1}))


def test_a_small_constant_does_not_vanish(tmp_path):
    claim = cs.Conjecture("prod(p) <= 1e-10", {"p": "simplex(10)"})
    assert "entries of p are equal" in told(tmp_path, claim, (0, 2e-10, {"p": [0.1] * 10}))


def test_an_identity_is_not_a_bound(tmp_path):
    claim = cs.Conjecture("tr(A @ B) == tr(B @ A)", {"A,B": "psd(2)"})
    assert "sides" not in told(tmp_path, claim, (0, 9, {"A": P, "B": Q}))


@pytest.mark.parametrize(
    ("a", "b", "found"),
    [
        (Q, [[1, 2], [3, 5]], ["A is symmetric"]),
        (Q, Q @ Q, ["A is symmetric", "B is symmetric", "A and B commute"]),
        ([[1, 2], [3, 5]], 3 * np.eye(2), ["B is a multiple of the identity"]),
        ([[1, 2], [3, 5]], [[-2, -4], [-6, -10]], ["A and B are proportional"]),
        ([[1, 2], [3, 5]], [[3, 4], [-4, 3]], ["B is a multiple of a unitary matrix"]),
        ([[1, 2], [3, 0]], [[1, 2], [3, 0.01]], ["A has equal row sums"]),
    ],
)
def test_remarks(a, b, found):
    space = cs.Conjecture("tr(A @ B) >= 0", {"A,B": "matrix(2, 2)"}).statement
    point = {"A": np.array(a, float), "B": np.array(b, float)}
    assert [*remarks(space.region(space.cells[0]).domains, point)] == found


def test_a_gram_variable_is_shown_whole_and_its_given_rank_is_not_remarked(tmp_path):
    claim = cs.Conjecture("tr(Z) <= n", {"Z": "gram(n, 2)"}, {"n": [3, 20]})
    w = np.array([[1, 0.6, 0], [0, 0.8, 1]])
    account = told(tmp_path, claim, (0, 6, {"Z": w}), (0, 40, {"Z": np.tile(w, 7)[:, :20]}))
    assert "At n=3, they did so here: Z = [[ 1, 0.6, 0]," in account and "rank" not in account
