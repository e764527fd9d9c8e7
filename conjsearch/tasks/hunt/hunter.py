"""A worker's part in a hunt: search a chunk in floats, and then check what stands out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from conjsearch.chunks import Chunk
from conjsearch.devices import Device, claim_jax
from conjsearch.outcomes import Finding, Status
from conjsearch.search.groups import Search
from conjsearch.search.rows import BestPoint, Rows
from conjsearch.stopping import Stop
from conjsearch.store.record import Lead

if TYPE_CHECKING:
    from conjsearch.search.diagnosis import Diagnosis


@dataclass(frozen=True)
class Catch:
    """What one chunk gave. If it ended early, only cells whose checks were finished have rows."""

    rows: Rows
    findings: tuple[Finding, ...]
    leads: tuple[Lead, ...]
    best_points: dict[int, BestPoint]


class Hunter:
    """With `every_cell` a finding ends the checks of its cell alone, and stays in that cell."""

    def __init__(self, search: Search, every_cell: bool, shrink: bool, device: Device) -> None:
        claim_jax()  # the modules below load it
        from conjsearch.search.searcher import Searcher
        from conjsearch.tasks.hunt.checks import FloatChecker
        from conjsearch.tasks.hunt.exact_checks import ExactChecker

        self._search = search
        self._searcher = Searcher(replace(search, device=device))
        checker = FloatChecker if search.problem.is_opaque else ExactChecker
        self._checker = checker(search.problem, every_cell, shrink)

    def prepare(self, group: int) -> None:
        self._searcher.prepare(group)

    def run(self, chunk: Chunk, stop: Stop) -> Catch | None:
        with self._searcher.run(chunk, stop) as landing:
            findings, unsettled = self._checker.check(landing, stop)
            # The other cells get no rows, so that they are run again and nothing in them is lost.
            settled = [c for c in chunk.cells if landing.is_complete and c not in unsettled]
            best_points = landing.best_points(settled)
        leads = tuple(
            Lead(cell, *deepest)
            for cell in sorted(unsettled)
            if (deepest := landing.deepest_unchecked(cell))
        )
        if not (settled or findings or leads):
            return None
        return Catch(landing.rows.of_cells(settled), tuple(findings), leads, best_points)

    def explain(self, cell: int, status: Status) -> Diagnosis:
        """Why the cell's starts ended with that status."""
        from conjsearch.search.diagnosis import explain

        where = self._search.problem.space.cells[cell]
        return explain(self._search, where, status, lambda at: self._checker.lacks_value(cell, at))
