"""The elements to be scored, each with its weight and class, from a table with a row for each."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from conjsearch.data.checks import about, as_reals, as_weights, shown
from conjsearch.data.names import as_names, in_row_order, near_twins
from conjsearch.data.partition import Classes
from conjsearch.data.source import Source, load, of_objects, refuse_unclear_kinds
from conjsearch.data.tables.opening import TableOptions, opened, opened_beside
from conjsearch.data.tables.table import Table
from proofs_check.errors import BadInput

OPTIONS = {"classes": "--by", "weights": "--weights", "reference": "--reference"}


@dataclass
class Population:
    source: Source  # of the similarities; its notes and warnings are the whole job's
    rows: np.ndarray  # of each element in the source
    names: Callable[[], list[str]]  # of the elements
    weights: np.ndarray
    reference: np.ndarray | None = None
    classes: Classes | None = None


def of_rows(
    data: Any, reading: TableOptions, kernel: Any, form: str, uses: Mapping[str, Any]
) -> Population:
    """`uses` holds what was given as classes, weights and reference, which may name columns."""
    with about(data):
        if callable(kernel) and holds_objects(data):
            source = of_objects(data)
        else:
            table = reading.open(data, *uses.values(), square=form == "square")
            source = load(table, reading, form, columns_taken(table, uses))
        if kernel == "identity" and reading.choice.columns is None:
            refuse_unclear_kinds(source, uses.get("weights") is not None)
        values, complete = per_row(source, uses, reading)
        if reading.missing == "drop" and form != "square" and source.features.dtype != object:
            complete &= ~np.isnan(source.features).any(axis=1)
        kept = np.flatnonzero(complete)
        source.notes.insert(0, count_rows(complete))
    row_names = source.row_names

    def names() -> list[str]:
        best = next((n for n in row_names() if len(set(n)) == len(n)), None)
        return [best[row] if best else str(row + 1) for row in kept]

    population = Population(source, kept, names, np.empty(0))
    if form != "square" and not complete.all():
        population.source = Source(**vars(source) | {"features": source.features[kept]})
        population.rows = np.arange(len(kept))
    values = {use: array[kept] for use, array in values.items()}
    population.weights = as_weights(values.get("weights"), len(kept), "weights")
    if "reference" in values:
        population.reference = as_weights(values["reference"], len(kept), "reference")
    if "classes" in values:
        population.classes = Classes.of(values["classes"], np.arange(len(kept)), population.weights)
        source.warnings += near_twins(population.classes.names, "classes")
    return population


def holds_objects(data: Any) -> bool:
    """Whether a similarity function should get the elements as they are, not as rows of a table."""
    if isinstance(data, np.ndarray):
        return data.size > 0 and (data.ndim != 2 or data.dtype.kind not in "biuf")
    return isinstance(data, list | tuple | pd.Series) and len(data) > 0


def count_rows(complete: np.ndarray) -> str:
    if not complete.any():
        raise BadInput("every row has a missing value; leave out the emptiest column with --drop")
    dropped = f", after dropping {np.sum(~complete):,} with a missing value" * (not complete.all())
    return f"{complete.sum():,} rows{dropped}."


def columns_taken(table: Any, uses: Mapping[str, Any]) -> dict[int, str]:
    named = {use: given for use, given in uses.items() if _is_column(table, given)}
    return {table.find(given, OPTIONS[use]): use for use, given in named.items()}


def _is_column(table: Any, given: Any) -> bool:
    if not isinstance(table, Table) or not isinstance(given, int | str):
        return False
    return bool(table.matching(given)) or not os.path.isfile(str(given).partition("#")[0])


def per_row(
    source: Source, uses: Mapping[str, Any], reading: TableOptions
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The values for each use that was given, and which rows have them all."""
    values, complete = {}, np.ones(len(source), bool)
    for use, given in uses.items():
        if given is None:
            continue
        found = _given_per_row(source, given, use, reading)
        if use == "classes":
            array = np.asarray(found, dtype=object)
        else:
            array = as_reals(found, use).astype(float)
        if array.shape != (len(source),):
            kind = "labels" if use == "classes" else "numbers"
            raise BadInput(
                f"{OPTIONS[use]} needs {len(source):,} {kind}, one per row; got shape {array.shape}"
            )
        gaps = pd.isna(array)
        if use == "classes":
            array = np.array(as_names(array), object)
            gaps |= array == ""
        elif reading.missing == "zero":
            array[gaps], gaps = 0, gaps & False
        if gaps.any() and reading.missing != "drop":
            raise BadInput(
                f"{OPTIONS[use]} needs a value for every row, but entry {gaps.argmax()} is empty. "
                "Fill it, or give --missing drop to drop its row"
            )
        values[use] = array
        complete &= ~gaps
    return values, complete


def _given_per_row(source: Source, given: Any, use: str, reading: TableOptions) -> Any:
    if source.table is not None and _is_column(source.table, given):
        return _column_values(source.table, source.table.find(given, OPTIONS[use]), use, reading)
    if isinstance(given, str | os.PathLike):
        if not os.path.exists(str(given).partition("#")[0]):
            raise BadInput(
                f"{OPTIONS[use]} {shown(str(given))} is not a file, and the data has no named "
                "columns"
            )
        with about(given):
            given = _from_file(source, given, use, reading)
    labelled = isinstance(given, Mapping | pd.Series)
    return in_row_order(given, source.row_names(), f"the {use}") if labelled else given


def _column_values(table: Table, column: int, use: str, reading: TableOptions) -> Any:
    if use == "classes":
        return table.labels(column, reading.missing)
    return amounts(table, [column], table.numbers([column], *gap_rule(reading.missing)))[:, 0]


def gap_rule(missing: str) -> tuple[str, str]:
    """How a missing weight or abundance is treated, and the advice if that is an error."""
    advice = ", or give --missing zero if it means none, or --missing drop if it is unknown"
    return missing.replace("keep", "error"), advice


def amounts(table: Table, columns: list[int], values: np.ndarray) -> np.ndarray:
    if (negative := values < 0).any():
        row, place = divmod(int(negative.argmax()), len(columns))
        table.refuse(row, columns[place], ", but weights and abundances cannot be negative")
    return values


def _from_file(source: Source, path: Any, use: str, reading: TableOptions) -> Any:
    """A value per row, or a name and a value per row. Their number shows if there is a header."""
    side = opened_beside(path, reading.dialect._replace(header=False))
    if not isinstance(side, Table):
        return side
    if use == "classes" and side.lines and abs(len(side) - len(source)) == 1:
        dialect = reading.dialect._replace(header=len(side) > len(source), footer=0, sheet=None)
        other = opened(path, dialect._replace(sep=side.separator))
        first = other.columns[-1].name if dialect.header else other.texts(-1)[0]
        # A lone column has no names to check, so its first cell must look the part.
        is_label = first in (other if dialect.header else side).texts(-1)
        if len(side.columns) > 1 or is_label != dialect.header:
            side = other
    everything = range(len(side.columns))
    numeric = (
        [j for j in everything if side.columns[j].kind == "numbers"] if use != "classes" else []
    )
    if len(everything) > 2 and len(numeric) != 1:
        raise BadInput(
            f"a file of {use} has one column, or names and then values; got {len(everything)}"
        )
    column = (numeric or everything)[-1]
    values = _column_values(side, column, use, reading)
    offered = [side.texts(j) for j in everything if j != column]
    if not offered:
        return values if side.index is None else pd.Series(values, index=side.index)
    known = {name for names in source.row_names() for name in names}
    if not known and offered[0] != as_names(range(len(source))):
        raise BadInput(f"this gives {use} by name, but the data's rows have no names")
    return pd.Series(values, index=max(offered, key=lambda n: len(known.intersection(n))))
