"""Opening a DataFrame, an array, or a CSV, TSV, xlsx, Parquet or .npy file."""

import os
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from conjsearch.data.checks import Ambiguous, listed, shown
from conjsearch.data.tables import layout
from conjsearch.data.tables.cells import Column, is_number
from conjsearch.data.tables.table import FORMULA, Table, TableOptions, typed
from proofs_check.errors import BadInput

BINARY = (".npy", ".parquet", ".pq", ".xlsx", ".xlsm")
_FORMATS = "CSV, TSV, Parquet, xlsx or .npy"
_UNREAD = {".xls", ".ods", ".npz", ".json", ".jsonl", ".pkl", ".pt", ".h5", ".gz", ".zip", ".mat"}
_LINE = re.compile(r"(?:```.*?|\|[-:| ]+)?(?=[\r\n]|$)\r?\n?|([^\r\n]+\r?\n?)")  # Markdown is blank
_TOP = 60  # lines from which the layout is read
Rows = Iterator[tuple[int, list[Any]]]  # with their line numbers


def opened(data: Any, options: TableOptions) -> Any:
    """A Table, or the data as it is if it has no named columns."""
    if options.decimal not in (None, ".", ","):
        raise BadInput(f"the decimal mark must be . or , but is {shown(options.decimal)}")
    if isinstance(data, str | os.PathLike):
        path, _, sheet = str(data).rpartition("#")
        if not os.path.exists(data) and path.lower().endswith((".xlsx", ".xlsm")):
            data, options = path, options._replace(sheet=sheet)
        data = _read(Path(data), options)
    elif isinstance(data, pd.DataFrame | pd.Series | Mapping) or hasattr(data, "to_pandas"):
        data = Table.of(data.to_pandas() if hasattr(data, "to_pandas") else pd.DataFrame(data))
    if not isinstance(data, Table):
        if options.footer:
            raise BadInput("--footer applies to a table; slice an array instead")
        return data
    if not len(data):
        raise BadInput("the table is empty")
    data.decimal = options.decimal
    if not (footer := options.footer):
        return data
    if not isinstance(footer, int | np.integer) or not 0 < footer < len(data):
        raise BadInput(f"--footer must be from 0 to {len(data) - 1:,}; got {shown(footer)}")
    columns = [replace(column, cells=column.cells[:-footer]) for column in data.columns]
    data.notes.append(f"Left out: the last {footer:,} of the rows.")
    return replace(data, columns=columns, index=data.index and data.index[:-footer], whole=None)


def opened_beside(data: Any, options: TableOptions, square: bool = False) -> Any:
    """A second file, which may have been saved in another way. Options only settle its doubts."""
    own = TableOptions(decimal=options.decimal, square=square)
    try:
        return opened(data, own)
    except Ambiguous:
        return opened(data, own._replace(header=options.header, sep=options.sep))


def decoded(path: Path) -> str:
    from bs4.dammit import UnicodeDammit

    content = path.read_bytes() or b"\n"  # it logs a warning about an empty file
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise BadInput(f"this is not text, since it holds a zero byte. Save it as {_FORMATS}")
    return text


def _read(path: Path, options: TableOptions) -> Table | np.ndarray:
    if (suffix := path.suffix.lower()) in _UNREAD:
        raise BadInput(f"this kind of file is not read; save it as {_FORMATS}")
    if suffix not in BINARY:
        return _from_text(decoded(path), options)
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about xlsx styles
        try:
            if suffix == ".npy":
                return np.asarray(np.lib.format.open_memmap(path, mode="r"))
            return _from_book(file, options) if "x" in suffix else Table.of(pd.read_parquet(file))
        except (BadInput, MemoryError):
            raise
        except Exception as error:  # each library has many of its own for a damaged file
            raise BadInput(f"this is not a readable {suffix} file: {shown(str(error))}") from error


def _from_text(text: str, options: TableOptions) -> Table:
    lines = (match[1] or "\n" for match in _LINE.finditer(text))
    top = list(islice(lines, _TOP))
    comments = next((i for i, line in enumerate(top) if not re.match(r"[#%] |//", line)), 0)
    separator = options.sep or layout.find_separator(top[comments:])
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator, separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise BadInput(f"--sep takes one character, tab or space; got {shown(options.sep)}")
    if comments:  # the last is a header if it is as wide as the data, as numpy.savetxt writes it
        last = top[comments - 1][2:]
        widths = {len(cells) for _, cells in layout.split([last, top[comments]], separator)}
        top[:comments] = ["\n"] * (comments - 1) + [last if len(widths) == 1 else "\n"]
    return _assemble(layout.split(chain(top, lines), separator), options, separator)


def _from_book(file: Any, options: TableOptions) -> Table:
    from openpyxl import load_workbook

    stored, written = (load_workbook(file, read_only=True, data_only=v) for v in (True, False))
    for sheet in stored.worksheets + written.worksheets:
        sheet.reset_dimensions()  # some programs record them wrongly
    tops = {sheet.title: chain(*islice(sheet.values, 200)) for sheet in stored.worksheets}
    with_numbers = [title for title, top in tops.items() if any(map(is_number, map(typed, top)))]
    title, *others = [options.sheet] if options.sheet else with_numbers or list(tops)[:1]
    if others or title not in tops:
        raise BadInput(f"choose a sheet with --sheet, or as FILE#SHEET: {listed(list(tops))}")
    sheet_rows = list(written[title].rows)
    rows = [[typed(cell.value) for cell in row] for row in sheet_rows]
    formulas = [(c.row - 1, c.column - 1) for c in chain(*sheet_rows) if c.data_type == "f"]
    cells = list(stored[title].rows) if formulas else []
    # A program that does not calculate stores nothing for a formula, or 0 for every one.
    all_zero = len(formulas) > 1 and all(cells[i][j].value == 0 for i, j in formulas)
    for i, j in formulas:
        unstored = all_zero or (cells[i][j].value is None and cells[i][j].data_type == "n")
        rows[i][j] = FORMULA if unstored else typed(cells[i][j].value)
    width = max(map(len, rows), default=0)
    filled = ((i, _resized(row, width)) for i, row in enumerate(rows, 1) if set(row) - {""})
    table = _assemble(filled, options, None)
    if len(tops) > 1:
        table.notes.append(f"Sheet used: {shown(title)}.")
    return table


def _assemble(rows: Rows, options: TableOptions, separator: str | None) -> Table:
    """`separator` is None for a sheet, whose cells are typed."""
    if options.square:
        rows = ((line, cells) for line, cells in rows if not layout.is_remark(cells))
    if not (top := list(islice(rows, _TOP))):
        raise BadInput("the file is empty, or holds no table")
    names, start, notes = _heading(top, options, separator)
    width, rows, lines, batches = len(names), chain(top[start:], rows), [], []
    while batch := list(islice(rows, 1 + 100_000 // width)):  # Arrow holds text in less memory
        flat = []
        for line, cells in batch:
            if "".join(cells[width:]).strip():
                advice = "A cell with the separator in it, as in 1,5, needs quotes. Or give --sep"
                raise BadInput(f"line {line} has {len(cells)} cells in {width} columns. {advice}")
            lines.append(line)
            flat += _resized(cells, width)
        batches.append(pa.array(flat, "large_string") if separator else np.array(flat, object))
    grid = pc.utf8_trim_whitespace(pa.concat_arrays(batches)) if separator else np.hstack(batches)
    columns = [Column(n, grid.take(np.arange(j, len(grid), width))) for j, n in enumerate(names)]
    columns = [column for column in columns if column.name or column.kind != "empty"]
    return Table(columns, lines, separator=separator, notes=notes)


def _resized(cells: list[Any], width: int) -> list[Any]:
    return cells[:width] + [""] * (width - len(cells))


def _heading(
    top: Any, options: TableOptions, separator: str | None
) -> tuple[list[str], int, list[str]]:
    """The names of the columns, the first of the rows that is data, and notes on both."""
    rows = [[" ".join(str(cell).split()) for cell in cells] for _, cells in top]
    lines = [line for line, _ in top]
    start = layout.count_titles(rows, lines)
    notes = [f"Skipped as a title: line {listed(lines[:start])}."] if start else []
    line, first, below = lines[start], rows[start], rows[start + 1 :]
    width = mode(map(len, below or [first]))
    named = not options.mentioned().isdisjoint(c.lower() for c in first if not is_number(c))
    # R leaves out the heading of its row names. With commas, that could be a decimal comma.
    from_r = separator != "," and width == len(first) + 1 and any(row[-1] for row in below)
    names = ["", *first] if from_r else first
    header = options.header
    if header is None:
        header = named or layout.is_header([names, *below], options.square)
    if header is None:
        advice = "Give --header if it names the columns, or --no-header if it is data"
        raise Ambiguous(f"line {line} reads {shown(', '.join(first))}. {advice}")
    if not header:
        notes.append(f"No header: the data begins on line {line}.")
        return [""] * max(width, len(first)), start, notes
    if not below:
        raise BadInput(f"there is no data below line {line}")
    return names, start + 1, notes
