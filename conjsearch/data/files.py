"""Reading CSV, TSV, xlsx, Parquet and .npy files."""

import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from conjsearch.data.cells import as_cells, is_number
from conjsearch.data.checks import listed, shown
from conjsearch.data.layout import Row, find_header, find_separator, split
from conjsearch.data.names import as_names
from conjsearch.data.table import Table
from proofs_check.errors import BadInput

_HEAD = 200
_FORMATS = "CSV, TSV, Parquet, xlsx or .npy"
_UNREAD = {".xls", ".ods", ".npz", ".json", ".jsonl", ".pkl", ".pt", ".h5", ".gz", ".zip", ".mat"}
_QUOTES = "A cell with the separator in it, such as a decimal comma, needs quotes"
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class Dialect:
    """What the user has said about a file. None leaves it to be read from the file itself."""

    header: bool | None = None
    sep: str | None = None
    decimal: str | None = None
    sheet: str | None = None


def read(path: Path, dialect: Dialect) -> Table | np.ndarray:
    name, suffix = shown(str(path)), path.suffix.lower()
    if dialect.decimal not in (None, ".", ","):
        raise BadInput(f"the decimal mark must be . or , but is {shown(dialect.decimal)}")
    if suffix in _UNREAD:
        raise BadInput(f"cannot read {name}: save it as {_FORMATS}")
    try:
        path.stat()
        if suffix == ".npy":
            return np.asarray(np.lib.format.open_memmap(path, mode="r"))
        if suffix in (".parquet", ".pq"):
            table = Table.from_frame(pd.read_parquet(path))
        elif suffix in (".xlsx", ".xlsm"):
            table = _read_workbook(path, dialect)
        else:
            table = _read_text(path, dialect)
    except UnicodeDecodeError:
        raise BadInput(f"{name} is not UTF-8 text. Save it as CSV UTF-8, or as xlsx") from None
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from None
    except OSError as error:
        raise BadInput(f"cannot read {name}: {error.strerror or shown(str(error))}") from None
    except MemoryError:
        raise BadInput(
            f"{name} does not fit in memory. Save it as .npy, or take a sample"
        ) from None
    except Exception as error:
        if suffix not in (".npy", ".parquet", ".pq", ".xlsx", ".xlsm"):
            raise
        # Each library has many errors of its own for a damaged file.
        raise BadInput(f"{name} is not a readable {suffix} file: {shown(str(error))}") from error
    table.decimal = dialect.decimal
    return table


def _read_text(path: Path, dialect: Dialect) -> Table:
    with path.open(encoding="utf-8-sig", newline="") as file:
        head = list(islice(file, _HEAD))
        if any("\0" in line for line in head):
            raise BadInput(f"this is not UTF-8 text. Save it as {_FORMATS}")
        separator = _SEPARATOR_NAMES.get(dialect.sep or "", dialect.sep) or find_separator(head)
        if len(separator) != 1 or separator in '"\r\n':
            raise BadInput(f"--sep takes one character, tab or space; got {shown(dialect.sep)}")
        # numpy.savetxt writes its header as a comment.
        for index, line in enumerate(head):
            if not line.startswith("# "):
                break
            head[index] = line[2:]
        table = _assemble(split(chain(head, file), separator), dialect.header, separator)
    table.separator = separator
    return table


def _read_workbook(path: Path, dialect: Dialect) -> Table:
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and validation, which we do not read
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        name = dialect.sheet
        if name is None:
            numeric = [title for title, sheet in sheets.items() if _has_numbers(_rows_of(sheet))]
            name = next(iter(numeric or sheets)) if len(numeric) <= 1 else None
        if name not in sheets:
            raise BadInput(f"choose a sheet with --sheet: one of {listed(sheets)}")
        table = _assemble(_rows_of(sheets[name]), dialect.header)
    if len(sheets) > 1:
        table.notes.insert(0, f"Sheet used: {shown(name)}.")
    return table


def _rows_of(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs record them wrongly
    for line, values in enumerate(sheet.values, 1):
        cells = ["" if value is None else str(value) for value in values]
        if any(map(str.strip, cells)):
            yield line, cells


def _has_numbers(rows: Iterator[Row]) -> bool:
    return any(is_number(cell.strip()) for _, cells in islice(rows, _HEAD) for cell in cells)


def _extent(cells: list[str]) -> int:
    return max(index for index, cell in enumerate(cells, 1) if cell.strip())


def _have_row_names(rows: list[Row], width: int) -> bool:
    firsts = [cells[0].strip() for _, cells in rows]
    named = firsts == as_names(range(1, len(rows) + 1)) or not any(map(is_number, firsts))
    return named and len(set(firsts)) == len(rows) and all(_extent(c) == width for _, c in rows)


def _assemble(rows: Iterator[Row], header: bool | None, separator: str | None = None) -> Table:
    head = list(islice(rows, _HEAD))
    if not head:
        raise BadInput("the file is empty")
    found, start = find_header(head, header)
    if start == len(head):
        raise BadInput(f"there is no data below line {head[-1][0]}")
    usual = Counter(len(cells) for _, cells in head[start:]).most_common(1)[0][0]
    names = [""] * usual if found is None else [" ".join(c.split()) for c in head[found][1]]
    # With commas, a short header may also mean that a decimal comma split a column.
    short = separator not in (None, ",") and len(names) == usual - 1
    if short and _have_row_names(head[start:], usual):
        names.insert(0, "")  # R leaves out the heading of its row names
    width = max(len(names), usual) if separator else max(len(cells) for _, cells in head)
    unnamed = width - len(names)
    names += [""] * unnamed

    lines: list[int] = []
    batches = []
    body = chain(head[start:], rows)
    while batch := list(islice(body, max(1, 100_000 // width))):
        for line, cells in batch:
            if len(cells) > width and _extent(cells) > width:
                raise BadInput(
                    f"line {line} has {_extent(cells)} cells, and the table has {width} columns. "
                    f"{_QUOTES}"
                )
            lines.append(line)
        columns = zip_longest(names, *(cells[:width] for _, cells in batch), fillvalue="")
        batches.append([as_cells(column[1:]) for column in columns])
    merged = [pa.concat_arrays(parts) for parts in zip(*batches, strict=True)]
    blank = as_cells([""] * len(lines))
    kept = [j for j in range(width) if names[j] or not merged[j].equals(blank)]
    table = Table([names[j] for j in kept], [merged[j] for j in kept], lines)

    if found is not None and separator and kept[-1] >= len(names) - unnamed:
        raise BadInput(
            f"the header on line {head[found][0]} has {width - unnamed} cells, and the rows have "
            f"{width}. {_QUOTES}"
        )
    if skipped := [line for line, _ in head[: start if found is None else found]]:
        table.notes.append(f"Skipped as a title: line {listed(skipped)}.")
    if blanks := sorted(set(range(kept[-1])).difference(kept)):
        table.notes.append(f"Skipped as blank: column {listed([j + 1 for j in blanks])}.")
    if found is None:
        table.notes.append(f"No header: the data begins on line {lines[0]}.")
    return table
