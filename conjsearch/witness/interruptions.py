"""Keeping what has been found when work on a witness ends early."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from conjsearch.stopping import Stopped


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
        logging.getLogger("conjsearch.witness").info("%s failed", task, exc_info=True)
