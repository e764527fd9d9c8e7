"""The kind `point`: one cell of a statement's grid, and an exact point where the claim fails."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import prod
from typing import Any, Self

from proofs_check.certificates import parts
from proofs_check.command import Exit
from proofs_check.errors import BadInput, printable
from proofs_check.exact import DEFAULT_BITS, Decision, Point, Verdict, decide
from proofs_check.language import Cell, Statement

MAX_WITNESS_ENTRIES = 1_000_000
_DISPLAY_BITS = 256  # gives the reader enclosures with digits to spare
_OUTCOMES = {
    Verdict.VIOLATED: (Exit.OK, "counterexample"),
    Verdict.HOLDS: (Exit.REFUSED, "not a counterexample"),
    Verdict.OUTSIDE: (Exit.REFUSED, "not a counterexample"),
    Verdict.UNDECIDED: (Exit.UNDECIDED, "undecided"),
}


@dataclass(frozen=True)
class Certificate:
    statement: Statement
    cell: Cell
    point: Point

    KEYS = ("parameters", "witness")  # its own objects in the file

    @classmethod
    def read(cls, statement: Statement, parameters: Mapping, witness: Mapping) -> Self:
        cell = parts.read_cell(statement, parameters)
        shapes = {name: domain.shape for name, domain in statement.program(cell).domains.items()}
        if witness.keys() != shapes.keys():
            wanted, given = parts.show([*shapes]), parts.show([*witness])
            raise BadInput(f"witness must give exactly the variables {wanted}, not {given}")
        if (entries := sum(map(prod, shapes.values()))) > MAX_WITNESS_ENTRIES:
            raise BadInput(f"a witness has at most {MAX_WITNESS_ENTRIES} entries, not {entries}")
        read = parts.ArrayReader().array
        point = {name: read(f"witness.{name}", witness[name], shapes[name]) for name in shapes}
        return cls(statement, cell, point)

    @property
    def cells(self) -> list[Cell]:
        """Those that the verdict is about, in which `verify` shows how the statement is read."""
        return [self.cell]

    def decide(self, max_bits: int = DEFAULT_BITS) -> Decision:
        """Whether it is a counterexample, as `verify` says."""
        return decide(self.statement.program(self.cell), self.point, max_bits)

    def sections(self) -> Iterator[tuple[str, str]]:
        """What `verify` prints after the statement: headings, each with its text."""
        if parameters := self.cell.parameters:
            yield "Parameters", ", ".join(map(" = ".join, parameters.items()))
        domains, lines = self.statement.program(self.cell).domains, []
        for name, exact in self.point.items():
            _, symbol, legend = domains[name].stand_in
            if symbol:
                lines.append(f"{legend.format(name, symbol)}, where")
                name = symbol
            lines.append(parts.format_briefly(name, exact))
        yield "Witness", "\n".join(lines)

    def check(self, max_bits: int) -> tuple[Exit, str, dict[str, Any]]:
        """The exit status, lines that end with the verdict, and the record for `--json`."""
        program = self.statement.program(self.cell)
        found = decide(program, self.point, max_bits, display_bits=_DISPLAY_BITS)
        status, outcome = _OUTCOMES[found.verdict]
        if found.verdict is Verdict.UNDECIDED and found.bits:
            outcome += f" at {found.bits} bits"
        where = f", at entry {list(found.entry)}" if found.entry else ""
        relation = ">" if program.claim.strict else ">="
        sides = (
            f"Sides{where} (the claim needs a difference {relation} 0)\n"
            f"  claimed smaller  {found.smaller}\n"
            f"  claimed larger   {found.larger}\n"
            f"  difference       {found.difference}\n"
        )
        text = f"{sides if found.smaller else ''}Verdict: {outcome}: {printable(found.reason)}"
        record: dict[str, Any] = {"verdict": str(found.verdict), "reason": found.reason}
        record |= {key: getattr(found, key) or None for key in ("smaller", "larger", "difference")}
        record |= {"entry": list(found.entry), "bits": found.bits, "reading": None}
        return status, text, record | to_document(self.statement, self.cell, self.point)


def to_document(statement: Statement, cell: Cell, point: Point) -> dict[str, Any]:
    """The JSON value of a certificate. It is in the oldest format that can hold it."""
    return {
        "format": statement.program(cell).format,
        "kind": "point",
        "conjecture": statement.mapping,
        "parameters": dict(cell.parameters),
        "witness": {name: parts.write_array(exact) for name, exact in point.items()},
    }
