"""Reading a square rational matrix whose rows are written out: in JSON, in brackets, or bare."""

import json
import re
import reprlib
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

from proofs_check.errors import BadInput

MAX_BYTES = 16 << 20
MAX_SIZE = 300

_DECIMAL = r"(?:\d{1,1000}(?:\.\d{0,1000})?|\.\d{1,1000})(?:[eE][-+]?\d{1,3})?"
_NUMBER = re.compile(rf"([-+]?{_DECIMAL})(?:/({_DECIMAL}))?")
_COMMENT = re.compile(r"(?m)^ ?(#(?![A-Z]+[/!?])|%|//|```).*")  # a spreadsheet's #N/A is an entry
_OPENS_WITH_BRACKET = re.compile(r"\s*(\w+\s*=\s*)?([\w.]+\()?\s*(?=[\[{])")
_INNER_BRACKETS = re.compile(r"[\[{]([^\[\]{}]*)[\]}]")


def read_matrix(path: Path) -> list[list[Fraction]]:
    try:
        require_small(path)
        with path.open(encoding="utf-8-sig") as file:
            return from_text(file.read(MAX_BYTES))
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except (BadInput, UnicodeDecodeError) as error:
        hint = "`conjsearch prove` also reads tables with labels, and other encodings than UTF-8"
        raise BadInput(f"{path}: {error}. {hint}") from None


def require_small(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise BadInput(f"a matrix file may hold at most {MAX_BYTES >> 20} MiB")


def is_notation(text: str) -> bool:
    """Whether the rows are in brackets, or on one line with semicolons between: not a table."""
    text = _COMMENT.sub("", text).strip()
    return bool(_OPENS_WITH_BRACKET.match(text) or re.fullmatch(r"[^\r\n;]*;[^\r\n]*", text))


def from_text(text: str) -> list[list[Fraction]]:
    text = re.sub(r"[^\S\t\n]+", " ", re.sub(r"\r\n?", "\n", text)).replace("−", "-")
    text = re.sub(r" ?/ ?", "/", _COMMENT.sub("", text))
    opening = _OPENS_WITH_BRACKET.match(text)
    try:
        rows = _json_rows(json.loads(text, parse_float=str, parse_int=str)) if opening else None
    except json.JSONDecodeError as error:
        if re.match(r'\s*{\s*"', text):
            raise BadInput(f"this is not valid JSON: {error}") from None
        rows = None
    except RecursionError:
        raise BadInput("the brackets are nested too deeply for a matrix") from None
    rows = rows or _bracketed_rows(text[opening.end() :] if opening else f"[{text}]")
    return square(rows, [f"row {number}" for number in range(1, len(rows) + 1)])


def _json_rows(value: Any) -> list[list[str]]:
    if isinstance(value, dict):
        tables = [key for key, item in value.items() if _is_table(item)]
        if len(tables) > 1:
            raise BadInput(f"it must hold one matrix, but has {reprlib.repr(tables)}; keep one")
        if tables:
            value = value[tables[0]]
    if not _is_table(value):
        raise BadInput('a JSON matrix is a list of rows, such as [[1, "1/2"], ["1/2", 1]]')
    rows = _items(value)
    if all(isinstance(row, dict) for row in rows):
        # An object's keys have no order, so they must say which entry is which.
        labels = list(value if isinstance(value, dict) else rows[0])
        rows = [
            [row.get(label) for label in labels] if len(row) == len(labels) else [] for row in rows
        ]
    return [[str(cell).strip() for cell in _items(row)] for row in rows]


def _items(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else value


def _is_table(value: Any) -> bool:
    if not (isinstance(value, list | dict) and value):
        return False
    return all(isinstance(row, list | dict) for row in _items(value))


def _bracketed_rows(text: str) -> list[list[str]]:
    """Rows as Python, NumPy, Mathematica or MATLAB print them."""
    if stray := re.search(r"[^\s\[\]{}(),;]+", _INNER_BRACKETS.sub("", text)):
        raise BadInput(f"found {reprlib.repr(stray[0])} outside the rows; write out every entry")
    rows = _INNER_BRACKETS.findall(text)
    if len(rows) == 1:
        rows = re.split(r"[;\n]", rows[0])
    return [re.findall(r"[^\s,'\"]+", row) for row in rows if row.strip()]


def square(rows: Sequence[Sequence[str]], places: Sequence[str]) -> list[list[Fraction]]:
    """Every entry at its exact written value: 0.1 is 1/10. `places` name the rows in messages."""
    if not rows:
        raise BadInput("it holds no numbers; write one row to a line, such as 1, 1/2")
    if len(rows) > MAX_SIZE:
        raise BadInput(f"a matrix may have at most {MAX_SIZE} rows, but this has {len(rows)}")
    matrix = [[_number(x, place) for x in row] for row, place in zip(rows, places, strict=True)]
    for row, place in zip(rows, places, strict=True):
        if len(row) != len(rows):
            raise BadInput(
                f"the matrix must be square, but it has {len(rows)} rows of numbers and {place} "
                f"has {len(row)} entries; give both triangles, and no totals or other columns"
            )
    return matrix


def _number(cell: str, place: str) -> Fraction:
    if (match := _NUMBER.fullmatch(cell)) and (divisor := Fraction(match[2] or 1)):
        return Fraction(match[1]) / divisor
    raise BadInput(
        f"{place}: an entry must be a rational number such as 1, 0.25, 1e-3 or 1/3 "
        f"(up to 1,000 digits, and 3 in the exponent), but found {reprlib.repr(cell)}"
    )
