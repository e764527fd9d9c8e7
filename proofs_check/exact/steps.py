"""Functions whose values are integers. A ball that straddles a step gives a ball of both values."""

from collections.abc import Callable
from functools import partial

from flint import arb, fmpq

from proofs_check.exact import spectra
from proofs_check.exact.matrix_functions import singular_values
from proofs_check.exact.scalars import ONE, ZERO, Real, between, is_zero
from proofs_check.exact.values import Value
from proofs_check.exact.work import Work


def _floor(x: Real) -> Real:
    return fmpq(x.floor()) if type(x) is fmpq else x.floor()


def _sign(x: Real) -> Real:
    low = ONE if x > ZERO else ZERO if x >= ZERO else -ONE
    high = -ONE if x < ZERO else ZERO if x <= ZERO else ONE
    return low if low == high else between(low, high)


def _of_each_entry(function: Callable[[Real], Real], work: Work, value: Value) -> Value:
    return value.entrywise(function)


floor, sign = partial(_of_each_entry, _floor), partial(_of_each_entry, _sign)
ceil = partial(_of_each_entry, lambda x: -_floor(-x))


def matrix_rank(work: Work, value: Value) -> Value:
    if value.is_exact:
        return Value(fmpq(spectra.rank(work, value)))
    sizes = singular_values(work, value).re
    low, high = sum(x > ZERO for x in sizes), sum(not is_zero(x) for x in sizes)
    return Value(fmpq(low) if low == high else between(arb(low), arb(high)))
