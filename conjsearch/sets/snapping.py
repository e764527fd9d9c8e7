"""From a float array near a set to a rational point exactly inside it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from conjsearch.chunks import Floats
from conjsearch.sets.base import ArraySet, Index, Sets
from conjsearch.sets.floats import largest
from conjsearch.sets.lattices import FINEST, Lattice
from conjsearch.sets.rationals import TooLong, length, stack, to_floats, why_outside
from conjsearch.sets.semidefinite import Semidefinite
from proofs_check.exact import Exact

# How far to move a point inwards before rounding it, in steps of the lattice. The long tail is
# for the finest lattice, where a float candidate may lie thousands of steps outside.
PUSHES = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0, *(4.0**power for power in range(2, 16)))
_MANY = 400  # entries; fewer cannot hold enough digits to matter

Meter = Callable[[float], None]  # told the estimated seconds of some work, before it is done


def _unmetered(seconds: float) -> None:
    """For work that no allowance counts."""


@dataclass(frozen=True)
class RoundingPlan:
    """A variable's value in floats, with the way to make it exact."""

    within: ArraySet
    coordinates: np.ndarray  # the entries, or with `factored` those of F in F Fᴴ
    lattice: Lattice
    factored: bool

    @classmethod
    def of(
        cls, within: ArraySet, array: np.ndarray, lattice: Lattice, cutoff: float | None = None
    ) -> RoundingPlan:
        """With a `cutoff` for its pivots, or a bound on the rank, any factor is what is rounded."""
        array = np.asarray(array, complex) if within.complex else np.array(np.real(array), float)
        if isinstance(within, Semidefinite) and (cutoff is not None or within.rank):
            return cls(within, within.factorise(array, cutoff or 0.0), lattice, True)
        return cls(within, array, lattice, False)

    @property
    def singular(self) -> bool:
        """Whether a factor lacks a column, in a set that allows it."""
        if not (self.factored and isinstance(self.within, Semidefinite)) or self.within.is_definite:
            return False
        size, width = self.coordinates.shape[-2:]
        return width < size or not self.coordinates[..., -1].any(axis=-1).all()

    def nudged(self, index: Index, by: complex) -> RoundingPlan:
        coordinates = self.coordinates.copy()
        coordinates[index] += by
        if self.within.mirrored and not self.factored:
            coordinates.swapaxes(-1, -2)[index] = np.conj(coordinates[index])
        return replace(self, coordinates=coordinates)

    def snap(self, meter: Meter = _unmetered) -> Exact | None:
        """A nearby point of the set, or None if this lattice is too coarse to give one."""
        if self.within.domain.count is None:
            return self.snap_member(self.coordinates, meter)
        members = []
        for coordinates in self.coordinates:
            if (member := self.snap_member(np.asarray(coordinates), meter)) is None:
                return None
            members.append(member)
        return stack(members)

    def snap_member(
        self, coordinates: np.ndarray, meter: Meter, most_push: float = math.inf
    ) -> Exact | None:
        within, domain = self.within, replace(self.within.domain, count=None)
        rounding: Callable[..., Exact] = within.round
        has_walls = within.has_walls
        if self.factored and isinstance(within, Semidefinite):
            rounding, has_walls = within.round_factor, within.factor_has_walls
        size = largest(coordinates)
        step = self.lattice.step(size)
        needed = 0.0
        for push in PUSHES if has_walls else PUSHES[:1]:
            if push > most_push or (push > 1 and push * step > 4 * size):
                break
            if push < needed:
                continue
            meter(within.rounding_cost() * (2 if self.factored or within.rank else 1))
            try:
                member = rounding(coordinates, self.lattice, push)
                shortfall = _negativity(member) if within.has_factor else 0.0
            except (TooLong, OverflowError, ValueError):  # at the ends of the range of floats
                return None
            if member.re.size > _MANY:
                meter(5e-7 * max(0.0, length(member) - 10_000))  # what long numbers add
            # Floats spare the exact test for most of the roundings that would fail it.
            if shortfall:
                needed = min(4.0, push + shortfall / max(step, self.lattice.step(0), 1e-300) / 2)
            elif (reason := why_outside(domain, member)) is None:
                return member
            elif reason.startswith("the limit on"):  # the checker's work, which no push mends
                break
        return None


Plans = Mapping[str, RoundingPlan]


def _negativity(member: Exact) -> float:
    """How far below 0 an eigenvalue plainly lies, or else 0."""
    values = np.linalg.eigvalsh(to_floats(member))
    return float(-values.min()) if values.min() < -1e-12 * values.max() else 0.0


def plans_of(sets: Sets, floats: Floats, lattice: Lattice) -> dict[str, RoundingPlan]:
    return {name: RoundingPlan.of(within, floats[name], lattice) for name, within in sets.items()}


def faithful_plans(sets: Sets, floats: Floats) -> Plans:
    """At full accuracy, with a matrix that is singular to within rounding made exactly so."""
    plans = plans_of(sets, floats, FINEST)
    for name, within in sets.items():
        if (factored := RoundingPlan.of(within, floats[name], FINEST, cutoff=0)).singular:
            plans[name] = factored
    return plans


def snap_point(plans: Plans, meter: Meter = _unmetered) -> dict[str, Exact] | None:
    point = {}
    for name, plan in plans.items():
        if (array := plan.snap(meter)) is None:
            return None
        point[name] = array
    return point
