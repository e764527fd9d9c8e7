"""Smoothed descents reach minima at kinks and on the edges of assumptions."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.special import logsumexp

from conjsearch.devices import Device
from conjsearch.floats.kinks import most_multipliers
from conjsearch.floats.multipliers import Multipliers
from conjsearch.floats.smoothing import SmoothValues
from conjsearch.floats.structure import live_nodes
from conjsearch.search.descender import Descender
from conjsearch.search.groups import Groups
from conjsearch.search.runtime import on_device
from conjsearch.search.starts import polishing, select
from conjsearch.stopping import Stopped
from conjsearch.tasks.plan import plan_chunks

X = np.array([3.0, -1.0, 2.5, -4.0, 0.5])


@pytest.fixture
def smoothed(search_of):
    """Six smoothed starts: their descender, the starts where they ended, and their gaps."""

    def run(claim, variables, **statement):
        search, reps = search_of(claim, variables, statement), np.arange(64)
        descender = Descender(search, replace(Groups(search)[0], smoothed_from=0), quick=True)
        starts = descender.draw(np.zeros_like(reps), np.ones(64), reps)
        is_smoothed = np.array(descender.drawer.names)[descender.drawer.members(reps)] == "smoothed"
        starts = select(starts, np.flatnonzero(is_smoothed)[:6])
        ends = descender.minimiser.minimise(starts, lambda: False)
        return descender, starts._replace(x=ends.x), ends.gap

    with on_device(Device.CPU):
        yield run


def polished(descender, starts):
    """The least gap, and its point."""
    ends = descender.minimiser.minimise(polishing(starts), lambda: False)
    ((point, _),) = descender.minimiser.points(
        select(starts._replace(x=ends.x), [ends.gap.argmin()])
    )
    return ends.gap.min(), descender.objective.name_variables(point)


def soft_max(x, softness):
    width = softness * np.sqrt(np.mean(x**2))
    return width * logsumexp(x / width, b=1 / len(x))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("max(x)", lambda s: soft_max(X, s)),
        ("sort(x)[0]", lambda s: -soft_max(-X, s)),
        ("eig(diag(x))[0] - eig(diag(x))[1]", lambda s: soft_max(X, s) - 2.5),
        ("sum(abs(x))", lambda s: np.sqrt(X**2 + s**2 * np.mean(X**2)).sum()),
        ("sum([abs(v) for v in x])", lambda s: np.sqrt(X**2 + s**2 * np.mean(X**2)).sum()),
    ],
)
def test_a_rounded_kink_follows_its_formula_down_to_the_true_value(search_of, expression, expected):
    space = search_of(f"{expression} >= 0", {"x": "vector(5)"}).problem.space
    program = space.program(space.cells[0])
    with on_device(Device.CPU):
        for softness in 0.1, 1e-100:
            unlearnt = Multipliers(np.zeros(most_multipliers(program)))
            values = SmoothValues(live_nodes(program), {"x": X}, {}, np.float64(softness), unlearnt)
            assert values[program.claim.larger] == pytest.approx(expected(softness), rel=1e-13)


def test_the_best_uniform_fit_is_that_of_a_linear_program(smoothed):
    t = np.arange(21) / 20
    basis, ones = np.vander(t, 4, increasing=True), np.ones((21, 1))
    rows, target = np.block([[basis, -ones], [-basis, -ones]]), 1 / (1 + t)
    least = linprog([0, 0, 0, 0, 1], rows, [*target, *-target], bounds=(None, None)).fun
    define = {"t": "array([k / 20 for k in range(21)])"}
    claim = "max(abs(c[0] + t * (c[1] + t * (c[2] + t * c[3])) - 1 / (1 + t))) >= 1/1000"
    descender, starts, gaps = smoothed(claim, {"c": "vector(4)"}, define=define)
    assert np.median(gaps) + 1e-3 == pytest.approx(least, rel=1e-3)
    assert polished(descender, starts)[0] + 1e-3 == pytest.approx(least, rel=1e-12)

    with pytest.raises(Stopped):
        descender.minimiser.minimise(polishing(starts), lambda: True)


def test_circles_end_touching_but_never_overlapping(smoothed):
    pairs = "[s[{}] for s in combinations(range(5), 2)]"
    apart = "(x[I] - x[J]) ** 2 + (y[I] - y[J]) ** 2 >= 4 * r ** 2"
    descender, starts, gaps = smoothed(
        "r <= 1/4",
        {"x,y": "box(0, 1, 5)", "r": "box(0, 1)"},
        assume=["r <= x", "r <= y", "r <= 1 - x", "r <= 1 - y", apart],
        define={"I": pairs.format(0), "J": pairs.format(1)},
    )
    assert np.isfinite(gaps).all()
    gap, point = polished(descender, starts)
    assert 1 / 4 - gap == pytest.approx((math.sqrt(2) - 1) / 2, rel=1e-12)
    centres, radius = point["x"] + 1j * point["y"], point["r"]
    assert np.abs(centres[:, None] - centres)[np.triu_indices(5, 1)].min() > 2 * radius
    assert radius < min(point["x"].min(), point["y"].min(), 1 - point["x"].max())


def test_multipliers_take_most_starts_among_many_inequalities_to_the_optimum(smoothed):
    """The 36 inequalities allow steps of at most 1, so the left side is at most 1 + ... + 8."""
    close = "all(x[i] - x[j] <= (i - j) ** 2 for i in range(9) for j in range(i))"
    claim = "sum(x[1:]) - 8 * x[0] <= 37"
    descender, _, gaps = smoothed(claim, {"x": "box(-9, 9, 9)"}, assume=close)
    assert (
        np.mean(descender.drawer.members(np.arange(640)) == len(descender.drawer.names) - 1) == 0.8
    )
    assert np.isfinite(gaps).all() and np.median(gaps) == pytest.approx(37 - 36, rel=0.01)


def test_a_smoothed_descent_follows_an_equation(smoothed):
    descender, starts, _ = smoothed("max(x) >= 1", {"x": "positive(4)"}, assume="prod(x) == 81")
    assert polished(descender, starts)[1]["x"] == pytest.approx([3] * 4, rel=1e-12)


@pytest.mark.parametrize(
    ("claim", "assume", "is_smoothed"),
    [
        ("sum(x ** 2) >= x[0]", [], False),
        ("sum(x ** 2) >= x[0]", ["sum(x) == 1"], False),
        ("sum(x ** 2) >= x[0]", ["sum(x) >= 1"], True),
        ("max(x) >= x[0]", [], True),
        ("x[0] >= 0 or x[1] >= x[0]", [], True),
    ],
)
def test_only_later_starts_of_statements_with_corners_are_smoothed(
    search_of, claim, assume, is_smoothed
):
    search = search_of(claim, {"x": "vector(3)"}, {"assume": assume})
    group = Groups(search)[0]
    assert (group.smoothed_from < math.inf) == is_smoothed
    assert group.smoothed_from * group.start_cost > 0.4
    reps = [chunk.reps for chunk in plan_chunks(search.settings, [group], 50_000)]
    assert not any(each.start < group.smoothed_from < each.stop for each in reps)
