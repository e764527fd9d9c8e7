"""What any kind of certificate may be made of: a cell of the grid, and arrays of rationals."""

import re
import reprlib
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from proofs_check.errors import BadInput
from proofs_check.exact import Exact
from proofs_check.language import Cell, Statement

MAX_DIGITS = 4000  # in a numerator, in a denominator, and as a decimal exponent
MAX_WITNESS_DIGITS = 20_000_000  # in all the entries, with exponents written out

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


def write_array(exact: Exact) -> Any:
    def strings(part: np.ndarray) -> Any:
        return np.array([str(x) for x in part.flat], dtype=object).reshape(part.shape).tolist()

    if exact.im is None:
        return strings(exact.re)
    return {"re": strings(exact.re), "im": strings(exact.im)}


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
                    raise BadInput(
                        f"{where} has shape {shape}, so {place} must be a list of {length}, not "
                        + (f"of {len(row)}" if isinstance(row, list) else show(row))
                    )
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
