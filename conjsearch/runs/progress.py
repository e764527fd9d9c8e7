"""How far a hunt has got and how long it has left: a bar on a terminal, rare lines in a log."""

from __future__ import annotations

import contextlib
import math
import sys
from collections import defaultdict, deque
from collections.abc import Container
from time import monotonic
from typing import Any

from conjsearch.runs.ledger import Ledger
from conjsearch.runs.plan import reps_done
from conjsearch.runs.request import Request
from conjsearch.work import Chunk

BAR_DELAY_SECONDS = 0.7
LOG_SECONDS = 30.0  # until the first line of a log; the wait then doubles, up to ten minutes


class Progress:
    def __init__(self, request: Request, ledger: Ledger, started: float, shown: bool) -> None:
        self._request, self._ledger, self._started = request, ledger, started
        self._shown = shown
        self._bar: Any = None
        self._next_line = LOG_SECONDS
        # Seconds taken over seconds estimated, for the latest chunks of each group and of all.
        self._slowness: dict[int, deque[float]] = defaultdict(lambda: deque(maxlen=3))
        self._overall: deque[float] = deque(maxlen=32)

    def advance(self, chunk: Chunk, seconds: float) -> None:
        starts = len(chunk.cells) * len(chunk.reps) * len(self._request.job.scales)
        slowness = seconds / (starts * self._request.groups[chunk.group].start_cost)
        self._slowness[chunk.group].append(slowness)
        self._overall.append(slowness)

    def update(self, dropped: Container[int], workers: int) -> float | None:
        """Show the state of the hunt, and return the seconds left, if they can be told yet."""
        elapsed = monotonic() - self._started
        by_time = (self._request.budget.time or math.inf) - elapsed
        left = max(0.0, min(by_time, self._seconds_for_starts(dropped, workers)))
        if self._shown:
            with contextlib.suppress(OSError):  # a closed terminal must not end the hunt
                self._show(elapsed, left, workers)
        return left if left < math.inf else None

    def _seconds_for_starts(self, dropped: Container[int], workers: int) -> float:
        request, budget = self._request, self._request.budget.starts
        if budget is None or len(self._overall) < 3 or not workers:
            return math.inf
        # Some early chunks of a group include a compilation, so the quicker ones are believed.
        usual = sorted(self._overall)[len(self._overall) // 4]
        left = [
            0 if cell in dropped else budget - reps_done(self._ledger.done.get(cell, []), budget)
            for cell in range(len(request.job.statement.cells))
        ]
        seconds = priced = 0.0
        for number, group in request.groups.opened:
            slowness, reps = self._slowness[number], sum(left[cell] for cell in group.cells)
            factor = min(slowness) if len(slowness) == slowness.maxlen else usual
            seconds, priced = seconds + reps * group.start_cost * factor, priced + reps
        # The cells of a large grid that are not yet written out are taken to be like the others.
        return seconds * sum(left) / max(priced, 1) * len(request.job.scales) / workers

    def _show(self, elapsed: float, left: float, workers: int) -> None:
        on_terminal = sys.stderr.isatty() or "ipykernel" in sys.modules
        if elapsed < (BAR_DELAY_SECONDS if on_terminal else self._next_line):
            return
        doing = f"{self._ledger.starts:,} starts" if self._overall else "compiling"
        text = doing if workers else "waiting for Ray's workers"
        if left < math.inf:
            minutes, seconds = divmod(math.ceil(left), 60)
            text += f", {minutes // 60}:{minutes % 60:02}:{seconds:02} left"
        share = elapsed / (elapsed + left)
        if not on_terminal:
            print(f"{share:4.0%} {text}", file=sys.stderr, flush=True)
            self._next_line = elapsed + min(elapsed, 600)
            return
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
