"""Rational points of a quadric: a line through one that is known meets it in one more."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from math import isqrt

import numpy as np
from flint import fmpq

from conjsearch.sets.lattices import Farey
from conjsearch.witness.equations import Stuck, Values, to_float
from conjsearch.witness.roots import Solver, solved_for
from proofs_check.exact.scalars import ONE, ZERO, rational_root
from proofs_check.exact.values import each, to_array, to_matrix

_MOST_GUESSES, _MOST_PLACES = 600, 6  # for a first rational point

Moves = dict[int, fmpq]


def on_quadrics(solver: Solver, heights: Sequence[int]) -> Iterator[Values]:
    """Near the start, points on each quadratic equation that shares no unknown with another.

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
    for height in heights if lines else ():
        with suppress(Stuck):
            yield system.at({k: x for line in lines for k, x in line(height).items()})


def _lines(
    solver: Solver, row: int, linear: np.ndarray, columns: np.ndarray
) -> Callable[[int], Moves]:
    """For a height, the point on a line whose slopes have that height."""
    system, matrix = solver.system, solver.slopes[linear][:, columns]
    if any(type(x) is not fmpq for x in solver.residuals[linear]):
        raise Stuck
    free, basis = solved_for(np.column_stack([matrix, solver.residuals[linear]]))
    if len(free) < 3 or free[-1] != len(columns):
        raise Stuck
    start = np.array([system.coordinates[columns[k]].value for k in free[:-1]], dtype=object)

    def moves(point: np.ndarray) -> Moves:
        weights = to_matrix(np.append(point - start, ONE)[None])
        return dict(zip(columns, to_array(weights * to_matrix(basis))[0], strict=False))

    def value(point: np.ndarray) -> fmpq:
        if type(found := system.residuals(system.at(moves(point)))[row]) is not fmpq:
            raise Stuck
        return found

    ones = start * ZERO + ONE
    if np.diff([value(start + k * ones) for k in range(4)], 3).item():  # it is no quadric
        raise Stuck
    known = _first_point(start, value)

    def line(height: int) -> Moves:
        towards = each(to_float, start - known).astype(float)
        slopes = Farey(height).round(towards / (abs(towards).max() or 1)).re
        direction = each(lambda x: fmpq(x.numerator, x.denominator), slopes)
        ahead, behind = value(known + direction), value(known - direction)
        return moves(known - direction * (ahead + behind and (ahead - behind) / (ahead + behind)))

    return line


def _first_point(start: np.ndarray, value: Callable[[np.ndarray], fmpq]) -> np.ndarray:
    """A zero of the homogeneous form, with small integers in all places but one.

    Only the start's largest coordinates are used: with five variables, a real zero implies one.
    """
    places = np.argsort([-abs(to_float(x)) for x in start], kind="stable")[:_MOST_PLACES]
    axes = np.where(places[:, None] == np.arange(len(start)), ONE, ZERO)
    n, middle = len(axes), value(axes[0] * ZERO)
    ahead, behind = (np.array([value(sign * axis) for axis in axes]) for sign in (1, -1))
    form = np.diag([*((ahead + behind) / 2 - middle), middle])
    form[n, :n] = form[:n, n] = (ahead - behind) / 4
    for i, j in combinations(range(n), 2):
        form[i, j] = form[j, i] = (value(axes[i] + axes[j]) - ahead[i] - ahead[j] + middle) / 2
    generator, matrix = np.random.default_rng(0), to_matrix(form)
    for turn in range(_MOST_GUESSES):
        reach, place = 1 + isqrt(turn) // 2, turn % (n + 1)
        guess = np.array(list(map(fmpq, generator.integers(-reach, reach + 1, n + 1).tolist())))
        guess[place] = ZERO
        image = to_array(matrix * to_matrix(guess[:, None]))[:, 0]
        a, b, c = form[place, place], image[place], image @ guess
        if b * b > a * c and (root := rational_root(b * b - a * c, 2)) is not None:
            guess[place] = (root - b) / a if a else -c / (2 * b)
            # Lines are told apart badly from a point too near the start.
            if (
                guess[n]
                and max(abs((point := guess[:n] @ axes / guess[n]) - start)) > max(abs(start)) / 2
            ):
                return point
    raise Stuck
