"""What `summary.json` says of the last command, which the rows cannot tell."""

from __future__ import annotations

import contextlib
import json
import math
from pathlib import Path
from typing import Any

# For each key, the shape that its readers rely on, and what stands in for a value of another.
_KEYS: dict[str, tuple[Any, Any]] = {
    "ended": (str, "running"),
    "seconds": (float, 0.0),
    "starts_resumed": (int, 0),
    "budget": ({"starts": int | None, "time": float | None}, {}),
    "device": (str, None),
    "workers": (dict, {}),
    "driver": (dict, {}),
    "failures": ([{"cells": [str], "reps": (int, int), "error": str}], []),
    "leads": ([{"cell": int, "rep": int, "depth": float}], []),
    "diagnosis": (str, None),
    "versions": (dict, {}),
}


def read_record(directory: Path) -> dict[str, Any]:
    """Whatever is missing or damaged is left out: the other files hold all the results."""
    summary: dict[str, Any] = {}
    with contextlib.suppress(OSError, ValueError, TypeError, RecursionError):
        text = (directory / "summary.json").read_text(encoding="utf-8-sig")
        summary = dict(json.loads(text))
    return {
        key: summary[key] if _fits(summary.get(key), shape) else default
        for key, (shape, default) in _KEYS.items()
    }


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(_fits(value.get(k), s) for k, s in shape.items())
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    if isinstance(shape, tuple):
        return isinstance(value, list) and len(value) == len(shape) and _fits(value, [shape[0]])
    return isinstance(value, shape) and (not isinstance(value, float) or math.isfinite(value))
