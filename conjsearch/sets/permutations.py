"""Permutation matrices."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from conjsearch.sets.deferred import jax, jnp
from conjsearch.sets.discrete import DiscreteMatrices, Drawn, Kind, MoveInput, below, digits, entry


class Permutations(DiscreteMatrices, name="permutation"):
    """{P : one 1 in each row and column, and 0 elsewhere}"""

    def contains(self, members: Any, xp: Any) -> Any:
        return xp.all((members.sum(-1) == 1) & (members.sum(-2) == 1), axis=-1)

    def count(self) -> int:
        return math.factorial(self.n)

    def numbered(self, numbers: np.ndarray) -> np.ndarray:
        """By Lehmer's code: a digit says how many later images are smaller."""
        images = digits(numbers, range(self.n, 0, -1))
        for i in reversed(range(self.n - 1)):
            images[:, i + 1 :] += images[:, i + 1 :] >= images[:, i, None]
        return np.eye(self.n, dtype=np.int8)[images]

    def neighbours(self) -> int:
        return self.n * self.n // 2 + 1

    def draw_member(self, rng: np.random.Generator, kind: Kind) -> Drawn:
        """Near the identity if sparse, near the reversal if dense, and in blocks if clustered."""
        n, index = self.n, np.arange(self.n)
        if kind is Kind.UNIFORM:
            images = rng.permutation(n)
        elif kind is Kind.SYMMETRIC:  # an arithmetic progression
            images = (index * rng.choice(index[np.gcd(index, n) == 1]) + rng.integers(n)) % n
        elif kind is Kind.CLUSTERED:
            blocks = np.cumsum(rng.random(n) < 0.3)
            images = np.lexsort((index * rng.choice([-1, 1]), rng.permutation(n + 1)[blocks]))
        else:
            images = np.argsort(index + rng.normal(size=n) * rng.random() * 2)
            images = images[::-1] if kind is Kind.DENSE else images
        return Drawn(np.eye(n, dtype=np.int8)[images], np.arange(n * n).reshape(n, n))

    def move_member(self, member: jax.Array, orbits: jax.Array, at: MoveInput) -> jax.Array:
        """Two rows swap, or the stretch between them is reversed or turned by one."""
        n, index, manner = self.n, np.arange(self.n), at.dice[2]
        i = below(n, at.dice[0])
        j = (i + 1 + below(n - 1, at.dice[1])) % n
        is_between = (jnp.minimum(i, j) <= index) & (index <= jnp.maximum(i, j))
        is_moved = jnp.where(manner < 0.6, (index == i) | (index == j), is_between)
        turned = jnp.where(index == j, i, index + jnp.sign(j - i))
        rows = jnp.where(is_moved, jnp.where(manner < 0.8, i + j - index, turned), index)
        # A claim may read the permutation either way, so half the moves act on the columns.
        return jnp.where(at.dice[3] < 0.5, entry(member, rows), entry(member.T, rows).T)
