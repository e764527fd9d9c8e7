"""The multipliers of an augmented Lagrangian, for kinks and inequalities alike."""

import math

import jax.numpy as jnp
from jax import Array


class Multipliers:
    """One vector, dealt out in the order in which an evaluation asks. Each begins at 0."""

    def __init__(self, present: Array) -> None:
        self._present, self._dealt = present, 0
        self._proposed: list[Array] = []

    def deal(self, shape: tuple[int, ...]) -> Array:
        """The caller then proposes new values for these, before any others are dealt."""
        first, self._dealt = self._dealt, self._dealt + math.prod(shape)
        return self._present[first : self._dealt].reshape(shape)

    def propose(self, values: Array) -> None:
        self._proposed.append(jnp.ravel(values))

    def proposed(self) -> Array:
        """For the next stage, if this one ends here."""
        return jnp.nan_to_num(jnp.concatenate([*self._proposed, self._present[self._dealt :]]))
