"""From one vector of free coordinates to a point, and back."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from conjsearch.chunks import Floats
from conjsearch.sets.base import set_of
from conjsearch.sets.coordinates import Bend, ChartInput
from conjsearch.sets.deferred import jax, jnp
from conjsearch.sets.layout import Family
from proofs_check.graph import Node

Bound = Callable[[Node], Any]  # gives the value of a domain's bound


def to_points(layout: Sequence[Family], x: Any, bound: Bound, bend: Bend | None) -> tuple[Any, ...]:
    """For each family, the stack of its variables, in JAX."""
    sizes = [math.prod(family.full_shape(b)) for family in layout for b in family.blocks]
    pieces = iter(jnp.split(x, np.cumsum(sizes)[:-1]))
    points = []
    for family in layout:
        chart = partial(_member, family, [bound(node) for node in family.domain.bounds or ()], bend)
        blocks = [next(pieces).reshape(1 + b.complex, -1, *b.shape) for b in family.blocks]
        if blocks[0].shape[1] == 1:
            members = chart([block[:, 0] for block in blocks])
        else:
            members = jax.vmap(chart, in_axes=1)(blocks)
        points.append(members.reshape(len(family.names), *family.domain.shape))
    return tuple(points)


def _member(family: Family, bounds: list[Any], bend: Bend | None, coordinates: list[Any]) -> Any:
    entries = [b.entries(x, bend) for b, x in zip(family.blocks, coordinates, strict=True)]
    return set_of(family.domain).chart(ChartInput(entries, coordinates, bounds, bend))


def to_coordinates(
    layout: Sequence[Family], point: Floats, bound: Bound, bend: Bend | None
) -> np.ndarray:
    """What `to_points` takes to this point, or to a member near it if it is outside.

    With a bend, every member is reached only if `bend.alternate == needs_alternate(layout)`.
    """
    pieces = []
    for family in layout:
        invert, shape = set_of(family.domain).invert, family.domain.member_shape
        bounds = [float(bound(node)) for node in family.domain.bounds or ()]
        members = np.reshape([point[name] for name in family.names], (-1, *shape))
        by_block = zip(*(invert(member, bounds) for member in members), strict=True)
        for block, entries in zip(family.blocks, by_block, strict=True):
            pieces.append(block.coordinates(np.stack(entries), bend).ravel())
    return np.concatenate(pieces)


def needs_alternate(layout: Sequence[Family]) -> bool:
    return any(set_of(family.domain).needs_alternate for family in layout)
