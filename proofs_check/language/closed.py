"""Real numbers that no variable affects, such as 2 * pi: their text, size and order."""

import math

from proofs_check.graph import Node
from proofs_check.language.builder import Builder, Value, rational, value_name
from proofs_check.language.messages import Fault
from proofs_check.language.numbers import bits


def approximate(g: Builder, x: Node) -> int | float:
    """The number for a table."""
    if isinstance(number := rational(x), int) and abs(number) < 2**63:
        return number
    try:
        if x.literal is not None:
            return float(x.literal)
        from proofs_check.language.irrational import evaluate

        value = evaluate(g, x, balls=False)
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
    from proofs_check.language.irrational import sign_of_difference

    return sign_of_difference(g, g.node(left), g.node(right))


def canonical(g: Builder, x: Node) -> str:
    """An expression for the number, in built-in names alone."""
    if x.shape:
        raise Fault(f"this must be one number, and it is {value_name(x)}.")
    if x.literal is not None:
        g.budget.spend(4 + bits(x.literal) // 300)
        return str(x.literal)
    from proofs_check.language.irrational import spell

    return spell(g, x)
