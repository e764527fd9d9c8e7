"""Proving that two algebraic numbers are equal, because unequal ones could not be so close.

A number is written U / L, for algebraic integers whose conjugates are at most u >= 1 and l in size,
in a field of degree at most D. If U is not 0, the product of its conjugates is an integer that is
not 0 either, so |U / L| >= 1 / (u^(D - 1) l). Signs play no part in that.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping
from functools import reduce
from math import perm, prod
from typing import Any

import numpy as np
from flint import arb, fmpq

from proofs_check.exact.identities import Identities
from proofs_check.exact.scalars import ONE, ZERO, Real, may_equal
from proofs_check.exact.table import REARRANGEMENTS
from proofs_check.exact.values import Value, common_height, each, to_matrix
from proofs_check.exact.work import Exhausted, Work
from proofs_check.graph import Node, Op, ancestors

# A generator of the field: a name for an equation, its degree, and a name for one of its roots.
Root = tuple[Hashable, int, Hashable]

_MOST_ROWS = _MOST_BITS = 64  # of a matrix whose polynomial is factored
_MOST_ROOTS = 64
_ROOTS_OF_MATRICES = (Op.EIG, Op.SINGULAR_VALUES, Op.SPECTRAL_RADIUS)
_GENERATORS = (*_ROOTS_OF_MATRICES, Op.COS, Op.SIN)


class _Unmeasured(Exception):
    """A number is not known to be algebraic, or its degree is too high to be of use."""


class Measure:
    """The bounds u and l of a real number, and the generators of a field that holds U and L."""

    def __init__(self, top: Any, bottom: Any, roots: frozenset[Root] = frozenset()) -> None:
        if len(roots) > _MOST_ROOTS:
            raise _Unmeasured
        self.top, self.bottom, self.roots = arb(top), arb(bottom), roots

    def __add__(self, other: Measure) -> Measure:
        top = self.top * other.bottom + other.top * self.bottom
        return Measure(top, self.bottom * other.bottom, self.roots | other.roots)

    def __mul__(self, other: Measure) -> Measure:
        return Measure(self.top * other.top, self.bottom * other.bottom, self.roots | other.roots)

    def __or__(self, other: Measure) -> Measure:
        """Of a number that is one of the two."""
        bounds = self.top.max(other.top), self.bottom.max(other.bottom)
        return Measure(*bounds, self.roots | other.roots)

    def power(self, t: Real, base: Hashable = None) -> Measure:
        """The q-th root of U / L is one of U L^(q - 1), over L. `base` names this number."""
        if type(t) is not fmpq or t.height_bits() > 8:
            raise _Unmeasured
        p, q = abs(int(t.p)), int(t.q)
        bounds = (self.top.max(1) * self.bottom ** (q - 1)).root(q) ** p, self.bottom**p
        roots = self.roots | {((Op.POWER, base), q, None)} if q > 1 else self.roots
        return Measure(*(bounds[::-1] if t < ZERO else bounds), roots)

    def shows_zero(self, enclosure: Real) -> bool:
        # Given some roots of an equation, the next satisfies one of a lower degree.
        counts = Counter((equation, degree) for equation, degree, _ in self.roots)
        most = prod(perm(degree, min(k, degree)) for (_, degree), k in counts.items())
        return most < 2**20 and abs(enclosure) * self.top.max(1) ** (most - 1) * self.bottom < 1


def too_close_to_differ(
    work: Work, values: Mapping[Node, Any], identities: Identities, left: Node, right: Node
) -> np.ndarray:
    """Where two real nodes of one shape are proved equal. It leaves most of the budget unspent."""
    share = Work(work.bits, max_steps=1 + (work.max_steps - work.steps) // 4)
    try:
        return Separation(share, values, identities).equal(left, right)
    except (_Unmeasured, Exhausted):
        return np.zeros(left.shape, bool)
    finally:
        work.steps += min(share.steps, share.max_steps)


class Separation:
    """The measures of the entries of nodes, at one point."""

    def __init__(self, work: Work, values: Mapping[Node, Any], identities: Identities) -> None:
        self._work, self._values, self._identities = work, values, identities
        self._measures: dict[Node, np.ndarray] = {}

    def equal(self, left: Node, right: Node) -> np.ndarray:
        for node in ancestors([left, right], self._parts):
            self._measures[node] = self._measure(node)
        self._work.spend(50 * prod(left.shape))
        measures = self._measures[left] + self._measures[right]
        differences = self._values[left].re - self._values[right].re
        return np.vectorize(Measure.shows_zero, [bool])(measures, differences)

    def _parts(self, node: Node) -> tuple[Node, ...]:
        self._work.spend(20 + prod(node.shape))
        if isinstance(value := self._values[node], float) or value.im is not None:
            raise _Unmeasured
        return () if value.is_exact or node.op in _GENERATORS else node.args

    def _measure(self, node: Node) -> np.ndarray:
        value = self._values[node]
        self._work.spend(10 * sum(prod(x.shape) for x in (node, *self._parts(node))))
        derived = np.asarray(value.re if value.is_exact else self._derive(node), dtype=object)
        pairs = zip(value.re.flat, derived.flat, strict=True)
        best = [Measure(abs(x.p), x.q) if type(x) is fmpq else measure for x, measure in pairs]
        return np.array(best, dtype=object).reshape(node.shape)

    def _derive(self, node: Node) -> Any:
        op, args = node.op, [self._measures[part] for part in self._parts(node)]
        if op in REARRANGEMENTS:
            return REARRANGEMENTS[op](node, *map(Value, args)).re
        match op:
            case Op.NEGATIVE | Op.ABS | Op.CONJ | Op.REQUIRE:
                return args[0]
            case Op.ADD | Op.SUBTRACT:
                return args[0] + args[1]
            case Op.MULTIPLY:
                return args[0] * args[1]
            case Op.DIVIDE:
                return args[0] * each(lambda divisor: divisor.power(-ONE), args[1])
            case Op.SUM | Op.PROD:
                return (np.add if op is Op.SUM else np.multiply).reduce(args[0], node.attrs[0])
            case Op.MATMUL:
                self._work.spend(10 * prod(node.shape) * args[0].shape[-1])
                return args[0] @ args[1]
            case Op.POWER:
                base, t = (self._values[arg].re for arg in node.args)
                names = each(lambda x: x if type(x) is fmpq else object(), base)
                return np.frompyfunc(Measure.power, 3, 1)(args[0], t, names)
            case Op.MIN | Op.MAX | Op.SORT:
                self._work.spend(10 * prod(node.shape) * args[0].size)
                pairs = list(zip(self._values[node.args[0]].re.flat, args[0].flat, strict=True))
                return each(
                    lambda x: reduce(Measure.__or__, (m for y, m in pairs if may_equal(x, y))),
                    self._values[node].re,
                )
            case Op.COS | Op.SIN:
                return self._of_angles(node.args[0])
            case _ if op in _ROOTS_OF_MATRICES:
                return self._of_matrix(node)
        raise _Unmeasured

    def _of_angles(self, angles: Node) -> np.ndarray:
        """Twice the sine or cosine of π p / q is an integer in one field, of degree at most q."""
        self._work.spend(10 * len(parts := ancestors([angles])))
        pi = next((node for node in parts if node.op is Op.PI), None)
        unit, form = pi and self._identities.form(pi), self._identities.form(angles)
        if unit is None or form is None or form.im is not None:
            raise _Unmeasured  # the cosine of an imaginary angle is real too

        def measure(angle: Any) -> Measure:
            share = angle.terms[0][1] if angle.terms else ZERO
            if angle != unit.re.item() * share:
                raise _Unmeasured
            return Measure(2, 2, frozenset({(Op.COS, int(share.q), None)}))

        return each(measure, form.re)

    def _of_matrix(self, node: Node) -> np.ndarray:
        """Of a rational matrix M / q. No root of M is larger than a sum along a row or column."""
        a, work = self._values[node.args[0]], self._work
        if a.im is not None or not a.is_exact or (n := max(a.shape)) > _MOST_ROWS:
            raise _Unmeasured
        # The spectral radius of a symmetric matrix is a singular value.
        is_other = node.op is Op.SPECTRAL_RADIUS and (a.re != a.re.T).any()
        if is_other or (height := common_height(work, a.numbers(), _MOST_BITS)) > _MOST_BITS:
            raise _Unmeasured
        work.spend(20 * n**3, n * height, native=True)
        matrix, q = to_matrix(a.re).numer_denom()
        if node.op is Op.EIG:
            polynomial = matrix.charpoly()
        else:
            polynomial = (matrix * matrix.transpose()).charpoly().inflate(2)
        factors = [factor for factor, _ in polynomial.factor()[1]]
        largest = q * max(abs(a.re).sum(axis).max() for axis in (0, 1))

        def measure(x: Real) -> Measure:
            work.spend(4 * n)
            # It is a root of one of these, so a field with a root of each holds it.
            own = [f for f in factors if may_equal(f(arb(x * q)), ZERO)]
            return Measure(largest, q, frozenset((str(f), f.degree(), object()) for f in own))

        return each(measure, self._values[node].re)
