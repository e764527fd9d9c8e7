"""The kind `box`: what it accepts holds a counterexample, and what is altered is not accepted."""

import argparse
import json
import subprocess
import sys

import mpmath as mp
import numpy as np
import pytest

from proofs_check.certificate import from_document
from proofs_check.cli import verify
from proofs_check.command import dispatch
from proofs_check.errors import BadInput

ROOT_2 = "1.414213562373095"
REALS = {"x,y": "real()"}


def box(claim, assume, variables, witness, *directions, radius="1e-14"):
    return {
        "format": 2,
        "kind": "box",
        "conjecture": {"claim": claim, "assume": assume, "variables": variables},
        "parameters": {},
        "witness": witness,
        "box": {"radius": radius, "directions": list(directions)},
    }


def circle(claim="x + y <= 2.4", assume=("x^2 + y^2 == 3",), variables=REALS, **changes):
    parts = {"x": "1", "y": ROOT_2, "directions": [{"y": 1}], "radius": "1e-14"} | changes
    witness = {"x": parts["x"], "y": parts["y"]}
    return box(claim, [*assume], variables, witness, *parts["directions"], radius=parts["radius"])


def decide(document):
    return from_document(document).decide()


def matrix(claim, assume, domain, centre, *directions):
    return box(claim, assume, {"A": domain}, {"A": centre}, *({"A": d} for d in directions))


SWAP, HALF_ROOT = [[0, 1], [1, 0]], "0.7071067811865475"
WEIGHTS = ["0.7071067811865475", "0.2928932188134525"]
ACCEPTED = {
    "a circle": circle(),
    "a tie that is the equation": circle("x^2 + y^2 < 3"),
    "a multiple of the equation": circle(assume=["2 * y * y == 4 * x", "y * y == 2"]),
    "a polynomial multiple": circle(assume=["y^5 == 4 * y", "y^2 == 2"]),
    "a change of sign": circle(assume=["spectral_radius(array([[0, y^2], [1, 0]]))^2 == 2"]),
    "a branch": circle(assume=["x^2 == 5 or y^2 == 2 and x > 0"]),
    "a claim's own equation": circle("y^2 != 2 or x > 1", ()),
    "a square": circle(assume=["(y^2 - 2)^2 + abs(x - 1) == 0"]),
    "two inequalities": circle(assume=["y^2 <= 2", "y^2 >= 2"]),
    "an integer that stays": circle(variables={"x": "integer(0, 3)", "y": "real()"}),
    "a sum that is kept": matrix("A[0] <= 0.7", ["A[0]^2 == 1/2"], "simplex(2)", WEIGHTS, [1, -1]),
    "an equation that the sum implies": matrix(
        "A[0] <= 0.7", ["A[0]^2 == 1/2", "sum(A) == 1"], "simplex(2)", WEIGHTS, [1, -1]
    ),
    "mirrored entries": matrix(
        "tr(A) <= 0",
        ["A * A == 1 + 3 * eye(2) + 1 - eye(2)"],
        "pd(2)",
        [[2, ROOT_2], [ROOT_2, 2]],
        SWAP,
    ),
    "a singular matrix that keeps its range": matrix(
        "tr(A) <= 0", ["A[0, 0]^2 == 2"], "psd(2, rank=1)", [[ROOT_2] * 2] * 2, [[1, 1], [1, 1]]
    ),
    "a unit vector": matrix(
        "A[0] <= 0.7", ["A[0] == A[1]"], "sphere(2)", [HALF_ROOT] * 2, [1, 0], [0, 1]
    ),
}
REFUSED = {
    "another centre": (circle(y="1.4142135624"), "outside"),
    "another exact entry": (circle(x="1.000000001"), "outside"),
    "a radius that misses the root": (circle(radius="1e-17"), "outside"),
    "a radius that reaches true points": (circle(radius="0.1"), "undecided"),
    "a radius that takes in two roots": (circle("x <= 0", radius="3"), "undecided"),
    "an unknown that the equation lacks": (
        circle(assume=["y^2 == 2"], directions=[{"x": 1}]),
        "outside",
    ),
    "a spare unknown": (circle(directions=[{"y": 1}, {"x": 1}]), "undecided"),
    "one direction twice": (
        circle(assume=["y^2 == 2", "y^4 == 4"], directions=[{"y": 1}] * 2),
        "undecided",
    ),
    "a true claim": (circle("x + y <= 2.5"), "holds"),
    "a claim that is true by a tie": (circle("x^2 + y^2 <= 3"), "holds"),
    "another equation": (circle(assume=["x^2 + y^2 == 3.000001"]), "outside"),
    "a false inequality": (circle(assume=["y^2 == 2", "y < 1.41"]), "outside"),
    "the equation and its denial": (circle(assume=["y^2 == 2", "y^2 != 2"]), "outside"),
    "a second equation, nearly met": (circle(assume=["y^2 == 2", "y^2 == 2 + 1e-40"]), "undecided"),
    "a second entry, nearly met": (
        circle(assume=["array([y^2, y^4]) == array([2, 4 + 1e-40])"]),
        "undecided",
    ),
    "a near miss with no root": (circle("x <= 0", ["(y^2 - 2)^2 == -1e-50"]), None),
    "a near miss at a kink": (circle("x <= 0", ["max(y^2 - 2, 2 - y^2) == -1e-50"]), "undecided"),
    "a jump across 0": (circle("x <= 0", ["floor(y^2) == 3/2"]), "undecided"),
    "a jump of a radius": (
        circle("x <= 0", ["numerical_radius(floor(y^2) * eye(2)) == 3/2"]),
        "undecided",
    ),
    "a multiple, nearly met": (circle("x <= 0", ["y^2 == 2", "y^2 * x == 2 + 1e-40"]), "undecided"),
    "a pole": (circle("x <= 0", ["1e-40 / (y^2 - 2) == 0"]), "undecided"),
    "no value at the root": (circle("x <= 0 * log(abs(y^2 - 2))"), "undecided"),
    "a bound within the box": (
        circle(variables={"x": "real()", "y": f"box(0, {ROOT_2})"}),
        "undecided",
    ),
    "an integer that moves": (
        circle(
            assume=["x == 1 + 1e-20"],
            variables={"x": "integer(0, 3)", "y": "real()"},
            directions=[{"x": 1}],
        ),
        "undecided",
    ),
    "an imaginary direction": (circle(directions=[{"y": {"re": 1, "im": 1}}]), "undecided"),
    "a sum that is lost": (
        matrix("A[0] <= 0.7", ["A[0]^2 == 1/2"], "simplex(2)", WEIGHTS, [1, 0]),
        "undecided",
    ),
    "a sign that is lost": (
        matrix("A[0] < 0", ["A[1] == -1e-20"], "simplex(2)", [1, 0], [1, -1]),
        "undecided",
    ),
    "a symmetry that is lost": (
        matrix(
            "tr(A) <= 0", ["A[0, 1]^2 == 2"], "pd(2)", [[2, ROOT_2], [ROOT_2, 2]], [[0, 1], [0, 0]]
        ),
        "undecided",
    ),
    "a PSD matrix that leaves its range": (
        matrix("tr(A) <= 0", ["A[0, 1] == 1 + 1e-20"], "psd(2)", [[1, 1], [1, 1]], SWAP),
        "undecided",
    ),
    "a rank that is lost": (
        matrix(
            "tr(A) <= 0", ["A[0, 1] == 1 + 1e-20"], "matrix(2, 2, rank=1)", [[1, 1], [1, 1]], SWAP
        ),
        "undecided",
    ),
    "a rank that only two directions together lose": (
        matrix(
            "tr(A) <= -1",
            ["diag(A) == 1e-20"],
            "matrix(2, 2, rank=1)",
            [[0, 0], [0, 0]],
            [[1, 0], [0, 0]],
            [[0, 0], [0, 1]],
        ),
        "undecided",
    ),
    "a length that is not solved for": (
        matrix("A[0] <= 0.7", ["A[0] == A[1] + 1e-20"], "sphere(2)", [HALF_ROOT] * 2, [1, 0]),
        None,
    ),
}


@pytest.mark.parametrize("name", ACCEPTED)
def test_accepted(name):
    certificate = from_document(ACCEPTED[name])
    assert certificate.decide().verdict == "violated"
    assert (
        from_document(json.loads(json.dumps(certificate.document))).decide().verdict == "violated"
    )


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name):
    document, verdict = REFUSED[name]
    assert decide(document).verdict in ([verdict] if verdict else ["outside", "undecided"])


def test_an_accepted_box_holds_the_root_that_mpmath_finds():
    rng, accepted = np.random.default_rng(0), []
    for _ in range(25):
        a, b, c, d = map(int, rng.integers(1, 6, 4))
        equations = [f"x^3 + {a}*x + sin(y) == {b}", f"exp(y / {c}) + y - x / 9 == {d}"]

        def residuals(x, y, a=a, b=b, c=c, d=d):
            return x**3 + a * x + mp.sin(y) - b, mp.exp(y / c) + y - x / 9 - d

        with mp.workdps(40):
            root, radius = mp.findroot(residuals, (1, 1)), mp.mpf(10) ** -int(rng.integers(2, 20))
            shifts = rng.uniform(-1.4, 1.4, 2)
            witness = {name: str(root[k] + shifts[k] * radius) for k, name in enumerate("xy")}
            document = box(
                "x > 9", equations, REALS, witness, {"x": 1}, {"y": 1}, radius=str(radius)
            )
        accepted.append(decide(document).verdict == "violated")
        distance = abs(shifts).max()
        assert accepted[-1] == (distance < 1) or 0.9 < distance < 1
    assert 5 < sum(accepted) < 20


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"radius": "0"}, "above 0"),
        ({"radius": "-1e-9"}, "above 0"),
        ({"radius": {"re": 1, "im": 1}}, "above 0"),
        ({"radius": "wide"}, "box.radius must be a rational"),
        ({"radius": "1e-999999"}, "digits"),
        ({"directions": []}, "a list of 1 to 500"),
        ({"directions": [{"y": 1}] * 501}, "a list of 1 to 500"),
        ({"directions": ["y"]}, r"directions\[0\] must give some of the variables"),
        ({"directions": [{"y": 1}, {"z": 1}]}, r"directions\[1\] must give some"),
        ({"directions": [{"y": [1]}]}, r"directions\[0\].y must be a rational"),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises(BadInput, match=message):
        from_document(circle(**changes))


def test_a_box_needs_its_keys():
    with pytest.raises(BadInput, match="keys radius and directions"):
        from_document(circle() | {"box": {"radius": 1}})
    assert decide(circle() | {"kind": "point"}).verdict == "outside"


def test_work_is_bounded():
    n = 30
    directions = [np.diag(np.arange(n) == k).astype(int).tolist() for k in range(n)]
    document = matrix(
        "tr(A) <= 0", ["A @ A == eye(30)"], "pd(30)", np.eye(n, dtype=int).tolist(), *directions
    )
    assert "limit on work" in from_document(document).decide(max_steps=10**7).reason


def test_verify_shows_which_entries_are_exact(tmp_path, capsys):
    (path := tmp_path / "box.json").write_text(json.dumps(circle()))
    assert dispatch(argparse.ArgumentParser(), [verify], ["verify", str(path)]) == 0
    printed = capsys.readouterr().out
    assert "  x = 1\n  y = 1.41421356237...\n" in printed
    assert "radius 1e-14, with 1 unknown" in printed
    assert printed.endswith("counterexample: the claim is false at a root in this box\n")
    assert dispatch(argparse.ArgumentParser(), [verify], ["verify", str(path), "--json"]) == 0
    [record] = json.loads(capsys.readouterr().out)
    assert decide(record).verdict == record["verdict"] == "violated"


def test_only_a_box_loads_its_code():
    script = "import sys, proofs_check.certificate; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "proofs_check.certificates.point" in loaded
    assert not [name for name in loaded if name.endswith(("box", "boxes", "slopes"))]
