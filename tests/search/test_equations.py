"""Starts end on their equations, and no violation is owed to missing one."""

from typing import NamedTuple

import numpy as np
import pytest

from conjsearch.devices import Device
from conjsearch.outcomes import Status
from conjsearch.search.descender import Descender
from conjsearch.search.diagnosis import explain
from conjsearch.search.groups import Groups
from conjsearch.search.runtime import on_device
from conjsearch.search.starts import select
from proofs_check.errors import BadInput


class Outcome(NamedTuple):
    points: dict[str, np.ndarray]  # of the starts that met the assumptions, stacked
    gaps: np.ndarray  # of those
    candidates: int  # that passed the screen


@pytest.fixture
def descend(search_of):
    def run(claim, variables, assume, count=64, **settings):
        search, reps = search_of(claim, variables, {"assume": assume}, **settings), np.arange(count)
        with on_device(Device.CPU):
            descender = Descender(search, Groups(search)[0], quick=True)
            starts = descender.draw(np.zeros_like(reps), np.ones(count), reps)
            ends = descender.minimiser.minimise(starts, lambda: False)
            status = descender.screen(starts, ends, lambda: False).status
            met = np.isfinite(ends.gap)
            found = descender.minimiser.points(select(starts._replace(x=ends.x), met))
            points = [descender.objective.name_variables(point) for point, _ in found]
        stacked = {name: np.array([point[name] for point in points]) for name in points[0]}
        return Outcome(stacked, ends.gap[met], np.count_nonzero(status == Status.UNCHECKED.code))

    return run


@pytest.mark.parametrize("optimizer", ["lbfgs", "scipy-bfgs"])
def test_a_descent_follows_a_distant_equation_to_the_least_value(descend, optimizer):
    variables, assume = {"a,b,c": "positive()"}, "a*b*c == 1e18"
    points, gaps, candidates = descend("a+b+c >= 3e6", variables, assume, 16, optimizer=optimizer)
    assert points["a"] * points["b"] * points["c"] == pytest.approx([1e18] * 16, rel=1e-13)
    assert np.median(np.abs(gaps)) < 1 and not candidates


def test_redundant_equations_are_met(descend):
    points, gaps, candidates = descend("tr(A @ B @ C) >= 0", {"A,B,C": "psd(3)"}, "A @ B == B @ A")
    a, b = points["A"], points["B"]
    sizes = np.linalg.norm(a, axis=(1, 2)) * np.linalg.norm(b, axis=(1, 2))
    assert (np.linalg.norm(a @ b - b @ a, axis=(1, 2)) <= 1e-11 * sizes).all()
    assert len(gaps) > 48 and not candidates


def test_a_number_with_no_slope_at_its_zeros_is_led_to_one(descend):
    points, gaps, candidates = descend("frobenius(A @ B) <= 0", {"A,B": "psd(2)"}, "tr(A @ B) == 0")
    assert len(gaps) > 32 and np.median(np.abs(points["A"] @ points["B"])) < 1e-13
    assert not candidates


def test_a_hidden_double_root_and_a_zero_of_a_simplex_make_no_violation(descend):
    assume = ["x*x + y*y == 2*x*y", "p[0] * p[1] == 0"]
    points, gaps, candidates = descend("x <= y", {"x,y": "real()", "p": "simplex(3)"}, assume)
    assert points["x"] == pytest.approx(points["y"], rel=1e-5)
    assert points["p"][:, :2].min(axis=1).max() < 1e-80
    assert len(gaps) > 48 and gaps.min() < 0 and not candidates


def test_starts_share_the_branches_and_some_reach_the_zeros_of_a_claim(descend):
    points, gaps, _ = descend("z^2 != 2", {"x,y,z": "real()"}, "x == 0 or y == 1000", 32)
    first, second = points["x"] == 0, np.abs(points["y"] - 1000) < 1e-11
    assert len(gaps) == 32 and (first | second).all() and min(first.sum(), second.sum()) > 8
    assert np.count_nonzero(gaps == 0) > 8
    assert np.abs(points["z"][gaps == 0]) == pytest.approx(2**0.5, rel=1e-13)


def test_the_equation_with_no_solution_is_named(search_of):
    assume = ["x + y == 1", "x^2 + y^2 == -1"]
    search = search_of("x <= y", {"x,y": "real()"}, {"assume": assume})
    diagnosis = explain(search, search.problem.space.cells[0], Status.INFEASIBLE, None)
    assert "`x^2 + y^2 == -1`" in diagnosis.text and "x + y" not in diagnosis.text
    assert not diagnosis.undefined


def test_equations_too_large_to_follow_are_refused(descend):
    with pytest.raises(BadInput, match="6,000 entries in 6,000 coordinates"):
        descend("sum(x) <= 1", {"x": "vector(6000)"}, "x * x == 1")
