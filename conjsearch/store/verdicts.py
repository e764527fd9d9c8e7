"""What a run has shown of one cell. "Not found" is said only of a cell that was really tested."""

import math
from enum import StrEnum

from conjsearch.outcomes import Status
from conjsearch.store.tallies import Tally

TESTED_STARTS = 16


class Shortfall(StrEnum):
    """Why a cell without a finding is inconclusive, in words that follow its name."""

    FINDING_GONE = "a start found a violation, but this cell holds no file of it"
    UNCHECKED = "a violation in floats was neither proved nor disproved"
    NO_STARTS = "no start finished"
    INFEASIBLE = "too few starts met the assumptions"
    NO_VALUE = "too few starts gave the claim a value"
    FEW_STARTS = "too few starts finished"
    NO_POINT = "in floats, no point of the domain meets the assumptions and gives the claim a value"

    @property
    def for_want_of_time(self) -> bool:
        return self in (Shortfall.NO_STARTS, Shortfall.FEW_STARTS)


def starts_needed(budget: int | None) -> int:
    """How many starts must test the claim in each cell, given `--starts`."""
    if budget is None or budget < 1:
        return TESTED_STARTS
    return min(TESTED_STARTS, (budget + 1) // 2)


def shortfall(
    tally: Tally, needed: int, lead_depth: float = math.inf, is_enumerated: bool = False
) -> Shortfall | None:
    """`lead_depth` is that of a violation whose check was cut short, and so has no row."""
    if tally.count(Status.CERTIFIED) or tally.count(Status.UNCONFIRMED):
        return Shortfall.FINDING_GONE
    unchecked, rejected = (
        math.inf if depth is None else depth
        for depth in (tally.unchecked_depth, tally.rejected_depth)
    )
    if min(unchecked, lead_depth) < rejected:
        return Shortfall.UNCHECKED
    if is_enumerated:  # more starts would add nothing
        return None if tally.tested else Shortfall.NO_POINT
    if tally.tested >= needed:
        return None
    if tally.starts < needed or tally.starts < 2 * tally.tested:
        return Shortfall.FEW_STARTS if tally.starts else Shortfall.NO_STARTS
    return Shortfall.INFEASIBLE if tally.obstacle is Status.INFEASIBLE else Shortfall.NO_VALUE
