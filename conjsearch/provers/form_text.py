"""Polynomials in entropies, traces and words, as text and LaTeX."""

import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from conjsearch.provers.passages import Formula
from conjsearch.provers.printing import as_maths, escaped
from proofs_check.proofs.sizes import Poly

NOTHING = Formula("", "")


def joined(parts: Iterable[Formula], text: str = " ", latex: str = " ") -> Formula:
    kept = [part for part in parts if part.text]
    return Formula(text.join(x.text for x in kept), latex.join(x.latex for x in kept))


def filled(text: str, latex: str, *parts: Formula) -> Formula:
    """Templates with a %s for each part."""
    return Formula(text % tuple(x.text for x in parts), latex % tuple(x.latex for x in parts))


def symbol(label: str) -> Formula:
    """A name, with any index, number of a part, and primes, as in `R[0].1'`."""
    name = re.split(r"[\[.']", label)[0]
    split = re.fullmatch(r"([^\W\d_]+)_([^\W_]+)", name)
    stem, *suffix = split.groups() if split else (name,)
    latex = as_maths(stem) if len(stem) == 1 else rf"\text{{{escaped(stem)}}}"
    if places := ",".join([*map(as_maths, suffix), *re.findall(r"\d+", label[len(name) :])]):
        latex += f"_{{{places}}}"
    return Formula(label, latex + "'" * label.count("'"))


def listed(labels: Iterable[str]) -> Formula:
    return joined(map(symbol, labels), ",", ",")


def number(x: Any) -> Formula:
    latex = str(x) if x.denominator == 1 else rf"\tfrac{{{x.numerator}}}{{{x.denominator}}}"
    return Formula(str(x), latex)


def raised(base: Formula, power: Any) -> Formula:
    if power == 1:
        return base
    text = str(power) if power.denominator == 1 else f"({power})"
    return Formula(f"{base.text}^{text}", f"{{{base.latex}}}^{{{power}}}")


def word_text(word: Iterable[tuple[str, Any]]) -> Formula:
    def letter(name: str) -> Formula:
        plain = symbol(name.removesuffix(".H"))
        return filled("%s*", "%s^*", plain) if name.endswith(".H") else plain

    return joined(raised(letter(name), power) for name, power in word)


def signed(terms: Iterable[tuple[Any, Formula]]) -> list[Formula]:
    """The terms of a sum, from its coefficients and what they multiply."""
    result: list[Formula] = []
    for coefficient, part in terms:
        if coefficient:
            factor = number(abs(Fraction(coefficient)))
            term = joined([NOTHING if factor.text == "1" and part.text else factor, part])
            sign = ("- " if result else "-") if coefficient < 0 else "+ " * bool(result)
            result.append(filled(f"{sign}%s", f"{sign}%s", term))
    return result or [Formula("0", "0")]


def terms_of(form: Poly) -> list[Formula]:
    def part(scalars: Any, word: Any) -> Formula:
        matrix = word_text(word) if word or not any(form.shape) else Formula("I", "I")
        return joined([*(raised(_scalar(*base), power) for base, power in scalars), matrix])

    ordered = sorted(form.terms.items(), key=lambda item: item[1] < 0)
    return signed((coefficient, part(*term)) for term, coefficient in ordered)


def equation(left: Sequence[Formula], right: Sequence[Formula]) -> list[Formula]:
    return [*left, filled("= %s", "= %s", right[0]), *right[1:]]


def _scalar(kind: str, name: Any) -> Formula:
    match kind:
        case "H":
            return filled("H(%s)", "H(%s)", listed(name))
        case "tr":
            return filled("tr(%s)", r"\operatorname{tr}(%s)", word_text(name))
        case "log prime":
            return filled("log(%s)", r"\log(%s)", number(name))
        case "log size":
            return filled("log(%s)", r"\log(%s)", symbol(name))
    return symbol(name)
