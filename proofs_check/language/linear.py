"""Spectra, and what the functions of matrices ask of their arguments."""

from proofs_check.graph import Hypothesis, Node, Op
from proofs_check.language.arrays import adjoint, matmul, matrix, zeros
from proofs_check.language.builder import Builder, Value, value_name
from proofs_check.language.messages import Fault


def square(g: Builder, A: Value) -> Node:
    return matrix(g, A, square=True)


def psd(g: Builder, A: Value) -> Node:
    return g.require(square(g, A), Hypothesis.PSD)


def real_scalar(g: Builder, value: Value, role: str) -> Node:
    x = g.node(value)
    if x.shape:
        raise Fault(f"{role} must be a scalar, and this is {value_name(x)}.")
    return g.require(x, Hypothesis.REAL)


def thin_factor(A: Node) -> Node | None:
    """F with A = F Fᴴ and fewer columns than rows."""
    factor = A.facts.factor
    return factor if factor is not None and factor.shape[1] < factor.shape[0] else None


def leading_eig(g: Builder, A: Node) -> Node:
    """The eigenvalues, less zeros that a thin factor accounts for."""
    if factor := thin_factor(A):
        A = g.learn(matmul(g, adjoint(g, factor), factor), psd=True)
    return g.apply(Op.EIG, A)


def eig(g: Builder, A: Value) -> Node:
    A = square(g, A)
    leading = leading_eig(g, A)
    if not (missing := A.shape[0] - leading.shape[0]):
        return leading
    return g.make(Op.CONCATENATE, (leading, zeros(g, missing)), A.shape[:1], (0,))


def singular_values(g: Builder, A: Value) -> Node:
    A = matrix(g, A)
    return eig(g, A) if A.facts.psd else g.apply(Op.SINGULAR_VALUES, A)
