"""Sharing work among cores with our own threads, in place of BLAS's."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from conjsearch.machine import usable_cores


@contextmanager
def own_threads() -> Iterator[ThreadPoolExecutor]:
    """BLAS's threads spin as they wait for each other, which is ruinous on a busy machine."""
    with _libraries("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas"):
        pool = ThreadPoolExecutor(usable_cores())
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


@cache
def _libraries(with_scipy: bool) -> Any:
    """Those loaded so far. SciPy brings a BLAS of its own, so they are listed again after it."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
