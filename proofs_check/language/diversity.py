"""The two diversity scores."""

from fractions import Fraction

from proofs_check.graph import Hypothesis, Node, Op
from proofs_check.language import arrays
from proofs_check.language.arithmetic import broadcast, divide, subtract
from proofs_check.language.arrays import adjoint, matmul, psd, square
from proofs_check.language.builder import Builder, Value, value_name
from proofs_check.language.eigenvalues import leading_eig, thin_factor
from proofs_check.language.messages import Fault
from proofs_check.language.reductions import total


def _weights(g: Builder, p: Value, n: int) -> Node:
    if p is None:
        return broadcast(g, g.node(Fraction(1, n)), (n,))
    p = g.node(p)
    if p.shape != (n,):
        raise Fault(f"the weights must be a vector of length {n}, and these are {value_name(p)}.")
    p = g.require(p, Hypothesis.NONNEGATIVE)
    return divide(g, p, total(g, p))


def _effective_number(g: Builder, x: Node, weights: Node, q: Value) -> Node:
    order = subtract(g, arrays.real_scalar(g, q, "the order q"), 1)
    return divide(g, 1, g.apply(Op.POWER_MEAN, x, weights, order))


def lcr(g: Builder, Z: Value, q: Value = 1, p: Value = None) -> Node:
    Z = square(g, Z)
    at_most_one = (Z.facts.psd and Z.facts.unit_diagonal) or _is_decay(Z)
    Z = g.require(g.require(Z, Hypothesis.NONNEGATIVE), Hypothesis.UNIT_DIAGONAL)
    if not at_most_one:
        g.require(subtract(g, 1, Z), Hypothesis.NONNEGATIVE)
    weights = _weights(g, p, Z.shape[0])
    if (factor := thin_factor(Z)) and factor.facts.nonnegative:
        ordinariness = matmul(g, factor, matmul(g, adjoint(g, factor), weights))
    else:
        ordinariness = matmul(g, Z, weights)
    return _effective_number(g, ordinariness, weights, q)


def _is_decay(Z: Node) -> bool:
    """Whether Z is exp(-D) with D >= 0."""
    exponent = Z.args[0] if Z.op is Op.EXP else Z
    return Z.op is Op.EXP and exponent.op is Op.NEGATIVE and exponent.args[0].facts.nonnegative


def vendi(g: Builder, Z: Value, q: Value = 1, p: Value = None) -> Node:
    Z = g.require(psd(g, Z), Hypothesis.UNIT_DIAGONAL)
    n = Z.shape[0]
    if p is None:
        spectrum = divide(g, leading_eig(g, Z), n)
    else:
        spectrum = g.apply(Op.WEIGHTED_EIG, Z, _weights(g, p, n))
    return _effective_number(g, spectrum, spectrum, q)
