"""Winning back, by steps along the lattice, a violation that rounding has lost."""

import math

import numpy as np

from conjsearch.sets.base import Index
from conjsearch.sets.lattices import Multiples
from conjsearch.sets.rationals import parts, partwise
from conjsearch.sets.snapping import RoundingPlan
from conjsearch.witness.order import height
from conjsearch.witness.rounding import Rounding
from conjsearch.witness.trials import Trials

# A step that needs more pushing than this to stay in the set has hit its wall.
MOST_PUSH = 0.5


def repair(trials: Trials, start: Rounding, limit: int, generator: np.random.Generator) -> None:
    """Move one coordinate at a time while the margin falls, until the claim is violated.

    Each coordinate has a stride, as a share of its value, that grows while its moves succeed and
    shrinks to a step or two of the lattice while they fail.
    """
    current = start
    moves = [(name, *place) for name, plan in start.plans.items() for place in _places(plan)]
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


def _places(plan: RoundingPlan) -> list[tuple[Index, complex]]:
    """The coordinates that are free to move, each with its direction: 1 or i."""
    return [
        (index, unit)
        for index in np.ndindex(plan.coordinates.shape)
        for unit in (1, 1j)[: 1 + plan.within.complex]
        if plan.factored or plan.within.is_free(index, unit == 1j)
    ]


def _step(plan: RoundingPlan, value: float) -> float:
    if not plan.factored:
        return plan.lattice.step(value)
    square, lattice = plan.lattice.for_factors()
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
