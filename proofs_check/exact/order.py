"""Minima, maxima and sorting, of numbers that may be known only as balls."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from flint import arb, fmpq

from proofs_check.exact.scalars import ZERO, Real, between, clamp
from proofs_check.exact.values import Value, filled, lines_of
from proofs_check.exact.work import Work


def _extreme(work: Work, axes: tuple[int, ...], value: Value, *, place: int) -> Value:
    """The minimum, for `place` 0, or the maximum, for -1."""
    lines = lines_of(value.re, axes)
    result = filled(lines.shape[:-1], ZERO)
    for index in np.ndindex(result.shape):
        [result[index]] = in_order(work, lines[index].tolist(), [place], value.height)
    return Value(result)


min, max = partial(_extreme, place=0), partial(_extreme, place=-1)


def sort(work: Work, axis: int, value: Value) -> Value:
    lines = np.moveaxis(value.re, axis, -1).copy()
    for index in np.ndindex(lines.shape[:-1]):
        lines[index] = in_order(work, lines[index].tolist(), range(lines.shape[-1]), value.height)
    return Value(np.moveaxis(lines, -1, axis))


def in_order(work: Work, numbers: list[Real], places: Iterable[int], height: int = 0) -> list[Real]:
    """What stands at each of `places` once the numbers are in ascending order."""
    n = len(numbers)
    work.spend(2 * n * n.bit_length() + 10, height)
    rationals = sorted(x for x in numbers if type(x) is fmpq)
    if len(rationals) == n:
        return [rationals[place] for place in places]
    balls = [x for x in numbers if type(x) is arb]
    lows = sorted(arb(x).lower() for x in numbers)
    highs = sorted(arb(x).upper() for x in numbers)
    nonnegative = sum(x >= ZERO for x in numbers)

    def at(place: int) -> Real:
        if rationals:
            work.spend(2 * len(balls), height)
            # With this many balls below it and the rest above, only one rational can be here.
            below = sum(x < highs[place] for x in balls)
            if 0 <= place - below < len(rationals):
                candidate = rationals[place - below]
                work.spend(2 * n, height)
                at_most = sum(x <= candidate for x in numbers)
                at_least = sum(x >= candidate for x in numbers)
                if at_most > place and at_least >= n - place:
                    return candidate
        enclosure = between(lows[place], highs[place])
        return clamp(enclosure) if nonnegative >= n - place else enclosure

    return [at(place % n) for place in places]
