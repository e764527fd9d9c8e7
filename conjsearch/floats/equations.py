"""The equations that a search follows, in the form that suits Newton's method. Needs no JAX."""

import math
from dataclasses import replace

from conjsearch.costs import float_cost
from conjsearch.floats.structure import reachable
from proofs_check.graph import Comparison, Condition, Facts, Node, Op, Program, Region, Relation

# Each of these vanishes exactly where its first argument does.
_KEEP_ZEROS = {Op.ABS, Op.NEGATIVE, Op.CONJ, Op.RESHAPE, Op.BROADCAST, Op.TRANSPOSE}
_KEEP_ZEROS |= {Op.SINGULAR_VALUES}
# And each of these where all its arguments do, if they are never negative.
_TOTALS = {Op.ADD, Op.SUM, Op.MAX}


def hypotheses(region: Region) -> list[Condition]:
    """The assumptions, with one equation in place of `a <= b` and `b <= a`."""
    weak = {
        (each.smaller, each.larger): each
        for each in region.assumptions
        if isinstance(each, Comparison) and each.relation is Relation.AT_MOST
    }
    merged = list(region.assumptions)
    for (a, b), each in weak.items():
        if a is not b and (b, a) in weak and each in merged:
            merged[merged.index(each)] = replace(each, relation=Relation.EQUAL)
            merged.remove(weak[b, a])
    return merged


def followed(region: Region) -> list[Comparison]:
    """The comparisons whose sides a counterexample may need to be equal."""
    assumed = [c for each in hypotheses(region) for c in each.comparisons]
    claimed = region.claim.comparisons if isinstance(region, Program) else ()
    equations = [c for c in assumed if c.relation is Relation.EQUAL]
    return list(dict.fromkeys(equations + [c for c in claimed if c.relation is Relation.UNEQUAL]))


def zeros(equation: Comparison) -> list[Node]:
    """What vanishes where the sides are equal.

    A square or a norm has no slope at its zeros, and hides how many equations it holds. So
    `frobenius(A - B) == 0` is followed as `A == B`.
    """
    sides = equation.larger, equation.smaller
    pending = [side for side in sides if not _is_zero(side)]
    if len(pending) != 1:
        return [Node(Op.SUBTRACT, sides, (), sides[0].shape, Facts(real=True))]
    found = []
    while pending:
        node = pending.pop()
        if inner := _within(node):
            pending += inner
        else:
            found.append(node)
    return list(dict.fromkeys(found))


def row_count(zero: Node) -> int:
    return math.prod(zero.shape) * (1 if zero.facts.real else 2)


def following_cost(region: Region, coordinates: int, chart_seconds: float) -> float:
    """Estimated seconds to bring one trial back onto the equations, in ten steps."""
    if not (nodes := [zero for equation in followed(region) for zero in zeros(equation)]):
        return 0
    rows = sum(map(row_count, nodes))
    each = (chart_seconds + float_cost(reachable(nodes))) / 2 + 1e-10 * rows * coordinates
    return 10 * (1e-6 + min(rows, coordinates) * each)


def _within(node: Node) -> list[Node]:
    """Arguments that all vanish exactly where the node does, if it has such."""
    op, args = node.op, list(dict.fromkeys(node.args))
    if op in _KEEP_ZEROS or (op is Op.POWER and (node.args[1].literal or 0) > 0):
        return args[:1]
    if op in _TOTALS and all(each.facts.nonnegative for each in args):
        return args
    if op is Op.STACK and all(map(_within, args)):
        return args
    if op is Op.MULTIPLY or (op is Op.DIVIDE and node.args[1].literal):
        factors = [each for each in args if not each.literal]
        return factors if len(factors) == 1 else []
    if op is Op.MATMUL and len(args) == 1 and not node.shape and args[0].facts.real:
        return args
    return [node.facts.factor] if op is Op.MATMUL and node.facts.factor else []


def _is_zero(node: Node) -> bool:
    if node.op in (Op.BROADCAST, Op.RESHAPE, Op.STACK):
        return all(map(_is_zero, node.args))
    return node.literal == 0
