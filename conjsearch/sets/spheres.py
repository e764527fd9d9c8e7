"""Rational unit vectors and isometries. Both are dense in their real counterparts."""

import math
from fractions import Fraction

import numpy as np

from conjsearch.sets import rationals
from conjsearch.sets.floats import nearest_isometry, without_tiny
from conjsearch.sets.lattices import Lattice, Multiples
from conjsearch.sets.rationals import adjoint, identity, parts, partwise, product, stack, to_floats
from proofs_check.certificate import MAX_FILE_BYTES
from proofs_check.certificates.parts import MAX_DIGITS
from proofs_check.exact import Exact

# Reflections give the shorter entries, but beyond these sizes they take too long.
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
    return stack(unit_vector(row, lattice, depth) for row in matrix)


def isometry(matrix: np.ndarray, lattice: Lattice, depth: int = 1) -> Exact:
    """A rational V with VᴴV = I near `matrix`, with its zero rows.

    Each column is a rational unit vector in a rational basis of what the earlier ones leave.
    """
    if matrix.shape[1] > MOST_COLUMNS or len(matrix) > MOST_ROWS:
        return _cayley_isometry(matrix, lattice)
    used = np.any(matrix != 0, axis=1)
    if np.count_nonzero(used) < matrix.shape[1]:
        used[:] = True
    basis = rationals.take(identity(len(matrix), np.iscomplexobj(matrix)), np.s_[:, used])
    # The last column of a real square matrix is forced, and adds no digits.
    depth *= max(1, min(matrix.shape[1], basis.shape[1] - np.isrealobj(matrix)))
    columns = []
    for column in matrix.T:
        local = to_floats(basis).conj().T @ column
        # Digits multiply from column to column, so none are spent on rounding error.
        unit = unit_vector(without_tiny(local, 1e-16), lattice, depth)
        moved, basis = _split_off(basis, unit)
        columns.append(moved)
    return partwise(lambda *group: np.hstack(group), *columns)


def _split_off(basis: Exact, unit: Exact) -> tuple[Exact, Exact]:
    """`basis @ unit`, and an orthonormal basis of its complement within the span of `basis`."""
    floats = to_floats(unit)
    pivot = int(np.argmax(np.abs(floats)))
    sign = -1 if floats[pivot].real < 0 else 1
    column = rationals.take(unit, np.s_[:, None])
    # With w = u ± e, the reflection I - w wᴴ / (1 ± ū[pivot]) is unitary and takes e to ∓u.
    mirror = partwise(np.copy, column)
    mirror.re[pivot] += sign
    corner = [sign * part[pivot] for part in parts(mirror)]
    square = np.sum(np.square(corner))
    inverse = Exact(*(part[None] * (Fraction(1) / square) for part in corner))
    change = product(product(product(basis, mirror), inverse), adjoint(mirror))
    rest = partwise(lambda old, new: np.delete(old - new, pivot, axis=1), basis, change)
    return product(basis, column), rest


def _cayley_isometry(matrix: np.ndarray, lattice: Lattice) -> Exact:
    """Near `matrix`, with its zero rows. The coarsest lattice gives a signed permutation.

    If S is skew and M = I + S + BᴴB, then 2M⁻¹ - I above 2BM⁻¹ has orthonormal columns. Up to
    the order of its rows and the signs of its columns every isometry is such: S and B are rounded.
    """
    matrix = nearest_isometry(matrix)
    pivots, phases = _pivots(matrix)
    others = np.setdiff1d(np.arange(len(matrix)), pivots)
    turned = matrix * phases.conj()
    half = np.linalg.inv(np.eye(len(pivots)) + turned[pivots])
    steps = max(1, round(1 / max(lattice.step(1.0), 1e-15)))
    skew, below = (
        np.round(part * steps) / steps for part in (half - half.conj().T, turned[others] @ half)
    )
    _check_length(skew, below, steps)

    grid, eye = Multiples(steps), identity(len(pivots), np.iscomplexobj(matrix))
    s, b = grid.round(skew), grid.round(below)
    m = partwise(np.add, eye, s)
    if others.size:
        m = partwise(np.add, m, product(adjoint(b), b))
    twice = rationals.scaled(rationals.inverse(m), Fraction(2))
    blocks = [partwise(np.subtract, twice, eye), *([product(b, twice)] if others.size else [])]
    order = np.argsort(np.concatenate([pivots, others]))
    return _times(partwise(lambda *group: np.vstack(group)[order], *blocks), phases)


def _pivots(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column a row, and a power of i, that keep the transform well conditioned.

    This is elimination on the matrix plus a signed permutation that is chosen on the way.
    """
    rest = matrix.copy()
    pivots, phases = np.zeros(rest.shape[1], int), np.ones(rest.shape[1], rest.dtype)
    for _ in pivots:
        i, j = np.unravel_index(np.argmax(np.abs(rest)), rest.shape)
        x = rest[i, j]
        phase = np.sign(x.real) if abs(x.real) >= abs(x.imag) else 1j * np.sign(x.imag)
        pivots[j], phases[j] = i, phase
        rest -= np.outer(rest[:, j] / (x + phase), rest[i])
        rest[i] = rest[:, j] = 0
    return pivots, phases


def _check_length(skew: np.ndarray, below: np.ndarray, steps: int) -> None:
    """The determinant of M, cleared of fractions, is the denominator of the entries it moves."""
    columns = np.count_nonzero(skew.any(axis=0) | below.any(axis=0))
    rows = columns + np.count_nonzero(below.any(axis=1))
    parts = 1 + np.iscomplexobj(skew)
    size = np.linalg.slogdet(np.eye(len(skew)) + skew + below.conj().T @ below)[1] / math.log(10)
    digits = parts * (size + columns * math.log10(steps) * (1 + below.any()))
    if digits > MAX_DIGITS or 2 * digits * rows * columns * parts > 0.8 * MAX_FILE_BYTES:
        raise rationals.TooLong


def _times(matrix: Exact, phases: np.ndarray) -> Exact:
    """Each column times its phase."""
    re, im = (np.array([Fraction(int(x)) for x in part]) for part in (phases.real, phases.imag))
    if matrix.im is None:
        return Exact(matrix.re * re)
    return Exact(matrix.re * re - matrix.im * im, matrix.re * im + matrix.im * re)
