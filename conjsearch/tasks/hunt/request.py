"""What a hunt is asked to do, checked before anything is started or written."""

import math
import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from conjsearch.conjecture import Conjecture
from conjsearch.devices import Device
from conjsearch.options import (
    DEFAULT_SECONDS,
    choice,
    listed,
    output_folder,
    time_limit,
    whole_number,
)
from conjsearch.search.groups import Groups, Search
from conjsearch.search.settings import ChartName, Optimizer, Settings, Strategy
from conjsearch.statements.settings import SEARCH_KEYS, search_table
from conjsearch.store.folder import RunSettings
from proofs_check.errors import BadInput
from proofs_check.language import Statement

MAX_STARTS = 2**31 - 1
MAX_SEED = 2**63 - 1
MAX_SCALES = 100


@dataclass(frozen=True)
class Budget:
    """How far one command takes a run."""

    starts: int | None
    time: float | None
    all: bool


@dataclass(frozen=True)
class HuntRequest:
    search: Search
    groups: Groups
    settings: RunSettings  # the search's, and the names that the search must not know
    budget: Budget
    directory: Path
    shrink: bool


def make_request(
    conjecture: Conjecture,
    device: Device,
    *,
    out: str | os.PathLike[str] | None,
    time: float | None,
    starts: int | None,
    all: bool,
    seed: int,
    shrink: bool,
    strategy: str | None = None,
    optimizer: str | None = None,
) -> HuntRequest:
    space, gap = conjecture.statement, conjecture.gap
    table = _checked(search_table(space))
    time = None if time is None else time_limit(time)
    if starts is not None:
        starts = whole_number("--starts", starts, 1, MAX_STARTS)
    elif time is None:
        starts = table["starts"]
        time = None if starts else DEFAULT_SECONDS
    settings = Settings(
        seed=whole_number("--seed", seed, 0, MAX_SEED),
        strategy=choice("--strategy", strategy, Strategy, table["strategy"]),
        optimizer=choice("--optimizer", optimizer, Optimizer, Settings.optimizer),
        scales=table["scale"],
        chart=table["chart"],
    )
    # Nothing can tell that two functions, with all they refer to, are the same.
    function = gap and f"{getattr(gap, '__name__', 'function')}-{secrets.token_hex(8)}"
    identity = [space.mapping, settings.seed, settings.strategy, settings.optimizer, function]
    directory = output_folder(out, conjecture.name, identity)
    if isinstance(space, Statement):
        from conjsearch.advice import refuse_ambiguous  # it loads flint

        refuse_ambiguous(space)
    search = Search(conjecture.problem, settings, device)
    stored = RunSettings(**vars(settings), name=conjecture.name, function=function)
    budget = Budget(starts, time, bool(all))
    return HuntRequest(search, Groups(search), stored, budget, directory, bool(shrink))


def _checked(table: Mapping[str, Any]) -> dict[str, Any]:
    for key in table:
        choice("A key of [search]", key, SEARCH_KEYS)
    starts = table.get("starts")
    return {
        "strategy": choice("[search] strategy", table.get("strategy"), Strategy, Settings.strategy),
        "chart": choice("[search] chart", table.get("chart"), ChartName, Settings.chart),
        "starts": None
        if starts is None
        else whole_number("[search] starts", starts, 1, MAX_STARTS),
        "scale": _scales(table.get("scale", 1)),
    }


def _scales(value: Any) -> tuple[float, ...]:
    texts = map(str, listed(value))
    try:
        # A decimal goes straight to float: Fraction would expand an exponent such as 1e999999999.
        scales = [float(Fraction(t.replace(" ", "")) if "/" in t else t) for t in texts]
    except (ValueError, ArithmeticError):
        scales = []
    if not 0 < len(scales) <= MAX_SCALES or not all(0 < scale < math.inf for scale in scales):
        raise BadInput(
            f"[search] scale is a number above 0, or a list of at most {MAX_SCALES}, "
            f"not {value!r}. Try scale = [0.1, 1, 10]."
        )
    return tuple(dict.fromkeys(scales))
