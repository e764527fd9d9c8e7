"""Whether a quantity still rises beyond its best point: without bound, or towards a limit."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from conjsearch.outcomes import PlainEnum
from conjsearch.sets.base import sets_of
from conjsearch.sets.lattices import Simplest
from conjsearch.sets.rationals import partwise, scaled, to_floats
from conjsearch.sets.snapping import RoundingPlan
from conjsearch.witness.costs import QUICK_BITS
from conjsearch.witness.rays import together_and_alone
from proofs_check.certificate import Certificate
from proofs_check.exact import Point, Verdict, decide
from proofs_check.graph import Program

_NEAR = 1e-6  # relative: so near a boundary, a point has been pressing against it
_END_OF_FLOATS = 1e150  # where the square of a slope overflows
_POWERS = 1, 2, 4, 8  # of 10, by which the steps along a ray change the distance from its anchor
_MOST_ALONE = 4


class Trend(PlainEnum):
    """What exact values at a few more points suggest. It is never proved."""

    UNBOUNDED = "unbounded"
    APPROACHED = "approached"  # it rises towards a limit that no point seems to reach


def trend_at(certificate: Certificate, height: float) -> Trend | None:
    """The certificate is of that height, so the gap of its claim shows the slightest gain."""
    program, point = certificate.statement.program(certificate.cell), certificate.point
    if height > _END_OF_FLOATS:
        return Trend.UNBOUNDED
    if all(domain.is_discrete for domain in program.domains.values()):
        return None
    found = Trend.APPROACHED if _presses_a_strict_assumption(program, point) else None
    for anchors, base in _rays(program, point):
        gaps = [_gap(program, point)]
        for power in _POWERS:
            moved = {
                name: partwise(lambda a, b, s=base**power: a + s * (b - a), anchor, point[name])
                for name, anchor in anchors.items()
            }
            if not (gap := _gap(program, {**point, **moved})) < gaps[-1]:
                break
            gaps.append(gap)
        gains = [before - after for before, after in pairwise(gaps)]
        if len(gains) == len(_POWERS) and gains[-1] >= 0.9 * gains[-2]:
            return Trend.UNBOUNDED
        if gains and gap <= gaps[-1]:  # it never fell
            found = Trend.APPROACHED
    return found


def _gap(program: Program, point: Point) -> float:
    decision = decide(program, point, QUICK_BITS, display_bits=QUICK_BITS)
    is_inside = decision.verdict in (Verdict.VIOLATED, Verdict.HOLDS)
    return decision.gap if is_inside and decision.gap is not None else np.nan


def _presses_a_strict_assumption(program: Program, point: Point) -> bool:
    strict = (each for each in program.assumptions if all(c.strict for c in each.comparisons))
    alone = (replace(program, assumptions=(), claim=each) for each in strict)
    return any(abs(decide(each, point, QUICK_BITS).margin or 1) < _NEAR**2 for each in alone)


def _rays(program: Program, point: Point) -> Iterator[tuple[Point, Fraction]]:
    """Anchors for the variables that move: away from 0, or towards a limit that is left out."""
    sets = {n: s for n, s in sets_of(program.domains).items() if not s.domain.is_discrete}
    floats = {name: to_floats(point[name]) for name in sets}
    cones = [name for name, within in sets.items() if within.is_cone]
    whole = {name: scaled(point[name], Fraction(0)) for name in cones}
    small = {n: abs(floats[n]) < 1e-3 * abs(floats[n]).max(initial=0) for n in cones}
    largest = {
        n: scaled(point[n], small[n].astype(int).astype(object)) for n in cones if small[n].any()
    }
    for anchors in (whole, largest):
        yield from ((some, Fraction(10)) for some in together_and_alone(anchors, _MOST_ALONE))
    limits = {
        n: RoundingPlan.of(s.closure(), floats[n], Simplest(_NEAR)).snap()
        for n, s in sets.items()
        if floats[n].size < 100
    }
    found = {n: limit for n, limit in limits.items() if limit is not None}
    for some in together_and_alone(found, _MOST_ALONE):
        if decide(program, {**point, **some}, QUICK_BITS).verdict is Verdict.OUTSIDE:
            yield some, Fraction(1, 10)
