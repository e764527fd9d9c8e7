"""The equations in floats, in units that make their coefficients alike in size."""

from math import log2
from typing import NamedTuple

import numpy as np
from scipy import sparse

from conjsearch.provers.semidefinite.faces import Face, Sparse, equations, unknowns


class ScaledSystem(NamedTuple):
    """Q[i, j] is 2 ** (e[i] + e[j]) * X[i, j], where e is the block's `exponents`.

    The floats' unknown is X's upper triangles, times sqrt(2) off the diagonal: see `pack`.
    """

    rows: list[Sparse]  # exact, in Q
    matrix: sparse.csr_array  # in X, with rows of length 1
    exponents: list[np.ndarray]
    shifts: np.ndarray  # e[i] + e[j] for each unknown

    @property
    def sizes(self) -> list[int]:
        return [len(e) for e in self.exponents]


def scaled(face: Face) -> ScaledSystem:
    """Fit the coefficients' logarithms by least squares, which undoes any change of units."""
    rows = equations(face)
    starts = np.cumsum([0] + [block.size for block in face])
    b, i, j = np.array(unknowns(face)).T
    left, right = starts[b] + i, starts[b] + j
    row = np.repeat(np.arange(len(rows)), [len(r) for r in rows])
    column = np.array([c for r in rows for c in r], dtype=int)
    signs = np.array([1.0 if v > 0 else -1.0 for r in rows for v in r.values()])
    logs = np.array([log2(abs(v)) for r in rows for v in r.values()]) - (i != j)[column]

    def centred(values: np.ndarray) -> np.ndarray:
        return values - (np.bincount(row, values) / np.bincount(row))[row]

    def gathered(values: np.ndarray) -> np.ndarray:
        totals = np.bincount(column, values, len(b))
        return np.bincount(left, totals, starts[-1]) + np.bincount(right, totals, starts[-1])

    # Conjugate gradients on the normal equations.
    fit = np.zeros(starts[-1])
    residual = step = -gathered(centred(logs))
    for _ in range(300):
        if (length := residual @ residual) < 1e-6:
            break
        image = gathered(centred((step[left] + step[right])[column]))
        fit = fit + length / (step @ image) * step
        residual = residual - length / (step @ image) * image
        step = residual + (residual @ residual) / length * step
    exponents = np.round(fit - np.median(fit)).astype(int)
    shifts = exponents[left] + exponents[right]
    logs = centred(logs + shifts[column] + (i != j)[column] / 2)
    values = signs * np.exp2(np.clip(logs, -400, 400))
    values /= np.sqrt(np.bincount(row, values**2))[row]
    matrix = sparse.csr_array((values, (row, column)), shape=(len(rows), len(b)))
    return ScaledSystem(rows, matrix, np.split(exponents, starts[1:-1]), shifts)


def pack(matrices: list[np.ndarray]) -> np.ndarray:
    """Symmetric matrices as one vector of the same length. Leading axes are kept."""
    parts = []
    for matrix in matrices:
        i, j = np.tril_indices(matrix.shape[-1])
        parts.append(matrix[..., i, j] * np.where(i == j, 1, np.sqrt(2)))
    return np.concatenate(parts, axis=-1)


def unpack(vector: np.ndarray, sizes: list[int]) -> list[np.ndarray]:
    matrices, start = [], 0
    for size in sizes:
        i, j = np.tril_indices(size)
        matrix = np.empty((*vector.shape[:-1], size, size))
        part = vector[..., start : start + len(i)] / np.where(i == j, 1, np.sqrt(2))
        matrix[..., i, j] = matrix[..., j, i] = part
        matrices.append(matrix)
        start += len(i)
    return matrices
