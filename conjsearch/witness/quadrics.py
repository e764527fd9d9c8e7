"""Rational points of a quadric: a line through one that is known meets it in one more."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, product

import numpy as np
from flint import fmpq

from conjsearch.sets.lattices import Farey
from conjsearch.witness.equations import Stuck, Values, to_float
from conjsearch.witness.roots import Solver, solved_for
from proofs_check.exact.scalars import ONE, ZERO, rational_root
from proofs_check.exact.values import each, to_array, to_matrix

# Of the slopes of the lines. A point has about twice their digits.
_HEIGHTS = (1, 2, 3, 4, 5, 7, 9, 12, 17, 24, 33, 50, 99, 200, 999, 10**4, 10**6, 10**8)
_SMALL = [
    fmpq(*x) for x in ((0, 1), (1, 1), (2, 1), (1, 2), (3, 1), (1, 3), (4, 1), (5, 1), (1, 4))
]
_MOST_GUESSES = 40  # at a first rational point

Moves = dict[int, fmpq]


def on_quadrics(solver: Solver) -> Iterator[Values]:
    """Ever nearer the start, points on each quadratic equation that shares no unknown with another.

    They meet the linear equations that those unknowns are in, too.
    """
    system, slopes = solver.system, solver.slopes
    generator, everything = np.random.default_rng(0), range(len(system.coordinates))
    shifts = (x.room * fmpq(int(generator.integers(1, 99)), 997) for x in system.coordinates)
    elsewhere = system.at(dict(enumerate(shifts)))
    other = system.slopes(elsewhere, system.residuals(elsewhere), everything)
    is_linear, touches = (slopes == other).all(axis=1), (slopes != ZERO) | (other != ZERO)
    lines = []
    for row in np.flatnonzero(~is_linear).tolist():
        rows, columns = np.arange(len(slopes)) == row, touches[row]
        while (grown := rows | touches[:, columns].any(axis=1)).sum() > rows.sum():
            rows, columns = grown, touches[grown].any(axis=0)
        if (rows & ~is_linear).sum() == 1:
            with suppress(Stuck):
                lines.append(_lines(solver, row, rows & is_linear, np.flatnonzero(columns)))
    for height in _HEIGHTS if lines else ():
        with suppress(Stuck):
            yield system.at({k: x for line in lines for k, x in line(height).items()})


def _lines(
    solver: Solver, row: int, linear: np.ndarray, columns: np.ndarray
) -> Callable[[int], Moves]:
    """For a height, the point on a line whose slopes have that height."""
    system, matrix = solver.system, solver.slopes[linear][:, columns]
    if any(type(x) is not fmpq for x in solver.residuals[linear]):
        raise Stuck
    # With the residuals as a last column, the last null vector leads onto the linear equations.
    free, basis = solved_for(np.column_stack([matrix, solver.residuals[linear]]))
    if len(free) < 3 or free[-1] != len(columns):
        raise Stuck
    start = np.array([system.coordinates[columns[k]].value for k in free[:-1]], dtype=object)

    def moves(point: np.ndarray) -> Moves:
        weights = to_matrix(np.append(point - start, ONE)[None])
        return dict(zip(columns, to_array(weights * to_matrix(basis))[0], strict=False))

    def along(point: np.ndarray, direction: np.ndarray) -> tuple[fmpq, fmpq, fmpq]:
        """The coefficients of the equation on a line, if it is quadratic there."""
        found = [system.residuals(system.at(moves(point + k * direction)))[row] for k in range(3)]
        if any(type(x) is not fmpq for x in found):
            raise Stuck
        a = (found[0] - 2 * found[1] + found[2]) / 2
        return a, found[1] - found[0] - a, found[0]

    a, b, c = along(start, ones := start * ZERO + ONE)
    if system.residuals(system.at(moves(start + 3 * ones)))[row] != 9 * a + 3 * b + c:
        raise Stuck
    known = _first_point(start, along)

    def line(height: int) -> Moves:
        towards = each(to_float, start - known).astype(float)
        slopes = Farey(height).round(towards / (abs(towards).max() or 1)).re
        direction = each(lambda x: fmpq(x.numerator, x.denominator), slopes)
        a, b, _ = along(known, direction)
        return moves(known - direction * (b / a if a else ZERO))

    return line


def _first_point(start: np.ndarray, along: Callable[..., tuple[fmpq, ...]]) -> np.ndarray:
    """Small numbers in all places but one, where the equation then has a rational root."""
    n, generator = len(start), np.random.default_rng(0)
    plain = (np.full(n, x, dtype=object) for x in _SMALL)
    mixed = (
        generator.choice(np.array(_SMALL), n) * generator.choice([1, -1], n).tolist()
        for _ in range(99)
    )
    guesses = chain(product(plain, (0, n - 1)), ((x, generator.integers(n)) for x in mixed))
    for _, (point, place) in zip(range(_MOST_GUESSES), guesses, strict=False):
        axis = np.where(np.arange(n) == place, ONE, ZERO)
        a, b, c = along(point, axis)
        square = b * b - 4 * a * c
        if a and square > 0 and (root := rational_root(square, 2)) is not None:
            # The lines are best told apart from the far side.
            ends = [point + axis * ((sign * root - b) / (2 * a)) for sign in (1, -1)]
            return max(ends, key=lambda end: abs(end[place] - start[place]))
        if b and not a:
            return point - axis * (c / b)
    raise Stuck
