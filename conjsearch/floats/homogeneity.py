"""Which variables can be scaled together without changing the truth of a statement. No JAX."""

import math
import operator
import random
from collections.abc import Callable, Collection, Iterator, Sequence
from fractions import Fraction
from itertools import chain, combinations
from typing import NamedTuple

from conjsearch.floats.structure import conditions
from proofs_check.graph import Node, Op, Program, ancestors
from proofs_check.ops import MOVING, Hypothesis

_MOST_VISITS = 5_000  # to nodes, in trying groups other than all the variables that are left

# With the degree of their arguments, which must agree. The first also pass on an added number.
_MOVES = MOVING | {Op.MIN, Op.MAX, Op.SORT, Op.REAL, Op.CONJ, Op.ESTIMATE}
_LINEAR = {*_MOVES, Op.ADD, Op.SUBTRACT, Op.NEGATIVE, Op.IMAG, Op.ABS, Op.SUM, Op.CUMSUM}
_LINEAR |= {Op.EIG, Op.EIGVALS, Op.SINGULAR_VALUES, Op.SPECTRAL_RADIUS, Op.NUMERICAL_RADIUS}
_PRODUCTS = {Op.MULTIPLY, Op.MATMUL, Op.CONVOLVE, Op.WEIGHTED_EIG}
_ARITHMETIC: dict[Op, Callable[..., Fraction]] = {
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.NEGATIVE: operator.neg,
    Op.MULTIPLY: operator.mul,
    Op.DIVIDE: lambda x, y: x / (y or 1),
}


class _Response(NamedTuple):
    """Scaling the variables by t takes a value v to t**degree * v, or to v + shift * log(t)."""

    degree: Fraction | int = 0
    shift: Fraction | int = 0


_FIXED = _Response()


class _Inhomogeneous(Exception):
    pass


def scalable_groups(program: Program, cones: Sequence[str]) -> tuple[tuple[str, ...], ...]:
    """Disjoint groups of these variables, each of which may be multiplied by any t > 0."""
    if not cones:
        return ()
    pairs = [
        pair
        for condition in conditions(program)
        for each in condition.comparisons
        for pair in _paired(each.smaller, each.larger)
    ]
    fallible = (node for node in program.nodes if node.op.declaration.undefined)
    nodes = ancestors([*chain(*pairs), *fallible])
    groups, left, visits = [], tuple(cones), 0
    for group in (g for size in range(1, len(cones)) for g in combinations(cones, size)):
        if len(group) >= len(left) or (visits := visits + len(nodes)) > _MOST_VISITS:
            break
        if {*group} <= {*left} and _Scaling(group).keeps(nodes, pairs):
            groups.append(group)
            left = tuple(name for name in left if name not in group)
    return (*groups, left) if _Scaling(left).keeps(nodes, pairs) else tuple(groups)


def _paired(a: Node, b: Node) -> Iterator[tuple[Node, Node]]:
    """What must scale alike if these do. The entries of a vector may differ in degree."""
    is_alike = a.op in (Op.CUMPROD, Op.STACK) and (a.op, a.attrs, a.shape) == (
        b.op,
        b.attrs,
        b.shape,
    )
    # Logarithms that shift alike have products that do not.
    if is_alike and (a.op is Op.STACK or all(x.op is not Op.LOG for x in ancestors([a, b]))):
        yield from chain(*map(_paired, a.args, b.args))
    else:
        yield a, b


class _Scaling:
    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self._responses: dict[Node, _Response] = {}
        self._numbers: dict[Node, Fraction] = {}

    def keeps(self, nodes: Sequence[Node], pairs: Sequence[tuple[Node, Node]]) -> bool:
        try:
            for node in nodes:
                moved = any(self._responses[arg] != _FIXED for arg in node.args)
                is_scaled = node.op is Op.VARIABLE and node.attrs[0] in self._names
                self._responses[node] = self._of(node) if moved else _Response(int(is_scaled))
            for pair in pairs:
                self._common(pair)
        except _Inhomogeneous:
            return False
        return True

    def _common(self, nodes: Sequence[Node]) -> _Response:
        """0 has every degree, but no shift."""
        responses = {self._responses[node] for node in nodes if not _is_zero(node)} or {_FIXED}
        response = responses.pop()
        _require(not responses and not (response.shift and any(map(_is_zero, nodes))))
        return response

    def _of(self, node: Node) -> _Response:
        op, args = node.applied, node.args
        first, *others = given = [self._responses[arg] for arg in args]
        if op in _MOVES or (node.op is Op.REQUIRE and node.attrs[0] == Hypothesis.REAL):
            return self._common(args)
        if any(each.shift for each in given):
            _require(not any(each.degree for each in given))
            if op is Op.EXP:
                return _Response(first.shift)
            return _Response(0, self._shift(node, *(each.shift for each in given)))
        if op in _LINEAR or (node.op is Op.REQUIRE and node.attrs[0] != Hypothesis.UNIT_DIAGONAL):
            return self._common(args)
        if op in _PRODUCTS or op is Op.DIVIDE:
            return _Response(first.degree + others[0].degree * (-1 if op is Op.DIVIDE else 1))
        _require(all(each == _FIXED for each in others))
        if op is Op.LOG:
            return _Response(0, first.degree)
        return _Response(first.degree * self._power(node))

    def _power(self, node: Node) -> Fraction | int:
        """The degree of a primitive in its first argument."""
        match node.applied:
            case Op.POWER | Op.POWM:
                return self._number(node.args[1])
            case Op.PROD:
                return _entries_each(node)
            case Op.DET | Op.PER:
                return node.args[0].shape[-1]
            case Op.POWER_MEAN:
                return 1
            case Op.SIGN | Op.MATRIX_RANK:
                return 0
            case Op.INV:
                return -1
        raise _Inhomogeneous

    def _shift(self, node: Node, *shifts: Fraction | int) -> Fraction | int:
        op = node.applied
        if op in (Op.ADD, Op.SUBTRACT, Op.NEGATIVE):
            return _ARITHMETIC[op](*shifts)
        if op is Op.SUM:
            return shifts[0] * _entries_each(node)
        _require((op is Op.MULTIPLY and not all(shifts)) or (op is Op.DIVIDE and not shifts[1]))
        factors = (shift or self._number(x) for shift, x in zip(shifts, node.args, strict=True))
        return _ARITHMETIC[op](*factors)

    def _number(self, node: Node) -> Fraction:
        """A scalar that scaling leaves alone. Random numbers stand for its unknown parts."""
        if node.op is Op.BROADCAST:
            return self._number(node.args[0])
        _require(not node.shape and not isinstance(node.value, float))
        for x in ancestors([node], _operands):
            if x in self._numbers:
                continue
            if isinstance(x.value, Fraction):
                self._numbers[x] = x.value
            elif operands := _operands(x):
                self._numbers[x] = _ARITHMETIC[x.op](*(self._numbers[a] for a in operands))
            else:
                self._numbers[x] = Fraction(random.Random(len(self._numbers)).getrandbits(64))
        return self._numbers[node]


def _operands(node: Node) -> tuple[Node, ...]:
    return node.args if node.value is None and node.op in _ARITHMETIC else ()


def _entries_each(reduction: Node) -> int:
    return math.prod(reduction.args[0].shape) // max(math.prod(reduction.shape), 1)


def _is_zero(node: Node) -> bool:
    if node.op in (Op.BROADCAST, Op.RESHAPE):
        return _is_zero(node.args[0])
    return node.value == 0 or (node.op is Op.TABLE and not any(node.attrs))


def _require(condition: bool) -> None:
    if not condition:
        raise _Inhomogeneous
