"""Nothing may rest on the order of `eigvals`, and the new functions say what they need."""

import itertools
import random

import numpy as np
import pytest

from proofs_check.errors import BadInput
from proofs_check.graph import Op
from proofs_check.language import Statement

VARIABLES = {"A,B": "matrix(n, n)", "P": "psd(n)", "H": "symmetric(n)", "x": "vector(n)"}
DEFINE = {"E": "eigvals(A)", "F": "eigvals(B)", "f(t)": "t * x[0]", "pair(t)": "[t, t]"}
DEFINE |= {"nearest(z)": "min(abs(z - w) for w in F)", "first(a, b)": "a"}


def read(claim, n=3, **keys):
    mapping = {"claim": claim, "variables": VARIABLES, "define": DEFINE, "grid": {"n": n}}
    statement = Statement(mapping | keys)
    return statement.program(statement.cells[0])


@pytest.mark.parametrize(
    "claim",
    [
        "abs(E) <= 1",
        "real(E) <= abs(E) + tr(A) * ones(n)",
        "max(nearest(z) for z in E) <= 1",
        "sort(abs(E)) <= sort(singular_values(A))",
        "sort(real(E))[0] <= mean(imag(E) ** 2) + norm(E, 3) + real(E.H @ E)",
        "sum(abs(z - w) ** 2 for z, w in combinations(E, 2)) >= 0",
        "prod((z - w) ** 2 for z, w in combinations(roots(x), 2)) == 1",
        "min(abs(z / w) for z, w in permutations(E, 2)) >= 0",
        "max(abs(E[:, None] - F)) >= abs(prod(E[:, None] - E + eye(n)))",
        "max(frobenius(inv(B - z * eye(n))) for z in E) >= 0",
        "abs(E) >= 1 or 1 / E == conj(E)",
        "all(any(abs(z - A[i, i]) <= sum(abs(A[i])) for i in range(n)) for z in E)",
        "supremum(max(abs(eigvals(A * s))), s=signs(n)) >= 0",
        "eigvals(P @ H) <= max(eigvals(H)) and eigvals(P @ P) >= 0",
        "sum(max(abs(eigvals(A + k * B))) for k in range(300)) >= 0",
    ],
)
def test_what_no_order_changes_is_accepted(claim):
    assert any(node.applied in (Op.EIGVALS, Op.OPTIMUM) for node in read(claim).nodes)


@pytest.mark.parametrize(
    "claim",
    [
        "abs(E[0]) <= 1",
        "eigvals(H)[0] <= 1",
        "sum(abs(E[1:])) <= 1",
        "abs([z for z in roots(x)][-1]) <= 1",
        "abs(E) <= abs(F)",
        "abs(E) <= abs(eigvals(A.T))",
        "max(abs(E - F)) <= 1",
        "abs(E) <= singular_values(A)",
        "abs(E @ x) <= 1",
        "sum(k * abs(E[k]) for k in range(n)) <= 1",
        "max(abs(cumsum(E))) <= 1",
        "sum(abs(E - roll(E, 1)) * abs(E)) <= 1",
        "sum(real(z - w) for z, w in combinations(E, 2)) <= 1",
        "prod(z - w for z, w in combinations(E, 2)) == 1",
        "first(1, 1 / E[0]) <= x[0]",
        "real(E[0]) > 0 or real(E[1]) > 0 and real(E[2]) > 0",
        "real(E[0]) > 0 or real(E[1]) > 0 or real(E[2]) >= 0",
        "supremum(abs(eigvals(A * s)[0]), s=signs(n)) >= 0",
        "floor(real(eigvals([[1, 2], [3, 4]])[0])) <= x[0]",
        "max(prod(abs(eigvals(A + k * B)) for k in range(300))) >= 0",
    ],
)
def test_what_may_rest_on_an_order_is_refused(claim):
    with pytest.raises(BadInput, match="is in no set order"):
        read(claim)


def test_an_assumption_is_named():
    with pytest.raises(BadInput, match=r"`eigvals\(A\)` .* `real\(E\[0\]\) > 0` may rest on one"):
        read("real(E[1]) > 0 or x >= 0 or real(E[0]) > 0", n=2, assume=["real(E[0]) > 0"])
    read("x >= 0", assume=["all(real(z) > 0 for z in E)"])


@pytest.mark.parametrize(
    ("text", "is_real"),
    [
        ("sum(E ** 3) + mean(exp(x[0] * z) for z in roots(x))", True),
        ("prod(z - w for z in E for w in F)", True),
        ("sum(1j * E)", False),
        ("sum(E * imag(E))", False),
        ("sum(eigvals(1j * A))", False),
        ("sum([E[0], 1])", False),
    ],
)
def test_sums_over_a_real_spectrum_are_real(text, is_real):
    if is_real:
        assert read(f"{text} >= 0").claim.larger.facts.real
    else:
        with pytest.raises(BadInput, match="may be complex"):
            read(f"{text} >= 0")


def test_whatever_is_accepted_has_one_value_in_every_order(oracle):
    rng, normal = random.Random(0), np.random.default_rng(0).normal
    leaves = ["E", "E", "E", "F", "x", "2", "E[1]", "E[:, None]", "E[::-1]"]
    forms = ["({} + {})", "({} - {})", "({} * {})", "({} / {})", "({} @ {})", "(-{})", "{} ** 2"]
    forms += ["{} ** 3", "abs({})", "exp({})", "sum({})", "prod({})", "sort(real({}))", "diag({})"]
    forms += ["prod(z - w for z, w in combinations({}, 2))", "max(imag({}), axis=0)", "conj({})"]

    def grow(depth):
        if depth == 0:
            return rng.choice(leaves)
        return rng.choice(forms).format(grow(depth - 1), grow(rng.randrange(depth)))

    point = {name: normal(size=(3, 3)) for name in "ABPH"} | {"x": normal(size=3)}
    accepted = 0
    for _ in range(200):
        try:
            program = read(claim := f"real(sum({grow(rng.choice([2, 3]))})) >= 0")
            spectra = [node for node in program.nodes if node.op is Op.EIGVALS]
            sides = []
            for order in itertools.permutations(range(3)) if spectra else ():
                given = {spectra[0]: np.take([1 + 2j, -0.7, 0.4 - 1j], order)}
                sides.append(oracle.evaluate(program, point, given)[program.claim.larger])
        except (BadInput, oracle.Undefined):
            continue
        accepted += bool(sides)
        np.testing.assert_allclose(sides, sides[:1] * len(sides), atol=1e-8, err_msg=claim)
    assert accepted > 25


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("floor(n / 2)", 4),
        ("ceil(-n / 2)", -4),
        ("floor(sqrt(n + 1))", 3),
        ("ceil(sqrt(n))", 3),
        ("ceil(log(n) / log(3))", 2),
        ("floor(exp(100)) % 1000", 118),
        ("floor(tr(funm(ones(2, 2), exp)))", 8),
        ("sign(22 / 7 - pi) + sign(-inf)", 0),
        ("rank(ones(n, n) - n * eye(n)) + gamma(4)", 14),
    ],
)
def test_the_cell_fixes_a_step_of_constants(text, value):
    claim = f"len(range(99 + {text})) <= x[0]"
    assert read(claim, n=9).claim.smaller.value == 99 + value
    grid = {"n": 9, "k": text}
    cell = Statement({"claim": "x >= k", "variables": {"x": "real()"}, "grid": grid}).cells[0]
    assert cell.parameters["k"] == str(value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("floor(sin(pi))", "cannot tell which integer"),
        ("floor(log(1 - pi))", "has no value"),
        ("floor(inf)", "`inf` can only be"),
        ("len(range(floor(x[0])))", "must be an integer that depends only"),
        ("gamma(n - 3)", "0 or a negative integer"),
        ("rank(x)", "needs a matrix"),
        ("eigvals(x)", "needs a square matrix"),
        ("roots(A)", "vector of two or more coefficients"),
        ("roots([0, 1, x[0]])", "first coefficient"),
        ("convolve(A, x)", "needs two vectors"),
        ("funm(H, 2)", r"the form is `funm\(A, f\)`"),
        ("funm(H, pair)", "must give one number"),
        ("funm(H, first)", "arguments do not fit"),
    ],
)
def test_bad_arguments(text, message):
    with pytest.raises(BadInput, match=message):
        read(f"sum(abs({text})) >= 0")


def test_facts_of_funm(oracle):
    point = oracle.random_point(np.random.default_rng(1))
    for text, facts in [
        ("funm(H, tanh)", {"hermitian"}),
        ("funm(S, abs)", {"real", "hermitian", "psd"}),
        ("funm(L, sqrt) @ L", {"hermitian", "psd"}),
        ("funm(S, f)", set()),
    ]:
        program, node = oracle.compiled(text, {"f(z)": "exp(1j * t * z)"})
        value = oracle.evaluate(program, point)[node]
        for fact in ("real", "hermitian", "psd"):
            assert getattr(node.facts, fact) == (fact in facts) == oracle.holds(fact, value)
