"""Putting features on the scale that a kernel expects, and noticing when they are not."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from conjsearch.data.checks import shown
from conjsearch.data.kernels import overlap, spectrum
from proofs_check.errors import BadInput

_SWAMPING_SHARE = 0.95
_ROWS_FOR_SPREAD = 2048
_RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "tribe", "genus", "species")


def standardized(xp: Any, features: Any, count: int) -> Any:
    """Each column with mean 0 and variance 1 over the first rows. A constant one stays 0."""
    scaled = features - features[0]
    scaled -= scaled[:count].mean(axis=0)
    variances = xp.einsum("ij,ij->j", scaled[:count], scaled[:count]) / count
    scaled /= xp.sqrt(xp.where(variances > 0, variances, 1))
    return scaled


def prepared(kernel: Any, features: Any, names: Sequence[str], nominal: Sequence[int]) -> Any:
    """As that kernel takes them. `nominal` are the columns that hold codes for labels."""
    if kernel == "gower":
        if (empty := np.isnan(features).all(axis=0)).any():
            raise BadInput(f"column {_name(names, empty.argmax())} has no value; leave it out")
        scaled = overlap.within_unit_range(np, features.astype(float))
        scaled[:, nominal] = features[:, nominal]
        return scaled
    if kernel == "taxonomy":
        return overlap.lineages(features[:, _highest_rank_first(features, names)])
    if kernel == "identity":
        return np.nan_to_num(features, nan=-1)
    if kernel in ("bray-curtis", "jaccard") and features.min() < 0:
        row, column = divmod(int(features.argmin()), features.shape[1])
        raise BadInput(
            f"--kernel {kernel} needs amounts from 0 up, but data row {row + 1} has "
            f"{features[row, column]:g} in column {_name(names, column)}. Try --kernel gower"
        )
    return features != 0 if kernel == "jaccard" else features


def _name(names: Sequence[str], column: Any) -> str:
    return shown(names[column]) if names else str(column + 1)


def _highest_rank_first(codes: np.ndarray, names: Sequence[str]) -> np.ndarray:
    if names and all(name.lower() in _RANKS for name in names):
        return np.argsort([_RANKS.index(name.lower()) for name in names])
    # Each missing label counts as a new one.
    kinds = [len(np.unique(labels, equal_nan=False)) for labels in codes.T]
    return np.argsort(kinds, kind="stable")


def is_hollow(square: np.ndarray) -> bool:
    return bool(np.abs(square.diagonal()).max() <= 1e-6 * square[0].max())


def swamping(features: np.ndarray, names: list[str]) -> list[str]:
    """A note, if one column all but decides the distances."""
    with np.errstate(all="ignore"):
        variances = features[:: 1 + len(features) // _ROWS_FOR_SPREAD].var(axis=0, dtype=float)
        share, widest = variances.max() / variances.sum(), int(variances.argmax())
    if np.count_nonzero(variances) < 2 or not share >= _SWAMPING_SHARE:
        return []
    return [
        f"Column {_name(names, widest)} holds {share:.1%} of the "
        "variance, so the others hardly count. --standardize gives each an equal say."
    ]


def refuse_matrix(features: np.ndarray) -> None:
    """Rows are taken for features unasked only if they are not a matrix over the elements."""
    size, width = features.shape
    if size != width or size < 2:
        return
    blocks = list(spectrum.row_blocks(np.arange(size), size))
    if np.allclose(features.diagonal(), 1) and all(
        np.abs(features[block], dtype=float).max() <= 1.001 for block in blocks
    ):
        raise BadInput(
            "the data is square with 1 on its diagonal, like a similarity matrix. Give "
            "--kernel precomputed if it is one, or --kernel exp if its rows are features"
        )
    hollow = is_hollow(features) and features.any()
    if hollow and all(np.allclose(features[b], features[:, b].T, 1e-3, 0) for b in blocks):
        raise BadInput(
            "the data is symmetric with 0 on its diagonal, like a distance matrix. Give "
            "--kernel distances and --k if it is one, or --kernel exp if its rows are features"
        )
