"""Verdicts on whole statements: equality cases, undefined sides, precision and limits."""

import math
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import flint
import numpy as np
import pytest

from conjsearch.sets.rationals import approximate
from proofs_check.exact import Verdict, precision, values, work
from proofs_check.language import Statement

ONES = [[1, 1], [1, 1]]
COUPLED = [[2, 1], [1, 2]]  # eigenvalues 3 and 1
GOLDEN = [[2, 1], [1, 1]]  # irrational eigenvalues
BLOCKS = [[1, 1, 0], [1, 1, 0], [0, 0, 1]]
TWISTED = {"re": [[2, 0], [0, 2]], "im": [[0, 1], [-1, 0]]}


@pytest.mark.parametrize(
    ("side", "value", "domain", "witness"),
    [
        ("sum(X) / 3", "1/10", "vector(2)", ["0.1", "0.2"]),
        ("X ** (2/3)", "4/9", "positive()", "8/27"),
        ("X ** X", "1", "nonnegative()", 0),
        ("exp(X) + log(X + 1) + cos(X) + sin(X)", "2", "nonnegative()", 0),
        ("entropy(X)", "0", "simplex(3)", [0, 1, 0]),
        ("abs(X[0])", "5/7", "vector(1, complex=True)", {"re": ["3/7"], "im": ["4/7"]}),
        ("real(X[0] ** -2)", "-7/625", "vector(1, complex=True)", {"re": [3], "im": [4]}),
        ("max(X, sqrt(X) / 2, 1/5)", "1/3", "positive()", "1/3"),
        ("sort([sqrt(X), X, X / pi, X])[2]", "1/3", "positive()", "1/3"),
        ("eig(X / 7)[0]", "3/7", "psd(2)", COUPLED),
        ("eig(X)[1]", "1", "psd(2, complex=True)", TWISTED),
        ("eig(X)[2]", "0", "symmetric(3)", [[1, 2, 3], [2, 5, 7], [3, 7, 10]]),
        ("eig(pi * X)[1] + det(pi * X)", "0", "psd(2, rank=1)", ONES),
        ("det(X) + per(X)", "8", "psd(2, complex=True)", TWISTED),
        ("imag(det(X + 1j * eye(2)))", "4", "psd(2, complex=True)", TWISTED),
        ("tr(inv(X))", "4/3", "pd(2, complex=True)", TWISTED),
        ("sqrtm(X)[0, 1]", "1/3", "psd(2)", [["5/9", "4/9"], ["4/9", "5/9"]]),
        ("gmean(X, 4 * X, 1/2)[0, 1]", "8", "pd(2)", [[5, 4], [4, 5]]),
        ("tr(expm(X - X.T))", "2", "psd(2)", GOLDEN),
        ("schatten(X, 1)", "5/3", "matrix(2, 2)", [[0, 1], [0, "4/3"]]),
        ("spectral_radius(X)", "1", "matrix(2, 2)", [["1/3", "2/3"], ["1/7", "6/7"]]),
        ("spectral_radius(X)", "2/3", "matrix(3, 3)", [[0, 1, 0], [0, 0, 1], ["8/27", 0, 0]]),
        ("relative_entropy(X, X)", "0", "density(2)", [["1/2", "1/2"], ["1/2", "1/2"]]),
        ("vendi(X, 0)", "2", "similarity(3)", BLOCKS),
        ("vendi(X, 2) - lcr(X, 2)", "0", "similarity(3)", BLOCKS),
        ("vendi(X, 1, [1/6, 1/3, 1/2])", "2", "similarity(3)", BLOCKS),
        ("vendi(X, -inf, [1/7, 2/7, 4/7])", "7/3", "similarity(3)", BLOCKS),
        ("lcr(X, inf, [0, 1, 2])", "3/2", "similarity(3)", BLOCKS),
    ],
)
def test_an_equality_case_meets_the_weak_claim_and_violates_the_strict(
    judge, side, value, domain, witness
):
    for relation, verdict in [("<=", "holds"), (">=", "holds"), ("<", "violated")]:
        decision = judge(f"{side} {relation} {value}", X=(domain, witness))
        assert (decision.verdict, decision.difference) == (verdict, "0"), decision


@pytest.mark.parametrize(
    ("side", "domain", "witness"),
    [
        ("1 / X", "nonnegative()", 0),
        ("0 * (1 / X)", "nonnegative()", 0),
        ("log(X)", "nonnegative()", 0),
        ("X ** -1", "nonnegative()", 0),
        ("sqrt(X[0])", "vector(1)", ["-1e-40"]),
        ("sqrt(X)[0]", "vector(2)", [1, -1]),
        ("X[0] ** pi", "vector(1)", [-1]),
        ("abs(X[0] ** (1/2))", "vector(1, complex=True)", {"re": [1], "im": ["1e-40"]}),
        ("entropy(X)", "vector(2)", [1, "-1e-40"]),
        ("tr(inv(X))", "psd(2)", ONES),
        ("tr(inv(pi * X))", "psd(2, rank=1)", ONES),
        ("tr(powm(X, -1/2))", "psd(2)", ONES),
        ("tr(logm(X))", "psd(2)", ONES),
        ("tr(gmean(X, eye(2), 1/2))", "psd(2)", ONES),
        ("tr(sqrtm(X - 1e-40 * eye(2)))", "psd(2)", ONES),
        ("tr(sqrtm(X - exp(-100) * eye(2)))", "psd(2)", ONES),
        ("eig(X)[0]", "matrix(2, 2)", [[1, 0], ["1e-40", 1]]),
        ("eig(exp(X))[0]", "matrix(2, 2)", [[1, 0], ["1e-40", 1]]),
        ("relative_entropy(eye(2), X)", "psd(2)", ONES),
        ("relative_entropy(pi * eye(2), X)", "psd(2)", ONES),
        ("relative_entropy([1, 1], X)", "simplex(2)", [1, 0]),
        ("vendi(X, 1)", "psd(2)", COUPLED),
        ("lcr(X, 1)", "matrix(2, 2)", [[1, 2], [0, 1]]),
        ("lcr(eye(2), 1, X)", "nonnegative(2)", [0, 0]),
    ],
)
def test_a_side_with_no_value_is_outside(judge, side, domain, witness):
    for relation in ("<=", ">="):
        decision = judge(f"{side} {relation} 17", X=(domain, witness))
        assert decision.verdict is Verdict.OUTSIDE
        assert "has no value" in decision.reason


@pytest.mark.parametrize(
    "side",
    [
        "tr(sqrtm(expm(A) - expm(A) - exp(-10**5) * eye(2)))",
        "sqrt(tr(expm(A)) - tr(expm(A)) - exp(-10**5))",
        "entropy(tr(expm(A)) - tr(expm(A)) - exp(-10**5))",
        "eig(expm(A) + exp(-10**5) * array([[0, 1], [0, 0]]))[0]",
        "vendi(eye(2) * (1 + exp(-10**5)), 2)",
        "relative_entropy(ones((2, 2)) + exp(-10**5) * eye(2), ones((2, 2)))",
    ],
)
def test_a_premise_that_fails_below_the_precision_is_never_presumed(judge, side):
    decision = judge(f"{side} >= 1000", A=("symmetric(2)", GOLDEN))
    assert decision.verdict is Verdict.UNDECIDED
    assert decision.looks_violated
    assert "unproved" in decision.reason
    assert not judge(f"{side} <= 1000", 256, A=("symmetric(2)", GOLDEN)).looks_violated


@pytest.mark.parametrize(
    "channel",
    [
        "V @ X @ V.H",
        "ptrace(kron(V @ X @ V.H, X), (3, 2), 0)",
        "K @ X @ K.H + (1 - K[1, 1] ** 2) * X[1, 1] * diag([1, 0])",
    ],
)
def test_relative_entropy_of_singular_states_after_a_channel(judge, channel):
    decision = judge(
        "relative_entropy(f(R), f(S)) >= 10",
        define={"f(X)": channel, "K": "diag([1, sqrt(1/2)])"},
        R=("density(2)", [["1/5", "2/5"], ["2/5", "4/5"]]),
        S=("density(2)", [["1/3", "1/7"], ["1/7", "2/3"]]),
        V=("isometry(3, 2)", [["1/3", "2/3"], ["2/3", "1/3"], ["2/3", "-2/3"]]),
    )
    assert decision.verdict is Verdict.VIOLATED


def test_division_by_a_hidden_zero_is_undecided(judge):
    decision = judge("0 / (exp(log(x)) - x) >= 1", x=("positive()", 2))
    assert (decision.verdict, decision.looks_violated) == (Verdict.UNDECIDED, False)
    assert decision.margin is None


@pytest.mark.parametrize(
    ("assumption", "verdict"),
    [
        ("x >= 2", "violated"),
        ("x > 2", "outside"),
        ("[x, log(x)] >= 1", "outside"),
        ("1 / (x - 2) >= 0", "outside"),
        ("exp(log(x)) >= 2", "undecided"),
    ],
)
def test_assumptions_must_be_proved(judge, assumption, verdict):
    decision = judge("x <= 1", assume=[assumption], x=("positive()", 2))
    assert (decision.verdict, decision.looks_violated) == (verdict, verdict == "undecided")


def test_precision_rises_to_the_cap_and_no_further(judge):
    claim, x = "exp(x) <= 1 + x", ("positive()", "1e-100")
    assert judge(claim, 512, x=x).verdict is Verdict.UNDECIDED
    assert judge(claim, 512, x=x).bits == 512
    assert judge(claim, x=x).verdict is Verdict.VIOLATED


def test_a_transcendental_identity_is_undecided(judge):
    decision = judge("det(expm(A)) <= exp(tr(A))", A=("symmetric(2)", GOLDEN))
    assert (decision.verdict, decision.looks_violated) == (Verdict.UNDECIDED, False)


@pytest.mark.parametrize("small", ["1e-13", "1e-60"])
def test_nested_functions_of_ill_conditioned_matrices(judge, small):
    # The geometric mean G solves G A⁻¹ G = B.
    variables = {"A": ("pd(2)", [[1, 1], [1, str(1 + Fraction(small))]]), "B": ("pd(2)", GOLDEN)}
    claim = "frobenius(G @ inv(A) @ G - B) >= 1e-30"
    decision = judge(claim, define={"G": "gmean(A, B, 1/2)"}, **variables)
    assert decision.verdict is Verdict.VIOLATED


def test_roots_of_a_singular_irrational_matrix(judge):
    claim = "frobenius(powm(powm(expm(A) @ P @ expm(A), 1/8), 8) - expm(A) @ P @ expm(A)) >= 1e-20"
    decision = judge(claim, A=("symmetric(2)", GOLDEN), P=("psd(2)", ONES))
    assert decision.verdict is Verdict.VIOLATED


@pytest.mark.parametrize("scale", ["1", "pi"])
def test_a_tiny_eigenvalue_is_not_taken_for_the_zero_beside_it(judge, scale):
    matrix = [[1, 1, 0], [1, 1, 0], [0, 0, "-1e-40"]]
    decision = judge(f"eig({scale} * X)[2] >= 0", X=("symmetric(3, rank=2)", matrix))
    assert decision.verdict is Verdict.VIOLATED


def test_a_vector_claim_is_reported_at_its_worst_entry(judge):
    decision = judge("x <= 1", x=("vector(3)", [2, 3, 0]))
    assert (decision.smaller, decision.larger, decision.entry) == ("3", "1", (1,))
    assert (decision.gap, decision.margin) == (-2, -0.5)


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("exp(exp(exp(x))) <= 1", "violated"),
        ("exp(exp(exp(exp(x)))) <= 1", "undecided"),
        ("exp(-exp(exp(2 * x))) >= 1", "violated"),
        ("x ** (10**9) <= 1", "violated"),
        ("x ** (10**900) <= 1", "undecided"),
        ("abs((x + 1j) ** (10**900)) <= 1", "undecided"),
        ("tr(powm(x * (eye(2) + 1), x ** 15)) <= 1", "violated"),
        ("tr(expm(x ** 100 * ones((2, 2)))) <= 1", "undecided"),
        ("sin(2 ** (x * 10**9)) >= 2", "violated"),
    ],
)
def test_huge_numbers(judge, claim, verdict):
    assert judge(claim, x=("positive()", 3)).verdict == verdict


def test_repeated_squaring_cannot_lengthen_an_exponent_without_end(judge):
    define = {"f(y)": "y * y", "g(y)": "f(" * 30 + "y" + ")" * 30}
    decision = judge("g(g(g(exp(-x)))) >= 1", define=define, x=("positive()", 1))
    assert decision.verdict is Verdict.VIOLATED
    with precision(64):
        for ball in (flint.arb((1, -(2**90))), flint.arb((1, -(2**90)), 1)):
            settled = values.settle(work.Work(64), values.Value(ball)).re.item()
            assert settled.contains(ball)
            assert max(abs(part.man_exp()[1]) for part in (settled.mid(), settled.rad())) < 2**41


@pytest.mark.parametrize(("limit", "word"), [("MAX_STEPS", "work"), ("MAX_STORED_BITS", "memory")])
def test_a_spent_budget_is_undecided(judge, monkeypatch, limit, word):
    claim, x = "sum(x * ones(2000)) <= 1", ("positive()", 3)
    assert judge(claim, x=x).verdict is Verdict.VIOLATED
    monkeypatch.setattr(work, limit, 10**6)
    decision = judge(claim, x=x)
    assert decision.verdict is Verdict.UNDECIDED
    assert f"limit on {word}" in decision.reason


def test_work_is_refused_before_it_is_done(judge):
    decision = judge("tr(expm(x * ones((700, 700)))) <= 1", x=("positive()", 3))
    assert "limit on work" in decision.reason


def test_threads_do_not_disturb_each_other_or_the_callers_precision(judge):
    def one(bits):
        return judge("exp(x) <= 1 + x", bits, x=("positive()", "1e-100"))

    before, caps = flint.ctx.prec, [64, 1024] * 20
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(one, caps)) == list(map(one, caps))
    assert flint.ctx.prec == before


def test_approximate():
    statement = Statement({"claim": "x <= 1", "variables": {"x": "box(1/3, 2 * pi)"}})
    bounds = statement.program(statement.cells[0]).domains["x"].bounds
    assert list(map(approximate, bounds)) == pytest.approx([1 / 3, math.tau], rel=1e-15)


def test_rational_eigenvalues_are_recognised_in_the_first_pass_that_can_afford_it(judge):
    n = 100
    reflection = n * np.eye(n, dtype=int) - 2
    A = (f"symmetric({n})", (reflection * (np.arange(n) % 5) @ reflection).tolist())
    assert judge("eig(A)[0] > eig(A)[1]", 64, A=A).verdict is Verdict.VIOLATED
