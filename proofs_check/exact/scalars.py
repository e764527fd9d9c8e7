"""Real numbers: each is an exact rational (`fmpq`) or a ball (`arb`) that contains the value.

Flint mixes the two, and its comparisons are true only when they are certain. So `not x > 0`
does not mean `x <= 0`, and `not x == 0` does not mean `x != 0`.
"""

from typing import TypeAlias

from flint import arb, fmpq

from proofs_check.exact.work import Imprecise, Undefined, Work

Real: TypeAlias = "fmpq | arb"

ZERO, HALF, ONE = fmpq(0), fmpq(1, 2), fmpq(1)
# A logarithm, sine or exponential, counted in multiplications.
FUNCTION_COST = 12


def plus_or_minus(radius: Real) -> arb:
    """A ball that contains every number no larger in size than `radius`."""
    return arb(0, arb(radius).abs_upper())


def between(low: Real, high: Real) -> arb:
    return arb(low).union(arb(high))


def clamp(x: Real) -> Real:
    """Drop the negative part of a ball, whose value the caller knows to be >= 0."""
    return x if type(x) is fmpq or x > 0 else x.nonnegative_part()


def is_zero(x: Real) -> bool:
    # The method of this name answers False for the rational 0 in python-flint 0.9.
    return x == ZERO


def may_equal(x: Real, y: Real) -> bool:
    certainly_different = x != y
    return not certainly_different


def is_integer(x: Real) -> bool:
    return type(x) is fmpq and x.q == 1


def power(work: Work, x: Real, t: Real) -> Real:
    """x ** t, where 0 ** 0 is 1 and a negative x needs an integer t."""
    if t == ZERO or x == ONE:
        return ONE
    if x > ZERO:
        return _positive_power(work, x, t)
    if is_integer(t):
        odd = t.p % 2 == 1
        if x < ZERO:
            size = power(work, -x, t)
            return -size if odd else size
        size = _power_near_zero(work, x, t)
        return plus_or_minus(size) if odd and not x >= ZERO else size
    if not x >= ZERO and type(t) is arb and t.contains_integer():
        raise Imprecise("the base may be negative, and the exponent may not be an integer")
    work.require(x >= ZERO, x < ZERO, "the base of a fractional power to be >= 0")
    return _power_near_zero(work, x, t)


def _power_near_zero(work: Work, x: Real, t: Real) -> Real:
    """|x| ** t, for an x that may be 0."""
    if x == ZERO and t < ZERO:
        raise Undefined("the base of a negative power not to be 0")
    if not t > ZERO:
        raise Imprecise("the base of a power is too close to 0")
    if x == ZERO:
        return ZERO
    return clamp(between(ZERO, _positive_power(work, x.abs_upper(), t)))


def _positive_power(work: Work, x: Real, t: Real) -> Real:
    if type(x) is fmpq and type(t) is fmpq:
        work.spend(2, x.height_bits())
        root = rational_root(x, int(t.q))
        if root is not None and (height := root.height_bits() * abs(int(t.p))) <= work.max_height:
            work.spend(1, height)
            return root ** int(t.p)
    if t == HALF:
        work.spend(2)
        return arb(x).sqrt()
    work.spend(2 * FUNCTION_COST)
    return clamp(arb(x) ** arb(t))


def rational_root(x: fmpq, degree: int) -> fmpq | None:
    """The root of an x > 0, if it is rational."""
    if degree == 1 or x == ONE:
        return x
    if degree > x.height_bits():
        return None
    root = fmpq(x.p.root(degree), x.q.root(degree))
    return root if root**degree == x else None
