"""Reeve's partition of LCR diversity among classes, and the Vendi score of each class."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conjsearch.data.checks import NotApplicable
from conjsearch.data.kernels.kernel import Kernel
from conjsearch.data.means import grouped_log_means, log_means
from conjsearch.data.resources import on_all_cores, with_progress

MEASURES = (
    "alpha",
    "normalized_alpha",
    "rho",
    "normalized_rho",
    "beta",
    "normalized_beta",
    "gamma",
)
# In multiply-adds of a matrix product, as `Kernel.cost` is.
_COST_OF_A_CLASS = 3e6
_COST_OF_A_CELL = 100
_CELLS_AT_ONCE = 1 << 24
# Below this, a weight would be lost beside the smallest similarity that a product keeps.
_TINY = 1e-90
_THREADS_FROM = 16
_CELLS_IN_A_RUN = 1 << 17  # for one thread at a time


@dataclass(frozen=True)
class Partition:
    kernel: Kernel
    places: np.ndarray  # of each row among the kernel's elements
    members: list[tuple[np.ndarray, np.ndarray]]  # each class's rows, and their weights
    orders: Sequence[float]

    @cached_property
    def shares(self) -> np.ndarray:
        sums = np.array([weights.sum() for _, weights in self.members])
        return sums / sums.sum()

    @property
    def sizes(self) -> list[int]:
        """A bound on the number of distinct elements in each class."""
        return [min(len(rows), len(self.kernel)) for rows, _ in self.members]

    def log_measures(self, log_ordinariness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The logs of the MEASURES: overall by order, and by order and class."""
        powers, shares = 1 - np.array(self.orders), self.shares

        def three_means(starts: Any, elements: Any, weights: Any, within: Any) -> np.ndarray:
            """For one class after another. `within` is the log of the ordinariness in each."""
            outside = log_ordinariness[elements]
            ratios = -within, outside - within, -outside
            return np.array([grouped_log_means(x, weights, starts, powers) for x in ratios])

        route = self._in_one_product if self._is_dense() else self._class_by_class
        alpha, rho, gamma = np.concatenate(list(route(three_means)), axis=2)
        size = np.log(shares)
        by_class = np.stack([alpha - size, alpha, rho - size, rho, size - rho, -rho, gamma], axis=2)
        together = [
            [log_means(logs, shares, [power])[0] for logs in table.T]
            for power, table in zip(powers, by_class, strict=True)
        ]
        return np.array(together), by_class

    def _is_dense(self) -> bool:
        """Whether Z times all the classes costs less than each class's own part of Z times it."""
        size, members = len(self.kernel), self.members
        apart = sum(self.kernel.cost(own, 1) for own in self.sizes)
        together = self.kernel.cost(size, len(members)) + _COST_OF_A_CELL * size * len(members)
        cheaper = together < apart + _COST_OF_A_CLASS * len(members)
        return cheaper and all(weights.min() > _TINY * weights.max() for _, weights in members)

    def _in_one_product(self, three_means: Callable[..., np.ndarray]) -> Iterator[np.ndarray]:
        def measured(run: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
            shares, product = run
            cells = np.flatnonzero(shares > 0)
            weights = shares.take(cells)
            starts = np.searchsorted(cells, np.arange(len(shares)) * size)
            within = np.log(np.maximum(product.take(cells), weights))
            return three_means(starts, cells % size, weights, within)

        size = len(self.kernel)
        step, run = max(1, _CELLS_AT_ONCE // size), max(1, _CELLS_IN_A_RUN // size)
        for start in range(0, len(self.members), step):
            members = self.members[start : start + step]
            shares = np.empty((len(members), size))
            for row, (rows, weights) in zip(shares, members, strict=True):
                row[:] = np.bincount(self.places[rows], weights / weights.sum(), size)
            product = self.kernel.times(shares.T).T
            runs = [(shares[i : i + run], product[i : i + run]) for i in range(0, len(shares), run)]
            yield from on_all_cores("classes", measured, runs)

    def _class_by_class(self, three_means: Callable[..., np.ndarray]) -> Iterator[np.ndarray]:
        def one(elements: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
            return elements, weights, self.kernel.select(elements).log_times(weights)

        elements, weights, within = zip(*self._each(one), strict=True)
        starts = np.cumsum([0, *map(len, elements[:-1])])
        yield three_means(starts, *map(np.concatenate, (elements, weights, within)))

    def vendi(self) -> np.ndarray:
        """By order and class, with NaN where there is none."""

        def one(elements: np.ndarray, weights: np.ndarray) -> np.ndarray:
            try:
                return self.kernel.select(elements).vendi(weights, self.orders)
            except NotApplicable:
                return np.full(len(self.orders), np.nan)

        return np.column_stack(list(self._each(one)))

    def _each(self, work: Callable[[np.ndarray, np.ndarray], Any]) -> Iterator[Any]:
        """`work` on each class's distinct elements, and their weights within it."""

        def one(member: tuple[np.ndarray, np.ndarray]) -> Any:
            elements, places = np.unique(self.places[member[0]], return_inverse=True)
            return work(elements, np.bincount(places, member[1]) / member[1].sum())

        sizes = [len(rows) for rows, _ in self.members]
        # Small classes spend their time in Python, and large ones use every core by themselves.
        if len(sizes) < _THREADS_FROM or np.mean(sizes) < 64 or max(sizes) > 2000:
            return with_progress("classes", map(one, self.members), sizes)
        return on_all_cores("classes", one, self.members, sizes)
