"""Eigenvalues of symmetric matrices: all of them, the leading ones, or which are rounding."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.linalg

from conjsearch.data.resources import own_threads, with_progress

EPSILON = float(np.finfo(float).eps)
SINGLE = 2.0**-23
RESOLUTIONS = {"float32": SINGLE, "float16": 2.0**-10, "bfloat16": 2.0**-7}
# Eigenvalues within this ratio of the largest come out of LAPACK with about eleven digits.
WELL_RESOLVED = 1e-5

_BANDED_FROM = 2000
_BANDWIDTH = 48
_STRIPE = 240
_DENSE_UP_TO = 64

Eigenpairs = tuple[np.ndarray, np.ndarray]


def noise_level(values: np.ndarray, size: int) -> float:
    """What rounding can make of a zero eigenvalue. `values` descend."""
    return max(size, 4) * EPSILON * float(values[0])


def entry_tolerance(resolution: float) -> float:
    """For one entry of Z. Any matrix may once have been computed in single precision."""
    return max(32 * SINGLE, 3 * resolution)


def is_noise(xp: Any, ascending: Any, slack: Any, for_rank: bool) -> Any:
    """Which eigenvalues of a rounded PSD matrix stand for zeros. `xp` is NumPy or JAX's.

    Rounding scatters zeros to both sides, so the negative ones show how much of the smallest
    positive ones is noise. Thousands of tiny eigenvalues with no negative ones to match are real,
    and in a nearly collapsed batch they decide the score. `slack` is what one zero can become.
    A count of the rest needs a margin, which a sum is better without.
    """
    matched = -xp.sum(xp.minimum(ascending, 0)) * (2 if for_rank else 1)
    small = ascending <= xp.maximum(slack, -2 * ascending[0])
    return small & (xp.cumsum(xp.maximum(ascending, 0)) <= matched + slack)


def eigenvalues(matrix: np.ndarray) -> np.ndarray:
    """Descending. Reads the upper triangle of a C-ordered matrix, and overwrites the matrix."""
    if len(matrix) < _BANDED_FROM:
        return scipy.linalg.eigvalsh(matrix.T, overwrite_a=True, check_finite=False)[::-1]
    with own_threads() as pool:
        band = to_band(matrix, _BANDWIDTH, _STRIPE, pool.map)
        return scipy.linalg.eigvals_banded(band, lower=True, check_finite=False)[::-1]


def to_band(matrix: np.ndarray, width: int, stripe: int, each: Callable = map) -> np.ndarray:
    """An orthogonally similar band matrix, in LAPACK's lower band storage.

    LAPACK's reduction to tridiagonal form reads the whole matrix once per column, so it waits on
    memory. Block Householder reflections down to a band need matrix products alone.
    """
    size = len(matrix)
    for start in range(0, size, stripe):
        block = matrix[start : start + stripe, start : start + stripe]
        block[:] = np.triu(block) + np.triu(block, 1).T
    steps = range(width, size - 1, width)
    for first in with_progress("eigenvalues", steps, [(size - step) ** 2 for step in steps]):
        rest, panel = matrix[first:, first:], matrix[first - width : first, first:]
        # Stripes keep their place in the whole matrix, so their diagonal blocks stay symmetric.
        edges = [0, *range(stripe - first % stripe, len(rest), stripe), len(rest)]
        _reflect(panel, rest, edges, each)
    return np.array([np.pad(matrix.diagonal(offset), (0, offset)) for offset in range(width + 1)])


def _reflect(panel: np.ndarray, rest: np.ndarray, edges: list[int], each: Callable) -> None:
    """Make the panel triangular, and apply the same reflections to both sides of the rest."""
    count = min(panel.shape)
    # The product of the reflections is I − Vᵀ T V, for the reflectors V and the factor T.
    packed, factor, _ = scipy.linalg.lapack.dgeqrt(count, panel.T)
    panel[:, :count] = np.tril(packed.T[:, :count])
    reflectors = np.triu(packed.T[:count], 1) + np.eye(count, len(rest))
    scaled = factor.T @ reflectors

    def multiply(low: int, high: int) -> np.ndarray:
        from_above = scaled[:, :low] @ rest[:low, low:high]
        return from_above + scaled[:, low:] @ rest[low:high, low:].T

    image = np.hstack(list(each(multiply, edges[:-1], edges[1:])))
    image -= (image @ scaled.T / 2) @ reflectors
    left, right = np.vstack([reflectors, image]), np.vstack([image, reflectors])

    def update(low: int, high: int) -> None:
        rest[low:high, low:] -= left[:, low:high].T @ right[:, low:]

    list(each(update, edges[:-1], edges[1:]))


def leading(times: Callable[[np.ndarray], np.ndarray], root: np.ndarray, count: int) -> Eigenpairs:
    """The largest eigenvalues of diag(root) Z diag(root) and their vectors, from products Z V."""
    size, column = len(root), root[:, None]
    if size <= max(_DENSE_UP_TO, 3 * count):
        values, vectors = np.linalg.eigh(column * times(np.diag(root)))
        return _largest(values, vectors, count)
    from scipy.sparse.linalg import LinearOperator, eigsh

    random = np.random.default_rng(0)

    def weighted(vector: np.ndarray) -> np.ndarray:
        return column * times(column * vector)

    def lanczos(apply: Callable[[np.ndarray], np.ndarray], wanted: int) -> Eigenpairs:
        operator = LinearOperator((size, size), lambda v: apply(v.reshape(size, 1)), dtype=float)
        # Near the top eigenvector of a nonnegative Z, and orthogonal to none.
        start = root + random.standard_normal(size) / (8 * size**0.5)
        found, directions = eigsh(operator, wanted, which="LA", v0=start, tol=1e-11)
        return _largest(found, directions, wanted)

    def remainder(vector: np.ndarray) -> np.ndarray:
        """Without what has been found, and shifted so that the tolerance is an absolute one."""
        return weighted(vector) - (vectors * values) @ (vectors.T @ vector) + values[0] * vector

    values, vectors = lanczos(weighted, count)
    # One run of Lanczos can miss copies of a repeated eigenvalue, as equal clusters produce.
    for _ in range(count - 1):
        shifted, vector = lanczos(remainder, 1)
        missed = shifted - values[0]
        if missed[0] <= values[-1] + 1e-10 * values[0]:
            break
        values, vectors = _largest(np.append(values, missed), np.hstack([vectors, vector]), count)
    return values, vectors


def _largest(values: np.ndarray, vectors: np.ndarray, count: int) -> Eigenpairs:
    order = np.argsort(-values)[:count]
    return values[order], vectors[:, order]


def row_blocks(rows: np.ndarray, width: int) -> Iterator[np.ndarray]:
    """Runs of `rows` whose entries fit in a cache, yet are enough for a fast matrix product."""
    step = max(256, min(width, 4096), (1 << 17) // width)
    return (rows[start : start + step] for start in range(0, len(rows), step))


def gram_eigenvalues(factor: Callable, width: int, weights: np.ndarray) -> np.ndarray:
    """Those of Fᵀ diag(weights) F, descending, however small a weight is. `factor` gives rows of F.

    Pivoted QR, heaviest rows first, keeps the digits of small eigenvalues, which FᵀF would lose.
    """
    kept = np.empty((0, width))
    for rows in row_blocks(np.argsort(-weights, kind="stable"), width):
        block = factor(rows) * np.sqrt(weights[rows, None])
        upper, order = scipy.linalg.qr(np.vstack([kept, block]), mode="r", pivoting=True)
        kept = upper[:width, np.argsort(order)]
    return scipy.linalg.svdvals(upper[:width].T) ** 2
