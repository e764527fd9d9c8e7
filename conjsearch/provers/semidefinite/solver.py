"""Facial reduction: shrink the cone until it has a solution in its interior, and round that."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import reduce

import numpy as np
from flint import fmpq

from conjsearch.blas import one_blas_thread
from conjsearch.provers.semidefinite.centres import afford_centre, centre
from conjsearch.provers.semidefinite.elimination import FaceSystem
from conjsearch.provers.semidefinite.faces import Face, whole_cone, without_forced_zeros
from conjsearch.provers.semidefinite.lattices import magnified, without_kernel
from conjsearch.provers.semidefinite.limits import Unaffordable, afford
from conjsearch.provers.semidefinite.problem import GramBlock, Square
from conjsearch.provers.semidefinite.rounding import FaceSquare, rounded
from conjsearch.provers.semidefinite.scaling import balanced
from conjsearch.provers.semidefinite.vertices import from_rays, lightest, simple_squares

# How many bits longer than the rest some vectors must be, to be taken for a kernel. If that leaves
# no solution, their eigenvalues may have been merely small, and the next is tried.
_JUMPS = (4, 16, 60)
_MOST_ROUNDS = 25


def solve(
    blocks: Sequence[GramBlock],
    target: Mapping[Hashable, fmpq],
    deadline: float,
    leading: int = 0,
) -> list[list[Square]] | None:
    """Rational matrices Q >= 0, one for each block, whose entries' vectors sum to `target`.

    An empty target asks for a solution that is not zero, and of greatest rank as far as floats
    can tell. If `leading` is given, that is asked only of the first `leading` blocks, and the
    others may get fewer squares.

    None means that none was found, or that the search would take more than 3 GB or last until
    `time.monotonic()` passed `deadline`. It proves nothing.
    """
    count, is_aimed = len(blocks), any(target.values())
    needed = range(count, count + 1) if is_aimed else range(leading or count)
    if is_aimed:
        blocks = [*blocks, GramBlock(1, {(0, 0): {key: -c for key, c in target.items()}})]
    try:
        with one_blas_thread():
            found = _search(blocks, needed, deadline)
    except Unaffordable:
        return None
    if not found:
        return None
    unit = found[-1].weight if is_aimed else _best_unit(found)
    result: list[list[Square]] = [[] for _ in blocks]
    for origin, weight, vector in found:
        entries = [fmpq(vector.get(i, 0)) for i in range(blocks[origin].size)]
        result[origin].append(Square(weight / unit, entries))
    return result[:count]


def _search(blocks: Sequence[GramBlock], needed: range, deadline: float) -> list[FaceSquare] | None:
    face = without_forced_zeros(whole_cone(blocks))
    if not any(block.origin in needed for block in face):
        return None
    afford_centre([max(b.size - len(blocks[b.origin].kernel), 0) for b in face], deadline)
    face = [
        without_kernel(block, blocks[block.origin].kernel, deadline) for block in balanced(face)
    ]
    face = [block for block in face if block.size]
    is_needed = [block.origin in needed for block in face]
    if sum(is_needed) == 1 and all(block.size == 1 for block in face):
        weights = lightest(face, is_needed, deadline)
        if weights is None:
            return None
        if found := from_rays(face, weights, deadline):
            return found
    found, face = _descend(face, needed, _JUMPS[0], range(_MOST_ROUNDS), deadline)
    # More often, all solutions are irrational. So second thoughts get few rounds, unless cheap.
    rounds = iter(range(5 + 500 // sum((block.size**2 for block in face), start=1)))
    for jump in _JUMPS[1:]:
        if not found:
            found, face = _descend(face, needed, jump, rounds, deadline)
    return found


def _descend(
    face: Face, needed: range, jump: int, rounds: Iterable[int], deadline: float
) -> tuple[list[FaceSquare] | None, Face]:
    """A solution, or else the face as it was before the first guess at a kernel, if any."""
    sure: Face = []
    guesses: list[np.ndarray] = []
    for _ in rounds:
        face = without_forced_zeros(face)
        if not any(block.origin in needed for block in face):
            break
        sizes = [block.size for block in face]
        afford_centre(sizes, deadline)
        system = FaceSystem(face, deadline)
        if [len(guess) for guess in guesses] != sizes:
            guesses = [np.eye(size) for size in sizes]
        point = centre(system, guesses, deadline)
        if point is None:
            break
        if point.least > 1e-7 and (found := rounded(face, system, point.matrices, deadline)):
            with suppress(Unaffordable):
                simpler = simple_squares(face, point.matrices, needed, deadline)
                found = min(found, simpler or found, key=_printed_length)
            return found, []
        closer, smaller, guesses = [], [], []
        for block, matrix in zip(face, point.matrices, strict=True):
            afford(deadline)
            block, guess = magnified(block, matrix, jump, block.origin in needed)
            closer.append(block)
            smaller.append(block.keeping(range(len(guess))))
            guesses += [guess] if len(guess) else []
        if smaller == face:
            break
        if not sure and smaller != closer:
            sure = closer
        face = smaller
    return None, sure


def _printed_length(squares: list[FaceSquare], unit: fmpq | None = None) -> int:
    """In bits, where a number counts for a few more."""
    unit = unit or _best_unit(squares)
    numbers = [fmpq(n) for s in squares for n in (s.weight / unit, *s.vector.values())]
    return sum(8 + n.p.bit_length() + n.q.bit_length() for n in numbers)


def _best_unit(squares: list[FaceSquare]) -> fmpq:
    """What to divide the weights by. Whole weights are best unless their denominators differ."""
    units = reduce(fmpq.gcd, (square.weight for square in squares)), squares[0].weight
    return min(units, key=lambda unit: _printed_length(squares, unit))
