"""Simplifying graphs, permutations and integers, which no rounding changes."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from conjsearch.graph_forms import holds_graphs
from conjsearch.sets.base import ArraySet
from conjsearch.sets.rationals import ONE, take
from conjsearch.witness.reduce_size import reduce_stepwise
from conjsearch.witness.trials import Trials
from proofs_check.domains import C, Domain
from proofs_check.exact import Exact, Point


def shrink_discrete(trials: Trials, *, move: bool) -> None:
    """With `move`, the witness may end in a smaller cell."""
    # A vertex that has lost its edges may then go too.
    for simpler, seconds in (reduce_stepwise, 0.25), (_simplify, 0.4), (reduce_stepwise, 0.1):
        if move or simpler is _simplify:
            with trials.allowance(seconds):
                simpler(trials)
    with trials.allowance(0.05):
        _relabel(trials)


def _simplify(trials: Trials) -> None:
    """Fewer edges, integers nearer 0, and permutations nearer the identity."""
    while True:
        before = trials.best
        for name, within in trials.sets.items():
            has = within.domain.constraints.__contains__
            if within.domain.is_discrete and has(C.UNIT_LINE_SUMS):
                _fix_points(trials, name)
            elif within.domain.is_discrete and not (has(C.REGULAR) or has(C.ACYCLIC)):
                _lower_entries(trials, name, within)
        if trials.best is before:
            return


def _relabel(trials: Trials) -> None:
    """Number each graph's vertices along its edges. If need be, the other variables follow."""
    domains = {name: within.domain for name, within in trials.sets.items()}
    for name, domain in domains.items():
        for index in np.ndindex(domain.shape[:-2]) if holds_graphs(domain) else ():
            point = trials.best.point
            order = _walk(point[name].re[index].astype(bool))
            alone = point[name].re.copy()
            alone[index] = alone[index][np.ix_(order, order)]
            if not _adopt(trials, {name: Exact(alone)}) and index in ((), (0,)):
                _adopt(trials, {n: _reordered(point[n], d, order) for n, d in domains.items()})


def _reordered(array: Exact, domain: Domain, order: list[int]) -> Exact:
    """Along each axis of its members that is as long as the order."""
    axes = [order if n == len(order) else range(n) for n in domain.member_shape]
    return take(array, (..., *np.ix_(*axes)))


def _adopt(trials: Trials, changes: Point) -> bool:
    """Keep a change that still refutes the claim, though `Complexity` may see no gain in it."""
    trials.charge(5e-5 + 1.5e-6 * trials.best.complexity.size)
    point = {**trials.best.point, **changes}
    if not (score := trials.check(point)).fails:
        trials.best = trials.best._replace(point=point, score=score)
    return not score.fails


def _lower_entries(trials: Trials, name: str, within: ArraySet) -> None:
    """Put the simplest value in ever shorter runs of entries, then step the others towards it."""
    ends = [bound.value for bound in within.domain.bounds or ()] or [0, 1]
    simplest = ONE if C.SIGNS in within.domain.constraints else ONE * sorted([0, *ends])[1]

    def entries() -> np.ndarray:
        return trials.best.point[name].re

    def places() -> list[tuple[int, ...]]:
        return [
            i for i, x in np.ndenumerate(entries()) if x != simplest and within.is_free(i, False)
        ]

    def put(value: Fraction, run: list[tuple[int, ...]]) -> bool:
        changed = entries().copy()
        for index in run:
            changed[index] = value
            if within.mirrored:
                changed.swapaxes(-1, -2)[index] = value
        return _adopt(trials, {name: Exact(changed)})

    length = len(places())
    while length:
        left = places()
        for start in reversed(range(0, len(left), length)):
            put(simplest, left[start : start + length])
        length = -(-length // 3) if length > 1 else 0
    for index in places() if within.domain.bounds else ():
        while any(put(value, [index]) for value in _nearer(entries()[index], simplest)):
            pass


def _nearer(value: Fraction, simplest: Fraction) -> Iterator[Fraction]:
    """Integers between the two, the simplest first. A negative one may also lose its sign."""
    sign, distance = 1 if value > simplest else -1, int(abs(value - simplest))
    lengths = [
        *range(1, 10),
        *(distance - (distance >> k) for k in range(1, distance.bit_length())),
    ]
    yield from (simplest + sign * length for length in sorted(set(lengths)) if length < distance)
    if value < 0 and not simplest:
        yield -value


def _fix_points(trials: Trials, name: str) -> None:
    """Exchange two rows, so that one more has its 1 on the diagonal."""
    for *member, row in np.ndindex(trials.best.point[name].shape[:-1]):
        changed = trials.best.point[name].re.copy()
        matrix = changed[tuple(member)]
        if (other := matrix[:, row].argmax()) != row:
            matrix[[row, other]] = matrix[[other, row]]
            _adopt(trials, {name: Exact(changed)})


def _walk(graph: np.ndarray) -> list[int]:
    """Depth first, with leaves before branches: from a hub, or else from the end of a path."""
    degrees = graph.sum(0)
    ascending = np.argsort(degrees, kind="stable")
    order: dict[int, None] = {}
    pending = sorted(ascending, key=lambda v: degrees[v] + 1.5 * (degrees[v] == 1))
    while pending:
        if (v := int(pending.pop())) not in order:
            order[v] = None
            pending += [w for w in ascending[::-1] if graph[v, w]]
    return list(order)
