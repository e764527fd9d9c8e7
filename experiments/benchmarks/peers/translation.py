"""A statement of one cell as SymPy expressions in scalars, for the benchmark's own statements.

Unlike the project's reader, this evaluates the text as Python. Give it no stranger's file.
"""

import ast
import itertools
import operator
import tomllib
from collections.abc import Callable, Sequence
from functools import partial, reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import sympy

Relation = tuple[Any, str]  # an expression, and which of >=, > and == holds between it and 0

_COMPARISONS = {ast.GtE: ">=", ast.LtE: ">=", ast.Gt: ">", ast.Lt: ">", ast.Eq: "=="}
_ENTRYWISE = {name: getattr(sympy, name) for name in ("sqrt", "exp", "log", "sin", "tan")}


class Untranslatable(Exception):
    """The statement uses something that this translation, or the peer, has no words for."""


class Problem(NamedTuple):
    claim: Relation
    assumptions: list[Relation]
    entropies: dict[Any, tuple[int, ...]]  # the subsystems whose joint entropy each symbol is
    quantum: bool


class Marginal(NamedTuple):
    subsystems: tuple[int, ...]


class ExactNumbers(ast.NodeTransformer):
    """Decimals and quotients become rationals. Integers stay Python's, to serve as indices."""

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if isinstance(node.value, float):
            return ast.parse(f"_rational('{node.value}')", mode="eval").body
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Div):
            one = ast.parse("_rational(1)", mode="eval").body
            node.left = ast.BinOp(one, ast.Mult(), node.left)
        return node


def total(items: Any) -> Any:
    return items.sum() if isinstance(items, np.ndarray) else sum(items)


def product(items: Any) -> Any:
    return reduce(operator.mul, items)


def matrix_product(factors: Sequence[Any]) -> Any:
    return reduce(operator.matmul, factors)


def permanent(matrix: Any) -> Any:
    rows = range(len(matrix))
    return sum(product(matrix[rows, columns]) for columns in itertools.permutations(rows))


FUNCTIONS: dict[str, Any] = {
    **{name: np.frompyfunc(function, 1, 1) for name, function in _ENTRYWISE.items()},
    "_rational": sympy.Rational,
    "abs": abs,
    "combinations": itertools.combinations,
    "det": lambda matrix: sympy.Matrix(matrix).det(method="laplace"),
    "diag": np.diag,
    "marginal": lambda _state, _sizes, keep: Marginal(tuple(sorted(keep))),
    "matprod": matrix_product,
    "max": sympy.Max,
    "min": sympy.Min,
    "per": permanent,
    "powm": lambda matrix, power: matrix_product([matrix] * power),
    "prod": product,
    "range": range,
    "roll": np.roll,
    "sum": total,
    "tr": np.trace,
}
FUNCTIONS["ptrace"] = FUNCTIONS["marginal"]


def symbols(name: str, *shape: int) -> Any:
    return sympy.symarray(name, shape) if shape else sympy.Symbol(name)


class Scope(dict[str, Any]):
    """The names of a statement. A definition is read when first used, so their order is free."""

    def __init__(self, statement: dict[str, Any]) -> None:
        super().__init__(FUNCTIONS, __builtins__={}, entropy=self.entropy, von_neumann=self.entropy)
        self.assumptions: list[Relation] = []
        self.entropies: dict[Any, tuple[int, ...]] = {}
        self.quantum = self.has_matrices = False
        self.definitions: dict[str, str] = {}
        for head, body in statement.get("define", {}).items():
            name, bracket, arguments = head.removesuffix(")").partition("(")
            self.definitions[name] = f"lambda {arguments}: {body}" if bracket else body
            self.pop(name, None)
        for name, values in statement.get("grid", {}).items():
            if np.size(values) != 1:
                raise Untranslatable("several cells")
            self[name] = self.value(self.parse(str(np.ravel(values)[0])))
        for names, domain in statement["variables"].items():
            for name in map(str.strip, names.split(",")):
                call = self.parse(domain)
                kind, options = call.func.id, [keyword.arg for keyword in call.keywords]
                if options and kind != "density":
                    raise Untranslatable(domain)
                self[name] = self.declare(name, kind, [self.value(size) for size in call.args])
                self.has_matrices |= np.ndim(self[name]) == 2

    def __missing__(self, name: str) -> Any:
        if name not in self.definitions:
            raise Untranslatable(name)
        self[name] = self.value(self.parse(self.definitions[name]))
        return self[name]

    def parse(self, text: str) -> Any:
        if "^" in text and self.has_matrices:
            raise Untranslatable("^ beside matrices")
        return ExactNumbers().visit(ast.parse(text.replace("^", "**"), mode="eval")).body

    def value(self, node: ast.expr) -> Any:
        tree = ast.fix_missing_locations(ast.Expression(node))
        return eval(compile(tree, "<statement>", "eval"), self)

    def assume(self, values: Any, comparison: str) -> None:
        self.assumptions += [(value, comparison) for value in np.ravel(values)]

    def declare(self, name: str, kind: str, sizes: list[Any]) -> Any:
        """A member of the domain. What its form does not say goes into the assumptions."""
        entries: Callable[..., Any] = partial(symbols, name)
        match kind, sizes:
            case "real" | "vector" | "matrix", _:
                return entries(*sizes)
            case "positive" | "nonnegative", _:
                self.assume(entries(*sizes), ">" if kind == "positive" else ">=")
                return entries(*sizes)
            case "box", [low, high, *shape]:
                self.assume([entries(*shape) - low, high - entries(*shape)], ">=")
                return entries(*shape)
            case "symmetric", [n]:
                return np.triu(entries(n, n)) + np.triu(entries(n, n), 1).T
            case "psd", [n]:
                return np.tril(entries(n, n)) @ np.tril(entries(n, n)).T
            case "doubly_stochastic", [n]:
                matrix = entries(n - 1, n - 1)
                matrix = np.column_stack([matrix, 1 - matrix.sum(axis=1)])
                matrix = np.vstack([matrix, 1 - matrix.sum(axis=0)])
                self.assume(matrix, ">=")
                return matrix
            case "simplex" | "density", _:
                self.quantum |= kind == "density"
                return None  # read only through the entropies of its marginals
        raise Untranslatable(kind)

    def entropy(self, argument: Any) -> Any:
        if not isinstance(argument, Marginal):
            return -argument * sympy.log(argument)
        symbol = sympy.Symbol("_".join(["H", *map(str, argument.subsystems)]))
        self.entropies[symbol] = argument.subsystems
        return symbol

    def relations(self, text: str) -> list[Relation]:
        match self.parse(text):
            case ast.Compare(ast.Call(ast.Name("eig"), [argument]), [ast.GtE()], [ast.Constant(0)]):
                matrix = self.value(argument)
                vector = symbols("direction", len(matrix))
                return [(vector @ matrix @ vector, ">=")]
            case ast.Compare(first, signs, rest) if {*map(type, signs)} <= {*_COMPARISONS}:
                sides = itertools.pairwise(map(self.value, [first, *rest]))
                return [
                    (gap, _COMPARISONS[type(sign)])
                    for sign, (left, right) in zip(signs, sides, strict=True)
                    for gap in np.ravel(
                        right - left if isinstance(sign, ast.Lt | ast.LtE) else left - right
                    )
                ]
        raise Untranslatable("a condition that is not a chain of comparisons")


def translate(path: Path) -> Problem:
    statement = tomllib.loads(path.read_text(encoding="utf-8"))
    scope = Scope(statement)
    (gap, comparison), *others = scope.relations(statement["claim"])
    if others:
        raise Untranslatable("several claims")
    for text in statement.get("assume", []):
        if "eig" in text:
            raise Untranslatable("an assumption on eigenvalues")
        scope.assumptions += scope.relations(text)
    # Written out with their brackets, products of matrices are far longer than the polynomial.
    if scope.has_matrices and gap.is_polynomial():
        gap = sympy.QQ[tuple(sympy.ordered(gap.free_symbols))].from_sympy(gap).as_expr()
    return Problem((gap, comparison), scope.assumptions, scope.entropies, scope.quantum)
