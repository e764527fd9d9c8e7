"""What a verdict on `exp(A)` or `S * T` says about `expm(A)` or `S @ T`, which may be meant."""

import ast
import contextlib
from collections.abc import Callable
from functools import cache, partial
from typing import cast

from proofs_check.certificate import Certificate
from proofs_check.errors import BadInput
from proofs_check.exact import Verdict
from proofs_check.graph import Node, Program
from proofs_check.language import Cell, Statement
from proofs_check.language.builder import Value, load
from proofs_check.language.description import named_entrywise
from proofs_check.language.reader import Reader, Scope, is_row_product, is_transpose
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
    **{name: f"funm(M, {name})" for name in ("floor", "ceil", "sign", "gamma")},
    "sinh": "(expm(M) - expm(-M)) / 2",
    "cosh": "(expm(M) + expm(-M)) / 2",
    "tanh": "(expm(M) - expm(-M)) @ inv(expm(M) + expm(-M))",
    "sin": "(expm(1j * M) - expm(-1j * M)) / 2j",
    "cos": "(expm(1j * M) + expm(-1j * M)) / 2",
    "tan": "(expm(1j * M) - expm(-1j * M)) @ inv(expm(1j * M) + expm(-1j * M)) / 1j",
}
_parse = cache(partial(Expression, place="the matrix reading"))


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
            decision = certificate.decide_in(reader.program, _MAX_BITS, max_steps=_MAX_STEPS)
            return _OUTCOMES[decision.verdict].format(f" (with {spelled})")
    return "there is no matrix reading"


class _MatrixReader(Reader):
    """Takes every operation that has a meaning for matrices in that meaning."""

    def __init__(self, statement: Statement, cell: Cell) -> None:
        super().__init__(statement.outline.definitions, statement.allowance())
        self.spellings: dict[str, None] = {}  # how the user would write what was changed
        self._changed: set[ast.expr] = set()
        self.program = cast(Program, statement.read(cell, self))

    def builtin(self, tree: ast.Call, name: str, args: list[Value], options: Scope) -> Value:
        g, given = self.g, [*args, *options.values()]
        if name == "prod" and len(args) == 1:
            items = load("indexing:members")(g, args[0]) if options.get("axis") == 0 else args[0]
            if isinstance(items, tuple) and items and all(_is_square(g.node(x)) for x in items):
                self.spellings["matprod"] = None
                return self._read("matprod(items)", items=items)
        elif name in _FUNCTIONS and len(given) == 1:
            x = g.node(given[0])
            if _is_square(x) or (name == "abs" and len(x.shape) > 1):
                self.spellings[_FUNCTIONS[name].removesuffix("(M)")] = None
                return self._on_each(x, partial(self._function, name))
        return super().builtin(tree, name, args, options)

    def _read(self, formula: str, **scope: Value) -> Node:
        reader = Reader({}, self.g.budget)  # the user's names must not hide the built-in ones
        reader.g = self.g
        return self.g.node(reader.read(_parse(formula), scope=scope))

    def _on_each(self, x: Node, function: Callable[..., Node]) -> Node:
        """The function of a matrix M, or of each matrix in a stack."""
        if len(x.shape) == 2:
            return function(M=x)
        return self.g.stack(
            [self._on_each(member, function) for member in load("indexing:members")(self.g, x)]
        )

    def _function(self, name: str, M: Node) -> Node:
        result = self._read(_FUNCTIONS[name], M=M)
        # Each of them keeps a matrix Hermitian, and all but the imaginary part keep it real.
        is_hermitian = M.facts.hermitian or name in ("real", "imag")
        return self.g.learn(result, real=M.facts.real and name != "imag", hermitian=is_hermitian)

    def operate(self, tree: ast.BinOp, a: Value, b: Value) -> Value:
        are_rows = isinstance(tree.op, ast.Mult) and is_row_product(tree, a, b)
        has_matrix = any(isinstance(x, Node) and len(x.shape) > 1 for x in (a, b))
        if not (are_rows or has_matrix or self._continues_row(tree, b)):
            return super().operate(tree, a, b)
        x, y = self.g.node(a), self.g.node(b)
        read = partial(self._read, x=x, y=y)
        match tree.op:
            case ast.Mult() if are_rows and not is_transpose(tree.left):
                spelling, result = "outer", read("outer(x, y)")
            case ast.Mult() if x.shape and y.shape and x.shape[-1] == y.shape[-2:][0]:
                spelling, result = "@", read("x @ y")
            case ast.Div() if _is_square(y):
                inverse = self._on_each(y, partial(read, "inv(M)"))
                spelling, result = "inv", read("x @ y" if x.shape else "x * y", y=inverse)
            case ast.Pow() if _is_square(x) and not y.shape:
                spelling, result = "powm", self._on_each(x, partial(read, "powm(M, y)"))
            case ast.Pow() if _is_square(y) and not x.shape:
                spelling, result = "expm", self._on_each(y, partial(read, "expm(log(x) * M)"))
            case ast.Add() | ast.Sub() if () in (x.shape, y.shape) and any(map(_is_square, (x, y))):
                n = (x.shape or y.shape)[-1]
                x, y = (z if z.shape else read("c * eye(n)", c=z, n=n) for z in (x, y))
                spelling, result = "c * eye(n)", super().operate(tree, x, y)
            case _:
                return super().operate(tree, a, b)
        self.spellings[spelling] = None
        self._changed.add(tree)
        return result

    def _continues_row(self, tree: ast.BinOp, right: Value) -> bool:
        """As the second product of x.T * A * x does, whose left side is now a vector."""
        is_after_change = isinstance(tree.op, ast.Mult) and tree.left in self._changed
        return is_after_change and bool(self.g.node(right).shape)


def _is_square(x: Node) -> bool:
    return len(x.shape) > 1 and x.shape[-1] == x.shape[-2]
