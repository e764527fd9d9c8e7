"""From a positive definite solution in floats to an exact one, as squares."""

from collections import defaultdict
from functools import reduce
from typing import NamedTuple

import numpy as np
from flint import fmpq
from scipy.sparse.linalg import splu

from conjsearch.provers.semidefinite.elimination import Elimination, FaceSystem
from conjsearch.provers.semidefinite.faces import Face, FaceBlock, Sparse, unknowns
from conjsearch.provers.semidefinite.limits import afford
from conjsearch.provers.semidefinite.scaling import (
    least_eigenvalue,
    pack,
    shifts,
    stretches,
    unpack,
)


class FaceSquare(NamedTuple):
    origin: int
    weight: fmpq
    vector: Sparse  # in the caller's coordinates, with no common factor


def rounded(
    face: Face, system: FaceSystem, centre: list[np.ndarray], deadline: float
) -> list[FaceSquare] | None:
    """Round most unknowns, as coarsely as leaves all positive definite, and solve for the rest."""
    centre = unpack(system.projected(pack(centre)), [block.size for block in face])
    if least_eigenvalue(centre) <= 0:
        return None
    tries = (_completed(face, system, centre, system.pivots(thrift), deadline) for thrift in (2, 0))
    return next(filter(None, tries), None)


def _completed(
    face: Face,
    system: FaceSystem,
    centre: list[np.ndarray],
    steps: list[Elimination],
    deadline: float,
) -> list[FaceSquare] | None:
    sizes, matrix, near = [block.size for block in face], system.matrix, pack(centre)
    places = unknowns(face)
    halves = [np.round(np.log2(np.diag(x) / near.max()) / 2).astype(int).tolist() for x in centre]
    finer = np.array([halves[b][i] + halves[b][j] for b, i, j in places])
    grid = stretches(face) * np.exp2(finer)
    pivots = [column for _, columns in steps for column in columns]
    try:
        factors = splu(matrix[:, pivots].tocsc())
    except RuntimeError:  # singular in floats
        return None
    for bits in [*range(12), *range(12, 50, 3)]:
        afford(deadline)
        whole = np.round(near / near.max() / grid * 2**bits)
        trial = whole * grid
        trial[pivots] -= factors.solve(matrix @ trial)
        if least_eigenvalue(unpack(trial, sizes)) < 1e-13 * 2**bits:
            continue
        exponents = (finer + shifts(face)).tolist()
        point = [int(w) * fmpq(2) ** e for w, e in zip(whole, exponents, strict=True)]
        if not system.complete(point, steps):
            return None
        matrices = [[[fmpq()] * size for _ in range(size)] for size in sizes]
        for (b, i, j), value in zip(places, point, strict=True):
            matrices[b][i][j] = value
        parts = [_squares(block, x, deadline) for block, x in zip(face, matrices, strict=True)]
        if all(parts):
            return [square for part in parts for square in part]
    return None


def _squares(block: FaceBlock, upper: list[list[fmpq]], deadline: float) -> list[FaceSquare]:
    """The LDL decomposition. It is empty unless the matrix is positive definite."""
    squares = []
    for k, row in enumerate(upper):
        afford(deadline)
        if row[k] <= 0:
            return []
        vector: dict[int, fmpq] = defaultdict(fmpq)
        support = [i for i in range(k, block.size) if row[i]]
        for place, i in enumerate(support):
            factor = row[i] / row[k]
            for column, value in block.basis[i].items():
                vector[column] += factor * value
            for j in support[place:] if i > k else ():
                upper[i][j] -= factor * row[j]
        unit = reduce(fmpq.gcd, vector.values(), fmpq())
        unit *= 1 if vector[min(i for i in vector if vector[i])] > 0 else -1
        whole = {i: int(value / unit) for i, value in vector.items() if value}
        squares.append(FaceSquare(block.origin, row[k] * unit**2, whole))
    return squares
