"""The exact checks of one shrink: their budget, and the simplest counterexample among them."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

import numpy as np

from conjsearch.chunks import Floats
from conjsearch.floats.equations import followed
from conjsearch.sets.base import Sets, sets_of
from conjsearch.sets.rationals import to_floats
from conjsearch.sets.snapping import faithful_plans, snap_point
from conjsearch.stopping import Stopped
from conjsearch.witness.costs import QUICK_BITS, check_cost
from conjsearch.witness.order import Complexity, complexity, fingerprint
from proofs_check.exact import Decision, Point, Verdict, decide
from proofs_check.language import Cell, Statement

Groups = tuple[tuple[str, ...], ...]  # of variables


class Score(NamedTuple):
    """How well a point refutes the claim; the lower, the better."""

    fails: bool
    margin: float
    gap: float  # tells points apart when one side is 0 and so every margin is 1 or -1


HOPELESS = Score(True, math.inf, math.inf)


def score_of(decision: Decision) -> Score:
    fails = decision.verdict is not Verdict.VIOLATED
    if decision.margin is None or decision.gap is None:
        return HOPELESS if fails else Score(False, 0.0, 0.0)
    # A tie is the bottom of the wrong valley, and no near miss.
    if fails and (decision.verdict is not Verdict.HOLDS or decision.margin < 1e-13):
        return HOPELESS
    return Score(fails, decision.margin, decision.gap)


class Witness(NamedTuple):
    cell: Cell
    point: Point
    score: Score
    complexity: Complexity


class View(NamedTuple):
    """A float point to round from. It violates the claim by more than a rounded one is left to."""

    floats: Floats
    score: Score
    free: Groups = ()  # those that may be scaled together

    def rivals(self, other: View) -> bool:
        """Whether this keeps most of the other's violation, or plenty of a large one."""
        return not self.score.fails and self.score.margin <= max(0.7 * other.score.margin, -0.1)


class Spent(Exception):
    """The innermost allowance is used up."""


class Trials:
    """Passes only propose. A point becomes `best` by being checked here and found simpler."""

    def __init__(self, statement: Statement, start: Witness, stop: Callable[[], bool]) -> None:
        self.statement = statement
        self.best = start
        self.spent = 0.0
        self.stop = stop
        self._limit = math.inf
        self._scores: dict[Hashable, Score] = {}
        self._cost = cache(lambda cell: check_cost(statement.program(cell)))

    @property
    def sets(self) -> Sets:
        return self.sets_in(self.best.cell)

    def sets_in(self, cell: Cell) -> Sets:
        return sets_of(self.statement.program(cell).domains)

    @contextmanager
    def allowance(self, seconds: float) -> Iterator[None]:
        """Leave the block once it has done this much work, or has used up an enclosing block's."""
        outer = self._limit
        self._limit = min(outer, self.spent + seconds)
        try:
            yield
        except Spent:
            pass
        finally:
            self._limit = outer

    def charge(self, seconds: float) -> None:
        if self.stop():
            raise Stopped
        if self.spent >= self._limit:
            raise Spent
        self.spent += seconds

    def latest(self, free: Groups = ()) -> View:
        return View({n: to_floats(a) for n, a in self.best.point.items()}, self.best.score, free)

    def probe(self, floats: Floats, cell: Cell | None = None) -> View:
        """Check a float point at full accuracy."""
        if not all(np.isfinite(array).all() for array in floats.values()):
            return View(floats, HOPELESS)
        plans = faithful_plans(self.sets_in(cell or self.best.cell), floats)
        point = snap_point(plans, self.charge)
        return View(floats, HOPELESS if point is None else self.check(point, cell))

    def better_of(self, view: View, changes: Floats) -> View:
        """The view with these changes, if they keep most of its violation."""
        changed = self.probe({**view.floats, **changes})
        return changed._replace(free=view.free) if changed.rivals(view) else view

    def check(self, point: Point, cell: Cell | None = None) -> Score:
        """Decide the claim at a point of `cell`, which defaults to that of the best witness.

        A point that is off the statement's equations stands for those that mend it.
        """
        cell = cell or self.best.cell
        is_new = (key := (cell, fingerprint(point))) not in self._scores
        score = self._score(point, key)
        if is_new and score.fails and followed(program := self.statement.program(cell)):
            from conjsearch.witness.roots import mended

            others = mended(program, point, self.charge)
            scores = [self._score(other, (cell, fingerprint(other))) for other in others]
            score = self._scores[key] = min(scores, default=score)
        return score

    def _score(self, point: Point, key: tuple[Cell, Hashable]) -> Score:
        cell = key[0]
        if key not in self._scores:
            program = self.statement.program(cell)
            self.charge(self._cost(cell))
            score = self._scores[key] = score_of(decide(program, point, max_bits=QUICK_BITS))
            if not score.fails and (measured := complexity(point)) < self.best.complexity:
                self.best = Witness(cell, point, score, measured)
        return self._scores[key]
