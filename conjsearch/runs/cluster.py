"""Ray's workers as the driver sees them: a thread for each, calling it through the relay."""

from __future__ import annotations

import contextlib
import os
import pickle
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from queue import SimpleQueue
from time import monotonic
from typing import Any

from conjsearch import __version__
from conjsearch.runs import janitor
from conjsearch.runs.board import ATTEMPTS, Attempt, Board, LostBlamelessly, WorkerLost
from conjsearch.runs.request import Request
from conjsearch.search.devices import single_threaded_env
from conjsearch.work import ChunkResult, Job
from proofs_check.errors import BadInput

IDLE_SECONDS = 0.25  # a worker silent for longer may have died unnoticed
CLOSING_SECONDS = 0.7  # the janitor goes on by itself if it needs longer


class Cluster:
    """Starts Ray, or joins it, without blocking. `on_failure` hears when no worker can work."""

    def __init__(
        self,
        request: Request,
        board: Board,
        workers: int | None,
        on_ready: Callable[[], None],
        on_failure: Callable[[Exception], None],
    ) -> None:
        self.slots: list[_Slot] = []
        self._request, self._board = request, board
        self._on_ready, self._on_failure = on_ready, on_failure
        self._start_arguments = (
            __version__,
            _worker_environment(request),
            [os.getcwd()] if request.job.gap else [],  # the function's module may be there
            pack(request.job),
            not request.budget.all,
        )
        self._over = False
        self._sending = threading.Lock()

        ours, theirs = socket.socketpair()
        for end in (ours, theirs):
            end.setblocking(True)  # whatever the caller's default timeout
        with theirs:
            self._janitor = janitor.start(
                "conjsearch.runs.relay",
                [str(theirs.fileno())],
                stdout=subprocess.DEVNULL,
                stderr=None if sys.flags.dev_mode else subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )
        self._relay = Connection(ours.detach())
        self.send(request.address, workers, request.job.device == "gpu")
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, *message: Any) -> None:
        with self._sending, contextlib.suppress(OSError):  # the listener reports a dead relay
            self._relay.send(message)

    def close(self) -> None:
        self._over = True
        assert self._janitor.stdin
        self._janitor.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._janitor.wait(CLOSING_SECONDS)

    def _listen(self) -> None:
        reason = "its process ended"
        with contextlib.suppress(EOFError, OSError):
            while (message := self._relay.recv())[0] != "failed":
                kind, slot, content = message
                if kind == "workers":
                    self._grow(content)
                else:
                    self.slots[slot].answers.put(WorkerLost(content) if kind == "lost" else content)
            reason = message[2]
        self._give_up(RuntimeError(f"Ray stopped working: {reason}"))
        for each in self.slots:
            each.answers.put(WorkerLost(reason))
        with self._sending:
            self._relay.close()

    def _grow(self, count: int) -> None:
        if not count and not self.slots:
            unit = self._request.job.device.upper()
            advice = "Start a node that has one, or give --workers N to wait for N of them."
            self._give_up(
                BadInput(f"the cluster at {self._request.address} has no {unit}. {advice}")
            )
        while len(self.slots) < count:
            self.slots.append(slot := _Slot(len(self.slots), self))
            threading.Thread(target=self._keep_filled, args=(slot,), daemon=True).start()

    def _keep_filled(self, slot: _Slot) -> None:
        """Replace a worker whenever it dies. On a lost node that waits for room elsewhere."""
        failures = 0
        while not (self._over or self._board.closed):
            try:
                slot.call("start", *self._start_arguments)
            except Exception as error:
                failures += 1
                if failures < ATTEMPTS:
                    continue
                slot.retired = True
                if all(each.retired for each in self.slots):
                    advice = "Each node needs this release of conjsearch, on the same Python"
                    self._give_up(RuntimeError(f"Ray's workers cannot start. {advice}: {error}"))
                return
            failures, slot.compiled = 0, set()
            self._on_ready()
            self._board.serve(slot)

    def _give_up(self, error: Exception) -> None:
        if not self._over:
            self._over = True
            self._on_failure(error)


class _Slot:
    """The place of one worker, which has one call in flight."""

    remote = True
    width = 1

    def __init__(self, number: int, cluster: Cluster) -> None:
        self.retired = False
        self.compiled: set[int] = set()
        self.answers: SimpleQueue[bytes | WorkerLost] = SimpleQueue()
        self.busy_seconds = self.serving_seconds = 0.0
        self._number, self._cluster = number, cluster
        self._prepared: set[int] = set()
        self._ticket = 0
        self._last_answer = monotonic()

    def call(self, method: str, *arguments: Any) -> Any:
        self._cluster.send(self._number, method, arguments)
        answer = self.answers.get()
        if isinstance(answer, WorkerLost):
            raise answer
        value, seconds = pickle.loads(answer)
        now = monotonic()
        if method == "start":
            self._prepared.clear()
        else:
            self.busy_seconds += seconds
            self.serving_seconds += now - self._last_answer
        self._last_answer = now
        if isinstance(value, Exception):
            raise value
        return value

    def prepare(self, group: int) -> None:
        self._ticket += 1
        if monotonic() - self._last_answer > IDLE_SECONDS:
            try:
                self.call("ping")
            except WorkerLost as error:
                raise LostBlamelessly(str(error)) from error
        if group not in self._prepared:
            self.call("prepare", group)
            self._prepared.add(group)

    def run(self, attempt: Attempt) -> ChunkResult | None:
        return self.call("run", self._ticket, pickle.dumps(attempt.chunk))

    def interrupt(self, attempt: Attempt) -> None:
        self._cluster.send(self._number, "stop", (self._ticket,))


def pack(job: Job) -> bytes:
    if job.gap is None:
        return pickle.dumps(job)
    import cloudpickle  # it can send a function that the workers could not import

    try:
        return cloudpickle.dumps(job)
    except Exception as error:
        raise BadInput(
            f"the function cannot be sent to Ray's workers ({error}). "
            "Leave out workers= and address=."
        ) from error


def _worker_environment(request: Request) -> dict[str, str]:
    environment = single_threaded_env()
    if request.job.device == "cpu":
        environment["JAX_PLATFORMS"] = "cpu"
    else:
        environment["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # the driver may hold some memory
    if not request.address:
        environment["HOME"] = os.path.expanduser("~")
    return environment
