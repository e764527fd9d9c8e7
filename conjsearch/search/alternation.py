"""Discrete and continuous variables together: walks and descents take turns."""

from collections.abc import Iterator

import numpy as np

from conjsearch.search.annealing import Annealer
from conjsearch.search.course import ROUNDS_IF_MIXED
from conjsearch.search.minimisers import Minimiser
from conjsearch.search.starts import Ends, Starts, select
from conjsearch.stopping import Stop


class Alternation:
    """A `Minimiser`. A start ends where its best descent did, and with no walk it only descends."""

    def __init__(self, descent: Minimiser, annealer: Annealer) -> None:
        self._descent, self._annealer, self.capacity = descent, annealer, descent.capacity

    def minimise(self, starts: Starts, stop: Stop) -> Ends:
        best = Ends(*map(np.array, self._descent.minimise(starts._replace(walk=None), stop)))
        if (walk := starts.walk) is None:
            return best
        x, rows = best.x.copy(), np.arange(len(best.x))
        for turn in range(1, ROUNDS_IF_MIXED):
            rows = rows[~(best.gap < -starts.limits.goal * best.magnitude)[rows]]
            if not len(rows):
                break
            walking = starts._replace(x=x, walk=walk._replace(keys=walk.keys + np.uint64(turn)))
            walked = self._annealer.minimise(select(walking, rows), stop)
            best.evaluations[rows] += walked.evaluations
            has_moved = (walked.x != x[rows]).any(axis=1)
            x[rows], rows = walked.x, rows[has_moved]
            if not len(rows):
                break
            ends = self._descent.minimise(select(starts._replace(x=x, walk=None), rows), stop)
            x[rows] = ends.x
            best.evaluations[rows] += ends.evaluations
            is_better = (ends.gap < best.gap[rows]) | np.isnan(best.gap[rows])
            for kept, new in zip(best[:3], ends[:3], strict=True):
                kept[rows[is_better]] = new[is_better]
        return best

    def points(self, starts: Starts) -> Iterator[tuple[tuple[np.ndarray, ...], float]]:
        return self._descent.points(starts)
