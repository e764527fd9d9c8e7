"""The cells of a statement's grid."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from proofs_check.errors import BadInput
from proofs_check.graph import Node
from proofs_check.language import closed
from proofs_check.language.builder import Items, Value, value_name
from proofs_check.language.limits import MAX_CELLS, MAX_GRID_VALUES, Budget
from proofs_check.language.messages import Fault
from proofs_check.language.outline import Outline
from proofs_check.language.reader import Reader
from proofs_check.language.syntax import Expression


@dataclass(frozen=True)
class Cell:
    """One value for each parameter of the grid."""

    parameters: dict[str, str]  # exact expressions in built-in names alone
    numbers: dict[str, int | float] = field(compare=False)  # the same, for tables

    def __hash__(self) -> int:
        return hash(frozenset(self.parameters.items()))

    @property
    def label(self) -> str:
        return ", ".join(f"{name}={text}" for name, text in self.parameters.items())


class Setting(NamedTuple):
    """One value of one parameter."""

    text: str
    number: int | float
    node: Node


Settings = dict[str, Setting]


def context(settings: Settings) -> str:
    """A last line for an error message."""
    values = ", ".join(f"{name}={setting.text[:40]}" for name, setting in settings.items())
    return f"\n    where {values[:300]}" if values else ""


def settings_of(reader: Reader, expression: Expression) -> list[Setting]:
    """What one entry of the grid stands for: a number, or those of a range or list."""

    def read(tree: ast.expr) -> list[Setting]:
        value = reader.value(tree, {})
        several = isinstance(value, Items)
        if several and len(value) > MAX_CELLS:
            raise Fault(
                f"a grid has at most {MAX_CELLS:,} cells, and this has {len(value):,} values."
            )
        return [setting(item) for item in (value if several else (value,))]

    def setting(value: Value) -> Setting:
        if isinstance(value, tuple | bool):
            raise Fault(f"a parameter's value is one real number, and this is {value_name(value)}.")
        node = reader.g.node(value)
        return Setting(closed.canonical(reader.g, node), closed.approximate(reader.g, node), node)

    return reader.within(expression, None, read)


def expand(outline: Outline) -> dict[Cell, Settings]:
    """The distinct cells that pass `where`, in the grid's order."""
    order = outline.check_names()
    reader = Reader(outline.definitions, Budget())
    rows: list[Settings] = [{}]
    for name in order:
        if not outline.grid[name]:
            raise BadInput(f"{outline.origin}: [grid] {name}: the grid is empty. List a value.")
        rows = list(_extend(outline, reader, rows, name))
    cells = {}
    for row in rows:
        _enter(reader, row)
        if all(
            reader.within(test, None, lambda t: reader.condition(t, {})) for test in outline.where
        ):
            row = {name: row[name] for name in outline.grid}
            texts = {name: setting.text for name, setting in row.items()}
            cells[Cell(texts, {name: setting.number for name, setting in row.items()})] = row
    if not cells:
        reason = (
            f"`where` rejects all {len(rows)} of its cells" if rows else "a range has no values"
        )
        raise BadInput(f"{outline.origin}: the grid is empty: {reason}.")
    return cells


def _enter(reader: Reader, row: Settings) -> None:
    reader.names = {name: setting.node for name, setting in row.items()}
    reader.context = context(row)


def _extend(
    outline: Outline, reader: Reader, rows: list[Settings], name: str
) -> Iterator[Settings]:
    entries = outline.grid[name]
    dependent = any(use.id in outline.tables for entry in entries for use in entry.free_names())
    values: Settings = {}
    count = 0
    for row in rows:
        if dependent or not values:
            _enter(reader, row)
            values = {s.text: s for entry in entries for s in settings_of(reader, entry)}
        count += len(values)
        if count > MAX_CELLS:
            raise BadInput(
                f"{outline.origin}: [grid] {name}: a grid has at most {MAX_CELLS:,} cells before "
                "`where`, and this has more. List fewer values, or make a parameter a variable."
            )
        if count * (len(row) + 1) > MAX_GRID_VALUES:
            raise BadInput(
                f"{outline.origin}: [grid] {name}: a grid's cells times its parameters are at most "
                f"{MAX_GRID_VALUES:,}, and this has more. Move fixed values to [define]."
            )
        try:
            reader.g.budget.spend(len(values) * (1 + len(row) // 4))
        except Fault as fault:
            raise BadInput(f"{outline.origin}: [grid] {name}: {fault}") from None
        yield from (row | {name: setting} for setting in values.values())
