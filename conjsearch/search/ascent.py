"""The search with no goal: starts go as far as they can, whatever the sign of the gap."""

import numpy as np

from conjsearch.outcomes import Status
from conjsearch.search.draws import Draws
from conjsearch.search.screen import Screen, Screening
from conjsearch.search.starts import Ends, Starts, with_limits, with_style
from conjsearch.stopping import Stop

# A hunt gives up on a start that is not heading for 0. Here, small gains count.
_PATIENCE_SHARE = 0.02
_ANY_GAIN = 1e-300  # since the values may be of any size
_NUDGE, _STEADY = 1e-12, 1e-6


def without_goal(starts: Starts) -> Starts:
    patient = starts.limits._replace(patience=_PATIENCE_SHARE * starts.limits.patience)
    return with_limits(starts._replace(limits=patient), goal=np.inf, tolerance=_ANY_GAIN)


class SteadinessScreen(Screen):
    """No gap is a violation. One that may be rounding error is unchecked, and no best point."""

    def __call__(self, starts: Starts, ends: Ends, stop: Stop) -> Screening:
        starts, gap = starts._replace(x=ends.x), ends.gap
        nudge = Draws(np.zeros(1, np.uint64)).normal(np.arange(ends.x.shape[1]))
        lifted = with_style(starts, lift=1)
        moved = self._gaps(lifted, np.isfinite(gap), stop, factor=1 + _NUDGE * nudge)
        with np.errstate(invalid="ignore"):  # a nudge out of the assumptions shows nothing
            shaky = np.isfinite(moved) & (abs(moved - gap) > _STEADY * np.maximum(abs(gap), 1))
        cases = {Status.FAILED: np.isnan(gap), Status.INFEASIBLE: np.isinf(gap)}
        cases[Status.UNCHECKED] = shaky
        status = np.select([*cases.values()], [s.code for s in cases], Status.NO_VIOLATION.code)
        never = np.full(len(gap), np.inf)
        return Screening(status, rank=never, doubt=never, blind=np.isnan(gap))
