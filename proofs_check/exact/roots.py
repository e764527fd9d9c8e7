"""The eigenvalues of any square matrix, as the roots of its characteristic polynomial.

They can be put in an order in which each lies in the enclosure at its place. Which order that is
may differ from one call to the next, so the language lets no verdict rest on it. As a matrix
moves continuously within its own enclosure, each can be followed within the enclosure at its place.
"""

from functools import reduce
from math import prod

import numpy as np
from flint import acb, acb_mat, acb_poly, fmpq_mat, fmpq_poly

from proofs_check.exact import root_guesses, scalars, spectra
from proofs_check.exact.scalars import HALF, ONE, ZERO, Real, between, is_zero, plus_or_minus
from proofs_check.exact.values import Value, afford, identity, join, to_array, to_matrix
from proofs_check.exact.work import Imprecise, Work

Root = tuple[Real, Real]
_HIGHEST_FACTORED = 64  # degree; beyond it a hostile polynomial could take long


def eigvals(work: Work, value: Value) -> Value:
    if value.facts.hermitian:
        return spectra.eig(work, value)
    nonzero = ~((value.re == ZERO) & (value.imag == ZERO))
    if not (np.triu(nonzero, 1).any() and np.tril(nonzero, -1).any()):
        return value.linear(np.diagonal)
    terms = _characteristic(work, value)
    if terms.is_exact:
        found = _of_rationals(work, fmpq_poly(terms.re.tolist()), fmpq_poly(terms.imag.tolist()))
    else:
        zeros = 0 if value.facts.rank is None else len(value.re) - value.facts.rank
        found = [(ZERO, ZERO)] * zeros + _enclose(work, terms[zeros:])
    return Value([re for re, _ in found], [im for _, im in found])


def in_order_of(work: Work, wide: Value, narrow: Value) -> Value:
    """Of one spectrum: each enclosure of `wide` gives way to those of `narrow` that it meets."""
    work.spend(4 * wide.re.size * wide.shape[-1], work.max_height)
    parts = np.empty((2, *wide.shape), object)
    for at in np.ndindex(wide.shape):
        z, line = wide[at], narrow[at[:-1]]
        apart = (line.re != z.re) | (line.imag != z.imag)
        parts[:, *at] = [reduce(between, part[~apart]) for part in (line.re, line.imag)]
    return Value(parts[0], None if narrow.im is None else parts[1], narrow.height, narrow.facts)


def _characteristic(work: Work, value: Value) -> Value:
    """The coefficients of det(xI − A), from the constant one up."""
    n = len(value.re)
    if all(map(is_zero, (value[1:] - identity(n)[:-1]).numbers())):  # a companion matrix
        return join(np.concatenate, (-value[0, ::-1], Value([ONE])))
    # Balls cost n times as many operations and lose many bits, so rationals may be longer here.
    value, height = afford(work, value, terms=n, degree=min(n, 8))
    height = height * n // min(n, 8)
    if not value.is_exact:
        work.spend(n**4 * (1 if value.im is None else 4), native=True)
        terms = acb_mat(n, n, list(map(acb, value.re.flat, value.imag.flat))).charpoly().coeffs()
        return Value(
            [c.real for c in terms], value.im if value.im is None else [c.imag for c in terms]
        )
    x, y = to_matrix(value.re), to_matrix(value.imag)
    if value.im is None:
        work.spend(4 * n**3, height, native=True)
        return Value(x.charpoly().coeffs())
    # Those of X + tY are polynomials in t. Interpolate them at 0, ..., n and put t = i.
    work.spend(4 * n**4, height, native=True)
    vandermonde = fmpq_mat([[t**k for k in range(n + 1)] for t in range(n + 1)])
    samples = fmpq_mat([(x + y * t).charpoly().coeffs() for t in range(n + 1)])
    rows = to_array(vandermonde.solve(samples))
    return Value(*(rows[k::4].sum(0) - rows[k + 2 :: 4].sum(0) for k in (0, 1)))


def _of_rationals(work: Work, re: fmpq_poly, im: fmpq_poly) -> list[Root]:
    """Of a monic polynomial. Its real roots are those that its two parts share."""
    n, height = re.degree(), max(x.numer().height_bits() for x in (re, im))
    work.spend(10 * n * n * (n if n <= _HIGHEST_FACTORED else 1) + 1000, height, native=True)
    shared = re.gcd(im)
    re, im = re // shared, im // shared
    found = _enclose(work, Value(re.coeffs(), [im[k] for k in range(re.length())]))
    _, factors = shared.factor() if n <= _HIGHEST_FACTORED else shared.factor_squarefree()
    for factor, count in factors:
        found += count * _enclose(work, Value((factor / factor[factor.degree()]).coeffs()))
    return found


def _enclose(work: Work, terms: Value) -> list[Root]:
    """The roots of a monic polynomial, each as often as it is repeated."""
    zeros = int(np.argmin((terms.re == ZERO) & (terms.imag == ZERO)))
    terms, found = terms[zeros:], [(ZERO, ZERO)] * zeros
    n = len(terms.re) - 1
    if n < 2:
        return found + [(-terms.re[0], -terms.imag[0])] * n
    if n == 2 and terms.im is None and terms.is_exact:
        centre = -terms.re[1] * HALF
        reach = scalars.power(work, abs(square := centre * centre - terms.re[0]), HALF)
        return found + [(centre + x, ZERO) if square > 0 else (centre, x) for x in (reach, -reach)]
    boxes = _boxes(work, acb_poly(list(map(acb, terms.re, terms.imag))))
    is_real = terms.im is None
    is_even = is_real and all(map(is_zero, terms.re[1::2]))
    for k, box in enumerate(boxes):
        re = ZERO if is_even and _is_own_image(boxes, k, -box.conjugate()) else box.real
        im = ZERO if is_real and _is_own_image(boxes, k, box.conjugate()) else box.imag
        found.append((re, im))
    return found


def _is_own_image(boxes: list[acb], k: int, image: acb) -> bool:
    """A reflection takes root k to a root in `image`, which is itself if it can be no other."""
    return not any(image.overlaps(box) for j, box in enumerate(boxes) if j != k)


def _boxes(work: Work, p: acb_poly) -> list[acb]:
    """For distinct z and wₖ = p(zₖ) / Π (zₖ − zⱼ), the roots are the eigenvalues of diag(z) − w 1ᵀ.

    By Gershgorin's theorem, any m of the discs about zₖ − wₖ of radius (n − 1) |wₖ| that meet
    none of the others hold m roots.
    """
    points, n = [z.mid() for z in root_guesses.guess(work, p)], p.degree()
    work.spend(20 * n * n)
    groups: list[list[acb]] = []
    for k, z in enumerate(points):
        w = p(z) / prod(z - other for j, other in enumerate(points) if j != k)
        if not w.is_finite():
            raise Imprecise("its eigenvalues could not be told apart")
        slack = plus_or_minus((n - 1) * w.abs_upper())
        merged, apart = [z - w + acb(slack, slack)], []
        for group in groups:
            if any(map(merged[0].overlaps, group)):
                merged += group
            else:
                apart.append(group)
        groups = [*apart, merged]
    return [hull for group in groups for hull in [reduce(acb.union, group)] * len(group)]
