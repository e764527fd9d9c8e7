"""Reading a claim or an assumption."""

import ast
from collections.abc import Iterable
from dataclasses import replace

from proofs_check.graph import Comparison, Condition, Junction, Relation
from proofs_check.language.builder import Value, value_name
from proofs_check.language.reader import Reader
from proofs_check.language.syntax import Expression


def read_condition(reader: Reader, expression: Expression) -> Condition:
    with reader.within(expression):
        tree = expression.tree
        while isinstance(tree, ast.IfExp):
            tree = tree.body if reader.condition(tree.test, {}) else tree.orelse
        match tree:
            case ast.Compare(left, [op], [right]) if not isinstance(op, ast.In | ast.NotIn):
                # A lone comparison keeps its sides, even if the cell fixes them.
                value: Value = reader.link(tree, 0, reader.value(left, {}), reader.value(right, {}))
            case _:
                value = reader.value(tree, {})
        if isinstance(value, bool):
            value = Comparison(reader.g.node(1 - value), reader.g.node(value), Relation.AT_MOST, "")
        if not isinstance(value, Condition):
            rule = "this must be a comparison, or several joined by `and` and `or`"
            raise reader.blame(tree, f"{rule}, and it is {value_name(value)}.")
        reader.g.budget.spend(len(value.comparisons) - 1)  # many assumptions may share them
        return replace(value, source=expression.text)


def conjuncts(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """What must all hold for these to."""
    nested = (c.parts if isinstance(c, Junction) and c.needs_all else (c,) for c in conditions)
    return tuple(part for parts in nested for part in parts)
