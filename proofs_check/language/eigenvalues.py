"""The eigenvalues of a Hermitian matrix, from a smaller one where it has a thin factor."""

from proofs_check.graph import Node, Op
from proofs_check.language.arithmetic import broadcast
from proofs_check.language.arrays import adjoint, matmul, square
from proofs_check.language.builder import Builder, Value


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
    zeros = broadcast(g, g.node(0), (missing,))
    return g.make(Op.CONCATENATE, (leading, zeros), A.shape[:1], (0,))
