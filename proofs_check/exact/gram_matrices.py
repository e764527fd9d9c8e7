"""Membership of the sets that AᴴA defines, such as isometries and contractions."""

from collections.abc import Callable

from proofs_check.domains import C, Constraint, Domain
from proofs_check.exact.spectra import is_below_identity
from proofs_check.exact.totals import sum_height
from proofs_check.exact.values import Value, identity, multiply_matrices
from proofs_check.exact.work import Work


def gram(work: Work, value: Value) -> Value:
    """AᴴA, with no rounding."""
    height = 2 * sum_height(work, value, 2 * len(value.re))
    work.store(value.shape[1] ** 2, height)
    product = multiply_matrices(work, value.adjoint(), value, height)
    return Value(product.re, product.im, height)


def _has_orthonormal_columns(work: Work, domain: Domain, value: Value) -> bool:
    """Of a matrix, or of the matrices of a stack set one above another."""
    columns = value.shape[-1]
    return gram(work, value.linear(lambda x: x.reshape(-1, columns))).equals(identity(columns))


CHECKS: dict[Constraint, Callable[[Work, Domain, Value], bool]] = {
    C.ORTHONORMAL_COLUMNS: _has_orthonormal_columns,
    C.TRACE_PRESERVING: _has_orthonormal_columns,
    C.CONTRACTION: lambda work, domain, x: is_below_identity(work, gram(work, x)),
    C.NORMAL: lambda work, domain, x: gram(work, x).equals(gram(work, x.adjoint())),
}
