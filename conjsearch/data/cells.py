"""Numbers as people write them in cells."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conjsearch.data.checks import shown
from proofs_check.errors import BadInput

Cells = Any  # a pyarrow array of trimmed strings

_SPACES = " \u00a0\u202f\u2009'’"


def _number(mark: str, group: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}{_SPACES}][0-9]{{3}})+)"
    return rf"[-+−]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+−]?[0-9]+)?"


_BY_MARK = {".": _number(".", ","), ",": _number(",", ".")}
_EITHER = f"(?:{_BY_MARK['.']}|{_BY_MARK[',']})"
_TRUTH = "(?i:true|false)"
_MISSING = r"(?i:|n/?a|nan|null|none|missing|nil|[-–—?.]+|#.*[!?]|#n/a|[-+]?inf(?:inity)?)"
# A measurement in a form that we do not convert: $5, 5%, (5), <5, 5 kg.
_DECORATED = rf"(?:[^\pL\pN]|USD|EUR|GBP|CHF){{0,4}}{_EITHER}[^\pL\pN]{{0,3}}[\pL/²³]{{0,4}}"
_ONE_NUMBER = re.compile(f"{_EITHER}(?<!,)|{_TRUTH}")


def is_number(cell: str) -> bool:
    return _ONE_NUMBER.fullmatch(cell) is not None


def as_cells(texts: Iterable[str]) -> Cells:
    return pc.utf8_trim_whitespace(pa.array(texts, pa.large_string()))


def _matching(cells: Cells, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def _plain(cells: Cells) -> np.ndarray | None:
    try:
        return np.asarray(pc.cast(cells, pa.float64()))
    except pa.ArrowInvalid:
        return None


def holds_numbers(cells: Cells) -> bool:
    """Whether a column is meant as numbers. It errs towards yes, where a bad cell is an error."""
    if (values := _plain(cells)) is not None:
        return bool(np.isfinite(values).any())
    numbers = _matching(cells, f"{_DECORATED}|{_TRUTH}").sum()
    return bool(numbers and 4 * numbers >= len(cells) - _matching(cells, _MISSING).sum())


def to_numbers(cells: Cells, mark: str) -> np.ndarray:
    """NaN for each cell that is not a number with this decimal mark."""
    if mark == "." and (values := _plain(cells)) is not None:
        return values
    valid = _matching(cells, _BY_MARK[mark])
    digits = pc.replace_substring_regex(cells, f"[{_SPACES}{',' if mark == '.' else '.'}]", "")
    digits = pc.replace_substring(pc.replace_substring(digits, mark, "."), "−", "-")
    values = np.array(pc.cast(pc.if_else(valid, digits, "nan"), pa.float64()))
    values[_matching(cells, "(?i:true)")] = 1
    values[_matching(cells, "(?i:false)")] = 0
    return values


def _mixes_whole_and_pointed(cells: Cells) -> bool:
    """As 987 and 1.234 do, where 1.234 and 9.870 are just numbers with three decimals."""
    return bool(_matching(cells, r"-?\d{1,3}").any() and _matching(cells, r".*\..*").any())


def decimal_mark(columns: list[Cells], separator: str | None) -> str:
    """The mark that the cells themselves prove. 1,234 alone proves nothing."""
    if not any(pc.any(pc.match_substring(cells, ",")).as_py() for cells in columns):
        # With commas or spaces between cells, a point does not group thousands.
        proof = r"[-+]?(?:0?\.\d+|\d+\.(?:\d\d?|\d{4,}))"
        if separator not in (";", "\t") or any(_matching(c[:100], proof).any() for c in columns):
            return "."
        if separator == "\t" and not any(map(_mixes_whole_and_pointed, columns)):
            return "."
    points = commas = 0
    doubtful = []
    for cells in columns:
        point, comma = (_matching(cells, _BY_MARK[mark]) for mark in ".,")
        points += np.sum(point & ~comma)
        commas += np.sum(comma & ~point)
        marked = np.flatnonzero(point & comma & _matching(cells, ".*[.,].*"))
        doubtful += [cells[int(row)].as_py() for row in marked[:1]]
    if doubtful and not points and not commas:
        raise BadInput(
            f"the cell {shown(doubtful[0])} could have a decimal mark or a thousands separator, "
            "and no other cell settles it. Give --decimal . or --decimal ,"
        )
    return "," if commas > points else "."
