"""Matrices and axes as arguments, and transposing and multiplying arrays."""

from proofs_check.graph import Hypothesis, Node, Op
from proofs_check.language.arithmetic import common_shape, conj
from proofs_check.language.builder import Builder, Value, integer, integers, value_name
from proofs_check.language.messages import Fault, shape_name


def matrix(g: Builder, value: Value, square: bool = False) -> Node:
    x = g.node(value)
    if len(x.shape) != 2 or (square and x.shape[0] != x.shape[1]):
        advice = " Take one member of a stack, as in `A[0]`." if len(x.shape) == 3 else ""
        raise Fault(f"this needs a {'square ' * square}matrix, and got {value_name(x)}.{advice}")
    return x


def square(g: Builder, A: Value) -> Node:
    return matrix(g, A, square=True)


def axes_of(ndim: int, value: Value, role: str = "an axis") -> tuple[int, ...]:
    """Distinct positions among `ndim`, where negative ones count from the end."""
    given = integers(value, role)
    for axis in given:
        if not -ndim <= axis < ndim:
            raise Fault(f"{role} must be below {ndim}, counting from 0; got {value_name(axis)}.")
    axes = tuple(axis % ndim for axis in given)
    if len(set(axes)) < len(axes):
        raise Fault(f"{role} is repeated in {given}.")
    return axes


def array(g: Builder, items: Value) -> Node:
    return g.node(items)


def eye(g: Builder, n: Value) -> Node:
    return g.make(Op.EYE, shape=(integer(n, "a size", 1),) * 2)


def transpose(g: Builder, x: Value, axes: Value = None) -> Node:
    x = g.node(x)
    unmoved = tuple(range(len(x.shape)))
    order = unmoved[::-1] if axes is None else axes_of(len(x.shape), axes)
    if len(order) != len(unmoved):
        raise Fault(f"transposing {shape_name(x.shape)} needs all its axes, and got {order}.")
    if order == unmoved:
        return x
    if x.facts.hermitian and x.facts.real and order[:-2] == unmoved[:-2]:
        return x
    if x.op is Op.CONJ:
        return conj(g, transpose(g, x.args[0], order))
    if x.op is Op.TRANSPOSE and tuple(x.attrs[axis] for axis in order) == unmoved:
        return x.args[0]
    return g.make(Op.TRANSPOSE, (x,), tuple(x.shape[axis] for axis in order), order)


def adjoint(g: Builder, x: Value) -> Node:
    """The conjugate transpose, of each matrix in a stack."""
    x = g.node(x)
    if x.facts.hermitian:
        return x
    axes = tuple(range(len(x.shape)))
    return conj(g, transpose(g, x, axes[:-2] + axes[-2:][::-1]))


def matmul(g: Builder, left: Value, right: Value) -> Node:
    a, b = g.node(left), g.node(right)
    if not a.shape or not b.shape:
        raise Fault("`@` multiplies matrices and vectors. Multiply by a scalar with `*`.")
    if a.shape[-1] != b.shape[-2:][0]:
        raise Fault(f"the shapes do not match: {shape_name(a.shape)} @ {shape_name(b.shape)}.")
    common_shape(a.shape[:-2], b.shape[:-2])  # of the stacks
    return g.apply(Op.MATMUL, a, b)


def psd(g: Builder, A: Value) -> Node:
    return g.require(square(g, A), Hypothesis.PSD)


def real_scalar(g: Builder, value: Value, role: str) -> Node:
    x = g.node(value)
    if x.shape:
        raise Fault(f"{role} must be a scalar, and this is {value_name(x)}.")
    return g.require(x, Hypothesis.REAL)
