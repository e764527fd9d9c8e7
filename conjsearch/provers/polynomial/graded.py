"""A system of signs made homogeneous, with arithmetic modulo its equations.

An extra unknown, the unit, stands for 1 and fills up terms of low degree. Equations are solved for
roots and for the unit first, so that a + b + c = 3 or abc = 1 spoils no symmetry of a, b and c.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from operator import le, mul
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

Monomial = tuple[int, ...]
_MOST_RELATIONS = 150


class KnownZero(NamedTuple):
    """A polynomial that is 0, as a sum of multiples of the equations."""

    polynomial: fmpq_mpoly
    multipliers: list[fmpq_mpoly]


def terms(p: fmpq_mpoly) -> dict[Monomial, fmpq]:
    return {tuple(map(int, powers)): coefficient for powers, coefficient in p.terms()}


def leading(p: fmpq_mpoly) -> Monomial:
    return tuple(map(int, p.monomial(0)))


def divides(a: Monomial, b: Monomial) -> bool:
    return all(map(le, a, b))


def is_derived(name: str) -> bool:
    """Whether an unknown is a function of those before it."""
    return name.startswith(("#root", "#eigenvalue"))


class GradedRing:
    def __init__(
        self, names: Sequence[str], inequalities: list[fmpq_mpoly], equations: list[fmpq_mpoly]
    ) -> None:
        everything = [*inequalities, *equations]
        self.outer = everything[0].context()
        used = sorted({k for p in everything for k, power in enumerate(p.degrees()) if power > 0})
        derived = [k for k in used if is_derived(names[k])]
        weights = _weights(used, derived, equations)
        scale = math.lcm(*(weight.denominator for weight in weights.values()))
        whole = [int(weights.get(k, 0) * scale) for k in range(len(names))]
        degrees = [{sum(map(mul, whole, m)) for m in terms(p)} for p in everything]
        steps = [max(each) - degree for each in degrees for degree in each]
        unit = [None] * any(steps)
        # The place of each generator in the checker's ring. The unit has none.
        self.places = [*reversed(derived), *unit, *(k for k in used if k not in derived)]
        self.unit = len(derived) if unit else None
        unit_weight = math.gcd(*steps)
        self.weights = [unit_weight if k is None else whole[k] for k in self.places]
        self.ring = fmpq_mpoly_ctx.get(("y", len(self.places)), "lex")
        self.inequalities = [self._homogenised(p) for p in inequalities]
        self.equations = [self._homogenised(p) for p in equations]
        self.relations: list[KnownZero] = []
        self.leads: list[Monomial] = []
        zero, places = self.ring.constant(0), range(len(equations))
        self._waiting = [
            KnownZero(p, [zero + int(j == k) for j in places]) for k, p in enumerate(self.equations)
        ]
        self.complete(max(map(self._degree_of, self._waiting), default=0))

    def degree(self, monomial: Monomial) -> int:
        return sum(map(mul, self.weights, monomial))

    def _homogenised(self, p: fmpq_mpoly) -> fmpq_mpoly:
        rows = [([0 if k is None else m[k] for k in self.places], c) for m, c in terms(p).items()]
        top = max(self.degree(tuple(powers)) for powers, _ in rows)
        if (unit := self.unit) is not None:
            for powers, _ in rows:
                powers[unit] = (top - self.degree(tuple(powers))) // self.weights[unit]
        return self.ring.from_dict({tuple(powers): c for powers, c in rows})

    def exported(self, p: fmpq_mpoly) -> fmpq_mpoly:
        """In the checker's ring."""
        one = self.outer.constant(1)
        images = [one if k is None else self.outer.gen(k) for k in self.places]
        return p.compose(*images, ctx=self.outer)

    def _degree_of(self, relation: KnownZero) -> int:
        return self.degree(leading(relation.polynomial))

    def complete(self, degree: int) -> None:
        """Buchberger's algorithm, up to a degree. Cutting it short only misses some identities."""
        waiting = self._waiting
        while waiting and len(self.relations) < _MOST_RELATIONS:
            waiting.sort(key=self._degree_of, reverse=True)
            if self._degree_of(waiting[-1]) > degree:
                return
            p, multipliers = waiting.pop()
            rest, used = self.divide(p)
            if not rest.is_zero():
                new = KnownZero(rest, [a - b for a, b in zip(multipliers, used, strict=True)])
                waiting += [s for old in self.relations for s in self._overlap(old, new)]
                self.relations.append(new)
                self.leads.append(leading(rest))

    def _overlap(self, a: KnownZero, b: KnownZero) -> Iterator[KnownZero]:
        """What is left when their leading terms cancel, unless those have nothing in common."""
        x, y = (self.ring.from_dict(dict([next(iter(r.polynomial.terms()))])) for r in (a, b))
        if not (common := x.gcd(y)).is_constant():
            x, y = x / common, y / common
            if not (p := a.polynomial * y - b.polynomial * x).is_zero():
                pairs = zip(a.multipliers, b.multipliers, strict=True)
                yield KnownZero(p, [u * y - v * x for u, v in pairs])

    def divide(self, p: fmpq_mpoly, track: bool = True) -> tuple[fmpq_mpoly, list[fmpq_mpoly]]:
        """The remainder, and what each equation is multiplied by to give the rest of p."""
        used, is_moving = [self.ring.constant(0)] * len(self.equations), True
        while is_moving:
            is_moving = False
            for relation, multipliers in self.relations:
                quotient, p = divmod(p, relation)
                if not quotient.is_zero():
                    is_moving = True
                    if track:
                        used = [a + quotient * b for a, b in zip(used, multipliers, strict=True)]
        return p, used

    def is_standard(self, monomial: Monomial) -> bool:
        """Whether no equation rewrites it."""
        return not any(divides(lead, monomial) for lead in self.leads)


def _weights(used: list[int], derived: list[int], equations: list[fmpq_mpoly]) -> dict:
    """A variable has degree 1, and a derived unknown that which its simplest equation gives it."""
    weights = {k: Fraction(1) for k in used if k not in derived}
    for k in derived:
        later = [j for j in derived if j > k]
        own = [p for p in equations if p.degrees()[k] > 0]
        own.sort(key=lambda p: (any(p.degrees()[j] for j in later), p.degrees()[k]))
        plain = [m for p in own[:1] for m in terms(p) if not any(m[j] for j in (k, *later))]
        degrees = [Fraction(sum(w * m[j] for j, w in weights.items())) for m in plain]
        weights[k] = max(degrees) / int(own[0].degrees()[k]) if degrees else Fraction(1)
    return weights
