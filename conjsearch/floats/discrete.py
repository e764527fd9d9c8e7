"""The values of a graph at a point of a finite set, where no derivative is wanted."""

from collections.abc import Hashable, Mapping, Sequence

import jax.numpy as jnp
import numpy as np
from jax import Array

from conjsearch.floats.bisection import LARGEST, chosen_eigenvalues
from conjsearch.floats.lowering import Values
from proofs_check.graph import Node, Op

_NOISE = 4 * np.finfo(float).eps


class DiscreteValues(Values):
    """Only the eigenvalues that are used are found.

    Eigenvalues and determinants are often whole numbers here, and a comparison may turn on that.
    One that is whole to within rounding error is made exactly so.
    """

    def __init__(
        self, nodes: Sequence[Node], variables: Mapping[str, Array], parameters: Mapping[str, Array]
    ) -> None:
        self._used: dict[Node, set[int]] = {node: set() for node in nodes if _is_bisected(node)}
        for node in nodes:
            for spectrum in self._used.keys() & node.args:
                self._used[spectrum].update(_places_read(node, spectrum.shape[0]))
        super().__init__(nodes, variables, parameters)

    def _kind(self, node: Node) -> Hashable:
        return node if node in self._used else super()._kind(node)

    def _compute(self, node: Node) -> Array:
        if node in self._used:
            a, n = self[node.args[0]], node.shape[0]
            places = sorted(self._used[node]) or list(range(n))
            values, radius = chosen_eigenvalues(a, places)
            values = _snapped(values, n * radius)
            values = jnp.maximum(values, 0) if node.facts.nonnegative else values
            # Each of the others is a copy of one that was found, and is never read.
            return values[np.searchsorted(places, np.arange(n)).clip(max=len(places) - 1)]
        value = super()._compute(node)
        if node.op is Op.DET and node.args[0].facts.real:
            a = self[node.args[0]]
            return _snapped(value, len(a) * jnp.prod(jnp.linalg.norm(a, axis=-1)))
        return value


def _is_bisected(node: Node) -> bool:
    return node.op is Op.EIG and node.args[0].facts.real and 2 < node.shape[0] <= LARGEST


def _places_read(node: Node, n: int) -> Sequence[int]:
    """Of a descending spectrum that is the node's argument."""
    if node.op is Op.TAKE:
        return node.attrs
    return {Op.MAX: [0], Op.MIN: [n - 1]}.get(node.op, range(n))


def _snapped(value: Array, scale: Array) -> Array:
    return jnp.where(jnp.abs(value - jnp.round(value)) <= _NOISE * scale, jnp.round(value), value)
