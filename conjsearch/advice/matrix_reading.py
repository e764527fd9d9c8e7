"""What a verdict on `exp(A)` or `S * T` says about `expm(A)` or `S @ T`, which may be meant."""

import ast
import contextlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, cast

from conjsearch.advice.cells import telling_cells
from proofs_check.certificate import Certificate, from_document
from proofs_check.errors import BadInput
from proofs_check.exact import Verdict, decide
from proofs_check.graph import Node, Program
from proofs_check.language import Cell, Space, Statement, matrix_functions
from proofs_check.language.arithmetic import add, multiply, subtract
from proofs_check.language.arrays import eye, matmul
from proofs_check.language.blocks import outer
from proofs_check.language.builder import Builder, Value
from proofs_check.language.combinatorics import matprod
from proofs_check.language.description import named_entrywise
from proofs_check.language.indexing import members
from proofs_check.language.reader import Reader, Scope, is_row_product, is_transpose
from proofs_check.language.special import log
from proofs_check.language.syntax import Expression

_MAX_BITS = 1024
_MAX_STEPS = 500_000_000
_OUTCOMES = {
    Verdict.VIOLATED: "the witness also refutes the matrix reading{}",
    Verdict.HOLDS: "the witness does not refute the matrix reading{}, which holds there",
    Verdict.OUTSIDE: "the witness does not refute the matrix reading{}, which does not apply there",
    Verdict.UNDECIDED: "whether the witness also refutes the matrix reading{} is undecided",
}
# Each function of the entries as a function of a matrix M.
_FUNCTIONS = {
    "abs": "modulus(M)",
    "sqrt": "sqrtm(M)",
    "exp": "expm(M)",
    "log": "logm(M)",
    "log2": "logm(M) / log(2)",
    "real": "(M + M.H) / 2",
    "imag": "(M - M.H) / 2j",
    "sinh": "(expm(M) - expm(-M)) / 2",
    "cosh": "(expm(M) + expm(-M)) / 2",
    "tanh": "(expm(M) - expm(-M)) @ inv(expm(M) + expm(-M))",
    "sin": "(expm(1j * M) - expm(-1j * M)) / 2j",
    "cos": "(expm(1j * M) + expm(-1j * M)) / 2",
    "tan": "(expm(1j * M) - expm(-1j * M)) @ inv(expm(1j * M) + expm(-1j * M)) / 1j",
}


def entrywise_note(space: Space) -> str:
    """Words for any verdict on the statement, naming what is read entry by entry, or nothing."""
    return named_entrywise(space, telling_cells(space))


def reading_note(document: Mapping[str, Any]) -> str:
    """As `on_certificate`, given a JSON value that may be no certificate."""
    try:
        return on_certificate(from_document(document))
    except BadInput:
        return ""


def on_certificate(certificate: Certificate) -> str:
    """Words for the verdict on a certificate that reads something entry by entry, or nothing."""
    if not (named := named_entrywise(certificate.statement, [certificate.cell])):
        return ""
    try:
        return f"{named}; {_as_matrices(certificate)}"
    except Exception:  # a remark must never cost the verdict that it is about
        return f"{named}; {_OUTCOMES[Verdict.UNDECIDED].format('')}"


def _as_matrices(certificate: Certificate) -> str:
    with contextlib.suppress(BadInput):
        reader = _MatrixReader(certificate.statement, certificate.cell)
        if spelled := ", ".join(f"`{text}`" for text in reader.spellings):
            decision = decide(reader.program, certificate.point, _MAX_BITS, max_steps=_MAX_STEPS)
            return _OUTCOMES[decision.verdict].format(f" (with {spelled})")
    return "there is no matrix reading"


class _MatrixReader(Reader):
    """Takes every operation that has a meaning for matrices in that meaning."""

    def __init__(self, statement: Statement, cell: Cell) -> None:
        super().__init__(statement.outline.definitions, statement.allowance())
        self.spellings: dict[str, None] = {}  # how the user would write what was changed
        self._changed: set[ast.expr] = set()
        self.program = cast(Program, statement.read(cell, self).region)

    def builtin(self, tree: ast.Call, name: str, args: list[Value], options: Scope) -> Value:
        g, given = self.g, [*args, *options.values()]
        if name == "prod" and len(args) == 1:
            items = members(g, args[0]) if options.get("axis") == 0 else args[0]
            if isinstance(items, tuple) and items and all(_is_square(g.node(x)) for x in items):
                self.spellings["matprod"] = None
                return matprod(g, items)
        elif name in _FUNCTIONS and len(given) == 1:
            x = g.node(given[0])
            if _is_square(x) or (name == "abs" and len(x.shape) > 1):
                self.spellings[_FUNCTIONS[name].removesuffix("(M)")] = None
                return _on_each(g, x, lambda M: self._function(name, M))
        return super().builtin(tree, name, args, options)

    def _function(self, name: str, M: Node) -> Node:
        reader = Reader({}, self.g.budget)  # the user's names must not hide the built-in ones
        reader.g = self.g
        result = reader.read(Expression(_FUNCTIONS[name], name), scope={"M": M})
        # Each of them keeps a matrix Hermitian, and all but the imaginary part keep it real.
        is_hermitian = M.facts.hermitian or name in ("real", "imag")
        return self.g.learn(result, real=M.facts.real and name != "imag", hermitian=is_hermitian)

    def operate(self, tree: ast.BinOp, a: Value, b: Value) -> Value:
        are_rows = isinstance(tree.op, ast.Mult) and is_row_product(tree, a, b)
        if not (are_rows or _has_matrix((a, b)) or self._continues_row(tree, b)):
            return super().operate(tree, a, b)
        g = self.g
        x, y = g.node(a), g.node(b)
        match tree.op:
            case ast.Mult() if are_rows and not is_transpose(tree.left):
                spelling, result = "outer", outer(g, x, y)
            case ast.Mult() if x.shape and y.shape and x.shape[-1] == y.shape[-2:][0]:
                spelling, result = "@", matmul(g, x, y)
            case ast.Div() if _is_square(y):
                inverse = _on_each(g, y, lambda M: matrix_functions.inv(g, M))
                spelling, result = "inv", (matmul if x.shape else multiply)(g, x, inverse)
            case ast.Pow() if _is_square(x) and not y.shape:
                spelling, result = "powm", _on_each(g, x, lambda M: matrix_functions.powm(g, M, y))
            case ast.Pow() if _is_square(y) and not x.shape:
                scaled = multiply(g, log(g, x), y)
                spelling, result = (
                    "expm",
                    _on_each(g, scaled, lambda M: matrix_functions.expm(g, M)),
                )
            case ast.Add() | ast.Sub() if () in (x.shape, y.shape):
                matrix = x if x.shape else y
                if not _is_square(matrix):
                    return super().operate(tree, a, b)
                one = eye(g, matrix.shape[-1])
                x, y = (z if z.shape else multiply(g, z, one) for z in (x, y))
                combine = add if isinstance(tree.op, ast.Add) else subtract
                spelling, result = "c * eye(n)", combine(g, x, y)
            case _:
                return super().operate(tree, a, b)
        self.spellings[spelling] = None
        self._changed.add(tree)
        return result

    def _continues_row(self, tree: ast.BinOp, right: Value) -> bool:
        """As the second product of x.T * A * x does, whose left side is now a vector."""
        return (
            isinstance(tree.op, ast.Mult)
            and tree.left in self._changed
            and bool(self.g.node(right).shape)
        )


def _has_matrix(values: Iterable[Value]) -> bool:
    return any(isinstance(x, Node) and len(x.shape) > 1 for x in values)


def _is_square(x: Node) -> bool:
    return len(x.shape) > 1 and x.shape[-1] == x.shape[-2]


def _on_each(g: Builder, x: Node, function: Callable[[Node], Node]) -> Node:
    """The function of a matrix, or of each matrix in a stack."""
    if len(x.shape) == 2:
        return function(x)
    return g.stack([_on_each(g, member, function) for member in members(g, x)])
