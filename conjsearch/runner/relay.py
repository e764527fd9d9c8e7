"""The process that talks to Ray for a pool of workers.

Ray lives apart from the driver because it must be imported in a prepared environment, takes over
signals, and cannot be interrupted while it starts. Its one argument is `_Relay`'s, as a JSON list.
"""

import contextlib
import json
import sys
import threading
import time
from concurrent.futures import Future
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from conjsearch.runner import janitor, ray_setup
from conjsearch.runner.actor import Actor

CENSUS_SECONDS = 2.0  # between looks for nodes that have joined


class _Relay:
    """Passes on (worker, method, arguments), and answers (kind, worker, content)."""

    def __init__(self, descriptor: int, address: str | None, workers: int | None, device: str):
        self._driver, self._address = Connection(descriptor), address
        self._gpus = int(device == "gpu")  # for each worker
        self._workers = workers  # None: one for each core, or GPU, of the cluster
        self._sending = threading.Lock()
        self._actors: dict[int, Any] = {}

    def serve(self, folder: Path) -> None:
        workers = self._workers or 1
        try:
            if self._address:
                ray = ray_setup.join(self._address)
            else:
                ray = ray_setup.start_private(folder, workers, workers * self._gpus)
            threading.Thread(target=self._count_workers, args=(ray,), daemon=True).start()
            self._pass_calls(ray)
        except Exception as error:
            self._send("failed", 0, f"{type(error).__name__}: {error}")

    def _count_workers(self, ray: Any) -> None:
        resource = "GPU" if self._gpus else "CPU"
        while not self._workers:
            self._send("workers", 0, int(ray.cluster_resources().get(resource, 0)))
            time.sleep(CENSUS_SECONDS)
        self._send("workers", 0, self._workers)

    def _pass_calls(self, ray: Any) -> None:
        remote = ray.remote(num_cpus=1, num_gpus=self._gpus, max_concurrency=2)(Actor)
        while True:
            worker, method, arguments = self._driver.recv()
            if method == "load" and worker not in self._actors:
                self._actors[worker] = remote.remote()
            actor = self._actors.get(worker)
            if actor is None:  # a stop, for one that has been lost
                continue
            reference = getattr(actor, method).remote(*arguments)
            if method != "stop":
                reference.future().add_done_callback(partial(self._answer, worker, reference))

    def _answer(self, worker: int, _reference: Any, future: Future[bytes]) -> None:
        # Ray keeps a result only while its reference is held.
        if error := future.exception():
            del self._actors[worker]  # Ray ends an actor once nothing refers to it
            self._send("lost", worker, str(error))
        else:
            self._send("answer", worker, future.result())

    def _send(self, kind: str, worker: int, content: Any) -> None:
        with self._sending, contextlib.suppress(OSError):
            self._driver.send((kind, worker, content))


if __name__ == "__main__":
    order = json.loads(sys.argv[1])
    janitor.supervise(lambda folder: _Relay(*order).serve(folder), its_own=order[0])
