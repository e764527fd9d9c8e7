"""What the measures need from a similarity, however it is stored or computed."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from conjsearch.data.kernels import spectrum
from conjsearch.data.means import hill_numbers

_COST_OF_AN_ENTRY = 60


@dataclass(frozen=True)
class Kernel(ABC):
    """The similarities Z of some elements. Weights sum to 1, and may be 0 unless noted."""

    rows: np.ndarray  # of each element, in the data that the similarities come from

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, elements: np.ndarray) -> Self:
        """The same similarity among some of the elements, in ascending order."""
        return replace(self, rows=self.rows[elements])

    @abstractmethod
    def times(self, vectors: np.ndarray) -> np.ndarray:
        """Z @ vectors, for a matrix with a row per element."""

    @abstractmethod
    def dense(self) -> np.ndarray:
        """Z itself, in a new array."""

    @abstractmethod
    def _vendi(self, weights: np.ndarray, orders: Sequence[float]) -> np.ndarray:
        """For positive weights."""

    def cost(self, size: int, vectors: int) -> float:
        """Of `times` on `size` of the elements, roughly, in multiply-adds of a matrix product."""
        return size**2 * (_COST_OF_AN_ENTRY + vectors)

    def spectral_cost(self, size: int) -> float:
        """Of the Vendi score of `size` of the elements."""
        return size**3

    def require_nonnegative(self) -> None:  # noqa: B027
        """Raise NotApplicable if LCR is undefined."""

    def require_psd(self) -> None:  # noqa: B027
        """Raise NotApplicable if the Vendi score is undefined."""

    def log_times(self, weights: np.ndarray) -> np.ndarray:
        """log Zp: the log of how ordinary each element is."""
        self.require_nonnegative()
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(self.times(weights[:, None])[:, 0], weights))

    def on_support(self, weights: np.ndarray) -> tuple[Self, np.ndarray]:
        rows = np.flatnonzero(weights)
        return (self, weights) if len(rows) == len(self) else (self.select(rows), weights[rows])

    def leading(self, weights: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The largest eigenvalues and their eigenvectors, for positive weights."""
        return spectrum.leading(self.times, np.sqrt(weights), count)

    def vendi(self, weights: np.ndarray, orders: Sequence[float]) -> np.ndarray:
        kernel, weights = self.on_support(weights)
        return kernel._vendi(weights, orders)


class SpectralKernel(Kernel):
    """One that finds eigenvalues for its Vendi score, though not all of them at q = 2 and ∞."""

    @abstractmethod
    def collision(self, weights: np.ndarray) -> float:
        """Σ pᵢ pⱼ Zᵢⱼ², the sum of the squared eigenvalues, for positive weights."""

    @abstractmethod
    def spectral_vendi(self, weights: np.ndarray, orders: Sequence[float]) -> np.ndarray:
        """From all the eigenvalues of diag(√p) Z diag(√p), for positive weights p."""

    def _vendi(self, weights: np.ndarray, orders: Sequence[float]) -> np.ndarray:
        if not set(orders) <= {2, math.inf}:
            return self.spectral_vendi(weights, orders)
        self.require_psd()
        shortcuts = {
            q: self.collision(weights) if q == 2 else self.leading(weights, 1)[0][0]
            for q in set(orders)
        }
        return 1 / np.array([shortcuts[q] for q in orders])


class Identity(Kernel):
    """Z = I, under which both scores are Hill numbers."""

    def times(self, vectors: np.ndarray) -> np.ndarray:
        return vectors.copy()

    def dense(self) -> np.ndarray:
        return np.eye(len(self))

    def cost(self, size: int, vectors: int) -> float:
        return size * vectors

    def spectral_cost(self, size: int) -> float:
        return size

    def _vendi(self, weights: np.ndarray, orders: Sequence[float]) -> np.ndarray:
        return hill_numbers(weights, orders)
