"""The cells of a statement's grid."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from proofs_check.errors import BadInput
from proofs_check.graph import Node
from proofs_check.language.arithmetic import approximate
from proofs_check.language.builder import Builder, Items, Value, load, value_name
from proofs_check.language.limits import MAX_CELLS, MAX_GRID_VALUES, StepAllowance, check_limit
from proofs_check.language.messages import Fault, StatementError
from proofs_check.language.numbers import bits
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
    with reader.within(expression):
        value = reader.value(expression.tree, {})
        items = value if isinstance(value, Items) else (value,)
        check_limit(len(items), MAX_CELLS, "a grid", "cells")
        return [_parameter_value(reader.g, item) for item in items]


def _parameter_value(g: Builder, value: Value) -> ParameterValue:
    if isinstance(value, tuple | bool):
        raise Fault(f"a parameter's value is one real number, and this is {value_name(value)}.")
    if (x := g.node(value)).shape:
        raise Fault(f"this must be one number, and it is {value_name(x)}.")
    if x.literal is None:
        return ParameterValue(load("irrational:spell")(g, x), approximate(g, x), x)
    g.budget.spend(4 + bits(x.literal) // 300)
    return ParameterValue(str(x.literal), approximate(g, x), x)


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
            raise StatementError(f"{outline.origin}: [grid] {name}", str(fault)) from None
    cells = {}
    for row in rows:
        enter(reader, row)
        for condition in outline.where:
            with reader.within(condition):
                if not reader.condition(condition.tree, {}):
                    break
        else:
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
            rule = f"a grid has at most {MAX_CELLS:,} cells before `where`"
            raise Fault(f"{rule}, and this has more.")
        check_limit(count * (len(row) + 1), MAX_GRID_VALUES, "a grid", "values in all its cells")
        reader.g.budget.spend(len(values) * (1 + len(row) // 4))
        yield from (row | {name: value} for value in values.values())
