"""Inverses, exponentials, logarithms, powers and means of matrices."""

from proofs_check.graph import Node, Op
from proofs_check.language.arithmetic import HALF
from proofs_check.language.arrays import adjoint, eye, matmul, matrix, real_scalar, square
from proofs_check.language.builder import Builder, Value
from proofs_check.language.numbers import is_whole


def inv(g: Builder, A: Value) -> Node:
    return g.apply(Op.INV, square(g, A))


def expm(g: Builder, A: Value) -> Node:
    return g.apply(Op.EXPM, square(g, A))


def logm(g: Builder, A: Value) -> Node:
    return g.apply(Op.LOGM, square(g, A))


def powm(g: Builder, A: Value, t: Value) -> Node:
    A, t = square(g, A), real_scalar(g, t, "the exponent of `powm`")
    if is_whole(t.value) and (t.op is Op.CONSTANT or not A.facts.psd):
        return _integer_power(g, A, int(t.value))
    return g.apply(Op.POWM, A, t)


def _integer_power(g: Builder, A: Node, exponent: int) -> Node:
    if exponent == 0:
        return eye(g, A.shape[0])
    result = A = inv(g, A) if exponent < 0 else A
    hermitian = A.facts.hermitian
    for bit in f"{abs(exponent):b}"[1:]:
        g.budget.spend(4)
        result = g.learn(matmul(g, result, result), psd=hermitian)
        if bit == "1":
            result = g.learn(matmul(g, result, A), hermitian=hermitian, psd=A.facts.psd)
    return result


def sqrtm(g: Builder, A: Value) -> Node:
    return powm(g, A, HALF)


def gram(g: Builder, A: Node) -> Node:
    return g.learn(matmul(g, adjoint(g, A), A), psd=True)


def modulus(g: Builder, A: Value) -> Node:
    A = matrix(g, A)
    return A if A.facts.psd else sqrtm(g, gram(g, A))


def _sandwich(g: Builder, outside: Node, inside: Node) -> Node:
    product = matmul(g, matmul(g, outside, inside), outside)
    return g.learn(product, hermitian=inside.facts.hermitian, psd=inside.facts.psd)


def gmean(g: Builder, A: Value, B: Value, t: Value = HALF) -> Node:
    ratio = _sandwich(g, powm(g, A, -HALF), square(g, B))
    return _sandwich(g, sqrtm(g, A), powm(g, ratio, t))
