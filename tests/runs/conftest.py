import threading
from pathlib import Path

import numpy as np
import pytest

import conjsearch as cs
from conjsearch.outcomes import Diagnosis, Finding, Status
from conjsearch.search.rows import BestPoint, Rows
from conjsearch.tasks.hunt.hunter import Catch


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def durability():
    from experiments.benchmarks import durability

    return durability


@pytest.fixture
def claim():
    """Two groups of two cells. It fails at x = 0 where c = 1, in cells 1 and 3."""
    return cs.Conjecture(
        claim="sum(x * x) >= c", variables={"x": "vector(n)"}, grid={"n": [1, 2], "c": [-0.5, 1]}
    )


class ScriptedSearcher:
    """Stands in for the search and its checks, so that a test chooses each row and each delay."""

    def __init__(self, statement):
        self.statement = statement
        self.chunks = []
        self.rows = {}  # (cell, rep) -> (status, gap)
        self.default = lambda cell: Status.NO_VIOLATION
        self.leads = ()
        self.moves = {}  # where shrinking takes a cell's certificate
        self.before_run = lambda chunk, stop: None
        self.prepare = lambda group: None
        self.release = threading.Event()

    def explain(self, cell, status):
        return Diagnosis(f"cell {cell} is {status}", undefined=status is Status.FAILED)

    def run(self, chunk, stop):
        self.chunks.append(chunk)
        self.before_run(chunk, stop)
        cell, rep = (axis.ravel() for axis in np.meshgrid(chunk.cells, chunk.reps, indexing="ij"))
        gap = 1 + cell + 1 / (1 + rep)
        status = np.repeat([self.default(c).code for c in chunk.cells], len(chunk.reps))
        gap[status >= Status.INFEASIBLE.code] = np.nan
        findings = []
        for (where, when), (outcome, value) in self.rows.items():
            if (row := (cell == where) & (rep == when)).any():
                status[row], gap[row] = outcome.code, value
                if outcome in (Status.CERTIFIED, Status.UNCONFIRMED):
                    findings.append(self.finding(self.moves.get(where, where), outcome))
        ones = np.ones(len(rep))
        names = "even", "odd"
        rows = Rows(chunk, cell, ones, rep, rep % 2, gap, 10 * ones, 3 + 0 * rep, status, names)
        last = chunk.reps[-1]
        best = {
            c: BestPoint(1 + c + 1 / (1 + last), last, 1.0, {"x": np.full(1 + c // 2, last + 0.5)})
            for c in chunk.cells
        }
        return Catch(rows, tuple(findings), self.leads, best)

    def finding(self, index, status):
        cell = self.statement.cells[index]
        document = {
            "format": 1,
            "conjecture": self.statement.mapping,
            "parameters": dict(cell.parameters),
            "witness": {"x": ["0"] * cell.numbers["n"]},
        }
        return Finding(index, status, document)


@pytest.fixture
def searcher(claim, monkeypatch):
    scripted = ScriptedSearcher(claim.statement)
    monkeypatch.setattr("conjsearch.tasks.hunt.task.Hunter", lambda *_, starts: scripted)
    monkeypatch.setattr("conjsearch.runner.worker_pool.usable_cores", lambda: 2)
    yield scripted
    scripted.release.set()


@pytest.fixture
def snapshot():
    def take(directory):
        paths = [Path(directory), *Path(directory).rglob("*")]
        return {
            path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths
        }

    return take
