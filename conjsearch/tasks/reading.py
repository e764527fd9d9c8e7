"""Opening the folder of a run, of whichever task."""

import os
from pathlib import Path

from conjsearch.store.folder import holds_quantity
from conjsearch.store.proofs import stored_summary
from conjsearch.tasks.hunt.result import HuntResult
from conjsearch.tasks.prove.result import ProofResult


def read_run(directory: str | os.PathLike[str]) -> HuntResult | ProofResult:
    """The result of the run in a folder, whether it has ended, is going on or was killed."""
    if stored_summary(Path(directory)).get("command") in ("prove", "decide"):
        return ProofResult.beside(HuntResult.read(directory))
    if not holds_quantity(Path(directory)):
        return HuntResult.read(directory)
    from conjsearch.tasks.extremum.result import Extremum

    return Extremum.read(directory)
