"""Similarities that fall with distance: exp(−k d), exp(−k d²) and 1 / (1 + k d)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from conjsearch.data import resources
from conjsearch.data.kernels import spectrum
from conjsearch.data.kernels.definitions import LOWEST_EXPONENT, Decay
from conjsearch.data.kernels.distances import TILE, Points
from conjsearch.data.kernels.kernel import SpectralKernel
from conjsearch.data.means import hill_numbers

# Smaller sums are redone in logarithms, since no exponent below LOWEST_EXPONENT is kept.
_TINY = 1e-100
# With more, one wide product is worth computing each similarity twice.
_MANY_VECTORS = 64
_ADVICE = "--scores lcr, or --q 0,2,inf, which need no n × n matrix; --kernel cosine; or "


@dataclass(frozen=True)
class Radial(SpectralKernel):
    """The points must be distinct. Z is then positive definite, for each decay and every k."""

    points: Points
    decay: Decay
    k: float

    def select(self, elements: np.ndarray) -> Self:
        rows = self.rows[elements]
        return replace(self, rows=rows, points=Points(self.points.features, rows))

    @property
    def rate(self) -> float:
        return min(self.k ** (1 / self.decay.power) * self.points.unit, 1e300)

    def cost(self, size: int, vectors: int) -> float:
        return super().cost(size, vectors + self.points.width // 2)

    def _tiles(self, elements: np.ndarray, first: int) -> Iterator[tuple[slice, np.ndarray]]:
        far = self.rate * self.points.diameter > self.decay.reach
        for columns, distances in self.points.tiles(elements, first):
            yield columns, self.decay.similarity(np, distances, self.rate, far)

    def times(self, vectors: np.ndarray, squared: bool = False) -> np.ndarray:
        """Z @ vectors, or (Z ∘ Z) @ vectors. Each tile serves for its mirror image too."""

        def wide_stripe(elements: np.ndarray) -> np.ndarray:
            rows = np.empty((len(elements), len(self)))
            for columns, tile in self._tiles(elements, 0):
                rows[:, columns] = tile
            return rows @ vectors

        def stripe(elements: np.ndarray) -> np.ndarray:
            first, own = int(elements[0]), vectors[elements]
            part = np.zeros((len(self) - first, vectors.shape[1]))
            for columns, tile in self._tiles(elements, first):
                if squared:
                    tile *= tile
                part[: len(own)] += tile @ vectors[columns]
                if columns.start > first:
                    part[columns.start - first : columns.stop - first] = tile.T @ own
            return part

        if vectors.shape[1] > _MANY_VECTORS and not squared:
            return np.concatenate(list(self.points.stripes(wide_stripe)))
        product = np.zeros(vectors.shape)
        for part in self.points.stripes(stripe):
            product[-len(part) :] += part
        return product

    def log_times(self, weights: np.ndarray) -> np.ndarray:
        logs = super().log_times(weights)
        remote = np.flatnonzero(logs < math.log(_TINY))
        for start in range(0, len(remote), TILE):
            elements = remote[start : start + TILE]
            logs[elements] = -np.inf
            for columns, distances in self.points.tiles(elements):
                with np.errstate(divide="ignore", over="ignore"):
                    terms = self.decay.logarithm(self.rate * distances) + np.log(weights[columns])
                logs[elements] = np.logaddexp(logs[elements], np.logaddexp.reduce(terms, axis=1))
        return logs

    def collision(self, weights: np.ndarray) -> float:
        return float(weights @ self.times(weights[:, None], squared=True)[:, 0])

    def _upper(self, weights: np.ndarray) -> np.ndarray:
        """diag(√p) Z diag(√p), on and above the diagonal."""
        root = np.sqrt(weights)
        matrix = np.zeros((len(self), len(self)))

        def stripe(elements: np.ndarray) -> None:
            rows = slice(elements[0], elements[-1] + 1)
            for columns, tile in self._tiles(elements, rows.start):
                tile *= root[columns]
                np.multiply(tile, root[rows, None], out=matrix[rows, columns])

        list(self.points.stripes(stripe))
        return matrix

    def dense(self) -> np.ndarray:
        matrix = np.triu(self._upper(np.ones(len(self))))
        matrix[matrix <= 2 * math.exp(LOWEST_EXPONENT)] = 0
        return np.maximum(matrix, matrix.T)

    def leading(self, weights: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        if not resources.fits(8 * len(self) ** 2):
            return super().leading(weights, count)
        from scipy.linalg.blas import dsymv

        lower = self._upper(np.ones(len(self))).T
        return spectrum.leading(
            lambda vectors: np.column_stack([dsymv(1, lower, v, lower=True) for v in vectors.T]),
            np.sqrt(weights),
            count,
        )

    def all_eigenvalues(self, weights: np.ndarray) -> np.ndarray:
        resources.require_square(len(self), 1, "the Vendi score", _ADVICE)
        return spectrum.eigenvalues(self._upper(weights))

    def _with_noise(self, weights: np.ndarray, lowest_order: float) -> tuple[np.ndarray, float]:
        """All the eigenvalues, and how far rounding may have moved the small ones."""
        values = self.all_eigenvalues(weights)
        graded = weights.max() > 1e3 * weights.min()
        if lowest_order < 1 and graded and values[-1] < spectrum.WELL_RESOLVED * values[0]:
            resources.require_square(len(self), 5, "the Vendi score below q = 1", _ADVICE)
            plain, vectors = np.linalg.eigh(self._upper(np.ones(len(self))), UPLO="U")
            if plain[0] > 0:
                rows = (vectors * np.sqrt(plain)).__getitem__
                values = spectrum.gram_eigenvalues(rows, len(self), weights)
                return values, values[-1] * spectrum.EPSILON * plain[-1] / plain[0]
        return values, max(spectrum.EPSILON * values[0], -2 * values[-1])

    def spectral_vendi(self, weights: np.ndarray, orders: Sequence[float]) -> np.ndarray:
        """NaN where the score depends on eigenvalues too small for float64 to resolve."""
        values, noise = self._with_noise(weights, min(orders))
        found = hill_numbers(values[values > noise], orders)
        moved = hill_numbers(np.maximum(values, 0) + noise, orders)
        return np.where(np.abs(moved / found - 1) < 1e-6, found, np.nan)

    def _vendi(self, weights: np.ndarray, orders: Sequence[float]) -> np.ndarray:
        scores = np.full(len(orders), float(len(self)))
        places = np.flatnonzero(orders)
        scores[places] = super()._vendi(weights, [orders[place] for place in places.tolist()])
        return scores
