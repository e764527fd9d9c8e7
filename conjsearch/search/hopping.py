"""A chunk of a round: batches of starts, each of which begins near the best end so far."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from conjsearch.chunks import Errand, Floats, Trail
from conjsearch.search import portfolio
from conjsearch.search.closeness import ranks_of
from conjsearch.search.descender import Descender
from conjsearch.search.landing import Landing
from conjsearch.search.moves import Hop, Surroundings, resized
from conjsearch.search.starts import (
    STAGE_EVALUATIONS,
    Starts,
    Yardstick,
    join,
    select,
    with_limits,
    with_style,
)
from conjsearch.stopping import Stop

_NEAR = 1e-2  # a descent that ends this close may only have been slow to get there
_SOFTNESS = -2.3, -1  # the powers of 10 between which a smoothed hop begins

_MOVES = tuple(Hop)
_HOPS = tuple(f"hop-{move}" for move in _MOVES)
_CARRY, _SETTLE = "carry", "settle"
NAMES = (*portfolio.NAMES, *_HOPS, _CARRY, _SETTLE)
# Over its terms a gap cannot fall by mere shrinking, but far from 0 it has almost no slope.
_YARDSTICKS = "relative", "plain"
_CYCLE = np.arange(64)


class Hopper:
    """Fills in a landing's rows, and leaves its `trail` at the best point that they reached."""

    def __init__(self, landing: Landing, descender: Descender, errand: Errand, stop: Stop) -> None:
        self._landing, self._descender, self._errand, self._stop = landing, descender, errand, stop
        landing.rows = replace(landing.rows, strategy_names=NAMES)
        self._rows, self._taken = landing.rows, 0
        self._cell = self._rows.cell[:1]
        self._rng = np.random.default_rng([errand.seed, self._cell[0], self._rows.rep[0]])

    def run(self) -> None:
        landing, batch = self._landing, self._errand.batch
        landing.trail, equality = self._errand.trail, None
        if landing.trail is None:
            equality = self._begin(
                max(1, len(self._rows.rep) // (2 if self._errand.is_smoothed else 4))
            )
        while left := len(self._rows.rep) - self._taken:
            count = left if left < 1.5 * batch else batch
            if point := landing.trail.point if landing.trail else equality:
                # An equality case gets one batch. If it is a saddle, they leave it downhill.
                self._hop(point, count)
                equality = None
            else:
                equality = self._begin(max(1, left // 2))

    def _begin(self, count: int) -> Floats | None:
        """Find a trail's first point, or else give an equality case."""
        carried = count // 2 if self._errand.neighbours else 0
        drawn, names = self._drawn(count - carried)
        names += [_CARRY] * carried
        ends, ranks = self._descend(
            join([drawn, *(self._carried() for _ in range(carried))]), names
        )
        if not self._errand.is_smoothed:
            # What holds a start away from the equality case makes no local minimum, so it is freed.
            if not (room := min(count, len(self._rows.rep) - self._taken)):
                return None
            thawed = select(ends._replace(free=np.ones_like(ends.free)), slice(room))
            ends, ranks = self._descend(self._patient(thawed), [_SETTLE] * room)
        self._follow(ends, ranks, names)
        equal = np.flatnonzero(np.isnan(ranks))
        return self._point(ends, equal[0]) if len(equal) and not self._landing.trail else None

    def _drawn(self, count: int) -> tuple[Starts, list[str]]:
        """Starts of the portfolio, from so late in its order that they are the most patient."""
        rows, places = self._rows, slice(self._taken, self._taken + count)
        # Where descents stall at kinks, only the last member's reach a minimum.
        kinds = np.arange(len(portfolio.NAMES))
        kinds = kinds[-1:] if self._errand.is_smoothed else kinds[:-1]
        members = kinds[self._choose([portfolio.NAMES[kind] for kind in kinds], count)]
        cycles = rows.rep[places, None] * len(_CYCLE) + _CYCLE
        turns = np.argmax(self._descender.drawer.members(cycles) == members[:, None], axis=1)
        starts = self._descender.draw(rows.cell[places], rows.scale[places], cycles[:, 0] + turns)
        return starts, [portfolio.NAMES[member] for member in members]

    def _carried(self) -> Starts:
        objective, rng = self._descender.objective, self._rng
        source = self._errand.neighbours[rng.integers(len(self._errand.neighbours))]
        shapes = {name: domain.shape for name, domain in objective.region.domains.items()}
        with np.errstate(all="ignore"):
            start = self._start_at(resized(source, shapes, rng))
        around = Surroundings(objective.layout, np.nan_to_num(start.x[0], posinf=0, neginf=0))
        move = (Hop.NUDGE, Hop.SHAKE, Hop.REVIVE)[rng.integers(3)]
        return start._replace(x=around.moved(move, rng)[None])

    def _hop(self, point: Floats, count: int) -> None:
        start, trail = self._start_at(point), self._landing.trail
        around = Surroundings(self._descender.objective.layout, start.x[0])
        moves = self._choose(_HOPS, count)
        x = np.array([around.moved(_MOVES[move], self._rng) for move in moves])
        names = [_HOPS[move] for move in moves]
        starts = select(start, np.zeros(count, int))._replace(x=x)
        has_goal, yardsticks = self._errand.has_goal, starts.style.yardstick
        if has_goal:
            yardsticks[:] = self._choose(_YARDSTICKS, count) * Yardstick.NONE
        if self._errand.is_smoothed:
            starts.style.softness[:] = 10 ** self._rng.uniform(*_SOFTNESS, count)
        is_doubted = trail is not None and not trail.stale and trail.rank < _NEAR
        if settles := is_doubted and has_goal and not self._errand.is_smoothed:
            x[0], names[0], yardsticks[0] = start.x[0], _SETTLE, Yardstick.TERMS
        ends, ranks = self._descend(starts, names)
        if trail:
            self._landing.trail = trail._replace(stale=trail.stale + count)
        if settles and np.isnan(ranks[0]):  # it was only on its way to an equality case
            self._landing.trail = None
        self._follow(ends, ranks, names)

    def _follow(self, ends: Starts, ranks: np.ndarray, names: list[str]) -> None:
        """Hop the trail to the best of these, if that is better."""
        landing, trail = self._landing, self._landing.trail
        for place in np.argsort(ranks, kind="stable")[:4]:
            rank = float(ranks[place])
            if not rank < (trail.rank if trail else np.inf):
                return
            if point := self._point(ends, place):
                landing.trail = new = Trail(rank, point)
                if trail and trail.is_level_with(new, self._errand.has_goal):
                    landing.trail = new._replace(stale=trail.stale)
                else:
                    is_plain = ends.style.yardstick[place] == Yardstick.NONE
                    landing.winners += names[place], _YARDSTICKS[int(is_plain)]
                return

    def _descend(self, starts: Starts, names: list[str]) -> tuple[Starts, np.ndarray]:
        """Give the next rows to these starts. Returns them at their ends, and their ranks."""
        rows, places = self._rows, self._taken + np.arange(len(names))
        self._taken += len(names)
        rows.strategy[places] = [NAMES.index(name) for name in names]
        ends = self._landing.fill(self._descender, places, starts, self._stop)
        return ends, ranks_of(rows, places, self._errand.has_goal)

    def _choose(self, names: Sequence[str], count: int) -> np.ndarray:
        """Half evenly, and half in proportion to how often each has led."""
        wins = np.array([self._errand.wins.get(name, 0) for name in names]) + 0.5
        return self._rng.choice(len(names), count, p=(1 / len(names) + wins / wins.sum()) / 2)

    def _start_at(self, point: Floats) -> Starts:
        return self._patient(self._descender.start_at(self._cell, [point]))

    def _patient(self, starts: Starts) -> Starts:
        """Minima can be compared only once they are reached."""
        starts = with_style(starts, focus=-1)
        return with_limits(starts, evaluations=STAGE_EVALUATIONS, tolerance=1e-11, patience=0.003)

    def _point(self, ends: Starts, place: int) -> Floats | None:
        """None if the descent's last step left the assumptions, or the range of floats."""
        ((parts, gap),) = self._descender.minimiser.points(select(ends, slice(place, place + 1)))
        is_sound = np.isfinite(gap) and all(np.isfinite(part).all() for part in parts)
        return self._descender.objective.name_variables(parts) if is_sound else None
