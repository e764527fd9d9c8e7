"""Square matrices whose minors have given signs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from conjsearch.sets.coordinates import TINY, Block, ChartInput, Role
from conjsearch.sets.deferred import Lattice, jax, jnp, rationals
from conjsearch.sets.entries import Nonnegative, Real
from conjsearch.sets.floats import largest, lifts, without_tiny

_RIDGE = 1e-12  # the share of its row that keeps a matrix nonsingular in spite of rounding
_LEAST = -14  # the logarithm of the smallest pivot, or surplus, that a start has


class MMatrix(Real, name="m_matrix", is_cone=True):
    """{A : Aᵢⱼ ≤ 0 for i ≠ j, A⁻¹ ≥ 0}

    These are the matrices whose diagonal outweighs the rest of each row, once the columns are
    scaled. The blocks are the entries off the diagonal, the rows' surpluses, and the scales.
    """

    has_walls = needs_diagonal = True
    row_work = 1

    def blocks(self, gram_chart: str) -> tuple[Block, ...]:
        surplus = Block(Role.SPECTRUM, self.shape[:1], least=_LEAST)
        return Block(Role.ROOT, self.shape), surplus, Block(Role.SIGNED, self.shape[:1])

    def chart(self, at: ChartInput) -> jax.Array:
        identity = jnp.eye(self.shape[0])
        rest, surplus = at.entries[0] * (1 - identity), at.entries[1]
        diagonal = jnp.sum(rest, axis=1) * (1 + _RIDGE) + surplus + TINY
        return (identity * diagonal - rest) * jnp.exp(jnp.arcsinh(at.entries[2]))

    def invert(self, member: np.ndarray, bounds: Sequence[float]) -> list[np.ndarray]:
        member = self.normalise(member)
        x = np.abs(np.linalg.solve(member, member.diagonal()))
        x /= np.exp(np.log(x).mean())
        return [np.maximum(-member * x, 0), np.maximum(member @ x, 0), np.sinh(-np.log(x))]

    def typical(self, rng: np.random.Generator, size: float, sign: int) -> np.ndarray:
        rest = np.abs(rng.normal(size=self.shape))
        diagonal = np.abs(np.linalg.eigvals(rest)).max() + rng.uniform(0.1, 1)
        return size * (diagonal * np.eye(len(rest)) - rest)

    def inwards(self, member: np.ndarray, lattice: Lattice, push: float) -> np.ndarray:
        return member + push * np.diag([*map(lattice.step, member.diagonal().tolist())])

    def normalise(self, array: np.ndarray) -> np.ndarray:
        """With the right signs, and the entries off the diagonal scaled down as far as need be."""
        identity = np.eye(self.shape[0])
        diagonal = np.einsum("...ii->...i", array)[..., None]
        diagonal = np.where(diagonal > 0, diagonal, _RIDGE * largest(array))
        rest = np.maximum(-array, 0) * (1 - identity)
        radius = np.abs(np.linalg.eigvals(rest / diagonal)).max(axis=-1)[..., None, None]
        return identity * diagonal - rest / np.where(radius < 1, 1, radius * (1 + _RIDGE))

    def round_entries(self, member: np.ndarray, lattice: Lattice) -> rationals.Exact:
        exact = lattice.round(member)
        np.fill_diagonal(exact.re, [x or lattice.least for x in exact.re.diagonal()])
        return exact

    def sparsified(self, array: np.ndarray, share: float) -> np.ndarray:
        return np.where(np.eye(self.shape[0], dtype=bool), array, without_tiny(array, share))


class TotallyNonnegative(Nonnegative, name="totally_nonnegative", is_cone=True):
    """{A : every minor is ≥ 0, det A > 0}

    These are the products of nonnegative bidiagonal matrices and a positive diagonal one. A table
    holds that diagonal, and around it the multipliers, whose zeros give the minors that vanish.
    """

    needs_diagonal, row_work = True, 3

    def blocks(self, gram_chart: str) -> tuple[Block, ...]:
        return Block(Role.ROOT, self.shape), Block(Role.SPECTRUM, self.shape[:1], least=_LEAST)

    def chart(self, at: ChartInput) -> jax.Array:
        identity = jnp.eye(self.shape[0])
        return _product(at.entries[0] * (1 - identity) + identity * (at.entries[1] + TINY))

    def invert(self, member: np.ndarray, bounds: Sequence[float]) -> list[np.ndarray]:
        return [table := _table(member), table.diagonal()]

    def typical(self, rng: np.random.Generator, size: float, sign: int) -> np.ndarray:
        return size * _product(rng.uniform(0.2, 1.5, self.shape))

    def normalise(self, array: np.ndarray) -> np.ndarray:
        tables = [_table(member) for member in array.reshape(-1, *self.shape)]
        return _product(np.reshape(tables, array.shape))

    def round(self, member: np.ndarray, lattice: Lattice, push: float) -> rationals.Exact:
        """By its entries if that gives a member, and otherwise by its table."""
        plain = lattice.round(member)
        if not rationals.why_outside(self.changed(count=None).domain, plain):
            return plain
        table = lattice.round(_table(member)).re
        np.fill_diagonal(table, [x or lattice.least for x in table.diagonal()])
        return rationals.Exact(_product(table))

    def compressed(self, array: np.ndarray, power: float) -> np.ndarray:
        """In its table, which draws it away from the singular matrices too."""
        return self._by_table(array, lambda table: table**power)

    def regraded(self, array: np.ndarray, power: float) -> np.ndarray:
        for axis in (-1, -2):
            by = lifts(array.max(axis=axis, keepdims=True), power)
            array = array if by is None else array * by
        return array

    def _by_table(self, array: np.ndarray, change: Callable[..., np.ndarray]) -> np.ndarray:
        size = largest(array)
        tables = np.reshape([*map(_table, array.reshape(-1, *self.shape) / size)], array.shape)
        return array if lifts(tables, 0) is None else size * _product(change(tables))


def _product(table: Any) -> Any:
    """The matrix of a table, or of each in a stack: of floats, JAX's arrays or fractions."""
    n = table.shape[-1]
    a, above = table * np.eye(n, dtype=int), np.arange(n) - 1
    for side in (table.swapaxes(-1, -2), table):
        a = a.swapaxes(-1, -2)
        for k in range(1, n):
            multipliers = (side * np.eye(n, k=-k, dtype=int)).sum(axis=-1, keepdims=True)
            a = a + multipliers * a[..., above, :]
    return a


def _table(matrix: np.ndarray) -> np.ndarray:
    """That of a member near the matrix. Where minors vanish, rounding can mislead elimination."""
    matrix = np.maximum(matrix, 0)

    def error(table: np.ndarray) -> float:
        return float(np.nan_to_num(np.abs(_product(table) - matrix).max(), nan=np.inf))

    size = largest(matrix)
    best = _by_elimination(matrix, 1e-15 * matrix)
    for noise in 10.0 ** np.arange(-14, 0, 2):
        if error(best) <= noise * size:
            break
        doubts = noise * matrix, np.full_like(matrix, noise * size)
        best = min(best, *(_by_elimination(matrix, doubt) for doubt in doubts), key=error)
    return best


def _by_elimination(matrix: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """Neville's, where each entry may be off by its doubt, and none is let below 0."""
    a, table, least = matrix * (matrix > doubt), np.zeros_like(matrix), 1e-15 * largest(matrix)
    doubt = doubt.copy()
    np.fill_diagonal(a, np.maximum(matrix.diagonal(), doubt.diagonal()))
    for rows, errors, multipliers in ((a, doubt, table), (a.T, doubt.T, table.T)):
        for j in range(len(a) - 1):
            above, below = rows[j:-1, j:], rows[j + 1 :, j:]
            with np.errstate(all="ignore"):
                most = np.where(above > 0, (below + errors[j + 1 :, j:]) / above, np.inf).min(
                    axis=1
                )
                m = np.where(above[:, 0] > 0, np.minimum(below[:, 0] / above[:, 0], most), 0)
            multipliers[j + 1 :, j] = m
            errors[j + 1 :, j:] += m[:, None] * errors[j:-1, j:]
            below -= m[:, None] * above
            below *= below > errors[j + 1 :, j:]
            below[:, 0] = 0
            for i in range(j + 1, len(a)):
                rows[i, i] = rows[i, i] or errors[i, i] or least
    return table + np.diag(np.maximum(a.diagonal(), TINY))
