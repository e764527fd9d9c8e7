"""Many conditions of one form, as from `all(...)` or `any(...)`, evaluated together.

Each would compile to code of its own, so the 435 distances of 30 points would take minutes.
The nodes made here are in no program: `Values` computes them when it is asked for them.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from conjsearch.floats.lowering import Values
from proofs_check.graph import Comparison, Condition, Facts, Junction, Node, Op, Relation

MANY = 6
_MOST_NESTED = 8
_REAL = Facts(real=True)

Merge = Callable[[Sequence[Node]], Node]  # one node for those in the same place of each condition


def for_each(
    function: Callable[[Any, Values], Any],
    conditions: Sequence[Condition],
    values: Values,
    apart: Container[Comparison] = (),
) -> Any:
    """The function's arrays for all the conditions, flattened and joined, in no set order.

    It is given stand-ins, except for the conditions that hold a comparison of `apart`.
    """

    def together(some: list[Condition]) -> Any:
        stacks: dict[Node, jax.Array] = {}

        def stand_in(nodes: Sequence[Node]) -> Node:
            if _are_one(nodes) and nodes[0].op is Op.CONSTANT:  # a 0 is no term of its side
                return nodes[0]
            node = Node(Op.VARIABLE, (), (), nodes[0].shape, _REAL)
            stacks[node] = values[_stacked(nodes)]
            return node

        def one(_: jax.Array, *rows: jax.Array) -> Any:
            return function(model, Values((), {}, {}, known=dict(zip(stacks, rows, strict=True))))

        model = _merged(some, stand_in)
        return jax.vmap(one)(jnp.zeros(len(some)), *stacks.values())

    groups = _alike(conditions, lambda x: not any(each in apart for each in x.comparisons))
    results = [together(x) if len(x) > 1 else function(x[0], values) for x in groups]
    return jax.tree.map(lambda *parts: jnp.concatenate([*map(jnp.ravel, parts)]), *results)


def gathered(conditions: Sequence[Condition]) -> list[Condition]:
    """Conditions that all hold just when these do, with one vector for many inequalities."""
    return [_merged(x, _stacked) if len(x) > 1 else x[0] for x in _alike(conditions, _is_bound)]


def as_extreme(either: Junction) -> Comparison | None:
    """`any(x[i] <= c ...)` as `min(x) <= c`, whose kink can be rounded. None for other forms."""
    whole, *others = gathered(either.parts)
    if others or not isinstance(whole, Comparison) or len(whole.larger.shape) > 1:
        return None
    first, parts = either.comparisons[0], either.comparisons
    if _are_one([each.larger for each in parts]):
        return replace(first, smaller=Node(Op.MIN, (whole.smaller,), ((0,),), (), _REAL))
    if _are_one([each.smaller for each in parts]):
        return replace(first, larger=Node(Op.MAX, (whole.larger,), ((0,),), (), _REAL))
    return None


def _alike(conditions: Sequence[Condition], may_join: Callable) -> list[list[Condition]]:
    """In groups that have many members, or one."""
    groups: dict[Hashable, list[Condition]] = defaultdict(list)
    for place, each in enumerate(conditions):
        groups[_form(each) if may_join(each) else place].append(each)
    split = ([some] if len(some) >= MANY else [[x] for x in some] for some in groups.values())
    return [group for some in split for group in some]


def _form(condition: Condition) -> Hashable:
    if isinstance(condition, Junction):
        return condition.needs_all, *map(_form, condition.parts)
    return condition.source, condition.relation, condition.larger.shape


def _is_bound(condition: Condition) -> bool:
    is_single = isinstance(condition, Comparison)
    return is_single and condition.comparisons[0].relation in (Relation.AT_MOST, Relation.BELOW)


def _merged(some: Sequence[Any], merge: Merge) -> Condition:
    if isinstance(first := some[0], Junction):
        columns = zip(*(each.parts for each in some), strict=True)
        return replace(first, parts=tuple(_merged(column, merge) for column in columns))
    side = partial(_merged_side, merge, _MOST_NESTED)
    smaller, larger = zip(*((each.smaller, each.larger) for each in some), strict=True)
    return replace(first, smaller=side(smaller), larger=side(larger))


def _merged_side(merge: Merge, depth: int, nodes: Sequence[Node]) -> Node:
    """Sums stay sums, since their terms set the scale of a gap."""
    op, shape = nodes[0].op, nodes[0].shape
    is_sum = depth and op in (Op.ADD, Op.SUBTRACT, Op.NEGATIVE)
    if not is_sum or not all(
        x.op is op and all(a.shape == shape and a.facts.real for a in x.args) for x in nodes
    ):
        return merge(nodes)
    columns = zip(*(node.args for node in nodes), strict=True)
    args = tuple(_merged_side(merge, depth - 1, column) for column in columns)
    return Node(op, args, (), args[0].shape, _REAL)


def _stacked(nodes: Sequence[Node]) -> Node:
    op, args = (Op.BROADCAST, nodes[:1]) if _are_one(nodes) else (Op.STACK, nodes)
    return Node(op, tuple(args), (), (len(nodes), *nodes[0].shape), _REAL)


def _are_one(nodes: Sequence[Node]) -> bool:
    return all(node is nodes[0] for node in nodes)
