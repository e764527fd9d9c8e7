"""A statement: a claim, its variables and its grid, as a file or a mapping gives them."""

from __future__ import annotations

import copy
import os
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Any

from proofs_check.errors import BadInput
from proofs_check.graph import Program
from proofs_check.language.elaboration import Elaboration, elaborate
from proofs_check.language.grid import Cell, Setting, Settings, expand, settings_of
from proofs_check.language.limits import MAX_FILE_BYTES, Budget
from proofs_check.language.messages import nearest, printable, quoted, underline
from proofs_check.language.outline import Outline
from proofs_check.language.reader import Reader
from proofs_check.language.syntax import Expression, identifier
from proofs_check.language.tables import SEARCH_KEYS, normalise, several


class Statement:
    """An immutable statement.

    Its form and syntax are checked when it is made. Its names and grid are checked when `cells`
    is first read, because `with_settings` may yet supply a parameter.
    """

    def __init__(self, mapping: Mapping[str, Any], origin: str = "statement") -> None:
        self.origin = printable(origin)
        self._mapping = normalise(mapping, self.origin)
        self.outline = Outline(self._mapping, self.origin)
        self.title: str = self._mapping.get("title", "")
        self.source: str = self._mapping.get("source", "")
        self.claim: str = self._mapping["claim"]
        self._elaborated: dict[Cell, Elaboration] = {}

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any], origin: str = "statement") -> Statement:
        return cls(mapping, origin)

    def __reduce__(self) -> tuple[Any, ...]:
        return Statement, (self._mapping, self.origin)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Statement) and self._mapping == other._mapping

    def __hash__(self) -> int:
        return hash(self.claim)

    def __repr__(self) -> str:
        return f"Statement({self._mapping!r})"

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

    def without_programs(self) -> Statement:
        """A copy that shares the expanded grid. What it writes out is freed along with it."""
        other, expanded = object.__new__(Statement), self._by_parameters
        vars(other).update(vars(self), _by_parameters=expanded, _elaborated={})
        return other

    def program(self, cell: Cell) -> Program:
        return self.elaboration(cell).program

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
            name: _one_value(reader, parameters[name], f"{place}: {name}").text for name in names
        }
        if cell := self._by_parameters.get(Cell(texts, {})):
            return cell
        raise BadInput(f"{place}: {quoted(Cell(texts, {}).label)} is not a cell of the grid.")

    def with_settings(self, settings: Mapping[str, Sequence[Any]]) -> Statement:
        """The statement with keys of [grid] or [search] replaced, as by `--set`."""
        mapping = self.mapping
        spelled = {identifier(key, self.origin): key for key in mapping.get("grid", {})}
        parameters = {*spelled, *self.outline.undeclared()}
        for key, given in settings.items():
            place = f"--set {printable(key[:60])}"
            name = identifier(key, place)
            values = several(given, place)
            if name in parameters:
                mapping.setdefault("grid", {})[spelled.get(name, name)] = [*map(_typed, values)]
            elif name in SEARCH_KEYS:
                mapping.setdefault("search", {})[name] = _search_setting(name, values, place)
            else:
                known = [*sorted(parameters), *SEARCH_KEYS]
                table = self.outline.tables.get(name)
                advice = f" It is declared in [{table}]." if table else nearest(name, known)
                raise BadInput(
                    f"{place}: this is not a parameter or a search setting.{advice} "
                    f"You can set {', '.join(known)}."
                )
        return Statement(mapping, self.origin)


def _one_value(reader: Reader, value: object, place: str) -> Setting:
    expression = Expression(str(value), place)
    settings = settings_of(reader, expression)
    if len(settings) != 1:
        raise expression.error(expression.tree, "this must be one number.")
    return settings[0]


def _typed(value: Any) -> Any:
    """A value from the command line, as a file would hold it."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if re.fullmatch(r"-?[0-9]{1,18}", text):
        return int(text)
    return Decimal(text) if re.fullmatch(r"-?[0-9]+\.[0-9]+", text) else text


def _search_setting(name: str, values: list[Any], place: str) -> Any:
    if name == "scale":
        return [_one_value(Reader({}, Budget()), value, place).number for value in values]
    if len(values) != 1:
        raise BadInput(f"{place}: this takes one value, and got {len(values)}.")
    if name == "starts":
        return _one_value(Reader({}, Budget()), values[0], place).number
    return str(values[0]).strip()


def read_statement(path: str | os.PathLike[str]) -> Statement:
    import tomllib

    origin = printable(os.fspath(path))
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise BadInput(f"{origin}: cannot read this file: {reason}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise BadInput(f"{origin}: a statement file has at most {MAX_FILE_BYTES:,} bytes.")
    try:
        text = data.decode("utf-8-sig")
        mapping = tomllib.loads(text, parse_float=Decimal)
    except UnicodeDecodeError:
        raise BadInput(f"{origin}: this is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{origin}: {_toml_message(str(error), text)}") from None
    except (ValueError, InvalidOperation, RecursionError):
        raise BadInput(f"{origin}: a number is too large, or a list too deeply nested.") from None
    return Statement(mapping, origin)


def _toml_message(error: str, text: str) -> str:
    message = f"this is not valid TOML: {printable(error[:200])}."
    if not (position := re.search(r"line (\d+), column (\d+)", error)):
        return message
    line, column = text.split("\n")[int(position[1]) - 1].rstrip("\r"), int(position[2]) - 1
    if re.search("[“”‘’]", line):
        message += ' Use straight quotes (").'
    elif not line[column : column + 1].isprintable():
        message += f" The invisible character {quoted(line[column])} is not allowed here."
    elif "overwrite" in error or "twice" in error:
        message += " Each key and table may appear once."
    elif "\\" not in line:
        message += ' Expressions need quotes, as do keys like "f(x)" and "A,B".'
    return f"{message}\n{underline(line, column, column + 1)}"
