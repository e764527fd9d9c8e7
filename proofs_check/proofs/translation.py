"""Nodes as quotients of polynomials, at a point where every node has a value.

A root or an eigenvalue is a new unknown. Whatever is recorded in `signs` holds at that point.
"""

from collections.abc import Callable
from functools import cache, partial, reduce
from math import prod
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mpoly_ctx

from proofs_check.exact.table import REARRANGEMENTS
from proofs_check.exact.values import Value, each, lines_of
from proofs_check.graph import Node, Op, ancestors
from proofs_check.ops import MOVING
from proofs_check.proofs.signs import ABOVE, ANY, AT_LEAST, BELOW, NONZERO, ZERO, Knowledge, Sign
from proofs_check.proofs.steps import BeyondLimits, Inapplicable

MAX_POWER, MAX_PRODUCTS = 255, 5_000_000  # products are of two terms, in one multiplication


class Quotient:
    """The ring's first generator stands for i. The bottom is real, and is not 0 at the point."""

    def __init__(self, top: Any, bottom: Any = 1) -> None:
        common = top.gcd(bottom := top * 0 + bottom) * bottom.leading_coefficient()
        self.top, self.bottom = top / common % (top.context().gen(0) ** 2 + 1), bottom / common

    def __add__(self, other: "Quotient") -> "Quotient":
        scale = Quotient(other.bottom, self.bottom)
        return Quotient(self.top * scale.top + other.top * scale.bottom, self.bottom * scale.top)

    def __mul__(self, other: "Quotient") -> "Quotient":
        if len(self.top) * len(other.top) > MAX_PRODUCTS:
            raise BeyondLimits(f"it multiplies out over {MAX_PRODUCTS:,} pairs of terms")
        return Quotient(self.top * other.top, self.bottom * other.bottom)

    def __neg__(self) -> "Quotient":
        return Quotient(-self.top, self.bottom)

    def __sub__(self, other: "Quotient") -> "Quotient":
        return self + -other

    def re(self) -> "Quotient":
        return Quotient(self.top.subs({0: 0}), self.bottom)

    def im(self) -> "Quotient":
        return Quotient(self.top.derivative(0), self.bottom)

    def conjugate(self) -> "Quotient":
        return self.re() + self.re() - self


def adjoint(x: np.ndarray) -> np.ndarray:
    return np.conjugate(x).swapaxes(-1, -2)


def determinant(x: np.ndarray, signed: bool = True) -> Quotient:
    @cache
    def minor(columns: tuple[int, ...]) -> Quotient:
        row, rests = x[-len(columns)], [tuple(c for c in columns if c != j) for j in columns]
        terms = [row[j] * minor(r) if r else row[j] for j, r in zip(columns, rests, strict=True)]
        return np.sum([-term if signed and k % 2 else term for k, term in enumerate(terms)])

    return minor(tuple(range(len(x))))


_REQUIRED = {"real": ANY, "nonnegative": AT_LEAST, "positive": ABOVE}
_PLAIN: dict[Op, Callable] = {Op.ADD: np.add, Op.SUBTRACT: np.subtract, Op.NEGATIVE: np.negative}
_PLAIN |= {Op.MULTIPLY: np.multiply, Op.MATMUL: np.matmul, Op.CONVOLVE: np.convolve}
_PLAIN |= {Op.SUM: np.sum, Op.PROD: np.prod, Op.CUMSUM: np.cumsum, Op.CUMPROD: np.cumprod}
_PLAIN |= {Op.CONJ: np.conjugate, Op.DET: determinant, Op.PER: lambda x: determinant(x, False)}
# Each takes the translation, the values of the arguments, and the node's attributes.
_RULES: dict[Op, Callable] = {
    Op.VARIABLE: lambda t, name: t.variables[name],
    Op.IMAGINARY_UNIT: lambda t: t.i,
    Op.DIVIDE: lambda t, x, y: x * each(t.inverse, y),
    Op.POWER: lambda t, x, y: np.frompyfunc(t.power, 2, 1)(x, each(_exponent, y)),
    Op.REAL: lambda t, x: each(Quotient.re, x),
    Op.IMAG: lambda t, x: each(Quotient.im, x),
    Op.ABS: lambda t, x: each(t.modulus, x),
    Op.MAX: lambda t, x, axes: np.frompyfunc(t.larger, 2, 1).reduce(lines_of(x, axes), -1),
    Op.MIN: lambda t, x, axes: -_RULES[Op.MAX](t, -x, axes),
    Op.INV: lambda t, x: t.matrix_power(x, fmpq(-1)),
    Op.POWM: lambda t, x, y: t.matrix_power(x, _exponent(y[()])),
    Op.EIG: lambda t, x: t.eigenvalues(x),
    Op.SINGULAR_VALUES: lambda t, x: each(t.root, t.eigenvalues(adjoint(x) @ x)[: len(x)]),
    Op.REQUIRE: lambda t, x, what: t.know(x, _REQUIRED[what]) if what in _REQUIRED else x,
}


def signed(x: Quotient, allowed: frozenset[int]) -> Sign:
    return Sign(x.top if allowed in (ZERO, NONZERO) else x.top * x.bottom, allowed)


def _exponent(t: Quotient) -> fmpq:
    is_constant, exponent = t.top.is_constant() and t.bottom.is_one(), t.top.leading_coefficient()
    if not is_constant or max(abs(exponent.p), exponent.q) > MAX_POWER:
        raise Inapplicable(f"an exponent is no quotient of integers up to {MAX_POWER}")
    return exponent


class Translation:
    def __init__(self, size: int, by_vectors: bool) -> None:
        self.ring, self._by_vectors = fmpq_mpoly_ctx.get(("x", size), "lex"), by_vectors
        self.names, self.i = ["#i"], Quotient(self.ring.gen(0))  # names are of the generators
        self.variables, self._values = dict[str, np.ndarray](), dict[Node, np.ndarray]()
        self.roots: dict[tuple[str, int], Quotient] = {}
        self.signs, self._knowledge = list[Sign](), Knowledge([])

    def value(self, root: Node) -> np.ndarray:
        for node in ancestors([root], lambda x: x.args * (x.value is None)):
            if node not in self._values:
                value = np.broadcast_to(self._compute(node), node.shape)
                self._values[node] = each(Quotient.re, value) if node.facts.real else value
        return self._values[root]

    def _compute(self, node: Node) -> Any:
        if node.value is not None and not isinstance(node.value, float):
            return self.number(node.value)
        op, args = node.op, [self._values[x] for x in node.args]
        if op in (Op.TABLE, Op.EYE):
            return each(self.number, REARRANGEMENTS[op](node).re)
        if op in MOVING or op is Op.PARAMETER:
            return REARRANGEMENTS[op](node, *map(Value, args)).re
        if rule := _PLAIN.get(op) or (op in _RULES and partial(_RULES[op], self)):
            return rule(*args, *node.attrs)
        raise Inapplicable(f"`{node.source}` is not algebraic in a way that it knows")

    def number(self, x: Any) -> Quotient:
        return Quotient(self.ring.constant(fmpq(int(x.numerator), int(x.denominator))))

    def eye(self, n: int) -> np.ndarray:
        return each(self.number, np.eye(n, dtype=int))

    def unknown(self, name: str) -> Quotient:
        self.names.append(name)
        if len(self.names) > self.ring.nvars():
            raise BeyondLimits(f"it has over {self.ring.nvars() - 1} unknowns")
        return Quotient(self.ring.gen(len(self.names) - 1))

    def know(self, values: Any, allowed: frozenset[int]) -> Any:
        """Record that these are real, and have one of these signs."""
        for x in np.ravel(values):
            for sign in signed(x.re(), allowed), signed(x.im(), ZERO):
                self.signs.append(sign)
                self._knowledge.learn(*sign)
        return values

    def inverse(self, x: Quotient) -> Quotient:
        if (top := Quotient(x.top)).top.is_zero():
            raise Inapplicable("it divides by 0 everywhere")
        partner = self.number(1) if top.im().top.is_zero() else top.conjugate()
        return partner * Quotient(x.bottom, self.know(top * partner, NONZERO).top)

    def root(self, x: Quotient, order: int = 2) -> Quotient:
        """Of an x that is >= 0 at the point."""
        if not x.bottom.is_one():
            sign = {ABOVE: 1, BELOW: -1}.get(self._knowledge.signs(x.bottom), x.bottom)
            size = Quotient(x.bottom * sign)  # which is above 0
            return self.root(x * self.power(size, fmpq(order)), order) * self.inverse(size)
        if (key := (str(x.top), order)) not in self.roots:
            root = self.roots[key] = self.unknown(f"#root{len(self.roots) + 1}")
            self.know(root, ABOVE if self._knowledge.signs(x.top) == ABOVE else AT_LEAST)
            self.know(self.power(root, fmpq(order)) - x, ZERO)
        return self.roots[key]

    def modulus(self, x: Quotient) -> Quotient:
        signs = self._knowledge.signs(x.top * x.bottom) if x.im().top.is_zero() else ANY
        return self.root(x * x.conjugate()) if signs >= NONZERO else -x if -1 in signs else x

    def larger(self, x: Quotient, y: Quotient) -> Quotient:
        return (x + y + self.modulus(x - y)) * self.number(fmpq(1, 2))

    def power(self, x: Quotient, t: fmpq) -> Quotient:
        x = x if t.q == 1 else self.root(x, int(t.q))
        return prod([x if t >= 0 else self.inverse(x)] * abs(t.p), start=self.number(1))

    def matrix_power(self, x: np.ndarray, t: fmpq) -> np.ndarray:
        if t.q != 1:
            raise Inapplicable("it takes a fractional power of a matrix")
        eye, n = self.eye(len(x)), range(len(x))
        if t < 0:  # by Cramer's rule
            tops = [[determinant(np.vstack([x[:j], eye[i], x[j + 1 :]])) for j in n] for i in n]
            x = np.array(tops) * np.array(self.inverse(determinant(x)))
        return reduce(np.matmul, [x] * abs(int(t.p)), eye)

    def eigenvalues(self, x: np.ndarray) -> np.ndarray:
        """Of a Hermitian matrix: each is a Rayleigh quotient, and their power sums are traces."""
        if self._by_vectors:
            v = each(lambda _: self.unknown(f"#vector{len(self.names)}"), x)
            if any(entry.top.degrees()[0] > 0 for entry in x.flat):
                v = each(lambda re: re + self.i * self.unknown(f"#vector{len(self.names)}"), v)
            return ((v.conj() @ x) * v).sum(1) * each(self.inverse, (v.conj() * v).sum(1))
        values = np.array([self.unknown(f"#eigenvalue{len(self.names)}") for _ in x])
        self.know(values[:-1] - values[1:], AT_LEAST)
        for k in range(1, len(x) + 1):
            self.know(np.prod([values] * k, 0).sum() - self.matrix_power(x, fmpq(k)).trace(), ZERO)
        return values
