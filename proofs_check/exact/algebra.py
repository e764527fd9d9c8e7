"""Identities that know what a root, a quotient, a modulus or a logarithm satisfies."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from flint import fmpq

from proofs_check.exact.identities import NOUGHT, Identities, with_known
from proofs_check.exact.polynomials import Polynomial
from proofs_check.exact.radicals import Radicals, Reduction
from proofs_check.exact.scalars import ONE, ZERO
from proofs_check.exact.spectra import diagonal_of
from proofs_check.exact.values import Value, filled, settle
from proofs_check.exact.work import Work
from proofs_check.graph import Node, Op

_EFFORT = 4  # times the allowances of plain identities
_HIGHEST_ROOT = 6
_HIGHEST_POWER = 8
_LONGEST_FACTORED = 256  # bits
_ON_DIAGONAL = {Op.INV: Op.POWER, Op.POWM: Op.POWER, Op.EXPM: Op.EXP}
_ON_DIAGONAL |= {Op.LOGM: Op.LOG, Op.TRACE_LOG: Op.LOG}


class _Spent(Exception):
    pass


class Algebra(Identities):
    def __init__(self, work: Work, values: Mapping[Node, Any]) -> None:
        super().__init__(work, values, _EFFORT)
        self.radicals = Radicals(self._spend)
        self._floor = 0

    def _spend(self, words: int) -> None:
        if self._allowance - words < self._floor:
            self._allowance -= 10
            raise _Spent
        self._allowance -= words

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Abandon the block if it takes more than one node's allowance."""
        outer, self._floor = self._floor, max(self._allowance - self._node_allowance, self._floor)
        try:
            yield
        except _Spent:
            pass
        finally:
            self._floor = outer

    def equal(self, left: Node, right: Node) -> np.ndarray:
        equal = np.array(super().equal(left, right))
        if (a := self.form(left)) is not None and (b := self.form(right)) is not None:
            with self.attempt():
                for at in np.ndindex(left.shape):
                    equal[at] = equal[at] or self.vanishes(a[at] - b[at])
        if not equal.all():
            from proofs_check.exact.separation import too_close_to_differ

            equal |= too_close_to_differ(self._work, self._values, self, left, right)
        return equal

    def vanishes(self, form: Value) -> bool:
        """Whether every entry is proved to be 0. Call it within an attempt."""
        return all(self.radicals.rational(Polynomial.of(x)) == ZERO for x in form.numbers())

    def is_unitary(self, node: Node) -> bool:
        """Whether the node is proved to be expm(X) with Xᴴ = −X."""
        if node.op is Op.EXPM and (x := self.form(node.args[0])) is not None:
            with self.attempt():
                return self.vanishes(x + x.adjoint())
        return False

    def rationalised(self, node: Node) -> Value:
        """The node's value, with each entry exact that is proved to be rational."""
        value, form = self._values[node], self.form(node)
        if form is None:
            return value
        better = value.linear(np.copy)
        parts = [(better.re, form.re)] + ([] if better.im is None else [(better.im, form.imag)])
        with self.attempt():
            for numbers, forms in parts:
                for at, entry in np.ndenumerate(forms):
                    if (found := self.radicals.rational(Polynomial.of(entry))) is not None:
                        numbers[at] = found
        better = settle(self._work, better)
        better.facts = value.facts
        self._forms[node] = with_known(form, better)
        return better

    def product(self, left: Value, right: Value) -> Value:
        """Of two matrices of forms, paying only for entries that are not 0."""

        def times(a: np.ndarray, b: np.ndarray) -> np.ndarray:
            self._spend(a.size + b.size + len(a) * b.shape[1])
            rows = [[(j, y) for j, y in enumerate(map(Polynomial.of, row)) if y.terms] for row in b]
            sums: list[list[Any]] = [[[] for _ in b[0]] for _ in a]
            for (i, k), entry in np.ndenumerate(a):
                for j, y in rows[k] if (x := Polynomial.of(entry)).terms else ():
                    sums[i][j] += self.radicals.times(x, y).terms
            return np.array([list(map(Polynomial, row)) for row in sums], dtype=object)

        return left.bilinear(times, right)

    def _parts(self, node: Node) -> tuple[Node, ...]:
        looks_inside = node.op is Op.MATMUL and not self._values[node].is_exact
        return node.args if looks_inside else super()._parts(node)

    def _expand(self, node: Node) -> Value:
        with self.attempt():
            if node.op is Op.MATMUL and all(len(arg.shape) == 2 for arg in node.args):
                return self.product(*(self._forms[arg] for arg in node.args))
            if node.op in _ON_DIAGONAL and (image := self._of_diagonal(node)) is not None:
                return image
            if node.op is Op.INV and self.is_unitary(node.args[0]):
                return self._forms[node.args[0]].adjoint()
            return super()._expand(node)
        return self._opaque(node, node)

    def _of_diagonal(self, node: Node) -> Value | None:
        """A function of a real diagonal matrix is taken entry by entry."""
        matrix = node.args[node.op is Op.TRACE_LOG]
        if diagonal_of(self._values[matrix]) is None:
            return None
        on_diagonal = np.eye(matrix.shape[0], dtype=bool)
        t = self._forms[node.args[1]] if node.op is Op.POWM else None
        t = Value(Polynomial.of(-ONE)) if node.op is Op.INV else t
        images = self._entrywise(_ON_DIAGONAL[node.op], self._forms[matrix][on_diagonal], t).re
        if node.op is Op.TRACE_LOG:  # where the second matrix has a 0, so has the first
            terms = map(self.radicals.times, self._forms[node.args[0]].re[on_diagonal], images)
            return Value(sum(terms, NOUGHT))
        image = filled(node.shape, NOUGHT)
        image[on_diagonal] = images
        return Value(image)

    def _function(self, op: Op, x: Polynomial, y: Polynomial, t: Polynomial) -> tuple[Any, Any]:
        times, exponent = self.radicals.times, t.constant
        if op is Op.ABS:
            return self._root(times(x, x) + times(y, y), 2), NOUGHT
        if op is Op.POWER and not y.terms and exponent is not None:
            p, q = int(exponent.p), int(exponent.q)
            if abs(p) <= _HIGHEST_POWER and q <= _HIGHEST_ROOT:
                sign, base = (x if q == 1 else self._root(x, q)).oriented()
                power = base if p == 1 else self._related(Reduction(1, base, p))
                return power * fmpq(sign) ** p, NOUGHT
        if op in (Op.LOG, Op.XLOGX) and not y.terms:
            # Where x is 0, its logarithm is an unknown that may stand for any number.
            return times(x, self._log(x)) if op is Op.XLOGX else self._log(x), NOUGHT
        return super()._function(op, x, y, t)

    def _log(self, x: Polynomial) -> Polynomial:
        """That of a rational is split into those of its factors."""
        value = x.constant
        if value is None or value <= ZERO or value.height_bits() > _LONGEST_FACTORED:
            return self._unknown((Op.LOG, x))
        self._spend(4 * value.height_bits())
        terms = (
            self._unknown((Op.LOG, int(factor))) * fmpq(sign * int(count))
            for sign, number in ((1, value.p), (-1, value.q))
            for factor, count in number.factor_smooth(32 if number.bit_length() <= 64 else 15)
        )
        return sum(terms, NOUGHT)

    def _related(self, relation: Reduction) -> Polynomial:
        """The unknown that is base^p if q is 1, and otherwise the root >= 0."""
        unknown = self._unknown(relation)
        self.radicals.relations[_name_of(unknown)] = relation
        return unknown

    def _root(self, x: Polynomial, q: int) -> Polynomial:
        root = self._related(Reduction(q, x, 1))
        if x.constant is not None and x.constant > ZERO:
            self.radicals.roots[_name_of(root)] = x.constant, q
        return root


def _name_of(unknown: Polynomial) -> int:
    [((name,), _)] = unknown.terms
    return name
