"""The two scores under `jit`, `vmap` and `grad`."""

from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from conjsearch.floats.means import power_mean
from conjsearch.floats.spectral import psd_eigenvalues, weighted_eigenvalues

# How far an entry may stray from the hypotheses: loose enough for finite differences.
_SLACK = 1e-3


def vendi(z: Array, q: Any, p: Any) -> Array:
    z, orders, weights, valid = _prepared(z, q, p)
    valid &= jnp.all(jnp.abs(z - z.T) <= _SLACK)
    z = (z + z.T) / 2
    values = psd_eigenvalues(z) / len(z) if p is None else weighted_eigenvalues(z, weights)
    values /= jnp.sum(weights * jnp.diag(z))
    # Negative eigenvalues were set to 0, and show as a sum above 1.
    excess = jnp.sum(values) - 1
    valid &= excess <= jnp.finfo(z.dtype).eps ** 0.5
    # So were those at 0. Above q = 1 the score is smooth as one of them grows at the others' cost.
    growth = (excess - lax.stop_gradient(excess)) * (values[-1] == 0)
    values /= lax.stop_gradient(jnp.sum(values))

    def score(order: Array) -> Array:
        # Barely above 1, that would show only at steps too small for a float.
        rate = lax.stop_gradient(jnp.where(order > 1.001, 1 / (order - 1), 0))
        return (1 - rate * growth) / power_mean(values, values, order - 1)

    return jnp.vectorize(score)(orders) * jnp.where(valid, 1, jnp.nan)


def lcr(z: Array, q: Any, p: Any) -> Array:
    z, orders, weights, valid = _prepared(z, q, p)
    valid &= jnp.all(z >= -_SLACK)
    ordinariness = jnp.sum(z * weights, axis=1)
    scores = jnp.vectorize(lambda order: 1 / power_mean(ordinariness, weights, order - 1))(orders)
    return scores * jnp.where(valid, 1, jnp.nan)


def _prepared(z: Array, q: Any, p: Any) -> tuple[Array, Array, Array, Array]:
    """The arguments in one float type, and whether they meet the hypotheses of both scores."""
    floats = [a for a in (z, p) if isinstance(a, Array) and jnp.issubdtype(a.dtype, jnp.floating)]
    # LAPACK has nothing below single precision.
    dtype = jnp.result_type(jnp.float32, *floats) if floats else jnp.result_type(float)
    z = z.astype(dtype)
    weights = jnp.ones(len(z), dtype) if p is None else jnp.asarray(p, dtype)
    valid = jnp.all(weights >= 0) & jnp.all(jnp.abs(jnp.diag(z) - 1) <= 10 * _SLACK)
    return z, jnp.asarray(q, dtype), weights / jnp.sum(weights), valid
