"""Starts that a permutation of the indices leaves unchanged.

Descent keeps the symmetry of an invariant gap, so such a start searches a much smaller space, and
one in which many extreme examples lie.
"""

import math

import numpy as np

from conjsearch.search.draws import Draws


class Symmetry:
    """For each chosen start, a permutation that acts alike on all axes of one length."""

    def __init__(self, draws: Draws, chosen: np.ndarray) -> None:
        self._chosen = chosen
        self._period = draws.uniform()[chosen]
        self._fix_remainder = draws.chance(0.5)[chosen]
        self._moves_variables = draws.chance(0.3)[chosen]

    def orbits(self, shape: tuple[int, ...], mirrored: bool) -> np.ndarray:
        """A label for each coordinate of a `Family.full_shape`, shared within an orbit."""
        labels = np.arange(math.prod(shape)).reshape(shape)
        if mirrored:
            labels = np.minimum(labels, np.swapaxes(labels, -1, -2))
        everyone = np.tile(labels.ravel(), (len(self._chosen), 1))

        image = np.zeros((len(self._period), 1), int)
        for axis, length in enumerate(shape):
            moved = self._permutations(length)
            moves = self._moves_variables[:, None] if axis == 1 else axis > 1
            moved = np.where(moves, moved, np.arange(length))
            image = (image[:, :, None] * length + moved[:, None, :]).reshape(
                len(image), image.shape[1] * length
            )
        least = everyone[self._chosen]
        # Each doubling takes the least label over twice as many powers of the permutation.
        for _ in range(2 * max(shape).bit_length()):
            least = np.minimum(least, np.take_along_axis(least, image, axis=1))
            image = np.take_along_axis(image, image, axis=1)
        everyone[self._chosen] = least
        return everyone

    def _permutations(self, length: int) -> np.ndarray:
        """Cycles of one length, and a remainder that is either fixed or a shorter cycle."""
        # The full cycle, which gives circulant matrices, comes up most often.
        period = self._period[:, None]
        cycle = np.minimum(2 + np.floor(period * 1.4 * (length - 1)), length).astype(int)
        index = np.arange(length)
        first = index - index % cycle
        span = np.minimum(cycle, length - first)
        turned = first + (index - first + 1) % span
        return np.where(self._fix_remainder[:, None] & (span < cycle), index, turned)
