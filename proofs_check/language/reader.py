"""Reading expressions into a graph: names, calls, operators and comparisons."""

import ast
import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

from proofs_check.graph import Comparison, Condition, Node, Op, Relation
from proofs_check.language import arithmetic, arrays
from proofs_check.language.builder import Builder, Items, Value, load, rational, value_name
from proofs_check.language.functions import ALIASES, CONSTANTS, FORMS, FUNCTIONS, call
from proofs_check.language.limits import MAX_NESTING, StepAllowance
from proofs_check.language.messages import Cause, Fault, StatementError, quoted
from proofs_check.language.numbers import INFINITY_IS_AN_ORDER, bits, bounded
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
_RELATIONS: dict[type, Relation] = {ast.LtE: Relation.AT_MOST, ast.GtE: Relation.AT_MOST}
_RELATIONS |= {ast.Lt: Relation.BELOW, ast.Gt: Relation.BELOW}
_RELATIONS |= {ast.Eq: Relation.EQUAL, ast.NotEq: Relation.UNEQUAL}


@dataclass(frozen=True)
class Definition:
    name: str
    arguments: tuple[str, ...] | None  # None unless it is a function
    body: Expression
    cycle: str = ""  # if it recurses, a name for all the functions that lead to each other


@dataclass(frozen=True)
class Builtin:
    name: str


class Applicable(ABC):
    """A value that is called like a function."""

    @abstractmethod
    def apply(self, g: Builder, x: Value, /) -> Value: ...

    @abstractmethod
    def attribute(self, g: Builder, name: str) -> Value: ...

    @abstractmethod
    def kron(self, g: Builder, factors: tuple[Value, ...]) -> Value: ...


class Reader:
    """Gives expressions their values, where the user's names hide the built-in ones.

    The method `visit_X` reads a node of Python's class `ast.X`. A subclass can watch, or read
    another way, through those and through `builtin`, `operate` and `index`. What only some
    statements use is read by a file of its own, which is given the reader.
    """

    def __init__(self, definitions: Mapping[str, Definition], allowance: StepAllowance) -> None:
        self.g = Builder(allowance)
        self.names: dict[Any, Value] = {}  # parameters, variables, and what is already read
        self.notes: dict[tuple[str, str], None] = {}  # pieces of text, each with a remark
        self.optima: Any = None  # the `Optima`, once one has been read
        self.context = ""  # the cell, for messages
        self.definitions = definitions
        self.expression: Expression
        self._depth = 0

    def read(self, expression: Expression, scope: Scope | None = None) -> Value:
        with self.within(expression):
            return self.value(expression.tree, scope or {})

    @contextmanager
    def within(self, expression: Expression, part: Any = None) -> Iterator[None]:
        """Work on an expression, or on a part of it, which takes the blame for any fault."""
        outer, self.expression = getattr(self, "expression", expression), expression
        tree = part or expression.tree
        try:
            yield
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
        try:
            return self.truth(self.value(tree, scope))
        except Fault as fault:
            raise self.blame(tree, str(fault)) from None

    def truth(self, value: Value) -> bool:
        return value if isinstance(value, bool) else load("conditions:truth")(self.g, value)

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
                more = load("indexing:members")(self.g, self.value(tree.value, scope))
                self.g.budget.spend(len(more))
                items.extend(more)
            else:
                items.append(self.value(tree, scope))
        return items

    def at(self, tree: Any) -> Builder:
        """The builder, whose new nodes will remember this text."""
        self.g.source = self.expression.segment(tree)
        return self.g

    def visit_Constant(self, tree: Any, scope: Scope) -> Value:
        if not isinstance(tree.value, complex):
            return tree.value
        unit = self.at(tree).make(Op.IMAGINARY_UNIT)
        size = tree.coefficient
        return unit if size == 1 else arithmetic.multiply(self.g, size, unit)

    def visit_Name(self, tree: ast.Name, scope: Scope) -> Value:
        name = tree.id
        if name in scope:
            return scope[name]
        if name in self.names:
            return self.names[name]
        if definition := self.definitions.get(name):
            value = definition if definition.arguments is not None else self.read(definition.body)
            return self.names.setdefault(name, value)
        if name in FUNCTIONS:
            return Builtin(ALIASES.get(name, name))
        if name in CONSTANTS:
            return self.at(tree).make(Op.PI) if name == "pi" else math.inf
        raise Fault(f"{quoted(name)} has no value here.")

    def visit_Attribute(self, tree: ast.Attribute, scope: Scope) -> Value:
        return load("attributes:read")(self, tree, scope)

    def builtin(self, tree: ast.Call, name: str, args: list[Value], options: Scope) -> Value:
        g = self.at(tree)
        of_kets = g.kets and load("kets:choose")(self, name, args, options)
        result = call(g, name, of_kets or FUNCTIONS[name], args, options)
        if name in _LIKE_MATRIX_FUNCTIONS and len(getattr(result, "shape", ())) > 1:
            self.note(ENTRYWISE)
        return result

    def visit_Call(self, tree: ast.Call, scope: Scope) -> Value:
        function = self.value(tree.func, scope)
        match function, tree.args, tree.keywords:
            case Builtin(name), _, _ if name in FORMS:
                return self.form(tree, name, scope)
            case Builtin(name), [ast.GeneratorExp() | ast.ListComp() as items], []:
                return self.builtin(tree, name, [self.visit_ListComp(items, scope, name)], {})
        return self.call(tree, function, *self.arguments(tree, scope))

    def form(self, tree: ast.Call, name: str, scope: Scope) -> Value:
        return load(FORMS[name])(self, tree, scope)

    def call(self, tree: ast.Call, function: Value, args: list[Value], options: Scope) -> Value:
        if isinstance(function, Applicable):
            return call(
                self.at(tree), self.expression.segment(tree.func), function.apply, args, options
            )
        if isinstance(function, Builtin):
            return self.builtin(tree, function.name, args, options)
        if not isinstance(function, Definition):
            text = self.expression.segment(tree.func)
            hidden = " Your name hides the built-in one." if text in FUNCTIONS else ""
            raise Fault(f"{quoted(text)} is {value_name(function)}, not a function.{hidden}")
        names = function.arguments or ()
        has_separator = str in map(type, args)
        if len(args) > len(names) or set(options) != set(names[len(args) :]) or has_separator:
            raise Fault(f"the arguments do not fit `{function.name}({', '.join(names)})`.")
        scope = dict(zip(names, args, strict=False)) | options
        return self.recurse(function, scope) if function.cycle else self.read(function.body, scope)

    def recurse(self, function: Definition, scope: Scope) -> Value:
        args = [scope[name] for name in function.arguments or ()]
        call = function.name, args, partial(self.read, function.body, scope)
        # A call may be begun again, but not if that would declare an inner variable twice.
        cycle = function.cycle, len(self.optima.names) if self.optima else 0
        return load("recursion:call")(self.g, self.names, cycle, self._depth, *call)

    def visit_Subscript(self, tree: ast.Subscript, scope: Scope) -> Value:
        return load("subscripts:read")(self, tree, scope)

    def subscript(
        self, tree: ast.Subscript, value: Value, parts: tuple, keep_matrix: bool
    ) -> Value:
        return load("subscripts:apply")(self, tree, value, parts, keep_matrix)

    def select(self, x: Node, parts: tuple[Value, ...]) -> Value:
        return load("indexing:index")(self.g, x, parts)

    def index(self, tree: ast.expr, scope: Scope) -> Value:
        if isinstance(tree, ast.Slice):
            return load("subscripts:read_slice")(self, tree, scope)
        return self.value(tree, scope)

    def visit_Tuple(self, tree: ast.Tuple | ast.List, scope: Scope) -> Value:
        return (tuple if isinstance(tree, ast.Tuple) else Items)(self._items(tree.elts, scope))

    def visit_ListComp(self, tree: Any, scope: Scope, given_to: str = "") -> Value:
        return load("comprehensions:read")(self, tree, scope, given_to)

    visit_List, visit_GeneratorExp = visit_Tuple, visit_ListComp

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
        op, g = type(tree.op), self.at(tree)
        if op is ast.BitXor:
            return load("caret:power")(g, a, b)
        if op is ast.FloorDiv or op is ast.Mod:
            return load("special:divide_whole")(g, a, b, remainder=op is ast.Mod)
        if isinstance(a, int) and isinstance(b, int) and op in _ON_INTEGERS:
            g.budget.spend(1 + (bits(a) + bits(b)) // 500)
            return bounded(_ON_INTEGERS[op](a, b))
        has_list = isinstance(a, tuple) or isinstance(b, tuple)
        if has_list and (items := load("sequences:join_or_repeat")(g, op, a, b)) is not None:
            self.note(JOINED)
            return items
        if g.kets and op in (ast.Add, ast.Sub):
            load("kets:refuse_sum")(g, a, b)
        result = _OPERATORS[op](g, a, b)
        if op is ast.MatMult and not result.shape and _may_mean_outer(tree, g.node(a)):
            raise Fault("a vector times a transposed vector can be read in two ways.")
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
        value, g = self.value(tree.operand, scope), self.at(tree)
        if isinstance(tree.op, ast.Not):
            is_open = isinstance(value, Condition)
            return load("logic:negation")(g, value) if is_open else not self.truth(value)
        return self.negate(value) if isinstance(tree.op, ast.USub) else g.node(value)

    def negate(self, value: Value) -> Value:
        return arithmetic.negative(self.g, value)

    def visit_BoolOp(self, tree: ast.BoolOp, scope: Scope) -> Value:
        return load("connectives:read")(self, tree, scope)

    def visit_Compare(self, tree: ast.Compare, scope: Scope) -> Condition | bool:
        """Its truth, if the cell fixes that. No operand is read after a comparison that fails."""
        links = []
        operands = (self.value(part, scope) for part in (tree.left, *tree.comparators))
        for place, (left, right) in enumerate(pairwise(operands)):
            if is_in := isinstance(op := tree.ops[place], ast.In | ast.NotIn):
                right = load("indexing:members")(self.g, right)
            # Where entry by entry would have no use, any two lists compare as Python's do.
            are_lists = isinstance(right, tuple) and (isinstance(left, tuple) or is_in)
            is_pythons = are_lists and (tree in self.expression.fixed or () in (left, right))
            if not (is_pythons or load("conditions:are_numbers")(self.g, left, right)):
                links.append(self.link(tree, place, left, right, is_part=True))
            elif not load("conditions:holds")(self.g, [op], (left, right)):
                return False
        return load("logic:join")(True, self.at(tree), links) if links else True

    def link(self, tree: Any, place: int, *values: Value, is_part: bool = False) -> Comparison:
        """One comparison of a chain, given the values on its two sides."""
        ops = [type(op) for op in tree.ops[place : place + 2]]
        if ops[0] not in _RELATIONS or ops == [ast.NotEq] * 2:
            what = "a chain of `!=`" if ops[0] is ast.NotEq else "`in` with a variable"
            raise Fault(f"{what} can be read in two ways.")
        relation, is_order = _RELATIONS[ops[0]], ops[0] not in (ast.Eq, ast.NotEq)
        trees = [tree.left, *tree.comparators][place : place + 2]
        a, b = (self._side(*side, is_order) for side in zip(trees, values, strict=True))
        g, shape = self.at(tree), arithmetic.common_shape(a.shape, b.shape)
        if shape and (is_part or not is_order):
            entries = "at least one entry" if relation is Relation.UNEQUAL else "every entry"
            self.note(f"is true when it holds in {entries}")
        if not is_order:
            return load("logic:equation")(g, a, b, relation)
        a, b = (arithmetic.broadcast(g, side, shape) for side in (a, b))
        smaller, larger = (b, a) if ops[0] in (ast.Gt, ast.GtE) else (a, b)
        return Comparison(smaller, larger, relation, g.source)

    def _side(self, tree: ast.expr, value: Value, is_order: bool) -> Node:
        with self.within(self.expression, tree):
            node = self.at(tree).node(value)
            if isinstance(node.value, float):
                raise Fault(INFINITY_IS_AN_ORDER)
            if is_order and len(node.shape) > 1:
                raise Fault("an inequality between matrices can be read in two ways.")
            if is_order and not node.facts.real:
                rule = "this side may be complex, and only real values can be compared."
                raise self.blame(tree, rule, Cause.COMPLEX_SIDE)
            return node

    def visit_IfExp(self, tree: ast.IfExp, scope: Scope) -> Value:
        return self.value(tree.body if self.condition(tree.test, scope) else tree.orelse, scope)

    def visit_Starred(self, tree: ast.expr, scope: Scope) -> Value:
        raise Fault("`*` unpacks a list only among arguments or the items of a list.")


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
