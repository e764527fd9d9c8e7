"""Deciding one float candidate, by exact points that it may stand for."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from conjsearch.chunks import Floats
from conjsearch.outcomes import Status
from conjsearch.sets.registry import sets_of
from conjsearch.sets.snapping import Plans, snap_point
from conjsearch.stopping import Stopped
from conjsearch.witness import guesses
from conjsearch.witness.answers import Answer, answer_at
from conjsearch.witness.costs import check_cost
from conjsearch.witness.documents import certificate_document, float_document, storable_document
from conjsearch.witness.interruptions import surviving
from conjsearch.witness.order import fingerprint
from conjsearch.witness.rays import falls_without_end
from proofs_check.exact import Decision, Point
from proofs_check.language import Cell, Statement

# In estimated seconds: a check that is worth trying with few digits first, and the most work on
# the simple points near one candidate.
COSTLY = 0.03
SIMPLE_POINTS = 1.0
_TOO_LONG = "the claim fails near this point, but an exact witness is too long to store"


class Check(NamedTuple):
    answer: Answer
    point: Point | None = None
    decision: Decision | None = None
    certificate: dict[str, Any] | None = None


class Examination(NamedTuple):
    status: Status
    document: dict[str, Any] | None = None
    check: Check | None = None  # of a certified point


class Examiner:
    """Examines the candidates of one cell. A point that several round to is checked once."""

    def __init__(self, statement: Statement, cell: Cell, stop: Callable[[], bool]) -> None:
        self._statement, self._cell, self._stop = statement, cell, stop
        self._program = statement.program(cell)
        self._sets = sets_of(self._program.domains)
        self._cost = check_cost(self._program)
        self._checks: dict[Hashable, Check] = {}

    def examine(self, floats: Floats) -> Examination:
        if not all(np.isfinite(array).all() for array in floats.values()):
            return Examination(Status.UNCHECKED)
        checks: list[Check] = []
        settled = False
        with surviving("examining a candidate"):
            settled = self._gather(floats, checks)
        if checks and checks[-1].certificate:
            return Examination(Status.CERTIFIED, checks[-1].certificate, checks[-1])
        for check in checks:
            if check.point is not None and check.answer in (Answer.VIOLATED, Answer.APPARENT):
                where = self._statement, self._cell
                document = storable_document(*where, check.point)
                document = document or float_document(*where, floats, _TOO_LONG)
                return Examination(Status.UNCONFIRMED, document)
        return Examination(Status.REJECTED if settled else Status.UNCHECKED)

    def follow_rays(self, floats: Floats) -> Examination:
        """Look beyond the point. It stays unchecked if the gap falls for as far as can be seen."""
        checks: list[Check] = []

        def gap_at(point: Point) -> float | None:
            checks.append(check := self._check_point(point, thorough=True))
            if check.certificate:
                raise Stopped
            return check.decision.gap if check.decision and check.answer is Answer.HOLDS else None

        endless = False
        with surviving("following a ray"):
            endless = falls_without_end(self._sets, floats, gap_at)
        if checks and checks[-1].certificate:
            return Examination(Status.CERTIFIED, checks[-1].certificate, checks[-1])
        return Examination(Status.UNCHECKED if endless else Status.NO_VIOLATION)

    def _gather(self, floats: Floats, checks: list[Check]) -> bool:
        """Add checks up to the first certificate. Whether they clear the candidate."""

        def certifies(stream: Iterable[Plans], *, thorough: bool = False) -> bool:
            for plans in stream:
                checks.append(self._check(plans, thorough))
                if checks[-1].certificate:
                    return True
            return False

        if self._cost > COSTLY and certifies(guesses.first(self._sets, floats)):
            return False
        answers, faithful = [], []
        for plans, keeps_tiny in guesses.full(self._sets, floats):
            if certifies([plans], thorough=True):
                return False
            answers.append(checks[-1].answer)
            faithful += answers[-1:] * keeps_tiny
        # A rounding that misses the assumptions, an equation above all, disproves nothing.
        undefined = set(faithful) == {Answer.OUTSIDE} and not self._program.assumptions
        settled = Answer.HOLDS in faithful or undefined
        too_long = not settled or Answer.VIOLATED in answers
        if too_long and certifies(guesses.short(self._program, floats)):
            return False
        # Equality refutes a strict claim, and hypotheses may leave only a set with no interior.
        if self._program.claim.strict or set(answers) != {Answer.HOLDS}:
            certifies(islice(self._nearby(floats), max(3, int(SIMPLE_POINTS / self._cost / 3))))
        return settled

    def _nearby(self, floats: Floats) -> Iterator[Plans]:
        yield from guesses.simple(self._sets, floats)
        if self._program.claim.strict:
            yield from guesses.solved(self._sets, floats, self._gap)

    def _gap(self, plans: Plans) -> float | None:
        decision = self._check(plans, thorough=False).decision
        return None if decision is None else decision.gap

    def _check(self, plans: Plans, thorough: bool) -> Check:
        if (point := snap_point(plans, self._poll)) is None:
            return Check(Answer.UNKNOWN)
        return self._check_point(point, thorough)

    def _check_point(self, point: Point, thorough: bool) -> Check:
        key = fingerprint(point)
        known = self._checks.get(key)
        if known is None or (thorough and known.answer is Answer.UNKNOWN):
            self._poll(self._cost)
            answer, decision = answer_at(self._program, point, thorough=thorough)
            certificate = None
            if answer is Answer.VIOLATED:
                certificate = certificate_document(self._statement, self._cell, point)
            self._checks[key] = Check(answer, point, decision, certificate)
        return self._checks[key]

    def _poll(self, seconds: float) -> None:
        if self._stop():
            raise Stopped
