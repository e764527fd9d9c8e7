"""What an evaluation with no derivative does differently, and what it costs. Needs no JAX."""

from collections.abc import Iterable

from conjsearch.costs import DECOMPOSITIONS, OF_GRAPHS, float_cost
from proofs_check.graph import Node, Op

_LARGEST_BISECTED = 32  # the minors of a larger matrix may underflow
_UNCHANGED = {*DECOMPOSITIONS, *OF_GRAPHS, Op.EACH}


def is_bisected(node: Node) -> bool:
    """Whether it is a spectrum that `bisection` finds."""
    is_real_spectrum = node.op is Op.EIG and node.args[0].facts.real
    return is_real_spectrum and 2 < node.shape[0] <= _LARGEST_BISECTED


def forward_cost(nodes: Iterable[Node]) -> float:
    """Estimated seconds on one core, for one of many points that are evaluated together."""
    return sum(
        float_cost([node]) * (0.5 if node.op in _UNCHANGED and not is_bisected(node) else 0.1)
        for node in nodes
    )
