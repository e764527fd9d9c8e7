"""Proved eigenvalues of Hermitian matrices, which are handled as real symmetric ones."""

from typing import NamedTuple

from flint import arb, arb_mat, fmpq, fmpq_mat

from proofs_check.exact.scalars import ONE, ZERO, Real, clamp, may_equal, plus_or_minus
from proofs_check.exact.values import Value, common_height, identity, to_matrix
from proofs_check.exact.work import Work

_LONGEST_HEIGHT = 2**24


class Decomposition(NamedTuple):
    """For the true matrix A, `basis` contains an orthogonal Q with ‖A − Q diag(λ) Qᵀ‖_F <= error.

    Here λ are the true eigenvalues of A, ascending, and `eigenvalues` encloses them.
    """

    eigenvalues: list[Real]
    basis: arb_mat
    error: arb


def decompose(work: Work, value: Value, similar: Value | None = None) -> Decomposition:
    """Decompose `value.embedded()`, whose true value must be symmetric.

    `similar` is a matrix with the same eigenvalues and as many eigenvectors for each. If it, or
    else `value`, is rational, then rational eigenvalues come back exact.
    """
    key = id(value.re), id(value.im)
    if key not in work.decompositions:
        result = _enclose(work, arb_mat(to_matrix(value.embedded())))
        source = similar or value
        if source.is_exact:
            _recognise_rationals(work, result.eigenvalues, to_matrix(source.embedded()))
        # The value is kept so that no other array takes its id.
        work.decompositions[key] = result, value
    return work.decompositions[key][0]


def _enclose(work: Work, matrix: arb_mat) -> Decomposition:
    from proofs_check.exact import eigenvectors

    n = matrix.nrows()
    work.spend(6 * n**3, native=True)
    work.spend(10 * n**2 + 100)
    work.store(n**2)
    centres, vectors = eigenvectors.guess(work, matrix)
    centres, vectors = [centre.mid() for centre in centres], vectors.mid()
    # V is within ‖VᵀV − I‖ of its orthogonal polar factor, since |σ − 1| <= |σ² − 1|.
    defect = _frobenius_bound(vectors.transpose() * vectors - 1)
    basis = vectors + arb_mat(n, n, [plus_or_minus(defect)] * n**2)
    residual = _frobenius_bound(matrix - compose(basis, centres))
    # By Hoffman and Wielandt, the sorted eigenvalues are within `residual` of the sorted centres,
    # in the Euclidean norm. Putting them in the centres' place at most doubles the residual.
    order = sorted(range(n), key=centres.__getitem__)
    if order != list(range(n)):
        basis = arb_mat([[row[k] for k in order] for row in basis.tolist()])
    slack = plus_or_minus(residual)
    return Decomposition([centres[k] + slack for k in order], basis, 2 * residual)


def compose(basis: arb_mat, diagonal: list[Real]) -> arb_mat:
    """Q diag(d) Qᵀ."""
    middle = arb_mat(len(diagonal), len(diagonal))
    for k, entry in enumerate(diagonal):
        middle[k, k] = entry
    return basis * middle * basis.transpose()


def _frobenius_bound(matrix: arb_mat) -> arb:
    row = arb_mat(1, matrix.nrows() * matrix.ncols(), [x.abs_upper() for x in matrix.entries()])
    return (row * row.transpose())[0, 0].abs_upper().sqrt().abs_upper()


def _recognise_rationals(work: Work, enclosures: list[Real], matrix: fmpq_mat) -> None:
    """Where c is in just as many enclosures as it has eigenvectors, each of those is c."""
    n = len(enclosures)
    candidates = {ZERO} if any(x.contains(0) for x in enclosures) else set()
    if common_height(work, matrix.entries(), work.bits) <= 2 * work.bits:
        candidates |= {rational_within(x, matrix) for x in enclosures} - {None}
    one = to_matrix(identity(n).re)
    heights = {c: _height_for_elimination(work, matrix - one * c) for c in sorted(candidates)}
    heights = {c: height for c, height in heights.items() if height <= 16 * work.max_height}
    cost = sum(work.cost(n**3 // 2, height, native=True) for height in heights.values())
    if work.steps + cost > work.max_steps:
        return  # most verdicts need none of this
    for candidate in heights:
        places = [k for k, x in enumerate(enclosures) if may_equal(x, candidate)]
        if n - _paid_for_elimination(work, matrix - one * candidate).rank() == len(places):
            for k in places:
                enclosures[k] = candidate


def rational_within(enclosure: arb, matrix: fmpq_mat) -> fmpq | None:
    """The one rational in `enclosure` that could be an eigenvalue of `matrix`, if there is one."""
    denominator = matrix.numer_denom()[1]
    scaled = enclosure * denominator
    numerator = scaled.unique_fmpz() if scaled.rad() < 2**-10 else None
    return None if numerator is None else fmpq(numerator, denominator)


def _height_for_elimination(work: Work, matrix: fmpq_mat) -> int:
    limit = _LONGEST_HEIGHT // max(matrix.nrows() * matrix.ncols(), 1)
    height = common_height(work, matrix.entries(), limit)
    return min(matrix.nrows(), matrix.ncols()) * height if height <= limit else 2**62


def _paid_for_elimination(work: Work, matrix: fmpq_mat) -> fmpq_mat:
    m, n = matrix.nrows(), matrix.ncols()
    work.spend(m * n * min(m, n) // 2 + 1, _height_for_elimination(work, matrix), native=True)
    return matrix


def rank(work: Work, value: Value) -> int:
    matrix = _paid_for_elimination(work, to_matrix(value.embedded()))
    return matrix.rank() // (1 if value.im is None else 2)


def diagonal_of(value: Value) -> list[Real] | None:
    """The diagonal of a real square matrix whose other entries are exactly 0."""
    n = len(value.re)
    if value.im is None and all(x == ZERO for k, x in enumerate(value.re.flat) if k % (n + 1)):
        return value.re.diagonal().tolist()
    return None


def eigenvalues(work: Work, value: Value, *, psd: bool, similar: Value | None = None) -> list[Real]:
    """The eigenvalues of `value.embedded()`, ascending, with zeros made exact where proved."""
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
    matrix = _paid_for_elimination(work, to_matrix(value.embedded()))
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
