"""The notation of proofs: each formula is read as a polynomial and what is known of its sign.

Every formula is a real number, for every real n x n matrix Z with n >= 1.

    Z[i, j], delta[i, j]   an entry of Z, and of the identity
    r[i], T                a row sum of Z, and the sum of all its entries
    lam[k], u[i, k]        the k-th eigenvalue of Z, and entry i of its unit eigenvector
    Sum(i, j, x)           the sum of x over i and j from 1 to n
    power(t, x)            x ** t / t, and log x at t = 0; 0 if x <= 0, unless t is 1, 2, 3, ...
    log(x), inverse(x)     power(0, x); and 1 / x, with 1 / 0 read as 0
    vendi(q), lcr(q)       the two scores under uniform weights
    eigen_mean(q)          the power mean of order q - 1 of lam, with weights lam / n
    row_mean(q)            the power mean of order q - 1 of r, with equal weights
    name, name(i, j)       the slack of a fact: its larger side minus its smaller side

What the eigenvectors, means and scores are is known to the checker only through `axioms`.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from fractions import Fraction
from functools import cache, reduce
from typing import NamedTuple

from proofs_check.paper import sums
from proofs_check.paper.orders import Orders, ProofError
from proofs_check.paper.sums import Factor, Index, IndexSum

_ENTRIES = {"Z": 2, "delta": 2, "u": 2, "lam": 1}  # with the number of indices that each takes
_OF_THE_ORDER = ("vendi", "lcr", "eigen_mean", "row_mean")


class Signum(Enum):
    ZERO = "zero"
    POSITIVE = "positive"
    NONNEGATIVE = "nonnegative"
    UNKNOWN = "of unknown sign"

    def implies(self, other: Signum) -> bool:
        return self is other or (other is Signum.NONNEGATIVE and self is not Signum.UNKNOWN)


def _first_present(signs: tuple[Signum, Signum], *ranking: Signum) -> Signum:
    return next(sign for sign in ranking if sign in signs)


class Signed(NamedTuple):
    """A sum, and what is known of its sign."""

    polynomial: IndexSum
    sign: Signum = Signum.UNKNOWN

    def plus(self, other: Signed) -> Signed:
        ranking = Signum.UNKNOWN, Signum.POSITIVE, Signum.NONNEGATIVE, Signum.ZERO
        sign = _first_present((self.sign, other.sign), *ranking)
        return Signed(self.polynomial + other.polynomial, sign)

    def times(self, other: Signed) -> Signed:
        ranking = Signum.ZERO, Signum.UNKNOWN, Signum.NONNEGATIVE, Signum.POSITIVE
        sign = _first_present((self.sign, other.sign), *ranking)
        return Signed(sums.product(self.polynomial, other.polynomial), sign)

    def negated(self) -> Signed:
        return self.times(Signed(sums.constant(-1)))


# What a name means at some indices. It is called at each use, so that its sums get new indices.
Meaning = Callable[[tuple[Index, ...]], Signed]


@cache
def parse(text: str) -> ast.expr:
    try:
        return ast.parse(text, mode="eval").body
    except SyntaxError as error:
        raise ProofError(f"{text!r} is not a formula") from error


def split_head(head: str) -> tuple[str, tuple[str, ...]]:
    """The name and the index names of "name(i, j)" or "name"."""
    match parse(head):
        case ast.Name(name):
            return name, ()
        case ast.Call(ast.Name(name), indices, []):
            return name, _names(indices)
    raise ProofError(f"{head!r} is not a name with its indices")


def _names(nodes: list[ast.expr]) -> tuple[str, ...]:
    names = tuple(node.id for node in nodes if isinstance(node, ast.Name))
    if len(names) != len(nodes):
        raise ProofError("an index must be a plain name")
    return names


@dataclass(frozen=True)
class Scope:
    """Where a formula is read: the range of q, and the indices and names that it may use."""

    orders: Orders
    indices: Mapping[str, Index] = field(default_factory=dict)
    names: Mapping[str, Meaning] = field(default_factory=dict)

    def binding(self, names: tuple[str, ...], indices: tuple[Index, ...]) -> Scope:
        if len(set(names)) != len(names) or len(names) != len(indices):
            raise ProofError(f"{len(indices)} indices were given for ({', '.join(names)})")
        return replace(self, indices={**self.indices, **dict(zip(names, indices, strict=True))})

    def for_all(self, names: tuple[str, ...]) -> Scope:
        return self.binding(names, tuple(sums.new_index() for _ in names))

    def value(self, formula: str) -> Signed:
        return self._value(parse(formula))

    def slack(self, comparison: str) -> Signed:
        """The larger side minus the smaller, with the sign that the comparison asserts."""
        match parse(comparison):
            case ast.Compare(left, [relation], [right]) if not isinstance(relation, ast.NotEq):
                if isinstance(relation, ast.Lt | ast.LtE):
                    left, right = right, left
                difference = self._value(left).plus(self._value(right).negated()).polynomial
                match relation:
                    case ast.Eq():
                        return Signed(difference, Signum.ZERO)
                    case ast.Lt() | ast.Gt():
                        return Signed(difference, Signum.POSITIVE)
                    case ast.LtE() | ast.GtE():
                        return Signed(difference, Signum.NONNEGATIVE)
        raise ProofError(f"{comparison!r} is not one comparison")

    def _value(self, node: ast.expr) -> Signed:
        match node:
            case ast.Constant(int(number)):  # a literal has no minus sign
                return Signed(sums.constant(number), Signum.POSITIVE if number else Signum.ZERO)
            case ast.Name("n"):
                return Signed(sums.constant(1, n_power=1), Signum.POSITIVE)
            case ast.Name("q") if self.orders.are_real:
                only = self.orders.only_number
                return Signed(sums.symbol(Factor("q")) if only is None else sums.constant(only))
            case ast.Name("T"):
                return self.value("Sum(i, j, Z[i, j])")
            case ast.UnaryOp(ast.USub(), operand):
                return self._value(operand).negated()
            case ast.BinOp(left, ast.Add(), right):
                return self._value(left).plus(self._value(right))
            case ast.BinOp(left, ast.Sub(), right):
                return self._value(left).plus(self._value(right).negated())
            case ast.BinOp(left, ast.Mult(), right):
                return self._value(left).times(self._value(right))
            case ast.BinOp(left, ast.Div(), ast.Name("n")):
                return self._value(left).times(
                    Signed(sums.constant(1, n_power=-1), Signum.POSITIVE)
                )
            case ast.BinOp(left, ast.Div(), ast.Constant(int(number))) if number:
                share = sums.constant(Fraction(1, number))
                return self._value(left).times(Signed(share, Signum.POSITIVE))
            case ast.BinOp(base, ast.Pow(), ast.Constant(int(exponent))) if exponent:
                return self._repeated(base, exponent)
            case ast.Call(ast.Name("Sum"), [*dummies, summand], []):
                names = _names(dummies)
                inner = self.for_all(names)
                polynomial, sign = inner._value(summand)
                return Signed(sums.sum_over(inner._indices(dummies), polynomial), sign)  # as n >= 1
            case ast.Call(ast.Name("power"), [order, base], []):
                return self._power(self._value(order).polynomial, base)
            case ast.Call(ast.Name("log"), [base], []):
                return self._power(sums.constant(0), base)
            case ast.Call(ast.Name("inverse"), [base], []):
                return Signed(sums.symbol(Factor("inverse", (), (self._value(base).polynomial,))))
            case ast.Call(ast.Name(name), [ast.Name("q")], []) if name in _OF_THE_ORDER:
                return Signed(sums.symbol(Factor(name)))
            case ast.Subscript(ast.Name(name), ast.Tuple(indices)):
                return self._named(name, self._indices(indices))
            case ast.Subscript(ast.Name(name), index):
                return self._named(name, self._indices([index]))
            case ast.Call(ast.Name(name), indices, []):
                return self._named(name, self._indices(indices))
            case ast.Name(name):
                return self._named(name, ())
        raise ProofError(f"{ast.unparse(node)!r} is not in the notation")

    def _repeated(self, base: ast.expr, exponent: int) -> Signed:
        value = reduce(Signed.times, (self._value(base) for _ in range(exponent)))
        is_square = value.sign is Signum.UNKNOWN and exponent % 2 == 0
        return Signed(value.polynomial, Signum.NONNEGATIVE) if is_square else value

    def _power(self, order: IndexSum, base: ast.expr) -> Signed:
        number = sums.as_number(order)
        if number is not None and number > 0 and number.denominator == 1:
            return self._repeated(base, int(number)).times(Signed(sums.constant(1 / number)))
        return Signed(sums.symbol(Factor("power", (), (order, self._value(base).polynomial))))

    def _named(self, name: str, indices: tuple[Index, ...]) -> Signed:
        if _ENTRIES.get(name) == len(indices):
            return Signed(sums.symbol(Factor(name, indices)))
        if name == "r":
            return self.binding(("i",), indices).value("Sum(j, Z[i, j])")
        if name not in self.names:
            raise ProofError(f"{name} is neither notation nor an established fact here")
        return self.names[name](indices)

    def _indices(self, nodes: list[ast.expr]) -> tuple[Index, ...]:
        try:
            return tuple(self.indices[name] for name in _names(nodes))
        except KeyError as error:
            raise ProofError(f"the index {error} is neither summed nor quantified") from None
