"""Functions that rest on the order of the entries along an axis."""

import math
from functools import partial

from proofs_check.graph import Hypothesis, Node, Op
from proofs_check.language.arrays import axes_of, reshape
from proofs_check.language.builder import Builder, Value, integer, rational
from proofs_check.language.indexing import flat_positions, take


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
