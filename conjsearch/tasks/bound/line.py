"""The values that a bound may try: its two ends, and the round numbers between them."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from conjsearch.options import listed
from conjsearch.statements.parsing import parse_statement
from conjsearch.statements.settings import parameters_of, with_settings
from proofs_check.errors import BadInput
from proofs_check.language import Cell, Statement
from proofs_check.language.messages import quoted

MOST_STEPS = 10**15
MOST_SKIPPED = 10  # neighbouring values at which the statement has no meaning


class Line:
    def __init__(
        self, statement: Statement, param: str, between: Sequence[Any], tolerance: Any
    ) -> None:
        self._statement, self.param = statement, param
        known = sorted(parameters_of(statement))
        if param not in known:
            raise BadInput(
                f"--param names a parameter of the statement, and {quoted(str(param))} is not one. "
                + (
                    f"Try {' or '.join(known)}."
                    if known
                    else "Put a name in place of the constant."
                )
            )
        ends = sorted({_rational(end, "--between") for end in listed(between)})
        if len(ends) != 2 or len(listed(between)) != 2:
            raise BadInput(
                f"--between is two different numbers, not {quoted(str(between))}. "
                "Try --between 1,3."
            )
        self.ends = ends[0], ends[1]
        both = self.statement_at(*ends)
        if {self.value_of(cell) for cell in both.cells} != {*ends}:
            raise BadInput(f"the statement's `where` rejects one end of --between for {param}.")
        for cell in both.cells:
            both.program(cell)

        width = ends[1] - ends[0]
        default = _round_down(width / 1000, (1,))
        if tolerance is None:
            self.step = default
        elif (wanted := _rational(tolerance, "--tolerance")) * MOST_STEPS >= width:
            self.step = _round_down(wanted, (1, 2, 5))
        else:
            raise BadInput(
                f"--tolerance is at least {1 / MOST_STEPS:g} of the interval's width, not "
                f"{quoted(str(tolerance))}. Try --tolerance {written(default)}."
            )
        # A size, an index or a count has a meaning only at whole numbers.
        fractions = (ends[0] + min(width, Fraction(1)) / parts for parts in (2, 3, 7))
        if self.step < 1 and not any(map(self.applies, fractions)):
            self.step = Fraction(1)

    def statement_at(self, *values: Fraction) -> Statement:
        return with_settings(self._statement, {self.param: [str(value) for value in values]})

    def value_of(self, cell: Cell) -> Fraction:
        return Fraction(cell.parameters[self.param])

    def applies(self, value: Fraction) -> bool:
        """Whether the statement has a meaning there: `1 / (a - 1)` has none at a = 1."""
        try:
            statement = self.statement_at(value)
            return all(map(statement.program, statement.cells))
        except BadInput:
            return False

    def _inside(self, start: Fraction, stop: Fraction) -> range:
        """The multiples of the step strictly between two values, from `start` on."""
        low, high = sorted((start / self.step, stop / self.step))
        return range(math.floor(low) + 1, math.ceil(high))[:: 1 if start < stop else -1]

    def _first(self, multiples: range) -> Fraction | None:
        values = (multiple * self.step for multiple in multiples[:MOST_SKIPPED])
        return next(filter(self.applies, values), None)

    def after(self, start: Fraction, stop: Fraction) -> Fraction:
        """The next value on the way from `start` to `stop`."""
        inside = self._inside(start, stop)
        value = self._first(inside)
        if value is None and len(inside) > MOST_SKIPPED:
            raise BadInput(
                f"the statement has no meaning for {self.param} just past {written(start)}. "
                "Try a larger --tolerance, or an interval on which it always has one."
            )
        return stop if value is None else value

    def spread(self, start: Fraction, stop: Fraction, count: int, near: int = 0) -> list[Fraction]:
        """Values strictly between two others: `count` evenly spaced, and `near` geometrically."""
        inside = self._inside(start, stop)
        places = {len(inside) * part // (count + 1) for part in range(1, count + 1)}
        places |= {int(len(inside) ** (part / (near + 1))) for part in range(1, near + 1)}
        values = {self._first(inside[place:]) for place in places}
        return sorted(value for value in values if value is not None)


def _rational(value: Any, option: str) -> Fraction:
    """Read as a grid's value is, so that 0.1 is 1/10."""
    mapping = {"claim": "x <= value", "variables": {"x": "positive()"}}
    try:
        statement = parse_statement(mapping | {"grid": {"value": [str(value)]}})
        (cell,) = statement.cells
        return Fraction(cell.parameters["value"])
    except ValueError:
        raise BadInput(
            f"{option} takes rational numbers such as 2, 0.05 or 1/3, not {quoted(str(value))}."
        ) from None


def simplest(start: Fraction, stop: Fraction) -> Fraction:
    """The number of least denominator after `start`, on the way to `stop` or at it."""
    between = _simplest_inside(*sorted((start, stop)))
    return between if between.denominator < stop.denominator else stop


def _simplest_inside(low: Fraction, high: Fraction | float) -> Fraction:
    """By continued fractions."""
    whole = math.floor(low)
    if whole + 1 < high:
        return Fraction(whole + 1)
    top = math.inf if low == whole else 1 / (low - whole)
    return whole + 1 / _simplest_inside(1 / Fraction(high - whole), top)


def _round_down(value: Fraction, digits: tuple[int, ...]) -> Fraction:
    """The largest of `digits` times a power of ten that is at most `value`."""
    decade = len(str(value.numerator)) - len(str(value.denominator))
    round_numbers = (d * Fraction(10) ** power for d in digits for power in (decade - 1, decade))
    return max(number for number in round_numbers if number <= value)


def written(value: Fraction) -> str:
    """Exactly: as a decimal if it is a short one, and otherwise as a fraction."""
    decimal = Decimal(value.numerator) / value.denominator
    return f"{decimal:f}" if decimal == value and abs(decimal.adjusted()) < 20 else str(value)
