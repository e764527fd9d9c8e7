"""Telling violations from rounding error, in floats. This orders the exact checks, and no more."""

from typing import NamedTuple

import numpy as np

from conjsearch.floats.structure import equations
from conjsearch.outcomes import Status
from conjsearch.search.draws import Draws
from conjsearch.search.minimisers import Minimiser
from conjsearch.search.problems import Problem
from conjsearch.search.rows import depth
from conjsearch.search.starts import Ends, Starts, deepening, select, with_limits
from conjsearch.stopping import Stop
from proofs_check.language import Cell

# A sum is no more accurate than this share of its terms.
ROUNDING = 1e-12
# A real violation keeps its size when the coordinates move by such shares; rounding error does not.
_NUDGES = np.geomspace(1e-13, 1e-11, 5)
# No exact check follows for an opaque gap, so its screen must be the stricter.
_OPAQUE_NUDGES = np.geomspace(1e-13, 1e-11, 40)
# Its terms are unknown too, so a tiny gap counts only if it stays negative this far around.
_OPAQUE_STEPS = np.geomspace(1e-11, 1e-2, 20)
# Where an equation cannot be met better, a violation this many times its miss is taken as real.
_STEEPEST = 100


class Screening(NamedTuple):
    """For each start of a batch. In a ranking the lowest comes first, and infinity never."""

    status: np.ndarray  # before any exact check
    rank: np.ndarray  # of candidates: negative if firm, above 1 if it rests on tiny eigenvalues
    doubt: np.ndarray  # the rank of each other negative gap, the steadiest and then the deepest
    blind: np.ndarray  # whether floats gave a tie, or no value


class Screen:
    def __init__(self, minimiser: Minimiser, problem: Problem, cell: Cell) -> None:
        self._minimiser, self._is_opaque = minimiser, problem.is_opaque
        self._floor = ROUNDING if problem.can_cancel(cell) else 0.0
        self._has_equation = bool(equations(problem.space.region(cell).assumptions))

    def __call__(self, starts: Starts, ends: Ends, stop: Stop) -> Screening:
        starts, gap = starts._replace(x=ends.x), ends.gap
        tied = (gap == 0) | (np.abs(gap) <= self._floor * ends.magnitude)
        draws, axes = Draws(np.zeros(1, np.uint64)), np.arange(ends.x.shape[1])

        steady, survived = gap < 0, np.zeros(len(gap))
        for size in _OPAQUE_NUDGES if self._is_opaque else _NUDGES:
            moved = self._gaps(starts, steady, stop, factor=1 + size * draws.normal(axes))
            steady = np.abs(moved / gap - 1) < 0.1
            survived += steady
        clear = tied & steady & self._is_opaque
        for size in _OPAQUE_STEPS if clear.any() else ():
            clear = self._gaps(starts, clear, stop, step=size * draws.normal(axes)) < 0
        steady &= ~tied | clear
        if self._has_equation and steady.any():
            theirs = Ends(*(column[steady] for column in ends))
            steady[steady] = self._outlasts_the_miss(select(starts, steady), theirs, stop)

        lifted = starts._replace(style=starts.style._replace(lift=np.ones(len(gap))))
        firm = np.abs(self._gaps(lifted, steady, stop) / gap - 1) < 0.1
        relative = np.minimum(depth(gap, ends.magnitude), -np.finfo(float).tiny)
        cases = {
            Status.FAILED: np.isnan(gap),
            Status.INFEASIBLE: np.isinf(gap),
            Status.UNCHECKED: firm,
            Status.ROUNDING: gap < 0,
        }
        codes = [status.code for status in cases]
        return Screening(
            status=np.select(list(cases.values()), codes, Status.NO_VIOLATION.code),
            rank=np.select([firm, steady], [relative, 2 + np.tanh(relative)], np.inf),
            doubt=np.where((gap < 0) & ~steady, -survived - np.log(-relative) / 1e4, np.inf),
            blind=(tied & np.isfinite(gap)) | np.isnan(gap),
        )

    def _outlasts_the_miss(self, starts: Starts, ends: Ends, stop: Stop) -> np.ndarray:
        """A violation that is owed to missing an equation shrinks as the equation is met better."""
        starts, depths = deepening(starts), []
        is_large = depth(ends.gap, ends.magnitude) < -_STEEPEST * starts.style.margin
        measured = np.ones(len(starts.x), bool)
        for _ in range(2):
            starts = starts._replace(style=starts.style._replace(margin=starts.style.margin / 100))
            ends = self._minimiser.minimise(starts, stop)
            starts = starts._replace(x=ends.x)
            depths.append(depth(ends.gap, ends.magnitude))
            measured &= np.isfinite(ends.gap)
            is_large = np.where(measured, depths[-1] < -_STEEPEST * starts.style.margin, is_large)
        outlasts = (depths[0] < -self._floor) & (depths[1] < depths[0] / 2)
        return np.where(measured, outlasts, is_large)

    def _gaps(
        self,
        starts: Starts,
        among: np.ndarray,
        stop: Stop,
        factor: np.ndarray | float = 1.0,
        step: np.ndarray | float = 0.0,
    ) -> np.ndarray:
        """The gap at some of the points, once moved, and NaN for the others."""
        gaps = np.full(len(among), np.nan)
        if among.any():
            once = with_limits(select(starts, among), evaluations=1)
            moved = once._replace(x=once.x * factor + step)
            gaps[among] = self._minimiser.minimise(moved, stop).gap
        return gaps
