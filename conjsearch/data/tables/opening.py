"""From a path, DataFrame or array to a table, as the user wants it read."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from conjsearch.data.checks import Ambiguous, as_list, shown
from conjsearch.data.tables.columns import Choice
from conjsearch.data.tables.files import Dialect, read
from conjsearch.data.tables.table import Table
from proofs_check.errors import BadInput


class TableOptions(NamedTuple):
    dialect: Dialect
    choice: Choice
    missing: str = "error"
    is_main: bool = True

    def open(self, data: Any, *columns: Any, square: bool = False) -> Any:
        """`columns` are the values of further options, which may name a column."""
        given = [name for name in (*columns, *self.choice) if isinstance(name, str)]
        given += [name for names in self.choice if isinstance(names, list) for name in names]
        mentioned = frozenset(str(name).lower() for names in given for name in as_list(names))
        return opened(data, self.dialect._replace(square=square, mentioned=mentioned))

    def beside(self, **changes: Any) -> "TableOptions":
        """For a second table, whose own summary rows --footer does not count."""
        dialect = self.dialect._replace(footer=0 if self.dialect.footer == 0 else None)
        return self._replace(dialect=dialect, is_main=False, **changes)


def opened(data: Any, dialect: Dialect) -> Any:
    """A Table, or the data as it is if it has no named columns."""
    if dialect.decimal not in (None, ".", ","):
        raise BadInput(f"the decimal mark must be . or , but is {shown(dialect.decimal)}")
    if isinstance(data, str | os.PathLike):
        path, _, sheet = str(data).rpartition("#")
        if not os.path.exists(data) and path.lower().endswith((".xlsx", ".xlsm")):
            data, dialect = path, dialect._replace(sheet=sheet)
        data = read(Path(data), dialect)
    elif isinstance(data, pd.DataFrame | pd.Series | Mapping) or hasattr(data, "to_pandas"):
        data = Table.of(data.to_pandas() if hasattr(data, "to_pandas") else pd.DataFrame(data))
    if not isinstance(data, Table):
        if dialect.footer:
            raise BadInput("--footer applies to a table; slice an array instead")
        return data
    if not len(data):
        raise BadInput("the table is empty")
    data.decimal = dialect.decimal
    if not (footer := dialect.footer):
        return data
    if not isinstance(footer, int | np.integer) or not 0 < footer < len(data):
        raise BadInput(f"--footer must be from 0 to {len(data) - 1:,}; got {shown(footer)}")
    columns = [replace(column, cells=column.cells[:-footer]) for column in data.columns]
    data.notes.append(f"Left out: the last {footer:,} of the rows.")
    return replace(data, columns=columns, index=data.index and data.index[:-footer], whole=None)


def opened_beside(data: Any, dialect: Dialect, square: bool = False) -> Any:
    """A second file, which may have been saved in another way. Options only settle its doubts."""
    try:
        return opened(data, Dialect(decimal=dialect.decimal, square=square))
    except Ambiguous:
        return opened(data, dialect._replace(sheet=None, footer=0, square=square))
