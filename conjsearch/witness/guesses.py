"""The exact points that a float candidate may stand for. Each is a guess, and is checked."""

import math
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from conjsearch.chunks import Floats
from conjsearch.sets.base import ArraySet, Index, Sets, sets_of
from conjsearch.sets.floats import largest, without_tiny
from conjsearch.sets.lattices import FINEST, Decimals, Farey, Lattice, Multiples, Simplest
from conjsearch.sets.snapping import Plans, RoundingPlan, faithful_plans, plans_of
from proofs_check.graph import Op, Program

# Below this share of the largest, an entry or a pivot may be what floats made of an exact 0.
TINY = 1e-14
# How far from a simple point a descent may have stopped.
TOLERANCES = (2e-3, 2e-5, 2e-8)
_COARSE = (
    *(Multiples(1), Multiples(12), Multiples(2), Multiples(1000), Multiples(100)),
    *(Farey(9), Farey(999), Decimals(12), Multiples(10**24)),
)
# The most entries to give a denominator each: exact work grows with their common multiple.
MOST_OWN = 150
_LOW_RANK = 3
_MOST_SOLVED, _SPACING = 3, 1 / 16  # entries to solve for, and the spacing of the others


def full(sets: Sets, floats: Floats) -> Iterator[tuple[Plans, bool]]:
    """At the accuracy of floats, each with whether it keeps the candidate's tiny values."""
    faithful = faithful_plans(sets, floats)
    yield faithful, True
    entrywise = plans_of(sets, floats, FINEST)
    cleaned = {}
    for name, within in sets.items():
        plan = RoundingPlan.of(within, without_tiny(floats[name], TINY), FINEST, cutoff=TINY)
        before = np.count_nonzero(RoundingPlan.of(within, floats[name], FINEST, 0).coordinates)
        if np.count_nonzero(plan.coordinates) < before and (plan.singular or not plan.factored):
            cleaned[name] = plan
    if cleaned:
        yield {**entrywise, **cleaned}, False
    if any(faithful[name].factored != entrywise[name].factored for name in sets):
        yield entrywise, True


def first(sets: Sets, floats: Floats) -> Iterator[Plans]:
    """For a large point: a large violation survives few digits, which cost far less to check."""
    if any(within.multiplies_digits for within in sets.values()):
        yield few_digits(sets, floats, 0)
    yield few_digits(sets, floats, 3)


def few_digits(sets: Sets, floats: Floats, count: int) -> Plans:
    """Each variable over a power of 10 that leaves its largest entry `count` more digits."""
    plans = {}
    for name, within in sets.items():
        places = count - math.ceil(math.log10(min(largest(floats[name]), 1.0)) - 1e-9)
        lattice = Multiples(10**places) if places < 300 else Decimals(count + 1)
        plans[name] = RoundingPlan.of(within, floats[name], lattice)
    return plans


def short(program: Program, floats: Floats) -> Iterator[Plans]:
    """For a point that is too long to decide or to store: the shortest first."""
    sets = sets_of(program.domains)
    scaled = _at_unit_scale(sets, floats)
    thin = {name: s.of_rank(min(s.rank, _LOW_RANK)) if s.rank else s for name, s in sets.items()}
    for count in (0, 1, 2, 5, 8, 12):
        yield few_digits(sets, floats, count)
        if count in (0, 2):
            yield few_digits(sets, scaled, count)
        if count in (2, 5):
            yield from (few_digits(sets, near, count) for near in _sparse(program, floats))
        if count == 5:
            yield few_digits(thin, floats, count)


def simple(sets: Sets, floats: Floats) -> Iterator[Plans]:
    """Nearby points on sets with no interior: where the sides are equal, or an equation holds."""
    # Rounding entries finds a simple matrix of low rank, whose factor need not be simple.
    loose = {name: within.changed(rank=None) for name, within in sets.items()}
    for tolerance in TOLERANCES:
        yield from _by_entries(loose, floats, Simplest(tolerance))
        yield from _by_entries(sets, _merged(floats, tolerance), Simplest(1e-12))
        thin = {name: _of_near_rank(s, floats[name], tolerance) for name, s in sets.items()}
        if thin != sets:
            yield plans_of(thin, floats, Decimals(6))
    scaled = _merged(_at_unit_scale(sets, floats), TOLERANCES[0])
    yield plans_of(sets, scaled, Decimals(2))
    for lattice in _COARSE:
        yield from _by_entries(sets, floats, lattice)


def solved(sets: Sets, floats: Floats, gap_at: Callable[[Plans], float | None]) -> Iterator[Plans]:
    """Short points, but for one entry that is put where the gap along it would touch 0.

    The guess is exact when the gap is the square, or the size, of something linear in that entry.
    """
    coarse = {name: np.round(array / _SPACING) * _SPACING for name, array in floats.items()}
    plans = plans_of(sets, coarse, Simplest(1e-11))
    # The last first: a variable that is declared last is most often the one to solve for.
    places = [
        (name, index)
        for position in range(_MOST_SOLVED)
        for name in reversed(plans)
        for index in islice(np.ndindex(plans[name].coordinates.shape), position, position + 1)
    ]

    def moved(name: str, index: Index, steps: float) -> Plans:
        return {**plans, name: plans[name].nudged(index, steps * _SPACING)}

    for name, index in places[:_MOST_SOLVED]:
        left, middle, right = (gap_at(moved(name, index, steps)) for steps in (-1, 0, 1))
        if left is None or middle is None or right is None:
            continue
        bend = left - 2 * middle + right
        slope = max(middle - left, right - middle, key=abs)
        vertex = (left - right) / (2 * bend) if bend > 0 else np.nan
        for steps in (vertex, -middle / slope if slope else np.nan):
            if abs(steps) < 1e6:
                yield moved(name, index, steps)


def _by_entries(sets: Sets, floats: Floats, lattice: Lattice) -> Iterator[Plans]:
    if isinstance(lattice, Farey | Simplest):
        blurred = (np.round(np.abs(array) / lattice.step(0)) for array in floats.values())
        if any(np.unique(array).size > MOST_OWN for array in blurred):
            return
    yield plans_of(sets, floats, lattice)


def _at_unit_scale(sets: Sets, floats: Floats) -> Floats:
    """Each variable whose set leaves its scale free, with 1 for its largest entry."""
    return {name: a / largest(a) if sets[name].is_cone else a for name, a in floats.items()}


def _sparse(program: Program, floats: Floats) -> Iterator[Floats]:
    """Keep the entries that the statement names, and then those at full strength."""
    named = {name: np.zeros(np.shape(array), bool) for name, array in floats.items()}
    for node in program.nodes:
        if node.op is Op.TAKE and node.args[0].op is Op.VARIABLE:
            named[node.args[0].attrs[0]].flat[list(node.attrs)] = True
    sets = {name: within for name, within in sets_of(program.domains).items() if named[name].any()}
    for stretch in (False, True):
        sparse = {n: s.sparse_around(floats[n], named[n], stretch) for n, s in sets.items()}
        if any(sparse[name] is not floats[name] for name in sets):
            yield {**floats, **sparse}


def _merged(floats: Floats, tolerance: float) -> Floats:
    """Entries of nearly one size, in all the variables, given their mean size. 0 stays 0."""
    parts = [part for array in floats.values() for part in (np.real(array), np.imag(array))]
    sizes = np.sort(np.abs(np.concatenate([np.zeros(1), *map(np.ravel, parts)])))
    starts = np.flatnonzero(np.diff(sizes, prepend=-np.inf) > tolerance)
    counts = np.diff(starts, append=len(sizes))
    means = np.add.reduceat(sizes / np.repeat(counts, counts), starts)
    means[0] = 0

    def merge(part: np.ndarray) -> np.ndarray:
        return np.sign(part) * means[np.searchsorted(sizes[starts], np.abs(part), "right") - 1]

    return {name: merge(np.real(a)) + 1j * merge(np.imag(a)) for name, a in floats.items()}


def _of_near_rank(within: ArraySet, array: np.ndarray, tolerance: float) -> ArraySet:
    """With the array's rank to within `tolerance`, if that is less than the set allows."""
    if len(within.shape) != 2:
        return within
    values = np.linalg.svdvals(array / max(np.abs(array).max(), 1.0))
    rank = int((values > tolerance * len(values.T) ** 0.5).sum(axis=-1).max())
    return within.of_rank(rank) if 0 < rank < (within.rank or values.shape[-1]) else within
