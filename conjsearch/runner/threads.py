"""Workers that are threads of this process."""

import threading
from typing import Any

from conjsearch.devices import Device
from conjsearch.runner.scheduler import Attempt, Scheduler, Worker
from conjsearch.runner.task import Executor, Task


class SharedExecutor:
    """Loaded by the first thread that needs it, since that takes seconds."""

    def __init__(self, task: Task, device: Device) -> None:
        self._load, self._device = task.load, device
        self._executor: Executor | None = None
        self._loading = threading.Lock()

    def get(self) -> Executor:
        with self._loading:
            self._executor = self._executor or self._load(self._device)
            return self._executor


class ThreadWorker(Worker):
    def __init__(self, executor: SharedExecutor) -> None:
        self._executor = executor

    def start(self, scheduler: Scheduler) -> None:
        # Not a daemon: Python crashes if it shuts down under a compilation.
        threading.Thread(target=self._work, args=(scheduler,), name="conjsearch").start()

    def _work(self, scheduler: Scheduler) -> None:
        scheduler.serve(self)

    def prepare(self, group: int) -> None:
        self._executor.get().prepare(group)

    def run(self, attempt: Attempt) -> Any:
        return self._executor.get().run(attempt.chunk, lambda: attempt.stopped)
