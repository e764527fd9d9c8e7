"""Proving a claim by showing that no real point has the signs of a counterexample.

A goal is simplified by rules that cannot hurt, and then tried in several forms. Each pass over
the forms allows costlier semidefinite programs than the last, and repeats none.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import tee

from conjsearch.provers import NoProof
from conjsearch.provers.polynomial.goals import Attempt, Goal
from conjsearch.provers.polynomial.notation import Lettering
from proofs_check.graph import Op, Program
from proofs_check.proofs.signs import Knowledge
from proofs_check.proofs.steps import BeyondLimits, Claim, Refused, Step
from proofs_check.proofs.systems import systems

_FIRST_COST = 0.04
_GROWTH = 3
Form = tuple[dict, list[Goal]]  # the start of a step, and a goal for each of its cases


def prove(claim: Claim, deadline: float) -> Step:
    attempt = Attempt(deadline)
    cost, forms = _FIRST_COST, _forms(claim.program, attempt)
    try:
        while cost < _GROWTH * attempt.left:
            forms, each_form = tee(forms)
            for step, goals in each_form:
                if all(goal.refutation(cost) is not None for goal in goals):
                    return step | {"cases": [goal.refutation(cost) for goal in goals]}
            cost *= _GROWTH
    except BeyondLimits as error:
        raise NoProof(f"it is too large: {error}") from None
    raise NoProof(attempt.account())


def _form(program: Program, attempt: Attempt, **options: object) -> Form:
    step = {"method": "polynomial", **options}
    translation, cases = systems(program, step)
    notation = Lettering(translation.names)
    return step, [Goal(attempt, notation, Knowledge(case), case[0].polynomial) for case in cases]


def _forms(program: Program, attempt: Attempt) -> Iterator[Form]:
    """The plainest first. The checker refuses to make a matrix diagonal unless that is sound."""
    if any(node.op in (Op.EIG, Op.SINGULAR_VALUES) for node in program.nodes):
        with suppress(BeyondLimits):
            yield _form(program, attempt, vectors=True)
    yield _form(program, attempt)
    for name, domain in program.domains.items():
        if len(domain.shape) == 2:
            with suppress(Refused, BeyondLimits):
                yield _form(program, attempt, diagonal=name)
