"""How good a point is to a search that takes no gradient."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from conjsearch.floats.discrete import DiscreteValues, rough_spectra
from conjsearch.floats.gathering import MANY, for_each
from conjsearch.floats.lowering import Values
from conjsearch.floats.sides import TIE, holds, measure, plain_gap
from conjsearch.floats.structure import bound_nodes, conditions, live_nodes, reachable
from conjsearch.search.assessment import assess
from conjsearch.search.objective import with_inner_points
from conjsearch.search.problems import Problem
from conjsearch.search.walks import stacks_of
from conjsearch.sets.layout import Family
from proofs_check.graph import Comparison, Condition, Junction, Program
from proofs_check.language import Cell

NO_VALUE = 1e4  # above any loss, and any miss, of a point that has a value
_EPS = np.finfo(float).eps


class Tier(IntEnum):
    """Of two points, that in the earlier tier is the better."""

    VIOLATED = 0
    DOUBTFUL = 1  # violated, if sides that are too large for floats to tell apart are equal
    HOLDS = 2
    INFEASIBLE = 3
    UNDEFINED = 4
    OUTSIDE = 5  # the domain


class Appraisal(NamedTuple):
    """The first two rank it. The next two are for its row, and the last two steer a walk."""

    tier: Any
    score: Any
    gap: Any  # as in `Ends`
    magnitude: Any
    loss: Any
    miss: Any  # above 0 unless the assumptions are met


class Appraiser:
    """For every cell that has the same structure as `cell`."""

    def __init__(self, problem: Problem, cell: Cell, layout: tuple[Family, ...]) -> None:
        self._problem, self._cell, self.stacks = problem, cell, stacks_of(layout)
        self._region, self.is_opaque = problem.space.region(cell), problem.is_opaque
        self.can_be_rough = bool(rough_spectra(self._region))

    def bounds(self, parameters: Array) -> list[list[Array]]:
        """Of each stack."""
        values = Values(reachable(bound_nodes(self._region)), {}, self._named(parameters))
        return [[values[n] for n in stack.family.domain.bounds or ()] for stack in self.stacks]

    def variables(self, points: Sequence[Any]) -> dict[str, Any]:
        """Of many points, given an array for each stack. The first axis runs over the points."""
        variables: dict[str, Any] = {}
        for (family, *_), members in zip(self.stacks, points, strict=True):
            arrays = members.astype(float).reshape(-1, len(family.names), *family.domain.shape)
            variables |= {name: arrays[:, i] for i, name in enumerate(family.names)}
        return variables

    def __call__(
        self,
        variables: Mapping[str, Array],
        parameters: Array,
        focus: Array | None = None,
        is_rough: Array | None = None,
    ) -> Appraisal:
        """While `is_rough`, the eigenvalues that only the claim reads have about six digits."""
        named = self._named(parameters)
        variables = with_inner_points(live_nodes(self._region), dict(variables), named)
        values = DiscreteValues(self._region, variables, named, is_rough)
        seen = assess(self._problem, self._cell, values)

        compared = [each for whole in conditions(self._region) for each in whole.comparisons]
        blurred = jnp.any(for_each(_is_blurred, compared, values)) if compared else False
        tier = jnp.where(seen.violated, blurred * float(Tier.DOUBTFUL), Tier.HOLDS)
        tier = jnp.where(seen.feasible, tier, Tier.INFEASIBLE)
        miss = jnp.where(seen.feasible, 0, jnp.log1p(seen.miss))
        miss = jnp.where(miss < NO_VALUE, miss, NO_VALUE)

        # Counting its rounding error against a point keeps the search from hunting for that.
        error = jnp.where(seen.magnitude < np.inf, _EPS * seen.magnitude, 0)
        aim = self._aim(values, seen.gap, focus) + error
        return Appraisal(
            tier=jnp.where(seen.defined, tier, Tier.UNDEFINED),
            score=jnp.where(seen.feasible, seen.gap + error, miss),
            gap=jnp.where(seen.feasible, jnp.where(seen.defined, seen.gap, np.nan), np.inf),
            magnitude=seen.magnitude,
            loss=jnp.where(seen.defined, jnp.sign(aim) * jnp.log1p(jnp.abs(aim)), NO_VALUE),
            miss=miss,
        )

    def _aim(self, values: Values, worst: Array, focus: Array | None) -> Array:
        """An entry that always holds with equality would hide the others from a plain minimum."""
        claim = self._region.claim if isinstance(self._region, Program) else None
        if isinstance(claim, Junction) and not claim.needs_all and len(claim.parts) >= MANY:
            # The gap of an `or` stays the same until the last of its parts fails.
            excess = jnp.sum(for_each(_excess, claim.parts, values))
            return jnp.where(excess > 0, excess, worst)
        if focus is None or len(gaps := self._problem.sides(self._cell, values, plain_gap).gap) < 2:
            return worst
        chosen = np.arange(len(gaps)) == jnp.floor(focus * len(gaps))
        return jnp.where(focus < 0, worst, jnp.sum(jnp.where(chosen, gaps, 0)))

    def _named(self, parameters: Array) -> dict[str, Array]:
        return {name: parameters[i] for i, name in enumerate(self._cell.numbers)}


def _is_blurred(comparison: Comparison, values: Values) -> Array:
    gap, size, *_ = measure(comparison, values)
    return jnp.any((jnp.abs(gap) <= TIE * size) & (jnp.abs(gap) + _EPS * size >= 1))


def _excess(part: Condition, values: Values) -> Array:
    """How far it is from failing: 0 if it does, and otherwise at least 1."""
    gap = jnp.maximum(jnp.min(measure(part, values).gap), 0)
    return jnp.where(holds(part, values), 1 + jnp.log1p(gap), 0)
