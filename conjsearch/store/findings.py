"""A run's certificates and unconfirmed points. A file in its folder is not taken on trust."""

from __future__ import annotations

import contextlib
import itertools
import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conjsearch.outcomes import Finding, Status
from conjsearch.statements.quantities import Quantity
from conjsearch.store.folder import FINDING_FOLDERS, write_json
from proofs_check.errors import BadInput
from proofs_check.language import Space
from proofs_check.language.outline import meaning

if TYPE_CHECKING:
    from proofs_check.certificate import Certificate
    from proofs_check.exact import Decision

SET_ASIDE = "set-aside"


def set_aside(directory: Path, path: Path) -> Path:
    """Make room for a true finding, and destroy nothing: a stray file may be someone's own."""
    (folder := directory / SET_ASIDE).mkdir(exist_ok=True)
    names = (folder / f"{path.stem}-{number}.json" for number in itertools.count(1))
    return path.rename(next(name for name in names if not name.exists()))


class Findings:
    """The files that count, by status and then by cell, and why each of the others does not."""

    def __init__(self, directory: Path, space: Space) -> None:
        self.paths: dict[Status, dict[int, Path]] = {status: {} for status in FINDING_FOLDERS}
        self.ignored: dict[Path, str] = {}
        self._directory, self._space = directory.absolute(), space
        self._added: dict[int, Mapping[str, Any]] = {}  # certificates, as the checks made them
        self._checked: dict[int, tuple[Certificate, Decision]] = {}  # those found in the folder
        self._complexities: dict[int, tuple[float, ...]] = {}
        for status, name in FINDING_FOLDERS.items():
            check = self._check_certified if status is Status.CERTIFIED else self._check_unconfirmed
            for path in sorted((self._directory / name).glob("cell-*.json")):
                if match := re.fullmatch(r"cell-(\d{4})", path.stem, re.ASCII):
                    try:
                        check(path, int(match[1]))
                        self.paths[status][int(match[1])] = path
                    except BadInput as error:
                        self.ignored[path] = str(error).removeprefix(f"{path}: ")

    def certificate(self, cell: int) -> Certificate:
        from proofs_check.certificate import from_document

        return from_document(self._added[cell]) if cell in self._added else self._checked[cell][0]

    def decision(self, cell: int) -> Decision:
        return self.certificate(cell).decide() if cell in self._added else self._checked[cell][1]

    def by_simplicity(self) -> list[int]:
        """The certified cells, that of the simplest witness first. Ties keep the grid's order."""
        if len(cells := sorted(self.paths[Status.CERTIFIED])) < 2:
            return cells
        from conjsearch.witness.order import complexity

        for cell in {*cells} - self._complexities.keys():
            self._complexities[cell] = complexity(self.certificate(cell).point)
        return sorted(cells, key=self._complexities.__getitem__)

    def add(self, finding: Finding) -> None:
        path = self._directory / FINDING_FOLDERS[finding.status] / f"cell-{finding.cell:04}.json"
        write_json(path, dict(finding.document))
        self.paths[finding.status][finding.cell] = path
        if finding.status is Status.CERTIFIED:
            self._added[finding.cell] = finding.document
            self._complexities.pop(finding.cell, None)

    def remove(self, status: Status, cell: int) -> None:
        self.paths[status].pop(cell).unlink(missing_ok=True)

    def set_aside_ignored(self) -> None:
        self.ignored = {set_aside(self._directory, x): why for x, why in self.ignored.items()}

    def _check_certified(self, path: Path, cell: int) -> None:
        from proofs_check.exact import Verdict

        certificate = self._point_in(path, cell)
        if (decision := certificate.decide()).verdict is not Verdict.VIOLATED:
            raise BadInput(f"{path}: it is not a counterexample: {decision.reason}")
        # The graphs of a large grid's cells would fill the memory.
        statement = certificate.statement.without_programs()
        self._checked[cell] = replace(certificate, statement=statement), decision

    def _check_unconfirmed(self, path: Path, cell: int) -> None:
        """It holds an exact point or, where none could be stored, one in floats."""
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
            document = json.loads(path.read_bytes())
            place = self._space.mapping["variables"], self._space.cells[cell].parameters
            if document["float_point"] and (document["variables"], document["parameters"]) == place:
                return
        self._point_in(path, cell)

    def _point_in(self, path: Path, cell: int) -> Certificate:
        from proofs_check.certificate import read_certificate

        certificate = read_certificate(path)
        if isinstance(self._space, Quantity) and cell < len(self._space.cells):
            self._space.value_in(certificate.statement, self._space.cells[cell])
        elif meaning(certificate.statement.mapping) != meaning(self._space.mapping):
            raise BadInput(f"{path}: it is about another statement")
        if self._space.cells[cell : cell + 1] != (certificate.cell,):
            raise BadInput(f"{path}: it is about another cell than its name says")
        return certificate
