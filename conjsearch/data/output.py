"""A table of scores as JSON and as text."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from conjsearch.data.checks import listed, order_text, shown
from conjsearch.data.partition import MEASURES
from conjsearch.data.result import Scores


def as_json(table: Scores) -> str:
    rows = table.drop(columns=list(MEASURES), errors="ignore").to_dict("records")
    for row in rows:
        row["q"] = order_text(row["q"])
        if "eigen" in row:
            row["eigen"] = [
                {key: value for key, value in entry.items() if key != "loadings"}
                for entry in row["eigen"]
            ]
        if table.elements is not None:
            own = table.elements[np.isclose(table.elements["k"], row["k"], 0, 0, equal_nan=True)]
            row["ordinariness"] = dict(zip(own["element"], own["ordinariness"], strict=True))
        if table.attrs["unit"]:
            row["unit"] = table.attrs["unit"]
    return json.dumps(_plain(rows), indent=1, allow_nan=False)


def _plain(value: Any) -> Any:
    """JSON has neither NaN nor infinity."""
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | np.ndarray):
        return [_plain(entry) for entry in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def as_text(table: Scores) -> str:
    names = [n for n in ("k", "q", "lcr", "vendi", "cross", "relative") if n in table]
    names = [name for name in names if table[name].notna().any()]
    rows = table.to_dict("records")
    blocks = [_aligned(names, [[_cell(row, name) for name in names] for row in rows])]
    keys = ["k", "q"] if table["k"].nunique() > 1 else ["q"]
    if "partition" in table:
        measures = [n for n in (*MEASURES, "vendi") if table.classes[n].notna().any()]  # type: ignore[index]
        lines = [
            [*(_cell(row, key) for key in keys), label, *(_cell(values, n) for n in measures)]
            for row in rows
            for label, values in _overall_then_classes(row)
        ]
        headings = [name.replace("normalized_", "norm. ") for name in measures]
        blocks.append(_aligned([*keys, "class", *headings], lines))
    if table.elements is not None:
        names = [*keys[:-1], "element", "weight", "ordinariness"]
        lines = [[_cell(row, name) for name in names] for row in table.elements.to_dict("records")]
        blocks.append(_aligned(names, lines))
    if "eigen" in table:
        lines = [
            [
                *(_cell(row, key) for key in keys[:-1]),
                str(rank),
                _cell(entry, "eigenvalue"),
                listed(entry["rows"]),
            ]
            for row in table.drop_duplicates("k").to_dict("records")
            for rank, entry in enumerate(row["eigen"], 1)
        ]
        blocks.append(_aligned([*keys[:-1], "rank", "eigenvalue", "heaviest rows"], lines))
    return "\n\n".join(blocks)


def _overall_then_classes(row: dict[Any, Any]) -> list[tuple[str, dict[str, Any]]]:
    return [("overall", row), *((shown(n), v) for n, v in row["partition"]["classes"].items())]


def _cell(row: dict[Any, Any], name: str) -> str:
    if name in ("q", "k"):
        return order_text(float(f"{row[name]:.12g}"))
    if name == "element":
        return shown(row[name])
    return "-" if math.isnan(row[name]) else f"{row[name]:.6g}"


def _aligned(headings: Sequence[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in [headings, *rows])
