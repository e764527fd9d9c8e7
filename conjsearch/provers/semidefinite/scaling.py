"""The equations in floats, in units that make their coefficients alike in size."""

from functools import cache
from math import log2, log10

import numpy as np
from flint import fmpz_mat
from scipy import sparse

from conjsearch.provers.semidefinite.faces import Face, Sparse, equations, unknowns
from conjsearch.provers.semidefinite.limits import afford


def _terms(rows: list[Sparse]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row and column of each coefficient, and its logarithm: it may be too large a float."""
    row = np.repeat(np.arange(len(rows)), [len(r) for r in rows])
    column = np.array([c for r in rows for c in r], dtype=int)
    return row, column, np.array([log2(abs(v)) for r in rows for v in r.values()])


def balanced(face: Face) -> Face:
    """Fit the coefficients' logarithms by least squares, which undoes any change of units.

    Within a block, rows are rescaled only by powers of ten, and only if they differ widely: other
    factors would spoil the simple fractions of a kernel.
    """
    starts = np.cumsum([0] + [block.size for block in face])
    b, i, j = np.array(unknowns(face)).T
    left, right = starts[b] + i, starts[b] + j
    row, column, logs = _terms(equations(face))

    def gradient(values: np.ndarray) -> np.ndarray:
        errors = values - (np.bincount(row, values) / np.bincount(row))[row]
        totals = np.bincount(column, errors, len(b))
        return np.bincount(left, totals, starts[-1]) + np.bincount(right, totals, starts[-1])

    fit = np.zeros(starts[-1])
    residual = step = -gradient(logs - (i != j)[column])
    for _ in range(300):  # conjugate gradients
        if (length := residual @ residual) < 1e-6:
            break
        image = gradient((step[left] + step[right])[column])
        fit = fit + length / (step @ image) * step
        residual = residual - length / (step @ image) * image
        step = residual + (residual @ residual) / length * step
    result = []
    for block, part in zip(face, np.split(fit, starts[1:-1]), strict=True):
        if block.size > 1 and np.ptp(part) > 4:
            decades = np.round((part - part.min()) * log10(2))
            block = block.within([{k: 10 ** int(d)} for k, d in enumerate(decades)], [])
            part = part - decades * log2(10)
        unit = round(part.sum() / block.size)
        result.append(block._replace(exponents=[unit] * block.size, unit=unit))
    return result


def shifts(face: Face) -> list[int]:
    """The exponent of each unknown."""
    return [face[b].exponents[i] + face[b].exponents[j] for b, i, j in unknowns(face)]


def stretches(face: Face) -> np.ndarray:
    """What `pack` multiplies each unknown by."""
    return np.concatenate([_triangle(block.size)[2] for block in face])


def in_floats(face: Face, rows: list[Sparse]) -> sparse.csr_array:
    """The equations in `pack`ed X, each of length 1."""
    row, column, logs = _terms(rows)
    logs += np.array(shifts(face))[column]
    largest = np.full(len(rows), -np.inf)
    np.maximum.at(largest, row, logs)
    values = np.array([1.0 if v > 0 else -1.0 for r in rows for v in r.values()])
    values *= np.exp2(logs - largest[row]) / stretches(face)[column]
    values /= np.sqrt(np.bincount(row, values**2))[row]
    return sparse.csr_array((values, (row, column)), shape=(len(rows), len(unknowns(face))))


def orthonormal(
    face: Face, rows: list[Sparse], matrix: sparse.csr_array, deadline: float
) -> sparse.csr_array:
    """A basis of independent equations, accurate however nearly dependent they are.

    Floats find a rotation that separates them by 15 digits, and it is applied exactly.
    """
    rotation, values, basis = np.linalg.svd(matrix.toarray(), full_matrices=False)
    if values[-1] > 1e-4:
        return sparse.csr_array(basis)
    exponents = shifts(face)
    least = min(exponents)
    whole = fmpz_mat(*matrix.shape)
    for r, row in enumerate(rows):
        for column, value in row.items():
            whole[r, column] = value << exponents[column] - least
    while True:
        afford(deadline)
        floats, bits = leading_digits(whole)
        rotation, values, basis = np.linalg.svd(floats / stretches(face), full_matrices=False)
        if values[-1] > 1e-4:
            return sparse.csr_array(basis)
        whole = whole_numbers(rotation.T, (bits.max() - bits + 55).tolist()) * whole


def leading_digits(whole: fmpz_mat) -> tuple[np.ndarray, np.ndarray]:
    """Each row over a power of two that brings it below 1, and the powers' exponents."""
    floats, bits = [], []
    for row in whole.tolist():
        bits.append(max(max(row), -min(row)).bit_length())
        excess = max(bits[-1] - 1000, 0)  # which floats could not hold
        digits = np.fromiter(map(int, (v >> excess for v in row) if excess else row), float)
        floats.append(np.ldexp(digits, excess - bits[-1]))
    return np.array(floats), np.array(bits)


def whole_numbers(floats: np.ndarray, bits: list[int]) -> fmpz_mat:
    """Each column times 2 to the power of its `bits`, rounded."""
    rows = (floats * 2.0**60).tolist()
    return fmpz_mat([[int(v) << b >> 60 for v, b in zip(row, bits, strict=True)] for row in rows])


@cache
def _triangle(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    i, j = np.tril_indices(size)
    return i, j, np.where(i == j, 1, np.sqrt(2))


def pack(matrices: list[np.ndarray]) -> np.ndarray:
    """Symmetric matrices as one vector, with the same sum of squares."""
    triangles = (_triangle(len(matrix)) for matrix in matrices)
    return np.concatenate([x[i, j] * s for x, (i, j, s) in zip(matrices, triangles, strict=True)])


def unpack(vector: np.ndarray, sizes: list[int]) -> list[np.ndarray]:
    matrices, start = [], 0
    for size in sizes:
        i, j, stretch = _triangle(size)
        matrices.append(np.empty((size, size)))
        matrices[-1][i, j] = matrices[-1][j, i] = vector[start : start + len(i)] / stretch
        start += len(i)
    return matrices


def least_eigenvalue(matrices: list[np.ndarray]) -> float:
    return min(np.linalg.eigvalsh(x)[0] if len(x) > 1 else x[0, 0] for x in matrices)
