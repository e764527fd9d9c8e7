"""The verdict on a claim at a point, with the precision rising until there is one."""

import operator
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from flint import arb, fmpq

from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.membership import find_bounds_fault, find_fault
from proofs_check.exact.scalars import ZERO, Real
from proofs_check.exact.values import Point, Value
from proofs_check.exact.work import Exhausted, Imprecise, Undefined, Work, passes, precision
from proofs_check.graph import Comparison, Condition, Op, Program, Relation

DEFAULT_BITS = 4096
# Sides that still overlap at this precision are worth testing for an identity.
_IDENTITY_BITS = 256
# A verdict that took more is not worth repeating for the sake of more digits.
_DISPLAY_STEPS = 100_000_000
# What proves an entry false, and what proves it true. Balls pass a test only if that is certain.
_TESTS = {
    Relation.AT_MOST: (operator.lt, operator.ge),
    Relation.BELOW: (operator.le, operator.gt),
    Relation.EQUAL: (operator.ne, operator.eq),
}


class Verdict(StrEnum):
    VIOLATED = auto()  # the point meets every hypothesis, and the claim is false there
    HOLDS = auto()  # it meets every hypothesis, and the claim is true there
    OUTSIDE = auto()  # it is outside a domain, fails an assumption, or leaves something undefined
    UNDECIDED = auto()


@dataclass(frozen=True)
class Decision:
    """A verdict, with the claim's sides at its worst entry if they could be enclosed."""

    verdict: Verdict
    reason: str
    smaller: str = ""  # or an equation's left side: a rational, or [midpoint +/- radius]
    larger: str = ""
    difference: str = ""  # larger - smaller
    entry: tuple[int, ...] = ()
    # For steering a search, from midpoints: `Entry.gap`, and that over |larger| + |smaller|.
    gap: float | None = None
    margin: float | None = None
    # Undecided only for want of a proof that the point meets the hypotheses.
    looks_violated: bool = False
    bits: int = 0  # the precision of the last pass that was completed
    relation: Relation = Relation.AT_MOST  # that is claimed of these sides
    part: str = ""  # the comparison that they are of, if the claim has several
    component: str = ""  # " (Re)" or " (Im)", of an equation between complex numbers

    @property
    def sides(self) -> dict[str, str]:
        """The two sides, under the names that a reader is given."""
        is_order = self.relation in (Relation.AT_MOST, Relation.BELOW)
        names = ("claimed smaller", "claimed larger") if is_order else ("left side", "right side")
        return {names[0] + self.component: self.smaller, names[1] + self.component: self.larger}


def decide(
    program: Program,
    point: Point,
    max_bits: int = DEFAULT_BITS,
    *,
    display_bits: int = 0,
    max_steps: int | None = None,
) -> Decision:
    """Decide the claim at `point`, with balls of at most `max_bits` bits and bounded work.

    After a verdict the precision still rises to `display_bits`, for narrower enclosures.
    `max_steps` lowers the limit on work.
    """
    if point.keys() != program.domains.keys():
        raise ValueError(f"the point gives {sorted(point)}, not {sorted(program.domains)}")
    values = {name: Value.of(exact) for name, exact in point.items()}
    decision = Decision(Verdict.UNDECIDED, "")
    close_steps = 0  # a budget of their own, so that close looks never cost a pass its verdict
    for work in passes(max_bits, max_steps):
        decided = decision.verdict is not Verdict.UNDECIDED
        try:
            with precision(work.bits):
                latest = _decide_once(work, program, values, Evaluation, not decision.bits)
        except Exhausted as error:
            earlier = f"; before that, {decision.reason}" if decision.bits else ""
            return decision if decided else replace(decision, reason=f"{error}{earlier}")
        is_last = work.bits == max(max_bits, _IDENTITY_BITS)
        is_due = latest.looks_violated or work.bits == _IDENTITY_BITS or is_last
        if latest.verdict is Verdict.UNDECIDED and is_due:
            from proofs_check.exact.close_look import CloseLook

            close = Work(work.bits, close_steps, max_steps)
            with suppress(Exhausted), precision(work.bits):
                closer = _decide_once(close, program, values, CloseLook, first=False)
                latest = latest if closer.verdict is Verdict.UNDECIDED else closer
            close_steps = close.steps
        if not decided or latest.verdict is decision.verdict:
            decision = latest
        if decision.verdict is Verdict.OUTSIDE:
            break
        is_enough = work.bits >= display_bits or work.steps > _DISPLAY_STEPS
        if decision.verdict is not Verdict.UNDECIDED and is_enough:
            break
    return decision


def _decide_once(
    work: Work,
    program: Program,
    point: Mapping[str, Value],
    evaluate: type[Evaluation],
    first: bool,
) -> Decision:
    unproved = []
    try:
        for name, domain in program.domains.items():
            # This check is exact, so once is enough.
            fault = find_fault(work, domain, point[name]) if first else None
            try:
                fault = fault or find_bounds_fault(work, domain, point[name])
            except Imprecise as error:
                unproved.append(f"{name} may be outside its domain: {error}")
            if fault is not None:
                reason = f"{name} is outside its domain, {domain.kind}: {fault}"
                return Decision(Verdict.OUTSIDE, reason, bits=work.bits)
        evaluation = evaluate(work, program.nodes, point)
    except Undefined as error:
        return Decision(Verdict.OUTSIDE, str(error), bits=work.bits)
    return conclude(evaluation, program, unproved + evaluation.unproved)


def conclude(evaluation: Evaluation, program: Program, unproved: list[str]) -> Decision:
    """The verdict, given why it is not yet certain that the point is one of the domains."""
    work = evaluation.work
    estimates = any(node.op is Op.ESTIMATE for node in program.nodes)
    proviso = ", if its inner points are the best" * estimates
    for assumption in program.assumptions:
        truth, _ = judge(evaluation, assumption)
        if truth is False:
            reason = f"the assumption `{assumption.source}` is false{proviso}"
            return Decision(Verdict.OUTSIDE, reason, bits=work.bits)
        if truth is None:
            unproved.append(f"the assumption `{assumption.source}` is unproved")

    truth, suspects = judge(evaluation, program.claim)
    if estimates and truth is False and not unproved:
        from proofs_check.exact.estimates import missing_bounds

        unproved = missing_bounds(program, evaluation, judge)
    if unproved:
        verdict, reason = Verdict.UNDECIDED, unproved[0]
    elif truth is None:
        verdict, reason = Verdict.UNDECIDED, "the enclosures of the two sides overlap"
    elif truth:
        verdict, reason = Verdict.HOLDS, f"the claim is true at this point{proviso}"
    else:
        verdict, reason = Verdict.VIOLATED, "the claim is false at this point"
    looks_violated = bool(unproved) and truth is False
    decision = Decision(verdict, reason, looks_violated=looks_violated, bits=work.bits)
    return _with_sides(decision, program.claim, suspects) if suspects else decision


class Entry(NamedTuple):
    """The two sides of a comparison at one index."""

    comparison: Comparison
    at: tuple[int, ...]
    smaller: Real
    larger: Real
    difference: Real

    @property
    def gap(self) -> arb:
        """The lower, the worse for the comparison. It is 0 where the sides are equal."""
        middle, relation = arb(self.difference).mid(), self.comparison.relation
        return -abs(middle) if relation == "==" else abs(middle) if relation == "!=" else middle


def judge(evaluation: Evaluation, condition: Condition) -> tuple[bool | None, list[Entry]]:
    """Whether a condition is true, if that is certain, and the entries that settle it."""
    if isinstance(condition, Comparison):
        return _compare(evaluation, condition)
    parts = []
    for part in condition.parts:
        parts.append(judge(evaluation, part))
        evaluation.work.store(2 * len(parts[-1][1]))
    truths = [truth for truth, _ in parts]
    # One false part settles `and`, and one true part settles `or`.
    order = not condition.needs_all, None, condition.needs_all
    truth = next(each for each in order if each in truths)
    return truth, [entry for each, entries in parts if each is truth for entry in entries]


def _compare(evaluation: Evaluation, comparison: Comparison) -> tuple[bool | None, list[Entry]]:
    sides = comparison.smaller, comparison.larger
    smaller, larger = map(evaluation.values.get, sides)
    if smaller is None or larger is None:
        return None, []
    if smaller.im is not None or larger.im is not None:
        raise AssertionError(f"`{comparison.source}` compares complex values")
    evaluation.work.spend(8 * smaller.re.size, smaller.height + larger.height)
    triples = zip(np.ndindex(smaller.shape), smaller.re.flat, larger.re.flat, strict=True)
    entries = [Entry(comparison, at, a, b, b - a) for at, a, b in triples]
    truth, suspects = _truth(entries, comparison.relation)
    if truth is None and evaluation.work.bits >= _IDENTITY_BITS:
        equal = evaluation.identities.equal(*sides)
        entries = [e._replace(difference=ZERO) if equal[e.at] else e for e in entries]
        return _truth(entries, comparison.relation)
    return truth, suspects


def _truth(entries: list[Entry], relation: Relation) -> tuple[bool | None, list[Entry]]:
    if relation is Relation.UNEQUAL:
        truth, suspects = _truth(entries, Relation.EQUAL)
        return None if truth is None else not truth, suspects
    fails, holds = _TESTS[relation]
    if failing := [entry for entry in entries if fails(entry.difference, ZERO)]:
        return False, failing
    unproved = [entry for entry in entries if not holds(entry.difference, ZERO)]
    return (None, unproved) if unproved else (True, entries)


def _worst(condition: Condition, entries: Mapping[Comparison, list[Entry]]) -> list[Entry]:
    """That of the entries which gives the condition its gap, if one is its own."""
    if isinstance(condition, Comparison):
        own, needs_all = entries.get(condition, []), condition.relation is not Relation.UNEQUAL
    else:
        own = [entry for part in condition.parts for entry in _worst(part, entries)]
        if not (needs_all := condition.needs_all):  # a false `!=` is never more or less so
            own = [x for x in own if x.gap != 0 or x.comparison.relation != "!="] or own
    return [(min if needs_all else max)(own, key=lambda entry: entry.gap)] if own else []


def _with_sides(decision: Decision, claim: Condition, entries: list[Entry]) -> Decision:
    groups = groupby(entries, lambda entry: entry.comparison)
    [worst] = _worst(claim, {each: _worst(each, {each: [*own]}) for each, own in groups})
    (comparison, at, smaller, larger, difference), gap = worst, worst.gap
    size = abs(arb(smaller).mid()) + abs(arb(larger).mid())
    margin = float(gap / size) if size > 0 else 0.0
    # Enough digits to see the sides differ.
    digits = 12 + (min(round(-np.log10(abs(margin))), 48) if margin else 8)
    sides: dict[str, Any] = {"smaller": _show(smaller, digits), "larger": _show(larger, digits)}
    sides |= {"difference": _show(difference, 6), "relation": comparison.relation}
    sides["part"] = "" if comparison is claim else comparison.source
    if (shape := comparison.written_shape) is not None and at:
        part, *place = map(int, np.unravel_index(at[0], (2, *shape)))
        at, is_complex = tuple(place), comparison.larger.shape[0] > np.prod(shape)
        sides["component"] = (" (Re)", " (Im)")[part] * bool(is_complex)
    return replace(decision, **sides, entry=at, gap=float(gap), margin=margin)


def _show(x: Real, digits: int) -> str:
    return str(x) if type(x) is fmpq and x.height_bits() <= 100 else arb(x).str(digits, more=True)
