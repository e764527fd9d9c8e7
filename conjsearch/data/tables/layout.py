"""Finding the separator, the header and the first row of data in the top of a file."""

import contextlib
import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from typing import Any

import numpy as np

from conjsearch.data.checks import Ambiguous, shown
from conjsearch.data.tables.cells import MISSING, is_number, to_float
from proofs_check.errors import BadInput

Row = tuple[int, list[Any]]  # a line number and its cells

# What people write above a column of names.
HEADING = re.compile(
    r"(?i)#?(.*[ _.-](id|name|code)|id|name|label|class|group|category|type|kind|colou?r|species"
    r"|taxon|taxa|otu|asv|site|plot|station|sample|quadrat|transect|community|location)s?"
)


def split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The rows that hold anything, a rule of dashes apart."""
    lines = (line.strip().replace("\t", " ") for line in lines) if separator == " " else lines
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 1
    try:
        for cells in reader:
            if any(cell.strip(" :-" if separator == "|" else None) for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"line {line} cannot be read ({error}); look for a stray quote") from None


def find_separator(lines: list[str]) -> str:
    """The one that cuts most lines into equally many cells, and then gives most numbers."""
    readings = []
    for separator in "\t;|, ":
        rows: list[list[str]] = []
        with contextlib.suppress(BadInput):
            rows.extend(cells for _, cells in split(lines, separator))
        late = rows[(len(rows) - 1) // 2 :] or [[]]
        width = Counter(map(len, late)).most_common(1)[0][0]
        cells = [cell.strip() for row in late for cell in row[:50]]
        words = [cell for cell in cells if not is_number(cell)]
        # Text that has spaces in it is far more common than columns that spaces separate.
        in_text = separator == " " and (words == cells or re.search("[,;|]", "".join(words)))
        regular = sum(len(row) == width for row in rows) if width > 1 and not in_text else 0
        numbers = len(cells) - len(words) if regular or separator in "\t," else 0
        readings.append(((regular, numbers), separator, rows, late, cells))
    _, best, rows, late, cells = max(readings, key=lambda reading: reading[0])
    # Two columns with a comma between are the usual thing, unless something speaks against it.
    odd = len(set(map(len, rows))) > 1 or any(re.match(r"0\d", cell) for cell in cells)
    cut = [best.join(row) for row in rows if len(row) > 1 and is_number(best.join(row))]
    joined = best in ", " and all(is_number(best.join(row)) for row in late[1:] or late)
    if cut and joined and (best == " " or odd):
        raise Ambiguous(
            f"{shown(cut[0])} could be one number or several. Give --sep "
            f"{best.strip() or 'space'} for several columns, or --sep ';' for one"
        )
    return best


def find_header(rows: list[Row], header: bool | None, square: bool) -> tuple[int | None, int]:
    """Which of the first rows of a table is its header, if any, and where its data begins."""
    cells = np.array([*zip_longest(*(map(str, row) for _, row in rows), fillvalue="")], object).T
    cells = _each(str.strip, cells, object)
    numbers, late = _each(is_number, cells), slice(len(rows) // 2, len(rows) // 2 + 10)
    words = ~numbers[late] & ~_each(MISSING.fullmatch, cells[late])
    numeric = (2 * numbers[late].sum(axis=0) >= words.sum(axis=0)) | square
    has_numbers, filled = (numbers & numeric).any(axis=1), (cells != "").sum(axis=1)
    width = filled[late].max()
    remarks = (filled == 1) & (cells[:, 0] != "") & ~numbers[:, 0] & (width > 1)
    full = np.flatnonzero((2 * filled >= width) & ~remarks).tolist()
    if header is False:
        return None, min(full + np.flatnonzero(has_numbers).tolist())
    first = next((index for index in full if has_numbers[index]), full[0])
    # A line such as "Year,2024" can stand above the header.
    later = [i for i in full[1:4] if filled[i] > filled[:i].max() and has_numbers[i + 1 :].any()]
    above = [i for i in full if i < first] or [i for i in later if not has_numbers[i]]
    judged = not above or (above[0] < first and HEADING.fullmatch(cells[first, 0]))
    verdict = judged and _names_columns(cells[first:][:12], numeric, square and len(rows) - first)
    if above and not verdict:
        found = max(above, key=lambda i: (min(filled[i], width), rows[i][0] > rows[i - 1][0] + 1))
        return found, found + 1
    if verdict is None and not header:
        raise Ambiguous(
            f"line {rows[first][0]} reads {shown(', '.join(cells[first]))}. Give --header if it "
            "names the columns, or --no-header if it is data"
        )
    return (first, first + 1) if header or verdict else (None, int(has_numbers.argmax()))


def _each(function: Callable[[str], Any], cells: np.ndarray, kind: type = bool) -> np.ndarray:
    return np.fromiter(map(function, cells.flat), kind, cells.size).reshape(cells.shape)


def _names_columns(cells: np.ndarray, numeric: np.ndarray, matrix_rows: int) -> bool | None:
    """Whether the first row of these is a header, though no row above is. None if in doubt."""
    row, headed = cells[0], bool(HEADING.fullmatch(cells[0, 0]))
    words = (row != "") & ~_each(is_number, row)
    recurs, places = (cells[1:, words] == row[words]).any(), numeric & ~words & (row != "")
    if not places.any():
        return None if recurs or (len(row) == 1 and len(cells) > 1 and not headed) else True
    values = _each(lambda c: min(to_float(c, "."), to_float(c, ",")), cells[:, places], float)
    own, below = values[0], np.nan_to_num(values[1:], posinf=0)
    pointed = _each(re.compile("[.,/%]").search, cells[:, places])
    count, whole, steps = len(own), not pointed[0].any(), np.sign(np.diff(own))
    ordered, labelled = count > 1 and abs(steps.sum()) == count - 1, words.any()
    possible = len(set(own)) == count and len(cells) > 1 and not recurs and (whole or ordered)
    if possible and (headed or (row[0] == "" and "" not in cells[1:, 0])):
        return True
    if matrix_rows:
        return possible and whole and places[1:].all() and count not in (1, matrix_rows)
    if headed or not _each(MISSING.fullmatch, row[words & numeric]).all():
        return None
    if not possible or (count == 1 and not labelled):
        return False
    counting, contrast = (own == np.arange(count)).all(), whole and pointed[1:].mean() > 0.5
    if counting and count > 3 and whole and pointed[1:].all():
        return True  # as pandas writes an array
    far = len(below) > 1 and (np.abs(own - below[0]) > 3 * np.ptp(below, axis=0)).all()
    steady = ordered and (count > 5 or (count > 2 and np.allclose(np.diff(own, 2), 0)))
    series = steady and (counting or contrast or (np.sign(np.diff(below)) != steps).any())
    codes = count > 2 - whole and (labelled or (contrast and counting))
    return None if codes or series or (far and (whole or labelled or count > 2)) else False
