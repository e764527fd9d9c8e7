"""Matching labelled values to labelled rows, so that their order does not matter."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from conjsearch.data.checks import listed
from proofs_check.errors import BadInput


def as_names(labels: Iterable[Any]) -> list[str]:
    """Names are compared as text, because a file does not tell 7 from "7"."""
    return [str(label) for label in labels]


def positions(wanted: Sequence[str], offered: Sequence[str], what: str) -> np.ndarray:
    """Where each row's name is among the names that `what` offers. The two sets must be equal."""
    if list(wanted) == list(offered):
        return np.arange(len(wanted))
    for names, owner in ((wanted, "the rows"), (offered, what)):
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise BadInput(
                f"cannot match {what} to rows by name: {owner} repeat {listed(repeated)}"
            )
    place = {name: index for index, name in enumerate(offered)}
    missing = [name for name in wanted if name not in place]
    extra = sorted(set(offered).difference(wanted))
    if missing or extra:
        faults = [f"nothing is given for {listed(missing, 5)}"] if missing else []
        faults += [f"no row is named {listed(extra, 5)}"] if extra else []
        raise BadInput(f"cannot match {what} to rows by name: {', and '.join(faults)}")
    return np.array([place[name] for name in wanted])


def _is_unlabelled(labels: Sequence[str]) -> bool:
    return all(label == str(index) for index, label in enumerate(labels))


def in_row_order(values: Any, row_names: Sequence[Sequence[str]], what: str) -> Any:
    """A mapping or pandas Series arranged as the rows are; anything else as it came.

    `row_names` holds each way in which the rows are named. The closest is used.
    """
    if isinstance(values, Mapping):
        labels, entries = as_names(values), np.array(list(values.values()), dtype=object)
        if not row_names:
            raise BadInput(f"{what} is given by name, but the rows have no names; give a list")
    elif hasattr(values, "iloc") and values.ndim == 1:
        labels, entries = as_names(values.index), values.to_numpy()
    else:
        return values
    if not row_names:
        return entries
    known = set(labels)
    closest = min(row_names, key=lambda names: len(known.symmetric_difference(names)))
    if _is_unlabelled(labels) and known != set(closest) and not isinstance(values, Mapping):
        return entries
    return entries[positions(closest, labels, what)]


def labelled_matrix(matrix: Any) -> tuple[Any, list[list[str]]]:
    """A DataFrame's entries, with its columns in the order of its rows, and the rows' names."""
    if not hasattr(matrix, "columns") or not hasattr(matrix, "iloc"):
        return matrix, []
    rows, columns = as_names(matrix.index), as_names(matrix.columns)
    entries = matrix.to_numpy()
    if len(rows) != len(columns) or set(rows).isdisjoint(columns):
        return entries, [rows, columns]
    return entries[:, positions(rows, columns, "the matrix's columns")], [rows]
