"""Matrix products and sums."""

from math import prod
from typing import Any

import numpy as np

from proofs_check.exact.scalars import ZERO
from proofs_check.exact.values import Value, afford, to_array, to_matrix
from proofs_check.exact.work import Work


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
