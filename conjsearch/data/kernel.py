"""What the measures need from a similarity, however it is stored or computed."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from conjsearch.data import spectrum
from conjsearch.data.means import hill_numbers


class Kernel(ABC):
    """The similarities Z of some elements. Weights sum to 1, and may be 0 unless noted."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def select(self, rows: np.ndarray) -> Self:
        """The same similarity among some of the elements."""

    @abstractmethod
    def times(self, vectors: np.ndarray) -> np.ndarray:
        """Z @ vectors, for a matrix with a row per element."""

    @abstractmethod
    def eigenvalues(self, weights: np.ndarray, lowest_order: float) -> np.ndarray:
        """The nonzero eigenvalues of diag(√p) Z diag(√p), for positive weights p.

        They need only be good enough for Vendi scores from `lowest_order` upwards.
        """

    def collision(self, weights: np.ndarray) -> float:
        """Σ pᵢ pⱼ Zᵢⱼ², the sum of the squared eigenvalues, for positive weights."""
        return float(np.sum(self.eigenvalues(weights, 2) ** 2))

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

    def _vendi(self, weights: np.ndarray, orders: Sequence[float]) -> np.ndarray:
        if not set(orders) <= {2, math.inf}:
            return hill_numbers(self.eigenvalues(weights, min(orders)), orders)
        self.require_psd()
        shortcuts = {
            q: self.collision(weights) if q == 2 else self.leading(weights, 1)[0][0]
            for q in set(orders)
        }
        return 1 / np.array([shortcuts[q] for q in orders])


@dataclass(frozen=True)
class Identity(Kernel):
    """Z = I, under which both scores are Hill numbers."""

    size: int

    def __len__(self) -> int:
        return self.size

    def select(self, rows: np.ndarray) -> Self:
        return type(self)(len(rows))

    def times(self, vectors: np.ndarray) -> np.ndarray:
        return vectors.copy()

    def eigenvalues(self, weights: np.ndarray, lowest_order: float) -> np.ndarray:
        return weights

    def _vendi(self, weights: np.ndarray, orders: Sequence[float]) -> np.ndarray:
        return hill_numbers(weights, orders)
