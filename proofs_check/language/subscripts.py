"""Reading a subscript: its indices and slices, and whether they select from a list or an array."""

import ast

from proofs_check.language.builder import Builder, Value, integer, rational, value_name
from proofs_check.language.messages import Fault
from proofs_check.language.reader import Reader, Scope


def read(reader: Reader, tree: ast.Subscript, scope: Scope, keep_matrix: bool = False) -> Value:
    trees = tree.slice.elts if isinstance(tree.slice, ast.Tuple) else [tree.slice]
    if len(trees) > 1 and isinstance(tree.value, ast.Subscript):
        value = read(reader, tree.value, scope, keep_matrix=True)
    else:
        value = reader.value(tree.value, scope)
    parts = tuple([reader.index(part, scope) for part in trees])
    return reader.subscript(tree, value, parts, keep_matrix)


def read_slice(reader: Reader, tree: ast.Slice, scope: Scope) -> slice:
    ends = [end and reader.value(end, scope) for end in (tree.lower, tree.upper, tree.step)]
    start, stop, step = (None if end is None else integer(end, "an index") for end in ends)
    if step == 0:
        raise Fault("the step of a slice cannot be 0.")
    return slice(start, stop, step)


def apply(
    reader: Reader, tree: ast.Subscript, value: Value, parts: tuple, keep_matrix: bool
) -> Value:
    is_of_list = isinstance(value, tuple) and len(parts) == 1
    if is_of_list and (isinstance(parts[0], slice) or rational(parts[0]) is not None):
        return _of_list(reader.g, value, parts[0])
    x = reader.at(tree).node(value)
    # As in NumPy, a lone tuple holds one index for each axis. It lists rows only where that
    # reading has no use: x[s] of a vector, and A[s][:, s] of a matrix.
    lists_rows = len(x.shape) == 1 or (len(x.shape) == 2 and keep_matrix)
    if not (lists_rows or isinstance(tree.slice, ast.Tuple)) and type(parts[0]) is tuple:
        parts = parts[0]
    return reader.select(x, parts)


def _of_list(g: Builder, items: tuple[Value, ...], part: Value) -> Value:
    if isinstance(part, slice):
        g.budget.spend(len(items) // 16)
        return type(items)(items[part])
    if not -len(items) <= (position := integer(part, "an index")) < len(items):
        raise Fault(f"index {value_name(position)} is outside {value_name(items)}.")
    return items[position]
