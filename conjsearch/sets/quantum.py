"""Pure states, and channels by their Kraus operators."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from conjsearch.sets.coordinates import Block, ChartInput, Role
from conjsearch.sets.deferred import Lattice, jax, rationals, spheres
from conjsearch.sets.floats import NOISE, without_tiny
from conjsearch.sets.isometries import Isometry, Sphere, orthonormal


class Ket(Sphere, name="ket", rotates=True):
    """{x : xᴴx = 1}. The variable stands for x xᴴ where a state is needed."""


class KrausOperators(Isometry, name="channel", rotates=True):
    """{(K₁, …, Kₖ) : Σ Kᵢᴴ Kᵢ = I}: one above another, they form an isometry."""

    has_inner_axis = True

    def blocks(self, gram_chart: str) -> tuple[Block, ...]:
        """The operators have weights, so that some starts have few, as extreme channels do."""
        count, rows, columns = self.shape
        weights = Block(Role.SPECTRUM, (count,), least=-14 if rows < columns else -math.inf)
        return Block(Role.FRAME, (count * rows, columns), self.complex), weights

    def chart(self, at: ChartInput) -> jax.Array:
        frame, weights = at.entries
        return orthonormal(frame * weights.repeat(self.shape[1])[:, None]).reshape(self.shape)

    def invert(self, member: np.ndarray, bounds: Sequence[float]) -> list[np.ndarray]:
        return [_stacked(self.normalise(member)), np.ones(len(member))]

    def normalise(self, array: np.ndarray) -> np.ndarray:
        return super().normalise(_stacked(array)).reshape(array.shape)

    def round_entries(self, member: np.ndarray, lattice: Lattice) -> rationals.Exact:
        # Reflections give the shortest, but their digits double with every column.
        is_long = self.shape[2] > 2 and lattice.step(1.0) < 1e-5
        tall = (spheres.by_cayley if is_long else spheres.isometry)(_stacked(member), lattice, 1)
        return rationals.partwise(lambda part: part.reshape(self.shape), tall)

    def compressed(self, array: np.ndarray, power: float) -> np.ndarray:
        """With its weakest operators dropped, the more of them the lower the power."""
        return self.sparsified(array, 1 - power)

    def sparsified(self, array: np.ndarray, share: float) -> np.ndarray:
        """Any unitary mixture of the operators gives the same channel. This is an echelon form."""
        rows = array.reshape(*array.shape[:-2], -1)
        _, sizes, directions = np.linalg.svd(rows, full_matrices=False)
        is_needed = np.arange(self.shape[0]) * self.shape[1] < self.shape[2]
        sizes = sizes * (is_needed | (sizes >= share * sizes[..., :1]))
        kept = self.normalise((sizes[..., None] * directions).reshape(array.shape))
        # Column by column, since rounding keeps the zeros of the first.
        turned = kept.swapaxes(-1, -2)
        echelon = np.linalg.qr(turned.reshape(rows.shape)).R.reshape(turned.shape)
        return without_tiny(echelon.swapaxes(-1, -2), max(share / 2, NOISE))

    def sparse_around(self, array: np.ndarray, named: np.ndarray, stretch: bool) -> np.ndarray:
        return array

    def fill(self, zeros: np.ndarray, corner: np.ndarray, diagonal: bool) -> None:
        """Each further input goes to a row of its own, among those that the corner leaves."""
        used = np.zeros(self.shape[:2], bool)
        used[: corner.shape[-3], : corner.shape[-2]] = True
        inputs = range(corner.shape[-1], self.shape[2])
        for (operator, row), column in zip(np.argwhere(~used), inputs, strict=False):
            zeros[..., operator, row, column] = rationals.ONE


def _stacked(operators: np.ndarray) -> np.ndarray:
    return operators.reshape(*operators.shape[:-3], -1, operators.shape[-1])
