"""Reeve's partition of LCR diversity among classes, and the Vendi score of each class."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd

from conjsearch.data.blas import own_threads
from conjsearch.data.checks import NotApplicable
from conjsearch.data.kernels.kernel import Kernel
from conjsearch.data.means import grouped_log_means, log_means
from conjsearch.data.progress import with_progress
from conjsearch.data.system import System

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

Result = TypeVar("Result")


@dataclass(frozen=True)
class Classes:
    names: list[str]
    members: list[tuple[np.ndarray, np.ndarray]]  # rows, and positive weights on one common scale

    @classmethod
    def of(cls, labels: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> Self:
        """In order of appearance, without those that have no weight."""
        codes, names = pd.factorize(labels)
        order = np.flatnonzero(weights)
        order = order[np.argsort(codes[order], kind="stable")]
        present, starts = np.unique(codes[order], return_index=True)
        parts = np.split(order, starts[1:])
        return cls(names[present].tolist(), [(rows[part], weights[part]) for part in parts])

    @property
    def shares(self) -> np.ndarray:
        sums = np.array([weights.sum() for _, weights in self.members])
        return sums / sums.sum()


class _Members(NamedTuple):
    """The distinct elements of some classes, one class after another."""

    starts: np.ndarray  # of each class
    elements: np.ndarray
    weights: np.ndarray  # within the class
    within: np.ndarray  # the log of how ordinary each is in its class


def partition(
    system: System, classes: Classes, orders: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """The logs of the MEASURES: overall by order, and by order and class."""
    overall, powers, shares = system.log_ordinariness, 1 - np.array(orders), classes.shares

    def three_means(found: _Members) -> np.ndarray:
        outside = overall[found.elements]
        ratios = -found.within, outside - found.within, -outside
        return np.array([grouped_log_means(x, found.weights, found.starts, powers) for x in ratios])

    route = _in_one_product if _is_dense(system.kernel, classes) else _class_by_class
    alpha, rho, gamma = np.concatenate(list(route(system, classes, three_means)), axis=2)
    size = np.log(shares)
    by_class = np.stack([alpha - size, alpha, rho - size, rho, size - rho, -rho, gamma], axis=2)
    together = [
        [log_means(logs, shares, [power])[0] for logs in table.T]
        for power, table in zip(powers, by_class, strict=True)
    ]
    return np.array(together), by_class


def _is_dense(kernel: Kernel, classes: Classes) -> bool:
    """Whether Z times all the classes costs less than each class's own part of Z times it."""
    size, count = len(kernel), len(classes.members)
    apart = sum(kernel.cost(min(len(rows), size), 1) for rows, _ in classes.members)
    together = kernel.cost(size, count) + _COST_OF_A_CELL * size * count
    cheaper = together < apart + _COST_OF_A_CLASS * count
    return cheaper and all(weights.min() > _TINY * weights.max() for _, weights in classes.members)


def _in_one_product(
    system: System, classes: Classes, work: Callable[[_Members], Result]
) -> Iterator[Result]:
    def measured(shares: np.ndarray, product: np.ndarray) -> Result:
        places = np.flatnonzero(shares > 0)
        weights = shares.take(places)
        starts = np.searchsorted(places, np.arange(len(shares)) * size)
        within = np.log(np.maximum(product.take(places), weights))
        return work(_Members(starts, places % size, weights, within))

    size = len(system.kernel)
    step, run = max(1, _CELLS_AT_ONCE // size), max(1, _CELLS_IN_A_RUN // size)
    for start in range(0, len(classes.members), step):
        members = classes.members[start : start + step]
        shares = np.empty((len(members), size))
        for row, (rows, weights) in zip(shares, members, strict=True):
            row[:] = np.bincount(system.places[rows], weights / weights.sum(), size)
        product = system.kernel.times(shares.T).T
        if len(members) <= run:
            yield measured(shares, product)
            continue
        cuts = range(run, len(members), run)
        with own_threads() as pool:
            results = list(pool.map(measured, np.split(shares, cuts), np.split(product, cuts)))
        yield from results


def _class_by_class(
    system: System, classes: Classes, work: Callable[[_Members], Result]
) -> Iterator[Result]:
    def one(elements: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
        return elements, weights, system.kernel.select(elements).log_times(weights)

    elements, weights, within = zip(*_each(system, classes, one), strict=True)
    starts = np.cumsum([0, *map(len, elements[:-1])])
    yield work(_Members(starts, *map(np.concatenate, (elements, weights, within))))


def vendi_by_class(
    system: System, classes: Classes, orders: Sequence[float], problems: list[str]
) -> np.ndarray:
    """By order and class, with NaN where there is none."""

    def one(elements: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
        try:
            return system.kernel.select(elements).vendi(weights, orders)
        except NotApplicable:
            return None

    blank = np.full(len(orders), np.nan)
    scores = np.array([blank if row is None else row for row in _each(system, classes, one)])
    if lacking := np.isnan(scores).any(axis=1).sum():
        problems.append(
            f"{lacking:,} of the classes lack a Vendi score where it is left blank: their Z is "
            "not symmetric and positive semidefinite, or float64 cannot resolve the score."
        )
    return scores.T


def _each(
    system: System, classes: Classes, work: Callable[[np.ndarray, np.ndarray], Result]
) -> Iterator[Result]:
    """`work` on each class's distinct elements, and their weights within it."""

    def one(member: tuple[np.ndarray, np.ndarray]) -> Result:
        elements, places = np.unique(system.places[member[0]], return_inverse=True)
        return work(elements, np.bincount(places, member[1]) / member[1].sum())

    sizes = [len(rows) for rows, _ in classes.members]
    # Small classes spend their time in Python, and large ones use every core by themselves.
    if len(sizes) < _THREADS_FROM or np.mean(sizes) < 64 or max(sizes) > 2000:
        yield from with_progress("classes", map(one, classes.members), sizes)
        return
    with own_threads() as pool:
        yield from with_progress("classes", pool.map(one, classes.members), sizes)
