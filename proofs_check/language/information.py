"""Entropies."""

from proofs_check.graph import Node, Op
from proofs_check.language.arithmetic import negative
from proofs_check.language.arrays import psd
from proofs_check.language.builder import Builder, Value
from proofs_check.language.eigenvalues import leading_eig
from proofs_check.language.messages import Fault
from proofs_check.language.reductions import total


def entropy(g: Builder, p: Value) -> Node:
    p = g.node(p)
    if len(p.shape) > 1:
        raise Fault("`entropy` of a matrix can be read in two ways.")
    return negative(g, total(g, g.apply(Op.XLOGX, p)))


def von_neumann(g: Builder, R: Value) -> Node:
    return entropy(g, leading_eig(g, psd(g, R)))
