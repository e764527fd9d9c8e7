"""Making an array of a given shape."""

import math

from proofs_check.graph import Node, Op
from proofs_check.language.arithmetic import broadcast
from proofs_check.language.builder import Builder, Value, integers, value_name
from proofs_check.language.messages import Fault, shape_name
from proofs_check.ops import Shape


def _sizes(shape: tuple[Value, ...], least: int = 1) -> Shape:
    return integers(shape[0] if len(shape) == 1 else shape, "a size", least)


def ones(g: Builder, *shape: Value) -> Node:
    return broadcast(g, g.node(1), _sizes(shape))


def zeros(g: Builder, *shape: Value) -> Node:
    return broadcast(g, g.node(0), _sizes(shape))


def reshape(g: Builder, x: Value, *shape: Value) -> Node:
    x, sizes = g.node(x), _sizes(shape, -1)
    entries, rest = math.prod(x.shape), -math.prod(sizes)
    if sizes.count(-1) == 1 and rest and entries % rest == 0:
        sizes = tuple(entries // rest if size == -1 else size for size in sizes)
    if -1 in sizes or math.prod(sizes) != entries:
        wanted = ", ".join(map(value_name, sizes))
        raise Fault(f"cannot reshape {shape_name(x.shape)} to ({wanted}).")
    if x.op is Op.RESHAPE and x.shape != sizes and x.facts.real == x.args[0].facts.real:
        return g.learn(reshape(g, x.args[0], sizes), nonnegative=x.facts.nonnegative)
    return x if x.shape == sizes else g.make(Op.RESHAPE, (x,), sizes)
