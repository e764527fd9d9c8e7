"""Intervals of the order q, within [-inf, inf]."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

EVERY_ORDER = "[-inf, inf]"
REAL_ORDERS = "(-inf, inf)"

# An end is (rank, number). Ranks -2 and 2 are the infinities themselves, -1 and 1 stand for
# "every real number on that side", and rank 0 is a number, which the interval includes.
End = tuple[int, Fraction]


class ProofError(Exception):
    """A proof does not check. The message says where and why."""


class Orders(NamedTuple):
    low: End
    high: End

    @classmethod
    def parse(cls, text: str) -> Orders:
        """From text such as "[2, inf)" or "[-inf, -inf]". Only an infinite end may be open."""
        match = re.fullmatch(r"(\(-inf|\[-?(?:inf|\d+)), (inf\)|-?(?:inf|\d+)\])", text)
        if match is None:
            raise ProofError(f"{text!r} is not an interval of orders")
        low, high = (_end(end) for end in match.groups())
        if low > high:
            raise ProofError(f"the interval {text} is empty")
        return cls(low, high)

    @property
    def are_real(self) -> bool:
        return self.low[0] > -2 and self.high[0] < 2

    @property
    def only_number(self) -> Fraction | None:
        return self.low[1] if self.low == self.high and self.low[0] == 0 else None

    def include(self, other: Orders) -> bool:
        return self.low <= other.low and other.high <= self.high

    def are_union_of(self, parts: Iterable[Orders]) -> bool:
        first, *rest = sorted(parts)
        reach = first.high
        for part in rest:
            # Nothing lies between an infinity and the real numbers.
            if part.low > reach and (reach[0], part.low[0]) not in ((-2, -1), (1, 2)):
                return False
            reach = max(reach, part.high)
        return (first.low, reach) == self


def _end(text: str) -> End:
    bare = text.strip("[]()")
    if "inf" not in bare:
        return 0, Fraction(bare)
    rank = 1 if text in ("(-inf", "inf)") else 2
    return -rank if bare == "-inf" else rank, Fraction()
