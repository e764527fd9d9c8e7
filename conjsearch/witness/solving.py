"""From a float point on equations to an exact one on them, or else to a box around a root."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice, product

import numpy as np
from flint import arb

from conjsearch.chunks import Floats
from conjsearch.sets.base import Sets, sets_of
from conjsearch.sets.floats import largest
from conjsearch.sets.lattices import Farey, Lattice, Multiples, Simplest
from conjsearch.sets.rationals import to_floats
from conjsearch.sets.snapping import Meter, Plans, RoundingPlan, faithful_plans, snap_point
from conjsearch.witness import guesses
from conjsearch.witness.bases import diagonalised
from conjsearch.witness.costs import check_cost
from conjsearch.witness.eigenbases import by_eigenvalues
from conjsearch.witness.enclosing import box_around, linear_relations
from conjsearch.witness.equations import (
    BITS,
    Coordinate,
    LocalSystem,
    Stuck,
    Values,
    granting,
    nearest_equations,
    to_point,
    to_values,
)
from conjsearch.witness.order import fingerprint
from conjsearch.witness.quadrics import on_quadrics
from conjsearch.witness.roots import Root, Solver
from conjsearch.witness.trials import Spent
from proofs_check.certificates.box import BoxCertificate
from proofs_check.exact import Point, Verdict, precision
from proofs_check.exact.boxes import evaluate_on
from proofs_check.exact.decision import conclude
from proofs_check.exact.work import Exhausted, Imprecise, Undefined, Work
from proofs_check.graph import Relation
from proofs_check.language import Cell, Statement

SECONDS = 1.0  # estimated, for the simple points near one candidate
# In turn; a number stands for so many decimals after the first of the largest entry.
_ROUNDINGS = (Multiples(1), Multiples(2), Farey(9), 1, 2, Simplest(1e-4), 3, 5, 8, 12)
# Of eigenvectors, at each turn. They come late, since even small ones give long entries.
_DENOMINATORS = ((), (), (), (), (1, 2), (3, 5), (10, 30), (100,), (10**4,), (10**6, 10**10))
# Of the slopes of lines through a quadric, three at each turn. A point has twice their digits.
_HEIGHTS = (1, 2, 3, 4, 5, 7, 9, 12, 17, 24, 33, 50, 99, 200, 999, 10**4, 10**6, 10**8)
_BOX_DIGITS, _CLOSE_DIGITS = (15, 25, 40), 42
_MOST_BOXES = 4
# As shares of a variable's size: how near a solution must be to speak for the candidate, where no
# other is tried and where all were; and the values that may stand for an exact 0.
_SAME, _NEAR, _TINY = 1e-9, 1e-6, 1e-7
_FAR = 1e-3  # a miss, or a margin, that no simple point nearby will close


class Approach:
    """From one candidate to its equations. `check` and `certify` raise at a certificate."""

    def __init__(
        self,
        statement: Statement,
        cell: Cell,
        floats: Floats,
        poll: Meter,
        check: Callable[[Point], object],
        certify: Callable[[BoxCertificate], object],
    ) -> None:
        self._where, self._program = (statement, cell), statement.program(cell)
        self._floats, self._sets = floats, sets_of(self._program.domains)
        self._poll, self._check, self._certify = poll, check, certify
        self._left = np.inf
        self._against: list[Values | Root] = []  # solutions at which the claim seems false
        self._clear_at = np.inf  # the distance to the nearest at which it holds
        self._may_tie = False

    def clears(self, simplify: bool) -> bool:
        """Whether the claim holds where the candidate meets the equations exactly.

        Without `simplify` the finest roundings come first, which keep more of the violation.
        """
        faithful = snap_point(faithful_plans(self._sets, self._floats), self._poll)
        with precision(BITS), suppress(Stuck):
            start = to_values(faithful or {})
            miss, self._equations = nearest_equations(self._program, start) if start else (0, [])
            if not self._equations:
                return False
            self._granted = granting(self._program, self._equations)
            nearest = Solver(self._system(start))
            for solution in nearest.solutions(2):
                self._note(solution)
                if self._clear_at <= _SAME and not self._may_tie:
                    return True
                if self._against:
                    break
            if not self._against and miss > _FAR and not self._program.assumptions:
                return False
            fallback, self._against = self._against, []
            with suppress(Spent):
                self._left = SECONDS
                self._try(self._simple_starts(nearest, 1 if simplify else -1))
            roots = [x for x in self._against if isinstance(x, Root)]
            roots.sort(key=lambda root: len(root.moves))
            self._left, self._against = np.inf, [*roots[: _MOST_BOXES - 1], *fallback]
            self._settle()
        return self._clear_at <= _NEAR and not self._against

    def _meter(self, seconds: float) -> None:
        self._poll(seconds)
        self._left -= seconds
        if self._left < 0:
            raise Spent

    def _system(
        self, start: Values, given: dict[str, list[Coordinate]] | None = None
    ) -> LocalSystem:
        return LocalSystem(self._program, self._equations, start, self._meter, given)

    def _try(self, systems: Iterator[LocalSystem]) -> None:
        for system in systems:
            with suppress(Stuck):
                for solution in Solver(system).solutions(3):
                    if self._note(solution) and not isinstance(solution, Root):
                        self._against.pop()
                        self._check(to_point(solution))

    def _simple_starts(self, nearest: Solver, order: int) -> Iterator[LocalSystem]:
        seen, chords = set(), on_quadrics(nearest, _HEIGHTS[::order])
        for rounding, denominators in zip(_ROUNDINGS[::order], _DENOMINATORS[::order], strict=True):
            for turn, plans in enumerate(_roundings(self._sets, self._floats, rounding)):
                if (point := snap_point(plans, self._meter)) is None:
                    continue
                if (key := fingerprint(point)) not in seen:
                    seen.add(key)
                    yield self._system(to_values(point))
                for denominator in denominators if not turn and nearest.system.count > 1 else ():
                    lattices = {name: plan.lattice for name, plan in plans.items()}
                    where = nearest.system.domains, self._floats, lattices
                    with suppress(Undefined, np.linalg.LinAlgError):
                        if given := by_eigenvalues(*where, denominator):
                            yield self._system(to_values(point), given)
            with suppress(Stuck):
                yield from map(self._system, islice(chords, 3))

    def _note(self, solution: Values | Root) -> bool:
        """Judge the rest of the statement at a solution. Whether that speaks against the claim."""
        try:
            box = box_around(solution, _CLOSE_DIGITS)
            self._meter(check_cost(self._program) * (1 + len(box.directions) / 4))
            evaluation = evaluate_on(Work(BITS), self._granted, box)
            decision = conclude(evaluation, self._granted, evaluation.unproved)
        except (Stuck, Undefined, Imprecise, Exhausted):
            return False
        if decision.margin is None:
            return False
        is_strict = decision.relation in (Relation.BELOW, Relation.UNEQUAL)
        is_tie = decision.verdict is Verdict.UNDECIDED and arb(decision.difference).contains(0)
        if (
            decision.verdict is Verdict.VIOLATED
            or decision.looks_violated
            or (is_tie and is_strict)
        ):
            self._against.append(solution)
            return True
        self._may_tie |= is_strict and (decision.margin < _FAR or abs(decision.gap or 0) < _FAR)
        near = {name: to_floats(x) for name, x in to_point(box.centre).items()}
        distances = (abs(near[n] - x).max() / largest(x) for n, x in self._floats.items())
        self._clear_at = min(self._clear_at, max(distances))
        return False

    def _settle(self) -> None:
        """No simple rational point refutes the claim, so take a long one, or a box."""
        for solution in (x for x in self._against if not isinstance(x, Root)):
            self._check(to_point(solution))
        for root in (x for x in self._against if isinstance(x, Root)):
            for box in boxes_around(*self._where, root, self._poll):
                self._certify(box)


def boxes_around(
    statement: Statement, cell: Cell, root: Root, poll: Meter
) -> Iterator[BoxCertificate]:
    tries = [None] if (relations := linear_relations(root)) is None else [relations, None]
    for digits, kept in product(_BOX_DIGITS, tries):
        poll(0)
        with suppress(Stuck):
            box = box_around(root, digits, kept)
            centre, *directions = map(to_point, (box.centre, *box.directions))
            radius = Fraction(1, 10**digits)
            yield BoxCertificate(statement, cell, centre, tuple(directions), radius)


def _roundings(sets: Sets, floats: Floats, rounding: Lattice | int) -> Iterator[Plans]:
    """Of the entries, and then in the ways that suit matrices on the edge of their sets."""

    def plans(floats: Floats, factored: Collection[str] = ()) -> Plans:
        if isinstance(rounding, int):
            lattices = {n: x.lattice for n, x in guesses.few_digits(sets, floats, rounding).items()}
        else:
            lattices = dict.fromkeys(sets, rounding)
        cutoffs = dict.fromkeys(factored, _TINY)
        return {
            n: RoundingPlan.of(sets[n], x, lattices[n], cutoffs.get(n)) for n, x in floats.items()
        }

    if (
        isinstance(rounding, Farey | Simplest)
        and sum(map(np.size, floats.values())) > guesses.MOST_OWN
    ):
        return
    yield plans(floats)
    if any(len(within.shape) == 2 and within.rotates for within in sets.values()):
        yield from map(plans, islice(diagonalised(sets, floats), 2))
    singular = [name for name, plan in plans(floats, sets).items() if plan.singular]
    if singular:
        yield plans(floats, singular)
    if isinstance(rounding, int) and rounding > 1:
        # One variable moves inwards, where it has room to be solved for.
        for name in singular:
            array, share = floats[name], 10.0 ** -(rounding // 2)
            raised = sets[name].normalise(array + share * largest(array) * np.eye(array.shape[-1]))
            yield plans({**floats, name: raised}, {*singular} - {name})
