"""Proving a claim by showing that no real point has the signs of a counterexample.

A goal is simplified by rules that cannot hurt, and then tried in several forms. Each pass over
the forms allows costlier semidefinite programs than the last, and repeats none.
"""

from collections.abc import Iterator
from contextlib import suppress

from conjsearch.provers import NoProof
from conjsearch.provers.polynomial.goals import Attempt, Goal
from conjsearch.provers.polynomial.notation import Lettering
from proofs_check.graph import Program
from proofs_check.proofs.signs import Knowledge
from proofs_check.proofs.steps import BeyondLimits, Claim, Refused, Step
from proofs_check.proofs.systems import systems

_FIRST_COST = 0.04
_GROWTH = 3
Form = tuple[dict, list[Goal]]  # the start of a step, and a goal for each of its cases


def prove(claim: Claim, deadline: float) -> Step:
    attempt = Attempt(deadline)
    try:
        forms = [_form(claim.program, None, attempt)]
    except BeyondLimits as error:
        raise NoProof(f"it is too large: {error}") from None
    diagonal_forms = _diagonal_forms(claim.program, attempt)
    cost = _FIRST_COST
    while cost < _GROWTH * attempt.left:
        for step, goals in forms:
            if all(goal.refutation(cost) is not None for goal in goals):
                return step | {"cases": [goal.refutation(cost) for goal in goals]}
            forms.extend(diagonal_forms)
        cost *= _GROWTH
    raise NoProof(attempt.account())


def _form(program: Program, diagonal: str | None, attempt: Attempt) -> Form:
    translation, cases = systems(program, diagonal)
    step = {"method": "polynomial"} | ({"diagonal": diagonal} if diagonal else {})
    notation = Lettering(translation.names)
    return step, [Goal(attempt, notation, Knowledge(case), case[0].polynomial) for case in cases]


def _diagonal_forms(program: Program, attempt: Attempt) -> Iterator[Form]:
    """The claim with one matrix made diagonal, where the checker allows that."""
    for name, domain in program.domains.items():
        if len(domain.shape) == 2:
            with suppress(Refused, BeyondLimits):
                yield _form(program, name, attempt)
