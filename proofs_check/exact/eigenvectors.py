"""Guessing the eigenvectors of a symmetric matrix to any precision.

Nothing here is trusted: `decomposition` measures the residual of whatever comes back, so a bad
guess costs accuracy and never soundness.
"""

from itertools import pairwise

import numpy as np
from flint import arb, arb_mat

from proofs_check.exact.work import Work

# The last bits of the working precision are left to rounding.
_SPARE_BITS = 24
_FLOAT_BITS = 40
# Eigenvalues this many times further apart than they are coupled can be corrected to first order.
_SEPARATION = 2**20


def guess(work: Work, matrix: arb_mat) -> tuple[list[arb], arb_mat]:
    """Approximate eigenvalues, and nearly orthonormal eigenvectors as columns."""
    entries = matrix.mid().entries()
    n = matrix.nrows()
    values, vectors, scale = _float_eigh(entries, n)
    basis = arb_mat(n, n, vectors.ravel().tolist())
    if work.bits - _SPARE_BITS <= _FLOAT_BITS:
        return [scale * value for value in values.tolist()], basis
    accuracy = arb((1, _SPARE_BITS - work.bits))
    # Nothing is gained by resolving a matrix more finely than it is known.
    tolerance = max(scale * accuracy, *(x.rad() for x in matrix.entries()))
    matrix = ((matrix + matrix.transpose()) / 2).mid()
    for _ in range(n + 40):
        basis = _orthonormalise(work, basis, accuracy)
        work.spend(3 * n**3, native=True)
        work.spend(4 * n**2)
        rows = (basis.transpose() * matrix * basis).mid().tolist()
        centres = [rows[i][i] for i in range(n)]
        coupling = _coupling(rows, list(range(n)))
        if not coupling > tolerance:
            break
        basis = (basis * _correction(rows, centres, coupling)).mid()
    else:
        basis = _orthonormalise(work, basis, accuracy)
    return centres, basis


def _float_eigh(entries: list[arb], n: int) -> tuple[np.ndarray, np.ndarray, arb]:
    """Decompose the matrix over its largest entry, which may be beyond the range of floats."""
    scale = max(map(abs, entries))
    if not scale > 0:
        return np.zeros(n), np.eye(n), arb(1)
    values, vectors = np.linalg.eigh(np.array([float(x / scale) for x in entries]).reshape(n, n))
    return values, vectors, scale


def _orthonormalise(work: Work, basis: arb_mat, accuracy: arb) -> arb_mat:
    """Newton-Schulz steps, each of which squares the defect."""
    for _ in range(work.bits.bit_length()):
        work.spend(2 * basis.nrows() ** 3, native=True)
        defect = (basis.transpose() * basis - 1).mid()
        basis = (basis - basis * defect / 2).mid()
        size = max(map(abs, defect.entries()))
        if size * size < accuracy / 1024:
            break
    return basis


def _coupling(rows: list[list[arb]], indices: list[int]) -> arb:
    return max((abs(rows[i][j]) for i in indices for j in indices if j < i), default=arb(0))


def _correction(rows: list[list[arb]], centres: list[arb], coupling: arb) -> arb_mat:
    """A nearly orthogonal matrix that brings `rows` closer to diagonal."""
    n = len(rows)
    order = sorted(range(n), key=centres.__getitem__)
    clusters = [[order[0]]]
    for previous, index in pairwise(order):
        if centres[index] - centres[previous] > coupling * _SEPARATION:
            clusters.append([])
        clusters[-1].append(index)

    between, within = arb_mat(n, n, 1), arb_mat(n, n, 1)
    earlier: list[int] = []
    for cluster in clusters:
        for i in earlier:
            for j in cluster:
                between[i, j] = angle = (rows[i][j] / (centres[j] - centres[i])).mid()
                between[j, i] = -angle
        earlier += cluster
        if _coupling(rows, cluster) * 1024 > coupling:
            # Less its common part, a cluster is a problem that floats can resolve.
            shift = centres[cluster[0]]
            block = [(rows[i][j] - shift * (i == j)).mid() for i in cluster for j in cluster]
            for (i, j), entry in np.ndenumerate(_float_eigh(block, len(cluster))[1]):
                within[cluster[i], cluster[j]] = float(entry)
    return between * within
