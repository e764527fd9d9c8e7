"""The kernels by name: their formulas, and the options that each takes.

A formula serves concrete and traced features alike: its `xp` is `numpy` or `jax.numpy`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjsearch.data.checks import as_rates, shown
from proofs_check.errors import BadInput

LOWEST_EXPONENT = -300.0  # exp is ten times slower where it underflows


@dataclass(frozen=True)
class Decay:
    """How similarity falls with the scaled distance, which is d times a root of k."""

    formula: str
    logarithm: Callable[[np.ndarray], np.ndarray]  # of the similarity, given the scaled distance
    half: float  # the scaled distance at which the similarity is 1/2
    power: int = 1  # of d in the formula, and so of that root

    @property
    def reach(self) -> float:
        """The scaled distance at which an exponent is LOWEST_EXPONENT."""
        return (-LOWEST_EXPONENT) ** (1 / self.power)

    def k_for(self, half_distance: Any) -> Any:
        return (self.half / half_distance) ** self.power

    def similarity(self, xp: Any, distances: Any, rate: Any, far: bool) -> Any:
        """Overwrites a NumPy array, so that a tile stays in cache. `far` if any is out of reach."""
        in_place = {"out": distances} if xp is np else {}
        if self is INVERSE:
            distances *= rate
            distances += 1
            return xp.reciprocal(distances, **in_place)
        distances *= -rate
        if far:
            distances = xp.maximum(distances, -self.reach, **in_place)
        if self is GAUSSIAN:
            distances = xp.negative(xp.square(distances, **in_place), **in_place)
        return xp.exp(distances, **in_place)


EXPONENTIAL = Decay("exp(-k d)", np.negative, math.log(2))
GAUSSIAN = Decay("exp(-k d^2)", lambda scaled: -(scaled**2), math.log(2) ** 0.5, 2)
INVERSE = Decay("1 / (1 + k d)", lambda scaled: -np.log1p(scaled), 1.0)

DECAYS = {"exp": EXPONENTIAL, "rmsd": EXPONENTIAL, "rbf": GAUSSIAN, "inverse": INVERSE}
# How much two rows have in common, which needs no k.
OVERLAPS = {
    "gower": "Gower's, the mean over the columns of 1 - difference / range",
    "bray-curtis": "1 - the Bray-Curtis dissimilarity",
    "jaccard": "Jaccard's, with every entry but 0 counted as present",
    "tanimoto": "Tanimoto's",
    "taxonomy": "the share of their ranks that two rows have in common",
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


def kernel_named(kernel: Any) -> Any:
    """A function stands for itself."""
    if callable(kernel):
        return kernel
    name = str(kernel).replace(" ", "").replace("_", "-").replace("–", "-").lower()
    if (name := _ALIASES.get(name, name)) not in KERNELS:
        raise BadInput(f"the kernel must be one of {', '.join(KERNELS)}; got {shown(kernel)}")
    return name


@dataclass(frozen=True)
class KernelOptions:
    """What the user has said about similarity."""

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
    def decay(self) -> Decay:
        return DECAYS.get(str(self.kernel), EXPONENTIAL)

    @property
    def form(self) -> str:
        """What the kernel takes, as `assign` calls it."""
        forms = {"identity": "labels", "taxonomy": "labels", "gower": "mixed", "tree": "tree"}
        return "square" if self.kernel in _SQUARE else forms.get(str(self.kernel), "numbers")

    @property
    def rates(self) -> list[float] | None:
        if self.half_distance is None:
            return None if self.k is None else as_rates(self.k)
        with np.errstate(over="ignore"):
            rates = self.decay.k_for(np.array(as_rates(self.half_distance, "the half-distance")))
        return as_rates(rates)


def standardized(xp: Any, features: Any, count: int) -> Any:
    """Each column with mean 0 and variance 1 over the first rows. A constant one stays 0."""
    scaled = features - features[0]
    scaled -= scaled[:count].mean(axis=0)
    variances = xp.einsum("ij,ij->j", scaled[:count], scaled[:count]) / count
    scaled /= xp.sqrt(xp.where(variances > 0, variances, 1))
    return scaled


def within_unit_range(xp: Any, features: Any) -> Any:
    low = xp.nanmin(features, axis=0)
    return ratio(xp, features - low, xp.nanmax(features, axis=0) - low, 0) + 0 * features


def bray_curtis(xp: Any, some: Any, rows: Any, cityblock_distances: Any) -> Any:
    return 1 - ratio(xp, cityblock_distances, some.sum(axis=1)[:, None] + rows.sum(axis=1), 0)


def tanimoto(xp: Any, some: Any, rows: Any) -> Any:
    """Of rows of 0 and 1, it is Jaccard's index."""
    shared = some @ rows.T
    return ratio(xp, shared, (some**2).sum(axis=1)[:, None] + (rows**2).sum(axis=1) - shared, 1)


def ratio(xp: Any, top: Any, bottom: Any, otherwise: float) -> Any:
    return xp.where(bottom == 0, otherwise, top / xp.where(bottom == 0, 1, bottom))
