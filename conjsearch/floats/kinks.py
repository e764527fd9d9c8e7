"""Where a graph has no slope. Needs no JAX."""

import math

from conjsearch.floats.equations import hypotheses
from conjsearch.floats.structure import conditions, live_nodes
from proofs_check.graph import Junction, Node, Op, Region, Relation

_ORDERS = {Op.EIG: 1, Op.SINGULAR_VALUES: 1, Op.SORT: -1}  # 1 if the largest comes first


def extreme(node: Node) -> int:
    """1 if it is the largest entry of its argument, -1 if the least, and otherwise 0."""
    if node.op is Op.TAKE and len(node.attrs) == 1 and len(shape := node.args[0].shape) == 1:
        end = (node.attrs[0] == 0) - (node.attrs[0] == shape[0] - 1)
        return end * _ORDERS.get(node.args[0].op, 0)
    return {Op.MAX: 1, Op.MIN: -1}.get(node.op, 0)


def is_kink(node: Node) -> bool:
    return node.value is None and (node.op is Op.ABS or extreme(node) != 0)


def inequality_count(region: Region) -> int:
    """The entries of the assumed inequalities."""
    assumed = (each for part in hypotheses(region) for each in part.comparisons)
    bounds = (each for each in assumed if each.relation in (Relation.AT_MOST, Relation.BELOW))
    return sum(math.prod(each.larger.shape) for each in bounds)


def corner_count(region: Region) -> int:
    """The entries that may tie at a minimum: of kinks, of assumed inequalities, and of an `or`."""
    tying = sum(math.prod(node.args[0].shape) for node in live_nodes(region) if is_kink(node))
    eithers = [c for c in conditions(region) if isinstance(c, Junction) and not c.needs_all]
    return tying + inequality_count(region) + sum(len(each.parts) for each in eithers)


def most_multipliers(region: Region) -> int:
    """One for each entry of a comparison, and of the argument of an extreme, is enough."""
    nodes = [each.larger for part in conditions(region) for each in part.comparisons]
    nodes += [node.args[0] for node in live_nodes(region) if extreme(node)]
    return sum(math.prod(node.shape) for node in nodes)
