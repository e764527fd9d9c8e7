"""The gamma function, which has a pole at each integer <= 0 and is a factorial at the others."""

from functools import partial

import numpy as np
from flint import acb, arb, fmpq, fmpz

from proofs_check.exact.scalars import FUNCTION_COST, ZERO, Real, is_integer
from proofs_check.exact.values import MAX_EXPONENT, Value
from proofs_check.exact.work import Imprecise, Undefined, Work


def gamma(work: Work, value: Value) -> Value:
    work.spend((FUNCTION_COST + work.bits // 8) * len(value.numbers()))
    return Value(*np.frompyfunc(partial(_gamma, work), 2, 2)(value.re, value.imag))


def _gamma(work: Work, x: Real, y: Real) -> tuple[Real, Real]:
    if y == ZERO and is_integer(x):
        if x <= ZERO:
            raise Undefined("an argument that is not 0 or a negative integer")
        if (height := int(x.p) * x.height_bits()) <= 2 * work.max_height:
            work.spend(2, height)
            return fmpq(fmpz.fac_ui(int(x.p) - 1)), ZERO
    if not (abs(x) < MAX_EXPONENT and abs(y) < MAX_EXPONENT):
        raise Imprecise(f"its argument may be beyond {MAX_EXPONENT}")
    image = acb(arb(x), arb(y)).gamma()
    if not image.is_finite():
        raise Imprecise("its argument is too close to a pole")
    return image.real, image.imag
