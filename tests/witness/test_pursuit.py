"""Violations below rounding error, and ties that rounding alone would miss."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest

import conjsearch as cs
from conjsearch.tasks.hunt import allowances
from conjsearch.witness import confirm
from conjsearch.witness.pursuit import Pursuer
from proofs_check.certificate import from_document
from proofs_check.exact import Verdict
from proofs_check.language import Statement

HILBERT = {"H": "array([[1 / (i + j + 1) for j in range(6)] for i in range(6)])"}
with mpmath.workdps(80):
    _values, _vectors = mpmath.eigsy(mpmath.hilbert(6))
    LEAST = mpmath.nstr(_values[0], 60)
LOWEST = np.array(_vectors[:, 0].T.tolist()[0], float) + 1e-7
LOWEST /= np.linalg.norm(LOWEST)
# Complex multiplication as a tensor, and Gauss's way to do it with three products.
COMPLEX = {"T": "array([[[1, 0], [0, 1]], [[0, 1], [-1, 0]]])"}
GAUSS = np.array([[[1, 0, 1], [0, 1, 1]], [[1, 0, 1], [0, 1, 1]], [[1, -1, 0], [-1, -1, 1]]])
RANK = "sum((sum(U[:, None, None] * V[None, :, None] * W[None, None], axis=3) - T) ** 2) > 0"


def pursued(claim, variables, point, how=None, **keys):
    statement = Statement({"claim": claim, "variables": variables, **keys})
    floats = {name: np.array(x, float) for name, x in point.items()}
    how = {"pursuit": 5} if how is None else how
    outcome = confirm(
        statement, statement.cells[0], [floats], lambda: False, move=False, simplify=False, **how
    )
    if outcome.finding is None:
        return None
    certificate = from_document(outcome.finding.document)
    assert certificate.decide().verdict is Verdict.VIOLATED
    return certificate


# Each claim is sharp where e is 0, and the point is near its equality.
SHARP = [
    ("sin(x) + 2*cos(x) <= sqrt(5) - e", {"x": "real()"}, {"x": 0.46365}, {}),
    ("x^4 + y^4 + e * x * y >= 0", {"x,y": "real()"}, {"x": 0, "y": 0}, {}),
    ("max(abs(x^2 - 2), abs(x*y - 1)) >= e", {"x,y": "real()"}, {"x": 2**0.5, "y": 0.5**0.5}, {}),
    ("max(exp(x), 3 / exp(x)) >= sqrt(3) + e", {"x": "real()"}, {"x": 0.5493}, {}),
    (
        "p[0] - sum(p * log(p)) <= log(exp(1) + 2) - e",
        {"p": "simplex(3)"},
        {"p": [0.5761, 0.2119, 0.212]},
        {},
    ),
    (
        "x + y <= sqrt(5/6) - e",
        {"x,y": "real()"},
        {"x": 0.54772, "y": 0.36514},
        {"assume": ["2*x^2 + 3*y^2 <= 1"]},
    ),
    (f"c @ H @ c / (c @ c) >= {LEAST} + e", {"c": "vector(6)"}, {"c": LOWEST}, {}),
    (f"tr(A @ H) >= ({LEAST} + e) * tr(A)", {"A": "psd(6)"}, {"A": np.outer(LOWEST, LOWEST)}, {}),
]


@pytest.mark.parametrize(("claim", "variables", "point", "keys"), SHARP)
def test_a_violation_far_below_floats_is_found_and_none_is_invented(claim, variables, point, keys):
    assert pursued(claim, variables, point, define={**HILBERT, "e": "1e-40"}, **keys)
    true = "0" if "x * y" in claim else "-1e-40"
    assert not pursued(claim, variables, point, define={**HILBERT, "e": true}, **keys)


def test_a_descent_stays_on_a_sphere():
    claim = f"c @ H @ c >= {LEAST} + 1e-25"
    assert pursued(claim, {"c": "sphere(6)"}, {"c": LOWEST}, define=HILBERT)


def test_a_family_of_ties_is_spent_on_short_fractions():
    # Scaling the products, and turning one factor while the result turns back, keeps a solution.
    turn = np.array([[np.cos(0.7), -np.sin(0.7)], [np.sin(0.7), np.cos(0.7)]])
    scales = np.array([1.37, 0.71, 1.13]) ** 0.5
    point = {"U": turn @ GAUSS[0] * scales, "V": GAUSS[1] / scales, "W": turn @ GAUSS[2]}
    found = pursued(RANK, {"U,V,W": "matrix(2, 3)"}, point, define=COMPLEX).point
    tensor = sum(
        np.multiply.outer(np.outer(found["U"].re[:, k], found["V"].re[:, k]), found["W"].re[:, k])
        for k in range(3)
    )
    assert tensor.tolist() == [[[1, 0], [0, 1]], [[0, 1], [-1, 0]]]


def test_a_tie_under_a_maximum_is_reached_from_a_rough_point():
    angles = np.arange(6) * np.pi / 3 + 1e-4 * np.sin(np.arange(6) ** 2)
    point = {"G": np.cos(angles[:, None] - angles)}
    found = pursued("max(G - eye(6)) > 1/2", {"G": "correlation(6, rank=2)"}, point)
    assert found.point["G"].re[0, 1] == Fraction(1, 2)


def test_a_stationary_tie_is_pinned():
    claim, point = "(x*y)^2 - 14*x*y + 50 > 1", {"x": np.pi, "y": 7 / np.pi + 1e-6}
    found = pursued(claim, {"x,y": "real()"}, point).point
    assert found["x"].re * found["y"].re == 7


def test_an_irrational_zero_of_a_sum_of_squares_gets_a_box_that_proves_nothing_else():
    point = {"x": 2**0.5, "y": 2 ** (1 / 6)}
    box = pursued("(x^2 - 2)^2 + (y^3 - x)^2 > 0", {"x,y": "real()"}, point).document
    assert box["kind"] == "box"
    for claim in ("(x^2 - 2)^2 + (y^3 - x)^2 >= 0", "(x^2 - 2)^2 + (y^3 - x)^2 + 1e-90 > 0"):
        other = from_document({**box, "conjecture": {**box["conjecture"], "claim": claim}})
        assert other.decide().verdict is not Verdict.VIOLATED


def test_a_tie_that_the_hypotheses_leave_out_is_no_finding():
    point = {"x": 1.3, "y": 1.3 + 1e-5}
    assert not pursued("(x - y)^2 > 0", {"x,y": "real()"}, point, assume=["x != y"])


def test_a_pursuit_ends_with_its_allowance(monkeypatch):
    spent, poll = [], Pursuer._poll
    monkeypatch.setattr(Pursuer, "_poll", lambda self, x: (poll(self, x), spent.append(x)))
    arguments = "(c @ c)^3 + exp(c[0]) >= 1 + c[0]", {"c": "vector(4)"}, {"c": [0.1] * 4}
    assert not pursued(*arguments, {"pursuit": 0.02})
    assert sum(spent[:-1]) < 0.02 <= sum(spent)


@pytest.mark.parametrize(
    ("claim", "variables", "point"),
    [
        ("log(x) < 4000", {"x": "positive()"}, {"x": 1e100}),
        ("log(x[0] / x[1]) < 2500 * x[2]", {"x": "positive(3)"}, {"x": [1e100, 1e-50, 1]}),
        (
            "max(2000 - log(x[0]), 1000 + log(x[1])) >= 0",
            {"x": "positive(2)"},
            {"x": [1e99, 1e-50]},
        ),
    ],
)
def test_a_ray_leads_to_thousands_of_digits(claim, variables, point):
    assert pursued(claim, variables, point, {"along_rays": True})


def test_a_hunt_pursues_a_near_tie_at_the_end_or_once_its_starts_have_paid(monkeypatch, tmp_path):
    def verdict(folder):
        claim, options = "sin(x) + 2*cos(x) <= sqrt(5) - 1e-40", {"starts": 256, "workers": 1}
        return cs.hunt(claim, variables={"x": "real()"}, out=tmp_path / folder, **options).verdict

    assert verdict("tied") == "refuted"
    monkeypatch.setattr(allowances, "_TIED", -np.inf)
    assert verdict("short") == "not-found"
    monkeypatch.setattr(allowances, "SHARE", 1000)
    assert verdict("paid") == "refuted"
