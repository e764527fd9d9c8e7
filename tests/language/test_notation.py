"""Powers, conditions and recursion mean what the manual says."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest

from conjsearch.conjecture import Conjecture
from conjsearch.statements.settings import with_settings
from proofs_check.errors import BadInput
from proofs_check.exact import Exact, Verdict, decide
from proofs_check.language import Statement, describe
from proofs_check.language.limits import MAX_RECURSION

VARIABLES = {"x,y,z": "real()", "v": "vector(2)", "A,B": "psd(2)"}
POINT = {"x": 0, "y": 0, "z": 0, "v": [0, 0], "A": [[2, 1], [1, 1]], "B": [[1, 0], [0, 3]]}


def program(claim, n=3, **keys):
    statement = Statement({"claim": claim, "variables": VARIABLES, "grid": {"n": n}} | keys)
    return statement.program(statement.cells[0])


def holds(read, **values):
    exact = np.frompyfunc(Fraction, 1, 1)
    point = {k: Exact(np.array(exact(np.array(x, object)))) for k, x in (POINT | values).items()}
    return {Verdict.HOLDS: True, Verdict.VIOLATED: False}[decide(read, point).verdict]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("x + y^2 * z", "x + (y ** 2) * z"),
        ("-x^2", "-(x ** 2)"),
        ("x^y^z", "x ** (y ** z)"),
        ("x^-1/2", "(x ** -1) / 2"),
        ("x**y^2 + (x) ^ (2)**y", "x ** (y ** 2) + x ** (2 ** y)"),
        ("v^2 + 2^v + v^v", "v ** 2 + 2 ** v + v ** v"),
        ("A^2 @ B^-1", "A @ A @ inv(B)"),
        ("A^(1/2) + B^x + A^0", "sqrtm(A) + powm(B, x) + eye(2)"),
        ("A**2^2 + (A**2)^2", "A ** 4 + (A ** 2) @ (A ** 2)"),
        ("[λ^2 for λ in [A]][0]**2", "(A @ A) ** 2"),
        ("Tr(A) + trace(B) + ln(x)", "tr(A) + tr(B) + log(x)"),
    ],
)
def test_both_spellings_are_one_graph(typed, meant):
    claim = program(f"{typed} == {meant}").claim
    assert claim.smaller is claim.larger


def test_a_power_is_read_wherever_an_expression_is():
    keys = {"grid": {"n": "range(2^2)"}, "where": "n^2 > 2^n - 1", "define": {"m": "n^2"}}
    conjecture = Conjecture("sum(x) >= q", {"x": "box(-2^2, 2^-1, m + 2^0)"}, **keys)
    statement = with_settings(conjecture.statement, {"q": ["2^(1/2)"]})
    assert [cell.label for cell in statement.cells] == ["n=2, q=2 ** (1/2)", "n=3, q=2 ** (1/2)"]
    domain = statement.region(statement.cells[1]).domains["x"]
    assert (domain.shape, [x.value for x in domain.bounds]) == ((10,), [-4, 0.5])


def test_a_parameter_may_have_the_name_of_a_function_that_is_not_called():
    statement = Conjecture("x ** trace >= ln(H)", {"x": "positive()"}).statement
    assert with_settings(statement, {"trace": [2], "H": [3]}).cells[0].label == "trace=2, H=3"


def test_logic_agrees_with_pythons():
    rng = random.Random(0)

    def grow(depth):
        if depth == 0:
            a, b, c = rng.sample([*"xyzn01", "x * y"], 3)
            first, second = rng.sample(["<", "<=", "==", "!=", ">", ">="], 2)
            return f"{a} {first} {b}" + rng.choice(["", f" {second} {c}"])
        forms = ["({}) and ({})", "({}) or ({})", "not ({})", "implies({}, {})", "{}"]
        forms += ["all([{}, {}])", "any({} for x in [y, 1])", "({}) if n > 0 else ({})"]
        return rng.choice(forms).format(grow(depth - 1), grow(depth - 1))

    outcomes = []
    for _ in range(120):
        claim, n = grow(rng.choice([1, 2, 3])), rng.choice([0, 1])
        read = program(claim, n, define={"implies(p, q)": "not p or q"})
        for values in rng.sample([*itertools.product([-1, 0, 1], repeat=3)], 4):
            point = dict(zip("xyz", values, strict=True))
            outcomes.append(eval(claim, point | {"n": n, "implies": lambda p, q: not p or q}))
            assert holds(read, **point) == outcomes[-1], (claim, n, point)
    assert 0.3 < np.mean(outcomes) < 0.7


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("v >= 0", [True, False, True]),
        ("not v >= 0", [False, True, False]),
        ("not 0 < v < 3", [True, True, False]),
        ("v != 0", [False, True, True]),
        ("not v != 0", [True, False, False]),
        ("[0, v[1]] <= [1, 0] or n < 0", [True, True, False]),  # not in dictionary order
        ("diag(v) @ A == A @ diag(v)", [True, False, True]),
        ("1j * outer(v, v) != 0", [False, True, True]),
        ("n < 4 or v[n] > 0", [True, True, True]),
        ("n > 4 and v[n] > 0", [False, False, False]),
    ],
)
def test_conditions_on_arrays(claim, expected):
    assert [holds(program(claim), v=v) for v in ([0, 0], [0, -1], [2, 2])] == expected


def test_the_reading_of_arrays_is_printed():
    text = describe(Statement({"claim": "A == B or v != 0", "variables": VARIABLES}))
    assert "A == B is true when it holds in every entry" in text
    assert "v != 0 is true when it holds in at least one entry" in text
    assert "(in every entry)" not in text


def test_a_deep_recursion_has_its_value_in_linear_size():
    read = program("T(n) == y", 600, define={"T(k)": "x^k if k < 2 else 2*x*T(k - 1) - T(k - 2)"})
    assert len(read.nodes) < 4 * 600
    coefficients = np.eye(601)[600]
    for x in (0.5, -1, 0):
        assert holds(read, x=x, y=round(np.polynomial.chebyshev.chebval(x, coefficients)))


@pytest.mark.parametrize(
    ("claim", "define"),
    [
        (
            "e(501) == x + 2^251 - 2",
            {"e(k)": "2*o(k - 1) if k else 0", "o(k)": "e(k - 1) + 1 if k else 0"},
        ),
        ("C(30) == x + comb(60, 30) / 31", {"C(k)": "sum(C(j) * C(k-1-j) for j in range(k)) or 1"}),
        ("b(40, 20) == comb(40, 20)", {"b(m, k)": "b(m-1, k-1) + b(m-1, k) if 0 < k < m else 1"}),
        ("M(500) @ B == 2^500 * A @ B", {"M(k)": "2 * M(k - 1) if k else A"}),
        ("s(range(200)) == 19900 + x", {"s(w)": "w[0] + s(w[1:]) if w else x"}),
        ("P(300)", {"P(k)": "k == 0 or (x < k and P(k - 1))"}),
        (f"f({MAX_RECURSION - 1}) == 0", {"f(k)": "f(k - 1) if k else x"}),
    ],
)
def test_recursions(claim, define):
    assert holds(program(claim, define=define))


def test_a_recursion_declares_each_inner_variable_once():
    define = {"f(k)": "supremum(s / k, s=box(1, 2)) + f(k - 1) if k else T(300)"}
    define |= {"T(k)": "T(k - 1) + 1 if k else x"}
    assert len(program("f(20) <= 0", define=define).domains) == len(POINT) + 20


def test_a_recursion_is_read_anew_in_each_cell():
    keys = {"grid": {"n": [1, 2], "m": "f(3)"}, "define": {"f(k)": "n + f(k - 1) if k else 0"}}
    statement = Statement({"claim": "x > 0", "variables": VARIABLES} | keys)
    assert [cell.numbers["m"] for cell in statement.cells] == [3, 6]


@pytest.mark.parametrize(
    ("define", "expected"),
    [
        ({"f(k)": "g(k)", "g(k)": "f(k)"}, r"never ends: `f\(1\)`"),
        ({"f(k)": "f(k + 1) + f(k + 2)"}, "over 2,000 calls deep"),
        ({"f(k)": "k if x < k else f(k + 1)"}, "only on grid parameters"),
        ({"f(k)": "a", "a": "b", "b": "f(0)"}, "in terms of itself, by way of"),
        ({"f(k)": "x > 0 if k > 99 else (y > k or f(k + 1)) and not f(k + 1)"}, "too large"),
    ],
)
def test_a_recursion_that_cannot_be_written_out(define, expected, monkeypatch):
    monkeypatch.setattr("proofs_check.language.limits.MAX_CELL_STEPS", 100_000)
    with pytest.raises(BadInput, match=expected):
        program("f(1)", define=define)
