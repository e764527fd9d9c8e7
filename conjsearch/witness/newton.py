"""Descending where floats cannot: Newton's method at 512 bits, on the exact evaluator.

Slopes and curvatures are differences over tiny steps, so every primitive has them. The descent
stays on the face where it began, and on the equations of the statement and of its sets.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from itertools import combinations_with_replacement

import numpy as np
from flint import arb, arb_mat, fmpq

from conjsearch.sets.base import sets_of
from conjsearch.sets.floats import largest
from conjsearch.sets.snapping import Meter, Plans
from conjsearch.witness.costs import check_cost
from conjsearch.witness.equations import Coordinate, LocalSystem, Stuck, Values, to_float
from conjsearch.witness.faces import Face, vanishing
from conjsearch.witness.roots import pivots_of
from proofs_check.domains import C, Constraint, Domain
from proofs_check.exact.membership import find_bounds_fault, find_fault
from proofs_check.exact.scalars import ONE, ZERO, Real
from proofs_check.exact.values import Value, each, filled, to_array, to_matrix
from proofs_check.exact.work import Exhausted, Imprecise, Work

BITS = 512  # the precision that callers hold
# As shares of a coordinate's room: the grid of all points, the step of a difference, and how
# closely the equations are met.
_GRID, _STEP, _ACCURACY = 2**380, fmpq(1, 2**170), 1e-75
_FLAT = 1e-46  # a smaller share of the largest curvature is taken for rounding error
_SPENT = 1e-60  # a gap that has fallen to this share of the first is taken for 0
_MISS = 1e-62  # of an assumption, that is put down to that accuracy
_MOST_STEPS, _MOST_RETURNS, _LONGEST_STEP = 40, 12, 4
_GOLDEN = (3 - 5**0.5) / 2
_WALLS = {C.NONNEGATIVE, C.POSITIVE, C.PSD, C.DEFINITE, C.BELOW_IDENTITY, C.CONTRACTION, C.METRIC}

Trial = tuple[arb, np.ndarray]  # a gap, and the moves from the start that give it


class _Walls(Domain):
    """A domain without its equations, which Newton's method meets only nearly."""

    @property
    def constraints(self) -> frozenset[Constraint]:
        return super().constraints & _WALLS


class _Factored(LocalSystem):
    """A singular PSD matrix moves by its factor, so that its range can turn."""

    factored: frozenset[str]

    def residuals(self, values: Values) -> np.ndarray:
        return super().residuals(self.expanded(values))

    def expanded(self, values: Values) -> Values:
        squares = {n: values[n].bilinear(np.matmul, values[n].adjoint()) for n in self.factored}
        return {**values, **squares}


class NewtonDescent:
    """From a point that `plans` gave. Any method may raise `Stuck`."""

    def __init__(self, face: Face, plans: Plans, start: Values, meter: Meter) -> None:
        self._face, self._meter, self._cost = face, meter, check_cost(face.program)
        factors = {n: _entries(n, plan.coordinates) for n, plan in plans.items() if plan.singular}
        rows = [face.difference(face.claim), *face.tight, *face.ties]
        equations = [*map(vanishing, rows), *face.equations]
        self.system = system = _Factored(face.program, equations, start, meter, factors)
        system.factored = frozenset(factors)
        self._tight = sum(node.shape[0] for node in face.tight)
        self._fix_scales()
        if not system.coordinates:
            raise Stuck
        self._rooms = np.array([coordinate.room for coordinate in system.coordinates])
        self._moves = self._rooms * ZERO

    def falls_below_zero(self) -> bool:
        """Descend until the gap stops falling, or for one step after it is negative."""
        self._linearise()
        gap, self._moves = self._returned(self._moves)
        floor = _SPENT * abs(gap)
        for _ in range(_MOST_STEPS):
            before = gap
            for direction, promise in self._directions():
                if promise is None or promise > abs(gap) / 1000:
                    gap, self._moves = self._search(gap, direction, promise)
            if before - gap <= abs(gap) / 100 or abs(gap) < floor or before < -floor:
                break
            self._linearise()
        return bool(gap < -floor)

    def inside(self, margin: float) -> Values:
        """The point reached, moved so far inside each tight assumption. Factors stay factors."""
        self._linearise()
        return self._at(self._returned(self._moves, margin)[1])

    def _fix_scales(self) -> None:
        """Where scaling only multiplies the gap, a descent would only shrink the point."""
        system = self.system
        cones = [name for name, within in sets_of(system.domains).items() if within.is_cone]

        def scaled(names: list[str], by: int) -> np.ndarray:
            start = system.start
            return system.residuals({**start, **{n: start[n] * Value(fmpq(by)) for n in names}})

        here = scaled([], 1)
        for names in [[name] for name in cones] + [cones] * (len(cones) > 1):
            with suppress(Stuck):
                square, product = scaled(names, 2) ** 2, here * scaled(names, 4)
                pairs = zip(each(arb, square), each(arb, product), strict=True)
                own = [x for x in system.coordinates if x.name in names and x.value]
                if own and not any(abs(a - b) > 1e-40 * abs(a) for a, b in pairs):
                    fixed = max(own, key=lambda x: abs(x.value))
                    system.coordinates = [x for x in system.coordinates if x is not fixed]
                    cones[:] = [name for name in cones if name not in names]

    def _at(self, moves: np.ndarray) -> Values:
        on_grid = each(lambda x: fmpq((arb(x).mid().fmpq() * _GRID).round(), _GRID), moves)
        return self.system.at({k: x for k, x in enumerate(on_grid * self._rooms) if x})

    def _residuals(self, moves: np.ndarray) -> np.ndarray:
        return each(_middle, self.system.residuals(self._at(moves)))

    def _linearise(self) -> None:
        """Find independent equations, the directions across and along them, and multipliers."""
        system, values, size = self.system, self._at(self._moves), len(self._rooms)
        self._rows: list[int] = []
        self._tangents = np.where(np.eye(size, dtype=bool), ONE, ZERO)
        if len(here := system.residuals(values)) == 1:
            return
        slopes = each(_middle, system.slopes(values, here, range(size)) * self._rooms)
        rough = slopes[1:].astype(float)
        self._lengths = np.r_[1, np.linalg.norm(rough, axis=1)]
        rough /= np.maximum(self._lengths[1:, None], 1e-20 * self._lengths.max())
        rows, unknowns = map(list, pivots_of(rough, np.ones(size)))
        if not rows:
            return
        self._rows = [row + 1 for row in rows]
        self._normals = slopes[self._rows] / self._lengths[self._rows, None]
        square, free = slopes[self._rows][:, unknowns], np.setdiff1d(range(size), unknowns)
        self._multipliers = _solve(square.T, slopes[:1, unknowns].T)[:, 0]
        self._across = _product(slopes[self._rows], self._normals.T)
        self._tangents = self._tangents[free]
        if free.size:
            self._tangents[:, unknowns] = -_solve(square, slopes[self._rows][:, free]).T

    def _directions(self) -> Iterator[tuple[np.ndarray, arb | None]]:
        """Newton's, with the gain that it promises, and one along which the gap curves down."""
        if not (size := len(self._tangents)):
            return
        here = self._at(self._moves)
        ends = [self._at(self._moves + _STEP * tangent) for tangent in self._tangents]
        steps = [{n: x - here[n] for n, x in end.items() if not x.equals(here[n])} for end in ends]

        def heights(values: Values) -> np.ndarray:
            """The Lagrangian, and the gap alone."""
            found = self.system.residuals(values)
            pull = self._multipliers @ found[self._rows] if self._rows else 0
            return np.array([arb(found[0] - pull), arb(found[0])])

        base, once = heights(here), np.array(list(map(heights, ends)))
        bends = filled((size, size, 2), ZERO)
        for i, j in combinations_with_replacement(range(size), 2):
            twice = heights({**ends[i], **{n: ends[i][n] + x for n, x in steps[j].items()}})
            bends[i, j] = bends[j, i] = each(_middle, (twice - once[i] - once[j] + base) / _STEP**2)
        slopes = (once - base)[:, 0] / _STEP - bends[..., 0].diagonal() * _STEP / 2
        floor = _FLAT * max(abs(each(_middle, np.r_[bends.ravel(), slopes])))
        axes, curvatures = _diagonalised(bends[..., 0], floor)
        if min(curvatures) < 0 and self._rows:
            # Far from the minimum multipliers mislead. On a sphere, this is inverse iteration.
            plain = _diagonalised(bends[..., 1], floor)
            if min(plain[1]) > floor:
                axes, curvatures = plain
        along, axes = each(_middle, axes @ slopes), _product(axes, self._tangents)
        amounts = along / abs(curvatures)
        yield -amounts @ axes, _middle(amounts @ along / 2)
        if curvatures[steepest := np.argmin(curvatures)] < 0:
            yield axes[steepest] * (-1 if along[steepest] > 0 else 1), None

    def _search(self, gap: arb, direction: np.ndarray, promise: arb | None) -> Trial:
        """The best point found on a line. Unless Newton's step keeps its promise, look closely."""
        trials: dict[float, Trial] = {0.0: (gap, self._moves)}

        def gap_at(t: float) -> arb:
            if t not in trials:
                trials[t] = arb("inf"), self._moves
                with suppress(Stuck):
                    trials[t] = self._returned(self._moves + direction * arb(t))
            return trials[t][0]

        if not 0 < (length := to_float(max(abs(direction)))) < math.inf:
            return trials[0]
        longest = _LONGEST_STEP / length
        t = min(1.0, longest / _LONGEST_STEP)
        if promise is not None and abs(gap - gap_at(t) - promise) < promise / 20:
            return trials[t]
        for turn in range(16):
            if gap_at(t) < gap:
                break
            t /= 8 ** (1 + turn // 4)
        else:
            return trials[0]
        while 2 * t <= longest and gap_at(2 * t) < gap_at(t):
            t *= 2
        low, high = max(x for x in trials if x < t), min((x for x in trials if x > t), default=t)
        for _ in range(30):
            rise = max(gap_at(low), gap_at(high)) - gap_at(t)
            if high == t or rise < abs(gap_at(t)) / 4 or gap_at(t) < 0:
                break
            new = t + _GOLDEN * max(low - t, high - t, key=abs)
            t, worse = (new, t) if gap_at(new) < gap_at(t) else (t, new)
            low, high = (worse, high) if worse < t else (low, worse)
        return trials[t]

    def _returned(self, moves: np.ndarray, margin: float = 0) -> Trial:
        """Back on the equations, straight across them, if that is inside the walls."""
        rows, last = self._rows, math.inf
        for turn in range(_MOST_RETURNS if rows else 0):
            found = self._residuals(moves)[rows]
            misses = found - margin * self._lengths[rows] * (np.array(rows) <= self._tight)
            if (size := abs(misses.astype(float) / self._lengths[rows]).max()) < _ACCURACY:
                break
            if turn > 1 and not size < last:
                raise Stuck
            across, last = self._across, size
            if turn and size > 1e-20:
                ends = (self._residuals(moves + _STEP * normal)[rows] for normal in self._normals)
                across = (np.array(list(ends)) - found).T / _STEP
            moves = each(_middle, moves - _solve(across, misses[:, None])[:, 0] @ self._normals)
        self._meter(self._cost)
        values = self.system.expanded(self._at(moves))
        if not all(_is_inside(of, values[name]) for name, of in self.system.domains.items()):
            raise Stuck
        return self._face.true_gap(values, _MISS, -_MISS), moves


def _is_inside(domain: Domain, value: Value) -> bool:
    walls, work = _Walls(**{x.name: getattr(domain, x.name) for x in fields(Domain)}), Work(BITS)
    with suppress(Imprecise, Exhausted):
        return not (find_fault(work, walls, value) or find_bounds_fault(work, walls, value))
    return False


def _entries(name: str, factor: np.ndarray) -> list[Coordinate]:
    room, found = fmpq(2) ** math.frexp(largest(factor))[1], []
    for part in range(1 + np.iscomplexobj(factor)):
        for at in np.ndindex(factor.shape):
            unit = filled((1 + part, *factor.shape), ZERO)
            unit[(part, *at)] = ONE
            value = fmpq(*float((factor.real, factor.imag)[part][at]).as_integer_ratio())
            found.append(Coordinate(name, value, room, Value(*unit)))
    return found


def _diagonalised(matrix: np.ndarray, floor: arb) -> tuple[np.ndarray, np.ndarray]:
    """Rows a with aᵢ M aⱼ = 0 for i ≠ j, and each a M a, or `floor` if that is larger in size."""
    if not floor > 0:
        raise Stuck
    size = len(matrix)
    rest, axes = matrix.copy(), np.where(np.eye(size, dtype=bool), arb(1), arb(0))
    curvatures, left = filled((size,), floor.mid()), list(range(size))
    while left:
        sizes = abs(rest[np.ix_(left, left)])
        k = left[int(np.argmax(sizes.diagonal()))]
        i, j = (left[place] for place in np.unravel_index(np.argmax(sizes), sizes.shape))
        if abs(rest[i, j]) <= floor:
            break
        if abs(rest[i, j]) > 4 * abs(rest[k, k]):  # a saddle, which curves along its diagonals
            k = i
            axes[i], rest[i] = axes[i] + axes[j], rest[i] + rest[j]
            rest[:, i] += rest[:, j]
        left.remove(k)
        curvatures[k], shares = _middle(rest[k, k]), rest[left, k][:, None] / rest[k, k]
        axes[left] = each(_middle, axes[left] - shares * axes[k])
        rest[left] = each(_middle, rest[left] - shares * rest[k])
    return axes, curvatures


def _middle(x: Real) -> arb:
    return arb(x).mid()


def _solve(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    left, right = (arb_mat(to_matrix(x)) for x in (matrix, columns))
    try:
        return to_array(left.solve(right, algorithm="approx"))
    except ZeroDivisionError:
        raise Stuck from None


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return to_array((arb_mat(to_matrix(left)) * arb_mat(to_matrix(right))).mid())
