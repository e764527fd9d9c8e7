"""What `summary.json` says of the last command, which the rows cannot tell."""

import contextlib
import json
import math
import platform
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from conjsearch import __version__
from conjsearch.outcomes import Ending, Lead


@dataclass(frozen=True)
class Record:
    ended: Ending = Ending.RUNNING
    seconds: float = 0.0
    starts_resumed: int = 0
    budget: dict[str, Any] = field(default_factory=dict)
    device: str | None = None
    workers: dict[str, Any] = field(default_factory=dict)
    driver: dict[str, Any] = field(default_factory=dict)
    failures: list[dict[str, Any]] = field(default_factory=list)
    leads: list[Lead] = field(default_factory=list)
    # Each cell whose whole domain has been evaluated, with its parameters and number of points.
    enumerated: list[dict[str, Any]] = field(default_factory=list)
    diagnosis: str | None = None
    versions: dict[str, str] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        leads = [lead._asdict() for lead in self.leads]
        return vars(self) | {"ended": self.ended.value, "leads": leads}


# The shape of each key's JSON value that its readers rely on.
_SHAPES = {
    "ended": set(Ending),
    "seconds": float,
    "starts_resumed": int,
    "budget": {"starts": int | None, "time": float | None},
    "failures": [{"cells": [str], "reps": (int, int), "error": str}],
    "leads": [{"cell": int, "rep": int, "depth": float}],
    "enumerated": [{"cell": int, "points": int}],
    **dict.fromkeys(("device", "diagnosis"), str),
    **dict.fromkeys(("workers", "driver", "versions"), dict),
}


def read_record(directory: Path) -> Record:
    """Whatever is missing or damaged is left out: the other files hold all the results."""
    summary: dict[str, Any] = {}
    with contextlib.suppress(OSError, ValueError, TypeError, RecursionError):
        text = (directory / "summary.json").read_text(encoding="utf-8-sig")
        summary = dict(json.loads(text))
    sound = {key: summary[key] for key, shape in _SHAPES.items() if _fits(summary.get(key), shape)}
    leads = [Lead(*map(lead.get, Lead._fields)) for lead in sound.pop("leads", ())]
    return Record(Ending(sound.pop("ended", Ending.RUNNING)), leads=leads, **sound)


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, set):
        return isinstance(value, str) and value in shape
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(_fits(value.get(k), s) for k, s in shape.items())
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    if isinstance(shape, tuple):
        return isinstance(value, list) and len(value) == len(shape) and _fits(value, [shape[0]])
    return isinstance(value, shape) and (not isinstance(value, float) or math.isfinite(value))


@cache
def versions() -> dict[str, str]:
    libraries = ("jax", "jaxlib", "numpy", "python-flint")
    known = {"conjsearch": __version__, "python": platform.python_version()}
    return known | {name: metadata.version(name) for name in libraries}
