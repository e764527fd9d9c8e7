"""Guessing the angle and the matrix Z that bound a numerical radius, to any precision.

Nothing here is trusted: a bad guess costs accuracy and never soundness. The height of an angle θ
is the greatest eigenvalue of Re(e^{iθ} A) = P cos θ + S sin θ.
"""

import math
from contextlib import suppress

import numpy as np
from flint import acb, acb_mat, acb_poly, arb, arb_mat

from proofs_check.exact import eigenvectors, root_guesses
from proofs_check.exact.values import Value, to_matrix
from proofs_check.exact.work import Work, precision

_SCANNED = np.linspace(0, math.tau, 64, endpoint=False)


def guess(work: Work, value: Value) -> tuple[arb, arb_mat]:
    """Z is for `value.embedded()`."""
    n, real = len(value.re), arb_mat(to_matrix(value.embedded())).mid()
    z, angle = real * 0, arb(0)
    if not (scale := max(map(abs, real.entries()))) > 0:
        return angle, z
    turned = Value(value.re, value.imag), Value(-value.imag, value.re)
    parts = [arb_mat(to_matrix(x.embedded())) / scale for x in turned]
    p, s = (((x + x.transpose()) / 2).mid() for x in parts)
    # Rounding, and the blur of the entries, keep the two bounds this far apart.
    blur = max(arb(x).rad() for x in value.numbers()) / scale
    slack = (arb((1, -5 * work.bits // 8)) + blur).mid()

    work.spend(len(_SCANNED) * 8 * n**3 // (1 + work.bits // 64), native=True)
    floats = np.array([p.tolist(), s.tolist()], float)
    scan = np.tensordot(np.stack([np.cos(_SCANNED), np.sin(_SCANNED)], 1), floats, 1)
    angle = arb(_SCANNED[np.argmax(np.linalg.eigvalsh(scan)[:, -1])])
    for _ in range(n + work.bits.bit_length()):
        height, angle = _climb(work, p, s, angle, slack)
        level = (scale * (height + slack)).mid()
        z, is_above = _reduce(work, real, level, slack)
        if is_above:
            break
        angles = _between_crossings(work, value, level)
        best, better = max((_newton(work, p, s, x, slack)[0], x) for x in angles)
        if not best > height:
            break
        angle = better
    return angle, z


def _climb(work: Work, p: arb_mat, s: arb_mat, angle: arb, slack: arb) -> tuple[arb, arb]:
    """The height and the angle of the peak nearby."""
    height, slope, step = _newton(work, p, s, angle, slack)
    for _ in range(work.bits):
        if not slope * step > slack / 16:
            break
        higher, slope, further = _newton(work, p, s, (angle + step).mid(), slack)
        if not higher > height:
            break
        height, angle, step = higher, (angle + step).mid(), further
    return height, angle


def _newton(work: Work, p: arb_mat, s: arb_mat, angle: arb, slack: arb) -> tuple[arb, arb, arb]:
    """The height, its slope, and Newton's step towards a peak."""
    n, (sin, cos) = p.nrows(), angle.sin_cos()
    work.spend(4 * n**3, native=True)
    work.spend(10 * n * n + 100)
    values, basis = eigenvectors.guess(work, (p * cos + s * sin).mid())
    height, top = max((x.mid(), k) for k, x in enumerate(values))
    column = arb_mat([[basis[k, top]] for k in range(n)])
    rates = (basis.transpose() * ((s * cos - p * sin) * column)).mid().entries()
    pairs = zip(rates, values, strict=True)
    bend = height - 2 * sum(r * r / (height - x) for r, x in pairs if height - x > slack)
    return height, rates[top], (rates[top] / bend).mid() if bend > 0 else arb(0)


def _reduce(work: Work, a: arb_mat, level: arb, slack: arb) -> tuple[arb_mat, bool]:
    """Z = r − X, where X + Aᵀ X⁻¹ A = 2r; and whether cyclic reduction found X.

    It does, in about log₂(1 / √δ) steps, if the level r is 1 + δ times the numerical radius.
    """
    z = a * 0 - level
    q = -2 * z
    with precision(2 * work.bits), suppress(ZeroDivisionError):
        for _ in range(work.bits // 3 + 10):
            work.spend(12 * a.nrows() ** 3, 2 * work.bits, native=True)
            work.spend(a.nrows() ** 2 + 20)
            back = a.transpose()
            right, left = (q.solve(x, algorithm="approx") for x in (a, back))
            change = (back * right).mid()
            z, q, a = (z + change).mid(), (q - change - a * left).mid(), (a * right).mid()
            if max(map(abs, change.entries())) < level * slack / 1024:
                return z, True
    return z, False


def _between_crossings(work: Work, value: Value, level: arb) -> list[arb]:
    """Where the height passes r, u = e^{iθ} is a root of det(u² A − 2 r u + Aᴴ)."""
    n = len(value.re)
    work.spend((2 * n + 1) * 8 * n**3, native=True)
    a = acb_mat(n, n, list(map(acb, value.re.flat, value.imag.flat))).mid()
    units = [(acb(2 * k) / (2 * n + 1)).exp_pi_i() for k in range(2 * n + 1)]
    terms = acb.dft(
        [(a * (u * u) - 2 * level * u + a.conjugate().transpose()).det() for u in units]
    )
    blur = arb(0, max(c.abs_upper() for c in terms) * arb((1, -work.bits)) + arb((1, -(2**30))))
    roots = root_guesses.guess(work, acb_poly([c + blur for c in terms]))
    ends = sorted(u.arg().mid() for u in roots)
    following = [*ends[1:], ends[0] + 2 * arb.pi()]
    return [((x + y) / 2).mid() for x, y in zip(ends, following, strict=True)]
