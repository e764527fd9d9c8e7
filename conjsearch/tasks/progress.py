"""How long a task has left, and showing that: a bar on a terminal, rare lines in a log."""

import contextlib
import math
import sys
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

from conjsearch.chunks import Chunk
from conjsearch.search.groups import Groups

BAR_DELAY_SECONDS = 0.7
LOG_SECONDS = 30.0  # until the first line of a log; the wait then doubles, up to ten minutes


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


class ProgressLine:
    def __init__(self) -> None:
        self._bar: Any = None
        self._next_line = LOG_SECONDS
        self.remark = ""  # follows the text

    def show(self, text: str, elapsed: float, left: float) -> None:
        """`left` is infinite if it is not known."""
        on_terminal = sys.stderr.isatty() or "ipykernel" in sys.modules
        if elapsed < (BAR_DELAY_SECONDS if on_terminal else self._next_line):
            return
        text += self.remark
        if left < math.inf:
            minutes, seconds = divmod(math.ceil(left), 60)
            text += f", {minutes // 60}:{minutes % 60:02}:{seconds:02} left"
        share = elapsed / (elapsed + left)
        with contextlib.suppress(OSError):  # a closed terminal must not end the task
            if on_terminal:
                self._draw(text, share)
            else:
                self._next_line = elapsed + min(elapsed, 600)
                print(f"{share:4.0%} {text}", file=sys.stderr, flush=True)

    def _draw(self, text: str, share: float) -> None:
        if self._bar is None:
            from tqdm import tqdm

            layout = "{percentage:3.0f}% |{bar:30}| {desc}"
            self._bar = tqdm(total=1, desc=text, bar_format=layout, leave=False, file=sys.stderr)
        self._bar.n = share
        self._bar.set_description_str(text)

    def close(self) -> None:
        if self._bar is not None:
            with contextlib.suppress(OSError):
                self._bar.close()
