"""What an evaluation with no derivative does differently, and what it costs. Needs no JAX."""

from collections.abc import Sequence

from conjsearch.costs import DECOMPOSITIONS, OF_GRAPHS, float_cost
from proofs_check.graph import Node, Op

_LARGEST_BISECTED = 32  # the minors of a larger matrix may underflow
_MOST_BISECTED = 4  # each is compiled on its own
_UNCHANGED = {*DECOMPOSITIONS, *OF_GRAPHS, Op.EACH}


def bisected(nodes: Sequence[Node]) -> list[Node]:
    """The spectra that `bisection` finds."""
    spectra = [node for node in nodes if node.op is Op.EIG and node.args[0].facts.real]
    spectra = [node for node in spectra if 2 < node.shape[0] <= _LARGEST_BISECTED]
    return spectra if len(spectra) <= _MOST_BISECTED else []


def forward_cost(nodes: Sequence[Node]) -> float:
    """Estimated seconds on one core, for one of many points that are evaluated together."""
    fast = bisected(nodes)
    return sum(
        float_cost([n]) * (0.5 if n.op in _UNCHANGED and n not in fast else 0.1) for n in nodes
    )
