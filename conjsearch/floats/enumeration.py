"""The best of all the points of some small discrete domains, in floats."""

from collections.abc import Callable
from itertools import product
from math import prod

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from proofs_check.exact.enumeration import members
from proofs_check.graph import ancestors
from proofs_check.optima import Optimum

Loss = Callable[[dict[str, Array]], Array]

_AT_ONCE = 512  # points, whose arrays then stay in a core's cache
_MOST_ENTRIES = 2**20  # in one of those arrays


def best_point(of: Optimum, loss: Loss) -> dict[str, Array]:
    """Where the loss is least. No derivative is taken of the choice."""
    if of.size > _AT_ONCE and of.degree <= 2:
        return _of_quadratic(of, loss)
    tables = {name: _compact(members(domain)) for name, domain, _ in of.variables}
    sizes = [*map(len, tables.values())]

    def point(place: Array) -> dict[str, Array]:
        rows = zip(tables.items(), jnp.unravel_index(place, sizes), strict=True)
        return {name: jnp.asarray(table)[row].astype(float) for (name, table), row in rows}

    losses = jax.vmap(lambda place: loss(point(place)))
    widest = max(prod(node.shape) for node in ancestors([of.body]))
    if (count := prod(sizes)) <= (width := min(_AT_ONCE, _MOST_ENTRIES // widest)):
        return point(jnp.argmin(losses(jnp.arange(count))))
    places = np.resize(np.arange(count), (-(-count // width), width))
    with jax.disable_jit(False):  # or the loop would be unrolled
        return point(jnp.argmin(lax.map(losses, places)) % count)


def _compact(table: np.ndarray) -> np.ndarray:
    return table.astype(np.int8) if np.abs(table).max() < 128 else table


def _of_quadratic(of: Optimum, loss: Loss) -> dict[str, Array]:
    """With the entries in two halves, all the values come from one product of matrices."""
    axes = of.axes

    def point(entries: Array) -> dict[str, Array]:
        ends = np.cumsum([prod(x.domain.shape) for x in of.variables])
        parts = zip(of.variables, jnp.split(entries, ends[:-1]), strict=True)
        return {x.name: part.reshape(x.domain.shape) for x, part in parts}

    origin, half = np.array([axis[0] for axis in axes], float), len(axes) // 2
    slope, bend = jax.linearize(jax.grad(lambda entries: loss(point(entries))), origin)
    hessian = jax.vmap(bend)(jnp.eye(len(axes)))
    steps, own = [], []
    for part in (slice(half), slice(half, None)):
        steps.append(x := np.array([*product(*axes[part])], float) - origin[part])
        own.append(jnp.sum(x * (slope[part] + x @ hessian[part, part] / 2), 1))
    values = own[0][:, None] + own[1] + steps[0] @ hessian[:half, half:] @ steps[1].T
    row = jnp.argmin(values.min(1))
    chosen = jnp.asarray(steps[0])[row], jnp.asarray(steps[1])[jnp.argmin(values[row])]
    return point(origin + jnp.concatenate(chosen))
