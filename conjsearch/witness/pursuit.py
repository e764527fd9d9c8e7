"""A long look at points where floats saw no violation, in case one lies within their error.

Work is estimated, as everywhere here, and ends when the allowance does.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import numpy as np
from flint import fmpq

from conjsearch.chunks import Floats
from conjsearch.devices import Device
from conjsearch.outcomes import Status
from conjsearch.search.runtime import on_device
from conjsearch.sets.floats import largest
from conjsearch.sets.lattices import FINEST, Simplest
from conjsearch.sets.rationals import to_floats
from conjsearch.sets.snapping import Plans, RoundingPlan, faithful_plans, snap_point
from conjsearch.witness import newton
from conjsearch.witness.equations import BITS, LocalSystem, Stuck, Values, to_point, to_values
from conjsearch.witness.examination import Examination, Examiner
from conjsearch.witness.faces import Face, straightened, vanishing
from conjsearch.witness.interruptions import surviving
from conjsearch.witness.newton import NewtonDescent
from conjsearch.witness.pinning import COMPILING_SECONDS, Solution, Ties, tie_equations
from conjsearch.witness.roots import Root, Solver
from conjsearch.witness.solving import boxes_around
from conjsearch.witness.trials import Spent
from proofs_check.domains import C
from proofs_check.exact import precision
from proofs_check.exact.values import Value
from proofs_check.graph import Program, Relation
from proofs_check.language import Cell, Statement
from proofs_check.ops import Trait

# How near a kink, or the edge of an assumption, a descent may have stopped. Each is tried in turn.
_TOLERANCES = (1e-8, 1e-4, 0)
_ON_A_WALL = 1e-9
_NEAR_A_TIE, _TIE, _ROOM = 1e-3, 1e-9, 1e-6  # gaps, and the least distance from an open wall
_DIGITS = (4, 8, 12, 18, 24, 32, 44, 60)  # that a witness is tried with
# What the allowance grows by, once, when a violation or a tie has been found.
_REWARD, _MOST_REWARD = 30, 4.0


class Pursuer(Examiner):
    """Only a certificate counts, and anything less leaves a point as it was."""

    def __init__(
        self, statement: Statement, cell: Cell, stop: Callable[[], bool], seconds: float
    ) -> None:
        super().__init__(statement, cell, stop)
        self._left, self._reward = seconds, min(_REWARD * seconds, _MOST_REWARD)
        self._has_compiled = False

    def examine(self, floats: Floats) -> Examination:
        self._found = None
        if not self._inner and all(np.isfinite(array).all() for array in floats.values()):
            with surviving("pursuing a near miss"), suppress(Spent):
                domains = self._program.domains.values()
                may_tie = self._program.claim.strict and not any(x.is_discrete for x in domains)
                if not (may_tie and self._finds_a_tie(floats)):
                    self._descend(floats)
        if self._found and self._found.status is Status.CERTIFIED:
            return self._found
        return Examination(Status.NO_VIOLATION)

    def _poll(self, seconds: float) -> None:
        super()._poll(seconds)
        if self._left <= 0:
            raise Spent
        self._left -= seconds

    def _earn_reward(self) -> None:
        self._left, self._reward = self._left + self._reward, 0

    def _faces(
        self, program: Program, start: Values, tolerances: Iterable[float]
    ) -> Iterator[Face]:
        """The different ones that the point may be on."""
        seen = set()
        for tolerance in tolerances:
            self._poll(2 * self._cost)
            with precision(BITS):
                face = Face(program, start, tolerance)
                face.difference(face.claim)
            if (key := tuple(node.shape for node in (*face.tight, *face.ties))) not in seen:
                seen.add(key)
                yield face

    def _descend(self, floats: Floats) -> None:
        """First on any wall that the point all but touches, and then from the point as it is."""
        # At high precision a decomposition costs more than in a check, and arithmetic less.
        weight = 2 if any(x.applied.has(Trait.SPECTRAL) for x in self._program.nodes) else 0.5
        on_walls = {}
        for name, within in self._sets.items():
            lattice = Simplest(_ON_A_WALL * min(largest(floats[name]), 1))
            plan = RoundingPlan.of(within, floats[name], lattice, _ON_A_WALL)
            on_walls[name] = (
                plan if plan.singular else RoundingPlan.of(within, floats[name], lattice)
            )
        has_walls = any(within.has_walls or within.domain.bounds for within in self._sets.values())
        for plans in [on_walls] * has_walls + [faithful_plans(self._sets, floats)]:
            if _unknowns(plans) ** 2 * weight * self._cost > self._left:
                continue
            with suppress(Stuck):
                start = self._snapped(plans)
                for face in self._faces(straightened(self._program), start, _TOLERANCES):
                    with suppress(Stuck), precision(newton.BITS):
                        if face.claim.relation in (Relation.AT_MOST, Relation.BELOW):
                            descent = NewtonDescent(
                                face, plans, start, lambda x: self._poll(weight * x)
                            )
                            if descent.falls_below_zero():
                                self._certify(descent)

    def _certify(self, descent: NewtonDescent) -> None:
        """With as few digits as will do. Floats lead on to the points of curved sets."""
        self._earn_reward()
        expanded = descent.system.expanded
        for digits in _DIGITS:
            with suppress(Stuck):
                values = descent.inside(10.0 ** (2 - digits))
                point = to_point(expanded({n: _rounded(x, digits) for n, x in values.items()}))
                self._check({n: self._sets[n].restored(x) for n, x in point.items()}, True)
        point = to_point(expanded(descent.inside(0)))
        self._clears({name: to_floats(x) for name, x in point.items()})

    def _finds_a_tie(self, floats: Floats) -> bool:
        with suppress(Stuck):
            start = self._snapped(faithful_plans(self._sets, floats))
            with precision(BITS):
                face = Face(self._program, start, 0)
                miss = abs(float(face.true_gap(start, _NEAR_A_TIE, _ROOM)))
            if not (face.claim.strict and self._is_a_tie(face, floats, _NEAR_A_TIE)):
                return False
            # What ties at the end is now about as far apart as the sides.
            tolerances = (max(30 * miss, least) for least in _TOLERANCES)
            for face in self._faces(self._program, start, tolerances):
                # Only the first build may overdraw the allowance.
                self._poll(COMPILING_SECONDS * self._has_compiled)
                self._has_compiled = True
                with suppress(Stuck), on_device(Device.CPU):
                    self._pin(face, Ties(face, floats, self._poll))
                    return True
        return False

    def _pin(self, face: Face, ties: Ties) -> None:
        def is_fit(solution: Solution) -> bool:
            return self._is_a_tie(face, ties.point(solution), _TIE)

        if not is_fit(here := ties.nearest()):
            raise Stuck
        self._earn_reward()
        refused: set[tuple[int, float]] = set()
        while there := next(filter(is_fit, ties.simpler(here, refused)), None):
            here = there
        self._settle(face, ties.point(here))
        self._clears(ties.point(here))

    def _is_a_tie(self, face: Face, floats: Floats, tolerance: float) -> bool:
        """To within the tolerance, and not only in a limit that the hypotheses leave out."""
        for name, domain in self._program.domains.items():
            x, has = floats[name], domain.constraints.__contains__
            if has(C.POSITIVE) or has(C.DEFINITE):
                least = np.linalg.eigvalsh(x).min() if has(C.DEFINITE) else x.min()
                if least < _ROOM * max(largest(x), 1):
                    return False
        self._poll(self._cost)
        values = to_values({name: FINEST.round(np.asarray(x)) for name, x in floats.items()})
        with suppress(Stuck), precision(BITS):
            return bool(face.true_gap(values, tolerance, _ROOM) < tolerance)
        return False

    def _settle(self, face: Face, floats: Floats) -> None:
        """Entries that are short fractions stay, and the rest are solved for exactly."""
        point = {name: Simplest(1e-10).round(np.asarray(x)) for name, x in floats.items()}
        self._check(point, thorough=True)
        gap, rows = tie_equations(face)
        equations = list(map(vanishing, [*rows, *filter(None, [gap])]))
        with suppress(Stuck), precision(BITS):
            system = LocalSystem(self._program, equations, to_values(point), self._poll)
            system.coordinates = [x for x in system.coordinates if x.value.q > 1000]
            for solution in Solver(system).solutions(4) if system.coordinates else ():
                if isinstance(solution, Root):
                    for box in boxes_around(self._statement, self._cell, solution, self._poll):
                        self._box(box)
                else:
                    self._check(to_point(solution), thorough=True)

    def _snapped(self, plans: Plans) -> Values:
        if (point := snap_point(plans, self._poll)) is None:
            raise Stuck
        return to_values(point)


def _unknowns(plans: Plans) -> float:
    def count(plan: RoundingPlan) -> float:
        size = plan.coordinates.size * (1 + plan.within.complex)
        return size / 2 if plan.within.mirrored and not plan.singular else size

    return sum(count(plan) for plan in plans.values() if not plan.within.domain.is_discrete)


def _rounded(value: Value, digits: int) -> Value:
    """To so many significant digits, where that is shorter."""

    def rounded(x: fmpq) -> fmpq:
        if x.height_bits() <= 2 * digits:
            return x
        unit = fmpq(10) ** (round((x.p.bit_length() - x.q.bit_length()) * math.log10(2)) - digits)
        return (x / unit).round() * unit

    return value.entrywise(rounded)
