"""Gives the starts that have a softness their smoothed descents, which compile on first use."""

import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from conjsearch.search.compiler import Build
from conjsearch.search.groups import MOST_SMOOTHED, Group
from conjsearch.search.minimisers import Minimiser
from conjsearch.search.objective import Objective
from conjsearch.search.starts import Ends, Starts, select
from conjsearch.stopping import Stop

if TYPE_CHECKING:
    from conjsearch.search.stages import Stages

_STRIDE_STARTS = 2.0  # over a start's seconds: the evaluations that take about 0.05 s


class Sharpener:
    """A `Minimiser`. Every start ends in the plain one, so that every row has a true gap."""

    def __init__(self, plain: Minimiser, objective: Objective, group: Group, build: Build) -> None:
        self._plain, self._objective, self._build = plain, objective, build
        self.capacity, self._stride = plain.capacity, int(_STRIDE_STARTS / group.start_cost) + 1
        self._stages: Stages | None = None
        self._lock = threading.Lock()

    def minimise(self, starts: Starts, stop: Stop) -> Ends:
        chosen = np.flatnonzero((starts.style.softness > 0) & (starts.limits.evaluations > 1))
        if not len(chosen) or self._objective.dimension > MOST_SMOOTHED:
            return self._plain.minimise(starts, stop)
        x, allowed = np.array(starts.x), starts.limits.evaluations.copy()
        spent, stages = np.zeros_like(allowed), self._compiled(select(starts, 0))
        for place in chosen.tolist():
            x[place], gap, spent[place] = stages.descend(select(starts, place), stop)
            if np.isfinite(gap):  # any other is led back as an ordinary start is
                allowed[place] = 1
        moved = starts._replace(x=x, limits=starts.limits._replace(evaluations=allowed))
        ends = self._plain.minimise(moved, stop)
        return ends._replace(evaluations=ends.evaluations + spent)

    def points(self, starts: Starts) -> Iterator[tuple[tuple[np.ndarray, ...], float]]:
        return self._plain.points(starts)

    def _compiled(self, example: Starts) -> "Stages":
        from conjsearch.search.stages import Stages

        with self._lock:
            if self._stages is None:
                self._stages = Stages(self._objective, example, self._build, self._stride)
            return self._stages
