"""Which of a chunk's starts get an exact check, and what the checks make of their rows."""

import math
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING

import numpy as np

from conjsearch.outcomes import Finding, Status
from conjsearch.search.hunter import Hunter
from conjsearch.search.shortlist import LONGEST, Candidate, Shortlist, first, sample
from conjsearch.search.starts import deepening, join, select
from conjsearch.stopping import Stop, Stopped
from conjsearch.work import ChunkResult, Job, depth

if TYPE_CHECKING:
    from conjsearch.witness import Outcome

# Candidates that get an exact check, for each cell in each chunk.
CHECKS = 8
# Of those, how many may be ones that rest on tiny eigenvalues.
_DOUBTFUL_CHECKS = 2
# The reps at which a cell's dismissed starts are sampled again: ever more seldom.
_MILESTONES = [0, *(64 * 4**power for power in range(13))]
# What one sample of every cell should cost, if one check each leaves room for more.
_SAMPLE_SECONDS = 0.1
# Rays take about so many checks. One cell's are followed at a greater cost if its gap stays wide.
_CHECKS_ALONG_RAYS, _MOST_RAY_SECONDS, _SHORT = 16, 3.0, 1e-6
# After a stop: how long a violation's check may go on, and when it is left behind unfinished.
_FINISHING_SECONDS, _ABANDONING_SECONDS = 0.5, 1.2

_Step = tuple[int, Callable[[], Finding | None]]  # a cell, and some checks in it


class Sampling:
    """When a cell's dismissed starts are checked after all. One job's threads share it."""

    def __init__(self) -> None:
        self.widened = False  # a sample has held a counterexample, so the screen is not trusted
        self._earliest: dict[int, int] = {}

    def is_due(self, cell: int, reps: range) -> bool:
        """The first chunk with something to sample is always due, whichever finishes first."""
        is_first = reps.start <= self._earliest.get(cell, math.inf)
        return is_first or is_milestone(reps) or self.widened

    def record(self, cell: int, reps: range, hit: bool) -> None:
        self.widened |= hit
        self._earliest[cell] = min(reps.start, self._earliest.get(cell, reps.start))


def is_milestone(reps: range) -> bool:
    return any(rep in reps for rep in _MILESTONES)


class Checks:
    """The exact checks of one chunk, which update its rows."""

    def __init__(
        self,
        job: Job,
        hunter: Hunter,
        rows: ChunkResult,
        sampling: Sampling,
        move: bool,
        stop: Stop,
    ) -> None:
        self._job, self._hunter, self._rows = job, hunter, rows
        self._sampling, self._move, self._stop = sampling, move, stop
        self._stopped_at: float | None = None

    def run(
        self, shortlists: Mapping[int, Shortlist], with_samples: bool
    ) -> tuple[list[Finding], set[int]]:
        """The findings, and the cells whose checks are not finished."""
        cells = sorted(shortlists)
        steps: deque[_Step] = deque(
            (cell, partial(self._candidates, cell, shortlists[cell]))
            for cell in cells
            if shortlists[cell].best
        )
        if with_samples and not self._job.gap:
            steps += self._samples(shortlists) + self._rays(shortlists)
        found: dict[int, Finding] = {}
        was_widened = self._sampling.widened
        try:
            while steps:
                cell, step = steps[0]
                finding = None if cell in found else step()
                steps.popleft()
                if finding:
                    found[cell] = finding
                    # Unless every cell is to be settled, one answer ends the hunt.
                    is_answer = finding.status is Status.CERTIFIED or self._job.gap
                    if (self._move and is_answer) or self._stop():
                        break
                    if with_samples and self._sampling.widened and not was_widened:
                        steps += self._samples(shortlists)
                        was_widened = True
            findings = list(found.values())
        except Stopped as cut:
            findings = [*found.values(), *cut.args]
        return findings, {cell for cell, _ in steps} - found.keys()

    def _samples(self, shortlists: Mapping[int, Shortlist]) -> list[_Step]:
        return [
            (cell, partial(self._dismissed, cell, chosen))
            for cell, shortlist in sorted(shortlists.items())
            if (chosen := self._sample(cell, shortlist))
        ]

    def _rays(self, shortlists: Mapping[int, Shortlist]) -> list[_Step]:
        """From the least gaps of the chunk, for as many cells as the cost allows."""
        rows, reps = self._rows, self._rows.chunk.reps
        if not is_milestone(reps):
            return []
        closest = [
            min(s.closest, key=lambda c: rows.gap[c.row]) for s in shortlists.values() if s.closest
        ]
        closest.sort(key=lambda c: (rows.gap[c.row], c.row))
        # A descent that ends well short of equality may have met the end of float64.
        short = [c for c in closest if depth(rows.gap[c.row], rows.magnitude[c.row]) > _SHORT]
        if not (chosen := closest if reps.start else short):
            return []
        cost = _CHECKS_ALONG_RAYS * self._check_cost(rows.cell[chosen[0].row])
        chosen = chosen[: int(_SAMPLE_SECONDS / cost)] or short[: cost < _MOST_RAY_SECONDS]
        return [(int(rows.cell[c.row]), partial(self._follow_rays, c)) for c in chosen]

    def _follow_rays(self, candidate: Candidate) -> Finding | None:
        cell, kept = int(self._rows.cell[candidate.row]), (Status.CERTIFIED, Status.UNCHECKED)
        return self._check_and_mark(cell, [candidate], kept, along_rays=True)

    def _candidates(self, cell: int, shortlist: Shortlist) -> Finding | None:
        """Check what passed the screen."""
        best = first(shortlist.best, LONGEST)
        finding, as_they_ended = self._deepened(cell, best)
        if finding or self._job.gap:
            return finding
        # "Not found" rests on the deepest of all having been checked, where it ended.
        rest = [best[0], *first(shortlist.varied, CHECKS // 2)]
        rest = first([c for c in rest if c.row not in as_they_ended and c.rank < 0], CHECKS)
        kept = Status.REJECTED, Status.CERTIFIED, Status.UNCONFIRMED
        return self._check_and_mark(cell, rest, kept)

    def _sample(self, cell: int, shortlist: Shortlist) -> list[Candidate]:
        """Starts that did not pass the screen, and that floats may have misjudged."""
        # Ties are the rule near an equality, and suspect only where floats see little else.
        blind = shortlist.blind if 2 * shortlist.blind_starts >= shortlist.starts else []
        chosen: list[Candidate] = []
        if (shortlist.dismissed or blind) and self._sampling.is_due(cell, self._rows.chunk.reps):
            size = LONGEST if self._sampling.widened else self._sample_size(cell)
            chosen = sample(shortlist.dismissed, size)
            chosen += sample(blind, size - len(chosen) or size // 2)
        if self._hunter.objective.program.claim.strict:  # equality refutes it
            chosen += first(shortlist.closest, max(2, self._sample_size(cell)))
        return list({candidate.row: candidate for candidate in chosen}.values())

    def _dismissed(self, cell: int, chosen: list[Candidate]) -> Finding | None:
        """Check a sample. A start's row stays as it was unless it proves to be a violation."""
        finding = self._check_and_mark(cell, chosen, (Status.CERTIFIED, Status.UNCONFIRMED))
        self._sampling.record(cell, self._rows.chunk.reps, hit=finding is not None)
        return finding

    def _sample_size(self, cell: int) -> int:
        cost = 2 * self._check_cost(cell) * len(self._job.statement.cells)
        return min(max(int(_SAMPLE_SECONDS / cost), 1), CHECKS)

    def _check_cost(self, cell: int) -> float:
        from conjsearch.witness.costs import check_cost

        statement = self._job.statement
        return check_cost(statement.program(statement.cells[cell]))

    def _deepened(self, cell: int, best: list[Candidate]) -> tuple[Finding | None, set[int]]:
        """Check the best once they have descended further. Also says which had not moved."""
        hunter, rows, originals = self._hunter, self._rows, len(best)
        batches = [candidate.start for candidate in best]
        # Spare places go to copies that descend with nothing frozen, and often go much deeper.
        spare = range(min(originals, LONGEST - originals))
        frozen = [i for i in spare if best[i].rank < 0 and not batches[i].free.all()]
        batches += [batches[i]._replace(free=np.ones_like(batches[i].free)) for i in frozen]
        best, starts = best + [best[i] for i in frozen], join(batches)

        before = np.array([candidate.rank for candidate in best])
        deeper = hunter.optimizer.minimise(deepening(starts), self._out_of_time)
        moved = deeper._replace(gap=np.where(deeper.evaluations > 1, deeper.gap, 0))
        after = hunter.screen(starts, moved, self._out_of_time).rank
        better = after < np.minimum(before, 0)
        starts = starts._replace(x=np.where(better[:, None], deeper.x, starts.x))
        ranks = np.where(better, after, before)
        order = np.argsort(ranks, kind="stable")
        order = order[better[order] | (order < originals)][:CHECKS]
        doubtful = 0 if self._job.gap else _DOUBTFUL_CHECKS
        order = order[(ranks[order] < 0) | (np.arange(len(order)) < doubtful)]

        points = [hunter.variables(select(starts, slice(i, i + 1))) for i in order]
        statuses, finding = self._check(cell, points)
        for i, status in zip(order, statuses, strict=False):
            row, found = best[i].row, status in (Status.CERTIFIED, Status.UNCONFIRMED)
            if status is not Status.UNCHECKED and rows.status[row] != Status.UNCONFIRMED.code:
                rows.status[row] = status.code
            # Other rows stay as their own descents left them, whatever shared their chunk.
            if found and better[i]:
                rows.gap[row], rows.magnitude[row] = deeper.gap[i], deeper.magnitude[i]
                rows.evaluations[row] += deeper.evaluations[i]
            if status is Status.CERTIFIED:
                rows.status[row] = status.code
        return finding, {best[i].row for i in order if not better[i]}

    def _check_and_mark(
        self, cell: int, chosen: list[Candidate], kept: Sequence[Status], along_rays: bool = False
    ) -> Finding | None:
        """Check starts where they ended. A row takes the check's status only if that is `kept`."""
        points = [self._hunter.variables(candidate.start) for candidate in chosen]
        statuses, finding = self._check(cell, points, along_rays)
        for candidate, status in zip(chosen, statuses, strict=False):
            if status in kept:
                self._rows.status[candidate.row] = status.code
        return finding

    def _check(
        self, cell: int, points: list[dict[str, np.ndarray]], along_rays: bool = False
    ) -> tuple[Sequence[Status], Finding | None]:
        """The statuses of the first few points, and what they proved.

        If cut short it raises `Stopped`, with any finding already made as the argument.
        """
        if not points:
            return (), None
        from conjsearch import witness

        statement = self._job.statement
        if self._job.gap:
            document = witness.float_document(statement, statement.cells[cell], points[0])
            return (Status.UNCONFIRMED,), Finding(cell, Status.UNCONFIRMED, document)
        unshrunk: list[Finding] = []
        outcome: Future[Outcome] = Future()

        def confirm() -> None:
            try:
                outcome.set_result(
                    witness.confirm(
                        statement,
                        statement.cells[cell],
                        points,
                        lambda: self._stop() if unshrunk else self._out_of_time(),
                        move=self._move,
                        simplify=self._job.shrink,
                        along_rays=along_rays,
                        on_certified=unshrunk.append,
                    )
                )
            except BaseException as error:
                outcome.set_exception(error)

        # One exact check cannot be interrupted, and must not hold back what is known already.
        threading.Thread(target=confirm, name="conjsearch check", daemon=True).start()
        while wait([outcome], timeout=0.05).not_done:
            if self._out_of_time(_ABANDONING_SECONDS):
                raise Stopped(*unshrunk)
        statuses, finding = outcome.result().statuses, outcome.result().finding
        if Status.CERTIFIED not in statuses and self._out_of_time():
            raise Stopped(*filter(None, [finding]))
        return statuses, finding

    def _out_of_time(self, seconds: float = _FINISHING_SECONDS) -> bool:
        if self._stopped_at is None and self._stop():
            self._stopped_at = monotonic()
        return self._stopped_at is not None and monotonic() - self._stopped_at >= seconds
