"""How long a budget of starts has left, judged by the chunks so far."""

import math
from collections import defaultdict, deque
from collections.abc import Sequence

from conjsearch.chunks import Chunk
from conjsearch.search.groups import Groups


class Pace:
    def __init__(self, groups: Groups) -> None:
        self._groups = groups
        # Seconds for a rep over those estimated, for the latest chunks of each group and of all.
        self._slowness: dict[int, deque[float]] = defaultdict(lambda: deque(maxlen=3))
        self._overall: deque[float] = deque(maxlen=32)

    def note(self, chunk: Chunk, seconds: float) -> None:
        estimate = len(chunk.cells) * len(chunk.reps) * self._groups[chunk.group].start_cost
        self._slowness[chunk.group].append(seconds / estimate)
        self._overall.append(seconds / estimate)

    def seconds_for(self, reps_left: Sequence[int]) -> float:
        """On one core, given the reps left in each cell. Infinite if that cannot be told yet."""
        if len(self._overall) < 3:
            return math.inf
        # Some early chunks of a group include a compilation, so the quicker ones are believed.
        usual = sorted(self._overall)[len(self._overall) // 4]
        seconds = priced = 0.0
        for number, group in self._groups.opened:
            slowness, reps = self._slowness[number], sum(reps_left[cell] for cell in group.cells)
            factor = min(slowness) if len(slowness) == slowness.maxlen else usual
            seconds, priced = seconds + reps * group.start_cost * factor, priced + reps
        # The cells of a large grid that are not yet written out are taken to be like the others.
        return seconds * sum(reps_left) / max(priced, 1)
