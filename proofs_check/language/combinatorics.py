"""Lists to loop over, and matrix products in their order."""

import itertools
from collections.abc import Iterable
from functools import reduce

from proofs_check.graph import Node
from proofs_check.language.arrays import matmul
from proofs_check.language.builder import Builder, Items, Value, integer, value_name
from proofs_check.language.indexing import members
from proofs_check.language.messages import Fault
from proofs_check.language.numbers import bits


def _listed(g: Builder, items: Iterable[Value], width: int = 1) -> tuple[Value, ...]:
    """The items, drawn no further than the budget could pay for."""
    cost = 1 + width // 4
    listed = Items(itertools.islice(items, max(g.budget.left, 0) // cost + 1))
    g.budget.spend(len(listed) * cost)
    return listed


def whole_numbers(g: Builder, start: Value, stop: Value = None, step: Value = 1) -> Value:
    limits = (0, start, step) if stop is None else (start, stop, step)
    start, stop, step = (integer(limit, "a limit or step of `range`") for limit in limits)
    if step == 0:
        raise Fault("the step of `range` cannot be 0.")
    return _listed(g, range(start, stop, step), max(map(bits, (start, stop))) // 16)


def length(g: Builder, items: Value) -> int:
    if isinstance(items, tuple):
        return len(items)
    if isinstance(items, Node) and items.shape:
        return items.shape[0]
    raise Fault(f"{value_name(items)} has no length.")


def _pool(g: Builder, items: Value) -> tuple[Value, ...]:
    pool = members(g, items)
    g.budget.spend(len(pool) // 16)
    return pool


def permutations(g: Builder, items: Value, r: Value = None) -> Value:
    pool = _pool(g, items)
    r = len(pool) if r is None else integer(r, "the length of a permutation", 0)
    return _listed(g, itertools.permutations(pool, r), r) if r <= len(pool) else ()


def combinations(g: Builder, items: Value, r: Value) -> Value:
    pool, r = _pool(g, items), integer(r, "the length of a combination", 0)
    return _listed(g, itertools.combinations(pool, r), r) if r <= len(pool) else ()


def product(g: Builder, *lists: Value, repeat: Value = 1) -> Value:
    repeat = integer(repeat, "`repeat`", 0)
    g.budget.spend(repeat * max(len(lists), 1))
    pools = [_pool(g, items) for items in lists]
    return _listed(g, itertools.product(*pools, repeat=repeat), repeat * len(pools))


def matprod(g: Builder, factors: Value) -> Node:
    items = members(g, factors)
    if not items:
        raise Fault("there are no factors here. Write `eye(n)` for an empty matrix product.")
    g.budget.spend(len(items))
    return g.node(reduce(lambda a, b: matmul(g, a, b), items))
