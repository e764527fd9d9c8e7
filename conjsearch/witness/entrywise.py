"""Rounding a point entry by entry, and restoring the equations that the rounding broke."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from conjsearch.witness.arrays import ONE, ZERO, identity, over_common_denominator, parts, partwise
from conjsearch.witness.interruptions import TooLong
from conjsearch.witness.lattices import Lattice
from conjsearch.witness.spheres import isometry, unit_rows
from proofs_check.domains import Constraint, Domain
from proofs_check.exact import Exact, approximate
from proofs_check.graph import Node

C = Constraint
_MOST_POINTS = 300  # of a metric space whose distances are too long for a machine's words


def round_entries(domain: Domain, member: np.ndarray, lattice: Lattice, push: float) -> Exact:
    """One member that meets the domain's equations, first moved `push` lattice steps inwards."""
    constraints = domain.constraints
    if C.ORTHONORMAL_COLUMNS in constraints:
        return isometry(member, lattice)
    if C.UNIT_COLUMNS in constraints:
        member = np.maximum(member, 0) if C.NONNEGATIVE in constraints else member
        return partwise(np.transpose, unit_rows(member.T, lattice))
    if constraints & {C.UNIT_SUM, C.UNIT_LINE_SUMS, C.SUM_TO_IDENTITY}:
        lattice = lattice.for_sums()

    member = normalise(domain, _inwards(domain, member, lattice, push))
    if C.UNIT_SUM in constraints:
        return Exact(_apportion(member.ravel(), lattice).reshape(member.shape))
    exact = lattice.round(member)
    if C.UNIT_TRACE in constraints:
        np.fill_diagonal(exact.re, _apportion(member.diagonal().real, lattice.for_sums()))
    if constraints & {C.POSITIVE, C.METRIC}:
        exact.re[exact.re <= 0] = lattice.least
    if domain.bounds is not None:
        low, high = domain.bounds
        inner = np.array([_inner_bound(low, lattice, +1), _inner_bound(high, lattice, -1)], object)
        exact = Exact(np.clip(exact.re, inner[0], inner[1]))
    restore(domain, exact)
    if C.METRIC in constraints and push and lattice.for_sums() is lattice:
        _shorten_to_paths(exact.re)
    return exact


def normalise(domain: Domain, array: np.ndarray) -> np.ndarray:
    """Undo, in floats, what scaling or cutting down a point does to its domain's equations."""
    constraints = domain.constraints
    if constraints & {C.NONNEGATIVE, C.POSITIVE}:
        array = np.maximum(array, 0.0)
    if C.UNIT_SUM in constraints:
        axes = tuple(range(-len(domain.member_shape), 0))
        array = _divide(array, array.sum(axis=axes, keepdims=True))
    if C.UNIT_TRACE in constraints:
        array = _divide(array, np.einsum("...ii", array).real[..., None, None])
    if C.UNIT_DIAGONAL in constraints and C.PSD in constraints:
        roots = np.sqrt(np.abs(np.einsum("...ii->...i", array)))
        array = _divide(array, roots[..., None] * roots[..., None, :])
    if C.UNIT_LINE_SUMS in constraints:
        for axis in (-1, -2) * 4:
            array = _divide(array, array.sum(axis=axis, keepdims=True))
    return np.asarray(array)


def restore_all(domain: Domain, array: Exact) -> None:
    """`restore` for a variable, which may be a stack."""
    for index in np.ndindex(domain.shape[: domain.count is not None]):
        restore(domain, Exact(*(part[(*index, ...)] for part in parts(array))))


def restore(domain: Domain, member: Exact) -> None:
    """Solve the domain's linear equations in place: for the lower triangle and large entries."""
    constraints = domain.constraints
    if C.HERMITIAN in constraints:
        rows, columns = np.nonzero(np.tri(member.re.shape[-1], k=-1))
        member.re[..., rows, columns] = member.re[..., columns, rows]
        if member.im is not None:
            member.im[..., rows, columns] = -member.im[..., columns, rows]
            _set_diagonal(member.im, ZERO)
    if C.UNIT_DIAGONAL in constraints:
        _set_diagonal(member.re, ONE)
    if C.ZERO_DIAGONAL in constraints:
        _set_diagonal(member.re, ZERO)
    if C.UNIT_SUM in constraints:
        member.re.flat[np.argmax(member.re)] += 1 - member.re.sum()
    if C.UNIT_TRACE in constraints:
        largest = np.argmax(member.re.diagonal())
        member.re[largest, largest] += 1 - member.re.trace()
    if C.UNIT_LINE_SUMS in constraints:
        _balance_lines(member.re)
    if C.SUM_TO_IDENTITY in constraints:
        largest = np.argmax(member.re.trace(axis1=1, axis2=2))
        total = identity(member.re.shape[-1], member.im is not None)
        for part, wanted in zip(parts(member), parts(total), strict=True):
            part[largest] += wanted - part.sum(axis=0)


def _divide(array: np.ndarray, by: np.ndarray) -> np.ndarray:
    return array / np.where(by > 0, by, 1)


def _set_diagonal(matrices: np.ndarray, value: Fraction) -> None:
    diagonal = np.arange(matrices.shape[-1])
    matrices[..., diagonal, diagonal] = value


def _inwards(domain: Domain, member: np.ndarray, lattice: Lattice, push: float) -> np.ndarray:
    constraints = domain.constraints
    if not push:
        return member
    if C.UNIT_LINE_SUMS in constraints:
        return member + push * lattice.step(1.0) / len(member)
    if C.METRIC in constraints and lattice.for_sums() is not lattice:
        # Elsewhere long distances are cut down to sums of short ones.
        return member + push * lattice.step(member.max())
    if C.PSD not in constraints:
        return member
    eye = np.eye(member.shape[-1])
    if constraints & {C.BELOW_IDENTITY, C.SUM_TO_IDENTITY}:
        shift = push * lattice.step(1.0)
        shares = len(member) if C.SUM_TO_IDENTITY in constraints else 2
        return (member + shift * eye) / (1 + shares * shift)
    # Each diagonal entry rises by its own step, so a graded matrix keeps its small end.
    lattice = lattice.for_sums() if C.UNIT_TRACE in constraints else lattice
    diagonal = member.diagonal().real
    steps = np.array([lattice.step(x) if x else 0.0 for x in diagonal.tolist()])
    if C.DEFINITE in constraints:
        steps[steps == 0] = lattice.least
    return member + np.diag(push * steps - np.minimum(diagonal, 0))


def _apportion(shares: np.ndarray, lattice: Lattice) -> np.ndarray:
    """Round from the smallest share up, carrying each error on; the largest takes what is left."""
    rounded = np.full(len(shares), ZERO, dtype=object)
    *small, largest = np.argsort(shares, kind="stable")
    carry = 0.0
    for index in small:
        rounded[index] = lattice.nearest(max(float(shares[index] + carry), 0.0))
        carry += shares[index] - float(rounded[index])
    rounded[largest] = 1 - rounded.sum()
    return rounded


def _inner_bound(bound: Node, lattice: Lattice, inwards: int) -> Fraction | float:
    """The bound itself if it is rational, or else an element of the lattice just inside it."""
    if bound.value is not None:
        return bound.value
    value = approximate(bound)
    shift = max(abs(value) * 2.0**-51, 1e-300)
    target = value + inwards * shift
    while (float(inner := lattice.nearest(value + inwards * shift)) - target) * inwards < 0:
        shift = max(2 * shift, lattice.step(value) / 4)
    return inner


def _shorten_to_paths(distances: np.ndarray) -> None:
    """Floyd and Warshall's closure, after which every triangle inequality holds."""
    (lengths,), denominator = over_common_denominator(Exact(distances))
    if lengths.max() < 2**62:
        lengths = lengths.astype(np.int64)
    elif len(lengths) > _MOST_POINTS:
        raise TooLong
    for via in range(len(lengths)):
        np.minimum(lengths, lengths[:, via, None] + lengths[via], out=lengths)
    distances[:] = np.frompyfunc(lambda x: Fraction(x, denominator), 1, 1)(lengths.astype(object))


def _balance_lines(matrix: np.ndarray) -> None:
    """Make every line sum to 1 by changing only a spanning tree of the largest entries.

    The tree's vertices are the rows, then the columns; it is grown by Prim's method.
    """
    size = len(matrix)
    weights = np.full((2 * size, 2 * size), -np.inf)
    weights[:size, size:] = matrix.astype(float)
    weights[size:, :size] = weights[:size, size:].T
    reached = np.arange(2 * size) == 0
    heaviest, parents = weights[0].copy(), np.zeros(2 * size, int)
    edges = []
    for _ in range(2 * size - 1):
        child = int(np.argmax(np.where(reached, -np.inf, heaviest)))
        reached[child] = True
        edges.append((int(parents[child]), child))
        parents[weights[child] > heaviest] = child
        heaviest = np.maximum(heaviest, weights[child])
    for parent, child in reversed(edges):
        if child < size:
            matrix[child, parent - size] += 1 - matrix[child].sum()
        else:
            matrix[parent, child - size] += 1 - matrix[:, child - size].sum()
