"""Changes of basis that bring zeros or balance. Each is a guess at a symmetry, and is checked."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from conjsearch.witness.arrays import Floats, without_tiny
from conjsearch.witness.entrywise import normalise
from conjsearch.witness.trials import Trials, View
from proofs_check.domains import Constraint, Domain

C = Constraint
Domains = Mapping[str, Domain]

# The constraints that a unitary change of basis keeps.
_SPECTRAL = {C.HERMITIAN, C.PSD, C.DEFINITE, C.BELOW_IDENTITY, C.UNIT_TRACE, C.SUM_TO_IDENTITY}
_SPECTRAL |= {C.ORTHONORMAL_COLUMNS}
# What a diagonal congruence keeps.
_CONICAL = {C.HERMITIAN, C.PSD, C.DEFINITE, C.NONNEGATIVE, C.POSITIVE}
_NOISE = 1e-15
MOST_PIVOTS = 4
LONGEST_BASIS = 300  # a basis of a long vector's space would fill the memory


def rebased(trials: Trials, view: View) -> Iterator[View]:
    """The same counterexample in other bases."""
    domains = trials.program.domains
    for guesses in (_unitary, _congruent, _diagonal):
        for floats in guesses(domains, view.floats):
            changed = trials.probe(floats)
            if changed.rivals(view):
                yield changed
            elif guesses is not _unitary:
                break


def settled(trials: Trials, view: View) -> View:
    """Apply, one upon another, the changes that act on one variable or one tensor factor."""
    domains = trials.program.domains

    def attempt(changes: Floats) -> None:
        nonlocal view
        view = trials.better_of(view, {**view.floats, **changes})

    for name, domain in domains.items():
        one_of_several = len(domain.member_shape) == 2 and (len(domains) > 1 or domain.count)
        if one_of_several and _rotates(domain) and C.ORTHONORMAL_COLUMNS not in domain.constraints:
            attempt({name: _spectrum(domain, view.floats[name])})
    for size in _sizes(domains):
        for before, length in _tensor_factors(size):
            local = _marginal_basis(domains, view.floats, size, before, length)
            attempt(_transformed(domains, view.floats, local))
    if any(domain.complex for domain in domains.values()):
        for size in _sizes(domains):
            attempt(_transformed(domains, view.floats, _phases(domains, view.floats, size)))
        attempt({name: array.real for name, array in view.floats.items()})
    return view


def _rotates(domain: Domain) -> bool:
    return domain.constraints <= _SPECTRAL and bool(domain.member_shape)


def _sizes(domains: Domains) -> list[int]:
    sizes = {n for domain in domains.values() if _rotates(domain) for n in domain.member_shape[-2:]}
    return sorted((n for n in sizes if 1 < n <= LONGEST_BASIS), reverse=True)


def _members(domains: Domains, floats: Floats, size: int) -> list[tuple[Domain, np.ndarray]]:
    """Each matrix, or vector as a column, that a basis of this size acts on from the left."""
    members = []
    for name, domain in domains.items():
        shape = (*domain.member_shape[-2:], 1)[:2]
        if _rotates(domain) and size in shape:
            matrices = floats[name].reshape(-1, *shape)
            members += [(domain, m if shape[0] == size else m.conj().T) for m in matrices]
    return members


def _transformed(domains: Domains, floats: Floats, basis: np.ndarray) -> Floats:
    """Bᴴ X B for a matrix and Bᴴ x for a vector, along every axis as long as the basis."""
    result = dict(floats)
    for name, domain in domains.items():
        if _rotates(domain):
            array, shape = floats[name], domain.member_shape[-2:]
            if shape[-1] == len(basis):
                array = array @ (basis if len(shape) == 2 else basis.conj())
            if len(shape) == 2 and shape[0] == len(basis):
                array = basis.conj().T @ array
            result[name] = normalise(domain, without_tiny(array, _NOISE))
    return result


def _directions(domain: Domain, matrix: np.ndarray) -> np.ndarray:
    """The directions that matter to a matrix, as columns, the weightiest first."""
    if C.HERMITIAN not in domain.constraints:
        vectors, values, _ = np.linalg.svd(matrix, full_matrices=False)
    else:
        values, vectors = np.linalg.eigh(matrix)
        order = np.argsort(-np.abs(values), kind="stable")
        values, vectors = np.abs(values[order]), vectors[:, order]
    return vectors[:, values >= 1e-4 * values[0]]


def _unitary(domains: Domains, floats: Floats) -> Iterator[Floats]:
    """Diagonalise one matrix, and use the freedom left to put the others in echelon form."""
    for pivot in range(MOST_PIVOTS):
        changed = floats
        for size in _sizes(domains):
            columns = [_directions(*member) for member in _members(domains, changed, size)]
            if pivot < len(columns):
                ordered = np.hstack([*columns[pivot:], *columns[:pivot], np.eye(size)])
                changed = _transformed(domains, changed, np.linalg.qr(ordered)[0])
        if changed is not floats:
            yield changed


def _congruent(domains: Domains, floats: Floats) -> Iterator[Floats]:
    """Make the sum of the PSD matrices a multiple of I, and then one of them diagonal."""
    for size in _sizes(domains)[:1]:
        cone = [m for d, m in _members(domains, floats, size) if C.PSD in d.constraints]
        if len(cone) > 1:
            values, vectors = np.linalg.eigh(sum(m / (np.abs(m).max() or 1.0) for m in cone))
            if values[0] > 1e-13 * values[-1]:
                whitened = _transformed(domains, floats, vectors * np.sqrt(values[-1] / values))
                yield from _unitary(domains, whitened)


def _diagonal(domains: Domains, floats: Floats) -> Iterator[Floats]:
    """D X D with D diagonal, such that the diagonal is constant, or else one row is."""
    names = [
        name
        for name, domain in domains.items()
        if C.PSD in domain.constraints and domain.constraints <= _CONICAL
    ]
    if not names:
        return
    size = floats[names[0]].shape[-1]
    names = [name for name in names if floats[name].shape[-1] == size]
    total = np.abs(np.concatenate([floats[name].reshape(-1, size, size) for name in names])).sum(0)
    roots = np.sqrt(total.diagonal())
    central = np.argmax((total / np.outer(roots, roots)).min(axis=1))
    for weights in (roots, total[central]):
        if weights.min() > 0:
            scales = np.outer(weights, weights) / weights.max() ** 2
            yield {**floats, **{name: floats[name] / scales for name in names}}


def _spectrum(domain: Domain, array: np.ndarray) -> np.ndarray:
    """Each matrix replaced by the diagonal matrix of its eigenvalues or singular values."""
    hermitian = C.HERMITIAN in domain.constraints
    values = np.linalg.eigvalsh(array)[..., ::-1] if hermitian else np.linalg.svdvals(array)
    diagonal, places = np.zeros_like(array), np.arange(values.shape[-1])
    diagonal[..., places, places] = values
    return diagonal


def _tensor_factors(size: int) -> list[tuple[int, int]]:
    """Each (a, p) with p prime or 4, for which the space may be ℂᵃ ⊗ ℂᵖ ⊗ the rest."""
    return [
        (before, length)
        for length in (4, 2, 3, 5)
        for before in range(1, size // length + 1)
        if length < size and size % (before * length) == 0
    ]


def _marginal_basis(
    domains: Domains, floats: Floats, size: int, before: int, length: int
) -> np.ndarray:
    """I ⊗ U ⊗ I, where U diagonalises the first variable's marginal on that factor."""
    domain, first = _members(domains, floats, size)[0]
    state = first if C.HERMITIAN in domain.constraints else first @ first.conj().T
    after = size // (before * length)
    marginal = np.einsum("aibajb->ij", state.reshape((before, length, after) * 2))
    local = np.linalg.eigh(marginal)[1][:, ::-1]
    return np.kron(np.kron(np.eye(before), local), np.eye(after))


def _phases(domains: Domains, floats: Floats, size: int) -> np.ndarray:
    """The diagonal unitary that makes real the heaviest first column among the variables."""
    columns = [matrix[:, 0] for _, matrix in _members(domains, floats, size)]
    heaviest = max(columns, key=lambda column: np.abs(column[1:]).sum())
    return np.diag(np.exp(1j * np.angle(heaviest)))
