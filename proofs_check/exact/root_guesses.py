"""Guessing the roots of a polynomial to any precision, by Aberth's iteration.

Nothing here is trusted: a bad guess costs accuracy and never soundness.
"""

import math

from flint import acb, acb_poly, arb

from proofs_check.exact.work import Work


def guess(work: Work, p: acb_poly) -> list[acb]:
    """A point for each root. Those of a cluster stay as far apart as the coefficients allow.

    The constant coefficient must not be exactly 0.
    """
    points, slope = _on_circles(work, p), p.derivative()
    moving = list(range(len(points)))
    for _ in range(work.bits + len(points)):
        work.spend(len(moving) * (6 * len(points) + 10))
        for k in moving.copy():
            z, value = points[k], p(points[k])
            if abs(value.mid()) > 4 * value.rad():
                pull = sum(1 / (z - other) for other in points if other is not z)
                step = 1 / (slope(z).mid() / value.mid() - pull).mid()
                if step.is_finite():
                    points[k] = (z - step).mid()
                    continue
            moving.remove(k)
        if not moving:
            break
    return points


def _on_circles(work: Work, p: acb_poly) -> list[acb]:
    """The upper hull of the logarithms of the coefficients has the roots' sizes as its slopes."""
    n, points = p.degree(), list[acb]()
    work.spend(n * n + 40 * n)
    sizes = [c.abs_upper() for c in p.coeffs()]
    logs = [float(size.log().mid()) if size > 0 else -math.inf for size in sizes]
    while (first := len(points)) < n:
        rise, last = max(
            ((logs[k] - logs[first]) / (k - first), k) for k in range(first + 1, n + 1)
        )
        # The angles avoid any symmetry of the polynomial, which the iteration would keep.
        angles = (math.tau * k / (last - first) + first + 0.4 for k in range(last - first))
        points += [acb(arb(-rise), angle).exp().mid() for angle in angles]
    return points
