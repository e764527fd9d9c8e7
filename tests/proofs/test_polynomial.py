"""Proofs by sums of squares: what is found, and what the checker refuses."""

import copy
import json
import random
from fractions import Fraction
from pathlib import Path
from time import monotonic

import pytest

from conjsearch.provers import NoProof
from conjsearch.provers.polynomial import prover
from conjsearch.provers.polynomial.telling import tell
from conjsearch.provers.printing import as_latex, as_text
from conjsearch.statements.files import read_statement
from proofs_check.language import Statement
from proofs_check.proofs.steps import Claim, Inapplicable, Refused, check

PROVABLE = Path(__file__).parents[2] / "experiments/benchmarks/provable"
REAL, POSITIVE, NONNEGATIVE = (
    {"a,b,c": f"{kind}()"} for kind in ("real", "positive", "nonnegative")
)
# Each is sharp: it is false for any e > 0.
SHARP = {
    "irrational zeros": ("(a^2 + b^2 + c^2)^2 >= (3 + e) * (a^3*b + b^3*c + c^3*a)", REAL),
    "a multiplier": ("a^4*b^2 + a^2*b^4 + 1 >= (3 + e) * a^2 * b^2", REAL),
    "denominators": ("a/(b+c) + b/(c+a) + c/(a+b) >= 3/2 + e", NONNEGATIVE),
    "a lemma": ("1/(a^2 - a + 1) + 1/(b^2 - b + 1) <= 8/3 - e", REAL),
    "an equation": ("a^2 + b^2 + c^2 >= a + b + c + e", POSITIVE, "a*b*c == 1"),
    "roots": ("sqrt(a/(b+c)) + sqrt(b/(a+c)) + sqrt(c/(a+b)) > 2 + e", POSITIVE),
    "a cube root": ("a + b + c >= (3 + e) * (a*b*c)^(1/3)", NONNEGATIVE),
    "a constant root": ("a + b <= (sqrt(2) - e) * sqrt(a^2 + b^2)", REAL),
    "kinks": ("max(a, b, c) >= (a + b + c) / 3 + e", REAL),
    "complex entries": ("abs(u.H @ v)^2 <= 1 - e", {"u,v": "ket(2)"}),
    "a factor": ("det(A + B) >= (1 + e) * (det(A) + det(B))", {"A,B": "psd(3)"}),
    "an inverse": ("tr(A) * tr(inv(A)) >= 9 + e", {"A": "pd(3)"}),
    "eigenvalues": ("eig(A)[0] >= A[0, 0] + e", {"A": "symmetric(2)"}),
    "the Löwner order": ("eig(A * B) >= e", {"A,B": "psd(3)"}),
    "a complex eigenvector": ("eig(A)[0] <= (1 - e) * real(tr(A))", {"A": "psd(2, complex=True)"}),
    "many equations": ("tr(Q) <= 3 - e", {"Q": "orthogonal(3)"}),
    "cases": ("x^2 >= 2*x - 1 + e", {"x": "real(3)"}),
    "an identity": ("det(A @ B) == (1 + e) * det(A) * det(B)", {"A,B": "matrix(2, 2)"}),
}


def claim(text, variables, *assume, e="0"):
    keys = {"claim": text, "variables": variables, "assume": [*assume], "define": {"e": e}}
    statement = Statement(keys)
    return Claim(statement, statement.cells[0])


def prove(claim, seconds=100):
    return json.loads(json.dumps(prover.prove(claim, monotonic() + seconds)))


def by_hand(*rules, **keys):
    return {"method": "polynomial", "cases": [[*rules]], **keys}


def squares(*terms, **keys):
    """Each term is a list of factors and a root."""
    listed = [{"factors": x, "squares": [["1", root]], "vanishes": True} for x, root in terms]
    return {"rule": "squares", "terms": listed, **keys}


@pytest.mark.parametrize("name", SHARP)
def test_a_sharp_claim_is_proved_and_its_proof_fails_for_a_better_constant(name):
    true, false = claim(*SHARP[name]), claim(*SHARP[name], e="1e-30")
    step = prove(true)
    check(true, step)
    passage = tell(true, step)
    assert "Suppose that the claim fails" in as_text(passage)
    assert as_latex(passage).count("{") == as_latex(passage).count("}")
    with pytest.raises(Refused):
        check(false, step)
    with pytest.raises(NoProof):
        prove(false, seconds=0.1)


def test_a_matrix_is_made_diagonal_where_that_helps():
    statement = read_statement(PROVABLE / "matrix-bottcher-wenzel-3.toml")
    true = Claim(statement, statement.cells[0])
    step = prove(true)
    assert step["diagonal"] in ("X", "Y")
    check(true, step)


def numbers(data):
    """The places of the weights and coefficients in a step."""
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        if isinstance(value, dict | list) and key not in ("point", "sum_over"):
            yield from ((key, *rest) for rest in numbers(value))
        elif isinstance(value, str) and value.lstrip("-").replace("/", "").isdigit():
            yield (key,)


@pytest.mark.parametrize("name", ["irrational zeros", "a multiplier", "an equation", "roots"])
def test_a_proof_with_a_number_changed_is_refused(name):
    true = claim(*SHARP[name])
    step, rng = prove(true), random.Random(0)
    for *path, last in rng.sample(places := [*numbers(step)], min(len(places), 12)):
        holder = mutant = copy.deepcopy(step)
        for key in path:
            holder = holder[key]
        holder[last] = str(Fraction(holder[last]) + Fraction(1, 10**30))
        with pytest.raises(Refused):
            check(true, mutant)


ONE, A, B = {"": "1"}, {"a": "1"}, {"b": "1"}


@pytest.mark.parametrize(
    ("false", "step", "reason"),
    [
        # a^2 b = 0 where the claim fails, so the multiplier a^2 proves nothing.
        (
            claim("b >= 0", REAL, "a == 0"),
            by_hand(squares(([{"b": "-1"}], A), multiples=[[A, {"a b": "1"}]])),
            "no contradiction",
        ),
        (
            claim("b >= 0", REAL, "a == 0"),
            by_hand(squares(([{"b": "-1"}], A), multiples=[[A, {"a b": "1"}]], point={"a": "1"})),
            "does not meet",
        ),
        (
            claim("b >= 0", REAL, "a == 0"),
            by_hand(squares(([{"b": "-1"}], A), multiples=[[A, {"a b": "1"}]], point={"b": "1"})),
            "every term is 0",
        ),
        # It fails only at the isolated point a = 0, and the point given is in another component.
        (
            claim("a >= 1", REAL, "a^3 - a^2 >= 0"),
            by_hand(
                squares(
                    ([{"": "1", "a": "-1"}], A),
                    ([{"a^3": "1", "a^2": "-1"}], ONE),
                    point={"a": "2"},
                )
            ),
            "does not meet",
        ),
        (
            claim("1 / a >= 0", REAL),
            by_hand(squares(([A], ONE), ([{"a": "-1"}], ONE))),
            "may be negative",
        ),
        (claim("a >= 0", REAL), by_hand(squares(multiples=[[A, {}]])), "equation is not known"),
        (
            claim("a >= 0", REAL),
            by_hand({"rule": "elimination", "unknown": "a", "value": ONE}),
            "no equation",
        ),
        (
            claim("a >= b", REAL),
            by_hand(squares(([{"a": "-1", "b": "1"}], ONE), sum_over=[{}, {"a": "b", "b": "a"}])),
            "may be negative",
        ),
        (
            claim("a >= b", REAL),
            by_hand({"rule": "exclusion", "of": A, "relation": ">", "rules": []}),
            "no contradiction",
        ),
        (claim("A[0, 1] == 0", {"A": "symmetric(2)"}), by_hand(diagonal="A"), "under rotation"),
        (
            claim("A[0, 1] / A[0, 1] <= 0", {"A": "symmetric(2)"}),
            by_hand(diagonal="A"),
            "under rotation",
        ),
        (claim("det(C) >= 1", {"C": "correlation(2)"}), by_hand(diagonal="C"), "cannot rotate"),
        (claim("a >= 1 or b >= 1", REAL), by_hand(), "no contradiction"),
        (claim("x >= 0", {"x": "real(2)"}), {"method": "polynomial", "cases": []}, "malformed"),
    ],
)
def test_a_wrong_argument_is_refused(false, step, reason):
    with pytest.raises(Refused, match=reason):
        check(false, step)


@pytest.mark.parametrize("text", ["exp(a) >= 0", "c^a >= 0", "c^pi >= 0", "1 / (a - a) >= 1"])
def test_other_claims_are_declined(text):
    with pytest.raises(Inapplicable):
        prove(claim(text, POSITIVE))
