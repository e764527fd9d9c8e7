"""Quick proofs that a large rational matrix is semidefinite, or of low rank.

Each guesses, in floats or modulo a prime, and then checks its guess exactly. A wrong guess proves
nothing either way, and `membership` goes on to its slower tests, which always decide.
"""

import numpy as np
from flint import fmpz_mat, nmod_mat

from proofs_check.exact.scalars import ZERO
from proofs_check.exact.values import common_height, to_array, to_matrix
from proofs_check.exact.work import Work

_PRIME = 2**61 - 1
_KEPT_BITS = 120  # of each entry, against the diagonal
_BASIS_BITS = 60
# Each change of basis takes about twelve digits off the condition number.
_CHANGES_OF_BASIS = 3


def proves_definite(work: Work, matrix: np.ndarray) -> bool:
    """Of a symmetric A. It is definite if Xᵀ B X is, for a square X and some B <= A."""
    n = len(matrix)
    for changes in range(_CHANGES_OF_BASIS + 1):
        if not (matrix.diagonal() > 0).all():
            return False
        lower = _integers_below(work, matrix)
        sums = np.abs(lower).sum(axis=1)
        if (2 * lower.diagonal() > sums).all():
            return True  # by Gershgorin's theorem
        if changes == _CHANGES_OF_BASIS or sums.max() > n << (_KEPT_BITS + 2):
            break
        work.spend(2 * n**3, _KEPT_BITS, native=True)
        values, vectors = np.linalg.eigh(lower.astype(float))
        if values[0] < -1e-13 * values[-1]:
            break
        guess = vectors / np.sqrt(np.maximum(values, 1e-15 * values[-1]))
        guess *= 2.0**_BASIS_BITS / np.abs(guess).max()
        basis = fmpz_mat(guess.astype(np.int64).tolist())
        matrix = to_array(basis.transpose() * fmpz_mat(lower.tolist()) * basis)
    return False


def _integers_below(work: Work, matrix: np.ndarray) -> np.ndarray:
    """Integers B <= D A D, where the diagonal D of powers of 2 evens out the diagonal of A.

    Rounding each entry down moves the eigenvalues by less than n, so n I is taken off.
    """
    n = len(matrix)
    ratios = [[(int(x.numerator), int(x.denominator)) for x in row] for row in matrix.tolist()]
    work.spend(4 * n * n, max(max(p.bit_length(), q.bit_length()) for r in ratios for p, q in r))
    sizes = [row[i][0].bit_length() - row[i][1].bit_length() for i, row in enumerate(ratios)]
    shifts = [(_KEPT_BITS - size) // 2 for size in sizes]
    rows = [
        [
            (p << (s + t)) // q if s + t >= 0 else p // (q << -(s + t))
            for t, (p, q) in zip(shifts, row, strict=True)
        ]
        for s, row in zip(shifts, ratios, strict=True)
    ]
    lower = np.array(rows, dtype=object)
    lower[np.diag_indices(n)] -= n
    return lower


def proves_semidefinite(work: Work, matrix: np.ndarray, rank: int | None = None) -> bool:
    """Of a symmetric A, with at most that rank. If A = A[:, P] X, then A = Xᵀ A[P, P] X."""
    basis = spanning_columns(work, matrix)
    if basis is None or (rank is not None and len(basis) > rank):
        return False
    return not basis or proves_definite(work, matrix[np.ix_(basis, basis)])


def spanning_columns(work: Work, matrix: np.ndarray) -> list[int] | None:
    """Few columns of which every other is proved to be a combination, or None."""
    m, n = matrix.shape
    work.spend(m * n * min(m, n), native=True)
    work.spend(2 * m * n, max(x.height_bits() for x in matrix.flat))
    residues = [int(x.p) * pow(int(x.q % _PRIME) or 1, -1, _PRIME) % _PRIME for x in matrix.flat]
    image = nmod_mat(m, n, residues, _PRIME)
    columns = _pivots(image)
    if len(columns) == n:
        return columns
    rows = _pivots(image.transpose())
    # Columns of zeros are combinations of any others, and rows of zeros agree with any.
    nonzero = matrix != ZERO
    other_columns = np.setdiff1d(np.flatnonzero(nonzero.any(axis=0)), columns)
    other_rows = np.setdiff1d(np.flatnonzero(nonzero.any(axis=1)), rows)
    if not other_columns.size:
        return columns
    if not columns:
        return None

    r = len(columns)
    longest = r * max(_line_heights(work, matrix[rows]))
    work.store(r * len(other_columns), longest)
    # Flint solves and multiplies one word of the result at a time.
    words = 1 + longest // 64
    work.spend(r * (r + len(other_rows)) * len(other_columns) * words, native=True)
    work.spend(m * len(other_columns), longest, native=True)
    try:
        pivotal = to_matrix(matrix[np.ix_(rows, columns)])
        weights = pivotal.solve(to_matrix(matrix[rows][:, other_columns]))
    except ZeroDivisionError:
        return None
    if other_rows.size:
        below = matrix[other_rows][:, columns]
        work.spend(below.size * len(other_columns), max(_line_heights(work, below)), native=True)
        if to_matrix(below) * weights != to_matrix(matrix[np.ix_(other_rows, other_columns)]):
            return None
    return columns


def _pivots(image: nmod_mat) -> list[int]:
    echelon, rank = image.rref()
    pivots, column = [], 0
    for row in range(rank):
        while echelon[row, column] == 0:
            column += 1
        pivots.append(column)
    return pivots


def _line_heights(work: Work, matrix: np.ndarray) -> list[int]:
    return [common_height(work, row, 2**24) for row in matrix.tolist()]
