"""Moves from a point to where a new descent may begin. They see roles and shapes, and no claim."""

import math
from collections.abc import Mapping
from enum import StrEnum, auto

import numpy as np

from conjsearch.chunks import Floats
from conjsearch.sets.layout import Family, Role

_LOGARITHMS = Role.LOG, Role.SPECTRUM
_FAINT = 1e-3  # a coordinate this small beside its fellows stands for 0
_FAR_BELOW = 15  # and so does a logarithm this far below the largest


class Hop(StrEnum):
    NUDGE = auto()
    SHAKE = auto()
    JOLT = auto()
    KICK = auto()  # a few coordinates go far
    REDRAW = auto()  # a few rows, members or entries
    SLIDE = auto()  # an index leaves one place, and one is repeated at another
    MIRROR = auto()  # half the sites become images of the others, as at many extreme points
    ZERO = auto()
    REVIVE = auto()  # entries that are 0


# The least and greatest noise, as a share of the spread of the coordinates.
_NOISE = {Hop.NUDGE: (0.01, 0.1), Hop.SHAKE: (0.1, 0.3), Hop.JOLT: (0.3, 1)}
_NOISY = tuple(_NOISE)
_SLIGHT = 0.003, 0.1


class Surroundings:
    """The points that one move reaches from the coordinates `x`.

    A site is one index along all the axes of one length, such as the x, y and radius of a circle.
    """

    def __init__(self, layout: tuple[Family, ...], x: np.ndarray) -> None:
        blocks = [(block.role, f.full_shape(block)) for f in layout for block in f.blocks]
        pieces = np.split(x, np.cumsum([math.prod(shape) for _, shape in blocks])[:-1])
        columns = [_survey(*block, piece) for block, piece in zip(blocks, pieces, strict=True)]
        self._x, (self._centre, self._spread, self._zero, absent, *axes) = x, np.hstack(columns)
        self._is_absent = absent.astype(bool)
        self._axes = np.reshape(axes, (2, 3, -1)).astype(int)

    def moved(self, move: Hop, rng: np.random.Generator) -> np.ndarray:
        x, size = self._x, len(self._x)
        lengths, indices, strides = self._axes[int(rng.random() < 0.2)]
        along = lengths == (length := rng.choice(lengths))
        few = rng.permutation(length)[: rng.geometric(0.6)]
        sites, is_absent = along & np.isin(indices, few), self._is_absent
        drawn = self._centre + rng.uniform(0.8, 1.5) * self._spread * rng.normal(size=size)
        if move is Hop.KICK:
            chosen = rng.random(size) < rng.uniform(0.03, 0.12)
            chosen[rng.integers(size)] = True
            x, is_absent = x + 1.5 * chosen * (drawn - self._centre), is_absent & ~chosen
        elif move is Hop.REDRAW:
            x, is_absent = np.where(sites, drawn, x), is_absent & ~sites
        elif move is Hop.SLIDE:
            run = min(rng.geometric(0.6), length - 1)
            order = _respliced(length, length - run, rng)[_respliced(length - run, length, rng)]
            source = np.arange(size) + along * strides * (order[indices % length] - indices)
            x, is_absent = x[source], is_absent[source]
        elif move is Hop.MIRROR:
            table = np.flatnonzero(along)[np.argsort(indices[along], kind="stable")]
            return _mirrored(
                self.moved(_NOISY[rng.integers(3)], rng), table.reshape(length, -1), rng
            )
        elif move is Hop.ZERO:
            chosen = sites if rng.random() < 0.5 else rng.random(size) < rng.uniform(0, 0.3)
            x, is_absent = np.where(chosen, self._zero, x), is_absent | chosen
        elif move is Hop.REVIVE:
            chosen = is_absent & (rng.random(size) < rng.uniform(0.1, 1.5))
            x, is_absent = np.where(chosen, drawn, x), is_absent & ~chosen
        noise = math.exp(rng.uniform(*np.log(_NOISE.get(move, _SLIGHT))))
        # Noise leaves zeros alone, or every move would leave the face that the point is on.
        return x + ~is_absent * noise * self._spread * rng.normal(size=size)


def _mirrored(x: np.ndarray, table: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An image has two columns swapped, or some reflected in their means.

    `table` has a row of coordinates for each site. A sequence is cut at its middle, and sites with
    several coordinates by a plane.
    """
    sites, (count, width) = x[table], table.shape
    if width > 1 and rng.random() < 0.4:
        images, pair = sites.copy(), rng.choice(width, 2, replace=False)
        images[:, pair] = sites[:, pair[::-1]]
    else:
        flips = rng.random(width) < rng.choice([0.4, 1])
        images = np.where(flips, 2 * sites.mean(axis=0) - sites, sites)
    order = np.argsort((sites - images) @ rng.normal(size=width) * (width > 1), kind="stable")
    x[table[order[: count // 2]]] = images[order[::-1][: count // 2]]
    return x


def _survey(role: Role, shape: tuple[int, ...], x: np.ndarray) -> np.ndarray:
    """A column for each coordinate of a block.

    The rows are the block's centre and spread, the nearest value that is 0 or a bound, and whether
    it is there. Then come the length, index and stride along its first axis, and along its last.
    """
    if role in _LOGARITHMS:
        zero, is_absent = x.max() - 2 * _FAR_BELOW, x < x.max() - _FAR_BELOW
    else:
        zero = np.round(x / (math.pi / 2)) * (math.pi / 2) if role is Role.ANGLE else 0
        is_absent = (role in (Role.ROOT, Role.ANGLE)) & (abs(x - zero) < _FAINT * abs(x).max())
    present = x[~is_absent] if not is_absent.all() else x
    centre = present.mean()
    spread = 1 if role in _LOGARITHMS else max(present.std(), abs(centre) / 3) or 1
    rows = [centre, spread, zero, is_absent]
    # Parts and variables come first, and serve as sites only in a block of single numbers.
    long = [axis for axis in range(2, len(shape)) if shape[axis] > 1] or [1]
    for axis in (long[0], long[-1]):
        stride = math.prod(shape[axis + 1 :])
        rows += [shape[axis], np.arange(len(x)) // stride % shape[axis], stride]
    return np.array(np.broadcast_arrays(*rows), float)


def resized(
    point: Floats, shapes: Mapping[str, tuple[int, ...]], rng: np.random.Generator
) -> Floats:
    """A point with other shapes, whose axes of one length are all changed alike.

    A run of indices is dropped or repeated, or the entries are interpolated, or padded with zeros.
    """
    way, maps, changed = rng.choice(3, p=[0.5, 0.25, 0.25]), {}, {}
    for name, shape in shapes.items():
        array = point[name]
        for axis, (old, new) in enumerate(zip(array.shape, shape, strict=True)):
            if old == new:
                continue
            if (old, new) not in maps:
                maps[old, new] = _resizing(old, new, way, rng)
            array = np.moveaxis(np.tensordot(maps[old, new], array, (1, axis)), 0, axis)
        changed[name] = array
    return changed


def _resizing(old: int, new: int, way: int, rng: np.random.Generator) -> np.ndarray:
    """The matrix that takes `old` entries to `new` ones."""
    if way == 0:
        return np.eye(old)[_respliced(old, new, rng)]
    if way == 1:
        places = np.clip((np.arange(new) + 0.5) * old / new - 0.5, 0, old - 1)
        return np.maximum(1 - abs(places[:, None] - np.arange(old)), 0)
    return np.eye(new, old)


def _respliced(old: int, new: int, rng: np.random.Generator) -> np.ndarray:
    """`new` indices below `old`: all in order, but for one run that is dropped or repeated."""
    indices = np.arange(new)
    return (indices - (new - old) * (indices >= rng.integers(min(old, new) + 1))) % old
