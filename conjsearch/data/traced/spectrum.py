"""Eigenvalues of a weighted similarity matrix, with small ones that survive single precision."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.custom_derivatives import SymbolicZero

_MOST_REMOVED = 16
_STEPS = 8


def _dominant(a: Array) -> tuple[Array, Array]:
    """Leading eigenvalues and their vectors, ascending. Those that are not yet exact are 0."""
    count = min(_MOST_REMOVED, len(a) // 2)
    start = jnp.asarray(np.random.default_rng(0).standard_normal((len(a), count)), a.dtype)
    basis = lax.fori_loop(0, _STEPS, lambda _, v: jnp.linalg.qr(a @ v)[0], start)
    values, turn = jnp.linalg.eigh(basis.T @ a @ basis)
    vectors = basis @ turn
    errors = jnp.linalg.norm(a @ vectors - vectors * values, axis=0)
    # What is ignored with them is of the order of the error's square.
    exact = (errors <= 2e-4 * values) & (values > 1e-3 * values[-1])
    exact = jnp.cumprod(exact[::-1])[::-1]
    return values * exact, vectors * exact


@jax.custom_jvp
@jax.default_matmul_precision("highest")
def decomposed(a: Array) -> tuple[Array, Array, Array]:
    """Ascending eigenvalues, eigenvectors, and how far the solver may have moved a small value.

    LAPACK's error is ε times the largest eigenvalue. In a nearly collapsed batch that swamps all
    the others, so in single precision the few that dominate are taken out beforehand.
    """
    eps = jnp.finfo(a.dtype).eps
    if a.dtype != jnp.float32 or len(a) <= 8:
        values, vectors = jnp.linalg.eigh(a, symmetrize_input=False)
        return values, vectors, eps * values[-1]
    large, directions = _dominant(a)
    rest = a - (directions * large) @ directions.T
    image = rest @ directions
    inner = directions.T @ image
    # Their directions are cleared, and given an eigenvalue that puts them last.
    marker = 2 * jnp.linalg.norm(rest) + eps * large[-1]
    half = image - directions @ (inner + marker * jnp.eye(len(inner), dtype=a.dtype)) / 2
    rest -= jnp.hstack([half, directions]) @ jnp.hstack([directions, half]).T
    values, vectors = jnp.linalg.eigh(rest, symmetrize_input=False)
    last, removed = slice(-len(large), None), large > 0
    error = eps * jnp.where(removed[-1], marker, values[-1])
    values = values.at[last].set(jnp.where(removed, large + jnp.diag(inner), values[last]))
    return values, vectors.at[:, last].set(jnp.where(removed, directions, vectors[:, last])), error


@decomposed.defjvp
def _decomposed_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Any, Any]:
    """Only second derivatives of the scores come here."""
    values, vectors, error = decomposed(*primals)
    turned = vectors.T @ tangents[0] @ vectors
    gaps = values - values[:, None] + jnp.diag(jnp.full_like(values, jnp.inf))
    changes = jnp.diag(turned), vectors @ (turned / gaps), jnp.zeros_like(error)
    return (values, vectors, error), changes


def _root(weights: Array) -> Array:
    return jnp.sqrt(jnp.where(weights > 0, weights, 1)) * (weights > 0)


@jax.custom_jvp
def weighted_spectrum(z: Array, weights: Array) -> tuple[Array, Array]:
    """The eigenvalues of diag(√p) Z diag(√p) and the solver's error, as `decomposed` gives them.

    A last eigenvalue of 0 stands for those that appear as a weight rises from 0.
    """
    root = _root(weights)
    values, _, error = decomposed(z * (root * root[:, None]))
    return jnp.append(values, 0), error


def _weighted_spectrum_jvp(primals: tuple[Array, Array], tangents: tuple[Any, Any]) -> Any:
    (z, weights), (dz, dweights) = primals, tangents
    root = _root(weights)
    values, vectors, error = decomposed(z * (root * root[:, None]))
    scaled = vectors * root[:, None]
    change, added = jnp.zeros_like(values), jnp.zeros_like(error)
    if not isinstance(dz, SymbolicZero):
        change += jnp.sum(scaled * jnp.matmul(dz, scaled, precision="highest"), axis=0)
    if not isinstance(dweights, SymbolicZero):
        # What an element's weight gives each eigenvalue. √p has no slope at 0, but this has.
        outside = (weights == 0)[:, None]
        resolved = values > 4 * len(z) ** 0.5 * error
        gains = jnp.where(
            outside,
            jnp.matmul(z, scaled, precision="highest") ** 2 / jnp.where(resolved, values, jnp.inf),
            vectors**2 * values / jnp.where(outside, 1, weights[:, None]),
        )
        change += jnp.sum(dweights[:, None] * gains, axis=0)
        added = jnp.sum(jnp.where(outside[:, 0], jnp.diag(z) - gains.sum(axis=1), 0) * dweights)
    return (jnp.append(values, 0), error), (jnp.append(change, added), jnp.zeros_like(error))


weighted_spectrum.defjvp(_weighted_spectrum_jvp, symbolic_zeros=True)
