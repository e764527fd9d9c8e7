"""Expressions of the statement language as MathML, with entrywise operations marked by a ring."""

import ast
import re
import unicodedata
from collections.abc import Iterable
from enum import IntEnum, auto
from typing import NamedTuple

from conjsearch.report.kinds import ValueKind, ValueKinds
from conjsearch.report.markup import Content, Markup, tag
from conjsearch.witness.display import GREEK
from proofs_check.language import Space
from proofs_check.language.syntax import Expression, is_optimum


class Level(IntEnum):
    """How tightly a formula binds. One that is too loose for its place gets brackets."""

    CONDITION = auto()
    JUNCTION = auto()
    NEGATION = auto()
    RELATION = auto()
    SUM = auto()
    INFIX = auto()  # ∘, ⊗, Σ and the like, which have no agreed precedence
    PRODUCT = auto()
    SCRIPTED = auto()
    ATOM = auto()


class MathElement(NamedTuple):
    markup: Markup
    level: Level = Level.ATOM


_RELATIONS = {ast.Lt: "<", ast.LtE: "≤", ast.Gt: ">", ast.GtE: "≥", ast.Eq: "=", ast.NotEq: "≠"}
_RELATIONS |= {ast.In: "∈", ast.NotIn: "∉"}
_BIG = {"sum": "∑", "prod": "∏", "min": "min", "max": "max", "mean": "mean"}
_QUANTIFIERS = {"all": "∀", "any": "∃"}
_RENAMED = {"expm": "exp", "logm": "log", "real": "Re", "imag": "Im"}
_RING = "∘ marks an entrywise product, power or function, and ⊘ an entrywise quotient."
_ONES = "𝟏 is a vector of ones."
_SHARP = "# is the weighted geometric mean."


def row(*parts: Content) -> Markup:
    return tag("mrow", *parts)


def operator(text: str, space: str = "", **attributes: str) -> Markup:
    """`space` on each side of it replaces the browser's own."""
    return tag("mo", text, **attributes, **({"lspace": space, "rspace": space} if space else {}))


def upright(text: str) -> Markup:
    return tag("mi", text, mathvariant="normal")


def fenced(opening: str, inside: Content, closing: str) -> Markup:
    stretchy = "true" if re.search("<mfrac|<munder", row(inside)) else "false"
    left, right = (operator(text, "0", stretchy=stretchy) for text in (opening, closing))
    return row(left, inside, right)


def listed(items: Iterable[Markup]) -> Markup:
    return row([operator(",") if place else "", item] for place, item in enumerate(items))


_THIN = tag("mspace", width="0.17em")
_SLASH, _ENTRYWISE, _EQUALS = operator("/", "0"), operator("∘", "0"), operator("=")
_IF, _ELSE, _FOR, _MOD = (operator(word, "0.4em") for word in ("if", "else", "for", "mod"))
_AND, _OR, _NOT = (operator(word, "0.4em") for word in ("and", "or", "not"))
_GIVEN = operator("|", "0.2em", stretchy="false")
_HALF = row(tag("mn", "1"), _SLASH, tag("mn", "2"))


class Typesetter:
    def __init__(self, space: Space) -> None:
        self.legend: dict[str, None] = {}  # a sentence for each piece of notation used so far
        self._kind = ValueKinds(space).of
        self._declared = set(space.outline.tables)
        self._builtins = space.outline.builtins
        self._expression: Expression
        self._in_script = False

    def formula(self, expression: Expression, *before: Markup) -> Markup:
        """It may break across lines at its relation, or at each `and` or `or`."""
        self._expression, self._in_script = expression, False
        try:
            match expression.tree:
                case ast.Compare(left, [relation], [right]):
                    sign = operator(_RELATIONS[type(relation)], "0.28em", form="infix")
                    parts = [self._at(left, Level.SUM), row(sign, self._at(right, Level.SUM))]
                case ast.BoolOp() as tree:
                    parts = self._joined(tree)
                case tree:
                    parts = [self._any(tree)]
        except RecursionError:  # a sum of hundreds of terms
            return tag("span.formula", tag("math", before), tag("code", expression.text))
        parts[0] = row(before, parts[0])
        pieces = (tag("math", part, displaystyle="true") for part in parts)
        return tag("span.formula", pieces, title=expression.text)

    def symbol(self, name: str) -> Markup:
        """`rho_AB` is ρ with a subscript, and so is the 1 of `A1` unless A[1] could be meant."""
        split = re.fullmatch(r"([^\W\d_]+)(?:_(\w+)|(\d+))", name)
        is_letter = split and (len(split[1]) == 1 or GREEK.fullmatch(split[1]))
        if split and is_letter and split[1] not in self._declared:
            return tag("msub", self.symbol(split[1]), self.symbol(split[2] or split[3]))
        if GREEK.fullmatch(name) and not (name == "pi" and name in self._declared):
            case = "CAPITAL" if name[0].isupper() else "SMALL"
            name = unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('MBDA', 'MDA')}")
        return tag("mn" if name.isdigit() else "mi", name)

    def _any(self, node: ast.expr) -> Markup:
        return self._of(node).markup

    def _at(self, node: ast.expr, level: Level) -> Markup:
        formula = self._of(node)
        return formula.markup if formula.level >= level else fenced("(", formula.markup, ")")

    def _script(self, node: ast.expr, level: Level = Level.CONDITION) -> Markup:
        outer, self._in_script = self._in_script, True
        markup = self._at(node, level)
        self._in_script = outer
        return markup

    def _raised(self, base: ast.expr, exponent: Content) -> MathElement:
        below = self._at(base, Level.ATOM)
        if below.startswith("<msub>"):
            both = Markup(below.removeprefix("<msub>").removesuffix("</msub>"))
            return MathElement(tag("msubsup", both, row(exponent)), Level.SCRIPTED)
        return MathElement(tag("msup", below, row(exponent)), Level.SCRIPTED)

    def _note(self, sentence: str, markup: Markup) -> Markup:
        self.legend[sentence] = None
        return markup

    def _ringed(self, markup: Markup) -> Markup:
        return tag("msub", markup, self._note(_RING, _ENTRYWISE))

    def _of(self, node: ast.expr) -> MathElement:
        match node:
            case ast.Constant(complex()) if self._text(node)[:-1] == "1":
                return MathElement(upright("i"))
            case ast.Constant(complex()):
                return MathElement(
                    row(tag("mn", self._text(node)[:-1]), upright("i")), Level.PRODUCT
                )
            case ast.Constant():
                return MathElement(tag("mn", self._text(node)))
            case ast.Name("inf") if "inf" not in self._declared:
                return MathElement(upright("∞"))
            case ast.Name(name):
                return MathElement(self.symbol(name))
            case ast.Attribute(value, "T" | "H" as mark):
                return self._raised(value, upright(mark))
            case ast.UnaryOp(ast.USub(), operand):
                return MathElement(row(operator("−"), self._at(operand, Level.INFIX)), Level.SUM)
            case ast.BinOp(left, _, right) if ValueKind.LIST not in map(self._kind, (left, right)):
                return self._arithmetic(node)
            case ast.Compare(left, relations, others):
                rest = [
                    [operator(_RELATIONS[type(relation)]), self._at(other, Level.SUM)]
                    for relation, other in zip(relations, others, strict=True)
                ]
                return MathElement(row(self._at(left, Level.SUM), rest), Level.RELATION)
            case ast.BoolOp():
                return MathElement(row(self._joined(node)), Level.JUNCTION)
            case ast.UnaryOp(ast.Not(), operand):
                return MathElement(row(_NOT, self._at(operand, Level.ATOM)), Level.NEGATION)
            case ast.Starred(value):
                return MathElement(
                    row(operator("*", "0"), self._at(value, Level.ATOM)), Level.PRODUCT
                )
            case ast.IfExp(test, body, otherwise):
                a, b, c = (self._at(part, Level.RELATION) for part in (body, test, otherwise))
                return MathElement(row(a, _IF, b, _ELSE, c), Level.CONDITION)
            case ast.Subscript(value, index):
                parts = index.elts if isinstance(index, ast.Tuple) else [index]
                indices = self._note("Indices start at 0.", listed(map(self._script, parts)))
                return MathElement(tag("msub", self._at(value, Level.ATOM), indices))
            case ast.Slice(start, stop, step):
                ends = [self._at(end, Level.PRODUCT) if end else "" for end in (start, stop, step)]
                colon = operator(":", "0.1em")
                return MathElement(row(ends[0], colon, ends[1], [colon, ends[2]] if step else ""))
            case ast.Tuple(items):
                return MathElement(fenced("(", listed(map(self._any, items)), ")"))
            case ast.List(items):
                return MathElement(fenced("[", listed(map(self._any, items)), "]"))
            case ast.GeneratorExp(item, loops) | ast.ListComp(item, loops):
                ranges = listed(map(self._loop, loops))
                return MathElement(fenced("[", [self._any(item), _FOR, ranges], "]"))
            case ast.Call(function):
                special = self._kind(function) is ValueKind.BUILTIN and self._builtin(node)
                return special or self._applied(self._at(function, Level.ATOM), node)
        # What has no notation of its own stays as it was typed.
        return MathElement(tag("mtext.code", self._text(node)), Level.CONDITION)

    def _joined(self, node: ast.BoolOp) -> list[Markup]:
        word = _AND if isinstance(node.op, ast.And) else _OR
        first, *rest = (self._at(part, Level.NEGATION) for part in node.values)
        return [first, *(row(word, part) for part in rest)]

    def _information(self, name: str, arguments: list[ast.expr]) -> MathElement:
        pieces: list[Markup] = []
        is_first = True
        for argument in arguments:
            if isinstance(argument, ast.Constant) and isinstance(argument.value, str):
                pieces.append(operator(";") if argument.value == ";" else _GIVEN)
                is_first = True
            else:
                pieces.append(row("" if is_first else operator(","), self._any(argument)))
                is_first = False
        return MathElement(row(tag("mi", name), fenced("(", pieces, ")")))

    def _text(self, node: ast.expr) -> str:
        return ast.get_source_segment(self._expression.text, node) or ""

    def _applied(self, name: Markup, call: ast.Call) -> MathElement:
        options = [row(upright(k.arg or ""), _EQUALS, self._any(k.value)) for k in call.keywords]
        return MathElement(
            row(name, fenced("(", listed([*map(self._any, call.args), *options]), ")"))
        )

    def _infix(self, left: ast.expr, sign: Markup, right: ast.expr) -> MathElement:
        a, b = (self._at(side, Level.SCRIPTED) for side in (left, right))
        return MathElement(row(a, sign, b), Level.INFIX)

    def _arithmetic(self, node: ast.BinOp) -> MathElement:
        left, right = node.left, node.right
        scalars = [self._kind(side) is ValueKind.SCALAR for side in (left, right)]
        match node.op:
            case ast.Add() | ast.Sub():
                sign = operator("+" if isinstance(node.op, ast.Add) else "−")
                terms = row(self._at(left, Level.SUM), sign, self._at(right, Level.INFIX))
                return MathElement(terms, Level.SUM)
            case ast.MatMult() if self._kind(left) is ValueKind.VECTOR:
                transposed = self._raised(left, upright("T")).markup
                return MathElement(row(transposed, self._at(right, Level.SCRIPTED)), Level.INFIX)
            case ast.Mult() if not any(scalars):
                return self._infix(left, self._note(_RING, operator("∘")), right)
            case ast.Mult() | ast.MatMult():
                factor = self._at(right, Level.SCRIPTED)
                # Side by side, 2 and 3 would read as 23, and 2 and 1/2 as two and a half.
                needs_dot = re.match(r"(<m(row|sup|frac)>)*<mn>", factor)
                between = operator("⋅") if needs_dot else _THIN
                return MathElement(
                    row(self._at(left, Level.PRODUCT), between, factor), Level.PRODUCT
                )
            case ast.Div() if not scalars[1]:
                return self._infix(left, self._note(_RING, operator("⊘")), right)
            case ast.Div():
                return self._fraction(left, right)
            case ast.FloorDiv():
                return MathElement(fenced("⌊", self._fraction(left, right).markup, "⌋"))
            case ast.Pow() if all(scalars):
                return self._raised(left, self._script(right))
            case ast.BitXor() if scalars[1] and self._kind(left) is not ValueKind.VECTOR:
                return self._raised(left, self._script(right))
            case ast.Pow() | ast.BitXor():
                ring = self._note(_RING, _ENTRYWISE)
                return self._raised(left, [ring, self._script(right, Level.INFIX)])
        return self._infix(left, _MOD, right)

    def _fraction(self, top: ast.expr, bottom: ast.expr) -> MathElement:
        if self._in_script:
            return self._infix(top, _SLASH, bottom)
        return MathElement(tag("mfrac", self._any(top), self._any(bottom)), Level.SCRIPTED)

    def _loop(self, loop: ast.comprehension) -> Markup:
        member = row(self._any(loop.target), operator("∈"), self._at(loop.iter, Level.SUM))
        match loop.iter:
            case ast.Call(ast.Name("range") as name, [*start, stop], []) if (
                self._kind(name) is ValueKind.BUILTIN
                and len(start) < 2
                and not any(isinstance(end, ast.Starred) for end in (*start, stop))
            ):
                first = self._at(start[0], Level.SUM) if start else tag("mn", "0")
                index, last = self._any(loop.target), self._at(stop, Level.SUM)
                member = row(first, operator("≤"), index, operator("<"), last)
        return listed([member, *(self._at(test, Level.RELATION) for test in loop.ifs)])

    def _optimum(self, name: str, call: ast.Call) -> MathElement:
        ranges = (
            row(self.symbol(k.arg or ""), operator("∈"), tag("mtext.code", self._text(k.value)))
            for k in call.keywords
        )
        under = tag("munder", operator(name[:3], movablelimits="false"), listed(ranges))
        return MathElement(row(under, self._at(call.args[0], Level.INFIX)), Level.INFIX)

    def _builtin(self, call: ast.Call) -> MathElement | None:
        """The usual notation for a function of the language, if it has one."""
        name, arguments = ast.unparse(call.func), call.args
        if name in ("H", "I"):
            return self._information(name, arguments)
        if not arguments or any(isinstance(argument, ast.Starred) for argument in arguments):
            return None
        kind = self._kind(arguments[0])
        if name == "sum" and kind in (ValueKind.VECTOR, ValueKind.MATRIX):
            return self._total(call, kind)
        if is_optimum(call):
            return self._optimum(name, call)
        if call.keywords:
            return None
        is_array = kind is not ValueKind.SCALAR
        match name, arguments:
            case _, [ast.GeneratorExp(item, loops) | ast.ListComp(item, loops)] if name in _BIG:
                if name == "prod" and self._kind(item) is not ValueKind.SCALAR:
                    return None  # ∏ would read as a matrix product
                sign = operator(_BIG[name], movablelimits="false")
                under = tag("munder", sign, listed(map(self._loop, loops)))
                return MathElement(row(under, self._at(item, Level.PRODUCT)), Level.INFIX)
            case "all" | "any", [ast.GeneratorExp(item, loops) | ast.ListComp(item, loops)]:
                ranges = row(operator(_QUANTIFIERS[name]), listed(map(self._loop, loops)))
                body = self._at(item, Level.NEGATION)
                return MathElement(row(ranges, operator(":", "0.3em"), body), Level.CONDITION)
            case "powm", [base, exponent]:
                return self._raised(base, self._script(exponent))
            case "inv", [base]:
                return self._raised(base, [operator("−"), tag("mn", "1")])
            case "sqrtm", [base]:
                return self._raised(base, _HALF)
            case "sqrt", [base] if is_array:
                return self._raised(base, [self._note(_RING, _ENTRYWISE), _HALF])
            case "sqrt", [base]:
                return MathElement(tag("msqrt", self._any(base)), Level.SCRIPTED)
            case "exp" | "log" | "ln" | "log2" | "sin" | "cos", [_] if is_array:
                return self._applied(self._ringed(upright(name)), call)
            case "abs", [x]:
                bars = fenced("|", self._any(x), "|")
                return MathElement(self._ringed(bars) if is_array else bars)
            case "floor" | "ceil", [x]:
                opening, closing = "⌊⌋" if name == "floor" else "⌈⌉"
                bars = fenced(opening, self._any(x), closing)
                return MathElement(self._ringed(bars) if is_array else bars)
            case "sign" | "gamma", [_]:
                symbol = upright("sgn" if name == "sign" else "Γ")
                return self._applied(self._ringed(symbol) if is_array else symbol, call)
            case "numerical_radius", [_] if "w" not in self._declared:
                return self._applied(self._note("w is the numerical radius.", upright("w")), call)
            case "convolve", [left, right]:
                return self._infix(left, self._note("∗ is convolution.", operator("∗")), right)
            case "funm", [x, ast.Name(f) as function]:
                is_own = self._kind(function) is not ValueKind.BUILTIN
                note = "[A] after a function applies it to the eigenvalues of A."
                name_of_f = self.symbol(f) if is_own else upright(f)
                return MathElement(self._note(note, row(name_of_f, fenced("[", self._any(x), "]"))))
            case "modulus", [x]:
                bars = fenced("|", self._any(x), "|")
                return MathElement(self._note("|A| is the PSD square root of AᴴA.", bars))
            case "frobenius", [x]:
                return MathElement(tag("msub", fenced("‖", self._any(x), "‖"), upright("F")))
            case "norm" | "schatten", [x, order]:
                norm = tag("msub", fenced("‖", self._any(x), "‖"), self._script(order))
                note = "The p-norm of a matrix is that of its singular values."
                return MathElement(self._note(note, norm) if name == "schatten" else norm)
            case "kron", [left, right]:
                return self._infix(left, operator("⊗"), right)
            case "gmean", [left, right, weight]:
                sharp = row(_THIN, tag("msub", upright("#"), self._script(weight)), _THIN)
                return self._infix(left, self._note(_SHARP, sharp), right)
            case "eye", [size] if "I" not in self._declared and "I" not in self._builtins:
                return MathElement(tag("msub", tag("mi", "I"), self._script(size)))
            case _, _ if name in _RENAMED:
                return self._applied(upright(_RENAMED[name]), call)
        return None

    def _total(self, call: ast.Call, kind: ValueKind) -> MathElement | None:
        ones = tag("mn", "𝟏")
        across, array = tag("msup", ones, upright("T")), self._at(call.args[0], Level.SCRIPTED)
        match kind, [self._text(keyword.value) for keyword in call.keywords]:
            case ValueKind.VECTOR, []:
                parts = [across, array]
            case ValueKind.MATRIX, []:
                parts = [across, array, _THIN, ones]
            case ValueKind.MATRIX, ["1"]:
                parts = [array, _THIN, ones]
            case _:
                return None
        return MathElement(self._note(_ONES, row(parts)), Level.INFIX)
