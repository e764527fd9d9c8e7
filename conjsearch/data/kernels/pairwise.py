"""A symmetric similarity that is computed a few rows at a time, so that LCR never holds Z."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from conjsearch.data import memory
from conjsearch.data.blas import own_threads
from conjsearch.data.checks import NotApplicable
from conjsearch.data.kernels.kernel import Kernel
from conjsearch.data.kernels.matrix import MatrixKernel
from conjsearch.data.newick import Tree
from conjsearch.data.progress import with_progress

_CACHED_ENTRIES = 1 << 17


@dataclass(frozen=True)
class Pairwise(Kernel):
    stripes: Callable[[np.ndarray], Callable[[slice], np.ndarray]]
    """Given ascending rows of the data: a function from a run of them to its rows of their Z."""
    rows: np.ndarray
    signed: bool = False  # whether a similarity may be negative

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, rows: np.ndarray) -> Self:
        return replace(self, rows=self.rows[rows])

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

        if len(runs) < 4:
            return list(map(one, runs))
        with own_threads() as pool:
            return list(with_progress("similarities", pool.map(one, runs), [1] * len(runs)))

    def times(self, vectors: np.ndarray) -> np.ndarray:
        height = min(vectors.shape[1], 256)
        return np.concatenate(self._map(lambda _, block: block @ vectors, height))

    def collision(self, weights: np.ndarray) -> float:
        return MatrixKernel(self.dense(), 0).collision(weights)

    def require_nonnegative(self) -> None:
        if self.signed and (least := min(self._map(lambda _, block: block.min()))) < 0:
            raise NotApplicable(f"LCR needs nonnegative similarities, but one is {least:.3g}")

    def dense(self) -> np.ndarray:
        memory.require_square(len(self), 2, "this similarity's matrix", "--scores lcr, or ")
        entries = np.empty((len(self), len(self)))
        self._map(entries.__setitem__)
        return entries

    def require_psd(self) -> None:
        MatrixKernel(self.dense(), 0).require_psd()

    def spectral_vendi(self, weights: np.ndarray, orders: Sequence[float]) -> np.ndarray:
        return MatrixKernel(self.dense(), 0).spectral_vendi(weights, orders)

    def _vendi(self, weights: np.ndarray, orders: Sequence[float]) -> np.ndarray:
        return MatrixKernel(self.dense(), 0).vendi(weights, orders)


def of_features(formula: Callable[..., np.ndarray], features: np.ndarray, signed: bool) -> Pairwise:
    """`formula` is one of those in `overlap`."""
    from scipy.spatial.distance import cdist

    def stripes(rows: np.ndarray) -> Callable[[slice], np.ndarray]:
        own = np.asarray(features[rows], float)
        return lambda run: formula(np, own[run], own, lambda a, b: cdist(a, b, "cityblock"))

    return Pairwise(stripes, np.arange(len(features)), signed)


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

    return Pairwise(stripes, np.arange(len(tree)))
