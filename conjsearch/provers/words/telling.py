"""A sum of Hermitian squares, for a person to read."""

from collections import defaultdict
from fractions import Fraction
from math import gcd, lcm

from conjsearch.provers.form_text import (
    NOTHING,
    equation,
    filled,
    joined,
    signed,
    terms_of,
    word_text,
)
from conjsearch.provers.passages import Display, Formula, Paragraph, Passage
from conjsearch.provers.readings import described
from proofs_check.proofs.sizes import lift
from proofs_check.proofs.steps import Claim, Step
from proofs_check.proofs.words import WordReader

_IDENTITY = Formula("I", "I")


def tell(claim: Claim, step: Step) -> Passage:
    reader, what = described(WordReader, claim, step["sizes"])
    passage: Passage = []
    for gap, blocks in zip(reader.gaps, step["sums"], strict=True):
        if blocks:
            passage += _Identity(reader).told(what, terms_of(gap), blocks, any(gap.shape))
    return passage or [["The two sides are the same polynomial in the matrices and their traces."]]


class _Identity:
    def __init__(self, reader: WordReader) -> None:
        self.reader = reader
        self.named: dict[str, Formula] = {}  # the givens that are more than a letter
        self.long: list[Display] = []  # what is squared, where that would not fit in a line
        self.has_tensors = False

    def told(self, what: str, gap: list[Formula], blocks: list[Step], is_order: bool) -> Passage:
        squares = [self._square(block, square) for block in blocks for square in block["squares"]]
        notation: list[str | Formula] = [
            "Here ",
            Formula("|F|^2", "|F|^2") if is_order else Formula("||F||^2", r"\|F\|^2"),
            " is ",
            Formula("F* F", "F^*F")
            if is_order
            else Formula("tr(F* F)", r"\operatorname{tr}(F^*F)"),
            ", and a star marks the conjugate transpose.",
        ]
        if is_order and self.has_tensors:
            notation.append(" Every factor of a tensor product but the first is read as a column.")
        passage: Passage = [
            [f"{what.capitalize()} is", Display(equation(gap, signed(squares))), *notation]
        ]
        passage += [["The squares are those of", *self.long]] if self.long else []
        return passage + [self._meaning(name) for name in self.named]

    def _meaning(self, name: str) -> Paragraph:
        G = self.reader.givens[name]
        why = "by assumption" if name.startswith("assumption") else "by the variable's domain"
        if name.startswith("trace less "):
            why = "as no eigenvalue of a positive semidefinite matrix is above its trace"
        kind = "positive semidefinite" if any(G.shape) else "at least 0"
        return [joined(equation([self.named[name]], terms_of(G))), f" is {kind}, {why}."]

    def _given(self, name: str | None) -> Formula:
        if name is None or (G := self.reader.givens[name]) == lift(1, G.shape):
            return NOTHING
        if name in self.reader.letters:
            return word_text([(name, 1)])
        return self.named.setdefault(name, self._fresh("G", len(self.named) + 1))

    def _fresh(self, letter: str, place: int) -> Formula:
        while any(name.startswith(letter) for name in self.reader.names if isinstance(name, str)):
            letter += letter[0]
        return Formula(f"{letter}{place}", f"{letter}_{{{place}}}")

    def _root(self, name: str | None) -> Formula:
        given = self._given(name)
        return filled("sqrt(%s)", r"\sqrt{%s}", given) if given.text else given

    def _is_matrix(self, name: str | None) -> bool:
        return name is None or any(self.reader.givens[name].shape)

    def _element(self, factors: list, words: list[str]) -> Formula:
        """A member of the basis: traces, times a tensor product of each sqrt(Q) u sqrt(P)."""
        traces, matrices = [], []
        for (P, Q), text in zip(factors, words, strict=True):
            powers = (token.partition("^") for token in text.split())
            word = word_text((x, Fraction(t or 1)) for x, _, t in powers)
            if not self._is_matrix(Q):
                traces += [filled("tr(%s)", r"\operatorname{tr}(%s)", word)] * bool(text)
            if self._is_matrix(Q) or self._is_matrix(P):
                inside = [self._root(Q), word] if self._is_matrix(Q) else []
                matrix = joined([*inside, self._root(P) if self._is_matrix(P) else NOTHING])
                matrices.append(matrix if matrix.text else _IDENTITY)
        if len(matrices) > 1:
            self.has_tensors = True
            matrices = [filled("(%s)", "(%s)", x) if " " in x.text else x for x in matrices]
        return joined([*traces, joined(matrices, " ⊗ ", r" \otimes ")])

    def _square(self, block: Step, square: Step) -> tuple[Fraction, Formula]:
        factors, sums = block["factors"], defaultdict[Formula, Fraction](Fraction)
        for words, x in zip(block["basis"], square["vector"], strict=False):
            sums[self._element(factors, words)] += Fraction(x)
        vector = [*sums.values()]
        unit = Fraction(gcd(*(x.numerator for x in vector)), lcm(*(x.denominator for x in vector)))
        # In integers, unless those would be long.
        unit = unit if unit and max(map(abs, vector)) < 1000 * unit else Fraction(1)
        unit *= -1 if next(filter(None, vector), 0) < 0 else 1
        terms = signed((x / unit, element) for element, x in sums.items())
        if len((inside := joined(terms)).text) > 70:
            inside = self._fresh("F", len(self.long) + 1)
            self.long.append(Display(equation([inside], terms)))
        bars = (
            ("|%s|^2", "|%s|^2") if factors and factors[0][0] is None else ("||%s||^2", r"\|%s\|^2")
        )
        scalars = [self._given(x) for pair in factors for x in pair if not self._is_matrix(x)]
        squared = NOTHING if inside.text == "1" else filled(*bars, inside)
        return Fraction(square["weight"]) * unit**2, joined([*scalars, squared])
