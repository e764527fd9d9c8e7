"""Moving a counterexample to a smaller cell of the grid, by dropping rows, columns and members."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from conjsearch.chunks import Floats
from conjsearch.sets.base import ArraySet, Sets
from conjsearch.witness.bases import rebased
from conjsearch.witness.trials import HOPELESS, Trials, View
from proofs_check.domains import C
from proofs_check.errors import BadInput
from proofs_check.language import Cell

# Axes with one role, one old length and one new length keep the same positions.
Axis = tuple[str, int, int]

MOST_CELLS = 8
CUTS_PER_VIEW = 12
NEXT_CELLS, CUTS_PER_STEP = 2, 40


def reduce_size(trials: Trials, view: View) -> View:
    """A view in the smallest cell that a part of this one refutes, or else this one."""
    cells = _smaller_cells(trials, trials.best.cell)[:MOST_CELLS]
    sources = [view]
    if cells:
        with trials.allowance(0.05):
            sources += rebased(trials, view)
    for cell in cells:
        with trials.allowance(0.05):
            smaller = refuting_cut(trials, cell, trials.sets, [each.floats for each in sources])
        if trials.best.cell == cell:
            return reduce_size(trials, smaller)
    return view


def reduce_stepwise(trials: Trials) -> None:
    """Go down a cell or two at a time, since a graph seldom survives the loss of many vertices."""
    before = None
    while trials.best.cell != before:
        before, old, floats = trials.best.cell, trials.sets, trials.latest().floats
        for cell in _smaller_cells(trials, before)[::-1][:NEXT_CELLS]:
            if not refuting_cut(trials, cell, old, [floats], CUTS_PER_STEP).score.fails:
                break


def refuting_cut(
    trials: Trials, cell: Cell, old: Sets, sources: list[Floats], most: int = CUTS_PER_VIEW
) -> View:
    """A part of one of the points that refutes the claim in `cell`, trying them in turn."""
    cuts = itertools.zip_longest(*(_cuts(old, trials.sets_in(cell), x, most) for x in sources))
    views = (trials.probe(floats, cell) for floats in filter(None, itertools.chain(*cuts)))
    return next((view for view in views if not view.score.fails), View({}, HOPELESS))


def _smaller_cells(trials: Trials, cell: Cell) -> list[Cell]:
    """For each smaller set of shapes, smallest first, the cell that differs least from `cell`."""

    def changes(other: Cell) -> list[str]:
        return [name for name in cell.parameters if other.parameters[name] != cell.parameters[name]]

    def only_lowers_integers(other: Cell) -> bool:
        pairs = [(other.numbers[name], cell.numbers[name]) for name in changes(other)]
        return all(float(a).is_integer() and float(b).is_integer() and a < b for a, b in pairs)

    lower = filter(only_lowers_integers, trials.statement.cells)
    found: dict[tuple[tuple[int, ...], ...], Cell] = {}
    ranked = sorted(lower, key=lambda c: len(changes(c)))
    nearest = [other for other in ranked if len(changes(other)) == 1][-NEXT_CELLS:]
    for other in ranked[: 4 * MOST_CELLS] + nearest:
        with suppress(BadInput):
            if is_smaller(sets := trials.sets_in(other), trials.sets):
                found.setdefault(tuple(within.domain.shape for within in sets.values()), other)
    return [found[key] for key in sorted(found, key=lambda s: sum(map(math.prod, s)))]


def is_smaller(new: Sets, old: Sets) -> bool:
    """Whether some axis is shorter, and none is longer."""
    axes = [axis for name in old for axis in _axes(old[name], new[name])]
    return any(now < was for _, was, now in axes) and all(now <= was for _, was, now in axes)


def _axes(old: ArraySet, new: ArraySet) -> list[Axis]:
    roles = ["member"] * (old.domain.count is not None) + ["inner"] * old.has_inner_axis
    roles += ["index"] * (len(old.shape) - old.has_inner_axis)
    return list(zip(roles, old.domain.shape, new.domain.shape, strict=True))


def _cuts(old: Sets, new: Sets, floats: Floats, most: int) -> Iterator[Floats]:
    """Parts of a point that have the new shapes: its heaviest positions, then chosen at random."""
    axes = {name: _axes(old[name], new[name]) for name in old}
    weights: dict[Axis, np.ndarray] = defaultdict(lambda: np.zeros(1))
    for name, array in floats.items():
        shares = np.abs(array) / (np.abs(array).sum() or 1.0)
        for position, axis in enumerate(axes[name]):
            by_position = np.moveaxis(shares, position, 0).reshape(axis[1], -1).sum(axis=1)
            weights[axis] = weights[axis] + by_position

    generator = np.random.default_rng(0)
    seen: set[tuple[tuple[int, ...], ...]] = set()
    for attempt in range(3 * most):
        kept = {}
        for axis, weight in weights.items():
            priority = np.log(weight + 1e-9) + attempt * generator.gumbel(size=len(weight))
            kept[axis] = tuple(np.sort(np.argsort(-priority, kind="stable")[: axis[2]]))
        if (choice := tuple(kept.values())) not in seen and len(seen) < most:
            seen.add(choice)
            yield {
                name: _part(new[name], array, [kept[axis] for axis in axes[name]])
                for name, array in floats.items()
            }


def _part(within: ArraySet, array: np.ndarray, kept: list[tuple[int, ...]]) -> np.ndarray:
    has = within.domain.constraints.__contains__
    if within.domain.is_discrete and has(C.UNIT_LINE_SUMS):
        # Some rows of a permutation, with their own columns.
        rows = array[np.ix_(*kept[:-1])]
        return np.eye(len(kept[-1]))[rows.argmax(-1).argsort().argsort()]
    if has(C.ACYCLIC):
        # A vertex that goes leaves its edges to its first neighbour, which keeps a tree a tree.
        array = array.copy()
        for graph in array.reshape(-1, *array.shape[-2:]):
            for v in set(range(len(graph))) - set(kept[-1]):
                heir = graph[v].argmax()
                graph[heir] = graph[:, heir] = np.maximum(graph[heir], graph[v])
                graph[v] = graph[:, v] = graph[heir, heir] = 0
    return within.normalise(array[np.ix_(*kept)])
