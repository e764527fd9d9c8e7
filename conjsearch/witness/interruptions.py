"""The ways in which work on a witness ends early."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from conjsearch.stopping import Stopped

log = logging.getLogger("conjsearch.witness")


class TooLong(Exception):
    """The exact point would have more digits than can be checked or stored."""


@contextmanager
def surviving(task: str) -> Iterator[None]:
    """Leave the block on a stop or a failure, so that neither costs what has been found.

    A failure is a bug all the same: it is logged, and the tests fail on any that is.
    """
    try:
        yield
    except Stopped:
        pass
    except Exception:
        log.info("%s failed", task, exc_info=True)
