"""Each function and construct, against NumPy and SciPy."""

import itertools
import json
import math
from fractions import Fraction
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg as la
import scipy.stats

from proofs_check.errors import BadInput
from proofs_check.graph import Op
from proofs_check.language import Statement
from proofs_check.language.functions import CONSTANTS, FUNCTIONS

NUMPY = {name: getattr(np, name) for name in (*FUNCTIONS, *CONSTANTS) if hasattr(np, name)} | {
    "tr": np.trace,
    "det": la.det,
    "inv": la.inv,
    "expm": la.expm,
    "logm": la.logm,
    "sqrtm": la.sqrtm,
    "powm": la.fractional_matrix_power,
    "singular_values": la.svdvals,
    "eig": lambda a: la.eigvalsh(a)[::-1],
    "norm": np.linalg.norm,
    "frobenius": np.linalg.norm,
    "schatten": lambda a, p: np.linalg.norm(la.svdvals(a), p),
    "matprod": lambda factors: reduce(np.matmul, factors),
    "comb": math.comb,
    "factorial": math.factorial,
    "permutations": itertools.permutations,
    "combinations": itertools.combinations,
    "product": itertools.product,
    "np": np,
    "la": la,
    "stats": scipy.stats,
}

# These mean the same to Python and NumPy.
SAME = """
X * Y - X / Y + x
(X @ Y @ u) * 2j + u @ X @ v
T @ M
tan(X) + sinh(Y) * cosh(M) - tanh(X) + tanh(0) + cosh(s)
x @ T
N ** M + 2 ** S + X ** 3 + X ** -2 + abs(X) ** 4 + abs(M) ** -2
sqrt(N) ** 2 + (N ** 3) ** (1 / 3) + sqrt(N) ** -4 + 0 ** 0
exp(X) + log(N) + log2(N) + sin(X) * cos(Y) + log2(1 / 8) + real(X) - imag(Y) + imag(M) + conj(X)
X.T + conj(conj(Y).T).T + X.real + X.imag + S.T + H.T
sum(T, axis=(0, 2)) + prod(X, axis=0) + mean(X, axis=-1) + min(M, axis=1) + max(M) + mean(T)
cumsum(M)[3:7] + cumprod(x) + cumsum(M, axis=0)[2] + sort(x) + sort(M, axis=0)[1] + sort(M)[0]
diag(u) + diag(diag(X)) + eye(4) + ones((4, 4)) + zeros(4)
diag(F)
block([[X, F], [F.T, eye(2)]])
block([x, 1, p])
block([[s, 1], [2, t]])
kron(F, X) + kron(F, M)
kron(x, F)
kron(u, v)
outer(u, v) + outer(u, conj(u)) + outer(conj(v), v) + outer(x, x)
transpose(reshape(T, (2, 3, -1)), (2, 0, 1))
reshape(reshape(X, (2, 8)), (8, 2)) + reshape(T, -1)[5]
roll(X, 3) + roll(X, -1, axis=0) + roll(x, 9)
X[1:, ::2] + X[-1, 2] + X[[2, 0, 0]][:, [1, 3]] + X[[0, 1], [3, 2]]
T[..., 0][:, None] + T[1, ::-1, 2] + T[[[0], [1], [2]], [0, 1, 2, 3], 1]
array([X[i] for i in product(range(2), range(3))])
array([[x[i] * j for j in range(1, 7, 2) if j != i] for i in (1, 3)])[1, 0]
array([a * b for a, b in combinations(x, 2)])
array([len(c) + (2 in c) + 2 * (c < (1, 0)) for c in permutations(range(3), 2)])
array([i // 2 + i % 3 if i > 0 and not i == 2 or i < -1 else 7 for i in range(-3, 4)])
array([*[1, 2] + [3], *(4,) * 2, comb(5, 2), factorial(4), T.shape[0], len(T), 7.5 // 2])
array([i + j for i in range(3) for j in range(i) for i in range(j + 2)])
tr(X) + tr(X @ Y) + tr(F @ F.T) + det(X) + tr(inv(X))
expm(X) + logm(A) + sqrtm(B) + powm(A, t) + powm(P, -0.3)
powm(X, 5) + powm(X, -2) + powm(X, 0) + powm(H, 6)
eig(H) + eig(G) + eig(F @ conj(F.T)) + singular_values(X) + singular_values(A)
singular_values(F)
array([norm(u, r) for r in (1, 1.5, 2, 4, 20, 0.5, inf, pi, 1 + t)]) + norm(x)
array([schatten(W, r) for W in (X, F, F.T, H, A) for r in (1, 2, 3, 4, 6, 8, 12, inf)])
frobenius(X) + frobenius(M) ** 2 + schatten(G, 1.5) + norm(u, 3) ** 3
matprod(W for W in (X, Y, M))
""".strip().splitlines()

OTHERWISE = {
    "X.H + u.H + T.H[0]": "conj(X.T) + conj(u) + T[0].T",
    "sum(W for W in (X, u, s))": "X + u + s",
    "prod([X, Y]) + mean([X, Y]) + sum(x[:0]) + prod([])": "X * Y + (X + Y) / 2 + 1",
    "max([M, 0]) + min(M, S) + max(s, t, 0.5)": (
        "np.maximum(M, 0) + np.minimum(M, S) + max([s, t, 0.5])"
    ),
    "mean(matprod((X, Y, M, H)[i] for i in c) for c in permutations(range(4)))": (
        "mean([matprod(c) for c in permutations((X, Y, M, H))], axis=0)"
    ),
    "[det(X[c][:, c]) + sum(x[c]) for k in (1, 2, 3) for c in combinations(range(4), k)]": (
        "[det(X[np.ix_(c, c)]) + sum(x[list(c)]) for k in (1, 2, 3) "
        "for c in combinations(range(4), k)]"
    ),
    "kron(F, M, u)": "kron(kron(F, M), u)",
    "per(X[:2, :2])": "X[0, 0] * X[1, 1] + X[0, 1] * X[1, 0]",
    "[spectral_radius(X), spectral_radius(H)]": "[max(abs(la.eigvals(W))) for W in (X, H)]",
    "modulus(X) + modulus(A)": "la.polar(X)[1] + A",
    "gmean(A, B, t) + gmean(A, P)": "A @ powm(inv(A) @ B, t) + A @ sqrtm(inv(A) @ P)",
    "entropy(p) + entropy(t) + entropy([0, 1])": "stats.entropy(p) - t * log(t)",
    "marginal(reshape(T, -1), (3, 2, 8), (2, 0))": (
        "np.einsum('abc->ca', T.reshape(3, 2, 8)).ravel()"
    ),
    "marginal(p, (2, 2), ())": "[1]",
    "ptrace(kron(X, F.T @ F) + kron(Y, eye(2)), (2, 2, 2), (2, 0))": (
        "np.einsum('abcdbf->cafd', (kron(X, F.T @ F) + kron(Y, eye(2))).reshape((2,) * 6))"
        ".reshape(4, 4)"
    ),
    "ptrace(kron(X, M[:3, :3]), (4, 3), 1)": "tr(X) * M[:3, :3]",
    "ptranspose(kron(X, Y[:3, :3]), (4, 3), [1])": "kron(X, Y[:3, :3].T)",
    "von_neumann(A) + von_neumann(G / 4)": "-tr(A @ logm(A)) + stats.entropy(eig(G)[:2])",
    "relative_entropy(A, B) + relative_entropy(p, w)": (
        "tr(A @ (logm(A) - logm(B))) + stats.entropy(p, w)"
    ),
    "fidelity(A, B)": "tr(sqrtm(sqrtm(A) @ B @ sqrtm(A))) ** 2",
    "[vendi(G, 2), vendi(G, 0), vendi(G, 2, 3 * p), lcr(G, 2), lcr(G, inf, p)]": (
        "[16 / sum(G * G), 2, 1 / (p @ (G * G) @ p), 16 / sum(G), 1 / max(G @ p)]"
    ),
    "norm(1e30 * x, 1000) / 1e30": "max(abs(x)) * norm(x / max(abs(x)), 1000)",
    "norm(0 * x, 1000)": "0",
}


@pytest.mark.parametrize(("ours", "theirs"), [*zip(SAME, SAME, strict=True), *OTHERWISE.items()])
def test_value(oracle, ours, theirs):
    point = oracle.random_point(np.random.default_rng(0))
    program, node = oracle.compiled(ours)
    expected = np.asarray(eval(theirs, NUMPY | point | {"G": point["G"].T @ point["G"]}))
    value = oracle.evaluate(program, point)[node]
    assert value.shape == expected.shape
    np.testing.assert_allclose(value, expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    "expression",
    [
        *("eig(X)", "sqrtm(S)", "logm(L)", "powm(L, -1)", "log(X)", "min(u)", "sort(u)", "X ** t"),
        *("entropy(x)", "norm(x, -t)", "von_neumann(H)", "vendi(A)", "lcr(C)", "lcr(Z, 1, x)"),
        *("lcr(2 - eye(4))", "(1 / (0 * s), 1)[1]", "0 * log(-t)", "imag(log(-t))"),
        *("powm(inv(L), 0)", "sqrt(-t) ** 2", "len([log(-t)])"),
    ],
)
def test_a_value_without_its_premise_is_undefined(oracle, expression):
    program, _ = oracle.compiled(expression)
    with pytest.raises(oracle.Undefined):
        oracle.evaluate(program, oracle.random_point(np.random.default_rng(0)))


def test_a_branch_not_taken_need_not_be_defined(oracle):
    _, node = oracle.compiled("1 / (q - 1) if q != 1 else 5", q=[1])
    assert node.value == 5


SCORES = json.loads((Path(__file__).parent.parent / "data" / "scores.json").read_text())


@pytest.mark.parametrize("score", ["lcr", "vendi"])
def test_scores_match_the_reference_values(oracle, score):
    # The plain evaluator is not built for NaN, extreme orders or tiny weights.
    orders = ("-inf", "-1", "0", "0.5", "1", "2", "inf")
    cases = [c for c in SCORES["matrices"] if c["q"] in orders and "nan" not in str(c)]
    cases = [case for case in cases if "tiny" not in case["case"]]
    assert len(cases) > 40
    for case in cases:
        n, weighted = len(case["Z"]), case["p"] is not None
        statement = Statement(
            {
                "claim": f"{score}(Z, q{', p' * weighted}) >= 0",
                "variables": {"Z": f"matrix({n}, {n})", "p": f"vector({n})"},
                "grid": {"q": case["q"]},
            }
        )
        program = statement.program(statement.cells[0])
        point = {"Z": np.array(case["Z"], float), "p": np.array(case["p"] or [1] * n, float)}
        try:
            value = pytest.approx(oracle.evaluate(program, point)[program.claim.larger], rel=1e-9)
        except oracle.Undefined:
            value = "error"
        assert case[score] == value, case


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.1 + 0.2", Fraction(3, 10)),
        ("1e-40", Fraction(1, 10**40)),
        ("1_000.5", Fraction(2001, 2)),
        ("0.12345678901234567890123", Fraction(12345678901234567890123, 10**23)),
        ("(8 / 27) ** (-2 / 3)", Fraction(9, 4)),
        ("1 / inf + exp(0) + log(1) + log2(32)", 6),
        ("min(3, 5) + sum(k for k in range(4)) + (2 * pi > 6) + (pi == pi) + (pi < inf)", 12),
        ("sqrt(2)", None),
    ],
)
def test_numbers_are_exact(oracle, text, value):
    assert oracle.compiled(text)[1].value == value


@pytest.mark.parametrize(
    "expression",
    [
        "frobenius(X) ** 2",
        "norm(u, 2) ** 2",
        "schatten(X, 4) ** 4",
        "schatten(A, 1)",
        "abs(u) ** 2",
    ],
)
def test_rational_functions_stay_rational(oracle, expression):
    program, _ = oracle.compiled(expression)
    assert not {node.op for node in program.nodes} & {Op.ABS, Op.EIG, Op.SINGULAR_VALUES}
    assert all(node.args[1].value == 2 for node in program.nodes if node.op is Op.POWER)


def test_a_users_name_leaves_other_built_ins_alone(oracle):
    point = oracle.random_point(np.random.default_rng(0))
    define = {"log(y)": "7", "eig": "2", "f(g, y)": "g(y) + g(y=y)", "twice(y)": "2 * y"}
    program, node = oracle.compiled("log(p) + eig + entropy(p) + f(twice, pi)", define, pi=3)
    expected = 7 + 2 + scipy.stats.entropy(point["p"]) + 12
    assert oracle.evaluate(program, point)[node] == pytest.approx(expected)


def test_a_function_does_not_see_its_callers_loop_variable(oracle):
    assert oracle.compiled("sum(f(1) for k in range(3))", {"f(y)": "k * y"}, k=10)[1].value == 30
    with pytest.raises(BadInput, match="unknown name `k`"):
        oracle.compiled("sum(f(1) for k in range(3))", {"f(y)": "k * y"})
