"""Arrays of True and False as indices, which the language reads as the positions 1 and 0."""

import ast
from collections.abc import Sequence

from conjsearch.advice.places import Place, places_in
from proofs_check.graph import Node, Op
from proofs_check.language import Cell, Space
from proofs_check.language.builder import Builder, Value
from proofs_check.language.reader import Reader, Scope

_TAKE_POSITIONS = ("ptrace", "ptranspose", "marginal", "transpose", "roll")
_MESSAGE = (
    "True and False cannot select entries: they would be read as the positions 1 and 0. To select "
    "by a mask, list its positions, as in `x[[i for i in range(n) if mask[i]]]`. To mean the "
    "positions 1 and 0, write those numbers, or `[1 if m else 0 for m in mask]`."
)


def refuse_masks(space: Space, cells: Sequence[Cell]) -> None:
    for cell in cells if _has_truth_values(space) else ():
        space.read(cell, _MaskReader(space, cell))


def _has_truth_values(space: Space) -> bool:
    """Whether True or False can arise other than as a condition or as the comparison itself."""
    tests: set[ast.AST | None] = {e.tree for e in (*space.outline.claims, *space.outline.assume)}
    for _, tree in places_in(space):
        tests |= {getattr(tree, "test", None), *getattr(tree, "ifs", ())}
        match tree:
            case ast.IfExp() | ast.BoolOp() | ast.UnaryOp() if tree in tests:
                tests.update(ast.iter_child_nodes(tree))
            case ast.Compare() | ast.UnaryOp(ast.Not()) | ast.Constant(bool()) if tree not in tests:
                return True
    return False


class _FlagBuilder(Builder):
    """Keeps True and False apart from 1 and 0 inside arrays."""

    def node(self, value: Value) -> Node:
        if isinstance(value, tuple) and value and all(isinstance(x, bool) for x in value):
            flags = [self.make(Op.PARAMETER, (self.node(x),), (), (x,), int(x)) for x in value]
            return self.stack(flags)
        return super().node(value)


class _MaskReader(Reader):
    def __init__(self, space: Space, cell: Cell) -> None:
        super().__init__(space.outline.definitions, space.allowance())
        self.g, self._cell = _FlagBuilder(self.g.budget), cell
        self.g.budget.left *= 2  # for its own nodes, lest a statement that fits be refused

    def builtin(self, tree: ast.Call, name: str, args: list[Value], options: Scope) -> Value:
        if name in _TAKE_POSITIONS and any(map(_is_mask, [*args[1:], *options.values()])):
            raise Place(self.expression, tree).error(_MESSAGE, self._cell)
        return super().builtin(tree, name, args, options)

    def index(self, tree: ast.expr, scope: Scope) -> Value:
        if _is_mask(value := super().index(tree, scope)):
            raise Place(self.expression, tree).error(_MESSAGE, self._cell)
        return value


def _is_mask(value: Value) -> bool:
    items = value.args if isinstance(value, Node) and value.op is Op.STACK else value
    return isinstance(items, tuple) and any(_is_flag(x) or _is_mask(x) for x in items)


def _is_flag(value: Value) -> bool:
    return isinstance(value, Node) and value.op is Op.PARAMETER and type(value.attrs[0]) is bool
