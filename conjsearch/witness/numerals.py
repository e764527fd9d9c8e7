"""Rationals with long runs of zeros, written exactly with a power of ten: 1e108, 2.5e-40, 1e9/7."""

from fractions import Fraction

from proofs_check.certificates.box import Approximate

_LEAST_SAVING = 4  # characters
_SHORT = 10**5


def numeral(value: Fraction) -> str:
    plain = str(value)
    if _is_plain(value):
        return plain
    top, _, bottom = plain.removeprefix("-").partition("/")
    head, foot = top.rstrip("0"), bottom.rstrip("0")
    exponent = len(top) - len(head) - (len(bottom) - len(foot))
    if foot and 10**6 % int(foot) == 0 and len(head) < 100:  # it is a short decimal
        top = str(int(head) * 10**6 // int(foot))
        head, foot = top.rstrip("0"), ""
        exponent += len(top) - len(head) - 6
    if not foot:
        head, exponent = f"{head[0]}.{head[1:]}".rstrip("."), exponent + len(head) - 1
    text = f"{'-' * (value < 0)}{head}e{exponent}{'/' * bool(foot)}{foot}"
    return text if len(text) + _LEAST_SAVING <= len(plain) else plain


class Numeral(Fraction):
    """A rational that prints as `numeral` writes it."""

    @classmethod
    def of(cls, value: Fraction) -> Fraction:
        return value if _is_plain(value) else cls(value)

    def __str__(self) -> str:
        return numeral(Fraction(self.numerator, self.denominator))


def _is_plain(value: Fraction) -> bool:
    return isinstance(value, Approximate) or max(abs(value.numerator), value.denominator) < _SHORT
