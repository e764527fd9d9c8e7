"""`bound`, on claims whose thresholds are known in closed form."""

import hashlib
import json
import os
import re
from fractions import Fraction

import pytest

import conjsearch as cs
from conjsearch.cli import main
from conjsearch.tasks.bound.line import Line, written
from conjsearch.tasks.hunt.request import Budget
from proofs_check.certificate import read_certificate
from proofs_check.exact import Exact, Verdict, decide

# By Cauchy and Schwarz, these hold just when c >= √5, and just when c <= -√5.
ABOVE = cs.Conjecture("x[0] + 2 * x[1] <= c * norm(x, 2)", {"x": "vector(2)"})
BELOW = cs.Conjecture("x[0] + 2 * x[1] >= c * norm(x, 2)", {"x": "vector(2)"})


@pytest.fixture(autouse=True)
def hunts_alone(monkeypatch):
    """The proofs at a bracket's end are tested with the provers."""
    monkeypatch.setattr("conjsearch.tasks.bound.task.Bracketing._prove", lambda *_: None)


@pytest.fixture
def bound(tmp_path):
    def run(conjecture, between, **options):
        options = {"starts": 8, "time": 600, "workers": 1, "out": tmp_path / "out"} | options
        return cs.bound(conjecture, "c", between, set={"strategy": "descent"}, **options)

    return run


def certified_value(path):
    certificate = read_certificate(path)
    program = certificate.statement.program(certificate.cell)
    assert decide(program, certificate.point).verdict is Verdict.VIOLATED
    return Fraction(certificate.cell.parameters["c"])


@pytest.mark.parametrize(
    ("conjecture", "between", "tolerance", "fails_at", "not_found_at"),
    [
        (ABOVE, (1, 30), 1e-5, "2.23606", "2.23607"),
        (ABOVE, (3, "1/3"), 0.07, "2.2", "2.25"),
        (BELOW, (-3, 0), None, "-2.236", "-2.237"),
        (ABOVE, (2.2, 2.3), 1, "2.2", "2.3"),
    ],
)
def test_it_brackets_the_constant(bound, conjecture, between, tolerance, fails_at, not_found_at):
    result = bound(conjecture, between, tolerance=tolerance)
    assert result.status == "bracketed"
    assert (result.fails_at, result.not_found_at) == (Fraction(fails_at), Fraction(not_found_at))
    assert certified_value(result.certificate) == result.fails_at
    assert re.search(rf"Not found at c = {not_found_at}, .* evidence only", str(result))


def test_both_ends_fail(bound):
    result = bound(ABOVE, (1, 2.236))
    assert (result.status, result.bracket, result.fails_at) == ("both-fail", None, None)
    values = [certified_value(failure.path) for failure in result.failures]
    assert values == [1, Fraction("2.236")]


def test_neither_end_fails(bound):
    result = bound(ABOVE, (3, 4))
    assert (result.status, result.bracket, result.failures) == ("neither-fails", None, ())
    assert "either end" in str(result)


def test_a_failure_between_two_good_ends_is_pointed_out(bound):
    band = cs.Conjecture("x <= c * c", {"x": "box(0, 1)"})
    result = bound(band, (-2, 2))
    assert result.status == "neither-fails" and result.bracket is None
    assert abs(certified_value(result.failures[0].path)) < 1


def test_no_time_is_no_evidence(bound):
    result = bound(ABOVE, (3, 4), time=1e-9)
    assert (result.status, result.not_found_at, result.evidence) == ("out-of-time", None, {})


def test_the_command_prints_one_json_value(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("os.environ", dict(os.environ))  # the command sets thread counts
    file = tmp_path / "claim.toml"
    file.write_text(f'claim = "{BELOW.statement.claim}"\n[variables]\nx = "vector(2)"')
    words = "--param c --between -3,-1 --tolerance 1/100 --starts 8 --set strategy=descent --json"
    assert main(["bound", str(file), "--out", str(tmp_path / "out"), *words.split()]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["bracket"] == [-2.24, -2.23]
    assert certified_value(summary["certificate"]) == Fraction(summary["fails_at"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"param": "d"}, "Try c"),
        ({"between": (1, 1)}, "two different numbers"),
        ({"between": (1, 2, 3)}, "two different numbers"),
        ({"between": (1, "pi")}, "rational numbers"),
        ({"between": (1, float("inf"))}, "rational numbers"),
        ({"between": (1, "1e999999999")}, "rational numbers"),
        ({"tolerance": 0}, "--tolerance is at least"),
        ({"tolerance": "-0.1"}, "--tolerance is at least"),
        ({"time": float("nan")}, "--time"),
        ({"set": {"c": [1]}}, "Leave it out"),
        ({"set": "c=1"}, "set is a dict, not 'c=1'"),
        ({"conjecture": cs.Conjecture(lambda x: x, {"x": "positive()"})}, "not a function"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, change, message):
    arguments = {"conjecture": ABOVE, "param": "c", "between": (1, 3), "out": tmp_path / "out"}
    with pytest.raises(cs.BadInput, match=message):
        cs.bound(**arguments | change)
    assert not list(tmp_path.iterdir())


def test_a_size_takes_whole_steps():
    statement = cs.Conjecture("sum(x) <= 4", {"x": "box(0, 1, n)"}).statement
    line = Line(statement, "n", (2, 9), None)
    assert line.spread(*line.ends, 20) == [3, 4, 5, 6, 7, 8]


def test_a_value_with_no_meaning_is_stepped_over():
    statement = cs.Conjecture("x <= 1 / (c - 1)", {"x": "box(0, 1)"}).statement
    line = Line(statement, "c", (0, 2), 0.1)
    assert line.after(Fraction("0.9"), Fraction(2)) == Fraction("1.1")


def test_numbers_are_written_exactly():
    values = [Fraction(1999, 1000), Fraction(1, 3), Fraction(100), Fraction(10**40 + 1, 10**40)]
    assert [Fraction(written(value)) for value in values] == values
    assert written(values[0]) == "1.999"


def test_the_command_takes_a_typed_claim(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("os.environ", os.environ.copy())
    words = ["--claim", "x * y <= c", "--var", "x=real()", "--define", "y=1 - x", "--param", "c"]
    words += ["--between", "0,1", "--tolerance", "0.1", "--starts", "8", "--workers", "1"]
    assert main(["bound", *words, "--json", "--out", str(tmp_path)]) == 0
    assert json.loads(capsys.readouterr().out)["bracket"] == [0.2, 0.3]
    assert main(["verify", str(tmp_path)]) == 0


def test_an_end_where_no_point_meets_the_assumptions_closes_no_bracket(tmp_path, capsys):
    words = ["--claim", "x <= 1", "--var", "x=box(0, 2)", "--assume", "x >= c", "--param", "c"]
    assert main(["bound", *words, "--between=0,5", "--starts=64", f"--out={tmp_path}"]) == 4
    printed = capsys.readouterr().out
    assert "it fails up to c = 2. Beyond that, no point was found that meets the assump" in printed
    assert "equation" not in printed


def test_an_end_with_violations_left_open_closes_no_bracket(tmp_path):
    twice = ["exp(x) == 3", "exp(2 * x) == 9"]  # no box shows that one follows from the other
    conjecture = cs.Conjecture("x <= c", {"x": "real()"}, assume=twice)
    result = cs.bound(conjecture, "c", (0, 3), starts=64, out=tmp_path)
    assert (result.status, result.bracket, list(result.inconclusive)) == ("inconclusive", None, [0])


def test_a_constant_on_a_circle_with_no_rational_point(tmp_path):
    circle = ["x**2 + y**2 <= 3", "x**2 + y**2 >= 3"]
    conjecture = cs.Conjecture("x + y <= c", {"x,y": "real()"}, assume=circle)
    result = cs.bound(conjecture, "c", (0, 3), starts=64, out=tmp_path)
    assert result.bracket[0] < 6**0.5 < result.bracket[1]
    assert main(["verify", str(result.certificate)]) == 0


@pytest.mark.parametrize(
    ("claim", "variables", "far", "status"),
    [
        ("relative_entropy(R, S) <= c", {"R,S": "density(2)"}, 200, "both-fail"),
        ("-log(1 - x) <= c", {"x": "box(0, 1)"}, 200, "both-fail"),
        # No certificate has the digits for the far end.
        ("-log(1 - x) <= c", {"x": "box(0, 1)"}, 10**6, "inconclusive"),
    ],
)
def test_the_end_of_float64_is_no_threshold(tmp_path, claim, variables, far, status):
    result = cs.bound(cs.Conjecture(claim, variables), "c", (1, far), starts=64, out=tmp_path)
    assert (result.status, result.bracket) == (status, None)


def test_no_end_is_contradicted_by_a_witness_in_hand(bound, monkeypatch):
    """The search never sees the spike at 1/2, but shrinking lands on it."""
    spike = cs.Conjecture("x + exp(-((1e9 * (x - 1/2)) ** 2)) <= c", {"x": "box(0, 0.6)"})
    half = {"x": Exact(Fraction(1, 2))}
    monkeypatch.setattr("conjsearch.tasks.bound.witnesses.shrink", lambda *a, **k: (None, half))
    result = bound(spike, (0, 2), tolerance=0.01)
    assert result.bracket == (Fraction("1.49"), Fraction("1.5"))
    monkeypatch.undo()
    assert bound(spike, (0, 2), tolerance=0.01, seed=1).bracket == result.bracket


def test_the_ends_are_hunted_again_when_compiling_took_their_share(bound, monkeypatch):
    limits = [1e-6]

    def slow_at_first(starts, time, all):
        return Budget(starts, limits.pop() if limits else time, all)

    monkeypatch.setattr("conjsearch.tasks.bound.task.Budget", slow_at_first)
    result = bound(ABOVE, (2, 3), tolerance=0.5)
    assert (result.status, result.bracket) == ("bracketed", (2, Fraction(5, 2)))


def test_a_bound_reads_no_file_that_it_wrote(bound, monkeypatch):
    monkeypatch.setattr("proofs_check.certificate.read_certificate", pytest.fail)
    monkeypatch.setattr("conjsearch.tasks.bound.witnesses.read_certificate", pytest.fail)
    assert bound(ABOVE, (2, 3), tolerance=0.5).status == "bracketed"


def test_a_certificate_has_the_name_that_the_release_before_kinds_gave_it(bound):
    path = bound(ABOVE, (2, 3), tolerance=0.5).certificate
    document = json.loads(path.read_text())
    del document["kind"]
    assert path.stem == hashlib.sha256(json.dumps(document).encode()).hexdigest()[:10]


@pytest.mark.parametrize("progress", [False, True])
def test_progress_is_asked_for_as_in_a_hunt(bound, capsys, progress):
    bound(ABOVE, (2, 3), tolerance=0.5, progress=progress)
    assert capsys.readouterr().err.startswith("hunting at c = 2, 3") is progress


def test_an_empty_folder_name_is_refused():
    with pytest.raises(cs.BadInput, match="Try --out runs/constant"):
        cs.bound("hadamard-power", "a", (2.5, 4), out="")
