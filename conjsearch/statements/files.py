"""Statement files, which are TOML."""

import os
import re
from decimal import Decimal, InvalidOperation
from typing import Any

from conjsearch.statements.parsing import parse_statement
from proofs_check.errors import BadInput
from proofs_check.language import Statement
from proofs_check.language.messages import printable, quoted, underline

MAX_FILE_BYTES = 1_000_000


def read_statement(path: str | os.PathLike[str]) -> Statement:
    mapping, origin = read_keys(path), printable(os.fspath(path))
    for command in {"maximize", "minimize"} & mapping.keys():
        raise BadInput(f"{origin}: a file with `{command}` is for `conjsearch {command}`.")
    return parse_statement(mapping, origin)


def read_keys(path: str | os.PathLike[str]) -> dict[str, Any]:
    import tomllib

    origin = printable(os.fspath(path))
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise BadInput(f"{origin}: cannot read this file: {reason}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise BadInput(f"{origin}: a statement file has at most {MAX_FILE_BYTES:,} bytes.")
    try:
        text = data.decode("utf-8-sig")
        return tomllib.loads(text, parse_float=Decimal)
    except UnicodeDecodeError:
        raise BadInput(f"{origin}: this is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{origin}: {_toml_message(str(error), text)}") from None
    except (ValueError, InvalidOperation, RecursionError):
        raise BadInput(f"{origin}: a number is too large, or a list too deeply nested.") from None


def _toml_message(error: str, text: str) -> str:
    message = f"this is not valid TOML: {printable(error[:200])}."
    if not (position := re.search(r"line (\d+), column (\d+)", error)):
        return message
    line, column = text.split("\n")[int(position[1]) - 1].rstrip("\r"), int(position[2]) - 1
    if re.search("[“”‘’]", line):
        message += ' Use straight quotes (").'
    elif not line[column : column + 1].isprintable():
        message += f" The invisible character {quoted(line[column])} is not allowed here."
    elif "overwrite" in error or "twice" in error:
        message += " Each key and table may appear once."
    elif "\\" not in line:
        message += ' Expressions need quotes, as do keys like "f(x)" and "A,B".'
    return f"{message}{underline(line, column, column + 1)}"
