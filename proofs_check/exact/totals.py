"""Membership of the sets that fix a sum: of entries, or of their squared moduli."""

from collections.abc import Callable

import numpy as np

from proofs_check.domains import C, Constraint, Domain
from proofs_check.exact.scalars import ONE, ZERO
from proofs_check.exact.values import Value, common_height, identity
from proofs_check.exact.work import Exhausted, Work

_LONGEST_SUM = 2**20


def sum_height(work: Work, value: Value, terms: int) -> int:
    """The length of a sum of `terms` entries."""
    height = terms * value.height
    if height > work.max_height:
        height = min(height, common_height(work, value.numbers(), min(height, _LONGEST_SUM)))
    if height > _LONGEST_SUM:
        raise Exhausted("the limit on the length of a sum was reached")
    return height


def _sums_to(work: Work, value: Value, axis: int, total: Value | None = None) -> bool:
    """Whether the sums along an axis are `total`, or else all 1."""
    work.spend(2 * value.re.size, sum_height(work, value, value.shape[axis]))
    sums = value.linear(lambda part: np.add.reduce(part, axis=axis, initial=ZERO))
    return sums.equals(Value(ONE) if total is None else total)


def _has_unit_columns(work: Work, value: Value) -> bool:
    return _sums_to(work, Value((value * value.conjugate()).re, height=4 * value.height + 1), -2)


CHECKS: dict[Constraint, Callable[[Work, Domain, Value], bool]] = {
    C.UNIT_SUM: lambda work, domain, x: _sums_to(work, x.linear(np.ravel), 0),
    C.UNIT_LINE_SUMS: lambda work, domain, x: all(_sums_to(work, x, k) for k in (-1, -2)),
    C.UNIT_ROW_SUMS: lambda work, domain, x: _sums_to(work, x, -1),
    C.UNIT_TRACE: lambda work, domain, x: _sums_to(work, x.diagonals(), -1),
    C.SUM_TO_IDENTITY: lambda work, domain, x: _sums_to(work, x, 0, identity(x.shape[-1])),
    C.UNIT_LENGTH: lambda work, domain, x: _has_unit_columns(work, x[:, None]),
    C.UNIT_COLUMNS: lambda work, domain, x: _has_unit_columns(work, x),
}
