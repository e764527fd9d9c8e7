"""Opening the folder of a run, of whichever task."""

import os
from pathlib import Path

from conjsearch.store.folder import holds_quantity
from conjsearch.tasks.hunt.result import HuntResult


def read_run(directory: str | os.PathLike[str]) -> HuntResult:
    """The result of the run in a folder, whether it has ended, is going on or was killed."""
    if not holds_quantity(Path(directory)):
        return HuntResult.read(directory)
    from conjsearch.tasks.extremum.result import Extremum

    return Extremum.read(directory)
