"""Nodes as quotients of polynomials, at a point where every node has a value.

A root or an eigenvalue is a new unknown. Whatever is recorded in `signs` holds at that point.
"""

from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mpoly_ctx

from proofs_check.graph import Hypothesis, Node, Op, ancestors
from proofs_check.proofs.quotients import Quotient, adjoint, determinant, each
from proofs_check.proofs.signs import ABOVE, ANY, AT_LEAST, BELOW, NONZERO, ZERO, Knowledge, Sign
from proofs_check.proofs.steps import BeyondLimits, Inapplicable

MAX_POWER = 255
_REQUIRED = {Hypothesis.REAL: ANY, Hypothesis.NONNEGATIVE: AT_LEAST, Hypothesis.POSITIVE: ABOVE}
# Each takes the translation, the node and the values of its arguments.
_RULES: dict[Op, Callable[..., Any]] = {
    Op.VARIABLE: lambda t, node: t.variables[node.attrs[0]],
    Op.TABLE: lambda t, node: each(t.number, np.array(node.attrs, object)).reshape(node.shape),
    Op.IMAGINARY_UNIT: lambda t, node: t.i,
    Op.EYE: lambda t, node: t.eye(node.shape[0]),
    Op.PARAMETER: lambda t, node, x: x,
    Op.RESHAPE: lambda t, node, x: x.reshape(node.shape),
    Op.BROADCAST: lambda t, node, x: x,
    Op.TRANSPOSE: lambda t, node, x: x.transpose(node.attrs),
    Op.TAKE: lambda t, node, x: x.take(np.array(node.attrs, np.intp)).reshape(node.shape),
    Op.STACK: lambda t, node, *xs: np.stack(xs),
    Op.CONCATENATE: lambda t, node, *xs: np.concatenate(xs, node.attrs[0]),
    Op.ADD: lambda t, node, x, y: x + y,
    Op.SUBTRACT: lambda t, node, x, y: x - y,
    Op.NEGATIVE: lambda t, node, x: -x,
    Op.MULTIPLY: lambda t, node, x, y: x * y,
    Op.DIVIDE: lambda t, node, x, y: x * each(t.inverse, y),
    Op.POWER: lambda t, node, x, y: each(t.power, x, y),
    Op.REAL: lambda t, node, x: each(Quotient.re, x),
    Op.IMAG: lambda t, node, x: each(Quotient.im, x),
    Op.CONJ: lambda t, node, x: np.conjugate(x),
    Op.ABS: lambda t, node, x: each(t.modulus, x),
    Op.SUM: lambda t, node, x: np.sum(x, node.attrs[0]),
    Op.PROD: lambda t, node, x: np.prod(x, node.attrs[0]),
    Op.MAX: lambda t, node, x: t.greatest(x, node.attrs[0]),
    Op.MIN: lambda t, node, x: -t.greatest(-x, node.attrs[0]),
    Op.CUMSUM: lambda t, node, x: np.cumsum(x, node.attrs[0]),
    Op.CUMPROD: lambda t, node, x: np.cumprod(x, node.attrs[0]),
    Op.SORT: lambda t, node, x: np.apply_along_axis(t.sort, node.attrs[0], x),
    Op.MATMUL: lambda t, node, x, y: x @ y,
    Op.CONVOLVE: lambda t, node, x, y: np.convolve(x, y),
    Op.DET: lambda t, node, x: determinant(x),
    Op.PER: lambda t, node, x: determinant(x, signed=False),
    Op.INV: lambda t, node, x: t.matrix_inverse(x),
    Op.POWM: lambda t, node, x, y: t.matrix_power(x, _exponent(y[()])),
    Op.EIG: lambda t, node, x: t.eigenvalues(x),
    Op.SINGULAR_VALUES: lambda t, node, x: each(
        t.root, t.eigenvalues(adjoint(x) @ x)[: min(x.shape)]
    ),
    Op.REQUIRE: lambda t, node, x: (
        t.know(x, _REQUIRED[h]) if (h := node.attrs[0]) in _REQUIRED else x
    ),
}


class RingIsFull(BeyondLimits):
    pass


def signed(x: Quotient, allowed: frozenset[int]) -> Sign:
    return Sign(x.top if allowed in (ZERO, NONZERO) else x.top * x.bottom, allowed)


def _exponent(t: Quotient) -> fmpq:
    if not (t.top.is_constant() and t.bottom.is_one()):
        raise Inapplicable("an exponent is not a rational number")
    if (exponent := t.top.leading_coefficient()).height_bits() > MAX_POWER.bit_length():
        raise BeyondLimits(f"an exponent's numerator or denominator is over {MAX_POWER}")
    return exponent


class Translation:
    def __init__(self, size: int) -> None:
        self.ring = fmpq_mpoly_ctx.get(("x", size), "lex")
        self.names, self.i = ["#i"], Quotient(self.ring.gen(0))  # names are of the generators
        self.variables: dict[str, np.ndarray] = {}
        self.roots: dict[tuple[str, int], Quotient] = {}
        self.signs: list[Sign] = []
        self._values: dict[Node, np.ndarray] = {}
        self._knowledge = Knowledge([])

    def value(self, node: Node) -> np.ndarray:
        for part in ancestors([node], lambda x: x.args * (x.value is None)):
            if part in self._values:
                continue
            if part.value is not None and not isinstance(part.value, float):
                value = self.number(part.value)
            elif part.op in _RULES:
                value = _RULES[part.op](self, part, *[self._values[x] for x in part.args])
            else:
                raise Inapplicable(f"`{part.source}` is not algebraic in a way that it knows")
            value = np.broadcast_to(value, part.shape)
            self._values[part] = each(Quotient.re, value) if part.facts.real else value
        return self._values[node]

    def number(self, x: Any) -> Quotient:
        return Quotient(self.ring.constant(fmpq(int(x.numerator), int(x.denominator))))

    def eye(self, n: int) -> np.ndarray:
        return each(self.number, np.eye(n, dtype=int))

    def unknown(self, name: str) -> Quotient:
        if len(self.names) == self.ring.nvars():
            raise RingIsFull(f"it has over {self.ring.nvars() - 1} unknowns")
        self.names.append(name)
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
            sign = self._knowledge.signs(x.bottom)
            size = Quotient(x.bottom * {ABOVE: 1, BELOW: -1}.get(sign, x.bottom))
            return self.root(x * self.raised(size, order), order) * self.inverse(size)
        if (key := (str(x.top), order)) not in self.roots:
            root = self.roots[key] = self.unknown(f"#root{len(self.roots) + 1}")
            self.know(root, ABOVE if self._knowledge.signs(x.top) == ABOVE else AT_LEAST)
            self.know(self.raised(root, order) - x, ZERO)
        return self.roots[key]

    def modulus(self, x: Quotient) -> Quotient:
        signs = self._knowledge.signs(x.top * x.bottom) if x.im().top.is_zero() else ANY
        if signs >= NONZERO:
            return self.root(x * x.conjugate())
        return -x if -1 in signs else x

    def raised(self, x: Quotient, power: int) -> Quotient:
        factors = [x if power >= 0 else self.inverse(x)] * abs(power)
        return reduce(Quotient.__mul__, factors, self.number(1))

    def power(self, x: Quotient, t: Quotient) -> Quotient:
        exponent = _exponent(t)
        return self.raised(x if exponent.q == 1 else self.root(x, int(exponent.q)), int(exponent.p))

    def larger(self, x: Quotient, y: Quotient) -> Quotient:
        return (x + y + self.modulus(x - y)) * self.number(fmpq(1, 2))

    def greatest(self, x: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
        return np.frompyfunc(self.larger, 2, 1, identity=None).reduce(x, axes)

    def sort(self, values: np.ndarray) -> np.ndarray:
        x = list(values)
        for k in (k for end in range(len(x), 0, -1) for k in range(end - 1)):
            x[k : k + 2] = x[k] + x[k + 1] - (larger := self.larger(x[k], x[k + 1])), larger
        return np.array(x)

    def matrix_inverse(self, x: np.ndarray) -> np.ndarray:
        """By Cramer's rule."""
        eye, n = self.eye(len(x)), range(len(x))
        tops = [[determinant(np.vstack([x[:j], eye[i], x[j + 1 :]])) for j in n] for i in n]
        return np.array(tops) * np.array(self.inverse(determinant(x)))

    def matrix_power(self, x: np.ndarray, exponent: fmpq) -> np.ndarray:
        if exponent.q != 1:
            raise Inapplicable("it takes a fractional power of a matrix")
        base = x if exponent >= 0 else self.matrix_inverse(x)
        return reduce(np.matmul, [base] * abs(int(exponent.p)), self.eye(len(x)))

    def eigenvalues(self, x: np.ndarray) -> np.ndarray:
        """Of a Hermitian matrix. Their power sums are the traces of its powers."""
        values = np.array([self.unknown(f"#eigenvalue{len(self.names)}") for _ in x])
        self.know([a - b for a, b in pairwise(values)], AT_LEAST)
        for k in range(1, len(x) + 1):
            self.know(np.prod([values] * k, 0).sum() - self.matrix_power(x, fmpq(k)).trace(), ZERO)
        return values
