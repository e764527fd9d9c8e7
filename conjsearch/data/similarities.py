"""From the features of a population to the kernel that computes its similarities, at each k."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from conjsearch.data.checks import shown
from conjsearch.data.kernels import definitions, pairwise, scale, spectrum
from conjsearch.data.kernels.cosine import Cosine
from conjsearch.data.kernels.definitions import OVERLAPS, KernelOptions
from conjsearch.data.kernels.distances import Points, distinct_rows
from conjsearch.data.kernels.kernel import Identity, Kernel
from conjsearch.data.kernels.matrix import MatrixKernel
from conjsearch.data.kernels.radial import Radial
from conjsearch.data.population import Population
from proofs_check.errors import BadInput

# Below this many elements the CPU has finished before JAX has loaded.
_GPU_FROM = 8192
_SWAMPING_SHARE = 0.95
_ROWS_FOR_SPREAD = 2048
_RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "tribe", "genus", "species")


class Similarities(NamedTuple):
    kernels: dict[float, Kernel]  # by k, which is NaN for a kernel that has none
    places: np.ndarray  # of each row among the kernels' elements: equal rows share one
    notes: list[str]
    middle_k: float | None = None  # of the non-trivial range, if that was found


def similarities_of(population: Population, options: KernelOptions) -> Similarities:
    rows = population.rows
    if options.form in ("square", "tree"):
        kernels, note = _as_given(population.features.values, options)
        used, places = np.unique(rows, return_inverse=True)
        if len(used) < len(population.features):
            kernels = {k: kernel.select(used) for k, kernel in kernels.items()}
        return Similarities(kernels, places, [f"Similarity: {note}."])
    values = _prepared(population, options)
    if len(rows) != len(values) or (np.diff(rows) != 1).any():
        values = values[rows]
    if options.is_radial:
        return _radial(values, population.weights, options)
    kernel, places, note = _without_k(values, options.kernel)
    return Similarities({math.nan: kernel}, places, [f"Similarity: {note}."])


def _as_given(given: Any, options: KernelOptions) -> tuple[dict[float, Kernel], str]:
    """From a matrix or a tree, and what to call it."""
    rates = options.rates
    if options.kernel == "precomputed":
        return {math.nan: MatrixKernel.checked(given)}, "as given"
    if options.kernel == "tree" and rates is None:
        note = "the share of their path from the root that two tips have in common"
        return {math.nan: pairwise.of_tree(given, None)}, note
    if options.kernel == "tree":
        note = "exp(-k d), with d the length of the path between two tips"
        return {rate: pairwise.of_tree(given, rate) for rate in rates or ()}, note
    square = given.ndim == 2 and given.shape[0] == given.shape[1]
    if not square or not (given >= 0).all() or not _is_hollow(given):
        raise BadInput(
            "a distance matrix must be square, with 0 on its diagonal and no entry negative or "
            "missing. For a similarity matrix give --kernel precomputed"
        )
    if rates is None:
        raise BadInput(
            "--kernel distances needs --k, or --half-distance: the distance at which "
            "similarity is 1/2"
        )
    distances = given.astype(float)
    np.fill_diagonal(distances, 0)
    note = "exp(-k d), with d as given"
    return {rate: MatrixKernel.checked(np.exp(-rate * distances)) for rate in rates}, note


def _without_k(values: np.ndarray, kernel: Any) -> tuple[Kernel, np.ndarray, str]:
    """The kernel, each row's place in it, and what to call it."""
    places = np.arange(len(values))
    if kernel == "cosine":
        return Cosine(places, values), places, "cosine"
    if values.dtype != object:
        rows, places = distinct_rows(values)
        values = values[rows]
    if callable(kernel):
        return MatrixKernel.from_function(kernel, list(values)), places, "from the function given"
    if kernel == "identity":
        return Identity(rows), places, f"none between {len(rows):,} kinds, which gives Hill numbers"
    return pairwise.of_features(kernel, values), places, OVERLAPS[kernel]


def _radial(values: np.ndarray, row_weights: np.ndarray, options: KernelOptions) -> Similarities:
    rates, decay = options.rates, options.decay
    rows, places = distinct_rows(values)
    points = Points(values, rows)
    stretch = values.shape[1] ** 0.5 if options.kernel == "rmsd" else 1.0
    distance = "root-mean-square" if options.kernel == "rmsd" else "Euclidean"
    notes = [f"Similarity: {decay.formula}, with d the {distance} distance."]
    if len(rows) < len(values):
        notes.append(f"Repeated rows were merged into weights, leaving {len(rows):,} elements.")

    middle = None
    if options.sweep or (rates is None and options.kernel != "inverse"):
        weights = np.bincount(places[: len(row_weights)], row_weights, len(rows))
        ends = scale.nontrivial_range(points, weights, decay)
        low, high = ((stretch * end) ** decay.power for end in ends)
        middle = scale.middle(low, high)
        notes.append(
            f"k = {middle:g} is the middle, on a log scale, of the non-trivial range "
            f"{low:.3g} to {high:.3g}."
            if low < high
            else "There is only one element, so k makes no difference."
        )
        swept = scale.sweep_rates(low, high) if options.sweep else [middle]
        rates = sorted({*swept, *(rates or ())})
    rates = rates or [1.0]
    half = decay.half / (middle or rates[0]) ** (1 / decay.power)
    notes.append(f"At k = {middle or rates[0]:g}, similarity halves at distance {half:.3g}.")

    kind = Radial
    if _uses_gpu(options.device, len(rows)):
        from conjsearch.data.kernels.accelerator import AcceleratedRadial

        kind = AcceleratedRadial
        notes.append("Computed on the GPU.")
    kernels: dict[float, Kernel] = {k: kind(rows, points, decay, k / stretch) for k in rates}
    return Similarities(kernels, places, notes, middle)


def _uses_gpu(device: str, size: int) -> bool:
    if device == "cpu" or (device == "auto" and size < _GPU_FROM):
        return False
    from conjsearch import devices

    found = devices.gpu_count() > 0
    if device == "gpu" and not found:
        raise BadInput("--device gpu was given, but JAX sees no GPU. Install the cuda extra")
    return found


def _prepared(population: Population, options: KernelOptions) -> Any:
    """The features on the scale that the kernel expects."""
    features, kernel = population.features, options.kernel
    values, names = features.values, features.columns
    if options.standardize:
        features.notes.append("Each column was standardised.")
        own_rows = len(values) - population.others
        return definitions.standardized(np, np.asarray(values, float), own_rows)
    if options.is_radial:
        swamped = _swamping(values, names)
        features.notes += swamped
        # The columns of an array are most often coordinates, which share a unit.
        features.warnings += swamped if names else []
    if kernel == "gower":
        if (empty := np.isnan(values).all(axis=0)).any():
            raise BadInput(f"column {_name(names, empty.argmax())} has no value; leave it out")
        scaled = definitions.within_unit_range(np, values.astype(float))
        scaled[:, features.nominal] = values[:, features.nominal]
        return scaled
    if kernel == "taxonomy":
        if population.of_species and "species" not in map(str.lower, names):
            values = np.column_stack([values, np.arange(len(values))])
            names = names and [*names, "species"]
        return _lineages(values[:, _highest_rank_first(values, names)])
    if kernel == "identity":
        return np.nan_to_num(values, nan=-1)
    if kernel in ("bray-curtis", "jaccard") and values.min() < 0:
        row, column = divmod(int(values.argmin()), values.shape[1])
        raise BadInput(
            f"--kernel {kernel} needs amounts from 0 up, but data row {row + 1} has "
            f"{values[row, column]:g} in column {_name(names, column)}. Try --kernel gower"
        )
    return values != 0 if kernel == "jaccard" else values


def _name(names: Sequence[str], column: Any) -> str:
    return shown(names[column]) if names else str(column + 1)


def _highest_rank_first(codes: np.ndarray, names: Sequence[str]) -> np.ndarray:
    if names and all(name.lower() in _RANKS for name in names):
        return np.argsort([_RANKS.index(name.lower()) for name in names])
    # Each missing label counts as a new one.
    kinds = [len(np.unique(labels, equal_nan=False)) for labels in codes.T]
    return np.argsort(kinds, kind="stable")


def _lineages(codes: np.ndarray) -> np.ndarray:
    """From labels at each rank, highest first, to codes that agree only if all above them do.

    So two genera of one name stay apart. A missing label agrees with no other.
    """
    columns: list[np.ndarray] = [np.zeros(len(codes))]
    for labels in codes.T:
        labels = np.where(np.isnan(labels), -1 - np.arange(len(codes)), labels)
        pairs = np.column_stack([columns[-1], labels])
        columns.append(np.unique(pairs, axis=0, return_inverse=True)[1].ravel() * 1.0)
    return np.column_stack(columns[1:])


def _is_hollow(square: np.ndarray) -> bool:
    return bool(np.abs(square.diagonal()).max() <= 1e-6 * square[0].max())


def _swamping(features: np.ndarray, names: list[str]) -> list[str]:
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
    hollow = _is_hollow(features) and features.any()
    if hollow and all(np.allclose(features[b], features[:, b].T, 1e-3, 0) for b in blocks):
        raise BadInput(
            "the data is symmetric with 0 on its diagonal, like a distance matrix. Give "
            "--kernel distances and --k if it is one, or --kernel exp if its rows are features"
        )
