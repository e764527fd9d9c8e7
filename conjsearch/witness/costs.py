"""Estimated seconds of exact work on one core, to within a factor of about two.

Work is estimated, never read from a clock, so that a witness repeats exactly.
"""

from __future__ import annotations

import math

from conjsearch.costs import exact_cost
from proofs_check.domains import Constraint, Domain
from proofs_check.graph import Program


def rounding_cost(domain: Domain) -> float:
    """To round one member and test it."""
    constraints, shape = domain.constraints, domain.member_shape
    size = math.prod(shape) * (1 + domain.complex)
    seconds = 1.2e-4 * (1 + domain.complex) + 3e-6 * size
    if Constraint.ORTHONORMAL_COLUMNS in constraints:
        seconds += min(shape[-1], 6) * (3e-4 + 1e-5 * size)
    if Constraint.UNIT_COLUMNS in constraints or Constraint.UNIT_DIAGONAL in constraints:
        seconds += 6e-5 * shape[-1] + 1e-5 * size
    if constraints & {Constraint.SUM_TO_IDENTITY, Constraint.METRIC}:
        seconds += min(shape[-1], 10) * (1e-4 + 1e-6 * size)
    if Constraint.PSD in constraints:
        rows = shape[-1] * (1 + domain.complex)
        seconds += min(2e-9 * rows**4, 1e-5 * rows**2)
    return seconds + 2e-4 * (domain.bounds is not None)


def length_cost(digits: float) -> float:
    """What long numbers add to the rounding or the check of a point with so many digits in all."""
    return 5e-7 * max(0.0, digits - 10_000)


def check_cost(program: Program) -> float:
    """To decide the claim at one point."""
    seconds = 1e-4 + sum(rounding_cost(d) * (d.count or 1) / 2 for d in program.domains.values())
    return seconds + exact_cost(program.nodes)
