"""The checker's functions as a person writes them, with roots, powers and the user's names."""

import re
from collections.abc import Mapping
from fractions import Fraction
from math import prod
from typing import Any

from conjsearch.provers.form_text import filled, joined, number, raised
from conjsearch.provers.passages import Formula
from proofs_check.proofs.boxes import Analytic, atom

_POWER = "%s^%s", "{%s}^{%s}"
_BRACKETS = "(%s)", r"\left(%s\right)"


class FunctionWriter:
    def __init__(self, names: Mapping[str, Formula]) -> None:
        self.names = {**names, "pi": Formula("pi", r"\pi")}

    def whole(self, f: Analytic) -> Formula:
        return joined(self.terms(f))

    def terms(self, f: Analytic) -> list[Formula]:
        """Pieces between which a line may break."""
        if f.bottom == 1:
            return self._product(f.atoms, f.top)
        top, bottom = (self._product(f.atoms, part) for part in (f.top, f.bottom))
        if len(top) > 4:
            top[0], top[-1] = filled("(%s", "(%s", top[0]), filled("%s)", "%s)", top[-1])
            return [*top, filled("/ (%s)", "/ (%s)", joined(bottom))]
        above, below = joined(top), joined(bottom)
        is_compound = len(bottom) > 1 or " " in re.sub(r"\([^()]*\)", "", below.text)
        text = f"{_grouped(above, len(top) > 1).text}/{_grouped(below, is_compound).text}"
        return [Formula(text, rf"\frac{{{above.latex}}}{{{below.latex}}}")]

    def _product(self, atoms: dict[str, Any], polynomial: Any) -> list[Formula]:
        """In factors, where that shows its sign better."""
        (c, _), *factors = Analytic(atoms, polynomial).factors()
        is_plain = len(factors) < 2 and all(k == 1 for _, k in factors)
        if is_plain or any(len(g.top) > 5 for g, _ in factors):
            return self._sum(atoms, polynomial)
        monomial = prod((g**k for g, k in factors if len(g.top) == 1), start=c)
        parts = [raised(_grouped(self.whole(g), True), k) for g, k in factors if len(g.top) > 1]
        first = joined(self._sum(monomial.atoms, monomial.top))
        if parts and monomial.number in (1, -1):
            return [filled(*["-" * (monomial.number < 0) + "%s"] * 2, joined(parts))]
        return [joined([first, *parts])]

    def _sum(self, atoms: Mapping[str, Any], polynomial: Any) -> list[Formula]:
        terms = sorted(polynomial.terms(), key=lambda term: term[1] < 0)
        found: list[Formula] = []
        for powers, c in terms:
            used = [(atoms[text], int(k)) for text, k in zip(atoms, powers, strict=True) if k]
            parts = [self._power(a, k) for a, k in reversed(used)]
            term = joined(
                [number(Fraction(str(abs(c))))] * (abs(c) != 1 or not parts) + parts, " ", r"\,"
            )
            sign = ("- " if c < 0 else "+ ") if found else "-" * (c < 0)
            found.append(Formula(sign + term.text, sign + term.latex))
        return found or [number(0)]

    def _power(self, a: tuple[Any, ...], k: int) -> Formula:
        name, u = a[0], a[-1]
        if name == "exp":
            return self._exponential(u * k)
        if len(a) == 1:
            base = self.names[name]
        elif name == "abs":
            base = filled("|%s|", r"\left|%s\right|", self.whole(u))
        else:
            base = filled(f"{name}(%s)", rf"\{name}\left(%s\right)", self.whole(u))
        return raised(base, k)

    def _exponential(self, u: Analytic) -> Formula:
        if u.number == 1 and all(name.text != "e" for name in self.names.values()):
            return Formula("e", "e")
        for text, a in u.atoms.items():
            if a[0] == "log" and text not in (t := u / atom(*a)).atoms:
                base, power = self.whole(a[-1]), self.whole(t)
                if (2 * t).number == 1:
                    return filled("sqrt(%s)", r"\sqrt{%s}", base)
                if t.number == 1:
                    return _grouped(base, not base.text.isalpha())
                power = Formula(_grouped(power, not power.text.isalnum()).text, power.latex)
                return filled(*_POWER, _grouped(base, " " in base.text), power)
        return filled("exp(%s)", r"\exp\left(%s\right)", self.whole(u))


def _grouped(formula: Formula, is_needed: bool) -> Formula:
    return filled(*_BRACKETS, formula) if is_needed else formula
