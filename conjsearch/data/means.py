"""From ordinariness or eigenvalues to effective numbers."""

from collections.abc import Iterable, Sequence

import numpy as np

# From this order on, the logarithm of a plain sum of powers keeps its digits.
_CLEAR_OF_ZERO = 1 / 16


def log_means(logs: np.ndarray, weights: np.ndarray, orders: Iterable[float]) -> np.ndarray:
    """log M_t(exp(logs); weights) for each order t. The logs may be infinite, in one direction."""
    if not weights.all():
        logs, weights = logs[weights > 0], weights[weights > 0]
    if (finite := np.isfinite(logs)).all():
        return grouped_log_means(logs, weights, np.zeros(1, int), orders)[:, 0]
    limit, share = logs[~finite][0], weights[finite].sum()

    def mean(order: float) -> float:
        if not finite.any() or order == 0 or (order > 0) == (limit > 0):
            return limit
        return log_means(logs[finite], weights[finite] / share, [order])[0] + np.log(share) / order

    return np.array([mean(float(order)) for order in orders])


def grouped_log_means(
    logs: np.ndarray, weights: np.ndarray, starts: np.ndarray, orders: Iterable[float]
) -> np.ndarray:
    """The same of finite logs, by order and by group. `starts` are the groups' first places."""
    sizes = np.diff(starts, append=len(logs))

    def means(order: float) -> np.ndarray:
        if order == 0:
            return np.add.reduceat(weights * logs, starts)
        # Measured from the entry that dominates, no power overflows.
        peaks = (np.maximum if order > 0 else np.minimum).reduceat(logs, starts)
        if abs(order) > 1e100:
            return peaks
        exponents = order * (logs - np.repeat(peaks, sizes))
        totals = np.log(np.add.reduceat(weights * np.exp(exponents), starts))
        if abs(order) < _CLEAR_OF_ZERO:
            # A total close to 1 keeps its digits only as its distance from 1.
            deficits = np.add.reduceat(weights * np.expm1(exponents), starts)
            np.log1p(deficits, out=totals, where=deficits > -0.5)
        return peaks + totals / order

    return np.array([means(float(order)) for order in orders]).reshape(-1, len(starts))


def exp(logs: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.exp(logs)


def entropies(logs: np.ndarray, weights: np.ndarray, orders: Sequence[float]) -> np.ndarray:
    """−log M_{q−1}(exp(logs); weights) for each q: the logs of the effective numbers."""
    return -log_means(logs, weights, [q - 1 for q in orders])


def hill_numbers(shares: np.ndarray, orders: Sequence[float]) -> np.ndarray:
    """The effective numbers of positive shares. At q = 0 that is a count, so it is exact."""
    shares = shares / shares.sum()
    numbers = exp(entropies(np.log(shares), shares, orders))
    return np.where(np.equal(orders, 0), len(shares), numbers)
