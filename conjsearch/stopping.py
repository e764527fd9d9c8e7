"""Ending long work early, when its caller wants an answer now."""

from collections.abc import Callable
from time import monotonic

Stop = Callable[[], bool]  # polled now and then: true once the work should end


class Stopped(Exception):
    """The work ended early, because it was told to stop."""


class Grace:
    """The time that has passed since a stop, for work that is worth finishing."""

    def __init__(self, stop: Stop) -> None:
        self.stop = stop
        self._noticed_at: float | None = None

    def has_run_for(self, seconds: float) -> bool:
        if self._noticed_at is None and self.stop():
            self._noticed_at = monotonic()
        return self._noticed_at is not None and monotonic() - self._noticed_at >= seconds
