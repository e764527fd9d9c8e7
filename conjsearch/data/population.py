"""The elements to be scored, each with its weight and class, from a table with a row for each."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from conjsearch.data.checks import about, as_reals, as_weights, shown
from conjsearch.data.features import Features, load, load_like, of_objects, refuse_unclear_kinds
from conjsearch.data.names import as_names, in_row_order, near_twins
from conjsearch.data.tables.files import opened, opened_beside
from conjsearch.data.tables.table import Table, TableOptions
from conjsearch.data.tables.totals import amounts
from proofs_check.errors import BadInput

OPTIONS = {"classes": "--by", "weights": "--weights", "reference": "--reference"}
# By name: the elements in each class, and their positive weights on one common scale.
Classes = dict[str, tuple[np.ndarray, np.ndarray]]


@dataclass
class Population:
    features: Features
    rows: np.ndarray  # of each element among the features
    names: Callable[[], list[str]]  # of the elements
    weights: np.ndarray
    reference: np.ndarray | None = None
    classes: Classes | None = None
    of_species: bool = False
    others: int = 0  # how many last rows are a second data set's: only `reference` weighs them

    def compare_with(self, data: Any, options: TableOptions) -> None:
        features = self.features
        more = load_like(data, options, features) if features.numeric else np.fromiter(data, object)
        self.reference = np.repeat([0, 1 / len(more)], [len(features), len(more)])
        features.values = np.concatenate([features.values, more])
        self.rows, self.others = np.arange(len(features)), len(more)
        features.notes.append(f"Compared with {len(more):,} other rows.")


def of_rows(data: Any, options: TableOptions, kernel: Any, form: str) -> Population:
    with about(data):
        if callable(kernel) and _holds_objects(data):
            features = of_objects(data)
        else:
            table = opened(data, options._replace(square=form == "square"))
            features = load(table, options, form, columns_taken(table, options))
        if kernel == "identity" and options.columns is None:
            refuse_unclear_kinds(features, "weights" in options.uses)
        given, complete = per_row(features, options)
        if options.missing == "drop" and form != "square" and features.values.dtype != object:
            complete &= ~np.isnan(features.values).any(axis=1)
        features.notes.insert(0, count_rows(complete))
    kept = np.flatnonzero(complete)
    as_read = replace(features)  # before rows are dropped or added

    def names() -> list[str]:
        best = next((n for n in as_read.row_names() if len(set(n)) == len(n)), None)
        return [best[row] if best else str(row + 1) for row in kept]

    given = {use: array[kept] for use, array in given.items()}
    weights = as_weights(given.get("weights"), len(kept), "weights")
    population = Population(features, kept, names, weights)
    if form != "square" and not complete.all():
        features.values, population.rows = features.values[kept], np.arange(len(kept))
    if "reference" in given:
        population.reference = as_weights(given["reference"], len(kept), "reference")
    if "classes" in given:
        population.classes = grouped(given["classes"], np.arange(len(kept)), weights)
        features.warnings += near_twins(population.classes, "classes")
    return population


def grouped(labels: np.ndarray, elements: np.ndarray, weights: np.ndarray) -> Classes:
    """In order of appearance, without the classes that have no weight."""
    codes, names = pd.factorize(labels)
    order = np.flatnonzero(weights)
    order = order[np.argsort(codes[order], kind="stable")]
    parts = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    return {names[codes[part[0]]]: (elements[part], weights[part]) for part in parts}


def _holds_objects(data: Any) -> bool:
    """Whether a similarity function should get the elements as they are, not as rows of a table."""
    if isinstance(data, np.ndarray):
        return data.size > 0 and (data.ndim != 2 or data.dtype.kind not in "biuf")
    return isinstance(data, list | tuple | pd.Series) and len(data) > 0


def count_rows(complete: np.ndarray) -> str:
    if not complete.any():
        raise BadInput("every row has a missing value; leave out the emptiest column with --drop")
    dropped = f", after dropping {np.sum(~complete):,} with a missing value" * (not complete.all())
    return f"{complete.sum():,} rows{dropped}."


def columns_taken(table: Any, options: TableOptions) -> dict[int, str]:
    named = {use: given for use, given in options.uses.items() if _is_column(table, given)}
    return {table.find(given, OPTIONS[use]): use for use, given in named.items()}


def _is_column(table: Any, given: Any) -> bool:
    if not isinstance(table, Table) or not isinstance(given, int | str):
        return False
    return bool(table.matching(given)) or not os.path.isfile(str(given).partition("#")[0])


def per_row(features: Features, options: TableOptions) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The values for each use that was given, and which rows have them all."""
    size = len(features)
    values, complete = {}, np.ones(size, bool)
    for use, given in options.uses.items():
        found = _given_per_row(features, given, use, options)
        if use == "classes":
            array = np.asarray(found, dtype=object)
        else:
            array = as_reals(found, use).astype(float)
        if array.shape != (size,):
            kind = "labels" if use == "classes" else "numbers"
            raise BadInput(
                f"{OPTIONS[use]} needs {size:,} {kind}, one per row; got shape {array.shape}"
            )
        gaps = pd.isna(array)
        if use == "classes":
            array = np.array(as_names(array), object)
            gaps |= array == ""
        elif options.missing == "zero":
            array[gaps], gaps = 0, gaps & False
        if gaps.any() and options.missing != "drop":
            raise BadInput(
                f"{OPTIONS[use]} needs a value for every row, but entry {gaps.argmax()} is empty. "
                "Fill it, or give --missing drop to drop its row"
            )
        values[use] = array
        complete &= ~gaps
    return values, complete


def _given_per_row(features: Features, given: Any, use: str, options: TableOptions) -> Any:
    if (table := features.table) is not None and _is_column(table, given):
        return _column_values(table, table.find(given, OPTIONS[use]), use, options)
    if isinstance(given, str | os.PathLike):
        if not os.path.exists(str(given).partition("#")[0]):
            raise BadInput(
                f"{OPTIONS[use]} {shown(str(given))} is not a file, and the data has no named "
                "columns"
            )
        with about(given):
            given = _from_file(features, given, use, options)
    labelled = isinstance(given, Mapping | pd.Series)
    return in_row_order(given, features.row_names(), f"the {use}") if labelled else given


def _column_values(table: Table, column: int, use: str, options: TableOptions) -> Any:
    if use == "classes":
        return table.labels(column, options.missing)
    return amounts(table, [column], [], options._replace(footer=0))[:, 0]


def _from_file(features: Features, path: Any, use: str, options: TableOptions) -> Any:
    """A value per row, or a name and a value per row. Their number shows if there is a header."""
    side = opened_beside(path, options._replace(header=False))
    if not isinstance(side, Table):
        return side
    if use == "classes" and side.lines and abs(len(side) - len(features)) == 1:
        header = len(side) > len(features)
        other = opened(path, TableOptions(header, side.separator, options.decimal))
        first = other.columns[-1].name if header else other.texts(-1)[0]
        # A lone column has no names to check, so its first cell must look the part.
        is_label = first in (other if header else side).texts(-1)
        if len(side.columns) > 1 or is_label != header:
            side = other
    everything = range(len(side.columns))
    numeric = [j for j in everything if use != "classes" and side.columns[j].kind == "numbers"]
    if len(everything) > 2 and len(numeric) != 1:
        raise BadInput(
            f"a file of {use} has one column, or names and then values; got {len(everything)}"
        )
    column = (numeric or everything)[-1]
    values = _column_values(side, column, use, options)
    offered = [side.texts(j) for j in everything if j != column]
    if not offered:
        return values if side.index is None else pd.Series(values, index=side.index)
    known = {name for names in features.row_names() for name in names}
    if not known and offered[0] != as_names(range(len(features))):
        raise BadInput(f"this gives {use} by name, but the data's rows have no names")
    return pd.Series(values, index=max(offered, key=lambda n: len(known.intersection(n))))
