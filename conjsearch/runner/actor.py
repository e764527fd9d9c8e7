"""What runs in a Ray worker. Everything crosses as bytes, so the relay needs none of our types."""

import os
import pickle
import sys
import time
from collections.abc import Callable
from typing import Any

from conjsearch import __version__
from proofs_check.errors import BadInput


class Actor:
    """`stop` is called on a second thread while `run` is busy."""

    def __init__(self) -> None:
        self._stopped = -1

    def load(self, version: str, environment: dict, path: list[str], load: bytes) -> bytes:
        """Turn to a task. `load` is a pickled function that makes its executor."""

        def make_executor() -> None:
            if version != __version__:
                raise BadInput(
                    f"every node needs conjsearch {version}, and {os.uname().nodename} has "
                    f"{__version__}. Install the same release everywhere."
                )
            os.environ.update(environment)  # JAX reads it as it loads
            sys.path += [folder for folder in path if folder not in sys.path]
            self._executor = pickle.loads(load)()

        return _answer(make_executor)

    def ping(self) -> bytes:
        return _answer(lambda: None)

    def prepare(self, group: int) -> bytes:
        return _answer(lambda: self._executor.prepare(group))

    def run(self, turn: int, chunk: bytes) -> bytes:
        return _answer(
            lambda: self._executor.run(pickle.loads(chunk), lambda: self._stopped >= turn)
        )

    def stop(self, turn: int) -> None:
        self._stopped = max(self._stopped, turn)


def _answer(compute: Callable[[], Any]) -> bytes:
    """The value or the error, and the seconds that it took."""
    began, value = time.monotonic(), None
    try:
        value = compute()
    except BadInput as error:
        value = BadInput(str(error))
    except Exception as error:
        value = RuntimeError(f"{type(error).__name__}: {error}")  # not every error pickles
    return pickle.dumps((value, time.monotonic() - began))
