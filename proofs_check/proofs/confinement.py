"""Limits of time and memory. They bind a process, since FLINT aborts and cannot be interrupted."""

import json
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from resource import RLIMIT_AS, RLIMIT_CORE, setrlimit
from typing import Any

MAX_BYTES = 3_500_000_000


def confine(seconds: float) -> None:
    """From now on this process is silent, and dies if it takes too much."""
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    for kind, most in ((RLIMIT_CORE, 0), (RLIMIT_AS, MAX_BYTES)):
        with suppress(ValueError):  # it is lower already
            setrlimit(kind, (most, most))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, min(max(seconds, 1e-3), 1e8))


def confined(work: Callable[[], Any], seconds: float) -> Any:
    """The JSON value that the work returns in a confined child, or None if it does not return."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            confine(seconds)
            with open(writing, "w") as pipe:
                pipe.write(json.dumps(work()))
        finally:
            os._exit(0)
    os.close(writing)
    try:
        with open(reading) as pipe, suppress(ValueError):
            return json.load(pipe)
    finally:
        with suppress(OSError):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
