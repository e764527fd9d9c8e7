"""What the finite sets share. Their coordinates are their entries, which moves change."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum, auto
from typing import Any, NamedTuple

import numpy as np

from conjsearch.sets.base import CLASSES, ArraySet
from conjsearch.sets.coordinates import Block, ChartInput, Role
from conjsearch.sets.deferred import Lattice, jax, jnp, rationals
from proofs_check.domains import Domain

DICE = 6  # random numbers for one move


class Kind(StrEnum):
    """Of a start. Each set reads these in its own way."""

    UNIFORM = auto()
    SPARSE = auto()
    DENSE = auto()
    CLUSTERED = auto()
    SYMMETRIC = auto()


class Drawn(NamedTuple):
    entries: np.ndarray
    orbits: np.ndarray  # a label for each entry. A move changes the entries of one label alike


class MoveInput(NamedTuple):
    dice: Sequence[jax.Array]  # uniform on [0, 1)
    exchanges: jax.Array  # whether to keep the sum of the entries, where a move need not
    bounds: Sequence[jax.Array]


class DiscreteSet(ArraySet):
    """A `stack` holds the members of all the variables of one domain, along its first axis."""

    dtype: type = np.int8  # which holds any entry

    def blocks(self, gram_chart: str) -> tuple[Block, ...]:
        return (Block(Role.WHOLE, self.shape),)

    def chart(self, at: ChartInput) -> jax.Array:
        return jnp.round(jax.lax.stop_gradient(at.entries[0]))

    def invert(self, member: np.ndarray, bounds: Sequence[float]) -> list[np.ndarray]:
        nearest = self.normalise(member)
        return [nearest if self.contains(nearest, np) else self.example()]

    def typical(self, rng: np.random.Generator, size: float, sign: int) -> np.ndarray:
        return self.draw(rng, Kind.UNIFORM, 1).entries[0].astype(float)

    def normalise(self, array: np.ndarray) -> np.ndarray:
        return np.asarray(np.rint(array))

    def round_entries(self, member: np.ndarray, lattice: Lattice) -> rationals.Exact:
        """No lattice is coarser or finer than the set's own."""
        entries = [rationals.ONE * int(entry) for entry in member.flat]
        return rationals.Exact(np.array(entries, object).reshape(member.shape))

    def contains(self, members: Any, xp: Any) -> Any:
        """For each array, as `normalise`, `numbered` or a move gives it. `xp` is NumPy or JAX's."""
        return xp.ones(members.shape[: members.ndim - len(self.shape)], bool)

    def example(self) -> np.ndarray:
        """One member, always the same."""
        return self.numbered(np.zeros(1, int))[0]

    @abstractmethod
    def count(self) -> int:
        """How many arrays have a number. Every member is one of them, once."""

    @abstractmethod
    def numbered(self, numbers: np.ndarray) -> np.ndarray:
        """The arrays with these numbers."""

    @abstractmethod
    def neighbours(self) -> int:
        """About how many moves lead from a member."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, kind: Kind, members: int) -> Drawn:
        """A random stack."""

    @abstractmethod
    def move(self, stack: jax.Array, orbits: jax.Array, at: MoveInput) -> jax.Array:
        """A random stack of members near this one, in JAX. It may be the same."""


class DiscreteMatrices(DiscreteSet):
    """Square matrices of 0 and 1, which are drawn and moved one at a time."""

    def __init__(self, domain: Domain) -> None:
        super().__init__(domain)
        self.n = self.shape[0]

    def normalise(self, array: np.ndarray) -> np.ndarray:
        return (np.asarray(array) > 0.5).astype(float)

    def draw(self, rng: np.random.Generator, kind: Kind, members: int) -> Drawn:
        drawn = [self.draw_member(rng, kind) for _ in range(members)]
        return Drawn(*map(np.array, zip(*drawn, strict=True)))

    def move(self, stack: jax.Array, orbits: jax.Array, at: MoveInput) -> jax.Array:
        if len(stack) == 1:
            return self.move_member(stack[0], orbits[0], at)[None]
        chosen = below(len(stack), at.dice[-1])
        moved = self.move_member(entry(stack, chosen), entry(orbits, chosen), at)
        return jnp.where((np.arange(len(stack)) == chosen)[:, None, None], moved, stack)

    @abstractmethod
    def draw_member(self, rng: np.random.Generator, kind: Kind) -> Drawn: ...

    @abstractmethod
    def move_member(self, member: jax.Array, orbits: jax.Array, at: MoveInput) -> jax.Array:
        """It leaves the last of the dice alone."""


def discrete_set(domain: Domain) -> DiscreteSet:
    """Of one member of the domain."""
    within = CLASSES[domain.kind](replace(domain, count=None))
    assert isinstance(within, DiscreteSet)
    return within


def digits(numbers: np.ndarray, bases: Sequence[int]) -> np.ndarray:
    """A row for each number, with the digit that varies fastest first."""
    if set(bases) == {2} and len(bases) <= 64:
        octets = numbers.astype("<u8").view(np.uint8).reshape(-1, 8)
        return np.unpackbits(octets, axis=1, count=len(bases), bitorder="little").view(np.int8)
    columns = np.empty((len(bases), len(numbers)), int)
    for column, base in zip(columns, bases, strict=True):
        numbers, column[:] = np.divmod(numbers, base)
    return columns.T


def orbits_under(image: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The least of the labels on each cycle of a permutation of the entries."""
    least, image = labels.ravel(), image.ravel()
    for _ in range(len(image).bit_length()):
        least, image = np.minimum(least, least[image]), image[image]
    return least.reshape(labels.shape)


def below(count: int, die: jax.Array) -> jax.Array:
    return (die * count).astype(np.int32)


def entry(array: jax.Array, *index: jax.Array) -> jax.Array:
    return array.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def pick(allowed: Any, die: jax.Array, preferred: Any = False) -> tuple[jax.Array, jax.Array]:
    """A random place where a vector is true, preferred if possible, and whether there is one."""
    places = np.arange(len(allowed), dtype=np.uint32)
    low = np.uint32(2 ** len(allowed).bit_length() - 1)
    # The largest of random keys, each with its place in its low bits.
    keys = (die * 2.0**32).astype(np.uint32) + places * np.uint32(0x9E3779B9)
    for multiplier in np.array([0x21F0AAAD, 0x735A2D97], np.uint32):
        keys = (keys ^ (keys >> 15)) * multiplier
    keys = (keys >> 1 | preferred * np.uint32(2**31) | low) - places
    best = jnp.max(jnp.where(allowed, keys, 0))
    return jnp.where(best > 0, low - (best & low), 0).astype(np.int32), best > 0
