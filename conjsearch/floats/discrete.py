"""The values of a graph at a point of a finite set, where no derivative is wanted."""

from collections.abc import Hashable, Mapping, Sequence

import jax.numpy as jnp
import numpy as np
from jax import Array

from conjsearch.floats.bisection import chosen_eigenvalues
from conjsearch.floats.forward import is_bisected
from conjsearch.floats.lowering import Values
from conjsearch.floats.structure import conditions, live_nodes, reachable
from proofs_check.graph import Node, Op, Region, sides

_NOISE = 4 * np.finfo(float).eps


class DiscreteValues(Values):
    """Only the eigenvalues that are used are found.

    Eigenvalues and determinants are often whole numbers here, and a comparison may turn on that.
    One that is whole to within rounding error is made exactly so.
    """

    def __init__(
        self,
        region: Region,
        variables: Mapping[str, Array],
        parameters: Mapping[str, Array],
        is_rough: Array | None = None,
    ) -> None:
        """`is_rough`, the same in all lanes, says that six digits will do in `rough_spectra`."""
        nodes, whole = live_nodes(region), sides(conditions(region))
        self._rough = dict.fromkeys(rough_spectra(region), is_rough)
        self._used = {n: set(range(n.shape[0] * (n in whole))) for n in filter(is_bisected, nodes)}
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
            values = _snapped(*chosen_eigenvalues(a, places, self._rough.get(node)))
            values = jnp.maximum(values, 0) if node.facts.nonnegative else values
            # Each of the others is a copy of one that was found, and is never read.
            return values[np.searchsorted(places, np.arange(n)).clip(max=len(places) - 1)]
        value = super()._compute(node)
        if node.op is Op.DET and node.args[0].facts.real:
            a = self[node.args[0]]
            return _snapped(value, _NOISE * len(a) * jnp.prod(jnp.linalg.norm(a, axis=-1)))
        return value


def rough_spectra(region: Region) -> set[Node]:
    """Those that only the claim reads. A walk must know for sure whether an assumption is met."""
    return set(filter(is_bisected, live_nodes(region))) - set(reachable(sides(region.assumptions)))


def _places_read(node: Node, n: int) -> Sequence[int]:
    """Of a descending spectrum that is the node's argument."""
    if node.op is Op.TAKE:
        return node.attrs
    return {Op.MAX: [0], Op.MIN: [n - 1]}.get(node.op, range(n))


def _snapped(value: Array, error: Array) -> Array:
    return jnp.where(jnp.abs(value - jnp.round(value)) <= error, jnp.round(value), value)
