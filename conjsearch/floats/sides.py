"""A comparison's gap, and the scales against which that gap is large or small."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from conjsearch.floats.entrywise import sqrt
from conjsearch.floats.lowering import Values
from conjsearch.floats.operations import to_float
from proofs_check.graph import Comparison, Node, Op
from proofs_check.ops import Trait

_TINY = 1e-300
# Beyond this many parts, measuring each would cost more to compile than it tells.
_MOST_PARTS = 24


class Sides(NamedTuple):
    """Each is a vector with an entry for each entry of the comparison."""

    gap: Array
    magnitude: Array  # the sum of the sizes of the terms: rounding error is relative to this
    terms: Array  # the geometric mean of the terms for and the terms against, doubled
    norms: Array  # a bound from the norms of the factors, which does not vanish with the terms


def measure(comparison: Comparison, values: Values) -> Sides:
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


def has_lone_term(comparison: Comparison) -> bool:
    """Whether it compares one term with 0. Its magnitude is then only a bound, often a vast one."""
    return len(_parts(comparison)) < 2


def _parts(comparison: Comparison) -> list[Node]:
    parts = _terms(comparison.larger) + _terms(comparison.smaller)
    return parts if len(parts) <= _MOST_PARTS else [comparison.larger, comparison.smaller]


def _terms(side: Node) -> list[Node]:
    """The summands of a side, however the user has spread them around the comparison."""
    terms: list[Node] = []
    pending = [side]
    while pending and len(terms) + len(pending) <= _MOST_PARTS:
        node = pending.pop()
        if node.op in (Op.ADD, Op.SUBTRACT, Op.NEGATIVE, Op.BROADCAST):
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
