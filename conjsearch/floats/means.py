"""The power mean, with derivatives in closed form."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_derivatives import SymbolicZero


def _log_power_mean(x: Array, weights: Array, order: Array) -> tuple[Array, Array]:
    """Return log M_order(x; weights) over the last axis, and each entry's share of the mean.

    The weights sum to 1, and x > 0 wherever they are not 0.
    The shares are the derivatives of log M with respect to log x. A NaN is never masked.
    """
    outside = weights == 0
    logs = jnp.log(jnp.where(outside, 1, x))
    sign = jnp.where(order < 0, -1, 1)
    # Measured from the entry that dominates, no power overflows.
    peak = jnp.max(jnp.where(outside, -jnp.inf, sign * logs), axis=-1, keepdims=True)
    below = jnp.where(outside, 0, sign * logs - peak)
    # The limits at 0 and infinity are reached to the last bit well inside the range of floats.
    resolution = jnp.finfo(logs.dtype).eps ** 2
    rate = jnp.clip(jnp.abs(order), resolution, 1 / resolution)
    terms = weights * jnp.exp(rate * below)
    total = jnp.sum(terms, axis=-1, keepdims=True)
    # Near order 0 the total is close to 1, and only its distance from 1 keeps the digits.
    deficit = jnp.sum(weights * jnp.expm1(rate * below), axis=-1, keepdims=True)
    log_total = jnp.where(total > 0.5, jnp.log1p(jnp.maximum(deficit, -0.75)), jnp.log(total))
    return (sign * (peak + log_total / rate))[..., 0], terms / total


@jax.custom_jvp
def power_mean(x: Array, weights: Array, order: Array) -> Array:
    """M_order(x; weights) of a vector, over the support of weights that sum to 1."""
    return jnp.exp(_log_power_mean(x, weights, order)[0])


def _power_mean_jvp(primals: tuple[Array, ...], tangents: tuple[Any, ...]) -> tuple[Array, Array]:
    x, weights, order = primals
    dx, dweights, dorder = tangents
    log_mean, shares = _log_power_mean(x, weights, order)
    outside = weights == 0
    x = jnp.where(outside, 1, x)
    change = jnp.zeros_like(log_mean)
    if not isinstance(dx, SymbolicZero):
        change += jnp.sum(shares / x * dx)

    finite = jnp.isfinite(order)
    logs = jnp.where(outside | ~finite, 0, jnp.log(x) - log_mean)
    exponent = jnp.where(finite, order, 0) * logs
    if not isinstance(dweights, SymbolicZero):
        change += jnp.sum(logs * exprel(exponent) * dweights)
    if not isinstance(dorder, SymbolicZero):
        change += jnp.sum(weights * logs**2 * _exprel_slope(exponent)) * dorder
    mean = jnp.exp(log_mean)
    return mean, mean * change


power_mean.defjvp(_power_mean_jvp, symbolic_zeros=True)


def exprel(u: Array) -> Array:
    """(e^u − 1) / u, which is 1 at 0."""
    return jnp.where(u == 0, 1, jnp.expm1(u) / jnp.where(u == 0, 1, u))


def _exprel_slope(u: Array) -> Array:
    near = jnp.abs(u) < jnp.finfo(u.dtype).eps ** 0.2
    series = 1 / 2 + u * (1 / 3 + u * (1 / 8 + u / 30))
    return jnp.where(near, series, (jnp.exp(u) - exprel(u)) / jnp.where(near, 1, u))
