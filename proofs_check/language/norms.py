"""Norms of vectors and matrices, singular values and the spectral radius."""

import math
from fractions import Fraction

from proofs_check.graph import Hypothesis, Node, Op
from proofs_check.language import arithmetic, arrays
from proofs_check.language.arithmetic import absolute, add, divide, multiply, power
from proofs_check.language.arrays import adjoint, matrix, square
from proofs_check.language.builder import Builder, Value, load, value_name
from proofs_check.language.eigenvalues import eig, leading_eig
from proofs_check.language.messages import Fault
from proofs_check.language.reductions import largest, total

# Above this order a norm is scaled by its largest entry, lest the powers overflow a float.
_LARGEST_PLAIN_ORDER = 8
_TINY = Fraction(1, 2**200)


def frobenius(g: Builder, A: Value) -> Node:
    return arithmetic.sqrt(g, total(g, arithmetic.squared_modulus(g, g.node(A))))


def _order(g: Builder, p: Value) -> Node:
    p = arrays.real_scalar(g, p, "the order of a norm")
    if p.value is None:
        return g.require(p, Hypothesis.POSITIVE)
    if p.value <= 0:
        raise Fault(f"the order of a norm must be above 0, and this is {value_name(p)}.")
    return p


def norm(g: Builder, x: Value, p: Value = 2) -> Node:
    x, p = g.node(x), _order(g, p)
    if len(x.shape) > 1:
        raise Fault("`norm` of a matrix can be read in two ways.")
    sizes = absolute(g, x)
    if p.value == math.inf:
        return largest(g, sizes)
    if p.value is not None and p.value <= _LARGEST_PLAIN_ORDER:
        return power(g, total(g, power(g, sizes, p)), divide(g, 1, p))
    # Any positive scale gives the same value. The tiny term keeps it positive at x = 0.
    scale = add(g, largest(g, sizes), _TINY)
    powers = total(g, power(g, divide(g, sizes, scale), p))
    return multiply(g, scale, power(g, powers, divide(g, 1, p)))


def singular_values(g: Builder, A: Value) -> Node:
    A = matrix(g, A)
    return eig(g, A) if A.facts.psd else g.apply(Op.SINGULAR_VALUES, A)


def schatten(g: Builder, A: Value, p: Value) -> Node:
    A, p = matrix(g, A), g.node(p)
    order = p.literal
    if order == 2:
        return frobenius(g, A)
    if order == 1 and A.facts.psd:
        return load("invariants:tr")(g, A)
    if order in (4, 6, 8):
        product = load("matrix_functions:gram")(g, A if A.shape[0] >= A.shape[1] else adjoint(g, A))
        raised = load("matrix_functions:powm")(g, product, order / 2)
        return power(g, load("invariants:tr")(g, raised), 1 / order)
    return norm(g, leading_eig(g, A) if A.facts.hermitian else singular_values(g, A), p)


def spectral_radius(g: Builder, A: Value) -> Node:
    A = square(g, A)
    return schatten(g, A, math.inf) if A.facts.hermitian else g.apply(Op.SPECTRAL_RADIUS, A)
