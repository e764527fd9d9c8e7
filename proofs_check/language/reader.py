"""Reading expressions into a graph: names, loops, conditions and operators."""

import ast
import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from proofs_check.graph import Node, Op
from proofs_check.language import arithmetic, arrays, closed, functions
from proofs_check.language.builder import Builder, Items, Value, integer, rational, value_name
from proofs_check.language.limits import MAX_NESTING, StepAllowance
from proofs_check.language.messages import Cause, Fault, StatementError, quoted
from proofs_check.language.numbers import bits, bounded
from proofs_check.language.syntax import Expression
from proofs_check.ops import ELEMENTARY

Scope = dict[str, Value]  # loop variables and a function's arguments
# Remarks on text that a reader of the statement could take for something else.
ENTRYWISE = "(not a matrix operation)"
JOINED = "(joined or repeated, not arithmetic)"

_LIKE_MATRIX_FUNCTIONS = {*map(str, ELEMENTARY), "sqrt", "log2", "real", "imag", "prod"}
_LIKE_MATRIX_FUNCTIONS |= {"tan", "sinh", "cosh", "tanh"}
_OPERATORS: dict[type, Callable[[Builder, Value, Value], Node]] = {
    ast.Add: arithmetic.add,
    ast.Sub: arithmetic.subtract,
    ast.Mult: arithmetic.multiply,
    ast.Div: arithmetic.divide,
    ast.Pow: arithmetic.power,
    ast.MatMult: arrays.matmul,
}
# Index arithmetic needs no nodes.
_ON_INTEGERS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
_ATTRIBUTES: dict[str, Callable[[Builder, Value], Value]] = {
    "T": arrays.transpose,
    "H": arrays.adjoint,
    "real": arithmetic.real,
    "imag": arithmetic.imag,
    "shape": lambda g, x: g.node(x).shape,
}
_SIGNS = {
    ast.Lt: (-1,),
    ast.LtE: (-1, 0),
    ast.Eq: (0,),
    ast.NotEq: (-1, 1),
    ast.GtE: (0, 1),
    ast.Gt: (1,),
}


@dataclass(frozen=True)
class Definition:
    name: str
    arguments: tuple[str, ...] | None  # None unless it is a function
    body: Expression


@dataclass(frozen=True)
class Builtin:
    name: str


class Reader:
    """Gives expressions their values, where the user's names hide the built-in ones.

    The method `visit_X` reads a node of Python's class `ast.X`. A subclass can watch, or read
    another way, through those and through `builtin`, `operate` and `index`.
    """

    def __init__(self, definitions: Mapping[str, Definition], allowance: StepAllowance) -> None:
        self.g = Builder(allowance)
        self.names: dict[str, Value] = {}  # parameters, variables and definitions already read
        self.notes: dict[tuple[str, str], None] = {}  # pieces of text, each with a remark
        self.context = ""  # the cell, for messages
        self._definitions = definitions
        self.expression: Expression
        self._depth = 0

    def read(self, expression: Expression, tree: Any = None, scope: Scope | None = None) -> Value:
        """The value of an expression, or of a part of it."""
        return self.within(expression, tree, lambda part: self.value(part, scope or {}))

    def within(self, expression: Expression, tree: Any, work: Callable[[Any], Any]) -> Any:
        """Do work on a part of an expression, which takes the blame for any fault."""
        outer, self.expression = getattr(self, "expression", expression), expression
        tree = tree or expression.tree
        try:
            return work(tree)
        except Fault as fault:
            raise self.blame(tree, str(fault)) from None
        except RecursionError:
            raise self.blame(tree, "this is nested too deeply.") from None
        finally:
            self.expression = outer

    def blame(self, tree: Any, rule: str, cause: Cause | None = None) -> StatementError:
        error = self.expression.error(tree, rule, cause)
        error.excerpt += self.context
        return error

    def note(self, remark: str) -> None:
        """Make a remark on the text that was read last."""
        self.notes[self.g.source, remark] = None

    def value(self, tree: Any, scope: Scope) -> Value:
        self._depth += 1
        try:
            self.g.budget.spend(1)
            if self._depth > MAX_NESTING:
                raise Fault(f"this is nested over {MAX_NESTING} levels deep, definitions included.")
            return _plain(getattr(self, "visit_" + type(tree).__name__)(tree, scope))
        except Fault as fault:
            raise self.blame(tree, str(fault)) from None
        finally:
            self._depth -= 1

    def condition(self, tree: Any, scope: Scope) -> bool:
        value = self.value(tree, scope)
        if isinstance(value, tuple):
            return bool(value)
        return value if isinstance(value, bool) else closed.compare(self.g, value, 0) != 0

    def arguments(self, tree: ast.Call, scope: Scope) -> tuple[list[Value], dict[str, Value]]:
        options = {}
        for keyword in tree.keywords:
            if keyword.arg is None or keyword.arg in options:
                raise Fault("give each option once, by name, as in `axis=0`.")
            options[keyword.arg] = self.value(keyword.value, scope)
        return self._items(tree.args, scope), options

    def _items(self, trees: list[ast.expr], scope: Scope) -> list[Value]:
        items: list[Value] = []
        for tree in trees:
            if isinstance(tree, ast.Starred):
                more = self._members(self.value(tree.value, scope))
                self.g.budget.spend(len(more))
                items.extend(more)
            else:
                items.append(self.value(tree, scope))
        return items

    def _at(self, tree: Any) -> Builder:
        self.g.source = self.expression.segment(tree)
        return self.g

    def visit_Constant(self, tree: Any, scope: Scope) -> Value:
        if not isinstance(tree.value, complex):
            return tree.value
        unit = self._at(tree).make(Op.IMAGINARY_UNIT)
        size = tree.coefficient
        return unit if size == 1 else arithmetic.multiply(self.g, size, unit)

    def visit_Name(self, tree: ast.Name, scope: Scope) -> Value:
        name = tree.id
        if name in scope:
            return scope[name]
        if name in self.names:
            return self.names[name]
        if definition := self._definitions.get(name):
            value = definition if definition.arguments is not None else self.read(definition.body)
            return self.names.setdefault(name, value)
        if name in functions.FUNCTIONS:
            return Builtin(name)
        if name in functions.CONSTANTS:
            return self._at(tree).make(Op.PI) if name == "pi" else math.inf
        raise Fault(f"{quoted(name)} has no value here.")

    def visit_Attribute(self, tree: ast.Attribute, scope: Scope) -> Value:
        if tree.attr not in _ATTRIBUTES:
            advice = f" Write `{tree.attr}(...)`." if tree.attr in functions.FUNCTIONS else ""
            raise Fault(f"the only attributes are .{', .'.join(_ATTRIBUTES)}.{advice}")
        value = self.value(tree.value, scope)
        return _ATTRIBUTES[tree.attr](self._at(tree), value)

    def builtin(self, tree: ast.Call, name: str, args: list[Value], options: Scope) -> Value:
        result = functions.call(self._at(tree), name, functions.FUNCTIONS[name], args, options)
        if name in _LIKE_MATRIX_FUNCTIONS and len(getattr(result, "shape", ())) > 1:
            self.note(ENTRYWISE)
        return result

    def visit_Call(self, tree: ast.Call, scope: Scope) -> Value:
        function = self.value(tree.func, scope)
        args, options = self.arguments(tree, scope)
        if isinstance(function, Builtin):
            return self.builtin(tree, function.name, args, options)
        if not isinstance(function, Definition):
            text = self.expression.segment(tree.func)
            hidden = " Your name hides the built-in one." if text in functions.FUNCTIONS else ""
            raise Fault(
                f"{quoted(text)} is {value_name(function)}, not a function."
                + (hidden or " Multiply with `*` or `@`, and index with `[...]`.")
            )
        names = function.arguments or ()
        if len(args) > len(names) or set(options) != set(names[len(args) :]):
            raise Fault(f"the arguments do not fit `{function.name}({', '.join(names)})`.")
        return self.read(function.body, scope=dict(zip(names, args, strict=False)) | options)

    def visit_Subscript(
        self, tree: ast.Subscript, scope: Scope, keep_matrix: bool = False
    ) -> Value:
        trees = tree.slice.elts if isinstance(tree.slice, ast.Tuple) else [tree.slice]
        if len(trees) > 1 and isinstance(tree.value, ast.Subscript):
            value = self.visit_Subscript(tree.value, scope, keep_matrix=True)
        else:
            value = self.value(tree.value, scope)
        parts = tuple([self.index(part, scope) for part in trees])
        if isinstance(value, tuple) and len(parts) == 1:
            (part,) = parts
            if isinstance(part, slice):
                self.g.budget.spend(len(value) // 16)
                return type(value)(value[part])
            if rational(part) is not None:
                if not -len(value) <= (position := integer(part, "an index")) < len(value):
                    raise Fault(f"index {value_name(position)} is outside {value_name(value)}.")
                return value[position]
        g = self._at(tree)
        x = g.node(value)
        # As in NumPy, a lone tuple holds one index for each axis. It lists rows only where that
        # reading has no use: x[s] of a vector, and A[s][:, s] of a matrix.
        lists_rows = len(x.shape) == 1 or (len(x.shape) == 2 and keep_matrix)
        if not (lists_rows or isinstance(tree.slice, ast.Tuple)) and type(parts[0]) is tuple:
            parts = parts[0]
        return functions.load("indexing:index")(g, x, parts)

    def _members(self, value: Value) -> tuple[Value, ...]:
        return functions.load("indexing:members")(self.g, value)

    def index(self, tree: ast.expr, scope: Scope) -> Value:
        if not isinstance(tree, ast.Slice):
            return self.value(tree, scope)
        ends = [end and self.value(end, scope) for end in (tree.lower, tree.upper, tree.step)]
        start, stop, step = (None if end is None else integer(end, "an index") for end in ends)
        if step == 0:
            raise Fault("the step of a slice cannot be 0.")
        return slice(start, stop, step)

    def visit_Tuple(self, tree: ast.Tuple | ast.List, scope: Scope) -> Value:
        return (tuple if isinstance(tree, ast.Tuple) else Items)(self._items(tree.elts, scope))

    def visit_ListComp(self, tree: ast.GeneratorExp | ast.ListComp, scope: Scope) -> Value:
        self.g.budget.spend(len(scope) // 16)
        inner = dict(scope)
        return Items([self.value(tree.elt, inner) for _ in self._loop(tree.generators, inner)])

    visit_List, visit_GeneratorExp = visit_Tuple, visit_ListComp

    def _loop(self, loops: list[ast.comprehension], scope: Scope) -> Iterator[None]:
        """Set the loop variables in `scope` to each combination in turn."""
        loop, rest = loops[0], loops[1:]
        before = dict(scope) if rest else scope
        for item in self._members(self.value(loop.iter, scope)):
            if rest:
                # An inner loop's variable must not outlive it and hide an outer name.
                self.g.budget.spend(len(scope) // 16)
                scope.clear()
                scope.update(before)
            self._assign(loop.target, item, scope)
            if not loop.ifs or all(self.condition(test, scope) for test in loop.ifs):
                yield from self._loop(rest, scope) if rest else (None,)

    def _assign(self, target: ast.expr, item: Value, scope: Scope) -> None:
        self.g.budget.spend(1)
        if isinstance(target, ast.Name):
            scope[target.id] = item
            return
        if not isinstance(target, ast.Tuple | ast.List):
            raise Fault("a loop variable must be a name, or a tuple of names.")
        parts = self._members(item)
        if len(parts) != len(target.elts):
            raise Fault(f"cannot unpack {value_name(item)} into {len(target.elts)} names.")
        for name, part in zip(target.elts, parts, strict=True):
            self._assign(name, part, scope)

    def visit_BinOp(self, tree: Any, scope: Scope) -> Value:
        links = []
        while isinstance(tree, ast.BinOp):
            links.append(tree)
            tree = tree.left
        value = self.value(tree, scope)
        for link in reversed(links):
            right = self.value(link.right, scope)
            try:
                value = _plain(self.operate(link, value, right))
            except Fault as fault:
                raise self.blame(link, str(fault)) from None
        return value

    def operate(self, tree: ast.BinOp, a: Value, b: Value) -> Value:
        op, g = type(tree.op), self._at(tree)
        if op is ast.FloorDiv or op is ast.Mod:
            x, y = rational(a), rational(b)
            if not (isinstance(x, int | Fraction) and isinstance(y, int | Fraction) and y):
                raise Fault(
                    "`//` and `%` need rational numbers that no variable affects and a divisor "
                    f"other than 0, and these are {value_name(a)} and {value_name(b)}."
                )
            g.budget.spend((bits(x) + bits(y)) // 50)
            return bounded(x // y if op is ast.FloorDiv else x % y)
        if isinstance(a, int) and isinstance(b, int) and op in _ON_INTEGERS:
            g.budget.spend(1 + (bits(a) + bits(b)) // 500)
            return bounded(_ON_INTEGERS[op](a, b))
        if isinstance(a, tuple) or isinstance(b, tuple):
            if op is ast.Add and isinstance(a, tuple) and isinstance(b, tuple):
                g.budget.spend(len(a) + len(b))
                self.note(JOINED)
                return type(a)(a + b)
            items, times = (a, rational(b)) if isinstance(a, tuple) else (b, rational(a))
            if op is ast.Mult and isinstance(times, int):
                g.budget.spend(max(len(items), 1) * max(times, 1))
                if len(items) > 1 and any(map(_is_varying_scalar, items)):
                    raise Fault(
                        "an integer times a list can be read in two ways. Write `k * array(...)` "
                        "to multiply its items, or `[x for _ in range(k) for x in ...]` to repeat."
                    )
                self.note(JOINED)
                return type(items)(items * max(times, 0))
        result = _OPERATORS[op](g, a, b)
        if op is ast.MatMult and not result.shape and _may_mean_outer(tree, g.node(a)):
            raise Fault(
                "a vector times a transposed vector can be read in two ways. Write `outer(x, y)` "
                "for the matrix or `x @ y` for the number, with `conj(y)` in place of `y.H`."
            )
        if op is not ast.MatMult and len(result.shape) > 1:
            arrays_in = sum(bool(g.node(x).shape) for x in (a, b))
            scaling = arrays_in == 1 and (op is ast.Mult or (op is ast.Div and g.node(a).shape))
            alike = g.node(a).shape == g.node(b).shape
            if not (scaling or (alike and op in (ast.Add, ast.Sub))):
                self.note(ENTRYWISE)
        elif op is ast.Mult and is_row_product(tree, a, b):
            self.note(ENTRYWISE)
        return result

    def visit_UnaryOp(self, tree: ast.UnaryOp, scope: Scope) -> Value:
        if isinstance(tree.op, ast.Not):
            return not self.condition(tree.operand, scope)
        value, g = self.value(tree.operand, scope), self._at(tree)
        return arithmetic.negative(g, value) if isinstance(tree.op, ast.USub) else g.node(value)

    def visit_BoolOp(self, tree: ast.BoolOp, scope: Scope) -> Value:
        for part in tree.values[:-1]:
            if self.condition(part, scope) == isinstance(tree.op, ast.Or):
                return self.value(part, scope)
        return self.value(tree.values[-1], scope)

    def visit_Compare(self, tree: ast.Compare, scope: Scope) -> bool:
        left = self.value(tree.left, scope)
        for op, part in zip(tree.ops, tree.comparators, strict=True):
            right = self.value(part, scope)
            if isinstance(op, ast.In | ast.NotIn):
                found = any(self._sign(left, item) == 0 for item in self._members(right))
                holds = found == isinstance(op, ast.In)
            else:
                holds = self._sign(left, right) in _SIGNS[type(op)]
            if not holds:
                return False
            left = right
        return True

    def _sign(self, a: Value, b: Value) -> int:
        self.g.budget.spend(1)
        if isinstance(a, tuple) and isinstance(b, tuple):
            signs = (self._sign(x, y) for x, y in zip(a, b, strict=False))
            return next(filter(None, signs), 0) or self._sign(len(a), len(b))
        return closed.compare(self.g, a, b)

    def visit_IfExp(self, tree: ast.IfExp, scope: Scope) -> Value:
        return self.value(tree.body if self.condition(tree.test, scope) else tree.orelse, scope)

    def visit_Starred(self, tree: ast.expr, scope: Scope) -> Value:
        raise Fault("`*` unpacks a list only among arguments or the items of a list.")


def _is_varying_scalar(value: Value) -> bool:
    return isinstance(value, Node) and not value.shape and value.value is None


def is_transpose(tree: ast.expr) -> bool:
    return isinstance(tree, ast.Attribute) and tree.attr in ("T", "H")


def is_row_product(tree: ast.BinOp, a: Value, b: Value) -> bool:
    """Whether this is like x.T * y or x * y.T, where transposing a vector changes nothing."""
    are_vectors = all(isinstance(x, Node) and len(x.shape) == 1 for x in (a, b))
    return are_vectors and (is_transpose(tree.left) or is_transpose(tree.right))


def _may_mean_outer(tree: ast.BinOp, left: Node) -> bool:
    """Whether this product of vectors is x @ y.T, where x is not plainly a row as in z @ A."""
    return is_transpose(tree.right) and not (left.op is Op.MATMUL and len(left.args[0].shape) == 1)


def _plain(value: Value) -> Value:
    """Constants travel as Python numbers."""
    return rational(value) if type(value) is Node and value.op is Op.CONSTANT else value
