"""What the rest of the code may ask of a set, and the answers that are safe for any set."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from conjsearch.sets.coordinates import Block, ChartInput
from conjsearch.sets.deferred import Lattice, jax, rationals
from proofs_check.domains import Domain

Index = tuple[int, ...]
CLASSES: dict[str, type[ArraySet]] = {}  # by the name of the set in the language


class ArraySet(ABC):
    """The set of one domain. `member` is one of its arrays, and `array` may be a stack of them.

    A subclass gives its name in `proofs_check.domains.SETS`, and its symmetries, as keywords.
    These are never inherited, since a subset seldom has them all.
    """

    name: ClassVar[str]
    is_cone: ClassVar[bool]  # a positive multiple of a member is one
    rotates: ClassVar[bool]  # so is a member in any other orthonormal basis

    mirrored = False  # each matrix equals its adjoint
    has_factor = False  # its matrices are F Fᴴ
    has_walls = False  # a rounding may leave it, and a push inwards may then help
    needs_alternate = False  # only its second chart reaches every member
    multiplies_digits = False  # it is built of unit vectors, each with a denominator of its own
    edits_entries = False  # after a change to one entry, `restore` may give a member again
    needs_diagonal = False  # no member has a row of zeros
    has_inner_axis = False  # its first axis is summed over, and matches no other variable's
    row_work = 0  # how much exact work each row takes, beyond that of its entries

    def __init_subclass__(
        cls, name: str = "", is_cone: bool = False, rotates: bool = False
    ) -> None:
        cls.name, cls.is_cone, cls.rotates = name, is_cone, rotates
        CLASSES.update({name: cls} if name else {})

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.shape, self.rank, self.complex = domain.member_shape, domain.rank, domain.complex
        self.size = math.prod(self.shape) * (1 + self.complex)  # real numbers in a member

    def changed(self, cls: type[ArraySet] | None = None, **options: Any) -> ArraySet:
        """The set of the same shape with other options, or of another class."""
        cls = cls or type(self)
        return cls(replace(self.domain, kind=cls.name, **options))

    # Searching, in floats.

    @abstractmethod
    def blocks(self, gram_chart: str) -> tuple[Block, ...]:
        """The free coordinates of a member."""

    @abstractmethod
    def chart(self, at: ChartInput) -> jax.Array:
        """The member that the blocks' entries stand for, differentiably."""

    @abstractmethod
    def invert(self, member: np.ndarray, bounds: Sequence[float]) -> list[np.ndarray]:
        """Entries for each block that the chart takes to this member, or to one near the array."""

    @abstractmethod
    def typical(self, rng: np.random.Generator, size: float, sign: int) -> np.ndarray:
        """A random member. Where it can, it has entries of this size, and this sign unless 0."""

    def chart_cost(self) -> float:
        """Estimated seconds for a member and its gradient, beyond the cost of its coordinates."""
        return 0.0

    # Rounding. What comes of it is tested for membership before it is used.

    def round(self, member: np.ndarray, lattice: Lattice, push: float) -> rationals.Exact:
        """Rationals that meet the set's equations, first moved `push` lattice steps inwards."""
        member = self.inwards(member, lattice, push) if push else member
        exact = self.round_entries(self.normalise(member), lattice)
        self.restore(exact)
        return exact

    def inwards(self, member: np.ndarray, lattice: Lattice, push: float) -> np.ndarray:
        return member

    def normalise(self, array: np.ndarray) -> np.ndarray:
        """Undo, in floats, what scaling or cutting down a point does to the set's equations."""
        return np.asarray(array)

    def round_entries(self, member: np.ndarray, lattice: Lattice) -> rationals.Exact:
        return lattice.round(member)

    def restore(self, member: rationals.Exact) -> None:  # noqa: B027
        """Solve the set's linear equations in place."""

    def restored(self, array: rationals.Exact) -> rationals.Exact:
        """The array, after `restore` on each of its members."""
        for index in np.ndindex(array.shape[: self.domain.count is not None]):
            self.restore(rationals.take(array, (*index, ...)))
        return array

    def rounding_cost(self) -> float:
        """Estimated seconds to round a member and test it."""
        rows = self.row_work and self.row_work * min(self.shape[-1], 10) * (1 + self.size / 100)
        fixed = 1.2 * (1 + self.complex) + 2 * bool(self.domain.bounds)
        return 1e-4 * (fixed + rows) + 3e-6 * self.size

    def is_free(self, index: Index, imaginary: bool) -> bool:
        """Whether a part of an entry is neither fixed nor a copy of another."""
        return True

    # Moves towards a simpler witness. One that is not offered gives back its argument, or None.
    # A move in floats is rounded afterwards, which gives a member or nothing.

    def closure(self) -> ArraySet:
        """The set with its boundary."""
        return self

    def of_rank(self, rank: int) -> ArraySet:
        """A set to round in for a lower rank. The check looks to the constraints that it drops."""
        return self

    def compressed(self, array: np.ndarray, power: float) -> np.ndarray:
        """With its nonnegative entries or eigenvalues raised to a power below 1."""
        return array

    def regraded(self, array: np.ndarray, power: float) -> np.ndarray:
        """With the scales of its rows raised to a power below 1."""
        return array

    def sparsified(self, array: np.ndarray, share: float) -> np.ndarray:
        """With zeros for the entries below this share of the largest."""
        return array

    def sparse_around(self, array: np.ndarray, named: np.ndarray, stretch: bool) -> np.ndarray:
        """A far simpler member that keeps, or enlarges, the entries where `named` is true."""
        return array

    def padded(self, corner: rationals.Exact, diagonal: bool, scale: int) -> rationals.Exact | None:
        """A point with `scale` times a smaller one in its corner, if that gives a point."""
        if corner.shape == self.domain.shape:
            return corner
        padded = rationals.Exact(*np.full((1 + self.complex, *self.domain.shape), rationals.ZERO))
        self.fill(padded.re, corner.re * scale, diagonal)
        for whole, part in zip(rationals.parts(padded), rationals.parts(corner), strict=True):
            whole[tuple(map(slice, corner.shape))] = part * scale
        return None if rationals.why_outside(self.domain, padded) else padded

    def fill(self, zeros: np.ndarray, corner: np.ndarray, diagonal: bool) -> None:
        """Write what is to surround a corner: ones on the diagonal, if asked, or nothing."""
        if (diagonal or self.needs_diagonal) and len(self.shape) > 1:
            rest = np.arange(min(corner.shape[-2:]), min(self.shape[-2:]))
            zeros[..., rest, rest] = rationals.ONE


Sets = Mapping[str, ArraySet]  # by the names of the variables


def set_of(domain: Domain) -> ArraySet:
    if domain.kind not in CLASSES:
        raise NotImplementedError(f"no class in conjsearch.sets has name={domain.kind!r}")
    return CLASSES[domain.kind](domain)


def sets_of(domains: Mapping[str, Domain]) -> dict[str, ArraySet]:
    return {name: set_of(domain) for name, domain in domains.items()}
