"""Solutions with few squares, each of a vector chosen beforehand: a linear program."""

from itertools import combinations
from math import gcd, log2

import numpy as np

from conjsearch.provers.semidefinite.centres import vertex
from conjsearch.provers.semidefinite.elimination import FaceSystem
from conjsearch.provers.semidefinite.faces import Face, FaceBlock, Sparse, equations
from conjsearch.provers.semidefinite.rounding import FaceSquare, rounded
from conjsearch.provers.semidefinite.scaling import in_floats

_MOST_UNKNOWNS = 400


def from_rays(rays: Face, weights: np.ndarray, deadline: float) -> list[FaceSquare] | None:
    """An exact solution on the blocks, all of size 1, that have weight."""
    used = np.flatnonzero(weights > min(1e-13 * weights.max(), 0.5))  # the needed have 1 or more
    face = [rays[k] for k in used]
    return rounded(face, FaceSystem(face, deadline), list(weights[used, None, None]), deadline)


def lightest(rays: Face, needed: list[bool], deadline: float) -> np.ndarray | None:
    """Weights of a vertex that uses the needed rays, and of the others prefers simple vectors."""
    costs = np.array([_length(ray.basis[0]) for ray in rays])
    return vertex(in_floats(rays, equations(rays)), np.array(needed, float), costs, deadline)


def _length(vector: Sparse) -> float:
    return sum(2 + log2(abs(value)) for value in vector.values())


def simple_squares(
    face: Face, centre: list[np.ndarray], needed: range, deadline: float
) -> list[FaceSquare] | None:
    """A solution that may be shorter to print. The needed blocks keep their rank."""
    if sum(block.size * (block.size + 1) // 2 for block in face) > _MOST_UNKNOWNS:
        return None
    rays, kept = [], []
    for block, matrix in zip(face, centre, strict=True):
        for k, vector in enumerate(_simple_vectors(block, matrix)):
            exponent = min(block.exponents[i] - abs(c).bit_length() + 1 for i, c in vector)
            rays.append(block.within([dict(vector)], [exponent]))
            kept.append(block.origin in needed and k < block.size)
    weights = lightest(rays, kept, deadline)
    return None if weights is None else from_rays(rays, weights, deadline)


def _simple_vectors(block: FaceBlock, matrix: np.ndarray) -> list[tuple[tuple[int, int], ...]]:
    """The basis, its sums and differences, and coarse roundings of the matrix's own squares."""
    vectors = [{i: 1} for i in range(block.size)]
    vectors += [{i: 1, j: c} for i, j in combinations(range(block.size), 2) for c in (1, -1)]
    scales = np.exp2(np.array(block.exponents) - max(block.exponents))
    columns = np.hstack([matrix, np.linalg.cholesky(matrix), np.linalg.eigh(matrix)[1]])
    for column in columns.T * scales:
        for height in (1, 2, 3, 4, 6, 12):
            whole = [round(value) for value in column * height / max(column, key=abs)]
            vectors.append({i: c // gcd(*whole) for i, c in enumerate(whole) if c})
    return list(dict.fromkeys(tuple(vector.items()) for vector in vectors))
