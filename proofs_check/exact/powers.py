"""Powers and moduli of each entry."""

from functools import partial

import numpy as np

from proofs_check.exact import scalars
from proofs_check.exact.scalars import HALF
from proofs_check.exact.values import Value, each
from proofs_check.exact.work import Work


def power(work: Work, base: Value, exponent: Value) -> Value:
    t = exponent.re
    if base.im is None:
        return Value(np.frompyfunc(partial(scalars.power, work), 2, 1)(base.re, t))
    from proofs_check.exact.whole_powers import complex_power

    return Value(*np.frompyfunc(partial(complex_power, work), 3, 2)(base.re, base.im, t))


def abs(work: Work, value: Value) -> Value:
    if value.im is None:
        return Value(np.abs(value.re)).entrywise(scalars.clamp)
    squared = (value * value.conjugate()).re
    return Value(each(lambda x: scalars.power(work, scalars.clamp(x), HALF), squared))
