"""Whole powers of matrices and of complex numbers, by squaring."""

from collections.abc import Callable

from proofs_check.exact import scalars
from proofs_check.exact.scalars import ZERO, Real
from proofs_check.exact.square import inv
from proofs_check.exact.values import Value, matmul, reciprocal, settle
from proofs_check.exact.work import Imprecise, Work


def matrix_power(work: Work, value: Value, t: int) -> Value:
    """For t other than 0."""
    base = value if t > 0 else settle(work, inv(work, value))
    return _repeat_product(work, base, abs(t), matmul)


def complex_power(work: Work, x: Real, y: Real, t: Real) -> tuple[Real, Real]:
    if y == ZERO or t == ZERO:
        return scalars.power(work, x, t), ZERO
    if not scalars.is_integer(t):  # the language allows no other, but a long one becomes a ball
        raise Imprecise("the exponent of a complex number may or may not be an integer")
    base = Value(x, y) if t > ZERO else reciprocal(work, Value(x, y))
    result = _repeat_product(work, settle(work, base), abs(int(t.p)), _multiply_scalars)
    return result.re.item(), result.imag.item()


def _multiply_scalars(work: Work, left: Value, right: Value) -> Value:
    work.spend(40, left.height + right.height)
    return left * right


def _repeat_product(work: Work, base: Value, count: int, times: Callable[..., Value]) -> Value:
    """The product of `count` >= 1 copies of a settled value, by squaring."""
    result = base
    for digit in bin(count)[3:]:
        result = settle(work, times(work, result, result))
        if digit == "1":
            result = settle(work, times(work, result, base))
    return result
