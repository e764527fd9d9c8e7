"""`verify`: decide whether certificates are counterexamples to the statements they hold."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from proofs_check.command import Exit
from proofs_check.errors import BadInput

if TYPE_CHECKING:
    from proofs_check.certificate import Certificate
    from proofs_check.exact import Decision

_HIGHEST_BITS = 65536
# Gives the reader enclosures with digits to spare.
_DISPLAY_BITS = 256
_OUTCOMES = {
    "violated": (Exit.OK, "counterexample"),
    "holds": (Exit.REFUSED, "not a counterexample"),
    "outside": (Exit.REFUSED, "not a counterexample"),
    "undecided": (Exit.UNDECIDED, "undecided"),
}
# With several certificates, the exit status is the first of these that one of them has.
_PRECEDENCE = (Exit.BAD_INPUT, Exit.REFUSED, Exit.UNDECIDED, Exit.OK)


def register(subparsers: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(
        "verify",
        help="check certificates in exact arithmetic",
        description="Check in exact arithmetic that each certificate is a counterexample to the "
        "statement it holds. Exit status: 0 all are, 1 one is not, 2 bad input, 3 failed, "
        "4 undecided.",
    )
    parser.add_argument(
        "certificates", nargs="+", type=Path, metavar="PATH", help="a certificate or a run's folder"
    )
    parser.add_argument(
        "--max-bits", type=int, metavar="N", help="the highest precision to try (default: 4096)"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON value and no more")
    return parser


def run(arguments: argparse.Namespace, remark: Callable[[Any], str] | None = None) -> int:
    """`remark` may say more of a counterexample's reading, given the certificate's JSON value."""
    from proofs_check.certificate import read_certificate, to_document
    from proofs_check.exact import DEFAULT_BITS, decide
    from proofs_check.language.description import named_entrywise

    max_bits = DEFAULT_BITS if arguments.max_bits is None else arguments.max_bits
    if not 64 <= max_bits <= _HIGHEST_BITS:
        raise BadInput(f"--max-bits must be from 64 to {_HIGHEST_BITS}, not {max_bits}")
    statuses, records = set(), []
    paths = [path for given in arguments.certificates for path in _certificates_in(given)]
    for number, path in enumerate(paths):
        try:
            if os.path.isdir(path):
                raise BadInput(
                    f"the folder {path} holds no certificates. Only a refuted run has them"
                )
            certificate = read_certificate(path)
            if path not in arguments.certificates:
                _check_belongs(path, certificate)
        except BadInput as error:
            print(f"error: {_indented(str(error)).lstrip()}", file=sys.stderr)
            statuses.add(Exit.BAD_INPUT)
            records.append({"path": str(path), "verdict": "bad-input", "reason": str(error)})
            continue
        if not arguments.json:
            _print(("\n" if number else "") + _introduce(path, certificate))
        program = certificate.statement.program(certificate.cell)
        decision = decide(program, certificate.point, max_bits, display_bits=_DISPLAY_BITS)
        statuses.add(_OUTCOMES[decision.verdict][0])
        document = to_document(certificate.statement, certificate.cell, certificate.point)
        reading = named_entrywise(certificate.statement, [certificate.cell])
        if reading and remark and decision.verdict == "violated":
            reading = remark(document)
        if arguments.json:
            records.append(_record(path, decision, reading) | document)
        else:
            _print(_conclude(decision, program.claim.strict, reading))
    if arguments.json:
        print(json.dumps(records, indent=2))
    return min(statuses, key=_PRECEDENCE.index)


def _certificates_in(path: Path) -> list[Path]:
    """Those of a run's folder. Any other path, or a folder with none, stands for itself."""
    folder = path if path.name == "certificates" else path / "certificates"
    return (os.path.isdir(folder) and sorted(folder.glob("*.json"))) or [path]


def _check_belongs(path: Path, certificate: Certificate) -> None:
    """A run's folder must not pass for refuted by a counterexample to something else."""
    from proofs_check.language.tables import meaning

    try:
        run = meaning(json.loads((path.parent.parent / "run.json").read_bytes())["conjecture"])
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return  # the folder names no statement
    if meaning(certificate.statement.mapping) != run:
        raise BadInput(
            f"{path} is about another statement than the run whose folder holds it. "
            "Move it elsewhere, or name the file itself to check it."
        )


def _introduce(path: Path, certificate: Certificate) -> str:
    from proofs_check.exact import format_briefly
    from proofs_check.language import describe

    domains = certificate.statement.program(certificate.cell).domains
    lines = [
        f"Certificate {_harmless(str(path))}",
        _indented(describe(certificate.statement, certificate.cell)),
    ]
    if parameters := certificate.cell.parameters:
        lines += ["Parameters", _indented(", ".join(map(" = ".join, parameters.items())))]
    lines.append("Witness")
    for name, exact in certificate.point.items():
        if domains[name].kind == "gram":
            lines.append(_indented(f"{name} = W.T @ W, where"))
            name = "W"
        lines.append(_indented(format_briefly(name, exact)))
    return "\n".join(lines)


def _conclude(decision: Decision, strict: bool, reading: str) -> str:
    lines = []
    if decision.smaller:
        where = f", at entry {list(decision.entry)}" if decision.entry else ""
        lines += [
            f"Sides{where} (the claim needs a difference {'>' if strict else '>='} 0)",
            f"  claimed smaller  {decision.smaller}",
            f"  claimed larger   {decision.larger}",
            f"  difference       {decision.difference}",
        ]
    outcome = _OUTCOMES[decision.verdict][1]
    if decision.verdict == "undecided" and decision.bits:
        outcome += f" at {decision.bits} bits"
    reason = f"{decision.reason}, {reading}" if reading else decision.reason
    return "\n".join([*lines, f"Verdict: {outcome}: {_harmless(reason)}"])


def _record(path: Path, decision: Decision, reading: str) -> dict[str, Any]:
    return {
        "path": str(path),
        "verdict": str(decision.verdict),
        "reason": decision.reason,
        "smaller": decision.smaller or None,
        "larger": decision.larger or None,
        "difference": decision.difference or None,
        "entry": list(decision.entry),
        "bits": decision.bits,
        "reading": reading or None,
    }


def _harmless(line: str) -> str:
    from proofs_check.language.messages import printable

    return printable(line)


def _indented(text: str) -> str:
    """Only our own lines start at the margin, so a certificate cannot forge a verdict."""
    return "\n".join(f"  {_harmless(line)}".rstrip() for line in text.split("\n"))


def _print(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
