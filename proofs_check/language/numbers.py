"""The numbers that are known when a statement is read, and the limit on their size."""

from fractions import Fraction

from proofs_check.language.limits import MAX_NUMBER_BITS
from proofs_check.language.messages import Fault

Number = int | Fraction | float  # the only floats are inf and -inf

INFINITY_IS_AN_ORDER = "`inf` can only be the order of `norm`, `schatten`, `vendi` or `lcr`."
TOO_LARGE = f"this number is too large: exact numbers have at most {MAX_NUMBER_BITS:,} bits."


def bits(number: Number) -> int:
    """The length of the numerator or the denominator, whichever is longer."""
    top, bottom = (0, 0) if isinstance(number, float) else number.as_integer_ratio()
    return (abs(top) | bottom).bit_length()


def bounded(number: Number) -> Number:
    """The number, as an int if it is whole."""
    if isinstance(number, float):
        return number
    if bits(number) > MAX_NUMBER_BITS:
        raise Fault(TOO_LARGE)
    return number.numerator if number.denominator == 1 else number


def is_whole(number: Number | None) -> bool:
    return isinstance(number, int | Fraction) and number.denominator == 1
