"""What to try next, for each cause of error that the checker tells apart."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from conjsearch.statements import spelling
from conjsearch.statements.conventions import UNCONJUGATED
from proofs_check.domains import SETS
from proofs_check.errors import BadInput
from proofs_check.language.messages import Cause, StatementError, quoted, underline
from proofs_check.language.outline import JOINT, KEYS, Outline
from proofs_check.language.syntax import Expression

# Characters pasted from papers.
_CHARACTERS = {
    "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ⁿ": "Write a power as `x^2`, which of a matrix is the matrix power.",
    "×·⋅∗∘⊙": "Write `*` for a scalar or entrywise product, and `@` for a matrix product.",
    "⪯⪰≼≽": "Write `eig(A - B) >= 0` to say that A - B is positive semidefinite.",
    "≺≻": "Write `eig(A - B) > 0` to say that A - B is positive definite. Majorisation compares "
    "the sums `cumsum(sort(x)[::-1])`.",
    "ᵀᴴ†⊤'′": spelling.TRANSPOSES,
    "|‖": "Write `abs(x)` (entrywise), `modulus(A)` (of a matrix), `norm(x, p)`, `schatten(A, p)` "
    "or `det(A)`; join conditions with `or`. That a divides b is `b == a * floor(b / a)`.",
    "&∧": "Join conditions with `and`.",
    "∨": "Join conditions with `or`.",
    "¬": "Negate a condition with `not`.",
    "∀∃": "Write `all(t > 0 for t in x)` or `any(t > 0 for t in x)`. A claim is about all the "
    "values of its variables.",
    "{}": "Group with round brackets.",
    "⊗": "Write `kron(A, B)`.",
    "√": "Write `sqrt(x)` (entrywise) or `sqrtm(A)` (of a matrix).",
    "∞": "Write `inf`.",
    "∑": "Write `sum(x)` or `sum(x[i] for i in range(n))`.",
    "\\$": "Expressions are in Python's notation, not LaTeX.",
    "#": "Put comments outside the quotes.",
    '"“”‘’`': "Remove it.",
    ";": "Join conditions with `and`. Only `I(X; Y)` takes a semicolon.",
}
# Longer slips, which are looked for first.
_PHRASES = {
    r"<[-=]{1,2}>|[⇔⟺↔]|\biff\b": "For P if and only if Q, write `(P and Q) or (not P and not Q)`.",
    r"(?<![=<>])=>": f'{spelling.IMPLICATION} "At least" is `>=`.',
    r"(==|--?)>|[⇒⟹→⟶]|\bimplies\b": spelling.IMPLICATION,
    r"\^ ?\*": f"{spelling.TRANSPOSES} The entrywise conjugate is `conj(A)`.",
    r"(?<=[\w)])!(?!=)": "Write `factorial(n)` where the cell fixes n, and `gamma(n + 1)` for a "
    "variable.",
    r"&&| (AND|OR) ": "Join conditions with `and` or `or`, in lower case.",
}
_COUNT = "The number of entries of x above c is `sum(max([sign(x - c), 0]))`."
# For a rule that needs no `Cause` to tell it: a pattern in the rule, and the advice to add.
ADVICE = {
    "there is no claim": 'Add a first line like claim = "tr(A) >= 0".',
    "there are no variables": 'Give each a domain, as in A = "psd(3)" under [variables].',
    "is not a name.": "Use letters, digits and underscores, starting with a letter.",
    "in terms of itself": "Only a function, such as `f(k)`, may use itself.",
    "^this recursion": "Each call must soon come to a last case, as in "
    "`1 if k == 0 else k * f(k - 1)`.",
    "chain of `!=`": "Write `a != b and b != c`, and add `and a != c` if all are to differ.",
    "`in` with a variable": "Write `a <= x <= b` for an interval, or `x == a or x == b` for "
    "those values alone.",
    "matrix and a scalar other than 0": "Write `A == c * eye(n)` for a multiple of the identity, "
    "or `A == c * ones(n, n)` for every entry.",
    "equation between a matrix": "Give both sides one shape.",
    "must be a comparison.* a list of": "Put `all(...)` or `any(...)` around a list of conditions.",
    "this condition must depend": "To branch on a variable, use `min`, `max` or `abs`, or write "
    "the claim as `(P and Q) or (not P and R)`. " + _COUNT,
    "got a condition on variables": _COUNT,
    "^`//` and `%` need.* a (scalar|vector|.*matrix)": "Of variables, write `floor(a / b)` for "
    "`a // b`, and `a - b * floor(a / b)` for `a % b`.",
    "of `factorial` must be an integer that depends": "Of a variable n, write `gamma(n + 1)`.",
    "in `comb` must be an integer that depends": "Of variables with 0 <= k <= n, write "
    "`gamma(n + 1) / (gamma(k + 1) * gamma(n - k + 1))`.",
    "(`range`|an index) must be an integer that depends": "To try several integers there, make "
    "that name a parameter, as `--set 'n=range(1, 10)'` does.",
    "(got|this is) the (random variable|subsystem)": "It goes into `H`, `I` or `joint`.",
    "by separate keys": 'Declare them with one key, as in "X,Y" = "random(2)". If they are to be '
    "independent, assume `I(X; Y) == 0`.",
    "three or more groups": "Write out the one that you mean, such as `I(X; Y) - I(X; Y | Z)`.",
    "not a function.$": "Multiply with `*` or `@`, and index with `[...]`. The square of a "
    "function's value is `f(x)^2`.",
    "and got a function": "Call it with round brackets, or declare a name of your own.",
    "no value at `inf`": "Give that case apart, as in `1 if p == inf else ...`.",
    "^an expression has at most": "Use a generator or [define].",
    "^a name has at most": "Shorten it.",
    "expression is nested too deeply": "Write long sums and products with a generator.",
    "of a permanent": "A permanent takes exponential time.",
    "share of the grid's": "Use smaller sizes or ranges, or fewer cells.",
    "writing it out takes over": "Use smaller sizes or ranges.",
    "distinct subexpressions": "Use smaller ranges, or operations on whole arrays.",
    "in all its subexpressions": "Use smaller sizes.",
    "too large: an array": "Counterexamples tend to be small, so try smaller sizes.",
    "cells before `where`": "List fewer values, or make a parameter a variable.",
    "values in all its cells": "Move fixed values to [define].",
    "no matrix as its exponent": f"{spelling.TRANSPOSES} For a scalar c, `c ** A` acts on each "
    "entry, and `expm(log(c) * A)` is the matrix function.",
    r"`\^` raises a scalar": "`A ** t` raises each entry, and `[M^t for M in A]` each matrix of "
    "a stack.",
    "inequality between matrices": "Write `eig(A - B) >= 0` if A - B is to be positive "
    "semidefinite, or `min(A - B) >= 0` for every entry.",
    "an integer times a list": "Write `k * array(...)` to multiply its items, or "
    "`[x for _ in range(k) for x in ...]` to repeat.",
    "times a transposed vector": "Write `outer(x, y)` for the matrix or `x @ y` for the number, "
    "with `conj(y)` in place of `y.H`.",
    "a list of lists can": "Write `array(...)` around it to reduce all its entries, or add "
    "`axis=0` to combine its rows.",
    "`norm` of a matrix": "Write `schatten(A, p)` for the norm of its singular values (p = inf "
    "gives the operator norm), or `norm(reshape(A, -1), p)` for that of its entries "
    "(`frobenius(A)` when p = 2).",
    "got a channel": "Apply it, as in `N(R)` or `M(N(R))`. Its adjoint is `N.H`, its Choi matrix "
    "`choi(N)`, and `kron(N, eye(d))(R)` applies it to a subsystem.",
    "`entropy` of a matrix": "Write `von_neumann(R)` for the entropy of its eigenvalues, or "
    "`entropy(reshape(P, -1))` for that of its entries.",
}
_LONE_EQUALS = re.compile(r"(?<![<>=!])=(?!=)")
_SPAN = re.compile(r"(-?\w+) ?(?:\.\.+|:| to ) ?(-?\w+)")


@contextmanager
def hinting(
    mapping: Mapping[str, Any] | None = None,
    outline: Outline | None = None,
    notes: Iterable[tuple[str, str]] = (),
) -> Iterator[None]:
    """Add advice to errors in a statement, of which the arguments are what is known so far."""
    try:
        yield
    except StatementError as error:
        match error.cause, error.details:
            case Cause.KEY, (key,):
                hint = spelling.nearest(str(key), KEYS)
                error.rule += hint or f" The keys are {', '.join(KEYS)}."
            case Cause.MISPLACED_KEY, (key, table):
                error.rule = (
                    f"`{key}` belongs at the top of the file, before [{table}] and every other "
                    f"table. Move it there{', or rename this one' * (key in (mapping or ()))}."
                )
            case Cause.SYNTAX | Cause.NUMBER, (expression, position):
                _on_syntax(error, expression.text, position)
            case Cause.NAME, (expression, use) if outline:
                error.rule += spelling.on_name(outline, expression, use)
            case Cause.DOMAIN, (expression, tree):
                error = _on_domain(expression, tree) or error
            case Cause.COMPLEX_SIDE, _:
                error.rule += _on_complex_side(notes)
            case None, _:
                found = (f" {text}" for rule, text in ADVICE.items() if re.search(rule, error.rule))
                error.rule += next(found, "")
        raise BadInput(str(error)) from None


def _on_syntax(error: StatementError, text: str, position: int | ast.AST) -> None:
    """Python may stumble late, or not at all, so the text is searched for the first slip."""
    for pattern, hint in _PHRASES.items():
        if match := re.search(pattern, text):
            error.rule = f"{quoted(match[0].strip())} is not part of the language. {hint}"
            error.excerpt = underline(text, *match.span())
            return
    for index, character in enumerate(text):
        advice = [advice for group, advice in _CHARACTERS.items() if character in group]
        if character in ";|" and _caller(text, index) in ("H", "I"):
            continue
        if advice or not character.isprintable():
            error.rule = f"{quoted(character)} is not part of the language. "
            error.rule += advice[0] if advice else "Remove it."
            error.excerpt = underline(text, index, index + 1)
            return
    if match := _SPAN.fullmatch(text):
        span = quoted(f"range({match[1]}, {match[2]} + 1)")
        error.rule = f"a run of integers that has both its ends is {span}."
        error.excerpt = underline(text, *match.span())
    elif not isinstance(position, int):  # Python read it
        return
    elif error.cause is Cause.NUMBER:
        error.rule += " Write a product with `*`, as in `2 * x`."
    elif re.search(r"\blambda\b", text):
        error.rule += " `lambda` is a reserved word: use `lam` or `λ`."
    elif text[position:].startswith(("=<", "<>")):
        error.rule += " The comparisons are `<=`, `>=`, `<`, `>`, `==` and `!=`."
    elif lone := next((m for m in _LONE_EQUALS.finditer(text) if _is_no_option(m)), None):
        error.rule = "`=` only names an option. An equation is written with `==`."
        error.excerpt = underline(text, *lone.span())
    elif text[position:].startswith(":") and _caller(text, position) == "I":
        error.rule += " Mutual information is `I(X; Y)`."
    elif re.search(r"[\w)\]] [\w(]|\)\w", text[max(position - 2, 0) :][:12]):
        error.rule += " Products need `*` or `@`."


def _caller(text: str, index: int) -> str:
    """The name just before the innermost bracket that is open at a place in the text."""
    names = [""]
    for match in re.finditer(r"(?<!\w)(\w+)\(|[][()]", text[:index]):
        if match[0] not in ")]":
            names.append(match[1] or "")
        elif names[1:]:
            names.pop()
    return names[-1]


def _is_no_option(equals: re.Match[str]) -> bool:
    before = equals.string[: equals.start()]
    return not (re.search(r"[(,] ?\w+ ?$", before[-200:]) and _caller(before, len(before)))


def _on_domain(expression: Expression, tree: ast.expr) -> StatementError | None:
    head = tree.func if isinstance(tree, ast.Call) else tree
    if not isinstance(head, ast.Name):
        return None
    if head.id in JOINT:
        return expression.error(tree, f"a domain needs its brackets, as in `{head.id}(2)`.")
    if head.id in SETS:
        sizes = ", ".join(SETS[head.id].arguments.strip("*"))
        return expression.error(tree, f"a domain needs its brackets, as in `{head.id}({sizes})`.")
    hint = spelling.on_domain(head.id)
    return expression.error(head, f"{quoted(head.id)} is not a domain.{hint}")


def _on_complex_side(notes: Iterable[tuple[str, str]]) -> str:
    if texts := [text for text, remark in notes if remark == UNCONJUGATED]:
        return (
            f" {quoted(texts[0])} {UNCONJUGATED}. The conjugate transpose is `.H`, as in "
            "`x.H @ A @ x`. If none is meant, compare the side's `.real` part or its modulus."
        )
    return (
        " If it is always real, or only its real part is meant, write `real(...)` around it. "
        "Its modulus is `abs(...)`."
    )
