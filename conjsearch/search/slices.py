"""Compiled loops return every so often, so that a hunt can be stopped."""

import time

from conjsearch.stopping import Stop, Stopped

_SECONDS = 0.1


class Slices:
    """How many steps a call of one compiled loop should take. No result depends on it."""

    def __init__(self) -> None:
        self._steps = 4

    def begin(self, stop: Stop) -> tuple[int, float]:
        """The steps of the next slice, and the time."""
        if stop():
            raise Stopped
        return self._steps, time.perf_counter()

    def note_whole(self, steps: int, began: float) -> None:
        """A slice that took all its steps has just ended."""
        self._steps = max(1, int(steps * min(_SECONDS / (time.perf_counter() - began), 16)))
