"""Turning what a caller passed into numbers, or saying why it cannot be done."""

import math
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import numpy as np

from proofs_check.errors import BadInput


class NotApplicable(BadInput):
    """One of the two scores has no value on this input. The other may have."""


class Ambiguous(BadInput):
    """A file could be read in two ways. The message names the option that settles it."""


def shown(value: Any) -> str:
    """A user's value as it appears in a message: quoted, escaped and not too long."""
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= 60 else text[:57] + "..."


def listed(values: Collection[Any], most: int = 12) -> str:
    head = ", ".join(shown(value) for value, _ in zip(values, range(most), strict=False))
    return head if len(values) <= most else f"{head} and {len(values) - most:,} more"


@contextmanager
def about(source: Any, name: str = "") -> Iterator[None]:
    """Errors within say which input is at fault: a file by its path, anything else by `name`."""
    is_path = isinstance(source, str | os.PathLike) and not str(source).rstrip().endswith(";")
    name = repr(str(source)) if is_path else name
    try:
        yield
    except BadInput as error:
        if name and not hasattr(error, "source"):
            error.args = (f"{name}: {error}",)
            error.source = name  # type: ignore[attr-defined]
        raise
    except OSError as error:
        raise BadInput(f"cannot read {name}: {error.strerror or shown(str(error))}") from None
    except MemoryError:
        raise BadInput(
            f"{name or 'the data'} does not fit in memory. Save it as .npy, or take a sample"
        ) from None


def as_list(value: Any) -> list[Any]:
    """One value, a sequence of them, or text with commas between them."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    if hasattr(value, "__array__"):
        return np.ravel(value).tolist()
    return list(value) if isinstance(value, Iterable) else [value]


def _as_number(value: Any) -> float:
    try:
        if isinstance(value, str):
            value = value.replace("∞", "inf").replace("−", "-")
            return float(Fraction(value) if "/" in value else value)
        return float(value)
    except (TypeError, ValueError, ArithmeticError):
        return math.nan


def as_orders(q: Any) -> list[float]:
    values = as_list(q)
    orders = [_as_number(value) + 0.0 for value in values]
    if not orders or any(map(math.isnan, orders)):
        raise BadInput(f"q must be numbers from -inf to inf, such as 0,1/2,inf; got {shown(q)}")
    return orders


def order_text(q: Any) -> str:
    return repr(float(q)).removesuffix(".0")


def as_rates(k: Any, name: str = "k") -> list[float]:
    rates = [_as_number(value) for value in as_list(k)]
    if not rates or not all(0 < rate < math.inf for rate in rates):
        raise BadInput(
            f"{name} must be above 0 and finite; got {shown(k)}. Leave it out to have one chosen"
        )
    return rates


def as_reals(data: Any, what: str) -> np.ndarray:
    """An array of real numbers, in its own type and without a copy where that is possible."""
    if np.ma.is_masked(data):
        raise BadInput(f"{what} has masked entries; remove or fill them")
    try:
        array = np.asarray(data.toarray() if hasattr(data, "toarray") else data)
        if array.dtype == object:
            array = array.astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise BadInput(f"{what} must be a rectangular array of numbers: {error}") from None
    if array.dtype.kind not in "biuf" and array.dtype.name != "bfloat16":
        raise BadInput(f"{what} must hold real numbers, but holds {array.dtype.name}")
    return array


def require_finite(array: np.ndarray, what: str, advice: str = "") -> None:
    step = max(1, (1 << 20) // max(1, array[:1].size))
    for start in range(0, len(array), step):
        finite = np.isfinite(array[start : start + step])
        if not finite.all():
            first, *rest = np.argwhere(~finite)[0].tolist()
            place = [start + first, *rest]
            entry = array[tuple(place)]
            raise BadInput(f"{what} must be finite, but entry {place} is {entry}{advice}")


def as_weights(weights: Any, size: int, what: str) -> np.ndarray:
    """Weights that sum to 1; equal ones for None."""
    if weights is None:
        return np.full(size, 1 / size)
    array = as_reals(weights, what).astype(float)
    if array.shape != (size,):
        raise BadInput(f"{what} needs {size:,} numbers, one per row, but has shape {array.shape}")
    require_finite(array, what)
    if array.min() < 0:
        raise BadInput(f"{what} cannot be negative, but entry {array.argmin()} is {array.min()}")
    if array.max() == 0:
        raise BadInput(f"{what} must have an entry above 0, but all are 0")
    array /= array.max()
    return array / array.sum()
