"""Solving equations for a few coordinates, while the others keep their simple values."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from conjsearch.sets.snapping import Meter
from conjsearch.witness.costs import check_cost
from conjsearch.witness.equations import (
    BITS,
    LocalSystem,
    Stuck,
    Values,
    nearest_equations,
    to_float,
    to_point,
    to_values,
)
from proofs_check.domains import C
from proofs_check.exact import Point, precision
from proofs_check.exact.scalars import ONE, ZERO, Real, may_equal
from proofs_check.exact.values import Value, each, to_array, to_matrix
from proofs_check.graph import Program

ACCURACY = 2.0 ** (56 - BITS)  # of a root, against its coordinates' room
_MOST_STEPS, _MOST_HALVINGS = 14, 2  # the second, of a step that leaves the equations' domain
_DEPENDENT = 1e-9  # what is left of an equation that follows from the others


class Pivots(NamedTuple):
    """As many equations as there are coordinates to solve them for."""

    rows: tuple[int, ...]
    unknowns: tuple[int, ...]


class Root(NamedTuple):
    system: LocalSystem
    moves: dict[int, fmpq]  # from the start, for each unknown
    is_rational: bool  # or else it is only near

    @property
    def values(self) -> dict[str, Value]:
        return self.system.at(self.moves)


class Solver:
    def __init__(self, system: LocalSystem) -> None:
        self.system = system
        self.residuals = system.residuals(system.start)
        self._slopes: np.ndarray | None = None

    @property
    def slopes(self) -> np.ndarray:
        if self._slopes is None:
            everything = range(len(self.system.coordinates))
            self._slopes = self.system.slopes(self.system.start, self.residuals, everything)
        return self._slopes

    def solutions(self, most: int) -> Iterator[Values | Root]:
        """Rational points on the equations, and other roots, from so many choices of unknowns."""
        system = self.system
        if _vanish(self.residuals):
            yield system.start
            return
        sums = {C.UNIT_SUM, C.UNIT_TRACE}
        if any(domain.constraints & sums for domain in system.domains.values()):
            # Homogeneous equations are simpler without the sum, which a scaling then restores.
            for root in self._roots(system.count, 1):
                with suppress(Stuck, ZeroDivisionError):
                    if root.is_rational and _vanish(system.residuals(x := self._scaled(root))):
                        yield x
        for root in self._roots(len(self.residuals), most):
            yield root.values if root.is_rational else root

    def _scaled(self, root: Root) -> Values:
        values = root.values
        for name, domain in self.system.domains.items():
            x = values[name].re
            if C.UNIT_SUM in domain.constraints:
                values[name] = Value(x / x.sum(-1, keepdims=True))
            elif C.UNIT_TRACE in domain.constraints:
                values[name] *= Value(ONE / np.asarray(x.trace(0, -2, -1))[..., None, None])
        return values

    def _roots(self, count: int, most: int) -> Iterator[Root]:
        """Of the first `count` equations."""
        tried: set[frozenset[int]] = set()
        for pivots in self._choices(count):
            if pivots.unknowns and (unknowns := frozenset(pivots.unknowns)) not in tried:
                tried.add(unknowns)
                with suppress(Stuck, ZeroDivisionError):
                    yield self._newton(pivots, count)
                if len(tried) == most:
                    return

    def _choices(self, count: int) -> Iterator[Pivots]:
        """Equations are often linear in one variable, or in the entries along which they are."""
        coordinates = self.system.coordinates
        rooms = np.array([coordinate.room for coordinate in coordinates], dtype=object)
        slopes = self.slopes[:count]
        matrix = each(to_float, slopes * rooms).astype(float)
        if not (matrix.any() and np.isfinite(matrix).all()):
            return
        bent = np.array([not all(map(_is_short, column)) for column in slopes.T])
        lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
        matrix = np.where(lengths > 1e-24 * lengths.max(), matrix / np.maximum(lengths, 1e-300), 0)
        weights = np.where(bent, 1e-3, 1.0)
        names = np.array([coordinate.name for coordinate in coordinates])
        whole, needed = (
            pivots_of(matrix, weights),
            np.array([x != ZERO for x in self.residuals[:count]]),
        )
        alone = [
            pivots_of(matrix * (names == name), weights) for name in reversed(self.system.domains)
        ]
        alone = [x for x in alone if matrix[needed][:, list(x.unknowns)].any(axis=1).all()]
        alone.sort(key=lambda x: (bent[list(x.unknowns)].any(), -len(x.rows)))
        yield from alone[:2]
        yield whole
        yield from alone[2:]
        generator = np.random.default_rng(0)
        for _ in range(8):
            yield pivots_of(matrix, weights * generator.uniform(0.02, 1, len(weights)))

    def _newton(self, pivots: Pivots, count: int) -> Root:
        """The first step is exact, and so ends the matter for linear equations."""
        system, (rows, unknowns) = self.system, map(list, pivots)
        rooms = np.array([system.coordinates[k].room for k in unknowns], dtype=object)
        start = np.array([system.coordinates[k].value for k in unknowns], dtype=object)

        def root(moves: np.ndarray, is_rational: bool) -> Root:
            return Root(system, dict(zip(unknowns, moves, strict=True)), is_rational)

        def is_solved(moves: np.ndarray) -> bool:
            with suppress(Stuck):
                return _vanish(system.residuals(root(moves, True).values)[:count])
            return False

        moves, here, slopes, last = start * ZERO, self.residuals, self.slopes[:, unknowns], np.inf
        for turn in range(_MOST_STEPS):
            step = _solve(slopes[rows], here[rows])
            if not turn and all(type(x) is fmpq for x in step) and is_solved(-step):
                return root(-step, True)
            size = max(abs(to_float(x)) for x in step / rooms)
            if not size < (last if turn > 2 else 1e6):
                break
            # Steps that halve are on their way to a double root.
            step, last = (2 * step, size) if 0.45 < size / last < 0.55 else (step, size)
            before, moves = moves, each(lambda x: arb(x).mid().fmpq(), start + moves - step) - start
            tolerances = rooms * arb(max(min(size, 1e6 * size * size), ACCURACY)).fmpq()
            near = list(map(_standing_out, start + moves, tolerances)) if size < 1e-4 else [None]
            if None not in near and is_solved(near - start):
                return root(near - start, True)
            if size < ACCURACY**0.75:
                left = system.residuals(root(moves, False).values)
                if _are_negligible(left[:count], slopes[:count] * rooms):
                    return root(moves, False)
                break
            for halvings in range(_MOST_HALVINGS + 1):
                with suppress(Stuck):
                    here = system.residuals(values := root(moves, False).values)
                    break
                if halvings == _MOST_HALVINGS:
                    raise Stuck
                moves, last = (moves + before) / 2, np.inf
            if size > ACCURACY**0.5:
                slopes = system.slopes(values, here, unknowns)
        raise Stuck


def mended(program: Program, point: Point, meter: Meter) -> list[Point]:
    """Rational points on the equations that differ from this one in a few coordinates."""
    found: list[Point] = []
    with precision(BITS), suppress(Stuck):
        meter(2 * check_cost(program))
        if equations := nearest_equations(program, start := to_values(point))[1]:
            solutions = Solver(LocalSystem(program, equations, start, meter)).solutions(2)
            found += (to_point(x) for x in solutions if not (x is start or isinstance(x, Root)))
    return found


def _vanish(residuals: np.ndarray) -> bool:
    return all(may_equal(x, ZERO) for x in residuals)


def _is_short(slope: Real) -> bool:
    """Whether it bears no trace of the tiny step, as that of a linear equation does not."""
    return type(slope) is fmpq and slope.q % 2**90 != 0


def _are_negligible(residuals: np.ndarray, slopes: np.ndarray) -> bool:
    """Even those of the equations that were not solved."""
    size = max(abs(to_float(x)) for x in slopes.flat)
    return all(abs(to_float(x)) <= ACCURACY * size for x in residuals)


def _solve(matrix: np.ndarray, column: np.ndarray) -> np.ndarray:
    left, right = to_matrix(matrix), to_matrix(column[:, None])
    if type(right) is fmpq_mat and all(map(_is_short, matrix.flat)):
        return to_array(left.solve(right))[:, 0]
    return to_array(arb_mat(left).solve(arb_mat(right), algorithm="approx"))[:, 0]


def pivots_of(matrix: np.ndarray, weights: np.ndarray) -> Pivots:
    """By elimination, each time at the entry that is largest once its column is weighted."""
    matrix, rows, columns = matrix.copy(), [], []
    while (sizes := np.where(abs(matrix) > _DEPENDENT, abs(matrix), 0) * weights).any():
        row, column = map(int, np.unravel_index(sizes.argmax(), sizes.shape))
        rows.append(row)
        columns.append(column)
        matrix -= np.outer(matrix[:, column], matrix[row] / matrix[row, column])
    return Pivots(tuple(rows), tuple(columns))


def _standing_out(x: fmpq, tolerance: fmpq) -> fmpq | None:
    """The first convergent within the tolerance, if it is far shorter than chance would give."""
    p, q, earlier_p, earlier_q, top, bottom = 1, 0, 0, 1, int(x.p), int(x.q)
    longest = int((1 / (64 * tolerance)).floor().isqrt()) + 1
    while bottom:
        whole, (top, bottom) = top // bottom, (bottom, top % bottom)
        p, q, earlier_p, earlier_q = whole * p + earlier_p, whole * q + earlier_q, p, q
        if q > longest:
            break
        if abs(bottom) * tolerance.q <= tolerance.p * q * x.q:  # |x − p/q| is bottom / (q x.q)
            return fmpq(p, q)
    return None


def solved_for(matrix: np.ndarray) -> tuple[list[int], np.ndarray]:
    """The free columns, and for each the null vector with 1 there and 0 at the others.

    With residuals as a last column that is free, the last vector solves the linear equations.
    """
    echelon, rank = to_matrix(matrix).rref() if matrix.size else (None, 0)
    rows = to_array(echelon)[:rank] if rank else matrix[:0]
    dependent = [int(np.flatnonzero(row != ZERO)[0]) for row in rows]
    free = [k for k in range(matrix.shape[1]) if k not in dependent]
    basis = np.full((len(free), matrix.shape[1]), ZERO, dtype=object)
    basis[range(len(free)), free] = ONE
    basis[:, dependent] = -rows[:, free].T
    return free, basis
