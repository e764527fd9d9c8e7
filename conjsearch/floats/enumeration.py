"""The best of all the points of some small discrete domains, in floats."""

from collections.abc import Callable, Sequence
from math import prod

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from proofs_check.exact.enumeration import members
from proofs_check.optima import InnerVariable

_AT_ONCE = 512  # points, whose arrays then stay in a core's cache


def best_point(
    variables: Sequence[InnerVariable], loss: Callable[[dict[str, Array]], Array]
) -> dict[str, Array]:
    """Where the loss is least. No derivative is taken of the choice."""
    tables = {name: _compact(members(domain)) for name, domain, _ in variables}
    sizes = [*map(len, tables.values())]

    def point(place: Array) -> dict[str, Array]:
        rows = zip(tables.items(), jnp.unravel_index(place, sizes), strict=True)
        return {name: jnp.asarray(table)[row].astype(float) for (name, table), row in rows}

    losses = jax.vmap(lambda place: loss(point(place)))
    if (count := prod(sizes)) <= _AT_ONCE:
        return point(jnp.argmin(losses(jnp.arange(count))))
    places = np.resize(np.arange(count), (-(-count // _AT_ONCE), _AT_ONCE))
    with jax.disable_jit(False):  # or the loop would be unrolled
        return point(jnp.argmin(lax.map(losses, places)) % count)


def _compact(table: np.ndarray) -> np.ndarray:
    return table.astype(np.int8) if np.abs(table).max() < 128 else table
