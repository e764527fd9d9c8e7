"""No statement makes the advice fail."""

import contextlib
import random

import pytest

from conjsearch.advice.cells import describe
from conjsearch.advice.refusals import refuse_ambiguous
from conjsearch.conjecture import Conjecture
from proofs_check.errors import BadInput
from proofs_check.language.functions import FUNCTIONS


@pytest.mark.filterwarnings("error")
def test_nonsense_gives_only_bad_input():
    rng, outcomes = random.Random(0), []
    variables = {"A": "psd(n)", "X": "matrix(n, n, complex=True)", "x": "vector(n)", "s": "real()"}
    leaves = [*"AAXXxxsnc012", "-1", "inf", "1j", "[]", "[1, 2]", "[True, False]", "10**400"]
    forms = """({} + {}); ({} - {}); ({} * {}); ({} / {}); ({} ** {}); ({} @ {}); [{}, {}]; ({})[{}]
        ({} < {}); ({} in {}); ({} if {} else {}); ({}).T; exp(9**9 * {}); array({}); eig({})"""
    forms = [form.strip() for form in forms.replace("\n", ";").split(";")]

    def grow(depth):
        if depth == 0 or rng.random() < 0.2:
            return rng.choice(leaves)
        call = f"{rng.choice(list(FUNCTIONS))}({rng.choice(['{}', '{}', '{}, {}'])})"
        return rng.choice([call, rng.choice(forms)]).format(*(grow(depth - 1) for _ in range(3)))

    for _ in range(1500):
        claim, *assume = (f"sum(abs({grow(2)})) >= 1" for _ in range(rng.choice([1, 1, 2])))
        statement = Conjecture(claim, variables, {"n": 2, "c": [-1, 0.5]}, assume=assume).statement
        with contextlib.suppress(BadInput):
            describe(statement)
            outcomes.append("refused")
            refuse_ambiguous(statement)
            outcomes[-1] = "taken"
    assert outcomes.count("refused") > 15
    assert outcomes.count("taken") > 200
