"""Quotients of polynomials in real unknowns, as the entries of NumPy's arrays."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from flint import fmpq_mpoly

from proofs_check.proofs.steps import BeyondLimits

MAX_PRODUCTS = 5_000_000  # of two terms, in one multiplication


class Quotient:
    """The ring's first generator stands for i. The bottom is real, and is not 0 at the point."""

    def __init__(self, top: fmpq_mpoly, bottom: Any = 1) -> None:
        bottom = bottom + top.context().constant(0)
        common = top.gcd(bottom) * bottom.leading_coefficient()
        self.top, self.bottom = top / common % (top.context().gen(0) ** 2 + 1), bottom / common

    def __add__(self, other: "Quotient") -> "Quotient":
        common = self.bottom.gcd(other.bottom)
        mine, theirs = other.bottom / common, self.bottom / common
        return Quotient(times(self.top, mine) + times(other.top, theirs), times(self.bottom, mine))

    def __mul__(self, other: "Quotient") -> "Quotient":
        return Quotient(times(self.top, other.top), times(self.bottom, other.bottom))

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


def times(p: fmpq_mpoly, q: fmpq_mpoly) -> fmpq_mpoly:
    if len(p) * len(q) > MAX_PRODUCTS:
        raise BeyondLimits(f"it multiplies polynomials of {len(p):,} and {len(q):,} terms")
    return p * q


def each(function: Callable, *arrays: Any) -> np.ndarray:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays))


def adjoint(x: np.ndarray) -> np.ndarray:
    return np.conjugate(x).swapaxes(-1, -2)


def determinant(x: np.ndarray, signed: bool = True) -> Quotient:
    """Or the permanent, by expanding along the rows."""

    @cache
    def minor(columns: tuple[int, ...]) -> Quotient:
        row = x[-len(columns)]
        if len(columns) == 1:
            return row[columns[0]]
        terms = [row[j] * minor(columns[:k] + columns[k + 1 :]) for k, j in enumerate(columns)]
        return np.sum([-term if signed and k % 2 else term for k, term in enumerate(terms)])

    if len(x) > 12:
        raise BeyondLimits(f"it expands a determinant or permanent of size {len(x)}")
    return minor(tuple(range(len(x))))
