"""Functions of a graph, which is given by its adjacency matrix."""

from proofs_check.graph import Hypothesis, Node, Op
from proofs_check.language.arithmetic import add, divide, subtract
from proofs_check.language.arrays import eye, square
from proofs_check.language.builder import Builder, Value
from proofs_check.language.invariants import diag
from proofs_check.language.limits import MAX_CLIQUE_VERTICES, MAX_COLOURED_VERTICES, check_limit
from proofs_check.language.reductions import largest, smallest, total


def _weights(g: Builder, G: Value) -> Node:
    return g.require(g.require(square(g, G), Hypothesis.NONNEGATIVE), Hypothesis.HERMITIAN)


def degrees(g: Builder, G: Value) -> Node:
    return g.apply(Op.SUM, _weights(g, G), attrs=((1,),))


def edges(g: Builder, G: Value) -> Node:
    return divide(g, total(g, degrees(g, G)), 2)


def laplacian(g: Builder, G: Value) -> Node:
    L = subtract(g, diag(g, degrees(g, G)), _weights(g, G))
    return g.learn(L, psd=True, rank=L.shape[0] - 1)


def signless_laplacian(g: Builder, G: Value) -> Node:
    return g.learn(add(g, diag(g, degrees(g, G)), _weights(g, G)), psd=True)


def _others(g: Builder, G: Node) -> Node:
    return subtract(g, subtract(g, 1, eye(g, G.shape[0])), G)


def complement(g: Builder, G: Value) -> Node:
    return _weights(g, _others(g, _weights(g, G)))


def distances(g: Builder, G: Value) -> Node:
    lengths = g.apply(Op.PATH_LENGTHS, square(g, G))
    g.structure.hollow.add(lengths)
    return lengths


def eccentricities(g: Builder, G: Value) -> Node:
    return g.apply(Op.MAX, distances(g, G), attrs=((1,),))


def diameter(g: Builder, G: Value) -> Node:
    return largest(g, eccentricities(g, G))


def radius(g: Builder, G: Value) -> Node:
    return smallest(g, eccentricities(g, G))


def matching_number(g: Builder, G: Value) -> Node:
    return g.apply(Op.MATCHING_NUMBER, square(g, G))


def independence_number(g: Builder, G: Value) -> Node:
    G, whole = square(g, G), "the graph of a clique or independence number"
    check_limit(G.shape[0], MAX_CLIQUE_VERTICES, whole, "vertices")
    return g.apply(Op.INDEPENDENCE_NUMBER, G)


def clique_number(g: Builder, G: Value) -> Node:
    return independence_number(g, _others(g, square(g, G)))


def chromatic_number(g: Builder, G: Value) -> Node:
    G = square(g, G)
    check_limit(G.shape[0], MAX_COLOURED_VERTICES, "the graph of a chromatic number", "vertices")
    return g.apply(Op.CHROMATIC_NUMBER, G)
