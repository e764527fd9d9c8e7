"""Ray's workers as the driver sees them: a thread for each, calling it through the relay."""

import contextlib
import json
import os
import pickle
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from queue import SimpleQueue
from time import monotonic
from typing import Any, NamedTuple

import cloudpickle

from conjsearch import __version__
from conjsearch.devices import Device, single_threaded_env
from conjsearch.runner import janitor
from conjsearch.runner.hardware import Hardware
from conjsearch.runner.scheduler import (
    ATTEMPTS,
    LostBlamelessly,
    Scheduler,
    Ticket,
    Worker,
    WorkerLost,
)
from conjsearch.runner.task import Task
from proofs_check.errors import BadInput

IDLE_SECONDS = 0.25  # a worker silent for longer may have died unnoticed
CLOSING_SECONDS = 0.7  # the janitor goes on by itself if it needs longer


class Assignment(NamedTuple):
    scheduler: Scheduler
    arguments: tuple[Any, ...]  # of `Actor.load`


def assignment_of(task: Task, scheduler: Scheduler, hardware: Hardware) -> Assignment:
    try:
        # cloudpickle can send a function that has no module.
        load = cloudpickle.dumps(partial(task.load, hardware.device))
    except Exception as error:
        raise BadInput(
            f"the function cannot be sent to Ray's workers ({error}). "
            "Leave out workers= and address=."
        ) from error
    environment = single_threaded_env()
    if hardware.device is Device.CPU:
        environment["JAX_PLATFORMS"] = "cpu"
    else:
        environment["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # the driver may hold some memory
    if not hardware.address:
        environment["HOME"] = os.path.expanduser("~")
    return Assignment(scheduler, (__version__, environment, list(task.import_path), load))


class Cluster:
    """Starts Ray, or joins it, without blocking.

    `on_ready` hears when a worker can begin on a scheduler, and `on_failure` when none can work.
    """

    def __init__(
        self,
        hardware: Hardware,
        workers: int | None,
        on_ready: Callable[[Scheduler], None],
        on_failure: Callable[[Exception], None],
    ) -> None:
        self.workers: list[_RayWorker] = []
        self._hardware, self._on_ready, self._on_failure = hardware, on_ready, on_failure
        self._assignment: Assignment | None = None
        self._over = False
        self._assigned = threading.Condition()
        self._sending = threading.Lock()

        ours, theirs = socket.socketpair()
        for end in (ours, theirs):
            end.setblocking(True)  # whatever the caller's default timeout
        with theirs:
            self._janitor = janitor.start(
                "conjsearch.runner.relay",
                [json.dumps([theirs.fileno(), hardware.address, workers, hardware.device])],
                stdout=subprocess.DEVNULL,
                stderr=None if sys.flags.dev_mode else subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )
        self._relay = Connection(ours.detach())
        threading.Thread(target=self._listen, daemon=True).start()

    def assign(self, assignment: Assignment) -> None:
        """Each worker turns to this task as soon as it has left the last."""
        with self._assigned:
            self._assignment = assignment
            self._assigned.notify_all()

    def _send(self, *message: Any) -> None:
        with self._sending, contextlib.suppress(OSError):  # the listener reports a dead relay
            self._relay.send(message)

    def close(self) -> None:
        self._end()
        assert self._janitor.stdin
        self._janitor.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._janitor.wait(CLOSING_SECONDS)

    def _listen(self) -> None:
        reason = "its process ended"
        with contextlib.suppress(EOFError, OSError):
            while (message := self._relay.recv())[0] != "failed":
                kind, number, content = message
                if kind == "workers":
                    self._grow(content)
                else:
                    answer = WorkerLost(content) if kind == "lost" else content
                    self.workers[number].answers.put(answer)
            reason = message[2]
        self._give_up(RuntimeError(f"Ray stopped working: {reason}"))
        for worker in self.workers:
            worker.answers.put(WorkerLost(reason))
        with self._sending:
            self._relay.close()

    def _grow(self, count: int) -> None:
        if not count and not self.workers:
            address, unit = self._hardware.address, self._hardware.device.upper()
            advice = "Start a node that has one, or give --workers N to wait for N of them."
            self._give_up(BadInput(f"the cluster at {address} has no {unit}. {advice}"))
        while len(self.workers) < count:
            self.workers.append(worker := _RayWorker(len(self.workers), self._send))
            threading.Thread(target=self._keep_busy, args=(worker,), daemon=True).start()

    def _keep_busy(self, worker: "_RayWorker") -> None:
        """Loading replaces a worker that has died. On a lost node that waits for room elsewhere."""
        failures = 0
        while assignment := self._next_assignment():
            try:
                worker.load(assignment.arguments)
            except Exception as error:
                failures += 1
                if failures < ATTEMPTS:
                    continue
                worker.retired = True
                if all(each.retired for each in self.workers):
                    advice = "Each node needs this release of conjsearch, on the same Python"
                    self._give_up(RuntimeError(f"Ray's workers cannot start. {advice}: {error}"))
                return
            failures = 0
            self._on_ready(assignment.scheduler)
            assignment.scheduler.serve(worker)

    def _next_assignment(self) -> Assignment | None:
        with self._assigned:
            while not self._over:
                if self._assignment and not self._assignment.scheduler.is_stopped:
                    return self._assignment
                self._assigned.wait()
        return None

    def _end(self) -> bool:
        """Whether it was still going."""
        with self._assigned:
            was_over, self._over = self._over, True
            self._assigned.notify_all()
        return not was_over

    def _give_up(self, error: Exception) -> None:
        if self._end():
            self._on_failure(error)


class _RayWorker(Worker):
    """It has one call in flight."""

    remote = True

    def __init__(self, number: int, send: Callable[..., None]) -> None:
        self.answers: SimpleQueue[bytes | WorkerLost] = SimpleQueue()
        self.busy_seconds = self.serving_seconds = 0.0
        self._number, self._send = number, send
        self._prepared: set[int] = set()
        self._turn = 0  # counts its chunks, so that a late stop cannot hit the next
        self._last_answer = monotonic()

    def load(self, arguments: tuple[Any, ...]) -> None:
        self._prepared.clear()
        self._call("load", *arguments)

    def prepare(self, group: int) -> None:
        self._turn += 1
        if monotonic() - self._last_answer > IDLE_SECONDS:
            try:
                self._call("ping")
            except WorkerLost as error:
                raise LostBlamelessly(str(error)) from error
        if group not in self._prepared:
            self._call("prepare", group)
            self._prepared.add(group)

    def run(self, ticket: Ticket) -> Any:
        return self._call("run", self._turn, pickle.dumps(ticket.chunk))

    def interrupt(self) -> None:
        self._send(self._number, "stop", (self._turn,))

    def _call(self, method: str, *arguments: Any) -> Any:
        self._send(self._number, method, arguments)
        answer = self.answers.get()
        if isinstance(answer, WorkerLost):
            raise answer
        value, seconds = pickle.loads(answer)
        now = monotonic()
        if method != "load":
            self.busy_seconds += seconds
            self.serving_seconds += now - self._last_answer
        self._last_answer = now
        if isinstance(value, Exception):
            raise value
        return value
