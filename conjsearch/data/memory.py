"""How much memory a job may take."""

import contextlib
import re
from pathlib import Path

from conjsearch.machine import usable_memory
from proofs_check.errors import BadInput

_TRIVIAL = 1 << 26


def available() -> float:
    """In bytes, with a margin: the least of what the machine has free and a container allows."""
    limits = [usable_memory()]
    for name, pattern, unit in (
        ("/proc/meminfo", r"MemAvailable:\s+(\d+)", 1024),
        ("/proc/self/limits", r"Max address space\s+(\d+)", 1),
    ):
        with contextlib.suppress(OSError):
            limits += [int(n) * unit for n in re.findall(pattern, Path(name).read_text())]
    return 0.85 * min(limits)


def fits(floats: int) -> bool:
    return 8 * floats < _TRIVIAL or 8 * floats <= available()


def require_square(size: int, copies: int, job: str, advice: str) -> None:
    """Refuse a job that holds `copies` matrices of `size` rows, if they do not fit."""
    if not fits(copies * size**2):
        room = available()
        raise BadInput(
            f"{job} needs {8e-9 * copies * size**2:,.1f} GB for {size:,} elements, and "
            f"{room / 1e9:,.1f} GB is available. What would work: {advice}a sample of up to "
            f"{int((room / 8 / copies) ** 0.5):,} rows"
        )
