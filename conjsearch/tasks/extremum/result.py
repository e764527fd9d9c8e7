"""What `maximize` and `minimize` return."""

from typing import NoReturn

import numpy as np

from conjsearch.report.summits import Ascents
from conjsearch.tasks.hunt.result import HuntResult


class Extremum(Ascents, HuntResult):
    """`print` gives the command's account, and a notebook shows the report."""

    @property
    def point(self) -> dict[str, np.ndarray] | None:
        """Where `value` is reached, in floats by name, or None. Of a box it is the centre."""
        return self.best.point if self.best else None

    witness = point

    @property
    def verdict(self) -> NoReturn:
        raise AttributeError("An extremum has no verdict, since it tests no claim. See `value`.")

    def __str__(self) -> str:
        from conjsearch.report.extremum import account

        return account(self)

    def __repr__(self) -> str:
        return f"<Extremum {self.value!r} after {self.total.starts:,} starts, in {self.directory}>"
