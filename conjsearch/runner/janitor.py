"""A process that clears Ray's processes and files away, however the one that wanted them ends."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from conjsearch.devices import single_threaded_env

LONGEST_FOLDER = 40  # bytes: Ray's sockets lie deep inside it, and their paths are limited


def start(module: str, arguments: Iterable[str], **options: Any) -> subprocess.Popen[bytes]:
    """Run a module that calls `supervise`. Closing its standard input ends it."""
    imports = {"PYTHONPATH": os.pathsep.join(_import_path()), "PYTHONSAFEPATH": "1"}
    return subprocess.Popen(
        [sys.executable, "-m", module, *arguments],
        env=os.environ | single_threaded_env() | imports,
        stdin=subprocess.PIPE,
        start_new_session=True,  # Ctrl-C is the caller's to handle
        **options,
    )


def _import_path() -> list[str]:
    """Ray's processes have another home, and must still import what this process does.

    A notebook has "" on its path, which would let any file in the working directory pass for a
    module that this process has already loaded.
    """
    ours = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    return [os.path.abspath(entry) for entry in sys.path if entry or os.getcwd() == ours]


def supervise(work: Callable[[Path], None], its_own: int) -> None:
    """Do the work in a process group with a private folder, until standard input closes.

    Only that group keeps the descriptor `its_own`, so its other end tells when the work has died.
    """
    parent = tempfile.gettempdir()
    short = len(os.fsencode(parent)) + len("/conjsearch-12345678") <= LONGEST_FOLDER
    folder = Path(tempfile.mkdtemp(prefix="conjsearch-", dir=parent if short else "/tmp"))
    if (group := os.fork()) == 0:
        os.setpgid(0, 0)
        try:
            work(folder)
        finally:
            os._exit(1)
    os.close(its_own)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    with contextlib.suppress(OSError):
        os.setpgid(group, group)
    sys.stdin.buffer.read()
    with contextlib.suppress(OSError):
        os.killpg(group, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):  # the caller may have had SIGCHLD ignored
        os.waitpid(group, 0)
    for _ in range(20):  # a dying process may write one more log
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            return
        time.sleep(0.05)
