"""Membership of the sets that the signs of minors define, by elimination in cubic time."""

from collections.abc import Callable

import numpy as np
from flint import fmpq

from proofs_check.domains import C, Constraint, Domain
from proofs_check.exact.scalars import ZERO
from proofs_check.exact.values import Value
from proofs_check.exact.work import Work


def _eliminate(work: Work, row: np.ndarray, by: np.ndarray) -> None:
    """Subtract, in place, the multiple of `by` that clears the first entry."""
    height = 4 * max(map(fmpq.height_bits, [*row, *by]))
    work.spend(4 * len(row), height)
    row -= row[0] / by[0] * by


def _is_m_matrix(work: Work, domain: Domain, value: Value) -> bool:
    """No entry off the diagonal is positive, and every leading principal minor is."""
    a, n = value.re.copy(), len(value.re)
    if (a[~np.eye(n, dtype=bool)] > ZERO).any():
        return False
    for j in range(n):
        if a[j, j] <= ZERO:
            return False
        for i in j + 1 + np.flatnonzero(a[j + 1 :, j] != ZERO):
            _eliminate(work, a[i, j:], a[j, j:])
    return True


def _is_totally_nonnegative(work: Work, domain: Domain, value: Value) -> bool:
    """Neville elimination, of the rows and then the columns, each by the one before it.

    If no multiplier is negative and a positive diagonal is left, the matrix is a product of
    nonnegative bidiagonal ones. Gasca and Peña showed that every member passes this test.
    """
    matrix, n = value.re.copy(), len(value.re)
    for a in (matrix, matrix.T):
        for j in range(n):
            for i in j + 1 + np.flatnonzero(a[j + 1 :, j] != ZERO)[::-1]:
                if a[i, j] < ZERO or a[i - 1, j] <= ZERO:
                    return False
                _eliminate(work, a[i, j:], a[i - 1, j:])
    return bool((matrix.diagonal() > ZERO).all())


CHECKS: dict[Constraint, Callable[[Work, Domain, Value], bool]] = {
    C.M_MATRIX: _is_m_matrix,
    C.TOTALLY_NONNEGATIVE: _is_totally_nonnegative,
}
