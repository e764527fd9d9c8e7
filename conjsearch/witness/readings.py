"""The exact points that a float candidate may stand for. Each is a guess, and is checked."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from conjsearch.witness.arrays import Floats, without_tiny
from conjsearch.witness.dilation import dilated
from conjsearch.witness.entrywise import normalise
from conjsearch.witness.lattices import FINEST, Decimals, Farey, Lattice, Multiples, Simplest
from conjsearch.witness.snapping import Draft, Drafts, drafts_of, faithful_drafts
from proofs_check.domains import Constraint, Domain
from proofs_check.graph import Program

Domains = Mapping[str, Domain]

# Below this share of the largest, an entry or a pivot may be what floats made of an exact 0.
TINY = 1e-14
# How far from a simple point a descent may have stopped.
TOLERANCES = (2e-3, 2e-5, 2e-8)
_COARSE = (
    *(Multiples(1), Multiples(12), Multiples(2), Multiples(1000), Multiples(100)),
    *(Farey(9), Farey(999), Decimals(12), Multiples(10**24)),
)
# The most entries to give a denominator each: exact work grows with their common multiple.
MOST_OWN = 150
_LOW_RANK = 3


def full_readings(domains: Domains, floats: Floats) -> Iterator[tuple[Drafts, bool]]:
    """At the accuracy of floats, each with whether it keeps the candidate's tiny values."""
    faithful = faithful_drafts(domains, floats)
    yield faithful, True
    entrywise = drafts_of(domains, floats, FINEST)
    cleaned = {}
    for name, domain in domains.items():
        array = np.asarray(floats[name])
        whole = Draft.of(domain, array, FINEST, factored=True)
        draft = Draft.of(domain, without_tiny(array, TINY), FINEST, factored=True, cutoff=TINY)
        if np.count_nonzero(draft.coordinates) < np.count_nonzero(whole.coordinates) and (
            draft.singular or not draft.factored
        ):
            cleaned[name] = draft
    if cleaned:
        yield {**entrywise, **cleaned}, False
    if any(faithful[name].factored != entrywise[name].factored for name in domains):
        yield entrywise, True


def first_readings(domains: Domains, floats: Floats) -> Iterator[Drafts]:
    """For a large point: a large violation survives few digits, which cost far less to check."""
    if any(map(_multiplies_digits, domains.values())):
        yield _few_digits(domains, floats, 0)
    yield _few_digits(domains, floats, 3)


def _multiplies_digits(domain: Domain) -> bool:
    """Whether it is built of unit vectors, each of which brings a denominator of its own."""
    normalised = domain.constraints & {Constraint.UNIT_DIAGONAL, Constraint.SUM_TO_IDENTITY}
    return Constraint.ORTHONORMAL_COLUMNS in domain.constraints or bool(normalised and domain.rank)


def _few_digits(domains: Domains, floats: Floats, count: int) -> Drafts:
    """Each variable over a power of 10 that leaves its largest entry `count` more digits."""
    drafts = {}
    for name, domain in domains.items():
        largest = float(np.abs(floats[name]).max(initial=0)) or 1.0
        places = count - math.ceil(math.log10(min(largest, 1.0)) - 1e-9)
        lattice = Multiples(10**places) if places < 300 else Decimals(count + 1)
        drafts[name] = Draft.of(domain, floats[name], lattice)
    return drafts


def short_readings(program: Program, floats: Floats) -> Iterator[Drafts]:
    """For a point that is too long to decide or to store: the shortest first."""
    domains = program.domains
    scaled = _at_unit_scale(domains, floats)
    thin = {name: _with_rank(d, _LOW_RANK) if d.rank else d for name, d in domains.items()}
    for count in (0, 1, 2, 5, 8, 12):
        yield _few_digits(domains, floats, count)
        if count in (0, 2):
            yield _few_digits(domains, scaled, count)
        if count in (2, 5):
            yield from (_few_digits(domains, near, count) for near in dilated(program, floats))
        if count == 5:
            yield _few_digits(thin, floats, count)


def simple_readings(domains: Domains, floats: Floats) -> Iterator[Drafts]:
    """Nearby points on sets with no interior: where the sides are equal, or an equation holds."""
    # Rounding entries finds a simple matrix of low rank, whose factor need not be simple.
    loose = {name: replace(domain, rank=None) for name, domain in domains.items()}
    for tolerance in TOLERANCES:
        yield from _by_entries(loose, floats, Simplest(tolerance))
        yield from _by_entries(domains, _merged(floats, tolerance), Simplest(1e-12))
        ranks = {name: _near_rank(d, floats[name], tolerance) for name, d in domains.items()}
        if any(ranks.values()):
            thin = {n: _with_rank(d, r) if (r := ranks[n]) else d for n, d in domains.items()}
            yield drafts_of(thin, floats, Decimals(6))
    scaled = _merged(_at_unit_scale(domains, floats), TOLERANCES[0])
    yield drafts_of(domains, scaled, Decimals(2))
    for lattice in _COARSE:
        yield from _by_entries(domains, floats, lattice)


def _by_entries(domains: Domains, floats: Floats, lattice: Lattice) -> Iterator[Drafts]:
    if isinstance(lattice, Farey | Simplest):
        blurred = (np.round(np.abs(array) / lattice.step(0)) for array in floats.values())
        if any(np.unique(array).size > MOST_OWN for array in blurred):
            return
    yield drafts_of(domains, floats, lattice)


def _at_unit_scale(domains: Domains, floats: Floats) -> Floats:
    """Each variable whose scale its domain leaves free, with 1 for its largest entry."""
    fixed = {Constraint.BOUNDED, Constraint.BELOW_IDENTITY, Constraint.SUM_TO_IDENTITY}
    fixed |= {Constraint.UNIT_COLUMNS, Constraint.ORTHONORMAL_COLUMNS}
    return {
        name: array
        if domains[name].constraints & fixed
        else normalise(domains[name], array / max(np.abs(array).max(initial=0), 1e-300))
        for name, array in floats.items()
    }


def _merged(floats: Floats, tolerance: float) -> Floats:
    """Entries of nearly one size, in all the variables, given their mean size. 0 stays 0."""
    parts = [part for array in floats.values() for part in (np.real(array), np.imag(array))]
    sizes = np.sort(np.abs(np.concatenate([np.zeros(1), *map(np.ravel, parts)])))
    starts = np.flatnonzero(np.diff(sizes, prepend=-np.inf) > tolerance)
    counts = np.diff(starts, append=len(sizes))
    means = np.add.reduceat(sizes / np.repeat(counts, counts), starts)
    means[0] = 0

    def merge(part: np.ndarray) -> np.ndarray:
        return np.sign(part) * means[np.searchsorted(sizes[starts], np.abs(part), "right") - 1]

    return {name: merge(np.real(a)) + 1j * merge(np.imag(a)) for name, a in floats.items()}


def _near_rank(domain: Domain, array: np.ndarray, tolerance: float) -> int | None:
    """The rank to within `tolerance`, if that is less than the domain allows."""
    if len(domain.member_shape) != 2 or Constraint.DEFINITE in domain.constraints:
        return None
    values = np.linalg.svdvals(array / max(np.abs(array).max(), 1.0))
    rank = int((values > tolerance * len(values.T) ** 0.5).sum(axis=-1).max())
    return rank if 0 < rank < (domain.rank or values.shape[-1]) else None


def _with_rank(domain: Domain, rank: int) -> Domain:
    """A domain to round in. Where a factor cannot keep its constraints, the check looks to them."""
    if Constraint.PSD not in domain.constraints:
        kept = "symmetric" if Constraint.HERMITIAN in domain.constraints else "matrix"
        domain = replace(domain, kind=kept, bounds=None)
    return replace(domain, rank=min(rank, domain.rank or rank))
