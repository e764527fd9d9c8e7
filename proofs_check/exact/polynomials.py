"""Polynomials with rational coefficients, in unknown real numbers that are named by integers."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from flint import fmpq

Monomial = tuple[int, ...]  # sorted, with an unknown once for each of its powers


class Polynomial:
    """Immutable, with like terms collected: two are equal just when they are identical."""

    def __init__(self, terms: Iterable[tuple[Monomial, fmpq]]) -> None:
        sums: dict[Monomial, fmpq] = {}
        for monomial, coefficient in terms:
            sums[monomial] = sums.get(monomial, 0) + coefficient
        self.terms = tuple(sorted(term for term in sums.items() if term[1] != 0))

    @classmethod
    def of(cls, x: Polynomial | fmpq) -> Polynomial:
        return x if isinstance(x, Polynomial) else cls([((), x)])

    @cached_property
    def length(self) -> int:
        """About how many machine words it takes."""
        return 1 + sum(len(m) + 1 + c.height_bits() // 64 for m, c in self.terms)

    @property
    def constant(self) -> fmpq | None:
        """Its value, if it has no unknown."""
        if not self.terms:
            return fmpq(0)
        return None if self.terms[-1][0] else self.terms[0][1]

    def oriented(self) -> tuple[int, Polynomial]:
        """A sign s and s times this, where the second is the same for p and -p."""
        return (-1, -self) if self.terms and self.terms[0][1] < 0 else (1, self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(self.terms)

    def __neg__(self) -> Polynomial:
        return Polynomial((m, -c) for m, c in self.terms)

    def __add__(self, other: Polynomial | fmpq) -> Polynomial:
        return Polynomial(self.terms + Polynomial.of(other).terms)

    def __sub__(self, other: Polynomial | fmpq) -> Polynomial:
        return self + -other

    def __rsub__(self, other: fmpq) -> Polynomial:
        return -self + other

    def __mul__(self, other: Polynomial | fmpq) -> Polynomial:
        terms = Polynomial.of(other).terms
        return Polynomial((tuple(sorted(m + n)), c * d) for m, c in self.terms for n, d in terms)

    __radd__ = __add__
    __rmul__ = __mul__
