"""Reading a certificate: a statement, and evidence of some kind about it, as JSON.

A certificate is data from a stranger. Reading one checks its form and nothing else: what it
proves is for its kind to say.
"""

import json
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from proofs_check.certificates.parts import MAX_DIGITS, show
from proofs_check.certificates.point import Certificate, to_document  # noqa: F401
from proofs_check.errors import BadInput
from proofs_check.language import Statement

# A class that is named in text is loaded only for a file of its kind.
KINDS: dict[str, Any] = {
    "point": Certificate,
    "box": "proofs_check.certificates.box:BoxCertificate",
    "bounded": "proofs_check.certificates.bounded:BoundedCertificate",
}
MAX_FILE_BYTES = 16 << 20
MAX_NESTING = 40
_TOO_DEEP = f"lists and objects nest at most {MAX_NESTING} deep, and these go deeper"

Parse = Callable[[Mapping[str, Any], str], Statement]  # takes what `Statement` does
# The certificates of one run share a statement, whose grid is then expanded once.
_latest: dict[tuple[Parse, str], Statement] = {}


def read_certificate(path: Path | str, parse: Parse = Statement, kinds: Any = KINDS) -> Certificate:
    try:
        return from_document(read_json(Path(path)), parse, kinds)
    except BadInput as error:
        noun = "a proof " if "proof" in kinds else "a certificate "
        raise BadInput(f"{path}: " + re.sub("^a certificate ", noun, str(error))) from None


def read_json(path: Path) -> Any:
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
        raise BadInput(_TOO_DEEP) from None
    except (ValueError, ArithmeticError):
        raise BadInput(f"a number has over {MAX_DIGITS} digits, counting its exponent") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise BadInput(f"the key {show(key)} is repeated; keep one")
        table[key] = value
    return table


def from_document(document: Any, parse: Parse = Statement, kinds: Any = KINDS) -> Certificate:
    """Read the JSON value of a certificate. Keys that its kind does not have are ignored."""
    _check_nesting(document)
    if not isinstance(document, Mapping):
        raise BadInput(f"a certificate is a JSON object, not {show(document)}")
    kind = _kind(document, kinds)
    keys = ("format", "conjecture", *kind.KEYS)
    for key in keys:
        if key not in document:
            listed = f"{', '.join(keys[:-1])} and {keys[-1]}"
            raise BadInput(f"a certificate has the keys {listed}, and this has no {key}")
        form, noun = (list, "list") if key == "steps" else (Mapping, "object")
        if key != "format" and not isinstance(document[key], form):
            raise BadInput(f"{key} must be a JSON {noun}, not {show(document[key])}")
    tables = document["conjecture"].items()  # not every mapping prints what it holds
    spelled = parse, repr([(key, dict(x) if isinstance(x, Mapping) else x) for key, x in tables])
    statement = _latest.get(spelled) or parse(document["conjecture"], "conjecture")
    _latest.clear()
    _latest[spelled] = statement
    statement = statement.without_programs()
    statement.stored_format = int(document["format"])
    return kind.read(statement, *(document[key] for key in kind.KEYS))


def _kind(document: Mapping[str, Any], kinds: Mapping[str, Any]) -> Any:
    version, name = document.get("format", 1), document.get("kind")
    if isinstance(version, bool) or version not in (1, "1", 2, "2"):
        rule = f"this release reads format 1 or 2, not {show(version)}"
        raise BadInput(f"{rule}; a higher number needs a newer release")
    name = "point" if version in (1, "1") else name  # it has always ignored `kind`
    if name in ("proof", *KINDS) and name not in kinds:
        raise BadInput("a proof is checked by `prove`, and a counterexample by `verify`")
    if not (isinstance(name, str) and name in kinds):
        rule = f"format 2 needs a kind, one of {show([*kinds])}"
        found = f"not {show(name)}; another needs a newer release" if name else "and this has none"
        raise BadInput(f"{rule}, {found}")
    return resolve_name(kind) if isinstance(kind := kinds[name], str) else kind


def _check_nesting(document: Any) -> None:
    level = [document]
    for _ in range(MAX_NESTING + 1):
        level = [x for x in level if isinstance(x, dict | list)]
        if not level:
            return
        level = [child for x in level for child in (x.values() if isinstance(x, dict) else x)]
    raise BadInput(_TOO_DEEP)
