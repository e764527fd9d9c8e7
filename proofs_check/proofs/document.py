"""A proof's file: a statement, one cell of its grid, and a step for each part of the claim."""

import os
import signal
from collections.abc import Sequence
from concurrent import futures
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import get_context
from resource import RLIMIT_AS, RLIMIT_CORE, getpagesize, setrlimit
from typing import Any, Self

from proofs_check.certificates.parts import read_cell
from proofs_check.command import Exit
from proofs_check.errors import printable
from proofs_check.graph import ancestors
from proofs_check.language import Cell, Statement
from proofs_check.proofs.steps import BeyondLimits, Refused, Support, check, claims, require


def confine(seconds: float) -> None:
    """Limits bind a whole process, since FLINT cannot be interrupted, and aborts without memory."""
    os.dup2(os.dup2(os.open(os.devnull, os.O_WRONLY), 1), 2)
    setrlimit(RLIMIT_CORE, (0, 0))
    with suppress(OSError, ValueError), open("/proc/self/statm") as pages:  # on Linux
        most = int(pages.read().split()[0]) * getpagesize() + 3_200_000_000
        setrlimit(RLIMIT_AS, (most, most))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, min(max(seconds, 1e-3), 1e8))


@dataclass(frozen=True)
class ProofFile:
    statement: Statement
    cells: list[Cell]  # the one that its steps are about
    steps: Any
    KEYS = ("parameters", "steps")

    @classmethod
    def read(cls, statement: Statement, parameters: Any, steps: Any) -> Self:
        statement.program(cell := read_cell(statement, parameters))  # or it is bad input
        return cls(statement, [cell], steps)

    def sections(self) -> list[tuple[str, str]]:
        return []

    def check(self, seconds: float) -> tuple[Exit, str, dict[str, Any]]:
        try:
            with futures.ProcessPoolExecutor(1, get_context("fork"), confine, (seconds,)) as child:
                status, record = Exit.OK, child.submit(self._judge).result()
        except Refused as error:
            status, record = Exit.REFUSED, {"verdict": "refused", "reason": str(error)}
        except (BeyondLimits, MemoryError, RecursionError, futures.BrokenExecutor) as error:
            limits = f"it needs over {seconds:g} s or 3.2 GB"
            reason = error if isinstance(error, BeyondLimits) else limits
            status, record = Exit.UNDECIDED, {"verdict": "undecided", "reason": str(reason)}
        return status, f"Verdict: {record['verdict']}: {printable(record['reason'])}", record

    def _judge(self) -> dict[str, Any]:
        parts = claims(self.statement, *self.cells)
        require(len(parts) == len(self.steps), f"it needs {len(parts)} steps, one for each part")
        supports = [check(part, step) for part, step in zip(parts, self.steps, strict=True)]
        return reach(self.statement, self.cells[0], supports)


def reach(statement: Statement, cell: Cell, supports: Sequence[Support]) -> dict[str, Any]:
    """What follows from a checked step for each part. Cells are given by their place."""
    outline, free = statement.outline, set(cell.parameters).intersection(*(s[0] for s in supports))
    uses = [("" if e in outline.variables.values() else o, x.id) for o, e, x in outline.uses()]

    def behind(names: Any) -> set[str]:  # "" stands for the domains
        return {*ancestors(names, lambda name: [x for owner, x in uses if owner == name])}

    free -= behind(cell.parameters.keys() - free)  # with m = n + 1 held fixed, n cannot vary
    fixed = {name: text for name, text in cell.parameters.items() if name not in free}
    is_general = all(s.is_for_every_size for s in supports) and behind([""]).isdisjoint(fixed)
    assumes = [*dict.fromkeys(theorem for s in supports for theorem in s.assumes)]
    cells = [
        place
        for place, other in enumerate(statement.cells)
        if fixed.items() <= other.parameters.items()
        and all((x := other.parameters[name]).isdigit() and x != "0" for name in free)
    ]
    text = "the claim holds" + " for every size of the variables (like sizes equal)," * is_general
    text += f" for every positive integer {', '.join(sorted(free))}," * bool(free)
    text += f" at {Cell(fixed, {}).label}," * bool(fixed) + " wherever it has a value"
    text += " and the assumptions are met" * bool(outline.assume)
    text += f" ({len(cells)} of {len(statement.cells)} cells)" * (len(statement.cells) > 1)
    text += f". The proof takes as known: {'; '.join(assumes)}" * bool(assumes)
    scope = "every size" if is_general else "cells"
    return {"verdict": "proved", "reason": text, "scope": scope, "cells": cells, "assumes": assumes}
