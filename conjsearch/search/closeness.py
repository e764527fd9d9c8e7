"""How close starts came to a counterexample, in a measure that the equality case cannot win."""

import numpy as np

from conjsearch.outcomes import Status
from conjsearch.search.rows import Rows, depth

EQUAL = 1e-7  # sides this close, beside their terms, are at an equality case


def ranks_of(rows: Rows, places: np.ndarray | slice, has_goal: bool) -> np.ndarray:
    """The lowest is the best. One is NaN at an equality case, and infinite with no sure value."""
    gap = rows.gap[places]
    ranks = depth(gap, rows.magnitude[places]) if has_goal else gap
    is_equal = has_goal & np.isfinite(gap) & (abs(ranks) < EQUAL)
    is_sure = rows.status[places] == Status.NO_VIOLATION.code
    return np.select([is_equal, is_sure], [np.nan, ranks], np.inf)
