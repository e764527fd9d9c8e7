"""Similarity matrices of traced features, in memory proportional to the matrix."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from conjsearch.data.checks import as_reals, require_finite
from conjsearch.data.kernels import definitions
from conjsearch.data.kernels.definitions import KernelOptions
from conjsearch.data.traced.scores import working_type
from proofs_check.errors import BadInput

_DIFFERENCES_AT_ONCE = 1 << 22
# From this many columns a matrix product is much faster than subtracting each pair of rows.
_EXPANDED_FROM = 24
# Where |x − y|² is above this part of |x|², expanding the square cancels under two digits.
_UNCANCELLED = 2.0**-6


def similarity_matrix(features: Any, options: KernelOptions) -> Array:
    if not any(isinstance(leaf, Array) for leaf in jax.tree.leaves(features)):
        require_finite(features := as_reals(features, "the features"), "the features")
    x = jnp.asarray(features)
    if x.ndim == 0 or x.size == 0 or jnp.iscomplexobj(x):
        raise BadInput(f"the features need a real row per element, but are {x.dtype} {x.shape}")
    x = x.astype(working_type(x))
    if callable(function := options.kernel):
        return jax.vmap(lambda a: jax.vmap(lambda b: function(a, b))(x))(x)
    x = x.reshape(len(x), -1)
    x = definitions.standardized(jnp, x, len(x)) if options.standardize else x
    # Matrix products on accelerators drop digits by default, which a collapsed batch needs.
    with jax.default_matmul_precision("highest"):
        z, valid = _by_name(options, str(function), x)
    valid &= jnp.all(jnp.isfinite(x))
    return jnp.where(jnp.eye(len(x), dtype=bool), 1, z) * jnp.where(valid, 1, jnp.nan)


def _by_name(options: KernelOptions, name: str, x: Array) -> tuple[Array, Any]:
    """Z off its diagonal, and whether the input meets the kernel's hypotheses."""
    if options.is_radial or name == "distances":
        return _radial(options, name, x)
    if name == "cosine":
        peaks = lax.stop_gradient(jnp.max(jnp.abs(x), axis=1, keepdims=True))
        units = x / peaks / jnp.linalg.norm(x / peaks, axis=1, keepdims=True)
        # By distances from the mean direction, the cosines of a collapsed batch keep their digits.
        centred = units - lax.stop_gradient(units.mean(axis=0))
        return 1 - _expanded_squares(centred) / 2, True
    if name == "identity":
        return _by_blocks(lambda some: jnp.all(some[:, None] == x, axis=2), x).astype(x.dtype), True
    if name == "gower":
        return 1 - _cityblock(definitions.within_unit_range(jnp, x)) / x.shape[1], True
    if name == "bray-curtis":
        return definitions.bray_curtis(jnp, x, x, _cityblock(x)), jnp.all(x >= 0)
    if name not in ("jaccard", "tanimoto"):
        raise BadInput(f"--kernel {name} takes no traced features; call cs.similarity outside jit")
    rows = (x != 0).astype(x.dtype) if name == "jaccard" else x
    return definitions.tanimoto(jnp, rows, rows), name == "tanimoto" or jnp.all(x >= 0)


def _radial(options: KernelOptions, name: str, x: Array) -> tuple[Array, Any]:
    given = options.k if options.half_distance is None else options.half_distance
    if isinstance(given, jax.core.Tracer):
        k = given if options.half_distance is None else options.decay.k_for(given)
    elif (k := options.rates or (1 if name == "inverse" else None)) is None:
        raise BadInput(
            "under jit, vmap or grad, give k or half_distance: one chosen from each batch would "
            "make the batches' scores incomparable. cs.diversity on a sample suggests one"
        )
    if (k := jnp.asarray(k, x.dtype)).size != 1:
        raise BadInput(f"one matrix has one k, but got {k.size}; for several, use jax.vmap")
    k = k.reshape(())
    if name == "distances":
        if x.shape != (len(x), len(x)):
            raise BadInput(f"a distance matrix must be square, but its shape is {x.shape}")
        return jnp.exp(-k * x), (k > 0) & jnp.all(x >= 0) & jnp.all(jnp.diag(x) == 0)
    # In units of a power of 2 near the data's extent, no square overflows or underflows.
    extent = lax.stop_gradient(jnp.max(jnp.abs(x - x[0])))
    unit = jnp.ldexp(jnp.ones_like(extent), jnp.frexp(extent)[1])
    squares = _squared_distances(x / unit) / (x.shape[1] if name == "rmsd" else 1)
    if name == "rbf":
        return jnp.exp(-(k * unit * unit) * squares), k > 0
    distances = jnp.where(squares > 0, jnp.sqrt(jnp.where(squares > 0, squares, 1)), 0)
    return options.decay.similarity(jnp, distances, k * unit, False), k > 0


def _expanded_squares(x: Array) -> Array:
    return jnp.sum(x**2, axis=1)[:, None] + jnp.sum(x**2, axis=1) - 2 * x @ x.T


def _squared_distances(x: Array) -> Array:
    def subtracted() -> Array:
        return _by_blocks(lambda some: jnp.sum((some[:, None] - x) ** 2, axis=2), x)

    if x.shape[1] < _EXPANDED_FROM:
        return subtracted()
    centred = x - lax.stop_gradient(x.mean(axis=0))
    squares, apart = _expanded_squares(centred), ~jnp.eye(len(x), dtype=bool)
    cancelled = apart & (squares < _UNCANCELLED * jnp.sum(centred**2, axis=1))
    return lax.cond(jnp.any(cancelled), subtracted, lambda: squares * apart)


def _cityblock(x: Array) -> Array:
    def block(some: Array) -> Array:
        steps = some[:, None] - x
        return jnp.sum(steps * lax.stop_gradient(jnp.sign(steps)), axis=2)

    return _by_blocks(block, x)


def _by_blocks(block: Callable[[Array], Array], x: Array) -> Array:
    """A gradient recomputes each block's differences, where it would keep n × n × d of them."""
    size, step = len(x), max(1, _DIFFERENCES_AT_ONCE // x.size)
    if step >= size:
        return block(x)
    padded = jnp.pad(x, ((0, -size % step), (0, 0))).reshape(-1, step, x.shape[1])
    return lax.map(jax.checkpoint(block), padded).reshape(-1, size)[:size]
