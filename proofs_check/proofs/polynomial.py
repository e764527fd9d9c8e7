"""The method `polynomial`: no real point has the signs that a counterexample would have.

Each case has a list of rules, which add to what is known until that is absurd.
"""

from collections.abc import Sequence
from math import prod
from typing import Any

from flint import fmpq, fmpq_mpoly

from proofs_check.proofs.signs import ANY, AT_LEAST, RELATIONS, ZERO, Knowledge, Sign
from proofs_check.proofs.steps import Claim, Step, Support, rational, require
from proofs_check.proofs.systems import systems
from proofs_check.proofs.translation import MAX_POWER, Translation


def check(claim: Claim, step: Step) -> Support:
    translation, cases = systems(claim.program, step)
    for signs, rules in zip(cases, step["cases"], strict=True):
        Rules(translation).refute(Knowledge(signs), rules)
    return Support()


def _number(data: Any) -> fmpq:
    return fmpq(*rational(data).as_integer_ratio())


class Rules:
    """A method `by_X` applies the rule X, and returns what is known after it."""

    def __init__(self, translation: Translation) -> None:
        self.ring = translation.ring
        self.places = {name: k for k, name in enumerate(translation.names) if k}

    def read(self, data: Step) -> fmpq_mpoly:
        """From {"a^2 b": "3/2", "": "1"}."""
        terms = {}
        for monomial, coefficient in data.items():
            powers = [0] * self.ring.nvars()
            for name, _, power in (word.partition("^") for word in monomial.split()):
                powers[self.places[name]] += int(power or 1)
            require(0 <= min(powers) <= max(powers) <= 4 * MAX_POWER, "a power is out of range")
            terms[tuple(powers)] = _number(coefficient)
        require(len(terms) == len(data), "a monomial is repeated")
        return self.ring.from_dict(terms)

    def refute(self, knowledge: Knowledge, rules: Sequence[Step]) -> None:
        for rule in rules:
            knowledge = getattr(self, f"by_{rule['rule']}")(knowledge, rule)
        require(knowledge.is_absurd, "a case ends with no contradiction")

    def _renamed(self, moves: Step) -> list[fmpq_mpoly]:
        require(sorted(moves) == sorted(moves.values()), "a renaming is no permutation")
        places = {self.places[old]: self.places[new] for old, new in moves.items()}
        return [self.ring.gen(places.get(k, k)) for k in range(self.ring.nvars())]

    def by_exclusion(self, knowledge: Knowledge, rule: Step) -> Knowledge:
        """Some signs of a polynomial lead to a contradiction, so it has another."""
        p, signs = self.read(rule["of"]), frozenset(RELATIONS[rule["relation"]])
        self.refute(knowledge.extended([Sign(p, signs)]), rule["rules"])
        return knowledge.extended([Sign(p, ANY - signs)])

    def by_elimination(self, knowledge: Knowledge, rule: Step) -> Knowledge:
        images, k = list(self.ring.gens()), self.places[rule["unknown"]]
        unknown, images[k] = images[k], self.read(rule["value"])
        require(knowledge.signs(unknown - images[k]) <= ZERO, "an elimination has no equation")
        signs = [Sign(p.compose(*images), allowed) for p, allowed in knowledge.known.values()]
        return Knowledge(signs)

    def by_squares(self, knowledge: Knowledge, rule: Step) -> Knowledge:
        """An identity: terms that are not negative, and multiples of 0, add up to 0.

        So every term is 0. That is absurd if one is above 0. It is absurd too if one is not 0 at a
        `point` that meets those conditions used that are not strict, and they are linear: a little
        way towards that point, all still hold, and the term is not 0.
        """
        total, closed, zeros = self.ring.constant(0), [], []
        for equation, multiplier in rule.get("multiples", ()):
            closed.append(Sign(p := self.read(equation), ZERO))
            require(knowledge.signs(p) <= ZERO, "an equation is not known")
            total += p * self.read(multiplier)
        renamings = [*map(self._renamed, rule.get("sum_over", [{}]))]
        for term in rule["terms"]:
            factors = [*map(self.read, term["factors"])]
            squares = [(_number(weight), self.read(root)) for weight, root in term["squares"]]
            require(all(weight > 0 for weight, _ in squares), "a weight is not above 0")
            value: Any = prod(factors) * sum(weight * root**2 for weight, root in squares)
            for images in renamings:
                signs = [(q := p.compose(*images), knowledge.signs(q)) for p in factors]
                require(all(each <= AT_LEAST for _, each in signs), "a factor may be negative")
                weak = [p for p, each in signs if 0 in each]
                closed += [Sign(p, AT_LEAST) for p in weak]
                total += value.compose(*images)
                zeros += [prod(weak) * p.compose(*images) for _, p in squares if "vanishes" in term]
        require(total.is_zero(), "an identity does not hold")
        if "point" not in rule:
            return knowledge.extended(Sign(p, ZERO) for p in zeros)
        values = {self.places[name]: _number(x) for name, x in rule["point"].items()}
        point = [values.get(k, fmpq(0)) for k in range(self.ring.nvars())]
        for p, allowed in closed:
            is_met = p(*point) == 0 or (p(*point) > 0 and allowed == AT_LEAST)
            require(p.total_degree() <= 1 and is_met, "the point does not meet a linear condition")
        require(any(p(*point) != 0 for p in zeros), "every term is 0 at the point")
        return Knowledge([Sign(total + 1, ZERO)])
