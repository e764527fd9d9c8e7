"""The pieces of a statement's text that advice can point at."""

import ast
from typing import Any, NamedTuple

from proofs_check.errors import BadInput
from proofs_check.language import Cell, Space
from proofs_check.language.syntax import Expression


class Place(NamedTuple):
    """A subexpression, and the expression whose text it is in."""

    expression: Expression
    tree: Any  # a node of any class in `ast`

    def text(self, part: ast.expr | None = None) -> str:
        return self.expression.segment(part or self.tree)

    def error(self, message: str, cell: Cell) -> BadInput:
        where = f"\n    where {cell.label[:300]}" if cell.parameters else ""
        return BadInput(f"{self.expression.error(self.tree, message)}{where}")


def expressions_of(space: Space) -> list[Expression]:
    """The claim, the assumptions and the definitions."""
    outline = space.outline
    return [*outline.claims, *outline.assume, *(d.body for d in outline.definitions.values())]


def places_in(space: Space) -> list[Place]:
    """Every part of those expressions, each before its own parts."""
    return [Place(text, tree) for text in expressions_of(space) for tree in ast.walk(text.tree)]
