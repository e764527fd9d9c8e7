"""Telling the rounding in a similarity matrix from its content, for NumPy and JAX arrays alike."""

from typing import Any

SINGLE = 2.0**-23
RESOLUTIONS = {"float32": SINGLE, "float16": 2.0**-10, "bfloat16": 2.0**-7}


def entry_tolerance(resolution: float) -> float:
    """For one entry. Any matrix may once have been computed in single precision."""
    return max(32 * SINGLE, 3 * resolution)


def is_noise(xp: Any, ascending: Any, slack: Any, for_rank: bool) -> Any:
    """Which eigenvalues of a rounded PSD matrix stand for zeros.

    Rounding scatters zeros to both sides, so the negative ones show how much of the smallest
    positive ones is noise. Thousands of tiny eigenvalues with no negative ones to match are real,
    and in a nearly collapsed batch they decide the score. `slack` is what one zero can become.
    A count of the rest needs a margin, which a sum is better without.
    """
    matched = -xp.sum(xp.minimum(ascending, 0)) * (2 if for_rank else 1)
    small = ascending <= xp.maximum(slack, -2 * ascending[0])
    return small & (xp.cumsum(xp.maximum(ascending, 0)) <= matched + slack)
