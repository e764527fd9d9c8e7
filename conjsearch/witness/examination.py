"""Deciding one float candidate, by exact points that it may stand for."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import Enum, auto
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from conjsearch.chunks import Floats
from conjsearch.floats.equations import followed
from conjsearch.floats.structure import live_nodes, searched_optima
from conjsearch.outcomes import Status
from conjsearch.sets.base import sets_of
from conjsearch.sets.snapping import Plans, faithful_plans, snap_point
from conjsearch.stopping import Stopped
from conjsearch.witness import guesses
from conjsearch.witness.costs import QUICK_BITS, check_cost
from conjsearch.witness.documents import (
    certificate_document,
    fits_a_file,
    float_document,
    is_accepted,
    storable_document,
)
from conjsearch.witness.interruptions import surviving
from conjsearch.witness.order import fingerprint
from conjsearch.witness.rays import falls_without_end
from proofs_check.certificate import Certificate
from proofs_check.exact import DEFAULT_BITS, Decision, Point, Verdict, decide
from proofs_check.graph import Program, Relation
from proofs_check.language import Cell, Statement

# In estimated seconds: a check that is worth trying with few digits first, and the most work on
# the simple points near one candidate.
COSTLY = 0.03
SIMPLE_POINTS = 1.0
# Sides that agree to this share of their size hide no violation that floats could have seen.
TIE = 1e-40
_TOO_LONG = "the claim fails near this point, but an exact witness is too long to store"


class Answer(Enum):
    VIOLATED = auto()
    APPARENT = auto()  # violated but for a hypothesis, or an equality, that could not be proved
    HOLDS = auto()  # or the sides tie, and the claim allows equality
    OUTSIDE = auto()
    UNKNOWN = auto()


class Check(NamedTuple):
    answer: Answer
    point: Point
    decision: Decision


class Examination(NamedTuple):
    status: Status
    document: dict[str, Any] | None = None
    check: Check | None = None  # of a certified point, which a box is not


class Examiner:
    """Examines the candidates of one cell. A point that several round to is checked once."""

    def __init__(
        self, statement: Statement, cell: Cell, stop: Callable[[], bool], simplify: bool = True
    ) -> None:
        self._simplify = simplify
        self._statement, self._cell, self._stop = statement, cell, stop
        self._program = statement.program(cell)
        self._sets = sets_of(self._program.domains)
        self._cost = check_cost(self._program)
        self._inner = None
        if searched_optima(live_nodes(self._program)):
            from conjsearch.witness.inner_points import InnerSearch

            self._inner = InnerSearch(self._program)
        self._checks: dict[Hashable, Check] = {}
        self._boxes: set[str] = set()  # that were tried
        self._found: Examination | None = None  # what speaks against the claim at this candidate

    def examine(self, floats: Floats) -> Examination:
        self._found, cleared = None, False
        if all(np.isfinite(array).all() for array in floats.values()):
            with surviving("examining a candidate"):
                cleared = self._clears(floats)
        if self._found and self._found.document is None:
            document = float_document(self._statement, self._cell, floats, _TOO_LONG)
            return Examination(Status.UNCONFIRMED, document)
        return self._found or Examination(Status.REJECTED if cleared else Status.UNCHECKED)

    def follow_rays(self, floats: Floats) -> Examination:
        """Look beyond the point. It stays unchecked if the gap falls for as far as can be seen."""

        def gap_at(point: Point) -> float | None:
            check = self._check(point, thorough=True)
            if check.answer is not Answer.HOLDS:
                return None
            # The midpoint of a tie is rounding error, which can grow along a ray as a gap would.
            is_tie = check.decision.verdict is Verdict.UNDECIDED and arb(
                check.decision.difference
            ).contains(0)
            return 0.0 if is_tie else check.decision.gap

        self._found, endless = None, False
        with surviving("following a ray"):
            endless = falls_without_end(self._sets, floats, gap_at)
        if self._found and self._found.check:
            return self._found
        return Examination(Status.UNCHECKED if endless else Status.NO_VIOLATION)

    def _clears(self, floats: Floats) -> bool:
        """Check guesses up to the first certificate. Whether they clear the candidate."""
        if all(within.domain.is_discrete for within in self._sets.values()):
            # The rounding is the point itself, so a hypothesis that fails there clears it too.
            [answer] = self._answers([faithful_plans(self._sets, floats)], thorough=True)
            return answer in (Answer.HOLDS, Answer.OUTSIDE)
        is_clear = bool(followed(self._program)) and self._clears_on_equations(floats)
        if is_clear and not self._program.claim.strict:
            return True
        if self._cost > COSTLY:
            self._answers(guesses.first(self._sets, floats))
        answers, faithful = [], []
        for plans, keeps_tiny in guesses.full(self._sets, floats):
            answers += self._answers([plans], thorough=True)
            faithful += answers[-1:] * keeps_tiny
        # A rounding that misses the assumptions, an equation above all, disproves nothing.
        undefined = set(faithful) == {Answer.OUTSIDE} and not self._program.assumptions
        settled = Answer.HOLDS in faithful or undefined or is_clear
        if not settled or Answer.VIOLATED in answers:  # the point was too long
            self._answers(guesses.short(self._program, floats))
        # Equality refutes a strict claim, and hypotheses may leave only a set with no interior.
        if self._program.claim.strict or set(answers) != {Answer.HOLDS}:
            self._answers(islice(self._nearby(floats), max(3, int(SIMPLE_POINTS / self._cost / 3))))
        return settled

    def _clears_on_equations(self, floats: Floats) -> bool:
        from conjsearch.witness.solving import Approach

        check = partial(self._check, thorough=True)
        approach = Approach(self._statement, self._cell, floats, self._poll, check, self._box)
        return approach.clears(self._simplify)

    def _box(self, box: Certificate) -> None:
        """Note a box in which the claim seems false. A certificate ends the work."""
        is_new = (key := repr(document := box.document)) not in self._boxes
        self._boxes.add(key)
        if is_new and fits_a_file(document) and is_accepted(document):
            self._found = Examination(Status.CERTIFIED, document)
            raise Stopped
        self._found = self._found or Examination(Status.UNCONFIRMED, document)

    def _nearby(self, floats: Floats) -> Iterator[Plans]:
        yield from guesses.simple(self._sets, floats)
        if self._program.claim.strict:
            yield from guesses.solved(self._sets, floats, self._gap)

    def _gap(self, plans: Plans) -> float | None:
        point = snap_point(plans, self._poll)
        return None if point is None else self._check(point, thorough=False).decision.gap

    def _answers(self, guessed: Iterable[Plans], *, thorough: bool = False) -> list[Answer]:
        points = (snap_point(plans, self._poll) for plans in guessed)
        return [Answer.UNKNOWN if p is None else self._check(p, thorough).answer for p in points]

    def _check(self, point: Point, thorough: bool) -> Check:
        """Note what speaks against the claim. A certificate ends the work, as a stop does."""
        check = self._checks.get(key := fingerprint(point))
        where = self._statement, self._cell
        if check is None or (thorough and check.answer is Answer.UNKNOWN):
            self._poll(self._cost)
            point = self._inner.improved(point) if self._inner else point
            check = _check_at(self._program, point, thorough)
            if self._inner and check.answer is not Answer.VIOLATED and self._inner.explains(point):
                check = check._replace(answer=Answer.HOLDS)
            self._checks[key] = check
            if check.answer is Answer.VIOLATED and (stored := certificate_document(*where, point)):
                self._found = Examination(Status.CERTIFIED, stored, check)
                raise Stopped
        if check.answer in (Answer.VIOLATED, Answer.APPARENT) and not self._found:
            self._found = Examination(Status.UNCONFIRMED, storable_document(*where, check.point))
        return check

    def _poll(self, seconds: float) -> None:
        if self._stop():
            raise Stopped


def _check_at(program: Program, point: Point, thorough: bool) -> Check:
    """Unless `thorough`, the precision rises only for an apparent violation."""
    earlier = None
    for bits in (QUICK_BITS, 4 * QUICK_BITS, DEFAULT_BITS):
        decision = decide(program, point, max_bits=bits)
        answer = _answer(decision, earlier)
        more = answer is Answer.APPARENT or (answer is Answer.UNKNOWN and thorough)
        if not more or decision.bits < bits:  # the second: the checker's work ran out
            break
        earlier = decision
    return Check(answer, point, decision)


def _answer(decision: Decision, earlier: Decision | None) -> Answer:
    if decision.verdict in (Verdict.VIOLATED, Verdict.HOLDS, Verdict.OUTSIDE):
        return Answer[decision.verdict.name]
    if decision.looks_violated:
        return Answer.APPARENT
    if not decision.difference:
        return Answer.UNKNOWN
    difference = arb(decision.difference)
    if difference > 0 or (difference < 0 and decision.relation is Relation.UNEQUAL):
        return Answer.HOLDS  # if the point meets the hypotheses at all
    size = arb(decision.smaller).abs_lower() + arb(decision.larger).abs_lower()
    if earlier and earlier.difference:
        # Sides near 0 have no size of their own, so take the width of a coarser enclosure.
        size += arb(earlier.difference).abs_upper()
    if not difference.abs_upper() <= TIE * size:
        return Answer.UNKNOWN
    is_strict = decision.relation in (Relation.BELOW, Relation.UNEQUAL)
    return Answer.APPARENT if is_strict else Answer.HOLDS
