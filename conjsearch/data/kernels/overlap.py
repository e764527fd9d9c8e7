"""Similarities that need no k: how much two rows have in common. For NumPy and JAX alike.

Each takes `xp`, some rows, all the rows, and the function that gives their city-block distances.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Distances = Callable[[Any, Any], Any]


def _ratio(xp: Any, top: Any, bottom: Any, otherwise: float) -> Any:
    return xp.where(bottom == 0, otherwise, top / xp.where(bottom == 0, 1, bottom))


def bray_curtis(xp: Any, some: Any, rows: Any, cityblock: Distances) -> Any:
    return 1 - _ratio(xp, cityblock(some, rows), some.sum(axis=1)[:, None] + rows.sum(axis=1), 0)


def tanimoto(xp: Any, some: Any, rows: Any, cityblock: Distances) -> Any:
    """Of rows of 0 and 1, it is Jaccard's index."""
    shared = some @ rows.T
    return _ratio(xp, shared, (some**2).sum(axis=1)[:, None] + (rows**2).sum(axis=1) - shared, 1)


def gower(xp: Any, some: Any, rows: Any, cityblock: Distances) -> Any:
    """Of columns that each lie within [0, 1]."""
    return 1 - cityblock(some, rows) / rows.shape[1]


def within_unit_range(xp: Any, features: Any) -> Any:
    low = xp.nanmin(features, axis=0)
    return _ratio(xp, features - low, xp.nanmax(features, axis=0) - low, 0) + 0 * features


def mixed_gower(xp: Any, some: np.ndarray, rows: np.ndarray, cityblock: Distances) -> np.ndarray:
    """Columns may also hold whole numbers that stand for labels, and NaN, which is skipped."""
    from scipy.spatial.distance import cdist

    gapped = np.isnan(rows).any(axis=0)
    coded = ~gapped & (rows > 1).any(axis=0)
    plain = ~gapped & ~coded
    apart = cityblock(some[:, plain], rows[:, plain])
    if coded.any():
        apart += np.rint(coded.sum() * cdist(some[:, coded], rows[:, coded], "hamming"))
    compared: Any = np.sum(~gapped)
    for column in np.flatnonzero(gapped):
        steps = np.minimum(np.abs(some[:, column, None] - rows[:, column]), 1)
        compared = compared + ~np.isnan(steps)
        apart += np.nan_to_num(steps, copy=False)
    return 1 - _ratio(np, apart, compared, 1)


def lineages(codes: np.ndarray) -> np.ndarray:
    """From labels at each rank, highest first, to codes that agree only if all above them do.

    So two genera of one name stay apart. A missing label agrees with no other.
    """
    columns: list[np.ndarray] = [np.zeros(len(codes))]
    for labels in codes.T:
        labels = np.where(np.isnan(labels), -1 - np.arange(len(codes)), labels)
        pairs = np.column_stack([columns[-1], labels])
        columns.append(np.unique(pairs, axis=0, return_inverse=True)[1].ravel() * 1.0)
    return np.column_stack(columns[1:])
