"""Proving that inexact numbers are equal, which their enclosures can never show.

The form of a node gives each real number in it as a polynomial that equals it at this point.
Rationals stand for themselves, and sums and products are multiplied out. Any other result is an
unknown, and one function of identical arguments gives the same unknown. So identical forms prove
equal values. Different forms prove nothing.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import partial
from math import prod
from typing import Any

import numpy as np
from flint import fmpq

from proofs_check.exact.polynomials import Polynomial
from proofs_check.exact.scalars import ONE, ZERO, Real, is_integer
from proofs_check.exact.table import REARRANGEMENTS, computation
from proofs_check.exact.values import Value, each, filled, lines_of, reciprocal
from proofs_check.exact.work import Work
from proofs_check.graph import Node, Op
from proofs_check.ops import ELEMENTARY, Hypothesis, Trait

# In words of polynomials handled. A costlier node is left as unknowns; a costlier pass gives up.
_NODE_ALLOWANCE = 100_000
_PASS_ALLOWANCE = 1_000_000

NOUGHT = Polynomial(())
ARITHMETIC: dict[Op, Callable[..., Value]] = {
    **REARRANGEMENTS,
    **{op: computation(op) for op in Op if op.has(Trait.RING)},  # which count no work
    Op.REQUIRE: lambda node, x: x,
    Op.MATMUL: lambda node, x, y: x.bilinear(np.matmul, y),
    Op.CONVOLVE: lambda node, x, y: x.bilinear(np.convolve, y),
    Op.SUM: lambda node, x: x.linear(lambda part: np.add.reduce(part, axis=node.attrs[0])),
}
# These commute with conjugation, as they keep a matrix Hermitian. Each has its parity, or 0.
_ENTRYWISE = {Op.POWER: 0, Op.XLOGX: 0} | {
    op: f.parity for op, f in ELEMENTARY.items() if Hypothesis.HERMITIAN in op.declaration.keeps
}


class Identities:
    """The forms of the nodes of one evaluation, worked out when they are asked for."""

    def __init__(self, work: Work, values: Mapping[Node, Any], effort: int = 1) -> None:
        self._work = work
        self._values = values
        self._forms: dict[Node, Value] = {}
        self._results: dict[Hashable, Value] = {}
        self._unknowns: dict[Hashable, int] = {}
        self._allowance = self._granted = effort * _PASS_ALLOWANCE
        self._node_allowance = effort * _NODE_ALLOWANCE

    @property
    def words_handled(self) -> int:
        return self._granted - self._allowance

    def equal(self, left: Node, right: Node) -> np.ndarray:
        """Where two real nodes of one shape are proved equal."""
        a, b = self.form(left), self.form(right)
        return np.zeros(left.shape, bool) if a is None or b is None else np.equal(a.re, b.re)

    def sharpened(self, node: Node) -> Value | float:
        """The node's value, with the zeros and the symmetry that its form shows."""
        value = self._values[node]
        if isinstance(value, float) or value.is_exact or (form := self.form(node)) is None:
            return value
        facts = value.facts
        if len(node.shape) == 2 and _key(form) == _key(form.adjoint()):
            facts = replace(facts, hermitian=True)
        re = np.where(form.re == NOUGHT, ZERO, value.re)
        if form.im is None or (form.im == NOUGHT).all():
            return Value(re, None, value.height, facts)
        return Value(re, np.where(form.im == NOUGHT, ZERO, value.imag), value.height, facts)

    def form(self, root: Node) -> Value | None:
        """A `Value` of polynomials, or None if it would take too long to find."""
        pending = [root]
        while pending:
            node = pending.pop()
            if node in self._forms and self._allowance >= 0:
                continue
            self._allowance -= 10 * prod(node.shape) + 10
            if self._allowance < 0:
                return None
            parts = self._parts(node)
            if missing := [part for part in parts if part not in self._forms]:
                pending += [node, *missing]
            else:
                found = self._expand(node) if parts else self._opaque(node, node)
                self._forms[node] = with_known(found, self._values[node])
        self._allowance -= sum(x.length for x in self._forms[root].numbers())
        return self._forms[root] if self._allowance >= 0 else None

    def _parts(self, node: Node) -> tuple[Node, ...]:
        """The arguments, unless nothing is gained by looking into them."""
        if self._values[node].is_exact or (node.op is Op.MATMUL and node.facts.hermitian):
            return ()
        if not all(arg in self._values for arg in node.args):
            return ()  # its value was given, as to an enumeration
        if node.applied is Op.EIGVALS:
            return ()  # equal matrices may have theirs listed in different orders
        return tuple(arg for arg in node.args if not isinstance(arg.value, float))

    def _expand(self, node: Node) -> Value:
        op, forms = node.op, [self._forms[part] for part in self._parts(node)]
        cost = _cost(node, forms, self._node_allowance)
        self._allowance -= min(cost, sum(form.re.size for form in forms) + self._node_allowance)
        if cost > self._node_allowance:
            return self._opaque(node, node)
        if op in ARITHMETIC:
            return ARITHMETIC[op](node, *forms)
        if op in _ENTRYWISE:
            return self._entrywise(op, *forms)
        if op is Op.DIVIDE:
            inverse = self._entrywise(Op.POWER, forms[1], Value(Polynomial.of(-ONE)))
            divisor = self._values[node.args[1]]
            return forms[0] * with_known(inverse, reciprocal(self._work, divisor))
        if op in (Op.MIN, Op.MAX, Op.PROD) and forms[0].im is None:
            lines = lines_of(forms[0].re, node.attrs[0]).reshape(prod(node.shape), -1)
            keys: list[Hashable] = [(op, frozenset(Counter(line).items())) for line in lines]
            return Value(np.reshape(list(map(self._unknown, keys)), node.shape))
        if op in (Op.EXPM, Op.INV):
            mirrored = self._results.get((op, (), (), _key(forms[0].adjoint())))
            if mirrored is not None:
                return mirrored.adjoint()
        infinite = tuple(arg.value for arg in node.args if isinstance(arg.value, float))
        return self._opaque(node, (op, node.attrs, infinite, *map(_key, forms)))

    def _unknown(self, name: Hashable) -> Polynomial:
        return Polynomial([((self._unknowns.setdefault(name, len(self._unknowns)),), ONE)])

    def _opaque(self, node: Node, name: Hashable) -> Value:
        """An unknown for each real number of the node: the same ones for the same `name`."""
        if name not in self._results:
            blank = filled(node.shape, ZERO)
            fresh = Value(blank, blank).entrywise(lambda _: self._unknown(object()))
            self._results[name] = with_known(fresh, self._values[node])
        return self._results[name]

    def _entrywise(self, op: Op, form: Value, exponent: Value | None = None) -> Value:
        t = filled((), NOUGHT) if exponent is None else exponent.re
        im = each(Polynomial.of, form.imag)
        return Value(*np.frompyfunc(partial(self._function, op), 3, 2)(form.re, im, t))

    def _function(self, op: Op, x: Polynomial, y: Polynomial, t: Polynomial) -> tuple[Any, Any]:
        """The two parts of f(x + iy), or of its power t."""
        if y.terms:
            sign, y = y.oriented()
            re, im = (self._unknown((op, x, y, t, part)) for part in ("re", "im"))
            return re, im * fmpq(sign)
        parity = _ENTRYWISE[op]
        if len(t.terms) == 1 and not t.terms[0][0] and is_integer(t.terms[0][1]):
            parity = -1 if t.terms[0][1].p % 2 == 1 else 1
        sign, x = x.oriented() if parity else (1, x)
        return self._unknown((op, x, t)) * fmpq(parity if sign < 0 else 1), NOUGHT


def _cost(node: Node, forms: list[Value], allowance: int) -> int:
    entries = prod(node.shape) + sum(form.re.size for form in forms)
    if entries > allowance:
        return entries
    lengths = [max(x.length for x in form.numbers()) for form in forms]
    if node.op in (Op.MATMUL, Op.CONVOLVE):
        return prod(node.shape) * forms[0].shape[-1] ** 2 * prod(lengths) // 4
    if node.op is Op.SUM:
        return entries**2 // prod(node.shape) * lengths[0] // 4
    return entries * (prod(lengths) if node.op in (Op.MULTIPLY, Op.DIVIDE) else max(lengths))


def _key(form: Value) -> Hashable:
    return form.shape, tuple(form.re.flat), tuple(map(Polynomial.of, form.imag.flat))


def with_known(form: Value, value: Value) -> Value:
    """The form, improved by the value's rational entries and by its being Hermitian."""

    def better(entry: Polynomial | fmpq, number: Real) -> Polynomial:
        if number == ZERO:
            return NOUGHT
        return Polynomial.of(number if type(number) is fmpq else entry)

    merge = np.frompyfunc(better, 2, 1)
    re, im = merge(form.re, value.re), None if value.im is None else merge(form.imag, value.im)
    if value.facts.hermitian:
        rows, columns = np.indices(value.shape[-2:])
        re = np.where(rows > columns, re.swapaxes(-1, -2), re)
        if im is not None:
            im = np.where(rows > columns, -im.swapaxes(-1, -2), im)
            im = np.where(rows == columns, filled((), NOUGHT), im)
    return Value(re, im)
