"""Certificates that are built to mislead the checker, or to break it."""

import pytest

from proofs_check.certificate import from_document
from proofs_check.errors import BadInput
from proofs_check.exact import Verdict


def verdict(claim, x, assume=(), radius=None):
    """At a value of one real variable, or on an interval about it."""
    conjecture = {"claim": claim, "assume": [*assume], "variables": {"x": "real()"}}
    document = {"format": 2, "kind": "point", "conjecture": conjecture, "parameters": {}}
    if radius:
        document |= {"kind": "box", "box": {"radius": radius, "directions": [{"x": 1}]}}
    return from_document(document | {"witness": {"x": x}}).decide(256).verdict


def some_eigenvalue(rows, condition):
    """The `x - x` widens the enclosures, so that any eigenvalue may be the one."""
    return [f"any(real(z) + 999 * (x - x) {condition} for z in eigvals(array({rows})))"]


def test_a_change_of_order_is_no_change_of_sign():
    # The eigenvalues are ±√(25 + 2x²), and only at x = 0 are they listed as the diagonal is.
    assume = some_eigenvalue("[[-5, x], [2*x, 5]]", "== 0")
    assert verdict("x > 5", "1/2", assume, "1/2") is Verdict.UNDECIDED


@pytest.mark.parametrize("x", [-1, 1])
def test_the_centre_of_a_box_has_the_same_order_as_the_rest(x):
    assume = some_eigenvalue("[[0, 1, x], [1, 0, x], [0, 0, 5]]", "== x and real(z) > x + 1/2")
    assert verdict("x > 50", x, assume, "1/100") is Verdict.UNDECIDED


def test_an_eigenvalue_that_does_change_sign_gives_a_root():
    assume = ["min(real(eigvals(array([[1, x], [2*x, 1]])))) == 0"]
    assert verdict("x > 5", "0.707107", assume, "1e-6") is Verdict.VIOLATED


def test_an_enumeration_settles_a_doubt_about_an_outer_value():
    assert verdict("supremum(sqrt(exp(x) * s - exp(x)), s=signs()) >= 1", 1) is Verdict.VIOLATED


def test_an_optimum_with_too_many_variables_is_refused():
    variables = ", ".join(f"a{k}=integer(1, 1)" for k in range(70))
    with pytest.raises(BadInput, match="at most 32 variables"):
        verdict(f"supremum(x, {variables}) >= 2", 1)


def test_an_enumeration_pays_for_the_identities_at_its_points():
    def reason(a, b):
        # An optimum within keeps the points from being taken in one batch.
        body = f"supremum(s + u, u=binary()) + sqrt(f(f(f({a}))) - f(f(f({b}))))"
        statement = {"claim": f"supremum({body}, s=integer(1, 10)) == 1"}
        statement |= {"variables": {"x": "real()"}, "define": {"f(t)": "t * t"}}
        document = {"format": 2, "kind": "point", "conjecture": statement, "parameters": {}}
        return (
            from_document(document | {"witness": {"x": 1}}).decide(64, max_steps=2 * 10**6).reason
        )

    assert "false" in reason("x * sin(s) + cos(s) + pi", "sin(s) + cos(s) + x")
    assert "limit on work" in reason("x * sin(s) + cos(s) + pi", "sin(s) + cos(s) + x * pi")
