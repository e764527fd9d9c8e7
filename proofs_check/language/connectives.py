"""Reading `and` and `or`: as Python does where the cell fixes a part, and otherwise as `logic`."""

import ast

from proofs_check.graph import Condition
from proofs_check.language.builder import Value, load, value_name
from proofs_check.language.messages import Fault
from proofs_check.language.reader import Reader, Scope


def read(reader: Reader, tree: ast.BoolOp, scope: Scope) -> Value:
    needs_all, parts = isinstance(tree.op, ast.And), []
    for part in tree.values:
        if isinstance(value := reader.value(part, scope), Condition):
            parts.append(value)
        elif parts and not isinstance(value, bool):  # Python's result would vary
            reader.truth(value)  # which says more of a list of conditions
            raise Fault(f"a condition on variables cannot be joined to {value_name(value)}.")
        elif (part is tree.values[-1] and not parts) or reader.truth(value) != needs_all:
            return value
    return load("logic:join")(needs_all, reader.at(tree), parts)
