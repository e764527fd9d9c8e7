"""The unit of work: a task plans chunks, and a worker runs one at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

Floats = Mapping[str, np.ndarray]  # a point: the value of each variable

LONGEST_SECONDS = 2.0  # about the most that a chunk should take on one core


@dataclass(frozen=True)
class Chunk:
    """The starts numbered `reps`, at every scale, in some cells that share compiled code."""

    group: int  # the number of that code
    cells: tuple[int, ...]  # positions in the grid
    reps: range
    # False if it is run only for what it may find: a start that has its row, or a given point.
    gives_rows: bool = True
    # If given, a point for each rep, at which that start begins in place of a random one.
    origins: tuple[Floats, ...] = field(default=(), compare=False)

    def extended_by(self, other: "Chunk") -> "Chunk | None":
        """Both as one, if the other carries on where this ends."""
        follows = other.reps.start == self.reps.stop and other.cells == self.cells
        if follows and all(c.gives_rows and not c.origins for c in (self, other)):
            return replace(self, reps=range(self.reps.start, other.reps.stop))
        return None
