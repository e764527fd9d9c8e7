"""A system of signs to refute, and the rules that lead from it to simpler ones."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

from flint import fmpq, fmpq_mpoly

from conjsearch.provers.polynomial.graded import is_derived, terms
from conjsearch.provers.polynomial.identities import Identity, Ladder, Rung
from conjsearch.provers.polynomial.linear import inner_points, without_implied
from proofs_check.proofs.signs import ABOVE, ANY, AT_LEAST, RELATIONS, ZERO, Knowledge, Sign
from proofs_check.proofs.translation import Translation

Rules = list[dict[str, Any]]
_MOST_SEQUELS = 3  # identities in a row that only narrow the search


@dataclass
class Attempt:
    deadline: float
    most_cost: float = 0
    programs: int = 0
    largest: int = 0

    def account(self) -> str:
        if not self.programs:
            return "its least semidefinite program is too large for the time"
        tried = f"{self.programs} semidefinite programs, with matrices up to size {self.largest}"
        return f"no sum of squares came of {tried}"


class Notation:
    """Polynomials as a proof's file has them."""

    def __init__(self, translation: Translation) -> None:
        self.names = translation.names

    def write(self, p: fmpq_mpoly) -> dict[str, str]:
        def word(k: int, power: int) -> str:
            return self.names[k] + f"^{power}" * (power > 1)

        return {
            " ".join(word(k, power) for k, power in enumerate(monomial) if power): str(c)
            for monomial, c in terms(p).items()
        }

    def renaming(self, moves: dict[int, int]) -> dict[str, str]:
        return {self.names[old]: self.names[new] for old, new in moves.items()}


class Goal:
    """`focus` has the claim's opposite among its factors."""

    def __init__(
        self, notation: Notation, knowledge: Knowledge, focus: fmpq_mpoly, sequels: int = 0
    ) -> None:
        self.notation, self.knowledge, self.focus = notation, knowledge, focus
        self.sequels = sequels
        self.is_ordered = False
        self._rules: Rules | None = [] if knowledge.is_absurd else None
        self._branches: list[Branching] = []
        self._ladder: Ladder | None = None
        self._rungs: Iterator[Rung] = iter(())
        self._waiting: list[Rung] = []
        known = [sign for sign in knowledge.known.values() if not sign.polynomial.is_constant()]
        self.equations = [p for p, allowed in known if allowed == ZERO]
        self._signs = known

    def refutation(self, attempt: Attempt) -> Rules | None:
        if self._rules is None and time.monotonic() < attempt.deadline:
            self._rules = self._refute(attempt)
        return self._rules

    def _refute(self, attempt: Attempt) -> Rules | None:
        if self._simplification:
            return self._simplification.refutation(attempt)
        for rung in self._affordable(attempt):
            if rules := self._climb(rung, attempt):
                return rules
        for branching in [*self._branches, *self._alternatives]:
            if rules := branching.refutation(attempt):
                return rules
        return None

    def _given(self, *signs: Sign, sequels: int = 0) -> "Goal":
        goal = Goal(
            self.notation, self.knowledge.extended(signs), self.focus, self.sequels + sequels
        )
        goal.is_ordered = self.is_ordered
        return goal

    def _split(self, p: fmpq_mpoly, *relations: str) -> "Branching":
        signs = {key: frozenset(RELATIONS[key]) for key in relations}
        possible = self.knowledge.signs(p)
        goals = {key: self._given(Sign(p, each)) for key, each in signs.items() if each & possible}
        return Branching({"rule": "split", "on": self.notation.write(p)}, goals)

    @cached_property
    def inequalities(self) -> list[fmpq_mpoly]:
        """Polynomials that are >= 0, less those that plainly follow. The main one is first."""
        bare = Knowledge(s for s in self._signs if len(s.polynomial) == 1)
        found = [
            p if allowed <= AT_LEAST else -p
            for p, allowed in self._signs
            if len(allowed - ZERO) == 1
            and (
                len(p) == p.total_degree() == 1
                or {-1, 1} <= bare.signs(p)
                or not allowed & bare.signs(p) - ZERO
            )
        ]
        found.sort(key=lambda p: (p.gcd(self.focus).is_constant(), -p.total_degree(), -len(p)))
        return found[:1] + without_implied(found[1:])

    @cached_property
    def _simplification(self) -> "Branching | None":
        names = self.notation.names
        for p in sorted(self.equations, key=len):
            for k in reversed(range(len(names))):
                slope = p.derivative(k)
                if slope.is_constant() and not slope.is_zero():
                    is_plain = p.total_degree() == 1 and (len(p) <= 2 or self.sequels)
                    if is_plain or (is_derived(names[k]) and not names[k].startswith("#eig")):
                        return self._elimination(k, p.context().gen(k) - p / slope)
        for p in sorted(self.equations, key=len):
            if len(factors := p.factor()[1]) > 1:
                return self._split(min((f for f, _ in factors), key=len), "==", "!=")
        for p in self.inequalities[:1]:
            # Denominators of unknown sign raise the degree.
            factors = [f for f, _ in p.factor()[1]]
            if len(factors) > 1:
                return self._split(min(factors, key=len), ">", "<", "==")
        return None

    def _elimination(self, k: int, value: fmpq_mpoly) -> "Branching":
        images = list(value.context().gens())
        images[k] = value
        signs = [Sign(p.compose(*images), allowed) for p, allowed in self.knowledge.known.values()]
        goal = Goal(self.notation, Knowledge(signs), self.focus.compose(*images), self.sequels)
        goal.is_ordered = self.is_ordered
        name, written = self.notation.names[k], self.notation.write(value)
        return Branching({"rule": "elimination", "unknown": name, "value": written}, {"": goal})

    @cached_property
    def _alternatives(self) -> list["Branching"]:
        return []

    def _affordable(self, attempt: Attempt) -> Iterator[Rung]:
        if self._ladder is None:
            one = self.focus.context().constant(1)
            names, inequalities = self.notation.names, self.inequalities or [one]
            if not (self.inequalities or self.equations):
                return
            self._ladder = Ladder(names, inequalities, self.equations, attempt.deadline)
            self._rungs = self._ladder.rungs()
        while time.monotonic() < attempt.deadline:
            self._waiting.sort(key=lambda rung: rung.cost)
            if self._waiting and self._waiting[0].cost <= attempt.most_cost:
                yield self._waiting.pop(0)
            elif len(self._waiting) < 2 and (rung := next(self._rungs, None)):
                self._waiting.append(rung)
            else:
                return

    def _climb(self, rung: Rung, attempt: Attempt) -> Rules | None:
        assert self._ladder is not None
        attempt.programs += 1
        attempt.largest = max([attempt.largest, *(len(block.basis) for block in rung.blocks)])
        if not (identity := self._ladder.climb(rung, attempt.deadline)):
            return None
        branching = self._conclusion(identity)
        if branching and not (rules := branching.refutation(attempt)):
            self._branches.append(branching)
        return branching and rules

    def _conclusion(self, identity: Identity) -> "Branching | None":
        """Every term of the identity is 0. That is absurd, or else it narrows the search."""
        signs, write = self.knowledge.signs, self.notation.write
        used = [
            pair for pair in zip(self.equations, identity.multipliers, strict=True) if pair[1] != 0
        ]
        rule: dict[str, Any] = {"rule": "squares"}
        rule["terms"] = [
            {"factors": [*map(write, factors)], "squares": [[str(w), write(p)] for w, p in squares]}
            for factors, squares in identity.terms
        ]
        if used:
            rule["multiples"] = [[write(p), write(multiplier)] for p, multiplier in used]
        if len(identity.renamings) > 1:
            rule["sum_over"] = [*map(self.notation.renaming, identity.renamings)]

        def images(p: fmpq_mpoly) -> list[fmpq_mpoly]:
            gens = p.context().gens()
            return [
                p.compose(*(gens[moves.get(k, k)] for k in range(len(gens))))
                for moves in identity.renamings
            ]

        factors = {str(p): p for term in identity.terms for p in term.factors}
        weak = {text: p for text, p in factors.items() if not signs(p) <= ABOVE}
        zeros = [
            [prod(p for p in term.factors if str(p) in weak) * root for _, root in term.squares]
            for term in identity.terms
        ]
        order = sorted(range(len(zeros)), key=lambda k: max(p.total_degree() for p in zeros[k]))
        for k in order:
            if any(len(p) <= 24 and 0 not in signs(p) for p in zeros[k]):
                squares = rule["terms"][k]["squares"]
                term = rule["terms"][k]
                j = next(j for j, p in enumerate(zeros[k]) if len(p) <= 24 and 0 not in signs(p))
                rule["terms"].append(term | {"squares": [squares.pop(j)], "vanishes": True})
                rule["terms"] = [term for term in rule["terms"] if term["squares"]]
                return Branching(rule, {})
        closed = [q for p in weak.values() for q in images(p)]
        for point in inner_points(closed, [p for p, _ in used], self.focus.context()):
            for k in order:
                if any(p(*point) != 0 for p in zeros[k]):
                    rule["terms"][k]["vanishes"] = True
                    named = zip(self.notation.names, point, strict=False)
                    return Branching(rule | {"point": {n: str(x) for n, x in named if x}}, {})
        if self.sequels >= _MOST_SEQUELS:
            return None
        least = max(p.total_degree() for p in zeros[order[0]])
        chosen = [k for k in order if max(p.total_degree() for p in zeros[k]) <= least + 1]
        for k in chosen:
            rule["terms"][k]["vanishes"] = True
        found = [Sign(q, ZERO) for k in chosen for p in zeros[k] for q in images(p)]
        return Branching(rule, {"": self._given(*found, sequels=1)})


@dataclass
class Branching:
    """A rule, and the goals that it leaves: one that follows it, or one for each of its cases."""

    rule: dict[str, Any]
    goals: dict[str, Goal]

    def refutation(self, attempt: Attempt) -> Rules | None:
        cases = {}
        for key, goal in self.goals.items():
            if (rules := goal.refutation(attempt)) is None:
                return None
            cases[key] = rules
        if self.rule["rule"] == "split":
            return [self.rule | {"cases": cases}]
        return [self.rule, *cases.get("", [])]
