"""Rounding a counterexample to few digits in many ways, and repairing the near misses."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from conjsearch.sets.base import Index, Sets
from conjsearch.sets.floats import largest
from conjsearch.sets.lattices import Farey, Multiples
from conjsearch.sets.rationals import parts, partwise
from conjsearch.sets.snapping import Plans, RoundingPlan, plans_of, snap_point
from conjsearch.witness.guesses import MOST_OWN
from conjsearch.witness.narrow_ranges import rescaled
from conjsearch.witness.order import complexity, height
from conjsearch.witness.trials import Score, Trials, View
from proofs_check.exact import Point

# A step that needs more pushing than this to stay in the set has hit its wall.
MOST_PUSH = 0.5


class Rounding(NamedTuple):
    plans: Plans
    point: Point
    score: Score


def common_denominators(sets: Sets, view: View, top: int) -> Iterator[Plans]:
    """Each variable over one denominator, with numerators up to about `top`."""
    floats = view.floats
    for names in view.free:
        floats = rescaled(floats, names, top)
    least = 10 ** len(str(top)) - 1
    denominators = {n: max(1, int(top / max(1.0, largest(a)) + 1e-9)) for n, a in floats.items()}
    lattices = {name: Multiples(each, least) for name, each in denominators.items()}
    has_choice = any(within.has_factor and not within.rank for within in sets.values())
    for cutoff in (None, 0.1 / top)[: 1 + has_choice]:
        yield {n: RoundingPlan.of(s, floats[n], lattices[n], cutoff) for n, s in sets.items()}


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
            top = limit - int(limit * random.uniform(0, 0.7)) if turn else limit
            for plans in common_denominators(sets, view, top):
                yield attempt(trials, plans, limit)
            if all(math.prod(within.shape) <= MOST_OWN for within in sets.values()):
                # With no scale to vary, a lower height is what gives other fractions.
                own = limit if view.free else (limit + top) // 2
                yield attempt(trials, own_denominators(sets, view, own, random), limit)


def repair(trials: Trials, start: Rounding, limit: int, generator: np.random.Generator) -> None:
    """Move one coordinate at a time while the margin falls, until the claim is violated.

    Each coordinate has a stride, as a share of its value, that grows while its moves succeed and
    shrinks to a step or two of the lattice while they fail.
    """
    current = start
    moves = [
        (name, index, unit)  # a coordinate that is free to move, and its direction: 1 or i
        for name, plan in start.plans.items()
        for index in np.ndindex(plan.coordinates.shape)
        for unit in (1, 1j)[: 1 + plan.within.complex]
        if plan.factored or plan.within.is_free(index, unit == 1j)
    ]
    strides = np.full(len(moves), 10 ** generator.uniform(-3, -1))
    idle = 0
    while idle < 3:
        before = current
        for choice in generator.permutation(len(moves)):
            name, index, unit = moves[choice]
            plan = current.plans[name]
            value = (plan.coordinates[index] / unit).real
            step = _step(plan, value)
            least = step if limit < 100 and isinstance(plan.lattice, Multiples) else 2 * step
            steps = math.ceil(max(least, strides[choice] * abs(value)) / step * generator.random())
            for by in generator.permutation([unit * step * steps, -unit * step * steps]):
                moved = _moved(trials, current, name, index, by, limit)
                if moved and moved.score < current.score:
                    if not moved.score.fails:
                        return
                    current = moved
                    strides[choice] = min(0.3, 3 * step * steps / (abs(value) or step))
                    break
            else:
                strides[choice] /= 3
        idle = idle + 1 if current is before else 0


def _step(plan: RoundingPlan, value: float) -> float:
    square, lattice = plan.lattice.for_factors() if plan.factored else (1, plan.lattice)
    return math.sqrt(square) * lattice.step(value / math.sqrt(square))


def _moved(
    trials: Trials, rounding: Rounding, name: str, index: Index, by: complex, limit: int
) -> Rounding | None:
    plan = rounding.plans[name].nudged(index, by)
    position = ... if plan.within.domain.count is None else index[0]
    member = plan.snap_member(np.asarray(plan.coordinates[position]), trials.charge, MOST_PUSH)
    if member is None or height(member) > limit:
        return None
    array = partwise(np.copy, rounding.point[name])
    for part, new in zip(parts(array), parts(member), strict=True):
        part[position] = new[()]
    point = {**rounding.point, name: array}
    return Rounding({**rounding.plans, name: plan}, point, trials.check(point))
