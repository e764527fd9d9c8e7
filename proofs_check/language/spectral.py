"""Eigenvalues and the numerical radius of any square matrix, polynomials, and `funm`."""

import ast
import math

from proofs_check.graph import Hypothesis, Node, Op
from proofs_check.language.arithmetic import divide, negative
from proofs_check.language.arrays import eye, square
from proofs_check.language.builder import Builder, Value, load, value_name
from proofs_check.language.eigenvalues import eig
from proofs_check.language.indexing import index, members
from proofs_check.language.messages import Fault
from proofs_check.language.reader import Builtin, Definition, Reader, Scope
from proofs_check.language.shapes import reshape


def eigvals(g: Builder, A: Value) -> Node:
    A = square(g, A)
    values, g.has_unordered = g.apply(Op.EIGVALS, A), True
    if A.op is Op.MATMUL and all(arg.facts.hermitian for arg in A.args):
        # If P is PSD, P H has the eigenvalues of √P H √P.
        are_psd = [arg.facts.psd for arg in A.args]
        g.learn(values, real=any(are_psd), nonnegative=all(are_psd))
    return values


def roots(g: Builder, c: Value) -> Node:
    """The eigenvalues of the companion matrix."""
    if len((c := g.node(c)).shape) != 1 or c.shape == (1,):
        raise Fault(f"this needs a vector of two or more coefficients, and got {value_name(c)}.")
    if (leading := index(g, c, (0,))).value == 0:
        raise Fault("the first coefficient, which is that of the highest power, cannot be 0.")
    n, top = c.shape[0] - 1, divide(g, negative(g, index(g, c, (None, slice(1, None)))), leading)
    if n > 1:
        top = g.make(Op.CONCATENATE, (top, index(g, eye(g, n), (slice(n - 1),))), (n, n), (0,))
    return eigvals(g, top)


def convolve(g: Builder, x: Value, y: Value) -> Node:
    vectors = [reshape(g, z, -1) if not z.shape else z for z in (g.node(x), g.node(y))]
    if matrices := [z for z in vectors if len(z.shape) > 1]:
        raise Fault(f"this needs two vectors, and got {value_name(matrices[0])}.")
    return g.apply(Op.CONVOLVE, *vectors)


def numerical_radius(g: Builder, A: Value) -> Node:
    if (A := square(g, A)).facts.hermitian:
        return load("norms:schatten")(g, A, math.inf)
    return g.apply(Op.NUMERICAL_RADIUS, A)


def funm(reader: Reader, tree: ast.Call, scope: Scope) -> Node:
    args, options = reader.arguments(tree, scope)
    if options or len(args) != 2 or not isinstance(f := args[1], Builtin | Definition):
        raise Fault(
            "the form is `funm(A, f)`, where f is the name of a function of one number: "
            "a built-in one, or your own under [define], as `f(t)`."
        )
    g, source = reader.g, reader.expression.segment(tree)
    g.source = source
    A = g.require(square(g, args[0]), Hypothesis.HERMITIAN)
    values = g.apply(Op.ARGUMENT, eig(g, A), attrs=(f"{type(f).__name__} {f.name}",))
    images = [g.node(reader.call(tree, f, [value], {})) for value in members(g, values)]
    if images[0].shape:
        raise Fault(f"`{f.name}` must give one number, and gives {value_name(images[0])}.")
    g.source = source
    return g.apply(Op.FUNM, A, values, g.stack(images))
