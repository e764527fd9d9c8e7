"""The range of k over which the scores are neither 1 nor the number of elements."""

import math

import numpy as np

from conjsearch.data.kernels.definitions import Decay
from conjsearch.data.kernels.distances import TILE, Points

# The range is where log LCR at q = 2 is between these parts of its greatest value.
_ENDS = np.array([0.05, 0.95])
_SAMPLE = 96
_SWEEP_STEPS = 8


def nontrivial_range(points: Points, weights: np.ndarray, decay: Decay) -> tuple[float, float]:
    alike = float(weights @ weights)
    if alike > 1 - 1e-12:
        return 1.0, 1.0
    distances, masses = _pair_distances(points, weights)
    masses *= (1 - alike) / masses.sum()
    targets = alike**_ENDS - alike
    # Bisection in log k, for both ends at once.
    low = np.full(2, -math.log(distances[-1]) - 20)
    width = math.log(distances[-1] / distances[0]) + 60
    for _ in range(20):
        width /= 2
        scaled = np.exp(low + width)[:, None] * distances
        low += width * (decay.similarity(np, scaled, 1.0, True) @ masses > targets)
    start, end = np.exp(low) / points.unit
    return float(start), float(end)


def _pair_distances(points: Points, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A histogram of the distances between different points: each bin's mean, and its weight."""
    if len(points) <= TILE:
        elements, shares = np.arange(len(points)), weights
    else:
        steps = (np.arange(_SAMPLE) + 0.5) / _SAMPLE
        elements, shares = np.unique(np.cumsum(weights).searchsorted(steps), return_counts=True)
    sums = np.zeros((2, 1 << 15))
    for columns, distances in points.tiles(elements):
        # The leading bits of a float make 16 bins per doubling.
        bins = (distances.view(np.int64) >> 48).ravel() & 0x7FFF
        first = int(np.min(bins, where=bins > 0, initial=0x7FFF))
        bins = np.maximum(bins - (first - 1), 0)
        masses = (shares[:, None] * weights[columns]).ravel()
        for total, terms in zip(sums, (masses, masses * distances.ravel()), strict=True):
            counts = np.bincount(bins, terms)[1:]
            total[first : first + len(counts)] += counts
    masses, moments = sums[:, sums[1] > 0]
    return (moments / masses, masses) if masses.size else (np.ones(1), np.ones(1))


def middle(low: float, high: float) -> float:
    return _rounded(math.sqrt(low) * math.sqrt(high))


def sweep_rates(low: float, high: float) -> list[float]:
    """Evenly spaced in log k, with the middle at the centre and a little beyond both ends."""
    reach = math.log(3 * math.sqrt(high / low))
    steps = np.linspace(-reach, reach, 2 * _SWEEP_STEPS + 1)
    return [_rounded(middle(low, high) * math.exp(step)) for step in steps]


def _rounded(k: float) -> float:
    """So that the k which is printed repeats the result exactly."""
    return float(f"{k:.3g}")
