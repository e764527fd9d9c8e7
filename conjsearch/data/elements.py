"""From what the user passed to rows of features, with their weights and classes."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from conjsearch.data.checks import as_reals, as_weights, listed, require_finite, shown
from conjsearch.data.columns import Choice, assign, describe
from conjsearch.data.files import Dialect, read
from conjsearch.data.names import as_names, in_row_order, positions
from conjsearch.data.table import Table
from proofs_check.errors import BadInput


@dataclass
class Elements:
    features: Any  # a row per element; or any objects, for a similarity function
    table: Table | None = None
    columns: list[str] = field(default_factory=list)
    name_columns: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    decimal: str | None = None  # as the user gave it, for files of weights

    def __len__(self) -> int:
        return len(self.features)

    def row_names(self) -> list[list[str]]:
        """Each way in which the rows are named, best first."""
        if self.table is None:
            return []
        names = [self.table.texts(column) for column in self.name_columns]
        names.sort(key=lambda texts: len(set(texts)) < len(texts))
        if self.table.index is not None:
            counted = self.table.index == as_names(range(len(self)))
            names.insert(len(names) if counted else 0, self.table.index)
        return names + ([self.columns] if len(self.columns) == len(self) else [])

    def as_matrix(self) -> np.ndarray:
        """The features, with the columns in the order of the rows if they have the same names."""
        for names in self.row_names() if len(set(self.columns)) == len(self) else ():
            if set(names) == set(self.columns):
                return self.features[:, positions(names, self.columns, "the columns")]
        return self.features

    def weights(self, given: Any, use: str) -> np.ndarray:
        return as_weights(self._per_row(given, use, numeric=True), len(self), use)

    def classes(self, given: Any) -> tuple[list[str], np.ndarray]:
        """The classes in order of appearance, and each row's."""
        labels = np.asarray(self._per_row(given, "classes", numeric=False), dtype=object)
        if labels.shape != (len(self),):
            raise BadInput(
                f"--by needs {len(self):,} labels, one per row; got shape {labels.shape}"
            )
        if (missing := np.flatnonzero(pd.isna(labels) | (labels == ""))).size:
            place = f"entry {missing[0]}"
            if self.table is not None and _is_column(self.table, given):
                place = self.table.where(int(missing[0]), self.table.find(given, "--by"))
            raise BadInput(
                f"every row needs a class, but {place} is empty. Fill it, or remove the row"
            )
        codes, names = pd.factorize(np.array(as_names(labels), dtype=object))
        return names.tolist(), codes

    def _per_row(self, given: Any, use: str, numeric: bool) -> Any:
        if self.table is not None and _is_column(self.table, given):
            column = self.table.find(given, _OPTIONS[use])
            return _weights_in(self.table, column) if numeric else self.table.texts(column)
        if isinstance(given, str | os.PathLike):
            if not Path(given).exists():
                raise BadInput(
                    f"{_OPTIONS[use]} {shown(str(given))} is not a file, and the data has no "
                    "named columns"
                )
            given = self._from_file(Path(given), use, numeric)
        labelled = isinstance(given, Mapping | pd.Series)
        return in_row_order(given, self.row_names(), f"the {use}") if labelled else given

    def _from_file(self, path: Path, use: str, numeric: bool) -> Any:
        """A value per row, or a name and a value per row."""
        side = read(path, Dialect(decimal=self.decimal))
        if not isinstance(side, Table):
            return side
        if not numeric and side.lines is not None and len(side) == len(self) - 1:
            # Among words, nothing but the count tells a header from a label.
            unheaded = read(path, Dialect(header=False))
            assert isinstance(unheaded, Table)
            if unheaded.texts(-1)[0] in side.texts(-1) or len(side.names) > 1:
                side = unheaded
        try:
            return self._values_in(side, use, numeric)
        except BadInput as error:
            raise BadInput(f"{shown(str(path))}: {error}") from None

    def _values_in(self, side: Table, use: str, numeric: bool) -> Any:
        everything = range(len(side.names))
        candidates = [j for j in everything if side.holds_numbers(j)] if numeric else []
        if len(everything) > 2 and len(candidates) != 1:
            raise BadInput(
                f"a file of {use} has one column, or names and then values; got {len(everything)}"
            )
        column = (candidates or everything)[-1]
        if numeric:
            side.settle_decimal_mark([column])
        values = _weights_in(side, column) if numeric else side.texts(column)
        offered = [side.texts(j) for j in everything if j != column]
        if not offered:
            return values if side.index is None else pd.Series(values, index=side.index)
        known = {name for names in self.row_names() for name in names}
        if not known and offered[0] != as_names(range(len(self))):
            raise BadInput(f"this gives {use} by name, but the data's rows have no names")
        return pd.Series(values, index=max(offered, key=lambda n: len(known.intersection(n))))


_OPTIONS = {"classes": "--by", "weights": "--weights", "reference": "--reference"}


def _is_column(table: Table, given: Any) -> bool:
    if isinstance(given, int):
        return True
    return isinstance(given, str) and (table.has(given) or not os.path.isfile(given))


def _weights_in(table: Table, column: int) -> np.ndarray:
    values = table.numbers(column)
    if values.min() < 0:
        place = table.where(int(values.argmin()), column)
        raise BadInput(f"weights cannot be negative, but {place} is {values.min():g}")
    return values


def _opened(data: Any, dialect: Dialect) -> Any:
    if isinstance(data, str | os.PathLike):
        return read(Path(data), dialect)
    if isinstance(data, pd.Series | Mapping):
        data = pd.DataFrame(data)
    elif hasattr(data, "to_pandas"):
        data = data.to_pandas()
    if isinstance(data, pd.DataFrame):
        return replace(Table.from_frame(data), decimal=dialect.decimal)
    return data


def load(
    data: Any,
    dialect: Dialect,
    choice: Choice,
    uses: Mapping[str, Any],
    square: bool = False,
    nominal: bool = False,
) -> Elements:
    """`uses` holds what was given as classes, weights and reference, which may name columns."""
    table = _opened(data, dialect)
    if not isinstance(table, Table):
        if any(option is not None for option in vars(choice).values()):
            raise BadInput("an array has no named columns to choose from; slice it, or use a table")
        return replace(_from_array(table, square), decimal=dialect.decimal)
    if not len(table):
        raise BadInput("the table is empty")
    taken = {
        table.find(given, _OPTIONS[use]): use
        for use, given in uses.items()
        if _is_column(table, given)
    }
    roles = assign(table, choice, taken, square, nominal)
    advice = "" if square else ", or leave the column out with --drop"
    if nominal:
        values = [pd.factorize(np.array(table.texts(j), object))[0] for j in roles.features]
    else:
        values = [table.numbers(column, advice) for column in roles.features]
    features = np.column_stack(values or [np.arange(len(table))])
    names = [table.name(column) for column in roles.features]
    labels = [j for j in roles.left_out if taken.get(j) not in ("weights", "reference")]
    labels += roles.features if nominal else []
    elements = Elements(features, table, names, labels, list(table.notes), decimal=dialect.decimal)
    if square:
        _order_columns_as_rows(elements)
    elif names:
        elements.notes.append(f"Columns used ({len(names):,}): {listed(names, 30)}.")
    if roles.left_out:
        elements.notes.append(
            f"Not used as features: {'; '.join(describe(table, roles.left_out))}."
        )
    if roles.guessed:
        guessed = listed([table.name(column) for column in roles.guessed])
        elements.warnings.append(
            f"Left out as an ID, label or date: {guessed}. --keep makes it a feature."
        )
    return elements


def _order_columns_as_rows(elements: Elements) -> None:
    if len(elements.columns) != len(elements):
        raise BadInput(
            f"the matrix must be square, but this table has {len(elements):,} rows and "
            f"{len(elements.columns):,} columns of numbers"
        )
    known = set(elements.columns)
    assert elements.table is not None
    for names in elements.row_names()[:-1] if any(elements.table.names) else ():
        if 2 * len(known.intersection(names)) > len(known) and (
            known == set(names) or names != as_names(range(len(names)))
        ):
            order = positions(names, elements.columns, "the matrix's columns")
            elements.features, elements.columns = elements.features[:, order], names
            return


def _from_array(data: Any, square: bool) -> Elements:
    array = as_reals(data, "the data")
    if array.ndim == 0 or array.size == 0:
        raise BadInput(f"the data needs a row per element, but its shape is {array.shape}")
    if square:
        return Elements(array)
    require_finite(array, "the data")
    features = array.reshape(len(array), -1)
    shape = f", flattened from shape {array.shape[1:]}" if array.ndim > 2 else ""
    return Elements(features, notes=[f"Columns used: all {features.shape[1]:,}{shape}."])


def of_objects(data: Any) -> Elements:
    """Elements that only a similarity function understands. A Series keeps its names."""
    names = Table([], [], index=as_names(data.index)) if isinstance(data, pd.Series) else None
    return Elements(list(data), names)


def load_like(data: Any, dialect: Dialect, model: Elements) -> np.ndarray:
    """The features of a second data set, in the columns that were used from the first."""
    other = _opened(data, replace(dialect, sheet=None))
    by_name = isinstance(other, Table) and model.columns
    found = load(other, dialect, Choice(columns=model.columns if by_name else None), {})
    features = found.features
    if by_name:
        features = features[:, positions(model.columns, found.columns, "the columns")]
    if features.shape[1] != model.features.shape[1]:
        raise BadInput(
            f"--against needs the data's {model.features.shape[1]} columns, "
            f"but has {features.shape[1]}"
        )
    return features
