"""Who runs which chunk. Each worker has a thread that takes chunks from the one board."""

from __future__ import annotations

import math
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from queue import SimpleQueue
from typing import Any, Protocol

from conjsearch.outcomes import Status
from conjsearch.work import Chunk, ChunkResult
from proofs_check.errors import BadInput

ATTEMPTS = 3  # at a chunk, before it is recorded as failed
FAILED_CHUNKS = 3  # in a row, before their group is given up
COMPILING_CHUNKS = 3  # any of a group's first few may compile: a draft, then the optimised build
LOOKAHEAD_SECONDS = 0.02  # the plan of a large grid writes cells out, and the board waits for it
MOST_WAITING = 4096  # tasks
STRAGGLER_SECONDS = 2.0
STRAGGLER_FACTOR = 3  # times the longest recent chunk


@dataclass(eq=False)
class Task:
    order: int  # in the plan; negative for a start run again only for a certificate
    chunk: Chunk
    failures: int = 0
    parts: tuple[Task, ...] = ()  # if it was joined from several, for a wide worker


@dataclass(eq=False)
class Attempt:
    task: Task
    chunk: Chunk  # the task's, less the cells that have dropped out
    worker: Worker
    began: float
    compiling: bool = True
    stopped: bool = False


@dataclass(frozen=True)
class Done:
    order: int
    result: ChunkResult
    seconds: float  # times the number of tasks that ran as one


@dataclass(frozen=True)
class Failure:
    chunk: Chunk
    error: BaseException


class WorkerLost(RuntimeError):
    """The worker's process or machine died."""


class LostBlamelessly(WorkerLost):
    """The chunk is not to blame, as when the worker had died before it was given it."""


class Worker(Protocol):
    remote: bool
    retired: bool
    width: int  # how many of the plan's tasks it can run as one
    compiled: set[int]  # the groups that a remote worker has been given

    def prepare(self, group: int) -> None: ...
    def run(self, attempt: Attempt) -> ChunkResult | None: ...
    def interrupt(self, attempt: Attempt) -> None: ...


class Board:
    """Hands out the plan, and posts each `Done`, `Failure` or fatal error to `events`.

    A finding with status `goal` ends the run, or with `every_cell` its cell. Chunks earlier in
    the plan go on meanwhile, so that the finding kept does not depend on which worker was faster.
    """

    def __init__(
        self,
        plan: Iterator[Task],
        groups: int,
        goal: Status,
        every_cell: bool,
        dropped: set[int],
    ) -> None:
        self.events: SimpleQueue[Any] = SimpleQueue()
        self.dropped = dropped
        self.workers: list[Worker] = []
        self._plan = plan
        self._groups = groups
        self._goal = goal
        self._every_cell = every_cell
        self._changed = threading.Condition()
        self._upcoming: list[Task] = []
        self._running: list[Attempt] = []
        self._horizon = math.inf  # no task from this order on is wanted
        self._unrecorded = 0
        self.closed = False
        self._holders: Counter[int] = Counter()
        self._finished: Counter[int] = Counter()
        self._given_up: set[int] = set()
        self._failed_in_a_row: Counter[int] = Counter()
        self._durations: deque[float] = deque(maxlen=32)

    def serve(self, worker: Worker) -> None:
        """Keep one worker busy until the board closes, or the worker retires or is lost."""
        with self._changed:
            self.workers.append(worker)
        try:
            while attempt := self._take(worker):
                try:
                    worker.prepare(attempt.chunk.group)
                    self._finish(attempt, worker.run(attempt) if self._begin(attempt) else None)
                except BadInput as error:
                    self.events.put(error)  # the attempt stays open until the driver has seen it
                    return
                except Exception as error:
                    self._fail(attempt, error)
                    if isinstance(error, WorkerLost):
                        return
        finally:
            with self._changed:
                self.workers.remove(worker)
                self._holders.subtract(worker.compiled)

    def recorded(self) -> None:
        """The driver has dealt with a `Done` or a `Failure`."""
        with self._changed:
            self._unrecorded -= 1
            self._changed.notify()

    @property
    def finished(self) -> bool:
        with self._changed:
            return not (self._unrecorded or self._running or self._refill())

    @property
    def width(self) -> int:
        """About how many cores' worth of workers there are."""
        with self._changed:
            return sum(worker.width for worker in self.workers)

    @property
    def active_groups(self) -> set[int]:
        """Those with work in hand or soon to come."""
        with self._changed:
            tasks = [*self._upcoming, *(attempt.task for attempt in self._running)]
            return {task.chunk.group for task in tasks}

    def has_tried(self, group: int) -> bool:
        return self._finished[group] > 0

    def close(self) -> None:
        """Stop all work. Chunks past compiling may still report, with a finding half shrunk."""
        with self._changed:
            self.closed = True
            self._abandon(lambda attempt: attempt.compiling)
            for attempt in self._running:
                self._stop(attempt)

    def _take(self, worker: Worker) -> Attempt | None:
        with self._changed:
            while not (self.closed or worker.retired):
                task, patience = None, None
                # Results wait in memory, so workers may not run far ahead of the disk.
                if self._unrecorded <= 2 * len(self.workers) + 8:
                    if self._refill():
                        task = min(self._upcoming, key=self._preference(worker))
                        task = self._withdraw(task, worker.width)
                    elif worker.remote:
                        task, patience = self._straggler()
                if task is None:
                    self._changed.wait(patience)
                    continue
                cells = tuple(cell for cell in task.chunk.cells if cell not in self.dropped)
                if worker.remote and task.chunk.group not in worker.compiled:
                    worker.compiled.add(task.chunk.group)
                    self._holders[task.chunk.group] += 1
                attempt = Attempt(task, replace(task.chunk, cells=cells), worker, time.monotonic())
                self._running.append(attempt)
                return attempt
            self._changed.notify()  # in case this thread was woken to do something
        return None

    def _withdraw(self, first: Task, width: int) -> Task:
        """Take a waiting task, joined with those that carry on in the same cells."""
        parts, cells, reps = [first], first.chunk.cells, first.chunk.reps
        for task in self._upcoming if width > 1 and first.order >= 0 else ():
            if len(parts) == width:
                break
            if task.chunk.reps.start == reps.stop and task.chunk.cells == cells:
                parts.append(task)
                reps = range(reps.start, task.chunk.reps.stop)
        for task in parts:
            self._upcoming.remove(task)
        joined = Task(first.order, replace(first.chunk, reps=reps), parts=tuple(parts))
        return joined if len(parts) > 1 else first

    def _preference(self, worker: Worker) -> Callable[[Task], tuple[int, int]]:
        if worker.remote:
            # A shape that this worker has, or else the one that the fewest others have.
            cost = {group: 1 + count for group, count in self._holders.items()}
            cost |= dict.fromkeys(worker.compiled, 0)
            return lambda task: (cost.get(task.chunk.group, 1), task.order)
        # Threads share their compiled code, and only waiting for another's compilation is waste.
        running = (attempt.chunk.group for attempt in self._running)
        busy = {group for group in running if self._finished[group] < COMPILING_CHUNKS}
        return lambda task: (task.chunk.group in busy, task.order)

    def _refill(self) -> bool:
        """Look some way ahead in the plan, and say whether any task is waiting."""
        if self.closed:
            return False
        widest = max((worker.width for worker in self.workers), default=1)
        window = min(4 * self._groups, 64) + 2 * len(self.workers) + (widest - 1) * self._groups
        enough = time.monotonic() + LOOKAHEAD_SECONDS
        while len(self._upcoming) < min(window, MOST_WAITING) and self._horizon == math.inf:
            if self._upcoming and time.monotonic() > enough:
                break
            try:
                task = next(self._plan, None)
            except Exception as error:  # such as a mistake in a late cell
                self._post(error)
                break
            if task is None:
                break
            if self._wanted(task):
                self._upcoming.append(task)
        return bool(self._upcoming)

    def _wanted(self, task: Task) -> bool:
        if task.chunk.group in self._given_up:
            self.dropped.update(task.chunk.cells)
        return task.order < self._horizon and not self.dropped.issuperset(task.chunk.cells)

    def _straggler(self) -> tuple[Task | None, float | None]:
        """A task worth starting a second time, or else how long until there may be one."""
        copies = Counter(attempt.task for attempt in self._running)
        alone = [a for a in self._running if copies[a.task] == 1 and self._wanted(a.task)]
        if not alone:
            return None, None
        oldest = min(alone, key=lambda attempt: attempt.began)
        allowed = max(STRAGGLER_SECONDS, STRAGGLER_FACTOR * max(self._durations, default=10.0))
        wait = oldest.began + allowed - time.monotonic()
        return (oldest.task, None) if wait <= 0 else (None, min(wait, STRAGGLER_SECONDS))

    def _begin(self, attempt: Attempt) -> bool:
        with self._changed:
            attempt.compiling, attempt.began = False, time.monotonic()
            return not attempt.stopped

    def _finish(self, attempt: Attempt, result: ChunkResult | None) -> None:
        with self._changed:
            if attempt not in self._running:
                return
            self._running.remove(attempt)
            if result is None:
                self.events.put(None)
                return
            task = attempt.task
            self._durations.append(seconds := time.monotonic() - attempt.began)
            self._finished[task.chunk.group] += 1
            self._failed_in_a_row[task.chunk.group] = 0
            self._abandon(lambda other: other.task is task)
            if cells := [f.cell for f in result.findings if f.status == self._goal]:
                if self._every_cell:
                    self.dropped.update(cells)
                else:
                    self._horizon = min(self._horizon, task.order)
                self._prune(task.order)
            self._post(Done(task.order, result, seconds * (len(task.parts) or 1)))

    def _fail(self, attempt: Attempt, error: Exception) -> None:
        with self._changed:
            if attempt not in self._running:
                return
            self._running.remove(attempt)
            task = attempt.task
            if self.closed or not self._wanted(task) or any(a.task is task for a in self._running):
                self.events.put(None)
                return
            task.failures += not isinstance(error, LostBlamelessly)
            if task.failures < ATTEMPTS:
                self._upcoming += task.parts or [task]
                self._changed.notify_all()
                return
            group = task.chunk.group
            self._failed_in_a_row[group] += 1
            if self._failed_in_a_row[group] >= FAILED_CHUNKS:
                self._given_up.add(group)
                self._prune(math.inf)
            self._post(Failure(attempt.chunk, error))

    def _post(self, event: Done | Failure | Exception) -> None:
        self._unrecorded += 1
        self.events.put(event)

    def _prune(self, after: float) -> None:
        self._upcoming = [task for task in self._upcoming if self._wanted(task)]
        self._abandon(lambda attempt: attempt.task.order > after and not self._wanted(attempt.task))

    def _abandon(self, unwanted: Callable[[Attempt], bool]) -> None:
        for attempt in [attempt for attempt in self._running if unwanted(attempt)]:
            self._running.remove(attempt)
            self._stop(attempt)
        if self.closed:
            self._changed.notify_all()

    def _stop(self, attempt: Attempt) -> None:
        if not attempt.stopped:
            attempt.stopped = True
            attempt.worker.interrupt(attempt)
