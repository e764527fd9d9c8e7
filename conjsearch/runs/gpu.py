"""A GPU that joins a hunt begun on the CPU, and the rule for when that pays.

It works beside the cores and not in their place, so a slow or broken one costs the hunt little.
"""

from __future__ import annotations

import threading
from dataclasses import replace
from time import monotonic

from conjsearch.runs.board import Attempt, Board, LostBlamelessly
from conjsearch.runs.plan import LONGEST_SECONDS
from conjsearch.runs.request import Request
from conjsearch.search.devices import gpu_count
from conjsearch.work import ChunkResult, Job

# Both from one H200. There the portfolio, which draws on the host, ran slower than two cores.
GPU_CORES = 50  # cores' worth of plain descents
SHAPE_SECONDS = 10.0  # to compile for one group
FIRST_WIDTH, MOST_WIDTH = 8, 64  # of a core's chunks, run as one and held in memory whole


def repays(job: Job, shapes: int, cores: int, seconds_left: float) -> bool:
    """Whether a GPU would save the cores at least half of the time that it compiles for."""
    if job.strategy == "portfolio" or job.optimizer.startswith("scipy") or not shapes:
        return False
    compiling = SHAPE_SECONDS * shapes
    return (seconds_left - compiling) * GPU_CORES / (GPU_CORES + cores) > compiling / 2


class GpuWorker:
    """It compiles before it takes a chunk, so that no start waits for it."""

    remote = False

    def __init__(self, request: Request, board: Board, groups: list[int]) -> None:
        self.retired = False
        self.compiled: set[int] = set()
        self.width = FIRST_WIDTH
        self.chunks = 0
        self.error: str | None = None
        # Not a daemon: Python crashes if it shuts down under a compilation.
        threading.Thread(
            target=self._join, args=(request, board, groups), name="conjsearch"
        ).start()

    def _join(self, request: Request, board: Board, groups: list[int]) -> None:
        from conjsearch.search.searcher import Searcher

        try:
            if not gpu_count():
                return
            self._searcher = Searcher(replace(request.job, device="gpu"), not request.budget.all)
            for group in groups:
                if not board.closed:
                    self._searcher.prepare(group)
        except Exception as error:
            self._lost(error)
        else:
            board.serve(self)

    def prepare(self, group: int) -> None:
        try:
            self._searcher.prepare(group)
        except Exception as error:
            raise self._lost(error) from error

    def run(self, attempt: Attempt) -> ChunkResult | None:
        began = monotonic()
        try:
            result = self._searcher.run(attempt.chunk, lambda: attempt.stopped)
        except Exception as error:
            raise self._lost(error) from error
        self.chunks += bool(result and result.chunk.cells)
        # As many of a core's chunks as it runs in the time that a core takes over one.
        if (seconds := monotonic() - began) < LONGEST_SECONDS:
            self.width = min(2 * self.width, MOST_WIDTH)
        elif seconds > 3 * LONGEST_SECONDS:
            self.width = max(self.width // 2, 1)
        return result

    def interrupt(self, attempt: Attempt) -> None:
        """The search polls `attempt.stopped` itself."""

    def _lost(self, error: Exception) -> LostBlamelessly:
        self.error = f"{type(error).__name__}: {error}"
        return LostBlamelessly(self.error)
