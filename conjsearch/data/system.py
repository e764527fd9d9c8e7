"""A set of elements with their weights and similarity, and the measures of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conjsearch.data import means
from conjsearch.data.kernels.kernel import Kernel


@dataclass(frozen=True)
class System:
    kernel: Kernel
    places: np.ndarray  # of each row among the kernel's elements: equal rows share one
    row_weights: np.ndarray

    def merged(self, row_weights: np.ndarray) -> np.ndarray:
        return np.bincount(self.places, row_weights, len(self.kernel))

    @cached_property
    def weights(self) -> np.ndarray:
        return self.merged(self.row_weights)

    @cached_property
    def log_ordinariness(self) -> np.ndarray:
        return self.kernel.log_times(self.weights)

    def lcr(self, orders: Sequence[float]) -> np.ndarray:
        return means.exp(means.entropies(self.log_ordinariness, self.weights, orders))

    def vendi(self, orders: Sequence[float]) -> np.ndarray:
        return self.kernel.vendi(self.weights, orders)

    def against(self, reference: np.ndarray, orders: Sequence[float]) -> dict[str, np.ndarray]:
        """Cross and relative entropy in nats, against other weights of the rows."""
        present = self.weights > 0
        other = self.kernel.log_times(self.merged(reference))[present]
        ratios = self.log_ordinariness[present] - other
        return {
            "cross": means.entropies(other, self.weights[present], orders),
            "relative": means.log_means(ratios, self.weights[present], [q - 1 for q in orders]),
        }

    def eigen_elements(self, count: int, features: np.ndarray | None) -> list[dict[str, Any]]:
        """The leading eigenvalues, each with its unit eigenvector over the rows.

        An eigen-element is the sum of the rows' features, each times its loading and √p, scaled
        so that those coefficients have absolute sum 1.
        """
        kernel, weights = self.kernel.on_support(self.weights)
        kernel.require_psd()
        values, vectors = kernel.leading(weights, min(count, len(kernel)))
        per_weight = np.zeros(len(self.kernel))
        root, found = np.sqrt(self.row_weights), []
        for value, vector in zip(values, vectors.T, strict=True):
            if value <= 1e-12 * values[0]:
                break
            per_weight[self.weights > 0] = vector / np.sqrt(weights)
            loadings = per_weight[self.places] * root
            loadings *= np.sign(loadings[np.abs(loadings).argmax()])
            found.append({"eigenvalue": float(value), "loadings": loadings})
            if features is not None:
                mix = loadings * root
                found[-1]["element"] = np.einsum("i,ij->j", mix / np.abs(mix).sum(), features)
        return found
