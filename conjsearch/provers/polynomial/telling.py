"""A proof by sums of squares, for a person to read."""

import math
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count

from flint import fmpq_mpoly

from conjsearch.provers.form_text import (
    NOTHING,
    equation,
    filled,
    joined,
    number,
    raised,
    signed,
    symbol,
)
from conjsearch.provers.passages import Display, Formula, Paragraph, Passage
from conjsearch.provers.polynomial.notation import OPPOSITES, Lettering
from proofs_check.domains import C
from proofs_check.proofs.signs import NONZERO, RELATIONS, ZERO, Knowledge, Sign, factored
from proofs_check.proofs.steps import Claim, Step
from proofs_check.proofs.systems import systems

Written = dict[str, str]  # a polynomial, as the proof has it
_LONGEST_INLINE = 44  # characters
_LETTERS = {"#root": ("r",), "#eigenvalue": ("λ", r"\lambda"), "#vector": ("v",)}
_MOST_LISTED = 6  # symmetries
_LATEX = {">=": r"\ge", "<=": r"\le", "==": "=", "!=": r"\ne"}


def tell(claim: Claim, step: Step) -> Passage:
    translation, cases = systems(claim.program, step)
    teller = _Teller(translation.names)
    write = Lettering(translation.names).write
    opening: list[str | Formula | Display] = ["Suppose that the claim fails."]
    if name := step.get("diagonal"):
        opening += [
            " The claim and the domains are unchanged when the matrices and vectors are rotated "
            "together, so we may take the Hermitian part of ",
            symbol(name),
            " to be diagonal, with its entries in descending order.",
        ]
    for name in teller.factored:
        matrix, factor = symbol(name), teller.factor(name)
        opening += [" Write ", filled("%s = %s %s*", "%s = %s %s^*", matrix, factor, factor)]
        domain = claim.program.domains[name]
        diagonal = "positive" if C.DEFINITE in domain.constraints else "nonnegative"
        columns = f" and {domain.rank} column{'s' * (domain.rank != 1)}" * bool(domain.rank)
        opening.append(
            f", where the factor is lower triangular, with a {diagonal} diagonal{columns}."
        )
    ring = translation.ring
    for (text, order), root in translation.roots.items():
        radicand = joined(teller.terms(write(fmpq_mpoly(text, ring))))
        templates = f"%s = (%s)^(1/{order})", f"%s = \\sqrt[{order}]{{%s}}"
        templates = ("%s = sqrt(%s)", r"%s = \sqrt{%s}") if order == 2 else templates
        opening += [" Let ", filled(*templates, *teller.terms(write(root.top)), radicand), "."]
    if any(name.startswith("#eigenvalue") for name in translation.names):
        opening.append(
            " Eigenvalues are unknowns, in descending order, whose power sums are the traces of "
            "their matrix's powers."
        )
    if "vectors" in step:
        opening.append(" Write each eigenvalue of a matrix M as v* M v / v* v, for a vector v.")
    passage: Passage = [opening]
    for place, (signs, rules) in enumerate(zip(cases, step["cases"], strict=True)):
        heading = [f"Case {place + 1} of {len(cases)}. "] * (len(cases) > 1)
        passage.append([*heading, *teller.failure(signs)])
        passage += [*teller.definitions(), *teller.refutation(rules)]
    return passage


def _compared(left: Formula, relation: str) -> Formula:
    text, latex = relation.replace("==", "="), _LATEX.get(relation, relation)
    return filled(f"%s {text} 0", f"%s {latex} 0", left)


def _primitive(p: Written) -> tuple[Fraction, Written]:
    """A number, and the polynomial in coprime integers that it multiplies."""
    numbers = [Fraction(c) for c in p.values()]
    unit = Fraction(
        math.gcd(*(x.numerator for x in numbers)), math.lcm(*(x.denominator for x in numbers))
    )
    return unit, {monomial: str(x / unit) for monomial, x in zip(p, numbers, strict=True)}


def _negative(p: Written) -> Written:
    return {monomial: str(-Fraction(c)) for monomial, c in p.items()}


class _Teller:
    def __init__(self, names: Sequence[str]) -> None:
        self._names, self._write = names, Lettering(names).write
        self._taken = {re.split(r"\[", name)[0] for name in names}
        found = (re.fullmatch(r"#factor:(\w+)\[.*", name) for name in names)
        self.factored = list(dict.fromkeys(match[1] for match in found if match))
        self._symbols: dict[str, Formula] = {}
        self._named: dict[frozenset, Formula] = {}
        self._undefined: list[Display] = []
        self._suppositions = count(1)

    def _fresh(self, letter: str, latex: str = "") -> Formula:
        text, k = next((f"{letter}{k}", k) for k in count(1) if f"{letter}{k}" not in self._taken)
        self._taken.add(text)
        return Formula(text, f"{latex or letter}_{{{k}}}")

    def factor(self, matrix: str) -> Formula:
        return filled("L(%s)", "L(%s)", symbol(matrix))

    def unknown(self, name: str) -> Formula:
        if name.startswith("#imag:"):
            return filled("Im(%s)", r"\Im(%s)", self._entry(name.removeprefix("#imag:")))
        if f"#imag:{name}" in self._names:
            return filled("Re(%s)", r"\Re(%s)", self._entry(name))
        if (letter := _LETTERS.get(name.rstrip("0123456789"))) and name not in self._symbols:
            self._symbols[name] = self._fresh(*letter)
        return self._symbols.get(name) or self._entry(name)

    def _entry(self, name: str) -> Formula:
        if match := re.fullmatch(r"#factor:(\w+)\[(.*)]", name):
            return filled(f"%s[{match[2]}]", f"%s_{{{match[2]}}}", self.factor(match[1]))
        return symbol(name)

    def terms(self, p: Written) -> list[Formula]:
        def product(monomial: str) -> Formula:
            words = (word.partition("^") for word in monomial.split())
            return joined(raised(self.unknown(name), int(t or 1)) for name, _, t in words)

        pairs = [(Fraction(c), product(monomial)) for monomial, c in p.items()]
        if pairs and pairs[0][0] < 0:
            pairs.sort(key=lambda pair: pair[0] < 0)
        return signed(pairs)

    def short(self, p: Written, brackets: bool = True) -> Formula:
        """As a factor of a product. A long one gets a name."""
        if (key := frozenset(p.items())) in self._named:
            return self._named[key]
        if len((whole := joined(terms := self.terms(p))).text) > _LONGEST_INLINE:
            self._named[key] = name = self._fresh("P")
            self._undefined.append(Display(equation([name], terms)))
            return name
        is_plain = len(terms) == 1 and not whole.text.startswith("-")
        return filled("(%s)", "(%s)", whole) if brackets and not is_plain else whole

    def related(self, p: Written, relation: str) -> Formula:
        return _compared(self.short(_primitive(p)[1] if p else p, brackets=False), relation)

    def failure(self, signs: Sequence[Sign]) -> Paragraph:
        """The first sign, which is the claim's opposite, less the denominators of known sign."""
        (p, allowed), known = signs[0], Knowledge(signs[1:])
        denominators = [q for q, each in signs[1:] if each == NONZERO]
        (constant, factors), kept = factored(p), []
        for factor, power in factors:
            is_below = any((q % factor).is_zero() for q in denominators)
            if is_below and len(sign := known.signs(factor) - ZERO) == 1:
                constant *= min(sign) ** power
            else:
                kept.append((factor, power))
        allowed = frozenset(-s for s in allowed) if constant < 0 else allowed
        if kept and kept[-1][1] % 2 and 1 in allowed and -1 not in allowed:
            kept[-1], allowed = (-kept[-1][0], kept[-1][1]), frozenset(-s for s in allowed)
        is_alone = [power for _, power in kept] == [1]
        product = joined(raised(self.short(self._write(f), not is_alone), k) for f, k in kept)
        relation = next(key for key, each in RELATIONS.items() if each == allowed)
        left = product if kept else number(abs(constant))
        return [
            "Then, with denominators cleared, " if denominators else "Then ",
            _compared(left, relation),
            ".",
        ]

    def definitions(self) -> Passage:
        displays, self._undefined = self._undefined, []
        return [["Here", *displays]] if displays else []

    def refutation(self, rules: Sequence[Step]) -> Iterator[Paragraph]:
        for place, rule in enumerate(rules):
            for paragraph in getattr(self, f"_{rule['rule']}")(rule, place + 1 == len(rules)):
                yield from [paragraph, *self.definitions()]
        if not rules or rules[-1]["rule"] != "squares":
            yield ["That is impossible, by the signs of the terms and factors alone."]

    def _exclusion(self, rule: Step, is_last: bool) -> Iterator[Paragraph]:
        label = f"({next(self._suppositions)})"
        yield [f"{label} Suppose that ", self.related(rule["of"], rule["relation"]), "."]
        yield from self.refutation(rule["rules"])
        yield [
            f"So {label} fails, and ",
            self.related(rule["of"], OPPOSITES[rule["relation"]]),
            ".",
        ]

    def _elimination(self, rule: Step, is_last: bool) -> Iterator[Paragraph]:
        value = self.short(rule["value"], brackets=False)
        known = joined(equation([self.unknown(rule["unknown"])], [value]))
        yield ["The equations, with any factor that is not 0 divided out, give ", known, "."]

    def _products(self, factors: Sequence[Written], squares: Sequence) -> Iterator[tuple]:
        """Coefficients, each with a product of the factors and a square."""
        scaled = [*map(_primitive, factors)]
        unit = math.prod(x for x, _ in scaled)
        for weight, root in filter(lambda square: square[1], squares):
            size, whole = _primitive(root)
            inside = NOTHING if [*whole] == [""] else self.short(whole)
            if len(whole) == 1 and inside.text:
                inside = self.terms({_squared(*whole): "1"})[0]
            elif inside.text:
                inside = raised(inside, 2)
            yield (
                unit * Fraction(weight) * size**2,
                joined([*(self.short(p) for _, p in scaled), inside]),
            )

    def _squares(self, rule: Step, is_last: bool) -> Iterator[Paragraph]:
        paragraph: list[str | Formula | Display] = ["Expanding shows that"]
        if equations := [self.related(p, "==") for p, _ in rule.get("multiples", ())]:
            paragraph = ["Expanding, and using ", joined(equations, ", ", r",\ "), ", shows that"]
        paragraph.append(self._identity(rule))
        if renamings := rule.get("sum_over"):
            paragraph += self._symmetries(renamings)
        paragraph.append("No term on the right is below 0, and none on the left is above. ")
        if not is_last:
            paragraph.append("So each is 0.")
        elif "point" not in rule or self._is_plain(rule):
            paragraph.append("Yet they are not all 0, which is absurd.")
        else:
            paragraph.append(
                "So each is 0, here and at the nearby points that meet the linear conditions. "
                "But one of them is not 0 on a dense set of those."
            )
        yield paragraph

    def _symmetries(self, renamings: Sequence[Step]) -> Paragraph:
        moving = [name for name in self._names if any(name in moves for moves in renamings)]

        def listed(moves: Step) -> Formula:
            names = joined((self.unknown(moves.get(x, x)) for x in moving), ", ", ", ")
            return filled("(%s)", "(%s)", names)

        if len(renamings) == math.factorial(len(moving)):
            return ["Sums are over all the orders of ", listed({}), ". "]
        images = joined(map(listed, renamings[:_MOST_LISTED]), ", ", r",\ ")
        more = len(renamings) - _MOST_LISTED
        rest = f" and the {more} other symmetries in the proof's file" * (more > 0)
        return ["Sums are over ", listed({}), " replaced by each of ", images, f"{rest}. "]

    @staticmethod
    def _is_plain(rule: Step) -> bool:
        """Whether the main inequality has a constant multiplier."""
        term = rule["terms"][0]
        return len(term["factors"]) == 1 and any([*root] == [""] for _, root in term["squares"])

    def _identity(self, rule: Step) -> Display:
        """The terms with the main inequality, which every symmetry keeps, go on the left."""
        main, order = rule["terms"][0]["factors"][:1], len(rule.get("sum_over", [{}]))
        left, right = list[tuple](), list[tuple]()
        for term in rule["terms"]:
            if main and term["factors"][:1] == main:
                left += self._products(term["factors"][1:], term["squares"])
            else:
                right += self._products(term["factors"], term["squares"])
        if not left:
            return Display(equation(signed([]), _summed(signed(right), order)))
        size, claimed = _primitive(_negative(main[0]))
        is_constant = not any(x.text for _, x in left)
        unit = order * sum(c for c, _ in left) if is_constant else left[0][0]
        squares = _summed(signed((c / unit / size, x) for c, x in right), order)
        if is_constant:
            return Display(equation([self.short(claimed, brackets=False)], squares))
        multiplier = _summed(signed((c / unit, x) for c, x in left), order, is_factor=True)
        return Display(equation([self.short(claimed), *multiplier], squares))


def _squared(monomial: str) -> str:
    words = (word.partition("^") for word in monomial.split())
    return " ".join(f"{name}^{2 * int(power or 1)}" for name, _, power in words)


def _summed(terms: list[Formula], order: int, is_factor: bool = False) -> list[Formula]:
    """Over a group of this order."""
    if terms[1:] and (order > 1 or is_factor):
        terms = [filled("[%s", r"\bigl[%s", terms[0]), *terms[1:]]
        terms[-1] = filled("%s]", r"%s\bigr]", terms[-1])
    return [filled("Σ %s", r"\sum %s", terms[0]), *terms[1:]] if order > 1 else terms
