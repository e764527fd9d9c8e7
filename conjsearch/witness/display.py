"""A certificate's witness, written out for a terminal or for a paper."""

import math
import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from conjsearch.graph_forms import graph6, holds_graphs
from conjsearch.sets.base import Index
from conjsearch.sets.rationals import entries, over_common_denominator, parts, partwise, take
from conjsearch.witness.descriptions import Describer, Description, Notation, hung
from conjsearch.witness.joint_forms import (
    joint_symbol,
    outcome_table,
    table_as_latex,
    table_as_text,
)
from conjsearch.witness.numerals import Numeral, numeral
from conjsearch.witness.order import digits, height
from proofs_check.certificate import Certificate
from proofs_check.certificates.box import Approximate
from proofs_check.certificates.discrete import edges_of, format_shortly
from proofs_check.certificates.parts import format_array, format_briefly
from proofs_check.domains import C, Domain, StandIn
from proofs_check.exact import Exact

GREEK = re.compile(
    "alpha|beta|[gG]amma|[dD]elta|epsilon|zeta|eta|[tT]heta|iota|kappa|[lL]ambda|mu|nu|[xX]i|[pP]i"
    "|rho|[sS]igma|tau|[uU]psilon|[pP]hi|chi|[pP]si|[oO]mega"
)
AMSMATH_COLUMNS = 10  # a wider pmatrix is an error unless the preamble raises MaxMatrixCols
EDGES_IN_A_ROW = 9
# In characters: one array and a whole witness on a terminal, and the most to write out anywhere.
BRIEF_ARRAY, BRIEF_WITNESS, LONGEST = 3_000, 12_000, 1_000_000
_LATEX_LEGENDS = {
    "W": r"{0} = {1}^{{\top}} {1}",
    "K": r"{0} \text{{ has the Kraus operators }} {1}",
}
_REST = "the rest is too long to print: see the certificate's file"


def as_text(certificate: Certificate, *, brief: bool = False) -> str:
    """One `name = value` for each vector or matrix. `brief` abridges them to fit a terminal."""

    def lines() -> Iterator[str]:
        for name, symbol, index, array, explained, form in _pieces(certificate):
            if explained:
                legend, member = explained[0].legend, explained[1]
                yield legend.format(_indexed(name, member), _indexed(symbol, member)) + ", where"
            label, domain = _indexed(symbol, index), domains[name]
            short = domain.is_discrete and format_shortly(label, domain, array)
            short = short or table_as_text(domain, array)
            text = short or (form and form.written(_TEXT)) or ""
            room = BRIEF_ARRAY if brief else LONGEST // 2
            yield text if short or 0 < len(text) <= room else _text_array(label, array, room)
            if holds_graphs(domain) and (short or not brief):
                yield f"    graph6: {graph6(array.re)}"
        yield from certificate.remark.splitlines()

    domains = certificate.statement.program(certificate.cell).domains
    return "\n".join(_within(BRIEF_WITNESS if brief else LONGEST, lines(), _REST))


def as_latex(certificate: Certificate) -> str:
    """A `gather*` environment, which needs amsmath, with a line for each vector or matrix."""

    def lines() -> Iterator[str]:
        for name, symbol, index, array, explained, form in _pieces(certificate):
            label, lead = _symbol(symbol, index), ""
            if explained:
                legend, member = _LATEX_LEGENDS[explained[0].symbol], explained[1]
                lead = legend.format(_symbol(name, member), _symbol(symbol, member)) + r", \quad "
            short = domains[name].is_discrete and _latex_discrete(label, domains[name], array.re)
            short = short or table_as_latex(domains[name], array, _symbol, _latex_number)
            yield short or lead + (form.written(_LATEX) if form else f"{label} = {_latex(array)}")

    domains = certificate.statement.program(certificate.cell).domains
    body = ", \\\\\n".join(_within(LONGEST, lines(), rf"\text{{{_REST}}}"))
    return f"\\begin{{gather*}}\n{body}\n\\end{{gather*}}"


def has_structure(certificate: Certificate) -> bool:
    """Whether some array is given by a formula in place of its entries."""
    return any(piece.form for piece in _pieces(certificate))


def _within(room: int, lines: Iterator[str], rest: str) -> Iterator[str]:
    """The lines that fit in so many characters, and then `rest` in place of any others."""
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            yield rest
            return
        yield line


def _text_array(label: str, array: Exact, room: int) -> str:
    text = hung(f"{label} = ", _text(array))
    return text if len(text) <= room else format_briefly(label, array)


def _text(array: Exact) -> str:
    denominator, whole = _factored_out(array)
    text = format_array("", partwise(np.frompyfunc(Numeral.of, 1, 1), whole))
    text = text.removeprefix(" = ").replace("\n   ", "\n")
    return text + (f" / {numeral(Fraction(denominator))}" if denominator > 1 else "")


def _latex(array: Exact) -> str:
    denominator, whole = _factored_out(array)
    scale = rf"\frac{{1}}{{{_latex_fraction(Fraction(denominator))}}} " if denominator > 1 else ""
    return scale + _latex_array(whole)


class _Piece(NamedTuple):
    """A scalar, vector or matrix of a witness."""

    name: str  # of its variable
    symbol: str  # for the variable's array, which differs if the name stands for something else
    place: Index  # in that array
    array: Exact
    explained: tuple[StandIn, Index] | None  # then, at each member's first piece: how, and which
    form: Description | None  # its structure, if that is shorter than its entries


def _indexed(name: str, index: Index) -> str:
    return f"{name}[{', '.join(map(str, index))}]" if index else name


def _pieces(certificate: Certificate) -> Iterator[_Piece]:
    domains = certificate.statement.program(certificate.cell).domains
    taken = [*domains, *(d.stand_in.symbol for d in domains.values() for _ in range(d.count or 1))]
    describer = Describer([*taken, *certificate.cell.parameters], _TEXT)
    for name, domain in domains.items():
        array, own, members = certificate.shown(name), domain.stand_in.symbol, bool(domain.count)
        symbol = name if not own else own if taken.count(own) == 1 else f"{own}_{name}"
        symbol = joint_symbol(domain) or symbol
        stacked = max(array.re.ndim - 2, int(domain.count is not None and array.re.ndim > 1))
        last = None
        for index in np.ndindex(array.re.shape[:stacked]):
            piece, member = take(array, index), index[:members]
            if not own or any(entries(piece)):  # a Kraus operator of 0 adds nothing
                explained = (domain.stand_in, member) if own and member != last else None
                is_listed = holds_graphs(domain) or outcome_table(domain, piece)
                form = None if is_listed else describer.describe((symbol, index), piece)
                yield _Piece(name, symbol, index, piece, explained, form)
                last = member


def _factored_out(array: Exact) -> tuple[int, Exact]:
    """A common denominator and its numerators if they are shorter, or else 1 and `array`."""
    if Approximate in map(type, entries(array)):
        return 1, array
    too_long, common = 10 ** digits(height(array)), 1
    for entry in entries(array):
        # The common multiple of many denominators could take hours to find.
        if (common := math.lcm(common, entry.denominator)) >= too_long:
            return 1, array
    numerators, denominator = over_common_denominator(array)
    whole = Exact(*numerators)
    if height(whole) < too_long and array.re.size > 1:
        apart, together = (sum(len(str(x)) for x in entries(form)) for form in (array, whole))
        if together + len(f"/{denominator}") <= apart:
            return denominator, whole
    return 1, array


def _latex_number(real: Fraction, imaginary: Fraction = Fraction(0)) -> str:
    if not imaginary:
        return _latex_fraction(real)
    text = ("" if (size := _latex_fraction(imaginary).removeprefix("-")) == "1" else size) + "i"
    if not real:
        return "-" * (imaginary < 0) + text
    return f"{_latex_fraction(real)} {'-' if imaginary < 0 else '+'} {text}"


def _latex_fraction(value: Fraction) -> str:
    if isinstance(value, Approximate):
        return re.sub(r"e\+?(.*)", r" \\cdot 10^{\1}", str(value).replace("...", r"\ldots "))
    top, _, bottom = numeral(abs(value)).partition("/")
    top = re.sub(r"e(.*)", r" \\cdot 10^{\1}", top).removeprefix(r"1 \cdot ")
    return "-" * (value < 0) + (rf"\tfrac{{{top}}}{{{bottom}}}" if bottom else top)


def _latex_array(array: Exact) -> str:
    cells = np.asarray(np.frompyfunc(_latex_number, len(parts(array)), 1)(*parts(array)), object)
    if cells.ndim == 0:
        return cells.item()
    if cells.ndim == 1:
        return rf"\left({', '.join(cells)}\right)"
    tall = any("frac" in cell for cell in cells.flat)
    body = (" \\\\[2pt]\n" if tall else " \\\\\n").join("  " + " & ".join(row) for row in cells)
    columns = cells.shape[1]
    if columns > AMSMATH_COLUMNS:
        return f"\\left(\\begin{{array}}{{*{{{columns}}}{{c}}}}\n{body}\n\\end{{array}}\\right)"
    return f"\\begin{{pmatrix}}\n{body}\n\\end{{pmatrix}}"


def _latex_discrete(label: str, domain: Domain, array: np.ndarray) -> str:
    """Nothing where the array itself reads as well."""
    if holds_graphs(domain):
        pairs = [rf"\{{{u}, {v}\}}" for u, v in edges_of(array)]
        rows = (
            ", ".join(pairs[k : k + EDGES_IN_A_ROW]) for k in range(0, len(pairs), EDGES_IN_A_ROW)
        )
        edges = ", \\\\\n".join(rows)
        return (
            rf"V({label}) = \{{0, \dots, {len(array) - 1}\}}, \\"
            + f"\nE({label}) = \\{{{edges}\\}}"
        )
    if C.UNIT_LINE_SUMS in domain.constraints:
        return rf"{label} = ({', '.join(f'e_{{{k}}}' for k in array.argmax(1))})^{{\top}}"
    if C.SIGNS in domain.constraints and array.ndim == 1:
        return f"{label} = ({''.join(np.where(array == 1, '{+}', '{-}'))})"
    return ""


def _symbol(name: str, index: tuple[int, ...]) -> str:
    """`A1` and `A_1` become A₁ and `rho_AB` becomes ρ_AB; a stack's index joins the subscript."""
    split = re.fullmatch(r"([^\W\d_]+)(?:_(\w+)|(\d+))", name)
    stem, suffix = (split[1], split[2] or split[3]) if split else (name, "")
    subscripts = [_word(suffix)] * bool(suffix) + [str(position) for position in index]
    return _word(stem) + (f"_{{{','.join(subscripts)}}}" if subscripts else "")


def _word(word: str) -> str:
    if len(word) == 1 and (name := unicodedata.name(word, "")).startswith("GREEK"):
        spelled = name.split()[-1].lower().replace("lamda", "lambda")
        spelled = spelled.capitalize() if word.isupper() else spelled
        word = spelled if GREEK.fullmatch(spelled) else word
    if GREEK.fullmatch(word):
        return "\\" + word
    if (len(word) == 1 and word != "_") or word.isdigit():
        return word
    return "\\mathit{" + word.replace("_", "\\_") + "}"


_TEXT, _LATEX = Notation(_indexed, _text), Notation(_symbol, _latex, is_latex=True)
