"""Simplifying an exact witness one entry at a time."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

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
        for name, within in trials.sets.items():
            # A singular matrix may be able to lose a row and its column, but not a single entry.
            _multiply_lines(trials, [name] * within.has_factor, 0)
        editable = [name for name, within in trials.sets.items() if within.edits_entries]
        for zeros_only, name in itertools.product((True, False), editable):
            _simplify_entries(trials, name, zeros_only)
        _multiply_lines(trials, list(trials.sets), -1)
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


def _multiply_lines(trials: Trials, names: list[str], factor: int) -> None:
    """Each row with its column, in all the square matrices of a size at once."""
    sets = trials.sets
    for size in sorted({n for name in names for n in sets[name].shape[-1:]}):
        group = [name for name in names if sets[name].shape[-2:] == (size, size)]
        for position in reversed(range(size if group else 0)):
            weights = np.where(np.arange(size) == position, factor, 1).astype(object)
            changes = {n: scaled(trials.best.point[n], np.outer(weights, weights)) for n in group}
            _offer(trials, {name: sets[name].restored(changes[name]) for name in group})


def _simplify_entries(trials: Trials, name: str, zeros_only: bool) -> None:
    within = trials.sets[name]
    places = sorted(
        (abs(value), part, index)
        for part, values in enumerate(parts(trials.best.point[name]))
        for index, value in np.ndenumerate(values)
        if value and within.is_free(index, part == 1)
    )
    for _, part, index in places:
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
    if abs(value) < 1e300:
        options += [Farey(most).nearest(float(value)) for most in (2, 4, 9, 30, 99) if most < own]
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
