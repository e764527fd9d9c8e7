"""Reducing across the items of a list or a generator, entry by entry."""

from collections.abc import Sequence
from functools import reduce

from proofs_check.graph import Hypothesis, Node, Op
from proofs_check.language.arithmetic import binary, broadcast, common_shape
from proofs_check.language.arrays import matmul
from proofs_check.language.builder import Builder
from proofs_check.language.messages import Fault

_PAIRWISE = {Op.SUM: Op.ADD, Op.PROD: Op.MULTIPLY}
_FACTORING_DEPTH = 12


def combine(g: Builder, op: Op, items: Sequence[Node]) -> Node:
    if not items:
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
        hermitian=shape[0] == shape[1] and g.words.sum_is_hermitian(items),
        psd=all(item.facts.psd for item in items),
    )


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
