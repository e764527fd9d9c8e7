"""Inner optima in the checker: what an inner point proves, and enumeration, against brute force."""

import itertools
import math
import random
from fractions import Fraction as F

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import squareform

from proofs_check.certificate import from_document
from proofs_check.errors import BadInput
from proofs_check.exact import Exact, Verdict, decide, enumeration
from proofs_check.graph import Op
from proofs_check.language import Statement
from proofs_check.language.description import describe

# At a = 1 and x = 1/2 these are estimated as 1/2, and they are 1 and 0.
SUP, INF = "supremum(a * x, x=box(0, 1))", "infimum(a * x, x=box(0, 1))"
ENDLESS = "supremum(a * x, x=real())"
DEFINE = {"S": SUP, "L": INF, "E": ENDLESS}


def program_of(claim, variables, **keys):
    statement = Statement({"claim": claim, "variables": variables, **keys})
    return statement.program(statement.cells[0])


def decided(program, **point):
    return decide(program, {name: Exact(np.array(x, object)) for name, x in point.items()}, 256)


def at_half(claim, assume=()):
    program = program_of(claim, {"a": "positive()"}, define=DEFINE, assume=list(assume))
    return decided(program, **dict.fromkeys(program.domains, F(1, 2)) | {"a": 1})


@pytest.mark.parametrize(
    "claim",
    [
        *("S <= 0.4", "S < 0.5", "L >= 0.6", "S <= L - 0.1", "S == 0.4", "E <= 0", "-S >= 0"),
        *("1 / S >= 3", "1 / E >= 3", "log(S) <= -1", "sqrt(L) >= 1", "S ** 2 <= 0", "2 ** E <= 1"),
        *("(a - 2) * S >= 0", "abs(S - 0.25) <= 0.1", "max(S, 1 - L) <= 0", "tanh(E) <= 0"),
        *("S <= 0 or L >= 1", "S >= 1 and a < 1", "0.6 <= S <= 0.4", "(L - 1) ** 3 >= 0"),
        *("array([S, a]) @ array([1, 2]) <= 2", "S * E <= 0", "prod([L, L, a]) >= 1"),
        "supremum(supremum(x * y, y=box(0, 1)), x=box(0, 1)) <= 0",
        "infimum(supremum(x * s, s=signs()), x=box(0, 1)) >= 1",
    ],
)
def test_one_inner_point_refutes(claim):
    assert at_half(claim).verdict is Verdict.VIOLATED


@pytest.mark.parametrize(
    "claim",
    [
        *("S >= 0.6", "L <= 0.4", "S == 1", "S != 0.5", "S > 0.5", "L < S", "S - S != 0"),
        *("E - E >= 1", "0 * E >= 1", "E / E >= 2", "E * L >= 1", "1 / L <= 1", "log(L) >= 0"),
        *("sqrt(0.9 - S) >= 1", "abs(S - 1) <= 0.1", "(S - 1) ** 2 <= 0", "(a - 2) * S <= -0.9"),
        *("S <= 0 or L <= 0", "a < 1 and sin(E) <= 1", "cos(S) <= 0.6", "0.5 ** S <= 0.6"),
        *(
            "[sqrt(0.9 - S), a][1] < 1",
            "array([S, L]) <= 0.4",
            "S ** L <= 0",
            "(L - 0.25) ** -1 >= 5",
        ),
        "infimum(supremum(x * y, y=box(0, 1)), x=box(0, 1)) >= 1",
        "supremum(infimum(x * y, y=box(0, 1)), x=box(0, 1)) <= 0.1",
    ],
)
def test_the_other_direction_is_never_a_violation(claim):
    decision = at_half(claim)
    assert (decision.verdict, decision.looks_violated) == (Verdict.UNDECIDED, True)
    assert "bound on `" in decision.reason


@pytest.mark.parametrize(
    ("assumption", "is_proved"),
    [
        *(("S >= 0.5", True), ("L < 0.6", True), ("S != 0", True), ("S <= 0.6 or a > 0", True)),
        *(("S <= 0.6", False), ("L > 0", False), ("S == 0.5", False), ("S != 1", False)),
    ],
)
def test_an_assumption_needs_the_opposite_of_a_claim(assumption, is_proved):
    assert (at_half("a < 0", [assumption]).verdict is Verdict.VIOLATED) == is_proved


@pytest.mark.parametrize(
    ("rest", "bound"), [("<= 0", "lower bound on `inf"), (">= 1", "upper bound on `sup")]
)
def test_the_missing_bound_is_named(rest, bound):
    assert bound in at_half(f"infimum(supremum(x * y, y=real()), x=real()) {rest}").reason


def test_a_violation_holds_for_the_true_optima():
    """Random claims about two optima, whose true values are known and may be infinite."""
    rng, refuted = random.Random(0), 0
    forms = "({} + {})", "({} - {})", "({} * {})", "({} / {})", "max({}, {})", "min({}, {})", "-{}"
    forms += "abs({})", "exp({})", "log({})", "sqrt({})", "({}) ** 2", "({}) ** 3", "2 ** {}"
    forms += "({}) ** -1", "prod([{}, {}])", "sin({})"
    optima = {"real()": (-np.inf, np.inf), "box(-1, 2)": (-1, 2), "nonnegative()": (0, np.inf)}
    names = {"abs": np.abs, "max": np.maximum, "min": np.minimum, "prod": np.prod}
    names |= {name: getattr(np, name) for name in ("exp", "log", "sqrt", "sin")}

    def expression(depth):
        if not depth:
            return rng.choice("SSLLab")
        return rng.choice(forms).format(expression(depth - 1), expression(rng.randrange(depth)))

    for _ in range(600):
        claim = f"{expression(rng.randint(1, 3))} {rng.choice(['<=', '>', '==', '!='])} c"
        over, under = rng.choice([*optima]), rng.choice([*optima])
        define = {"S": f"supremum(x, x={over})", "L": f"infimum(y, y={under})"}
        program = program_of(claim, {"a,c": "real()", "b": "nonnegative()"}, define=define)
        point = {name: F(rng.randint(-2, 4), 2) for name in program.domains}
        if decided(program, **point).verdict is Verdict.VIOLATED:
            true = point | {"S": optima[over][1], "L": optima[under][0]}
            with np.errstate(divide="raise", invalid="raise", over="ignore"):
                assert not eval(claim, names | {k: np.float64(x) for k, x in true.items()}), claim
            refuted += bool({"x", "y"} & point.keys())
    assert refuted > 20


def arrays(levels, *shape):
    return [np.reshape(x, shape) for x in itertools.product(levels, repeat=math.prod(shape))]


def graphs(n, is_wanted):
    every = [squareform(x) for x in arrays((0, 1), n * (n - 1) // 2)]
    return [x.astype(int) for x in every if is_wanted(nx.from_numpy_array(x))]


@pytest.mark.parametrize(
    ("domain", "expected"),
    [
        ("signs(2, count=2)", lambda: arrays((-1, 1), 2, 2)),
        ("binary()", lambda: arrays((0, 1))),
        ("integer(-1, 2, 3)", lambda: arrays(range(-1, 3), 3)),
        (
            "permutation(3)",
            lambda: [x for x in arrays((0, 1), 3, 3) if (x @ x.T == np.eye(3)).all()],
        ),
        ("graph(3)", lambda: graphs(3, lambda g: True)),
        ("graph(1)", lambda: graphs(1, lambda g: True)),
        ("tree(4)", lambda: graphs(4, nx.is_tree)),
        ("graph(4, connected=True)", lambda: graphs(4, nx.is_connected)),
        ("graph(4, bipartite=True)", lambda: graphs(4, nx.is_bipartite)),
        ("graph(4, regular=2)", lambda: graphs(4, lambda g: nx.is_k_regular(g, 2))),
    ],
)
def test_every_member_is_listed_once(domain, expected):
    listed = enumeration.members(program_of("sum(x) > 0", {"x": domain}).domains["x"])
    assert sorted(listed.tolist()) == sorted(x.tolist() for x in expected())


# Each with the same in NumPy, which gives None where it has no value.
BODIES = {
    "s @ A @ s + t * s[0]": lambda A, s, t: s @ A @ s + t * s[0],
    "sum(A * (1 - outer(s, s))) / 4 - (t - A[0] @ s) ** 3": lambda A, s, t: (
        (A * (1 - np.outer(s, s))).sum() / 4 - (t - A[0] @ s) ** 3
    ),
    "max(abs(A @ s)) * t": lambda A, s, t: abs(A @ s).max() * t,
    "A[0, 0]": lambda A, s, t: A[0, 0],
    "(A[0] @ s) / (t + sum(s))": lambda A, s, t: A[0] @ s / d if (d := t + s.sum()) else None,
    "[log(t), A[1] @ s * t][1]": lambda A, s, t: A[1] @ s * t if t > 0 else None,
    "det(A[:2, :2] + t * outer(s[:2], s[2:]))": lambda A, s, t: (
        (M := A[:2, :2] + t * np.outer(s[:2], s[2:]))[0, 0] * M[1, 1] - M[0, 1] * M[1, 0]
    ),
    "infimum(u @ A[:2] @ s + t, u=binary(2))": lambda A, s, t: min(
        u @ A[:2] @ s + t for u in arrays((0, 1), 2)
    ),
    "supremum([1 / (u - t) / t, A[0, 0] * u][1], u=binary()) - t * t": lambda A, s, t: (
        max(A[0, 0] * u for u in (0, 1) if u != t) - t * t if t else None
    ),
}


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize(("name", "best"), [("supremum", max), ("infimum", min)])
def test_enumeration_agrees_with_brute_force(body, name, best):
    A = np.random.default_rng(len(body)).integers(-9, 10, (4, 4)).astype(object) * F(1, 7)
    claim = f"{name}({body}, s=signs(4), t=integer(-2, 2)) != c"
    program = program_of(claim, {"A": "matrix(4, 4)", "c": "real()"})
    values = (
        BODIES[body](A, s.astype(object), t) for s in arrays((-1, 1), 4) for t in range(-2, 3)
    )
    true = best(value for value in values if value is not None)
    assert decided(program, A=A, c=true).verdict is Verdict.VIOLATED
    assert decided(program, A=A, c=true + F(1, 10**30)).verdict is Verdict.HOLDS


def test_max_cut_on_sixteen_vertices():
    W = nx.to_numpy_array(nx.gnp_random_graph(16, 0.5, seed=1), dtype=int)
    s = 1 - 2 * (np.arange(2**16)[:, None] >> np.arange(16) & 1)
    true = (W.sum() - ((s @ W) * s).sum(1)).max() // 4
    cut = "sum(W[i, j] * (1 - s[i] * s[j]) / 2 for i, j in combinations(range(16), 2))"
    program = program_of(f"supremum({cut}, s=signs(16)) >= 100", {"W": "adjacency(16)"})
    assert decided(program, W=W.tolist()).larger == str(true)
    assert len(program.nodes) < 200


def test_irrational_values_are_enclosed():
    program = program_of("infimum(log(a + k) ** 2, k=integer(-5, 9)) <= 0", {"a": "real()"})
    assert decided(program, a=F(1, 2)).gap == pytest.approx(-(math.log(1.5) ** 2))


def test_no_point_with_a_value_is_no_counterexample():
    program = program_of("supremum(log(a + k), k=binary()) >= 9", {"a": "real()"})
    verdicts = [decided(program, a=a).verdict for a in (-1, 0)]
    assert verdicts == [Verdict.OUTSIDE, Verdict.VIOLATED]


def test_a_point_that_may_have_a_value_is_not_dropped():
    program = program_of("supremum(1 / (k + sin(a * pi)), k=binary()) >= 9", {"a": "real()"})
    assert decided(program, a=1).verdict is Verdict.UNDECIDED


@pytest.mark.parametrize(
    ("claim", "witness"),
    [
        ("supremum(a * s, s=signs()) <= 1", "a s"),
        ("supremum(a * s, s=signs()) >= 1", "a"),
        ("a * supremum(a * s, s=signs()) <= 1", "a"),
        ("supremum(sum(s), s=signs(40)) <= a", "a s"),
        ("supremum(s * t, s=signs(), t=box(0, 1)) >= a", "a t"),
        ("infimum(supremum(s * t, t=binary()), s=signs()) >= a", "a s"),
        ("supremum(infimum(s * t, t=real()), s=signs()) >= a", "a t s"),
        ("sum(supremum(x * i, x=real()) for i in range(3)) <= a", "a x x_2 x_3"),
        (
            "supremum(x + supremum(x_2, x_2=real()), x=real()) <= infimum(x, x=real())",
            "a x_2 x x_3",
        ),
    ],
)
def test_what_joins_the_witness(claim, witness):
    assert [*program_of(claim, {"a": "real()"}).domains] == witness.split()


def test_a_large_sum_gives_each_optimum_its_own_point():
    claim = "sum(supremum(sum(x * i * j for j in range(9)), x=real()) for i in range(60)) <= a"
    program = program_of(claim, {"a": "real()"})
    assert sum(node.op is Op.ESTIMATE for node in program.nodes) == len(program.domains) - 1 == 60


def test_the_printed_statement_names_the_inner_points():
    claim = "sum(supremum(e * i, e=real()) for i in (4, 5)) <= supremum(a * s, s=signs())"
    text = describe(Statement({"claim": claim, "variables": {"a": "real()"}}))
    assert "at least its value at the witness's e (for i = 4), e_2 (for i = 5)" in text
    assert "s=signs()) is found by going through every discrete point" in text


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("supremum(a, a=real()) <= 1", "needs a new name, and `a` is in use"),
        ("supremum(a, n=real()) <= 1", "`n` is in use"),
        ("supremum(a, f=real()) <= 1", "`f` is in use"),
        ("f(1) <= 1", "`t` is in use"),
        ("sum(supremum(i, i=real()) for i in range(2)) <= 1", "`i` is in use"),
        ("supremum(infimum(x, x=real()), x=real()) <= 1", "`x` is in use"),
        ("supremum(x, x=real()) <= x", "unknown name `x`"),
        ("supremum(x, x=box(0, a)) <= 1", "cannot depend on a variable"),
        ("supremum(x, x=box(0, 1), y=box(0, x)) <= 1", "cannot depend on a variable"),
        ("supremum(x, x=range(3)) <= 1", "needs a domain"),
        ("supremum(a) <= 1", "the form is"),
        ("infimum(x, x=real(2)) <= 1", "needs a scalar"),
        ("supremum(x[0], x=vector(1, complex=True)) <= 1", "needs a real value"),
        ("supremum(sum(s), s=signs(17)) >= a", "at most 65,536 points"),
        ("supremum(infimum(s @ t, t=signs(9)), s=signs(9)) >= a", "at most 65,536 points"),
        ("sum(supremum(x, x=real()) for i in range(201)) <= a", "at most 200 inner optima"),
    ],
)
def test_errors(claim, message):
    keys = {"grid": {"n": 2}, "define": {"f(t)": "supremum(t, t=real())"}}
    with pytest.raises(BadInput, match=message):
        program_of(claim, {"a": "real()"}, **keys)


def test_no_optimum_shares_a_declared_variable():
    variables = {"b": "box(0, [1, supremum(a, a=positive())][0])", "a": "real()"}
    with pytest.raises(BadInput):
        program_of("a >= b", variables)


def test_a_statement_keeps_its_own_supremum(judge):
    define = {"supremum(u, v)": "max(u, v)"}
    assert judge("supremum(a, v=2) < 2", define=define, a=("real()", 1)).verdict is Verdict.VIOLATED


def test_altered_certificates_are_rejected(certificate):
    def verdict(relation, x, A=((0, 1), (1, 0))):
        claim = f"supremum(x @ A @ x, x=sphere(2)) {relation}"
        document = certificate(claim, A=("symmetric(2)", [*map(list, A)]))
        document["witness"] |= {"x": x} if x else {}
        return from_document(document).decide().verdict

    good = ["3/5", "4/5"]
    assert verdict("<= max(diag(A))", good) is Verdict.VIOLATED
    assert verdict("<= max(diag(A))", ["3/5", "-4/5"]) is Verdict.HOLDS
    assert verdict("<= max(diag(A))", good, [[1, 0], [0, 1]]) is Verdict.HOLDS
    assert verdict("<= eig(A)[0]", [1, 1]) is Verdict.OUTSIDE
    assert verdict(">= eig(A)[0]", good) is Verdict.UNDECIDED
    with pytest.raises(BadInput, match="exactly the variables"):
        verdict("<= max(diag(A))", None)
