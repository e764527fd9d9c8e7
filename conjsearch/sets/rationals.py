"""The little arithmetic that building an exact point needs, and the test of its membership."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, fmpq, fmpq_mat

from proofs_check.certificate import MAX_FILE_BYTES as MAX_FILE_BYTES
from proofs_check.domains import Domain
from proofs_check.exact import DEFAULT_BITS, Exact, precision
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.membership import find_bounds_fault, find_fault
from proofs_check.exact.values import Value
from proofs_check.exact.work import Exhausted, Imprecise, Undefined, Work, passes
from proofs_check.graph import Node, ancestors

ZERO, ONE = Fraction(0), Fraction(1)
_LARGEST = sys.float_info.max


class TooLong(Exception):
    """The exact point would have more digits than can be checked or stored."""


def why_outside(domain: Domain, exact: Exact) -> str | None:
    """None if the array is proved to be in the domain, and otherwise the reason it is not."""
    value = Value.of(exact)
    for work in passes(DEFAULT_BITS):
        try:
            with precision(work.bits):
                return find_fault(work, domain, value) or find_bounds_fault(work, domain, value)
        except (Undefined, Exhausted) as error:
            return str(error)
        except Imprecise as error:
            reason = str(error)
    return reason


def approximate(node: Node) -> float:
    """A float near a real scalar that no variable affects, or NaN if none is found."""
    with precision(256):
        try:
            value = Evaluation(Work(256), ancestors([node]), {}).values.get(node, np.nan)
        except Undefined:
            return np.nan
        return value if isinstance(value, float) else float(arb(value.re.item()))


def parts(array: Exact) -> tuple[np.ndarray, ...]:
    """The real part, then the imaginary part if there is one."""
    return (array.re,) if array.im is None else (array.re, array.im)


def entries(array: Exact) -> Iterator[Fraction]:
    return (entry for part in parts(array) for entry in part.flat)


def length(array: Exact) -> float:
    """About how many digits it takes to write out."""
    return 0.3 * sum(x.numerator.bit_length() + x.denominator.bit_length() for x in entries(array))


def partwise(function: Callable[..., np.ndarray], *arrays: Exact) -> Exact:
    """Apply a function that is linear over the reals."""
    zipped = zip(*map(parts, arrays), strict=True)
    return Exact(*(np.asarray(function(*group), dtype=object) for group in zipped))


def stack(members: Iterable[Exact]) -> Exact:
    return partwise(lambda *group: np.stack(group), *members)


def take(array: Exact, index: Any) -> Exact:
    return partwise(lambda part: part[index], array)


def scaled(array: Exact, factor: Fraction | np.ndarray) -> Exact:
    return partwise(lambda part: part * factor, array)


def adjoint(matrix: Exact) -> Exact:
    return Exact(matrix.re.T, None if matrix.im is None else -matrix.im.T)


def product(left: Exact, right: Exact) -> Exact:
    return _by_flint(fmpq_mat.__mul__, left, right)


def square(factor: Exact) -> Exact:
    return product(factor, adjoint(factor))


def solve(left: Exact, right: Exact) -> Exact:
    return _by_flint(fmpq_mat.solve, left, right)


def _by_flint(operation: Callable[..., fmpq_mat], left: Exact, right: Exact) -> Exact:
    """Fractions would reduce after every term. A complex matrix acts as a real one twice as big."""
    acting = left.re if left.im is None else np.block([[left.re, -left.im], [left.im, left.re]])
    result = operation(_to_flint(acting), _to_flint(np.vstack(parts(right))))
    values = np.array([Fraction(int(x.p), int(x.q)) for x in result.entries()], dtype=object)
    return Exact(*values.reshape(len(parts(right)), -1, result.ncols()))


def _to_flint(matrix: np.ndarray) -> fmpq_mat:
    return fmpq_mat(*matrix.shape, [fmpq(x.numerator, x.denominator) for x in matrix.flat])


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
