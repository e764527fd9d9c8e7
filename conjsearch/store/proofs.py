"""The proofs in a run's folder. None is taken on trust: its steps go back to the checker."""

import contextlib
import json
from pathlib import Path
from typing import Any

from conjsearch.provers.agenda import FoundProof
from conjsearch.provers.attempts import proof_text
from conjsearch.store.findings import set_aside
from conjsearch.store.folder import holds_quantity, write_atomically
from proofs_check.certificate import read_certificate
from proofs_check.errors import BadInput
from proofs_check.language import Statement
from proofs_check.language.outline import meaning
from proofs_check.proofs.document import ProofFile
from proofs_check.proofs.steps import Step

PROOFS = "proofs"


def proof_path(directory: Path, cell: int) -> Path:
    return directory / PROOFS / f"cell-{cell:04}.json"


def stored_steps(directory: Path, statement: Statement) -> dict[int, list[Step]]:
    """By cell, those of each file that is about this statement and the cell of its name."""
    steps, wanted = {}, meaning(statement.mapping)
    for path in sorted((directory / PROOFS).glob("cell-[0-9][0-9][0-9][0-9].json")):
        with contextlib.suppress(BadInput):
            proof: Any = read_certificate(path, kinds={"proof": ProofFile})
            cell = int(path.stem.removeprefix("cell-"))
            is_ours = meaning(proof.statement.mapping) == wanted
            if is_ours and [*statement.cells[cell : cell + 1]] == proof.cells:
                steps[cell] = proof.steps
    return steps


def save_proof(directory: Path, statement: Statement, proof: FoundProof) -> None:
    """A file in its place did not check, but may be someone's own, so it is set aside."""
    path = proof_path(directory, proof.cell)
    if proof.is_stored:
        return
    if path.exists():
        set_aside(directory, path)
    text = proof_text(statement, proof.cell, [step.text for step in proof.steps])
    write_atomically(path, text.encode())


def has_met_provers(directory: Path) -> bool:
    """Whether `prove` or `decide` has left anything in a run's folder."""
    is_told = stored_summary(directory).get("command") in ("prove", "decide")
    return (is_told or (directory / PROOFS).is_dir()) and not holds_quantity(directory)


def stored_summary(directory: Path) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError, TypeError, RecursionError):
        return dict(json.loads((directory / "summary.json").read_bytes(), parse_constant=str))
    return {}
