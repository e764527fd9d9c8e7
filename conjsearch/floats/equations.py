"""The equations that a search follows. Needs no JAX."""

import math

from conjsearch.costs import float_cost
from conjsearch.floats.structure import reachable
from proofs_check.graph import Comparison, Condition, Node, Op, Program, Region, Relation
from proofs_check.language.numbers import is_whole
from proofs_check.language.zeros import zeros

_MIXING = {Op.ADD, Op.SUBTRACT, Op.SUM, Op.MATMUL, Op.EIG, Op.DET, Op.PER, Op.INV}
# These have no kink at a least value, and have second derivatives in JAX.
_SMOOTH = _MIXING | {Op.PARAMETER, Op.NEGATIVE, Op.MULTIPLY, Op.DIVIDE, Op.PROD, Op.REQUIRE}
_SMOOTH |= {Op.RESHAPE, Op.BROADCAST, Op.TRANSPOSE, Op.TAKE, Op.STACK, Op.CONCATENATE}
_SMOOTH |= {Op.REAL, Op.IMAG, Op.CONJ, Op.EXP, Op.LOG, Op.XLOGX}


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
            source = " and ".join(dict.fromkeys([each.source, weak[b, a].source]))
            merged[merged.index(each)] = Comparison(a, b, Relation.EQUAL, source)
            merged.remove(weak[b, a])
    return merged


def followed(region: Region) -> list[Comparison]:
    """The comparisons whose sides a counterexample may need to be equal."""
    assumed = [c for each in hypotheses(region) for c in each.comparisons]
    claimed = region.claim.comparisons if isinstance(region, Program) else ()
    equations = [c for c in assumed if c.relation is Relation.EQUAL]
    return list(dict.fromkeys(equations + [c for c in claimed if c.relation is Relation.UNEQUAL]))


def is_flat(zero: Node) -> bool:
    """Whether it is a smooth number that is never negative, and so has no slope where it is 0.

    A mere product of entries does not count, since its zeros are cheaper to reach by slopes alone.
    """
    nodes = reachable([zero]) if zero.facts.nonnegative and not zero.shape else []
    return any(node.op in _MIXING for node in nodes) and all(map(_is_smooth, nodes))


def row_count(zero: Node) -> int:
    """The real equations that it stands for."""
    return math.prod(zero.shape) * (1 if zero.facts.real else 2)


def following_cost(region: Region, coordinates: int, chart_seconds: float) -> float:
    """Estimated seconds to bring one trial back onto the equations, in ten steps."""
    if not (nodes := [zero for equation in followed(region) for zero in zeros(equation)]):
        return 0
    rows = sum(row_count(zero) + is_flat(zero) * coordinates for zero in nodes)
    each = (chart_seconds + float_cost(reachable(nodes))) / 2 + 2e-11 * rows * coordinates
    return 10 * (1e-6 + min(rows, coordinates) * each)


def _is_smooth(node: Node) -> bool:
    is_polynomial = node.op is Op.POWER and is_whole(node.args[1].literal)
    return node.op in _SMOOTH or is_polynomial or not node.args
