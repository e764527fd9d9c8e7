"""Which part of each `or` a start tries to meet, so that a part far from most starts is tried."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from proofs_check.graph import Comparison, Condition, Junction


class Branches:
    """Every choice of one start, from its one random number in [0, 1)."""

    def __init__(self, lot: Array) -> None:
        self._lot = lot
        self._lots: dict[object, Array] = {}

    def pick(self, subject: object, count: int) -> Array:
        """A mask with one of `count` entries set, which is always the same for a subject."""
        if subject not in self._lots:
            # Multiples of the lot by large, unrelated numbers are as good as independent.
            multiple = np.random.default_rng(len(self._lots)).uniform(1e3, 1e6)
            self._lots[subject] = multiple * self._lot % 1
        return np.arange(count) == jnp.floor(count * self._lots[subject])

    def pursued(self, condition: Condition, truth: bool) -> list[tuple[Comparison, Array]]:
        """Each comparison in it, and whether the start seeks to give the whole that truth by it."""
        if not isinstance(condition, Junction):
            return [(condition, jnp.ones((), bool))]
        count = len(condition.parts)
        picks = (
            np.ones(count, bool) if condition.needs_all == truth else self.pick(condition, count)
        )
        return [
            (comparison, picks[place] & is_pursued)
            for place, part in enumerate(condition.parts)
            for comparison, is_pursued in self.pursued(part, truth)
        ]
