"""What floats say of one point as it stands: no gradient is taken, and no equation is followed."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from conjsearch.floats.gathering import for_each
from conjsearch.floats.lowering import Values
from conjsearch.floats.sides import holds, measure, plain_gap
from conjsearch.search.problems import Problem
from proofs_check.graph import Condition, Program
from proofs_check.language import Cell


class Assessment(NamedTuple):
    """Each is a scalar. The gap means nothing unless the point is defined."""

    gap: Array  # of the claim's worst entry, whether or not the assumptions are met
    magnitude: Array  # of that entry
    defined: Array  # whether everything has a value
    feasible: Array  # whether the assumptions are met
    violated: Array  # whether the claim is false beyond rounding, or is strict and ties
    miss: Array  # by how much the assumptions fail in all, in the units of their sides


def assess(problem: Problem, cell: Cell, values: Values) -> Assessment:
    region, claim = problem.space.region(cell), problem.sides(cell, values, plain_gap)
    gap = jnp.min(claim.gap)
    defined = jnp.isfinite(gap)
    for premise in values.premises:
        defined &= premise.met
    feasible, miss = jnp.ones((), bool), jnp.zeros(())
    if region.assumptions:
        truths, misses = for_each(_weighed, region.assumptions, values)
        feasible, miss = jnp.all(truths), jnp.sum(misses)
    violated = ~holds(region.claim, values) if isinstance(region, Program) else gap < 0
    magnitude = jnp.max((claim.gap == gap) * claim.magnitude)
    return Assessment(gap, magnitude, defined, feasible, violated & problem.has_goal, miss)


def _weighed(assumption: Condition, values: Values) -> tuple[Array, Array]:
    """Whether it holds, and its miss. A strict one misses by 1 more, so that ties are counted."""
    truth, gap = holds(assumption, values), measure(assumption, values).gap
    return truth, jnp.sum(jnp.maximum(-gap, 0)) + (~truth & assumption.strict)
