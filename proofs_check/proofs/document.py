"""A proof's file: a statement, one cell of its grid, and a step for each part of the claim."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from proofs_check.certificates.parts import read_cell
from proofs_check.command import Exit
from proofs_check.errors import printable
from proofs_check.graph import ancestors
from proofs_check.language import Cell, Statement
from proofs_check.proofs.confinement import confined
from proofs_check.proofs.steps import BeyondLimits, Refused, Support, check, claims, require

_EXITS = {"proved": Exit.OK, "refused": Exit.REFUSED, "undecided": Exit.UNDECIDED}


@dataclass(frozen=True)
class Proof:
    statement: Statement
    cells: list[Cell]  # the one that its steps are about
    steps: Any
    KEYS = ("parameters", "steps")

    @classmethod
    def read(cls, statement: Statement, parameters: Any, steps: Any) -> Self:
        return cls(statement, [read_cell(statement, parameters)], steps)

    def sections(self) -> list[tuple[str, str]]:
        return []

    def check(self, seconds: float) -> tuple[Exit, str, dict[str, Any]]:
        ended = {
            "verdict": "undecided",
            "reason": f"checking did not end in {seconds:g} s and 4 GB",
        }
        record = confined(self._judge, seconds) or ended
        verdict = record["verdict"]
        return _EXITS[verdict], f"Verdict: {verdict}: {printable(record['reason'])}", record

    def _judge(self) -> dict[str, Any]:
        try:
            parts = claims(self.statement, *self.cells)
            require(
                len(parts) == len(self.steps), f"it needs {len(parts)} steps, one for each part"
            )
            return reach(self.statement, self.cells[0], [*map(check, parts, self.steps)])
        except (Refused, BeyondLimits) as error:
            verdict = "refused" if isinstance(error, Refused) else "undecided"
            return {"verdict": verdict, "reason": str(error)}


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
    text = "the claim holds" + " for every size of the variables," * is_general
    text += f" for every positive integer {', '.join(sorted(free))}," * bool(free)
    text += f" at {Cell(fixed, {}).label}," * bool(fixed) + " wherever it has a value"
    text += " and the assumptions are met" * bool(outline.assume)
    text += f" ({len(cells)} of {len(statement.cells)} cells)" * (len(statement.cells) > 1)
    text += f". The proof takes as known: {'; '.join(assumes)}" * bool(assumes)
    scope = "every size" if is_general else "cells"
    return {"verdict": "proved", "reason": text, "scope": scope, "cells": cells, "assumes": assumes}
