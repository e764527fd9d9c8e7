"""The paper's four results, decided on one rational matrix without appeal to their proofs."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

import numpy as np

from proofs_check.exact import DEFAULT_BITS, Decision, Exact, Verdict, decide
from proofs_check.exact.work import Exhausted
from proofs_check.graph import Program
from proofs_check.language import Statement

Matrix = Sequence[Sequence[Fraction]]


@dataclass(frozen=True)
class Result:
    """`smaller <= larger`. Balls prove no equality, so `exactly` restates it without roots."""

    name: str
    smaller: str
    larger: str
    exactly: tuple[str, str] | None


RESULTS = (
    Result("theorem_1_q2", "lcr(Z, 2)", "vendi(Z, 2)", ("sum(Z * Z)", "sum(r)")),
    Result("theorem_1_q3", "lcr(Z, 3)", "vendi(Z, 3)", ("sum((Z @ Z) * Z)", "sum(r * r)")),
    Result("theorem_1_qinf", "lcr(Z, inf)", "vendi(Z, inf)", ("max(eig(Z))", "max(r)")),
    Result("theorem_2", "vendi(Z, 1)", "sum(Z) / n * lcr(Z, 1)", None),
)
# The same numbers, for a matrix known to meet the hypotheses, at far less cost.
_FROM_TRACES = {
    "vendi(Z, 2)": "n ** 2 / sum(Z * Z)",
    "vendi(Z, 3)": "sqrt(n ** 3 / sum((Z @ Z) * Z))",
    "vendi(Z, inf)": "n / max(eig(Z))",
}


@dataclass(frozen=True)
class Finding:
    """Each number is a rational or an enclosure, [midpoint +/- radius]."""

    result: Result
    holds: bool | None  # None if it stays undecided
    equality: bool | None
    smaller: str
    larger: str
    slack: str
    exact_slack: str | None  # of `Result.exactly`


def why_not_similarity(matrix: Matrix) -> str | None:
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
    decision = decide(_program(len(matrix), "0 <= 0", "psd(n)"), {"Z": _exact(matrix)})
    if decision.verdict is Verdict.UNDECIDED:
        raise Exhausted(decision.reason)
    return "it is not positive semidefinite" if decision.verdict is Verdict.OUTSIDE else None


def decide_results(matrix: Matrix) -> list[Finding]:
    """For a matrix that meets the hypotheses."""
    return [_decide(result, matrix) for result in RESULTS]


def _decide(result: Result, matrix: Matrix) -> Finding:
    def strictly(smaller: str, larger: str, bits: int = DEFAULT_BITS) -> Decision:
        claim = f"{_FROM_TRACES.get(smaller, smaller)} < {_FROM_TRACES.get(larger, larger)}"
        return decide(_program(len(matrix), claim, "symmetric(n)"), {"Z": _exact(matrix)}, bits)

    if result.exactly:
        exact_slack = strictly(*result.exactly).difference
        equality = exact_slack == "0"
    else:
        # At the identity both sides are n. Anywhere else, balls have to tell them apart.
        exact_slack, equality = None, sum(x != 0 for row in matrix for x in row) == len(matrix)
    if equality:
        sides = strictly(result.smaller, result.larger, bits=0)
        return Finding(result, True, True, sides.smaller, sides.larger, "0", exact_slack)
    sides = strictly(result.smaller, result.larger)
    holds = {Verdict.HOLDS: True, Verdict.VIOLATED: False}.get(sides.verdict)
    decided = None if holds is None else False
    return Finding(
        result, holds, decided, sides.smaller, sides.larger, sides.difference, exact_slack
    )


def _program(n: int, claim: str, domain: str) -> Program:
    tables = {"variables": {"Z": domain}, "define": {"r": "sum(Z, axis=1)"}, "grid": {"n": n}}
    statement = Statement({"claim": claim, **tables})
    return statement.program(statement.cells[0])


def _exact(matrix: Matrix) -> Exact:
    return Exact(np.array(matrix, dtype=object))


def _short(value: Fraction) -> str:
    text = str(value)
    return text if len(text) <= 60 else f"{text[:28]}...{text[-28:]}"
