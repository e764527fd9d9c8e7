"""From ordinariness or eigenvalues to effective numbers, and the partition by class."""

from collections.abc import Sequence

import numpy as np

from conjsearch.power_mean import log_power_mean

MEASURES = (
    "alpha",
    "normalized_alpha",
    "rho",
    "normalized_rho",
    "beta",
    "normalized_beta",
    "gamma",
)


def log_mean(logs: np.ndarray, weights: np.ndarray, order: float) -> float:
    """log M_order(exp(logs); weights), where the logs may be infinite, in one direction."""
    support = weights > 0
    logs, weights = logs[support], weights[support]
    finite = np.isfinite(logs)
    if not finite.all():
        limit = float(logs[~finite][0])
        if not finite.any() or order == 0 or (order > 0) == (limit > 0):
            return limit
        share = weights[finite].sum()
        return log_mean(logs[finite], weights[finite] / share, order) + np.log(share) / order
    # M_t(x) is M_st(x^(1/s))^s.
    stretch = max(1.0, float(np.abs(logs).max()) / 600)
    mean, _ = log_power_mean(np, np.exp(logs / stretch), weights, order * stretch)
    return stretch * float(mean)


def _exp(logs: Sequence[float] | np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.exp(logs)


def effective_numbers(logs: np.ndarray, weights: np.ndarray, orders: Sequence[float]) -> np.ndarray:
    """1 / M_{q−1}(exp(logs); weights) for each q."""
    return _exp([-log_mean(logs, weights, q - 1) for q in orders])


def hill_numbers(shares: np.ndarray, orders: Sequence[float]) -> np.ndarray:
    """The effective numbers of positive shares. At q = 0 that is a count, so it is exact."""
    shares = shares / shares.sum()
    numbers = effective_numbers(np.log(shares), shares, orders)
    return np.where(np.equal(orders, 0), len(shares), numbers)


def relative_numbers(
    own: np.ndarray, other: np.ndarray, weights: np.ndarray, orders: Sequence[float]
) -> np.ndarray:
    """M_{q−1}(Zp / Zu; p) for each q, from log Zp and log Zu."""
    support = weights > 0
    ratios = own[support] - other[support]
    return _exp([log_mean(ratios, weights[support], q - 1) for q in orders])


def class_measures(
    within: np.ndarray, overall: np.ndarray, weights: np.ndarray, share: float, q: float
) -> np.ndarray:
    """The logs of one class's MEASURES.

    `weights` are its members' and sum to 1, and `share` is its part of the whole. `within` is the
    log of their ordinariness in the class, and `overall` the log of that among all the elements.
    """
    alpha, rho, gamma = (log_mean(x, weights, 1 - q) for x in (-within, overall - within, -overall))
    size = np.log(share)
    return np.array([alpha - size, alpha, rho - size, rho, size - rho, -rho, gamma])


def overall_measures(by_class: np.ndarray, shares: np.ndarray, q: float) -> np.ndarray:
    """The logs of the overall MEASURES, from a row of logs for each class."""
    return np.array([log_mean(column, shares, 1 - q) for column in by_class.T])
