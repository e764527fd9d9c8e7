"""Functions composed from exp, log, sin and cos; binomials, factorials, `//` and `%`."""

import math
from fractions import Fraction
from functools import partial

from proofs_check.graph import Node, Op
from proofs_check.language.arithmetic import add, divide, elementary, multiply, negative, subtract
from proofs_check.language.builder import Builder, Value, integer, rational, value_name
from proofs_check.language.limits import MAX_NUMBER_BITS
from proofs_check.language.messages import Fault
from proofs_check.language.numbers import TOO_LARGE, bits, bounded

exp, log = partial(elementary, Op.EXP), partial(elementary, Op.LOG)
sin, cos = partial(elementary, Op.SIN), partial(elementary, Op.COS)


def tan(g: Builder, x: Value) -> Node:
    return divide(g, sin(g, x), cos(g, x))


def sinh(g: Builder, x: Value) -> Node:
    return divide(g, subtract(g, exp(g, x), exp(g, negative(g, x))), 2)


def cosh(g: Builder, x: Value) -> Node:
    return divide(g, add(g, exp(g, x), exp(g, negative(g, x))), 2)


def tanh(g: Builder, x: Value) -> Node:
    # In floats, sinh / cosh would be inf / inf for a large x.
    return subtract(g, 1, divide(g, 2, add(g, exp(g, multiply(g, 2, x)), 1)))


def log2(g: Builder, x: Value) -> Node:
    number = rational(x)
    if isinstance(number, int | Fraction) and number > 0:
        exponent = number.numerator.bit_length() - number.denominator.bit_length()
        if number == Fraction(2) ** exponent:
            return g.node(exponent)
    return divide(g, log(g, x), log(g, 2))


def comb(g: Builder, n: Value, k: Value) -> Value:
    n, k = integer(n, "n in `comb`", 0), integer(k, "k in `comb`", 0)
    terms = min(k, n - k)
    if terms > 0 and terms * (n // terms).bit_length() > 2 * MAX_NUMBER_BITS:
        raise Fault(TOO_LARGE)
    result = bounded(math.comb(n, k))
    g.budget.spend(bits(result) // 10)
    return result


def factorial(g: Builder, n: Value) -> Value:
    if (n := integer(n, "the argument of `factorial`", 0)) > MAX_NUMBER_BITS // 4:
        raise Fault(TOO_LARGE)
    result = bounded(math.factorial(n))
    g.budget.spend(bits(result) // 100)
    return result


def divide_whole(g: Builder, a: Value, b: Value, remainder: bool) -> Value:
    """a // b, or a % b."""
    x, y = rational(a), rational(b)
    if not (isinstance(x, int | Fraction) and isinstance(y, int | Fraction) and y):
        raise Fault(
            "`//` and `%` need rational numbers that no variable affects and a divisor "
            f"other than 0, and these are {value_name(a)} and {value_name(b)}."
        )
    g.budget.spend((bits(x) + bits(y)) // 50)
    return bounded(x % y if remainder else x // y)
