"""How much cancels in each entry of a node: its rounding error is a share of that. Needs no JAX."""

from proofs_check.graph import Facts, Node, Op, ancestors
from proofs_check.ops import MOVING

_SIZES = Facts(real=True, nonnegative=True)
_ADDING = {Op.ADD, Op.SUBTRACT, Op.SUM, Op.CUMSUM}
_SIGNING = {Op.NEGATIVE, Op.REAL, Op.IMAG, Op.CONJ}
_SEEN_THROUGH = MOVING | _ADDING | _SIGNING | {Op.MULTIPLY, Op.MATMUL, Op.DIVIDE}


def term_sizes(root: Node) -> Node:
    """A node for the sum of the sizes of the terms, through sums and, to first order, products."""
    sizes: dict[Node, Node] = {}
    plain: dict[Node, Node] = {}  # each node's absolute value
    for node in ancestors([root], lambda node: node.args if node.op in _SEEN_THROUGH else ()):
        plain[node] = sizes[node] = Node(Op.ABS, (node,), (), node.shape, _SIZES)
        if node.op not in _SEEN_THROUGH:
            continue
        a, b = node.args[0], node.args[-1]
        if node.op in _SIGNING:
            sizes[node] = sizes[a]
        elif node.op not in _ADDING | {Op.MATMUL} and all(sizes[x] is plain[x] for x in node.args):
            pass  # nothing has cancelled yet
        elif node.op in MOVING | _ADDING:
            op = Op.ADD if node.op is Op.SUBTRACT else node.op
            sizes[node] = _like(node, op, *(sizes[x] for x in node.args))
        elif node.op is Op.DIVIDE or sizes[b] is plain[b]:
            sizes[node] = _like(node, node.op, sizes[a], plain[b])
        else:
            by_each = (
                _like(node, node.op, sizes[a], plain[b]),
                _like(node, node.op, plain[a], sizes[b]),
            )
            sizes[node] = Node(Op.ADD, by_each, (), node.shape, _SIZES)
    return sizes[root]


def _like(node: Node, op: Op, *args: Node) -> Node:
    return Node(op, args, node.attrs, node.shape, _SIZES)
