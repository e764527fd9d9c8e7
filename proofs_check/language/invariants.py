"""Traces, determinants and permanents."""

from proofs_check.graph import Node, Op
from proofs_check.language.arithmetic import multiply
from proofs_check.language.arrays import eye, transpose
from proofs_check.language.builder import Builder, Value, value_name
from proofs_check.language.limits import MAX_PERMANENT_ORDER
from proofs_check.language.linear import square
from proofs_check.language.messages import Fault
from proofs_check.language.reductions import total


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


def det(g: Builder, A: Value) -> Node:
    A = square(g, A)
    letters = [node.facts for node, _, _ in g.words.of(A).letters]
    return g.learn(g.apply(Op.DET, A), real=all(facts.hermitian for facts in letters))


def per(g: Builder, A: Value) -> Node:
    A = square(g, A)
    if A.shape[0] > MAX_PERMANENT_ORDER:
        raise Fault(
            f"a permanent takes exponential time, so its order is at most {MAX_PERMANENT_ORDER}, "
            f"and this is {value_name(A)}."
        )
    return g.apply(Op.PER, A)
