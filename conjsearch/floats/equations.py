"""The equations that a search follows. Needs no JAX."""

import math
from dataclasses import replace

from conjsearch.costs import float_cost
from conjsearch.floats.structure import reachable
from proofs_check.graph import Comparison, Condition, Node, Program, Region, Relation
from proofs_check.language.zeros import zeros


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


def row_count(zero: Node) -> int:
    return math.prod(zero.shape) * (1 if zero.facts.real else 2)


def following_cost(region: Region, coordinates: int, chart_seconds: float) -> float:
    """Estimated seconds to bring one trial back onto the equations, in ten steps."""
    if not (nodes := [zero for equation in followed(region) for zero in zeros(equation)]):
        return 0
    rows = sum(map(row_count, nodes))
    each = (chart_seconds + float_cost(reachable(nodes))) / 2 + 1e-10 * rows * coordinates
    return 10 * (1e-6 + min(rows, coordinates) * each)
