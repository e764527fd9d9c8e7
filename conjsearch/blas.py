"""BLAS's threads spin as they wait for each other, which is ruinous on a busy machine."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_changing = threading.Lock()
_limits = ExitStack()
_holders = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For the libraries loaded so far. Their settings come back when the last such block ends."""
    global _holders
    with _changing:
        libraries = _libraries("scipy.linalg" in sys.modules)
        _limits.enter_context(libraries.limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _changing:
            _holders -= 1
            if not _holders:
                _limits.close()


@cache
def _libraries(with_scipy: bool) -> Any:
    """SciPy brings a BLAS of its own, so they are listed again after it."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
