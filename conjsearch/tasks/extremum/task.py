"""A climb as the runner sees it: a finding closes no cell, and a better one replaces it."""

import math
from collections.abc import Callable, Container, Iterator, Mapping
from functools import partial
from itertools import chain
from time import monotonic
from typing import cast

import numpy as np

from conjsearch.chunks import Chunk, Floats
from conjsearch.outcomes import Ending, Finding, Status
from conjsearch.runner.worker_pool import WorkerPool
from conjsearch.sets.rationals import to_floats
from conjsearch.statements.quantities import Quantity
from conjsearch.tasks.extremum.climber import Climber
from conjsearch.tasks.extremum.result import Extremum
from conjsearch.tasks.hunt.hunter import Hunter
from conjsearch.tasks.hunt.request import HuntRequest
from conjsearch.tasks.hunt.task import Hunt
from conjsearch.tasks.progress import ProgressLine
from conjsearch.witness.interruptions import surviving
from conjsearch.witness.reaching import Reached, Reacher, float_below, is_higher
from proofs_check.certificate import Certificate, from_document

SHRINKING_SECONDS = 1.5  # beyond the time limit, for simpler points
MOST_SHRUNK = 8  # cells, the best first


class Climb(Hunt):
    def __init__(
        self,
        given: Mapping[int, Certificate],
        request: HuntRequest,
        pool: WorkerPool,
        began: float,
        progress: ProgressLine | None,
    ) -> None:
        """`given` are the points to go on from, by cell."""
        super().__init__(request, pool, began, progress)
        self._quantity = cast(Quantity, self._space)
        self._best = {
            cell: self._reached(cell, self._findings.certificate(cell)) for cell in self._found
        }
        self._new: set[int] = set()
        # The best point of a cell whose certificate is gone is taken up again.
        saved = self._best_points.by_cell().items()
        self._origins = {cell: best.point for cell, best in saved if cell not in self._found}
        for cell, witness in given.items():
            self._origins[cell] = self._in_floats(cell, witness)
            reacher, floats = Reacher(self._quantity, self._space.cells[cell]), self._origins[cell]
            with np.errstate(all="ignore"):
                reached = reacher.at(witness) or reacher.near(floats, reacher.estimate(floats))
            if reached:
                self._keep(Finding(cell, Status.CERTIFIED, reached.certificate.document), -1, False)
        heights = {cell: best.height for cell, best in self._best.items()}
        climber: Callable[..., Hunter] = Climber
        self.load = self._hunter = partial(climber, request.search, heights)

    def plan(self, closed: Container[int]) -> Iterator[Chunk]:
        first = (
            Chunk(self._request.groups.number_of(cell), (cell,), range(1), False, (point,))
            for cell, point in sorted(self._origins.items())
        )
        return chain(first, super().plan(closed))

    def _closed_by(self, found: list[int]) -> list[int]:
        return []

    @property
    def is_settled(self) -> bool:
        return False

    def _keep(self, finding: Finding, order: float, is_late: bool) -> None:
        """The higher, or of two that are as good, the one from the earlier chunk."""
        cell, new = finding.cell, self._reached(finding.cell, from_document(finding.document))
        if old := self._best.get(cell):
            is_earlier = order < self._orders[cell] and not is_higher(old.height, new.height)
            if not (is_earlier or is_higher(new.height, old.height)):
                return
        self._findings.add(finding)
        self._best[cell], self._orders[cell] = new, order
        self._new.add(cell)
        if self.progress:
            highest = max(best.height for best in self._best.values())
            self.progress.remark = f", best {self._quantity.aim.sign * highest:.13g}"

    def finish(self, ending: Ending) -> None:
        is_whole = ending in (Ending.STARTS, Ending.TIME)
        deadline = (
            max(self.deadline, monotonic() - 1) + SHRINKING_SECONDS if is_whole else -math.inf
        )
        for cell in sorted(self._new, key=lambda cell: (-self._best[cell].height, cell))[
            :MOST_SHRUNK
        ]:
            if not self._request.shrink or monotonic() > deadline:
                break
            reacher = Reacher(
                self._quantity, self._space.cells[cell], lambda: monotonic() > deadline
            )
            with np.errstate(all="ignore"), surviving("simplifying a point"):
                document = reacher.shrunk(self._best[cell]).certificate.document
                self._findings.add(Finding(cell, Status.CERTIFIED, document))
        super().finish(ending)

    def _reached(self, cell: int, certificate: Certificate) -> Reached:
        value = self._quantity.value_in(certificate.statement, self._space.cells[cell])
        return Reached(float_below(self._quantity.aim.sign * value), certificate)

    def _in_floats(self, cell: int, witness: Certificate) -> Floats:
        domains = self._space.region(self._space.cells[cell]).domains
        arrays = {name: to_floats(witness.point[name]) for name in domains}
        return {n: a.astype(complex) if domains[n].complex else a.real for n, a in arrays.items()}

    def _as_result(self, ending: Ending) -> Extremum:
        run = super()._as_result(ending)
        return Extremum(
            run.directory, self._space, run.settings, self.tallies, run.findings, run.record
        )
