"""Estimated seconds of exact work on one core, to within a factor of about two.

Work is estimated, never read from a clock, so that a witness repeats exactly.
"""

from conjsearch.costs import exact_cost
from conjsearch.sets.base import set_of
from proofs_check.graph import Program

# Enough for any violation that survives rounding, and an exact tie costs little to give up on.
QUICK_BITS = 256


def check_cost(program: Program) -> float:
    """To decide the claim at one point."""
    members = sum(set_of(d).rounding_cost() * (d.count or 1) for d in program.domains.values())
    return 1e-4 + members / 2 + exact_cost(program.nodes)
