"""From ordinariness or eigenvalues to effective numbers."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from conjsearch.power_mean import log_power_mean

# From this order on, the logarithm of a plain sum of powers keeps its digits.
_CLEAR_OF_ZERO = 1 / 16


def log_means(logs: np.ndarray, weights: np.ndarray, orders: Iterable[float]) -> np.ndarray:
    """log M_t(exp(logs); weights) for each order t. The logs may be infinite, in one direction."""
    if not weights.all():
        logs, weights = logs[weights > 0], weights[weights > 0]
    ends = float(logs.min()), float(logs.max())
    return np.array([_log_mean(logs, weights, float(order), ends) for order in orders])


def _log_mean(
    logs: np.ndarray, weights: np.ndarray, order: float, ends: tuple[float, float]
) -> float:
    if limit := next(filter(math.isinf, ends), 0):
        finite = np.isfinite(logs)
        if not finite.any() or order == 0 or (order > 0) == (limit > 0):
            return limit
        share = weights[finite].sum()
        return log_means(logs[finite], weights[finite] / share, [order])[0] + np.log(share) / order
    peak = ends[order > 0]
    if abs(order) > 1e100:
        return peak
    # einsum, since BLAS would wake its threads for each of thousands of classes.
    if order == 0:
        return np.einsum("i,i", weights, logs)
    if abs(order) >= _CLEAR_OF_ZERO:
        return peak + np.log(np.einsum("i,i", weights, np.exp(order * (logs - peak)))) / order
    # M_t(x) is M_st(x^(1/s))^s.
    stretch = max(1.0, max(map(abs, ends)) / 600)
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
