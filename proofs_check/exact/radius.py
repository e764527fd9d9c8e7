"""The spectral radius of any square matrix."""

from math import comb

from flint import arb, arb_mat, arb_poly, fmpq_poly

from proofs_check.exact import decomposition, order, spectra
from proofs_check.exact.scalars import ZERO, Real, between, clamp, is_zero
from proofs_check.exact.values import Value, afford, to_matrix
from proofs_check.exact.work import Work


def spectral_radius(work: Work, value: Value) -> Value:
    if value.facts.hermitian:
        sizes = [clamp(abs(x)) for x in spectra.eigenvalues(work, value, psd=value.facts.psd)]
        return Value(order.in_order(work, sizes, [-1], value.height)[0])
    n = len(value.re) * (1 if value.im is None else 2)
    value, height = afford(work, value, terms=n, degree=n)
    # Embedding adds the conjugate eigenvalues, which have the same sizes.
    matrix = to_matrix(value.embedded())
    if isinstance(matrix, arb_mat):
        work.spend(n**4, native=True)
        return Value(_largest_root(work, matrix.charpoly()))
    work.spend(4 * n**3, height, native=True)
    polynomial = matrix.charpoly()
    polynomial //= polynomial.gcd(polynomial.derivative())
    radius = _largest_root(work, arb_poly(polynomial.coeffs()))
    candidate = decomposition.rational_within(arb(radius), matrix)
    if candidate is not None and candidate > ZERO:
        # Take out the roots that are `candidate` times a root of unity, and look at the rest.
        rest = polynomial
        for period in range(1, 2 * n + 1):
            work.spend(n * n, 2 * height, native=True)
            rest //= rest.gcd(fmpq_poly([-(candidate**period)] + [0] * (period - 1) + [1]))
        if rest != polynomial and _largest_root(work, arb_poly(rest.coeffs())) < candidate:
            return Value(candidate)
    return Value(radius)


def _largest_root(work: Work, polynomial: arb_poly) -> Real:
    """The largest size ρ of a root of a monic polynomial, by Graeffe's root squaring.

    If cₖ is the coefficient k places from the top, max (|cₖ| / C(n, k))^(1/k) <= ρ by Vieta's
    formulas and ρ <= 2 max |cₖ|^(1/k) by Fujiwara's bound. Squaring the roots halves the
    logarithm of the ratio of these bounds, however closely the roots are clustered.
    """
    n = polynomial.degree()
    if all(c == ZERO for c in polynomial.coeffs()[:n]):
        return ZERO
    low, high = arb.neg_inf(), arb.pos_inf()
    for squarings in range(work.bits + 1):
        work.spend(2 * n * n + 10 * n + 10)
        terms = polynomial.coeffs()
        if squarings % 8 == 0:
            work.spend(30 * n)
            ranked = [(k, terms[n - k]) for k in range(1, n + 1) if not is_zero(terms[n - k])]
            for k, c in ranked:
                if c != ZERO:
                    low = max(low, ((c.abs_lower() / comb(n, k)).log() / (k << squarings)).lower())
            bound = max((c.abs_upper().log() / k).upper() for k, c in ranked)
            high = min(high, ((bound + arb.const_log2()) / (1 << squarings)).upper())
            if squarings >= 16 and not any(c != ZERO for _, c in ranked):
                break
        even, odd = arb_poly(terms[::2]), arb_poly(terms[1::2])
        polynomial = even * even - (odd * odd).left_shift(1)
    return clamp(between(low.exp() if low.is_finite() else ZERO, high.exp()))
