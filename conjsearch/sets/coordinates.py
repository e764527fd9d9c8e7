"""Blocks of free coordinates, and the entries that they stand for. A chart begins from those."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from enum import StrEnum, auto
from typing import Any, NamedTuple

import numpy as np

from conjsearch.sets.deferred import entrywise, jax, jnp, linear

# Keeps a normalisation defined where every coordinate in it is frozen at 0.
TINY = 1e-100


class Role(StrEnum):
    """What a coordinate does to the point, which is all that a strategy knows of a set."""

    SIGNED = auto()  # an entry, or an entry of a factor
    ROOT = auto()  # the square root of one
    ANGLE = auto()  # its sine squared places an entry between two bounds
    LOG = auto()  # the logarithm of an entry
    SPECTRUM = auto()  # the logarithm of the weight of a factor's column
    FRAME = auto()  # an entry of a matrix whose columns are then made orthonormal
    WHOLE = auto()  # an entry of a member of a finite set: moves change it, and no descent does


class Bend(NamedTuple):
    """How one start varies the charts. It is data, so every variation shares compiled code."""

    warp: Any  # entries are sinh(warp·x) / warp: graded at 1, plain near 0
    alternate: Any  # whether to use the second chart of a set that has two


class Block(NamedTuple):
    """An array of coordinates, with a first axis for its real part and any imaginary one."""

    role: Role
    shape: tuple[int, ...]
    complex: bool = False
    mirrored: bool = False  # only its sum with its transpose matters
    least: float = -math.inf  # a spectrum's logarithms start no lower, where 0 is outside the set
    # Of a polytope whose vertices zeros alone seldom reach: one for each array of uniform numbers.
    vertex: Callable[[np.ndarray], np.ndarray] | None = None

    def entries(self, x: jax.Array, bend: Bend | None) -> jax.Array:
        if bend is not None and self.role in (Role.SIGNED, Role.ROOT):
            rise = jnp.expm1(bend.warp * jnp.abs(x))
            x = jnp.where(x < 0, -rise, rise) * (1 + 1 / (1 + rise)) / (2 * bend.warp)
        x = jax.lax.complex(x[0], x[1]) if self.complex else x[0]
        if self.mirrored:
            x = (x + linear.adjoint(x)) / 2
        if self.role is Role.ROOT:
            return x * x
        if self.role is Role.ANGLE:
            return entrywise.sin(x) ** 2
        return jnp.exp(x) if self.role in (Role.LOG, Role.SPECTRUM) else x

    def coordinates(self, entries: np.ndarray, bend: Bend | None) -> np.ndarray:
        """The inverse of `entries`. A root takes its entry's sign, for a chart that reads it."""
        x = np.array([entries.real, entries.imag][: 1 + self.complex], float)
        if self.role is Role.ROOT:
            x = np.sign(x) * np.sqrt(np.abs(x))
        if bend is not None and self.role in (Role.SIGNED, Role.ROOT):
            return np.arcsinh(bend.warp * x) / bend.warp
        if self.role is Role.ANGLE:
            return np.arcsin(np.sqrt(np.clip(x, 0, 1)))
        return np.log(np.maximum(x, TINY)) if self.role in (Role.LOG, Role.SPECTRUM) else x


class ChartInput(NamedTuple):
    """What a chart makes one member of."""

    entries: Sequence[jax.Array]  # of each block
    coordinates: Sequence[jax.Array]  # which gave those entries
    bounds: Sequence[jax.Array]
    bend: Bend | None

    @property
    def is_graded(self) -> jax.Array | bool:
        """Whether a start may span the whole range of floats. A strategy with one chart must."""
        return self.bend is None or self.bend.warp == 1
