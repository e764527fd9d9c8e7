"""Products along axes, running sums and products, and permanents."""

from itertools import accumulate

import numpy as np

from proofs_check.exact.scalars import ONE
from proofs_check.exact.values import Value, afford, join, lines_of, settle, total
from proofs_check.exact.work import Work


def prod(work: Work, axes: tuple[int, ...], value: Value) -> Value:
    lines = value.linear(lambda part: lines_of(part, axes))
    while (length := lines.shape[-1]) > 1:
        half = length // 2
        work.spend(2 * lines.re.size, 2 * lines.height)
        pairs = settle(work, lines[..., :half] * lines[..., half : 2 * half])
        lines = join(lambda parts: np.concatenate(parts, -1), (pairs, lines[..., 2 * half :]))
    return lines[..., 0]


def cumsum(work: Work, axis: int, value: Value) -> Value:
    value, height = afford(work, value, terms=value.shape[axis])
    work.spend(value.re.size, height)
    return value.linear(lambda part: part.cumsum(axis))


def cumprod(work: Work, axis: int, value: Value) -> Value:
    def times(left: Value, right: Value) -> Value:
        work.spend(4 * right.re.size + 40, left.height + right.height)
        return settle(work, left * right)

    layers = value.linear(lambda part: np.moveaxis(part, axis, 0))
    products = accumulate((layers[index] for index in range(value.shape[axis])), times)
    return join(lambda parts: np.stack(parts, axis), tuple(products))


def per(work: Work, value: Value) -> Value:
    """Glynn's formula: the mean over signs s, with s₀ = 1, of Π s times Π (sᵀA)."""
    n = len(value.re)
    value, height = afford(work, value, terms=n)
    work.store(n << n, height)
    work.spend(n << n, height)
    sums, signs = value[:1], np.array([ONE])
    for row in range(1, n):
        sums = join(np.concatenate, (sums + value[row], sums - value[row]))
        signs = np.concatenate([signs, -signs])
    terms = prod(work, (1,), settle(work, sums)) * Value(signs / len(signs))
    return total(work, (0,), settle(work, terms))
