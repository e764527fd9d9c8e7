"""From a table or an array to rows of features, with their names."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from conjsearch.data.checks import Ambiguous, about, as_reals, listed, require_finite, shown
from conjsearch.data.names import as_names, is_unlabelled, lookup, near_twins, positions
from conjsearch.data.tables.columns import Reasons, assign, chosen, describe
from conjsearch.data.tables.files import opened_beside
from conjsearch.data.tables.table import Table, TableOptions
from conjsearch.data.tables.totals import numbers_without_totals
from proofs_check.errors import BadInput

_CONTEXT = re.compile(r"(?i)(.*[ _.-])?(year|month|day|replicate|rep|batch|fold|split)")
_KIND = re.compile(r"(?i)(species|taxon)([ _.-]name)?|name")
_GAP_ADVICE = ", or give --missing drop to drop its row, --missing zero, or --drop for the column"


@dataclass
class Features:
    """What the similarities come from. Its notes and warnings are the whole job's."""

    values: Any  # a row per element; or a tree; or any objects, for a similarity function
    table: Table | None = None
    columns: list[str] = field(default_factory=list)
    name_columns: list[int] = field(default_factory=list)
    numeric: bool = False  # whether a mixture of rows has a meaning
    nominal: list[int] = field(default_factory=list)  # the features that are codes for labels
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.values)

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
                return self.values[:, positions(names, self.columns, "the columns")]
        return self.values


def load(
    table: Any, options: TableOptions, form: str, taken: Reasons, advice: str = _GAP_ADVICE
) -> Features:
    """`table` has been opened. `form` is as for `assign`, and `taken` have another use."""
    if not isinstance(table, Table):
        if any(option is not None for option in options.choices.values()):
            raise BadInput("an array has no named columns to choose from; slice it, or use a table")
        return _from_array(table, form, options.missing)
    left_out = assign(table, options, taken, form)
    used = [j for j in range(len(table.columns)) if j not in left_out]
    worded = [j for j in used if form == "labels" or table.columns[j].kind != "numbers"]
    worded = worded if form in ("labels", "mixed") else []
    amounts = [j for j, use in taken.items() if use in ("weights", "reference")]
    labels = [j for j in left_out if j not in amounts] + worded
    features = Features(None, table, [table.names[j] for j in used], labels, form == "numbers")
    features.notes += table.notes
    if form == "square":
        features.values = table.numbers(used, "error", ": a matrix needs both triangles")
        _order_columns_as_rows(features, table)
    else:
        measured = sorted(set(used).difference(worded))
        if options.missing == "keep" and form != "mixed":
            options = options._replace(missing="error")
        advice += ". With --missing keep, Gower's similarity skips it" * (form == "mixed")
        values = numbers_without_totals(table, measured + amounts, labels, options, advice)
        features.values = values[:, : len(measured)]
        if form == "labels" or worded:
            _add_codes(features, table, used, worded, options.missing)
        if used:
            features.notes.append(f"Columns used ({len(used):,}): {listed(features.columns, 30)}.")
    if left_out:
        features.notes.append(f"Not used as features: {describe(table, left_out)}.")
    if guessed := [table.names[j] for j, why in left_out.items() if why.startswith("looks like")]:
        features.warnings.append(
            f"Left out as an ID, label or date: {listed(guessed)}. --keep makes it a feature."
        )
    unasked = (j for j in chosen(table, options, taken)[1] if j not in left_out)
    context = [table.names[j] for j in unasked if _CONTEXT.fullmatch(table.names[j])]
    if context and form != "square":
        features.warnings.append(
            f"Used as a feature: {listed(context)}. --drop leaves it out, and --keep confirms it."
        )
    return features


def _add_codes(
    features: Features, table: Table, used: list[int], worded: list[int], missing: str
) -> None:
    """Put a number for each label among the features, and NaN where one is missing."""
    measured, columns = iter(features.values.T), []
    for place, j in enumerate(used):
        if j not in worded:
            columns.append(next(measured))
            continue
        labels = np.array(table.labels(j, "drop" if missing == "keep" else missing), object)
        codes, names = pd.factorize(labels)
        columns.append(np.where(labels == "", np.nan, codes))
        features.nominal.append(place)
        features.warnings += near_twins(names, f"labels in column {shown(table.names[j])},")
    features.values = np.column_stack(columns or [np.arange(len(table))])


def refuse_unclear_kinds(features: Features, weighted: bool) -> None:
    """Several columns may name a kind together, or some may say where it was found."""
    if len(features.columns) < 2:
        return
    unique = [len(np.unique(codes)) == len(features) for codes in features.values.T]
    named = [j for j, name in enumerate(features.columns) if _KIND.fullmatch(name)]
    likely = named[0] if named else -1
    counted = weighted and named and unique[likely]
    if not all(unique) and not counted:
        raise Ambiguous(
            f"each of the columns {listed(features.columns)} could say what kind a row is. Give "
            f"--species {shown(features.columns[likely])} for the one that does, with --by for its "
            "site; or --columns, if several do so together"
        )


def column_order(matrix: Features, table: Table) -> np.ndarray:
    """Its columns in the order of its rows, if they are named after them."""
    for rows in matrix.row_names()[:-1] if any(column.name for column in table.columns) else ():
        found = lookup(rows, matrix.columns) >= 0
        if 2 * found.sum() > len(rows) and (found.all() or not is_unlabelled(rows)):
            return positions(rows, matrix.columns, "the matrix's columns")
    return np.arange(len(matrix))


def _order_columns_as_rows(features: Features, table: Table) -> None:
    if len(features.columns) != len(features):
        raise BadInput(
            f"the matrix must be square, but this table has {len(features):,} rows and "
            f"{len(features.columns):,} columns of numbers; give both triangles, and no totals"
        )
    if (np.diff(order := column_order(features, table)) < 0).any():
        features.values = features.values[:, order]
        features.columns = [features.columns[j] for j in order]


def _from_array(data: Any, form: str, missing: str) -> Features:
    array = as_reals(data, "the data")
    if array.ndim == 0 or array.size == 0:
        raise BadInput(f"the data needs a row per element, but its shape is {array.shape}")
    if form == "square":
        return Features(array)
    gaps_allowed = missing in ("drop", "zero") or (missing == "keep" and form != "numbers")
    filled = np.where(np.isnan(array), 0, array) if gaps_allowed else array
    require_finite(filled, "the data", ". For NaN, give --missing drop or --missing zero")
    values = (filled if missing == "zero" else array).reshape(len(array), -1)
    shape = f", flattened from shape {array.shape[1:]}" if array.ndim > 2 else ""
    note = f"Columns used: all {values.shape[1]:,}{shape}."
    return Features(values, numeric=form == "numbers", notes=[note])


def of_objects(data: Any) -> Features:
    """Elements that only a similarity function understands. A Series keeps its names."""
    names = Table([], index=as_names(data.index)) if isinstance(data, pd.Series) else None
    return Features(np.fromiter(data, object, len(data)), names)


def load_like(data: Any, options: TableOptions, model: Features) -> np.ndarray:
    """The features of a second data set, in the columns that were used from the first."""
    with about(data, "--against"):
        other = opened_beside(data, options)
        names = model.columns if isinstance(other, Table) else []
        found = load(other, options.beside(columns=names or None), "numbers", {})
        values = found.values
        if names:
            values = values[:, positions(names, found.columns, "the columns")]
        if options.missing == "drop":
            values = values[~np.isnan(values).any(axis=1)]
        if values.shape[1] != model.values.shape[1] or not len(values):
            raise BadInput(
                f"--against needs complete rows of the data's {model.values.shape[1]} columns, "
                f"but has {len(values):,} rows of {values.shape[1]}"
            )
    return values
