"""Who runs which chunk of one task. Each worker has a thread that takes chunks from here."""

from __future__ import annotations

import math
import threading
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from queue import SimpleQueue
from typing import Any

from conjsearch.chunks import Chunk
from conjsearch.runner.task import Done, Task
from proofs_check.errors import BadInput

ATTEMPTS = 3  # at a chunk, before it is recorded as failed
FAILED_CHUNKS = 3  # in a row, before their group is given up
COMPILING_CHUNKS = 3  # any of a group's first few may compile: a quick build, then a better one
LOOKAHEAD_SECONDS = 0.02  # the plan of a large grid writes cells out, and workers wait for it
MOST_WAITING = 4096  # chunks


@dataclass(eq=False)
class Ticket:
    """A chunk on its way to a result."""

    order: int  # in the plan
    chunk: Chunk
    failures: int = 0
    parts: tuple[Ticket, ...] = ()  # if it was joined from several, for a wide worker


@dataclass(eq=False)
class Attempt:
    ticket: Ticket
    chunk: Chunk  # the ticket's, less the cells that have been closed
    worker: Worker
    began: float | None = None  # None while the worker prepares
    stopped: bool = False


@dataclass(frozen=True)
class Failure:
    chunk: Chunk
    error: Exception


class WorkerLost(RuntimeError):
    """The worker's process or machine died."""


class LostBlamelessly(WorkerLost):
    """The chunk is not to blame, as when the worker had died before it was given it."""


class Worker(ABC):
    remote = False  # if so, it shares no compiled code with the others
    retired = False
    width = 1  # how many of the plan's chunks it can run as one

    @abstractmethod
    def prepare(self, group: int) -> None: ...

    @abstractmethod
    def run(self, attempt: Attempt) -> Any: ...

    def interrupt(self) -> None:  # noqa: B027
        """Pass the stop on. A worker in this process needs none: it polls `Attempt.stopped`."""


class Scheduler:
    """Hands out a task's plan, and posts each `Done`, `Failure` or fatal error to `events`."""

    def __init__(self, task: Task) -> None:
        self.events: SimpleQueue[Done | Failure | Exception | None] = SimpleQueue()
        self.is_stopped = False
        self._task = task
        # For each closed cell, the order after which chunks leave it out.
        self._closed: dict[int, float] = dict.fromkeys(task.closed_at_first, -math.inf)
        self._plan = enumerate(task.plan(self.closed))
        self._changed = threading.Condition()
        self._workers: dict[Worker, set[int]] = {}  # with the groups that a remote one has had
        self._upcoming: list[Ticket] = []
        self._running: list[Attempt] = []
        self._unrecorded = 0
        self._holders: Counter[int] = Counter()  # the rest are by group too
        self._finished: Counter[int] = Counter()
        self._failed_in_a_row: Counter[int] = Counter()

    @property
    def closed(self) -> Collection[int]:
        """A live view of the cells that need no more work."""
        return self._closed.keys()

    def serve(self, worker: Worker) -> None:
        """Keep one worker busy until the stop, or until it retires or is lost."""
        with self._changed:
            self._workers[worker] = set()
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
                self._holders.subtract(self._workers.pop(worker))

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
            return sum(worker.width for worker in self._workers)

    @property
    def active_groups(self) -> set[int]:
        """Those with work in hand or soon to come."""
        with self._changed:
            tickets = [*self._upcoming, *(attempt.ticket for attempt in self._running)]
            return {ticket.chunk.group for ticket in tickets}

    def has_tried(self, group: int) -> bool:
        return self._finished[group] > 0

    def stop(self) -> None:
        """End all work. Chunks that are under way may still report what they have."""
        with self._changed:
            self.is_stopped = True
            self._abandon(lambda attempt: attempt.began is None)
            for attempt in self._running:
                _interrupt(attempt)
            self._changed.notify_all()

    def _take(self, worker: Worker) -> Attempt | None:
        with self._changed:
            while not (self.is_stopped or worker.retired):
                # Results wait in memory, so workers may not run far ahead of the disk.
                if self._unrecorded > 2 * len(self._workers) + 8 or not self._refill():
                    self._changed.wait()
                    continue
                ticket = min(self._upcoming, key=self._preference(worker))
                ticket = self._withdraw(ticket, worker.width)
                if worker.remote and ticket.chunk.group not in self._workers[worker]:
                    self._workers[worker].add(ticket.chunk.group)
                    self._holders[ticket.chunk.group] += 1
                chunk = replace(ticket.chunk, cells=self._open_cells(ticket))
                self._running.append(attempt := Attempt(ticket, chunk, worker))
                return attempt
            self._changed.notify()  # in case this thread was woken to do something
        return None

    def _withdraw(self, first: Ticket, width: int) -> Ticket:
        """Take a waiting ticket, joined with those that carry on in the same cells."""
        parts, chunk = [first], first.chunk
        for ticket in self._upcoming:
            if len(parts) == width:
                break
            if longer := chunk.extended_by(ticket.chunk):
                parts.append(ticket)
                chunk = longer
        for ticket in parts:
            self._upcoming.remove(ticket)
        return Ticket(first.order, chunk, parts=tuple(parts)) if len(parts) > 1 else first

    def _preference(self, worker: Worker) -> Callable[[Ticket], tuple[int, int]]:
        if worker.remote:
            # A group that this worker has, or else the one that the fewest others have.
            cost = {group: 1 + count for group, count in self._holders.items()}
            cost |= dict.fromkeys(self._workers[worker], 0)
            return lambda ticket: (cost.get(ticket.chunk.group, 1), ticket.order)
        # Threads share their compiled code, and only waiting for another's compilation is waste.
        running = (attempt.chunk.group for attempt in self._running)
        busy = {group for group in running if self._finished[group] < COMPILING_CHUNKS}
        return lambda ticket: (ticket.chunk.group in busy, ticket.order)

    def _refill(self) -> bool:
        """Look some way ahead in the plan, and say whether any ticket is waiting."""
        if self.is_stopped:
            return False
        groups, widest = self._task.groups, max((w.width for w in self._workers), default=1)
        window = min(4 * groups, 64) + 2 * len(self._workers) + (widest - 1) * groups
        enough = time.monotonic() + LOOKAHEAD_SECONDS
        while len(self._upcoming) < min(window, MOST_WAITING):
            is_slow = self._upcoming and time.monotonic() > enough
            if is_slow or len(self._closed) == self._task.cells:
                break
            try:
                ticket = Ticket(*next(self._plan))
            except StopIteration:
                break
            except Exception as error:  # such as a mistake in a late cell
                self._post(error)
                break
            if self._is_wanted(ticket):
                self._upcoming.append(ticket)
        return bool(self._upcoming)

    def _open_cells(self, ticket: Ticket) -> tuple[int, ...]:
        order = ticket.order
        return tuple(cell for cell in ticket.chunk.cells if order <= self._closed.get(cell, order))

    def _is_wanted(self, ticket: Ticket) -> bool:
        if self._failed_in_a_row[ticket.chunk.group] >= FAILED_CHUNKS:
            self._closed |= dict.fromkeys(ticket.chunk.cells, -math.inf)
        return bool(self._open_cells(ticket))

    def _begin(self, attempt: Attempt) -> bool:
        with self._changed:
            attempt.began = time.monotonic()
            return not attempt.stopped

    def _finish(self, attempt: Attempt, product: Any) -> None:
        with self._changed:
            if attempt not in self._running:
                return
            self._running.remove(attempt)
            if product is None or attempt.began is None:
                self.events.put(None)
                return
            ticket, seconds = attempt.ticket, time.monotonic() - attempt.began
            self._finished[ticket.chunk.group] += 1
            self._failed_in_a_row[ticket.chunk.group] = 0
            self._close(self._task.closes(product), ticket.order)
            self._post(Done(ticket.order, product, seconds * (len(ticket.parts) or 1)))

    def _fail(self, attempt: Attempt, error: Exception) -> None:
        with self._changed:
            if attempt not in self._running:
                return
            self._running.remove(attempt)
            ticket = attempt.ticket
            if self.is_stopped or not self._is_wanted(ticket):
                self.events.put(None)
                return
            ticket.failures += not isinstance(error, LostBlamelessly)
            if ticket.failures < ATTEMPTS:
                self._upcoming += filter(self._is_wanted, ticket.parts or [ticket])
                self._changed.notify_all()
                return
            self._failed_in_a_row[ticket.chunk.group] += 1
            self._upcoming = list(filter(self._is_wanted, self._upcoming))
            self._post(Failure(attempt.chunk, error))

    def _post(self, event: Done | Failure | Exception) -> None:
        self._unrecorded += 1
        self.events.put(event)

    def _close(self, cells: Iterable[int], order: int) -> None:
        if closing := {cell: min(order, self._closed.get(cell, order)) for cell in cells}:
            self._closed |= closing
            self._upcoming = list(filter(self._is_wanted, self._upcoming))
            self._abandon(lambda attempt: not self._open_cells(attempt.ticket))

    def _abandon(self, unwanted: Callable[[Attempt], bool]) -> None:
        for attempt in [attempt for attempt in self._running if unwanted(attempt)]:
            self._running.remove(attempt)
            _interrupt(attempt)


def _interrupt(attempt: Attempt) -> None:
    if not attempt.stopped:
        attempt.stopped = True
        attempt.worker.interrupt()
