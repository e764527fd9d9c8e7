"""Proving a guess at the eigenvalues and eigenvectors of a real symmetric matrix."""

from typing import NamedTuple

from flint import arb, arb_mat, fmpq, fmpq_mat

from proofs_check.exact import eigenvectors
from proofs_check.exact.scalars import ZERO, Real, may_equal, plus_or_minus
from proofs_check.exact.values import (
    Value,
    common_height,
    height_for_elimination,
    identity,
    paid_for_elimination,
    to_matrix,
)
from proofs_check.exact.work import Work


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
    heights = {c: height_for_elimination(work, matrix - one * c) for c in sorted(candidates)}
    heights = {c: height for c, height in heights.items() if height <= 16 * work.max_height}
    cost = sum(work.cost(n**3 // 2, height, native=True) for height in heights.values())
    if work.steps + cost > work.max_steps:
        return  # most verdicts need none of this
    for candidate in heights:
        places = [k for k, x in enumerate(enclosures) if may_equal(x, candidate)]
        if n - paid_for_elimination(work, matrix - one * candidate).rank() == len(places):
            for k in places:
                enclosures[k] = candidate


def rational_within(enclosure: arb, matrix: fmpq_mat) -> fmpq | None:
    """The one rational in `enclosure` that could be an eigenvalue of `matrix`, if there is one."""
    denominator = matrix.numer_denom()[1]
    scaled = enclosure * denominator
    numerator = scaled.unique_fmpz() if scaled.rad() < 2**-10 else None
    return None if numerator is None else fmpq(numerator, denominator)
