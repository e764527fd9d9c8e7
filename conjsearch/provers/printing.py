"""Passages as plain text and as LaTeX. Prose is never taken for markup."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby

from conjsearch.provers.passages import Display, Formula, Paragraph, Passage
from proofs_check.errors import printable

WIDTH = 88
_INDENT = "    "
_SHORT = 60  # characters of a display that fits on one line of a page
_SPECIAL = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "`": r"\`{}", '"': "''"},
    **{"<": "$<$", ">": "$>$", "|": "$|$", "–": "--", "—": "---"},
    **{"’": "'", "“": "``", "”": "''", "[": "{[}", "]": "{]}", "*": "{*}"},
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030b\u030c\u0327", "`'^~\"Hvc", strict=True))
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
_COMMANDS = (
    "≤le ≥ge ≠ne ×times ∞infty ·cdot ⋅cdot ∈in ∉notin ∑sum ∏prod ∀forall ∃exists ∘circ ⊘oslash "
    "⊗otimes ⊕oplus ∗ast ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ‖Vert ⟨langle ⟩rangle ⪯preceq ⪰succeq "
    "≺prec ≻succ ≼preceq ≽succeq ϕphi ϵepsilon ϑvartheta ϖvarpi ϱvarrho ςvarsigma ϰvarkappa "
    "ΥUpsilon ℓell 𝟏mathbf{1}"
)
_MATHS = {word[0]: f"\\{word[1:]}" for word in _COMMANDS.split()} | {"−": "-", "ᴴ": "^H"}


def as_text(passage: Passage) -> str:
    return "\n\n".join("\n".join(_text_lines(paragraph)) for paragraph in passage)


def as_latex(passage: Passage) -> str:
    """It needs amsmath and amssymb."""
    return "\n\n".join("\n".join(_latex_lines(paragraph)) for paragraph in passage)


def escaped(prose: str) -> str:
    return "".join(map(_letter, printable(re.sub(r"\s+", " ", prose))))


def as_maths(text: str) -> str:
    """Letters, digits and signs, for maths mode."""
    return "".join(map(_maths_letter, text))


def _maths_letter(letter: str) -> str:
    if letter.isascii() and (letter.isalnum() or letter in "+-*/=<>()[]|,.;:!'"):
        return letter
    prose = escaped(letter)
    return f"{prose[1:-1]} " if prose.startswith("$") else rf"\text{{{prose}}}"


def _letter(letter: str) -> str:
    if letter in _SPECIAL or letter.isascii():
        return _SPECIAL.get(letter, letter)
    if letter in _MATHS:
        return f"${_MATHS[letter]}$"
    if letter in _GREEK:
        name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
        return f"$\\{name.title() if letter.isupper() else name.lower()}$"
    base, *marks = [*unicodedata.normalize("NFD", letter)]
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return f"(U+{ord(letter):04X})"  # pdfLaTeX has no glyph for it


def _runs(paragraph: Paragraph) -> Iterator[Display | list[str | Formula]]:
    """Its displays, and the stretches of sentences between them."""
    for is_display, pieces in groupby(paragraph, lambda piece: isinstance(piece, Display)):
        run: list = list(pieces)
        yield from run if is_display else [run]


def _text_lines(paragraph: Paragraph) -> Iterator[str]:
    for run in _runs(paragraph):
        if isinstance(run, Display):
            lines = _filled(term.text for term in run.terms)
        else:
            prose = "".join(piece if isinstance(piece, str) else piece.text for piece in run)
            lines = _wrapped(prose.strip(), "", "")
        yield from map(printable, lines)


def _filled(terms: Iterable[str]) -> list[str]:
    """Lines that break between terms, and within one only if it is too long for a line."""
    lines: list[str] = []
    for term in terms:
        if lines and len(lines[-1]) + len(term) < WIDTH:
            lines[-1] += f" {term}"
        else:
            lines += _wrapped(term, _INDENT + "  " * bool(lines), _INDENT * 2)
    return lines


def _wrapped(text: str, first: str, rest: str) -> list[str]:
    wrapper = textwrap.TextWrapper(
        WIDTH, first, rest, break_long_words=False, break_on_hyphens=False
    )
    return wrapper.wrap(text)


def _latex_lines(paragraph: Paragraph) -> Iterator[str]:
    for run in _runs(paragraph):
        if not isinstance(run, Display):
            text = "".join(escaped(x) if isinstance(x, str) else f"${x.latex}$" for x in run)
            yield from _wrapped(text.strip(), "", "")
        elif sum(len(term.text) for term in run.terms) <= _SHORT:
            yield f"\\[ {' '.join(term.latex for term in run.terms)} \\]"
        else:  # as a paragraph, since TeX breaks no display into lines or pages
            yield r"\begin{quote}\raggedright"
            for place, term in enumerate(run.terms):
                yield from _wrapped(f"$\\displaystyle {'{}' * bool(place)}{term.latex}$", "", "  ")
            yield r"\end{quote}"
