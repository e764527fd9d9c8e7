"""Arrays whose entries each range over some integers."""

from __future__ import annotations

import math

import numpy as np

from conjsearch.sets.coordinates import ChartInput
from conjsearch.sets.deferred import jax, jnp
from conjsearch.sets.discrete import (
    DiscreteSet,
    Drawn,
    Kind,
    MoveInput,
    below,
    digits,
    entry,
    orbits_under,
    pick,
)


class Integers(DiscreteSet, name="integer"):
    """{lo, ..., hi} in each entry. All the entries of a stack move as one sequence."""

    dtype: type = np.float64
    spacing = 1

    @property
    def ends(self) -> tuple[int, int]:
        low, high = (int(node.value) for node in self.domain.bounds or ())
        return low, high

    @property
    def choices(self) -> int:
        return (self.ends[1] - self.ends[0]) // self.spacing + 1

    def chart(self, at: ChartInput) -> jax.Array:
        return jnp.clip(super().chart(at), *at.bounds or self.ends)

    def normalise(self, array: np.ndarray) -> np.ndarray:
        steps = np.rint((np.clip(array, *self.ends) - self.ends[0]) / self.spacing)
        return np.asarray(self.ends[0] + self.spacing * steps)

    def count(self) -> int:
        return self.choices**self.size

    def numbered(self, numbers: np.ndarray) -> np.ndarray:
        steps = digits(numbers, [self.choices] * self.size).reshape(len(numbers), *self.shape)
        return self.ends[0] + self.spacing * steps.astype(self.dtype)

    def neighbours(self) -> int:
        return self.size * (2 * self.choices.bit_length() - 3 if self.choices > 1 else 1)

    def draw(self, rng: np.random.Generator, kind: Kind, members: int) -> Drawn:
        shape = members, *self.shape
        orbits = np.arange(math.prod(shape)).reshape(shape)
        if kind is not Kind.SYMMETRIC:
            return Drawn(self.entries(rng, kind, orbits.size).reshape(shape), orbits)
        # Scalar variables may equal each other. An array has a symmetry of its own.
        places = orbits if self.shape else orbits[None]
        orbits = orbits_under(_symmetry(rng, places), orbits)
        entries = self.entries(
            rng, Kind.SPARSE if rng.random() < 0.3 else Kind.UNIFORM, orbits.size
        )
        return Drawn(entries[orbits], orbits)

    def entries(self, rng: np.random.Generator, kind: Kind, count: int) -> np.ndarray:
        """Sparse ones are small, dense ones near the ends, and clustered ones of a random size."""
        low, high = self.ends
        if kind is Kind.UNIFORM:
            return rng.integers(low, high, count, endpoint=True)
        widest = high - low + 1 if kind is Kind.CLUSTERED else min(high - low + 1, 30)
        offsets = np.trunc(rng.normal(size=count) * widest ** rng.random())
        anchors = np.full(count, min(max(0, low), high))
        if kind is Kind.DENSE:
            anchors = np.where(rng.random(count) < rng.random(), low, high)
        is_inside = (low <= anchors + offsets) & (anchors + offsets <= high)
        return np.clip(anchors + np.where(is_inside, offsets, -offsets), low, high)

    def move(self, stack: jax.Array, orbits: jax.Array, at: MoveInput) -> jax.Array:
        """One entry takes a step. In an exchange another takes the opposite step, or they swap."""
        (low, high), x, orbits = at.bounds, stack.ravel(), orbits.ravel()
        place, other, size, manner, sign, _ = at.dice
        i = below(len(x), place)
        j = (i + 1 + below(len(x) - 1, other)) % len(x)
        mine, theirs = entry(x, i), entry(x, j)
        # Steps of every order of size, most often up to that of the entry itself.
        reach = jnp.where(manner < 0.8, jnp.minimum(jnp.abs(mine) + 3, high - low), high - low)
        step = jnp.floor((reach + 1) ** (size * (1 + size) / 2)) * jnp.where(sign < 0.5, -1, 1)
        step = jnp.where((mine + step < low) | (mine + step > high), -step, step)
        step = jnp.where((manner < 0.15) & (theirs != mine), theirs - mine, step)
        back = jnp.where(at.exchanges & (entry(orbits, i) != entry(orbits, j)), step, 0)
        x = x + step * (orbits == entry(orbits, i)) - back * (orbits == entry(orbits, j))
        return jnp.clip(x, low, high).reshape(stack.shape)


class Binary(Integers, name="binary"):
    """{0, 1} in each entry."""

    dtype = np.int8
    ends = 0, 1

    def draw(self, rng: np.random.Generator, kind: Kind, members: int) -> Drawn:
        if kind is not Kind.SYMMETRIC or not self.shape or rng.random() < 0.6:
            return super().draw(rng, kind, members)
        # The second half mirrors the first with every entry flipped, or every other one.
        places = np.arange(members * self.size).reshape(members, *self.shape)
        orbits = np.minimum(places, places[..., ::-1])
        period = 1 if rng.random() < 0.3 else 2
        flipped = ((places - orbits) // 2 % period == period - 1) & (places > orbits)
        entries = self.entries(rng, Kind.UNIFORM, places.size)[orbits]
        return Drawn(np.where(flipped, sum(self.ends) - entries, entries), orbits)

    def entries(self, rng: np.random.Generator, kind: Kind, count: int) -> np.ndarray:
        """Sparse ones are mostly low, dense ones mostly high, and clustered ones come in runs."""
        rate = 0.5 if kind is Kind.UNIFORM else 0.5 * (count + 1) ** -rng.random()
        bits = rng.random(count) < rate
        if kind is Kind.CLUSTERED:
            bits = (np.cumsum(bits) + rng.integers(2)) % 2 == 1
        return np.where(bits ^ (kind is Kind.DENSE), self.ends[1], self.ends[0])

    def move(self, stack: jax.Array, orbits: jax.Array, at: MoveInput) -> jax.Array:
        """One entry flips. In an exchange, so does one of the other value."""
        x, orbits = stack.ravel(), orbits.ravel()
        i = below(len(x), at.dice[0])
        j, exists = pick(x != entry(x, i), at.dice[1])
        second = entry(orbits, jnp.where(at.exchanges & exists, j, i))
        flips = (orbits == entry(orbits, i)) | (orbits == second)
        return jnp.where(flips, sum(self.ends) - x, x).reshape(stack.shape)


class Signs(Binary, name="signs"):
    """{−1, 1} in each entry."""

    ends, spacing = (-1, 1), 2


def _symmetry(rng: np.random.Generator, places: np.ndarray) -> np.ndarray:
    """The places of a stack, permuted by a reflection, a rotation or a multiplication."""
    manner, size = rng.random(2)
    if places.ndim > 2 and places.shape[-1] == places.shape[-2] and manner < 0.2:
        return places.swapaxes(-1, -2)
    for axis, n in list(enumerate(places.shape))[1:]:
        index = np.arange(n)
        if manner < 0.45:
            image = index[::-1]
        elif manner < 0.75:  # periodic along one axis, and circulant along two
            shifts = [shift for shift in range(2, n) if n % shift == 0] or [1]
            image = np.roll(index, 1 if places.ndim > 2 else shifts[int(size * len(shifts))])
        else:  # as the quadratic residues are
            units = index[np.gcd(index, n) == 1]
            image = index * units[int(size * len(units))] % n
        places = np.take(places, image, axis)
    return places
