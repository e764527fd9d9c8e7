"""The convolution of two vectors, as a product of polynomials."""

import numpy as np
from flint import arb, arb_poly, fmpq_poly

from proofs_check.exact.scalars import ZERO
from proofs_check.exact.values import Value, afford, common_height
from proofs_check.exact.work import Work


def convolve(work: Work, left: Value, right: Value) -> Value:
    # A polynomial holds its coefficients over one denominator, as a sum of them would.
    left, right = (afford(work, x, terms=len(x.re))[0] for x in (left, right))
    height = sum(common_height(work, x.numbers(), work.max_height) for x in (left, right))

    def times(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        size = len(x) + len(y) - 1
        kind = arb_poly if arb in map(type, (*x, *y)) else fmpq_poly
        products = len(x) * len(y) if kind is arb_poly else 8 * size * size.bit_length()
        work.spend(products, height, native=True)
        work.spend(size, height)
        terms = (kind(x.tolist()) * kind(y.tolist())).coeffs()
        return np.array(terms + [ZERO] * (size - len(terms)), dtype=object)

    return left.bilinear(times, right)
