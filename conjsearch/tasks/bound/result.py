"""What a bound found, as values, as JSON and in words."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from conjsearch.outcomes import BoundStatus
from conjsearch.report.proofs import caveats
from conjsearch.report.text import shell_path, wrapped
from conjsearch.tasks.bound.line import written
from conjsearch.tasks.prove.result import ProofResult
from conjsearch.witness.display import as_text
from proofs_check.certificate import Certificate

FORMAT = 1


class Refutation(NamedTuple):
    """A value at which the claim is certified to be false."""

    value: Fraction
    path: Path
    certificate: Certificate


class ProvedEnd(NamedTuple):
    """A value at which the claim is proved in every cell."""

    value: Fraction
    result: ProofResult


@dataclass(frozen=True, repr=False)
class Bound:
    """The outcome of `bound`. `print` it for the account that the command gives."""

    status: BoundStatus
    param: str
    between: tuple[Fraction, Fraction]
    step: Fraction  # the tolerance, rounded down to a round number
    failures: tuple[Refutation, ...]
    has_failing_end: bool  # the one failure is where the values that fail were seen to stop
    not_found_at: Fraction | None  # the first value beyond it at which a hunt found nothing
    proved: ProvedEnd | None  # at that value, or at a simpler one before it
    evidence: Mapping[Fraction, int]  # starts that found nothing, by value
    inconclusive: Mapping[Fraction, str]  # why, for an end that closes no bracket
    unconfirmed: Mapping[Fraction, Path]
    reading: str  # how the claim was read, if it could be read otherwise
    seconds: float
    directory: Path
    provers_ran_out: bool = False  # of time, at a value that they left unproved

    @property
    def _end(self) -> Refutation | None:
        return self.failures[0] if self.has_failing_end else None

    @property
    def fails_at(self) -> Fraction | None:
        """The end of the bracket that has a certificate."""
        return self._end.value if self._end else None

    @property
    def certificate(self) -> Path | None:
        return self._end.path if self._end else None

    @property
    def proved_at(self) -> Fraction | None:
        """The end of the bracket that has a proof, if one has."""
        return self.proved.value if self.proved else None

    @property
    def proofs(self) -> tuple[Path, ...]:
        return self.proved.result.proofs if self.proved else ()

    @property
    def bracket(self) -> tuple[Fraction, Fraction] | None:
        return self._reaching(self.not_found_at)

    @property
    def proved_bracket(self) -> tuple[Fraction, Fraction] | None:
        """It lies within `bracket`, and has a certificate at one end and a proof at the other."""
        return self._reaching(self.proved_at)

    def _reaching(self, end: Fraction | None) -> tuple[Fraction, Fraction] | None:
        if self.fails_at is None or end is None:
            return None
        return min(self.fails_at, end), max(self.fails_at, end)

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints. Values are exact strings, but for the floats of the brackets."""
        clear = self.not_found_at
        return {
            "format": FORMAT,
            "status": self.status.value,
            "param": self.param,
            "between": [str(end) for end in self.between],
            "step": str(self.step),
            "bracket": self.bracket and [float(end) for end in self.bracket],
            "fails_at": None if self.fails_at is None else str(self.fails_at),
            "certificate": self.certificate and str(self.certificate),
            "not_found_at": None if clear is None else str(clear),
            "proved_at": None if self.proved_at is None else str(self.proved_at),
            "proved_bracket": self.proved_bracket and [float(x) for x in self.proved_bracket],
            "proofs": [str(path) for path in self.proofs],
            "evidence_only": None if clear is None else {"starts": self.evidence[clear]},
            "certificates": {str(value): str(path) for value, path, _ in self.failures},
            "inconclusive": {str(value): reason for value, reason in self.inconclusive.items()},
            "unconfirmed": {str(value): str(path) for value, path in self.unconfirmed.items()},
            "seconds": round(self.seconds, 3),
            "directory": str(self.directory),
        }

    def __repr__(self) -> str:
        return f"<Bound {self._headline()}>"

    def __str__(self) -> str:
        headline = self._headline()
        if self.reading:
            headline += f" That is {self.reading}."
        paragraphs = [headline, *map(self._failure, self.failures)]
        hunted = [self.not_found_at] if self.has_failing_end else [*self.between]
        if self.proved:
            hunted = []
            paragraphs.append(self._proof(*self.proved))
        paragraphs += [
            f"Not found at {self._at(value)}, in {self.evidence[value]:,} starts. "
            "This is evidence only, not a proof."
            for value in hunted
            if value is not None and value in self.evidence
        ]
        if self.provers_ran_out and not self.proved:
            paragraphs.append("The provers ran out of time. A longer --time gives them more.")
        paragraphs += [
            f"Inconclusive at {self._at(value)}: {reason}."
            for value, reason in self.inconclusive.items()
        ]
        paragraphs += [
            f"At {self._at(value)} a violation survives at high precision, but could not be "
            f"proved: {shell_path(path)}"
            for value, path in self.unconfirmed.items()
        ]
        return "\n\n".join([*paragraphs, f"Hunts saved in {shell_path(self.directory)}"])

    def _at(self, value: Fraction) -> str:
        return f"{self.param} = {written(value)}"

    def _headline(self) -> str:
        if self.status is BoundStatus.BOTH_FAIL:
            return "NO BRACKET: the claim fails at both ends. Widen or move --between."
        if self.status is BoundStatus.NEITHER_FAILS:
            advice = (
                "It fails in between: use that value as one end."
                if self.failures
                else "Widen --between, or allow more --time."
            )
            return f"NO BRACKET: no counterexample was found at either end. {advice}"
        if self.status is BoundStatus.INCONCLUSIVE and self.fails_at is not None:
            reach = "up" if self.fails_at < next(iter(self.inconclusive)) else "down"
            place, reason = self._at(self.fails_at), next(iter(self.inconclusive.values()))
            return f"INCONCLUSIVE: it fails {reach} to {place}. Beyond that, {reason}."
        if self.status is BoundStatus.INCONCLUSIVE:
            return "INCONCLUSIVE: neither end has a counterexample, and not both were fully tested."
        if self.bracket is None:
            return "OUT OF TIME before both ends were tested. Allow more --time."
        low, high = map(written, self.proved_bracket or self.bracket)
        if self.status is BoundStatus.BRACKETED:
            exactly = " Both ends are proved." * bool(self.proved)
            return (
                f"BRACKETED: {self.param} from {low} to {high}, in {self.seconds:,.1f} s.{exactly}"
            )
        return (
            f"OUT OF TIME with {self.param} from {low} to {high}. Allow more --time to narrow it."
        )

    def _proof(self, value: Fraction, result: ProofResult) -> str:
        known = [f"Taken as known: {'; '.join(result.assumes)}."] * bool(result.assumes)
        scope = " for every size" * (result.scope == "every size")
        lead = f"Proved at {self._at(value)}{scope}, in exact arithmetic."
        check = f"Check it with:\n  conjsearch prove {shell_path(result.directory)}"
        return f"{wrapped(lead, *known, *caveats(result))}\n{check}"

    def _failure(self, failure: Refutation) -> str:
        cell = failure.certificate.cell
        others = [
            f"{name} = {text}" for name, text in cell.parameters.items() if name != self.param
        ]
        return (
            f"Fails at {', '.join([self._at(failure.value), *others])}, in exact arithmetic:\n"
            f"{textwrap.indent(as_text(failure.certificate, brief=True), '  ')}\n"
            f"Check it with:\n  conjsearch verify {shell_path(failure.path)}"
        )
