"""The best that a run of `maximize` or `minimize` has certified, in each cell and in all."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from conjsearch.outcomes import Ending
from conjsearch.sets.rationals import to_floats
from conjsearch.statements.quantities import Aim, Quantity
from conjsearch.store.command import repeating_command
from conjsearch.store.folder import QUANTITY_FORMAT
from conjsearch.store.run import Run
from conjsearch.witness.closed_forms import closed_form
from conjsearch.witness.costs import QUICK_BITS, check_cost
from conjsearch.witness.joint_forms import natural_shape
from conjsearch.witness.order import complexity
from conjsearch.witness.reaching import float_below
from conjsearch.witness.trends import Trend, trend_at
from proofs_check.certificate import Certificate

_SIMPLE = 3  # digits
_TREND_SECONDS = 0.1  # estimated, for one check in every cell; beyond it only the best is examined
# Those of a hunt's summary that say something of this run.
_SHARED_KEYS = (
    *("directory", "starts", "starts_tested", "evaluations", "seed", "strategy", "optimizer"),
    *("starts_by_status", "starts_by_strategy"),
)


@dataclass(frozen=True)
class Summit:
    """The best of one cell."""

    aim: Aim
    value: float  # it is proved to be reached, or bettered
    path: Path
    certificate: Certificate

    @property
    def point(self) -> dict[str, np.ndarray]:
        domains = self.certificate.statement.program(self.certificate.cell).domains
        arrays = self.certificate.point.items()
        return {name: to_floats(x).reshape(natural_shape(domains[name])) for name, x in arrays}

    @cached_property
    def exact(self) -> Fraction | None:
        """The value at the point, if the checker finds it to be a short fraction."""
        decision = self.certificate.decide(display_bits=QUICK_BITS)
        side = decision.smaller if self.aim is Aim.MAXIMIZE else decision.larger
        if decision.difference == "0":
            side = decision.larger if self.aim is Aim.MAXIMIZE else decision.smaller
        if not side.lstrip("-").replace("/", "").isdigit():
            return None
        # At a point that was merely rounded, a long fraction means nothing.
        is_simple = complexity(self.certificate.point).digits <= _SIMPLE
        return Fraction(side) if is_simple or len(side) <= 2 * _SIMPLE + 2 else None

    @cached_property
    def guess(self) -> str | None:
        """A closed form that has the value's digits. It is not proved."""
        form = closed_form(self.value)
        return None if form == str(self.exact) else form

    @cached_property
    def trend(self) -> Trend | None:
        return trend_at(self.certificate, self.aim.sign * self.value)


class Ascents(Run):
    statement: Quantity

    @cached_property
    def summits(self) -> dict[int, Summit]:
        """By the cell's position, for those with a certificate."""
        quantity, summits = self.statement, {}
        for cell, path in self.certified_cells.items():
            certificate, sign = self.findings.certificate(cell), quantity.aim.sign
            height = sign * quantity.value_in(certificate.statement, quantity.cells[cell])
            summits[cell] = Summit(
                quantity.aim, sign * float_below(height) + 0.0, path, certificate
            )
        return summits

    @property
    def best(self) -> Summit | None:
        return max(self.summits.values(), key=lambda s: s.aim.sign * s.value, default=None)

    @property
    def value(self) -> float | None:
        """The best of any cell, which is proved to be reached. None if none was certified."""
        return self.best.value if self.best else None

    def trend(self, summit: Summit) -> Trend | None:
        """It takes some exact checks, which a large grid spares for all but its best cell."""
        program = summit.certificate.statement.program(summit.certificate.cell)
        is_cheap = check_cost(program) * len(self.summits) <= _TREND_SECONDS
        return summit.trend if is_cheap or summit is self.best else None

    @cached_property
    def cells(self) -> list[dict[str, Any]]:
        """The record of each cell, as in the summary."""
        return [
            {"parameters": dict(cell.parameters), **self._record(self.summits.get(number))}
            | {"starts": self.by_cell[number].starts, "enumerated": number in self.enumerated}
            for number, cell in enumerate(self.statement.cells)
        ]

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The content of `summary.json`."""
        best, of_hunt = self.best, super().summary  # which this then replaces in the cache
        paths = dict.fromkeys([*([best.path] if best else []), *self.certificates])
        return {
            "format": QUANTITY_FORMAT,
            self.statement.aim.value: self.statement.expression,
            **self._record(best),
            "parameters": best and dict(best.certificate.cell.parameters),
            "certificates": self._relative(tuple(paths)),
            "cells": self.cells,
            **{key: of_hunt[key] for key in _SHARED_KEYS},
            **self.record.as_json(),
        }

    @cached_property
    def command(self) -> str:
        return repeating_command(self.statement.keys, self.settings, self.record.budget)

    def _record(self, summit: Summit | None) -> dict[str, Any]:
        ended = None if self.ended is Ending.RUNNING else summit  # a save must be quick
        return {
            "value": summit and summit.value,
            "exact": None if not ended or ended.exact is None else str(ended.exact),
            "guess": ended and ended.guess,
            "seems": ended and self.trend(ended),
            "certificates": self._relative((summit.path,) if summit else ()),
        }
