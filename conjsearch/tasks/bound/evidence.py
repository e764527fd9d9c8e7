"""What a bound's hunts showed at the values where they gave no certificate."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from conjsearch.report.unproved import why_unproved
from conjsearch.store.run import Run
from conjsearch.store.verdicts import Shortfall

_NO_POINT = "no point was found that meets the assumptions"


class Evidence:
    def __init__(self) -> None:
        self.not_found: dict[Fraction, int] = {}  # the starts that tested the claim
        self.obstacles: dict[Fraction, str] = {}  # why a hunt could not settle the value
        self.unconfirmed: dict[Fraction, Path] = {}

    @property
    def hunted(self) -> set[Fraction]:
        """The values that have had their starts. One cut short by the clock is not among them."""
        return self.not_found.keys() | self.obstacles.keys()

    def record(self, value: Fraction, run: Run, cells: Sequence[int]) -> None:
        """`cells` are those of the run that have this value."""
        unconfirmed = [run.unconfirmed_cells[i] for i in cells if i in run.unconfirmed_cells]
        shortfalls = {i: run.shortfalls[i] for i in cells if i in run.shortfalls}
        blocked = [i for i, reason in shortfalls.items() if not reason.for_want_of_time]
        if unconfirmed:
            self.unconfirmed[value] = unconfirmed[0]
            self.obstacles[value] = why_unproved(unconfirmed[0])
        elif Shortfall.UNCHECKED in shortfalls.values():
            self.obstacles[value] = Shortfall.UNCHECKED.value
        elif value in self.unconfirmed or self.obstacles.get(value) == Shortfall.UNCHECKED:
            pass  # a violation left open stays so, whatever a later hunt misses
        elif not shortfalls:
            self.obstacles.pop(value, None)
            # Hunts with one seed begin with the same starts, so their counts do not add.
            tested = sum(run.by_cell[i].tested for i in cells)
            self.not_found[value] = max(self.not_found.get(value, 0), tested)
        elif blocked and value not in self.not_found:
            reason, tested = shortfalls[blocked[0]], run.by_cell[blocked[0]].tested
            is_empty = reason is Shortfall.INFEASIBLE and not tested
            self.obstacles[value] = _NO_POINT if is_empty else reason.value
        if value in self.obstacles:
            self.not_found.pop(value, None)

    def forget(self, value: Fraction) -> None:
        """A witness refutes it after all."""
        for table in (self.not_found, self.obstacles, self.unconfirmed):
            table.pop(value, None)
