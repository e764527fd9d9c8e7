"""Where a graph has no slope. Needs no JAX."""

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


def has_corners(region: Region) -> bool:
    """Whether a minimum may lie at a kink, or on the edge of an assumed inequality."""
    assumed = (each.relation for part in hypotheses(region) for each in part.comparisons)
    if not {Relation.AT_MOST, Relation.BELOW}.isdisjoint(assumed):
        return True
    is_either = any(isinstance(c, Junction) and not c.needs_all for c in conditions(region))
    return is_either or any(map(is_kink, live_nodes(region)))
