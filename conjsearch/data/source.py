"""From a table or an array to rows of features, with their names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from conjsearch.data.checks import Ambiguous, about, as_reals, listed, require_finite, shown
from conjsearch.data.names import as_names, is_unlabelled, lookup, near_twins, positions
from conjsearch.data.tables.columns import Choice, assign, chosen, describe
from conjsearch.data.tables.opening import TableOptions, opened_beside
from conjsearch.data.tables.table import Table
from conjsearch.data.tables.totals import numbers_without_totals
from proofs_check.errors import BadInput

_CONTEXT = re.compile(r"(?i)(.*[ _.-])?(year|month|day|replicate|rep|batch|fold|split)")
_KIND = re.compile(r"(?i)(species|taxon)([ _.-]name)?|name")
_GAP_ADVICE = ", or give --missing drop to drop its row, --missing zero, or --drop for the column"


@dataclass
class Source:
    features: Any  # a row per element; or any objects, for a similarity function
    table: Table | None = None
    columns: list[str] = field(default_factory=list)
    name_columns: list[int] = field(default_factory=list)
    nominal: list[int] = field(default_factory=list)  # the features that are codes for labels
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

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


def load(
    table: Any,
    reading: TableOptions,
    form: str,
    taken: Mapping[int, str],
    advice: str = _GAP_ADVICE,
) -> Source:
    """`table` has been opened. `form` is as for `assign`, and `taken` have another use."""
    if not isinstance(table, Table):
        if any(option is not None for option in reading.choice):
            raise BadInput("an array has no named columns to choose from; slice it, or use a table")
        return _from_array(table, form, reading.missing)
    left_out = assign(table, reading.choice, dict(taken), form)
    used = [j for j in range(len(table.columns)) if j not in left_out]
    worded = [j for j in used if form == "labels" or table.columns[j].kind != "numbers"]
    worded = worded if form in ("labels", "mixed") else []
    amounts = [j for j, use in taken.items() if use in ("weights", "reference")]
    labels = [j for j in left_out if j not in amounts] + worded
    source = Source(None, table, [table.names[j] for j in used], labels, notes=list(table.notes))
    if form == "square":
        source.features = table.numbers(used, "error", ": a matrix needs both triangles")
        _order_columns_as_rows(source, table)
    else:
        measured = sorted(set(used).difference(worded))
        if reading.missing == "keep" and form != "mixed":
            reading = reading._replace(missing="error")
        advice += ". With --missing keep, Gower's similarity skips it" * (form == "mixed")
        values = numbers_without_totals(table, measured + amounts, labels, reading, advice)
        source.features = values[:, : len(measured)]
        if form == "labels" or worded:
            _add_codes(source, table, used, worded, reading.missing)
        if used:
            source.notes.append(f"Columns used ({len(used):,}): {listed(source.columns, 30)}.")
    if left_out:
        source.notes.append(f"Not used as features: {describe(table, left_out)}.")
    if guessed := [table.names[j] for j, why in left_out.items() if why.startswith("looks like")]:
        source.warnings.append(
            f"Left out as an ID, label or date: {listed(guessed)}. --keep makes it a feature."
        )
    unasked = (j for j in chosen(table, reading.choice, dict(taken))[1] if j not in left_out)
    context = [table.names[j] for j in unasked if _CONTEXT.fullmatch(table.names[j])]
    if context and form != "square":
        source.warnings.append(
            f"Used as a feature: {listed(context)}. --drop leaves it out, and --keep confirms it."
        )
    return source


def _add_codes(
    source: Source, table: Table, used: list[int], worded: list[int], missing: str
) -> None:
    """Put a number for each label among the features, and NaN where one is missing."""
    measured, columns = iter(source.features.T), []
    for place, j in enumerate(used):
        if j not in worded:
            columns.append(next(measured))
            continue
        labels = np.array(table.labels(j, "drop" if missing == "keep" else missing), object)
        codes, names = pd.factorize(labels)
        columns.append(np.where(labels == "", np.nan, codes))
        source.nominal.append(place)
        source.warnings += near_twins(names, f"labels in column {shown(table.names[j])},")
    source.features = np.column_stack(columns or [np.arange(len(table))])


def refuse_unclear_kinds(source: Source, weighted: bool) -> None:
    """Several columns may name a kind together, or some may say where it was found."""
    if len(source.columns) < 2:
        return
    unique = [len(np.unique(codes)) == len(source) for codes in source.features.T]
    named = [j for j, name in enumerate(source.columns) if _KIND.fullmatch(name)]
    likely = named[0] if named else -1
    counted = weighted and named and unique[likely]
    if not all(unique) and not counted:
        raise Ambiguous(
            f"each of the columns {listed(source.columns)} could say what kind a row is. Give "
            f"--species {shown(source.columns[likely])} for the one that does, with --by for its "
            "site; or --columns, if several do so together"
        )


def column_order(matrix: Source, table: Table) -> np.ndarray:
    """Its columns in the order of its rows, if they are named after them."""
    for rows in matrix.row_names()[:-1] if any(column.name for column in table.columns) else ():
        found = lookup(rows, matrix.columns) >= 0
        if 2 * found.sum() > len(rows) and (found.all() or not is_unlabelled(rows)):
            return positions(rows, matrix.columns, "the matrix's columns")
    return np.arange(len(matrix))


def _order_columns_as_rows(source: Source, table: Table) -> None:
    if len(source.columns) != len(source):
        raise BadInput(
            f"the matrix must be square, but this table has {len(source):,} rows and "
            f"{len(source.columns):,} columns of numbers; give both triangles, and no totals"
        )
    if (np.diff(order := column_order(source, table)) < 0).any():
        source.features = source.features[:, order]
        source.columns = [source.columns[j] for j in order]


def _from_array(data: Any, form: str, missing: str) -> Source:
    array = as_reals(data, "the data")
    if array.ndim == 0 or array.size == 0:
        raise BadInput(f"the data needs a row per element, but its shape is {array.shape}")
    if form == "square":
        return Source(array)
    gaps_allowed = missing in ("drop", "zero") or (missing == "keep" and form != "numbers")
    filled = np.where(np.isnan(array), 0, array) if gaps_allowed else array
    require_finite(filled, "the data", ". For NaN, give --missing drop or --missing zero")
    features = (filled if missing == "zero" else array).reshape(len(array), -1)
    shape = f", flattened from shape {array.shape[1:]}" if array.ndim > 2 else ""
    return Source(features, notes=[f"Columns used: all {features.shape[1]:,}{shape}."])


def of_objects(data: Any) -> Source:
    """Elements that only a similarity function understands. A Series keeps its names."""
    names = Table([], index=as_names(data.index)) if isinstance(data, pd.Series) else None
    return Source(np.fromiter(data, object, len(data)), names)


def load_like(data: Any, reading: TableOptions, model: Source) -> np.ndarray:
    """The features of a second data set, in the columns that were used from the first."""
    with about(data, "--against"):
        other = opened_beside(data, reading.dialect)
        by_name = isinstance(other, Table) and model.columns
        choice = Choice(columns=model.columns if by_name else None)
        found = load(other, reading.beside(choice=choice), "numbers", {})
        features = found.features
        if by_name:
            features = features[:, positions(model.columns, found.columns, "the columns")]
        if reading.missing == "drop":
            features = features[~np.isnan(features).any(axis=1)]
        if features.shape[1] != model.features.shape[1] or not len(features):
            raise BadInput(
                f"--against needs complete rows of the data's {model.features.shape[1]} columns, "
                f"but has {len(features):,} rows of {features.shape[1]}"
            )
    return features
