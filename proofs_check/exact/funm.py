"""Any function of a Hermitian matrix, from enclosures of its values at the eigenvalues alone.

B = Q diag(λ) Qᵀ from `decomposition` has the eigenvalues of A. If u and q are eigenvectors of
A and B, for λᵢ and λⱼ, then uᵀ(A − B)q = (λᵢ − λⱼ) uᵀq, and likewise with f(A), f(B) and f(λ).
So |uᵀq| is at most 1, and at most ‖A − B‖ / |λᵢ − λⱼ|, which bounds each entry of f(A) − f(B) in
those bases. Nothing is asked of f between the eigenvalues.
"""

from itertools import combinations

import numpy as np
from flint import arb

from proofs_check.exact import decomposition, matrix_functions, spectra
from proofs_check.exact.scalars import ZERO, Real, plus_or_minus
from proofs_check.exact.values import Value, to_array
from proofs_check.exact.work import Work


def argument(work: Work, name: str, value: Value) -> Value:
    return value


def funm(work: Work, matrix: Value, eigenvalues: Value, images: Value) -> Value:
    def of_part(part: np.ndarray) -> Value:
        return _real_function(work, matrix, eigenvalues.re.tolist(), part.tolist())

    if images.im is None:
        return of_part(images.re)
    re, im = of_part(images.re), of_part(images.im)
    return re + Value(-im.imag, im.re)


def _real_function(work: Work, matrix: Value, values: list[Real], images: list[Real]) -> Value:
    """The values descend."""
    n, diagonal = len(values), spectra.diagonal_of(matrix)
    if matrix.is_exact and arb not in map(type, values):
        table = dict(zip(values, images, strict=True))
        if diagonal is not None:
            return Value(
                np.where(np.eye(n, dtype=bool), Value([*map(table.get, diagonal)]).re, ZERO)
            )
        if arb not in map(type, images):
            return matrix_functions.interpolate(work, matrix, table)
    parts = decomposition.decompose(work, matrix)
    copies = len(parts.eigenvalues) // n  # the embedding of a complex matrix repeats each
    work.spend(6 * n * n)
    work.spend(2 * (copies * n) ** 3, native=True)
    total = arb(0)
    for (x, fx), (y, fy) in combinations(zip(values, images, strict=True), 2):
        gap = arb(x - y).abs_lower()
        term = arb(fx - fy).abs_upper() * (parts.error / gap if gap > parts.error else 1)
        total += 2 * copies**2 * term * term
    image = decomposition.compose(parts.basis, [fx for fx in images[::-1] for _ in range(copies)])
    return matrix.unembed(to_array(image) + plus_or_minus(total.abs_upper().sqrt()))
