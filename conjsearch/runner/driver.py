"""One task from start to end, on the caller's thread: pass on what workers return, stop in time."""

import contextlib
import math
import signal
import threading
from collections.abc import Iterator
from queue import Empty
from time import monotonic
from typing import Any

from conjsearch.outcomes import Ending
from conjsearch.runner.scheduler import Failure, Scheduler
from conjsearch.runner.task import Done, Task
from conjsearch.runner.worker_pool import WorkerPool

GRACE_SECONDS = 1.8  # after a stop, for chunks to hand in what they have
PATIENCE_SECONDS = 0.4, 3.0  # after an answer, for earlier chunks: a tenth of the run, within these
TICK_SECONDS = 0.25


def run_task(task: Task, pool: WorkerPool) -> signal.Signals | None:
    """Returns the signal that cut the task short, if one did."""
    driver = _Driver(task, pool)
    with contextlib.ExitStack() as restoring:
        # KeyboardInterrupt could strike halfway through a task's bookkeeping.
        for number in _signals_to_take_over():
            restoring.callback(signal.signal, number, signal.signal(number, driver.interrupt))
        task.finish(driver.run())
    return driver.received


def _signals_to_take_over() -> Iterator[signal.Signals]:
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            handler = signal.getsignal(number)
            under_nohup = number == signal.SIGHUP and handler != signal.SIG_DFL
            if handler is not None and not under_nohup:
                yield number


class _Driver:
    def __init__(self, task: Task, pool: WorkerPool) -> None:
        self.received: signal.Signals | None = None
        self._task, self._pool, self._scheduler = task, pool, Scheduler(task)
        self._deadline = task.deadline
        self._error: Exception | None = None  # of the first chunk that failed
        self._has_product = False

    def interrupt(self, number: int, _frame: Any) -> None:
        self.received, self._deadline = signal.Signals(number), -math.inf
        self._scheduler.events.put(None)

    def run(self) -> Ending:
        task, scheduler = self._task, self._scheduler
        try:
            task.begin(scheduler.close)
            self._pool.take_up(task, scheduler)
            self._attend()
            exhausted = scheduler.finished
        finally:
            scheduler.stop()
        self._deadline = monotonic() + (0 if task.is_settled else GRACE_SECONDS)
        self._attend()
        if self._error and not self._has_product:
            raise self._error
        if task.is_settled:
            return Ending.FOUND
        if self.received:
            return Ending.INTERRUPTED
        return Ending.FAILED if self._error else Ending.STARTS if exhausted else Ending.TIME

    def _attend(self) -> None:
        """Handle events until the work or the time is over. Those already posted always count."""
        scheduler, next_tick = self._scheduler, 0.0
        while not scheduler.finished:
            now = monotonic()
            if now >= self._deadline and (scheduler.events.empty() or not scheduler.is_stopped):
                return
            if now >= next_tick:
                next_tick = now + TICK_SECONDS
                if not scheduler.is_stopped:
                    self._pool.consider_growing(self._task.tick(scheduler.closed, scheduler.width))
            with contextlib.suppress(Empty):
                wait = max(0, min(self._deadline, next_tick) - monotonic())
                self._handle(scheduler.events.get(timeout=wait))

    def _handle(self, event: Done | Failure | Exception | None) -> None:
        task, is_late = self._task, self._scheduler.is_stopped
        if isinstance(event, Exception) and not is_late:
            raise event
        if isinstance(event, Failure):
            self._error = self._error or event.error
            task.record_failure(event.chunk, event.error)
            self._scheduler.recorded()
        elif isinstance(event, Done):
            self._has_product = True
            task.record(event, is_late)
            self._scheduler.recorded()
            if task.is_settled:
                least, most = PATIENCE_SECONDS
                patience = min(max(least, (monotonic() - task.began) / 10), most)
                self._deadline = min(self._deadline, monotonic() + patience * (not is_late))
