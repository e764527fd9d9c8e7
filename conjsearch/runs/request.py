"""What the user asked for, checked before anything is imported, started or written."""

from __future__ import annotations

import hashlib
import json
import math
import numbers
import os
import re
import secrets
import socket
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fractions import Fraction
from pathlib import Path
from typing import Any

from conjsearch.conjecture import Conjecture, load
from conjsearch.search.devices import gpu_count
from conjsearch.search.plan import Groups, plan_groups
from conjsearch.statements.settings import SEARCH_KEYS, search_table, with_settings
from conjsearch.work import CHARTS, OPTIMIZERS, STRATEGIES, Job
from proofs_check.errors import BadInput

DEFAULT_SECONDS = 60.0
MAX_STARTS = 2**31 - 1
MAX_SEED = 2**63 - 1
MAX_WORKERS = 4096
MAX_SCALES = 100
CONNECT_SECONDS = 5.0

Huntable = str | os.PathLike[str] | Conjecture


@dataclass(frozen=True)
class Settings:
    """With the statement, what makes two commands the same run."""

    name: str
    seed: int
    strategy: str
    optimizer: str
    scales: tuple[float, ...]
    chart: str
    function: str | None  # when the gap is a Python function: its name and a random token


@dataclass(frozen=True)
class Budget:
    """How far one command takes a run."""

    starts: int | None
    time: float | None
    all: bool


@dataclass(frozen=True)
class Request:
    job: Job
    groups: Groups
    settings: Settings
    budget: Budget
    directory: Path
    workers: int | None
    address: str | None
    may_add_gpu: bool  # to a job that begins on the CPU


def make_request(
    subject: Huntable,
    set: Mapping[str, Any] | None,
    *,
    out: str | os.PathLike[str] | None,
    time: float | None,
    starts: int | None,
    all: bool,
    seed: int,
    strategy: str | None,
    optimizer: str | None,
    workers: int | None,
    address: str | None,
    device: str,
    shrink: bool = True,
) -> Request:
    if time is not None and not (_is(time, numbers.Real) and 0 < time < math.inf):
        raise BadInput(f"--time is a number of seconds above 0, not {time!r}. Try --time 60.")
    if address is not None and not _is_address(address):
        raise BadInput(
            f"--address is HOST:PORT of a running Ray cluster's head, or auto, not {address!r}. "
            "To start Ray on this machine, use --workers N instead."
        )
    if out is not None and not os.fspath(out):
        raise BadInput("--out is the run's folder, and cannot be empty. Try --out runs/first.")
    if address and address != "auto":
        address = _reached(address)
    _choice("--device", device, ("auto", "cpu", "gpu"))
    workers = None if workers is None else _integer("--workers", workers, 1, MAX_WORKERS)

    conjecture = load(subject)
    statement = conjecture.statement
    if set:
        statement = with_settings(statement, {key: listed(value) for key, value in set.items()})
    search = _search_table(search_table(statement))
    if starts is not None:
        starts = _integer("--starts", starts, 1, MAX_STARTS)
    elif time is None:
        starts = search["starts"]
        time = None if starts else DEFAULT_SECONDS

    gap = conjecture.gap
    if gap is None:
        from conjsearch.advice import refuse_ambiguous  # it loads NumPy and flint

        refuse_ambiguous(statement)
    settings = Settings(
        name=conjecture.name,
        seed=_integer("--seed", seed, 0, MAX_SEED),
        strategy=_choice("--strategy", strategy, STRATEGIES, search["strategy"]),
        optimizer=_choice("--optimizer", optimizer, OPTIMIZERS, OPTIMIZERS[0]),
        scales=search["scale"],
        chart=search["chart"],
        # Nothing can tell that two functions, with all they refer to, are the same.
        function=gap and f"{getattr(gap, '__name__', 'function')}-{secrets.token_hex(8)}",
    )
    job = Job(
        statement,
        seed=settings.seed,
        strategy=settings.strategy,
        optimizer=settings.optimizer,
        scales=settings.scales,
        chart=settings.chart,
        device=_device(device, address),
        gap=gap,
        shrink=bool(shrink),
    )
    directory = _default_directory(job, settings) if out is None else Path(out).expanduser()
    budget = Budget(starts, None if time is None else float(time), bool(all))
    may_add_gpu = device == "auto" and not (workers or address)
    return Request(
        job, plan_groups(job), settings, budget, directory, workers, address, may_add_gpu
    )


def _search_table(table: Mapping[str, Any]) -> dict[str, Any]:
    for key in table:
        if key not in SEARCH_KEYS:
            _choice("A key of [search]", key, SEARCH_KEYS)
    starts = table.get("starts")
    return {
        "strategy": _choice("[search] strategy", table.get("strategy"), STRATEGIES, STRATEGIES[0]),
        "chart": _choice("[search] chart", table.get("chart"), CHARTS, CHARTS[0]),
        "starts": None if starts is None else _integer("[search] starts", starts, 1, MAX_STARTS),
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


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _is(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _is_address(address: Any) -> bool:
    # Ray takes "local" as an order to start a cluster, with its unsafe defaults.
    return isinstance(address, str) and bool(re.fullmatch(r"auto|[\w.:\[\]-]+:\d{1,5}", address))


def _reached(address: str) -> str:
    """The head's address, once it has answered. Ray itself would keep trying for minutes."""
    host, _, port = address.rpartition(":")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS) as connection:
            number = connection.getpeername()[0]
    except (OSError, OverflowError, UnicodeError) as error:
        raise BadInput(
            f"--address must be that of a running Ray head, but {address} does not answer "
            f"({error}). Use the address that `ray start --head` printed."
        ) from error
    if os.environ.get("RAY_USE_TLS"):
        return address  # the head's certificate may hold its name alone
    # Given a name, Ray asks the name servers at each connection, even for one in /etc/hosts.
    return f"[{number}]:{port}" if ":" in number else f"{number}:{port}"


def _integer(label: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, str) and re.fullmatch(r"\d{1,20}", value):
        value = int(value)
    if not (_is(value, numbers.Integral) and low <= value <= high):
        raise BadInput(f"{label} is a whole number from {low} to {high:,}, not {value!r}.")
    return int(value)


def _choice(label: str, value: Any, choices: Sequence[str], default: str | None = None) -> str:
    value = default if value is None else value
    if value not in choices:
        hint = "".join(f" Try {near}." for near in get_close_matches(str(value), choices, 1))
        raise BadInput(f"{label} is one of {', '.join(choices)}, not {value!r}.{hint}")
    return str(value)


def _device(device: str, address: str | None) -> str:
    """Where the hunt begins. Even counting the GPUs takes hold of them, and takes seconds."""
    if device != "gpu":
        return "cpu"
    if not (address or gpu_count()):
        raise BadInput(
            "--device gpu needs a GPU that JAX can see, and it sees none. "
            "Install conjsearch with its [cuda] extra, or use --device cpu."
        )
    return "gpu"


def _default_directory(job: Job, settings: Settings) -> Path:
    identity = [job.statement.mapping, job.seed, job.strategy, job.optimizer, settings.function]
    digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:10]
    name = re.sub(r"[^\w-]+", "-", settings.name).strip("-")[:48] or "claim"
    return Path("runs", f"{name}-{digest}")
