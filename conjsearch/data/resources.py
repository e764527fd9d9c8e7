"""What a job may take of the machine: its memory, and its cores."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from conjsearch.blas import one_blas_thread
from conjsearch.machine import usable_cores, usable_memory
from proofs_check.errors import BadInput

_TRIVIAL_BYTES = 1 << 26
_FEWEST_STEPS_SHOWN = 100


def free_memory() -> float:
    """In bytes, with a margin: the least of what the machine has free and a container allows."""
    limits = [usable_memory()]
    for name, pattern, unit in (
        ("/proc/meminfo", r"MemAvailable:\s+(\d+)", 1024),
        ("/proc/self/limits", r"Max address space\s+(\d+)", 1),
    ):
        with suppress(OSError):
            limits += [int(n) * unit for n in re.findall(pattern, Path(name).read_text())]
    return 0.85 * min(limits)


def fits(floats: int) -> bool:
    return 8 * floats < _TRIVIAL_BYTES or 8 * floats <= free_memory()


def require_square(size: int, copies: int, job: str, advice: str) -> None:
    """Refuse a job that holds `copies` matrices of `size` rows, if they do not fit."""
    if not fits(copies * size**2):
        room = free_memory()
        raise BadInput(
            f"{job} needs {8e-9 * copies * size**2:,.1f} GB for {size:,} elements, and "
            f"{room / 1e9:,.1f} GB is available. What would work: {advice}a sample of up to "
            f"{int((room / 8 / copies) ** 0.5):,} rows"
        )


def on_all_cores(job: str, work: Callable, items: Sequence, costs: Sequence[int] = ()) -> Iterator:
    """`work` on each item. Results come in order."""
    if len(items) < 4:
        yield from map(work, items)
        return
    with own_threads() as pool:
        yield from with_progress(job, pool.map(work, items), costs or [1] * len(items))


@contextmanager
def own_threads() -> Iterator[ThreadPoolExecutor]:
    with one_blas_thread():
        pool = ThreadPoolExecutor(usable_cores())
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def with_progress(job: str, steps: Iterable, costs: Sequence[int]) -> Iterator:
    """A bar on a terminal, if the job turns out to be long."""
    if len(costs) < _FEWEST_STEPS_SHOWN:
        yield from steps
        return
    from tqdm import tqdm

    layout = job + " {percentage:3.0f}%|{bar}| {remaining} left"
    with tqdm(total=sum(costs), delay=2, leave=False, disable=None, bar_format=layout) as bar:
        for step, cost in zip(steps, costs, strict=True):
            yield step
            bar.update(cost)
