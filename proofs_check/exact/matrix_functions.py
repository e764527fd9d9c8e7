"""Functions of a positive semidefinite matrix, and singular values, which rest on one.

With B = Q diag(λ) Qᵀ from `decomposition`, f(B) can be computed in balls, and A and B have
the same eigenvalues. So ‖f(A) − f(B)‖_F <= L ‖A − B‖_F, where L is any Lipschitz constant of f
on those eigenvalues. Roots have none near 0; there ‖Aᵗ − Bᵗ‖ <= ‖A − B‖ᵗ for 0 < t <= 1, in the
operator norm, as x^t is operator monotone. Both norms bound every entry.
"""

from collections.abc import Callable

import numpy as np
from flint import arb, fmpq

from proofs_check.exact import scalars, spectra
from proofs_check.exact.scalars import HALF, ONE, ZERO, Real, clamp, plus_or_minus
from proofs_check.exact.values import Value, identity, matmul, settle, to_array
from proofs_check.exact.work import Work
from proofs_check.graph import Facts

# Bounds ‖f(A) − f(B)‖, given the eigenvalues that are not exactly 0 and a bound on ‖A − B‖_F.
Modulus = Callable[[list[Real], arb], Real]


def powm(work: Work, value: Value, exponent: Value) -> Value:
    t = exponent.re.item()
    if t == ZERO:
        return identity(len(value.re))
    if scalars.is_integer(t) and abs(t) <= 1024 and value.is_exact:
        from proofs_check.exact.whole_powers import matrix_power

        return matrix_power(work, value, int(t.p))

    def modulus(nonzero: list[Real], error: arb) -> Real:
        if all(x > ZERO for x in nonzero):
            # A chord between positive points has slope t x^(t−1), and one from 0 has x^(t−1).
            ends = arb(nonzero[0]), arb(nonzero[-1])
            slope = arb.max(*(arb(scalars.power(work, x, t - 1)) for x in ends))
            return abs(arb(t)).max(1) * slope * error
        # A ball t may lie on both sides of 1, and then both bounds count.
        holder = ZERO if t >= ONE else scalars.power(work, error, t)
        top = arb(nonzero[-1]).abs_upper()
        return holder + (ZERO if t < ONE else t * scalars.power(work, top, t - 1) * error)

    return apply(work, value, lambda x: scalars.power(work, x, t), modulus)


def singular_values(work: Work, value: Value) -> Value:
    wide = value if value.shape[0] <= value.shape[1] else value.adjoint()
    gram = settle(work, matmul(work, wide, wide.adjoint()))
    gram.facts = Facts(psd=True, rank=value.facts.rank)
    return spectra.eig(work, gram).entrywise(lambda x: scalars.power(work, clamp(x), HALF))


def apply(work: Work, value: Value, function: Callable[[Real], Real], modulus: Modulus) -> Value:
    """f(A), for a PSD A."""
    work.spend(2 * scalars.FUNCTION_COST * len(value.re))
    diagonal = spectra.diagonal_of(value)
    if diagonal is not None:
        images = [function(clamp(x)) for x in diagonal]
        return Value(np.where(np.eye(len(images), dtype=bool), Value(images).re, ZERO))
    found = spectra.eigenvalues(work, value, psd=True)
    images = settle(work, Value([function(x) for x in found])).re.tolist()
    nonzero = [x for x in found if not scalars.is_zero(x)]
    if not nonzero or (value.is_exact and arb not in map(type, found + images)):
        return interpolate(work, value, dict(zip(found, images, strict=True)))
    from proofs_check.exact.decomposition import compose, decompose

    parts = decompose(work, value)
    work.spend(2 * len(found) ** 3, native=True)
    slack = plus_or_minus(modulus(nonzero, parts.error))
    return value.unembed(to_array(compose(parts.basis, images)) + slack)


def interpolate(work: Work, value: Value, images: dict[fmpq, fmpq]) -> Value:
    """p(A), for the polynomial p that takes each eigenvalue to its image, in Newton's form."""
    nodes, differences = list(images), Value(list(images.values()))
    one = identity(len(value.re))
    result, basis = one * differences[0], one
    for k in range(1, len(nodes)):
        work.spend(8 * value.re.size, work.max_height)
        steps = Value([1 / (high - low) for low, high in zip(nodes, nodes[k:], strict=False)])
        differences = settle(work, (differences[1:] - differences[:-1]) * steps)
        factor = settle(work, value - one * Value(nodes[k - 1]))
        basis = settle(work, matmul(work, basis, factor))
        result = settle(work, result + basis * differences[0])
    return result
