"""A statement as the words of a proposition in LaTeX, by way of the page's MathML."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, fromstring

from conjsearch.provers.printing import as_maths, escaped
from conjsearch.report.mathml import Typesetter, fenced, listed, operator
from proofs_check.language import Statement
from proofs_check.language.description import claims_every_entry, declarations

_LAYOUTS = {
    "msub": "{%s}_{%s}",
    "munder": r"\mathop{%s}\limits_{%s}",
    "msup": "{%s}^{%s}",
    "msubsup": "{%s}_{%s}^{%s}",
    "mfrac": r"\frac{%s}{%s}",
}
_WIDEST = 70  # characters of a claim, as typed, that fit in one display


def hypotheses_and_claim(statement: Statement) -> str:
    typesetter = Typesetter(statement)
    claim = statement.outline.claims[0]
    sentences = [*_hypotheses(statement, typesetter)]
    formula = _from(typesetter.formula(claim))
    is_vector = claims_every_entry(statement.region(statement.cells[0]))
    lead = "The claim" + ", in every entry," * is_vector
    shown = f"\\[ {formula}. \\]"
    if len(claim.text) > _WIDEST:
        shown = f"\\begin{{quote}}\\raggedright $\\displaystyle {formula}$.\\end{{quote}}"
    return "\n".join([*sentences, f"{lead} is", shown, *map(escaped, typesetter.legend)])


def _hypotheses(statement: Statement, typesetter: Typesetter) -> Iterator[str]:
    outline = statement.outline
    domains = statement.region(statement.cells[0]).domains
    for text, names in declarations(statement):
        symbols = _from(listed(map(typesetter.symbol, ",".join(names).split(","))))
        # Words that name one cell's size would narrow a proof that covers others.
        is_fixed = len([*outline.variables[names[0]].free_names()]) == 1
        gloss = f" ({escaped(domains[names[0]].meaning)})" * is_fixed
        yield rf"Let ${symbols}$ range over \textup{{{escaped(text)}}}{gloss}."
    for name, definition in outline.definitions.items():
        head = [typesetter.symbol(name)]
        if definition.arguments is not None:
            head.append(fenced("(", listed(map(typesetter.symbol, definition.arguments)), ")"))
        yield f"Put ${_from(typesetter.formula(definition.body, *head, operator('=')))}$."
    if assumed := [f"${_from(typesetter.formula(each))}$" for each in outline.assume]:
        yield f"Assume that {' and '.join(assumed)}."


def _from(mathml: str) -> str:
    return _latex(fromstring(f"<math>{mathml}</math>"))


def _latex(element: Element) -> str:
    parts, text, name = [*map(_latex, element)], element.text or "", element.tag
    match name:
        case "mtext" | "code":
            return rf"\texttt{{{escaped(text)}}}"
        case "mo" if text.isalpha() and element.get("lspace"):
            return rf"\text{{ {escaped(text)} }}"
        case "mo" if text in ("(", "[", "⌊", "⌈") and element.get("stretchy") == "true":
            return rf"\mathopen{{}}\left{as_maths(text)}"
        case "mo" if text in (")", "]", "⌋", "⌉") and element.get("stretchy") == "true":
            return rf"\right{as_maths(text)}"
        case "mi" | "mo" if text.isalpha() and text.isascii() and text[1:]:
            return rf"\operatorname{{{text}}}"
        case "mi" if element.get("mathvariant"):
            return rf"\mathrm{{{as_maths(text)}}}"
        case "mi" | "mo" | "mn":
            return as_maths(text)
        case "mspace":
            return r"\,"
        case "msqrt":
            return rf"\sqrt{{{' '.join(parts)}}}"
    return _LAYOUTS[name] % tuple(parts) if name in _LAYOUTS else " ".join(filter(None, parts))
