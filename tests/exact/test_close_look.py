"""Points exactly on an edge: those that are decided, and near misses that must not be."""

import random

import mpmath
import numpy as np
import pytest
from flint import arb

from proofs_check.certificate import from_document
from proofs_check.errors import BadInput
from proofs_check.exact import Verdict, precision
from proofs_check.exact.close_look import CloseLook
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.values import Value
from proofs_check.exact.work import Undefined, Work

VARIABLES = {
    "A": ("pd(2)", [[2, 1], [1, 1]]),
    "G": (
        "psd(3, complex=True)",
        {"re": [[2, 1, 3], [1, 2, 3], [3, 3, 6]], "im": [[0, 1, 1], [-1, 0, -1], [-1, 1, 0]]},
    ),
    "R": ("density(2)", [["1/5", "2/5"], ["2/5", "4/5"]]),
    "H": ("symmetric(2, complex=True)", {"re": [[1, 2], [2, -1]], "im": [[0, 1], [-1, 0]]}),
    "W": ("adjacency(4)", [[0, 1, 0, "1/2"], [1, 0, 1, 0], [0, 1, 0, "1/3"], ["1/2", 0, "1/3", 0]]),
    "x": ("vector(2)", [1, 2]),
    "y": ("vector(3)", [1, -2, 3]),
}
DEFINE = {
    "unit(M)": "M / outer(sqrt(diag(M)), sqrt(diag(M)))",
    "d": "sum(W, axis=1)",
    "D": "diag(d)",
    "laplacian(M)": "diag(sum(M, axis=1)) - M",
    "complement(v)": "eye(len(v)) - outer(v / norm(v), conj(v) / norm(v))",
    "U": "expm(1j * H)",
    "K": "A @ R - R @ A",
    "tiny": "exp(-10**5)",
}
LAPLACIANS = [
    "eye(4) - W / outer(sqrt(d), sqrt(d))",
    "eye(4) - W / sqrt(outer(d, d))",
    "eye(4) - diag(d ** -0.5) @ W @ diag(d ** -0.5)",
    "eye(4) - powm(D, -1/2) @ W @ powm(D, -1/2)",
    "inv(sqrtm(D)) @ (D - W) @ inv(sqrtm(D))",
    "(D - W) / sqrt(d) / sqrt(d)[:, None]",
    "array([[(i == j) - W[i, j] / sqrt(d[i] * d[j]) for j in range(4)] for i in range(4)])",
]
EVOLVED = [
    "expm(1j * H) @ R @ expm(-1j * H)",
    "expm(-1j * pi * H) @ (R @ expm(1j * H * pi))",
    "U @ R @ U.H",
    "U @ R @ inv(U)",
]
SINGULAR = [
    *LAPLACIANS,
    *EVOLVED,
    f"eye(2) - {EVOLVED[0]}",
    f"2 * ({EVOLVED[1]} * 0.5 + eye(2)) - 2 * eye(2)",
    f"kron({EVOLVED[0]}, A)",
    "complement(x)",
    "complement(y)",
    "complement(y + 1j * y[::-1])",
    "complement(exp(y))",
    "eye(3) - outer(sqrt(y**2 / 7 + 1), sqrt(y**2 / 7 + 1)) / 5",
    "unit(G)",
    "laplacian(exp(W))",
    "sqrtm(A) @ R @ sqrtm(A) / pi",
    "expm(K) @ R @ expm(-K)",
    "U @ (U @ R @ expm(-1j * H)) @ expm(-1j * H) / 2",
]


@pytest.fixture
def verdict(judge):
    return lambda claim, *bits, **more: (
        judge(claim, *bits, define=DEFINE | more, **VARIABLES).verdict
    )


@pytest.mark.parametrize("matrix", ["A", "G", "expm(A)", "sqrtm(A) + A"])
def test_a_unit_diagonal_by_division(verdict, matrix):
    assert verdict(f"vendi(unit({matrix}), 2) <= 1") is Verdict.VIOLATED
    assert verdict(f"vendi(unit({matrix}) * (1 + tiny), 2) <= 1", 256) is Verdict.UNDECIDED


@pytest.mark.parametrize("matrix", SINGULAR)
def test_a_singular_matrix_is_proved_semidefinite(verdict, matrix):
    assert verdict("tr(sqrtm(M)) + von_neumann(M) >= 100", M=matrix) is Verdict.VIOLATED
    assert verdict("eig(M) >= 0", M=matrix) is Verdict.HOLDS
    assert verdict("abs(det(M)) > 0", M=matrix) is Verdict.VIOLATED
    assert verdict("tr(logm(M)) >= 100", M=matrix) is Verdict.OUTSIDE


@pytest.mark.parametrize("matrix", SINGULAR)
def test_a_miss_below_the_precision_is_not_taken_for_singular(verdict, matrix):
    missed = f"{matrix} - tiny * eye(len({matrix}))"
    assert verdict("tr(sqrtm(M)) >= 100", 256, M=missed) in (Verdict.UNDECIDED, Verdict.OUTSIDE)
    assert verdict("eig(M) >= 0", 256, M=missed) in (Verdict.UNDECIDED, Verdict.VIOLATED)


@pytest.mark.parametrize("matrix", LAPLACIANS)
def test_a_bipartite_graph_has_the_eigenvalue_two(verdict, matrix):
    assert verdict("eig(M)[0] < 2", M=matrix) is Verdict.VIOLATED


@pytest.mark.parametrize("matrix", EVOLVED)
def test_a_pure_state_stays_pure(verdict, matrix):
    assert verdict("von_neumann(M) > 0", M=matrix) is Verdict.VIOLATED


def test_a_congruence_is_no_similarity(verdict):
    assert verdict("eig(expm(H) @ R @ expm(H))[0] <= 1") is Verdict.VIOLATED
    near = "expm(1j * H + tiny * eye(2))"
    assert verdict(f"eig({near} @ R @ {near}.H)[0] <= 1", 256) is Verdict.UNDECIDED


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("norm(x) * norm(3 * x)", "3 * x @ x"),
        ("sqrt(8) + sqrt(3) * sqrt(x[1])", "2 * sqrt(x[1]) + sqrt(6)"),
        ("(x[1] ** (1/4)) ** 3 * x[1] ** (1/4)", "x[1]"),
        ("sum(exp(y) / sum(exp(y)))", "1"),
        ("1 / (1 + sqrt(x[1]))", "sqrt(x[1]) - 1"),
        ("entropy(ones(3) * x[0] / 3)", "log(3)"),
        ("entropy(kron(d, d) / sum(d) ** 2)", "2 * entropy(d / sum(d))"),
        ("log2(4 * x[1]) + log(x[1] / 9)", "3 + log(2) - 2 * log(3)"),
        ("relative_entropy(diag([x[0], 0, 3]), diag([x[1], 0, 3]))", "-log(2)"),
        ("tr(logm(D))", "log(det(D))"),
    ],
)
def test_equal_sides(verdict, left, right):
    assert verdict(f"{left} <= {right}") is Verdict.HOLDS
    assert verdict(f"{left} < {right}") is Verdict.VIOLATED
    assert verdict(f"{left} + tiny <= {right}", 256) is Verdict.UNDECIDED


def test_a_larger_laplacian_with_long_weights(judge):
    rng, n = np.random.default_rng(0), 20
    upper = np.triu(rng.integers(0, 2**40, (n, n)), 1)
    weights = [[f"{x}/{2**40}" for x in row] for row in (upper + upper.T).tolist()]
    define = {"s": "diag(1 / sqrt(sum(W, axis=1)))", "M": f"eye({n}) - s @ W @ s"}
    decision = judge("von_neumann(M) >= 1", define=define, W=(f"adjacency({n})", weights))
    assert decision.verdict is Verdict.VIOLATED


SCALARS = """sqrt(abs({0})); {0} * {1}; {0} / {1}; {0} + {1}; {0} - {1}; {0} * {0}
    {0} / sqrt({0} * {0})
    abs({0}) ** (1/3); abs({0}) ** (-3/2); {0} ** -2; {0} ** 3; -{0}; abs({0}); sin({0}); cos({0})
    sin({0}) ** 2; {0} * {1} / {0}; ({0} + {1}) * ({0} - {1}); sqrt(abs({0})) * sqrt(abs({1}))
    log({0} ** 2) / log(a); log(abs({0} * {1})) - log(abs({0})) - log(abs({1}))"""


def test_a_rational_found_by_algebra_agrees_with_mpmath(certificate):
    rng, rules, found = random.Random(0), SCALARS.replace("\n", ";").split(";"), 0

    def grow(depth):
        if not depth:
            return rng.choice(["a", "b", "c", "sqrt(a)", "sqrt(c)", "(-sqrt(a * c))", "pi"])
        return f"({rng.choice(rules).format(grow(depth - 1), grow(rng.randrange(depth)))})"

    point = {"a": 2, "b": -3, "c": 8}
    variables = {name: ("real()", x) for name, x in point.items()}
    for _ in range(400):
        text = grow(rng.randint(1, 3))
        read = from_document(certificate(f"{text} >= 0", **variables))
        program = read.statement.program(read.cell)
        try:
            plain, close = (evaluated(kind, program, read) for kind in (Evaluation, CloseLook))
        except Undefined:
            continue
        side = program.claim.larger
        if side in plain.values and close.values[side].is_exact:
            found += not plain.values[side].is_exact
            with mpmath.workdps(100):
                names = {name: mpmath.mpf(x) for name, x in point.items()} | {"one": mpmath.mpf(1)}
                true = eval(text.replace("(1/3)", "(one/3)"), vars(mpmath) | names)
                exact = close.values[side].re.item()
                assert abs(true - mpmath.mpf(int(exact.p)) / int(exact.q)) < 1e-15, text
    assert found > 30


def evaluated(kind, program, read):
    with precision(256):
        point = {name: Value.of(exact) for name, exact in read.point.items()}
        return kind(Work(256), program.nodes, point)


MATRICES = """{0} @ {1}; {0} + {1}; {0} - {1}; {0} * {1}; {0} / {1}; {0}.H; {0}.T; pi * {0}
    {0} / sqrt(x); 2 * eye(2) - {0}; {0} * 3; {0} + 1; {0} - diag(x); U @ {0} @ expm(-1j * H)
    {0} * sqrt(x)[:, None]; {0} + sqrt(2); {0} @ {1} @ {0}.H; {0} @ {1} @ inv({0}); expm({0})
    expm({0}) @ {1} @ expm(-{0}); expm({0}) @ {1} @ expm({0}).H; laplacian({0}); sqrtm({0} @ {0}.H)
    {0} / outer(sqrt(x), sqrt(x)); powm(diag(x), 1/2) @ {0} @ powm(diag(x), -1/2); {0} + {0}.H"""


@pytest.mark.parametrize("seed", range(3))
def test_what_is_proved_of_a_matrix_agrees_with_mpmath(certificate, seed):
    rng, rules, proved = random.Random(seed), MATRICES.replace("\n", ";").split(";"), 0

    def grow(depth):
        if not depth:
            return rng.choice(["A", "R", "R", "H", "(1j * H)", "U", "complement(x)", "unit(A)"])
        return f"({rng.choice(rules).format(grow(depth - 1), grow(rng.randrange(depth)))})"

    for _ in range(80):
        text = grow(rng.randint(1, 2))
        try:
            read = from_document(certificate(f"abs(det({text})) >= 0", define=DEFINE, **VARIABLES))
            program = read.statement.program(read.cell)
            plain, close = (evaluated(kind, program, read) for kind in (Evaluation, CloseLook))
        except (Undefined, BadInput):
            continue
        for node, value in close._degeneracy._examined.items():
            if node in plain.values:
                with precision(256), mpmath.workdps(70):
                    proved += check_matrix(value, plain.values[node], close.work, text)
    assert proved > 30


def check_matrix(value, plain, work, text):
    def number(x):
        return mpmath.mpf(arb(x).mid().str(75, radius=False))

    rows = zip(plain.re, plain.imag, strict=True)
    M = mpmath.matrix(
        [[number(a) + 1j * number(b) for a, b in zip(*row, strict=True)] for row in rows]
    )
    tolerance, facts = 1e-25 * (1 + mpmath.norm(M)), value.facts
    if facts.rank is not None:
        assert mpmath.svd_c(M, compute_uv=False)[facts.rank] < tolerance, text
    if facts.hermitian:
        assert mpmath.norm(M - M.H) < tolerance, text
        found = work.decompositions[id(value.re), id(value.im)][0].eigenvalues
        for x, true in zip(found[:: len(found) // len(M)], mpmath.eigh(M)[0], strict=True):
            assert abs(number(x) - true) < tolerance, text
    return (facts.rank is not None) + facts.hermitian
