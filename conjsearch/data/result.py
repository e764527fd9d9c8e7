"""What `diversity` returns: a DataFrame that shows how its numbers came about."""

import base64
import html
import io
import sys
from typing import Any

import pandas as pd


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
        from conjsearch.data.figure import draw

        return draw(self)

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
