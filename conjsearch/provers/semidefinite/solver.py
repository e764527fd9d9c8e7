"""Facial reduction: shrink the cone until it has a solution in its interior, and round that."""

from collections.abc import Hashable, Mapping, Sequence
from time import monotonic

import numpy as np
from flint import fmpq

from conjsearch.provers.semidefinite import kernels
from conjsearch.provers.semidefinite.centres import Centre, centre, linear_solution
from conjsearch.provers.semidefinite.faces import Face, whole_cone, without_forced_zeros
from conjsearch.provers.semidefinite.problem import GramBlock, Square
from conjsearch.provers.semidefinite.rounding import Pivots, exact_points, squares
from conjsearch.provers.semidefinite.scaling import ScaledSystem, scaled


def solve(
    blocks: Sequence[GramBlock],
    target: Mapping[Hashable, fmpq],
    deadline: float,
    leading: int = 0,
) -> list[list[Square]] | None:
    """Rational matrices Q >= 0, one for each block, whose entries' vectors sum to `target`.

    An empty target asks for a solution of greatest rank that is not zero. If `leading` is given,
    it must not be zero on the first `leading` blocks.

    None means that none was found before `time.monotonic()` passed `deadline`. It proves nothing.
    """
    count = len(blocks)
    aimed = any(target.values())
    needed = range(count, count + 1) if aimed else range(leading or count)
    if aimed:
        blocks = [*blocks, GramBlock(1, {(0, 0): {key: -c for key, c in target.items()}})]
    face = whole_cone(blocks)
    if any(blocks[block.origin].kernel for block in face):
        face = [
            block.within(kernels.complement(known, exponents))
            if (known := blocks[block.origin].kernel)
            else block
            for block, exponents in zip(face, scaled(face).exponents, strict=True)
        ]
    while monotonic() < deadline:
        face = without_forced_zeros(face)
        if not any(block.origin in needed for block in face):
            return None
        system = scaled(face)
        if max(system.sizes) == 1:
            values = linear_solution(system.matrix, aimed, deadline)
            if values is None:
                return None
            if not (kept := values > 1e-9).all():
                face = [block for block, keep in zip(face, kept, strict=True) if keep]
                continue
            pivots = Pivots(system)
            found: Centre | None = Centre(1.0, list(values[:, None, None]), [])
        else:
            pivots = Pivots(system)
            found = centre(system.matrix[pivots.independent], system.sizes, deadline)
        if found is None:
            return None
        if found.least > 1e-11:
            for point in exact_points(system, pivots, found.primal, deadline):
                point = [value / point[-1] for value in point] if aimed else point
                if result := squares(face, point, [block.size for block in blocks]):
                    return result[:count]
        smaller = _reduced(face, system, found) if found.dual else face
        if smaller == face:
            return None
        face = smaller
    return None


def _reduced(face: Face, system: ScaledSystem, found: Centre) -> Face:
    result = []
    for block, exponents, x, z in zip(
        face, system.exponents, found.primal, found.dual, strict=True
    ):
        values, vectors = np.linalg.eigh(z)
        kernel = vectors.T[(values > 1e-3) & (values > 1e3 * np.diag(vectors.T @ x @ vectors))]
        if len(kernel) == block.size:
            continue
        guesses = (
            guess(kernel, exponents, error)
            for guess in (kernels.by_rounding, kernels.by_lattice)
            for error in (1e-9, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3)
        )
        basis = next(filter(None, guesses), None) if len(kernel) else None
        result.append(block.within(basis) if basis else block)
    return result
