"""What `prove` says of the paper's proofs."""

from typing import Any

from proofs_check.command import Exit
from proofs_check.paper import proofs
from proofs_check.paper.checker import ProofCheck, check_all

_NOTATION = """\
Z is a real n x n matrix with eigenvalues lam, row sums r and total T; the weights are uniform.
power(t, x) is x ** t / t, and log x at t = 0."""


def report_proofs() -> tuple[list[dict[str, Any]], str, Exit]:
    """The records for `--json`, the text, and the exit status."""
    checks = check_all(proofs.PROOFS)
    records = [_record(check) for check in checks]
    shown = [
        _text(record)
        for record, check in zip(records, checks, strict=True)
        if check.error or check.proof not in proofs.LEMMAS
    ]
    passed = sum(record["holds"] for record in records)
    steps = sum(len(record["checked"]) for record in records)
    closing = (
        f"{passed} of {len(records)} proofs check for every n, lemmas included ({steps} steps).\n"
        "Definitions and elementary facts are taken as given; --json lists them and every step."
    )
    status = Exit.OK if passed == len(records) else Exit.REFUSED
    return records, "\n\n".join([_NOTATION, *shown, closing]), status


def _record(check: ProofCheck) -> dict[str, Any]:
    proof, theorem = check.proof, check.theorem
    return {
        "name": proof.name,
        "title": proof.title,
        "holds": theorem is not None,
        "claim": proof.claim,
        "orders": proof.orders,
        "hypotheses": list(proof.hypotheses),
        "checked": list(check.checked),
        "assumed": sorted(theorem.basis.classical) if theorem else [],
        "elementary": sorted(theorem.basis.elementary) if theorem else [],
        "error": check.error or None,
    }


def _text(record: dict[str, Any]) -> str:
    low, high = record["orders"][1:-1].split(", ")
    orders = f"at q = {low}" if low == high else f"for q in {record['orders']}"
    lines = [
        f"{'proved' if record['holds'] else 'FAILED'}  {record['title']}",
        f"{record['claim']}, {orders}",
        f"if Z is: {', '.join(record['hypotheses'])}",
        record["error"] or f"assumed: {'; '.join(record['assumed']) or 'no classical result'}",
    ]
    return "\n        ".join(lines)
