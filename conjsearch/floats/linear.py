"""Products, inverses, permanents and indexing, in the forms that compile and run fastest."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

# Up to this many multiplications, a fused loop beats a call into a matrix library.
SMALL_PRODUCT = 128
_LONG_INDEX = 100


def matmul(a: Array, b: Array) -> Array:
    if b.ndim == 1:
        return jnp.sum(a * b, axis=-1)
    if a.ndim == 1:
        return jnp.sum(a[:, None] * b, axis=-2)
    if a.shape[-2] * a.shape[-1] * b.shape[-1] <= SMALL_PRODUCT:
        return jnp.sum(a[..., :, :, None] * b[..., None, :, :], axis=-2)
    return jnp.matmul(a, b, precision="highest")


def adjoint(a: Array) -> Array:
    return jnp.conj(jnp.swapaxes(a, -1, -2))


@jax.custom_jvp
def inverse(a: Array) -> Array:
    return jnp.linalg.inv(a)


@inverse.defjvp
def _inverse_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    result = inverse(*primals)
    return result, -matmul(matmul(result, tangents[0]), result)


def permanent(a: Array) -> Array:
    """Glynn's formula: a signed mean of 2^(n−1) products."""
    signs = np.array([(1.0, *rest) for rest in itertools.product((1, -1), repeat=len(a) - 1)])
    sums = matmul(jnp.asarray(signs, a.dtype), a)
    return jnp.mean(signs.prod(axis=1) * jnp.prod(sums, axis=1))


def take(array: Array, index: np.ndarray) -> Array:
    """array[index] for a constant index. A slice's derivative is far cheaper than a gather's."""
    flat = index.ravel()
    step = int(flat[1] - flat[0]) if flat.size > 1 else 1
    if flat.size and step > 0 and np.all(np.diff(flat) == step):
        taken = lax.slice_in_dim(array, int(flat[0]), int(flat[-1]) + 1, step)
    elif flat.size >= _LONG_INDEX and len(array) * np.bincount(flat).max() <= 4 * flat.size:
        taken = _gather_both_ways(array, flat)
    else:
        taken = _gather(array, flat)
    return taken.reshape(index.shape + array.shape[1:])


def _gather(array: Array, index: np.ndarray) -> Array:
    return array.at[index].get(mode="promise_in_bounds")


def _gather_both_ways(array: Array, index: np.ndarray) -> Array:
    """A gather's gradient is a scatter, which XLA runs as a slow loop.

    So the tangent is written as a scatter, whose transpose is a gather and a sum.
    """
    order, counts = np.argsort(index, kind="stable"), np.bincount(index, minlength=len(array))
    readers = np.full((counts.max(), len(array)), len(index))  # of each entry, or a spare place
    readers[np.arange(len(index)) - (np.cumsum(counts) - counts)[index[order]], index[order]] = (
        order
    )

    def tangent(change: Array, taken: Array, _: Array) -> Array:
        spread = jnp.zeros((len(index) + 1, *taken.shape[1:]), taken.dtype).at[readers]
        return spread.add(change[None], mode="promise_in_bounds")[:-1]

    gather = jax.custom_jvp(lambda array: _gather(array, index))
    gather.defjvps(tangent)
    return gather(array)
