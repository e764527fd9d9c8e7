"""`--from`: the points that a climb goes on from."""

import os
import sys
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from conjsearch.sets.rationals import entries
from conjsearch.statements.quantities import Quantity
from proofs_check.certificate import Certificate, from_document, read_json
from proofs_check.certificates.parts import ArrayReader, show
from proofs_check.errors import BadInput, printable
from proofs_check.language import Cell

Origin = str | os.PathLike[str] | Mapping[str, Any]  # a file, a run's folder, or arrays by name


def read_origins(origin: Origin, quantity: Quantity) -> dict[int, Certificate]:
    """By cell, a point that fits it, exactly as given. It need not meet the hypotheses."""
    if isinstance(origin, Mapping):
        return _placed("from_point", {name: _as_json(x) for name, x in origin.items()}, quantity)
    if not isinstance(origin, str | os.PathLike):
        raise BadInput(f"from_point is a path, or a dict of arrays by name, not {show(origin)}.")
    path, placed = Path(origin).expanduser(), dict[int, Certificate]()
    files = sorted(path.glob("certificates/*.json")) if os.path.isdir(path) else [path]
    faults = [f"--from {printable(str(path))}: this folder holds no certificates."]
    for file in files:
        try:
            label = f"--from {printable(str(file))}"
            for cell, point in _placed(label, _read(label, file), quantity).items():
                if cell not in placed or point.cell == quantity.cells[cell]:
                    placed[cell] = point
        except BadInput as error:
            faults.append(str(error))
    if not placed:
        raise BadInput(faults[-1])
    return placed


def _read(label: str, path: Path) -> Any:
    try:
        document = read_json(path)
        return from_document(document) if _is_certificate(document) else document
    except BadInput as error:
        raise BadInput(f"{label}: {str(error).replace('a certificate', 'a point')}") from None


def _is_certificate(document: Any) -> bool:
    return isinstance(document, Mapping) and isinstance(document.get("conjecture"), Mapping)


def _placed(label: str, given: Any, quantity: Quantity) -> dict[int, Certificate]:
    """In every cell whose variables have those shapes."""
    placed, faults = {}, []
    for number, cell in enumerate(quantity.cells):
        try:
            placed[number] = _fitted(given, quantity, cell)
        except BadInput as error:
            faults.append(f"{label}: {error}{f' (at {cell.label})' if cell.label else ''}.")
    if not placed:
        raise BadInput(faults[0])
    return placed


def _fitted(given: Any, quantity: Quantity, cell: Cell) -> Certificate:
    domains = quantity.region(cell).domains
    arrays = given.document["witness"] if isinstance(given, Certificate) else given
    if not isinstance(arrays, Mapping) and len(domains) == 1:
        arrays = dict.fromkeys(domains, arrays)
    if not isinstance(arrays, Mapping) or arrays.keys() != domains.keys():
        found = show([*arrays] if isinstance(arrays, Mapping) else arrays)
        raise BadInput(f"a point is an object with the keys {show([*domains])}, not {found}")
    point = {n: ArrayReader().array(n, arrays[n], domain.shape) for n, domain in domains.items()}
    for name, exact in point.items():
        if exact.im is not None and exact.im.any() and not domains[name].complex:
            raise BadInput(f"{name} is real, and the point gives it imaginary parts")
        if max(map(abs, entries(exact)), default=0) > sys.float_info.max:
            raise BadInput(f"{name} has an entry beyond the range of floats")
    return given if isinstance(given, Certificate) else Certificate(quantity, cell, point)


def _as_json(value: Any) -> Any:
    """Python's numbers and arrays, as a file would hold them."""
    if isinstance(value, Mapping):
        return {key: _as_json(part) for key, part in value.items()}
    if isinstance(value, list | tuple | np.ndarray) or hasattr(value, "__array__"):
        value = np.asarray(value, object if isinstance(value, list | tuple) else None)
        if value.ndim and not any(isinstance(x, complex) for x in value.flat):
            return [*map(_as_json, value)]
        value = value.astype(complex) if value.ndim else value.item()
    if np.iscomplexobj(value):
        return {"re": _as_json(np.real(value)), "im": _as_json(np.imag(value))}
    return Decimal(int(value)) if isinstance(value, bool) else str(value)
