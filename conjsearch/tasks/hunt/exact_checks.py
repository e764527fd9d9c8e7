"""Exact checks of a claim: of the violations that floats see, and of some that they dismiss."""

import math
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from functools import partial
from typing import Any

from conjsearch.chunks import Floats
from conjsearch.outcomes import Finding, Status
from conjsearch.search.problems import Problem
from conjsearch.search.rows import depth
from conjsearch.search.shortlist import LONGEST, Candidate, Shortlist, first, sample
from conjsearch.stopping import Stop, Stopped
from conjsearch.tasks.hunt.checks import CHECKS, CheckBatch, Checker, Step
from proofs_check.graph import Program
from proofs_check.language import Statement

# The reps at which a cell's dismissed starts are sampled again: ever more seldom.
_MILESTONES = [0, *(64 * 4**power for power in range(13))]
# What one sample of every cell should cost, if one check each leaves room for more.
_SAMPLE_SECONDS = 0.1
# Rays take about so many checks. One cell's are followed at a greater cost if its gap stays wide.
_CHECKS_ALONG_RAYS, _MOST_RAY_SECONDS, _SHORT = 16, 3.0, 1e-6
_ABANDONING_SECONDS = 1.2  # after a stop, a check is left behind unfinished


class ExactChecker(Checker):
    answer = Status.CERTIFIED
    most_doubtful = 2
    _space: Statement

    def __init__(self, problem: Problem, every_cell: bool, shrink: bool) -> None:
        super().__init__(problem, every_cell, shrink)
        self._distrusts_screen = False  # since a sample has held a counterexample
        self._first_sampled: dict[int, int] = {}  # the earliest rep, by cell

    def lacks_value(self, cell: int, point: Floats) -> bool:
        from conjsearch.witness.confirmation import is_outside

        return is_outside(self._program(cell), point)

    def _check_rest(self, batch: CheckBatch, cell: int, checked: set[int]) -> Finding | None:
        """The deepest of all must have been checked where it ended, to say "not found" of it."""
        shortlist = batch.landing.shortlists[cell]
        rest = [*first(shortlist.best, 1), *first(shortlist.varied, CHECKS // 2)]
        rest = first([c for c in rest if c.row not in checked and c.rank < 0], CHECKS)
        return self._mark(
            batch, cell, rest, (Status.REJECTED, Status.CERTIFIED, Status.UNCONFIRMED)
        )

    def _further_steps(self, batch: CheckBatch) -> Iterable[Step]:
        return self._samples(batch) + self._rays(batch)

    def _steps_after_finding(self, batch: CheckBatch) -> Iterable[Step]:
        is_newly_distrusted = self._distrusts_screen and not batch.is_sampled_widely
        return self._samples(batch) if is_newly_distrusted else ()

    def _samples(self, batch: CheckBatch) -> list[Step]:
        batch.is_sampled_widely, reps = self._distrusts_screen, batch.landing.rows.chunk.reps
        return [
            (cell, partial(self._check_sample, batch, cell, chosen))
            for cell, shortlist in sorted(batch.landing.shortlists.items())
            if (chosen := self._sample(cell, shortlist, reps))
        ]

    def _sample(self, cell: int, shortlist: Shortlist, reps: range) -> list[Candidate]:
        """Starts that did not pass the screen, and that floats may have misjudged."""
        # Ties are the rule near an equality, and suspect only where floats see little else.
        blind = shortlist.blind if 2 * shortlist.blind_starts >= shortlist.starts else []
        # The first chunk with something to sample is always due, whichever finishes first.
        is_first = reps.start <= self._first_sampled.get(cell, math.inf)
        is_due = is_first or _is_milestone(reps) or self._distrusts_screen
        chosen: list[Candidate] = []
        if (shortlist.dismissed or blind) and is_due:
            size = LONGEST if self._distrusts_screen else self._sample_size(cell)
            chosen = sample(shortlist.dismissed, size)
            chosen += sample(blind, size - len(chosen) or size // 2)
        if self._program(cell).claim.strict:  # equality refutes it
            chosen += first(shortlist.closest, max(2, self._sample_size(cell)))
        return list({candidate.row: candidate for candidate in chosen}.values())

    def _check_sample(
        self, batch: CheckBatch, cell: int, chosen: list[Candidate]
    ) -> Finding | None:
        """A start's row stays as it was unless it proves to be a violation."""
        finding = self._mark(batch, cell, chosen, (Status.CERTIFIED, Status.UNCONFIRMED))
        rep = batch.landing.rows.chunk.reps.start
        self._first_sampled[cell] = min(rep, self._first_sampled.get(cell, rep))
        self._distrusts_screen |= finding is not None
        return finding

    def _sample_size(self, cell: int) -> int:
        cost = 2 * self._check_cost(cell) * len(self._space.cells)
        return min(max(int(_SAMPLE_SECONDS / cost), 1), CHECKS)

    def _rays(self, batch: CheckBatch) -> list[Step]:
        """From the least gaps of the chunk, for as many cells as the cost allows."""
        rows, shortlists = batch.landing.rows, batch.landing.shortlists.values()
        if not _is_milestone(rows.chunk.reps):
            return []
        closest = [min(s.closest, key=lambda c: rows.gap[c.row]) for s in shortlists if s.closest]
        closest.sort(key=lambda c: (rows.gap[c.row], c.row))
        # A descent that ends well short of equality may have met the end of float64.
        short = [c for c in closest if depth(rows.gap[c.row], rows.magnitude[c.row]) > _SHORT]
        if not (chosen := closest if rows.chunk.reps.start else short):
            return []
        cost = _CHECKS_ALONG_RAYS * self._check_cost(rows.cell[chosen[0].row])
        chosen = chosen[: int(_SAMPLE_SECONDS / cost)] or short[: cost < _MOST_RAY_SECONDS]
        kept = Status.CERTIFIED, Status.UNCHECKED
        by_cell = {int(rows.cell[candidate.row]): [candidate] for candidate in chosen}
        return [
            (cell, partial(self._mark, batch, cell, one, kept, along_rays=True))
            for cell, one in by_cell.items()
        ]

    def _mark(
        self,
        batch: CheckBatch,
        cell: int,
        chosen: list[Candidate],
        kept: Sequence[Status],
        along_rays: bool = False,
    ) -> Finding | None:
        """Check starts where they ended. A row takes the check's status only if that is `kept`."""
        statuses, finding = self._judge(batch, cell, chosen, along_rays)
        for candidate, status in zip(chosen, statuses, strict=False):
            if status in kept:
                batch.landing.rows.status[candidate.row] = status.code
        return finding

    def _judge(
        self, batch: CheckBatch, cell: int, candidates: list[Candidate], along_rays: bool = False
    ) -> tuple[Sequence[Status], Finding | None]:
        if not candidates:
            return (), None
        from conjsearch.witness import confirm

        unshrunk: list[Finding] = []
        check = partial(
            confirm,
            self._space,
            self._space.cells[cell],
            batch.landing.points(candidates),
            lambda: batch.grace.stop() if unshrunk else batch.is_out_of_time(),
            move=not self._every_cell,
            simplify=self._shrink,
            along_rays=along_rays,
            on_certified=unshrunk.append,
        )
        # One exact check cannot be interrupted, and must not hold back what is known already.
        outcome = _unless_abandoned(check, lambda: batch.grace.has_run_for(_ABANDONING_SECONDS))
        if outcome and (Status.CERTIFIED in outcome.statuses or not batch.is_out_of_time()):
            return outcome.statuses, outcome.finding
        batch.salvaged += filter(None, [outcome.finding] if outcome else unshrunk)
        raise Stopped

    def _program(self, cell: int) -> Program:
        return self._space.program(self._space.cells[cell])

    def _check_cost(self, cell: int) -> float:
        from conjsearch.witness.costs import check_cost

        return check_cost(self._program(cell))


def _is_milestone(reps: range) -> bool:
    return any(rep in reps for rep in _MILESTONES)


def _unless_abandoned(work: Callable[[], Any], abandon: Stop) -> Any:
    """The result of work on a thread of its own, or None if that is left behind."""
    result: Future[Any] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, name="conjsearch check", daemon=True).start()
    while wait([result], timeout=0.05).not_done:
        if abandon():
            return None
    return result.result()
