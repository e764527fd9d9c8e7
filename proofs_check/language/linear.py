"""Traces and spectra, and what the functions of matrices ask of their arguments."""

from proofs_check.graph import Hypothesis, Node, Op
from proofs_check.language.arithmetic import multiply
from proofs_check.language.arrays import adjoint, eye, matmul, matrix, transpose, zeros
from proofs_check.language.builder import Builder, Value, value_name
from proofs_check.language.messages import Fault
from proofs_check.language.reductions import total


def square(g: Builder, A: Value) -> Node:
    return matrix(g, A, square=True)


def psd(g: Builder, A: Value) -> Node:
    return g.require(square(g, A), Hypothesis.PSD)


def real_scalar(g: Builder, value: Value, role: str) -> Node:
    x = g.node(value)
    if x.shape:
        raise Fault(f"{role} must be a scalar, and this is {value_name(x)}.")
    return g.require(x, Hypothesis.REAL)


def tr(g: Builder, A: Value) -> Node:
    A = square(g, A)
    real, nonnegative = A.facts.hermitian or A.facts.real, A.facts.psd or A.facts.nonnegative
    if A.op is Op.MATMUL and all(len(arg.shape) == 2 for arg in A.args):
        a, b = A.args
        word = g.words.of(A)
        g.budget.spend(len(word.letters) ** 2 // 2)
        rotations = word.rotations()
        real |= word.adjoint() in rotations or (a.facts.hermitian and b.facts.hermitian)
        nonnegative |= (a.facts.psd and b.facts.psd) or any(w.is_psd() for w in rotations)
        terms = multiply(g, a, transpose(g, b))
    else:
        terms = multiply(g, A, eye(g, A.shape[0]))
    return g.learn(total(g, terms), real=real, nonnegative=nonnegative)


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
