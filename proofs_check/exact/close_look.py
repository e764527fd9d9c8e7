"""A second, slower evaluation, for a point that lies exactly on an edge that balls straddle."""

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from flint import fmpq

from proofs_check.exact import spectra
from proofs_check.exact.algebra import Algebra
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.polynomials import Polynomial
from proofs_check.exact.scalars import ONE, ZERO, may_equal, rational_root
from proofs_check.exact.values import Value, filled, identity
from proofs_check.exact.work import Work
from proofs_check.graph import Hypothesis, Node, Op
from proofs_check.ops import Trait

_ARITHMETIC = {Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE, Op.POWER, Op.ABS, Op.SUM, Op.MATMUL}
_OF_MATRICES = {(Hypothesis.HERMITIAN,), (Hypothesis.PSD,)}
_DEPTH = 12  # of the subexpressions that are looked into
_AFFINE = {Op.ADD: operator.add, Op.SUBTRACT: operator.sub, Op.MULTIPLY: operator.mul}


class CloseLook(Evaluation):
    """Makes exact every entry that algebra shows to be rational, and examines every spectrum."""

    def __init__(self, work: Work, nodes: Iterable[Node], point: Mapping[str, Value]) -> None:
        super().__init__(work, (), point)
        self.identities = Algebra(work, self.values)
        self._degeneracy = Degeneracy(work, self.values, self.identities)
        self._related: set[Node] = set()
        self.extend(nodes)

    def _visit(self, node: Node) -> None:
        super()._visit(node)
        if _is_inexact(self.values.get(node)):
            if self._has_equations(node) or not self._related.isdisjoint(node.args):
                self._related.add(node)
            if node.op in _ARITHMETIC and node in self._related:
                self.values[node] = self.identities.rationalised(node)

    def _has_equations(self, node: Node) -> bool:
        """Whether the algebra knows an equation for the unknowns that this node brings in."""
        if node.op in (Op.INV, Op.POWM):
            return spectra.diagonal_of(self.values[node.args[0]]) is not None
        if node.op is Op.DIVIDE:
            return _is_inexact(self.values[node.args[1]])
        if node.op in (Op.LOG, Op.XLOGX):
            return self.values[node.args[0]].is_exact
        return node.op in (Op.POWER, Op.ABS)

    def _evaluate(self, node: Node, arguments: list[Any]) -> Value | float:
        asks_of_matrix = node.op is Op.REQUIRE and node.attrs in _OF_MATRICES
        if node.op.has(Trait.SPECTRAL) or node.op.has(Trait.PIVOTS) or asks_of_matrix:
            arguments = [
                self._degeneracy.examined(arg) if len(arg.shape) == 2 and _is_inexact(x) else x
                for arg, x in zip(node.args, arguments, strict=True)
            ]
        return super()._evaluate(node, arguments)


def _is_inexact(value: object) -> bool:
    return isinstance(value, Value) and not value.is_exact


class Degeneracy:
    """What balls cannot show of a matrix: its symmetry, its rank, its rational eigenvalues."""

    def __init__(self, work: Work, values: Mapping[Node, Any], algebra: Algebra) -> None:
        self._work, self._values, self._algebra = work, values, algebra
        self._examined: dict[Node, Value] = {}
        self._ranks: dict[Node, int] = {}

    def examined(self, node: Node) -> Value:
        """The value of an inexact matrix, with all that can be proved of it among its facts."""
        inner = node
        while inner.op is Op.REQUIRE and not self._values[inner.args[0]].is_exact:
            inner = inner.args[0]
        if inner not in self._examined:
            self._examined[inner] = self._examine(inner)
        value = self._examined[inner]
        hermitian = value.facts.hermitian or node.facts.hermitian
        facts = replace(node.facts, hermitian=hermitian, rank=value.facts.rank)
        im = None if node.facts.real else value.im
        return Value(value.re, im, value.height, facts)

    def _examine(self, node: Node) -> Value:
        given, n = self._values[node], min(node.shape)
        # New arrays, since a decomposition is remembered by the identity of its arrays.
        value = given.linear(np.copy)
        rank, hermitian = self._rank(node, _DEPTH), False
        if node.shape == (n, n):
            hermitian = self._is_hermitian(node)
            if (similar := self._similar(node)) is not None:
                rank = min(rank, spectra.rank(self._work, similar))
            if hermitian:
                from proofs_check.exact.decomposition import decompose

                if similar is not None and (similar.im is None or value.im is not None):
                    similar = Value(similar.re, None if value.im is None else similar.imag)
                    decompose(self._work, value, similar)
                found = decompose(self._work, value).eigenvalues
                doubtful = sum(may_equal(x, ZERO) for x in found) * n // len(found)
                if doubtful > n - rank and similar is None:
                    rank = min(rank, self._hermitian_rank(node))
        value.facts = replace(node.facts, hermitian=hermitian, rank=rank if rank < n else None)
        return value

    def _rank(self, node: Node, depth: int) -> int:
        """An upper bound, from the exact ranks of the parts. A scalar or a vector has rank 1."""
        if len(node.shape) < 2:
            return 1
        if node not in self._ranks:
            most = node.rank_bound
            if len(node.shape) == 2 and self._values[node].is_exact:
                most = spectra.rank(self._work, self._values[node])
            elif len(node.shape) == 2 and depth:
                most = min(most, self._rank_by_rule(node, depth - 1))
            self._ranks[node] = most
        return self._ranks[node]

    def _rank_by_rule(self, node: Node, depth: int) -> int:
        op, full = node.op, min(node.shape)
        is_power = op is Op.POWM and self._values[node.args[1]].re.item() > ZERO
        if op.has(Trait.RANK) or op is Op.TRANSPOSE or is_power:
            return self._rank(node.args[0], depth)
        if _is_matrix_product(node):
            return min(self._rank(arg, depth) for arg in node.args)
        if op not in (Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE):
            return full
        # Broadcasting repeats rows or columns, which keeps a rank.
        a, b = (self._rank(arg, depth) for arg in node.args)
        if op is Op.DIVIDE:
            return a if b == 1 else full  # the entrywise inverse of a matrix of rank 1 has rank 1
        bound = a * b if op is Op.MULTIPLY else a + b
        if bound >= full and (form := self._algebra.form(node)) is not None:
            with self._algebra.attempt():
                ones = Value(filled((node.shape[1], 1), ONE))
                if self._algebra.vanishes(self._algebra.product(form, ones)):
                    return node.shape[1] - 1  # its rows sum to 0, as a Laplacian's do
        return bound

    def _is_hermitian(self, node: Node) -> bool:
        if node.facts.hermitian:
            return True
        factors = self._factors(node)
        mirrored = all(map(self._are_adjoint, factors, factors[::-1]))
        return mirrored or (len(factors) > 1 and self._are_adjoint(node, node))

    def _factors(self, node: Node) -> list[Node]:
        """A few matrices whose product is the node."""
        factors = [node]
        for _ in range(_DEPTH):
            for place, x in enumerate(factors):
                if _is_matrix_product(x) and not self._values[x].is_exact:
                    factors[place : place + 1] = x.args
                    break
        return factors

    def _agree(self, a: Node, b: Node, change: Callable[[Value], Value]) -> bool:
        """Whether a is proved to equal change(b)."""
        x, y = self._algebra.form(a), self._algebra.form(b)
        if x is not None and y is not None and x.shape == (y := change(y)).shape:
            with self._algebra.attempt():
                return self._algebra.vanishes(x - y)
        return False

    def _are_adjoint(self, a: Node, b: Node) -> bool:
        return self._agree(a, b, Value.adjoint)

    def _inverts(self, a: Node, b: Node) -> bool:
        if a.op is Op.INV:
            return self._agree(a.args[0], b, lambda same: same)
        if a.op is b.op is Op.EXPM:
            return self._agree(a.args[0], b.args[0], operator.neg)
        return self._algebra.is_unitary(a) and self._are_adjoint(a, b)

    def _similar(self, node: Node, depth: int = _DEPTH) -> Value | None:
        """A rational matrix S⁻¹ M S, where M is the node's value."""
        if depth and node.op in _AFFINE:
            for place, arg in enumerate(node.args):
                other = self._values[node.args[1 - place]]
                is_central = arg.shape == node.shape and _is_central(other, node.op)
                if is_central and (inner := self._similar(arg, depth - 1)) is not None:
                    return _AFFINE[node.op](*((other, inner) if place else (inner, other)))
        factors = self._factors(node)
        while len(factors) > 2:
            first, *middle, last = factors
            if not (self._inverts(first, last) or self._inverts(last, first)):
                break
            factors = middle
        if len(factors) == 1 and self._values[factors[0]].is_exact:
            return self._values[factors[0]]
        if (form := self._algebra.form(node)) is not None:
            with self._algebra.attempt():
                return self._balanced(self._values[node], form)
        return None

    def _balanced(self, value: Value, form: Value) -> Value | None:
        """D M D⁻¹ for a positive diagonal D, if that can be made rational.

        Each entry is known by its sign and its square, and so is D.
        """
        n, radicals = len(value.re), self._algebra.radicals
        entries = {}
        for part, (numbers, forms) in enumerate([(value.re, form.re), (value.imag, form.imag)]):
            for (i, j), x in np.ndenumerate(numbers):
                entry = Polynomial.of(forms[i, j])
                square = radicals.rational(radicals.times(entry, entry))
                if square is None or square < ZERO or (square > ZERO and may_equal(x, ZERO)):
                    return None
                if square > ZERO:
                    entries[part, i, j] = square, 1 if x > ZERO else -1
        scales: dict[int, fmpq] = {}
        for start in range(n):
            reached = [] if start in scales else [start]
            scales.setdefault(start, ONE)
            for i in reached:
                for part, j in np.ndindex(2, n):
                    if (part, i, j) in entries and j not in scales:
                        scales[j] = scales[i] * entries[part, i, j][0]
                        reached.append(j)
        parts = filled((2, n, n), ZERO)
        for (part, i, j), (square, sign) in entries.items():
            self._work.spend(4, scales[i].height_bits() + scales[j].height_bits())
            if (size := rational_root(square * scales[i] / scales[j], 2)) is None:
                return None
            parts[part, i, j] = sign * size
        return Value(parts[0], None if value.im is None else parts[1])

    def _hermitian_rank(self, node: Node) -> int:
        """An upper bound: the place of the last coefficient of det(xI − M) that may not be 0.

        The coefficients come from the recurrence of Faddeev and LeVerrier.
        """
        n, algebra = node.shape[0], self._algebra
        rank, coefficients = n, []
        if (form := algebra.form(node)) is not None:
            with algebra.attempt():
                term = identity(n)
                for k in range(1, n + 1):
                    term = algebra.product(form, term)
                    coefficients.append(term.linear(np.trace) * Value(fmpq(-1, k)))
                    term = term + identity(n) * coefficients[-1]
                while rank and algebra.vanishes(coefficients[rank - 1]):
                    rank -= 1
        return rank


def _is_central(value: Value, op: Op) -> bool:
    """Whether a product by this scalar, or a sum with this multiple of I, keeps a similarity."""
    if op is Op.MULTIPLY:
        return value.is_exact and not value.shape
    is_square = value.is_exact and len(value.shape) == 2 and value.shape == value.shape[::-1]
    return is_square and len(value.re) > 1 and len(set(spectra.diagonal_of(value) or ())) == 1


def _is_matrix_product(node: Node) -> bool:
    return node.op is Op.MATMUL and all(len(arg.shape) == 2 for arg in node.args)
