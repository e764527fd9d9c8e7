"""Rounds: chunks that start from the best points of earlier rounds, in the most promising cells.

What a round holds depends only on the rounds before it, and on which cells earlier chunks closed.
It opens once all those chunks are over. Until then workers go on with the plan, so none waits.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from conjsearch.chunks import FIRST_ROUND_REP, Chunk, Errand, Floats, Trail
from conjsearch.search.closeness import ranks_of
from conjsearch.search.groups import Groups, Search
from conjsearch.search.rows import BestPoint
from conjsearch.search.settings import Strategy
from conjsearch.store.spans import missing, reps_done
from conjsearch.store.standings import Standing, Standings, read_standings, write_standings
from conjsearch.store.tallies import Tallies
from conjsearch.store.verdicts import TESTED_STARTS
from conjsearch.tasks.hunt.hunter import Catch
from conjsearch.tasks.hunt.request import HuntRequest

# Seconds here are never the clock's, but evaluations times their estimated cost.
WARM_UP_SECONDS = 1.0  # of the plan, before the first round
CHUNK_SECONDS = 0.4
SHARES = 0.5, 3.0  # the rounds' work over the plan's, and while they are ahead of the plan
FEWEST_CHUNKS, MOST_CHUNKS, ROUNDS_TO_WIDEN = 4, 256, 8
MOST_STARTS = 2048  # in a chunk
FAIR_STARTS = 48  # in a cell's rounds, before they can count as ahead
TRAILS = 8  # kept in each cell
NEW_TRAIL_EVERY = 4  # chunks of a cell
_RANK = attrgetter("rank")


class _Digest(NamedTuple):
    """Of a chunk of the plan. The arrays have an entry for each of its cells."""

    chunk: Chunk
    evaluations: np.ndarray
    ranks: np.ndarray
    given: Mapping[int, BestPoint]  # where descents from a user's points ended


class Rounds:
    def __init__(self, search: Search, groups: Groups, standings: Standings, untried: set[int]):
        """No round opens until the plan has tried the `untried` cells."""
        self.standings = standings  # as it stood between two rounds; replaced, and never changed
        self._search, self._groups, self._untried = search, groups, untried
        self._cells, self._has_goal = search.problem.space.cells, search.problem.has_goal
        self._gate = 0  # the plan's chunks before this one are accounted for
        self._credit = -WARM_UP_SECONDS
        self._planned: dict[float, _Digest] = {}  # from the gate on
        self._records: dict[int, list[float]] = {}  # by cell, the two best ranks of its chunks
        self._open: dict[float, Chunk] = {}  # the present round
        self._outcomes: dict[float, Catch] = {}
        self._opened = 0  # chunks

    def learn(self, order: float, outcome: Catch) -> None:
        rows = outcome.rows
        if order in self._open:
            self._outcomes[order] = outcome
        elif cells := rows.chunk.cells:
            ranks = ranks_of(rows, slice(None), self._has_goal).reshape(len(cells), -1)
            self._planned[order] = _Digest(
                rows.chunk,
                rows.evaluations.reshape(ranks.shape).sum(axis=1),
                np.fmin.reduce(ranks, axis=1, initial=np.inf),
                outcome.best_points if rows.chunk.origins and not self._has_goal else {},
            )

    def next(self, horizon: float, closed: Mapping[int, float]) -> dict[float, Chunk]:
        """The chunks of a round by their orders, if one is due. All before `horizon` are over."""
        while self._gate <= horizon:
            # A cell that a later chunk has closed might just as well be open still.
            shut = {cell for cell, order in closed.items() if order < self._gate}
            if self._open:
                self._close_round(shut)
            if self._credit > 0 and self._untried <= shut and len(shut) < len(self._cells):
                for chunk in self._round(shut):
                    self._opened += 1
                    self._open[self._gate - 1 / (1 + self._opened)] = chunk
                return self._open
            if self._gate + 1 > horizon:
                break
            if digest := self._planned.pop(self._gate, None):
                self._take_in(digest, shut)
            self._gate += 1
        return {}

    def _take_in(self, digest: _Digest, shut: set[int]) -> None:
        chunk, self._credit = digest.chunk, min(self._credit, 0)
        if chunk.reps.stop >= TESTED_STARTS:
            self._untried -= {*chunk.cells}
        for cell, count, rank in zip(chunk.cells, digest.evaluations, digest.ranks, strict=True):
            self._credit += (cell not in shut) * count * self._evaluation_cost(chunk.group)
            self._records[cell] = sorted([*self._records.get(cell, [math.inf]), rank])[:2]
        for cell, best in digest.given.items():
            known = self.standings.cells.get(cell, Standing())
            known = replace(known, trails=self._pooled(known.trails, Trail(best.gap, best.point)))
            self.standings = replace(self.standings, cells={**self.standings.cells, cell: known})

    def _round(self, shut: set[int]) -> list[Chunk]:
        """Half its chunks go to the cells in turn, a quarter to the closest, and so on."""
        standings = self.standings
        cells = {c: standings.cells.get(c, Standing()) for c in range(len(self._cells))}
        waiting = sorted(cells.keys() - shut, key=lambda cell: (cells[cell].turns, cell))
        closest = self._closest(shut)
        chunks: list[Chunk] = []
        count = min(FEWEST_CHUNKS + standings.rounds // ROUNDS_TO_WIDEN, MOST_CHUNKS)
        for slot in range(count):
            if slot % 2 and closest:
                number = 1 + standings.rounds + slot // 2
                cell = closest[((number & -number).bit_length() - 1) % len(closest)]
            else:
                waiting.append(cell := waiting.pop(0))
            chunks.append(self._chunk(cell, cells[cell], [c for c in chunks if c.cells == (cell,)]))
        return chunks

    def _closest(self, shut: set[int]) -> list[int]:
        """Without a goal, the values of two cells cannot be compared."""
        cells = self.standings.cells
        known = [cell for cell in cells if cells[cell].trails and cell not in shut]
        return sorted(known * self._has_goal, key=lambda cell: (cells[cell].trails[0].rank, cell))

    def _chunk(self, cell: int, known: Standing, others: list[Chunk]) -> Chunk:
        """`others` are the cell's chunks in this round so far."""
        taken = [chunk.errand.trail for chunk in others if chunk.errand]
        free = [t for t in _by_promise(known.trails) if not any(t is other for other in taken)]
        is_new = not free or (known.turns + len(others)) % NEW_TRAIL_EVERY == NEW_TRAIL_EVERY - 1
        number, settings = self._groups.number_of(cell), self._search.settings
        group = self._groups[number]
        seconds = group.smoothed_cost or known.evaluations * self._evaluation_cost(number)
        fewest = 1 if group.smoothed_cost else max(2 * group.lanes, 4)  # to keep the lanes busy
        starts = min(max(CHUNK_SECONDS / seconds, 4), MOST_STARTS)
        errand = Errand(
            trail=None if is_new else free[0],
            neighbours=self._neighbours(cell),
            wins=known.wins,
            batch=int(min(max(starts / 8, fewest), starts)),
            seed=settings.seed,
            has_goal=self._has_goal,
            is_smoothed=bool(group.smoothed_cost),
        )
        first = others[-1].reps.stop if others else FIRST_ROUND_REP + known.reps
        reps = range(first, first + math.ceil(starts / len(settings.scales)))
        return Chunk(number, (cell,), reps, errand=errand)

    def _neighbours(self, cell: int) -> tuple[Floats, ...]:
        """The best points of the nearest cells that differ from this in one parameter."""
        space, here = self._search.problem.space, self._cells[cell].numbers
        nearest: dict[tuple[str, bool], tuple[float, int]] = {}
        for other, known in self.standings.cells.items():
            there = self._cells[other].numbers
            differing = [name for name in here if here[name] != there[name]]
            if known.trails and len(differing) == 1:
                step = there[differing[0]] - here[differing[0]]
                way, found = (differing[0], step > 0), (abs(step), other)
                nearest[way] = min(nearest.get(way, found), found)
        axes = {name: len(d.shape) for name, d in space.region(self._cells[cell]).domains.items()}
        trails = (
            t for _, c in sorted(nearest.values()) for t in self.standings.cells[c].trails[:2]
        )
        return tuple(t.point for t in trails if {k: v.ndim for k, v in t.point.items()} == axes)

    def _close_round(self, shut: set[int]) -> None:
        cells, seconds = dict(self.standings.cells), 0.0
        for order, chunk in self._open.items():
            (cell,), outcome = chunk.cells, self._outcomes.get(order)
            known = cells.get(cell, Standing())
            known = replace(known, turns=known.turns + 1, reps=chunk.reps.stop - FIRST_ROUND_REP)
            spent = CHUNK_SECONDS / 16  # so that chunks which fail leave the plan its turn
            if outcome and outcome.rows.chunk.cells and cell not in shut:
                known = self._updated(known, chunk, outcome)
                cost = self._evaluation_cost(chunk.group)
                spent = max(spent, int(outcome.rows.evaluations.sum()) * cost)
            cells[cell], seconds = known, seconds + spent
        self.standings = Standings(self.standings.rounds + 1, cells)
        self._open, self._outcomes = {}, {}
        self._credit -= seconds / SHARES[any(map(self._is_ahead, cells.keys() - shut))]

    def _is_ahead(self, cell: int) -> bool:
        """Whether its best trail has beaten all the plan's chunks but one, which may be luck."""
        record = Trail(self._records.get(cell, [math.inf])[-1], {})
        known = self.standings.cells[cell]
        return known.rows >= FAIR_STARTS and any(
            best.rank < record.rank and not best.is_level_with(record, self._has_goal)
            for best in known.trails[:1]
        )

    def _updated(self, known: Standing, chunk: Chunk, outcome: Catch) -> Standing:
        followed = chunk.errand and chunk.errand.trail
        trails = tuple(trail for trail in known.trails if trail is not followed)
        return replace(
            known,
            trails=self._pooled(trails, outcome.trail) if outcome.trail else trails,
            wins=dict(Counter(known.wins) + Counter(outcome.winners)),
            evaluations=max(float(outcome.rows.evaluations.mean()), 8),
            rows=known.rows + len(outcome.rows.rep),
        )

    def _pooled(self, trails: tuple[Trail, ...], new: Trail) -> tuple[Trail, ...]:
        """Trails that are level have met. The pool keeps one of them, and so stays varied."""
        level = [trail for trail in (new, *trails) if trail.is_level_with(new, self._has_goal)]
        kept = [trail for trail in trails if not trail.is_level_with(new, self._has_goal)]
        kept.append(min(level, key=_RANK)._replace(stale=sum(trail.stale for trail in level)))
        kept.sort(key=_RANK)
        spent = _by_promise(kept[2:])[-1] if len(kept) > TRAILS else None
        return tuple(trail for trail in kept if trail is not spent)

    def _evaluation_cost(self, group: int) -> float:
        return self._groups[group].start_cost / self._search.settings.strategy.habits.evaluations


def _by_promise(trails: Sequence[Trail]) -> list[Trail]:
    """Given the best first. The k-th best gets 1/k as many starts without a gain as the best."""
    scores = [(1 + trail.stale) * place for place, trail in enumerate(trails, 1)]
    return [trails[i] for i in sorted(range(len(trails)), key=scores.__getitem__)]


class StoredRounds:
    """The rounds of one command, which carry on from those in the run's folder."""

    def __init__(self, request: HuntRequest, tallies: Tallies, anew: bool) -> None:
        """`anew` runs the stored rounds again, for what they found."""
        self._request, self._tallies, self._done = request, tallies, dict(tallies.done)
        self._space = request.search.problem.space
        stored = read_standings(request.directory, self._space)
        self._saved = stored if self._has_rows_of(stored) and not anew else Standings()
        counts = (
            reps_done(self._done.get(c, []), TESTED_STARTS) for c in range(request.groups.cells)
        )
        untried = {cell for cell, count in enumerate(counts) if count < TESTED_STARTS}
        self._rounds = Rounds(request.search, request.groups, self._saved, untried)
        self.learn = self._rounds.learn

    def next(self, horizon: float, closed: Mapping[int, float]) -> dict[float, Chunk]:
        """A chunk that has its rows already is run again, for the trail that was not saved."""
        return {
            order: replace(chunk, gives_rows=self._is_new(chunk))
            for order, chunk in self._rounds.next(horizon, closed).items()
        }

    def save(self) -> None:
        """Call it once the rows are saved."""
        standings = self._rounds.standings
        if standings is not self._saved and self._has_rows_of(standings):
            write_standings(self._request.directory, self._space, standings)
            self._saved = standings

    def _is_new(self, chunk: Chunk) -> bool:
        return list(missing(chunk.reps, self._done.get(chunk.cells[0], []))) == [chunk.reps]

    def _has_rows_of(self, standings: Standings) -> bool:
        return standings.are_within(self._tallies.done, len(self._request.settings.scales))


def has_rounds(request: HuntRequest) -> bool:
    """Discrete variables have their annealer."""
    domains = request.search.problem.space.region(request.search.problem.space.cells[0]).domains
    is_wanted = request.wants_rounds and request.settings.strategy is Strategy.PORTFOLIO
    return is_wanted and not any(domain.is_discrete for domain in domains.values())
