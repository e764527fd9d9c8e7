"""Entropies of random variables and subsystems, against NumPy."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest

from conjsearch import Conjecture, read_run
from conjsearch.cli import main
from proofs_check.errors import BadInput
from proofs_check.exact import Exact, Verdict, decide
from proofs_check.graph import Op, ancestors, sides
from proofs_check.language import Statement

SIZES = (2, 3, 2)
SUBSETS = [s for k in range(4) for s in itertools.combinations(range(3), k)]


def program(claim, kind="random", **keys):
    statement = Statement({"claim": claim, "variables": {"X, Y,Z": f"{kind}{SIZES}"}} | keys)
    return statement.program(statement.cells[0])


def point(weights):
    total = int(weights.sum() if weights.ndim == 3 else weights.trace().real)
    exact = np.frompyfunc(lambda x: Fraction(int(x), total), 1, 1)
    parts = [weights.ravel()] if weights.ndim == 3 else [weights.real, weights.imag]
    return {"X,Y,Z": Exact(*map(exact, parts))}


def entropy(weights, axes):
    dropped = tuple(i for i in range(3) if i not in axes)
    if weights.ndim == 3:
        p = weights.sum(dropped)
    else:
        state = weights.reshape(SIZES * 2)
        for axis in reversed(dropped):
            state = np.trace(state, axis1=axis, axis2=axis + state.ndim // 2)
        p = np.linalg.eigvalsh(state.reshape(round(state.size**0.5), -1))
    p = np.ravel(p / p.sum())
    return -sum(x * np.log(x) for x in p if x > 1e-14)


def information(weights, a, b, c):
    h = [entropy(weights, axes) for axes in (a + c, b + c, a + b + c, c)]
    return h[0] + h[1] - h[2] - h[3]


def names(axes):
    return ", ".join("XYZ"[axis] for axis in axes) or "[]"


@pytest.mark.parametrize("kind", ["random", "quantum"])
def test_values(kind):
    rng = np.random.default_rng(0)
    factor = rng.integers(-3, 4, (12, 12)) + 1j * rng.integers(-3, 4, (12, 12))
    weights = rng.integers(0, 9, SIZES) if kind == "random" else factor @ factor.conj().T
    expected = {
        "H(Z, X)": entropy(weights, (0, 2)),
        "H(Y | X, Z)": information(weights, (1,), (1,), (0, 2)),
        "I(Y; Z, X)": information(weights, (1,), (0, 2), ()),
        "I(Z; X | Y)": information(weights, (2,), (0,), (1,)),
        "sum(H(*s) for s in combinations([X, Y, Z], 2))": sum(
            entropy(weights, s) for s in SUBSETS[4:7]
        ),
        "f([X, Y]) + H(X | *[])": information(weights, (0, 1), (2,), ()) + entropy(weights, (0,)),
    }
    for text, value in expected.items():
        read = program(f"0 <= {text}", kind, define={"f(s)": "I(s; Z)"})
        assert decide(read, point(weights)).gap == pytest.approx(value), text


def test_the_joint_distribution_has_its_axes_in_the_order_given():
    weights = np.arange(12).reshape(SIZES)
    gap = decide(program("0 <= joint(Z, Y)[0, 2]"), point(weights)).gap
    assert gap == pytest.approx(weights[:, 2, 0].sum() / 66)


def test_only_theorems_are_facts():
    known = {
        (kind, text)
        for kind in ("random", "quantum")
        for text in ("H(X)", "H(X | Y)", "I(X; Y | Z)")
        if not program(f"0 <= {text}", kind).claim.larger.facts.nonnegative
    }
    assert known == {("quantum", "H(X | Y)")}


def structured(rng):
    """Weights that are a product of a few factors, with zeros, so that independence is common."""
    weights = np.ones(SIZES, int)
    for axes in rng.sample(SUBSETS[1:], rng.choice([1, 2, 3])):
        shape = [size if axis in axes else 1 for axis, size in enumerate(SIZES)]
        weights = weights * np.reshape(rng.choices([0, 0, 1, 2, 3], k=np.prod(shape)), shape)
    return weights if weights.any() else structured(rng)


def is_polynomial(read):
    return all(node.op is not Op.XLOGX for node in ancestors(sides(read.assumptions)))


def test_an_assumed_zero_is_met_at_the_same_points_as_its_polynomials():
    rng, outcomes = random.Random(0), []
    forms = [
        "I({a}; {b} | {c}) == 0",
        "0 >= I({a}; {b} | {c}) / 2",
        "H({a} | {c}) == H({a} | {b}, {c})",
        "H({a}, {b}, {c}) + H({c}) >= H({a}, {c}) + H({b}, {c})",
    ]
    for _ in range(100):
        groups = [rng.choice(SUBSETS[1:7]), rng.choice(SUBSETS[1:7]), rng.choice(SUBSETS[:5])]
        text = rng.choice(forms).format(**dict(zip("abc", map(names, groups), strict=True)))
        read = program("1 <= 0", assume=[text])
        for weights in (structured(rng) for _ in range(3)):
            outcomes.append(information(weights, *groups) < 1e-12)
            verdict = decide(read, point(weights)).verdict
            assert verdict is (Verdict.VIOLATED if outcomes[-1] else Verdict.OUTSIDE), text
        assert is_polynomial(read) or information(np.arange(1, 13).reshape(SIZES), *groups) < 1e-12
    assert 0.3 < np.mean(outcomes) < 0.8


@pytest.mark.parametrize(
    ("kind", "assumption", "expected"),
    [
        ("random", "H(X, Y, Z) == sum(H(t) for t in [X, Y, Z])", True),
        ("random", "I(X; Y) + 2 * H(Z | X) == 0 or not I(X; Z) > 0", True),
        ("random", "I(X; Y) == I(X; Z)", False),
        ("random", "I(X; Y) >= 0", False),
        ("random", "I(X; Y) == 1/10", False),
        ("random", "2 * H(X) + H(Y) == H(X, Y)", False),
        ("quantum", "I(X; Y, Z) == 0", True),
        ("quantum", "I(X; Y | Z) == 0", False),
        ("quantum", "H(X | Y) == 0", False),
        ("quantum", "H(X | Y) + I(X; Z) <= 0", False),
    ],
)
def test_what_becomes_polynomial(kind, assumption, expected):
    assert is_polynomial(program("1 <= 0", kind, assume=[assumption])) == expected


def test_a_product_state_meets_an_assumption_of_independence():
    state = np.kron(np.array([[2, 1j], [-1j, 1]]), np.eye(6) + np.ones((6, 6)))
    verdicts = [
        decide(program("1 <= 0", "quantum", assume=[text]), point(state)).verdict
        for text in ("I(Z, Y; X) == 0", "I(Z; X, Y) == 0")
    ]
    assert verdicts == [Verdict.VIOLATED, Verdict.OUTSIDE]


def test_a_statement_keeps_its_own_names():
    variables = {"X,Y": "random(2)", "A": "matrix(2, 2)"}
    keys = {"variables": variables, "define": {"H(M)": "tr(M.H)"}}
    assert "Shadowed   H" in Conjecture("H(A) <= I(X; Y)", **keys).describe()
    with pytest.raises(BadInput, match="do not fit `H"):
        Conjecture("H(X | Y) >= 0", **keys).describe()
    assert "Shadowed" not in Conjecture("tr(H) >= 0", {"H": "psd(2)"}).describe()


@pytest.mark.parametrize(
    ("claim", "domain", "expected"),
    [
        ("I(X, Y) >= 0", "random(2)", "with a semicolon"),
        ("I(X: Y) >= 0", "random(2)", "`I(X; Y)`"),
        ("I(X | Y; X) >= 0", "random(2)", "the forms are"),
        ("H(X |) >= 0", "random(2)", "no meaning here"),
        ("H(X + Y) >= 0", "random(2)", "the random variable X"),
        ("I(X; X | Y) >= 0", "quantum(2)", "both sides"),
        ("H(X) >= 0", "random(2, 2, 2)", "one size for each"),
        ("H(X) >= 0", "random(2, rank=1)", "no option `rank`"),
        ("H(X) >= 0", "random(2, count=13)", "at most 24"),
        ("H(X) >= 0", "quantum(99)", "too large"),
        ("H(X) >= 0", "random(H(Y))", "cannot depend on a variable"),
        ("H(X) >= 0", "random", "`random(2)`"),
        ("H(X) >= 0", "simplex(2)", '"random(2)"'),
    ],
)
def test_bad_input(claim, domain, expected):
    with pytest.raises(BadInput) as caught:
        Conjecture(claim, {"X,Y": domain}).describe()
    assert expected in str(caught.value)


def test_a_hunt_from_the_command_line_to_its_witness(tmp_path, capsys):
    words = ["--claim", "H(X | Y) <= H(Y | X)", "--var", "X,Y=random(3, 2)", "--workers", "1"]
    assert main(["hunt", *words, "--starts", "64", "--out", str(tmp_path)]) == 1
    assert "X  Y  probability" in capsys.readouterr().out
    run = read_run(tmp_path)
    p = run.witness["X,Y"][:, :, None]
    assert p.shape == (3, 2, 1)
    assert entropy(p, (0,)) > entropy(p, (1,))
    assert "--var=X,Y=random(3, 2)" in run.command
    assert main(["verify", str(run.certificates[0])]) == 0
