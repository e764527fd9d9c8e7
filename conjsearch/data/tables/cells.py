"""A column of cells, and numbers as people write them."""

import math
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from conjsearch.data.checks import Ambiguous, shown


def _spelling(fraction: str, group: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} \u00a0\u202f\u2009'’]\d{{3}})+)"
    size = rf"({whole}({fraction})?|(?=.\d){fraction})"
    return re.compile(rf"[-+−]?{size}([eE][-+−]?\d+)?(\s?/\s?{size}|\s?%)?|(?i:true|false)")


_BY_MARK = {".": _spelling(r"\.\d*", ","), ",": _spelling(r",\d+", ".")}
_EITHER = "|".join(pattern.pattern for pattern in _BY_MARK.values())
# A measurement, perhaps in a form that is not converted: $5, (5), <5, 5 kg, or a formula.
_MEASUREMENT = re.compile(rf"(\W|USD|EUR|GBP|CHF){{0,4}}({_EITHER})\W{{0,3}}[^\d\s]{{0,4}}|=.+")
MISSING = re.compile(r"(?i)|#?n/?a|<na>|nan|null|none|missing|nil|[-–—?.]+")
_VOID = re.compile(MISSING.pattern + r"|#.*[!?]|[-+]?inf(inity)?")
_GAPS = pa.array(["", "NA"], pa.large_string())


@lru_cache(4096)
def is_number(cell: Any) -> bool:
    return not isinstance(cell, str) or any(form.fullmatch(cell) for form in _BY_MARK.values())


@lru_cache(4096, typed=True)
def respelled(cell: Any, mark: str) -> str | None:
    """A number as Python writes it, or two with a slash between. None if the cell is no number."""
    if isinstance(cell, str):
        if not _BY_MARK[mark].fullmatch(cell):
            return None
        cell = re.sub(rf"[\s'’{'.,'.replace(mark, '')}]", "", cell).replace(",", ".")
    text = str(cell).lower().replace("−", "-").replace("%", "/100")
    return {"true": "1", "false": "0"}.get(text, text)


def to_float(cell: Any, mark: str) -> float:
    """NaN for a missing value, and infinite for anything else that is no number."""
    if (text := respelled(cell, mark)) is None:
        return math.nan if MISSING.fullmatch(cell) else math.inf
    top, _, bottom = text.partition("/")
    return float(top) / divisor if (divisor := float(bottom or 1)) else math.inf


@dataclass
class Column:
    name: str  # "" where the header has a gap
    cells: Any  # trimmed text in an Arrow array; or in a NumPy array, where numbers stay numbers
    categorical: bool = False

    def _cast(self, mark: str = ".") -> np.ndarray | None:
        """The values, if all are spelled as programs write them. This is the fast route."""
        if isinstance(cells := self.cells, np.ndarray):
            return None if cells.dtype == object else cells
        if mark == ",":
            cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
        try:
            return np.asarray(pc.if_else(pc.is_in(cells, _GAPS), None, cells).cast("float64"))
        except pa.ArrowInvalid:
            return None

    plain = cached_property(_cast)
    either = cached_property(lambda self: self._cast(",") if self.plain is None else self.plain)

    @cached_property
    def distinct(self) -> tuple[list[Any], np.ndarray]:
        """The different cells, and each row's place among them."""
        cells = self.cells if isinstance(self.cells, np.ndarray) else self.cells.to_pandas()
        codes, values = pd.factorize(cells, use_na_sentinel=False)
        return ["" if value != value else value for value in values.tolist()], codes

    @cached_property
    def kind(self) -> str:
        """Numbers, text or empty. It errs towards numbers, among which a bad cell is an error."""
        if not self.categorical and self.either is not None and np.isfinite(self.either[:9]).any():
            return "numbers"
        texts, counts = list(map(str, self.distinct[0])), np.bincount(self.distinct[1])
        numbers = counts[[bool(_MEASUREMENT.fullmatch(text)) for text in texts]].sum()
        filled = counts[[not _VOID.fullmatch(text) for text in texts]].sum()
        if numbers and numbers >= filled / 4 and not self.categorical:
            return "numbers"
        return "text" if any(texts) else "empty"

    def numbers(self, mark: str) -> np.ndarray:
        if (values := self.plain if mark == "." else self._cast(mark)) is not None:
            return values
        return np.array([to_float(cell, mark) for cell in self.distinct[0]])[self.distinct[1]]


def decimal_mark(columns: list[Column], separator: str | None) -> str:
    """The mark that the first telling cell proves. 1,234 alone proves nothing."""
    if separator in (None, ",", " ") and all(column.plain is not None for column in columns):
        return "."
    doubt = None
    for column in columns:
        texts = [cell for cell in column.distinct[0] if isinstance(cell, str)]
        # 1.234 beside 987 may group thousands, where 1.234 and 9.870 just have three decimals.
        may_group = separator == ";" or any(len(cell) <= 3 and cell.isdecimal() for cell in texts)
        for cell in filter(re.compile("[.,]").search, texts):
            marks = [mark for mark, pattern in _BY_MARK.items() if pattern.fullmatch(cell)]
            if len(marks) == 1:
                return marks[0]
            if marks and (may_group or "," in cell):
                doubt = cell
    if doubt:
        fault = "could have a decimal mark or a thousands separator, and no other cell settles it"
        raise Ambiguous(f"the cell {shown(doubt)} {fault}. Give --decimal . or --decimal ,")
    return "."
