"""Certificates: a statement, one cell of its grid and an exact witness, as JSON.

A certificate is data from a stranger. Reading one checks its form and nothing else: whether it
is a counterexample is for `proofs_check.exact.decide` to say.
"""

from __future__ import annotations

import json
import re
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from proofs_check.errors import BadInput
from proofs_check.exact import DEFAULT_BITS, Decision, Exact, Point, decide
from proofs_check.language import Cell, Statement
from proofs_check.language.tables import normalise

FORMAT = 1
MAX_FILE_BYTES = 16 << 20
MAX_NESTING = 40
MAX_DIGITS = 4000  # in a numerator, in a denominator, and as a decimal exponent
MAX_WITNESS_ENTRIES = 1_000_000
MAX_WITNESS_DIGITS = 20_000_000  # in all the entries, with exponents written out

_NUMBER = re.compile(
    r"[-+]?(?:(?P<top>\d+)/(?P<bottom>\d+)"
    r"|(?P<decimal>\d+(?:\.\d*)?|\.\d+)(?:e(?P<shift>[-+]?\d{1,18}))?)",
    re.ASCII | re.IGNORECASE,
)
_show = reprlib.Repr().repr


@dataclass(frozen=True)
class Certificate:
    statement: Statement
    cell: Cell
    point: Point

    def decide(self, max_bits: int = DEFAULT_BITS) -> Decision:
        """Whether it is a counterexample, as `verify` says."""
        return decide(self.statement.program(self.cell), self.point, max_bits)


def to_document(statement: Statement, cell: Cell, point: Point) -> dict[str, Any]:
    """The JSON value of a certificate."""
    return {
        "format": FORMAT,
        "conjecture": statement.mapping,
        "parameters": dict(cell.parameters),
        "witness": {name: _write_array(exact) for name, exact in point.items()},
    }


def _write_array(exact: Exact) -> Any:
    def strings(part: np.ndarray) -> Any:
        return np.array([str(x) for x in part.flat], dtype=object).reshape(part.shape).tolist()

    if exact.im is None:
        return strings(exact.re)
    return {"re": strings(exact.re), "im": strings(exact.im)}


def read_certificate(path: Path | str) -> Certificate:
    try:
        return from_document(_read_json(Path(path)))
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def _read_json(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BadInput(f"cannot be read: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise BadInput(f"a certificate has at most {MAX_FILE_BYTES >> 20} MiB, and this is larger")
    try:
        # Decimal keeps what was written: 0.1 is a tenth.
        text = data.decode("utf-8-sig")
        return json.loads(text, object_pairs_hook=_without_repeats, parse_float=Decimal)
    except BadInput:
        raise
    except UnicodeDecodeError:
        raise BadInput("a certificate is UTF-8 text, and this is not; save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise BadInput(f"a certificate is JSON, and this is not: {error}") from None
    except RecursionError:
        raise _too_deep() from None
    except (ValueError, ArithmeticError):
        raise BadInput(f"a number has over {MAX_DIGITS} digits, counting its exponent") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise BadInput(f"the key {_show(key)} is repeated; keep one")
        table[key] = value
    return table


def _too_deep() -> BadInput:
    return BadInput(f"lists and objects nest at most {MAX_NESTING} deep, and these go deeper")


def from_document(document: Any) -> Certificate:
    """Read the JSON value of a certificate. Keys other than its four are ignored."""
    _check_nesting(document)
    if not isinstance(document, Mapping):
        raise BadInput(f"a certificate is a JSON object, not {_show(document)}")
    for key in ("format", "conjecture", "parameters", "witness"):
        if key not in document:
            raise BadInput(
                "a certificate has the keys format, conjecture, parameters and witness, "
                f"and this has no {key}"
            )
        if key == "format":
            if isinstance(document[key], bool) or document[key] not in (FORMAT, str(FORMAT)):
                raise BadInput(
                    f"this release reads format {FORMAT}, not {_show(document[key])}; "
                    "a higher number needs a newer release"
                )
        elif not isinstance(document[key], Mapping):
            raise BadInput(f"{key} must be a JSON object, not {_show(document[key])}")

    statement = _statement(document["conjecture"])
    parameters = {name: _read_parameter(name, x) for name, x in document["parameters"].items()}
    cell = statement.find_cell(parameters)
    domains, witness = statement.program(cell).domains, document["witness"]
    if witness.keys() != domains.keys():
        raise BadInput(
            f"witness must give exactly the variables {_names(domains)}, not {_names(witness)}"
        )
    if (entries := sum(prod(domain.shape) for domain in domains.values())) > MAX_WITNESS_ENTRIES:
        raise BadInput(f"a witness has at most {MAX_WITNESS_ENTRIES} entries, not {entries}")
    reader = _ArrayReader()
    point = {name: reader.array(name, witness[name], domains[name].shape) for name in domains}
    return Certificate(statement, cell, point)


def _statement(mapping: Mapping[str, Any]) -> Statement:
    """The certificates of one run share a statement, whose grid is then expanded once."""
    return _parsed(json.dumps(normalise(mapping, "conjecture"))).without_programs()


@lru_cache(maxsize=1)
def _parsed(text: str) -> Statement:
    return Statement.from_mapping(json.loads(text), origin="conjecture")


def _check_nesting(document: Any) -> None:
    level = [document]
    for _ in range(MAX_NESTING + 1):
        level = [x for x in level if isinstance(x, dict | list)]
        if not level:
            return
        level = [child for x in level for child in (x.values() if isinstance(x, dict) else x)]
    raise _too_deep()


def _names(names: Iterable[str]) -> str:
    return _show(list(names))


def _read_parameter(name: str, value: Any) -> str:
    if type(value) not in (str, int, Decimal):
        raise BadInput(f'parameter {_show(name)} must be a string like "2/5", not {_show(value)}')
    return str(value)


class _ArrayReader:
    """Reads the arrays of one witness, within one allowance of digits."""

    def __init__(self) -> None:
        self.digits = 0

    def array(self, name: str, data: Any, shape: tuple[int, ...]) -> Exact:
        if not isinstance(data, Mapping):
            return Exact(self._part(f"witness.{name}", data, shape))
        if data.keys() != {"re", "im"}:
            raise BadInput(f"witness.{name} must have the keys re and im, not {_names(data)}")
        return Exact(*(self._part(f"witness.{name}.{k}", data[k], shape) for k in ("re", "im")))

    def _part(self, where: str, data: Any, shape: tuple[int, ...]) -> np.ndarray:
        entries = [(where, data)]
        for length in shape:
            for place, row in entries:
                if not isinstance(row, list) or len(row) != length:
                    raise BadInput(
                        f"{where} has shape {shape}, so {place} must be a list of {length}, not "
                        + (f"of {len(row)}" if isinstance(row, list) else _show(row))
                    )
            entries = [(f"{place}[{k}]", x) for place, row in entries for k, x in enumerate(row)]
        return np.array([self._number(*entry) for entry in entries], dtype=object).reshape(shape)

    def _number(self, place: str, data: Any) -> Fraction:
        text = str(data).strip() if type(data) in (str, int, Decimal) else ""
        match = _NUMBER.fullmatch(text) if len(text) <= 2 * MAX_DIGITS + 2 else None
        if match is None or (match["bottom"] and not match["bottom"].strip("0")):
            raise BadInput(
                f'{place} must be a rational such as "-3/7" or "0.25", with at most {MAX_DIGITS} '
                f"digits above and below the line, not {_show(data)}"
            )
        shift = abs(int(match["shift"] or 0))
        if shift + max(len(match[k] or "") for k in ("top", "bottom", "decimal")) > MAX_DIGITS:
            raise BadInput(
                f"{place} may have {MAX_DIGITS} digits, counting its exponent, "
                f"and {_show(text)} has more"
            )
        self.digits += len(text) + shift
        if self.digits > MAX_WITNESS_DIGITS:
            raise BadInput(f"a witness has at most {MAX_WITNESS_DIGITS} digits, and this has more")
        return Fraction(text)
