"""The sets of rationals that floats are rounded to."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

import numpy as np

from proofs_check.exact import Exact

_FLOAT_STEP = 1e-15  # no lattice is of use below the relative spacing of floats


class Lattice(ABC):
    """A discrete set of rationals that holds 0 and is symmetric about it."""

    @abstractmethod
    def nearest(self, value: float) -> Fraction:
        """The element closest to `value`."""

    @abstractmethod
    def step(self, value: float) -> float:
        """The typical distance between the elements near `value`."""

    @property
    def least(self) -> Fraction:
        """What stands in for a value that must be positive and would round to 0."""
        return Fraction(1, round(1 / self.step(0)))

    def for_factors(self) -> tuple[Fraction, Lattice]:
        """(c, L) such that c F Fᴴ is about as simple as this lattice when F is drawn from L."""
        return Fraction(1), self

    def for_spheres(self, depth: int) -> int | None:
        """The largest denominator for unit vectors, when `depth` of them multiply in an entry.

        None asks for their stereographic coordinates to be rounded to this lattice instead.
        """
        if not isinstance(common := self.for_sums(), Multiples):
            return None
        return int(common.denominator ** (1 / depth) + 1e-9)

    def for_sums(self) -> Lattice:
        """The lattice for entries whose sum is fixed, which need a common denominator."""
        return self

    def round(self, array: np.ndarray) -> Exact:
        nearest = np.frompyfunc(self.nearest, 1, 1)
        return Exact(nearest(array.real), nearest(array.imag) if np.iscomplexobj(array) else None)

    def apportion(self, shares: np.ndarray) -> np.ndarray:
        """With sum 1: from the smallest up, carrying each error on. The largest takes the rest."""
        rounded, nearest = np.full(len(shares), Fraction(0), dtype=object), self.for_sums().nearest
        *small, largest = np.argsort(shares, kind="stable")
        carry = 0.0
        for index in small:
            rounded[index] = nearest(max(float(shares[index] + carry), 0.0))
            carry += shares[index] - float(rounded[index])
        rounded[largest] = 1 - rounded.sum()
        return rounded


@dataclass(frozen=True)
class Multiples(Lattice):
    """The multiples of 1 / denominator. Positive values go no lower than 1 / height."""

    denominator: int
    height: int = 1

    def nearest(self, value: float) -> Fraction:
        return _fraction(round(value * self.denominator), self.denominator)

    def step(self, value: float) -> float:
        return max(1 / self.denominator, abs(value) * _FLOAT_STEP)

    @property
    def least(self) -> Fraction:
        return Fraction(1, max(self.height, self.denominator))

    def for_factors(self) -> tuple[Fraction, Lattice]:
        return Fraction(1, self.denominator), Multiples(1)


@dataclass(frozen=True)
class Farey(Lattice):
    """The fractions with numerator and denominator at most `height`, and the integers beyond.

    Each entry has a denominator of its own, which buys about twice the digits of accuracy.
    """

    height: int

    def nearest(self, value: float) -> Fraction:
        return _nearest_of_height(value, self.height)

    def step(self, value: float) -> float:
        size = abs(value)
        if size * self.height < 1:
            return 1 / self.height
        return max(min(1.0, 3 * max(1.0, size * size) / self.height**2), size * _FLOAT_STEP)

    def for_factors(self) -> tuple[Fraction, Lattice]:
        return Fraction(1), Farey(math.isqrt(self.height))

    def for_sums(self) -> Multiples:
        return Multiples(self.height)


@dataclass(frozen=True)
class Decimals(Lattice):
    """The decimals with so many significant digits: the same relative accuracy at every scale."""

    digits: int

    def nearest(self, value: float) -> Fraction:
        return Fraction(Decimal(f"{value:.{self.digits - 1}e}"))

    def step(self, value: float) -> float:
        return abs(value) * 10.0 ** (1 - self.digits)

    @property
    def least(self) -> Fraction:
        return Fraction(1, 10 ** (2 * self.digits))


@dataclass(frozen=True)
class Simplest(Lattice):
    """The fractions that stand out within `tolerance`: 0.3334 becomes 1/3, and 16.9998 17."""

    tolerance: float

    def nearest(self, value: float) -> Fraction:
        size = _simplest_within(abs(value), self.tolerance)
        return -size if value < 0 else size

    def step(self, value: float) -> float:
        return max(self.tolerance, abs(value) * _FLOAT_STEP)


FINEST = Decimals(16)

_fraction = lru_cache(maxsize=1 << 14)(Fraction)


@lru_cache(maxsize=1 << 14)
def _nearest_of_height(value: float, height: int) -> Fraction:
    if abs(value) <= 1:
        return Fraction(value).limit_denominator(height)
    if abs(value) >= height:
        return Fraction(round(value))
    return 1 / Fraction(1 / value).limit_denominator(height)


@lru_cache(maxsize=1 << 14)
def _simplest_within(size: float, tolerance: float) -> Fraction:
    """The first convergent of the continued fraction that is near enough."""
    top, bottom = size.as_integer_ratio()
    p, q, earlier_p, earlier_q = 1, 0, 0, 1
    while not q or abs(p / q - size) > tolerance:
        whole, (top, bottom) = top // bottom, (bottom, top % bottom)
        p, q, earlier_p, earlier_q = whole * p + earlier_p, whole * q + earlier_q, p, q
    return Fraction(p, q)
