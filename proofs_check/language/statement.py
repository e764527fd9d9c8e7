"""A statement: a claim about a space, which is variables, assumptions and a grid."""

import copy
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self, cast

from proofs_check.errors import BadInput
from proofs_check.graph import Program, Region
from proofs_check.language.elaboration import Elaboration, elaborate
from proofs_check.language.grid import Assignment, Cell, expand, one_value
from proofs_check.language.limits import StepAllowance
from proofs_check.language.messages import printable, quoted
from proofs_check.language.outline import Outline
from proofs_check.language.reader import Reader
from proofs_check.language.tables import normalise


class Space:
    """The points that a question is about, from the keys of a statement less its claim.

    It is immutable. Its form and syntax are checked when it is made. Its names and grid are
    checked when `cells` is first read, so that a caller may yet supply a missing parameter.
    """

    reader_class = Reader

    def __init__(self, mapping: Mapping[str, Any], origin: str = "statement") -> None:
        self.origin = origin = printable(origin)
        self._mapping = normalise(mapping, origin)
        self._check_claim()
        if not self._mapping.get("variables"):
            example = 'Give each a domain, as in A = "psd(3)" under [variables].'
            raise BadInput(f"{origin}: there are no variables. {example}")
        self.outline = Outline(self._mapping, origin)
        self.title: str = self._mapping.get("title", "")
        self.source: str = self._mapping.get("source", "")
        self._elaborated: dict[Cell, Elaboration] = {}

    def _check_claim(self) -> None:
        if "claim" in self._mapping:
            raise BadInput(f"{self.origin}: a space has no claim. Leave the key out.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._mapping, self.origin)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Space) and self._mapping == other._mapping

    def __hash__(self) -> int:
        return hash(frozenset(self._mapping["variables"].items()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._mapping!r})"

    @property
    def mapping(self) -> dict[str, Any]:
        """The statement as JSON stores it, exactly."""
        return copy.deepcopy(self._mapping)

    @cached_property
    def _rows(self) -> dict[Cell, Assignment]:
        return expand(self.outline)

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        return tuple(self._rows)

    def without_programs(self) -> Self:
        """A copy that shares the expanded grid. What it writes out is freed along with it."""
        other, cells = object.__new__(type(self)), self.cells
        vars(other).update(vars(self), cells=cells, _elaborated={})
        return other

    def region(self, cell: Cell) -> Region:
        return self.elaboration(cell).region

    def elaboration(self, cell: Cell) -> Elaboration:
        if known := self._elaborated.get(cell):
            return known
        fresh = self.read(cell, self.reader_class(self.outline.definitions, self.allowance()))
        # Threads that race here all get the first one's nodes.
        return self._elaborated.setdefault(cell, fresh)

    def allowance(self) -> StepAllowance:
        """What one cell may spend."""
        return StepAllowance(len(self.cells))

    def read(self, cell: Cell, reader: Reader) -> Elaboration:
        """Write a cell out with an unused reader of this statement's definitions."""
        return elaborate(self.outline, self._row(cell, self.origin), reader)

    def _row(self, cell: Cell, place: str) -> Assignment:
        if cell not in self._rows:
            raise BadInput(f"{place}: {quoted(cell.label)} is not a cell of the grid.")
        return self._rows[cell]

    def find_cell(self, parameters: Mapping[str, Any]) -> Cell:
        """The cell with these values, however they are written."""
        place = f"{self.origin}: parameters"
        names = list(self.cells[0].parameters)
        if set(parameters) != set(names):
            wanted, given = (quoted(", ".join(x)) if x else "none" for x in (names, parameters))
            raise BadInput(f"{place}: the grid's parameters are {wanted}, and these are {given}.")
        reader = Reader({}, StepAllowance())
        texts = {k: one_value(parameters[k], f"{place}: {k}", reader).text for k in names}
        return Cell.of(self._row(Cell(texts, {}), place))


class Statement(Space):
    """A space, and a claim about each of its points."""

    def _check_claim(self) -> None:
        if "claim" not in self._mapping:
            example = 'Add a first line like claim = "tr(A) >= 0".'
            raise BadInput(f"{self.origin}: there is no claim. {example}")

    @property
    def claim(self) -> str:
        return self._mapping["claim"]

    def program(self, cell: Cell) -> Program:
        return cast(Program, self.region(cell))
