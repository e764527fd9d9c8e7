"""Ending long work early, when its caller wants an answer now."""

from collections.abc import Callable

Stop = Callable[[], bool]  # polled now and then: true once the work should end


class Stopped(Exception):
    """The work ended early, because it was told to stop."""
