"""A hunt beside the provers, which ends at the first answer from either."""

import signal
import threading
from collections.abc import Callable, Container, Iterable
from functools import partial
from typing import Any

from conjsearch.outcomes import Ending, Status
from conjsearch.runner.hardware import Hardware
from conjsearch.runner.worker_pool import WorkerPool
from conjsearch.tasks.hunt.request import HuntRequest
from conjsearch.tasks.hunt.task import Hunt, run_hunt
from conjsearch.tasks.prove.result import ProofResult
from conjsearch.tasks.prove.task import ProofSearch


class ProofListener(threading.Thread):
    """Closes each cell to the hunt as it is proved."""

    def __init__(self, search: ProofSearch) -> None:
        super().__init__(name="conjsearch", daemon=True)
        self.search, self.is_wanted = search, True
        self.close: Callable[[Iterable[int]], None] = lambda cells: None
        self.error: Exception | None = None

    def run(self) -> None:
        team, closed = self.search.team, frozenset[int]()
        try:
            while self.is_wanted:
                if (proved := team.headway.proved) != closed:
                    self.close(closed := proved)
                if team.is_over:
                    return
                team.listen(0.02)
        except Exception as error:  # the hunt may still answer
            self.error = error


class HuntBesideProvers(Hunt):
    def __init__(self, listener: ProofListener, request: HuntRequest, *arguments: Any) -> None:
        super().__init__(request, *arguments)
        self._listener, self._headway = listener, listener.search.headway

    def begin(self, close: Callable[[Iterable[int]], None]) -> None:
        self._listener.close = close
        self._listener.start()

    @property
    def is_settled(self) -> bool:
        refuted = self._findings.paths[Status.CERTIFIED]
        return super().is_settled or len(self._headway.proved.union(refuted)) == self.cells

    def tick(self, closed: Container[int], workers: int) -> float | None:
        self._listener.search.save()
        return super().tick(closed, workers)


def hunt_and_prove(
    search: ProofSearch, request: HuntRequest, hardware: Hardware, began: float, progress: bool
) -> tuple[ProofResult, signal.Signals | None]:
    """The result, and the signal that cut the work short if one did."""
    listener = ProofListener(search)
    try:
        with WorkerPool(hardware) as pool:
            kind = partial(HuntBesideProvers, listener)
            hunt, received = run_hunt(request, pool, began, progress, kind)
    finally:
        listener.is_wanted = False
        if listener.ident:
            listener.join()
    if listener.error and not hunt.certificates:
        raise listener.error
    is_answered = hunt.ended is Ending.FOUND
    return search.conclude(hunt, wait=not (is_answered or received)), received
