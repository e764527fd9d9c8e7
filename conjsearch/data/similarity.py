"""From the name of a kernel to the similarities that it gives, at each k."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjsearch.data import scale, spectrum
from conjsearch.data.checks import as_rates, shown
from conjsearch.data.cosine import Cosine
from conjsearch.data.distances import Points, distinct_rows
from conjsearch.data.kernel import Identity, Kernel
from conjsearch.data.matrix import Matrix
from conjsearch.data.radial import EXPONENTIAL, INVERSE, Radial
from proofs_check.errors import BadInput

_DECAYS = {"exp": EXPONENTIAL, "rmsd": EXPONENTIAL, "inverse": INVERSE}
KERNELS = (*_DECAYS, "cosine", "identity", "precomputed", "distances")
SQUARE = ("precomputed", "distances")  # the data is a matrix over the elements
_ALIASES = {"euclidean": "exp", "exponential": "exp", "1/(1+d)": "inverse"}
# Below this many elements the CPU has finished before JAX has loaded.
_GPU_FROM = 8192
_SWAMPING_SHARE = 0.95
_ROWS_FOR_SPREAD = 2048


@dataclass(frozen=True)
class Similarity:
    kernels: dict[float, Kernel]  # by k, which is NaN for a kernel that has none
    places: np.ndarray  # of each row among the kernels' elements
    notes: list[str]
    chosen: float | None = None  # the middle of the non-trivial range, if that was found


def kernel_name(kernel: Any) -> str:
    if kernel is None:
        return "exp"
    name = _ALIASES.get(str(kernel).replace(" ", "").lower(), str(kernel).lower())
    if name not in KERNELS:
        raise BadInput(f"the kernel must be one of {', '.join(KERNELS)}; got {shown(kernel)}")
    return name


def fixed(kernel: str | Callable[[Any, Any], Any], features: Any) -> Similarity:
    """A similarity with no k."""
    places = np.arange(len(features))
    if kernel == "cosine":
        return Similarity({math.nan: Cosine(features, places)}, places, ["Similarity: cosine."])
    if kernel == "identity":
        rows, places = distinct_rows(features)
        note = f"Similarity: none between {len(rows):,} kinds of row, which gives Hill numbers."
        return Similarity({math.nan: Identity(len(rows))}, places, [note])
    if not callable(kernel):
        return Similarity({math.nan: Matrix.checked(features)}, places, ["Similarity: as given."])
    if isinstance(features, np.ndarray) and features.ndim == 2 and features.dtype.kind in "biuf":
        rows, places = distinct_rows(features)
        features = features[rows]
    matrix = Matrix.from_function(kernel, list(features))
    return Similarity({math.nan: matrix}, places, ["Similarity: from the function given."])


def of_distances(distances: np.ndarray, k: Any) -> Similarity:
    square = distances.ndim == 2 and distances.shape[0] == distances.shape[1]
    if not square or not (distances >= 0).all() or not _is_hollow(distances):
        raise BadInput(
            "a distance matrix must be square, with 0 on its diagonal and no entry negative or "
            "missing. For a similarity matrix give --kernel precomputed"
        )
    if k is None:
        raise BadInput("--kernel distances needs --k: similarity halves at the distance 0.693 / k")
    distances = distances.astype(float)
    np.fill_diagonal(distances, 0)
    kernels: dict[float, Kernel] = {
        rate: Matrix.checked(np.exp(-rate * distances)) for rate in as_rates(k)
    }
    note = "Similarity: exp(-k d), with d as given."
    return Similarity(kernels, np.arange(len(distances)), [note])


def _is_hollow(square: np.ndarray) -> bool:
    return bool(np.abs(square.diagonal()).max() <= 1e-6 * square[0].max())


def has_rate(kernel: Any) -> bool:
    return isinstance(kernel, str) and kernel in _DECAYS


def radial(
    name: str, features: np.ndarray, row_weights: np.ndarray, k: Any, sweep: bool, device: str
) -> Similarity:
    rates = None if k is None else as_rates(k)
    rows, places = distinct_rows(features)
    points, decay = Points(features, rows), _DECAYS[name]
    stretch = features.shape[1] ** 0.5 if name == "rmsd" else 1.0
    distance = "root-mean-square" if name == "rmsd" else "Euclidean"
    notes = [f"Similarity: {decay.formula}, with d the {distance} distance."]
    if len(rows) < len(features):
        notes.append(f"Repeated rows were merged into weights, leaving {len(rows):,} elements.")

    chosen = None
    if sweep or (rates is None and decay is EXPONENTIAL):
        ends = scale.nontrivial_range(points, np.bincount(places, row_weights), decay)
        low, high = (stretch * end for end in ends)
        chosen = scale.middle(low, high)
        notes.append(
            f"k = {chosen:g} is the middle, on a log scale, of the non-trivial range "
            f"{low:.3g} to {high:.3g}."
            if low < high
            else "There is only one element, so k makes no difference."
        )
        swept = scale.sweep_rates(low, high) if sweep else [chosen]
        rates = sorted({*swept, *(rates or ())})
    rates = rates or [1.0]
    for rate in [chosen] if chosen else rates[:1]:
        notes.append(f"At k = {rate:g}, similarity halves at distance {decay.half / rate:.3g}.")

    kind = Radial
    if _uses_gpu(device, len(rows)):
        from conjsearch.data.accelerator import AcceleratedRadial

        kind = AcceleratedRadial
        notes.append("Computed on the GPU.")
    kernels: dict[float, Kernel] = {rate: kind(points, decay, rate / stretch) for rate in rates}
    return Similarity(kernels, places, notes, chosen)


def _uses_gpu(device: str, size: int) -> bool:
    if device == "cpu" or (device == "auto" and size < _GPU_FROM):
        return False
    from conjsearch.search import devices

    found = devices.gpu_count() > 0
    if device == "gpu" and not found:
        raise BadInput("--device gpu was given, but JAX sees no GPU. Install the cuda extra")
    return found


def standardized(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each column with mean 0 and variance 1 under the weights. A constant one is only shifted."""
    scaled = np.subtract(features, features[weights.argmax()], dtype=float)
    scaled -= np.einsum("i,ij->j", weights, scaled)
    spread = np.sqrt(np.einsum("i,ij,ij->j", weights, scaled, scaled))
    scaled /= np.where(spread > 0, spread, 1)
    return scaled


def swamping(features: np.ndarray, names: list[str]) -> list[str]:
    """A note, if one column all but decides the distances."""
    with np.errstate(all="ignore"):
        variances = features[:: 1 + len(features) // _ROWS_FOR_SPREAD].var(axis=0, dtype=float)
        share, widest = variances.max() / variances.sum(), int(variances.argmax())
    if np.count_nonzero(variances) < 2 or not share >= _SWAMPING_SHARE:
        return []
    return [
        f"Column {shown(names[widest]) if names else widest + 1} holds {share:.1%} of the "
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
    hollow = _is_hollow(features) and features.any()
    if hollow and all(np.allclose(features[b], features[:, b].T, 1e-3, 0) for b in blocks):
        raise BadInput(
            "the data is symmetric with 0 on its diagonal, like a distance matrix. Give "
            "--kernel distances and --k if it is one, or --kernel exp if its rows are features"
        )
