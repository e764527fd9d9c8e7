"""Rounding a counterexample to few digits in many ways."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from conjsearch.witness.entrywise import normalise
from conjsearch.witness.lattices import Farey, Multiples
from conjsearch.witness.order import complexity, height
from conjsearch.witness.readings import MOST_OWN
from conjsearch.witness.snapping import Draft, Drafts
from conjsearch.witness.taming import rescaled
from conjsearch.witness.trials import Score, Trials, View
from proofs_check.domains import Constraint, Domain
from proofs_check.exact import Point


@dataclass(frozen=True)
class Rounding:
    drafts: Drafts
    point: Point
    score: Score


def common_denominators(domains: Mapping[str, Domain], view: View, top: int) -> Iterator[Drafts]:
    """Each variable over one denominator, with numerators up to about `top`."""
    floats = view.floats
    for names in view.free:
        floats = rescaled(floats, names, top)
    least = 10 ** len(str(top)) - 1
    lattices = {
        name: Multiples(max(1, int(top / max(1.0, np.abs(array).max(initial=0)) + 1e-9)), least)
        for name, array in floats.items()
    }
    cones = any(Constraint.PSD in d.constraints and d.rank is None for d in domains.values())
    for factored in (False, True)[: 1 + cones]:
        yield {
            name: Draft.of(
                domain, floats[name], lattices[name], factored=factored, cutoff=0.1 / top
            )
            for name, domain in domains.items()
        }


def own_denominators(
    domains: Mapping[str, Domain], view: View, limit: int, generator: np.random.Generator
) -> Drafts:
    """Each entry with a denominator of its own, after a random choice of the free scales."""
    floats = view.floats
    for names in view.free:
        sizes = np.concatenate([np.abs(floats[name]).ravel() for name in names])
        spread = sizes.max() / sizes[sizes > 0].min() if sizes.any() else 1.0
        # The fractions lie thickest near 1, but the smallest entry should stay above 1 / limit.
        most = min(limit, max(2.0, math.sqrt(spread), spread / limit * 3))
        floats = rescaled(floats, names, most ** generator.uniform(0, 1) ** 0.5)
    return {name: Draft.of(domain, floats[name], Farey(limit)) for name, domain in domains.items()}


def _jostled(domains: Mapping[str, Domain], view: View, generator: np.random.Generator) -> View:
    """A neighbour that rounds differently, with the same zeros and, if PSD, the same rank."""
    spread = 10 ** generator.uniform(-3.5, -1.5)
    floats = {}
    for name, array in view.floats.items():
        factors = 1 + spread * generator.normal(size=array.shape)
        if Constraint.HERMITIAN in domains[name].constraints:
            factors = factors[..., :1] * factors[..., :1].swapaxes(-1, -2)
        floats[name] = normalise(domains[name], array * factors)
    return replace(view, floats=floats)


def attempt(trials: Trials, drafts: Drafts, limit: float = math.inf) -> Rounding | None:
    """Round, and check if the result would be a gain. Returns it only if it is within `limit`."""
    trials.charge(1e-4 * len(drafts))
    point = trials.snap(drafts)
    if point is None or complexity(point) >= trials.best.complexity:
        return None
    score = trials.check(point)
    return Rounding(drafts, point, score) if max(map(height, point.values())) <= limit else None


def roundings(
    trials: Trials,
    views: Sequence[View],
    limit: int,
    generator: np.random.Generator | None = None,
) -> Iterator[Rounding | None]:
    """Without end, roundings with no numerator or denominator above `limit`.

    Without a `generator` they begin with the finest; with one, they are all at random.
    """
    domains = trials.program.domains
    random = generator or np.random.default_rng(limit)
    for turn in itertools.count(generator is not None):
        for view in views:
            if turn and random.random() < 0.5:
                view = _jostled(domains, view, random)
            top = limit - int(limit * random.uniform(0, 0.7)) if turn else limit
            for drafts in common_denominators(domains, view, top):
                yield attempt(trials, drafts, limit)
            if max(math.prod(domain.member_shape) for domain in domains.values()) > MOST_OWN:
                continue
            # With no scale to vary, a lower height is what gives other fractions.
            own = limit if view.free else (limit + top) // 2
            yield attempt(trials, own_denominators(domains, view, own, random), limit)
