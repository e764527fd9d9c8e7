"""From a point to a certificate that a value is reached. A height is a value times `Aim.sign`."""

import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

import numpy as np
from flint import arb

from conjsearch.chunks import Floats
from conjsearch.floats.structure import live_nodes, searched_optima
from conjsearch.outcomes import Status
from conjsearch.sets.base import sets_of
from conjsearch.sets.snapping import Plans, snap_point
from conjsearch.statements.quantities import Quantity
from conjsearch.stopping import Stop
from conjsearch.witness import guesses
from conjsearch.witness.costs import QUICK_BITS, check_cost
from conjsearch.witness.documents import fits_a_file, is_accepted
from conjsearch.witness.examination import Examiner
from conjsearch.witness.order import complexity, fingerprint
from proofs_check.certificate import Certificate, from_document
from proofs_check.exact import Decision, Point, Verdict, decide, precision
from proofs_check.graph import Program
from proofs_check.language import Cell, Statement

SAME = 2e-14  # heights that differ by less than this share are as good as each other
_SIMPLE_SECONDS = 0.03  # estimated, for the simple points near one candidate
# Where no rounding meets the assumptions, what may be given up for an exact point that does.
_CONCESSIONS = (SAME, 1e-12, 1e-9, 1e-5)
_NEAR_0 = 1e-3  # a smaller height is no measure of that


class Reached(NamedTuple):
    """A certificate, with the greatest float that its claim shows the height to be at least."""

    height: float
    certificate: Certificate


def is_higher(height: float, other: float) -> bool:
    return height - other > SAME * abs(height)


def float_below(number: Fraction) -> float:
    """The greatest that is at most the number, both as it is and as Python prints it."""
    value = float(max(min(number, Fraction(sys.float_info.max)), Fraction(-sys.float_info.max)))
    while math.isfinite(value) and max(Fraction(value), Fraction(repr(value))) > number:
        value = math.nextafter(value, -math.inf)
    return value


class Reacher:
    """For one cell."""

    def __init__(self, quantity: Quantity, cell: Cell, stop: Stop = lambda: False) -> None:
        self._quantity, self._cell, self._stop = quantity, cell, stop
        self._program = quantity.program(cell)
        self._sets = sets_of(self._program.domains)
        self._inner = None
        if searched_optima(live_nodes(self._program)):
            from conjsearch.witness.inner_points import InnerSearch

            self._inner = InnerSearch(self._program)

    def estimate(self, floats: Floats) -> float:
        """The height at the nearest exact point, whether or not that meets the assumptions."""
        if not all(np.isfinite(array).all() for array in floats.values()):
            return -math.inf
        unassuming = replace(self._program, assumptions=())
        points = self._points(plans for plans, _ in guesses.full(self._sets, floats))
        gaps = (_decided(unassuming, point).gap for point in points)
        return min(-next((gap for gap in gaps if gap is not None), math.inf), sys.float_info.max)

    def near(self, floats: Floats, estimate: float) -> Reached | None:
        """The best that the roundings of a point reach, and of those the simplest."""
        affordable = int(_SIMPLE_SECONDS / check_cost(self._program))
        plans = [plans for plans, _ in guesses.full(self._sets, floats)]
        if not all(within.domain.is_discrete for within in self._sets.values()):
            plans += islice(guesses.simple(self._sets, floats), affordable)
        valid = [
            (h, point) for point in self._points(plans) if (h := self.height(point)) is not None
        ]
        best = None
        if valid:
            _, point = min(valid, key=lambda pair: (-pair[0], complexity(pair[1])))
            best = self.at(Certificate(self._quantity, self._cell, point))
        for concession in _CONCESSIONS:
            bar = estimate - concession * (abs(estimate) + _NEAR_0 * (concession > SAME))
            if self._stop() or not math.isfinite(bar) or (best and best.height >= bar):
                break
            statement = self._short_of(Decimal(repr(bar)))
            examiner = Examiner(statement, statement.cells[0], self._stop, simplify=False)
            status, document, _ = examiner.examine(floats)
            if status is Status.CERTIFIED:
                return self.at(from_document(document)) or best
        return best

    def height(self, point: Point) -> float | None:
        """None unless the point is proved to meet every hypothesis."""
        decision = _decided(self._program, point)
        is_inside = decision.verdict in (Verdict.VIOLATED, Verdict.HOLDS)
        return -decision.gap if is_inside and decision.gap is not None else None

    def at(self, witness: Certificate) -> Reached | None:
        """The most that a point or a box is proved to reach. Its own statement plays no part."""
        rough = witness.decide_in(self._program, QUICK_BITS, display_bits=QUICK_BITS).gap
        if rough is None or rough == math.inf:
            return None
        # Beside a number so near it, the checker gives the side with all the digits that it has.
        near = self._claim(Decimal(repr(min(-rough, sys.float_info.max))), witness)
        least, most = self._enclosure(near.decide(QUICK_BITS, display_bits=QUICK_BITS))
        # The first may be met exactly, though no enclosure shows that. The last is for a side that
        # lies between a float and the decimal that stands for it.
        low = float_below(least)
        for height in dict.fromkeys([float_below(most), low, math.nextafter(low, -math.inf)]):
            if math.isfinite(height):
                claim = self._claim(_decimal_above(height), witness)
                if fits_a_file(document := claim.document) and is_accepted(document):
                    return Reached(height, claim)
        return None

    def shrunk(self, reached: Reached) -> Reached:
        """At a simpler point, if one loses nothing."""
        from conjsearch.witness.shrinking import shrink

        if type(old := reached.certificate) is not Certificate:  # a box is as simple as it gets
            return reached
        where = old.statement, old.cell
        _, point = shrink(*where, old.point, old.decide(), (), self._stop, move=False)
        simpler = point is not old.point and self.at(replace(old, point=point))
        return simpler if simpler and simpler.height >= reached.height else reached

    def _short_of(self, height: Decimal) -> Statement:
        value = height if self._quantity.aim.sign > 0 else height.copy_negate()
        return self._quantity.short_of(self._cell, f"{value:g}" if value else "0")

    def _claim(self, height: Decimal, witness: Certificate) -> Certificate:
        statement = self._short_of(height)
        return replace(witness, statement=statement, cell=statement.cells[0])

    def _enclosure(self, decision: Decision) -> tuple[Fraction, Fraction]:
        """Of the height."""
        sign = self._quantity.aim.sign
        side = (decision.smaller if sign > 0 else decision.larger) or "nan"
        if side.lstrip("-").replace("/", "").isdigit():
            return sign * Fraction(side), sign * Fraction(side)
        with precision(QUICK_BITS):
            ball = sign * arb(side)
            return _fraction(ball.lower()), _fraction(ball.upper())

    def _points(self, guessed: Iterable[Plans]) -> Iterator[Point]:
        seen: set[object] = set()
        for plans in guessed:
            if seen and self._stop():
                return
            if (point := snap_point(plans)) is not None and (key := fingerprint(point)) not in seen:
                seen.add(key)
                yield self._inner.improved(point) if self._inner else point


def _decided(program: Program, point: Point) -> Decision:
    return decide(program, point, QUICK_BITS, display_bits=QUICK_BITS // 2)


def _fraction(number: arb) -> Fraction:
    """Far outside the range of floats, only its sign and side are kept."""
    mantissa, exponent = map(int, number.mid().man_exp()) if number.is_finite() else (-1, 2000)
    return mantissa * Fraction(2) ** max(-2000, min(exponent, 2000))


def _decimal_above(height: float) -> Decimal:
    """A short one that is at least the float, and so near that it reads back as that float."""
    if Decimal(repr(height)) >= Decimal(height):
        return Decimal(repr(height).removesuffix(".0"))
    return Context(prec=19, rounding=ROUND_CEILING).create_decimal(Decimal(height))
