"""Rational unit vectors and isometries. Both are dense in their real counterparts."""

import math

import numpy as np

from conjsearch.sets import rationals
from conjsearch.sets.floats import NOISE, adjoint, nearest_isometry, without_tiny
from conjsearch.sets.lattices import Lattice, Multiples
from conjsearch.sets.rationals import partwise, product, take
from proofs_check.certificate import MAX_FILE_BYTES
from proofs_check.certificates.parts import MAX_DIGITS
from proofs_check.exact import Exact

# No dense isometry beyond these sizes is short, and reflections would take too long.
MOST_COLUMNS, MOST_ROWS = 6, 40


def unit_vector(vector: np.ndarray, lattice: Lattice, depth: int) -> Exact:
    """A rational unit vector near the direction of `vector`, with its zeros and signs.

    It rounds the stereographic projection from the pole opposite the largest coordinate.
    """
    real = np.concatenate([vector.real, vector.imag]) if np.iscomplexobj(vector) else vector
    pole = int(np.argmax(np.abs(real)))
    projected = real / ((np.linalg.norm(real) + abs(real[pole])) or 1.0)
    projected[pole] = 0
    if (height := lattice.for_spheres(depth)) is not None:
        lattice = Multiples(_best_denominator(projected, height))
    plane = lattice.round(projected).re
    square = plane @ plane
    unit = plane * (2 / (1 + square))
    unit[pole] = abs(1 - square) / (1 + square) * (-1 if real[pole] < 0 else 1)
    return Exact(*unit.reshape(-1, len(vector)))


def _best_denominator(projected: np.ndarray, height: int) -> int:
    """The one that rounds best, among those whose unit vector has a denominator within `height`.

    The point k / n of the plane is (2nk, n² - |k|²) / (n² + |k|²), which often cancels down.
    """
    if height > 10**4:
        return math.isqrt(height // 2)
    n = np.arange(1, min(2 * height, 200) + 1)
    k = np.rint(n[:, None] * projected).astype(int)
    total = n * n + (k * k).sum(axis=1)
    common = np.gcd(np.gcd(2 * n * np.gcd.reduce(k, axis=1), 2 * n * n), total)
    errors = np.linalg.norm(k / n[:, None] - projected, axis=1)
    return int(n[np.argmin(np.where(total // common <= height, errors, np.inf))])


def unit_rows(matrix: np.ndarray, lattice: Lattice, depth: int = 1) -> Exact:
    return rationals.stack(unit_vector(row, lattice, depth) for row in matrix)


def isometry(matrix: np.ndarray, lattice: Lattice, depth: int = 1) -> Exact:
    """A rational V with VᴴV = I near `matrix`, with its zero rows."""
    rows, columns = matrix.shape
    is_small = columns <= MOST_COLUMNS and rows <= MOST_ROWS
    if columns == 1:
        return take(unit_vector(matrix[:, 0], lattice, depth), np.s_[:, None])
    # Reflections keep the zeros of a column, and are the shorter way for a tall matrix.
    if is_small and (rows > columns or not matrix.all()):
        return _by_reflections(matrix, lattice, depth)
    return _by_cayley(matrix, lattice, depth)


def kraus_operators(stack: np.ndarray, lattice: Lattice) -> Exact:
    """Matrices that form an isometry, one above another."""
    is_used, (rows, columns) = stack.any(axis=(1, 2)), stack.shape[1:]
    tall, step = stack[is_used].reshape(-1, columns), lattice.step(1.0)
    if step < 1e-5 and columns > 2:  # the digits of reflections double with every column
        rounded = _by_cayley(tall, lattice, 1)
    elif step > 1e-3 and (columns > MOST_COLUMNS or len(tall) > MOST_ROWS):
        rounded = Multiples(1).round(_signed_permutation(tall))  # no other is short
    else:
        rounded = isometry(tall, lattice)
    result = Exact(*np.full((len(rationals.parts(rounded)), *stack.shape), rationals.ZERO))
    for whole, part in zip(rationals.parts(result), rationals.parts(rounded), strict=True):
        whole[is_used] = part.reshape(-1, rows, columns)
    return result


def _by_reflections(matrix: np.ndarray, lattice: Lattice, depth: int) -> Exact:
    """Each column is a rational unit vector in a rational basis of what the earlier ones leave."""
    used = np.any(matrix != 0, axis=1)
    used |= np.count_nonzero(used) < matrix.shape[1]
    basis = Multiples(1).round(np.eye(len(matrix), dtype=matrix.dtype)[:, used])
    # The last column of a real square matrix is forced, and adds no digits.
    depth *= max(1, min(matrix.shape[1], basis.shape[1] - np.isrealobj(matrix)))
    columns = []
    for column in matrix.T:
        local = without_tiny(adjoint(rationals.to_floats(basis)) @ column, 1e-16)
        unit = take(unit_vector(local, lattice, depth), np.s_[:, None])
        columns.append(product(basis, unit))
        basis = _complement(basis, unit)
    return partwise(lambda *group: np.hstack(group), *columns)


def _complement(basis: Exact, unit: Exact) -> Exact:
    """An orthonormal basis of what `basis @ unit` leaves of the span of `basis`."""
    pivot = int(np.argmax(np.abs(rationals.to_floats(unit))))
    sign = -1 if unit.re[pivot, 0] < 0 else 1
    # With w = u ± e, the reflection I - w wᴴ / (1 ± ū[pivot]) is unitary and takes e to ∓u.
    mirror = partwise(np.copy, unit)
    mirror.re[pivot] += sign
    corner = rationals.adjoint(partwise(lambda part: sign * part[[pivot]], mirror))
    change = product(product(basis, mirror), rationals.solve(corner, rationals.adjoint(mirror)))
    return partwise(lambda old, new: np.delete(old - new, pivot, axis=1), basis, change)


def _by_cayley(matrix: np.ndarray, lattice: Lattice, depth: int) -> Exact:
    """By Cayley's transform.

    Let E be a signed permutation, G agree with it on its nonzero rows, and S be skew. Then
    2G (GᴴG + S)⁻¹ - E has orthonormal columns. Every isometry is such: G and S are rounded.
    """
    matrix = nearest_isometry(matrix)
    signs = _signed_permutation(matrix)
    half = np.linalg.inv(np.eye(matrix.shape[1]) + adjoint(signs) @ matrix)
    below = np.where(signs.any(axis=1, keepdims=True), 0, matrix @ half)
    # Digits multiply from column to column, so none are spent on rounding error.
    skew, below = (part * (np.abs(part) > NOISE) for part in (half - adjoint(half), below))
    e, g, s = map(_lattice_for(skew, below, lattice, depth).round, (signs, signs + below, skew))
    g = rationals.adjoint(g)
    quotient = rationals.solve(partwise(np.subtract, rationals.square(g), s), g)
    return partwise(lambda a, b: 2 * a - b, rationals.adjoint(quotient), e)


def _signed_permutation(matrix: np.ndarray) -> np.ndarray:
    """A power of i in each column, placed so that the transform is well conditioned.

    This is elimination on the matrix plus the signed permutation, which is chosen on the way.
    """
    rest, signs = matrix.copy(), np.zeros_like(matrix)
    for _ in range(rest.shape[1]):
        i, j = np.unravel_index(np.argmax(np.abs(rest)), rest.shape)
        x = rest[i, j]
        signs[i, j] = np.sign(x.real) if abs(x.real) >= abs(x.imag) else 1j * np.sign(x.imag)
        rest -= np.outer(rest[:, j] / (x + signs[i, j]), rest[i])
        rest[i] = rest[:, j] = 0
    return signs


def _lattice_for(skew: np.ndarray, below: np.ndarray, lattice: Lattice, depth: int) -> Lattice:
    """For S and G - E. The determinant of GᴴG + S, cleared of fractions, is V's denominator."""
    steps, parts = max(1, round(1 / max(lattice.step(1.0), 1e-15))), 1 + np.iscomplexobj(skew)
    skew, below = (np.round(part * steps) / steps for part in (skew, below))
    columns = int(np.count_nonzero(skew.any(axis=0) | below.any(axis=0)))  # that differ from E's
    rows = columns + int(np.count_nonzero(below.any(axis=1)))
    degree = max(2, parts * min(rows, 2 * columns) // 2 * 2)  # of that determinant, in the steps
    if len(skew) <= MOST_COLUMNS and len(below) <= MOST_ROWS:
        height = lattice.for_spheres(depth * degree)
        return lattice if height is None else Multiples(height)
    size = np.linalg.slogdet(np.eye(len(skew)) + skew + adjoint(below) @ below)[1] / math.log(10)
    digits = parts * size + degree * math.log10(steps)
    if digits > MAX_DIGITS or 2 * digits * rows * columns * parts > 0.8 * MAX_FILE_BYTES:
        raise rationals.TooLong
    return Multiples(steps)
