"""What any kind of certificate may be made of: a cell of the grid, and arrays of rationals."""

import re
import reprlib
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from proofs_check.errors import BadInput
from proofs_check.exact.values import Exact, each
from proofs_check.language import Cell, Statement

MAX_DIGITS = 4000  # in a numerator, in a denominator, and as a decimal exponent
MAX_WITNESS_DIGITS = 20_000_000  # in all the entries, with exponents written out
_MOST_PRINTED = 3000  # characters of one array

_NUMBER = re.compile(
    r"[-+]?(?:(?P<top>\d+)/(?P<bottom>\d+)"
    r"|(?P<decimal>\d+(?:\.\d*)?|\.\d+)(?:e(?P<shift>[-+]?\d{1,18}))?)",
    re.ASCII | re.IGNORECASE,
)
show = reprlib.Repr().repr  # a value from the file, cut short for a message


def read_cell(statement: Statement, parameters: Mapping[str, Any]) -> Cell:
    for name, x in parameters.items():
        if type(x) not in (str, int, Decimal):
            raise BadInput(f'parameter {show(name)} must be a string like "2/5", not {show(x)}')
    return statement.find_cell(parameters)


def write_array(exact: Exact, write: Any = str) -> Any:
    if exact.im is None:
        return each(write, exact.re).tolist()
    return {"re": each(write, exact.re).tolist(), "im": each(write, exact.im).tolist()}


class ArrayReader:
    """Reads the arrays of one certificate, within one allowance of digits."""

    digits = 0

    def array(self, where: str, data: Any, shape: tuple[int, ...]) -> Exact:
        if not isinstance(data, Mapping):
            return Exact(self._part(where, data, shape))
        if data.keys() != {"re", "im"}:
            raise BadInput(f"{where} must have the keys re and im, not {show([*data])}")
        return Exact(*(self._part(f"{where}.{k}", data[k], shape) for k in ("re", "im")))

    def _part(self, where: str, data: Any, shape: tuple[int, ...]) -> np.ndarray:
        entries = [(where, data)]
        for length in shape:
            for place, row in entries:
                if not isinstance(row, list) or len(row) != length:
                    rule = f"{where} has shape {shape}, so {place} must be a list of {length}"
                    found = f"of {len(row)}" if isinstance(row, list) else show(row)
                    raise BadInput(f"{rule}, not {found}")
            entries = [(f"{place}[{k}]", x) for place, row in entries for k, x in enumerate(row)]
        return np.array([self._number(*entry) for entry in entries], dtype=object).reshape(shape)

    def _number(self, place: str, data: Any) -> Fraction:
        text = str(data).strip() if type(data) in (str, int, Decimal) else ""
        match = _NUMBER.fullmatch(text) if len(text) <= 2 * MAX_DIGITS + 2 else None
        if match is None or (match["bottom"] and not match["bottom"].strip("0")):
            raise BadInput(
                f'{place} must be a rational such as "-3/7" or "0.25", with at most {MAX_DIGITS} '
                f"digits above and below the line, not {show(data)}"
            )
        shift = abs(int(match["shift"] or 0))
        if shift + max(len(match[k] or "") for k in ("top", "bottom", "decimal")) > MAX_DIGITS:
            rule = f"{place} may have {MAX_DIGITS} digits, counting its exponent"
            raise BadInput(f"{rule}, and {show(text)} has more")
        self.digits += len(text) + shift
        if self.digits > MAX_WITNESS_DIGITS:
            raise BadInput(f"a witness has at most {MAX_WITNESS_DIGITS} digits, and this has more")
        return Fraction(text)


def format_array(name: str, exact: Exact) -> str:
    """`name = ...` as plain text, with aligned columns and one matrix of a stack at a time."""
    if len(exact.shape) > 2:
        members = (
            Exact(part, None if exact.im is None else exact.im[index])
            for index, part in enumerate(exact.re)
        )
        return "\n".join(format_array(f"{name}[{i}]", member) for i, member in enumerate(members))
    im = np.zeros_like(exact.re) if exact.im is None else exact.im
    texts = [_format_entry(*parts) for parts in zip(exact.re.flat, im.flat, strict=True)]
    if not exact.shape:
        return f"{name} = {texts[0]}"
    if len(exact.shape) == 1 or not texts:
        return f"{name} = [{', '.join(texts)}]"
    table = np.array(texts, dtype=object).reshape(exact.shape)
    # One very long entry must not pad every row to its width.
    widths = [min(max(map(len, column)), 60) for column in table.T]
    rows = ["[" + ", ".join(map(str.rjust, row, widths)) + "]" for row in table]
    return f"{name} = [" + (",\n" + " " * (len(name) + 4)).join(rows) + "]"


def format_briefly(name: str, exact: Exact) -> str:
    """`format_array`, unless that would flood a terminal."""
    if len(text := format_array(name, exact)) <= _MOST_PRINTED:
        return text
    if len(exact.shape) == 2:
        for fill, rest in ((0, "zero"), (1, "the identity")):
            differs = exact.re != fill * np.eye(*exact.shape, dtype=int)
            differs |= exact.im is not None and exact.im != 0
            size = 1 + np.argwhere(differs).max(initial=0)
            corner = Exact(*(p[:size, :size] for p in (exact.re, exact.im) if p is not None))
            if len(text := format_array(f"{name}[:{size}, :{size}]", corner)) <= _MOST_PRINTED:
                return f"{text}, and the rest of {name} is {rest}"
    return f"{name} is too long to print: see the certificate's file"


def _format_entry(re: Fraction, im: Fraction) -> str:
    if not im:
        return str(re)
    top, line, bottom = str(im).removeprefix("-").partition("/")
    imaginary = f"{'' if top == '1' else top}i{line}{bottom}"
    if not re:
        return imaginary if im > 0 else f"-{imaginary}"
    return f"{re} {'+' if im > 0 else '-'} {imaginary}"
