"""What `diversity` returns: a DataFrame that shows how its numbers came about, and its figure."""

import base64
import html
import io
import os
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from conjsearch.data.checks import order_text, shown
from proofs_check.errors import BadInput

_SUFFIXES = (".png", ".svg", ".pdf")
_STYLES = {"lcr": ("LCR", "-"), "vendi": ("Vendi", "--")}


class Scores(pd.DataFrame):
    """A row for each k and q. Whatever is derived from it is a plain DataFrame."""

    _metadata = ["classes", "elements", "_owes_figure"]  # noqa: RUF012
    classes: pd.DataFrame | None = None  # a row for each k, q and class
    elements: pd.DataFrame | None = None  # a row for each k and element
    _owes_figure = False

    @property
    def notes(self) -> list[str]:
        """All that the command prints above the scores."""
        return list(dict.fromkeys(self.attrs.get("notes", []) + self.attrs.get("warnings", [])))

    @property
    def figure(self) -> Any:
        """A Matplotlib figure of the scores: against k if that varies, and otherwise against q."""
        return _drawn(self)

    def show_figure(self) -> None:
        """At once in IPython or Jupyter, and in other notebooks when the table is shown."""
        ipython = sys.modules.get("IPython")
        self._owes_figure = ipython is None or ipython.get_ipython() is None
        if not self._owes_figure:
            from IPython.display import Image, display

            display(Image(self._png()))

    def _png(self) -> bytes:
        self.figure.savefig(image := io.BytesIO(), format="png", dpi=100)
        return image.getvalue()

    def _plain(self) -> Any:
        return self.drop(columns="partition", errors="ignore")

    def __repr__(self) -> str:
        return "\n".join([*self.notes, "", repr(self._plain())])

    def _repr_html_(self) -> str | None:
        if (table := self._plain()._repr_html_()) is None:
            return None
        page = f"<p>{'<br>'.join(map(html.escape, self.notes))}</p>{table}"
        if self._owes_figure:
            source = "data:image/png;base64," + base64.b64encode(self._png()).decode()
            page += f'<img alt="The scores against k" src="{source}">'
        return page


def check_plot_path(path: str | os.PathLike[str]) -> None:
    """Refuse before the work, not after it."""
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise BadInput(f"a plot's name must end in {', '.join(_SUFFIXES)}; got {shown(str(path))}")
    if Path(path).is_dir() or not os.access(Path(path).parent, os.W_OK):
        raise BadInput(f"cannot write {shown(str(path))}; name a file in a folder that exists")


def _drawn(table: pd.DataFrame) -> Any:
    from matplotlib.figure import Figure
    from matplotlib.ticker import FuncFormatter, NullFormatter

    figure = Figure(figsize=(7.5, 4.5), layout="constrained")
    axes = figure.subplots()
    styles = [(name, *style) for name, style in _STYLES.items() if table[name].notna().any()]
    if table["k"].nunique() > 1:
        for index, (q, rows) in enumerate(table.sort_values("k").groupby("q")):
            for name, label, line in styles:
                text = f"{label}, q = {order_text(q)}"
                axes.plot(rows["k"], rows[name], line, color=f"C{index % 10}", label=text)
        if middle := table.attrs["middle_k"]:
            axes.axvline(middle, color="grey", linestyle=":", label=f"middle: k = {middle:g}")
        axes.set(xscale="log", xlabel="k")
    else:
        rows = table.sort_values("q")
        for name, label, line in styles:
            axes.plot(list(map(order_text, rows["q"])), rows[name], "o" + line, label=label)
        axes.set_xlabel("order q")
    if unit := table.attrs["unit"]:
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
