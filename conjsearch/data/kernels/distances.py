"""Euclidean distances in cache-sized tiles, at the speed of a matrix product."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from conjsearch.data import resources
from conjsearch.data.kernels import spectrum
from proofs_check.errors import BadInput

TILE = 256
# Where |x − y|² is below this part of |x|², expanding the square has cancelled over four digits.
_CANCELLED = 2.0**-14


def distinct_rows(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One row for each distinct value, and each row's place among those.

    They are sorted by value, so no result depends on the order of the input.
    """
    size, width = features.shape
    direction = np.random.default_rng(0).uniform(1, 2, width) / (2 * width)
    blocks = spectrum.row_blocks(np.arange(size), width)
    # A matrix product may round equal rows differently; a sum along each row does not.
    keys = np.concatenate([(features[block] * direction).sum(axis=1) for block in blocks])
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(first[places] != np.arange(size))
    for block in spectrum.row_blocks(repeats, width):
        if (features[block] != features[first[places[block]]]).any():
            _, first, places = np.unique(features, axis=0, return_index=True, return_inverse=True)
            break
    return first, places


class Points:
    """Some rows of a feature array. Distances are in multiples of `unit`, a power of 2."""

    def __init__(self, features: np.ndarray, rows: np.ndarray) -> None:
        self.features, self.rows = features, rows
        self.width = features.shape[1]

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def unit(self) -> float:
        blocks = spectrum.row_blocks(self.rows, self.width)
        peak = max(np.abs(self.features[block], dtype=float).max() for block in blocks)
        return float(np.ldexp(1.0, np.clip(np.frexp(peak)[1], -1000, 1000)))

    def coordinates(self, elements: Any) -> np.ndarray:
        return np.multiply(self.features[self.rows[elements]], 1 / self.unit, dtype=float)

    @cached_property
    def expanded(self) -> np.ndarray:
        """A row (x, |x|², 1) for each point x, measured from the middle of the data."""
        size, width = len(self), self.width
        if not resources.fits(size * (width + 2)):
            most = int(resources.free_memory() / 8 / (width + 2))
            raise BadInput(
                f"distances need a float64 copy of the data, {8e-9 * size * width:,.1f} GB, which "
                f"does not fit. What would work: --kernel cosine, or a sample of {most:,} rows"
            )
        middle = np.median(self.coordinates(slice(None, None, max(1, size // 64))), axis=0)
        expanded = np.ones((size, width + 2))
        for block in spectrum.row_blocks(np.arange(size), width):
            centred = self.coordinates(block) - middle
            expanded[block, :width] = centred
            expanded[block, width] = np.einsum("ij,ij->i", centred, centred)
        return expanded

    @cached_property
    def diameter(self) -> float:
        """An upper bound on the distances."""
        return 2 * float(self.expanded[:, -2].max()) ** 0.5

    def tiles(self, elements: np.ndarray, first: int = 0) -> Iterator[tuple[slice, np.ndarray]]:
        """Distances from up to TILE elements to all those from `first` on, in one reused buffer."""
        own = self.expanded[elements]
        left = np.hstack([-2 * own[:, :-2], own[:, -1:], own[:, -2:-1]])
        limits = _CANCELLED * own[:, -2:-1]
        highest = limits.max()
        buffer = np.empty(len(own) * min(TILE, len(self)))
        for start in range(first, len(self), TILE):
            columns = slice(start, min(start + TILE, len(self)))
            right = self.expanded[columns]
            tile = buffer[: len(own) * len(right)].reshape(len(own), len(right))
            np.matmul(left, right.T, out=tile)
            if tile.min() < highest:
                self._subtract_directly(tile, np.flatnonzero(tile < limits), elements, columns)
            yield columns, np.sqrt(tile, out=tile)

    def _subtract_directly(
        self, tile: np.ndarray, places: np.ndarray, elements: np.ndarray, columns: slice
    ) -> None:
        if len(places) > tile.size // 8 and tile.size > 4096:
            from scipy.spatial.distance import cdist

            cdist(self.coordinates(elements), self.coordinates(columns), "sqeuclidean", out=tile)
            return
        for block in spectrum.row_blocks(places, self.width):
            i, j = np.divmod(block, tile.shape[1])
            steps = self.coordinates(elements[i]) - self.coordinates(columns.start + j)
            tile[i, j] = np.einsum("ij,ij->i", steps, steps)

    def stripes(self, work: Callable[[np.ndarray], Any]) -> Iterator[Any]:
        """`work` on each run of TILE elements, on all cores. Results come in order."""
        runs = np.split(np.arange(len(self)), range(TILE, len(self), TILE))
        _ = self.diameter  # built once, before threads ask for it
        costs = [len(self) - int(run[0]) for run in runs]
        # Threads across tiles also share out the exponentials, which BLAS's own would not.
        return resources.on_all_cores("similarities", work, runs, costs)
