"""Adding to a run: the order in which its files are written, and how often."""

from collections.abc import Callable
from pathlib import Path
from time import monotonic, thread_time
from typing import TypeVar

from conjsearch.store.best_points import BestPoints
from conjsearch.store.findings import Findings
from conjsearch.store.folder import write_json
from conjsearch.store.record import read_record
from conjsearch.store.rows import RowWriter
from conjsearch.store.run import Run
from proofs_check.language import Space

SAVE_SECONDS = 0.25  # at least this long between saves...
SAVE_SHARE = 0.05  # ...and saving takes about this share of the time at most


AnyRun = TypeVar("AnyRun", bound=Run)


class RunWriter:
    """For a folder that this process has locked. Findings are written at once, and the rest later.

    Rows come last, because a start that has its row is never run again.
    """

    def __init__(self, directory: Path, space: Space) -> None:
        self.rows = RowWriter(directory, space)
        self.best_points = BestPoints(directory, space)
        self.findings = Findings(directory, space)
        self.findings.set_aside_ignored()
        self.earlier = read_record(directory)  # of the last command
        self.cpu_seconds = 0.0  # spent on saving
        self._directory = directory
        self._next_save: float | None = None

    @property
    def is_due(self) -> bool:
        if self._next_save is None or self.rows.full:
            return True
        return self.rows.dirty and monotonic() >= self._next_save

    def save(self, as_run: Callable[[], AnyRun]) -> AnyRun:
        began, cpu_before = monotonic(), thread_time()
        self.best_points.flush()
        self.rows.flush()
        write_json(self._directory / "summary.json", (run := as_run()).summary)
        # By CPU time: on the clock, one stall would put off the next save for twenty times as long.
        self.cpu_seconds += (cost := thread_time() - cpu_before)
        now = monotonic()
        self._next_save = now + max(SAVE_SECONDS, cost / SAVE_SHARE, min(now - began, 5))
        return run
