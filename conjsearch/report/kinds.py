"""What each subexpression of a statement is, learnt by watching the language read it."""

import ast
from collections import defaultdict
from enum import Enum
from numbers import Number
from typing import Any

from conjsearch.advice.places import places_in
from proofs_check.graph import Node
from proofs_check.language import Space
from proofs_check.language.functions import ALIASES
from proofs_check.language.reader import Builtin, Reader
from proofs_check.language.varying import Varying


class ValueKind(Enum):
    SCALAR = 0  # the number of axes, up to OTHER
    VECTOR = 1
    MATRIX = 2
    OTHER = 3  # or not always the same
    LIST = 4
    BUILTIN = 5  # a function of the language that no name of the user's hides


class ValueKinds:
    def __init__(self, space: Space) -> None:
        self._seen: defaultdict[ast.AST, set[ValueKind]] = defaultdict(set)
        # Only a condition can make a subexpression one kind in one cell and another in the next.
        branches = any(isinstance(tree, ast.IfExp | ast.BoolOp) for _, tree in places_in(space))
        for cell in space.cells if branches else space.cells[:1]:
            reader = _KindReader(space.outline.definitions, space.allowance())
            reader.seen = self._seen
            space.read(cell, reader)

    def of(self, node: ast.expr) -> ValueKind:
        if kinds := self._seen.get(node):
            return next(iter(kinds)) if len(kinds) == 1 else ValueKind.OTHER
        match node:
            case ast.Constant():
                return ValueKind.SCALAR
            case ast.BinOp(left, operator, right):  # the reader shows only the end of a chain
                sides = {self.of(left), self.of(right)}
                is_matmul = isinstance(operator, ast.MatMult)
                if is_matmul and sides == {ValueKind.VECTOR}:
                    return ValueKind.SCALAR
                if is_matmul and sides == {ValueKind.VECTOR, ValueKind.MATRIX}:
                    return ValueKind.VECTOR
                arrays = sides - {ValueKind.SCALAR}
                return ValueKind.OTHER if len(arrays) > 1 else next(iter(arrays), ValueKind.SCALAR)
        return ValueKind.OTHER


class _KindReader(Reader):
    seen: defaultdict[ast.AST, set[ValueKind]]

    def value(self, tree: Any, scope: Any) -> Any:
        value = super().value(tree, scope)
        self.seen[tree].add(_kind(tree, value))
        return value


def _kind(tree: ast.expr, value: object) -> ValueKind:
    if isinstance(value, Node):
        return ValueKind(min(len(value.shape), 3))
    if isinstance(value, Builtin):
        name = getattr(tree, "id", "")
        return ValueKind.BUILTIN if ALIASES.get(name, name) == value.name else ValueKind.OTHER
    if isinstance(value, tuple):
        return ValueKind.LIST
    return ValueKind.SCALAR if isinstance(value, Number | Varying) else ValueKind.OTHER
