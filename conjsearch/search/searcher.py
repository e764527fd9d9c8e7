"""Running a chunk: floats propose candidates, and the exact check decides them."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from conjsearch.outcomes import Status
from conjsearch.search import strategies
from conjsearch.search.checks import Checks, Sampling
from conjsearch.search.diagnosis import explain
from conjsearch.search.hunter import Hunter
from conjsearch.search.plan import plan_groups
from conjsearch.search.runtime import on_device
from conjsearch.search.shortlist import Shortlist, first
from conjsearch.stopping import Stop, Stopped
from conjsearch.work import Chunk, ChunkResult, Diagnosis, Job, Lead, depth


class Searcher:
    """The compiled search for one job. Threads may share it."""

    def __init__(self, job: Job, move: bool = True) -> None:
        self._job = job
        self._move = move
        self._groups = plan_groups(job)
        self._sampling = Sampling()
        self._hunters: dict[tuple[int, bool], Hunter] = {}
        self._locks: dict[tuple[int, bool], threading.Lock] = {}

    def prepare(self, group: int) -> None:
        """Compile what the group's first starts need."""
        with self._settings():
            self._hunter(group, self._groups[group].draft_reps > 0)

    def run(self, chunk: Chunk, stop: Stop) -> ChunkResult | None:
        """The chunk's rows and findings, or None if it was stopped before it had anything."""
        with self._settings():
            result = self._run(chunk, stop)
        return result if result.chunk.cells or result.findings or result.leads else None

    def explain(self, cell: int, status: Status) -> Diagnosis:
        with self._settings():
            return explain(self._job, self._job.statement.cells[cell], status)

    @contextmanager
    def _settings(self) -> Iterator[None]:
        with on_device(self._job.device), np.errstate(all="ignore"):
            yield

    def _hunter(self, group: int, draft: bool) -> Hunter:
        with self._locks.setdefault((group, draft), threading.Lock()):
            if (group, draft) not in self._hunters:
                self._hunters[group, draft] = Hunter(self._job, self._groups[group], draft)
            return self._hunters[group, draft]

    def _run(self, chunk: Chunk, stop: Stop) -> ChunkResult:
        rows = _blank_rows(self._job, chunk)
        shortlists: dict[int, Shortlist] = defaultdict(Shortlist)
        on_draft = rows.rep < self._groups[chunk.group].draft_reps
        descended = False
        with suppress(Stopped):
            # The slower build first: another thread is likely to be compiling the draft already.
            for draft in np.unique(on_draft).tolist():
                hunter = self._hunter(chunk.group, draft)
                mine, capacity = np.flatnonzero(on_draft == draft), hunter.optimizer.capacity
                for pool in np.array_split(mine, -(-len(mine) // capacity)):
                    _descend(hunter, rows, pool, shortlists, stop)
            descended = True

        checks = Checks(self._job, hunter, rows, self._sampling, self._move, stop)
        findings, unsettled = checks.run(shortlists, with_samples=descended)
        leads = [
            Lead(cell, int(rows.rep[c.row]), float(depth(rows.gap[c.row], rows.magnitude[c.row])))
            for cell in sorted(unsettled)
            for c in first(shortlists[cell].best, 1)
            if rows.status[c.row] == Status.UNCHECKED.code
        ]
        rows.gap[~np.isfinite(rows.gap)] = np.nan
        # The other cells get no rows, so that they are run again and nothing in them is lost.
        settled = [cell for cell in chunk.cells if descended and cell not in unsettled]
        return replace(_of_cells(rows, settled), findings=tuple(findings), leads=tuple(leads))


def _of_cells(rows: ChunkResult, cells: list[int]) -> ChunkResult:
    if len(cells) == len(rows.chunk.cells):
        return rows
    kept = np.isin(rows.cell, cells)
    columns: dict[str, Any] = {
        k: v[kept] for k, v in vars(rows).items() if isinstance(v, np.ndarray)
    }
    return replace(rows, chunk=replace(rows.chunk, cells=tuple(cells)), **columns)


def _blank_rows(job: Job, chunk: Chunk) -> ChunkResult:
    axes = np.array(chunk.cells), np.array(job.scales, float), np.array(chunk.reps)
    cell, scale, rep = (a.ravel() for a in np.meshgrid(*axes, indexing="ij"))
    return ChunkResult(
        chunk=chunk,
        cell=cell,
        scale=scale,
        rep=rep,
        strategy=strategies.members(job.strategy, rep),
        gap=np.empty(len(rep)),
        magnitude=np.empty(len(rep)),
        evaluations=np.empty(len(rep), np.int32),
        status=np.empty(len(rep), np.int8),
        strategy_names=strategies.strategy_names(job.strategy),
        findings=(),
    )


def _descend(
    hunter: Hunter,
    rows: ChunkResult,
    pool: np.ndarray,
    shortlists: dict[int, Shortlist],
    stop: Stop,
) -> None:
    """Fill in the rows of one pool of starts, and add its best to the shortlists."""
    cells = rows.cell[pool]
    starts = hunter.draw(cells, rows.scale[pool], rows.rep[pool])
    ends = hunter.optimizer.minimise(starts, stop)
    seen = hunter.screen(starts, ends, stop)
    rows.gap[pool], rows.magnitude[pool] = ends.gap, ends.magnitude
    rows.evaluations[pool], rows.status[pool] = ends.evaluations, seen.status

    starts = starts._replace(x=ends.x)
    for members in np.split(np.arange(len(pool)), np.flatnonzero(np.diff(cells)) + 1):
        shortlists[int(cells[members[0]])].add(members, pool, starts, ends, seen)
