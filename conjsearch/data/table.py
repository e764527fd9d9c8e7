"""Named columns, from a file or a DataFrame, that can say where a cell came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, Self

import numpy as np
import pandas as pd

from conjsearch.data import cells
from conjsearch.data.checks import as_reals, listed, shown
from conjsearch.data.names import as_names
from proofs_check.errors import BadInput


def _holds_vectors(series: pd.Series) -> bool:
    """Parquet files often keep a whole embedding in one cell."""
    first = next(iter(series.dropna()), None) if series.dtype.kind == "O" else None
    return isinstance(first, list | np.ndarray) and np.size(first) > 0 and _is_real(first)


def _is_real(values: Any) -> bool:
    return np.asarray(values).dtype.kind in "biuf"


@dataclass
class Table:
    names: list[str]  # "" where the header has a gap
    columns: list[Any]  # each a NumPy array of numbers, or `cells.Cells`
    lines: Sequence[int] | None = None  # of each row, if the table was read from lines
    index: list[str] | None = None  # a DataFrame's row labels
    separator: str | None = None
    decimal: str | None = None
    notes: list[str] = field(default_factory=list)
    categorical: set[int] = field(default_factory=set)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Self:
        table = cls([], [], index=as_names(frame.index))
        for label, series in frame.items():
            name = str(label).strip()
            if series.dtype.kind == "c":
                raise BadInput(f"column {shown(name)} is complex; split it into two")
            if _holds_vectors(series):
                vectors = as_reals(series.tolist(), f"column {shown(name)}")
                vectors = vectors.reshape(len(series), -1).T
                table.names += [f"{name}[{index}]" for index in range(len(vectors))]
                table.columns += list(vectors)
                continue
            if isinstance(series.dtype, pd.CategoricalDtype):
                table.categorical.add(len(table.names))
            table.names.append(name)
            if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
                table.columns.append(series.to_numpy())
            else:
                values = series.astype(object).where(series.notna(), "")
                table.columns.append(cells.as_cells(as_names(values.tolist())))
        return table

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def name(self, column: int) -> str:
        """A column without a name goes by its number, counting from 1."""
        return self.names[column] or str(column + 1)

    def has(self, name: Any) -> bool:
        return str(name) in map(self.name, range(len(self.names)))

    def find(self, name: Any, option: str) -> int:
        names = [self.name(column) for column in range(len(self.names))]
        if names.count(str(name)) == 1:
            return names.index(str(name))
        if str(name) in names:
            raise BadInput(f"{option} {shown(name)} fits more than one column; rename one")
        close = get_close_matches(str(name), names, 1)
        hint = f"Did you mean {shown(close[0])}?" if close else f"The columns are {listed(names)}"
        raise BadInput(f"{option} names the column {shown(name)}, and there is none. {hint}")

    def where(self, row: int, column: int) -> str:
        if self.lines is not None:
            place = f"line {self.lines[row]}"
        else:
            place = f"row {shown(self.index[row])}" if self.index else f"row {row + 1}"
        return f"{place}, column {shown(self.name(column))}"

    def texts(self, column: int) -> list[str]:
        values = self.columns[column]
        if not isinstance(values, np.ndarray):
            return list(values.to_pylist())
        return ["" if value != value else str(value) for value in values.tolist()]

    def holds_numbers(self, column: int) -> bool:
        values = self.columns[column]
        if isinstance(values, np.ndarray):
            return True
        return column not in self.categorical and cells.holds_numbers(values)

    def settle_decimal_mark(self, columns: Sequence[int]) -> None:
        written = [self.columns[j] for j in columns if not isinstance(self.columns[j], np.ndarray)]
        self.decimal = self.decimal or cells.decimal_mark(written, self.separator)

    def numbers_or_nan(self, column: int) -> np.ndarray:
        values = self.columns[column]
        if isinstance(values, np.ndarray):
            return values
        return cells.to_numbers(values, self.decimal or ".")

    def numbers(self, column: int, advice: str = "") -> np.ndarray:
        values = self.numbers_or_nan(column)
        bad = np.flatnonzero(~np.isfinite(values))
        if bad.size:
            text = self.texts(column)[bad[0]]
            fault = f"holds {shown(text)}, which is not a finite number" if text else "is empty"
            if cells.is_number(text):
                fault += f" with the decimal mark {self.decimal!r}"
            more = f" ({bad.size - 1:,} more in this column)" if bad.size > 1 else ""
            raise BadInput(
                f"{self.where(int(bad[0]), column)} {fault}{more}. "
                f"Correct the cell or remove its row{advice}"
            )
        return values
