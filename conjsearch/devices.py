"""What hardware there is, found without importing JAX where that can be avoided."""

import contextlib
import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path

from conjsearch.outcomes import PlainEnum
from proofs_check.errors import BadInput

_FORKED_WITHOUT_EXEC = 0x40  # among the flags in /proc/self/stat
_jax_user: int | None = None  # the process that has hunted, which a forked child remembers


class Device(PlainEnum):
    CPU = "cpu"
    GPU = "gpu"


def claim_jax() -> None:
    """Call this before using JAX, which would wait for ever for threads that a fork has lost."""
    global _jax_user
    if _jax_user != os.getpid() and (_jax_user or _lost_jax_threads()):
        raise BadInput(
            "JAX cannot run in a process that was forked after its parent had used JAX, as any "
            "hunt does. Start the processes afresh, with "
            "multiprocessing.get_context('spawn').Pool(), or ProcessPoolExecutor's mp_context."
        )
    _jax_user = os.getpid()


def _lost_jax_threads() -> bool:
    """The parent may never have imported conjsearch, so no hook of ours can have seen the fork."""
    if not getattr(sys.modules.get("jax._src.xla_bridge"), "_backends", None):
        return False
    try:
        flags = int(Path("/proc/self/stat").read_text().rpartition(")")[2].split()[6])
    except OSError:
        return False
    for thread in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):
            if re.search("xla|cuda", (thread / "comm").read_text(), re.IGNORECASE):
                return False
    return bool(flags & _FORKED_WITHOUT_EXEC)


def may_have_gpu() -> bool:
    return find_spec("jax_plugins") is not None


def gpu_count() -> int:
    """This makes JAX take hold of them."""
    if not may_have_gpu():
        return 0
    import jax

    try:
        return len(jax.devices("gpu"))
    except RuntimeError:
        return 0


def single_threaded_env() -> dict[str, str]:
    """For a process that runs chunks side by side, where libraries' own threads only compete.

    It carries this process's compiler flags, so that a worker rounds exactly as its driver does.
    """
    threads = dict.fromkeys(("PJRT_NPROC", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")
    return threads | {"XLA_FLAGS": os.environ.get("XLA_FLAGS", "")}


def own_process_env() -> dict[str, str]:
    """For a process that is ours to configure, before it loads NumPy or JAX."""
    environment = single_threaded_env()
    if "xla_backend_extra_options" not in environment["XLA_FLAGS"]:
        # XLA's older emitters compile in half the time. JAX 0.11 offers them only process-wide.
        flag = "--xla_backend_extra_options=xla_cpu_disable_new_fusion_emitters"
        environment["XLA_FLAGS"] = f"{environment['XLA_FLAGS']} {flag}".strip()
    return environment
