"""Finding a row that sums up the others."""

import re

import numpy as np

_SUMMARY = re.compile(
    r"(?i)(.*[ _.(-])?((sub)?totals?|totale?|sum|summe|gesamt|mean|average|avg|median|overall)"
    r"([ _.:()-].*)?|st(d|d?\.? ?dev|andard .*)\.?|variance|(species )?richness"
)
# These are names too, so they count in the last row alone.
_SHORT = re.compile(r"(?i)(s\.?[de]\.?m?|cv|var|min(imum)?|max(imum)?|range|count|all):?")


def by_label(labels: list[list[str]]) -> int | None:
    """The first row that one of these columns of labels calls a summary."""
    found = []
    for texts in (texts for texts in labels if len(texts) > 2):
        rows = [i for i in (0, *range(len(texts))[-8:]) if _SUMMARY.fullmatch(texts[i])]
        rows += [len(texts) - 1] * bool(_SHORT.fullmatch(texts[-1]))
        found += [i for i in rows if texts.count(texts[i]) == 1 or "total" in texts[i].lower()]
    return min(found, default=None)


def by_value(values: np.ndarray, labels: list[list[str]]) -> int | None:
    """The last row or the first, if it is the others' sum, or has no label and their mean."""
    for row in (len(values) - 1, 0) if len(values) > 2 and values.size else ():
        own, others = np.nan_to_num(values[row, :256] * 1.0), np.delete(values[:, :256], row, 0)
        sums, given = np.nansum(others, axis=0, dtype=float), own != 0
        unlabelled = {not texts[row] for texts in labels if texts.count("") < len(texts) / 2}
        close = (given & np.isclose(own, [sums, sums / len(others)], 0.01, 0)).any()
        # Among a few small numbers, one can be the sum of the others by chance.
        telling = len(others) > 2 and np.count_nonzero(others) - given.sum() >= (4 if labels else 2)
        if close if unlabelled == {True} else telling and np.allclose(own, sums, 1e-6, 0):
            return row
    return None
