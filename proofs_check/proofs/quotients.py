"""Quotients of polynomials in real unknowns, as the entries of NumPy's arrays."""

from functools import cache
from typing import Any

import numpy as np

from proofs_check.proofs.steps import BeyondLimits

MAX_PRODUCTS = 5_000_000  # of two terms, in one multiplication


class Quotient:
    """The ring's first generator stands for i. The bottom is real, and is not 0 at the point."""

    def __init__(self, top: Any, bottom: Any = 1) -> None:
        common = top.gcd(bottom := top * 0 + bottom) * bottom.leading_coefficient()
        self.top, self.bottom = top / common % (top.context().gen(0) ** 2 + 1), bottom / common

    def __add__(self, other: "Quotient") -> "Quotient":
        scale = Quotient(other.bottom, self.bottom)
        return Quotient(self.top * scale.top + other.top * scale.bottom, self.bottom * scale.top)

    def __mul__(self, other: "Quotient") -> "Quotient":
        if len(self.top) * len(other.top) > MAX_PRODUCTS:
            raise BeyondLimits(f"it multiplies out over {MAX_PRODUCTS:,} pairs of terms")
        return Quotient(self.top * other.top, self.bottom * other.bottom)

    def __neg__(self) -> "Quotient":
        return Quotient(-self.top, self.bottom)

    def __sub__(self, other: "Quotient") -> "Quotient":
        return self + -other

    def re(self) -> "Quotient":
        return Quotient(self.top.subs({0: 0}), self.bottom)

    def im(self) -> "Quotient":
        return Quotient(self.top.derivative(0), self.bottom)

    def conjugate(self) -> "Quotient":
        return self.re() + self.re() - self


def adjoint(x: np.ndarray) -> np.ndarray:
    return np.conjugate(x).swapaxes(-1, -2)


def determinant(x: np.ndarray, signed: bool = True) -> Quotient:
    @cache
    def minor(columns: tuple[int, ...]) -> Quotient:
        row, rests = x[-len(columns)], [tuple(c for c in columns if c != j) for j in columns]
        terms = [row[j] * minor(r) if r else row[j] for j, r in zip(columns, rests, strict=True)]
        return np.sum([-term if signed and k % 2 else term for k, term in enumerate(terms)])

    return minor(tuple(range(len(x))))
