"""The witnesses that a bound holds, and the values of its parameter that they refute."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from conjsearch.options import short_digest
from conjsearch.store.folder import write_json
from conjsearch.tasks.bound.line import Line
from conjsearch.tasks.bound.result import Refutation
from conjsearch.witness.shrinking import shrink
from proofs_check.certificate import Certificate, read_certificate
from proofs_check.errors import BadInput
from proofs_check.exact import DEFAULT_BITS, Verdict

PUSHING_BITS = 1024  # at the threshold itself the sides are equal, and no precision will do


class Witnesses:
    """Those of earlier commands in the folder too. Each is checked at every use."""

    def __init__(self, line: Line, directory: Path) -> None:
        self._line, self._directory = line, directory
        self.known: list[Certificate] = []
        for path in sorted(directory.glob("**/certificates/*.json")):
            with contextlib.suppress(BadInput):
                self.known.append(read_certificate(path))

    def refuting(self, values: Iterable[Fraction]) -> dict[Fraction, Certificate]:
        """A certificate for each of the values that some witness refutes."""
        refuted = {}
        for value in values:
            checks = (self._certified(value, witness) for witness in reversed(self.known))
            if certificate := next(filter(None, checks), None):
                refuted[value] = certificate
        return refuted

    def pushed(self, certificate: Certificate, far: Fraction) -> Certificate:
        """The same witness, at a value as near to `far` as bisection finds that it fails."""
        if moved := self._certified(far, certificate, PUSHING_BITS):
            return moved
        while middle := self._line.spread(self._line.value_of(certificate.cell), far, 1):
            if moved := self._certified(middle[0], certificate, PUSHING_BITS):
                certificate = moved
            else:
                far = middle[0]
        return certificate

    def kept(self, certificate: Certificate) -> Refutation:
        document = certificate.document
        name = short_digest({k: v for k, v in document.items() if k != "kind"})  # as in old folders
        path = self._directory / "certificates" / f"{name}.json"
        write_json(path, document)
        return Refutation(self._line.value_of(certificate.cell), path.absolute(), certificate)

    def simplified(self, failure: Refutation, stop: Callable[[], bool]) -> Refutation:
        if type(old := failure.certificate) is not Certificate:  # a box is as simple as it gets
            return failure
        decision = old.decide()
        with np.errstate(all="ignore"):
            _, point = shrink(old.statement, old.cell, old.point, decision, (), stop, move=False)
        if not (simpler := self._certified(failure.value, replace(old, point=point))):
            return failure
        self.known.append(simpler)
        return self.kept(simpler)

    def _certified(
        self, value: Fraction, witness: Certificate, bits: int = DEFAULT_BITS
    ) -> Certificate | None:
        """Its point or box as a counterexample at this value, if it is one in any cell."""
        if not self._line.applies(value):
            return None
        statement = self._line.statement_at(value)
        shapes = {name: array.shape for name, array in witness.point.items()}
        for cell in statement.cells:
            program = statement.program(cell)
            fits = {name: domain.shape for name, domain in program.domains.items()} == shapes
            moved = replace(witness, statement=statement, cell=cell)
            if fits and moved.decide(bits).verdict is Verdict.VIOLATED:
                return moved
        return None
