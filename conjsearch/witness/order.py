"""What makes one witness simpler than another."""

import math
from collections.abc import Hashable
from typing import NamedTuple

from conjsearch.sets.rationals import entries
from proofs_check.exact import Exact, Point

LONG = 1000


class Complexity(NamedTuple):
    """Compared field by field; the smaller is the simpler."""

    size: int  # entries in all the variables, which the cell of the grid decides
    digits: int  # in the longest numerator or denominator
    nonzeros: int
    ink: float  # bits to write every entry down


def complexity(point: Point) -> Complexity:
    values = [value for array in point.values() for value in entries(array) if value]
    return Complexity(
        size=sum(array.re.size for array in point.values()),
        digits=digits(max(map(height, point.values()), default=1)),
        nonzeros=len(values),
        ink=round(sum(map(_ink, point.values())), 9),
    )


def fingerprint(point: Point) -> Hashable:
    return tuple(x.as_integer_ratio() for array in point.values() for x in entries(array))


def height(array: Exact) -> int:
    """The largest numerator or denominator."""
    return max((max(abs(x.numerator), x.denominator) for x in entries(array)), default=1)


def digits(integer: int) -> int:
    # `len(str(...))` refuses very long integers.
    estimate = round(math.log10(integer))
    return estimate + (integer >= 10**estimate)


def _bits(integer: int) -> float:
    """Among long numbers a round one reads better: each final zero saves a bit."""
    zeros = 0
    while integer >= LONG and integer % 10 ** (zeros + 1) == 0:
        zeros += 1
    return math.log2(integer) - zeros


def _ink(array: Exact) -> float:
    """Entries are written apart or over one denominator, whichever is shorter."""
    ratios = [x.as_integer_ratio() for x in entries(array) if x]
    signs = sum(numerator < 0 for numerator, _ in ratios) / 4
    numerators = sum(_bits(abs(numerator)) for numerator, _ in ratios)
    denominators = sum(_bits(denominator) for _, denominator in ratios)
    common = _bits(math.lcm(*(denominator for _, denominator in ratios)))
    return signs + numerators + min(denominators, common * (len(ratios) + 1) - denominators)
