"""The whole vectors that are orthogonal to a kernel, known exactly or in floats."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat
from scipy import linalg

from conjsearch.provers.semidefinite.faces import Sparse


def complement(kernel: Sequence[Sequence[int | fmpq]], exponents: np.ndarray) -> list[Sparse]:
    """A basis of short vectors, in the units of `exponents`."""
    echelon, rank = fmpq_mat([list(v) for v in kernel]).rref()
    rows = [[int(v) for v in row] for row in echelon.numer_denom()[0].tolist()[:rank]]
    size = len(exponents)
    weights = [1 << int(e) for e in exponents.max() - exponents]
    large = max(weights) * max((abs(v) for row in rows for v in row), default=1) << 20
    while True:
        reduced = _reduced(weights, [[large * v for v in row] for row in rows])
        basis = [_sparse(row, weights) for row in reduced if not any(row[size:])]
        if len(basis) == size - rank:
            return basis
        large *= large


def _reduced(weights: list[int], kernel: list[list[int]]) -> list[list[int]]:
    lattice = [
        [weight * (i == j) for j in range(len(weights))] + [row[i] for row in kernel]
        for i, weight in enumerate(weights)
    ]
    return [[int(v) for v in row] for row in fmpz_mat(lattice).lll().tolist()]


def _sparse(row: list[int], weights: list[int]) -> Sparse:
    return {i: row[i] // weight for i, weight in enumerate(weights) if row[i]}


def by_rounding(kernel: np.ndarray, exponents: np.ndarray, error: float) -> list[Sparse] | None:
    """If the echelon form of the rows of `kernel` is within `error` of simple fractions."""
    pivots = linalg.qr(kernel, mode="r", pivoting=True)[1][: len(kernel)]
    rows = []
    for pivot, row in zip(pivots, np.linalg.solve(kernel[:, pivots], kernel), strict=True):
        rows.append([fmpq()] * len(row))
        for i in np.flatnonzero(abs(row) > error):
            unit = Fraction(2) ** int(exponents[pivot] - exponents[i])
            limit = int((0.05 / error / unit) ** 0.5)
            guess = (Fraction(row[i]) * unit).limit_denominator(max(limit, 1))
            if abs(guess / unit - row[i]) > error:
                return None
            rows[-1][i] = fmpq(guess.numerator, guess.denominator)
    return complement(rows, exponents)


def by_lattice(kernel: np.ndarray, exponents: np.ndarray, error: float) -> list[Sparse] | None:
    """The relations that are far shorter than chance allows. The kernel may be irrational."""
    size = len(exponents)
    weights = [1 << int(e) for e in exponents.max() - exponents]
    rows = [[int(v / error * 256) * w for v, w in zip(row, weights, strict=True)] for row in kernel]
    reduced = _reduced([256 * w for w in weights], rows)
    lengths = abs(np.diag(np.linalg.qr(np.array(reduced, dtype=float).T, mode="r")))
    jumps = [lengths[k:].min() / lengths[:k].max() for k in range(1, size - len(kernel) + 1)]
    if max(jumps) < 8:
        return None
    return [_sparse(row, [256 * w for w in weights]) for row in reduced[: np.argmax(jumps) + 1]]
