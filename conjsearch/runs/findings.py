"""A run's certificates and unconfirmed points. A file in its folder is not taken on trust."""

from __future__ import annotations

import contextlib
import itertools
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from conjsearch.outcomes import Finding, Status
from conjsearch.runs.folder import FINDING_FOLDERS, write_json
from proofs_check.errors import BadInput
from proofs_check.language import Statement
from proofs_check.language.tables import meaning

if TYPE_CHECKING:
    from proofs_check.certificate import Certificate
    from proofs_check.exact import Decision

SET_ASIDE = "set-aside"


@dataclass
class Findings:
    """The files that count, by status and then by cell, and why each of the others does not."""

    directory: Path
    paths: dict[Status, dict[int, Path]]
    ignored: dict[Path, str] = field(default_factory=dict)

    @classmethod
    def read(cls, directory: Path, statement: Statement) -> Findings:
        findings = cls(directory.absolute(), {status: {} for status in FINDING_FOLDERS})
        for status, name in FINDING_FOLDERS.items():
            for path in sorted((findings.directory / name).glob("cell-*.json")):
                if not (match := re.fullmatch(r"cell-(\d{4})", path.stem, re.ASCII)):
                    continue
                cell = int(match[1])
                try:
                    if status is Status.UNCONFIRMED:
                        _check_unconfirmed(path, statement, cell)
                    else:
                        checked_certificate(path, statement, cell)
                    findings.paths[status][cell] = path
                except BadInput as error:
                    findings.ignored[path] = str(error).removeprefix(f"{path}: ")
        return findings

    def add(self, finding: Finding) -> None:
        path = self.directory / FINDING_FOLDERS[finding.status] / f"cell-{finding.cell:04}.json"
        write_json(path, dict(finding.document))
        self.paths[finding.status][finding.cell] = path

    def remove(self, status: Status, cell: int) -> None:
        self.paths[status].pop(cell).unlink(missing_ok=True)

    def set_aside_ignored(self) -> None:
        """Make room for true findings, and destroy nothing: a stray file may be someone's own."""
        folder, moved = self.directory / SET_ASIDE, {}
        for path, reason in self.ignored.items():
            folder.mkdir(exist_ok=True)
            names = (folder / f"{path.stem}-{number}.json" for number in itertools.count(1))
            moved[path.rename(next(name for name in names if not name.exists()))] = reason
        self.ignored = moved


def checked_certificate(
    path: Path, statement: Statement, cell: int
) -> tuple[Certificate, Decision]:
    """The counterexample to that cell of the statement which the file holds, or else BadInput."""
    from proofs_check.exact import Verdict, decide

    certificate = _point_of(path, statement, cell)
    decision = decide(certificate.statement.program(certificate.cell), certificate.point)
    if decision.verdict is not Verdict.VIOLATED:
        raise BadInput(f"{path}: it is not a counterexample: {decision.reason}")
    return certificate, decision


def _point_of(path: Path, statement: Statement, cell: int) -> Certificate:
    from proofs_check.certificate import read_certificate

    certificate = read_certificate(path)
    if meaning(certificate.statement.mapping) != meaning(statement.mapping):
        raise BadInput(f"{path}: it is about another statement")
    if statement.cells[cell : cell + 1] != (certificate.cell,):
        raise BadInput(f"{path}: it is about another cell than its name says")
    return certificate


def _check_unconfirmed(path: Path, statement: Statement, cell: int) -> None:
    """It holds an exact point or, where none could be stored, one in floats."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        document = json.loads(path.read_bytes())
        place = statement.mapping["variables"], statement.cells[cell].parameters
        if document["float_point"] and (document["variables"], document["parameters"]) == place:
            return
    _point_of(path, statement, cell)
