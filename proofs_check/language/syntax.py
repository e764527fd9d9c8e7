"""Parsing one expression. The text is never executed."""

import ast
import keyword
import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import Any, TypeGuard

from proofs_check.domains import SETS
from proofs_check.errors import BadInput
from proofs_check.language import limits
from proofs_check.language.builder import load
from proofs_check.language.limits import MAX_NESTING, MAX_NUMBER_BITS, check_limit
from proofs_check.language.messages import Cause, Fault, StatementError, quoted, underline
from proofs_check.language.numbers import Number, bounded

# Characters pasted from papers, which have one meaning.
_PLAIN = str.maketrans(
    dict.fromkeys("≤⩽≦", "<=")
    | dict.fromkeys("≥⩾≧", ">=")
    | {"−": "-", "–": "-", "≠": "!=", "∣": "|"}
)
# Python would take these for a comment, a string, or part of a name: Aᵀ for AT.
_REFUSED = "#\"'\\·ⁿᵀᴴ"
_ALLOWED = (
    *(ast.Constant, ast.Name, ast.Attribute, ast.Call, ast.keyword, ast.Starred, ast.Subscript),
    *(ast.Slice, ast.Tuple, ast.List, ast.GeneratorExp, ast.ListComp, ast.comprehension),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.expr_context, ast.boolop),
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.MatMult, ast.FloorDiv, ast.Mod),
    *(ast.UAdd, ast.USub, ast.Not, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq),
    *(ast.In, ast.NotIn, ast.BitXor),
)
# Python only warns of a number that runs into a keyword, as in `1if`, and reads `1.. T` as 1.0.T.
_NUMBER_THEN_WORD = re.compile(
    r"(?<![\w.])\d[\d.]*(?![eE][-+]?\d|[jJ]\b|(?<=0)[xob]\w)[^\W\d_]|^-?[\d_]+\.\. ?\w+$"
)
_TOO_DEEP = f"the expression is nested too deeply (the limit is {MAX_NESTING} levels)."


class Expression:
    """One expression of a statement, with its place for messages.

    In `tree`, a decimal is a Fraction, and the only complex constant is 1j. `^` is a BitXor that
    binds as `**` does. A `;` or `|` in a call of H or I is an argument: that text as a constant.
    """

    def __init__(self, text: str, place: str) -> None:
        self.place = place
        most = limits.MAX_EXPRESSION_CHARACTERS
        check_limit(len(text), most, "an expression", "characters", place)
        self.text = " ".join(text.translate(_PLAIN).split())
        self._bytes = self.text.encode(errors="replace")
        self._check_characters()
        self.tree: Any = self._parse()
        self.fixed: set[ast.AST] = set()  # the places with no use for a condition on variables
        self._check_tree()

    def segment(self, node: Any) -> str:
        """The text of a subexpression, cut short if it is long."""
        start, end = node.col_offset, node.end_col_offset
        text = self._bytes[start : min(end, start + 200)].decode(errors="ignore")
        return text if end <= start + 200 else text + "..."

    def error(self, node: Any, rule: str, cause: Cause | None = None) -> StatementError:
        # Python counts columns in bytes.
        start, end = (len(self._bytes[:i].decode()) for i in (node.col_offset, node.end_col_offset))
        return self._error_at(start, end, rule, cause, node)

    def free_names(self) -> Iterator[ast.Name]:
        """The uses of names that no loop or inner optimum of the expression binds."""
        pending: list[tuple[ast.AST, frozenset[str]]] = [(self.tree, frozenset())]
        while pending:
            node, bound = pending.pop()
            if isinstance(node, ast.Name):
                if node.id not in bound:
                    yield node
            elif isinstance(node, ast.GeneratorExp | ast.ListComp):
                for loop in node.generators:
                    pending.append((loop.iter, bound))
                    bound |= {n.id for n in ast.walk(loop.target) if isinstance(n, ast.Name)}
                    pending.extend((condition, bound) for condition in loop.ifs)
                pending.append((node.elt, bound))
            elif is_optimum(node):
                for inner in node.keywords:
                    # A domain's name comes first, and is no use of a name.
                    is_set = getattr(getattr(inner.value, "func", None), "id", "") in SETS
                    uses = [*ast.iter_child_nodes(inner.value if is_set else inner)][is_set:]
                    pending.extend((use, bound) for use in uses)
                    bound |= {inner.arg or ""}
                pending.extend((child, bound) for child in (*node.args, node.func))
            else:
                pending.extend((child, bound) for child in [*ast.iter_child_nodes(node)][::-1])

    def _error_at(
        self, start: int, end: int, rule: str, cause: Cause | None, node: Any = None
    ) -> StatementError:
        excerpt = underline(self.text, start, end)
        return StatementError(self.place, rule, excerpt, cause, (self, node or start))

    def _check_characters(self) -> None:
        if not self.text:
            raise BadInput(f"{self.place}: the expression is empty.")
        for index, character in enumerate(self.text):
            if character in _REFUSED or not character.isprintable():
                rule = f"{quoted(character)} is not part of the language."
                raise self._error_at(index, index + 1, rule, Cause.SYNTAX)
        if match := _NUMBER_THEN_WORD.search(self.text):
            raise self._error_at(*match.span(), "a number runs into a name.", Cause.NUMBER)

    def _parse(self) -> ast.expr:
        has_marks = any(mark in self.text for mark in "^;|")
        python = load("marks:with_stand_ins")(self.text) if has_marks else self.text
        try:
            tree = ast.parse(python, mode="eval").body
        except (RecursionError, MemoryError):
            raise StatementError(self.place, _TOO_DEEP) from None
        except SyntaxError as error:
            if "too many nested" in error.msg:
                raise StatementError(self.place, _TOO_DEEP) from None
            start = error.offset - 1 if error.offset else len(python)
            start = load("marks:own_column")(self.text, start)
            reason = error.msg.partition(". Perhaps")[0].partition(";")[0]
            rule = f"cannot read this: {reason}."
            raise self._error_at(start, start + 1, rule, Cause.SYNTAX) from None
        if has_marks and (stray := load("marks:restore")(tree, self._bytes)):
            raise self.error(stray, f"`{self.segment(stray)}` has no meaning here.", Cause.SYNTAX)
        return tree

    def _check_tree(self) -> None:
        pending: list[tuple[ast.AST, ast.AST, int]] = [(self.tree, self.tree, 1)]
        while pending:
            node, located, depth = pending.pop()
            located = node if hasattr(node, "col_offset") else located
            if depth > MAX_NESTING:
                raise StatementError(self.place, _TOO_DEEP)
            if not isinstance(node, _ALLOWED) or getattr(node, "is_async", False):
                rule = "this piece of Python is not part of the language."
                raise self.error(located, rule, Cause.SYNTAX)
            if isinstance(node, ast.Constant):
                try:
                    self._make_exact(node)
                except Fault as fault:
                    raise self.error(node, str(fault)) from None
            for child in ast.iter_child_nodes(node):
                # A long sum leans left, and is read by a loop.
                chained = isinstance(node, ast.BinOp) and child is node.left
                pending.append((child, located, depth + (not chained)))
                is_test = child is getattr(node, "test", None)
                if is_test or isinstance(node, ast.Compare) or node in self.fixed:
                    self.fixed.add(child)
            self.fixed.update(getattr(node, "ifs", ()))

    def _make_exact(self, node: Any) -> None:
        text = self._bytes[node.col_offset : node.end_col_offset].decode()
        if isinstance(node.value, float):
            node.value = _exact_decimal(text)
        elif isinstance(node.value, complex):
            node.value, node.coefficient = 1j, _exact_decimal(text[:-1])
        elif isinstance(node.value, int):
            bounded(node.value)


def is_optimum(node: ast.AST) -> TypeGuard[ast.Call]:
    """Whether it is a call whose options declare inner variables."""
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("supremum", "infimum")


def _exact_decimal(text: str) -> Number:
    """The number that a decimal literal names."""
    try:
        decimal = Decimal(text)
        if len(text) + abs(decimal.adjusted()) <= MAX_NUMBER_BITS:
            return bounded(Fraction(decimal))
    except InvalidOperation:
        pass
    raise Fault(f"{quoted(text)} is too large or too fine: the limit is {MAX_NUMBER_BITS:,} bits.")


def identifier(text: str, place: str) -> str:
    """A declared name, spelled as Python's parser spells its uses."""
    name = unicodedata.normalize("NFKC", text.strip())
    check_limit(len(name), limits.MAX_NAME_CHARACTERS, "a name", "characters", place)
    if keyword.iskeyword(name):
        raise BadInput(f"{place}: {quoted(name)} is a reserved word. Try {quoted(name + '_')}.")
    if not (text.strip().isidentifier() and name.isidentifier()):
        raise StatementError(place, f"{quoted(text)} is not a name.")
    return name
