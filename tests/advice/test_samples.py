"""Typical points lie in their domains, and no statement makes the advice fail."""

import contextlib
import random

import numpy as np
import pytest

from conjsearch.advice import describe, has_equation, refuse_ambiguous
from conjsearch.advice.samples import member
from conjsearch.conjecture import Conjecture
from proofs_check.domains import Constraint as C
from proofs_check.errors import BadInput
from proofs_check.language.functions import FUNCTIONS
from proofs_check.language.sets import KINDS

CLOSE = np.allclose
CHECKS = {
    C.NONNEGATIVE: lambda x: (x >= 0).all(),
    C.POSITIVE: lambda x: (x > 0).all(),
    C.BOUNDED: lambda x: (x >= 0).all() and (x <= 1).all(),
    C.UNIT_SUM: lambda x: CLOSE(x.sum(), 1),
    C.UNIT_LINE_SUMS: lambda x: CLOSE([x.sum(0), x.sum(1)], 1),
    C.HERMITIAN: lambda x: CLOSE(x, x.conj().swapaxes(-1, -2)),
    C.PSD: lambda x: np.linalg.eigvalsh(x).min() > -1e-12,
    C.DEFINITE: lambda x: np.linalg.eigvalsh(x).min() > 0,
    C.BELOW_IDENTITY: lambda x: np.linalg.eigvalsh(x).max() <= 1,
    C.UNIT_TRACE: lambda x: CLOSE(np.trace(x), 1),
    C.UNIT_DIAGONAL: lambda x: CLOSE(np.diag(x), 1),
    C.ZERO_DIAGONAL: lambda x: not np.diag(x).any(),
    C.METRIC: lambda x: (x[:, None] <= x[:, :, None] + x).all(),
    C.UNIT_COLUMNS: lambda x: CLOSE(np.linalg.norm(x, axis=0), 1),
    C.ORTHONORMAL_COLUMNS: lambda x: CLOSE(x.conj().T @ x, np.eye(x.shape[1])),
    C.SUM_TO_IDENTITY: lambda x: CLOSE(x.sum(0), np.eye(x.shape[-1])),
}
OPTIONS = {"complex": ", complex=True", "rank": ", rank=2", "loops": ", loops=True"}


@pytest.mark.parametrize("kind", KINDS)
def test_a_sample_is_in_its_domain(kind):
    sizes = "0, 1, " * (kind == "box") + ("4, 3" if len(KINDS[kind].arguments) == 2 else "4")
    given = [OPTIONS[option] for option in KINDS[kind].options.split()]
    for options in ["", *given, "".join(given)]:
        statement = Conjecture("0 <= 1", {"X": f"{kind}({sizes}{options})"}).statement
        domain = statement.program(statement.cells[0]).domains["X"]
        for size, sign in [(1.0, 0), (0.01, 1), (100.0, -1)]:
            x = member(domain, np.random.default_rng(0), size, sign)
            assert (x.shape, np.iscomplexobj(x)) == (domain.member_shape, domain.complex)
            assert [c for c in domain.constraints if not CHECKS[c](x)] == []
            assert not domain.rank or np.max(np.linalg.matrix_rank(x, 1e-9)) <= domain.rank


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
            outcomes.append("equation" if has_equation(statement) else "refused")
            refuse_ambiguous(statement)
            outcomes[-1] = "taken"
    assert outcomes.count("refused") > 15
    assert outcomes.count("taken") > 200
