"""The numerical radius: the greatest eigenvalue of Re(e^{iθ} A), over every angle θ.

One angle bounds it from below. For any Hermitian Z and unit x, the form of [[Z, A], [Aᴴ, −Z]] at
(x, e^{iθ} x) / √2 is Re(e^{iθ} xᴴ A x), so its greatest eigenvalue is a bound from above. By
Ando's theorem some Z attains it, whatever the shape of the numerical range.
"""

import numpy as np

from proofs_check.exact import matrix_functions, range_guesses, spectra
from proofs_check.exact.scalars import HALF, ZERO, between, clamp, is_zero
from proofs_check.exact.values import Value, matmul, settle, to_array
from proofs_check.exact.work import Work


def numerical_radius(work: Work, value: Value) -> Value:
    def greatest(matrix: Value) -> Value:
        """Of the Hermitian part."""
        work.spend(4 * matrix.re.size, 2 * value.height)
        return spectra.eig(work, settle(work, (matrix + matrix.adjoint()) * Value(HALF)))[0]

    # These two cases may give a rational exactly.
    if value.im is None and (value.re >= ZERO).all():
        return greatest(value)
    if value.is_exact and _is_normal(work, value):
        return matrix_functions.singular_values(work, value)[0]
    angle, guess = range_guesses.guess(work, value)
    low = greatest(value * Value(angle.cos(), angle.sin()))
    # The embedding is unitarily similar to A ⊕ conj(A), so it has the same numerical radius.
    a, z = value.embedded(), to_array(guess)
    high = greatest(Value(np.vstack([np.hstack([z, a]), np.hstack([a.T, -z])])))
    return Value(clamp(between(low.re.item(), high.re.item())))


def _is_normal(work: Work, a: Value) -> bool:
    return all(
        map(is_zero, (matmul(work, a, a.adjoint()) - matmul(work, a.adjoint(), a)).numbers())
    )
