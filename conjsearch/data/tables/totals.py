"""Taking a table's numbers, and refusing a row that sums up the others."""

import re

import numpy as np

from conjsearch.data.checks import Ambiguous, shown
from conjsearch.data.tables.table import Table, TableOptions

_SUMMARY = re.compile(
    r"(?i)(\w+\W{1,2}){0,2}((sub)?total[se]?|sum|summe|gesamt|mean|mittelwert|moyenne|average|avg"
    r"|median|overall|std|st(d?\.? ?dev|andard (dev|err)\w*)|variance|richness)([\W_]+\w+){0,3}\W*"
    r"|(source|note|remark)s?:.*"
)
# These are names too, so they count in the last three rows alone.
_SHORT = re.compile(r"(?i)(s\.?[de]\.?m?|cv|var|min(imum)?|max(imum)?|range|count|all( \w+)?):?")


def numbers_without_totals(
    table: Table, columns: list[int], labels: list[int], options: TableOptions, advice: str
) -> np.ndarray:
    """Those columns side by side, once it is clear that no row is a summary of the others."""
    if options.footer is not None:
        return table.numbers(columns, options.missing, advice)
    texts = [table.texts(j) for j in labels if j == 0 or table.columns[j].kind == "text"]
    if table.index and table.index[-1] != str(len(table) - 1):
        texts.append(table.index)
    rows = [row for names in texts for row in by_label(names)]
    if not rows:
        values = table.numbers(columns, options.missing, advice)
        if not (rows := by_value(values, texts)):
            return values
    row = min(rows)
    label = next((f", {shown(names[row])}," for names in texts if names[row]), "")
    cut = f", or give --footer {len(table) - row} to leave out all from there on"
    raise Ambiguous(
        f"{table.place(row)}{label} looks like a summary of the other rows. Remove it"
        f"{cut if row and options.is_main else ''}. If every row is data, give --footer 0"
    )


def amounts(
    table: Table, columns: list[int], labels: list[int], options: TableOptions
) -> np.ndarray:
    """The same for weights or abundances."""
    advice = ", or give --missing zero if it means none, or --missing drop if it is unknown"
    options = options._replace(missing=options.missing.replace("keep", "error"))
    values = numbers_without_totals(table, columns, labels, options, advice)
    if (negative := values < 0).any():
        row, place = divmod(int(negative.argmax()), len(columns))
        table.refuse(row, columns[place], ", but weights and abundances cannot be negative")
    return values


def by_label(names: list[str]) -> list[int]:
    """The first row and those near the end, if named like a summary and unlike any other row."""
    rows = range(len(names)) if len(names) > 2 else ()
    found = [row for row in (*rows[:1], *rows[-8:]) if _SUMMARY.fullmatch(names[row])]
    found += [row for row in rows[-3:] if _SHORT.fullmatch(names[row])]
    return [row for row in found if names.count(names[row]) == 1 or "total" in names[row].lower()]


def by_value(values: np.ndarray, labels: list[list[str]]) -> list[int]:
    """The first row and the last three, if they hold the sum or the mean of the rest."""
    values, found = np.nan_to_num(values[:, :256].astype(float)), []
    for row in (0, *range(len(values))[2:][-3:]) if len(values) > 2 else ():
        own, rest = values[row], values[:row] if row else values[1:]
        sums, means = rest.sum(axis=0), rest.mean(axis=0)
        is_sum = np.isclose(own, sums, 1e-6, 0)
        is_mean = abs(own - means) <= np.minimum(abs(means), np.ptp(rest, axis=0)) / 100
        is_rounded = (own == means.round(1)).all()
        # Among a few small numbers, a row can be the sum or the mean of others by chance.
        additions = np.count_nonzero(rest) - np.count_nonzero(own)
        total = is_sum.all() and len(rest) > 2 and additions > (3 if labels or not row else 1)
        fractions = np.count_nonzero(own % 1) if labels and len(rest) > 2 else 0
        average = (fractions > 1 and is_mean.all()) or (fractions > 3 and is_rounded)
        unlabelled = {not names[row] for names in labels if names.count("") <= 3} == {True}
        if total or average or (unlabelled and own[is_sum | is_mean].any()):
            found.append(row)
    return found
