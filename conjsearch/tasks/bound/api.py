"""Bounding from Python."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from conjsearch.conjecture import Source, load
from conjsearch.options import output_folder, time_limit
from conjsearch.runner.hardware import Hardware
from conjsearch.runner.worker_pool import WorkerPool
from conjsearch.tasks.bound.line import Line
from conjsearch.tasks.bound.result import Bound
from conjsearch.tasks.bound.task import Bracketing
from conjsearch.tasks.hunt.request import DEFAULT_SECONDS
from proofs_check.errors import BadInput
from proofs_check.language import Statement


def bound(
    conjecture: Source,
    param: str,
    between: Sequence[Any],
    *,
    tolerance: Any = None,
    time: float = DEFAULT_SECONDS,
    starts: int | None = None,
    seed: int = 0,
    set: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    device: str = "auto",
    progress: Callable[[str], None] = lambda _: None,
) -> Bound:
    """Bracket the value of `param`, within `between`, at which the claim stops failing.

    One end of the result has a certificate. The other is evidence only. `time` limits the whole
    search, and `starts`, per cell, gives each of its hunts a budget that does not depend on speed.
    """
    time, subject = time_limit(time), load(conjecture)
    if set and param in set:
        raise BadInput(f"--between gives the values of {param}. Leave it out of --set.")
    statement = subject.with_settings(set or {}).statement
    if not isinstance(statement, Statement):
        raise BadInput("bound needs certificates, so the claim must be text, not a function.")
    line = Line(statement, param, between, tolerance)
    if out == "":
        raise BadInput("--out is a folder, and cannot be empty. Try --out runs/constant.")
    identity = [statement.mapping, param, *map(str, (*line.ends, line.step)), seed]
    directory = output_folder(out, subject.name, identity, "-bound")
    with WorkerPool(Hardware.of_options(workers, None, device)) as pool:
        return Bracketing(subject.name, line, directory, time, starts, seed, pool, progress).run()
