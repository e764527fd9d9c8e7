"""Stand-ins for `^`, `;` and `|`, which Python's parser lacks or would bind wrongly."""

import ast
import re
from bisect import bisect_left
from typing import Any

_STAND_INS = {"^": "**", ";": ",...,", "|": ",...,"}
_MARK = re.compile(r"[\^;|]")


def with_stand_ins(text: str) -> str:
    return _MARK.sub(lambda mark: _STAND_INS[mark[0]], text)


def own_column(text: str, column: int) -> int:
    """The place in the user's text of a column of the text with stand-ins."""
    return column - bisect_left(_added_columns(text), column)


def restore(tree: ast.expr, text: bytes) -> ast.expr | None:
    """Put back what the stand-ins replaced, and the columns of the user's own text.

    Returns the node of the first mark that has no meaning where it stands, if there is one.
    """
    added = _added_columns(text.decode("latin-1"))
    nodes: list[Any] = [node for node in ast.walk(tree) if hasattr(node, "col_offset")]
    for node in nodes:
        node.col_offset -= bisect_left(added, node.col_offset)
        node.end_col_offset -= bisect_left(added, node.end_col_offset)
    separators = {
        argument
        for node in nodes
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("H", "I")
        for argument in node.args[:-1]
    }
    for node in nodes:
        mark = text[node.col_offset : node.col_offset + 1].decode("latin-1")
        if isinstance(node, ast.BinOp):
            between = text[node.left.end_col_offset : node.right.col_offset]
            node.op = ast.BitXor() if b"^" in between else node.op
        elif mark in _STAND_INS and node in separators:
            node.value, node.end_col_offset = mark, node.col_offset + 1
        elif mark in _STAND_INS:
            node.end_col_offset = node.col_offset + 1
            return node
    return None


def _added_columns(text: str) -> list[int]:
    """Where the text with stand-ins has more characters: all of each stand-in but its last."""
    columns: list[int] = []
    for mark in _MARK.finditer(text):
        start = mark.start() + len(columns)
        columns += range(start, start + len(_STAND_INS[mark[0]]) - 1)
    return columns
