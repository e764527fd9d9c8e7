"""The eigenvalues, rank and definiteness of matrices, which are handled as real ones."""

from proofs_check.exact.scalars import ONE, ZERO, Real, clamp, may_equal, plus_or_minus
from proofs_check.exact.values import Value, identity, paid_for_elimination, to_matrix
from proofs_check.exact.work import Work

LARGE = 32  # rows and columns, from which `shortcuts` is loaded, and beats elimination


def rank(work: Work, value: Value) -> int:
    matrix = paid_for_elimination(work, to_matrix(value.embedded()))
    return matrix.rank() // (1 if value.im is None else 2)


def diagonal_of(value: Value) -> list[Real] | None:
    """The diagonal of a real square matrix whose other entries are exactly 0."""
    n = len(value.re)
    if value.im is None and all(x == ZERO for k, x in enumerate(value.re.flat) if k % (n + 1)):
        return value.re.diagonal().tolist()
    return None


def eigenvalues(work: Work, value: Value, *, psd: bool, similar: Value | None = None) -> list[Real]:
    """The eigenvalues of `value.embedded()`, ascending, with zeros made exact where proved."""
    from proofs_check.exact.decomposition import decompose

    enclosures = list(decompose(work, value, similar).eigenvalues)
    near_zero = [k for k, x in enumerate(enclosures) if may_equal(x, ZERO)]
    if near_zero:
        n = len(value.re)
        zero_rows = ((value.re == ZERO) & (value.imag == ZERO)).all(axis=1).sum()
        nullity = max(zero_rows, 0 if value.facts.rank is None else n - value.facts.rank)
        nullity *= len(enclosures) // n
        if psd or nullity == len(near_zero):
            for k in near_zero[:nullity]:
                enclosures[k] = ZERO
    return list(map(clamp, enclosures)) if psd else enclosures


def least_sign(work: Work, value: Value) -> Real:
    """A number with the sign of the least eigenvalue of a Hermitian matrix."""
    work.spend(100)
    exact = value.is_exact
    if not exact or len(value.re) * value.height > 2048:
        diagonal = diagonal_of(value)
        found = eigenvalues(work, value, psd=False) if diagonal is None else diagonal
        if any(x < ZERO for x in found):
            return -ONE
        if all(x > ZERO for x in found):
            return ONE
        if all(x >= ZERO for x in found) and any(x == ZERO for x in found):
            return ZERO
        if not exact:
            unknown = plus_or_minus(ONE)
            return clamp(unknown) if all(x >= ZERO for x in found) else unknown
    # det(xI + A) has real roots, and they are all <= 0 just when no coefficient is negative.
    matrix = paid_for_elimination(work, to_matrix(value.embedded()))
    coefficients = (-matrix).charpoly().coeffs()
    return -ONE if any(c < ZERO for c in coefficients) else coefficients[0]


def eig(work: Work, value: Value, similar: Value | None = None) -> Value:
    """In descending order."""
    diagonal = diagonal_of(value)
    if diagonal is not None:
        from proofs_check.exact.order import in_order

        found = in_order(work, diagonal, range(len(diagonal)), value.height)
    else:
        found = eigenvalues(work, value, psd=value.facts.psd, similar=similar)
        found = found[:: len(found) // len(value.re)]
    return Value(found[::-1])


def is_psd(work: Work, value: Value, *, strictly: bool = False) -> bool:
    """Of a rational matrix, or of each in a stack."""

    def holds(matrix: Value) -> bool:
        if len(real := matrix.embedded()) >= LARGE:
            from proofs_check.exact.shortcuts import proves_definite, proves_semidefinite

            if proves_definite(work, real) if strictly else proves_semidefinite(work, real):
                return True
        sign = least_sign(work, matrix)
        return sign > ZERO if strictly else sign >= ZERO

    return value.equals(value.adjoint()) and all(map(holds, value.matrices()))


def is_below_identity(work: Work, value: Value) -> bool:
    complement = identity(value.shape[-1]) - value
    complement.height = value.height + 1
    return is_psd(work, complement)
