"""From the name of a kernel to the similarities that it gives, at each k."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from conjsearch.data.checks import as_rates, shown
from conjsearch.data.kernels import overlap, pairwise, scale
from conjsearch.data.kernels.cosine import Cosine
from conjsearch.data.kernels.distances import Points, distinct_rows
from conjsearch.data.kernels.features import is_hollow
from conjsearch.data.kernels.kernel import Identity, Kernel
from conjsearch.data.kernels.matrix import MatrixKernel
from conjsearch.data.kernels.radial import EXPONENTIAL, GAUSSIAN, INVERSE, Radial
from proofs_check.errors import BadInput

DECAYS = {"exp": EXPONENTIAL, "rmsd": EXPONENTIAL, "rbf": GAUSSIAN, "inverse": INVERSE}
OVERLAPS = {
    "gower": (overlap.mixed_gower, "Gower's, the mean over the columns of 1 - difference / range"),
    "bray-curtis": (overlap.bray_curtis, "1 - the Bray-Curtis dissimilarity"),
    "jaccard": (overlap.tanimoto, "Jaccard's, with every entry but 0 counted as present"),
    "tanimoto": (overlap.tanimoto, "Tanimoto's"),
    "taxonomy": (overlap.mixed_gower, "the share of their ranks that two rows have in common"),
}
_SQUARE = ("precomputed", "distances")  # the data is a matrix over the elements
KERNELS = (*DECAYS, "cosine", *OVERLAPS, "identity", *_SQUARE)
_ALIASES = {
    "euclidean": "exp",
    "exponential": "exp",
    "1/(1+d)": "inverse",
    "gaussian": "rbf",
    "bray": "bray-curtis",
    "braycurtis": "bray-curtis",
    "taxonomic": "taxonomy",
    "ranks": "taxonomy",
}
# Below this many elements the CPU has finished before JAX has loaded.
_GPU_FROM = 8192


@dataclass(frozen=True)
class KernelChoice:
    kernels: dict[float, Kernel]  # by k, which is NaN for a kernel that has none
    places: np.ndarray  # of each row among the kernels' elements
    notes: list[str]
    chosen: float | None = None  # the middle of the non-trivial range, if that was found

    def among(self, rows: np.ndarray) -> Self:
        used, places = np.unique(self.places[rows], return_inverse=True)
        kernels = {
            k: kernel if len(used) == len(kernel) else kernel.select(used)
            for k, kernel in self.kernels.items()
        }
        return replace(self, kernels=kernels, places=places)


def kernel_named(kernel: Any) -> Any:
    """A function stands for itself."""
    if callable(kernel):
        return kernel
    name = str(kernel).replace(" ", "").replace("_", "-").replace("–", "-").lower()
    if (name := _ALIASES.get(name, name)) not in KERNELS:
        raise BadInput(f"the kernel must be one of {', '.join(KERNELS)}; got {shown(kernel)}")
    return name


@dataclass(frozen=True)
class Recipe:
    kernel: str | Callable[[Any, Any], Any]  # one of KERNELS, "tree", or the user's function
    k: Any = None
    half_distance: Any = None
    sweep: bool = False
    standardize: bool = False
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.device not in ("auto", "cpu", "gpu"):
            raise BadInput(f"the device must be auto, cpu or gpu; got {shown(self.device)}")
        if self.k is not None and self.half_distance is not None:
            raise BadInput("--k and --half-distance say the same thing; give only one")
        if not self.is_radial:
            self.refuse("--sweep", self.sweep)
            self.refuse("--device gpu", self.device == "gpu")
        if not self.is_radial and self.kernel not in ("distances", "tree"):
            self.refuse("--k", self.k is not None)
            self.refuse("--half-distance", self.half_distance is not None)
        if self.form != "numbers" or self.kernel in ("bray-curtis", "jaccard"):
            self.refuse("--standardize", self.standardize)

    def refuse(self, option: str, given: bool) -> None:
        name = "a similarity function" if callable(self.kernel) else f"--kernel {self.kernel}"
        if given:
            name = "--tree" if self.kernel == "tree" else name
            raise BadInput(f"{option} does not apply to {name}; leave one of them out")

    @property
    def is_radial(self) -> bool:
        return self.kernel in DECAYS

    @property
    def form(self) -> str:
        """What the kernel takes, as `assign` calls it."""
        forms = {"identity": "labels", "taxonomy": "labels", "gower": "mixed", "tree": "tree"}
        return "square" if self.kernel in _SQUARE else forms.get(str(self.kernel), "numbers")

    @property
    def rates(self) -> list[float] | None:
        if self.half_distance is None:
            return None if self.k is None else as_rates(self.k)
        decay = DECAYS.get(str(self.kernel), EXPONENTIAL)
        with np.errstate(over="ignore"):
            rates = decay.k_for(np.array(as_rates(self.half_distance, "the half-distance")))
        return as_rates(rates)

    def build(self, features: Any, rows: np.ndarray, weights: np.ndarray) -> KernelChoice:
        """Among those rows of the features, which have been `prepared`."""
        if self.form in ("square", "tree"):
            kernels, note = self._given(features)
            return KernelChoice(kernels, np.arange(len(features)), [note]).among(rows)
        if len(rows) != len(features) or (np.diff(rows) != 1).any():
            features = features[rows]
        if self.is_radial:
            return self._radial(features, weights)
        kernel, places, note = self._fixed(features)
        return KernelChoice({math.nan: kernel}, places, [f"Similarity: {note}."])

    def _given(self, given: Any) -> tuple[dict[float, Kernel], str]:
        rates = self.rates
        if self.kernel == "precomputed":
            return {math.nan: MatrixKernel.checked(given)}, "Similarity: as given."
        if self.kernel == "tree" and rates is None:
            note = "Similarity: the share of their path from the root that two tips have in common."
            return {math.nan: pairwise.of_tree(given, None)}, note
        if self.kernel == "tree":
            note = "Similarity: exp(-k d), with d the length of the path between two tips."
            return {rate: pairwise.of_tree(given, rate) for rate in rates or ()}, note
        square = given.ndim == 2 and given.shape[0] == given.shape[1]
        if not square or not (given >= 0).all() or not is_hollow(given):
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
        note = "Similarity: exp(-k d), with d as given."
        return {rate: MatrixKernel.checked(np.exp(-rate * distances)) for rate in rates}, note

    def _fixed(self, features: np.ndarray) -> tuple[Kernel, np.ndarray, str]:
        """A kernel with no k, each row's place in it, and what to call it."""
        places = np.arange(len(features))
        if self.kernel == "cosine":
            return Cosine(features, places), places, "cosine"
        if features.dtype != object:
            rows, places = distinct_rows(features)
            features = features[rows]
        if callable(self.kernel):
            return (
                MatrixKernel.from_function(self.kernel, list(features)),
                places,
                "from the function given",
            )
        if self.kernel == "identity":
            note = f"none between {len(features):,} kinds, which gives Hill numbers"
            return Identity(len(features)), places, note
        formula, note = OVERLAPS[self.kernel]
        signed = self.kernel == "tanimoto" and features.min() < 0
        return pairwise.of_features(formula, features, signed), places, note

    def _radial(self, features: np.ndarray, row_weights: np.ndarray) -> KernelChoice:
        rates = self.rates
        rows, places = distinct_rows(features)
        points, decay = Points(features, rows), DECAYS[str(self.kernel)]
        stretch = features.shape[1] ** 0.5 if self.kernel == "rmsd" else 1.0
        distance = "root-mean-square" if self.kernel == "rmsd" else "Euclidean"
        notes = [f"Similarity: {decay.formula}, with d the {distance} distance."]
        if len(rows) < len(features):
            notes.append(f"Repeated rows were merged into weights, leaving {len(rows):,} elements.")

        chosen = None
        if self.sweep or (rates is None and decay is not INVERSE):
            ends = scale.nontrivial_range(points, np.bincount(places, row_weights), decay)
            low, high = ((stretch * end) ** decay.power for end in ends)
            chosen = scale.middle(low, high)
            notes.append(
                f"k = {chosen:g} is the middle, on a log scale, of the non-trivial range "
                f"{low:.3g} to {high:.3g}."
                if low < high
                else "There is only one element, so k makes no difference."
            )
            swept = scale.sweep_rates(low, high) if self.sweep else [chosen]
            rates = sorted({*swept, *(rates or ())})
        rates = rates or [1.0]
        for rate in [chosen] if chosen else rates[:1]:
            half = decay.half / rate ** (1 / decay.power)
            notes.append(f"At k = {rate:g}, similarity halves at distance {half:.3g}.")

        kind = Radial
        if _uses_gpu(self.device, len(rows)):
            from conjsearch.data.kernels.accelerator import AcceleratedRadial

            kind = AcceleratedRadial
            notes.append("Computed on the GPU.")
        kernels: dict[float, Kernel] = {rate: kind(points, decay, rate / stretch) for rate in rates}
        return KernelChoice(kernels, places, notes, chosen)


def _uses_gpu(device: str, size: int) -> bool:
    if device == "cpu" or (device == "auto" and size < _GPU_FROM):
        return False
    from conjsearch import devices

    found = devices.gpu_count() > 0
    if device == "gpu" and not found:
        raise BadInput("--device gpu was given, but JAX sees no GPU. Install the cuda extra")
    return found
