"""An exact matrix as a few terms of rank one, and perhaps a multiple of the identity."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import numpy as np
from flint import fmpz_mat

from conjsearch.sets import rationals
from conjsearch.sets.rationals import adjoint, entries, length, parts, partwise, scaled, take
from proofs_check.exact import Exact

# Printing must stay quick: the most entries and digits, and the most rows for eigenvalues.
_MOST_ENTRIES, _MOST_DIGITS, _MOST_ROWS = 2_500, 20_000, 16
_MOST_TERMS = 6

Term = tuple[Exact, Fraction, Exact]  # u, w and v, for w u vᴴ


class Factorisation(NamedTuple):
    """shift·I + leftᵀ diag(weights) conj(right). For a Hermitian matrix, `left` is `right`."""

    shift: Fraction
    left: Exact
    weights: Exact
    right: Exact


def factorisations(matrix: Exact) -> Iterator[Factorisation]:
    if matrix.re.size > _MOST_ENTRIES or length(matrix) > _MOST_DIGITS:
        return
    is_hermitian = all(map(np.array_equal, parts(matrix), parts(adjoint(matrix))))
    spectrum = _rational_eigenvalues(matrix) if is_hermitian else {}
    most = min(_MOST_TERMS, min(matrix.shape) - 1)
    for shift in dict.fromkeys([Fraction(0), *spectrum]):
        if shift and len(matrix.re) - spectrum[shift] > most:
            continue
        if terms := _terms(_shifted(matrix, shift), most, is_hermitian):
            yield _gathered(shift, terms)
    if 2 < len(spectrum) <= sum(spectrum.values()) == len(matrix.re) <= _MOST_TERMS:
        # The eigenvalues, each with orthogonal eigenvectors.
        terms = []
        for value in filter(None, spectrum):
            others = (scaled(_shifted(matrix, x), 1 / (value - x)) for x in spectrum if x != value)
            terms += _terms(scaled(reduce(rationals.product, others), value), _MOST_TERMS, True)
        yield _gathered(Fraction(0), terms)


def _rational_eigenvalues(matrix: Exact) -> dict[Fraction, int]:
    """With their multiplicities, descending."""
    denominators = {x.denominator for x in entries(matrix)}
    if len(matrix.re) > _MOST_ROWS or math.lcm(*denominators).bit_length() > 2_000:
        return {}
    (re, *im), denominator = rationals.over_common_denominator(matrix)
    real = np.block([[re, -im[0]], [im[0], re]]) if im else re  # which has each one twice
    roots = sorted(fmpz_mat(real.tolist()).charpoly().roots(), reverse=True)
    return {Fraction(int(root), denominator): times // (1 + len(im)) for root, times in roots}


def _shifted(matrix: Exact, shift: Fraction) -> Exact:
    re = matrix.re.copy()
    np.fill_diagonal(re, re.diagonal() - np.array(shift))
    return Exact(re, matrix.im)


def _terms(matrix: Exact, most: int, is_hermitian: bool) -> list[Term]:
    """By elimination. None at all if it takes more than `most`."""
    terms: list[Term] = []
    while (nonzero := np.any([part != 0 for part in parts(matrix)], 0)).any():
        if len(terms) == most or length(matrix) > 4 * _MOST_DIGITS:
            return []
        places = np.argwhere(nonzero)
        i, j = places[np.argmax(places[:, 0] == places[:, 1])]  # on the diagonal, if possible
        u, v = take(matrix, np.s_[:, [j]]), take(adjoint(matrix), np.s_[:, [i]])
        pivot = take(matrix, np.s_[i : i + 1, j : j + 1])
        if is_hermitian and i == j:
            v, weight = u, 1 / Fraction(pivot.re.item())
        else:
            u = rationals.product(u, adjoint(pivot))
            weight = 1 / Fraction(sum(x * x for x in entries(pivot)))
        term = scaled(rationals.product(u, adjoint(v)), weight)
        matrix = partwise(np.subtract, matrix, term)
        terms.append((u, weight, v))
    return terms


def _gathered(shift: Fraction, terms: list[Term]) -> Factorisation:
    lefts, weights, rights = [], [], []
    for u, weight, v in terms:
        a, b = _content(u), _content(v)
        lefts.append(scaled(take(u, np.s_[:, 0]), 1 / a))
        rights.append(scaled(take(v, np.s_[:, 0]), 1 / b))
        weights.append(weight * a * b)
    right = rationals.stack(rights)
    left = right if all(u is v for u, _, v in terms) else rationals.stack(lefts)
    return Factorisation(shift, left, Exact(np.array(weights)), right)


def _content(vector: Exact) -> Fraction:
    """Dividing by it leaves integers with no common factor, of which the first is positive."""
    tops, bottoms = zip(*(x.as_integer_ratio() for x in entries(vector) if x), strict=True)
    return Fraction(math.gcd(*tops) * (1 if tops[0] > 0 else -1), math.lcm(*bottoms))
