"""From a path, DataFrame or array to a table, without the rows that are no data."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from conjsearch.data.checks import Ambiguous, shown
from conjsearch.data.tables import totals
from conjsearch.data.tables.cells import is_number
from conjsearch.data.tables.columns import Choice
from conjsearch.data.tables.files import Dialect, read
from conjsearch.data.tables.table import Table
from proofs_check.errors import BadInput


class Reading(NamedTuple):
    """How the user wants a table read."""

    dialect: Dialect
    choice: Choice
    missing: str = "error"
    is_main: bool = True

    def beside(self, **changes: Any) -> "Reading":
        """For a second table, whose own summary rows --footer does not count."""
        dialect = self.dialect._replace(footer=0 if self.dialect.footer == 0 else None)
        return self._replace(dialect=dialect, is_main=False, **changes)


def opened(data: Any, dialect: Dialect, mentioned: Sequence[Any] = ()) -> Any:
    """A Table if the data has named columns. If options mention one by name, it has a header."""
    if dialect.decimal not in (None, ".", ","):
        raise BadInput(f"the decimal mark must be . or , but is {shown(dialect.decimal)}")
    if isinstance(data, str | os.PathLike):
        path, _, sheet = str(data).rpartition("#")
        if not os.path.exists(data) and path.lower().endswith((".xlsx", ".xlsm")):
            data, dialect = path, dialect._replace(sheet=sheet)
        try:
            data = read(Path(data), dialect)
        except Ambiguous:
            names = [n for n in mentioned if isinstance(n, str) and not os.path.isfile(n)]
            if all(is_number(name.split(",")[0]) for name in names):
                raise
            data = read(Path(data), dialect._replace(header=dialect.header is not False))
    elif isinstance(data, pd.Series | Mapping):
        data = pd.DataFrame(data)
    elif hasattr(data, "to_pandas"):
        data = data.to_pandas()
    table = Table.of(data) if isinstance(data, pd.DataFrame) else data
    if not isinstance(table, Table):
        if dialect.footer:
            raise BadInput("--footer applies to a table; slice an array instead")
        return table
    if not len(table):
        raise BadInput("the table is empty")
    footer = dialect.footer or 0
    if not isinstance(footer, int | np.integer) or not 0 <= footer < len(table):
        raise BadInput(f"--footer must be from 0 to {len(table) - 1:,}; got {shown(footer)}")
    size = len(table) - footer
    # Beneath a matrix, a row that is empty past its first cell is a remark.
    while dialect.square and size > 1 and table.lines and _is_remark(table, size - 1):
        size -= 1
    if size < len(table):
        columns = [replace(column, cells=column.cells[:size]) for column in table.columns]
        notes = [*table.notes, f"Left out: the last {len(table) - size:,} of the rows."]
        index = table.index and table.index[:size]
        table = replace(table, columns=columns, index=index, whole=None, notes=notes)
    table.decimal = dialect.decimal
    return table


def _is_remark(table: Table, row: int) -> bool:
    cells = (str(column.cells[row]) for column in table.columns)
    return not is_number(next(cells)) and not any(cells)


def opened_beside(data: Any, dialect: Dialect, square: bool = False) -> Any:
    """A second file, which may have been saved in another way. Options only settle its doubts."""
    try:
        return opened(data, Dialect(decimal=dialect.decimal, square=square))
    except Ambiguous:
        return opened(data, dialect._replace(sheet=None, footer=0, square=square))


def numbers_without_totals(
    table: Table, columns: list[int], labels: list[int], reading: Reading, advice: str
) -> np.ndarray:
    """Those columns side by side, once it is clear that no row is a summary of the others."""
    naming = [j for j in labels if j == 0 or table.columns[j].kind == "text"]
    texts = [table.texts(j) for j in naming if table.columns[j].kind != "empty"]
    if table.index and table.index[-1] != str(len(table) - 1):
        texts.append(table.index)
    judged = reading.dialect.footer is None
    row = totals.by_label(texts) if judged else None
    if row is None:
        values = table.numbers(columns, reading.missing, advice)
        if not judged or (row := totals.by_value(values, texts)) is None:
            return values
    label = next((f", {shown(names[row])}," for names in texts if names[row]), "")
    cut = f", or give --footer {len(table) - row} to leave out all from there on"
    raise Ambiguous(
        f"{table.place(row)}{label} looks like a summary of the other rows. Remove it"
        f"{cut if row and reading.is_main else ''}. If every row is data, give --footer 0"
    )
