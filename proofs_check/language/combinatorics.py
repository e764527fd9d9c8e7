"""Lists to loop over, and the products, sums and extrema of their items."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce

from proofs_check.graph import Hypothesis, Node, Op
from proofs_check.language.arithmetic import binary, broadcast, common_shape
from proofs_check.language.arrays import matmul
from proofs_check.language.builder import Builder, Items, Value, integer, value_name
from proofs_check.language.indexing import members
from proofs_check.language.messages import Fault
from proofs_check.language.numbers import bits

_PAIRWISE = {Op.SUM: Op.ADD, Op.PROD: Op.MULTIPLY}
_FACTORING_DEPTH = 12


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


def combine(g: Builder, op: Op, values: Sequence[Value]) -> Node:
    if not (items := [g.node(value) for value in values]):
        if op in _PAIRWISE:
            return g.node(int(op is Op.PROD))
        raise Fault("there are no items here to take the smallest or largest of.")
    if all(item.value is not None for item in items):
        if op in _PAIRWISE:
            return reduce(lambda a, b: binary(_PAIRWISE[op], g, a, b), items)
        return (min if op is Op.MIN else max)(items, key=lambda item: item.value or 0)
    shape = reduce(common_shape, (item.shape for item in items))
    items = [broadcast(g, item, shape) for item in items]
    if op is not Op.SUM or len(shape) != 2:
        return _across(g, op, items)
    return g.learn(
        _factored_sum(g, items, _FACTORING_DEPTH),
        real=all(item.facts.real for item in items),
        nonnegative=all(item.facts.nonnegative for item in items),
        hermitian=shape[0] == shape[1] and _adjoints_permute(g, items),
        psd=all(item.facts.psd for item in items),
    )


def _adjoints_permute(g: Builder, terms: Sequence[Node]) -> bool:
    """Whether taking adjoints only permutes these square matrices."""
    counts = Counter(g.structure.words.of(term) for term in terms if not term.facts.hermitian)
    return all(counts[word.adjoint()] == count for word, count in counts.items())


def _across(g: Builder, op: Op, items: Sequence[Node]) -> Node:
    if len(items) > 1:
        return g.apply(op, g.stack(items), attrs=((0,),))
    return items[0] if op in _PAIRWISE else g.require(items[0], Hypothesis.REAL)


def _factored_sum(g: Builder, terms: Sequence[Node], depth: int) -> Node:
    """Sum with X @ C + Y @ C as (X + Y) @ C: all k! orders then cost under k 2^k products."""
    g.budget.spend(len(terms) // 4)
    groups: dict[Node | int, list[Node]] = {}
    for position, term in enumerate(terms):
        product = depth and term.op is Op.MATMUL and all(len(a.shape) == 2 for a in term.args)
        groups.setdefault(term.args[1] if product else position, []).append(term)
    sums = [
        matmul(g, _factored_sum(g, [term.args[0] for term in group], depth - 1), right)
        if len(group) > 1
        else group[0]
        for right, group in groups.items()
    ]
    return _across(g, Op.SUM, sums)
