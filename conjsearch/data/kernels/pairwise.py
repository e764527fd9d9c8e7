"""A symmetric similarity that is computed a few rows at a time, so that LCR never holds Z."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from conjsearch.data.checks import NotApplicable
from conjsearch.data.kernels.definitions import bray_curtis, ratio, tanimoto
from conjsearch.data.kernels.kernel import Kernel
from conjsearch.data.kernels.matrix import MatrixKernel
from conjsearch.data.newick import Tree
from conjsearch.data.resources import on_all_cores, require_square

_CACHED_ENTRIES = 1 << 17


@dataclass(frozen=True)
class Pairwise(Kernel):
    stripes: Callable[[np.ndarray], Callable[[slice], np.ndarray]]
    """Given ascending rows of the data: a function from a run of them to its rows of their Z."""
    signed: bool = False  # whether a similarity may be negative

    def cost(self, size: int, vectors: int) -> float:
        return super().cost(size, vectors + 100)

    def _map(self, work: Callable[[slice, np.ndarray], object], height: int = 0) -> list:
        """`work` on each run of rows and its stripe of Z, on all cores."""
        stripe, step = self.stripes(self.rows), max(height, 8, _CACHED_ENTRIES // len(self))
        runs = [slice(start, min(start + step, len(self))) for start in range(0, len(self), step)]

        def one(run: slice) -> object:
            block = stripe(run)
            np.fill_diagonal(block[:, run], 1)
            return work(run, block)

        return list(on_all_cores("similarities", one, runs))

    def times(self, vectors: np.ndarray) -> np.ndarray:
        height = min(vectors.shape[1], 256)
        return np.concatenate(self._map(lambda _, block: block @ vectors, height))

    def require_nonnegative(self) -> None:
        if self.signed and (least := min(self._map(lambda _, block: block.min()))) < 0:
            raise NotApplicable(f"LCR needs nonnegative similarities, but one is {least:.3g}")

    def dense(self) -> np.ndarray:
        require_square(len(self), 2, "this similarity's matrix", "--scores lcr, or ")
        entries = np.empty((len(self), len(self)))
        self._map(entries.__setitem__)
        return entries

    def require_psd(self) -> None:
        MatrixKernel(self.rows, self.dense()).require_psd()

    def _vendi(self, weights: np.ndarray, orders: Sequence[float]) -> np.ndarray:
        return MatrixKernel(self.rows, self.dense()).vendi(weights, orders)


def of_features(kernel: str, features: np.ndarray) -> Pairwise:
    """`kernel` is one of the OVERLAPS."""
    from scipy.spatial.distance import cdist

    def overlap(some: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if kernel == "bray-curtis":
            return bray_curtis(np, some, rows, cdist(some, rows, "cityblock"))
        return _gower(some, rows) if kernel in ("gower", "taxonomy") else tanimoto(np, some, rows)

    def stripes(rows: np.ndarray) -> Callable[[slice], np.ndarray]:
        own = np.asarray(features[rows], float)
        return lambda run: overlap(own[run], own)

    return Pairwise(np.arange(len(features)), stripes, kernel == "tanimoto" and features.min() < 0)


def _gower(some: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A column lies within [0, 1], or holds whole numbers that stand for labels. NaN is skipped."""
    from scipy.spatial.distance import cdist

    gapped = np.isnan(rows).any(axis=0)
    coded = ~gapped & (rows > 1).any(axis=0)
    plain = ~gapped & ~coded
    apart = cdist(some[:, plain], rows[:, plain], "cityblock")
    if coded.any():
        apart += np.rint(coded.sum() * cdist(some[:, coded], rows[:, coded], "hamming"))
    compared = np.sum(~gapped)
    for column in np.flatnonzero(gapped):
        steps = np.minimum(np.abs(some[:, column, None] - rows[:, column]), 1)
        compared = compared + ~np.isnan(steps)
        apart += np.nan_to_num(steps, copy=False)
    return 1 - ratio(np, apart, compared, 1)


def of_tree(tree: Tree, k: float | None) -> Pairwise:
    """exp(−k d) of the path between two tips, or with no k the share of history in common."""

    def stripes(rows: np.ndarray) -> Callable[[slice], np.ndarray]:
        depths = tree.depths[rows]
        forks = np.minimum.reduceat(np.append(tree.forks, 0), rows)[:-1]
        scales = np.where(depths > 0, depths, 1) ** -0.5

        def stripe(run: slice) -> np.ndarray:
            # Two tips part at the shallowest fork between them.
            shared = np.empty((run.stop - run.start, len(rows)))
            for tip, line in enumerate(shared, run.start):
                np.minimum.accumulate(forks[tip:], out=line[tip + 1 :])
                np.minimum.accumulate(forks[:tip][::-1], out=line[:tip][::-1])
                line[tip] = depths[tip]
            if k is None:
                return shared * scales * scales[run, None]
            return np.exp(-k * ((depths - shared) + (depths[run, None] - shared)))

        return stripe

    return Pairwise(np.arange(len(tree)), stripes)
