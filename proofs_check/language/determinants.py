"""Determinants and permanents."""

from proofs_check.graph import Node, Op
from proofs_check.language.builder import Builder, Value, value_name
from proofs_check.language.limits import MAX_PERMANENT_ORDER
from proofs_check.language.linear import square
from proofs_check.language.messages import Fault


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
