"""Going on in exact arithmetic where floats run out: towards a boundary, or towards infinity."""

from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np

from conjsearch.chunks import Floats
from conjsearch.sets.base import ArraySet, Sets
from conjsearch.sets.lattices import FINEST, Decimals, Simplest
from conjsearch.sets.rationals import partwise, scaled
from conjsearch.sets.snapping import RoundingPlan, plans_of, snap_point
from proofs_check.exact import Exact, Point
from proofs_check.exact.values import each

# Each step along a ray multiplies the distance from its anchor by 10 to one of these powers.
INWARDS = (-8, -32, -128, -512, -2048)
OUTWARDS = (4, 16, 64, 256, 1024, 2048)
# How near a boundary, or a simple point, a descent must have come for a ray to lead there.
NEAR = 1e-6
_EXTREME, _MOST_DIGITS = 12, 3000  # decimal exponents: of an entry that ran off, and the last
_MOST_ALONE = 3  # variables that are also tried one at a time
_FEW_ENTRIES = 9  # with no more, a check with thousands of digits is still quick


def falls_without_end(sets: Sets, floats: Floats, gap_at: Callable[[Point], float | None]) -> bool:
    """Follow each ray from the point while the gap falls fast. Whether it never slowed."""
    origin = snap_point(plans_of(sets, floats, FINEST))
    if origin is None or (first_gap := gap_at(origin)) is None:
        return False
    endless, is_small = False, sum(map(np.size, floats.values())) <= _FEW_ENTRIES
    for anchors, powers in _rays(sets, floats, origin):
        gap, falls, slowed = first_gap, [1e-9 * abs(first_gap)], False
        for power in powers:
            if (next_gap := gap_at(_along(origin, anchors, Fraction(10) ** power))) is None:
                endless |= len(falls) > 3 and not slowed  # the checker has run out too
                break
            slowed |= not gap - next_gap > 0.9 * falls[-1]
            # A gap that heads for 0 may be heading for a limit just below it.
            if slowed and not (is_small and next_gap < gap / 100):
                break
            gap, falls = next_gap, [*falls, gap - next_gap]
        else:
            endless |= not slowed
    gap = first_gap
    for point in _in_logarithms(sets, floats, origin):
        if (next_gap := gap_at(point)) is None or not next_gap < gap - 1e-3 * abs(gap):
            break
        gap = next_gap
    return endless


def _in_logarithms(sets: Sets, floats: Floats, origin: Point) -> Iterator[Point]:
    """Entries that ran off towards 0 or infinity go on, each at its own rate."""
    exponents = {}
    for name in (name for name, within in sets.items() if not within.has_factor):
        sizes = np.round(np.log10(np.abs(floats[name]) + (floats[name] == 0))).astype(int)
        exponents[name] = np.where(abs(sizes) >= _EXTREME, sizes, 0)
    widest, power = max((abs(x).max() for x in exponents.values()), default=0), 2
    while 0 < widest * power <= _MOST_DIGITS:
        point = dict(origin)
        for name, sizes in exponents.items():
            factors = each(lambda k: Fraction(10) ** int(k), np.asarray((power - 1) * sizes))
            point[name] = sets[name].restored(scaled(origin[name], factors))
        yield point
        power *= 2


def _along(origin: Point, anchors: Point, share: Fraction) -> Point:
    moved = {n: partwise(lambda a, b: a + share * (b - a), anchors[n], origin[n]) for n in anchors}
    return {**origin, **moved}


def _rays(sets: Sets, floats: Floats, origin: Point) -> Iterator[tuple[Point, tuple[int, ...]]]:
    """For the variables that move, the anchor of each; and the steps."""
    for limit in (_of_lower_rank, _simplest):
        anchors = {name: limit(s.closure(), np.asarray(floats[name])) for name, s in sets.items()}
        for some in together_and_alone({n: a for n, a in anchors.items() if a is not None}):
            yield some, INWARDS
    cones = [name for name, within in sets.items() if within.is_cone]
    for some in together_and_alone({name: scaled(origin[name], Fraction(0)) for name in cones}):
        yield some, OUTWARDS
        yield some, INWARDS


def together_and_alone(anchors: Point, most: int = _MOST_ALONE) -> Iterator[Point]:
    if anchors:
        yield anchors
    if 1 < len(anchors) <= most:
        yield from ({name: anchor} for name, anchor in anchors.items())


def _of_lower_rank(within: ArraySet, array: np.ndarray) -> Exact | None:
    plan = RoundingPlan.of(within, array, Decimals(8), cutoff=NEAR)
    return plan.snap() if plan.singular else None


def _simplest(within: ArraySet, array: np.ndarray) -> Exact | None:
    """With an entry on a whole number or a simple fraction that the point has all but reached."""
    twelfths = np.abs(array * 12 - np.round(array * 12))
    if not np.any((twelfths > 0) & (twelfths < 12 * NEAR)):
        return None
    lattice = Simplest(NEAR) if array.size < 100 else Decimals(6)
    return RoundingPlan.of(within, array, lattice).snap()
