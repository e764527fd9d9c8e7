"""The squares that could be part of a proof, as far as their degrees tell."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement, groupby
from math import lcm
from typing import Any, NamedTuple

import numpy as np
from flint import fmpz_mat

from conjsearch.provers import NoProof
from proofs_check.proofs.sizes import Poly, lift
from proofs_check.proofs.words import WordReader

MOST_WORDS = 20_000  # and partial products, over all the families
MOST_ENTRIES = 12_000
Factor = tuple[str | None, str]  # the names of P and Q in tr(P uᴴ Q v). With no P, there is no tr


class SquareFamily(NamedTuple):
    """The squares of the combinations of a basis, whose members have a word for each factor."""

    factors: list[Factor]
    basis: list[tuple[str, ...]]


class Extent(NamedTuple):
    """For each variable, in units that make them whole: its net power, and how often it occurs."""

    degree: np.ndarray
    length: np.ndarray

    def plus(self, other: "Extent", times: int = 1) -> "Extent":
        return Extent(self.degree + times * other.degree, self.length + times * other.length)


def letters_of(term: Any) -> list[tuple[str, Any]]:
    """Every power of a variable in a term, within its traces too."""
    scalars, word = term
    letters = [*word]
    for (kind, name), power in scalars:
        letters += [*name] * power if kind == "tr" else [(name, power)] * (kind == "scalar")
    return letters


def variables_of(*forms: Poly) -> set[str]:
    terms = (term for form in forms for term in form.terms)
    return {x.removesuffix(".H") for term in terms for x, _ in letters_of(term)}


def count_of_scalars(form: Poly) -> int:
    return max((sum(abs(t) for _, t in scalars) for scalars, _ in form.terms), default=0)


class Planner:
    """It lists families for one gap."""

    def __init__(self, reader: WordReader, gap: Poly) -> None:
        self.reader, self.gap = reader, gap
        assumed = [G for name, G in reader.givens.items() if name.startswith("assumption")]
        self.variables = sorted(variables_of(gap, *assumed))
        self.is_assumed = np.isin(self.variables, [*variables_of(*assumed)])
        self.powers = {x for G in (gap, *assumed) for term in G.terms for x in letters_of(term)}
        self.unit = lcm(*(t.denominator for _, t in self.powers))
        self.none = self.extent([])
        normalised = {x.removesuffix(".H") for word in reader.units for x, _ in word}
        self.scalars = count_of_scalars(gap)
        has_products = self.scalars > (not any(gap.shape)) or normalised & {*self.variables}
        self.givens = self._useful_givens(bool(has_products))
        # Weights on the variables, under which everything is homogeneous, and so the proof too.
        differences = [self.extent([(x, 1)]).degree for x in normalised & {*self.variables}]
        for form in (gap, *self.givens.values()):
            degrees = [self.extent(letters_of(term)).degree for term in form.terms]
            differences += [degree - degrees[0] for degree in degrees]
        kernel, count = fmpz_mat([*map(list, {(*x.tolist(),) for x in differences})]).nullspace()
        self.weights = np.array(kernel.tolist(), dtype=np.int64).T[:count]
        self.target = self.of(gap)
        # Only then can terms of a higher degree than the gap's cancel each other.
        self.may_cancel = bool(
            any(len(G.terms) > 1 for x, G in self.givens.items() if not x.startswith("trace less"))
            or normalised
            or any(t < 0 for _, t in self.alphabet())
        )

    def _useful_givens(self, has_products: bool) -> dict[str, Poly]:
        useful: dict[str, Poly] = {}
        for name, G in self.reader.givens.items():
            is_square_of_letter = len(name.split()) == 2 and ".H" in name
            if (
                G.terms
                and G.shape[0] == G.shape[1]
                and G not in useful.values()
                and variables_of(G) <= {*self.variables}
                and not is_square_of_letter
                and (has_products or not name.startswith("trace less"))
            ):
                useful[name] = G
        return useful

    def extent(self, letters: Sequence[tuple[str, Any]]) -> Extent:
        degree, length = np.zeros((2, len(self.variables)), dtype=np.int64)
        for x, t in letters:
            place = self.variables.index(x.removesuffix(".H"))
            is_unitary = x in self.reader.letters and self.reader.letters[x][1] < 0
            degree[place] += 0 if is_unitary else int(t * self.unit)
            length[place] += int(abs(t) * self.unit)
        return Extent(degree, length)

    def of(self, form: Poly) -> Extent:
        """The degree of any term, and the greatest lengths."""
        extents = [self.extent(letters_of(term)) for term in form.terms]
        return Extent(extents[0].degree, np.max([x.length for x in extents], axis=0))

    def longest(self, form: Poly) -> int:
        return max(int(self.extent(letters_of(term)).length.sum()) for term in form.terms)

    def alphabet(self) -> list[tuple[str, Fraction]]:
        alphabet = []
        for x, (_, sign, _, _) in self.reader.letters.items():
            if x.removesuffix(".H") in self.variables:
                powers = [t for name, t in self.powers if name == x]
                step = Fraction(1, lcm(*(t.denominator for t in powers)))
                has_inverse = sign < 0 or min(powers, default=0) < 0
                alphabet += [(x, step), (x, -step)][: 1 + has_inverse]
        return alphabet

    def families(self, more_letters: int, more_factors: int) -> list[SquareFamily]:
        """With so much room beyond what the gap's own terms have."""
        self._room = self.longest(self.gap) + more_letters * self.unit
        self._each = np.where(self.is_assumed, self._room, self.target.length)
        self._each += more_letters * self.unit
        self._effort = 0
        self._words: dict[Any, list[tuple[str, Extent, Any]]] = {}
        matrices = [name for name, G in self.givens.items() if any(G.shape)]
        traced: list[Factor] = [*combinations_with_replacement(matrices, 2)]
        traced += [("1", name) for name in self.givens]
        is_order = any(self.gap.shape)
        firsts: list[list[Factor]] = [[(None, Q)] for Q in matrices] if is_order else [[]]
        choices = {x: self._choices(x) for x in (*traced, *(x for first in firsts for x in first))}
        traced = [x for x in traced if choices[x]]
        most = max(self.scalars, not is_order) + more_factors
        families = [SquareFamily([("1", "1")], [("",)])] * (not is_order)
        for first in firsts:
            start = [((), self.none, 0)]
            start = self._extended(start, choices[first[0]]) if first else start
            families += self._grown(first, start, traced, choices, most)
        if sum(len(family.basis) ** 2 for family in families) > MOST_ENTRIES:
            raise NoProof("there are too many words of this degree")
        return families

    def _grown(
        self, factors: list[Factor], partial: list, later: list[Factor], choices: Any, most: int
    ) -> Iterator[SquareFamily]:
        wanted = self.weights @ self.target.degree
        basis = [words for words, x, _ in partial if (self.weights @ x.degree == wanted).all()]
        if basis and factors:
            yield SquareFamily(factors, basis)
        for place, factor in enumerate(later if most and partial else ()):
            longer = self._extended(partial, choices[factor])
            yield from self._grown([*factors, factor], longer, later[place:], choices, most - 1)

    def _extended(self, partial: list, choices: list) -> list:
        longer = [
            ((*words, word), both, length + more)
            for words, extent, length in partial
            for word, other, more in choices
            if length + more <= self._room
            and ((both := extent.plus(other)).length <= self._each).all()
        ]
        self._spend(1 + len(longer) + len(partial) * len(choices) // 20)
        return longer

    def _spend(self, effort: int) -> None:
        self._effort += effort
        if self._effort > MOST_WORDS:
            raise NoProof("there are too many words of this degree")

    def _choices(self, factor: Factor) -> list[tuple[str, Extent, int]]:
        """The words that fit the factor, each with the extent and length of its square there."""
        P = lift(1, self.gap.shape) if factor[0] is None else self.givens[factor[0]]
        Q = self.givens[factor[1]]
        if any(Q.shape):
            words = [(text, x) for text, x, end in self._from(Q.shape[0]) if end == P.shape[0]]
        else:
            words = [("", self.none), *(self._traces() if factor[1] == "1" else ())]
        around, length = self.of(P).plus(self.of(Q)), self.longest(P) + self.longest(Q)
        choices = [(text, around.plus(x, 2), length + 2 * x.length.sum()) for text, x in words]
        return [x for x in choices if x[2] <= self._room]

    def _traces(self) -> list[tuple[str, Extent]]:
        """A word for each trace, and for each product of vectors."""
        traces: dict[Any, tuple[str, Extent]] = {}
        for size in dict.fromkeys(shape[0] for _, _, shape, _ in self.reader.letters.values()):
            for text, extent, end in self._from(size):
                if text and end == size:
                    traces.setdefault(
                        (*self.reader.trace(self.reader.word(text)).terms,), (text, extent)
                    )
        return [*traces.values()]

    def _from(self, size: Any) -> list[tuple[str, Extent, Any]]:
        """The short words with so many rows, each with its extent and its number of columns."""
        if size not in self._words:
            found: list[tuple[Any, Extent, Any]] = [((), self.none, size)]
            alphabet = [(x, t, self.extent([(x, t)])) for x, t in self.alphabet()]
            for word, extent, end in found:
                for x, t, step in alphabet if end or not word else ():
                    rows, columns = self.reader.letters[x][2]
                    longer = extent.plus(step)
                    is_short = 2 * longer.length.sum() <= self._room
                    is_short &= (2 * longer.length <= self._each).all()
                    if is_short and rows == end and word[-1:] != ((x, -t),):
                        found.append(((*word, (x, t)), longer, columns))
                self._spend(1)
            self._words[size] = [(_text(word), extent, end) for word, extent, end in found]
        return self._words[size]


def _text(word: Sequence[tuple[str, Fraction]]) -> str:
    powers = ((x, t * len([*run])) for (x, t), run in groupby(word))
    return " ".join(x if t == 1 else f"{x}^{t}" for x, t in powers)
