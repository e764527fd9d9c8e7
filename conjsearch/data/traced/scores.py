"""The two scores of a traced matrix, in the caller's precision."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from conjsearch.data.kernels.spectrum import RESOLUTIONS, entry_tolerance, is_noise
from conjsearch.data.traced.spectrum import decomposed, weighted_spectrum
from conjsearch.floats.means import exprel, power_mean

# How far an entry may stray from the hypotheses: loose enough for finite differences.
_SLACK = 1e-3


def vendi(z: Array, q: Any, p: Any) -> Array:
    needs_rank = not isinstance(q, float | list) or np.min(q) < 1
    z, orders, weights, valid, resolution = _prepared(z, q, p)
    valid &= jnp.all(jnp.abs(z - z.T) <= max(_SLACK, entry_tolerance(resolution)))
    z = (z + z.T) / 2
    values, error = weighted_spectrum(z, weights)
    values /= jnp.sum(weights * jnp.diag(z))
    found, error, heaviest = lax.stop_gradient((values[:-1], error, jnp.max(weights)))
    eps = jnp.finfo(z.dtype).eps
    rounded = found[0] >= -2 * resolution * (4 * len(z) ** 0.5 * heaviest + found[-1])
    valid &= rounded | (jnp.sum(jnp.minimum(found, 0)) >= -(eps**0.5))

    massive = counted = jnp.where(is_noise(jnp, found, error, for_rank=False), 0, found)
    if needs_rank:
        counted = _counted(z, weights, found, error if p is None else None, resolution)
    unresolved = jnp.maximum(jnp.maximum(error, eps * heaviest), -found[0])

    def score(order: Array) -> Array:
        shares = jnp.append(jnp.where(order < 1, counted, massive), 0)
        # The value comes from what is left after the noise, and the slope from every eigenvalue.
        change = (values - lax.stop_gradient(values)) / jnp.sum(shares)
        shares = shares / jnp.sum(shares) + jnp.where(shares > 0, change, 0)
        mean = power_mean(shares, shares, order - 1)
        # A zero gets the slope of the least eigenvalue that could be told from it. That is exact
        # above q = 1, and at 1, where the slope is infinite, it still points away from collapse.
        by_weight = _entering(unresolved, mean, order - 1)
        slope = by_weight + 1 + _finite(order - 1) * by_weight
        slope = jnp.where((order >= 1) & jnp.isfinite(order), slope, 0)
        return (1 - slope * jnp.sum(jnp.where(shares > 0, 0, change))) / mean

    return jnp.vectorize(score)(orders) * jnp.where(valid, 1, jnp.nan)


def _counted(z: Array, weights: Array, found: Array, error: Any, resolution: float) -> Array:
    """The eigenvalues, with zeros past the rank of Z on the support: a tiny weight still counts.

    `error` is the solver's if the weights are even, and None if Z needs a solution of its own.
    """
    support = weights != 0
    if error is None:
        plain, _, error = decomposed(lax.stop_gradient(z * support * support[:, None]))
    else:
        plain, error = found * len(z), error * len(z)
    zeros = is_noise(jnp, plain, 2 * len(z) ** 0.5 * resolution + 8 * error, for_rank=True)
    # No eigenvalue is below the unweighted one times the least weight, whatever rounding says.
    floor = plain * lax.stop_gradient(jnp.min(jnp.where(support, weights, jnp.inf)))
    return jnp.where(zeros.at[-1].set(False), 0, jnp.where(found < floor / 2, floor, found))


def lcr(z: Array, q: Any, p: Any) -> Array:
    z, orders, weights, valid, resolution = _prepared(z, q, p)
    valid &= jnp.all(z >= -max(_SLACK, entry_tolerance(resolution)))
    ordinariness = jnp.sum(z * weights, axis=1)
    entering = jnp.where(weights == 0, weights - lax.stop_gradient(weights), 0)

    def score(order: Array) -> Array:
        mean = power_mean(ordinariness, weights, order - 1)
        floor = jnp.where(order < 1, 0, jnp.finfo(z.dtype).tiny)
        slopes = _entering(jnp.maximum(ordinariness, floor), mean, order - 1)
        return (1 - jnp.sum(slopes * entering)) / mean

    return jnp.vectorize(score)(orders) * jnp.where(valid, 1, jnp.nan)


def _entering(x: Array, mean: Array, order: Array) -> Array:
    """The slope of log M in a weight that is 0, which `power_mean` leaves out.

    It is given as 0 where it is infinite: at x = 0, and at an infinite order.
    """
    logs = jnp.where((x > 0) & jnp.isfinite(order), jnp.log(x) - jnp.log(mean), 0)
    highest = jnp.log(jnp.finfo(logs.dtype).max) - 8
    return lax.stop_gradient(logs * exprel(jnp.minimum(_finite(order) * logs, highest)))


def _finite(order: Array) -> Array:
    return lax.stop_gradient(jnp.where(jnp.isfinite(order), order, 0))


def working_type(*arrays: Any) -> Any:
    """The float type of the arguments, but single precision at least: LAPACK has nothing less."""
    floats = [a for a in arrays if isinstance(a, Array) and jnp.issubdtype(a.dtype, jnp.floating)]
    return jnp.result_type(jnp.float32, *floats) if floats else jnp.result_type(float)


def _prepared(z: Array, q: Any, p: Any) -> tuple[Array, Array, Array, Array, float]:
    """The arguments in one float type, whether they suit both scores, and how coarse Z came."""
    dtype = working_type(z, p)
    resolution = RESOLUTIONS.get(z.dtype.name, float(jnp.finfo(dtype).eps))
    z = z.astype(dtype)
    weights = jnp.ones(len(z), dtype) if p is None else jnp.asarray(p, dtype)
    diagonal = lax.stop_gradient(jnp.diag(z))
    tolerance = max(10 * _SLACK, entry_tolerance(resolution))
    valid = jnp.all(weights >= 0) & jnp.all(jnp.abs(diagonal - 1) <= tolerance)
    if resolution > _SLACK / 2:
        # As a concrete matrix is. In a finer type the division would add more than it removes.
        z /= jnp.sqrt(diagonal * diagonal[:, None])
    return z, jnp.asarray(q, dtype), weights / jnp.sum(weights), valid, resolution
