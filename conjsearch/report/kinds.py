"""What each subexpression of a statement is, learnt by watching the language read it."""

from __future__ import annotations

import ast
from collections import defaultdict
from enum import Enum, auto
from functools import partial
from typing import Any

from proofs_check.graph import Node
from proofs_check.language import Cell, Statement
from proofs_check.language.limits import Budget
from proofs_check.language.reader import Builtin, Reader
from proofs_check.language.sets import bind
from proofs_check.language.syntax import Expression


class Kind(Enum):
    SCALAR = auto()
    VECTOR = auto()
    MATRIX = auto()
    LIST = auto()
    BUILTIN = auto()  # a function of the language that no name of the user's hides
    OTHER = auto()  # or not always the same


class Kinds:
    def __init__(self, statement: Statement) -> None:
        self._seen: defaultdict[ast.AST, set[Kind]] = defaultdict(set)
        outline = statement.outline
        comparisons = [*outline.claims, *outline.assume]
        bodies = [definition.body for definition in outline.definitions.values()]
        # Only a condition can make a subexpression one kind in one cell and another in the next.
        nodes = (node for text in comparisons + bodies for node in ast.walk(text.tree))
        branches = any(isinstance(node, ast.IfExp) for node in nodes)
        for cell in statement.cells if branches else statement.cells[:1]:
            reader = self._reader(statement, cell)
            for comparison in comparisons:
                tree = comparison.tree
                while isinstance(tree, ast.IfExp):
                    taken = reader.within(
                        comparison, tree.test, partial(reader.condition, scope={})
                    )
                    tree = tree.body if taken else tree.orelse
                assert isinstance(tree, ast.Compare)
                for side in (tree.left, *tree.comparators):
                    reader.read(comparison, side)

    def _reader(self, statement: Statement, cell: Cell) -> Reader:
        values = Reader({}, Budget())
        reader = _Watcher(statement.outline.definitions, Budget())
        reader.g, reader.seen = values.g, self._seen
        for name, text in cell.parameters.items():
            reader.names[name] = values.read(Expression(text, name))
        for name, domain in statement.program(cell).domains.items():
            reader.names[name] = bind(reader.g, name, domain)
        return reader

    def of(self, node: ast.expr) -> Kind:
        kinds = self._seen.get(node)
        if kinds:
            return next(iter(kinds)) if len(kinds) == 1 else Kind.OTHER
        match node:
            case ast.Constant():
                return Kind.SCALAR
            case ast.BinOp(left, operator, right):  # the reader shows only the end of a chain
                sides = {self.of(left), self.of(right)}
                if isinstance(operator, ast.MatMult) and sides == {Kind.VECTOR}:
                    return Kind.SCALAR
                if isinstance(operator, ast.MatMult) and sides == {Kind.VECTOR, Kind.MATRIX}:
                    return Kind.VECTOR
                arrays = sides - {Kind.SCALAR}
                return Kind.OTHER if len(arrays) > 1 else next(iter(arrays), Kind.SCALAR)
        return Kind.OTHER


class _Watcher(Reader):
    seen: defaultdict[ast.AST, set[Kind]]

    def value(self, tree: Any, scope: Any) -> Any:
        value = super().value(tree, scope)
        self.seen[tree].add(_kind(tree, value))
        return value


def _kind(tree: ast.expr, value: object) -> Kind:
    if isinstance(value, Node):
        return {0: Kind.SCALAR, 1: Kind.VECTOR, 2: Kind.MATRIX}.get(len(value.shape), Kind.OTHER)
    if isinstance(value, Builtin):
        return Kind.BUILTIN if getattr(tree, "id", None) == value.name else Kind.OTHER
    if isinstance(value, tuple):
        return Kind.LIST
    return Kind.SCALAR if hasattr(value, "real") else Kind.OTHER
