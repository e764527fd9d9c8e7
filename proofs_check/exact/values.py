"""Arrays of real numbers, complex arrays as pairs of them, and their sums and products."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat, fmpz

from proofs_check.exact.scalars import ONE, ZERO, Real, plus_or_minus
from proofs_check.exact.work import Imprecise, Undefined, Work
from proofs_check.graph import Facts

_NO_FACTS = Facts()
_LONGEST_HEIGHT = 2**24
MAX_EXPONENT = 2**40
_TOO_LARGE = arb((1, MAX_EXPONENT))
_TOO_SMALL = arb((1, -MAX_EXPONENT))


@dataclass(frozen=True, eq=False)
class Exact:
    """An array of rationals, or of Gaussian rationals when `im` is given.

    Each part is an object array of `Fraction` or `int`, with no axes for a scalar.
    """

    re: np.ndarray
    im: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "re", np.asarray(self.re, dtype=object))
        if self.im is not None:
            object.__setattr__(self, "im", np.asarray(self.im, dtype=object))
            if self.im.shape != self.re.shape:
                raise ValueError(f"the parts have shapes {self.re.shape} and {self.im.shape}")

    @property
    def shape(self) -> tuple[int, ...]:
        return self.re.shape


Point = Mapping[str, Exact]


class Value:
    """The value of a node: object arrays of `Real`, with `im` None when it is exactly 0.

    The operators neither count work nor limit the length of rationals; `settle` follows them.
    """

    __slots__ = ("facts", "height", "im", "re")

    def __init__(self, re: Any, im: Any = None, height: int = 0, facts: Facts = _NO_FACTS) -> None:
        self.re = np.asarray(re, dtype=object)
        self.im = None if im is None else np.asarray(im, dtype=object)
        self.height = height  # of a settled value: no rational in it has more bits
        self.facts = facts

    @classmethod
    def of(cls, exact: Exact) -> Value:
        """The same numbers, however long they are."""
        real = exact.im is None or not exact.im.any()
        value = Value(exact.re, None if real else exact.im)
        value = value.entrywise(lambda x: fmpq(int(x.numerator), int(x.denominator)))
        value.height = max((x.height_bits() for x in value.numbers()), default=0)
        return value

    @property
    def shape(self) -> tuple[int, ...]:
        return self.re.shape

    @property
    def imag(self) -> np.ndarray:
        return filled(self.shape, ZERO) if self.im is None else self.im

    @property
    def is_exact(self) -> bool:
        return arb not in map(type, self.numbers())

    def numbers(self) -> list[Real]:
        """The entries of both parts."""
        entries = self.re.ravel().tolist()
        return entries if self.im is None else entries + self.im.ravel().tolist()

    def linear(self, function: Callable[[np.ndarray], Any]) -> Value:
        """Apply a real linear map, such as indexing or a sum, to each part."""
        return Value(function(self.re), None if self.im is None else function(self.im), self.height)

    def entrywise(self, function: Callable[[Any], Real]) -> Value:
        """Apply a function to each entry of each part."""
        return self.linear(lambda part: each(function, part))

    def __getitem__(self, index: Any) -> Value:
        return self.linear(lambda part: part[index])

    def __neg__(self) -> Value:
        return self.linear(np.negative)

    def __add__(self, other: Value) -> Value:
        real = self.im is None and other.im is None
        return Value(self.re + other.re, None if real else self.imag + other.imag)

    def __sub__(self, other: Value) -> Value:
        real = self.im is None and other.im is None
        return Value(self.re - other.re, None if real else self.imag - other.imag)

    def __mul__(self, other: Value) -> Value:
        return self.bilinear(np.multiply, other)

    def bilinear(self, times: Callable[[np.ndarray, np.ndarray], Any], other: Value) -> Value:
        """Extend a product of real arrays to complex ones."""
        if other.im is None:
            return self.linear(lambda part: times(part, other.re))
        if self.im is None:
            return other.linear(lambda part: times(self.re, part))
        return Value(
            times(self.re, other.re) - times(self.im, other.im),
            times(self.re, other.im) + times(self.im, other.re),
        )

    def equals(self, other: Value) -> bool:
        """Whether every entry certainly does."""
        real = self.im is None and other.im is None
        return bool((self.re == other.re).all() and (real or (self.imag == other.imag).all()))

    def diagonals(self) -> Value:
        return self.linear(lambda part: part.diagonal(0, -2, -1))

    def matrices(self) -> list[Value]:
        """Those of a stack, or else the one."""
        return [self[index] for index in np.ndindex(self.shape[:-2])]

    def conjugate(self) -> Value:
        return Value(self.re, None if self.im is None else -self.im, self.height)

    def adjoint(self) -> Value:
        return self.conjugate().linear(lambda part: part.swapaxes(-1, -2))

    def embedded(self) -> np.ndarray:
        """A real matrix as it is, and X + iY as [[X, -Y], [Y, X]].

        This preserves sums, products and adjoints, and so inverses and matrix functions. It
        doubles the rank, and repeats each eigenvalue of a Hermitian matrix.
        """
        if self.im is None:
            return self.re
        return np.vstack([np.hstack([self.re, -self.im]), np.hstack([self.im, self.re])])

    def unembed(self, image: np.ndarray) -> Value:
        """The matrix f(self), given f(self.embedded())."""
        n = len(self.re)
        return Value(image) if self.im is None else Value(image[:n, :n], image[n:, :n])


def each(function: Callable[[Any], Any], array: np.ndarray) -> np.ndarray:
    return np.fromiter(map(function, array.flat), object, array.size).reshape(array.shape)


def filled(shape: tuple[int, ...], x: Real) -> np.ndarray:
    return np.full(shape, x, dtype=object)


def identity(n: int) -> Value:
    return Value(np.where(np.eye(n, dtype=bool), ONE, ZERO), height=1)


def join(function: Callable[[list[np.ndarray]], np.ndarray], values: tuple[Value, ...]) -> Value:
    """Stack or concatenate."""
    real = all(value.im is None for value in values)
    return Value(
        function([value.re for value in values]),
        None if real else function([value.imag for value in values]),
        max(value.height for value in values),
    )


def to_matrix(array: np.ndarray) -> Any:
    """Flint's matrix: of rationals if every entry is one, and otherwise of balls."""
    entries = array.ravel().tolist()
    return (arb_mat if arb in map(type, entries) else fmpq_mat)(*array.shape, entries)


def to_array(matrix: Any) -> np.ndarray:
    shape = matrix.nrows(), matrix.ncols()
    return np.fromiter(matrix.entries(), object, prod(shape)).reshape(shape)


def settle(work: Work, value: Value) -> Value:
    """Round long rationals to balls, and turn short balls of radius 0 into rationals."""
    re, height = _settle_part(work, value.re)
    if value.im is None:
        return Value(re, None, height)
    im, im_height = _settle_part(work, value.im)
    real = all(type(x) is fmpq and not x for x in im.flat)
    return Value(re, None if real else im, max(height, im_height))


def _settle_part(work: Work, part: np.ndarray) -> tuple[np.ndarray, int]:
    entries, height, changed = part.ravel().tolist(), 0, False
    for index, x in enumerate(entries):
        if type(x) is arb:
            if not abs(x) < _TOO_LARGE:
                raise Imprecise(f"its enclosure reaches beyond 2^{MAX_EXPONENT}")
            if abs(x.mid()) < _TOO_SMALL and not x.is_zero():
                # An exponent may have any number of digits, and each squaring would add one.
                x = entries[index] = plus_or_minus(x.abs_upper().max(_TOO_SMALL))
                changed = True
            if not x.is_exact() or abs(x.man_exp()[1]) > work.bits:
                continue
            x = entries[index] = x.fmpq()
            changed = True
        bits = x.height_bits()
        if bits > work.max_height:
            entries[index] = arb(x)
            changed = True
        elif bits > height:
            height = bits
    if height > work.bits:
        work.store(len(entries), height)
    if changed:
        part = np.fromiter(entries, object, part.size).reshape(part.shape)
    return part, height


def common_height(work: Work, numbers: list[Real], limit: int) -> int:
    """Bits enough for each rational over their common denominator, or a number above `limit`."""
    denominator, height = fmpz(1), 0
    for x in numbers:
        if type(x) is fmpq and x:
            height = max(height, x.height_bits())
            denominator = denominator.lcm(x.q)
            if denominator.bit_length() > limit:
                break
    work.spend(len(numbers), denominator.bit_length(), native=True)
    return denominator.bit_length() + height


def afford(work: Work, value: Value, *, terms: int = 1, degree: int = 1) -> tuple[Value, int]:
    """Prepare for products of `degree` sums of `terms` entries of a settled value.

    Returns the value, in balls if the result could be too long, and the length to pay for.
    """
    height = degree * terms * value.height
    if height > work.max_height and terms > 1:
        height = min(height, degree * common_height(work, value.numbers(), work.max_height))
    if height <= work.max_height:
        return value, height
    return value.entrywise(arb), 0


def height_for_elimination(work: Work, matrix: fmpq_mat) -> int:
    limit = _LONGEST_HEIGHT // max(matrix.nrows() * matrix.ncols(), 1)
    height = common_height(work, matrix.entries(), limit)
    return min(matrix.nrows(), matrix.ncols()) * height if height <= limit else 2**62


def paid_for_elimination(work: Work, matrix: fmpq_mat) -> fmpq_mat:
    m, n = matrix.nrows(), matrix.ncols()
    work.spend(m * n * min(m, n) // 2 + 1, height_for_elimination(work, matrix), native=True)
    return matrix


def reciprocal(work: Work, value: Value) -> Value:
    if value.im is not None:
        squared = Value((value * value.conjugate()).re)
        return value.conjugate() * reciprocal(work, squared)
    if not (value.re != ZERO).all():
        if (value.re == ZERO).any():
            raise Undefined("a divisor other than 0")
        raise Imprecise("a divisor is too close to 0")
    return Value(np.divide(ONE, value.re))


def matmul(work: Work, left: Value, right: Value) -> Value:
    inner = left.shape[-1]
    left, left_height = afford(work, left, terms=inner)
    right, right_height = afford(work, right, terms=inner)
    return multiply_matrices(work, left, right, left_height + right_height)


def multiply_matrices(work: Work, left: Value, right: Value, height: int) -> Value:
    """The product with no rounding of rationals, whose entries have at most `height` bits."""

    def times(a: np.ndarray, b: np.ndarray) -> Any:
        if a.ndim == b.ndim == 2 and a.size * b.shape[1] > 64:
            work.spend(a.size * b.shape[1], height, native=True)
            work.spend(len(a) * b.shape[1], height)
            return to_array(to_matrix(a) * to_matrix(b))
        stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]) if max(a.ndim, b.ndim) > 2 else ()
        work.spend(prod(stack) * prod(a.shape[-2:]) * prod(b.shape[1:][-1:]), height)
        return a @ b

    return left.bilinear(times, right)


def total(work: Work, axes: tuple[int, ...], value: Value) -> Value:
    value, height = afford(work, value, terms=prod(value.shape[axis] for axis in axes))
    work.spend(value.re.size, height)
    return value.linear(lambda part: np.add.reduce(part, axis=axes, initial=ZERO))


def lines_of(array: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
    """The array with `axes` merged into one last axis."""
    kept = [axis for axis in range(array.ndim) if axis not in axes]
    shape = (*(array.shape[axis] for axis in kept), prod(array.shape[axis] for axis in axes))
    return array.transpose(*kept, *axes).reshape(shape)
