"""From ordinariness or eigenvalues to effective numbers."""

from collections.abc import Iterable, Sequence

import numpy as np

from conjsearch.power_mean import log_power_mean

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
        if abs(order) < _CLEAR_OF_ZERO:
            groups = zip(np.split(logs, starts[1:]), np.split(weights, starts[1:]), strict=True)
            return np.array([_near_geometric(*group, order) for group in groups])
        peaks = (np.maximum if order > 0 else np.minimum).reduceat(logs, starts)
        if abs(order) > 1e100:
            return peaks
        powers = np.exp(order * (logs - np.repeat(peaks, sizes)))
        return peaks + np.log(np.add.reduceat(weights * powers, starts)) / order

    return np.array([means(float(order)) for order in orders]).reshape(-1, len(starts))


def _near_geometric(logs: np.ndarray, weights: np.ndarray, order: float) -> float:
    # M_t(x) is M_st(x^(1/s))^s.
    stretch = max(1.0, np.abs(logs).max() / 600)
    mean, _ = log_power_mean(np, np.exp(logs / stretch), weights, order * stretch)
    return stretch * float(mean)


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
