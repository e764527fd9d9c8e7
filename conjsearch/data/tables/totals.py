"""Finding a row that sums up the others."""

import re

import numpy as np

_SUMMARY = re.compile(
    r"(?i)(\w+\W{1,2}){0,2}((sub)?total[se]?|sum|summe|gesamt|mean|mittelwert|moyenne|average|avg"
    r"|median|overall|std|st(d?\.? ?dev|andard (dev|err)\w*)|variance|richness)([\W_]+\w+){0,3}\W*"
)
# These are names too, so they count in the last three rows alone.
_SHORT = re.compile(r"(?i)(s\.?[de]\.?m?|cv|var|min(imum)?|max(imum)?|range|count|all( \w+)?):?")


def by_label(labels: list[list[str]]) -> int | None:
    """The first row that one of these columns of labels calls a summary."""
    found = []
    for texts in (texts for texts in labels if len(texts) > 2):
        rows = [i for i in (0, *range(len(texts))[-8:]) if _SUMMARY.fullmatch(texts[i])]
        rows += [i for i in range(len(texts))[-3:] if _SHORT.fullmatch(texts[i])]
        found += [i for i in rows if texts.count(texts[i]) == 1 or texts[i].lower()[-5:] == "total"]
    return min(found, default=None)


def by_value(values: np.ndarray, labels: list[list[str]]) -> int | None:
    """The last row or the first, if it is the others' sum, or has no label and their mean."""
    for row in (len(values) - 1, 0) if len(values) > 2 and values.size else ():
        own, others = np.nan_to_num(values[row, :256] * 1.0), values[not row : row or None, :256]
        sums, given = np.nansum(others, axis=0, dtype=float), own != 0
        unlabelled = {not texts[row] for texts in labels if texts.count("") < len(texts) / 2}
        close = (given & np.isclose(own, [sums, sums / len(others)], 0.01, 0)).any()
        # Among a few small numbers, one can be the sum of the others by chance.
        telling = np.count_nonzero(others) - given.sum() > (4 if not row else 3 if labels else 1)
        is_sum = telling and len(others) > 2 and np.allclose(own, sums, 1e-6, 0)
        if close if unlabelled == {True} else is_sum:
            return row
    return None
