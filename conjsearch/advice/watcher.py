"""Reading a cell as the language does, while noting the places that may be meant another way."""

import ast
from typing import NamedTuple

from proofs_check.errors import BadInput
from proofs_check.graph import Node, Op
from proofs_check.language import Cell, Space
from proofs_check.language.builder import Builder, Value, rational
from proofs_check.language.reader import Reader, Scope
from proofs_check.language.syntax import Expression

_TAKE_POSITIONS = ("ptrace", "ptranspose", "marginal", "transpose", "roll")


class Place(NamedTuple):
    """A call or an operator in the statement's text."""

    expression: Expression
    tree: ast.expr

    @property
    def function(self) -> str:
        return self.text(self.tree.func) if isinstance(self.tree, ast.Call) else ""

    def text(self, part: ast.expr | None = None) -> str:
        return self.expression.segment(part or self.tree)

    def error(self, message: str, cell: Cell) -> BadInput:
        where = f"\n    where {cell.label[:300]}" if cell.parameters else ""
        return BadInput(f"{self.expression.error(self.tree, message)}{where}")


class ListUse(NamedTuple):
    """One evaluation of `a + b` or `a * b` with a list in it."""

    place: Place
    left: Value
    right: Value


class _Builder(Builder):
    """Keeps True and False apart from 1 and 0 inside arrays."""

    def node(self, value: Value) -> Node:
        if isinstance(value, tuple) and value and all(isinstance(x, bool) for x in value):
            flags = [self.make(Op.PARAMETER, (self.node(x),), (), (x,), int(x)) for x in value]
            return self.stack(flags)
        return super().node(value)


class Watcher(Reader):
    def __init__(self, space: Space, cell: Cell) -> None:
        super().__init__(space.outline.definitions, space.allowance())
        self.g = _Builder(self.g.budget)
        self.g.budget.left *= 2  # for its own nodes, lest a statement that fits be refused
        self.masks: list[Place] = []
        self.list_uses: list[ListUse] = []
        self.cell = cell
        self.region = space.read(cell, self).region

    def builtin(self, tree: ast.Call, name: str, args: list[Value], options: Scope) -> Value:
        if name in _TAKE_POSITIONS and any(map(_is_mask, [*args[1:], *options.values()])):
            self.masks.append(Place(self.expression, tree))
        return super().builtin(tree, name, args, options)

    def operate(self, tree: ast.BinOp, a: Value, b: Value) -> Value:
        lists = [isinstance(x, tuple) for x in (a, b)]
        scaled = any(lists) and rational(b if lists[0] else a) is not None
        if isinstance(tree.op, ast.Mult if scaled else ast.Add) and (scaled or all(lists)):
            self.list_uses.append(ListUse(Place(self.expression, tree), a, b))
        return super().operate(tree, a, b)

    def index(self, tree: ast.expr, scope: Scope) -> Value:
        value = super().index(tree, scope)
        if _is_mask(value):
            self.masks.append(Place(self.expression, tree))
        return value


def _is_mask(value: Value) -> bool:
    items = value.args if isinstance(value, Node) and value.op is Op.STACK else value
    return isinstance(items, tuple) and any(_is_flag(x) or _is_mask(x) for x in items)


def _is_flag(value: Value) -> bool:
    return isinstance(value, Node) and value.op is Op.PARAMETER and type(value.attrs[0]) is bool
