"""The keys and tables of a statement: which exist, what they hold, and their stored form."""

from __future__ import annotations

import json
import math
import numbers
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

from proofs_check.errors import BadInput
from proofs_check.language.limits import MAX_CELLS, MAX_NUMBER_BITS, MAX_STATEMENT_CHARACTERS
from proofs_check.language.messages import nearest, quoted

TEXTS = ("title", "source", "claim")
LISTS = ("assume", "where")
TABLES = ("variables", "define", "grid", "search")
SEARCH_KEYS = ("strategy", "scale", "starts", "chart")
_SEARCH_DEPTH = 4


def meaning(mapping: Mapping[str, Any]) -> dict[str, str]:
    """A statement less its title, source and [search]. As text: the order of keys numbers cells."""
    keys = ("claim", "variables", "define", "assume", "where", "grid")
    return {key: json.dumps(mapping.get(key) or None) for key in keys}


def normalise(mapping: object, origin: str, needs_claim: bool = True) -> dict[str, Any]:
    """A checked copy of the mapping that JSON stores without loss."""
    if not isinstance(mapping, Mapping):
        raise _wrong(origin, "a statement is a table with `claim` and `variables`", mapping)
    result: dict[str, Any] = {}
    for key, value in mapping.items():
        place = f"{origin}: {key}"
        if key in TEXTS:
            result[key] = _text(value, place)
        elif key in LISTS:
            result[key] = [_text(item, place) for item in several(value, place)]
        elif key in TABLES:
            result[key] = _table(key, value, origin, mapping)
        else:
            keys = (*TEXTS, *LISTS, *TABLES)
            advice = nearest(str(key), keys) or f" The keys are {', '.join(keys)}."
            raise BadInput(f"{origin}: {quoted(key)} is not a key of a statement.{advice}")
    if needs_claim and "claim" not in result:
        raise BadInput(f'{origin}: there is no claim. Add a first line like claim = "tr(A) >= 0".')
    if not result.get("variables"):
        raise BadInput(
            f'{origin}: there are no variables. Give each a domain, as in A = "psd(3)" under '
            "[variables]."
        )
    parts = [value for key, value in result.items() if key not in ("title", "source")]
    if (size := len(str(parts))) > MAX_STATEMENT_CHARACTERS:
        raise BadInput(
            f"{origin}: a statement has at most {MAX_STATEMENT_CHARACTERS:,} characters, "
            f"and this has {size:,}."
        )
    return result


def _wrong(place: str, rule: str, value: object) -> BadInput:
    shown = "a table" if isinstance(value, Mapping) else "a list"
    if isinstance(value, int) and value.bit_length() > MAX_NUMBER_BITS:
        shown = f"a number of over {MAX_NUMBER_BITS:,} bits"
    elif not isinstance(value, Mapping | list):
        shown = quoted(value)
    return BadInput(f"{place}: {rule}, and this is {shown}.")


def _text(value: object, place: str) -> str:
    if not isinstance(value, str):
        raise _wrong(place, "this must be text in quotes", value)
    return str(value)


def several(value: Any, place: str) -> list[Any]:
    """The items of a list, range or array, or a lone value."""
    if getattr(value, "ndim", None) == 0:
        return [value[()]]
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        return [value]
    items = list(islice(value, MAX_CELLS + 1))
    if len(items) > MAX_CELLS:
        raise BadInput(f"{place}: a list has at most {MAX_CELLS:,} values, and this has more.")
    return sorted(items, key=str) if isinstance(value, set | frozenset) else items


def _table(name: str, table: object, origin: str, top: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise _wrong(f"{origin}: {name}", f"this must be a table, headed [{name}]", table)
    result: dict[str, Any] = {}
    for key, value in table.items():
        place = f"{origin}: [{name}] {quoted(key)[1:-1]}"
        if not isinstance(key, str):
            raise _wrong(place, "a key must be text", key)
        if key in TEXTS or key in LISTS:
            raise BadInput(
                f"{place}: `{key}` belongs at the top of the file, before [{name}] and every "
                "other table. Move it there" + (", or rename this one." if key in top else ".")
            )
        if name == "grid":
            result[key] = [_number(item, place) for item in several(value, place)]
        elif name == "search":
            result[key] = _json(value, place, _SEARCH_DEPTH)
        elif name == "define":
            result[key] = str(_number(value, place))
        else:
            result[key] = _text(value, place)
    return result


def _number(value: Any, place: str) -> int | float | str:
    """A number or an expression. It is a float only if that float prints as the same decimal."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool) or not isinstance(value, numbers.Real | Decimal):
        raise _wrong(place, "a value must be a number, or an expression in quotes", value)
    if isinstance(value, numbers.Rational):
        exact = Fraction(int(value.numerator), int(value.denominator))
        for part in exact.as_integer_ratio():
            if part.bit_length() > MAX_NUMBER_BITS:
                raise _wrong(place, "numbers are limited in size", part)
        return exact.numerator if exact.denominator == 1 else str(exact)
    decimal = Decimal(str(value))
    if decimal.is_nan():
        raise _wrong(place, "a value must be a number", "nan")
    if decimal.is_infinite():
        return "inf" if decimal > 0 else "-inf"
    return float(decimal) if Decimal(repr(float(decimal))) == decimal else str(decimal)


def _json(value: Any, place: str, depth: int) -> Any:
    if isinstance(value, str | bool):
        return value
    if isinstance(value, numbers.Integral):
        return _number(value, place)
    if isinstance(value, numbers.Real | Decimal) and math.isfinite(value):
        return float(value)
    if depth and isinstance(value, Mapping):
        return {str(key): _json(item, place, depth - 1) for key, item in value.items()}
    if depth and isinstance(value, Iterable):
        return [_json(item, place, depth - 1) for item in several(value, place)]
    raise _wrong(place, "a setting is text, a finite number, or a short list of them", value)
