"""Invariants of a simple graph. They are computed in integers, and have no slope.

A set of vertices is a vector of 64-bit words, with a bit for each vertex.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.custom_batching import custom_vmap
from jax.experimental.xla_metadata import set_xla_metadata

from proofs_check.graph import Op

MOST_BRANCHES = 2_000_000  # a search that needs more gives no value
_NO_VALUE = 10_000  # above any invariant, and twice it fits in 16 bits
_PRIME = 2**31 - 1
_VERTEX_BITS = 7  # a key holds a vertex in its lowest bits, since `argmax` is slow
_ONE = np.uint64(1)

State = tuple[Any, ...]
_at = partial(lax.dynamic_index_in_dim, keepdims=False, allow_negative_indices=False)
_put = partial(lax.dynamic_update_index_in_dim, axis=0, allow_negative_indices=False)


def invariant(op: Op, a: Array, slack: float) -> tuple[Array, Array]:
    """The value of one of `INVARIANTS`, and whether it has one at this matrix."""
    a = lax.stop_gradient(a)
    graph = (a + a.T > 1) & ~np.eye(len(a), dtype=bool)
    with jax.disable_jit(False):  # or the loops would be unrolled
        value = INVARIANTS[op](graph)
    return value.astype(float), jnp.all((jnp.abs(a - graph) <= slack) & (value < _NO_VALUE))


def _path_lengths(graph: Array) -> Array:
    """By Floyd and Warshall's method."""
    d = jnp.where(graph, 1, _NO_VALUE * (1 - np.eye(len(graph), dtype=np.int16)))
    return lax.fori_loop(0, len(d), lambda v, d: jnp.minimum(d, _at(d, v)[:, None] + _at(d, v)), d)


def _matching_number(graph: Array) -> Array:
    """Half the rank of the Tutte matrix, with fixed random residues for its unknowns.

    That is too small for about one graph in `_PRIME`, and for no forest.
    """
    n = len(graph)
    places = np.arange(1, n * n + 1, dtype=np.int32).reshape(n, n)

    def eliminate(state: State) -> State:
        """Clear the rows and columns of the last entry that is not 0."""
        tutte, last, pairs = state
        i, j = lax.div(last - 1, np.int32(n)), lax.rem(last - 1, np.int32(n))
        rows = _at(tutte, i), _at(tutte, j), _PRIME - _at(tutte, i)
        a, b, minus_a = (row.astype(np.uint64) for row in rows)
        wide = _at(a, j) * tutte + b[:, None] * a + minus_a[:, None] * b
        for _ in range(2):
            wide = (wide & _PRIME) + (wide >> 31)
        tutte = jnp.minimum(narrow := wide.astype(np.uint32), narrow - _PRIME)
        return tutte, jnp.max(jnp.where(tutte != 0, places, 0)), pairs + 1

    upper = np.triu(np.random.default_rng(0).integers(1, _PRIME, (n, n)))
    tutte = graph * ((upper - upper.T) % _PRIME).astype(np.uint32)
    start: State = tutte, jnp.max(graph * places), jnp.int32(0)
    return lax.while_loop(lambda state: state[1] > 0, eliminate, start)[2]


def _singletons(n: int) -> np.ndarray:
    word, bit = np.divmod(np.arange(n, dtype=np.uint64), 64)
    return (_ONE << bit)[:, None] * (word[:, None] == np.arange(word[-1] + 1))


def _packed(chosen: Array) -> Array:
    return jnp.sum(chosen[..., None] * _singletons(chosen.shape[-1]), -2)


def _count(bits: Array) -> Array:
    return lax.population_count(bits).astype(np.int32)


def _size(subset: Array) -> Array:
    return jnp.sum(_count(subset), -1, np.int32)


def _first(scores: Array, among: Array) -> tuple[Array, Array]:
    """A vertex with the highest score, and that score."""
    keys = scores << _VERTEX_BITS | np.arange(len(scores), dtype=np.int32)
    key = jnp.max(jnp.where(among, keys, 0))
    return key & (1 << _VERTEX_BITS) - 1, key >> _VERTEX_BITS


def _independence_number(graph: Array) -> Array:
    """Branch and bound. The stack holds the vertices that are left, and how many were taken."""
    n, rows = len(graph), _packed(graph)
    single = _singletons(n)

    def branch(state: State) -> State:
        lefts, sizes, top, best, steps = state
        left, size = _at(lefts, top), _at(sizes, top)
        inside = jnp.any(single & left != 0, -1)
        degrees = inside * _size(rows & left)
        # Some largest set holds any given leaf, so that takes no branch.
        v, degree = _first(jnp.where(degrees <= 1, n, degrees), inside)
        # Each vertex that is left out covers at most `degree` edges.
        ends, covered = jnp.sum(degrees, dtype=np.int32), jnp.maximum(2 * degree, 1)
        bound = size + _size(left) - lax.div(ends + covered - 1, covered)
        without = left & ~_at(single, v)
        lefts = _put(_put(lefts, without & ~_at(rows, v), top), without, top + 1)
        sizes = _put(_put(sizes, size + 1, top), size, top + 1)
        best = jnp.maximum(best, size)
        return lefts, sizes, jnp.where(bound <= best, top - 1, top + (degree < n)), best, steps + 1

    zero = jnp.int32(0)
    start: State = np.tile(single.sum(0), (n + 2, 1)), np.zeros(n + 2, np.int32), zero, zero, zero
    _, _, top, best, _ = lax.while_loop(
        lambda state: (state[2] >= 0) & (state[4] < MOST_BRANCHES), branch, start
    )
    return jnp.where(top < 0, best, _NO_VALUE)


def _chromatic_number(graph: Array) -> Array:
    """Brélaz's search for a colouring with k colours, for one k after another.

    A vertex with more free colours than neighbours left can be coloured last, and is dropped.
    """
    n, rows = len(graph), _packed(graph)[:, 0]
    single = _singletons(n)[:, 0]
    # A row of the stack: the colours that each vertex may not have, those in use, who is left.
    fresh = np.array([0] * (n + 1) + [single.sum()], np.uint64)

    def branch(state: State) -> State:
        stack, top, k, _, steps = state
        row = jnp.where(top < 0, fresh, _at(stack, jnp.maximum(top, 0)))
        k, top = k + (top < 0), jnp.maximum(top, 0)
        barred, used, left = row[:n], row[n], row[n + 1]
        degrees, saturation = _count(rows & left), _count(barred)
        urgent = (single & left != 0) & (degrees + saturation >= k)
        left = jnp.sum(urgent * single)
        v, _ = _first(saturation * n + degrees, urgent)
        # Colours not yet in use are alike, so only the first of them is tried.
        free = ~_at(barred, v) & (used << _ONE | _ONE) & ~np.uint64(0) >> (64 - k).astype(np.uint64)
        colour, own = free & -free, _at(single, v)
        other = jnp.concatenate([barred | (single == own) * colour, jnp.stack([used, left])])
        taken = barred | (rows & own != 0) * colour
        taken = jnp.concatenate([taken, jnp.stack([used | colour, left & ~own])])
        above = top + (free != colour)
        stack = _put(_put(stack, other, top), taken, above)
        return stack, jnp.where(free == 0, top - 1, above), k, left != 0, steps + 1

    least = -(-n * n // (n * n - jnp.sum(graph, dtype=np.int32)))  # by Turán's theorem
    start: State = (
        jnp.zeros((n + 1, n + 2), np.uint64),
        jnp.int32(-1),
        least - 1,
        True,
        jnp.int32(0),
    )
    _, _, k, unfinished, _ = lax.while_loop(
        lambda state: state[3] & (state[4] < MOST_BRANCHES), branch, start
    )
    return jnp.where(unfinished, _NO_VALUE, k)


def _one_by_one(search: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """Under `vmap` on a CPU, take the graphs in turn: abreast, all would wait for the hardest."""
    search = jax.jit(search)

    def in_turn(graphs: Array) -> Array:
        # XLA then compiles the loops whole, and does not dispatch each of their operations.
        with set_xla_metadata(xla_cpu_small_call="true", inlineable="false"):
            return jax.jit(partial(lax.map, search))(graphs)

    @custom_vmap
    def of_stack(graphs: Array) -> Array:
        flat = graphs.reshape(-1, *graphs.shape[-2:])
        values = lax.platform_dependent(flat, cpu=in_turn, default=jax.vmap(search))
        return values.reshape(graphs.shape[:-2])

    of_stack.def_vmap(lambda size, batched, graphs: (of_stack(graphs), True))
    return of_stack


INVARIANTS: dict[Op, Callable[[Array], Array]] = {
    Op.PATH_LENGTHS: _path_lengths,
    Op.MATCHING_NUMBER: _matching_number,
    Op.INDEPENDENCE_NUMBER: _one_by_one(_independence_number),
    Op.CHROMATIC_NUMBER: _one_by_one(_chromatic_number),
}
