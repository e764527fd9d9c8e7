"""A look at random matrices of small sizes: no sum of squares is a gap that is negative at one."""

from functools import cache
from typing import Any

import numpy as np

from proofs_check.domains import C
from proofs_check.proofs.sizes import Poly
from proofs_check.proofs.words import WordReader

_POINTS = 96  # at each size
_SIZES = 1, 2, 3, 5
_LARGEST = 12


def is_seen_negative(reader: WordReader, gap: Poly) -> bool:
    """At a point that has all that the reader knows of the variables, so no proof can be found."""
    named = reader.givens.items()
    conditions = [G for name, G in named if name.startswith("assumption") or " bound of " in name]
    if any(G.shape[0] != G.shape[1] for G in conditions):
        return False  # an equation, which no random point meets
    shapes = [x.shape for x in (gap, *conditions)] + [x[2] for x in reader.letters.values()]
    axes = {axis for shape in shapes for axis in shape}
    for size in _SIZES:
        points = MatrixDraws(reader, size)
        if not all(1 <= points.length(axis) <= _LARGEST for axis in axes):
            continue
        with np.errstate(all="ignore"):
            is_inside = np.all([points.least(G) > 1e-6 for G in conditions], axis=0)
            if np.any(is_inside & (points.least(gap) < -1e-6)):
                return True
    return False


class MatrixDraws:
    """Many values for each variable, with every unknown size the same. A scalar is 1 by 1."""

    def __init__(self, reader: WordReader, size: int) -> None:
        self._reader, self._size, self._rng = reader, size, np.random.default_rng(size)
        self._scalar, self._power = cache(self._new_scalar), cache(self._new_power)
        self._letter = cache(self._new_letter)

    def length(self, axis: Poly | None) -> int:
        """0 if it is not a whole number."""
        terms = axis.terms.items() if axis else [(((), ()), 1)]
        value = sum(c * self._size ** sum(t for _, t in scalars) for (scalars, _), c in terms)
        return int(value) if value % 1 == 0 else 0

    def least(self, form: Poly) -> np.ndarray:
        """The least eigenvalue, as a share of the terms' sizes, or 0 if it is not Hermitian."""
        rows = self.length(form.shape[0])
        total, scale = np.zeros((_POINTS, rows, rows), complex), np.zeros(_POINTS)
        largest = max(map(abs, form.terms.values()), default=1)  # which may be beyond floats
        for (scalars, word), c in form.terms.items():
            term = float(c / largest) * (self._word(word) if word else np.eye(rows)[None])
            for base, power in scalars:
                term = term * self._scalar(*base) ** power
            total, scale = total + term, scale + np.abs(term).max((1, 2))
        total = np.nan_to_num(total / scale[:, None, None])
        is_hermitian = np.abs(total - _adjoint(total)).max((1, 2)) < 1e-9
        return np.linalg.eigvalsh(total)[:, 0] * is_hermitian

    def _word(self, word: Any) -> np.ndarray:
        value = self._power(*word[0])
        for letter in word[1:]:
            value = value @ self._power(*letter)
        return value

    def _new_scalar(self, kind: str, name: Any) -> Any:
        if kind == "tr":
            return np.trace(self._word(name), axis1=1, axis2=2)[:, None, None]
        return float(self._size) if kind == "size" else self._rng.normal(size=(_POINTS, 1, 1))

    def _new_power(self, name: str, power: Any) -> np.ndarray:
        X = _adjoint(self._letter(name[:-2])) if name.endswith(".H") else self._letter(name)
        if power % 1 == 0:
            return X if power == 1 else np.linalg.matrix_power(X, int(power))
        values, vectors = np.linalg.eigh(X)
        return vectors * values[:, None] ** float(power) @ _adjoint(vectors)

    def _new_letter(self, name: str) -> np.ndarray:
        *_, shape, has = self._reader.letters[name]
        rows, columns = map(self.length, shape)
        real, imaginary = self._rng.normal(size=(2, _POINTS, rows, columns))
        X = real if self._reader.is_real else real + 1j * imaginary
        left, _, right = np.linalg.svd(X, full_matrices=False)
        # From nearly equal singular values to nearly rank 1, and never too near to singular.
        spread = self._rng.choice([0.1, 1, 8], (_POINTS, 1, 1))
        values = 1e-3 + 0.999 * self._rng.random((_POINTS, 1, min(rows, columns))) ** spread
        if has & {C.ORTHONORMAL_COLUMNS, C.UNIT_LENGTH}:
            return left @ right
        if C.UNIT_TRACE in has:
            values /= values.sum(2, keepdims=True)
        elif not has & {C.BELOW_IDENTITY, C.CONTRACTION}:
            values *= self._rng.choice([0.2, 1, 5], (_POINTS, 1, 1))
        if C.HERMITIAN in has and C.PSD not in has:
            values *= self._rng.choice([-1, 1], values.shape)
        return left * values @ (_adjoint(left) if C.HERMITIAN in has else right)


def _adjoint(X: np.ndarray) -> np.ndarray:
    return X.conj().swapaxes(1, 2)
