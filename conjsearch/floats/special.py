"""Rounding to integers, the gamma function and convolution."""

import math

import jax.numpy as jnp
import jax.scipy.special
import numpy as np
from jax import Array, lax

from conjsearch.floats import linear

_NEAR = 4 * np.finfo(float).eps


def floor(x: Array) -> Array:
    """A number within rounding error of an integer, as 49 * (1 / 49) is, counts as that one."""
    nearest = jnp.round(x)
    return jnp.where(jnp.abs(x - nearest) <= _NEAR * jnp.abs(x), nearest, jnp.floor(x))


@jax.jit
def gamma(x: Array) -> Array:
    is_whole = x == jnp.round(jnp.real(x))
    is_pole = is_whole & (jnp.real(x) <= 0)
    value = jax.scipy.special.gamma(jnp.where(is_pole, 1, x))
    error = jnp.where(is_whole & (jnp.real(x) < 20), value - jnp.round(jnp.real(value)), 0)
    return jnp.where(is_pole, jnp.nan, value - lax.stop_gradient(error))


@jax.jit
def convolve(a: Array, b: Array) -> Array:
    """Blocks of one vector times shifted copies of the other, which are then shifted and added.

    XLA's own convolution is slow in batches, and a Fourier transform would blur small entries.
    """
    a, b = sorted((a, b), key=len)
    size = len(a) + len(b) - 1
    width = len(a) if a.size * b.size <= linear.SMALL_PRODUCT else math.isqrt(2 * len(a))
    blocks = jnp.pad(a, (0, -len(a) % width)).reshape(-1, width)
    sums = linear.matmul(blocks, _staggered(jnp.broadcast_to(b, (width, len(b))), 1))
    return jnp.sum(_staggered(sums, width), axis=0)[:size]


def _staggered(rows: Array, step: int) -> Array:
    """Each row starts `step` places later than the one before."""
    count, length = rows.shape
    width = length + (count - 1) * step
    padded = jnp.pad(rows, ((0, 0), (0, count * step)))
    return padded.ravel()[: count * width].reshape(count, width)
