"""Sets whose coordinates are their entries, or those of two factors if the rank is bounded."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from conjsearch.sets.base import ArraySet, Index
from conjsearch.sets.coordinates import Block, ChartInput, Role
from conjsearch.sets.deferred import Lattice, jax, jnp, linear, rationals
from conjsearch.sets.floats import adjoint, lifts, without_tiny
from proofs_check.graph import Node

# What stands for an exact 0 that the set leaves out: in a graded start, and in any other.
_STAND_INS = 1e-150, 1e-14


class Real(ArraySet, name="real", is_cone=True, rotates=True):
    """All the real arrays of a shape."""

    role = Role.SIGNED
    edits_entries = True

    def blocks(self, gram_chart: str) -> tuple[Block, ...]:
        return (Block(self.role, self.shape, self.complex, self.mirrored),)

    def chart(self, at: ChartInput) -> jax.Array:
        return at.entries[0]

    def invert(self, member: np.ndarray, bounds: Sequence[float]) -> list[np.ndarray]:
        return [self.normalise(member)]

    def typical(self, rng: np.random.Generator, size: float, sign: int) -> np.ndarray:
        return self.normalise(size * self.normal(rng, sign, *self.shape))

    def normal(self, rng: np.random.Generator, sign: int, *shape: int) -> np.ndarray:
        x = rng.normal(size=shape)
        x = np.abs(x) if self.role is Role.ROOT else sign * np.abs(x) if sign else x
        return x + 1j * rng.normal(size=shape) if self.complex else x

    def of_rank(self, rank: int) -> ArraySet:
        return self.changed(Symmetric if self.mirrored else Matrix, rank=rank, bounds=None)

    def sparsified(self, array: np.ndarray, share: float) -> np.ndarray:
        return without_tiny(array, share)


class Vector(Real, name="vector", is_cone=True, rotates=True):
    """ℝⁿ or ℂⁿ."""


class Matrix(Real, name="matrix", is_cone=True, rotates=True):
    """{A : rank A ≤ r}. With a bound on the rank, A = L R."""

    def blocks(self, gram_chart: str) -> tuple[Block, ...]:
        if self.rank is None:
            return super().blocks(gram_chart)
        shapes = (self.shape[0], self.rank), (self.rank, self.shape[1])
        return tuple(Block(Role.SIGNED, shape, self.complex) for shape in shapes)

    def chart(self, at: ChartInput) -> jax.Array:
        return linear.matmul(*at.entries) if self.rank else at.entries[0]

    def invert(self, member: np.ndarray, bounds: Sequence[float]) -> list[np.ndarray]:
        return list(self._factors(member)) if self.rank else [member]

    def typical(self, rng: np.random.Generator, size: float, sign: int) -> np.ndarray:
        if self.rank is None:
            return super().typical(rng, size, sign)
        left, right = (self.normal(rng, sign, *block.shape) for block in self.blocks(""))
        return size * left @ right

    def round_entries(self, member: np.ndarray, lattice: Lattice) -> rationals.Exact:
        if self.rank is None:
            return lattice.round(member)
        weight, roots = lattice.for_factors()
        left, right = map(roots.round, self._factors(member / float(weight)))
        return rationals.scaled(rationals.product(left, right), weight)

    def _factors(self, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By elimination with full pivoting, which leaves zeros in both."""
        columns, rows = [], []
        for _ in range(self.rank or 0):
            i, j = np.unravel_index(np.argmax(np.abs(matrix)), matrix.shape)
            pivot = matrix[i, j] or 1.0
            columns.append(matrix[:, j] / pivot * math.sqrt(abs(pivot)))
            rows.append(matrix[i] / math.sqrt(abs(pivot)))
            matrix = matrix - np.outer(columns[-1], rows[-1])
            matrix[i] = matrix[:, j] = 0
        return np.transpose(columns), np.array(rows)


class SelfAdjoint(Real):
    """What the sets of matrices with A = Aᴴ share: the upper triangle decides the lower."""

    mirrored = True
    diagonal: Fraction | None = None  # the value of each entry there, if that is fixed

    def restore(self, member: rationals.Exact) -> None:
        rows, columns = np.nonzero(np.tri(self.shape[-1], k=-1))
        places = np.arange(self.shape[-1])
        member.re[..., rows, columns] = member.re[..., columns, rows]
        if member.im is not None:
            member.im[..., rows, columns] = -member.im[..., columns, rows]
            member.im[..., places, places] = rationals.ZERO
        if self.diagonal is not None:
            member.re[..., places, places] = self.diagonal

    def is_free(self, index: Index, imaginary: bool) -> bool:
        return index[-1] - index[-2] >= (imaginary or self.diagonal is not None)


class Symmetric(SelfAdjoint, name="symmetric", is_cone=True, rotates=True):
    """{A : A = Aᴴ, rank A ≤ r}. With a bound on the rank, A = F diag(w) Fᴴ."""

    def blocks(self, gram_chart: str) -> tuple[Block, ...]:
        if self.rank is None:
            return super().blocks(gram_chart)
        factor = Block(Role.SIGNED, (self.shape[0], self.rank), self.complex)
        return factor, Block(Role.SIGNED, (self.rank,))

    def chart(self, at: ChartInput) -> jax.Array:
        return congruence(*at.entries) if self.rank else at.entries[0]

    def invert(self, member: np.ndarray, bounds: Sequence[float]) -> list[np.ndarray]:
        if self.rank is None:
            return [member]
        values, vectors = np.linalg.eigh(member)
        kept = np.argsort(-np.abs(values))[: self.rank]
        return [vectors[:, kept], values[kept]]

    def typical(self, rng: np.random.Generator, size: float, sign: int) -> np.ndarray:
        if self.rank:
            factor = self.normal(rng, sign, self.shape[0], self.rank)
            return size * (factor * rng.normal(size=self.rank)) @ adjoint(factor)
        x = super().typical(rng, size, sign)
        x = (x + adjoint(x)) / 2
        return x + sign * np.linalg.norm(x) * np.eye(len(x))  # definite, so that it has roots

    def round_entries(self, member: np.ndarray, lattice: Lattice) -> rationals.Exact:
        if self.rank is None:
            return lattice.round(member)
        weight, roots = lattice.for_factors()
        vectors, values = self.invert(member / float(weight), ())
        left = roots.round(vectors * np.sqrt(np.abs(values)))
        right = rationals.scaled(left, np.sign(values).astype(int).astype(object) * weight)
        return rationals.product(left, rationals.adjoint(right))


class Nonnegative(Real, name="nonnegative", is_cone=True):
    """{x : x ≥ 0 in every entry}"""

    role = Role.ROOT

    def normalise(self, array: np.ndarray) -> np.ndarray:
        return np.asarray(np.maximum(array, 0.0))

    def compressed(self, array: np.ndarray, power: float) -> np.ndarray:
        return array if (by := lifts(array, power)) is None else self.normalise(array * by)


class Positive(Nonnegative, name="positive", is_cone=True):
    """{x : x > 0 in every entry}"""

    sparsified = ArraySet.sparsified

    def chart(self, at: ChartInput) -> jax.Array:
        return jnp.where(at.entries[0] == 0, jnp.where(at.is_graded, *_STAND_INS), at.entries[0])

    def round_entries(self, member: np.ndarray, lattice: Lattice) -> rationals.Exact:
        exact = lattice.round(member)
        exact.re[exact.re <= 0] = lattice.least
        return exact

    def closure(self) -> ArraySet:
        return self.changed(Nonnegative)

    def fill(self, zeros: np.ndarray, corner: np.ndarray, diagonal: bool) -> None:
        zeros[...] = rationals.ONE


class Box(Real, name="box"):
    """{x : lo ≤ x ≤ hi in every entry}"""

    role = Role.ANGLE

    def chart(self, at: ChartInput) -> jax.Array:
        return at.bounds[0] + (at.bounds[1] - at.bounds[0]) * at.entries[0]

    def invert(self, member: np.ndarray, bounds: Sequence[float]) -> list[np.ndarray]:
        return [(member - bounds[0]) / (bounds[1] - bounds[0] or 1.0)]

    def typical(self, rng: np.random.Generator, size: float, sign: int) -> np.ndarray:
        rng.normal(size=self.shape)  # what the advice refuses depends on the order of the draws
        low, high = map(rationals.approximate, self.domain.bounds or ())
        share = np.asarray(rng.random(self.shape)) ** (1 / size)
        return np.asarray(low * (1 - share) + high * share)

    def round_entries(self, member: np.ndarray, lattice: Lattice) -> rationals.Exact:
        bounds = zip(self.domain.bounds or (), (+1, -1), strict=True)
        inner = np.array([_inner_bound(bound, lattice, way) for bound, way in bounds], object)
        return rationals.Exact(np.clip(lattice.round(member).re, inner[0], inner[1]))


def congruence(factor: jax.Array, weights: jax.Array) -> jax.Array:
    return linear.matmul(factor * weights, linear.adjoint(factor))


def _inner_bound(bound: Node, lattice: Lattice, inwards: int) -> Fraction | float:
    """The bound itself if it is rational, or else an element of the lattice just inside it."""
    if bound.value is not None:
        return bound.value
    value = rationals.approximate(bound)
    shift = max(abs(value) * 2.0**-51, 1e-300)
    target = value + inwards * shift
    while (float(inner := lattice.nearest(value + inwards * shift)) - target) * inwards < 0:
        shift = max(2 * shift, lattice.step(value) / 4)
    return inner
