"""Traces, diagonals, determinants and permanents."""

from proofs_check.graph import Node, Op
from proofs_check.language.arithmetic import multiply
from proofs_check.language.arrays import eye, matrix, square, transpose
from proofs_check.language.builder import Builder, Value, load
from proofs_check.language.limits import MAX_PERMANENT_ORDER, check_limit
from proofs_check.language.reductions import total


def tr(g: Builder, A: Value) -> Node:
    A = square(g, A)
    real, nonnegative = A.facts.hermitian or A.facts.real, A.facts.psd or A.facts.nonnegative
    if A.op is Op.MATMUL and all(len(arg.shape) == 2 for arg in A.args):
        a, b = A.args
        word = g.structure.words.of(A)
        g.budget.spend(len(word.letters) ** 2 // 2)
        rotations = word.rotations()
        real |= word.adjoint() in rotations or (a.facts.hermitian and b.facts.hermitian)
        nonnegative |= (a.facts.psd and b.facts.psd) or any(w.is_psd() for w in rotations)
        terms = multiply(g, a, transpose(g, b))
    elif A.op is Op.FUNM:
        terms = A.args[2]
    else:
        terms = multiply(g, A, eye(g, A.shape[0]))
    return g.learn(total(g, terms), real=real, nonnegative=nonnegative)


def diag(g: Builder, x: Value) -> Node:
    x = g.node(x)
    if len(x.shape) == 1:
        spread = multiply(g, x, eye(g, x.shape[0]))
        return g.learn(spread, hermitian=x.facts.real, psd=x.facts.nonnegative)
    rows, columns = matrix(g, x).shape
    if rows != columns:
        return load("indexing:index")(g, x, (tuple(range(min(rows, columns))),) * 2)
    entries = g.apply(Op.SUM, multiply(g, x, eye(g, rows)), attrs=((1,),))
    return g.learn(entries, real=x.facts.hermitian, nonnegative=x.facts.psd)


def det(g: Builder, A: Value) -> Node:
    A = square(g, A)
    letters = [node.facts for node, _, _ in g.structure.words.of(A).letters]
    return g.learn(g.apply(Op.DET, A), real=all(facts.hermitian for facts in letters))


def per(g: Builder, A: Value) -> Node:
    A = square(g, A)
    check_limit(A.shape[0], MAX_PERMANENT_ORDER, "the matrix of a permanent", "rows")
    return g.apply(Op.PER, A)
