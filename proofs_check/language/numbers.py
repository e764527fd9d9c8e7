"""Exact arithmetic on the numbers that are known when a statement is read."""

import math
import operator
from fractions import Fraction

from proofs_check.graph import Op
from proofs_check.language.limits import MAX_NUMBER_BITS
from proofs_check.language.messages import Fault

Number = int | Fraction | float  # the only floats are inf and -inf

INFINITY_IS_AN_ORDER = "`inf` can only be the order of `norm`, `schatten`, `vendi` or `lcr`."
TOO_LARGE = f"this number is too large: exact numbers have at most {MAX_NUMBER_BITS:,} bits."
_RING = {Op.ADD: operator.add, Op.SUBTRACT: operator.sub, Op.MULTIPLY: operator.mul}


def bits(number: Number) -> int:
    if isinstance(number, float):
        return 0
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def bounded(number: Number) -> Number:
    """The number, as an int if it is whole."""
    if isinstance(number, float):
        return number
    if bits(number) > MAX_NUMBER_BITS:
        raise Fault(TOO_LARGE)
    return number.numerator if number.denominator == 1 else number


def is_whole(number: Number | None) -> bool:
    return isinstance(number, int | Fraction) and number.denominator == 1


def fold(op: Op, a: Number, b: Number) -> Number | None:
    """The result of a binary operation, or None if it is irrational."""
    if op is Op.DIVIDE and b == 0:
        raise Fault("this divides by zero.")
    if isinstance(a, float) or isinstance(b, float):
        return _fold_infinite(op, a, b)
    if op is Op.POWER:
        return _power(Fraction(a), Fraction(b))
    return bounded(Fraction(a, b) if op is Op.DIVIDE else _RING[op](a, b))


def _fold_infinite(op: Op, a: Number, b: Number) -> Number:
    if op is Op.POWER:
        raise Fault(INFINITY_IS_AN_ORDER)
    # Beside an infinity only the sign of a finite number matters.
    x, y = (v if isinstance(v, float) else float((v > 0) - (v < 0)) for v in (a, b))
    result = x / y if op is Op.DIVIDE else _RING[op](x, y)
    if math.isnan(result):
        raise Fault(
            "this has no value at `inf`. Give that case apart, as in `1 if p == inf else ...`."
        )
    return result or 0


def _power(base: Fraction, exponent: Fraction) -> Number | None:
    if base == 0 and exponent < 0:
        raise Fault("this divides by zero.")
    if exponent.denominator > 1:
        if base < 0:
            raise Fault("a fractional power of a negative number is undefined.")
        top, bottom = (_root(part, exponent.denominator) for part in base.as_integer_ratio())
        if top is None or bottom is None:
            return None
        base = Fraction(top, bottom)
    if (bits(base) - 1) * abs(exponent.numerator) > MAX_NUMBER_BITS:
        raise Fault(TOO_LARGE)
    return bounded(base**exponent.numerator)


def _root(number: int, degree: int) -> int | None:
    """The whole root, if there is one that is cheap to find."""
    if number < 2:
        return number
    if degree > number.bit_length():
        return None
    root = math.isqrt(number) if degree == 2 else round(2 ** min(math.log2(number) / degree, 40))
    return root if root**degree == number else None
