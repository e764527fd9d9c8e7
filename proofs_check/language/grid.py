"""The cells of a statement's grid."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from proofs_check.errors import BadInput
from proofs_check.graph import Node
from proofs_check.language import closed
from proofs_check.language.builder import Items, Value, value_name
from proofs_check.language.limits import MAX_CELLS, MAX_GRID_VALUES, StepAllowance
from proofs_check.language.messages import Fault
from proofs_check.language.outline import Outline
from proofs_check.language.reader import Reader
from proofs_check.language.syntax import Expression


class ParameterValue(NamedTuple):
    """One value of one parameter."""

    text: str
    number: int | float
    node: Node


Assignment = dict[str, ParameterValue]


@dataclass(frozen=True)
class Cell:
    """One value for each parameter of the grid."""

    parameters: dict[str, str]  # exact expressions in built-in names alone
    numbers: dict[str, int | float] = field(compare=False)  # the same, for tables

    @classmethod
    def of(cls, row: Assignment) -> Self:
        return cls({k: x.text for k, x in row.items()}, {k: x.number for k, x in row.items()})

    def __hash__(self) -> int:
        return hash(frozenset(self.parameters.items()))

    @property
    def label(self) -> str:
        return ", ".join(f"{name}={text}" for name, text in self.parameters.items())


def enter(reader: Reader, row: Assignment) -> None:
    """Give the reader the values of parameters, and a line about them for its messages."""
    reader.names = {name: value.node for name, value in row.items()}
    values = ", ".join(f"{name}={value.text[:40]}" for name, value in row.items())
    reader.context = f"\n    where {values[:300]}" if values else ""


def values_of(reader: Reader, expression: Expression) -> list[ParameterValue]:
    """What one entry of the grid stands for: a number, or those of a range or list."""

    def read(tree: ast.expr) -> list[ParameterValue]:
        value = reader.value(tree, {})
        several = isinstance(value, Items)
        if several and len(value) > MAX_CELLS:
            raise Fault(
                f"a grid has at most {MAX_CELLS:,} cells, and this has {len(value):,} values."
            )
        return [one(item) for item in (value if several else (value,))]

    def one(value: Value) -> ParameterValue:
        if isinstance(value, tuple | bool):
            raise Fault(f"a parameter's value is one real number, and this is {value_name(value)}.")
        node = reader.g.node(value)
        text = closed.canonical(reader.g, node)
        return ParameterValue(text, closed.approximate(reader.g, node), node)

    return reader.within(expression, None, read)


def one_value(text: object, place: str, reader: Reader | None = None) -> ParameterValue:
    expression = Expression(str(text), place)
    values = values_of(reader or Reader({}, StepAllowance()), expression)
    if len(values) != 1:
        raise expression.error(expression.tree, "this must be one number.")
    return values[0]


def expand(outline: Outline) -> dict[Cell, Assignment]:
    """The distinct cells that pass `where`, in the grid's order."""
    order = outline.check_names()
    reader = Reader(outline.definitions, StepAllowance())
    rows: list[Assignment] = [{}]
    for name in order:
        try:
            rows = list(_extend(outline, reader, rows, name))
        except Fault as fault:
            raise BadInput(f"{outline.origin}: [grid] {name}: {fault}") from None
    cells = {}
    for row in rows:
        enter(reader, row)
        if all(reader.within(e, None, lambda t: reader.condition(t, {})) for e in outline.where):
            row = {name: row[name] for name in outline.grid}
            cells[Cell.of(row)] = row
    if not cells:
        why = f"`where` rejects all {len(rows)} of its cells" if rows else "a range has no values"
        raise BadInput(f"{outline.origin}: the grid is empty: {why}.")
    return cells


def _extend(
    outline: Outline, reader: Reader, rows: list[Assignment], name: str
) -> Iterator[Assignment]:
    if not (entries := outline.grid[name]):
        raise Fault("the grid is empty. List a value.")
    dependent = any(use.id in outline.tables for entry in entries for use in entry.free_names())
    values: Assignment = {}
    count = 0
    for row in rows:
        if dependent or not values:
            enter(reader, row)
            values = {s.text: s for entry in entries for s in values_of(reader, entry)}
        count += len(values)
        if count > MAX_CELLS:
            raise Fault(
                f"a grid has at most {MAX_CELLS:,} cells before `where`, and this has more. "
                "List fewer values, or make a parameter a variable."
            )
        if count * (len(row) + 1) > MAX_GRID_VALUES:
            raise Fault(
                f"a grid's cells times its parameters are at most {MAX_GRID_VALUES:,}, and this "
                "has more. Move fixed values to [define]."
            )
        reader.g.budget.spend(len(values) * (1 + len(row) // 4))
        yield from (row | {name: value} for value in values.values())
