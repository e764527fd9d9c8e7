"""Rational normal matrices, which are dense among all of them.

One is a sum of projections onto orthogonal lines and planes, and of quarter turns in those planes.
The lines need whole vectors, but not unit ones, which keeps the digits few.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from conjsearch.sets import rationals
from conjsearch.sets.floats import NOISE, adjoint, largest
from conjsearch.sets.lattices import Lattice
from proofs_check.certificates.parts import MAX_DIGITS
from proofs_check.exact import Exact

_MOST_TRIED = 200  # lengths of a whole vector


def schur(matrix: np.ndarray, is_complex: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U and a normal D with U D Uᴴ near the matrix, and where the 2 × 2 blocks of D begin.

    Each block is [[a, -t], [t, a]] with t > 0, and only a real D has any.
    """
    from scipy.linalg import schur as triangularise

    upper, basis = triangularise(matrix, "complex" if is_complex else "real")
    pairs = np.flatnonzero(upper.diagonal(-1))
    turns = (upper[pairs + 1, pairs] - upper[pairs, pairs + 1]).real / 2
    basis[:, pairs] *= np.where(turns < 0, -1, 1)
    form = np.diag(upper.diagonal())
    form[pairs + 1, pairs], form[pairs, pairs + 1] = np.abs(turns), -np.abs(turns)
    return basis, form, pairs


def rational(matrix: np.ndarray, lattice: Lattice) -> Exact:
    """A normal matrix near this one: with its entries rounded, if that is normal."""
    size = largest(matrix)
    is_hermitian = np.abs(matrix - adjoint(matrix)).max() <= 8 * NOISE * size
    plain = lattice.round((matrix + adjoint(matrix)) / 2 if is_hermitian else matrix)
    squares = rationals.square(plain), rationals.square(rationals.adjoint(plain))
    if all(map(np.array_equal, *map(rationals.parts, squares))):
        return plain

    # The digits of a lattice with one denominator are shared by two vectors and a coefficient.
    steps = size / max(lattice.step(size), 1e-16 * size)
    height = max(1, round(steps if lattice.for_spheres(1) is None else steps ** (1 / 3)))
    rows, is_complex = len(matrix), np.iscomplexobj(matrix)
    digits = 4 * rows * math.log10(height * rows)
    if digits > MAX_DIGITS or 4 * digits * rows**2 > rationals.MAX_FILE_BYTES:
        raise rationals.TooLong
    # A complex matrix acts as a real one twice as big, where each complex line is a plane.
    rest = np.block(
        [[matrix.real, -matrix.imag], [matrix.imag, matrix.real]] if is_complex else matrix
    )
    total = np.full(rest.shape, rationals.ZERO)
    for term, weight in _terms(matrix, height):
        term = term // math.gcd(*term.flat)
        excess = math.log10(np.abs(term).max()) - math.log10(max(1, 2 * steps / height))
        scale = 10 ** max(0, math.ceil(excess))
        floats = (term / scale).astype(float)
        exact = lattice.nearest(
            np.vdot(floats, rest) / np.vdot(floats, floats) if weight is None else weight
        )
        total, rest = total + term * Fraction(exact, scale), rest - floats * float(exact)
    return Exact(*total[:, :rows].reshape(-1, rows, rows))


def _terms(matrix: np.ndarray, height: int) -> Iterator[tuple[np.ndarray, float | None]]:
    """Whole matrices that commute, some with their coefficients. The rest are orthogonal.

    The first take the last eigenvalue from all the others, so that it needs no projection.
    """
    is_complex, n = np.iscomplexobj(matrix), len(matrix)
    basis, form, pairs = schur(matrix, is_complex)
    values = form.diagonal()
    places = sorted({*range(n)} - {*(pairs + 1)}, key=lambda k: (k in pairs, -abs(values[k])))
    last = places[-1]
    yield np.eye(n * (1 + is_complex), dtype=object), values[last].real
    if is_complex:
        times_i = np.kron([[0, -1], [1, 0]], np.eye(n, dtype=int)).astype(object)
        yield times_i, values[last].imag
    frame: list[np.ndarray] = []
    for k in places if last in pairs else places[:-1]:
        z = basis[:, k] + 1j * basis[:, k + 1] if k in pairs else basis[:, k]
        z = z / z[np.argmax(np.abs(z))]
        u = _next_axis(frame, np.r_[z.real, z.imag] if is_complex else z.real, height)
        if is_complex:
            frame.append(v := times_i @ u)
        elif k in pairs:
            v = _next_axis(frame, z.imag, height)
        else:
            yield np.outer(u, u), None
            continue
        if k != last:
            yield np.outer(u, u) * (v @ v) + np.outer(v, v) * (u @ u), None
        yield np.outer(v, u) - np.outer(u, v), None


def _next_axis(frame: list[np.ndarray], direction: np.ndarray, height: int) -> np.ndarray:
    """Extend a list of orthogonal whole vectors by one near this direction."""
    direction = direction / largest(direction)
    lengths = np.arange(1, height + 1)[:, None] if height <= _MOST_TRIED else np.array([[height]])
    rounded = np.rint(lengths * direction)
    best = rounded[np.argmin(np.abs(rounded / lengths - direction).max(axis=1))]
    vector = np.array([*map(int, best)], dtype=object)
    for axis in frame:
        vector = vector * (axis @ axis) - axis * (axis @ vector)
        vector //= math.gcd(*vector) or 1
    if not vector.any():
        raise ValueError("the rounded vectors are not independent")
    frame.append(vector)
    return vector
