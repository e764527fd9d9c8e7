"""A similarity matrix that the user supplies, judged at the precision that it came in."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.linalg import lapack

from conjsearch.data.checks import NotApplicable, as_reals, require_finite, shown
from conjsearch.data.kernels import spectrum
from conjsearch.data.kernels.kernel import SpectralKernel
from conjsearch.data.kernels.spectrum import RESOLUTIONS, SINGLE, entry_tolerance, is_noise
from conjsearch.data.means import hill_numbers
from conjsearch.data.resources import require_square
from proofs_check.errors import BadInput

# What a long float64 computation may leave in an entry.
_DOUBLE = 2.0**-43
_ADVICE = "the features in place of the matrix, --scores lcr, or "


@dataclass(frozen=True)
class MatrixKernel(SpectralKernel):
    entries: np.ndarray  # float64, with a unit diagonal
    defect: float = 0  # the rounding that its number type or its diagonal showed

    @classmethod
    def checked(cls, data: Any) -> Self:
        array = as_reals(data, "a similarity matrix")
        if array.ndim != 2 or array.shape[0] != array.shape[1] or array.size == 0:
            raise BadInput(f"a similarity matrix must be square, but its shape is {array.shape}")
        resolution = RESOLUTIONS.get(array.dtype.name, 0.0)
        if array.dtype != float:
            require_square(len(array), 1, "a similarity matrix in float64", "")
        entries = np.asarray(array, dtype=float)
        require_finite(entries, "a similarity matrix")
        diagonal = entries.diagonal()
        worst = int(np.abs(diagonal - 1).argmax())
        error = abs(diagonal[worst] - 1)
        if error > entry_tolerance(resolution):
            advice = (
                "If these are distances, pass exp(-k * distances)"
                if not diagonal.any()
                else "Divide entry [i, j] by sqrt(Z[i, i] * Z[j, j])"
            )
            raise BadInput(
                "a similarity matrix must have 1 on its diagonal, but entry "
                f"[{worst}, {worst}] is {diagonal[worst]}. {advice}"
            )
        if error > _DOUBLE:
            root = np.sqrt(diagonal)
            entries = np.divide(entries, root, out=None if array.dtype == float else entries)
            entries /= root[:, None]
        defect = max(resolution, SINGLE if error > _DOUBLE else 0.0)
        return cls(np.arange(len(entries)), entries, defect)

    @classmethod
    def from_function(cls, similarity: Callable[[Any, Any], Any], items: Sequence[Any]) -> Self:
        """Both orders of each pair are evaluated, since a similarity need not be symmetric."""
        require_square(len(items), 1, "a similarity function", "a built-in kernel, or ")
        entries = np.empty((len(items), len(items)))
        for line, first in zip(entries, items, strict=True):
            results = [similarity(first, second) for second in items]
            row = as_reals(results, "the result of the similarity function")
            if row.size != len(items):
                raise BadInput(
                    "a similarity function takes two elements and returns one number, but this one "
                    f"returned {shown(row[0].tolist())}"
                )
            line[:] = row.ravel()
        return cls.checked(entries)

    def select(self, elements: np.ndarray) -> Self:
        return replace(super().select(elements), entries=_submatrix(self.entries, elements))

    def times(self, vectors: np.ndarray) -> np.ndarray:
        # The product is laid out as the vectors are, so that each is read without striding.
        return (vectors.T @ self.entries.T).T if vectors.flags.fnc else self.entries @ vectors

    def cost(self, size: int, vectors: int) -> float:
        """Gathering a part of the matrix waits on memory for each entry."""
        return size**2 * (vectors + (150 if size < len(self) else 10))

    def dense(self) -> np.ndarray:
        return self.entries.copy()

    def collision(self, weights: np.ndarray) -> float:
        return float(weights @ np.einsum("ij,ij,j->i", self.entries, self.entries, weights))

    def require_nonnegative(self) -> None:
        # argmin would copy a read-only matrix.
        if (least := self.entries.min()) < -entry_tolerance(self.defect):
            row, column = np.argwhere(self.entries == least)[0]
            raise NotApplicable(
                f"LCR needs nonnegative similarities, but entry [{row}, {column}] is "
                f"{self.entries[row, column]:.6g}. For cosines, (1 + Z) / 2 is one choice"
            )

    def require_psd(self) -> None:
        shifted = self._weighted(np.ones(len(self)))
        shifted.flat[:: len(self) + 1] += self._allowance(1)
        if lapack.dpotrf(shifted.T, lower=True, overwrite_a=True, clean=False)[1]:
            del shifted
            self._rank(spectrum.eigenvalues(self._weighted(np.ones(len(self)))))

    def spectral_vendi(self, weights: np.ndarray, orders: Sequence[float]) -> np.ndarray:
        values = spectrum.eigenvalues(self._weighted(weights))
        # From q = 1 up it is the sum of the small eigenvalues that counts, and not their number.
        solver = spectrum.noise_level(values, len(self))
        massive = values[~is_noise(np, values[::-1], solver, for_rank=False)[::-1]]
        nonzero = self._nonzero(values, weights, min(orders) < 1)
        return np.where(np.less(orders, 1), *(hill_numbers(v, orders) for v in (nonzero, massive)))

    def _nonzero(self, values: np.ndarray, weights: np.ndarray, exact: bool) -> np.ndarray:
        """Those of the weighted eigenvalues that the rank of Z allows, which also checks Z."""
        spread = weights.max() / weights.min()
        if spread == 1:
            return values[: self._rank(values * len(self))]
        # Weighting moves each eigenvalue by a factor between the least weight and the greatest.
        full_rank = values[-1] / weights.max() > self._zero_level(values / weights.min())
        if full_rank and (spread <= 1e3 or values[-1] > spectrum.WELL_RESOLVED * values[0]):
            return values
        if exact:
            return self._graded_eigenvalues(weights)
        self.require_psd()
        return values[values > 0]

    def _graded_eigenvalues(self, weights: np.ndarray) -> np.ndarray:
        """The rank comes from Z itself, so that a rare element is not taken for noise."""
        require_square(len(self), 5, "the Vendi score below q = 1", _ADVICE)
        values, vectors = np.linalg.eigh(self._weighted(np.ones(len(self))))
        rank = self._rank(values[::-1])
        factor = vectors[:, -rank:] * np.sqrt(values[-rank:])
        return spectrum.gram_eigenvalues(factor.__getitem__, rank, weights)

    def _weighted(self, weights: np.ndarray) -> np.ndarray:
        require_square(len(self), 1, "the Vendi score", _ADVICE)
        matrix = np.array(self.entries, order="C")
        if self._asymmetry > _DOUBLE:
            matrix += self.entries.T
            matrix /= 2
        root = np.sqrt(weights)
        matrix *= root
        matrix *= root[:, None]
        return matrix

    @cached_property
    def _asymmetry(self) -> float:
        largest = 0.0
        for start in range(0, len(self), 64):
            stripe = slice(start, start + 64)
            gaps = np.abs(self.entries[start:, stripe] - self.entries[stripe, start:].T)
            largest = max(largest, gaps.max())
            if largest > entry_tolerance(self.defect):
                j, i = (start + int(index) for index in divmod(gaps.argmax(), gaps.shape[1]))
                raise NotApplicable(
                    f"the Vendi score needs a symmetric matrix, but entry [{i}, {j}] is "
                    f"{self.entries[i, j]:.8g} and entry [{j}, {i}] is {self.entries[j, i]:.8g}. "
                    "LCR needs no symmetry"
                )
        return largest

    @cached_property
    def _rounding(self) -> float:
        """How far rounding may have moved an entry, going by the digits that the entries have."""
        rows, columns = np.random.default_rng(0).integers(len(self), size=(2, 200))
        sample = np.unique(np.abs(self.entries[rows, columns]))
        sample = sample[(sample != 1) & (sample != 0)]
        rounding = max(self.defect, _DOUBLE)
        if not sample.size:
            return rounding
        digits = max(len(Decimal(repr(value)).as_tuple().digits) for value in sample.tolist())
        decimals = digits - 1 - math.floor(math.log10(sample[-1]))
        single = (sample.view(np.int64) % (1 << 29) == 0).all()
        if digits <= 9 or single or self._asymmetry > _DOUBLE:
            rounding = max(rounding, SINGLE)
        # Entries with one or two decimals were typed, and mean what they say.
        return max(rounding, 0.5 * 10.0**-decimals) if decimals >= 3 else rounding

    def _allowance(self, largest: float) -> float:
        """How negative an eigenvalue of a rounded PSD matrix can be."""
        entry = self._rounding + 8 * min(self._rounding, SINGLE)
        return entry * min(len(self), 4 * len(self) ** 0.5 + largest)

    def _zero_level(self, values: np.ndarray) -> float:
        """What rounding can make of a zero eigenvalue. A flawless matrix is taken as exact."""
        noise = spectrum.noise_level(values, len(self))
        if values[-1] >= -noise and not self.defect and self._asymmetry <= _DOUBLE:
            return noise
        return max(noise, 2 * len(self) ** 0.5 * self._rounding)

    def _rank(self, values: np.ndarray) -> int:
        """From the descending eigenvalues of Z."""
        noise = spectrum.noise_level(values, len(self))
        if values[-1] < -noise and values[-1] < -self._allowance(values[0]):
            raise NotApplicable(
                "the Vendi score needs a positive semidefinite matrix, but this one has the "
                f"eigenvalue {values[-1]:.3g}, which rounding does not explain. LCR does not "
                "need one"
            )
        zeros = is_noise(np, values[::-1], self._zero_level(values), for_rank=True)
        return max(1, len(values) - int(zeros.sum()))


def _submatrix(entries: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Taking from the flat array is a few times as fast as indexing both axes."""
    if entries.flags.fnc:
        return _submatrix(entries.T, rows).T
    if not entries.flags.c_contiguous or len(rows) > 4096:
        return entries[np.ix_(rows, rows)]
    return entries.take(rows[:, None] * len(entries) + rows, mode="clip")
