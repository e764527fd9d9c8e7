"""A run as its folder shows it, whether it has ended, is going on or was killed."""

from __future__ import annotations

import math
import os
import platform
import shlex
from collections.abc import Mapping
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conjsearch import __version__
from conjsearch.outcomes import Status
from conjsearch.runs import folder
from conjsearch.runs.findings import Findings, checked_certificate
from conjsearch.runs.ledger import Ledger, Tally
from conjsearch.runs.record import read_record
from conjsearch.runs.request import Settings, listed
from conjsearch.runs.rows import read_ledger, read_rows
from conjsearch.runs.verdicts import HuntVerdict, Shortfall, shortfall, starts_needed
from conjsearch.statements.parsing import parse_statement
from conjsearch.work import Lead
from proofs_check.language import Statement

if TYPE_CHECKING:
    import pandas as pd

    from proofs_check.certificate import Certificate
    from proofs_check.exact import Decision


@cache
def versions() -> dict[str, str]:
    libraries = ("jax", "jaxlib", "numpy", "python-flint")
    known = {"conjsearch": __version__, "python": platform.python_version()}
    return known | {name: metadata.version(name) for name in libraries}


def read_run(directory: str | os.PathLike[str]) -> HuntResult:
    """Open the folder of a hunt, without changing it or reading its rows."""
    path = Path(directory)
    mapping, settings = folder.read_identity(path)
    statement = parse_statement(mapping, origin=str(path / "run.json"))
    live = folder.is_live(path)
    record = read_record(path)
    if live or record["ended"] == "running":
        record["ended"] = "running" if live else "killed"
    # Rows first: a live hunt writes a finding before the rows that mention it.
    ledger = read_ledger(path)
    findings = Findings.read(path, statement)
    return HuntResult(path, statement, settings, ledger, findings, record)


def stored_leads(record: Mapping[str, Any]) -> list[Lead]:
    return [Lead(lead["cell"], lead["rep"], lead["depth"]) for lead in record["leads"]]


class HuntResult:
    """The outcome of a hunt. `print` it for the account that the command gives."""

    def __init__(
        self,
        directory: Path,
        statement: Statement,
        settings: Settings,
        ledger: Ledger,
        findings: Findings,
        record: Mapping[str, Any],
    ) -> None:
        self.directory = directory.absolute()
        self.statement = statement
        self.settings = settings
        self.ended: str = record["ended"]
        self.certified_cells = dict(sorted(findings.paths[Status.CERTIFIED].items()))
        self.unconfirmed_cells = dict(sorted(findings.paths[Status.UNCONFIRMED].items()))
        self.certificates = tuple(self.certified_cells.values())
        self.unconfirmed = tuple(self.unconfirmed_cells.values())
        self.ignored = findings.ignored
        self.by_cell = tuple(ledger.cells.get(i, Tally()) for i in range(len(statement.cells)))
        self.by_strategy = dict(sorted(ledger.strategies.items()))
        self.total = sum(self.by_cell, Tally())
        self.starts_needed = starts_needed(record["budget"].get("starts"))
        self._record = record

    @cached_property
    def shortfalls(self) -> dict[int, Shortfall]:
        """For each cell that is inconclusive, why."""
        leads = sorted(stored_leads(self._record), key=lambda lead: -lead.depth)
        deepest = {lead.cell: lead.depth for lead in leads}
        return {
            cell: reason
            for cell, tally in enumerate(self.by_cell)
            if cell not in self.certified_cells and cell not in self.unconfirmed_cells
            if (reason := shortfall(tally, self.starts_needed, deepest.get(cell, math.inf)))
        }

    @cached_property
    def cell_verdicts(self) -> tuple[HuntVerdict, ...]:
        verdicts = (
            dict.fromkeys(self.shortfalls, HuntVerdict.INCONCLUSIVE)
            | dict.fromkeys(self.unconfirmed_cells, HuntVerdict.UNCONFIRMED)
            | dict.fromkeys(self.certified_cells, HuntVerdict.REFUTED)
        )
        return tuple(verdicts.get(cell, HuntVerdict.NOT_FOUND) for cell in range(len(self.by_cell)))

    @property
    def verdict(self) -> HuntVerdict:
        """`refuted`, `unconfirmed`, `inconclusive` or `not-found`. The last does not mean true."""
        return next(verdict for verdict in HuntVerdict if verdict in self.cell_verdicts)

    @property
    def untested_cells(self) -> list[dict[str, str]]:
        """The parameters of each cell that is inconclusive."""
        return [dict(self.statement.cells[cell].parameters) for cell in self.shortfalls]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per start, by cell, scale and rep."""
        rows = read_rows(self.directory, self.statement).to_pandas()
        return rows.sort_values(["cell", "scale", "rep"], ignore_index=True)

    @cached_property
    def by_parameter(self) -> dict[str, dict[str, Tally]]:
        """For each grid parameter, the tally of each of its values, in increasing order."""
        cells = list(zip(self.statement.cells, self.by_cell, strict=True))
        tallies: dict[str, dict[str, Tally]] = {name: {} for name in cells[0][0].parameters}
        for name, by_value in tallies.items():
            for cell, tally in sorted(cells, key=lambda pair: pair[0].numbers[name]):
                value = cell.parameters[name]
                by_value[value] = by_value.get(value, Tally()) + tally
        return tallies

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The content of `summary.json`."""
        settings, lowest = self.settings, self.total.lowest
        place = lowest and {
            "parameters": dict(self.statement.cells[lowest.cell].parameters),
            **{key: getattr(lowest, key) for key in ("scale", "rep", "strategy", "status")},
        }
        return {
            "format": folder.FORMAT,
            "verdict": self.verdict.value,
            "starts": self.total.starts,
            "starts_tested": self.total.tested,
            "min_gap": self.total.min_gap,
            "min_gap_at": place,
            "certificates": self._relative(self.certificates),
            "unconfirmed": self._relative(self.unconfirmed),
            "directory": str(self.directory),
            "seed": settings.seed,
            "strategy": settings.strategy,
            "optimizer": settings.optimizer,
            "cells": len(self.by_cell),
            "cells_searched": sum(tally.starts > 0 for tally in self.by_cell),
            "evaluations": self.total.evaluations,
            "starts_by_status": {status.value: self.total.count(status) for status in Status},
            "starts_by_strategy": {name: t.starts for name, t in self.by_strategy.items()},
            "untested_cells": self.untested_cells,
            **self._record,
        }

    def _relative(self, paths: tuple[Path, ...]) -> list[str]:
        return [path.relative_to(self.directory).as_posix() for path in paths]

    @cached_property
    def command(self) -> str | None:
        """A shell command that repeats the run and needs no file. A function has none."""
        if self.settings.function:
            return None
        settings, budget = self.settings, self._record["budget"]
        words = _statement_words(settings, self.statement.mapping)
        words += [f"--{key}={budget[key]:.15g}" for key in ("starts", "time") if budget.get(key)]
        words += ["--all"] * bool(budget.get("all"))
        words += [f"--{key}={getattr(settings, key)}" for key in ("seed", "strategy", "optimizer")]
        return shlex.join(["conjsearch", "hunt", *words])

    def check_certificate(self) -> tuple[Certificate, Decision]:
        """The first certificate, with the exact values of the claim's sides."""
        cell, path = next(iter(self.certified_cells.items()))
        return checked_certificate(path, self.statement, cell)

    def __str__(self) -> str:
        from conjsearch.runs.account import account

        return account(self)

    def __repr__(self) -> str:
        return (
            f"<HuntResult {self.verdict} after {self.total.starts:,} starts, in {self.directory}>"
        )


def _statement_words(settings: Settings, mapping: Mapping[str, Any]) -> list[str]:
    from conjsearch import catalogue
    from conjsearch.statements.files import read_statement

    name = settings.name
    if name in catalogue.names() and read_statement(catalogue.path(name)).mapping == mapping:
        return [name]
    words = [f"--claim={mapping['claim']}"]
    for option, key in (("var", "variables"), ("define", "define")):
        words += [f"--{option}={left}={right}" for left, right in mapping.get(key, {}).items()]
    for key in ("assume", "where"):
        words += [f"--{key}={text}" for text in listed(mapping.get(key, []))]
    table = {**mapping.get("grid", {})}
    table |= {"scale": settings.scales} if settings.scales != (1.0,) else {}
    table |= {"chart": settings.chart} if "chart" in mapping.get("search", {}) else {}
    return words + [f"--set={key}={','.join(map(str, listed(v)))}" for key, v in table.items()]
