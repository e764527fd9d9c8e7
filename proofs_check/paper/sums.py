"""Polynomials under sums over indices that run from 1 to n, and their canonical form.

Two polynomials with one canonical form are equal for every n >= 1, whatever their symbols stand
for. The form uses only the laws of a commutative ring, renaming and reordering of summation
indices, Σⱼ 1 = n, and Σⱼ δᵢⱼ f(j) = f(i). With n unknown they have no fixed list of unknowns, so
they are not the polynomials of `exact.polynomials`, nor flint's.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import count, permutations
from typing import Any, NamedTuple

Index = int
# No two sums ever share an index, so multiplying and substituting cannot capture one.
new_index = count().__next__


class Factor(NamedTuple):
    """An entry such as Z[i, j], or a function of polynomials such as power(t, x)."""

    name: str
    indices: tuple[Index, ...] = ()
    arguments: "tuple[IndexSum, ...]" = ()


class Term(NamedTuple):
    """coefficient * n ** n_power * the sum over `summed` of the product of `factors`."""

    coefficient: Fraction
    n_power: int = 0
    summed: tuple[Index, ...] = ()
    factors: tuple[Factor, ...] = ()


IndexSum = tuple[Term, ...]


def constant(value: Fraction | int, n_power: int = 0) -> IndexSum:
    return (Term(Fraction(value), n_power),)


def symbol(factor: Factor) -> IndexSum:
    return (Term(Fraction(1), factors=(factor,)),)


def product(left: IndexSum, right: IndexSum) -> IndexSum:
    return tuple(
        Term(
            a.coefficient * b.coefficient,
            a.n_power + b.n_power,
            a.summed + b.summed,
            a.factors + b.factors,
        )
        for a in left
        for b in right
    )


def sum_over(indices: tuple[Index, ...], summand: IndexSum) -> IndexSum:
    return tuple(term._replace(summed=indices + term.summed) for term in summand)


def are_identical(left: IndexSum, right: IndexSum) -> bool:
    return not _canonical(left + product(constant(-1), right), {}, 1)


def as_number(polynomial: IndexSum) -> Fraction | None:
    """Its value, if it is a constant."""
    value = sum((term.coefficient for term in polynomial), Fraction())
    return value if are_identical(polynomial, constant(value)) else None


def _canonical(polynomial: IndexSum, labels: Mapping[Index, Any], depth: int) -> tuple[Any, ...]:
    """Like terms collected. `labels` name the indices of the `depth - 1` enclosing terms."""
    collected: Counter[Any] = Counter()
    for term in map(_contracted, polynomial):
        mentioned = set(_indices_in(term.factors))
        summed = [index for index in term.summed if index in mentioned]
        # Trying every numbering of the indices makes the result independent of their names.
        summand = min(
            _labelled(
                term.factors,
                {**labels, **{index: (depth, place) for place, index in enumerate(order)}},
                depth,
            )
            for order in permutations(summed)
        )
        n_power = term.n_power + len(term.summed) - len(summed)
        collected[n_power, len(summed), summand] += term.coefficient  # type: ignore[assignment]
    return tuple(sorted(item for item in collected.items() if item[1]))


def _labelled(
    factors: tuple[Factor, ...], labels: Mapping[Index, Any], depth: int
) -> tuple[Any, ...]:
    return tuple(
        sorted(
            (
                factor.name,
                tuple(labels.get(index, (0, index)) for index in factor.indices),
                tuple(_canonical(argument, labels, depth + 1) for argument in factor.arguments),
            )
            for factor in factors
        )
    )


def _contracted(term: Term) -> Term:
    """The term without any δᵢᵢ, and with every δᵢⱼ that is under a sum over i or j summed out."""
    for place, factor in enumerate(term.factors):
        if factor.name != "delta":
            continue
        rest = term._replace(factors=term.factors[:place] + term.factors[place + 1 :])
        for old, new in (factor.indices, factor.indices[::-1]):
            if old == new:
                return _contracted(rest)
            if old in term.summed:
                summed = tuple(index for index in term.summed if index != old)
                return _contracted(_renamed(rest._replace(summed=summed), old, new))
    return term


def _renamed(term: Term, old: Index, new: Index) -> Term:
    factors = (
        Factor(
            factor.name,
            tuple(new if index == old else index for index in factor.indices),
            tuple(tuple(_renamed(t, old, new) for t in argument) for argument in factor.arguments),
        )
        for factor in term.factors
    )
    return term._replace(factors=tuple(factors))


def _indices_in(factors: tuple[Factor, ...]) -> Iterator[Index]:
    for factor in factors:
        yield from factor.indices
        for argument in factor.arguments:
            for term in argument:
                yield from _indices_in(term.factors)
