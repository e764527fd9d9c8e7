"""From a float point on equations to a rational witness, to a box, or to a rejection."""

import numpy as np
import pytest

from conjsearch.witness.display import as_latex, as_text
from conjsearch.witness.order import complexity
from proofs_check.certificate import from_document

REALS, POSITIVES = {"x,y": "real()"}, {"a,b,c": "positive()"}
TURN = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
ROOT = np.sqrt
CHAIN = np.einsum(
    "y,xy,zy->xyz", [0.37, 0.63], [[0.9, 0.13], [0.1, 0.87]], [[0.77, 0.31], [0.23, 0.69]]
)


def turned(*eigenvalues):
    return (TURN * eigenvalues) @ TURN.T


def on_circle(square):
    return {"x": ROOT(square / 2), "y": ROOT(square / 2)}


def outcome(run, claim, assume, variables, point, **options):
    arrays = {name: np.asarray(value) for name, value in point.items()}
    return run(claim, variables, arrays, assume=assume, **options)


RATIONAL = [
    (
        "a + b + c >= a*b + b*c + c*a",
        ["a*b*c == 1"],
        POSITIVES,
        {"a": 7.31, "b": 11.7, "c": 1 / 7.31 / 11.7},
        1,
    ),
    ("a + b + c > 3", ["a*b*c == 1"], POSITIVES, {"a": 1 + 1e-6, "b": 1 - 3e-6, "c": 1 + 2e-6}, 1),
    ("x + y <= 1.414", ["x^2 + y^2 == 1"], REALS, on_circle(1), 3),
    ("(x - 9) * (7919*x + 7914) != 0 or x > 0", [], {"x": "real()"}, {"x": -7914 / 7919}, 4),
    (
        "sum(x^3) <= 0.6",
        ["sum(x) == 0", "x @ x == 1"],
        {"x": "vector(5)"},
        {"x": np.array([-1, -1, 4, -1, -1]) / ROOT(20)},
        3,
    ),
    ("x != 0 or y > 1", [], REALS, {"x": 1e-17, "y": 0.37}, 1),
    ("x <= 1", ["x*x + y*y == 2*x*y"], REALS, {"x": 1.3712 + 1e-8, "y": 1.3712}, 1),
    ("tr(A) >= 4", ["det(A) == 2"], {"A": "pd(3)"}, {"A": turned(1.1, 1.3, 2 / 1.43)}, 1),
    (
        "A[0, 1] * B[0, 1] >= 0",
        ["A @ B == B @ A"],
        {"A,B": "psd(3)"},
        {"A": turned(1, 0, 0), "B": turned(0, 0.4, 0.6)},
        1,
    ),
    ("prod(P) == 0", ["P @ P == P"], {"P": "symmetric(3)"}, {"P": turned(1, 1, 0)}, 3),
    ("I(X;Z) <= 0.05", ["I(X;Z|Y) == 0"], {"X,Y,Z": "random(2)"}, {"X,Y,Z": CHAIN.ravel()}, 1),
]
IRRATIONAL = [
    ("x + y <= 2.4", ["x^2 + y^2 == 3"], REALS, on_circle(3)),
    (
        "A[0, 0] <= 1",
        ["A[0, 1]^2 == 2"],
        {"A": "matrix(2, 3, rank=1)"},
        {"A": np.outer([ROOT(2), 0.7], [1.3, 1, 0.2])},
    ),
    ("cos(x) != x", [], {"x": "real()"}, {"x": 0.7390851332151607}),
    ("x < y", ["x^2 == 2 or y^3 == 5"], REALS, {"x": 3.77, "y": 5 ** (1 / 3)}),
    ("x * k <= 3", ["x^2 == k"], {"x": "real()", "k": "integer(2, 3)"}, {"x": ROOT(3), "k": 3.0}),
    (
        "p[0] >= 0.4",
        ["entropy(p) == 1/2"],
        {"p": "simplex(2)"},
        {"p": [0.1997099025539772, 0.8002900974460228]},
    ),
    (
        "x[0] <= 0.5",
        ["x[0] * x[1] == 1/3"],
        {"x": "sphere(3)"},
        {"x": [0.7, 1 / 2.1, ROOT(0.51 - 1 / 4.41)]},
    ),
    (
        "prod(A) == 0",
        ["A @ A == 3 * eye(3)"],
        {"A": "symmetric(3)"},
        {"A": ROOT(3) * turned(1, 1, -1)},
    ),
    (
        "U[0, 0] >= 0",
        ["U^3 == eye(2)"],
        {"U": "orthogonal(2)"},
        {"U": np.array([[-1, ROOT(3)], [-ROOT(3), -1]]) / 2},
    ),
    (
        "tr(A) <= 1",
        ["spectral_radius(A) == pi"],
        {"A": "matrix(2, 2)"},
        {"A": [[np.pi, 0.3], [0, 1.1]]},
    ),
]
TRUE = [
    ("a + b + c >= 3", ["a*b*c == 1"], POSITIVES, {"a": 1 + 1e-9, "b": 1 - 3e-9, "c": 1 + 2e-9}),
    ("x + y <= sqrt(6)", ["x^2 + y^2 == 3"], REALS, on_circle(3)),
    ("x^4 - y^4 == 3 * (x^2 - y^2)", ["x^2 + y^2 == 3"], REALS, {"x": ROOT(1.4), "y": ROOT(1.6)}),
    ("x^2 + 1e-30 != 0", [], {"x": "real()"}, {"x": 1e-19}),
    (
        "tr(A @ B) >= 0",
        ["A @ B == B @ A"],
        {"A,B": "psd(3)"},
        {"A": turned(1.3, 0, 0), "B": turned(0, 0.2, 0)},
    ),
]


def names(cases):
    return [case[0] for case in cases]


@pytest.mark.parametrize("case", RATIONAL, ids=names(RATIONAL))
def test_a_short_rational_witness(run, certified, case):
    *given, digits = case
    found = []  # to shrink a longer one would take the whole allowance
    options = {"on_certified": found.append, "stop": lambda: digits > 1 and bool(found)}
    certificate = certified(outcome(run, *given, **options))
    assert complexity(certificate.point).digits <= digits


@pytest.mark.parametrize("case", IRRATIONAL, ids=names(IRRATIONAL))
def test_a_box_where_no_rational_point_is_near(run, case):
    finding = outcome(run, *case).finding
    assert (finding.status, finding.document["kind"]) == ("certified", "box")
    assert from_document(finding.document).decide().verdict == "violated"


@pytest.mark.parametrize("case", TRUE, ids=names(TRUE))
def test_a_true_claim_is_rejected(run, case):
    assert outcome(run, *case).statuses == ("rejected",)


def test_a_root_that_cannot_be_proved_is_unconfirmed(run):
    assume = ["exp(x) == 3", "exp(2 * x) == 9"]
    found = outcome(run, "x <= 1", assume, {"x": "real()"}, {"x": np.log(3)})
    assert found.statuses == ("unconfirmed",)
    assert from_document(found.finding.document).decide().verdict == "undecided"


def test_a_box_shows_which_entries_are_exact(run):
    certificate = from_document(outcome(run, *IRRATIONAL[0]).finding.document)
    assert as_text(certificate).startswith("x = 1\ny = 1.41421356237...\nEntries with ... are")
    assert "radius 1e-15" in as_text(certificate)
    assert "x = 1, \\\\\ny = 1.41421356237\\ldots" in as_latex(certificate)


@pytest.mark.parametrize("square", [1, 3])
def test_without_simplifying_the_violation_is_kept(run, square):
    found = outcome(
        run, "x + y <= 1", [f"x^2 + y^2 == {square}"], REALS, on_circle(square), simplify=False
    )
    assert from_document(found.finding.document).decide().gap == pytest.approx(1 - ROOT(2 * square))
