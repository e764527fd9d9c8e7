"""Finding the separator, the header and the first row of data in the top of a file."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from conjsearch.data.cells import is_number
from conjsearch.data.checks import shown
from proofs_check.errors import BadInput

Row = tuple[int, list[str]]  # a line number and its cells

_SEPARATORS = ("\t", ";", "|", ",", " ")
_SAY_WHICH = "Give --header if it names the columns, or --no-header if it is data"


def split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The rows that hold anything."""
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadInput(
            f"line {line} cannot be read ({error}); look for an unclosed quote"
        ) from None


def find_separator(lines: list[str]) -> str:
    """The one that best cuts the lines into equal runs of numbers."""

    def merit(separator: str) -> tuple[float, bool]:
        try:
            rows = [cells for _, cells in split(lines, separator)]
        except BadInput:
            return 0, False
        rows = rows[len(rows) // 2 :]
        width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 1
        regular = [cells for cells in rows if len(cells) == width]
        numbers = sum(is_number(cell.strip()) for cells in regular for cell in cells[:100])
        share = numbers / min(width, 100) / max(1, len(rows))
        # Text that has spaces in it is far more common than columns that spaces separate.
        return share * (0.7 if separator == " " else 1), width > 1 and separator != " "

    best = max(_SEPARATORS, key=merit)
    rows = [cells for _, cells in split(lines, best)]
    pairs = [cells for cells in rows if len(cells) > 1]
    ambiguous = best == "," and pairs and len(pairs) < len(rows)
    if ambiguous and all(re.fullmatch(r"[-+]?[\d.]+,\d+", ",".join(cells)) for cells in pairs):
        raise BadInput(
            f"{shown(','.join(pairs[0]))} could be two numbers, or one with a decimal comma. "
            "Give --sep , for two columns, or --sep ';' for one"
        )
    return best


def find_header(rows: list[Row], header: bool | None) -> tuple[int | None, int]:
    """Which of the first rows of a table is its header, if any, and where its data begins."""
    cells = [[cell.strip() for cell in row] for _, row in rows]
    filled = [sum(map(bool, row)) for row in cells]
    width = max(filled[len(rows) // 2 :])
    late = cells[len(rows) // 2 :][:20]
    numbers = Counter(j for row in late for j, cell in enumerate(row) if is_number(cell))
    numeric = [j for j, count in numbers.items() if 2 * count >= len(late)]

    def numbers_in(index: int) -> list[bool]:
        row = cells[index]
        return [is_number(row[j]) for j in numeric if j < len(row) and row[j]]

    def is_title(index: int) -> bool:
        if filled[index] == 1 and cells[index][0]:
            return width > 1 and not is_number(cells[index][0])
        return 2 * filled[index] < width

    full = [index for index in range(len(rows)) if not is_title(index)]
    first = next((index for index in full if any(numbers_in(index))), None)
    if first is None:
        return (None, full[0]) if header is False else (full[0], full[0] + 1)
    above = [index for index in full if index < first]
    if header is False:
        return None, next(index for index in range(len(rows)) if index in full or numbers_in(index))
    if above:
        found = above[-1] if width == 1 else max(above, key=lambda index: min(filled[index], width))
        return found, found + 1
    # A line such as "Year,2024" can stand above the header.
    for index in full[1:4]:
        if filled[index] > max(filled[:index]) and numbers_in(index) and not any(numbers_in(index)):
            return index, index + 1
    if header or _is_numeric_header(rows[first][0], cells[first], cells[first + 1 :], numeric):
        return first, first + 1
    return None, next(index for index in range(first + 1) if any(numbers_in(index)))


def _is_numeric_header(
    line: int, row: list[str], below: list[list[str]], numeric: list[int]
) -> bool:
    """Whether a first row with numbers in it names the columns. Refuses to guess."""
    own = [row[j] for j in sorted(numeric) if j < len(row) and row[j]]
    if words := [cell for cell in own if not is_number(cell)]:
        raise BadInput(f"line {line} has {shown(words[0])} among numbers. {_SAY_WHICH}")
    if not all(cell.isdecimal() for cell in own) or len(set(own)) < len(own):
        return False
    values = list(map(int, own))
    if not row[0] and all(other[0] for other in below):
        return True
    counting = len(values) > 1 and values == list(range(len(values)))
    if counting and any(re.search("[.,]", cell) for other in below for cell in other):
        return True
    years = len(values) > 1 and all(1800 < a < b < 2200 for a, b in pairwise(values))
    if years or (counting and len(values) > 2):
        raise BadInput(f"line {line} reads {shown(', '.join(row))}. {_SAY_WHICH}")
    return False
