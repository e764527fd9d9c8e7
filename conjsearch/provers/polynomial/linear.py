"""Small linear programs about the linear conditions of a system."""

import random
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx

from conjsearch.provers.polynomial.graded import terms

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
    """A point, and by how much it meets the inequalities, up to 1."""
    if not level and all(sum(row) >= 1 for row in above):
        return [1.0] * count, 1.0
    import highspy

    program = highspy.Highs()
    program.silent()
    program.setOptionValue("threads", 1)
    x = program.addVariables(count, lb=-highspy.kHighsInf)
    room = program.addVariable(lb=-highspy.kHighsInf, ub=1)
    for rows, is_level in (above, False), (level, True):
        for row in rows:
            value = sum(float(c) * x[k] for k, c in enumerate(row[:-1]) if c) + float(row[-1])
            program.addConstr(value == 0 if is_level else value >= room)
    program.maximize(room)
    if program.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return [], 0.0
    return program.vals(x).tolist(), program.val(room)
