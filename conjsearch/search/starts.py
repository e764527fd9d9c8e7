"""What a strategy tells an optimiser about each start. Arrays have a first axis over the starts."""

from enum import IntEnum
from typing import Any, NamedTuple

import jax
import numpy as np


class Yardstick(IntEnum):
    """What the gap is divided by. Dividing stops a descent from just shrinking both sides."""

    TERMS = 0  # the terms that are compared
    NORMS = 1  # the norms of the matrices that they are made of
    NONE = 2


class Style(NamedTuple):
    """How a start sees the problem."""

    parameters: Any  # its cell's, in the grid's order
    warp: Any  # this and the next are the fields of `charts.maps.Bend`
    alternate: Any
    yardstick: Any
    focus: Any  # in [0, 1), picks the entry of a vector claim to attack; if negative, the worst
    margin: Any  # how far inside the assumptions to stay, relative to their terms
    lift: Any  # as in `floats.lowering.Values`


class Limits(NamedTuple):
    """When a descent ends."""

    evaluations: Any
    goal: Any  # once the gap is this far below 0, relative to its terms
    tolerance: Any  # once a step gains, and promises, less than this
    patience: Any  # once a stretch of steps takes less than this share off the loss


class Starts(NamedTuple):
    x: Any
    free: Any  # False for the coordinates that stay frozen
    style: Style
    limits: Limits


class Ends(NamedTuple):
    x: Any
    gap: Any  # NaN if no point had a value, infinite if none met the assumptions
    magnitude: Any
    evaluations: Any


def select(starts: Starts, index: np.ndarray | slice | int) -> Starts:
    return jax.tree.map(lambda rows: rows[index], starts)


def join(batches: list[Starts]) -> Starts:
    return jax.tree.map(lambda *parts: np.concatenate(parts), *batches)


def with_limits(starts: Starts, **limits: float) -> Starts:
    changed = {name: np.full_like(getattr(starts.limits, name), v) for name, v in limits.items()}
    return starts._replace(limits=starts.limits._replace(**changed))


def deepening(starts: Starts) -> Starts:
    """To descend on from violations, since a larger one survives coarser rounding."""
    relative = starts.style._replace(yardstick=np.full(len(starts.x), float(Yardstick.TERMS)))
    return with_limits(
        starts._replace(style=relative), evaluations=300, goal=0.3, patience=0.002, tolerance=0
    )
