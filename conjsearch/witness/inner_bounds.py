"""A certificate for a violation that needs a bound on an inner optimum, which the provers give."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, combinations, count, islice
from typing import Any
from weakref import WeakKeyDictionary

from flint import arb

from conjsearch.chunks import Floats
from conjsearch.floats.structure import live_nodes, searched_optima
from conjsearch.provers.inner_bounds import first_proved
from conjsearch.sets.base import sets_of
from conjsearch.sets.lattices import Simplest
from conjsearch.sets.rationals import to_floats
from conjsearch.sets.snapping import faithful_plans, snap_point
from conjsearch.stopping import Stopped
from conjsearch.witness import guesses
from conjsearch.witness.costs import QUICK_BITS
from conjsearch.witness.documents import fits_a_file, is_accepted
from conjsearch.witness.inner_points import InnerSearch
from conjsearch.witness.order import complexity, fingerprint
from proofs_check.certificates.bounded import BoundedCertificate, estimates
from proofs_check.exact import Point, Verdict, decide, precision
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.values import Value
from proofs_check.exact.work import Exhausted, Undefined, Work
from proofs_check.graph import Node, ancestors
from proofs_check.language import Cell, Statement

SECONDS = 4.0  # that the provers have for one candidate
_MOST_POINTS, _MOST_OFFERS, _MOST_SUBSETS = 40, 3, 15
# Room for a bound, as a share of the optimum: 2 ** -_CLEAR is clear, and 2 ** -_FAINT is the least.
_CLEAR, _FAINT = 7, 30
_SCALES = 1, 0.5, 2, 0.9, 1.1  # a descent ends on the edge of an assumption, where there is no room
_calls = WeakKeyDictionary[Node, Iterator[int]]()  # by a program's first optimum


def with_proved_bounds(
    statement: Statement, cell: Cell, floats: Floats, stop: Callable[[], bool]
) -> dict[str, Any] | None:
    """A certificate's document, for a point near a candidate that seems to refute the claim."""
    optima = searched_optima(live_nodes(statement.program(cell)))
    # Where the provers keep failing, they must leave the hunt its time.
    if next(_calls.setdefault(optima[0], count(1))).bit_count() > 1:
        return None
    offers = Bounder(statement, cell, stop).offers(floats)
    document = first_proved(offers, SECONDS, stop) if offers else None
    return document if document and fits_a_file(document) and is_accepted(document) else None


class Bounder:
    """Chooses points of one cell, with bounds that would refute the claim if they were proved."""

    def __init__(self, statement: Statement, cell: Cell, stop: Callable[[], bool]) -> None:
        self._statement, self._cell, self._stop = statement, cell, stop
        self._program = program = statement.program(cell)
        self._sets, self._inner = sets_of(program.domains), InnerSearch(program)
        searched = searched_optima(live_nodes(program))
        self._optima = {name: x for name, x in estimates(program).items() if x in searched}
        self._own = {name for x in searched for name, _, _ in x.attrs[0].variables}
        nested = ancestors([x.args[0] for x in searched])
        outermost = tuple(name for name, x in self._optima.items() if x not in nested)
        # The signs at a point decide which of them need a bound.
        some = (s for k in range(len(searched)) for s in combinations(self._optima, k + 1))
        self._subsets = [*dict.fromkeys([*islice(some, _MOST_SUBSETS), outermost])]

    def offers(self, floats: Floats) -> list[BoundedCertificate]:
        """The simplest with clear room, and then those with the most."""
        found: list[tuple[int, BoundedCertificate]] = []
        for point in self._points(floats):
            found += self._offer(self._inner.improved(point))
            if sum(depth <= _CLEAR for depth, _ in found) == _MOST_OFFERS:
                break
        found.sort(key=lambda pair: max(pair[0], _CLEAR))
        return [self._tidied(offer) for _, offer in found[:_MOST_OFFERS]]

    def _points(self, floats: Floats) -> list[Point]:
        """Roundings, the simplest first."""
        sets, outer = self._sets, [name for name in floats if name not in self._own]
        moving = {name for name in outer if not sets[name].domain.is_discrete}
        scaled = [{k: x * s if k in moving else x for k, x in floats.items()} for s in _SCALES]
        plans = chain(
            guesses.short(self._program, floats),
            (guesses.few_digits(sets, near, digits) for near in scaled for digits in (0, 1, 2)),
            islice(guesses.simple(sets, floats), _MOST_POINTS // 4),
            [faithful_plans(sets, floats)],
        )
        points: dict[Any, Point] = {}
        for point in filter(None, (snap_point(plan, self._poll) for plan in plans)):
            given = {name: point[name] for name in outer}
            points[complexity(given), fingerprint(given)] = point
        return [points[key] for key in sorted(points)][:_MOST_POINTS]

    def _offer(self, point: Point) -> list[tuple[int, BoundedCertificate]]:
        """None or one, with how many halvings its room takes."""
        self._poll()
        values = self._values(point)
        is_usable = values and all(abs(x) < 1e300 for x in values.values())
        if not (is_usable and decide(self._program, point, QUICK_BITS).looks_violated):
            return []

        def beyond(names: Sequence[str], near: float, far: float) -> BoundedCertificate:
            bounds = {}
            for name in names:
                reach = self._optima[name].attrs[0].sense * sizes[name]
                middle = values[name] + reach * (near + far) / 2
                bounds[name] = Simplest(abs(reach) * (far - near) / 2).nearest(middle)
            steps: dict[str, Any] = {name: {} for name in names}
            return BoundedCertificate(self._statement, self._cell, point, bounds, steps)

        # An optimum near 0 has no size of its own.
        sizes = {name: abs(x) if abs(x) > 1e-9 else 1.0 for name, x in values.items()}
        faint = 2.0**-_FAINT
        for names in self._subsets:
            if self._refutes(beyond(names, faint / 2, faint)):
                rooms = ((depth, 2.0**-depth) for depth in range(-_CLEAR, _FAINT + 1))
                depth, room = next(
                    (x for x in rooms if self._refutes(beyond(names, x[1], x[1]))), (_FAINT, faint)
                )
                return [(depth, beyond(names, min(room, 1) / 4, room * 7 / 8))]
        # A strict claim, or an assumption, may need the optimum's exact value.
        sharp = (beyond(names, -faint, faint) for names in self._subsets)
        return [(_CLEAR + 1, offer) for offer in islice(filter(self._refutes, sharp), 1)]

    def _values(self, point: Point) -> dict[str, float]:
        exact = {name: Value.of(x) for name, x in point.items()}
        with suppress(Undefined, Exhausted, KeyError), precision(QUICK_BITS):
            found = Evaluation(Work(QUICK_BITS), self._program.nodes, exact).values
            return {k: float(arb(found[x].re.item())) for k, x in self._optima.items()}
        return {}

    def _tidied(self, offer: BoundedCertificate) -> BoundedCertificate:
        """With short inner points: that of a bounded optimum need only give it a value."""
        # The proof of a bound depends on the inner points of the optima around it.
        below = ancestors([self._optima[name] for name in offer.bounds])
        around = (x.attrs[0] for x in self._optima.values() if x not in below)
        held = {name for of in around for name, _, node in of.variables if node in below}
        sets = {name: self._sets[name] for name in self._own - held}
        floats = {name: to_floats(offer.point[name]) for name in sets}
        for digits in 0, 1, 2, 4:
            short = snap_point(guesses.few_digits(sets, floats, digits), self._poll)
            if short and self._refutes(tidy := replace(offer, point={**offer.point, **short})):
                return tidy
        return offer

    def _refutes(self, offer: BoundedCertificate) -> bool:
        self._poll()
        return decide(offer.supposed(), offer.point, QUICK_BITS).verdict is Verdict.VIOLATED

    def _poll(self, seconds: float = 0) -> None:
        if self._stop():
            raise Stopped
