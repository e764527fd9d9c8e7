"""Reading an expression for many values of its loop variables at once."""

import ast
import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from proofs_check.graph import Node, Op
from proofs_check.language import conditions, gathering
from proofs_check.language.batching import Batch
from proofs_check.language.builder import Builder, Value, integer, rational
from proofs_check.language.indexing import take
from proofs_check.language.messages import Fault
from proofs_check.language.reader import Definition, Reader, Scope

_SMALL = 2**31  # NumPy's integers hold the product of two
_ON_INTEGERS: dict[type, Callable[..., Any]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul},
    **{ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod},
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne},
}
# These take a number in the same way whether or not the cell fixes it.
_OF_ANY_NUMBER = {"sqrt", "exp", "log", "log2", "sin", "cos", "tan", "sinh", "cosh", "tanh"}


class Split(Exception):
    """Only items with the same key can be read together. Its argument has a key for each."""


class Varying:
    """A rational number for each item, not all the same. What does not know it refuses it."""

    def __init__(self, numbers: np.ndarray) -> None:
        self.numbers = numbers  # NumPy's integers, each below _SMALL, or else Python's numbers


def _varying(numbers: Any) -> Value:
    """Of a list or an array of rationals."""
    array = np.array(numbers)
    is_small = array.dtype.kind == "i" and array.min() > -_SMALL and array.max() < _SMALL
    array = array if is_small else np.array(numbers, dtype=object)
    return array[:1].tolist()[0] if (array == array[0]).all() else Varying(array)


def _contents(g: Builder, value: Value) -> list[Value]:
    """It and all that it holds. Lists can share their parts, so each visit is paid for."""
    found = [value]
    for part in found:
        if isinstance(part, tuple | list):
            g.budget.spend(1 + len(part) // 4)
            found += part
    return found


def _within(g: Builder, value: Value) -> list[Varying]:
    return [part for part in _contents(g, value) if isinstance(part, Varying)]


def _is_fixed(g: Builder, value: Value) -> bool:
    """Whether it is made of rationals alone."""
    others = (x for x in _contents(g, value) if not isinstance(x, Varying | tuple | list))
    return None not in map(rational, others)


def _at(g: Builder, value: Value, item: int) -> Value:
    if isinstance(value, tuple | list):
        g.budget.spend(1 + len(value) // 4)
        return type(value)(_at(g, part, item) for part in value)
    return value.numbers[item : item + 1].tolist()[0] if isinstance(value, Varying) else value


def _small(value: Value) -> Any:
    """The integer or integers, if NumPy can work with them."""
    if isinstance(value, Varying):
        return value.numbers if value.numbers.dtype != object else None
    number = rational(value)
    return number if type(number) is int and abs(number) < _SMALL else None


def _kinds(g: Builder, value: Value) -> tuple[list[int], np.ndarray]:
    """An item for each distinct value that this has, and for every item, which of those it has."""
    firsts: dict[tuple[Any, ...], int] = {}
    columns = [found.numbers for found in _within(g, value)]
    g.budget.spend(sum(map(len, columns)) // 16)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    owners = [firsts.setdefault(row, item) for item, row in enumerate(rows)]
    return [*firsts.values()], np.unique(owners, return_inverse=True)[1]


def _split_by(g: Builder, value: Value) -> None:
    if _within(g, value):
        raise Split(_kinds(g, value)[1])


class ReaderOfMany(Reader):
    """It gives nothing that varies, but a stand-in, to the reader that it is mixed with."""

    batch: Batch
    __slots__ = ("batch",)

    def column(self, values: Sequence[Value]) -> Value:
        """One value that stands for each of these."""
        first, kinds = values[0], set(map(type, values))
        self.g.budget.spend(1 + len(values) // 16)
        if kinds <= {int, Fraction}:
            return _varying(values)
        if all(value is first for value in values):
            return first
        if len(kinds) == 1 and isinstance(first, tuple):
            if len(set(lengths := [*map(len, values)])) > 1:
                raise Split(lengths)
            return type(first)(map(self.column, zip(*values, strict=True)))
        is_taken = kinds == {Node} and first.op is Op.TAKE and not self.batch.varies(first)
        if is_taken and len({(x.op, x.args, x.shape) for x in values}) == 1:
            return self.batch.stand_in(gathering.gather(self.g, values))
        raise Split([*map(id, values)])

    def node(self, value: Value) -> Node:
        if isinstance(value, tuple):
            raise Fault("a list of lists can be reduced in two ways.")
        return self.batch.table(value.numbers) if isinstance(value, Varying) else self.g.node(value)

    def _one_by_one(self, compute: Callable[..., Value], *args: Value) -> Value | None:
        """The results, if they and the arguments are all rational."""
        if not _is_fixed(self.g, args):
            return None
        items, places = _kinds(self.g, args)
        results = []
        for item in items:
            if type(number := rational(compute(*_at(self.g, args, item)))) not in (int, Fraction):
                return None
            results.append(number)
        return _varying([results[place] for place in places])

    def operate(self, tree: ast.BinOp, a: Value, b: Value) -> Value:
        op, plain = type(tree.op), super().operate
        if op in (ast.Pow, ast.BitXor):
            self._check_power(a, b)
        if not (isinstance(a, Varying) or isinstance(b, Varying)):
            return plain(tree, a, b)
        self.g.budget.spend(self.batch.count // 64)
        if isinstance(a, tuple) or isinstance(b, tuple):
            _split_by(self.g, (a, b))
        x, y = _small(a), _small(b)
        is_defined = op not in (ast.FloorDiv, ast.Mod) or np.all(y != 0)
        if op in _ON_INTEGERS and x is not None and y is not None and is_defined:
            return _varying(_ON_INTEGERS[op](x, y))
        # These two are common, and would otherwise make nodes for every item.
        if op in (ast.Pow, ast.BitXor) and x is not None and type(y) is int and 0 <= y <= 8:
            self.g.budget.spend(self.batch.count // 8)
            return _varying([k**y for k in x.tolist()])
        if op is ast.Div and x is not None and y is not None and np.all(y != 0):
            self.g.budget.spend(self.batch.count // 2)
            pairs = zip(*(side.tolist() for side in np.broadcast_arrays(x, y)), strict=True)
            return _varying([Fraction(p, q) if p % q else p // q for p, q in pairs])
        if (result := self._one_by_one(partial(plain, tree), a, b)) is not None:
            return result
        # A whole exponent allows bases that another does not.
        is_power = op is ast.Pow or (op is ast.BitXor and len(self.node(a).shape) < 2)
        is_signed = is_power and not self.node(a).facts.nonnegative
        if not (is_power or op in (ast.Add, ast.Sub, ast.Mult, ast.Div)) or is_signed:
            _split_by(self.g, (a, b))
        if op is ast.Div and isinstance(b, Varying) and not b.numbers.all():
            raise Fault("this divides by zero.")
        return plain(tree, self.node(a), self.node(b))

    def _check_power(self, base: Value, exponent: Value) -> None:
        """An exponent such as sqrt(j) is whole for some items, and there it allows more bases."""
        if isinstance(base, Node) and isinstance(exponent, Node) and self.batch.varies(exponent):
            facts = base.facts
            if not (facts.psd if len(base.shape) > 1 else facts.real):
                raise Fault("this is read item by item.")

    def negate(self, value: Value) -> Value:
        return Varying(-value.numbers) if isinstance(value, Varying) else super().negate(value)

    def builtin(self, tree: ast.Call, name: str, args: list[Value], options: Scope) -> Value:
        plain = super().builtin
        _split_by(self.g, [*options.values()])
        if name == "powm":
            self._check_power(*[*args, *options.values(), None, None][:2])
        if name == "len" or not _within(self.g, args):
            return plain(tree, name, args, options)
        result = self._one_by_one(lambda each: plain(tree, name, each, options), args)
        if result is not None:
            return result
        if name not in _OF_ANY_NUMBER or not isinstance(args[0], Varying):
            _split_by(self.g, args)
        return plain(tree, name, [*map(self.node, args)], options)

    def form(self, tree: ast.Call, name: str, scope: Scope) -> Value:
        raise Fault("this is read item by item.")

    def recurse(self, function: Definition, scope: Scope) -> Value:
        raise Fault("this is read item by item.")

    def truth(self, value: Value) -> bool:
        return _agreed(value.numbers != 0) if isinstance(value, Varying) else super().truth(value)

    def visit_Compare(self, tree: ast.Compare, scope: Scope) -> bool:
        operands = (self.value(part, scope) for part in (tree.left, *tree.comparators))
        pairs = zip(tree.ops, pairwise(operands), strict=True)
        return all(_agreed(self._holds(relation, *pair)) for relation, pair in pairs)

    def _holds(self, relation: ast.cmpop, a: Value, b: Value) -> Any:
        if not _within(self.g, (a, b)):
            return conditions.holds(self.g, [relation], (a, b))
        self.g.budget.spend(self.batch.count // 64)
        x, y = _small(a), _small(b)
        if type(relation) in _ON_INTEGERS and x is not None and y is not None:
            return _ON_INTEGERS[type(relation)](x, y)
        items, places = _kinds(self.g, (a, b))
        truths = [conditions.holds(self.g, [relation], _at(self.g, (a, b), item)) for item in items]
        return np.array(truths)[places]

    def index(self, tree: ast.expr, scope: Scope) -> Value:
        if isinstance(tree, ast.Slice):
            _split_by(self.g, [self.value(end, scope) for end in ast.iter_child_nodes(tree)])
        return super().index(tree, scope)

    def subscript(
        self, tree: ast.Subscript, value: Value, parts: tuple, keep_matrix: bool
    ) -> Value:
        if isinstance(value, tuple) and len(parts) == 1 and isinstance(parts[0], Varying):
            plain = super().subscript
            items, places = _kinds(self.g, parts)
            chosen = [plain(tree, value, _at(self.g, parts, item), keep_matrix) for item in items]
            if _within(self.g, chosen):
                return self.column(
                    [_at(self.g, chosen[place], item) for item, place in enumerate(places)]
                )
            return self.column([chosen[place] for place in places])
        return super().subscript(tree, value, parts, keep_matrix)

    def select(self, x: Node, parts: tuple[Value, ...]) -> Value:
        plain = super().select
        if not _within(self.g, parts):
            return plain(x, parts)
        if x.op is Op.STACK and (fixed := self._one_by_one(partial(plain, x), parts)) is not None:
            return fixed
        positions = self._positions(x.shape, parts)
        if self.batch.varies(x):
            starts = np.arange(self.batch.count) * math.prod(x.shape)
            x, positions = self.batch.stack(x), (positions.T + starts).T
        return self.batch.stand_in(take(self.g, x, positions))

    def _positions(self, shape: tuple[int, ...], parts: tuple[Value, ...]) -> np.ndarray:
        """For each item, those that NumPy's rules select of an array's entries."""
        axes = [part for part in parts if part is not None]
        if len(axes) > len(shape) or any(part is Ellipsis for part in parts):
            _split_by(self.g, parts)
        # Each index is replaced by its place in its list, and looked up afterwards.
        sizes, tables, places = [*shape], {}, []
        for axis, part in enumerate(axes):
            if not isinstance(part, slice):
                listed = part if isinstance(part, tuple) else (part,)
                tables[axis], sizes[axis] = self._indices(listed, shape[axis]), len(listed)
                part = np.arange(len(listed)) if listed is part else 0
            places.append(part)
        self.g.budget.spend(len(sizes) * math.prod(self.batch.shape(tuple(sizes))[1:]) // 1000)
        chosen = iter(places)
        index = tuple(None if part is None else next(chosen) for part in parts)
        try:
            picked = [along[index] for along in np.indices(sizes)]
        except (IndexError, OverflowError):
            raise Fault("the lists of indices do not match.") from None
        if not picked[0].size:
            _split_by(self.g, parts)
        along = [
            tables[axis][:, at] if axis in tables else at[None] for axis, at in enumerate(picked)
        ]
        return np.ravel_multi_index(tuple(along), shape)

    def _indices(self, listed: tuple[Value, ...], size: int) -> np.ndarray:
        """A row for each item, counted from the start of an axis of this size."""
        self.g.budget.spend(len(listed))
        columns = [_small(x if isinstance(x, Varying) else integer(x, "an index")) for x in listed]
        if not columns or any(x is None or not np.all((-size <= x) & (x < size)) for x in columns):
            raise Fault("an index is outside the array.")
        self.batch.shape((len(columns),))
        return np.stack([np.broadcast_to(x, self.batch.count) for x in columns], axis=1) % size


def _agreed(truths: Any) -> bool:
    if np.any(truths) != np.all(truths):
        raise Split(truths)
    return bool(np.all(truths))


def reader_of_many(reader: Reader, batch: Batch) -> ReaderOfMany:
    """It shares the reader's state, and whatever its class watches or reads another way."""
    bases: tuple[type, ...] = ReaderOfMany, type(reader)
    many: ReaderOfMany = object.__new__(type("Mixed", bases, {}))
    many.__dict__, many.batch = reader.__dict__, batch
    return many
