"""Large rational isometries, by Cayley's transform.

If S is skew and M = I + S + BᴴB, then 2M⁻¹ - I above 2BM⁻¹ has orthonormal columns. Up to the
order of its rows and the signs of its columns every isometry is such, so S and B can be rounded.
"""

import math
from fractions import Fraction

import numpy as np

from conjsearch.sets.floats import nearest_isometry
from conjsearch.sets.lattices import Lattice, Multiples
from conjsearch.sets.rationals import TooLong, adjoint, identity, inverse, partwise, product
from proofs_check.certificate import MAX_FILE_BYTES
from proofs_check.certificates.parts import MAX_DIGITS
from proofs_check.exact import Exact


def cayley_isometry(matrix: np.ndarray, lattice: Lattice) -> Exact:
    """Near `matrix`, with its zero rows. The coarsest lattice gives a signed permutation."""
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
    twice = partwise(lambda part: 2 * part, inverse(m))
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
        raise TooLong


def _times(matrix: Exact, phases: np.ndarray) -> Exact:
    """Each column times its phase."""
    re, im = (np.array([Fraction(int(x)) for x in part]) for part in (phases.real, phases.imag))
    if matrix.im is None:
        return Exact(matrix.re * re)
    return Exact(matrix.re * re - matrix.im * im, matrix.re * im + matrix.im * re)
