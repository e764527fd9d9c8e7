"""Finding the separator and the header in the top of a file."""

import contextlib
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest

import numpy as np

from conjsearch.data.checks import Ambiguous, shown
from conjsearch.data.tables.cells import MISSING, is_number, to_float
from proofs_check.errors import BadInput

# What people write above a column of names.
HEADING = re.compile(
    r"(?i)#?(.*[ _.-](id|name|code)|id|name|label|class|group|category|type|kind|colou?r|species"
    r"|taxon|taxa|otu|asv|site|plot|station|sample|quadrat|transect|community|location)s?"
)


def split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and the cells of each row that holds anything."""
    lines = (line.strip().replace("\t", " ") for line in lines) if separator == " " else lines
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"line {line} cannot be read ({error}); look for a stray quote") from None


def find_separator(lines: list[str]) -> str:
    """The one that cuts most lines into equally many cells, and then gives most numbers."""
    rows: dict[str, list[list[str]]] = {separator: [] for separator in "\t;|, "}
    for separator in rows:
        with contextlib.suppress(BadInput):  # a quote can be stray under the wrong separator
            rows[separator].extend(cells for _, cells in split(lines, separator))

    def fit(separator: str) -> tuple[int, int]:
        body = rows[separator][(len(rows[separator]) - 1) // 2 :]  # the top may be titles
        cells = [cell.strip() for row in body for cell in row[:50]]
        words = [cell for cell in cells if not is_number(cell)]
        spaces_in_text = separator == " " and (words == cells or re.search("[,;|]", "".join(words)))
        if spaces_in_text or all(len(row) == 1 for row in body):
            return 0, 0
        widths = Counter(len(row) for row in rows[separator] if len(row) > 1)
        return max(widths.values()), len(cells) - len(words)

    best = max(rows, key=fit)
    uncut = [best.join(row) for row in rows[best] if len(row) > 1]
    if best in ", " and uncut and all(map(is_number, uncut)):
        ragged = len(uncut) < len(rows[best])
        if best == " " or ragged or any(re.search(r",0\d|^-0,", line) for line in uncut):
            advice = f"Give --sep {best.strip() or 'space'} for several, or --sep ';' for one"
            raise Ambiguous(f"{shown(uncut[0])} could be one number or several columns. {advice}")
    return best


def is_remark(row: list[str]) -> bool:
    return bool(row[0]) and not is_number(row[0]) and not any(row[1:])


def count_titles(rows: list[list[str]], lines: list[int]) -> int:
    """Titles are lone cells of text, or whatever is above a wider row of words over numbers."""
    filled = [np.count_nonzero(row[1:]) for row in rows]
    for place in reversed(range(1, len(rows) - 1)[:10]):
        set_apart = place == 1 and lines[1] > lines[0] + 1 and not any(map(is_number, rows[0]))
        wider = filled[place] > max(filled[:place]) or (set_apart and filled[1] == filled[0])
        worded = not any(is_number(c) or MISSING.fullmatch(c) for c in rows[place] if c)
        if wider and worded and any(map(is_number, rows[place + 1])):
            return place
    return next((place for place, row in enumerate(rows) if not is_remark(row)), 0)


def is_header(rows: list[list[str]], square: bool) -> bool | None:
    """Whether the first of these rows names the columns. None if it could be names or data."""
    columns = list(zip_longest(*rows, fillvalue=""))
    worded = [cells for cells in columns if cells[0] and not is_number(cells[0])]
    numeric = [cells for cells in columns if is_number(cells[0])]
    recurs = any(word in below for word, *below in worded)
    corner, *labels = columns[0]
    indexed = all(labels) and ("".join(rows[0]).isdecimal() or not any(map(is_number, labels)))
    headed = HEADING.fullmatch(corner) if corner else indexed
    if not numeric:
        list_of_words = len(columns) == 1 and not headed and not any(map(is_number, labels))
        return None if recurs or list_of_words else True
    could_be_names = len({cells[0] for cells in numeric}) == len(numeric) and len(rows) > 1
    if headed and could_be_names:
        return True
    headings = [cells for cells in worded if not MISSING.fullmatch(cells[0])]
    if not square and (headed or any(map(is_number, chain(*headings)))):
        return None
    if recurs or not could_be_names:
        return False
    values = [[min(to_float(c, "."), to_float(c, ",")) for c in cells] for cells in numeric[:50]]
    return _numbers_as_header(np.nan_to_num(values, posinf=0).T, bool(worded), square)


def _numbers_as_header(rows: np.ndarray, labelled: bool, square: bool) -> bool | None:
    """None if a first row of different numbers looks like codes, years or wavelengths."""
    first, below = rows[0], rows[1:]
    whole = [not (row % 1).any() for row in rows]
    rising = [bool((np.diff(row) > 0).all()) for row in rows]
    if square:  # similarities do not rise from the diagonal, and distances are symmetric
        return len(first) > 1 and whole[0] and rising[0] and not np.array_equal(first, rows[:50, 0])
    numbering = len(first) > 1 and (first == np.arange(len(first))).all() and not all(whole)
    if numbering and len(first) > 2 and not any(whole[1:]):  # as pandas writes an array
        return True
    even_steps = np.allclose(np.diff(first, 2), 0)
    series = rising[0] and not all(rising) and (even_steps or labelled or len(first) > 5)
    far_off = len(below) > 1 and (abs(first - below[0]) > 3 * np.ptp(below, axis=0)).all()
    signs = [
        labelled and whole[0],  # oak,1,5,3
        len(first) > 2 and series,  # 400,500,600
        numbering,  # 0,1 above decimals
        len(first) > 1 and far_off and (whole[0] or labelled),  # 2019,2020
    ]
    return None if any(signs) else False
