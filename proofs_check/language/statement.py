"""A statement: a claim, its variables and its grid, as a file or a mapping gives them."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

from proofs_check.errors import BadInput
from proofs_check.graph import Program, Region
from proofs_check.language.elaboration import Elaboration, elaborate
from proofs_check.language.grid import Cell, Setting, Settings, expand, settings_of
from proofs_check.language.limits import Budget
from proofs_check.language.messages import printable, quoted
from proofs_check.language.outline import Outline
from proofs_check.language.reader import Reader
from proofs_check.language.syntax import Expression
from proofs_check.language.tables import normalise


class Space:
    """The points that a question is about: variables, assumptions and a grid. It is immutable.

    Its form and syntax are checked when it is made. Its names and grid are checked when `cells`
    is first read, because `with_settings` may yet supply a parameter.
    """

    _needs_claim = False

    def __init__(self, mapping: Mapping[str, Any], origin: str = "statement") -> None:
        self.origin = printable(origin)
        self._mapping = normalise(mapping, self.origin, self._needs_claim)
        self.outline = Outline(self._mapping, self.origin)
        self.title: str = self._mapping.get("title", "")
        self.source: str = self._mapping.get("source", "")
        self._elaborated: dict[Cell, Elaboration] = {}

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any], origin: str = "statement") -> Self:
        return cls(mapping, origin)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._mapping, self.origin)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Space) and self._mapping == other._mapping

    def __hash__(self) -> int:
        return hash(self._mapping.get("claim"))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._mapping!r})"

    @property
    def mapping(self) -> dict[str, Any]:
        """The statement as JSON stores it, exactly."""
        return copy.deepcopy(self._mapping)

    @property
    def search(self) -> dict[str, Any]:
        return copy.deepcopy(self._mapping.get("search", {}))

    @cached_property
    def _settings(self) -> dict[Cell, Settings]:
        return expand(self.outline)

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        return tuple(self._settings)

    @cached_property
    def _by_parameters(self) -> dict[Cell, Cell]:
        return {cell: cell for cell in self.cells}

    def without_programs(self) -> Self:
        """A copy that shares the expanded grid. What it writes out is freed along with it."""
        other, expanded = object.__new__(type(self)), self._by_parameters
        vars(other).update(vars(self), _by_parameters=expanded, _elaborated={})
        return other

    def region(self, cell: Cell) -> Region:
        return self.elaboration(cell).region

    def elaboration(self, cell: Cell) -> Elaboration:
        if known := self._elaborated.get(cell):
            return known
        fresh = self.read(cell, Reader(self.outline.definitions, self.budget()))
        # Threads that race here all get the first one's nodes.
        return self._elaborated.setdefault(cell, fresh)

    def budget(self) -> Budget:
        """What one cell may spend."""
        return Budget(len(self._settings))

    def read(self, cell: Cell, reader: Reader) -> Elaboration:
        """Write a cell out with an unused reader of this statement's definitions."""
        if cell not in self._settings:
            raise BadInput(f"{self.origin}: {quoted(cell.label)} is not a cell of the grid.")
        return elaborate(self.outline, self._settings[cell], reader)

    def find_cell(self, parameters: Mapping[str, Any]) -> Cell:
        """The cell with these values, however they are written."""
        place = f"{self.origin}: parameters"
        names = list(self.cells[0].parameters)
        if set(parameters) != set(names):
            given = quoted(", ".join(map(str, parameters))) if parameters else "none"
            wanted = quoted(", ".join(names)) if names else "none"
            raise BadInput(f"{place}: the grid's parameters are {wanted}, and these are {given}.")
        reader = Reader({}, Budget())
        texts = {
            name: one_value(reader, parameters[name], f"{place}: {name}").text for name in names
        }
        if cell := self._by_parameters.get(Cell(texts, {})):
            return cell
        raise BadInput(f"{place}: {quoted(Cell(texts, {}).label)} is not a cell of the grid.")


class Statement(Space):
    """A space, and a claim about each of its points."""

    _needs_claim = True

    @property
    def claim(self) -> str:
        return self._mapping["claim"]

    def program(self, cell: Cell) -> Program:
        return self.elaboration(cell).program


def one_value(reader: Reader, value: object, place: str) -> Setting:
    expression = Expression(str(value), place)
    settings = settings_of(reader, expression)
    if len(settings) != 1:
        raise expression.error(expression.tree, "this must be one number.")
    return settings[0]
