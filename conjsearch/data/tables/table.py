"""Named columns, from a file or a DataFrame, that can say where a cell came from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from difflib import get_close_matches
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
import pandas as pd

from conjsearch.data.checks import as_list, as_reals, listed, shown
from conjsearch.data.names import as_names
from conjsearch.data.tables.cells import Column, decimal_mark
from proofs_check.errors import BadInput

NO_LABEL = re.compile(r"|#?N/?A|n/a|NaN|nan|NULL|\?")
FORMULA = "=..."  # stands for one with no stored value


class TableOptions(NamedTuple):
    """What the user has said about a table. None leaves it to be read from the table itself."""

    header: bool | None = None
    sep: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    footer: int | None = None
    columns: Any = None
    drop: Any = None
    keep: Any = None
    missing: str = "error"
    uses: Mapping[str, Any] = {}  # what was given as "classes", "weights" and "reference"
    communities: str | None = None
    species: Any = None
    square: bool = False  # it holds a matrix over its rows
    is_main: bool = True

    @property
    def choices(self) -> dict[str, Any]:
        return {"columns": self.columns, "drop": self.drop, "keep": self.keep}

    def mentioned(self) -> set[str]:
        """The columns that options may name, in lower case."""
        given = [self.species, *self.uses.values(), *self.choices.values()]
        texts = [text for text in given if isinstance(text, str)]
        texts += [text for own in self.choices.values() if isinstance(own, list) for text in own]
        return {str(name).lower() for text in texts for name in as_list(text)}

    def beside(self, **changes: Any) -> "TableOptions":
        """For a second table, whose own summary rows --footer does not count."""
        footer = 0 if self.footer == 0 else None
        return TableOptions(footer=footer, missing=self.missing, is_main=False)._replace(**changes)


def typed(value: Any) -> Any:
    """A number as it is, and anything else as text."""
    if isinstance(value, Real | Decimal | np.bool_):
        return "" if value != value else value
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value).strip()


@dataclass
class Table:
    columns: list[Column]
    lines: list[int] | None = None  # of each row, if the table was read from lines
    index: list[str] | None = None  # a DataFrame's row labels
    separator: str | None = None
    decimal: str | None = None
    whole: np.ndarray | None = None  # the columns side by side, if they came as one array
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        names, index, types = as_names(frame.columns), as_names(frame.index), set(frame.dtypes)
        if len(types) == 1 and all(isinstance(t, np.dtype) and t.kind in "biuf" for t in types):
            whole = frame.to_numpy()
            table = cls(list(map(Column, names, whole.T)), index=index, whole=whole)
            for j in np.flatnonzero(np.isfinite(whole[:1]).any(axis=0)):
                table.columns[j].kind = "numbers"  # asking each of 10,000 columns is slow
            return table
        table = cls([], index=index)
        for name, (_, series) in zip(names, frame.items(), strict=True):
            if (cells := series.to_numpy()).dtype.kind == "c":
                raise BadInput(f"column {shown(name)} is complex; split it into two")
            first = next(iter(series.dropna()), None) if cells.dtype == object else None
            if isinstance(first, list | np.ndarray) and np.asarray(first).dtype.kind in "biuf":
                # Parquet files often keep a whole embedding in one cell.
                vectors = as_reals(series.tolist(), f"column {shown(name)}").reshape(len(cells), -1)
                table.columns += [Column(f"{name}[{j}]", v) for j, v in enumerate(vectors.T)]
                continue
            if cells.dtype.kind not in "biuf" or (series.dtype.kind in "iu" and series.hasnans):
                cells = np.array([typed(value) for value in series.tolist()], object)
            table.columns.append(Column(name, cells, series.dtype == "category"))
        return table

    def __len__(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0

    @cached_property
    def names(self) -> list[str]:
        """A column without a name goes by its number, counting from 1."""
        return [column.name or str(j + 1) for j, column in enumerate(self.columns)]

    def matching(self, name: Any) -> list[int]:
        exact = [j for j, own in enumerate(self.names) if own == str(name)]
        return exact or [j for j, own in enumerate(self.names) if own.lower() == str(name).lower()]

    def find(self, name: Any, option: str) -> int:
        if len(found := self.matching(name)) == 1:
            return found[0]
        close = get_close_matches(str(name), self.names, 1)
        hint = f"Did you mean {shown(close[0])}?" if close else f"There are {listed(self.names)}"
        fault = "several have that name; rename one" if found else f"there is none. {hint}"
        raise BadInput(f"{option} names the column {shown(name)}, and {fault}")

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}" if self.lines else f"row {shown((self.index or ())[row])}"

    def refuse(self, row: int, column: int, fault: str) -> NoReturn:
        """`fault` follows what the cell holds."""
        holds = f"holds {shown(cell)}" if (cell := self.texts(column)[row]) else "is empty"
        if cell == FORMULA:
            holds, fault = "is a formula with no stored value", ". Save it from a spreadsheet"
        raise BadInput(f"{self.place(row)}, column {shown(self.names[column])} {holds}{fault}")

    def texts(self, column: int) -> list[str]:
        values, codes = self.columns[column].distinct
        return np.array(as_names(values), object)[codes].tolist()

    def labels(self, column: int, missing: str) -> list[str]:
        """With "" for one that is missing. NA can be a name, which `keep` takes it for."""
        texts = self.texts(column)
        gaps = set(filter(NO_LABEL.fullmatch, set(texts))) if missing != "keep" else {""}
        refused = {FORMULA} | (set() if missing == "drop" else gaps)
        for row in (i for i, text in enumerate(texts) if text in refused):
            advice = ", or --missing keep if it is a name" if texts[row] else ""
            self.refuse(row, column, f". Fill it, or give --missing drop to drop the row{advice}")
        return ["" if text in gaps else text for text in texts]

    def numbers(self, columns: list[int], missing: str, advice: str = "") -> np.ndarray:
        """The columns side by side. Under `drop` and `keep`, a missing value is NaN."""
        chosen = [self.columns[j] for j in columns]
        mark = self.decimal or decimal_mark(chosen, self.separator)
        if self.whole is not None and columns == list(range(len(self.columns))):
            values = self.whole
        else:
            values = np.array([c.numbers(mark) for c in chosen]).reshape(-1, len(self)).T
        bad = ~np.isfinite(values) if missing == "error" else np.isinf(values)
        if bad.any():
            row, j = divmod(int(bad.argmax()), len(columns))
            more = f" ({count:,} more in this column)" if (count := bad[:, j].sum() - 1) else ""
            if np.isnan(values[row, j]):
                self.refuse(row, columns[j], f"{more}. Fill it{advice}")
            fault = f", which is not a finite number with the decimal mark {mark!r}{more}"
            self.refuse(row, columns[j], f"{fault}. Correct it")
        return np.nan_to_num(values) if missing == "zero" else values
