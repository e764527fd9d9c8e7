"""The little arithmetic that building an exact point needs."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat

from proofs_check.exact import Exact, Point

Floats = Mapping[str, np.ndarray]

ZERO, ONE = Fraction(0), Fraction(1)
_LARGEST = sys.float_info.max


def parts(array: Exact) -> tuple[np.ndarray, ...]:
    """The real part, then the imaginary part if there is one."""
    return (array.re,) if array.im is None else (array.re, array.im)


def entries(array: Exact) -> Iterator[Fraction]:
    for part in parts(array):
        yield from part.flat


def fingerprint(point: Point) -> Hashable:
    return tuple(x.as_integer_ratio() for array in point.values() for x in entries(array))


def length(array: Exact) -> float:
    """About how many digits it takes to write out."""
    return 0.3 * sum(x.numerator.bit_length() + x.denominator.bit_length() for x in entries(array))


def partwise(function: Callable[..., np.ndarray], *arrays: Exact) -> Exact:
    """Apply a function that is linear over the reals."""
    zipped = zip(*map(parts, arrays), strict=True)
    return Exact(*(np.asarray(function(*group), dtype=object) for group in zipped))


def stack(members: Iterable[Exact]) -> Exact:
    return partwise(lambda *group: np.stack(group), *members)


def scaled(array: Exact, factor: Fraction) -> Exact:
    return partwise(lambda part: part * factor, array)


def identity(size: int, complex_: bool) -> Exact:
    zeros = np.full((size, size), ZERO, dtype=object)
    return Exact(zeros + np.eye(size, dtype=object), zeros if complex_ else None)


def adjoint(matrix: Exact) -> Exact:
    return Exact(matrix.re.T, None if matrix.im is None else -matrix.im.T)


def product(left: Exact, right: Exact) -> Exact:
    """The matrix product. Flint makes it, as fractions would reduce after every term."""
    (a, *imaginary_a), (b, *imaginary_b) = (map(_to_flint, parts(x)) for x in (left, right))
    if not imaginary_a:
        return Exact(_from_flint(a * b))
    (c,), (d,) = imaginary_a, imaginary_b
    return Exact(_from_flint(a * b - c * d), _from_flint(a * d + c * b))


def inverse(matrix: Exact) -> Exact:
    if matrix.im is None:
        return Exact(_from_flint(_to_flint(matrix.re).inv()))
    real = _to_flint(np.block([[matrix.re, -matrix.im], [matrix.im, matrix.re]]))
    columns = _to_flint(np.vstack(parts(identity(len(matrix.re), True))))
    return Exact(*np.split(_from_flint(real.solve(columns)), 2))


def _to_flint(matrix: np.ndarray) -> fmpq_mat:
    return fmpq_mat(*matrix.shape, [fmpq(x.numerator, x.denominator) for x in matrix.flat])


def _from_flint(matrix: fmpq_mat) -> np.ndarray:
    values = [Fraction(int(x.p), int(x.q)) for x in matrix.entries()]
    return np.array(values, dtype=object).reshape(matrix.nrows(), matrix.ncols())


def over_common_denominator(array: Exact) -> tuple[list[np.ndarray], int]:
    """The integer numerators of each part, and their least common denominator."""
    common = math.lcm(*(entry.denominator for entry in entries(array)))
    numerator = np.frompyfunc(lambda x: x.numerator * (common // x.denominator), 1, 1)
    return [np.asarray(numerator(part), dtype=object) for part in parts(array)], common


def to_floats(array: Exact) -> np.ndarray:
    """The nearest floats, which for an entry beyond their range is the largest."""
    try:
        real, *imaginary = (part.astype(float) for part in parts(array))
    except OverflowError:
        return to_floats(partwise(lambda part: np.clip(part, -_LARGEST, _LARGEST), array))
    return np.asarray(real + 1j * imaginary[0]) if imaginary else real


def without_tiny(array: np.ndarray, share: float) -> np.ndarray:
    """Put 0 for every real or imaginary part below this share of the largest entry."""
    floor = share * np.abs(array).max(initial=0)
    real, imaginary = (np.where(np.abs(part) < floor, 0, part) for part in (array.real, array.imag))
    return np.asarray(real + 1j * imaginary) if np.iscomplexobj(array) else real
