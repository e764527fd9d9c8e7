"""Estimated seconds of exact work on one core, to within a factor of about two.

Work is estimated, never read from a clock, so that a witness repeats exactly.
"""

from __future__ import annotations

import math

from proofs_check.domains import Constraint, Domain
from proofs_check.graph import Op, Program

_DECOMPOSITIONS = {Op.EIG, Op.WEIGHTED_EIG, Op.SINGULAR_VALUES, Op.SPECTRAL_RADIUS}
_DECOMPOSITIONS |= {Op.LOGM, Op.POWM, Op.TRACE_LOG}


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
    for node in program.nodes:
        seconds += 1e-5 + 5e-7 * math.prod(node.shape)
        if node.op in _DECOMPOSITIONS:
            size = max(node.args[0].shape)
            seconds += (8e-5 + 6e-6 * size**2 + 2e-7 * size**3) * (1 if node.facts.real else 2)
        elif node.op is Op.PER:
            seconds += 1e-6 * node.args[0].shape[0] * 2 ** node.args[0].shape[0]
    return seconds
