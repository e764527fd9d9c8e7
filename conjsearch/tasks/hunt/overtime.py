"""Exact checks may go on for a moment after a stop, and are then left behind."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from time import monotonic
from typing import TypeVar

from conjsearch.stopping import Stop

FINISHING_SECONDS = 0.5  # after a stop, a check may go on so long...
_ABANDONING_SECONDS = 0.7  # ...and so much later it is left behind unfinished

Verdict = TypeVar("Verdict")


class Overtime:
    """Of one chunk's checks."""

    def __init__(self, stop: Stop) -> None:
        self._stop, self._stopped_at = stop, math.inf

    def is_over(self, extra_seconds: float = 0) -> bool:
        if self._stop():
            self._stopped_at = min(self._stopped_at, monotonic())
        return monotonic() - self._stopped_at >= FINISHING_SECONDS + extra_seconds

    def unless_abandoned(self, work: Callable[[], Verdict]) -> Verdict | None:
        """The result of work on a thread of its own, or None if that is left behind."""
        result: Future[Verdict] = Future()

        def run() -> None:
            try:
                result.set_result(work())
            except BaseException as error:
                result.set_exception(error)

        threading.Thread(target=run, name="conjsearch check", daemon=True).start()
        while wait([result], timeout=0.05).not_done:
            if self.is_over(_ABANDONING_SECONDS):
                return None
        return result.result()
