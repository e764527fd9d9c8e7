"""Chosen eigenvalues of many small symmetric matrices, with no vectors and no derivatives.

At these sizes a LAPACK call is mostly overhead. Here the matrices lie side by side along the last
axis, so that each instruction works on several, and only the eigenvalues that are wanted are found.
XLA does not use such instructions where it updates an array in place, so no loop here lets it.
"""

from collections.abc import Sequence
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.custom_batching import custom_vmap

_HALVINGS = {np.float32: 19, np.float64: 53}

Estimate = tuple[Array, Array]  # some eigenvalues, and about how far off they may be


def chosen_eigenvalues(a: Array, places: Sequence[int], is_rough: Array | None = None) -> Estimate:
    """Those at these places in descending order. It is fast only under one `vmap`.

    `is_rough`, which must be the same in all lanes, asks for single precision.
    """
    wanted = np.array(places)

    def abreast(a: Array, is_rough: Array | None) -> Estimate:
        with jax.disable_jit(False):  # or the loops would be unrolled
            if is_rough is None:
                return _bisected(wanted, np.float64, a)
            # The other case is rare, and LAPACK takes no time to compile.
            rough, accurate = partial(_bisected, wanted, np.float32), partial(_by_lapack, wanted)
            return lax.cond(is_rough, rough, accurate, a)

    @custom_vmap
    def of_one(a: Array, is_rough: Array | None) -> Estimate:
        values, error = _by_lapack(wanted, a[..., None])
        return values[:, 0], error[0]

    @of_one.def_vmap
    def of_lanes(size: int, batched: list, a: Array, is_rough: Array | None) -> tuple:
        values, error = abreast(jnp.moveaxis(a, 0, -1), is_rough)
        return (values.T, error), (True, True)

    return of_one(a, is_rough)


def _by_lapack(places: np.ndarray, a: Array) -> Estimate:
    values = lax.linalg.eigh(jnp.moveaxis(a, -1, 0), symmetrize_input=False)[1].T
    size = jnp.sqrt(jnp.sum(values**2, 0))
    return values[len(a) - 1 - places], len(a) * np.finfo(float).eps * size


def _bisected(places: np.ndarray, dtype: type[np.floating], a: Array) -> Estimate:
    """The leading minors of x - T change sign once for each eigenvalue of T above x."""
    size = jnp.max(jnp.sum(jnp.abs(a), 1), 0) * 1.01 + 1e-300
    diagonal, beside = (part.astype(float) for part in _tridiagonal((a / size).astype(dtype)))
    squares = jnp.maximum(beside**2, 1e-34)
    signs, halvings = np.array([-1.0, 1.0])[:, None, None], _HALVINGS[dtype]

    def halve(_: Array, ends: Array) -> Array:
        def next_minor(state: tuple, row: tuple) -> tuple:
            before, minor, changes = state
            following = (x - row[0]) * minor - row[1] * before
            return (minor, following, changes + ((following < 0) != (minor < 0))), None

        x = (ends[0] + ends[1]) / 2
        # They begin large, since each eigenvalue near x shrinks them.
        minors = jnp.full_like(x, 1e280), 1e280 * (x - diagonal[0])
        first = *minors, (minors[1] < 0).astype(float)
        above = lax.scan(next_minor, first, (diagonal[1:], squares), unroll=True)[0][2]
        return jnp.where((above > places[:, None]) == (signs < 0), x, ends)

    ends = lax.fori_loop(0, halvings, halve, signs * jnp.ones((len(places), len(size))))
    values = size * (ends[0] + ends[1]) / 2 + 0 * diagonal[-1]  # which passes a NaN on
    return values, max(len(a) * float(np.finfo(dtype).eps), 2.0**-halvings) * size


def _tridiagonal(a: Array) -> tuple[Array, Array]:
    """By Householder's reflections: the diagonal, and the entries beside it."""
    n, tiny = len(a), 1e3 * float(np.finfo(a.dtype).tiny) ** 0.5
    rows = np.arange(n)[:, None]
    # XLA computes an array anew wherever it is read, unless it ends with a division.
    ones = a[0] * 0 + 1

    def reflect(k: Array, a: Array) -> Array:
        row = lax.dynamic_index_in_dim(a, k, keepdims=False, allow_negative_indices=False)
        column = jnp.where(rows > k, row, 0)
        length = jnp.sqrt(jnp.sum(column * column, 0))
        head = lax.dynamic_index_in_dim(row, k + 1, keepdims=False, allow_negative_indices=False)
        lead = jnp.where(length > tiny, head + jnp.where(head < 0, -length, length), 1)
        v = jnp.where(rows == k + 1, lead, column) * (1 / lead) / ones
        weight = jnp.where(length > tiny, jnp.abs(lead) / length, 0)
        p = jnp.sum(a * v, 1) * weight / ones
        w = p - jnp.sum(p * v, 0) * weight * v
        return a.swapaxes(0, 1) - v * p[:, None] - w * v[:, None]

    entries = lax.fori_loop(0, n - 2, reflect, a).reshape(n * n, -1)
    return entries[:: n + 1], entries[1 :: n + 1]
