"""Real numbers that no variable affects, such as 2 * pi: their text, size and order."""

import math
from typing import Any

from proofs_check.graph import Node
from proofs_check.language.builder import Builder, Value, rational, value_name
from proofs_check.language.messages import Fault
from proofs_check.language.numbers import bits


def approximate(g: Builder, x: Node) -> int | float:
    """The number for a table."""
    if isinstance(number := rational(x), int) and abs(number) < 2**63:
        return number
    try:
        value = _evaluate(g, x, balls=False) if x.literal is None else float(x.literal)
        if isinstance(value, float) and (math.isfinite(value) or x.value is not None):
            return value
    except (ArithmeticError, ValueError, TypeError):
        pass
    raise Fault("this is undefined, or beyond the range of floating point (about 1e308).")


def compare(g: Builder, left: Value, right: Value) -> int:
    """The sign of left - right, proved."""
    a, b = rational(left), rational(right)
    if a is not None and b is not None:
        g.budget.spend((bits(a) + bits(b)) // 128)
        return (a > b) - (a < b)
    x, y = g.node(left), g.node(right)
    u, v = _evaluate(g, x, balls=True), _evaluate(g, y, balls=True)
    if u < v or u > v:
        return 1 if u > v else -1
    if canonical(g, x) == canonical(g, y):
        return 0
    raise Fault(f"cannot tell whether {canonical(g, x)[:60]} and {canonical(g, y)[:60]} differ.")


def canonical(g: Builder, x: Node) -> str:
    """An expression for the number, in built-in names alone."""
    if x.shape:
        raise Fault(f"this must be one number, and it is {value_name(x)}.")
    if x.literal is not None:
        g.budget.spend(4 + bits(x.literal) // 300)
        return str(x.literal)
    from proofs_check.language.irrational import spell

    return spell(g, x)


def _evaluate(g: Builder, x: Node, balls: bool) -> Any:
    from proofs_check.language.irrational import evaluate

    return evaluate(g, x, balls)
