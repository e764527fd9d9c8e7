"""Changes of basis by LLL, which bring a rational face into line with the coordinates.

Let X be nearly a solution of greatest rank, and measure whole vectors by v^T X^-1 v. Those in the
range of a rational solution stay short as X improves, and all others grow without bound, whether
the zeros that cause the kernel are rational or not. So a reduced basis starts with a basis of the
face, and a jump in its lengths shows where that ends. In the new basis X is nearly diagonal, and
is rescaled to the identity: the next solution in floats adds its digits to those already won.
"""

from collections.abc import Sequence
from math import log2

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from conjsearch.provers.semidefinite.faces import FaceBlock, Sparse
from conjsearch.provers.semidefinite.limits import afford
from conjsearch.provers.semidefinite.scaling import leading_digits, whole_numbers


def _sparse(row: Sequence[int]) -> Sparse:
    return {i: int(value) for i, value in enumerate(row) if value}


def without_kernel(
    block: FaceBlock, kernel: Sequence[Sequence[int | fmpq]], deadline: float
) -> FaceBlock:
    """The face on which the caller's vectors are in the kernel, with a basis of short vectors."""
    if not kernel:
        return block
    known = [[sum(v[i] * c for i, c in column.items()) for column in block.basis] for v in kernel]
    echelon, rank = fmpq_mat(known).rref()
    if not rank:
        return block
    columns = fmpq_mat(echelon.tolist()[:rank]).numer_denom()[0].transpose().tolist()
    size, large = block.size, 2**30
    vectors: list[Sparse] = []
    while len(vectors) < size - rank:
        afford(deadline)
        lattice = [
            [int(i == j) for j in range(size)] + [large * v for v in columns[i]]
            for i in range(size)
        ]
        vectors = [_sparse(row) for row in fmpz_mat(lattice).lll().tolist() if not any(row[size:])]
        large *= large
    lengths = [log2(sum(c * c for c in v.values())) / 2 for v in vectors]
    return block.within(vectors, [block.unit - round(length) for length in lengths])


def magnified(
    block: FaceBlock, near: np.ndarray, jump: int, is_needed: bool
) -> tuple[FaceBlock, np.ndarray]:
    """The block in a basis that suits `near`, and a guess at X on the vectors before the jump."""
    values, vectors = np.linalg.eigh(near)
    if values[0] > 0.05:
        return block, near
    # Large eigenvalues count alike, which keeps the basis sparse.
    metric = vectors * np.sqrt(1 + 1 / values.clip(1e-13)) @ vectors.T
    top = max(block.exponents) + 45
    lattice = whole_numbers(metric, [top - e for e in block.exponents]).transpose()
    reduced, change = lattice.lll(transform=True)
    floats, bits = leading_digits(reduced)
    lengths = np.round(np.log2(np.linalg.norm(floats, axis=1))).astype(int)
    heights = bits - top + np.log2(abs(np.diag(np.linalg.qr(floats.T, mode="r"))))
    # A vector of the face may be long too, but it has stopped growing.
    growth = np.sort(heights) + np.sort(block.exponents)[::-1]
    # The first has only the block's unit to be compared with, which is rough.
    before = [(15 if is_needed else 4) - block.unit, *np.maximum.accumulate(heights)]
    ranks = (
        k
        for k in range(block.size)
        if heights[k:].min() > before[k] + jump and growth[k:].min() > 1.5
    )
    inverse = (np.linalg.inv(floats) * np.exp2(lengths))[:, : next(ranks, block.size)]
    basis = [_sparse(row) for row in change.tolist()]
    guess = inverse.T @ metric @ near @ metric @ inverse
    return block.within(basis, (top - bits - lengths).tolist()), guess
