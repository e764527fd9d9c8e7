"""Conditions on variables: equations, `and`, `or`, `not`, `all` and `any`.

A condition that the cell fixes is a bool, and any other a `Condition`. Both are values, which
definitions can take and give.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from proofs_check.graph import Comparison, Condition, Junction, Node, Relation
from proofs_check.language.arithmetic import broadcast, common_shape, imag, real, subtract
from proofs_check.language.builder import Builder, Value, value_name
from proofs_check.language.limits import MAX_NESTING
from proofs_check.language.messages import Fault, shape_name
from proofs_check.language.reductions import smallest
from proofs_check.language.shapes import reshape

_OPPOSITES = {Relation.AT_MOST: Relation.BELOW, Relation.EQUAL: Relation.UNEQUAL}
_OPPOSITES |= {b: a for a, b in _OPPOSITES.items()}


def equation(g: Builder, a: Node, b: Node, relation: Relation) -> Comparison:
    """`==` or `!=`, unless a matrix is set against what broadcasting would stretch to one."""
    shape = common_shape(a.shape, b.shape)
    for side in (a, b) if len(shape) > 1 and math.prod(shape[-2:]) > 1 else ():
        if side.shape[-2:] != shape[-2:] and side.value != 0:
            other = shape_name(side.shape) if side.shape else "a scalar other than 0"
            raise Fault(f"an equation between a matrix and {other} can be read in two ways.")
    pair = [broadcast(g, side, shape) for side in (a, b)]
    if not (a.facts.real and b.facts.real):
        pair = [g.stack([real(g, side), imag(g, side)]) for side in pair]
    left, right = (reshape(g, side, -1) if side.shape else side for side in pair)
    return Comparison(left, right, relation, g.source, shape)


def join(needs_all: bool, g: Builder, items: Iterable[Condition | bool]) -> Condition | bool:
    """`and` of the items if it needs them all, and otherwise `or`."""
    parts: list[Condition] = []
    for item in items:
        if isinstance(item, Junction) and item.needs_all == needs_all:
            parts += item.parts
        elif not isinstance(item, bool):
            parts.append(item)
        elif item != needs_all:
            return item
        _measure(g, item, 1)
    if len(parts) > 1:
        return Junction(needs_all, tuple(parts), g.source)
    return parts[0] if parts else needs_all


def _measure(g: Builder, condition: Condition | bool, depth: int) -> None:
    """Pay for each use of a part: definitions can share one, and whoever judges it does not."""
    if depth > MAX_NESTING:
        raise Fault(f"this is nested over {MAX_NESTING} levels deep, definitions included.")
    g.budget.spend(1)
    for part in condition.parts if isinstance(condition, Junction) else ():
        _measure(g, part, depth + 1)


def _quantified(needs_all: bool, g: Builder, conditions: Value) -> Condition | bool:
    for item in conditions if isinstance(conditions, tuple) else [None]:
        if not isinstance(item, Condition | bool):
            given = value_name(conditions) if item is None else f"one with {value_name(item)}"
            rule = "this takes a list of conditions, as in `any(t > 0 for t in x)`"
            raise Fault(f"{rule}, and got {given}.")
    g.budget.spend(len(conditions))
    return join(needs_all, g, conditions)


every, some = partial(_quantified, True), partial(_quantified, False)


def negation(g: Builder, condition: Condition) -> Condition:
    g.budget.spend(1)
    source = f"not ({condition.source[:200]})"
    if isinstance(condition, Junction):
        parts = tuple([negation(g, part) for part in condition.parts])
        return Junction(not condition.needs_all, parts, source)
    a, b, relation = condition.smaller, condition.larger, _OPPOSITES[condition.relation]
    if relation in (Relation.EQUAL, Relation.UNEQUAL):
        return replace(condition, relation=relation, source=source)
    if a.shape:  # it fails in some entry
        a, b = g.node(0), smallest(g, subtract(g, b, a))
    return Comparison(b, a, relation, source)
