"""The ways to write the witness of `random` or `quantum` names."""

import re
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from proofs_check.domains import Domain
from proofs_check.exact import Exact
from proofs_check.language.joint import JointDomain

MOST_OUTCOMES = 40  # in a table


def joint_symbol(domain: Domain) -> str:
    """`p_XY` for a distribution and `rho_AB` for a state. Any other variable has none."""
    if not isinstance(domain, JointDomain):
        return ""
    letters = re.sub(r"\W", "", "".join(domain.labels))
    return f"{'rho' if domain.is_quantum else 'p'}_{letters}"


def natural_shape(domain: Domain) -> tuple[int, ...]:
    """That of a witness, but with an axis for each random variable."""
    if isinstance(domain, JointDomain) and not domain.is_quantum:
        return domain.sizes
    return domain.shape


def outcome_table(
    domain: Domain, array: Exact, show: Callable[[Fraction], str] = str
) -> list[list[str]]:
    """A heading and a row for each outcome that can occur, if this is a short distribution."""
    if not isinstance(domain, JointDomain) or domain.is_quantum:
        return []
    weights = array.re.reshape(domain.sizes)
    if len(outcomes := np.argwhere(weights != 0).tolist()) > MOST_OUTCOMES:
        return []
    rows = [[*map(str, outcome), show(weights[tuple(outcome)])] for outcome in outcomes]
    return [[*domain.labels, "probability"], *rows]


def table_as_text(domain: Domain, array: Exact) -> str:
    table = outcome_table(domain, array)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)


def table_as_latex(
    domain: Domain, array: Exact, symbol: Callable[..., str], show: Callable[[Fraction], str]
) -> str:
    if not (table := outcome_table(domain, array, show)):
        return ""
    (*labels, _), *rows = table
    heading = [symbol(label.replace("[", "_").removesuffix("]"), ()) for label in labels]
    body = " \\\\[2pt]\n".join("  " + " & ".join(row) for row in rows)
    top = f"\\begin{{array}}{{{'c' * len(labels)}|c}}\n  {' & '.join(heading)} & \\Pr \\\\ \\hline"
    return f"{top}\n{body}\n\\end{{array}}"
