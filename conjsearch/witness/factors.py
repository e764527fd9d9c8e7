"""Matrices as products of rational factors, which makes rank and semidefiniteness exact."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from conjsearch.witness.arrays import (
    ZERO,
    adjoint,
    identity,
    length,
    partwise,
    product,
    scaled,
    stack,
)
from conjsearch.witness.interruptions import TooLong
from conjsearch.witness.lattices import Lattice
from conjsearch.witness.spheres import isometry, unit_rows
from proofs_check.certificate import MAX_FILE_BYTES
from proofs_check.domains import Constraint, Domain
from proofs_check.exact import Exact

# Per row of the matrix: the share of a diagonal entry that elimination leaves through rounding.
ROUNDING = 8 * np.finfo(float).eps


def factorise(matrices: np.ndarray, rank: int | None = None, cutoff: float = 0.0) -> np.ndarray:
    """Pivoted Cholesky factors of a stack of PSD matrices, padded with zeros to one width.

    A pivot counts as 0 when it is below `cutoff` times the largest, or is rounding error
    against its own diagonal entry. So a graded matrix keeps its tiny eigenvalues.
    """
    size = matrices.shape[-1]
    factors = np.zeros_like(matrices)
    width = 1
    for index in np.ndindex(matrices.shape[:-2]):
        rest = matrices[index].copy()
        diagonal = rest.diagonal().real
        floor = np.maximum(size * ROUNDING * np.abs(diagonal), cutoff * diagonal.max())
        for column in range(rank or size):
            pivots = np.where(rest.diagonal().real > floor, rest.diagonal().real, 0)
            pivot = np.argmax(pivots)
            if pivots[pivot] == 0:
                break
            vector = rest[:, pivot] / math.sqrt(pivots[pivot])
            vector[pivot] = vector[pivot].real
            factors[index][:, column] = vector
            rest -= np.outer(vector, vector.conj())
            rest[pivot] = rest[:, pivot] = 0
            width = max(width, column + 1)
    return factors[..., :width]


def square(factors: np.ndarray) -> np.ndarray:
    return factors @ factors.conj().swapaxes(-1, -2)


def round_factor(domain: Domain, factor: np.ndarray, lattice: Lattice, push: float) -> Exact:
    """One member of a PSD domain, from a factor first moved `push` lattice steps inwards."""
    constraints = domain.constraints
    if Constraint.SUM_TO_IDENTITY in constraints:
        return _resolution_of_identity(factor, lattice)
    if Constraint.UNIT_DIAGONAL in constraints:
        height = lattice.for_spheres(2)
        step = lattice.step(1.0) if height is None else height**-0.5
        return _gram(unit_rows(_inwards(domain, factor, push * step), lattice, 2))

    weight, roots = lattice.for_factors()
    factor = factor / math.sqrt(weight)
    size = float(np.abs(factor).max()) or 1.0
    rounded = roots.round(_inwards(domain, factor, push * roots.step(size) / size))
    matrix = _gram(rounded)
    if Constraint.DEFINITE in constraints and (push or factor.shape[1] < len(factor)):
        lifts = [lattice.nearest(lattice.step(float(x * weight))) for x in matrix.re.diagonal()]
        matrix.re[np.diag_indices(len(factor))] += [(x or lattice.least) / weight for x in lifts]
    if Constraint.UNIT_TRACE in constraints:
        weight = 1 / (matrix.re.trace() or Fraction(1))
    return matrix if weight == 1 else scaled(matrix, weight)


def round_low_rank(domain: Domain, matrix: np.ndarray, lattice: Lattice, push: float) -> Exact:
    """A matrix of bounded rank and any sign, as the product of two rounded factors."""
    weight, roots = lattice.for_factors()
    matrix = matrix / float(weight)
    if Constraint.HERMITIAN in domain.constraints:
        values, vectors = np.linalg.eigh(matrix)
        kept = np.argsort(-np.abs(values))[: domain.rank]
        left = roots.round(vectors[:, kept] * np.sqrt(np.abs(values[kept])))
        signs = np.sign(values[kept]).astype(int).astype(object)
        right = adjoint(partwise(lambda part: part * signs, left))
    else:
        columns, rows = [], []
        for _ in range(domain.rank or 0):
            i, j = np.unravel_index(np.argmax(np.abs(matrix)), matrix.shape)
            pivot = matrix[i, j] or 1.0
            columns.append(matrix[:, j] / pivot * math.sqrt(abs(pivot)))
            rows.append(matrix[i] / math.sqrt(abs(pivot)))
            matrix = matrix - np.outer(columns[-1], rows[-1])
            matrix[i] = matrix[:, j] = 0
        left, right = roots.round(np.transpose(columns)), roots.round(np.array(rows))
    return scaled(product(left, right), weight)


def _gram(factor: Exact) -> Exact:
    return product(factor, adjoint(factor))


def _inwards(domain: Domain, factor: np.ndarray, share: float) -> np.ndarray:
    if share and Constraint.NONNEGATIVE in domain.constraints:
        # The sum of the rows' directions makes an acute angle with each of them.
        lengths = np.linalg.norm(factor, axis=1, keepdims=True)
        middle = (factor / np.where(lengths > 0, lengths, 1)).sum(axis=0)
        factor = factor + share * lengths * middle / (np.linalg.norm(middle) or 1.0)
    if Constraint.BELOW_IDENTITY in domain.constraints:
        factor = factor / (1 + share)
    return factor


def _resolution_of_identity(factors: np.ndarray, lattice: Lattice) -> Exact:
    """Σ Fᵢ Fᵢᴴ = I says that the Fᵢᴴ, one above another, form an isometry."""
    count, size, width = factors.shape
    if count * width < size:
        return stack([scaled(identity(size, np.iscomplexobj(factors)), ZERO)] * count)
    tall = isometry(factors.conj().swapaxes(1, 2).reshape(count * width, size), lattice, 2)
    # Each of the count · size² entries has twice the digits of one of these.
    if 2 * length(tall) * size / width > MAX_FILE_BYTES:
        raise TooLong
    wide = adjoint(tall)
    return stack(
        _gram(partwise(lambda part, at=at: part[:, at : at + width], wide))
        for at in range(0, count * width, width)
    )
