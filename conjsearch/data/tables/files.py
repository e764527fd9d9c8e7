"""Reading CSV, TSV, xlsx, Parquet and .npy files."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from conjsearch.data.checks import listed, shown
from conjsearch.data.tables.cells import Column, is_number
from conjsearch.data.tables.layout import Row, find_header, find_separator, split
from conjsearch.data.tables.table import Table, typed
from proofs_check.errors import BadInput

BINARY = (".npy", ".parquet", ".pq", ".xlsx", ".xlsm")
_FORMATS = "CSV, TSV, Parquet, xlsx or .npy"
_UNREAD = {".xls", ".ods", ".npz", ".json", ".jsonl", ".pkl", ".pt", ".h5", ".gz", ".zip", ".mat"}
_LINE = re.compile(r"(?:```[^\r\n]*)?([^\r\n]*(?:\r\n?|\n|$))")  # without a Markdown fence
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


class Dialect(NamedTuple):
    """What the user has said about a file. None leaves it to be read from the file itself."""

    header: bool | None = None
    sep: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    footer: int | None = None
    square: bool = False  # it holds a matrix over its rows


def decoded(path: Path) -> str:
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise BadInput(f"this is not text, since it holds a zero byte. Save it as {_FORMATS}")
    return text


def read(path: Path, dialect: Dialect) -> Table | np.ndarray:
    if (suffix := path.suffix.lower()) in _UNREAD:
        raise BadInput(f"this kind of file is not read; save it as {_FORMATS}")
    if suffix not in BINARY:
        return _from_text(decoded(path), dialect)
    with path.open("rb") as file:
        try:
            if suffix == ".npy":
                return np.asarray(np.lib.format.open_memmap(path, mode="r"))
            return _from_book(file, dialect) if "x" in suffix else Table.of(pd.read_parquet(file))
        except (BadInput, MemoryError):
            raise
        except Exception as error:  # each library has many of its own for a damaged file
            raise BadInput(f"this is not a readable {suffix} file: {shown(str(error))}") from error


def _from_text(text: str, dialect: Dialect) -> Table:
    lines = (line[1] for line in _LINE.finditer(text))
    head = list(islice(lines, 60))
    # Of the comments at the top only the last can be a header, as numpy.savetxt writes it.
    top = next((i for i, line in enumerate(head) if not re.match(r"[#%] |//", line)), 0)
    separator = _SEPARATOR_NAMES.get(dialect.sep or "", dialect.sep) or find_separator(head[top:])
    if len(separator) != 1 or separator in '"\r\n':
        raise BadInput(f"--sep takes one character, tab or space; got {shown(dialect.sep)}")
    head[:top] = ["\n"] * (top - 1) + [line[2:] for line in head[:top][-1:]]
    if top and len({len(cells) for _, cells in islice(split(head, separator), 2)}) > 1:
        head[top - 1] = "\n"
    return _assemble(split(chain(head, lines), separator), dialect, separator)


def _from_book(file: Any, dialect: Dialect) -> Table:
    from openpyxl import load_workbook

    def rows_of(title: str, stored: bool = False) -> Iterator[Row]:
        sheet = (load_workbook(file, read_only=True, data_only=True) if stored else book)[title]
        sheet.reset_dimensions()  # some programs record them wrongly
        return enumerate(map(list, sheet.rows), 1)

    def has_numbers(title: str) -> bool:
        return any(is_number(typed(c.value)) for _, row in islice(rows_of(title), 200) for c in row)

    with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        book = load_workbook(file, read_only=True)
        titles = [sheet.title for sheet in book.worksheets]
        fitting = [dialect.sheet] if dialect.sheet else [*filter(has_numbers, titles)] or titles[:1]
        if len(fitting) > 1 or fitting[0] not in titles:
            raise BadInput(f"choose a sheet with --sheet, or as FILE#SHEET: {listed(titles)}")
        rows = list(rows_of(fitting[0]))
        formulas = [(i - 1, j) for i, row in rows for j, c in enumerate(row) if c.data_type == "f"]
        stored = list(rows_of(fitting[0], stored=True)) if formulas else rows
    values = [(line, [typed(cell.value) for cell in row]) for line, row in stored]
    # A program that does not calculate stores nothing for a formula, or 0 for every one.
    zeros = len(formulas) > 1 and all(values[i][1][j] == 0 for i, j in formulas)
    for i, j in formulas:
        if zeros or (values[i][1][j] == "" and stored[i][1][j].data_type == "n"):
            values[i][1][j] = "=..."
    table = _assemble((row for row in values if set(row[1]) - {""}), dialect, None)
    table.notes += [f"Sheet used: {shown(fitting[0])}."] * (len(titles) > 1)
    return table


def _assemble(rows: Iterator[Row], dialect: Dialect, separator: str | None) -> Table:
    if not (head := list(islice(rows, 60 if separator else None))):
        raise BadInput("the file is empty")
    found, start = find_header(head[:60], dialect.header, dialect.square)
    if start == len(head):
        raise BadInput(f"there is no data below line {head[-1][0]}")
    lengths = Counter(len(cells) for _, cells in head[start:])
    width = lengths.most_common(1)[0][0] if separator else max(lengths)
    names = [""] * width if found is None else [" ".join(str(c).split()) for c in head[found][1]]
    # R leaves out the heading of its row names, but not with commas.
    if separator not in (None, ",") and len(names) == width - 1 and head[-1][1][-1].strip():
        firsts = [cells[0] for _, cells in head[start:]]
        names[:0] = [""] * all(f == str(i) or not is_number(f) for i, f in enumerate(firsts, 1))
    names += [""] * (0 if separator else width - len(names))
    width, lines, batches, body = len(names), [], [], chain(head[start:], rows)
    while batch := list(islice(body, 1 + 100_000 // width)):
        for line, cells in (row for row in batch if "".join(row[1][width:]).strip()):
            raise BadInput(
                f"line {line} has {len(cells)} cells, and the table has {width} columns. A cell "
                "with the separator in it, such as a decimal comma, needs quotes. Or give --sep"
            )
        lines += [line for line, _ in batch]
        flat = [*chain(*((cells + [""] * (width - len(cells)))[:width] for _, cells in batch))]
        batches.append(pa.array(flat, "large_string") if separator else np.array(flat, object))
    grid = pc.utf8_trim_whitespace(pa.concat_arrays(batches)) if separator else np.hstack(batches)
    columns = [Column(n, grid.take(np.arange(j, len(grid), width))) for j, n in enumerate(names)]
    table = Table([c for c in columns if c.name or c.kind != "empty"], lines, separator=separator)
    skipped = [line for line, _ in head[: start if found is None else found]]
    table.notes += [f"Skipped as a title: line {listed(skipped)}."] * bool(skipped)
    table.notes += [f"No header: the data begins on line {lines[0]}."] * (found is None)
    return table
