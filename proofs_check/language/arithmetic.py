"""Entrywise operations, with NumPy's broadcasting."""

import math
import operator
from contextlib import suppress
from fractions import Fraction
from functools import partial

from proofs_check.graph import Hypothesis, Node, Op
from proofs_check.language.builder import Builder, Value, load, rational
from proofs_check.language.limits import MAX_NUMBER_BITS
from proofs_check.language.messages import Fault, shape_name
from proofs_check.language.numbers import TOO_LARGE, Number, bits, bounded, is_whole
from proofs_check.ops import ELEMENTARY, Shape, entrywise

HALF = Fraction(1, 2)
_RING = {Op.ADD: operator.add, Op.SUBTRACT: operator.sub, Op.MULTIPLY: operator.mul}


def common_shape(a: Shape, b: Shape) -> Shape:
    if a == b or not a or not b:
        return a or b
    if any(m != n and 1 not in (m, n) for m, n in zip(a[::-1], b[::-1], strict=False)):
        raise Fault(f"the shapes do not match: {shape_name(a)} and {shape_name(b)}.")
    return entrywise(a, b)


def broadcast(g: Builder, x: Node, shape: Shape) -> Node:
    return x if x.shape == shape else g.make(Op.BROADCAST, (x,), shape)


def fold(op: Op, a: Number, b: Number) -> Number | None:
    """The result of a binary operation, or None if it is irrational."""
    if op is Op.DIVIDE and b == 0:
        raise Fault("this divides by zero.")
    if isinstance(a, float) or isinstance(b, float):
        return load("irrational:fold_infinite")(op, a, b)
    if op is not Op.POWER:
        return bounded(Fraction(a, b) if op is Op.DIVIDE else _RING[op](a, b))
    if a == 0 and b < 0:
        raise Fault("this divides by zero.")
    base = a if b.denominator == 1 else load("irrational:rational_root")(a, b.denominator)
    if base is not None and (bits(base) - 1) * abs(b.numerator) > MAX_NUMBER_BITS:
        raise Fault(TOO_LARGE)
    return None if base is None else bounded(Fraction(base) ** b.numerator)


def approximate(g: Builder, x: Node) -> int | float:
    """The number for a table."""
    if isinstance(number := rational(x), int) and abs(number) < 2**63:
        return number
    with suppress(ArithmeticError, ValueError, TypeError):
        value = load("irrational:evaluate")(g, x, False) if x.literal is None else float(x.literal)
        if isinstance(value, float) and (math.isfinite(value) or x.value is not None):
            return value
    raise Fault("this is undefined, or beyond the range of floating point (about 1e308).")


def scalar(g: Builder, op: Op, args: tuple[Node, ...], value: Number) -> Node:
    """A rational result. It keeps its graph if it depends on a parameter, so cells share code."""
    finite_from_infinite = not isinstance(value, float) and any(
        isinstance(arg.value, float) for arg in args
    )
    if finite_from_infinite or all(arg.op is Op.CONSTANT for arg in args):
        return g.node(value)
    return g.make(op, args, value=value)


def binary(op: Op, g: Builder, left: Value, right: Value) -> Node:
    a, b = g.node(left), g.node(right)
    if a.value is not None and b.value is not None:
        g.budget.spend(2 + (bits(a.value) + bits(b.value)) // 50)
        if (value := fold(op, a.value, b.value)) is not None:
            return scalar(g, op, (a, b), value)
    neutral = 0 if op in (Op.ADD, Op.SUBTRACT) else 1
    if b.literal == neutral:
        return a
    if a.literal == neutral and op in (Op.ADD, Op.MULTIPLY):
        return b
    if op is Op.DIVIDE and b.value == 0:
        raise Fault("this divides by zero.")
    return g.make(op, (a, b), common_shape(a.shape, b.shape))


add, subtract = partial(binary, Op.ADD), partial(binary, Op.SUBTRACT)
multiply, divide = partial(binary, Op.MULTIPLY), partial(binary, Op.DIVIDE)


def power(g: Builder, base: Value, exponent: Value) -> Node:
    x, t = g.node(base), g.require(g.node(exponent), Hypothesis.REAL)
    if t.literal == 1:
        return x
    if x.op is Op.POWER and x.args[0].facts.nonnegative and x.value is None:
        # Undoing a root keeps frobenius(A) ** 2 and norm(x, p) ** p rational and smooth.
        inner, s = x.args
        if s.value is not None and t.value is not None and s.value > 0:
            product = fold(Op.MULTIPLY, s.value, t.value)
            if product == 1 or (s.literal and t.literal and is_whole(product)):
                return power(g, inner, product)
    if x.op is Op.ABS and (even := t.literal) is not None and even % 2 == 0:
        return power(g, squared_modulus(g, x.args[0]), even / 2)
    if not is_whole(t.value):
        x = g.require(x, Hypothesis.REAL)
    return binary(Op.POWER, g, x, t)


def squared_modulus(g: Builder, x: Node) -> Node:
    if x.facts.real:
        return power(g, x, 2)
    squares = add(g, power(g, real(g, x), 2), power(g, imag(g, x), 2))
    return g.learn(squares, hermitian=x.facts.hermitian, psd=x.facts.psd)


def negative(g: Builder, x: Value) -> Node:
    x = g.node(x)
    if x.value is not None:
        return scalar(g, Op.NEGATIVE, (x,), -x.value)
    return g.apply(Op.NEGATIVE, x)


def absolute(g: Builder, x: Value) -> Node:
    x = g.node(x)
    if x.facts.nonnegative:
        return x
    if x.value is not None:
        return scalar(g, Op.ABS, (x,), abs(x.value))
    return g.apply(Op.ABS, x)


def elementary(op: Op, g: Builder, x: Value) -> Node:
    """A function of each entry, as its primitive declares it."""
    x, function = g.node(x), ELEMENTARY[op]
    if function.rational_at and x.value == function.rational_at[0]:
        return scalar(g, op, (x,), function.rational_at[1])
    if function.interval and x.value is not None:
        low, high = function.interval
        for side, end, is_past in (("<", low, x.value < low), (">", high, x.value > high)):
            if is_past or (x.value == end and math.isfinite(end) and not function.includes_ends):
                relation = side if function.includes_ends else f"{side}="
                raise Fault(f"the {op} of a number {relation} {end} is undefined.")
    return g.apply(op, x)


def sqrt(g: Builder, x: Value) -> Node:
    return power(g, x, HALF)


def real(g: Builder, x: Value) -> Node:
    x = g.node(x)
    return x if x.facts.real else g.apply(Op.REAL, x)


def imag(g: Builder, x: Value) -> Node:
    x = g.node(x)
    return broadcast(g, g.node(0), x.shape) if x.facts.real else g.apply(Op.IMAG, x)


def conj(g: Builder, x: Value) -> Node:
    x = g.node(x)
    if x.facts.real:
        return x
    return x.args[0] if x.op is Op.CONJ else g.apply(Op.CONJ, x)
