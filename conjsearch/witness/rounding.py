"""Rounding a counterexample to few digits in many ways."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from conjsearch.sets.base import Sets
from conjsearch.sets.lattices import Farey, Multiples
from conjsearch.sets.snapping import Plans, RoundingPlan, plans_of, snap_point
from conjsearch.witness.guesses import MOST_OWN
from conjsearch.witness.narrow_ranges import rescaled
from conjsearch.witness.order import complexity, height
from conjsearch.witness.trials import Score, Trials, View
from proofs_check.exact import Point


@dataclass(frozen=True)
class Rounding:
    plans: Plans
    point: Point
    score: Score


def common_denominators(sets: Sets, view: View, top: int) -> Iterator[Plans]:
    """Each variable over one denominator, with numerators up to about `top`."""
    floats = view.floats
    for names in view.free:
        floats = rescaled(floats, names, top)
    least = 10 ** len(str(top)) - 1
    lattices = {
        name: Multiples(max(1, int(top / max(1.0, np.abs(array).max(initial=0)) + 1e-9)), least)
        for name, array in floats.items()
    }
    has_choice = any(within.has_factor and not within.rank for within in sets.values())
    for factored in (False, True)[: 1 + has_choice]:
        plan = partial(RoundingPlan.of, factored=factored, cutoff=0.1 / top)
        yield {name: plan(within, floats[name], lattices[name]) for name, within in sets.items()}


def own_denominators(sets: Sets, view: View, limit: int, generator: np.random.Generator) -> Plans:
    """Each entry with a denominator of its own, after a random choice of the free scales."""
    floats = view.floats
    for names in view.free:
        sizes = np.concatenate([np.abs(floats[name]).ravel() for name in names])
        spread = sizes.max() / sizes[sizes > 0].min() if sizes.any() else 1.0
        # The fractions lie thickest near 1, but the smallest entry should stay above 1 / limit.
        most = min(limit, max(2.0, math.sqrt(spread), spread / limit * 3))
        floats = rescaled(floats, names, most ** generator.uniform(0, 1) ** 0.5)
    return plans_of(sets, floats, Farey(limit))


def _jostled(sets: Sets, view: View, generator: np.random.Generator) -> View:
    """A neighbour that rounds differently, with the same zeros and, if mirrored, rank."""
    spread = 10 ** generator.uniform(-3.5, -1.5)
    floats = {}
    for name, array in view.floats.items():
        factors = 1 + spread * generator.normal(size=array.shape)
        if sets[name].mirrored:
            factors = factors[..., :1] * factors[..., :1].swapaxes(-1, -2)
        floats[name] = sets[name].normalise(array * factors)
    return replace(view, floats=floats)


def attempt(trials: Trials, plans: Plans, limit: float = math.inf) -> Rounding | None:
    """Round, and check if the result would be a gain. Returns it only if it is within `limit`."""
    trials.charge(1e-4 * len(plans))
    point = snap_point(plans, trials.charge)
    if point is None or complexity(point) >= trials.best.complexity:
        return None
    score = trials.check(point)
    return Rounding(plans, point, score) if max(map(height, point.values())) <= limit else None


def roundings(
    trials: Trials,
    views: Sequence[View],
    limit: int,
    generator: np.random.Generator | None = None,
) -> Iterator[Rounding | None]:
    """Without end, roundings with no numerator or denominator above `limit`.

    Without a `generator` they begin with the finest; with one, they are all at random.
    """
    sets = trials.sets
    random = generator or np.random.default_rng(limit)
    for turn in itertools.count(generator is not None):
        for view in views:
            if turn and random.random() < 0.5:
                view = _jostled(sets, view, random)
            top = limit - int(limit * random.uniform(0, 0.7)) if turn else limit
            for plans in common_denominators(sets, view, top):
                yield attempt(trials, plans, limit)
            if max(math.prod(within.shape) for within in sets.values()) > MOST_OWN:
                continue
            # With no scale to vary, a lower height is what gives other fractions.
            own = limit if view.free else (limit + top) // 2
            yield attempt(trials, own_denominators(sets, view, own, random), limit)
