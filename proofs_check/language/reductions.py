"""Sums, products and extrema, of an array or of the items of a generator."""

import math
from functools import partial

from proofs_check.graph import Hypothesis, Node, Op
from proofs_check.language.arithmetic import divide
from proofs_check.language.arrays import axes_of
from proofs_check.language.builder import Builder, Value, load, rational
from proofs_check.language.messages import Fault


def _reduce(op: Op, g: Builder, x: Value, *, axis: Value = None) -> Node:
    result = _reduced(op, g, x, axis)
    return load("unordered:with_realness")(g, result) if g.has_unordered else result


def _reduced(op: Op, g: Builder, x: Value, axis: Value) -> Node:
    if isinstance(x, tuple) and axis is None:
        g.budget.spend(len(x))
        if any(isinstance(item, tuple) for item in x):
            raise Fault("a list of lists can be reduced in two ways.")
        return load("combinatorics:combine")(g, op, x)
    x = g.node(x)
    ndim = len(x.shape)
    axes = tuple(range(ndim) if axis is None else sorted(axes_of(ndim, axis)))
    if axes:
        return g.apply(op, x, attrs=(axes,))
    return x if op in (Op.SUM, Op.PROD) else g.require(x, Hypothesis.REAL)


def mean(g: Builder, x: Value, *, axis: Value = None) -> Node:
    result = total(g, x, axis=axis)
    if isinstance(x, tuple) and axis is None:
        if not x:
            raise Fault("there are no items here to take the mean of.")
        return divide(g, result, len(x))
    return divide(g, result, math.prod(g.node(x).shape) // math.prod(result.shape))


def _extremum(op: Op, g: Builder, x: Value, *more: Value, axis: Value = None) -> Node:
    if not more:
        return _reduce(op, g, x, axis=axis)
    is_like_axis = axis is None and len(more) == 1 and isinstance(rational(more[0]), int)
    if axis is not None or (is_like_axis and g.node(x).shape):
        raise Fault(
            f"this can be read in two ways. Write `{op}(x, axis=k)` to reduce along an axis, "
            f"or `{op}([x, y])` to compare entry by entry."
        )
    return load("combinatorics:combine")(g, op, (x, *more))


total, prod = partial(_reduce, Op.SUM), partial(_reduce, Op.PROD)
smallest, largest = partial(_extremum, Op.MIN), partial(_extremum, Op.MAX)
