"""A worker's part: search a chunk as a hunt does, then polish and certify the best of each cell."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, cast

import numpy as np

from conjsearch.chunks import Floats
from conjsearch.devices import Device
from conjsearch.outcomes import Finding, Status
from conjsearch.search.groups import Search
from conjsearch.statements.quantities import Quantity
from conjsearch.stopping import Stop, Stopped
from conjsearch.tasks.hunt.hunter import Hunter
from conjsearch.tasks.hunt.overtime import Overtime
from conjsearch.witness.interruptions import surviving
from conjsearch.witness.reaching import SAME, Reached, Reacher, is_higher

if TYPE_CHECKING:
    from conjsearch.search.landing import Landing
    from conjsearch.search.shortlist import Candidate

MOST_POLISHED = 3  # starts of a chunk, and at least one in each of its cells


class Climber(Hunter):
    def __init__(self, search: Search, heights: Mapping[int, float], device: Device) -> None:
        """`heights` are those that are certified already, by cell."""
        super().__init__(search, every_cell=True, shrink=False, device=device)
        known = {cell: (height, -1) for cell, height in heights.items()}
        self._checks = partial(Summits, cast(Quantity, search.problem.space), known)


@dataclass
class Summits:
    """The checks of one chunk."""

    quantity: Quantity
    # By cell, the height that this worker has certified, and the first rep of that chunk.
    known: dict[int, tuple[float, int]]
    landing: "Landing"
    stop: Stop

    def __post_init__(self) -> None:
        self._overtime = Overtime(self.stop)

    def run(self) -> tuple[list[Finding], set[int]]:
        """The findings, and the cells whose checks are not finished."""
        candidates, findings = self._candidates(), list[Finding]()
        unsettled = set(candidates)

        def check() -> None:
            for cell, points in candidates.items():
                if self._overtime.is_over():
                    return
                with np.errstate(all="ignore"), surviving("certifying a value"):
                    if best := self._best(cell, points):
                        findings.append(Finding(cell, Status.CERTIFIED, best.certificate.document))
                if not self.stop():
                    unsettled.remove(cell)

        self._overtime.unless_abandoned(check)
        return [*findings], {*unsettled}

    def _candidates(self) -> dict[int, list[Floats]]:
        """By cell: where its best starts ended, and where polishing takes them."""
        landing, rows = self.landing, self.landing.rows
        if rows.chunk.errand and landing.trail and not landing.winners:
            return {}  # no start beat the point that they all began near
        is_shaky = rows.status == Status.UNCHECKED.code
        most = 1 if rows.chunk.errand else max(1, MOST_POLISHED // len(rows.chunk.cells))
        chosen: list[Candidate] = []
        for _, shortlist in sorted(landing.shortlists.items()):
            ended = [row for row in shortlist.by_row if np.isfinite(rows.gap[row])]
            ended.sort(key=lambda row: (rows.gap[row], row))
            steady = [row for row in ended if not is_shaky[row]]
            # Floats may be wrong of the highest, and it may be the best all the same.
            some = [*steady[:most], *ended[:1]]
            chosen += map(shortlist.by_row.__getitem__, dict.fromkeys(some))
        with suppress(Stopped):
            chosen = chosen and landing.polished(chosen, self.stop) + chosen
        candidates = {cell: list[Floats]() for cell in sorted(landing.shortlists)}
        for candidate, point in zip(chosen, landing.points(chosen), strict=True):
            candidates[int(rows.cell[candidate.row])].append(point)
        return candidates

    def _best(self, cell: int, points: list[Floats]) -> Reached | None:
        """None unless it betters an earlier chunk's, or at least ties with a later one's."""
        reacher = Reacher(self.quantity, self.quantity.cells[cell], self._overtime.is_over)
        rep, best = self.landing.rows.chunk.reps.start, None
        record, since = self.known.get(cell, (-np.inf, rep))
        to_beat = record if since < rep else record - 3 * SAME * abs(record)
        estimates = [(reacher.estimate(point), point) for point in points]
        for estimate, point in sorted(estimates, key=lambda pair: -pair[0]):
            found = is_higher(estimate, to_beat) and reacher.near(point, estimate)
            if found and found.height > to_beat:
                best, to_beat = found, found.height
        if best and best.height > record:
            self.known[cell] = best.height, rep
        return best
