"""Changes of basis that bring zeros or balance. Each is a guess at a symmetry, and is checked."""

import itertools
from collections.abc import Iterator

import numpy as np

from conjsearch.chunks import Floats
from conjsearch.sets.base import Sets
from conjsearch.sets.floats import NOISE, adjoint, largest, without_tiny
from conjsearch.witness.trials import Trials, View

_FACTOR_LENGTHS = (4, 2, 3, 5)  # each p for which the space may be ℂᵃ ⊗ ℂᵖ ⊗ the rest
MOST_PIVOTS = 4
LONGEST_BASIS = 300  # a basis of a long vector's space would fill the memory


def rebased(trials: Trials, view: View) -> Iterator[View]:
    """The same counterexample in other bases."""
    for guesses in (diagonalised, _congruent, _diagonal):
        for floats in guesses(trials.sets, view.floats):
            changed = trials.probe(floats)
            if changed.rivals(view):
                yield changed
            elif guesses is not diagonalised:
                break


def settled(trials: Trials, view: View) -> View:
    """Apply, one upon another, the changes that act on one variable or one tensor factor."""
    sets = trials.sets
    for name, within in _rotating(sets).items():
        if len(within.shape) == 2 and (len(sets) > 1 or within.domain.count):
            view = trials.better_of(view, {name: _spectrum(view.floats[name])})
    for size, length in itertools.product(_sizes(sets), _FACTOR_LENGTHS):
        for before in range(1, size // length + 1):
            if length < size and size % (before * length) == 0:
                local = _marginal_basis(_members(sets, view.floats, size)[0], before, length)
                view = trials.better_of(view, _transformed(sets, view.floats, local))
    if any(within.complex for within in sets.values()):
        view = trials.better_of(view, {name: array.real for name, array in view.floats.items()})
    return view


def _rotating(sets: Sets) -> Sets:
    return {name: within for name, within in sets.items() if within.rotates and within.shape}


def _is_hermitian(array: np.ndarray) -> bool:
    square = array.shape[-1] == array.shape[-2]
    return square and np.abs(array - adjoint(array)).max() <= 1e-9 * np.abs(array).max()


def _sizes(sets: Sets) -> list[int]:
    sizes = {n for within in _rotating(sets).values() for n in within.shape[-2:]}
    return sorted((n for n in sizes if 1 < n <= LONGEST_BASIS), reverse=True)


def _members(sets: Sets, floats: Floats, size: int) -> list[np.ndarray]:
    """Each matrix, or vector as a column, that a basis of this size acts on from the left."""
    members = []
    for name, within in _rotating(sets).items():
        shape = (*within.shape[-2:], 1)[:2]
        if size in shape:
            matrices = floats[name].reshape(-1, *shape)
            members += [m if shape[0] == size else adjoint(m) for m in matrices]
    return members


def _transformed(sets: Sets, floats: Floats, basis: np.ndarray) -> Floats:
    """Bᴴ X B for a matrix and Bᴴ x for a vector, along every axis as long as the basis."""
    result = dict(floats)
    for name, within in _rotating(sets).items():
        array, shape = floats[name], within.shape[-2:]
        if shape[-1] == len(basis):
            array = array @ (basis if len(shape) == 2 else basis.conj())
        if len(shape) == 2 and shape[0] == len(basis):
            array = adjoint(basis) @ array
        result[name] = within.normalise(without_tiny(array, NOISE))
    return result


def _directions(matrix: np.ndarray) -> np.ndarray:
    """The directions that matter to a matrix, as columns, the weightiest first."""
    vectors, values, _ = np.linalg.svd(matrix, full_matrices=False, hermitian=_is_hermitian(matrix))
    return vectors[:, values >= 1e-4 * values[0]]


def diagonalised(sets: Sets, floats: Floats) -> Iterator[Floats]:
    """Diagonalise one matrix, and use the freedom left to put the others in echelon form."""
    for pivot in range(MOST_PIVOTS):
        changed = floats
        for size in _sizes(sets):
            columns = [_directions(member) for member in _members(sets, changed, size)]
            if pivot < len(columns):
                ordered = np.hstack([*columns[pivot:], *columns[:pivot], np.eye(size)])
                changed = _transformed(sets, changed, np.linalg.qr(ordered)[0])
        if changed is not floats:
            yield changed


def _congruent(sets: Sets, floats: Floats) -> Iterator[Floats]:
    """Make the sum of the matrices F Fᴴ a multiple of I, and then one of them diagonal."""
    for size in _sizes(sets)[:1]:
        cone = _members({name: s for name, s in sets.items() if s.has_factor}, floats, size)
        if len(cone) > 1:
            values, vectors = np.linalg.eigh(sum(m / largest(m) for m in cone))
            if values[0] > 1e-13 * values[-1]:
                whitened = _transformed(sets, floats, vectors * np.sqrt(values[-1] / values))
                yield from diagonalised(sets, whitened)


def _diagonal(sets: Sets, floats: Floats) -> Iterator[Floats]:
    """D X D with D diagonal, such that the diagonal is constant, or else one row is."""
    names = [name for name, within in sets.items() if within.has_factor and within.is_cone]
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


def _spectrum(array: np.ndarray) -> np.ndarray:
    """Each matrix replaced by the diagonal matrix of its eigenvalues or singular values."""
    hermitian = _is_hermitian(array)
    values = np.linalg.eigvalsh(array)[..., ::-1] if hermitian else np.linalg.svdvals(array)
    diagonal, places = np.zeros_like(array), np.arange(values.shape[-1])
    diagonal[..., places, places] = values
    return diagonal


def _marginal_basis(matrix: np.ndarray, before: int, length: int) -> np.ndarray:
    """I ⊗ U ⊗ I, where U diagonalises the matrix's marginal on a tensor factor of this length."""
    state = matrix if _is_hermitian(matrix) else matrix @ adjoint(matrix)
    after = len(state) // (before * length)
    marginal = np.einsum("aibajb->ij", state.reshape((before, length, after) * 2))
    local = np.linalg.eigh(marginal)[1][:, ::-1]
    return np.kron(np.kron(np.eye(before), local), np.eye(after))
