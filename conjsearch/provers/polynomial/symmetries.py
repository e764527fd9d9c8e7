"""Permutations of unknowns that keep a system, and the smaller Gram matrices that they allow."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice

import numpy as np
from flint import fmpq_mpoly, fmpz_mat

from conjsearch.provers.polynomial.graded import Monomial, terms
from conjsearch.provers.polynomial.gradings import primitive

Permutation = tuple[int, ...]  # where each unknown goes
Combination = dict[Monomial, int]
_LARGEST_GROUP = 120
_MOST_CANDIDATES = 1500


def moved(monomial: Sequence[int], permutation: Permutation) -> Monomial:
    powers = [0] * len(monomial)
    for power, place in zip(monomial, permutation, strict=True):
        powers[place] = power
    return tuple(powers)


def renamed(p: fmpq_mpoly, permutation: Permutation) -> fmpq_mpoly:
    return p.compose(*map(p.context().gen, permutation))


def oriented(p: fmpq_mpoly) -> str:
    """The same text for all positive multiples."""
    return str(p / abs(p.leading_coefficient()))


def find_group(
    inequalities: Sequence[fmpq_mpoly], equations: Sequence[fmpq_mpoly], kinds: Sequence[Hashable]
) -> list[Permutation]:
    """A group that permutes the inequalities, and the equations. It begins with the identity."""
    everything = [*inequalities, *equations, *(-p for p in equations)]
    texts, group = {*map(oriented, everything)}, [tuple(range(len(kinds)))]
    generators: list[Permutation] = []
    for candidate in islice(_automorphisms(_colours(everything, kinds), []), _MOST_CANDIDATES):
        if candidate not in group and all(
            oriented(renamed(p, candidate)) in texts for p in everything
        ):
            if not (larger := _closure([*generators, candidate])):
                break
            group = larger
            generators.append(candidate)
    return group


def _colours(polynomials: Sequence[fmpq_mpoly], kinds: Sequence[Hashable]) -> np.ndarray:
    """For each pair of unknowns, a number that every symmetry keeps."""
    colours = np.diag([kinds.index(kind) for kind in kinds]).astype(np.uint64)
    for p in polynomials:
        largest = max(map(abs, p.coeffs()))
        powers = np.array([*terms(p)], dtype=np.uint64)
        # Hashes of numbers, unlike those of texts, are the same in every process.
        marks = [hash((c / largest, len(p), 1)) % 2**61 for c in p.coeffs()]
        weighted = powers.T * np.array(marks, dtype=np.uint64) * ((powers**3).sum(axis=1) + 7)
        colours += weighted @ (powers * powers + 5 * powers)
    return colours


def _automorphisms(colours: np.ndarray, begun: list[int]) -> Iterator[Permutation]:
    if (k := len(begun)) == len(colours):
        yield tuple(begun)
        return
    fits = colours.diagonal() == colours[k, k]
    fits &= (colours[:, begun] == colours[k, :k]).all(axis=1)
    fits &= (colours[:k, k] == colours[begun].T).all(axis=1)
    fits[begun] = False
    for place in np.flatnonzero(fits).tolist():
        yield from _automorphisms(colours, [*begun, place])


def _after(a: Permutation, b: Permutation) -> Permutation:
    return tuple(a[k] for k in b)


def _inverse(a: Permutation) -> Permutation:
    return moved(range(len(a)), a)


def _closure(generators: Sequence[Permutation]) -> list[Permutation]:
    """The group that they generate, or nothing if it is too large."""
    group = [tuple(range(len(generators[0])))]
    seen = set(group)
    for element in group:
        fresh = sorted({_after(generator, element) for generator in generators} - seen)
        group += fresh
        seen.update(fresh)
        if len(group) > _LARGEST_GROUP:
            return []
    return group


def _class_sums(group: Sequence[Permutation]) -> list[frozenset[Permutation]]:
    """The conjugacy classes, each joined with its inverses, but for the identity's."""
    classes: list[frozenset[Permutation]] = []
    for x in group[1:]:
        if not any(x in each for each in classes):
            conjugates = {_after(g, _after(x, _inverse(g))) for g in group}
            classes.append(frozenset(conjugates | {*map(_inverse, conjugates)}))
    return sorted(classes, key=len)


@cache
def _operators(group: tuple[Permutation, ...]) -> tuple[list[frozenset[Permutation]], int]:
    """Commuting sums of elements, from a chain of subgroups. So many are of the group itself."""
    own = _class_sums(group)
    operators, subgroup = list(own), group
    while len(subgroup) > 2:
        k = next(k for k in range(len(group[0])) if any(g[k] != k for g in subgroup))
        subgroup = tuple(g for g in subgroup if g[k] == k)
        operators += _class_sums(subgroup)
    return operators, len(own)


def split_basis(
    monomials: Iterable[Monomial], group: Sequence[Permutation]
) -> list[list[Combination]]:
    """Small bases, whose squares give every invariant sum of squares once summed over the group.

    An invariant Gram matrix commutes with the operators, so it splits along their eigenspaces. The
    group maps those of one representation onto each other, so one of them serves.
    """
    central = _operators(tuple(group))[1]
    spaces: dict[tuple[str, ...], list[Combination]] = defaultdict(list)
    seen: set[Monomial] = set()
    for monomial in monomials:
        if monomial not in seen:
            orbit = list(dict.fromkeys(moved(monomial, g) for g in group))
            seen.update(orbit)
            stabiliser = tuple(g for g in group if moved(monomial, g) == monomial)
            for label, rows in _eigenspaces(tuple(group), stabiliser).items():
                spaces[label] += [{m: c for m, c in zip(orbit, x, strict=True) if c} for x in rows]
    smallest: dict[tuple[str, ...], list[Combination]] = {}
    for label in sorted(spaces, key=lambda label: (len(spaces[label]), label)):
        smallest.setdefault(label[:central], spaces[label])
    return list(smallest.values())


@cache
def _eigenspaces(
    group: tuple[Permutation, ...], stabiliser: tuple[Permutation, ...]
) -> dict[tuple[str, ...], list[list[int]]]:
    """Over the rationals, on the cosets of a stabiliser, in the order that the group lists them."""
    cosets: dict[Permutation, int] = {}
    leaders: list[Permutation] = []
    for g in group:
        if g not in cosets:
            cosets |= dict.fromkeys((_after(g, h) for h in stabiliser), len(leaders))
            leaders.append(g)
    size = len(leaders)
    identity = fmpz_mat(np.eye(size, dtype=int).tolist())
    spaces: dict[tuple[str, ...], fmpz_mat] = {(): identity}
    for operator in _operators(group)[0]:
        matrix = fmpz_mat(size, size)
        for g in operator:
            for k, leader in enumerate(leaders):
                matrix[cosets[_after(g, leader)], k] += 1
        finer = {}
        for factor, _ in matrix.minpoly().factor()[1]:
            value = fmpz_mat(size, size)
            for coefficient in reversed(factor.coeffs()):
                value = value * matrix + identity * coefficient
            for label, rows in spaces.items():
                kernel, nullity = (value * rows.transpose()).nullspace()
                if nullity:
                    space = fmpz_mat(kernel.transpose().tolist()[:nullity]) * rows
                    finer[(*label, str(factor))] = fmpz_mat(primitive(space.rref()[0].tolist()))
        spaces = finer
    return {label: primitive(rows.tolist()) for label, rows in spaces.items()}
