"""The paper's four results, decided on one rational matrix without appeal to their proofs."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from proofs_check.command import Exit
from proofs_check.exact import DEFAULT_BITS, Decision, Exact, Verdict, decide
from proofs_check.exact.work import Exhausted
from proofs_check.language import Statement

Matrix = Sequence[Sequence[Fraction]]
Record = dict[str, Any]


class Inequality(NamedTuple):
    """`smaller <= larger`. Balls prove no equality, so `exactly` restates it without roots."""

    name: str
    smaller: str
    larger: str
    exactly: tuple[str, str] | None


INEQUALITIES = (
    Inequality("theorem_1_q2", "lcr(Z, 2)", "vendi(Z, 2)", ("sum(Z * Z)", "sum(r)")),
    Inequality("theorem_1_q3", "lcr(Z, 3)", "vendi(Z, 3)", ("sum((Z @ Z) * Z)", "sum(r * r)")),
    Inequality("theorem_1_qinf", "lcr(Z, inf)", "vendi(Z, inf)", ("max(eig(Z))", "max(r)")),
    Inequality("theorem_2", "vendi(Z, 1)", "sum(Z) / n * lcr(Z, 1)", None),
)
# The same numbers, for a matrix known to meet the hypotheses, at far less cost.
_FROM_TRACES = {
    "vendi(Z, 2)": "n ** 2 / sum(Z * Z)",
    "vendi(Z, 3)": "sqrt(n ** 3 / sum((Z @ Z) * Z))",
    "vendi(Z, inf)": "n / max(eig(Z))",
}


def report_matrix(matrix: Matrix) -> tuple[list[Record], str, Exit]:
    """The records for `--json`, the text, and the exit status."""
    size = f"Z is {len(matrix)} x {len(matrix)}"
    try:
        fault = _why_not_similarity(matrix)
    except Exhausted as error:
        text = f"{size}, and whether it is PSD is undecided: {error}. Try fewer rows or digits."
        return _blank_records(str(error)), text, Exit.UNDECIDED
    if fault:
        caution = "Entries are read exactly, so rounding in the file counts."
        text = f"{size}, and outside the hypotheses: {fault}.\n{caution}"
        return _blank_records(fault), text, Exit.REFUSED
    hypotheses = f"{size}, symmetric and PSD, with a unit diagonal and entries in [0, 1]"
    records = [_decide(inequality, matrix, hypotheses) for inequality in INEQUALITIES]
    text = "\n\n".join([f"{hypotheses}; r is its row sums.", *map(_text, INEQUALITIES, records)])
    verdicts = {record["holds"] for record in records}
    status = Exit.REFUSED if False in verdicts else Exit.UNDECIDED if None in verdicts else Exit.OK
    return records, text, status


def _blank_records(error: str) -> list[Record]:
    blank: Record = {"holds": None, "checked": [], "assumed": [], "error": error}
    return [{"name": inequality.name, **blank} for inequality in INEQUALITIES]


def _why_not_similarity(matrix: Matrix) -> str | None:
    """The first hypothesis of the paper that the matrix fails, if any. May raise `Exhausted`."""
    for i, j in product(range(len(matrix)), repeat=2):
        entry = matrix[i][j]
        if i == j and entry != 1:
            fault = "the diagonal must be exactly 1"
        elif not 0 <= entry <= 1:
            fault = "entries must lie in [0, 1]"
        elif entry != matrix[j][i]:
            fault = f"it must be symmetric, with {_short(matrix[j][i])} across the diagonal"
        else:
            continue
        return f"{fault}, but row {i + 1}, column {j + 1} holds {_short(entry)}"
    decision = _decide_claim("0 <= 0", "psd(n)", matrix)
    if decision.verdict is Verdict.UNDECIDED:
        raise Exhausted(decision.reason)
    return "it is not positive semidefinite" if decision.verdict is Verdict.OUTSIDE else None


def _decide(inequality: Inequality, matrix: Matrix, hypotheses: str) -> Record:
    def strictly(smaller: str, larger: str, bits: int = DEFAULT_BITS) -> Decision:
        claim = f"{_FROM_TRACES.get(smaller, smaller)} < {_FROM_TRACES.get(larger, larger)}"
        return _decide_claim(claim, "symmetric(n)", matrix, bits)

    if inequality.exactly:
        exact_slack = strictly(*inequality.exactly).difference
        is_equal = exact_slack == "0"
    else:
        # At the identity both sides are n. Anywhere else, balls have to tell them apart.
        exact_slack, is_equal = None, sum(x != 0 for row in matrix for x in row) == len(matrix)
    sides = strictly(inequality.smaller, inequality.larger, 0 if is_equal else DEFAULT_BITS)
    holds = is_equal or {Verdict.HOLDS: True, Verdict.VIOLATED: False}.get(sides.verdict)
    claim = f"{inequality.smaller} <= {inequality.larger}"
    return {
        "name": inequality.name,
        "claim": claim,
        "holds": holds,  # None if it stays undecided
        "equality": None if holds is None else is_equal,
        "smaller": sides.smaller,  # each number is a rational, or [midpoint +/- radius]
        "larger": sides.larger,
        "slack": "0" if is_equal else sides.difference,
        "exact_slack": exact_slack,
        "checked": [hypotheses, claim] if holds else [hypotheses],
        "assumed": [],
    }


def _text(inequality: Inequality, record: Record) -> str:
    verdict = {True: "holds", False: "FAILS", None: "is undecided"}[record["holds"]]
    manner = " with equality" if record["equality"] else " strictly" if record["holds"] else ""
    rows = [(inequality.smaller, "smaller"), (inequality.larger, "larger"), ("slack", "slack")]
    rows.append((" - ".join(reversed(inequality.exactly or ())), "exact_slack"))
    lines = [f"  {label:<31}{record[key]}" for label, key in rows if record[key]]
    return "\n".join([f"{inequality.name}: {record['claim']} {verdict}{manner}", *lines])


def _decide_claim(claim: str, domain: str, matrix: Matrix, bits: int = DEFAULT_BITS) -> Decision:
    tables = {"define": {"r": "sum(Z, axis=1)"}, "grid": {"n": len(matrix)}}
    statement = Statement({"claim": claim, "variables": {"Z": domain}, **tables})
    point = {"Z": Exact(np.array(matrix, dtype=object))}
    return decide(statement.program(statement.cells[0]), point, bits)


def _short(value: Fraction) -> str:
    text = str(value)
    return text if len(text) <= 60 else f"{text[:28]}...{text[-28:]}"
