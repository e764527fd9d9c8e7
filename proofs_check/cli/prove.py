"""`prove`: check the paper's theorems for every n, or evaluate them on one matrix."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from proofs_check.command import Exit

if TYPE_CHECKING:
    from proofs_check.paper.checker import Outcome
    from proofs_check.paper.instance import Finding, Matrix

_NOTATION = """\
Z is a real n x n matrix with eigenvalues lam, row sums r and total T; the weights are uniform.
power(t, x) is x ** t / t, and log x at t = 0."""


def register(subparsers: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(
        "prove",
        help="check the proofs that the Vendi score bounds LCR diversity",
        description="Check the proofs that relate the Vendi score to LCR diversity, for every n. "
        "Exit status: 0 all hold, 1 one does not or the matrix is outside the hypotheses, "
        "2 bad input, 4 undecided.",
    )
    parser.add_argument(
        "--matrix",
        type=Path,
        metavar="FILE",
        help="decide the paper's four results on this similarity matrix",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON value and no more")
    return parser


def run(arguments: argparse.Namespace, read: Callable[[Path], Matrix] | None = None) -> int:
    """`read` stands in for the checker's own reader, which takes no tables."""
    if arguments.matrix is None:
        records, text, status = _proofs()
    else:
        from proofs_check.paper.matrix_file import read_matrix

        records, text, status = _matrix((read or read_matrix)(arguments.matrix))
    print(json.dumps(records, indent=2) if arguments.json else text)
    return status


Output = tuple[list[dict[str, Any]], str, Exit]


def _proofs() -> Output:
    from proofs_check.paper.checker import check_all
    from proofs_check.paper.lemmas import LEMMAS
    from proofs_check.paper.proofs import PROOFS

    outcomes = check_all(PROOFS)
    records = [_proof_record(outcome) for outcome in outcomes]
    shown = [
        _proof_text(record)
        for record, outcome in zip(records, outcomes, strict=True)
        if outcome.error or outcome.proof not in LEMMAS
    ]
    passed = sum(record["holds"] for record in records)
    steps = sum(len(record["checked"]) for record in records)
    closing = (
        f"{passed} of {len(records)} proofs check for every n, lemmas included ({steps} steps).\n"
        "Definitions and elementary facts are taken as given; --json lists them and every step."
    )
    status = Exit.OK if passed == len(records) else Exit.REFUSED
    return records, "\n\n".join([_NOTATION, *shown, closing]), status


def _proof_record(outcome: Outcome) -> dict[str, Any]:
    proof, theorem = outcome.proof, outcome.theorem
    return {
        "name": proof.name,
        "title": proof.title,
        "holds": theorem is not None,
        "claim": proof.claim,
        "orders": proof.orders,
        "hypotheses": list(proof.hypotheses),
        "checked": list(outcome.checked),
        "assumed": sorted(theorem.basis.classical) if theorem else [],
        "elementary": sorted(theorem.basis.elementary) if theorem else [],
        "error": outcome.error or None,
    }


def _proof_text(record: dict[str, Any]) -> str:
    low, high = record["orders"][1:-1].split(", ")
    orders = f"at q = {low}" if low == high else f"for q in {record['orders']}"
    lines = [
        f"{record['claim']}, {orders}",
        f"if Z is: {', '.join(record['hypotheses'])}",
        record["error"] or f"assumed: {'; '.join(record['assumed']) or 'no classical result'}",
    ]
    return "\n        ".join(
        [f"{'proved' if record['holds'] else 'FAILED'}  {record['title']}", *lines]
    )


def _matrix(matrix: Matrix) -> Output:
    from proofs_check.exact.work import Exhausted
    from proofs_check.paper.instance import decide_results, why_not_similarity

    size = f"Z is {len(matrix)} x {len(matrix)}"
    try:
        fault = why_not_similarity(matrix)
    except Exhausted as error:
        text = f"{size}, and whether it is PSD is undecided: {error}. Try fewer rows or digits."
        return _blank_records(str(error)), text, Exit.UNDECIDED
    if fault:
        text = (
            f"{size}, and outside the hypotheses: {fault}.\n"
            "Entries are read exactly, so rounding in the file counts."
        )
        return _blank_records(fault), text, Exit.REFUSED
    findings = decide_results(matrix)
    hypotheses = f"{size}, symmetric and PSD, with a unit diagonal and entries in [0, 1]"
    records = [_finding_record(finding, hypotheses) for finding in findings]
    text = "\n\n".join([f"{hypotheses}; r is its row sums.", *map(_finding_text, findings)])
    verdicts = {finding.holds for finding in findings}
    status = Exit.REFUSED if False in verdicts else Exit.UNDECIDED if None in verdicts else Exit.OK
    return records, text, status


def _blank_records(error: str) -> list[dict[str, Any]]:
    from proofs_check.paper.instance import RESULTS

    blank: dict[str, Any] = {"holds": None, "checked": [], "assumed": [], "error": error}
    return [{"name": result.name, **blank} for result in RESULTS]


def _finding_record(finding: Finding, hypotheses: str) -> dict[str, Any]:
    values = dict(vars(finding))
    result = values.pop("result")
    claim = f"{result.smaller} <= {result.larger}"
    checked = [hypotheses, *[claim] * bool(finding.holds)]
    return {"name": result.name, "claim": claim, **values, "checked": checked, "assumed": []}


def _finding_text(finding: Finding) -> str:
    result = finding.result
    verdict = {True: "holds", False: "FAILS", None: "is undecided"}[finding.holds]
    manner = " with equality" if finding.equality else " strictly" if finding.holds else ""
    rows = [(result.smaller, finding.smaller), (result.larger, finding.larger)]
    rows.append(("slack", finding.slack))
    if result.exactly and finding.exact_slack:
        rows.append((" - ".join(reversed(result.exactly)), finding.exact_slack))
    lines = [f"{result.name}: {result.smaller} <= {result.larger} {verdict}{manner}"]
    return "\n".join(lines + [f"  {label:<31}{value}" for label, value in rows if value])
