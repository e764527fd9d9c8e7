"""The witnesses that a bound holds, and the values of its parameter that they refute."""

import contextlib
from collections.abc import Callable, Iterable
from fractions import Fraction
from pathlib import Path

import numpy as np

from conjsearch.options import short_digest
from conjsearch.store.folder import write_json
from conjsearch.tasks.bound.line import Line
from conjsearch.tasks.bound.result import Refutation
from conjsearch.witness.shrinking import shrink
from proofs_check.certificate import Certificate, read_certificate, to_document
from proofs_check.errors import BadInput
from proofs_check.exact import DEFAULT_BITS, Point, Verdict, decide

PUSHING_BITS = 1024  # at the threshold itself the sides are equal, and no precision will do


class Witnesses:
    """Those of earlier commands in the folder too. Each is checked at every use."""

    def __init__(self, line: Line, directory: Path) -> None:
        self._line, self._directory = line, directory
        self.points: list[Point] = []
        for path in sorted(directory.glob("**/certificates/*.json")):
            with contextlib.suppress(BadInput):
                self.points.append(read_certificate(path).point)

    def refuting(self, values: Iterable[Fraction]) -> dict[Fraction, Certificate]:
        """A certificate for each of the values that some witness refutes."""
        refuted = {}
        for value in values:
            checks = (self._certified(value, point) for point in reversed(self.points))
            if certificate := next(filter(None, checks), None):
                refuted[value] = certificate
        return refuted

    def pushed(self, certificate: Certificate, far: Fraction) -> Certificate:
        """The same witness, at a value as near to `far` as bisection finds that it fails."""
        if moved := self._certified(far, certificate.point, PUSHING_BITS):
            return moved
        while middle := self._line.spread(self._line.value_of(certificate.cell), far, 1):
            if moved := self._certified(middle[0], certificate.point, PUSHING_BITS):
                certificate = moved
            else:
                far = middle[0]
        return certificate

    def kept(self, certificate: Certificate) -> Refutation:
        document = to_document(certificate.statement, certificate.cell, certificate.point)
        name = short_digest({k: v for k, v in document.items() if k != "kind"})  # as in old folders
        path = self._directory / "certificates" / f"{name}.json"
        write_json(path, document)
        return Refutation(self._line.value_of(certificate.cell), path.absolute(), certificate)

    def simplified(self, failure: Refutation, stop: Callable[[], bool]) -> Refutation:
        old = failure.certificate
        decision = old.decide()
        with np.errstate(all="ignore"):
            _, point = shrink(old.statement, old.cell, old.point, decision, (), stop, move=False)
        if not (simpler := self._certified(failure.value, point)):
            return failure
        self.points.append(point)
        return self.kept(simpler)

    def _certified(
        self, value: Fraction, point: Point, bits: int = DEFAULT_BITS
    ) -> Certificate | None:
        """The point as a counterexample at this value, if it is one in any cell."""
        if not self._line.applies(value):
            return None
        statement = self._line.statement_at(value)
        shapes = {name: array.shape for name, array in point.items()}
        for cell in statement.cells:
            program = statement.program(cell)
            fits = {name: domain.shape for name, domain in program.domains.items()} == shapes
            if fits and decide(program, point, bits).verdict is Verdict.VIOLATED:
                return Certificate(statement, cell, point)
        return None
