"""From a float array near a domain to a rational point exactly inside it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from conjsearch.witness.arrays import length, stack, to_floats
from conjsearch.witness.costs import length_cost, rounding_cost
from conjsearch.witness.entrywise import round_entries
from conjsearch.witness.factors import factorise, round_factor, round_low_rank
from conjsearch.witness.interruptions import TooLong
from conjsearch.witness.lattices import FINEST, Lattice
from proofs_check.domains import Constraint, Domain
from proofs_check.exact import Exact, why_outside

# How far to move a point inwards before rounding it, in steps of the lattice. The long tail is
# for the finest lattice, where a float candidate may lie thousands of steps outside.
PUSHES = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0, *(4.0**power for power in range(2, 16)))
# The constraints that a rounding may break and a push may mend.
_ENTRY_WALLS = {Constraint.PSD, Constraint.METRIC, Constraint.UNIT_LINE_SUMS}
_FACTOR_WALLS = {Constraint.NONNEGATIVE, Constraint.DEFINITE, Constraint.BELOW_IDENTITY}
_MANY = 400  # entries; fewer cannot hold enough digits to matter

Meter = Callable[[float], None]  # told the estimated seconds of some work, before it is done


def _unmetered(seconds: float) -> None:
    pass


@dataclass(frozen=True)
class Draft:
    """A variable's value in floats, with the way to make it exact."""

    domain: Domain
    coordinates: np.ndarray  # the entries, or with `factored` those of F in F Fᴴ
    lattice: Lattice
    factored: bool

    @classmethod
    def of(
        cls,
        domain: Domain,
        array: np.ndarray,
        lattice: Lattice,
        *,
        factored: bool = False,
        cutoff: float = 0.0,
    ) -> Draft:
        """`factored` rounds a factor of a PSD matrix, which a bound on the rank always needs."""
        array = np.asarray(array, complex) if domain.complex else np.array(np.real(array), float)
        if Constraint.PSD in domain.constraints and (factored or domain.rank is not None):
            return cls(domain, factorise(array, domain.rank, cutoff), lattice, True)
        return cls(domain, array, lattice, False)

    @property
    def singular(self) -> bool:
        """Whether a factor lacks a column, in a domain that allows it."""
        if not self.factored or Constraint.DEFINITE in self.domain.constraints:
            return False
        size, width = self.coordinates.shape[-2:]
        return width < size or not self.coordinates[..., -1].any(axis=-1).all()

    def snap(self, meter: Meter = _unmetered) -> Exact | None:
        """A nearby point of the domain, or None if this lattice is too coarse to give one."""
        if self.domain.count is None:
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
        domain = replace(self.domain, count=None)
        unfactored = round_entries if domain.rank is None else round_low_rank
        rounding = round_factor if self.factored else unfactored
        size = float(np.abs(coordinates).max(initial=0)) or 1.0
        step = self.lattice.step(size)
        needed = 0.0
        walls = _FACTOR_WALLS if self.factored else _ENTRY_WALLS
        for push in PUSHES if domain.constraints & walls else PUSHES[:1]:
            if push > most_push or (push > 1 and push * step > 4 * size):
                break
            if push < needed:
                continue
            meter(rounding_cost(domain) * (1 if rounding is round_entries else 2))
            try:
                member = rounding(domain, coordinates, self.lattice, push)
                shortfall = _negativity(domain, member)
            except (TooLong, OverflowError, ValueError):  # at the ends of the range of floats
                return None
            if member.re.size > _MANY:
                meter(length_cost(length(member)))
            # Floats spare the exact test for most of the roundings that would fail it.
            if shortfall:
                needed = min(4.0, push + shortfall / max(step, self.lattice.step(0), 1e-300) / 2)
            elif (reason := why_outside(domain, member)) is None:
                return member
            elif reason.startswith("the limit on"):  # the checker's work, which no push mends
                break
        return None


Drafts = Mapping[str, Draft]


def _negativity(domain: Domain, member: Exact) -> float:
    """How far below 0 an eigenvalue plainly lies that must not, or else 0."""
    if Constraint.PSD not in domain.constraints:
        return 0.0
    values = np.linalg.eigvalsh(to_floats(member))
    return float(-values.min()) if values.min() < -1e-12 * values.max() else 0.0


def drafts_of(
    domains: Mapping[str, Domain], floats: Mapping[str, np.ndarray], lattice: Lattice
) -> dict[str, Draft]:
    return {name: Draft.of(domain, floats[name], lattice) for name, domain in domains.items()}


def faithful_drafts(
    domains: Mapping[str, Domain], floats: Mapping[str, np.ndarray]
) -> dict[str, Draft]:
    """At full accuracy, with a matrix that is singular to within rounding made exactly so."""
    drafts = drafts_of(domains, floats, FINEST)
    for name, domain in domains.items():
        if (factored := Draft.of(domain, floats[name], FINEST, factored=True)).singular:
            drafts[name] = factored
    return drafts


def snap_point(drafts: Drafts, meter: Meter = _unmetered) -> dict[str, Exact] | None:
    point = {}
    for name, draft in drafts.items():
        if (array := draft.snap(meter)) is None:
            return None
        point[name] = array
    return point
