"""Symmetric matrices of weights or distances."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from conjsearch.sets.base import ArraySet
from conjsearch.sets.coordinates import ChartInput
from conjsearch.sets.deferred import Lattice, jax, jnp
from conjsearch.sets.entries import Box, Nonnegative, Positive, SelfAdjoint
from proofs_check.domains import Domain

_FEW_POINTS = 12  # up to this many, all the triangles of a metric are held at once


class Adjacency(Box, Nonnegative, SelfAdjoint, name="adjacency"):
    """{A : A = Aᵀ, 0 ≤ A ≤ 1}, with Aᵢᵢ = 0 unless it has loops."""

    def __init__(self, domain: Domain) -> None:
        super().__init__(domain)
        self.diagonal = None if domain.loops else Fraction(0)

    def chart(self, at: ChartInput) -> jax.Array:
        a = super().chart(at)
        return a if self.domain.loops else a * (1 - jnp.eye(len(a)))

    def typical(self, rng: np.random.Generator, size: float, sign: int) -> np.ndarray:
        x = super().typical(rng, size, sign)
        return (x + x.T) / 2 * (1 if self.domain.loops else 1 - np.eye(len(x)))


class Metric(Positive, SelfAdjoint, name="metric", is_cone=True):
    """{D : D = Dᵀ, Dᵢᵢ = 0, Dᵢⱼ > 0 for i ≠ j, Dᵢⱼ ≤ Dᵢₖ + Dₖⱼ}, as shortest paths."""

    diagonal = Fraction(0)
    has_walls, row_work = True, 1
    closure = ArraySet.closure

    def chart(self, at: ChartInput) -> jax.Array:
        lengths, points = super().chart(at), self.shape[0]
        if points > _FEW_POINTS and at.bend is not None:
            # Among many points the shortest paths follow a few short edges, and shrink to nothing.
            lengths += jnp.where(at.bend.alternate, jnp.mean(lengths), 0)
        lengths *= 1 - jnp.eye(points)
        doublings = math.ceil(math.log2(max(points - 1, 1)))
        if points <= _FEW_POINTS:
            for _ in range(doublings):
                lengths = jnp.min(lengths[:, :, None] + lengths[None], axis=1)
            return lengths
        # The paths are found with no derivative, and their lengths are then added up with one.
        before = _predecessors(jax.lax.stop_gradient(lengths))
        lengths = jnp.take_along_axis(lengths, before, axis=0)
        for _ in range(doublings):
            lengths += jnp.take_along_axis(lengths, before, axis=1)
            before = jnp.take_along_axis(before, before, axis=1)
        return (lengths + lengths.T) / 2

    def typical(self, rng: np.random.Generator, size: float, sign: int) -> np.ndarray:
        rng.normal(size=self.shape)  # as in `Box`
        x = size * (1 + rng.random(self.shape))
        return (x + x.T) / 2 * (1 - np.eye(len(x)))

    def chart_cost(self) -> float:
        return 2e-9 * self.shape[0] ** 3

    def inwards(self, member: np.ndarray, lattice: Lattice, push: float) -> np.ndarray:
        """A path of two steps then rises by twice as much as the distance that it must exceed."""
        return member + push * lattice.step(member.max())

    def fill(self, zeros: np.ndarray, corner: np.ndarray, diagonal: bool) -> None:
        zeros[..., ~np.eye(self.shape[0], dtype=bool)] = corner.max()


def _predecessors(lengths: jax.Array) -> jax.Array:
    """At (i, j), the point before j on a shortest path from i, by Floyd and Warshall's method."""

    def through(via: jax.Array, state: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
        distances, before = state
        detours = distances[:, via, None] + distances[via]
        return jnp.minimum(distances, detours), jnp.where(detours < distances, before[via], before)

    start = lengths, jnp.indices(lengths.shape, jnp.int32)[0]
    # Callers trace with jit disabled, which would unroll the loop.
    with jax.disable_jit(False):
        return jax.lax.fori_loop(0, len(lengths), through, start)[1]
