"""Rounding matrices by their eigenspaces, which keeps equations that rounding their entries loses.

Matrices that commute get the same eigenspaces. An equation such as `P @ P == P` is then one for
the eigenvalues alone, and they are the coordinates to solve it for.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction

import numpy as np
from flint import fmpq

from conjsearch.chunks import Floats
from conjsearch.sets.floats import adjoint, largest
from conjsearch.sets.lattices import Lattice, Multiples
from conjsearch.witness.equations import BITS, Coordinate
from conjsearch.witness.roots import pivots_of
from proofs_check.domains import C, Domain
from proofs_check.exact.scalars import ZERO
from proofs_check.exact.square import inv
from proofs_check.exact.values import Value, identity, join
from proofs_check.exact.work import Work

LARGEST = 12  # rows
_SAME = 1e-6  # of a matrix's size: eigenvalues this near are one, and so are A B and B A


def by_eigenvalues(
    domains: Mapping[str, Domain], floats: Floats, lattices: Mapping[str, Lattice], denominator: int
) -> dict[str, list[Coordinate]]:
    """For each matrix that has them, its real eigenvalues, each with its rational projector."""
    found: dict[str, list[Coordinate]] = {}
    for names in _commuting(domains, floats):
        mixture = sum(floats[n] / largest(floats[n]) / (k + 1) ** 0.5 for k, n in enumerate(names))
        if not (spaces := _eigenspaces(np.asarray(mixture))):
            continue
        projectors = list(_projectors(spaces, denominator, _is_hermitian(np.asarray(mixture))))
        for name in names:
            size, is_psd = largest(floats[name]), C.PSD in domains[name].constraints
            found[name] = []
            for space, projector in zip(spaces, projectors, strict=True):
                value = np.trace(np.linalg.pinv(space) @ floats[name] @ space).real / len(space.T)
                near = lattices[name].nearest(value if abs(value) > _SAME * size else 0)
                room = fmpq(2) ** int(np.frexp(size)[1]) if near or not is_psd else ZERO
                found[name].append(Coordinate(name, _rational(near), room, projector))
    return found


def _rational(x: Fraction) -> fmpq:
    return fmpq(x.numerator, x.denominator)


def _is_hermitian(matrix: np.ndarray) -> bool:
    return bool(abs(matrix - adjoint(matrix)).max() <= _SAME * largest(matrix))


def _commuting(domains: Mapping[str, Domain], floats: Floats) -> list[list[str]]:
    def commute(a: np.ndarray, b: np.ndarray) -> bool:
        is_alike = a.shape == b.shape and np.iscomplexobj(a) == np.iscomplexobj(b)
        return is_alike and abs(a @ b - b @ a).max() <= _SAME * largest(a) * largest(b)

    groups: list[list[str]] = []
    for name, domain in domains.items():
        if len(domain.shape) == 2 and 1 < domain.shape[0] == domain.shape[1] <= LARGEST:
            fitting = (x for x in groups if all(commute(floats[name], floats[n]) for n in x))
            if (group := next(fitting, None)) is None:
                groups.append(group := [])
            group.append(name)
    return groups


def _eigenspaces(matrix: np.ndarray) -> list[np.ndarray]:
    """Bases in echelon form, the smallest first. None, unless the eigenvalues are real."""
    values = np.sort(np.linalg.eigvals(matrix))
    if abs(values.imag).max() > _SAME:
        return []
    spaces = []
    for cluster in np.split(values.real, np.flatnonzero(np.diff(values.real) > _SAME) + 1):
        _, sizes, rows = np.linalg.svd(matrix - cluster.mean() * np.eye(len(matrix)))
        if sizes[-len(cluster)] > 10 * _SAME:  # it has too few eigenvectors
            return []
        basis = adjoint(rows[-len(cluster) :])
        spaces.append(basis @ np.linalg.inv(basis[list(pivots_of(basis, np.ones(1)).rows)]))
    return sorted(spaces, key=lambda space: len(space.T))


def _projectors(spaces: list[np.ndarray], denominator: int, orthogonal: bool) -> Iterator[Value]:
    """Onto each rounded space along the others, which are first made orthogonal if so asked."""

    def times(*factors: Value) -> Value:
        return factors[0].bilinear(np.matmul, times(*factors[1:])) if factors[1:] else factors[0]

    basis = join(np.hstack, tuple(Value.of(Multiples(denominator).round(x)) for x in spaces))
    done, end = identity(len(basis.re)) * Value(ZERO), 0
    for space in spaces[:-1]:
        part = basis[:, : (end := end + len(space.T))]
        if orthogonal:
            dual = times(_inverse(times(part.adjoint(), part)), part.adjoint())
        else:
            dual = _inverse(basis)[:end]
        yield (so_far := times(part, dual)) - done
        done = so_far
    yield identity(len(basis.re)) - done


def _inverse(matrix: Value) -> Value:
    return inv(Work(BITS), Value(matrix.re, matrix.im))  # with no height, it is kept exact
