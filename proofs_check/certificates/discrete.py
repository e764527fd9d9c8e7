"""Graphs, permutations and signs, written shortly."""

import textwrap
from math import prod

import numpy as np

from proofs_check.domains import C, Domain
from proofs_check.exact.values import Exact

_MOST_LISTED = 500  # edges, or entries of a row


def edges_of(matrix: np.ndarray) -> list[list[int]]:
    return np.argwhere(np.triu(matrix == 1)).tolist()


def format_shortly(name: str, domain: Domain, exact: Exact) -> str:
    """Nothing unless the text says all that the array does, which may lie outside its domain."""
    a, has, n = exact.re, domain.constraints.__contains__, (0, *exact.shape)[-1]
    if exact.im is not None or not domain.member_shape or n > _MOST_LISTED:
        return ""
    if stack := a.shape[: -min(len(domain.member_shape), 2)]:
        if prod(stack) > 100:
            return ""
        members = [format_shortly(f"{name}[{i}]", domain, Exact(x)) for i, x in enumerate(a)]
        return "\n".join(members) if all(members) else ""
    if has(C.SIGNS) and (abs(a) == 1).all() and a.size <= 20 * _MOST_LISTED:
        rows = map("".join, np.where(np.atleast_2d(a) == 1, "+", "-"))
        return (lead := f"{name} = the signs ") + f"\n{' ' * len(lead)}".join(rows)
    if has(C.UNIT_LINE_SUMS) and (a == np.eye(n)[images := a.argmax(1)]).all():
        text = f"{name} = eye({n})[{images.tolist()}]"
    elif has(C.ZERO_DIAGONAL) and (a == (upper := np.triu(a == 1, 1)) | upper.T).all():
        if len(edges := edges_of(a)) > _MOST_LISTED:
            return ""
        listed = f"the edges {' '.join(f'{u}-{v}' for u, v in edges)}" if edges else "no edge"
        text = f"{name} = the graph on the vertices 0 to {n - 1} with {listed}"
    else:
        return ""
    return textwrap.fill(text, 86, subsequent_indent="    ", break_on_hyphens=False)
