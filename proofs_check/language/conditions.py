"""Comparing numbers that no variable affects: in conditions, and as the bounds of a set."""

import ast
from collections.abc import Iterable
from itertools import pairwise

from proofs_check.graph import Condition, Node, Op
from proofs_check.language.builder import Builder, Value, load, rational
from proofs_check.language.messages import Fault
from proofs_check.language.numbers import bits

_SIGNS: dict[type, tuple[int, ...]] = {ast.Lt: (-1,), ast.Eq: (0,), ast.Gt: (1,)}
_SIGNS |= {ast.GtE: (0, 1), ast.NotEq: (-1, 1), ast.LtE: (-1, 0)}  # their negations


def holds(g: Builder, relations: list[ast.cmpop], operands: Iterable[Value]) -> bool:
    """Whether a chain of comparisons holds. No operand is drawn after one fails."""
    for relation, (left, right) in zip(relations, pairwise(operands), strict=True):
        if isinstance(relation, ast.In | ast.NotIn):
            found = any(_sign(g, left, item) == 0 for item in load("indexing:members")(g, right))
            if found != isinstance(relation, ast.In):
                return False
        elif _sign(g, left, right) not in _SIGNS[type(relation)]:
            return False
    return True


def are_numbers(g: Builder, *values: Value) -> bool:
    """Whether these, and the items of any lists, are scalars that no variable affects."""
    pending, seen, visits = [*values], set(), 0
    while pending:
        x, visits = pending.pop(), visits + 1
        g.budget.spend(visits % 4 == 0)
        if isinstance(x, Node) and (x.shape or x.op is Op.VARIABLE):
            return False
        parts = x.args if isinstance(x, Node) and x.value is None else x
        if isinstance(parts, tuple) and id(x) not in seen:
            g.budget.spend(len(parts) // 8)
            seen.add(id(x))
            pending += parts
    return True


def truth(g: Builder, value: Value) -> bool:
    """Of a value that decides what is read, as the test of an `if` does."""
    if isinstance(value, Condition):
        raise Fault("this condition must depend only on grid parameters and loop variables.")
    if not isinstance(value, tuple):
        return compare(g, value, 0) != 0
    g.budget.spend(len(value) // 8)
    if any(isinstance(item, Condition) for item in value):
        raise Fault("a list of conditions needs `all(...)` or `any(...)` around it.")
    return bool(value)


def _sign(g: Builder, a: Value, b: Value) -> int:
    g.budget.spend(1)
    if isinstance(a, tuple) and isinstance(b, tuple):
        signs = (_sign(g, x, y) for x, y in zip(a, b, strict=False))
        return next(filter(None, signs), 0) or _sign(g, len(a), len(b))
    return compare(g, a, b)


def compare(g: Builder, left: Value, right: Value) -> int:
    """The sign of left - right, proved."""
    a, b = rational(left), rational(right)
    if a is not None and b is not None:
        g.budget.spend((bits(a) + bits(b)) // 128)
        return (a > b) - (a < b)
    return load("irrational:sign_of_difference")(g, g.node(left), g.node(right))
