"""The workers of a run: threads of this process, Ray, or first the one and then the other.

A GPU may join either.
"""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

from conjsearch.machine import WORKER_BYTES, usable_cores, usable_memory
from conjsearch.runs.board import Attempt, Board
from conjsearch.runs.gpu import GpuWorker, repays
from conjsearch.runs.request import Request
from conjsearch.search.devices import claim_jax, gpu_count, may_have_gpu
from conjsearch.work import ChunkResult
from proofs_check.errors import BadInput

if TYPE_CHECKING:
    from conjsearch.runs.cluster import Cluster
    from conjsearch.search.searcher import Searcher

THREADS_WORTH = 4  # cores' worth of work that threads can do before the interpreter's lock binds
MOST_THREADS = 8  # the extra ones still help with compiling
RAY_START_SECONDS = 10.0
SETTLING_SECONDS = 3.0  # most false claims fall sooner, and need no Ray


class Crew:
    def __init__(self, request: Request, board: Board) -> None:
        self._request, self._board = request, board
        self._cluster: Cluster | None = None
        self._gpu: GpuWorker | None = None
        self._ray_error: str | None = None
        self._searcher: Searcher | None = None
        self._loading = threading.Lock()
        self._threads: list[_Thread] = []
        self._on_gpu = request.job.device == "gpu"
        self._units = gpu_count() if self._on_gpu else usable_cores()

    def start(self) -> None:
        request = self._request
        if request.address:
            self._start_ray(request.workers)
        elif request.workers and request.workers > 1:
            self._start_ray(min(request.workers, self._units) if self._on_gpu else request.workers)
        else:
            self._start_threads()

    def consider_ray(self, elapsed: float, seconds_left: float | None) -> None:
        """Bring Ray in once the time that it would save is twice its start-up."""
        if self._cluster or self._ray_error or self._request.workers or elapsed < SETTLING_SECONDS:
            return
        workers = min(self._units, usable_memory() // WORKER_BYTES)
        in_process = 1 if self._on_gpu else THREADS_WORTH
        if (seconds_left or 0) * (1 - in_process / max(workers, 1)) > 2 * RAY_START_SECONDS:
            try:
                self._start_ray(workers)
            except (BadInput, OSError) as error:
                self._ray_failed(error)

    def consider_gpu(self, elapsed: float, seconds_left: float | None) -> None:
        """Add a GPU once every shape has had a try on the CPU, where most false claims fall."""
        request, board = self._request, self._board
        if self._gpu or not request.may_add_gpu or elapsed < SETTLING_SECONDS or not may_have_gpu():
            return
        shapes = board.active_groups
        worthwhile = repays(request.job, len(shapes), self._units, seconds_left or 0)
        if worthwhile and all(map(board.has_tried, shapes)):
            self._gpu = GpuWorker(request, board, sorted(shapes))

    @property
    def device(self) -> str:
        """For the summary: a GPU, if one made any of this command's rows."""
        return "gpu" if self._gpu and self._gpu.chunks else self._request.job.device

    def _start_threads(self) -> None:
        count = 1 if self._request.workers or self._on_gpu else min(self._units, MOST_THREADS)
        self._threads = [_Thread(self) for _ in range(count)]
        for worker in self._threads:
            # Not a daemon: Python crashes if it shuts down under a compilation.
            threading.Thread(target=self._board.serve, args=(worker,), name="conjsearch").start()

    def _start_ray(self, workers: int | None) -> None:
        from conjsearch.runs.cluster import Cluster

        self._cluster = Cluster(
            self._request, self._board, workers, self._retire_threads, self._ray_failed
        )

    def _retire_threads(self) -> None:
        for worker in self._threads:
            worker.retired = True

    def _ray_failed(self, error: Exception) -> None:
        """If Ray was our idea and not the user's, the hunt goes on without it."""
        if not self._threads:
            self._board.events.put(error)
            return
        self._ray_error = str(error)
        if self._threads[0].retired:
            self._start_threads()

    def account(self) -> dict[str, Any]:
        """Who did the work of this command, for the summary."""
        slots = self._cluster.slots if self._cluster else []
        serving = sum(slot.serving_seconds for slot in slots)
        busy = sum(slot.busy_seconds for slot in slots)
        return {
            "threads": len(self._threads),
            "ray": sum(slot.busy_seconds > 0 for slot in slots),
            "ray_busy_share": round(busy / serving, 3) if serving else None,
            "ray_error": self._ray_error,
            "gpu_error": self._gpu and self._gpu.error,
        }

    def searcher(self) -> Searcher:
        with self._loading:
            if self._searcher is None:
                claim_jax()
                from conjsearch.search.searcher import Searcher

                self._searcher = Searcher(self._request.job, move=not self._request.budget.all)
            return self._searcher

    def close(self) -> None:
        self._board.close()
        if self._cluster:
            self._cluster.close()


class _Thread:
    remote = False
    width = 1

    def __init__(self, crew: Crew) -> None:
        self.retired = False
        self.compiled: set[int] = set()
        self._crew = crew

    def prepare(self, group: int) -> None:
        self._crew.searcher().prepare(group)

    def run(self, attempt: Attempt) -> ChunkResult | None:
        return self._crew.searcher().run(attempt.chunk, lambda: attempt.stopped)

    def interrupt(self, attempt: Attempt) -> None:
        """The search polls `attempt.stopped` itself."""
