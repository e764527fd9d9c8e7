"""Cosine similarity, through the smaller of the n × n and d × d forms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conjsearch.data.checks import NotApplicable
from conjsearch.data.kernels import spectrum
from conjsearch.data.kernels.kernel import SpectralKernel
from conjsearch.data.means import hill_numbers
from conjsearch.data.resources import require_square
from proofs_check.errors import BadInput

# Embeddings are mostly made in single precision, whatever type they are stored in.
_RESOLUTION = spectrum.SINGLE


@dataclass(frozen=True)
class Cosine(SpectralKernel):
    features: np.ndarray  # the caller's array, which is never copied whole

    def _blocks(self) -> Iterator[np.ndarray]:
        return spectrum.row_blocks(np.arange(len(self)), self.features.shape[1])

    def _units(self, elements: np.ndarray) -> np.ndarray:
        block = np.asarray(self.features[self.rows[elements]], dtype=float)
        squares = np.einsum("ij,ij->i", block, block)
        if not 1e-200 < squares.min() <= squares.max() < 1e200:
            peaks = np.abs(block).max(axis=1)
            if not peaks.all():
                raise BadInput(
                    "a row of zeros has no direction, so no cosine, and data row "
                    f"{self.rows[elements[peaks.argmin()]] + 1} (counting from 1) is one. Remove "
                    "it, or use a distance kernel"
                )
            block /= peaks[:, None]
            squares = np.einsum("ij,ij->i", block, block)
        block *= (squares**-0.5)[:, None]
        return block

    def times(self, vectors: np.ndarray) -> np.ndarray:
        inner = np.asarray(sum(self._units(block).T @ vectors[block] for block in self._blocks()))
        return np.concatenate([self._units(block) @ inner for block in self._blocks()])

    def dense(self) -> np.ndarray:
        units = self._units(np.arange(len(self)))
        cosines = np.clip(units @ units.T, -1, 1)
        np.fill_diagonal(cosines, 1)
        return cosines

    def require_nonnegative(self) -> None:
        if self._negative_pair:
            first, second, cosine = self._negative_pair
            raise NotApplicable(
                f"LCR needs nonnegative similarities, but data rows {first + 1} and {second + 1} "
                f"(counting from 1) have the cosine {cosine:.3g}. It applies with --kernel exp"
            )

    @cached_property
    def _negative_pair(self) -> tuple[int, int, float] | None:
        if all(self.features[self.rows[block]].min() >= 0 for block in self._blocks()):
            return None
        axis = self._units(next(self._blocks())).sum(axis=0)
        for block in self._blocks():
            # Two rows within 45° of one axis are within 90° of each other.
            outer = block[self._units(block) @ axis <= 0.7072 * np.linalg.norm(axis)]
            for start in range(0, len(outer), 1024):
                units = self._units(outer[start : start + 1024])
                for others in self._blocks():
                    cosines = units @ self._units(others).T
                    i, j = divmod(int(cosines.argmin()), len(others))
                    if cosines[i, j] < -_RESOLUTION:
                        return self.rows[outer[start + i]], self.rows[others[j]], cosines[i, j]
        return None

    def _gram(self, weights: np.ndarray) -> np.ndarray:
        size, width = len(self), self.features.shape[1]
        require_square(min(size, width), 3, "the cosine Vendi score", "fewer columns, or ")
        if size < width:
            factor = self._units(np.arange(size)) * np.sqrt(weights)[:, None]
            return factor @ factor.T
        gram = np.zeros((width, width))
        for block in self._blocks():
            factor = self._units(block)
            factor *= np.sqrt(weights[block, None])
            gram += factor.T @ factor
        return gram

    def _eigenvalues(self, weights: np.ndarray, lowest_order: float) -> np.ndarray:
        values = spectrum.eigenvalues(self._gram(weights))
        if lowest_order >= 1 or values[-1] > spectrum.WELL_RESOLVED * values[0]:
            return values[values > 0]
        width = self.features.shape[1]
        plain = spectrum.gram_eigenvalues(self._units, width, np.ones(len(self)))
        rank = int(np.sum(plain > _RESOLUTION**2 * plain[0]))
        if weights.min() == weights.max():
            return plain[:rank] / len(self)
        return spectrum.gram_eigenvalues(self._units, width, weights)[:rank]

    def spectral_vendi(self, weights: np.ndarray, orders: Sequence[float]) -> np.ndarray:
        return hill_numbers(self._eigenvalues(weights, min(orders)), orders)

    def _vendi(self, weights: np.ndarray, orders: Sequence[float]) -> np.ndarray:
        if len(self) < 8 * self.features.shape[1]:
            return super()._vendi(weights, orders)
        # One pass over the rows costs more than the small eigenproblem that follows it.
        return self.spectral_vendi(weights, orders)

    def cost(self, size: int, vectors: int) -> float:
        return size * self.features.shape[1] * (200 + 2 * vectors)

    def spectral_cost(self, size: int) -> float:
        return size * self.features.shape[1] * min(size, self.features.shape[1])

    def collision(self, weights: np.ndarray) -> float:
        gram = self._gram(weights)
        return float(np.vdot(gram, gram))
