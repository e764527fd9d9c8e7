"""A GPU that joins a task begun on the CPU, and the rule for when that pays.

It works beside the cores and not in their place, so a slow or broken one costs the task little.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any

from conjsearch.chunks import LONGEST_SECONDS
from conjsearch.devices import gpu_count
from conjsearch.runner.scheduler import Attempt, LostBlamelessly, Scheduler
from conjsearch.runner.threads import SharedExecutor, ThreadWorker

# Both from one H200.
GPU_CORES = 50  # cores' worth of work, on a task that suits it
GROUP_SECONDS = 10.0  # to compile for one group
FIRST_WIDTH, MOST_WIDTH = 8, 64  # of a core's chunks, run as one and held in memory whole


def repays(groups: int, cores: int, seconds_left: float) -> bool:
    """Whether a GPU would save the cores at least half of the time that it compiles for."""
    compiling = GROUP_SECONDS * groups
    return (seconds_left - compiling) * GPU_CORES / (GPU_CORES + cores) > compiling / 2 > 0


class GpuWorker(ThreadWorker):
    """It compiles for `groups` before it takes a chunk, so that no chunk waits for it."""

    def __init__(self, executor: SharedExecutor, groups: list[int]) -> None:
        super().__init__(executor)
        self._groups = groups
        self.width = FIRST_WIDTH
        self.chunks = 0
        self.error: str | None = None

    def _work(self, scheduler: Scheduler) -> None:
        with suppress(LostBlamelessly), self._leaving_on_error():
            if gpu_count():
                for group in self._groups:
                    if not scheduler.is_stopped:
                        super().prepare(group)
                scheduler.serve(self)

    def prepare(self, group: int) -> None:
        with self._leaving_on_error():
            super().prepare(group)

    def run(self, attempt: Attempt) -> Any:
        began = monotonic()
        with self._leaving_on_error():
            product = super().run(attempt)
        self.chunks += product is not None
        # As many of a core's chunks as it runs in the time that a core takes over one.
        if (seconds := monotonic() - began) < LONGEST_SECONDS:
            self.width = min(2 * self.width, MOST_WIDTH)
        elif seconds > 3 * LONGEST_SECONDS:
            self.width = max(self.width // 2, 1)
        return product

    @contextmanager
    def _leaving_on_error(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.error = f"{type(error).__name__}: {error}"
            raise LostBlamelessly(self.error) from error
