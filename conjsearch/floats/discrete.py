"""The values of a graph at a point of a finite set, where no derivative is wanted."""

from collections.abc import Hashable, Mapping, Sequence

import jax.numpy as jnp
import numpy as np
from jax import Array

from conjsearch.floats.bisection import chosen_eigenvalues
from conjsearch.floats.forward import bisected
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
        self._used = {n: set(range(n.shape[0] * (n in whole))) for n in bisected(nodes)}
        for node in nodes:
            for spectrum in self._used.keys() & node.args:
                self._used[spectrum].update(_places_read(node, spectrum.shape[0]))
        super().__init__(nodes, variables, parameters)

    def _kind(self, node: Node) -> Hashable:
        return node if node in self._used else super()._kind(node)

    def __getitem__(self, node: Node) -> Array:
        value = super().__getitem__(node)
        if node.op is Op.INV:  # that of a singular matrix is seldom infinite, but only huge
            condition = jnp.sum(jnp.abs(value.T * self[node.args[0]]))
            return jnp.where(_NOISE * len(value) * condition < 0.1, value, jnp.nan)
        if node.op not in (Op.EIG, Op.DET) or node in self._used or not node.facts.real:
            return value
        rows = jnp.linalg.norm(self[node.args[0]], axis=-1)
        size = jnp.prod(rows) if node.op is Op.DET else jnp.sum(rows)
        return _snapped(value, _NOISE * len(rows) * size)

    def _compute(self, node: Node) -> Array:
        if node not in self._used:
            return super()._compute(node)
        a, n = self[node.args[0]], node.shape[0]
        places = sorted(self._used[node]) or list(range(n))
        values = _snapped(*chosen_eigenvalues(a, places, self._rough.get(node)))
        values = jnp.maximum(values, 0) if node.facts.nonnegative else values
        # Each of the others is a copy of one that was found, and is never read.
        return values[np.searchsorted(places, np.arange(n)).clip(max=len(places) - 1)]


def rough_spectra(region: Region) -> set[Node]:
    """Those that only the claim reads. A walk must know for sure whether an assumption is met."""
    return set(bisected(live_nodes(region))) - set(reachable(sides(region.assumptions)))


def _places_read(node: Node, n: int) -> Sequence[int]:
    """Of a descending spectrum that is the node's argument."""
    if node.op is Op.TAKE:
        return node.attrs
    return {Op.MAX: [0], Op.MIN: [n - 1]}.get(node.op, range(n))


def _snapped(value: Array, error: Array) -> Array:
    whole = jnp.where(jnp.abs(value) <= error, 0, jnp.round(value))
    return jnp.where(jnp.abs(value - whole) <= error, whole, value)
