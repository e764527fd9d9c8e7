"""From the starts that stand out in a chunk to findings, and what that makes of their rows."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from conjsearch.chunks import Floats
from conjsearch.outcomes import Finding, Status
from conjsearch.search.landing import Landing
from conjsearch.search.problems import Problem
from conjsearch.search.shortlist import LONGEST, Candidate, first
from conjsearch.stopping import Grace, Stop, Stopped

CHECKS = 8  # candidates that are checked, for each cell in each chunk
FINISHING_SECONDS = 0.5  # after a stop, a violation's check may go on so long

Step = tuple[int, Callable[[], Finding | None]]  # a cell, and some checks in it


@dataclass
class CheckBatch:
    """The checks of one chunk."""

    landing: Landing
    grace: Grace
    steps: deque[Step] = field(default_factory=deque)
    # Findings of a check that was then cut short. Their cells get no rows.
    salvaged: list[Finding] = field(default_factory=list)
    is_sampled_widely: bool = False  # whether its dismissed starts have had the largest sample

    def is_out_of_time(self) -> bool:
        return self.grace.has_run_for(FINISHING_SECONDS)


class Checker(ABC):
    """One hunt's threads share it."""

    answer: Status  # of a finding that ends the hunt, unless every cell is to be settled
    most_doubtful = 0  # how many of a cell's checks may go to gaps that rest on tiny eigenvalues

    def __init__(self, problem: Problem, every_cell: bool, shrink: bool) -> None:
        self._space, self._every_cell, self._shrink = problem.space, every_cell, shrink

    def check(self, landing: Landing, stop: Stop) -> tuple[list[Finding], set[int]]:
        """The findings, and the cells whose checks are not finished."""
        batch = CheckBatch(landing, Grace(stop))
        batch.steps += [
            (cell, partial(self._check_best, batch, cell))
            for cell, shortlist in sorted(landing.shortlists.items())
            if shortlist.best
        ]
        if landing.is_complete:
            batch.steps += self._further_steps(batch)
        found: dict[int, Finding] = {}
        with suppress(Stopped):
            while batch.steps:
                cell, step = batch.steps[0]
                finding = None if cell in found else step()
                batch.steps.popleft()
                if finding:
                    found[cell] = finding
                    if (finding.status is self.answer and not self._every_cell) or stop():
                        break
                    if landing.is_complete:
                        batch.steps += self._steps_after_finding(batch)
        unsettled = {cell for cell, _ in batch.steps} - found.keys()
        return [*found.values(), *batch.salvaged], unsettled

    def _check_best(self, batch: CheckBatch, cell: int) -> Finding | None:
        """Check what passed the screen, once it has descended further."""
        landing, rows = batch.landing, batch.landing.rows
        best = first(landing.shortlists[cell].best, LONGEST)
        deepened = landing.deepen(best, batch.is_out_of_time)[:CHECKS]
        chosen = [
            d for i, d in enumerate(deepened) if d.candidate.rank < 0 or i < self.most_doubtful
        ]
        statuses, finding = self._judge(batch, cell, [d.candidate for d in chosen])
        for result, status in zip(chosen, statuses, strict=False):
            row = result.candidate.row
            is_open = rows.status[row] != Status.UNCONFIRMED.code or status is Status.CERTIFIED
            if status is not Status.UNCHECKED and is_open:
                rows.status[row] = status.code
            # Other rows stay as their own descents left them, whatever shared their chunk.
            if status in (Status.CERTIFIED, Status.UNCONFIRMED):
                landing.adopt(result)
        unmoved = {d.candidate.row for d in chosen if d.ends is None}
        return finding or self._check_rest(batch, cell, unmoved)

    @abstractmethod
    def _judge(
        self, batch: CheckBatch, cell: int, candidates: list[Candidate]
    ) -> tuple[Sequence[Status], Finding | None]:
        """The statuses of the first few, and what they showed."""

    def _check_rest(self, batch: CheckBatch, cell: int, checked: set[int]) -> Finding | None:
        """When the best have shown nothing. The rows in `checked` were judged where they ended."""
        return None

    def _further_steps(self, batch: CheckBatch) -> Iterable[Step]:
        """Checks of what did not pass the screen."""
        return ()

    def _steps_after_finding(self, batch: CheckBatch) -> Iterable[Step]:
        return ()

    def lacks_value(self, cell: int, point: Floats) -> bool:
        """Whether the gap truly has no value at a point where floats gave it none."""
        return True


class FloatChecker(Checker):
    """For a gap that cannot be checked exactly. What passes the screen is kept, unconfirmed."""

    answer = Status.UNCONFIRMED

    def _judge(
        self, batch: CheckBatch, cell: int, candidates: list[Candidate]
    ) -> tuple[Sequence[Status], Finding | None]:
        from conjsearch.witness import float_document

        for point in batch.landing.points(candidates[:1]):
            document = float_document(self._space, self._space.cells[cell], point)
            return [self.answer], Finding(cell, self.answer, document)
        return (), None
