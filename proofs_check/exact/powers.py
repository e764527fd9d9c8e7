"""Powers and moduli of each entry."""

from functools import partial

import numpy as np

from proofs_check.exact import scalars
from proofs_check.exact.scalars import HALF, ZERO, Real
from proofs_check.exact.values import Value, each, reciprocal, repeat_product, settle
from proofs_check.exact.work import Imprecise, Work


def power(work: Work, base: Value, exponent: Value) -> Value:
    t = exponent.re
    if base.im is None:
        return Value(np.frompyfunc(partial(scalars.power, work), 2, 1)(base.re, t))
    return Value(*np.frompyfunc(partial(_complex_power, work), 3, 2)(base.re, base.im, t))


def _complex_power(work: Work, x: Real, y: Real, t: Real) -> tuple[Real, Real]:
    if y == ZERO or t == ZERO:
        return scalars.power(work, x, t), ZERO
    if not scalars.is_integer(t):  # the language allows no other, but a long one becomes a ball
        raise Imprecise("the exponent of a complex number may or may not be an integer")
    base = Value(x, y) if t > ZERO else reciprocal(work, Value(x, y))
    result = repeat_product(work, settle(work, base), abs(int(t.p)), _multiply_scalars)
    return result.re.item(), result.imag.item()


def _multiply_scalars(work: Work, left: Value, right: Value) -> Value:
    work.spend(40, left.height + right.height)
    return left * right


def absolute(work: Work, value: Value) -> Value:
    if value.im is None:
        return value.entrywise(scalars.absolute)
    squared = (value * value.conjugate()).re
    return Value(each(lambda x: scalars.power(work, scalars.clamp(x), HALF), squared))
