"""The keywords that `hunt`, `maximize` and `minimize` share."""

import os
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from conjsearch.conjecture import Conjecture
from conjsearch.runner.hardware import Hardware
from conjsearch.tasks.hunt.request import Budget, HuntRequest
from proofs_check.errors import BadInput
from proofs_check.language.outline import KEYS


class Keywords(NamedTuple):
    out: str | os.PathLike[str] | None = None
    time: float | None = None
    starts: int | None = None
    seed: int = 0
    set: Mapping[str, Any] | None = None
    strategy: str | None = None
    optimizer: str | None = None
    workers: int | None = None
    address: str | None = None
    device: str = "auto"
    shrink: bool = True
    progress: bool = False

    def request(self, subject: Conjecture, all: bool = False) -> tuple[HuntRequest, Hardware]:
        hardware = Hardware.of_options(self.workers, self.address, self.device)
        search = self.seed, self.shrink, self.strategy, self.optimizer
        budget = Budget(self.starts, self.time, all)
        return HuntRequest(subject, hardware.device, self.out, budget, *search), hardware


def refuse_unknown(function: str, given: Collection[str], *own: str) -> None:
    """Each must be a keyword above, a key of a statement file, or one of the function's own."""
    options = [*Keywords._fields, *own]
    known = [*options, *(key for key in KEYS if key != "claim")]
    for key in (key for key in given if key not in known):
        hint = "".join(f" Try {near}=." for near in get_close_matches(key, known, 1))
        raise BadInput(
            f"{function} has no option {key!r}.{hint} To change a statement's grid, try "
            f"set={{'n': [3, 5]}}. The options are {', '.join(options)}."
        )
