"""Small linear programs about the linear conditions of a system."""

import random
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx
from scipy import sparse

from conjsearch.provers.polynomial.graded import terms
from conjsearch.provers.semidefinite.centres import vertex

_POINTS = 8


def without_implied(inequalities: Sequence[fmpq_mpoly]) -> list[fmpq_mpoly]:
    """Less each one that is a positive combination of two others, or of one and a constant."""
    linear = [p for p in inequalities if p.total_degree() == 1]
    if len(linear) > 24 or all(len(p) == 1 for p in linear):
        return list(inequalities)
    one = linear[0].context().constant(1)
    implied = [
        p
        for p in linear
        if any(_is_between(p, a, b) for a, b in combinations([one, *linear], 2) if p not in (a, b))
    ]
    return [p for p in inequalities if p not in implied]


def _is_between(p: fmpq_mpoly, a: fmpq_mpoly, b: fmpq_mpoly) -> bool:
    rows = [terms(each) for each in (a, b, p)]
    echelon, rank = fmpq_mat(
        [[row.get(m, 0) for row in rows] for m in {*rows[0], *rows[1], *rows[2]}]
    ).rref()
    return rank == 2 and echelon[1, 1] == 1 and echelon[0, 2] > 0 and echelon[1, 2] > 0


def inner_points(
    inequalities: Sequence[fmpq_mpoly], equations: Sequence[fmpq_mpoly], ring: fmpq_mpoly_ctx
) -> Iterator[list[fmpq]]:
    """A few rational points, in general position, where these are >= 0 and 0, if all are linear."""
    if any(p.total_degree() > 1 for p in (*inequalities, *equations)):
        return
    count = ring.nvars()

    def row(p: fmpq_mpoly) -> list[fmpq]:
        places = {(*m, 1).index(1): c for m, c in terms(p).items()}
        return [places.get(k, fmpq(0)) for k in range(count + 1)]

    above, level = [*map(row, inequalities)], [*map(row, equations)]
    centre, room = _centre(above, level, count)
    echelon, rank = fmpq_mat(level or [[0]]).rref()
    solved = {next(k for k, c in enumerate(r) if c): r for r in echelon.tolist()[:rank]}
    choices = random.Random(0)
    for turn in range(_POINTS if room > 0 and count not in solved else 0):
        scale = 2**turn * int(np.ceil(4 / room))
        point = [fmpq(round(x * scale) + choices.randint(-turn, turn), scale) for x in centre]
        point[0] = fmpq(0)
        for k, r in solved.items():
            point[k] -= sum(c * x for c, x in zip(r, [*point, 1], strict=True))
        if all(p(*point) >= 0 for p in inequalities):
            yield point


def _centre(above: list, level: list, count: int) -> tuple[Sequence[float], float]:
    """A point, and by how much it meets the inequalities."""
    if not level and all(sum(row) >= 1 for row in above):
        return [1.0] * count, 1.0
    # The unknowns are a multiple of the point, that multiple, and the slack of each inequality.
    rows = np.array(above + level, dtype=float)
    matrix = sparse.csr_array(np.hstack([rows, -np.eye(len(rows), len(above))]))
    costs = np.r_[np.zeros(count), np.ones(1 + len(above))]
    found = vertex(matrix, np.where(costs, 1, -np.inf), costs, np.inf)
    return ([], 0.0) if found is None else (found[:count] / found[count], 1 / found[count])
