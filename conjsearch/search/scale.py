"""Holding scale-free variables at one scale, so that no descent gains by shrinking them."""

from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from conjsearch.sets.layout import Family


def at_unit_scale(
    layout: Sequence[Family], point: tuple[Array, ...], groups: Sequence[tuple[str, ...]]
) -> tuple[Array, ...]:
    """The entries of each group get a root mean square of 1, unless that is 0 or beyond floats."""
    scaled = list(point)
    for group in groups:
        masks = {
            i: np.isin(family.names, group).reshape(-1, *[1] * len(family.domain.shape))
            for i, family in enumerate(layout)
            if not {*group}.isdisjoint(family.names)
        }
        count = sum(np.broadcast_to(mask, point[i].shape).sum() for i, mask in masks.items())
        parts = (_where(mask, point[i], 0) for i, mask in masks.items())
        mean = sum(jnp.sum(jnp.real(part * jnp.conj(part))) for part in parts) / count
        factor = lax.rsqrt(jnp.where((mean > 1e-200) & (mean < 1e200), mean, 1))
        for i, mask in masks.items():
            scaled[i] *= _where(mask, factor, 1)
    return tuple(scaled)


def _where(mask: np.ndarray, value: Array, otherwise: int) -> Array:
    return value if mask.all() else jnp.where(mask, value, otherwise)
