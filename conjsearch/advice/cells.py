"""A few cells that show every way in which a statement is read, since all may take too long.

The reading changes with the truth of a condition, and with whether a number is negative, small or
whole. So cells are sorted by those traits of each part of the statement that the cell fixes.
"""

import ast
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from conjsearch.advice.places import expressions_of
from proofs_check import language
from proofs_check.language import Cell, Space
from proofs_check.language.description import named_entrywise

_MOST_CELLS = 40
_MOST_STEPS = 100_000
_MOST_PARTS = 200
_CONSTANTS = {"pi": np.pi, "inf": np.inf}
_ON_NUMBERS: dict[type | str, Any] = {
    **{ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide},
    **{ast.Pow: np.power, ast.BitXor: np.power, ast.FloorDiv: np.floor_divide, ast.Mod: np.mod},
    **{ast.USub: np.negative, ast.UAdd: np.positive, "min": np.minimum, "max": np.maximum},
    **{"abs": np.abs, "sqrt": np.sqrt, "log2": np.log2, "log": np.log, "ln": np.log, "exp": np.exp},
}


def describe(space: Space, claim: str = "") -> str:
    """The statement as it was understood, with the notes of all its cells."""
    return language.describe(space, *telling_cells(space), claim=claim)


def entrywise_note(space: Space) -> str:
    """Words for any verdict on the statement, naming what is read entry by entry, or nothing."""
    return named_entrywise(space, telling_cells(space))


def telling_cells(space: Space) -> list[Cell]:
    """The first cell, those with a trait that is new, and then a spread of the rest."""
    cells = space.cells
    if len(cells) == 1:
        return list(cells)
    traits = _Parts(space).traits()
    novel = sorted({i for row in traits for i in np.unique(row, return_index=True)[1].tolist()})
    mixes = np.unique(traits, axis=1, return_index=True)[1].tolist()
    spread = np.linspace(0, len(cells) - 1, _MOST_CELLS).round().astype(int).tolist()
    chosen: list[int] = []
    steps = 0
    for index in dict.fromkeys([*novel, *sorted(mixes), *spread]):
        if len(chosen) >= len(novel) and (len(chosen) >= _MOST_CELLS or steps > _MOST_STEPS):
            break
        chosen.append(index)
        steps += space.region(cells[index]).steps
    return [cells[index] for index in sorted(chosen)]


class _Parts:
    """The subexpressions that depend on parameters alone, in floats, in all the cells at once."""

    def __init__(self, space: Space) -> None:
        self._space = space
        numbers = np.array([[*cell.numbers.values()] for cell in space.cells], float)
        self._names: dict[str, Any] = dict(zip(space.cells[0].numbers, numbers.T, strict=True))
        self._found = list(self._names.values())

    def traits(self) -> np.ndarray:
        """A row for each part, with a code for each cell."""
        domains = self._space.outline.variables.values()
        with np.errstate(all="ignore"):
            for expression in (*expressions_of(self._space), *domains):
                with suppress(RecursionError):  # a sum of hundreds of terms
                    self._keep(self._value(expression.tree))
            x = np.nan_to_num(np.array(self._found), nan=0.5, posinf=1e9 + 0.5, neginf=-0.5)
            is_whole = np.abs(x - np.round(x)) < 1e-9
        return np.where(is_whole, np.clip(np.round(x), -1, 3), 5 + np.sign(x)).astype(np.int8)

    def _keep(self, value: Any) -> None:
        if np.ndim(value) and len(self._found) < _MOST_PARTS:
            self._found.append(value)

    def _value(self, tree: ast.AST) -> Any:
        """A number or one for each cell. None if more than the cell is needed to tell."""
        if isinstance(tree, ast.Constant):
            number: Any = tree.value
            is_short = type(number) in (int, bool, Fraction) and abs(number) < 1e300
            return float(number) if is_short else None
        if isinstance(tree, ast.Name):
            return self._name(tree.id)
        operands = [self._value(child) for child in _operands(tree)]
        name = getattr(getattr(tree, "func", None), "id", "")
        function = _ON_NUMBERS.get(type(tree.op) if hasattr(tree, "op") else name)
        if function and len(operands) == function.nin and all(x is not None for x in operands):
            return function(*operands)
        known = [x for x in operands if x is not None]
        if isinstance(tree, ast.Compare) and len(known) > 1:
            if isinstance(tree.ops[0], ast.In | ast.NotIn):
                known = [reduce(np.logical_or, (known[0] == x for x in known[1:])) * 1.0]
            else:
                known = [np.sign(np.round(a - b, 9)) for a, b in pairwise(known)]
        for value in known:
            self._keep(value)
        return None

    def _name(self, name: str) -> Any:
        outline = self._space.outline
        if name not in self._names:
            definition = outline.definitions.get(name)
            self._names[name] = None if name in outline.tables else _CONSTANTS.get(name)
            if definition and definition.arguments is None:
                self._names[name] = self._value(definition.body.tree)
        return self._names[name]


def _operands(tree: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(tree):
        if isinstance(tree, ast.Compare) and isinstance(child, ast.List | ast.Tuple):
            yield from child.elts
        elif child._fields and child is not getattr(tree, "func", None):
            yield child
