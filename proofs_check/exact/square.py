"""Determinants, inverses and exponentials of any square matrix."""

from math import isqrt

from flint import acb, acb_mat, arb_mat, fmpq_mat

from proofs_check.exact.scalars import ZERO
from proofs_check.exact.values import MAX_EXPONENT, Value, afford, to_array, to_matrix
from proofs_check.exact.work import Imprecise, Undefined, Work


def det(work: Work, value: Value) -> Value:
    if value.facts.rank is not None:
        return Value(ZERO)
    n = len(value.re)
    value, height = afford(work, value, terms=n, degree=n)
    work.spend(4 * n**3, height, native=True)
    if value.im is None:
        return Value(to_matrix(value.re).det())
    if not value.is_exact:
        result = acb_mat(n, n, list(map(acb, value.re.flat, value.im.flat))).det()
        return Value(result.real, result.imag)
    # det(X + tY) is a polynomial in t. Interpolate it at 0, ..., n and put t = i.
    work.spend(n**4, height, native=True)
    x, y = to_matrix(value.re), to_matrix(value.im)
    vandermonde = fmpq_mat([[t**k for k in range(n + 1)] for t in range(n + 1)])
    terms = vandermonde.solve(fmpq_mat([[(x + y * t).det()] for t in range(n + 1)])).entries()
    return Value(sum(terms[::4]) - sum(terms[2::4]), sum(terms[1::4]) - sum(terms[3::4]))


def inv(work: Work, value: Value) -> Value:
    if value.facts.rank is not None:
        raise Undefined("an invertible matrix")
    n = len(value.re) * (1 if value.im is None else 2)
    value, height = afford(work, value, terms=n, degree=n)
    work.spend(4 * n**3, height, native=True)
    try:
        return value.unembed(to_array(to_matrix(value.embedded()).inv()))
    except ZeroDivisionError:
        if value.is_exact:
            raise Undefined("an invertible matrix") from None
        raise Imprecise("the matrix is too close to singular") from None


def expm(work: Work, value: Value) -> Value:
    matrix = value.embedded()
    if not all(abs(x) < MAX_EXPONENT for x in matrix.flat):
        raise Imprecise(f"an entry may be beyond {MAX_EXPONENT}")
    products = 2 * isqrt(work.bits) + MAX_EXPONENT.bit_length()
    work.spend(products * len(matrix) ** 3, native=True)
    return value.unembed(to_array(arb_mat(to_matrix(matrix)).exp()))
