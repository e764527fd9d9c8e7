"""The loops of a comprehension, and the functions that reduce its items."""

import ast
from collections.abc import Iterator

from proofs_check.graph import Op
from proofs_check.language.builder import Builder, Value, value_name
from proofs_check.language.indexing import members
from proofs_check.language.messages import Fault
from proofs_check.language.reader import Reader, Scope

REDUCTIONS = {"sum": Op.SUM, "mean": Op.SUM, "prod": Op.PROD, "min": Op.MIN, "max": Op.MAX}


def loop(reader: Reader, loops: list[ast.comprehension], scope: Scope) -> Iterator[None]:
    """Set the loop variables in `scope` to each combination in turn."""
    first, rest = loops[0], loops[1:]
    before = dict(scope) if rest else scope
    for item in members(reader.g, reader.value(first.iter, scope)):
        if rest:
            # An inner loop's variable must not outlive it and hide an outer name.
            reader.g.budget.spend(len(scope) // 16)
            scope.clear()
            scope.update(before)
        assign(reader.g, first.target, item, scope)
        if not first.ifs or all(reader.condition(test, scope) for test in first.ifs):
            yield from loop(reader, rest, scope) if rest else (None,)


def assign(g: Builder, target: ast.expr, item: Value, scope: Scope) -> None:
    """Set a loop's variables to one of its members."""
    g.budget.spend(1)
    if isinstance(target, ast.Name):
        scope[target.id] = item
        return
    if not isinstance(target, ast.Tuple | ast.List):
        raise Fault("a loop variable must be a name, or a tuple of names.")
    parts = members(g, item)
    if len(parts) != len(target.elts):
        raise Fault(f"cannot unpack {value_name(item)} into {len(target.elts)} names.")
    for name, part in zip(target.elts, parts, strict=True):
        assign(g, name, part, scope)
