"""The plot of a table of scores: against k if that varies, and otherwise against q."""

import os
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from conjsearch.data.checks import order_text, shown
from proofs_check.errors import BadInput

_SUFFIXES = (".png", ".svg", ".pdf")
_STYLES = {"lcr": ("LCR", "-"), "vendi": ("Vendi", "--")}


def check_target(path: str | os.PathLike[str]) -> None:
    """Refuse before the work, not after it."""
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise BadInput(f"a plot's name must end in {', '.join(_SUFFIXES)}; got {shown(str(path))}")
    if Path(path).is_dir() or not os.access(Path(path).parent, os.W_OK):
        raise BadInput(f"cannot write {shown(str(path))}; name a file in a folder that exists")


def draw(table: pd.DataFrame) -> Figure:
    unit, chosen = table.attrs["unit"], table.attrs["middle_k"]
    figure = Figure(figsize=(7.5, 4.5), layout="constrained")
    axes = figure.subplots()
    styles = {name: style for name, style in _STYLES.items() if table[name].notna().any()}
    if table["k"].nunique() > 1:
        _against_k(axes, table, styles, chosen)
    else:
        table = table.sort_values("q")
        for name, (label, line) in styles.items():
            axes.plot(list(map(order_text, table["q"])), table[name], "o" + line, label=label)
        axes.set_xlabel("order q")
    if unit:
        axes.set_ylabel(f"entropy in {unit}")
    else:
        axes.set(yscale="log", ylabel="effective number of elements")
        plain = FuncFormatter(lambda value, _: f"{value:,g}")
        low, high = axes.get_ylim()
        axes.yaxis.set_major_formatter(plain)
        axes.yaxis.set_minor_formatter(plain if high < 20 * low else NullFormatter())
    axes.grid(alpha=0.25)
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def _against_k(
    axes: Any, table: pd.DataFrame, styles: dict[str, tuple[str, str]], chosen: float | None
) -> None:
    for index, (q, rows) in enumerate(table.sort_values("k").groupby("q")):
        for name, (label, line) in styles.items():
            text = f"{label}, q = {order_text(q)}"
            axes.plot(rows["k"], rows[name], line, color=f"C{index % 10}", label=text)
    if chosen is not None:
        axes.axvline(chosen, color="grey", linestyle=":", label=f"middle: k = {chosen:g}")
    axes.set(xscale="log", xlabel="k")
