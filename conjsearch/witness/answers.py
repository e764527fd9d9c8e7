"""What an exact point says of a candidate, at no more precision than it takes."""

from enum import Enum, auto

from flint import arb

from proofs_check.exact import DEFAULT_BITS, Decision, Point, Verdict, decide
from proofs_check.graph import Program

# Enough for any violation that survives rounding, and an exact tie costs little to give up on.
QUICK_BITS = 256
# Sides that agree to this share of their size hide no violation that floats could have seen.
TIE = 1e-40


class Answer(Enum):
    VIOLATED = auto()
    APPARENT = auto()  # violated but for a hypothesis, or an equality, that could not be proved
    HOLDS = auto()  # or the sides tie, and the claim allows equality
    OUTSIDE = auto()
    UNKNOWN = auto()


_BY_VERDICT = {
    Verdict.VIOLATED: Answer.VIOLATED,
    Verdict.HOLDS: Answer.HOLDS,
    Verdict.OUTSIDE: Answer.OUTSIDE,
}


def answer_at(program: Program, point: Point, *, thorough: bool) -> tuple[Answer, Decision]:
    """Unless `thorough`, the precision rises only for an apparent violation."""
    earlier = None
    for bits in (QUICK_BITS, 4 * QUICK_BITS, DEFAULT_BITS):
        decision = decide(program, point, max_bits=bits)
        answer = _BY_VERDICT.get(decision.verdict) or _undecided(program, decision, earlier)
        more = answer is Answer.APPARENT or (answer is Answer.UNKNOWN and thorough)
        if not more or decision.bits < bits:  # the second: the checker's work ran out
            break
        earlier = decision
    return answer, decision


def _undecided(program: Program, decision: Decision, earlier: Decision | None) -> Answer:
    if decision.looks_violated:
        return Answer.APPARENT
    if not decision.difference:
        return Answer.UNKNOWN
    difference = arb(decision.difference)
    if difference > 0:
        return Answer.HOLDS  # if the point meets the hypotheses at all
    size = arb(decision.smaller).abs_lower() + arb(decision.larger).abs_lower()
    if earlier and earlier.difference:
        # Sides near 0 have no size of their own, so take the width of a coarser enclosure.
        size += arb(earlier.difference).abs_upper()
    if not difference.abs_upper() <= TIE * size:
        return Answer.UNKNOWN
    return Answer.APPARENT if program.claim.strict else Answer.HOLDS
