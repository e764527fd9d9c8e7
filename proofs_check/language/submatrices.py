"""The facts of entries that are selected from a matrix, or from a stack of them."""

from typing import Any

import numpy as np

from proofs_check.graph import Node


def facts_of(node: Node, arg: Node) -> dict[str, Any]:
    matrix, row, column = np.unravel_index(
        np.reshape(node.attrs, node.shape), (np.prod(arg.shape[:-2], dtype=int), *arg.shape[-2:])
    )
    facts, known = arg.facts, dict[str, Any]()
    if (row == column).all():
        known = {"real": facts.hermitian, "nonnegative": facts.psd or facts.unit_diagonal}
    if len(node.shape) >= 2 and (
        (matrix == matrix[..., :1, :1]).all()
        and (row == row[..., :1]).all()
        and (column == column[..., :1, :]).all()
    ):
        known["rank"] = arg.rank_bound  # a submatrix
        if np.array_equal(row[..., 0], column[..., 0, :]):
            # A principal one.
            known |= {name: getattr(facts, name) for name in ("hermitian", "psd", "unit_diagonal")}
    return known
