"""Proofs that try every point."""

from time import monotonic

import pytest

from conjsearch.provers import NoProof
from conjsearch.provers.enumeration.prover import prove
from conjsearch.provers.enumeration.telling import tell
from conjsearch.provers.printing import as_text
from proofs_check.language import Statement
from proofs_check.proofs.steps import BeyondLimits, Claim, Inapplicable, Refused, check


def claim(text, domain, *assume):
    statement = Statement({"claim": text, "variables": {"x": domain}, "assume": [*assume]})
    return Claim(statement, statement.cells[0])


@pytest.mark.parametrize(
    ("text", "domain", "words"),
    [
        ("1 / x^2 <= 1", "integer(-3, 3)", "7 values"),
        ("sum(x)^2 >= 1", "signs(5)", "32 values"),
        ("clique_number(x) == chromatic_number(x)", "graph(4)", "64 values"),
        ("eig(x)[0] <= 2", "tree(5)", "125 values"),  # by Cayley's formula
        ("tr(x) != 3", "permutation(4)", "24 values"),
        ("exp(pi) > pi^exp(1)", "real()", "No variable"),
        ("supremum(sum(s * x), s=signs(3)) >= sum(x)", "binary(3)", "8 values"),
    ],
)
def test_small_domains(text, domain, words):
    true = claim(text, domain)
    step = prove(true, monotonic() + 300)
    check(true, step)
    assert words in as_text(tell(true, step))


@pytest.mark.parametrize(
    ("false", "variables"),
    [
        (claim("x < 3", "integer(-3, 3)"), ["x"]),
        (claim("x > -3", "integer(-3, 3)"), ["x"]),
        (claim("eig(x)[0] <= 2 - 1e-30", "tree(5)"), ["x"]),
        (claim("x < 3", "integer(-3, 3)"), []),
        (claim("0 > 1", "binary()", "x > 0"), []),
        (claim("x * (1 - x) <= 0", "box(0, 1)"), ["x"]),
        (claim("supremum(y * x, y=box(0, 1)) < 1", "binary()"), ["x"]),
    ],
)
def test_a_false_claim_is_refused(false, variables):
    with pytest.raises(Refused):
        check(false, {"method": "enumeration", "variables": variables})


@pytest.mark.parametrize("relation", ["<", "<="])
def test_a_tie_that_stays_undecided_is_neither_a_proof_nor_a_fault(relation):
    tie = claim(f"gamma(1/2) * x {relation} sqrt(pi)", "binary()")
    with pytest.raises(BeyondLimits, match="overlap"):
        check(tie, {"method": "enumeration", "variables": ["x"]})
    with pytest.raises(Refused, match="too few variables"):
        check(tie, {"method": "enumeration", "variables": []})


def test_a_variable_that_nothing_needs_may_be_left_out_of_a_tie():
    tie = claim("gamma(1/2) <= sqrt(pi)", "real()")
    with pytest.raises(BeyondLimits):
        check(tie, {"method": "enumeration", "variables": []})


def test_assumptions_leave_points_out():
    true = claim("x < 3", "integer(-3, 3)", "x != 3")
    assert not check(true, prove(true, monotonic() + 300)).assumes


def test_it_declines_with_a_reason():
    with pytest.raises(Inapplicable, match="continuum"):
        prove(claim("x^2 >= 0", "real()"), monotonic() + 300)
    with pytest.raises(NoProof, match="524,288 points"):
        prove(claim("sum(x) >= 0", "binary(19)"), monotonic() + 1)
    with pytest.raises(NoProof, match="false"):
        prove(claim("x < 3", "integer(0, 3)"), monotonic() + 300)
