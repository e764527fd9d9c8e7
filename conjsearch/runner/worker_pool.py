"""The workers: threads of this process, Ray, or first the one and then the other.

A GPU may join either. The pool works on one task at a time, and Ray stays up between them.
"""

from __future__ import annotations

import threading
from time import monotonic
from typing import TYPE_CHECKING, Any, Self

from conjsearch.devices import Device, gpu_count, may_have_gpu
from conjsearch.machine import WORKER_BYTES, usable_cores, usable_memory
from conjsearch.runner.gpu import GpuWorker, repays
from conjsearch.runner.hardware import Hardware
from conjsearch.runner.scheduler import Scheduler
from conjsearch.runner.task import Task
from conjsearch.runner.threads import SharedExecutor, ThreadWorker
from proofs_check.errors import BadInput

if TYPE_CHECKING:
    from conjsearch.runner.cluster import Cluster

THREADS_WORTH = 4  # cores' worth of work that threads can do before the interpreter's lock binds
MOST_THREADS = 8  # the extra ones still help with compiling
RAY_START_SECONDS = 10.0
SETTLING_SECONDS = 3.0  # most questions are answered sooner, and need neither Ray nor a GPU


class WorkerPool:
    """Use it in a `with` block. Nothing starts until a task has work for it."""

    _task: Task
    _scheduler: Scheduler

    def __init__(self, hardware: Hardware) -> None:
        self.hardware = hardware
        self._on_gpu = hardware.device is Device.GPU
        self._units = gpu_count() if self._on_gpu else usable_cores()
        self._is_ray_required = bool(hardware.address) or (hardware.workers or 1) > 1
        self._cluster: Cluster | None = None
        self._ray_error: Exception | None = None
        self._threads: list[ThreadWorker] = []
        self._gpu: GpuWorker | None = None
        self._changing = threading.RLock()  # Ray's news comes on other threads

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._cluster:
            self._cluster.close()

    def take_up(self, task: Task, scheduler: Scheduler) -> None:
        """Set workers to the scheduler's chunks. They leave it when it stops."""
        hardware = self.hardware
        with self._changing:
            self._task, self._scheduler, self._threads, self._gpu = task, scheduler, [], None
            if self._is_ray_required and self._ray_error:
                raise self._ray_error
            if not self._is_ray_required:
                self._start_threads()
            if self._cluster and not self._ray_error:
                self._cluster.assign(task, scheduler)
            elif self._is_ray_required:
                is_limited = self._on_gpu and not hardware.address
                self._start_ray(
                    min(hardware.workers or 1, self._units) if is_limited else hardware.workers
                )

    def consider_growing(self, seconds_left: float | None) -> None:
        if seconds_left and monotonic() - self._task.began >= SETTLING_SECONDS:
            self._consider_ray(seconds_left)
            self._consider_gpu(seconds_left)

    def _consider_ray(self, seconds_left: float) -> None:
        """Bring Ray in once the time that it would save is twice its start-up."""
        if self._cluster or self._ray_error or self.hardware.workers:
            return
        workers = min(self._units, usable_memory() // WORKER_BYTES)
        in_process = 1 if self._on_gpu else THREADS_WORTH
        if seconds_left * (1 - in_process / max(workers, 1)) > 2 * RAY_START_SECONDS:
            try:
                self._start_ray(workers)
            except (BadInput, OSError) as error:
                self._ray_failed(error)

    def _consider_gpu(self, seconds_left: float) -> None:
        """Add a GPU once every group has had a try on the CPU, where most false claims fall."""
        if self._gpu or not (self.hardware.may_add_gpu and self._task.suits_gpu and may_have_gpu()):
            return
        groups = self._scheduler.active_groups
        is_worthwhile = repays(len(groups), self._units, seconds_left)
        if is_worthwhile and all(map(self._scheduler.has_tried, groups)):
            self._gpu = GpuWorker(SharedExecutor(self._task, Device.GPU), sorted(groups))
            self._gpu.start(self._scheduler)

    @property
    def device(self) -> Device:
        """A GPU, if one has done any of this task's work."""
        return Device.GPU if self._gpu and self._gpu.chunks else self.hardware.device

    def account(self) -> dict[str, Any]:
        """Who has done the work."""
        workers = self._cluster.workers if self._cluster else []
        serving = sum(worker.serving_seconds for worker in workers)
        busy = sum(worker.busy_seconds for worker in workers)
        return {
            "threads": len(self._threads),
            "ray": sum(worker.busy_seconds > 0 for worker in workers),
            "ray_busy_share": round(busy / serving, 3) if serving else None,
            "ray_error": self._ray_error and str(self._ray_error),
            "gpu_error": self._gpu and self._gpu.error,
        }

    def _start_threads(self) -> None:
        count = 1 if self.hardware.workers or self._on_gpu else min(self._units, MOST_THREADS)
        executor = SharedExecutor(self._task, self.hardware.device)
        self._threads = [ThreadWorker(executor) for _ in range(count)]
        for worker in self._threads:
            worker.start(self._scheduler)

    def _start_ray(self, workers: int | None) -> None:
        from conjsearch.runner.cluster import Cluster

        self._cluster = Cluster(self.hardware, workers, self._retire_threads, self._ray_failed)
        self._cluster.assign(self._task, self._scheduler)

    def _retire_threads(self, scheduler: Scheduler) -> None:
        with self._changing:
            for worker in self._threads if scheduler is self._scheduler else ():
                worker.retired = not self._ray_error

    def _ray_failed(self, error: Exception) -> None:
        """If Ray was our idea and not the user's, the task goes on without it."""
        with self._changing:
            self._ray_error = error
            if self._is_ray_required:
                self._scheduler.events.put(error)
            elif self._threads[0].retired:
                self._start_threads()
