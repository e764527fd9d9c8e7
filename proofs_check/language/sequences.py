"""What rests on the order of a list's items, or of the entries along an axis."""

import ast
import math
from functools import partial

from proofs_check.graph import Hypothesis, Node, Op
from proofs_check.language.arrays import axes_of
from proofs_check.language.builder import Builder, Value, integer, rational
from proofs_check.language.indexing import flat_positions, take
from proofs_check.language.messages import Fault
from proofs_check.language.shapes import reshape


def join_or_repeat(g: Builder, op: type[ast.operator], a: Value, b: Value) -> Value:
    """What `+` and `*` make of lists in Python, or None where they are arithmetic."""
    if op is ast.Add and isinstance(a, tuple) and isinstance(b, tuple):
        g.budget.spend(len(a) + len(b))
        return type(a)(a + b)
    items, times = (a, rational(b)) if isinstance(a, tuple) else (b, rational(a))
    if op is not ast.Mult or not isinstance(times, int):
        return None
    g.budget.spend(max(len(items), 1) * max(times, 1))
    varies = (isinstance(x, Node) and not x.shape and x.value is None for x in items)
    if len(items) > 1 and any(varies):
        raise Fault("an integer times a list can be read in two ways.")
    return type(items)(items * max(times, 0))


def _along(g: Builder, op: Op, x: Node, axis: Value) -> Node:
    if axis is None or not x.shape:
        x, axis = reshape(g, x, -1), axis or 0
    return g.apply(op, x, attrs=axes_of(len(x.shape), integer(axis, "an axis")))


def _running(op: Op, g: Builder, x: Value, *, axis: Value = None) -> Node:
    return _along(g, op, g.node(x), 0 if isinstance(x, tuple) and axis is None else axis)


cumsum, cumprod = partial(_running, Op.CUMSUM), partial(_running, Op.CUMPROD)


def sort(g: Builder, x: Value, *, axis: Value = -1) -> Value:
    if isinstance(x, tuple) and all(isinstance(rational(item), int) for item in x):
        g.budget.spend(len(x))
        return g.node(tuple(sorted(x, key=lambda item: rational(item) or 0)))
    return _along(g, Op.SORT, g.require(g.node(x), Hypothesis.REAL), axis)


def roll(g: Builder, x: Value, shift: Value, axis: Value = None) -> Node:
    import numpy as np

    x = g.node(x)
    along = None if axis is None else axes_of(len(x.shape), integer(axis, "an axis"))[0]
    period = math.prod(x.shape) if along is None else x.shape[along]
    return take(g, x, np.roll(flat_positions(g, x), integer(shift, "a shift") % period, along))
