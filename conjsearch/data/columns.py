"""Deciding which columns of a table are features, and saying so."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from conjsearch.data.checks import as_list, listed, shown
from conjsearch.data.table import Table
from proofs_check.errors import BadInput

_IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-])?(id|idx|uid|key)|id[ _.-].*|index|row|#|no\.?|nr\.?|unnamed: \d+|level_\d"
    r"|(row|sample|record|case|serial)[ _.-]?(no\.?|nr\.?|num|number))|.*[a-z](Id|ID)"
)
_LABEL = re.compile(r"(?i)(.*[ _.-])?(label|class|target|cluster|category|group|species)s?")
_DATE = re.compile(r"(?i)(.*[ _.-])?(date|datetime|timestamp)")
_SUMMARY = re.compile(r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|mean|average|avg|median):?")
_COUNT = re.compile(
    r"(?i)n|(.*[ _.-])?(count|abundance|freq|frequency|frequencies|individual|number|total|tally"
    r"|quantity|qty|proportion|share|weight)s?([ _.-](of[ _.-].*|\d+|\(%\)))?"
)
_FEWEST_COUNTED = 10


@dataclass(frozen=True)
class Choice:
    """The user's say: exactly these columns, or all that look like features, with exceptions."""

    columns: Any = None
    drop: Any = None
    keep: Any = None


@dataclass
class Roles:
    features: list[int]
    left_out: dict[int, str] = field(default_factory=dict)  # with the reason
    guessed: list[int] = field(default_factory=list)  # left out, although they hold numbers


def _named(table: Table, names: Any, option: str) -> list[int]:
    if names is None:
        return []
    parts = [
        part for name in ([names] if isinstance(names, str) else as_list(names))
        for part in ([name] if table.has(name) else as_list(name))
    ]  # fmt: skip
    found = []
    for part in parts:
        vector = [j for j, name in enumerate(table.names) if name.startswith(f"{part}[")]
        found += vector if vector and not table.has(part) else [table.find(part, option)]
    return list(dict.fromkeys(found))


def assign(
    table: Table, choice: Choice, taken: dict[int, str], square: bool, nominal: bool
) -> Roles:
    """`taken` holds the columns that have another use.

    A `square` table is a matrix over its rows. `nominal` features only tell rows apart, so
    text and labels serve.
    """
    everything = range(len(table.names))
    left_out = dict.fromkeys(_named(table, choice.drop, "--drop"), "dropped") | taken
    kept = _named(table, choice.keep, "--keep")
    if choice.columns is not None:
        kept = [j for j in _named(table, choice.columns, "--columns") + kept if j not in left_out]
        left_out = {j: left_out.get(j, "not asked for") for j in everything if j not in kept}
    for j in everything:
        if j not in left_out and j not in kept and not (nominal or table.holds_numbers(j)):
            left_out[j] = "text" if any(table.texts(j)) else "empty"
    roles = Roles([j for j in everything if j not in left_out], left_out)
    undecided = [j for j in roles.features if j not in kept]
    if square:
        undecided = undecided[:1] if len(roles.features) == len(table) + 1 else []
    numeric = [j for j, use in taken.items() if use in ("weights", "reference")]
    table.settle_decimal_mark(roles.features + numeric)
    for j in () if nominal else undecided:
        if reason := "names" if square else _why_no_feature(table, j):
            roles.features.remove(j)
            roles.left_out[j] = reason
            roles.guessed += [] if square else [j]
    _refuse_summary_rows(table, list(everything if nominal else roles.left_out))
    if not roles.features and not nominal:
        found = "; ".join(describe(table, roles.left_out))
        raise BadInput(
            f"no column is left to measure: {found}. For Hill numbers, which need no features, "
            "give --kernel identity. Otherwise name the features with --columns; "
            "if the cells were split wrongly, give --sep"
        )
    measured = [j for j in roles.features if table.holds_numbers(j)] if nominal else roles.features
    if measured and all(j in undecided and _COUNT.fullmatch(table.names[j]) for j in measured):
        name = shown(table.name(measured[0]))
        raise BadInput(
            f"column {name} is named like a count, and there is no other kind of feature. Give "
            f"--weights {name} --kernel identity if it says how common each row is, or "
            f"--keep {name} if it is a measurement"
        )
    if 0 in undecided and 0 in roles.features and len(roles.features) > 1:
        _refuse_row_counter(table)
    return roles


def _why_no_feature(table: Table, column: int) -> str | None:
    name = table.names[column]
    if _DATE.fullmatch(name):
        return "looks like a date"
    identifier = _IDENTIFIER.fullmatch(name) or (column == 0 and not name and any(table.names))
    if not identifier and not _LABEL.fullmatch(name):
        return None
    values = table.numbers_or_nan(column)
    values = values[np.isfinite(values)].astype(float)
    if (values != np.round(values)).any() and name.lower() not in ("target", "label"):
        return None
    return "looks like an ID" if identifier else "looks like a label"


def _refuse_row_counter(table: Table) -> None:
    values = table.numbers_or_nan(0).astype(float)
    if len(values) >= _FEWEST_COUNTED and (np.diff(np.sort(values)) == 1).all():
        name = shown(table.name(0))
        raise BadInput(
            f"column {name} counts the rows, from {values.min():.0f} to {values.max():.0f}. "
            f"Give --drop {name} if it is an ID, or --keep {name} if it is a feature"
        )


def _refuse_summary_rows(table: Table, columns: Sequence[int]) -> None:
    for column in columns if table.lines is not None and len(table) > 2 else ():
        last = table.columns[column][-1].as_py()
        if _SUMMARY.fullmatch(last) and table.texts(column).count(last) == 1:
            raise BadInput(
                f"{table.where(len(table) - 1, column)} holds {shown(last)}, so the row looks "
                "like a summary of the others. Remove it, or rename it if it is an element"
            )


def describe(table: Table, left_out: dict[int, str]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for column, reason in sorted(left_out.items()):
        by_reason.setdefault(reason, []).append(table.name(column))
    return [f"{listed(names)} ({reason})" for reason, names in by_reason.items()]
