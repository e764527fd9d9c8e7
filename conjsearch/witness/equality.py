"""Solving for one entry, so that a point near a surface of equality lands on it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from conjsearch.witness.arrays import Floats
from conjsearch.witness.lattices import Simplest
from conjsearch.witness.snapping import Drafts, drafts_of
from proofs_check.domains import Constraint, Domain

MOST_ENTRIES = 3
_STEP = 1 / 16
_LATTICE = Simplest(1e-11)


def solved_readings(
    domains: Mapping[str, Domain], floats: Floats, gap_at: Callable[[Drafts], float | None]
) -> Iterator[Drafts]:
    """Short points, but for one entry that is put where the gap along it would touch 0.

    The guess is exact when the gap is the square, or the size, of something linear in that entry.
    """
    short = {name: np.round(array / _STEP) * _STEP for name, array in floats.items()}
    # The last first: a variable that is declared last is most often the one to solve for.
    places = [
        (name, np.unravel_index(position, floats[name].shape))
        for position in range(MOST_ENTRIES)
        for name in reversed(list(domains))
        if position < floats[name].size
    ]

    def moved(name: str, index: tuple[np.intp, ...], steps: float) -> Drafts:
        array = np.array(short[name])
        array[index] += steps * _STEP
        if Constraint.HERMITIAN in domains[name].constraints:
            array[(*index[:-2], index[-1], index[-2])] = np.conj(array[index])
        return drafts_of(domains, {**short, name: array}, _LATTICE)

    for name, index in places[:MOST_ENTRIES]:
        left, middle, right = (gap_at(moved(name, index, steps)) for steps in (-1, 0, 1))
        if left is None or middle is None or right is None:
            continue
        bend = left - 2 * middle + right
        slope = max(middle - left, right - middle, key=abs)
        vertex = (left - right) / (2 * bend) if bend > 0 else np.nan
        for steps in (vertex, -middle / slope if slope else np.nan):
            if abs(steps) < 1e6:
                yield moved(name, index, steps)
