"""A condition's gap, and the scales against which that gap is large or small."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from conjsearch.floats.entrywise import sqrt
from conjsearch.floats.gathering import as_extreme, for_each, gathered
from conjsearch.floats.lowering import Values
from conjsearch.floats.operations import to_float
from proofs_check.graph import Comparison, Condition, Junction, Node, Op, Relation
from proofs_check.ops import Trait

_TINY = 1e-300
# Sides that differ by less than this share of their terms may be equal.
TIE = 1e-14
# Beyond this many parts, measuring each would cost more to compile than it tells.
_MOST_PARTS = 24


class Sides(NamedTuple):
    """Each is a vector, with an entry for each thing that must hold."""

    gap: Array
    magnitude: Array  # the sum of the sizes of the terms: rounding error is relative to this
    terms: Array  # the geometric mean of the terms for and the terms against, doubled
    norms: Array  # a bound from the norms of the factors, which does not vanish with the terms


Ruler = Callable[[Sides], Array]  # the gaps, in the unit in which they are compared with each other
Equalities = Mapping[Comparison, Array]  # for each equation that is followed, whether it is met


def plain_gap(sides: Sides) -> Array:
    return sides.gap


def measure(
    condition: Condition,
    values: Values,
    ruler: Ruler = plain_gap,
    equalities: Equalities | None = None,
) -> Sides:
    """The condition holds if no gap is negative, nor 0 where it is strict.

    The gap of `==` is minus the distance between its sides, and that of `!=` is the distance.
    """
    if isinstance(condition, Junction):
        part = partial(measure, ruler=ruler, equalities=equalities)
        if condition.needs_all:
            return for_each(part, gathered(condition.parts), values, equalities or ())
        if extreme := as_extreme(condition):
            return _difference(extreme, values)

        def weakest(each: Condition, values: Values) -> tuple[Sides, Array]:
            whole = part(each, values)
            sides = _entry(whole, jnp.argmin(ruler(whole)))
            # A strict part that ties is false already, and would hide how far the others are.
            return sides, _is_tied(sides) & all(x.strict for x in each.comparisons)

        worst, tied = for_each(weakest, condition.parts, values, equalities or ())
        return _entry(worst, jnp.argmax(jnp.where(tied, -jnp.inf, ruler(worst))))
    sides = _difference(condition, values)
    if condition.relation in (Relation.AT_MOST, Relation.BELOW):
        return sides
    distance = jnp.where((equalities or {}).get(condition, False), 0, jnp.abs(sides.gap))
    # An entry of a matrix identity can be all rounding error, so the largest sets the scale.
    sides = Sides(distance, *(jnp.full_like(scale, jnp.max(scale)) for scale in sides[1:]))
    if condition.relation is Relation.EQUAL:
        return sides._replace(gap=-distance)
    return _entry(sides, jnp.argmax(distance))


def holds(condition: Condition, values: Values, tie: float = TIE) -> Array:
    """Whether it is true, if sides count as equal within this share of their terms."""
    if isinstance(condition, Junction):
        truths = for_each(partial(holds, tie=tie), condition.parts, values)
        return jnp.all(truths) if condition.needs_all else jnp.any(truths)
    sides = measure(condition, values)
    rounding = 0 if has_lone_term(condition) else tie * sides.magnitude
    return jnp.all(sides.gap > rounding if condition.strict else sides.gap >= -rounding)


def _difference(comparison: Comparison, values: Values) -> Sides:
    """The larger side minus the smaller, whatever the relation."""
    gap = jnp.ravel(values[comparison.larger] - values[comparison.smaller])
    shape = comparison.larger.shape
    parts = _parts(comparison)
    norms = jnp.broadcast_to(sum(_norm(p, values, _MOST_PARTS) for p in parts) + _TINY, gap.shape)
    if len(parts) < 2:
        return Sides(gap, norms, norms, norms)
    magnitude = jnp.ravel(sum(jnp.broadcast_to(jnp.abs(values[p]), shape) for p in parts)) + _TINY
    # For a claim a <= b between positive numbers, gap / terms keeps growing with b / a.
    balance = jnp.maximum(1 - (gap / magnitude) ** 2, 0)
    return Sides(gap, magnitude, magnitude * jnp.sqrt(balance + 1e-12), norms)


def has_lone_term(condition: Condition) -> bool:
    """Whether it compares one term with 0. Its magnitude is then only a bound, often a vast one."""
    return all(len(_parts(comparison)) < 2 for comparison in condition.comparisons)


def _is_tied(sides: Sides) -> Array:
    return jnp.abs(sides.gap) <= TIE * sides.magnitude


def _entry(sides: Sides, index: Array) -> Sides:
    if sides.gap.size == 1:
        return sides
    chosen = jnp.arange(sides.gap.size) == index
    return Sides(*(jnp.sum(jnp.where(chosen, each, 0), keepdims=True) for each in sides))


def _parts(comparison: Comparison) -> list[Node]:
    parts = _terms(comparison.larger) + _terms(comparison.smaller)
    return parts if len(parts) <= _MOST_PARTS else [comparison.larger, comparison.smaller]


def _terms(side: Node) -> list[Node]:
    """The summands of a side, however the user has spread them around the comparison."""
    terms: list[Node] = []
    pending = [side]
    while pending and len(terms) + len(pending) <= _MOST_PARTS:
        node = pending.pop()
        if node.op in (Op.ADD, Op.SUBTRACT, Op.NEGATIVE, Op.BROADCAST, Op.ESTIMATE):
            pending += node.args
        elif not (node.op is Op.CONSTANT and node.value == 0):
            terms.append(node)
    return terms + pending


def _norm(node: Node, values: Values, allowance: int) -> Array:
    """A scale for the node that is homogeneous as it is, but that cancellation does not shrink."""
    if allowance > 0:
        if node.op.has(Trait.SIZE):
            return _norm(node.args[0], values, allowance - 1)
        if node.op in (Op.DET, Op.PER):
            size = node.args[0].shape[0]
            rows = size**0.5 if node.op is Op.DET else 1  # by Hadamard's inequality
            return (_norm(node.args[0], values, allowance - 1) / rows) ** size
        if node.op is Op.POWER and (exponent := node.args[1].literal) and exponent > 1:
            return _norm(node.args[0], values, allowance - 1) ** to_float(exponent)
        if node.op in (Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.MATMUL):
            first, second = (_norm(a, values, allowance // 2) for a in node.args)
            return first + second if node.op in (Op.ADD, Op.SUBTRACT) else first * second
    value = values[node]
    if not node.shape:
        return jnp.abs(value)
    return sqrt(jnp.sum(jnp.real(value * jnp.conj(value))))
