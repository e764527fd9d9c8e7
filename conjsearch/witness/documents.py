"""Points as the JSON documents that a run stores."""

import json
from typing import Any

import numpy as np

from conjsearch.chunks import Floats
from conjsearch.witness.order import digits, height
from proofs_check.certificate import MAX_DIGITS, MAX_FILE_BYTES, from_document, to_document
from proofs_check.errors import BadInput
from proofs_check.exact import Point, Verdict
from proofs_check.language import Cell, Space, Statement

_FUNCTION = "the gap is a JAX function, evaluated in floating point only"


def storable_document(statement: Statement, cell: Cell, point: Point) -> dict[str, Any] | None:
    """The point's document, unless it is longer than a certificate's file may be."""
    if digits(max(map(height, point.values()), default=1)) > MAX_DIGITS:
        return None
    document = to_document(statement, cell, point)
    return document if fits_a_file(document) else None


def fits_a_file(document: dict[str, Any]) -> bool:
    return len(json.dumps(document, indent=2)) < MAX_FILE_BYTES


def certificate_document(statement: Statement, cell: Cell, point: Point) -> dict[str, Any] | None:
    """The point's document, if it survives storage and the very check that `verify` makes."""
    document = storable_document(statement, cell, point)
    return document if document and is_accepted(document) else None


def is_accepted(document: dict[str, Any]) -> bool:
    try:
        stored = from_document(json.loads(json.dumps(document)))
    except BadInput:  # more entries than a certificate may hold
        return False
    return stored.decide().verdict is Verdict.VIOLATED


def float_document(
    statement: Space, cell: Cell, point: Floats, reason: str = _FUNCTION
) -> dict[str, Any]:
    """The record of a point in floats. `verify` does not accept it."""

    def listed(array: np.ndarray) -> Any:
        if np.iscomplexobj(array):
            return {"re": array.real.tolist(), "im": array.imag.tolist()}
        return array.tolist()

    return {
        "format": 1,
        "note": f"Not a certificate: {reason}.",
        "variables": statement.mapping["variables"],
        "parameters": dict(cell.parameters),
        "float_point": {name: listed(np.asarray(array)) for name, array in point.items()},
    }
