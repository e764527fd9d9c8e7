"""Proofs by Hermitian squares: what is found, and what the checker refuses."""

import copy
import json
from fractions import Fraction
from pathlib import Path
from time import monotonic

import pytest

from conjsearch.provers import NoProof
from conjsearch.provers.printing import as_latex, as_text
from conjsearch.provers.words import prover
from conjsearch.provers.words.samples import is_seen_negative
from conjsearch.provers.words.telling import tell
from conjsearch.statements.files import read_statement
from proofs_check.language import Statement
from proofs_check.proofs.steps import Claim, Inapplicable, Refused, check
from proofs_check.proofs.words import WordReader

PROVABLE = Path(__file__).parents[2] / "experiments/benchmarks/provable"
SYMMETRIC, PSD, PD = ({"A,B": f"{kind}(n)"} for kind in ("symmetric", "psd", "pd"))
COMPLEX = {"X,Y": "matrix(n, 2, complex=True)"}
ROWS = "rows of A"


def claim(text, variables, *assume):
    keys = {"claim": text, "variables": variables, "assume": [*assume], "grid": {"n": [3]}}
    statement = Statement(keys)
    return Claim(statement, statement.cells[0])


def prove(claim):
    return json.loads(json.dumps(prover.prove(claim, monotonic() + 100)))


def by_hand(factors, *basis, vector=None):
    square = {"weight": "1", "vector": vector or ["1"] * len(basis)}
    block = {"factors": factors, "basis": [*basis], "squares": [square]}
    return {"method": "words", "sizes": ["n"], "sums": [[block]]}


@pytest.mark.parametrize(
    "name", ["abab", "bmv-7-3", "cauchy-schwarz", "lieb-thirring-4", "square-convex"]
)
def test_known_inequalities_are_proved_for_every_size(name):
    statement = read_statement(PROVABLE / f"words-{name}.toml")
    whole = Claim(statement, statement.cells[0])
    assert check(whole, prove(whole)) == ({"n"}, True, ())


@pytest.mark.parametrize(
    "parts",
    [
        ("tr(A @ B) <= SHARP * tr(A) * tr(B)", PSD),
        ("tr(A) ^ 2 / n <= SHARP * tr(A ^ 2)", SYMMETRIC),
        ("2 * real(tr(X.H @ Y)) <= SHARP * frobenius(X) ** 2 + frobenius(Y) ** 2", COMPLEX),
        ("2 * tr(sqrtm(A) @ sqrtm(B)) <= SHARP * tr(A + B)", PSD),
        ("SHARP * tr(A) * tr(inv(A)) >= n ^ 2", PD),
        ("min(eig(SHARP * inv(A) - inv(B))) >= 0", PD, "eig(A - B) <= 0"),
        ("eig(SHARP * A - A ^ 2)[-1] >= 0", {"A": "effect(n, complex=True)"}),
        ("max(eig(A)) <= SHARP", {"A": "density(n)"}),
        ("tr(A @ U) <= SHARP * tr(A)", {"A": "psd(n)", "U": "orthogonal(n)"}),
        ("tr(A @ K) <= SHARP * tr(A)", {"A": "psd(n)", "K": "contraction(n)"}),
        ("(x @ A @ x) ^ 2 <= SHARP * x @ A @ A @ x", {"A": "symmetric(n)", "x": "sphere(n)"}),
        ("t * tr(A) <= SHARP * tr(A)", {"A": "psd(n)", "t": "box(0, 1)"}),
    ],
    ids=lambda parts: parts[0],
)
def test_a_sharp_constant_is_proved_and_no_better_one(parts):
    exact, false = (claim(parts[0].replace("SHARP", x), *parts[1:]) for x in ("1", "(1 - 1e-30)"))
    step = prove(exact)
    assert check(exact, step).sizes == {"n"}
    assert "=" in as_latex(tell(exact, step))
    reader = WordReader(exact, ["n"])
    assert not is_seen_negative(reader, *reader.gaps)
    with pytest.raises(Refused):
        check(false, step)


def test_a_proof_that_uses_a_size_says_so():
    at_three = claim("tr(A) ^ 2 <= 3 * tr(A ^ 2)", SYMMETRIC)
    step = prove(at_three)
    assert check(at_three, step)[:2] == (set(), False)
    with pytest.raises(Refused):
        check(at_three, step | {"sizes": ["n"]})
    literal = claim("tr(A) ^ 2 <= 3 * tr(A ^ 2)", {"A": "symmetric(3)"})
    assert not check(literal, prove(literal)).is_for_every_size


def test_a_power_stays_fixed_while_the_size_is_free():
    keys = {"claim": "tr(A ^ r) >= 0", "variables": SYMMETRIC, "grid": {"n": [2], "r": [4]}}
    whole = Claim(statement := Statement(keys), statement.cells[0])
    assert check(whole, prove(whole)).sizes == {"n"}


@pytest.mark.parametrize(
    "parts",
    [
        ("tr(A @ B @ C) >= 0", {"A,B,C": "psd(n)"}),
        ("eig(B ^ 2 - A ^ 2) >= 0", PSD, "eig(B - A) >= 0"),
        ("eig(A @ B + B @ A) >= 0", PSD),
        ("A @ B == B @ A", PSD),
    ],
)
def test_false_claims_are_not_proved(parts):
    with pytest.raises(NoProof):
        prove(claim(*parts))


@pytest.mark.parametrize(
    "parts",
    [
        ("tr(A ^ 2) >= 0.4", {"A": "density(n)"}),
        ("1e400 * tr(A ^ 2) >= 1e400 * tr(A)", {"A": "effect(n, complex=True)"}),
        ("tr(A @ B @ inv(A) @ B) <= tr(B @ B)", PD),
        ("eig(B ^ 2 - A ^ 2) >= 0", PSD, "eig(B - A) >= 0"),
        ("x @ U @ x >= -0.9", {"x": "sphere(n)", "U": "orthogonal(n)"}),
    ],
)
def test_a_claim_that_fails_at_random_matrices_is_given_up_early(parts):
    with pytest.raises(NoProof, match="fails at random matrices"):
        prove(claim(*parts))


def test_what_cannot_be_read_is_named():
    with pytest.raises(Inapplicable, match=r"`det\(A\)` is beyond words"):
        prove(claim("det(A) >= 0", PSD))


def test_the_identity_is_told():
    whole = claim("tr(A @ B @ A @ B) <= tr(A @ A @ B @ B)", SYMMETRIC)
    step = by_hand([[ROWS, ROWS]], ["A B"], ["B A"], vector=["1", "-1"])
    step["sums"][0][0]["squares"][0]["weight"] = "1/2"
    assert check(whole, step).is_for_every_size
    assert "tr(A^2 B^2) - tr(A B A B) = 1/2 ||A B - B A||^2" in as_text(tell(whole, step))


def test_every_mutation_of_a_proof_is_refused():
    step = prove(whole := claim("tr(A ^ 3 + B ^ 3) >= tr(A @ A @ B + A @ B @ B)", PSD))
    mutants = [step | {"sums": []}, step | {"sums": [step["sums"][0][1:]]}]
    for place, block in enumerate(step["sums"][0]):
        weight, vector = Fraction(block["squares"][0]["weight"]), block["squares"][0]["vector"]
        squares = [{"weight": str(x)} for x in (0, -weight, weight + Fraction(1, 10**30))]
        squares += [{"vector": x} for x in (vector[1:], [*vector[1:], "7"])]
        changes = [{"squares": [block["squares"][0] | x, *block["squares"][1:]]} for x in squares]
        changes += [{"factors": [x]} for x in ([ROWS, ROWS], ["A", "B"], [None, "A"])]
        changes += [{"basis": block["basis"][1:]}, {"basis": [["A B"], *block["basis"][1:]]}]
        for change in changes:
            mutants.append(copy.deepcopy(step))
            mutants[-1]["sums"][0][place] |= change
    for mutant in mutants:
        with pytest.raises(Refused):
            check(whole, mutant)


@pytest.mark.parametrize(
    ("text", "variables", "step"),
    [
        ("tr(A) >= 0", SYMMETRIC, by_hand([[ROWS, "A"]], [""])),
        ("tr(A) >= 0", SYMMETRIC, by_hand([[ROWS, ROWS]], ["A^1/2"])),
        ("tr(A) >= 0", PSD, by_hand([[ROWS, "A"]], ["A A^-1"])),
        ("eig(A @ B) >= 0", PSD, by_hand([[None, "A"], [None, "B"]], ["", ""])),
        ("eig(A) >= 1", {"A": "density(n)"}, by_hand([[None, "A"]], [""])),
        ("tr(A) <= n", PSD, by_hand([[ROWS, "1 - A"]], [""])),
        ("tr(X @ X) >= 0", {"X": "matrix(n, n)"}, by_hand([["1", "rows of X"]], ["X"])),
        ("real(tr(X.T @ X)) >= 0", COMPLEX, by_hand([["1", "rows of X"]], ["X"])),
        ("real(tr(X.H @ Y) ^ 2) >= 0", COMPLEX, by_hand([["1", "1"]], ["X.H Y"])),
        ("tr(A) == 0", PSD, by_hand([[ROWS, "A"]], [""])),
    ],
)
def test_a_square_is_refused_where_it_may_be_negative(text, variables, step):
    with pytest.raises(Refused):
        check(claim(text, variables), step)
