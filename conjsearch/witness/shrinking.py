"""Making a certified witness as simple as a bounded amount of work allows.

The work is done by passes, in the files beside this one, under one contract:

- A pass only proposes. `Trials` checks each point exactly, and keeps it only if it refutes the
  claim and is simpler by `order.Complexity`. So a wrong guess costs time, and nothing else.
- It learns from the variable's set which moves there are, and assumes no symmetry of the claim.
- It charges `Trials` for its work and seeds its own randomness, so that a shrink repeats.
- It may be left at any charge, when its allowance is spent or the hunt stops.
"""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from conjsearch.chunks import Floats
from conjsearch.sets.lattices import Decimals
from conjsearch.sets.snapping import plans_of
from conjsearch.witness.bases import rebased, settled
from conjsearch.witness.corners import into_corner
from conjsearch.witness.discrete import shrink_discrete
from conjsearch.witness.interruptions import surviving
from conjsearch.witness.narrow_ranges import narrow_ranges, narrow_stepwise, with_scales
from conjsearch.witness.order import complexity
from conjsearch.witness.polishing import polish
from conjsearch.witness.reduce_size import reduce_size
from conjsearch.witness.rounding import Rounding, attempt, common_denominators, repair, roundings
from conjsearch.witness.trials import HOPELESS, Trials, View, Witness, score_of
from proofs_check.exact import Decision, Point
from proofs_check.language import Cell, Statement

# Every allowance here is in the estimated seconds that `Trials` counts.
BUDGET = 1.8
SHORT = 2  # digits; a witness this short gets only a little more work
MOST_BASES = 4


def shrink(
    statement: Statement,
    cell: Cell,
    point: Point,
    decision: Decision,
    spares: Sequence[Floats],
    stop: Callable[[], bool],
    *,
    move: bool,
) -> tuple[Cell, Point]:
    """The simplest counterexample found from `point` and from the float candidates `spares`."""
    trials = Trials(statement, Witness(cell, point, score_of(decision), complexity(point)), stop)
    with surviving("shrinking"), trials.allowance(BUDGET):
        are_discrete = [within.domain.is_discrete for within in trials.sets.values()]
        if any(are_discrete):
            shrink_discrete(trials, move=move)
        if all(are_discrete):
            return trials.best.cell, trials.best.point
        view = trials.latest()
        if move:
            with trials.allowance(0.3):
                view = reduce_size(trials, view)
        if not into_corner(trials, view, _simplify) or trials.best.complexity.digits > SHORT:
            _simplify(trials, view, spares if trials.best.cell == cell else ())
    return trials.best.cell, trials.best.point


def _simplify(trials: Trials, view: View, spares: Sequence[Floats] = ()) -> None:
    views = _views(trials, view)
    _reach(trials, views, SHORT, 0.05)
    if trials.best.complexity.digits > SHORT:
        with trials.allowance(BUDGET - 0.2 - trials.spent):
            _shorten(trials, views, spares)
    with trials.allowance(0.06):
        _climb(trials, views)
    if trials.best.complexity.digits == SHORT:
        _reach(trials, views, 1, 0.06)
    with trials.allowance(0.08):
        polish(trials)
    with trials.allowance(0.04):
        # The zeros that polishing brought may let the rest round more coarsely.
        polished = trials.best
        _climb(trials, [trials.latest(views[0].free)])
        if trials.best is not polished:
            polish(trials)


def _views(trials: Trials, view: View) -> list[View]:
    """Forms of one counterexample that are worth rounding, the most promising first."""
    bases, narrow = [], []
    with trials.allowance(0.15):
        view = with_scales(trials, view)
        view = settled(trials, view)
        for other in rebased(trials, view):
            bases.append(other._replace(free=view.free))
    bases.sort(key=lambda other: sum(map(np.count_nonzero, other.floats.values())))
    bases = [*bases[: MOST_BASES - 1], view]
    with trials.allowance(0.12):
        for other in bases:
            narrow.append(narrow_ranges(trials, other))
    # Narrowing spends some of the violation, so one view keeps all of it.
    whole = [bases[0]] if narrow and narrow[0] is not bases[0] else []
    return [*narrow, *bases[len(narrow) :], *whole]


def _shorten(trials: Trials, views: list[View], spares: Sequence[Floats]) -> None:
    """For a stubborn witness: make sure of some length, then take off a digit at a time."""
    _secure(trials, views)
    for view in views[:2]:
        if trials.best.complexity.digits > SHORT:
            with trials.allowance(0.15):
                if (milder := narrow_stepwise(trials, view)) is not view:
                    views.insert(0, milder)
                    _secure(trials, [milder])
    for spare in spares:
        if trials.best.complexity.digits > SHORT:
            with trials.allowance(0.2):
                if not (other := trials.probe(spare)).score.fails:
                    more = _views(trials, other)[:2]
                    views += more
                    _secure(trials, more)
    while SHORT < (length := trials.best.complexity.digits) <= 12:
        seconds = 1.0 if length <= SHORT + 2 else 0.4
        _reach(trials, [trials.latest(views[0].free), *views], length - 1, seconds)
        if trials.best.complexity.digits == length:
            return


def _secure(trials: Trials, views: Sequence[View]) -> None:
    """Round a few times to each length: downwards from 8 while that works, or else upwards."""

    def succeeds(length: int) -> bool:
        stream = roundings(trials, views, 10**length - 1)
        with trials.allowance(0.1):
            for _ in range(3 * len(views)):
                if trials.best.complexity.digits > length:
                    next(stream)
        return trials.best.complexity.digits <= length

    if succeeds(8):
        for length in (4, 3, SHORT):
            if not succeeds(length):
                return
    elif not succeeds(12):
        for length in (20, 40, 80):
            if succeeds(length):
                break
        # Entries of very different sizes may need a long denominator and few digits each.
        with trials.allowance(0.2):
            for significant, view in itertools.product((2, 4, 8, 12), views[-2:]):
                lattice = Decimals(significant)
                attempt(trials, plans_of(trials.sets, view.floats, lattice))


def _reach(trials: Trials, views: Sequence[View], length: int, seconds: float) -> None:
    """Look for a witness of `length` digits, by rounding and by repairing the nearest misses."""
    generator = np.random.default_rng(0)
    limit = 10**length - 1
    misses: list[Rounding] = []
    stream = roundings(trials, views, limit)
    with trials.allowance(seconds):
        while trials.best.complexity.digits > length:
            with trials.allowance(seconds / 4):
                for found in itertools.islice(stream, 6 * len(views)):
                    if trials.best.complexity.digits <= length:
                        return
                    misses += [found] if found and found.score < HOPELESS else []
            stream = roundings(trials, views, limit, generator)
            misses.sort(key=lambda miss: miss.score)
            if misses:
                with trials.allowance(max(0.04, seconds / 5)):
                    repair(trials, misses.pop(0), limit, generator)
            trials.charge(0)


def _climb(trials: Trials, views: Sequence[View]) -> None:
    """Small common denominators read best, so try each of them from the smallest up."""
    for top in (1, 2, 3, 4, 5, 6, 8, 9, 12, 16, 20, 30, 50, 99):
        if top > 9 and trials.best.complexity.digits == 1:
            return
        for view in views:
            for plans in common_denominators(trials.sets, view, top):
                attempt(trials, plans)
