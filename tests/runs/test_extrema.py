"""`maximize` and `minimize`, on values that are known in closed form."""

import itertools
import json
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import conjsearch as cs
from conjsearch.cli import main
from conjsearch.statements.parsing import parse_statement
from conjsearch.statements.quantities import Aim, parse_quantity
from conjsearch.tasks.bound.ratio import ratio_of
from conjsearch.tasks.extremum.origins import read_origins
from conjsearch.witness.closed_forms import closed_form
from conjsearch.witness.reaching import Reacher
from conjsearch.witness.trends import trend_at

QUICK = {"starts": 16, "workers": 1, "strategy": "descent"}


def quantity(expression, variables, aim=Aim.MAXIMIZE, **keys):
    return parse_quantity({aim.value: expression, "variables": variables, **keys}, aim, "test")


def reached(subject, point):
    return Reacher(subject, subject.cells[0]).at(read_origins(point, subject)[0])


def test_the_command_certifies_each_cell_and_resumes(capsys):
    command = ["maximize", "-x * y", "--var", "x,y=real()", "--assume", "x * x + 2 * y * y <= c"]
    command += ["--set=c=1,4,-1", "--starts=16", "--workers=1", "--out=run", "--no-shrink"]
    assert main([*command, "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    # The maximum is c / √8, which no value may exceed.
    for cell, c in zip(summary["cells"], (1, 4), strict=False):
        assert 0 < c * c - 8 * Fraction(cell["value"]) ** 2 < 2e-12 * c * c
    assert [cell["guess"] for cell in summary["cells"]] == ["sqrt(2)/4", "sqrt(2)", None]
    assert summary["cells"][2]["value"] is None
    assert summary["value"] == summary["cells"][1]["value"] == cs.read_run("run").value
    claim = json.loads(Path("run", summary["certificates"][0]).read_text())["conjecture"]["claim"]
    assert claim.startswith("-x * y < ") and float(claim[9:]) == summary["value"]
    assert Fraction(claim[9:]) >= Fraction(summary["value"])
    assert main(["verify", "run"]) == main(["report", "run"]) == 0
    assert "sqrt(2)/4" in (page := Path("run/report.html").read_text()) and "∘" not in page

    # A certificate of another cell does not count, and the best point is certified anew.
    Path("run/certificates/cell-0001.json").replace("run/certificates/cell-0000.json")
    assert cs.read_run("run").value is None
    capsys.readouterr()
    assert main(command) == 0
    account = " ".join(capsys.readouterr().out.split())
    assert "REACHED 1.414213562373" in account and "A guess from its digits, not proved" in account
    assert "No value was certified in 1 of 3 cells" in account
    assert cs.read_run("run").total.starts == 48
    assert main(["minimize", *command[1:]]) == 2
    assert main([*command[:6], "--set=c=-1", "--starts=16", "--workers=1"]) == 4


def test_a_discrete_minimum_is_that_of_brute_force():
    Path("labs.toml").write_text(
        'minimize = "sum((x[:-k] @ x[k:]) ** 2 for k in range(1, 6))"\nvariables.x = "signs(6)"'
    )

    def energy(x):
        return (np.correlate(x, x, "full")[:5] ** 2).sum()

    result = cs.minimize("labs.toml", workers=1)
    least = min(map(energy, itertools.product((-1, 1), repeat=6)))
    assert result.value == energy(result.point["x"]) == least
    assert result.cells[0]["enumerated"] and result.summary["exact"] == str(least)
    assert not hasattr(result, "verdict") and "verdict" not in result.summary


def test_it_goes_on_from_a_given_point():
    peak = {"variables": {"x": "real()"}, **QUICK}
    narrow = "exp(-x * x) + 2 * exp(-100 * (x - 1000) ** 2)"
    result = cs.maximize(narrow, from_point={"x": 1000.05}, **peak)
    assert result.value > 2 - 1e-15 and result.point["x"] == 1000


@pytest.mark.parametrize("aim", Aim)
@pytest.mark.parametrize("x", ["1/10", "-1/3", "0", "3", "1e-320", "123456789012345678901", "2e-5"])
def test_the_value_is_the_nearest_float_on_the_safe_side(aim, x):
    height, certificate = reached(quantity("x", {"x": "real()"}, aim), {"x": x})
    exact = aim.sign * Fraction(x)
    claimed = aim.sign * Fraction(certificate.statement.claim.split()[-1])
    assert max(Fraction(height), Fraction(repr(height))) <= exact
    assert Fraction(height) <= claimed <= exact and float(claimed) == height
    assert exact - Fraction(height) <= 2 * math.ulp(height)


def test_a_point_outside_the_hypotheses_reaches_nothing():
    assert reached(quantity("x", {"x": "real()"}, assume="x * x <= 2"), {"x": 1.5}) is None
    assert reached(quantity("log(x)", {"x": "real()"}), {"x": -1}) is None


@pytest.mark.parametrize(
    ("expression", "domain", "assume", "x", "trend"),
    [
        ("log(x)", "positive()", [], "1e9", "unbounded"),
        ("1 / (1 - x)", "box(0, 1)", [], "0.999999999", "unbounded"),
        ("x / (1 + x)", "positive()", [], "1e15", "approached"),
        ("-x", "positive()", [], "1e-20", "approached"),
        ("x", "real()", ["x * x < 2"], "1.41421356237309", "approached"),
        ("x", "real()", ["x * x <= 2"], "1.41421356237309", None),
        ("-x * x", "real()", [], "1e-9", None),
        ("min(x, pi)", "real()", [], "4", None),
    ],
)
def test_what_seems_to_lie_beyond_the_point(expression, domain, assume, x, trend):
    height, certificate = reached(quantity(expression, {"x": domain}, assume=assume), {"x": x})
    assert trend_at(certificate, height) == trend


@pytest.mark.parametrize(
    ("value", "form"),
    [
        (-22 / 7, "-22/7"),
        ((1 + 5**0.5) / 2, "(1 + sqrt(5))/2"),
        (3 - 8**0.5, "3 - 2*sqrt(2)"),
        (2 / 27**0.5 * (1 - 1e-13), "2*sqrt(3)/9"),
        (2 * math.cos(math.pi / 7), "a root of x^3 - x^2 - 2*x + 1"),
        (math.pi**2 / 6, "pi^2/6"),
        (-3 / (2 * math.e), "-3/(2*e)"),
        (math.log(5 / 3), "log(5/3)"),
        (0.5772156649015329, None),
    ],
)
def test_closed_forms(value, form):
    assert closed_form(value) == form


def test_random_numbers_have_no_closed_form():
    numbers = np.exp(np.random.default_rng(0).normal(0, 3, 150))
    assert not any(map(closed_form, numbers.tolist()))


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('{"x": [1, 2, 3], "y": 0}', "must be a list of 2"),
        ('{"x": [1, 2]}', "an object with the keys"),
        ('{"x": [1, NaN], "y": 0}', r"x\[1\] must be a rational"),
        ('{"x": [1, 1e999], "y": 0}', "beyond the range"),
        ('{"x": [1, 2], "y": {"re": 0, "im": 1}}', "y is real"),
        ("1 2 3", "a point is JSON"),
    ],
)
def test_a_point_that_does_not_fit_is_refused(text, fault):
    Path("point.json").write_text(text)
    with pytest.raises(cs.BadInput, match=f"--from point.json: .*{fault}"):
        cs.maximize(
            "y", variables={"x": "vector(2)", "y": "real()"}, from_point="point.json", **QUICK
        )
    assert not Path("runs").exists()


def test_arrays_go_to_the_cells_of_their_shape():
    subject = quantity("real(sum(z))", {"z": "vector(n, complex=True)"}, grid={"n": [1, 2, 3]})
    [(cell, given)] = read_origins({"z": np.array([0.1, 2j])}, subject).items()
    assert cell == 1
    assert [*given.point["z"].re, *given.point["z"].im] == [Fraction(1, 10), 0, 0, 2]


@pytest.mark.parametrize(
    ("expression", "fault"),
    [
        ("x", "must be one number"),
        ("outer(x, x)", "must be one number, and it is a matrix"),
        ("x[0], x[1]", "must be one number"),
        ("x[0] <= 1", "is a condition"),
        ("x[0] + w", r"maximize: unknown name `w`.*\n +x\[0\] \+ w\n"),
    ],
)
def test_a_bad_expression_is_refused(expression, fault):
    with pytest.raises(cs.BadInput, match=fault):
        cs.maximize(expression, variables={"x": "vector(2)"})


@pytest.mark.parametrize(
    ("claim", "aim", "ratio", "assume"),
    [
        ("x * (1 - x) <= c", Aim.MAXIMIZE, "x * (1 - x)", None),
        ("x <= c * (1 + x^2)", Aim.MAXIMIZE, "(x) / ((1 + x^2))", ["(1 + x^2) > 0"]),
        ("exp(x) > x * c / 2", Aim.MINIMIZE, "(exp(x)) / (x * 1 / 2)", ["x * 1 / 2 > 0"]),
        ("exp(x) > c * x", Aim.MAXIMIZE, "(exp(x)) / (x)", ["x < 0"]),
        ("x <= c * c", Aim.MAXIMIZE, None, None),
        ("x <= 1 / c", Aim.MAXIMIZE, None, None),
        ("x * ones(2) <= c", Aim.MAXIMIZE, None, None),
    ],
)
def test_a_bound_on_a_plain_constant_is_an_extremum(claim, aim, ratio, assume):
    statement = parse_statement({"claim": claim, "variables": {"x": "real()"}, "grid": {"c": 1}})
    found = ratio_of(statement, "c", aim)
    assert (found and found.expression, found and found.mapping.get("assume")) == (ratio, assume)


def test_a_bound_takes_its_witness_from_a_climb():
    steps = cs.Conjecture("x[0] <= c * (1 + x @ x)", {"x": "vector(2)"})
    options = {"starts": 4, "workers": 1, "set": {"strategy": "sample"}, "out": "bound"}
    result = cs.bound(steps, "c", (0, 1), tolerance=1e-9, **options)
    assert result.bracket == (Fraction("0.499999999"), Fraction(1, 2))


def test_the_expression_is_one_number_in_every_cell(tmp_path):
    space = {"variables": {"x": "box(1, 2, n)"}, "grid": {"n": [1, 2, 3]}}
    with pytest.raises(cs.BadInput, match="must be one number"):
        cs.minimize("x if n == 2 else sum(x)", **space, starts=1, out=tmp_path)


def test_a_wrong_folder_or_keyword_is_named(tmp_path):
    keys = {"variables": {"x": "real()"}, "out": tmp_path / "run", **QUICK}
    cs.maximize("x * (1 - x)", **keys)
    with pytest.raises(cs.BadInput, match="a run of `maximize`, which `minimize` cannot resume"):
        cs.minimize("x * (1 - x)", **keys)
    for function, text in (cs.maximize, "x"), (cs.hunt, "x > 0"):
        with pytest.raises(cs.BadInput, match="has no option 'tiem'"):
            function(text, tiem=3, **keys)
