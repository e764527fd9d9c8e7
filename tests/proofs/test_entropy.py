"""Proofs of inequalities between entropies: what is found, and what the checker refuses."""

import copy
import json
from fractions import Fraction
from pathlib import Path
from time import monotonic

import pytest

from conjsearch.provers import NoProof
from conjsearch.provers.entropy import prover
from conjsearch.provers.entropy.telling import tell
from conjsearch.provers.printing import as_latex, as_text
from conjsearch.statements.files import read_statement
from proofs_check.language import Statement
from proofs_check.proofs.steps import Claim, Inapplicable, Refused, check

ROOT = Path(__file__).parents[2]
RANDOM, QUANTUM = {"A,B,C,D": "random(n)"}, {"A,B,C": "quantum(n)"}
ZHANG_YEUNG = "2 * I(C;D) <= I(A;B) + I(A;C,D) + 3 * I(C;D|A) + I(C;D|B)"


def claim(text, variables, *assume, n=2):
    keys = {"claim": text, "variables": variables, "assume": [*assume], "grid": {"n": [n]}}
    statement = Statement(keys)
    return Claim(statement, statement.cells[0])


def prove(claim):
    return json.loads(json.dumps(prover.prove(claim, monotonic() + 100)))


def by_hand(*terms, copies=()):
    terms = [{"weight": "1", "by": by, "sets": [*sets]} for by, *sets in terms]
    return {"method": "entropy", "sizes": ["n"], "copies": [*copies], "sums": [terms]}


def copied(new, of, over, apart):
    return {"as": [*new], "of": [*of], "over": [*over], "apart": [*apart]}


@pytest.mark.parametrize(
    ("name", "theorem"),
    [
        ("entropy-araki-lieb", "weak monotonicity"),
        ("entropy-han-8", "Shannon's inequalities"),
        ("entropy-loomis-whitney", "Shannon's inequalities"),
        ("entropy-markov-chain", "Shannon's inequalities"),
        ("entropy-matus-2", "the copy lemma"),
        ("entropy-zhang-yeung", "the copy lemma"),
        ("strong-subadditivity", "strong subadditivity"),
    ],
)
def test_known_inequalities_are_proved_for_every_size(name, theorem):
    places = ROOT / "experiments/benchmarks/provable", ROOT / "conjsearch/catalogue"
    statement = read_statement(next(x for place in places for x in place.rglob(f"{name}.toml")))
    support = check(whole := Claim(statement, statement.cells[0]), prove(whole))
    assert support.is_for_every_size
    assert support.sizes == set(statement.cells[0].parameters)
    assert theorem in support.assumes


@pytest.mark.parametrize(
    "parts",
    [
        ("I(A;B) <= min(SHARP * H(A), H(B))", RANDOM),
        ("H(A) / log(2) <= SHARP * log2(n)", RANDOM),
        ("H(A,B) <= SHARP * 2 * log(n)", RANDOM),
        ("I(A;C) <= SHARP * I(A;B)", RANDOM, "I(A;C|B) == 0"),
        ("H(B) <= SHARP * H(A)", RANDOM, "I(B;C) == 0 and H(B|A,C) <= 0"),
        ("abs(H(A) - H(B)) <= SHARP * H(A,B)", QUANTUM),
        ("I(A;B) + I(A;C) <= SHARP * 2 * H(A)", QUANTUM),
        ("H(A|B) >= -SHARP * log(n)", QUANTUM),
        ("H(A) <= SHARP * H(B,C)", {"A,B,C": "quantum(n, rank=1)"}),
        ("von_neumann(ptrace(x, [n, 3], keep=[0])) <= SHARP * log(3)", {"x": "ket(3 * n)"}),
        ("entropy(marginal(p, [n, n], 1)) <= SHARP * entropy(p)", {"p": "simplex(n ^ 2)"}),
    ],
    ids=lambda parts: parts[0],
)
def test_a_sharp_constant_may_move_only_the_right_way(parts):
    exact, weaker, false = (
        claim(parts[0].replace("SHARP", x), *parts[1:], n=3)
        for x in ("1", "(1 + 1e-30)", "(1 - 1e-30)")
    )
    step = prove(exact)
    assert check(exact, step).sizes == {"n"}
    assert check(weaker, prove(weaker)).sizes == {"n"}
    assert "=" in as_text(tell(exact, step))
    with pytest.raises(Refused):
        check(false, step)
    with pytest.raises(NoProof):
        prove(false)


def test_a_parameter_that_counts_variables_stays_fixed():
    han = claim(
        "(n - 1) * H(X) <= sum(H(s) for s in combinations(X, n - 1))",
        {"X": "random(2, count=n)"},
        n=4,
    )
    assert check(han, prove(han)).sizes == set()


def test_a_proof_that_uses_a_size_says_so():
    bit = claim("H(A) <= log(2)", RANDOM)
    step = prove(bit)
    assert check(bit, step)[:2] == (set(), False)
    with pytest.raises(Refused):
        check(bit, step | {"sizes": ["n"]})
    pure = claim("H(A) == H(B)", {"A,B": "quantum(2, rank=n)"}, n=1)
    step = prove(pure)
    assert check(pure, step).sizes == set()
    with pytest.raises(Refused):
        check(pure, step | {"sizes": ["n"]})


def test_ingleton_is_not_proved(monkeypatch):
    monkeypatch.setattr(prover, "COPY_EFFORT", 10_000)
    with pytest.raises(NoProof, match="even with the copies"):
        prove(claim("I(A;B) <= I(A;B|C) + I(A;B|D) + I(C;D)", RANDOM))


def test_what_cannot_be_read_is_named():
    with pytest.raises(Inapplicable, match=r"`sqrt\(H\(A\)\)` is beyond sums of entropies"):
        prove(claim("sqrt(H(A)) >= 0", RANDOM))


def test_every_mutation_of_a_proof_with_a_copy_is_refused():
    step = prove(zhang_yeung := claim(ZHANG_YEUNG, RANDOM))
    assert "copy lemma" in as_latex(tell(zhang_yeung, step))
    mutants = [step | {"copies": []}, step | {"sums": []}, step | {"sums": step["sums"] * 2}]
    mutants += [step | {"copies": [step["copies"][0] | {key: []}]} for key in step["copies"][0]]
    for place, term in enumerate(step["sums"][0]):
        weight = Fraction(term["weight"])
        changes = [{"weight": str(x)} for x in (0, -weight, weight + Fraction(1, 10**30))]
        changes += [{"sets": [term["sets"][0], [], *term["sets"][2:]]}] if "sets" in term else []
        for change in changes:
            mutants.append(copy.deepcopy(step))
            mutants[-1]["sums"][0][place] |= change
    for mutant in mutants:
        with pytest.raises(Refused):
            check(zhang_yeung, mutant)


@pytest.mark.parametrize(
    ("text", "variables", "step"),
    [
        ("H(A|B) >= 0", QUANTUM, by_hand(("submodularity", "A", "A", "B"))),
        ("H(A|B) >= 0", QUANTUM, by_hand(("weak monotonicity", "B", "AB", "A"))),
        ("H(A) <= 0", QUANTUM, by_hand(("purity of A",))),
        ("H(A) <= H(B)", RANDOM, by_hand(("copy", "B", "A"))),
        ("H(A) <= H(B)", RANDOM, by_hand(("copy", "B", "A"), copies=[copied("B", "A", "", "")])),
        ("H(A) <= H(B)", RANDOM, by_hand(("copy", "BE", "A"), copies=[copied("E", "A", "", "")])),
        ("I(A;B) <= 0", RANDOM, by_hand(("independence of A",), copies=[copied("A", "B", "", "")])),
        ("H(A) >= H(A)", QUANTUM, by_hand(copies=[copied("E", "A", "B", "")])),
        ("H(A) >= H(A)", RANDOM, by_hand(copies=[copied("EE", "AB", "", "")])),
        ("H(A) >= H(A)", RANDOM, by_hand(copies=[copied("E", "A", "", "F")])),
        ("H(A) >= H(A)", RANDOM, by_hand(("submodularity", "E", "", ""))),
        ("H(A) >= H(A) + 1", RANDOM, by_hand()),
        ("H(A) == 0", RANDOM, by_hand(("submodularity", "A", "A", ""))),
    ],
)
def test_a_rule_is_refused_where_it_does_not_hold(text, variables, step):
    with pytest.raises(Refused):
        check(claim(text, variables), step)


def test_a_stored_step_checks():
    step = by_hand(("submodularity", "A", "A", "B"))
    assert check(claim("H(A|B) >= 0", RANDOM), step) == ({"n"}, True, ("Shannon's inequalities",))


@pytest.mark.parametrize("assumption", ["n == 2 or {} >= 0", "n < 2 < {} or n == 2"])
def test_parts_that_cannot_exist_have_no_size(assumption):
    """The cell settles the comparison of n, and so never reads the marginal."""
    unread = assumption.format("entropy(marginal(p, [1 / n, n ** 2], 0))")
    false, first, second = claim("entropy(p) <= 0", {"p": "simplex(n)"}, unread), ["p.0"], ["p.1"]
    sizes = [("size", part) for part in (first, first, second)]
    shannon = [("submodularity", first, part, []) for part in (first, second)]
    with pytest.raises(Refused, match="no meaning"):
        check(false, by_hand(("parts of p",), *sizes, *shannon))
