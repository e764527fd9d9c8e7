"""The kind `point`: one cell of a statement's grid, and an exact point where the claim fails."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import prod
from typing import Any, ClassVar, Self

from proofs_check.certificates import parts
from proofs_check.command import Exit
from proofs_check.errors import BadInput, printable
from proofs_check.exact import DEFAULT_BITS, Decision, Exact, Point, Verdict, decide
from proofs_check.graph import Program
from proofs_check.language import Cell, Statement
from proofs_check.language.builder import load

MAX_WITNESS_ENTRIES = 1_000_000
_DISPLAY_BITS = 256  # gives the reader enclosures with digits to spare
_NEEDS = {"<=": ">=", "<": ">"}  # of the difference, where that is not the relation itself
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

    KEYS: ClassVar[tuple[str, ...]] = ("parameters", "witness")  # its own objects in the file

    @classmethod
    def read(cls, statement: Statement, *objects: Mapping) -> Self:
        parameters, witness = objects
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

    @property
    def document(self) -> dict[str, Any]:
        return to_document(self.statement, self.cell, self.point)

    def decide(self, max_bits: int = DEFAULT_BITS, **options: Any) -> Decision:
        """Whether it is a counterexample, as `verify` says."""
        return self.decide_in(self.statement.program(self.cell), max_bits, **options)

    def decide_in(self, program: Program, max_bits: int, **options: Any) -> Decision:
        """The same of any program with these variables."""
        return decide(program, self.point, max_bits, **options)

    def shown(self, name: str) -> Exact:
        """A variable's value, for a reader. The `remark` must go with it."""
        return self.point[name]

    @property
    def remark(self) -> str:
        return ""

    def sections(self) -> Iterator[tuple[str, str]]:
        """What `verify` prints after the statement: headings, each with its text."""
        if parameters := self.cell.parameters:
            yield "Parameters", ", ".join(map(" = ".join, parameters.items()))
        domains, lines = self.statement.program(self.cell).domains, []
        for name, exact in self.point.items():
            if domains[name].is_discrete:
                from proofs_check.certificates.discrete import format_shortly

                if short := format_shortly(name, domains[name], exact):
                    lines.append(short)
                    continue
            _, symbol, legend = domains[name].stand_in
            if symbol:
                lines.append(f"{legend.format(name, symbol)}, where")
                name = symbol
            lines.append(parts.format_briefly(name, exact))
        yield "Witness", "\n".join(lines)

    def check(self, max_bits: int) -> tuple[Exit, str, dict[str, Any]]:
        """The exit status, lines that end with the verdict, and the record for `--json`."""
        found = self.decide(max_bits, display_bits=_DISPLAY_BITS)
        status, outcome = _OUTCOMES[found.verdict]
        if found.verdict is Verdict.UNDECIDED and found.bits:
            outcome += f" at {found.bits} bits"
        where = f" of `{printable(found.part)}`" if found.part else ""
        where += f", at entry {list(found.entry)}" if found.entry else ""
        needs = f"needs a difference {_NEEDS.get(found.relation, found.relation)} 0"
        sides = f"Sides{where} ({'this part' if found.part else 'the claim'} {needs})\n"
        rows = found.sides | {"difference": found.difference}
        sides += "".join(f"  {name:<17}{value}\n" for name, value in rows.items())
        text = f"{sides if found.smaller else ''}Verdict: {outcome}: {printable(found.reason)}"
        record: dict[str, Any] = {"verdict": str(found.verdict), "reason": found.reason}
        for key in ("smaller", "larger", "difference", "relation", "part"):
            record[key] = (found.smaller and getattr(found, key)) or None
        record |= {"entry": list(found.entry), "bits": found.bits, "reading": None}
        return status, text, record | self.document


def to_document(statement: Statement, cell: Cell, point: Point) -> dict[str, Any]:
    """The JSON value of a certificate. It is in the oldest format that can hold it."""
    is_first = statement.stored_format == 1
    return {
        "format": 1 if is_first else load("formats:oldest_format")(statement, cell),
        "kind": "point",
        "conjecture": statement.mapping,
        "parameters": dict(cell.parameters),
        "witness": {name: parts.write_array(exact) for name, exact in point.items()},
    }
