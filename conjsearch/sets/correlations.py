"""Positive semidefinite matrices with conditions on their entries: on the rows of a factor."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from conjsearch.sets.base import ArraySet
from conjsearch.sets.coordinates import TINY, Bend, Block, ChartInput, Role
from conjsearch.sets.deferred import Lattice, jax, jnp, linear, rationals, spectral, spheres
from conjsearch.sets.entries import Nonnegative, congruence
from conjsearch.sets.floats import divided
from conjsearch.sets.semidefinite import Semidefinite


class Correlation(Semidefinite, name="correlation"):
    """{A : A = Aᴴ ⪰ 0, Aᵢᵢ = 1, rank A ≤ r}: the rows of a factor are unit vectors."""

    diagonal, row_work = Fraction(1), 1
    needs_diagonal = factor_has_unit_vectors = True

    def product(self, factor: jax.Array, weights: jax.Array, bend: Bend | None) -> jax.Array:
        factor += TINY**0.5 * (jnp.arange(factor.shape[1]) == 0)  # so that no row is 0
        a = super().product(factor, weights, bend)
        inverse_root = jax.lax.rsqrt(jnp.sum(jnp.real(a) * jnp.eye(len(a)), axis=0))
        return a * inverse_root * inverse_root[:, None]

    def normalise(self, array: np.ndarray) -> np.ndarray:
        array = super().normalise(array)
        roots = np.sqrt(np.abs(np.einsum("...ii->...i", array)))
        return divided(array, roots[..., None] * roots[..., None, :])

    def round_factor(self, factor: np.ndarray, lattice: Lattice, push: float) -> rationals.Exact:
        height = lattice.for_spheres(2)
        step = lattice.step(1.0) if height is None else height**-0.5
        rows = spheres.unit_rows(self.factor_inwards(factor, push * step), lattice, 2)
        return rationals.square(rows)


class DoublyNonnegative(Semidefinite, Nonnegative, name="doubly_nonnegative", is_cone=True):
    """{A : A = Aᵀ ⪰ 0, A ≥ 0, rank A ≤ r}: the rows of a factor meet at acute angles.

    The first chart has nonnegative factors. In a plane such rows fit in a quadrant, but in space
    they need not, so beyond rank 2 there is a second chart.
    """

    factor_has_walls = needs_alternate = True
    compressed = ArraySet.compressed

    def chart(self, at: ChartInput) -> jax.Array:
        if self.rank is None or self.rank <= 2:
            return super().chart(at)
        factor, weights = at.entries
        signed = Block(Role.SIGNED, factor.shape).entries(at.coordinates[0], at.bend)
        acute, plain = _acute_factor(signed, weights), factor * jnp.sqrt(weights + TINY)
        factor = acute if at.bend is None else jnp.where(at.bend.alternate, acute, plain)
        return jnp.maximum(self.product(factor, jnp.ones(1), None), 0)

    def product(self, factor: jax.Array, weights: jax.Array, bend: Bend | None) -> jax.Array:
        if self.rank:
            return super().product(factor, weights, bend)
        # A shift of the diagonal reaches every member.
        entries = (factor + factor.T) / 2
        a = entries + (weights[0] - spectral.eigenvalues(entries)[-1]) * jnp.eye(len(factor))
        return a if bend is None else jnp.where(bend.alternate, a, congruence(factor, weights))

    def invert(self, member: np.ndarray, bounds: Sequence[float]) -> list[np.ndarray]:
        member = np.maximum(member, 0)
        if self.rank is None:
            return [member, np.linalg.eigvalsh(member)]
        vectors, values = super().invert(member, bounds)
        along, sides = _turned(vectors * np.sqrt(values))
        if self.rank <= 2:
            rows = along + 1j * sides.sum(axis=1)
            rows *= np.exp(-1j * np.angle(rows).min())
            factor = np.column_stack([rows.real, rows.imag][: self.rank])
            weights = np.sum(factor**2, axis=0)
            return [divided(factor, np.sqrt(weights)), weights]
        sides /= along[:, None]
        signed = np.column_stack([8 * (np.sqrt(along) - 1), sides])
        slack = 1 + min((sides @ sides.T).min(), 0)
        return [signed * np.abs(signed), np.r_[slack, np.ones(self.rank - 1)]]

    def factor_inwards(self, factor: np.ndarray, share: float) -> np.ndarray:
        """The sum of the rows' directions makes an acute angle with each of them."""
        lengths = np.linalg.norm(factor, axis=1, keepdims=True)
        middle = divided(factor, lengths).sum(axis=0)
        return factor + share * lengths * middle / (np.linalg.norm(middle) or 1.0)


class Similarity(Correlation, DoublyNonnegative, name="similarity"):
    """{A : A = Aᵀ ⪰ 0, A ≥ 0, Aᵢᵢ = 1, rank A ≤ r}"""


def _acute_factor(entries: jax.Array, weights: jax.Array) -> jax.Array:
    """Rows with nonnegative products: along the first axis, and as little aside as that needs."""
    # Rows begin with like lengths, or a descent would lose the short ones and end in a plane.
    lengths = (1 + entries[:, 0] / 8) ** 2
    sides = entries[:, 1:] * jnp.sqrt(weights[1:] + TINY)
    along = jnp.sqrt(jnp.maximum(-jnp.min(linear.matmul(sides, sides.T)), 0) + weights[0] + TINY)
    return lengths[:, None] * jnp.hstack([jnp.full((len(sides), 1), along), sides])


def _turned(factor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's part along an axis that is acute to them all, and its parts aside."""
    # Short rows count for less, since rounding decides their directions.
    axis = divided(factor, np.sum(factor**2, axis=1, keepdims=True) ** 0.25).sum(axis=0)
    basis, sign = np.linalg.qr(axis[:, None], "complete")
    turned = factor @ basis * np.sign(sign[0])
    along, sides = np.maximum(turned[:, 0], TINY), turned[:, 1:]
    # Where two rows are not quite at an acute angle, the shorter gives way.
    needed = np.where(along[:, None] <= along, -sides @ sides.T / along, 0)
    return np.maximum(along, needed.max(axis=1)), sides
