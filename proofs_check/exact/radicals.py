"""Equations between unknowns, which show that a polynomial in roots and quotients is rational.

Each related unknown u satisfies u^q = base^p, where the base is a polynomial in older unknowns,
and is not 0 if p < 0. Substituting, newest first, keeps the value of a quotient of polynomials.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from math import lcm
from typing import NamedTuple

from flint import fmpq

from proofs_check.exact.polynomials import Monomial, Polynomial
from proofs_check.exact.scalars import ONE, ZERO, rational_root

_UNIT = Polynomial.of(ONE)


class Reduction(NamedTuple):
    q: int
    base: Polynomial
    p: int


class Radicals:
    """`spend` is told of work before it is done, and may raise."""

    def __init__(self, spend: Callable[[int], None]) -> None:
        self.relations: dict[int, Reduction] = {}
        self.roots: dict[int, tuple[fmpq, int]] = {}  # the positive q-th root of a rational > 0
        self._spend = spend

    def times(self, a: Polynomial, b: Polynomial) -> Polynomial:
        self._spend(a.length * len(b.terms) + b.length * len(a.terms))
        return a * b

    def rational(self, x: Polynomial) -> fmpq | None:
        """The value of the polynomial, if the equations show it to be rational."""
        if (constant := x.constant) is not None:
            return constant
        quotient = [x, _UNIT]
        while (unknown := self._newest_reducible(quotient)) is not None:
            quotient = self._substitute(quotient, unknown)
        top, bottom = self._merge_roots(quotient)
        if not top:
            return ZERO
        ratios = {top[key] / bottom[key] for key in top} if top.keys() == bottom.keys() else ()
        return next(iter(ratios)) if len(ratios) == 1 else None

    def _newest_reducible(self, quotient: list[Polynomial]) -> int | None:
        self._spend(sum(x.length for x in quotient))
        monomials = (monomial for x in quotient for monomial, _ in x.terms)
        related = ((u, k) for m in monomials for u, k in Counter(m).items() if u in self.relations)
        return max((u for u, k in related if k >= self.relations[u].q), default=None)

    def _substitute(self, quotient: list[Polynomial], u: int) -> list[Polynomial]:
        """Lower the powers of u below q. If p < 0, both parts are multiplied by a power of base."""
        q, base, p = self.relations[u]
        highest = max(monomial.count(u) for x in quotient for monomial, _ in x.terms) // q
        powers = [_UNIT]
        for _ in range(highest * abs(p)):
            powers.append(self.times(powers[-1], base))

        def lowered(x: Polynomial) -> Polynomial:
            groups: dict[int, list[tuple[Monomial, fmpq]]] = defaultdict(list)
            for monomial, coefficient in x.terms:
                k, left = divmod(monomial.count(u), q)
                rest = sorted([v for v in monomial if v != u] + [u] * left)
                groups[p * k if p >= 0 else -p * (highest - k)].append((tuple(rest), coefficient))
            products = (self.times(Polynomial(terms), powers[k]) for k, terms in groups.items())
            return Polynomial(term for product in products for term in product.terms)

        return list(map(lowered, quotient))

    def _merge_roots(self, quotient: list[Polynomial]) -> list[dict[Hashable, fmpq]]:
        """The terms, with √2 √6 as √12, and that as 2 √3 if there is a term in √3."""
        used = {u for x in quotient for monomial, _ in x.terms for u in monomial if u in self.roots}
        degree = lcm(*(self.roots[u][1] for u in used))
        radicands, merged = [ONE], []
        for x in quotient:
            sums: dict[Hashable, fmpq] = defaultdict(fmpq)
            for monomial, coefficient in x.terms:
                radicand = ONE
                for value, q in (self.roots[u] for u in monomial if u in used):
                    self._spend(1 + degree // q * value.height_bits() // 64)
                    radicand *= value ** (degree // q)
                for known in (*radicands, radicand):
                    self._spend(1 + radicand.height_bits() // 64)
                    if (factor := rational_root(radicand / known, degree)) is not None:
                        break
                if known not in radicands:
                    radicands.append(known)
                sums[tuple(u for u in monomial if u not in used), known] += coefficient * factor
            merged.append({key: total for key, total in sums.items() if total != ZERO})
        return merged
