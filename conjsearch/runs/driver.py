"""A hunt from start to end: keep the workers going, save what they return, and stop in time."""

from __future__ import annotations

import contextlib
import itertools
import math
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import asdict
from queue import Empty
from time import monotonic, thread_time
from typing import Any

from conjsearch.outcomes import Finding, Status
from conjsearch.runs import folder
from conjsearch.runs.board import Board, Done, Failure, Task
from conjsearch.runs.crew import Crew
from conjsearch.runs.findings import Findings
from conjsearch.runs.ledger import Tally
from conjsearch.runs.plan import PORTFOLIO_CYCLE, remaining_chunks
from conjsearch.runs.progress import Progress
from conjsearch.runs.record import read_record
from conjsearch.runs.request import Request
from conjsearch.runs.result import HuntResult, stored_leads, versions
from conjsearch.runs.rows import RowWriter, is_of_first_release
from conjsearch.runs.verdicts import Shortfall
from conjsearch.work import Chunk, Diagnosis
from proofs_check.errors import BadInput

GRACE_SECONDS = 1.8  # after a stop, for a finding that is being checked or shrunk
PATIENCE_SECONDS = 0.4, 3.0  # after a finding, for earlier chunks: a tenth of the run, within these
SAVE_SECONDS = 0.25  # at least this long between saves...
SAVE_SHARE = 0.05  # ...and saving takes about this share of the driver's time at most
TICK_SECONDS = 0.25
FAIR_TRIAL = 256  # starts in every cell, after which a claim that never had a value is at fault
MOST_FAILURES_KEPT = 100


def drive(
    request: Request, started: float, progress: bool
) -> tuple[HuntResult, signal.Signals | None]:
    """Run the request, and also return the signal that cut it short, if one did."""
    mapping = request.job.statement.mapping
    with folder.claimed(request.directory, mapping, request.settings) as claim:
        driver = _Driver(request, started, progress)
        try:
            with _signals_handled_by(driver.interrupt):
                return driver.run(), driver.received
        except Exception as error:
            if claim.new and (isinstance(error, NoValue) or not driver.rows.ledger.cells):
                claim.discard()
            else:
                with contextlib.suppress(OSError):
                    driver.save("failed")
            raise


class NoValue(BadInput):
    """The claim is undefined at every point tried."""


@contextlib.contextmanager
def _signals_handled_by(note: Callable[[int, Any], None]) -> Iterator[None]:
    """KeyboardInterrupt could strike halfway through the driver's bookkeeping."""
    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            handler = signal.getsignal(number)
            under_nohup = number == signal.SIGHUP and handler != signal.SIG_DFL
            if handler is not None and not under_nohup:
                previous[number] = signal.signal(number, note)
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _obstacle(tally: Tally) -> Status:
    return max(Status.INFEASIBLE, Status.FAILED, key=tally.count)


class _Driver:
    def __init__(self, request: Request, started: float, progress: bool) -> None:
        self.received: signal.Signals | None = None
        self.rows = RowWriter(request.directory, request.job.statement)
        self._request, self._started = request, started
        self._deadline = started + (request.budget.time or math.inf)
        self._goal = Status.UNCONFIRMED if request.job.gap else Status.CERTIFIED
        self._findings = Findings.read(request.directory, request.job.statement)
        self._findings.set_aside_ignored()
        self._found = self._findings.paths[self._goal]
        self._orders = dict.fromkeys(self._found, -math.inf)  # of the chunk behind each finding
        self._earlier = read_record(request.directory)
        self._leads = stored_leads(self._earlier)
        self._diagnoses: dict[int, Diagnosis] = {}
        self._starts_resumed = self.rows.ledger.starts
        self._failures: list[dict[str, Any]] = []
        self._error: BaseException | None = None  # the first failure's
        self._chunks = 0
        self._next_save = self._saving = 0.0
        self._stopping = False
        self._progress = Progress(request, self.rows.ledger, started, shown=progress)
        dropped = set(self._found)
        groups = len(request.groups)
        self.board = Board(self._tasks(dropped), groups, self._goal, request.budget.all, dropped)
        self._crew = Crew(request, self.board)

    def _tasks(self, dropped: set[int]) -> Iterator[Task]:
        request, ledger = self._request, self.rows.ledger
        if self._found and not request.budget.all:
            return iter(())
        # A row may lack its finding: shrinking moved that to a smaller cell before --all was
        # asked for, or the file is gone.
        lost = {
            cell: rep
            for status, paths in sorted(self._findings.paths.items(), reverse=True)
            for cell, rep in ledger.found.get(status, {}).items()
            if cell not in paths and cell not in self._found
        }
        groups, starts = request.groups, request.budget.starts
        again: Iterator[Chunk] = (
            Chunk(groups.number_of(cell), (cell,), range(rep, rep + 1))
            for cell, rep in sorted(lost.items())
        )
        # The first release dismissed violations unchecked, so its first starts get a second look.
        if ledger.done and is_of_first_release(request.directory):
            reps = min(PORTFOLIO_CYCLE, max(spans[-1][1] for spans in ledger.done.values()))
            cells = range(len(request.job.statement.cells))
            unbegun = {cell: [(0, reps)] for cell in cells if cell not in ledger.done}
            doubted = remaining_chunks(request.job, groups, reps, unbegun, dropped)
            again = itertools.chain(again, doubted)
        fresh = remaining_chunks(request.job, groups, starts, dict(ledger.done), dropped)
        return itertools.chain(
            map(Task, itertools.count(-sys.maxsize), again), map(Task, itertools.count(), fresh)
        )

    def interrupt(self, number: int, _frame: Any) -> None:
        self.received, self._deadline = signal.Signals(number), -math.inf
        self.board.events.put(None)

    def run(self) -> HuntResult:
        try:
            if not self.board.finished:
                self.save("running")
                self._crew.start()
                self._attend()
            exhausted = self.board.finished
            self._stopping = True
            self.board.close()
            self._deadline = monotonic() + (0 if self._settled else GRACE_SECONDS)
            self._attend()
        finally:
            self._progress.close()
            self._crew.close()
        if self._error and not self._chunks:
            raise self._error
        ended = self._ending(exhausted)
        if ended in ("starts", "time"):
            self._refuse_if_undefined(1 if exhausted else FAIR_TRIAL)
            self._diagnose_one_cell(ended)
        return self.save(ended)

    @property
    def _settled(self) -> bool:
        wanted = len(self._request.job.statement.cells) if self._request.budget.all else 1
        return len(self._found) >= wanted

    def _ending(self, exhausted: bool) -> str:
        if self._settled:
            return "found"
        if self.received:
            return "interrupted"
        return "failed" if self._failures else "starts" if exhausted else "time"

    def _attend(self) -> None:
        """Handle events until the work or the time is over. Those already posted always count."""
        events = self.board.events
        next_tick = 0.0
        while not self.board.finished:
            now = monotonic()
            if now >= self._deadline and (events.empty() or not self._stopping):
                return
            if self.rows.dirty and now >= self._next_save and not self._stopping:
                self.save("running")
            if now >= next_tick and not self._stopping:
                seconds_left = self._progress.update(self.board.dropped, self.board.width)
                self._crew.consider_ray(now - self._started, seconds_left)
                self._crew.consider_gpu(now - self._started, seconds_left)
                next_tick = now + TICK_SECONDS
            wake = now + TICK_SECONDS if self._stopping else next_tick
            with contextlib.suppress(Empty):
                self._handle(events.get(timeout=max(0, min(self._deadline, wake) - monotonic())))

    def _handle(self, event: Any) -> None:
        if isinstance(event, BaseException) and not self._stopping:
            raise event
        elif isinstance(event, Failure):
            self._record_failure(event)
            self.board.recorded()
        elif isinstance(event, Done):
            self._record(event)
            self.board.recorded()

    def _record(self, done: Done) -> None:
        # Findings go first: rows without their finding would never be run again.
        for finding in done.result.findings:
            self._keep(finding, done.order)
        self._chunks += 1
        if done.order >= 0:
            self._leads += done.result.leads
        if done.order >= 0 and done.result.chunk.cells:
            self.rows.add(done.result)
            self._progress.advance(done.result.chunk, done.seconds)
        if self.rows.full:
            self.rows.flush()
        if not self._stopping:
            self._refuse_if_undefined(FAIR_TRIAL)

    def _keep(self, finding: Finding, order: int) -> None:
        every_cell = self._request.budget.all
        if finding.status != self._goal:
            if finding.cell not in self._findings.paths[finding.status]:
                self._findings.add(finding)
            return
        rivals = [cell for cell in self._found if cell == finding.cell or not every_cell]
        # A finding that arrives after the stop was shrunk in haste, and replaces none.
        if any(self._stopping or self._orders[cell] <= order for cell in rivals):
            return
        self._findings.add(finding)
        self._orders[finding.cell] = order
        for cell in {*rivals} - {finding.cell}:
            self._findings.remove(self._goal, cell)
        if self._settled and not self._stopping:
            least, most = PATIENCE_SECONDS
            patience = min(max(least, (monotonic() - self._started) / 10), most)
            self._deadline = min(self._deadline, monotonic() + patience)
        elif self._settled:
            self._deadline = -math.inf

    def _record_failure(self, failure: Failure) -> None:
        self._error = self._error or failure.error
        chunk, cells = failure.chunk, self._request.job.statement.cells
        if len(self._failures) < MOST_FAILURES_KEPT:
            self._failures.append(
                {
                    "cells": [cells[cell].label for cell in chunk.cells],
                    "reps": [chunk.reps.start, chunk.reps.stop],
                    "error": f"{type(failure.error).__name__}: {failure.error}",
                }
            )

    def _refuse_if_undefined(self, fewest: int) -> None:
        tallies = self.rows.ledger.cells
        if len(tallies) < len(self._request.job.statement.cells) or self._failures:
            return
        # Where assumptions are what no start met, the search may be at fault.
        if all(
            not tally.tested and tally.starts >= fewest and _obstacle(tally) is Status.FAILED
            for tally in tallies.values()
        ):
            diagnosis = self._diagnosis(self._request.groups[0].cells[0])
            if diagnosis.undefined:
                raise NoValue(diagnosis.text)

    def _diagnose_one_cell(self, ended: str) -> None:
        for cell, reason in self._result(ended).shortfalls.items():
            blocked = reason in (Shortfall.INFEASIBLE, Shortfall.NO_VALUE)
            if blocked and not self._diagnoses and not self.rows.ledger.cells[cell].tested:
                self._diagnosis(cell)

    def _diagnosis(self, cell: int) -> Diagnosis:
        if cell not in self._diagnoses:
            obstacle = _obstacle(self.rows.ledger.cells[cell])
            self._diagnoses[cell] = self._crew.searcher().explain(cell, obstacle)
        return self._diagnoses[cell]

    def _result(self, ended: str) -> HuntResult:
        request, ledger = self._request, self.rows.ledger
        seconds = monotonic() - self._started + self._earlier["seconds"]
        record = {
            "ended": ended,
            "seconds": round(seconds, 3),
            "starts_resumed": self._starts_resumed,
            "budget": asdict(request.budget),
            "device": self._crew.device,
            "workers": self._crew.account(),
            "driver": {"chunks": self._chunks, "saving_cpu_seconds": round(self._saving, 3)},
            "failures": self._failures,
            "leads": [
                lead._asdict()
                for lead in dict.fromkeys(self._leads)
                if not ledger.is_done(lead.cell, lead.rep)
            ],
            "diagnosis": next(
                (d.text for cell, d in self._diagnoses.items() if not ledger.cells[cell].tested),
                None,
            ),
            "versions": versions(),
        }
        statement, settings = request.job.statement, request.settings
        return HuntResult(request.directory, statement, settings, ledger, self._findings, record)

    def save(self, ended: str) -> HuntResult:
        began, cpu_before = monotonic(), thread_time()
        self.rows.flush()
        result = self._result(ended)
        folder.write_json(self._request.directory / "summary.json", result.summary)
        # By CPU time: on the clock, one stall would put off the next save for twenty times as long.
        self._saving += (cost := thread_time() - cpu_before)
        now = monotonic()
        self._next_save = now + max(SAVE_SECONDS, cost / SAVE_SHARE, min(now - began, 5))
        return result
