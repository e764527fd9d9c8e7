"""The keys and tables of a statement: which exist, what they hold, and their stored form."""

import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from proofs_check.errors import BadInput
from proofs_check.language.limits import MAX_CELLS, MAX_NUMBER_BITS, MAX_STATEMENT_CHARACTERS
from proofs_check.language.messages import Cause, StatementError, quoted

TEXTS = ("title", "source", "claim")
LISTS = ("assume", "where")
TABLES = ("variables", "define", "grid", "search")
KEYS = (*TEXTS, *LISTS, *TABLES)
_WITHOUT_MEANING = ("title", "source", "search")


def meaning(mapping: Mapping[str, Any]) -> dict[str, str]:
    """What a statement says, key by key. As text, since the order of a table numbers the cells."""
    keys = [key for key in (*KEYS, *mapping) if key not in _WITHOUT_MEANING]
    return {key: json.dumps(mapping.get(key) or None) for key in keys}


def normalise(mapping: object, origin: str) -> dict[str, Any]:
    """A checked copy of a JSON value, in the one form that JSON stores without loss."""
    if not isinstance(mapping, Mapping):
        raise wrong(origin, "a statement is a table with `claim` and `variables`", mapping)
    result: dict[str, Any] = {}
    for key, value in mapping.items():
        place = f"{origin}: {key}"
        if key in TEXTS:
            result[key] = _text(value, place)
        elif key in LISTS:
            result[key] = [_text(item, place) for item in listed(value, place)]
        elif key in TABLES:
            result[key] = _table(key, value, origin)
        else:
            rule = f"{quoted(key)} is not a key of a statement."
            raise StatementError(origin, rule, "", Cause.KEY, (key,))
    parts = [value for key, value in result.items() if key not in ("title", "source")]
    if (size := len(str(parts))) > MAX_STATEMENT_CHARACTERS:
        rule = f"a statement has at most {MAX_STATEMENT_CHARACTERS:,} characters"
        raise BadInput(f"{origin}: {rule}, and this has {size:,}.")
    return result


def wrong(place: str, rule: str, value: object) -> BadInput:
    shown = "a table" if isinstance(value, Mapping) else "a list"
    if isinstance(value, int) and value.bit_length() > MAX_NUMBER_BITS:
        shown = f"a number of over {MAX_NUMBER_BITS:,} bits"
    elif not isinstance(value, Mapping | list):
        shown = quoted(value)
    return BadInput(f"{place}: {rule}, and this is {shown}.")


def _text(value: object, place: str) -> str:
    if not isinstance(value, str):
        raise wrong(place, "this must be text in quotes", value)
    return str(value)


def listed(value: Any, place: str) -> list[Any]:
    """The items of a list, or a lone value."""
    items = list(value) if isinstance(value, list | tuple) else [value]
    if len(items) > MAX_CELLS:
        raise BadInput(f"{place}: a list has at most {MAX_CELLS:,} values, and this has more.")
    return items


def _table(name: str, table: object, origin: str) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise wrong(f"{origin}: {name}", f"this must be a table, headed [{name}]", table)
    result: dict[str, Any] = {}
    for key, value in table.items():
        place = f"{origin}: [{name}] {quoted(key)[1:-1]}"
        if not isinstance(key, str):
            raise wrong(place, "a key must be text", key)
        if key in TEXTS or key in LISTS:
            rule = f"`{key}` belongs at the top of the statement."
            raise StatementError(place, rule, "", Cause.MISPLACED_KEY, (key, name))
        if name == "variables":
            result[key] = _text(value, place)
        elif name == "define":
            result[key] = str(number(value, place))
        elif name == "grid":
            result[key] = [number(item, place) for item in listed(value, place)]
        else:  # kept, and never read
            result[key] = json.loads(json.dumps(value, default=float), parse_constant=str)
    return result


def number(value: Any, place: str) -> int | float | str:
    """A number or an expression. It is a float only if that float prints as the same decimal."""
    if isinstance(value, str):
        return str(value)
    if type(value) is int:
        if value.bit_length() > MAX_NUMBER_BITS:
            raise wrong(place, "numbers are limited in size", value)
        return value
    if not isinstance(value, float | Decimal):
        raise wrong(place, "a value must be a number, or an expression in quotes", value)
    decimal = Decimal(str(value))
    if decimal.is_nan():
        raise wrong(place, "a value must be a number", "nan")
    if decimal.is_infinite():
        return "inf" if decimal > 0 else "-inf"
    return float(decimal) if Decimal(repr(float(decimal))) == decimal else str(decimal)
