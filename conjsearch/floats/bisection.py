"""Chosen eigenvalues of many small symmetric matrices, with no vectors and no derivatives.

At these sizes a LAPACK call is mostly overhead. Here the matrices lie side by side along the last
axis, so that each instruction works on several, and only the eigenvalues that are wanted are found.
"""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.custom_batching import custom_vmap

LARGEST = 32  # beyond this size, a determinant in `_bisect` may underflow
_STEPS = 0.5 ** np.arange(1, 55)


def chosen_eigenvalues(a: Array, places: Sequence[int]) -> tuple[Array, Array]:
    """Those at these places in descending order, and a bound on the size of all. For `vmap`."""

    @custom_vmap
    def of_stack(a: Array) -> tuple[Array, Array]:
        abreast = jnp.moveaxis(a.reshape(-1, *a.shape[-2:]), 0, -1)
        with jax.disable_jit(False):  # or the loops would be unrolled
            values, radius = _bisect(np.array(places), *_tridiagonal(abreast))
        return values.T.reshape(*a.shape[:-2], -1), radius.reshape(a.shape[:-2])

    of_stack.def_vmap(lambda size, batched, a: (of_stack(a), (True, True)))
    return of_stack(a)


def _tridiagonal(a: Array) -> tuple[Array, Array]:
    """By Householder's reflections: the diagonal, and the entries beside it."""
    n = len(a)
    rows = np.arange(n)[:, None]
    # XLA computes an array anew wherever it is read, unless it ends with a division.
    ones = a[0] * 0 + 1

    def reflect(k: Array, a: Array) -> Array:
        column = jnp.where(rows > k, a[k], 0)
        length, head = jnp.sqrt(jnp.sum(column * column, 0)) + 1e-150, a[k, k + 1]
        lead = head + jnp.copysign(length, head)
        v = jnp.where(rows == k + 1, lead, column) * (1 / lead) / ones
        weight = jnp.where(length > 1e-130, jnp.abs(lead) / length, 0)
        p = sum(a[i] * v[i] for i in range(n)) / ones
        w = (p - jnp.sum(p * v, 0) * weight / 2 * v) * weight / ones
        return a - v * w[:, None] - w * v[:, None]

    entries = lax.fori_loop(0, n - 2, reflect, a).reshape(n * n, -1)
    return entries[:: n + 1], entries[1 :: n + 1]


def _bisect(places: np.ndarray, diagonal: Array, beside: Array) -> tuple[Array, Array]:
    """The leading minors of x - T change sign once for each eigenvalue of T above x."""
    radius = jnp.sqrt(jnp.sum(diagonal**2, 0) + 2 * jnp.sum(beside**2, 0)) + 1e-300
    diagonal, squares = diagonal / radius, jnp.maximum((beside / radius) ** 2, 1e-34)

    def halve(step: Array, x: Array) -> Array:
        # The minors begin large, since each eigenvalue near x shrinks them.
        before, minor = jnp.asarray(1e280), 1e280 * (x - diagonal[0])
        above = jnp.where(minor < 0, 1.0, 0)
        for i in range(1, len(diagonal)):
            before, minor = minor, (x - diagonal[i]) * minor - squares[i - 1] * before
            above += jnp.where((minor < 0) != (before < 0), 1.0, 0)
        return x + jnp.where(above > places[:, None], 1, -1) * jnp.asarray(_STEPS)[step]

    middle = jnp.zeros((len(places), len(radius)))
    return radius * lax.fori_loop(0, len(_STEPS), halve, middle), radius
