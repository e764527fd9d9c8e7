"""Matching labelled values to labelled rows, so that their order does not matter."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from conjsearch.data.checks import listed
from proofs_check.errors import BadInput


def as_names(labels: Iterable[Any]) -> list[str]:
    """Names are compared as text, because a file does not tell 7 from "7"."""
    return [unicodedata.normalize("NFC", str(label).strip()) for label in labels]


def folded(name: str) -> str:
    """Without what programs and typists vary: case, and the marks that stand for a space."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return " ".join(plain.replace("_", " ").replace(".", " ").split())


def near_twins(names: Iterable[str], what: str) -> list[str]:
    """A warning, if two names may be one."""
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(folded(name), []).append(name)
    twins = next((group for group in groups.values() if len(group) > 1), None)
    advice = (
        "differ only in case or punctuation, and count as different. Respell them if they are one"
    )
    return [f"The {what} {listed(twins)} {advice}."] if twins else []


def repeats(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def lookup(wanted: Sequence[str], offered: Sequence[str]) -> np.ndarray:
    """Where each wanted name is offered, or −1. A spelling need not be exact if only one fits."""
    place = {name: index for index, name in enumerate(offered)}
    found = np.array([place.get(name, -1) for name in wanted], dtype=int)
    if (found < 0).any():
        loose = {folded(name): index for name, index in place.items()}
        loose |= dict.fromkeys(repeats(map(folded, place)), -1)
        found[found < 0] = [
            loose.get(folded(wanted[i]), -1) for i in np.flatnonzero(found < 0).tolist()
        ]
    return found


def positions(wanted: Sequence[str], offered: Sequence[str], what: str) -> np.ndarray:
    """Where each row's name is among the names that `what` offers. The two sets must be equal."""
    if list(wanted) == list(offered):
        return np.arange(len(wanted))
    for names, owner in ((wanted, "the rows"), (offered, what)):
        if repeated := repeats(names):
            raise BadInput(
                f"cannot match {what} to rows by name: {owner} repeat {listed(repeated)}"
            )
    found = lookup(wanted, offered)
    missing = [name for name, place in zip(wanted, found, strict=True) if place < 0]
    extra = [offered[place] for place in np.setdiff1d(np.arange(len(offered)), found)]
    if missing or extra or len(wanted) != len(offered):
        faults = [f"nothing is given for {listed(missing, 5)}"] if missing else []
        faults += [f"no row is named {listed(extra, 5)}"] if extra else []
        fault = ", and ".join(faults) or "two rows fit one name"
        raise BadInput(f"cannot match {what} to rows by name: {fault}")
    return found


def is_unlabelled(labels: Sequence[str]) -> bool:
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
    if is_unlabelled(labels) and known != set(closest) and not isinstance(values, Mapping):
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
