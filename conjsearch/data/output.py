"""A table of scores as JSON and as text."""

import json
import math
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
    rows = table.to_dict("records")
    blocks = [_aligned(rows, _filled(table, "k", "q", "lcr", "vendi", "cross", "relative"))]
    k = ["k"] if table["k"].nunique() > 1 else []
    if table.classes is not None:
        lines = []
        for row in rows:
            classes = row["partition"]["classes"]
            lines.append(row | {"class": "overall"})
            lines += [row | own | {"class": shown(name)} for name, own in classes.items()]
        measures = _filled(table.classes, *MEASURES, "vendi")
        blocks.append(_aligned(lines, [*k, "q", "class", *measures]))
    if table.elements is not None:
        lines = table.elements.assign(element=table.elements.element.map(shown)).to_dict("records")
        blocks.append(_aligned(lines, [*k, "element", "weight", "ordinariness"]))
    if "eigen" in table:
        lines = [
            row | entry | {"rank": str(rank), "heaviest rows": listed(entry["rows"])}
            for row in table.drop_duplicates("k").to_dict("records")
            for rank, entry in enumerate(row["eigen"], 1)
        ]
        blocks.append(_aligned(lines, [*k, "rank", "eigenvalue", "heaviest rows"]))
    return "\n\n".join(blocks)


def _filled(table: Any, *names: str) -> list[str]:
    return [name for name in names if name in table and table[name].notna().any()]


def _cell(value: Any, column: str) -> str:
    if column in ("q", "k"):
        return order_text(f"{value:.12g}")
    return value if isinstance(value, str) else "-" if math.isnan(value) else f"{value:.6g}"


def _aligned(rows: list[dict[Any, Any]], columns: list[str]) -> str:
    lines = [[name.replace("normalized_", "norm. ") for name in columns]]
    lines += [[_cell(row[name], name) for name in columns] for row in rows]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.rjust, line, widths)) for line in lines)
