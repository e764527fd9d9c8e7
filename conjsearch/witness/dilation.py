"""A sparse stand-in for an isometry that is too large to make exact with any accuracy."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from conjsearch.witness.arrays import Floats
from proofs_check.domains import Constraint
from proofs_check.graph import Op, Program

MOST_LINES = 20  # rows, and columns, that keep their entries


def dilated(program: Program, floats: Floats) -> Iterator[Floats]:
    """Keep the block whose entries the statement names, and then that block at full strength."""
    named = {}
    for name, domain in program.domains.items():
        large = len(domain.shape) == 2 and min(domain.shape) > 2 * MOST_LINES
        if large and Constraint.ORTHONORMAL_COLUMNS in domain.constraints:
            weights = np.zeros(domain.shape)
            for node in program.nodes:
                if node.op is Op.TAKE and node.args[0] is program.bindings[name]:
                    weights.flat[list(node.attrs)] = 1
            if weights.any():
                named[name] = weights * (1 + np.abs(floats[name]))
    for stretch in (False, True) if named else ():
        yield {**floats, **{n: _dilation(floats[n], w, stretch) for n, w in named.items()}}


def _dilation(matrix: np.ndarray, weights: np.ndarray, stretch: bool) -> np.ndarray:
    """An isometry with the weightiest block of `matrix`, and away from it the identity."""
    rows, columns = (np.argsort(-weights.max(axis=axis), kind="stable") for axis in (1, 0))
    height, width = (min(MOST_LINES, weights.any(axis=axis).sum()) for axis in (1, 0))
    block = matrix[np.ix_(rows[:height], columns[:width])]
    if stretch:
        block = block / (np.linalg.norm(block, 2) or 1.0)
    values, vectors = np.linalg.eigh(np.eye(width) - block.conj().T @ block)
    rest = np.sqrt(np.maximum(values, 0))[:, None] * vectors.conj().T
    first = np.vstack([block, rest])
    ordered = np.eye(*matrix.shape, dtype=matrix.dtype)
    others = np.linalg.qr(first, "complete")[0][:, width:]
    ordered[: len(first), : len(first)] = np.hstack([first, others])
    result = ordered[np.ix_(np.argsort(rows), np.argsort(columns))]
    if len(rows) == len(columns) and (np.linalg.det(result) / np.linalg.det(matrix)).real < 0:
        result[:, columns[-1]] *= -1
    return result
