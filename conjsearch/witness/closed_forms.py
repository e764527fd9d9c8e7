"""Guessing a closed form for a number from its digits. A guess proves nothing."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from flint import fmpz, fmpz_mat, fmpz_poly

ACCURACIES = 1e-14, 1e-12  # relative: of a value that polished well, and of most others
# A form is offered only if those as simple would fit no more than this share of all numbers.
CHANCE = 1e-4
_MOST_DEGREE = 6
# Each with how it is written above the line of a fraction, and below it.
_CONSTANTS = (
    (math.pi, "pi", ""),
    (math.pi**2, "pi^2", ""),
    (1 / math.pi, "", "pi"),
    (math.pi**-2, "", "pi^2"),
    (math.sqrt(math.pi), "sqrt(pi)", ""),
    (math.e, "e", ""),
    (1 / math.e, "", "e"),
    (math.e**-2, "", "e^2"),
    (math.log(2), "log(2)", ""),
    (1 / math.log(2), "", "log(2)"),
    (math.log(3), "log(3)", ""),
)


def closed_form(value: float) -> str | None:
    """The simplest form that fits, unless chance would give one as good."""
    if not 1e-9 < abs(value) < 1e9:
        return None
    chances = ((n * error, text) for error in ACCURACIES for n, text in _forms(value, error))
    chance, text = min(chances, default=(math.inf, ""))
    return text if chance <= CHANCE else None


def _forms(value: float, error: float) -> Iterator[tuple[float, str]]:
    """Each that fits, after about how many as simple lie within a factor of e of any number."""
    if ratio := _ratio(value, error):
        yield _rivals(ratio), str(ratio)
    for constant, above, below in _CONSTANTS:
        if ratio := _ratio(value / constant, error):
            yield len(_CONSTANTS) * _rivals(ratio), _multiple(ratio, above, below)
    if abs(value) < 20 and (ratio := _ratio(math.exp(value), error * abs(value))):
        yield len(_CONSTANTS) * _rivals(ratio), f"log({ratio})"
    for degree in range(2, _MOST_DEGREE + 1):
        if coefficients := _polynomial(value, error, degree):
            # They are as simple if the product of their coefficients' sizes is no larger.
            size = math.prod(abs(c) + 1 for c in coefficients)
            shapes = sum(math.log(size) ** k / math.factorial(k) for k in range(degree + 1))
            yield 2**degree * size * shapes, _root(coefficients, value)


def _ratio(value: float, error: float) -> Fraction | None:
    """The simplest fraction that fits."""
    near = (Fraction(value).limit_denominator(10**digits) for digits in range(9))
    return next((r for r in near if r and abs(r - value) <= error * abs(value)), None)


def _rivals(ratio: Fraction) -> int:
    return abs(ratio.numerator) * ratio.denominator


def _polynomial(value: float, error: float, degree: int) -> list[int] | None:
    """Small coefficients, the constant first, of an irreducible one with a root that fits."""
    x, size = Fraction(value), range(degree + 1)
    unit = Fraction(error) * max(abs(x), abs(x) ** degree)
    rows = [[int(i == j) for j in size] + [round(x**i / unit)] for i in size]
    found = [int(c) for c in fmpz_mat(rows).lll().tolist()[0][:-1]]
    terms = [c * x**power for power, c in enumerate(found)]
    slope = float(sum(power * term for power, term in enumerate(terms)))
    fits = abs(float(sum(terms))) <= error * abs(slope)
    if not (fits and found[-1] and fmpz_poly(found).factor()[1][0][0].degree() == degree):
        return None
    return found if found[-1] > 0 else [-c for c in found]


def _multiple(ratio: Fraction, above: str, below: str = "") -> str:
    def product(number: int, symbol: str) -> str:
        return f"{number}*{symbol}".removeprefix("1*") if symbol else str(number)

    top = "-" * (ratio < 0) + product(abs(ratio.numerator), above)
    bottom = product(ratio.denominator, below)
    return top if bottom == "1" else f"{top}/({bottom})" if "*" in bottom else f"{top}/{bottom}"


def _root(coefficients: Sequence[int], value: float) -> str:
    if len(coefficients) > 3:
        powers = ["", "x", *(f"x^{k}" for k in range(2, len(coefficients)))]
        terms = [_multiple(Fraction(c), x) for c, x in zip(coefficients, powers, strict=True) if c]
        return "a root of " + " + ".join(terms[::-1]).replace("+ -", "- ")
    c, b, a = coefficients
    factors = [(int(prime), power) for prime, power in fmpz(b * b - 4 * a * c).factor()]
    surd = f"sqrt({math.prod(prime for prime, power in factors if power % 2)})"
    times = math.prod(prime ** (power // 2) for prime, power in factors)
    times *= 1 if value > -b / (2 * a) else -1
    if not b:
        return _multiple(Fraction(times, 2 * a), surd)
    common = math.gcd(b, times, 2 * a)
    top = f"{-b // common} + {_multiple(Fraction(times // common), surd)}".replace("+ -", "- ")
    return top if common == 2 * a else f"({top})/{2 * a // common}"
