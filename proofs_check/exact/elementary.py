"""The declared functions of each entry, under their own names, and x log x."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter, methodcaller

import numpy as np
from flint import acb, arb, fmpq

from proofs_check.exact.scalars import FUNCTION_COST, HALF, ZERO, Real, between
from proofs_check.exact.values import Value, each
from proofs_check.exact.work import Imprecise, Undefined, Work


def _apply(name: str, work: Work, value: Value) -> Value:
    """Flint's function of that name. Where it has no value, its ball is not finite."""
    work.spend(FUNCTION_COST * value.re.size * (1 if value.im is None else 3))
    # Reducing a huge exact angle would need π to as many bits. Flint gives up on a blurred one.
    huge, blur = arb((1, work.bits)), arb(0, 8)
    balls = value.entrywise(lambda x: x + blur if abs(x) > huge else arb(x))
    if balls.im is None:
        return balls.entrywise(methodcaller(name))
    images = each(methodcaller(name), np.asarray(np.frompyfunc(acb, 2, 1)(balls.re, balls.im)))
    return Value(each(attrgetter("real"), images), each(attrgetter("imag"), images))


def log_of(x: Real) -> Real:
    if x <= ZERO:
        raise Undefined("the argument of a logarithm to be > 0")
    if not x > ZERO:
        raise Imprecise("the argument of a logarithm is too close to 0")
    return arb(x).log()


def xlogx_of(x: Real) -> Real:
    """x log x, for an x known to be >= 0."""
    if x > ZERO:
        return x * arb(x).log()
    if x == ZERO:
        return ZERO
    top = x.abs_upper()
    at_top = top * top.log()
    # The function falls from 0 to -1/e > -1/2, which it reaches at 1/e > 1/4, and then rises.
    return between(at_top, ZERO) if top < fmpq(1, 4) else between(-HALF, at_top.max(0))


def _of_reals(function: Callable[[Real], Real], work: Work, value: Value) -> Value:
    work.spend(FUNCTION_COST * value.re.size)
    return value.entrywise(function)


exp, sin, cos = partial(_apply, "exp"), partial(_apply, "sin"), partial(_apply, "cos")
log, xlogx = partial(_of_reals, log_of), partial(_of_reals, xlogx_of)
