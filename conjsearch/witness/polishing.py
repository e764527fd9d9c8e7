"""Simplifying an exact witness one entry at a time."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from conjsearch.sets import rationals
from conjsearch.sets.lattices import Farey
from conjsearch.sets.rationals import entries, over_common_denominator, parts, partwise, scaled
from conjsearch.witness.order import LONG, complexity, digits
from conjsearch.witness.trials import Trials
from proofs_check.exact import Exact, Point


def polish(trials: Trials) -> None:
    """Repeat the passes until none of them gains anything."""
    while True:
        before = trials.best
        _clear_scales(trials)
        _clear_lines(trials)
        for zeros_only in (True, False):
            for name in trials.best.point:
                _simplify_entries(trials, name, zeros_only)
        _clear_signs(trials)
        if trials.best is before:
            return


def _offer(trials: Trials, changes: Point) -> bool:
    trials.charge(5e-5 + 1.5e-6 * trials.best.complexity.size)
    point = {**trials.best.point, **changes}
    return complexity(point) < trials.best.complexity and not trials.check(point).fails


def _clear_scales(trials: Trials) -> None:
    """Scale to coprime integers: all the variables together, then each alone."""
    names = list(trials.best.point)
    for group in (names, *([name] for name in names)):
        point = trials.best.point
        values = Exact(np.array([x for name in group for x in entries(point[name])], dtype=object))
        (numerators,), denominator = over_common_denominator(values)
        factor = Fraction(denominator, math.gcd(*numerators) or 1)
        _offer(trials, {name: scaled(point[name], factor) for name in group})


def _clear_lines(trials: Trials) -> None:
    """A singular matrix may be able to lose a row and its column, but not a single entry."""
    for name, within in trials.sets.items():
        for position in reversed(range(within.shape[-1] if within.shape else 0)):
            if (array := within.without_line(trials.best.point[name], position)) is None:
                break
            _offer(trials, {name: within.restored(array)})


def _clear_signs(trials: Trials) -> None:
    """Reverse one vector of the basis, in all the matrices of a size."""
    sizes = {n: s.shape[-1] for n, s in trials.sets.items() if s.shape[-2:-1] == s.shape[-1:] != ()}
    for size in sorted(set(sizes.values())):
        names = [name for name in sizes if sizes[name] == size]
        for position in range(size):
            best = trials.best.point
            _offer(trials, {n: rationals.with_line_times(best[n], position, -1) for n in names})


def _simplify_entries(trials: Trials, name: str, zeros_only: bool) -> None:
    within = trials.sets[name]
    if not within.edits_entries:
        return
    places = [
        (part, index)
        for part, values in enumerate(parts(trials.best.point[name]))
        for index, value in np.ndenumerate(values)
        if value and within.is_free(index, part == 1)
    ]
    places.sort(key=lambda place: abs(parts(trials.best.point[name])[place[0]][place[1]]))
    for part, index in places:
        array = trials.best.point[name]
        for simpler in [Fraction(0)] if zeros_only else _simpler(parts(array)[part].item(index)):
            changed = partwise(np.copy, array)
            parts(changed)[part][index] = simpler
            if _offer(trials, {name: within.restored(changed)}):
                break


def _simpler(value: Fraction) -> Iterator[Fraction]:
    """Nonzero fractions of lower height, the simplest first."""
    own = max(abs(value.numerator), value.denominator)
    sign = -1 if value < 0 else 1
    options = [Fraction(1), Fraction(sign)] if abs(value) < 4 else []
    options += [sign * size for size in _round_numbers(abs(value))]
    options += [sign / size for size in _round_numbers(1 / abs(value))] if value else []
    options += [Farey(limit).nearest(float(value)) for limit in (2, 4, 9, 30, 99) if limit < own]
    if value.denominator == 1:
        options += [Fraction(sign * (own // 2)), value - sign]
    elif abs(value.numerator) == 1:
        options += [Fraction(sign, max(1, own // 2)), Fraction(sign, own - 1)]
    return (option for option in dict.fromkeys(options) if option and option != value)


def _round_numbers(size: Fraction) -> Iterator[Fraction]:
    """For a large number: shorter ones of one significant digit, then its round neighbours."""
    length = digits(int(size)) if size >= LONG else 0
    for drop in (64, 16, 4, 2, 1):
        if drop < length - 2:
            yield Fraction(9 * 10 ** (length - drop - 1))
    if length:
        yield from (Fraction(first * 10 ** (length - 1)) for first in (1, 2, 3, 5))
    for significant in (1, 2, 3, 5, 8, 12):
        if significant < length:
            unit = Fraction(10 ** (length - significant))
            yield from (size // unit * unit, (size // unit + 1) * unit)
