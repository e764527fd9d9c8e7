"""Deciding which columns of a table are features, and saying so."""

import re
from typing import Any

import numpy as np

from conjsearch.data.checks import as_list, listed, shown
from conjsearch.data.tables.table import Table, TableOptions
from proofs_check.errors import BadInput

IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-])?(id|idx|uid|key)|id[ _.-].*|index|row|#|no\.?|nr\.?|unnamed: \d+|level_\d"
    r"|(row|sample|record|case|serial|site|plot)[ _.-]?(no\.?|nr\.?|num|number))|.*[a-z](Id|ID)"
)
LABEL = re.compile(r"(?i)(.*[ _.-])?(label|class|target|cluster|category|group|species)s?")
_DATE = re.compile(r"(?i)(.*[ _.-])?(date|datetime|timestamp)")
COUNT = re.compile(
    r"(?i)n|(.*[ _.-])?(count|abundance|freq|frequency|frequencies|individual|number|total|tally"
    r"|quantity|qty|proportion|share|weight|cover)s?([ _.-](of[ _.-].*|\d+|\(%\)))?"
)
Reasons = dict[int, str]  # why each of some columns is no feature


def _named(table: Table, names: Any, option: str) -> list[int]:
    found = []
    for name in [] if names is None else [names] if isinstance(names, str) else as_list(names):
        for part in [name] if table.matching(name) else as_list(name):
            vector = [j for j, own in enumerate(table.names) if own.startswith(f"{part}[")]
            found += vector if vector and not table.matching(part) else [table.find(part, option)]
    return found


def chosen(table: Table, options: TableOptions, taken: Reasons) -> tuple[Reasons, list[int]]:
    """The columns that the user has left out, with the reason, and those left to be judged."""
    left_out = dict.fromkeys(_named(table, options.drop, "--drop"), "dropped") | taken
    kept = {*_named(table, options.keep, "--keep"), *_named(table, options.columns, "--columns")}
    rest = [j for j in range(len(table.columns)) if j not in left_out and j not in kept]
    if options.columns is None:
        return left_out, rest
    return left_out | dict.fromkeys(rest, "not asked for"), []


def assign(table: Table, options: TableOptions, taken: Reasons, form: str) -> Reasons:
    """The columns that are no features, each with the reason. `taken` have another use.

    `form` says what serves as a feature: "numbers", "labels", "mixed", or a "square" of numbers.
    """
    left_out, undecided = chosen(table, options, taken)
    for j in undecided:
        if (kind := table.columns[j].kind) == "empty" or (
            kind == "text" and form in ("numbers", "square")
        ):
            left_out[j] = kind
        elif form in ("numbers", "mixed") and (reason := _why_no_feature(table, j, taken)):
            left_out[j] = reason
    features = [j for j in range(len(table.columns)) if j not in left_out]
    undecided = [j for j in undecided if j not in left_out and table.columns[j].kind == "numbers"]
    if form == "square":
        if undecided and len(features) == len(table) + 1 > 2:  # one column may number the rows
            numbers = set(filter(str.isdecimal, table.texts(undecided[0])))
            left_out |= {undecided[0]: "names"} if len(numbers) == len(table) else {}
        return left_out
    if not features and form != "labels":
        raise BadInput(
            f"no column is left to measure: {describe(table, left_out)}. For Hill numbers give "
            "--kernel identity or --species, and for text --kernel gower. Or give --columns, --sep"
        )
    counts = [j for j in undecided if COUNT.fullmatch(table.names[j])]
    if counts and counts == (undecided if form == "labels" else features):
        name = shown(table.names[counts[0]])
        raise BadInput(
            f"column {name} is named like a count, and there is no other kind of feature. Give "
            f"--weights {name} with --species COLUMN or --kernel identity if it says how common "
            f"each row is, or --keep {name} if it is a measurement"
        )
    if form != "labels":
        if 0 in undecided and len(features) > 1:
            _refuse_row_counter(table)
        for j in (j for j in undecided if table.columns[j].either is None):
            for row in (i for i, text in enumerate(table.texts(j)) if re.search(r"\d ?[/%]", text)):
                table.refuse(row, j, ". Give --keep if it is a ratio, with 5% for 0.05, or --drop")
    return left_out


def _why_no_feature(table: Table, place: int, taken: Reasons) -> str | None:
    column, name = table.columns[place], table.columns[place].name
    if _DATE.fullmatch(name):
        return "looks like a date"
    unnamed = place == 0 and not name and any(other.name for other in table.columns)
    identifier = unnamed or IDENTIFIER.fullmatch(name)
    if column.kind == "text":  # the first may name the rows, if nothing else does
        named = "names" in taken.values() or (table.index or "0")[0] != "0"
        first = not named and all(other.kind != "text" for other in table.columns[:place])
        reason = "names" if name.lower() in ("name", "species") else "looks like an ID"
        return reason if (first or identifier) and len(column.distinct[0]) == len(table) else None
    if identifier or LABEL.fullmatch(name):
        values = np.nan_to_num(column.numbers(table.decimal or ".").astype(float), posinf=0)
        if not (values % 1).any() or name.lower() in ("target", "label"):
            return "looks like an ID" if identifier else "looks like a label"
    return None


def _refuse_row_counter(table: Table) -> None:
    if len(table) >= 10 and (numbers := table.columns[0].plain) is not None:
        values, name = np.sort(numbers.astype(float)), shown(table.names[0])
        if values[0].is_integer() and (values[1:] == values[:-1] + 1).all():
            advice = f"Give --drop {name} if it is an ID, or --keep {name} if it is data"
            raise BadInput(f"column {name} counts the rows. {advice}")


def describe(table: Table, left_out: Reasons) -> str:
    by_reason: dict[str, list[str]] = {}
    for column, reason in sorted(left_out.items()):
        by_reason.setdefault(reason, []).append(table.names[column])
    return "; ".join(f"{listed(names)} ({reason})" for reason, names in by_reason.items())
