"""The proofs check, no altered proof does, and false theorems are refused."""

import re
from dataclasses import replace

import pytest

from proofs_check.paper.axioms import AXIOMS, HYPOTHESES
from proofs_check.paper.checker import Cases, Cite, Proof, Step, check_all
from proofs_check.paper.proofs import PROOFS

OUTCOMES = check_all(PROOFS)
THEOREMS = [outcome.theorem for outcome in OUTCOMES]
ALL = tuple(fact.head.partition("(")[0] for fact in HYPOTHESES)


def test_every_proof_checks():
    assert [outcome.error for outcome in OUTCOMES] == [""] * len(PROOFS)


def test_the_main_theorem_is_the_papers_conjecture():
    theorem = THEOREMS[-1]
    assert (theorem.claim, theorem.orders) == ("vendi(q) >= lcr(q)", "[-inf, inf]")
    assert theorem.basis.hypotheses == set(ALL)
    assert theorem.basis.classical == {"spectral theorem", "power mean inequality (Jensen)"}


# Each pattern is replaced at every place where it occurs, one place at a time.
EDITS = [
    (r"(?<!\w)\d+", lambda text: str(int(text) + 1)),
    (r"(?<!\w)\d+", lambda text: str(int(text) - 1)),
    (r" \+ ", lambda _: " - "),
    (r" - ", lambda _: " + "),
    (r">=?", lambda text: text.replace(">", "<")),
    (r"<=?", lambda text: text.replace("<", ">")),
    (r"[<>]=", lambda text: text[0]),
    (r"[<>]=", lambda _: "=="),
    # A coefficient of 1 goes unwritten: change the one before each term and inside each sum.
    (r"^|(?<= [-+] )|(?<=[=<>] )|(?<=, )(?=\w\w|\w\[|\()", lambda _: "2 * "),
    (r"^|(?<=[=<>] )|(?<=, )(?=\w\w|\w\[|\()", lambda _: "-"),
]
ORDER_EDITS = [
    *EDITS[:2],
    (r"-?inf", lambda text: text[1:] if text[0] == "-" else "-" + text),
    (r"[\[\]()]", lambda text: {"[": "(", "(": "[", "]": ")", ")": "]"}[text]),
]


def altered(text, edits=EDITS):
    for pattern, edit in edits:
        for found in re.finditer(pattern, text):
            before, after = text[: found.start()], text[found.end() :]
            if found[0] or after != "0":  # a multiple of 0 is no change
                yield before + edit(found[0]) + after


def one_changed(items, change):
    for place, item in enumerate(items):
        for new in change(item):
            yield (*items[:place], new, *items[place + 1 :])


def one_dropped(items):
    return (items[:place] + items[place + 1 :] for place in range(len(items)))


def altered_steps(step):
    yield from (replace(step, claim=claim) for claim in altered(step.claim))
    match step.by:
        case Cite(rule, given, premises):
            reasons = [Cite(rule, new, premises) for new in one_changed(given, altered)]
            reasons += [Cite(rule, given, new) for new in one_changed(premises, altered)]
            reasons += [Cite(rule, given, new) for new in one_dropped(premises)]
        case Cases(proofs):
            reasons = [Cases(new) for new in one_dropped(proofs)]
        case formula:
            reasons = list(altered(formula))
    yield from (replace(step, by=reason) for reason in reasons)


def mutants(proof):
    yield from (replace(proof, steps=steps) for steps in one_changed(proof.steps, altered_steps))
    yield from (replace(proof, hypotheses=fewer) for fewer in one_dropped(proof.hypotheses))
    for extra in set(ALL) - set(proof.hypotheses):
        yield replace(proof, hypotheses=(*proof.hypotheses, extra))
    if "(q" in proof.claim:
        yield from (replace(proof, orders=new) for new in altered(proof.orders, ORDER_EDITS))


@pytest.mark.parametrize("place", range(len(PROOFS)), ids=[proof.name for proof in PROOFS])
def test_no_mutant_survives(place):
    known = [*AXIOMS, *THEOREMS[:place]]
    tried = list(mutants(PROOFS[place]))
    survivors = [mutant for mutant in tried if check_all([mutant], known)[0].theorem]
    # A lemma on fewer orders is still true. It must then fail the proofs that rest on it.
    for mutant in survivors:
        assert mutant.steps == PROOFS[place].steps
        assert any(outcome.error for outcome in check_all([mutant, *PROOFS[place + 1 :]], known))
    assert len(tried) >= 15


def refusal(claim, by, hypotheses=(), orders="[-inf, inf]", head="claim", before=()):
    proof = Proof("", hypotheses, (*before, Step(head, claim, by)), orders)
    (outcome,) = check_all([proof], [*AXIOMS, *THEOREMS])
    assert outcome.theorem is None
    return outcome.error


@pytest.mark.parametrize(
    ("claim", "by", "reason"),
    [
        ("Sum(i, j, Z[i, j] ** 3) >= 0", "Sum(i, j, Z[i, j] ** 3)", "unknown sign"),
        ("Sum(i, j, Z[i, j] ** 2) > 0", "Sum(i, j, Z[i, j] ** 2)", "must be positive"),
        ("n >= 2", "n - 2", "unknown sign"),
        ("n == 1", "0", "does not give"),
        ("Sum(i, 1) == 1", "0", "does not give"),
        ("Sum(i, j, Z[i, j] * Z[j, i]) >= 0", "Sum(i, j, Z[i, j] ** 2)", "does not give"),
        ("Sum(i, Z[i, i]) ** 2 == Sum(i, Z[i, i] ** 2)", "0", "does not give"),
        ("Sum(i, r[i] ** 2) == Sum(i, j, Z[i, j] ** 2)", "0", "does not give"),
        ("Sum(i, log(r[i])) == Sum(i, log(Sum(j, Z[j, i])))", "0", "does not give"),
        ("Sum(i, log(r[i])) == n * log(Sum(j, Z[j, j]))", "0", "does not give"),
        ("Sum(i, j, delta[i, j]) == n ** 2", "0", "does not give"),
        ("T * inverse(T) == 1", "0", "does not give"),
        ("T / T == 1", "0", "not in the notation"),
        ("1 / 0 >= 0", "1 / 0", "not in the notation"),
        ("q * q >= 0", "q ** 2", "q is neither"),  # q may be infinite here
        ("vendi(2) >= lcr(2)", "conjecture_1", "an index must be"),
        ("vendi(q) <= lcr(q)", "-conjecture_1", "unknown sign"),
        ("vendi(q) > lcr(q)", "conjecture_1", "must be positive"),
        ("vendi(q) <= n", "vendi_at_most_n", "is known for q in [1, 1]"),
        ("0 >= 1", "claim", "neither notation nor an established fact"),
        ("Z[i, i] >= 0", "nonnegative(i, i)", "neither summed nor quantified"),
        ("log(0) == 0", "log_of_product", "must be cited with its premises"),
        ("log(0 * 2) == log(0) + log(2)", Cite("log_of_product", ("0", "2"), ("0", "2")), "a > 0"),
        ("0 >= 1", Cases(("conjecture_1",)), "the case conjecture_1 claims"),
        ("0 >= 1", Cases(()), "do not make up"),
    ],
)
def test_false_or_unfounded_claims_are_refused(claim, by, reason):
    assert reason in refusal(claim, by)


def test_cases_must_leave_no_gap():
    cases = Cases(("conjecture_1_lowest", "theorem_1_q2", "theorem_1_q3", "theorem_1_qinf"))
    assert "do not make up" in refusal("vendi(q) >= lcr(q)", cases, ALL)


def test_a_scalar_cannot_depend_on_the_index_of_a_premise():
    # This would bound the largest eigenvalue by each of the others.
    cited = Cite("largest_eigenvalue", ("lam[m]",), ("0",))
    error = refusal("eigen_mean(q) <= lam[m]", cited, orders="[inf, inf]", head="claim(m)")
    assert "premise lam[m] <= c" in error


def test_a_hypothesis_cannot_be_used_undeclared_through_a_lemma():
    assert "uses ['nonnegative', 'unit_diagonal']" in refusal("T > 0", "Sum(i, row_positive(i))")


def test_an_identity_beside_the_theorem_is_not_part_of_its_proof():
    assert "does not use" in refusal("n > 0", "n", before=(Step("aside", "1 > 0", "1"),))


def test_a_failed_lemma_fails_what_rests_on_it():
    failed = {outcome.proof.name for outcome in check_all(PROOFS[1:]) if outcome.error}
    assert failed == {"theorem_2", "theorem_2_is_weak"}
