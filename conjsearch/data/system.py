"""A set of elements with their weights and similarity, and the measures of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conjsearch.data import means
from conjsearch.data.kernel import Kernel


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
        return means.effective_numbers(self.log_ordinariness, self.weights, orders)

    def vendi(self, orders: Sequence[float]) -> np.ndarray:
        return self.kernel.vendi(self.weights, orders)

    def against(self, reference: np.ndarray, orders: Sequence[float]) -> dict[str, np.ndarray]:
        """Cross and relative entropy, as effective numbers, against other weights of the rows."""
        other = self.kernel.log_times(self.merged(reference))
        relative = means.relative_numbers(self.log_ordinariness, other, self.weights, orders)
        return {"cross": means.effective_numbers(other, self.weights, orders), "relative": relative}

    def partition(
        self, names: Sequence[str], codes: np.ndarray, orders: Sequence[float]
    ) -> list[dict[str, Any]]:
        """For each order, the overall measures and those of each class that has any weight."""
        overall = self.log_ordinariness
        rows = np.flatnonzero(self.row_weights)
        rows = rows[np.argsort(codes[rows], kind="stable")]
        present, starts = np.unique(codes[rows], return_index=True)
        shares = np.add.reduceat(self.row_weights[rows], starts)
        logs = np.empty((len(orders), len(present), len(means.MEASURES)))
        # A class's measures need only the similarities inside it.
        for index, members in enumerate(np.split(rows, starts[1:])):
            elements, places = np.unique(self.places[members], return_inverse=True)
            weights = np.bincount(places, self.row_weights[members]) / shares[index]
            within = self.kernel.select(elements).log_times(weights)
            logs[:, index] = [
                means.class_measures(within, overall[elements], weights, shares[index], q)
                for q in orders
            ]
        return [
            _by_measure(means.overall_measures(by_class, shares, q))
            | {
                "classes": {
                    names[code]: {"weight": float(share)} | _by_measure(values)
                    for code, share, values in zip(present, shares, by_class, strict=True)
                }
            }
            for q, by_class in zip(orders, logs, strict=True)
        ]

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


def _by_measure(logs: np.ndarray) -> dict[str, Any]:
    return dict(zip(means.MEASURES, np.exp(logs).tolist(), strict=True))
