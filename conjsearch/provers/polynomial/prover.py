"""Proving a claim by showing that no real point has the signs of a counterexample.

A goal is simplified by rules that cannot hurt, and then tried in several forms. Each pass over
the forms allows costlier semidefinite programs than the last, and repeats none.
"""

import time
from collections.abc import Iterator
from contextlib import suppress

from conjsearch.provers import NoProof
from conjsearch.provers.polynomial.goals import Attempt, Goal, Notation
from proofs_check.graph import Program
from proofs_check.proofs.signs import Knowledge
from proofs_check.proofs.steps import BeyondLimits, Claim, Refused, Step
from proofs_check.proofs.systems import systems

_FIRST_COST = 0.04
_GROWTH = 3


def prove(claim: Claim, deadline: float) -> Step:
    try:
        forms = [_goals(claim.program, None)]
    except BeyondLimits as error:
        raise NoProof(f"it is too large: {error}") from None
    waiting = _diagonal_forms(claim.program)
    attempt = Attempt(deadline)
    cost = _FIRST_COST
    while (left := deadline - time.monotonic()) > 0 and cost < _GROWTH * left:
        attempt.most_cost = min(cost, left)
        for step, goals in forms:
            cases = []
            for goal in goals:
                if (rules := goal.refutation(attempt)) is None:
                    break
                cases.append(rules)
            else:
                return step | {"cases": cases}
            forms.extend(waiting)
        cost *= _GROWTH
    raise NoProof(attempt.account())


def _goals(program: Program, diagonal: str | None) -> tuple[dict, list[Goal]]:
    translation, cases = systems(program, diagonal)
    notation = Notation(translation)
    step = {"method": "polynomial"} | ({"diagonal": diagonal} if diagonal else {})
    return step, [Goal(notation, Knowledge(signs), signs[0].polynomial) for signs in cases]


def _diagonal_forms(program: Program) -> Iterator[tuple[dict, list[Goal]]]:
    """The claim with one matrix made diagonal, where the checker allows that."""
    for name, domain in program.domains.items():
        if len(domain.shape) == 2:
            with suppress(Refused, BeyondLimits):
                yield _goals(program, name)
