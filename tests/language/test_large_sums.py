"""Sums over large index sets, read as operations on arrays, against the same sums written out."""

import itertools
import json
from fractions import Fraction

import jax
import numpy as np
import pytest

from conjsearch.floats.lowering import Values
from conjsearch.floats.structure import live_nodes
from proofs_check.certificate import from_document, to_document
from proofs_check.errors import BadInput
from proofs_check.exact import Exact, Verdict, decide
from proofs_check.graph import Op
from proofs_check.language import Statement, comprehensions, large_sums

PAIRS = "for i in range(4) for j in range(4)"
SUMS = [
    f"sum(X[i, j] * u[i] * conj(u[j]) {PAIRS})",
    f"mean((x[i] - x[j]) ** 2 / (1 + i + j) {PAIRS} if i != j and not j > 2)",
    f"prod(1 + p[(i + j) % 4] * (-1) ** i * comb(4, j) {PAIRS})",
    f"max(x[-i] * sqrt(j) if i < j else s - j / 3 {PAIRS})",
    f"min(t ** (i + j) + x[i] ** j + u[0].real * 2 ** (i / 2) {PAIRS})",
    f"sum(abs(u[i] ** e[j]) + [3, 1, 4, 1][j] * x[[2, 0, 3, 1][i]] {PAIRS})",
    f"sum((X[i] @ Y)[j] + (Y @ X[:, j]) @ M[i] + X[i][j] {PAIRS})",
    f"sum(outer(M[i], M[j]) + outer(M[j], M[i]) {PAIRS})",
    f"sum(cumsum(sort(M[i] - M[j]))[1:] + array([s, x[i], p[j]]) {PAIRS})",
    f"sum(tr(T[i % 3] @ A @ T[j % 3].T) + sum(x[j:] * p[j:]) {PAIRS})",
    f"sum(sum(block([[M[i, None, :], M[None, j, :]]]) * roll(x, i)[0]) {PAIRS})",
    f"sum(log(N[i, j]) + von_neumann(p[i] * A + p[j] * B) + tr(powm(A + i * B, t)) {PAIRS})",
    f"sum(tr(powm(X, j - 1)) * x[i] + eig(M[i, j] * S + P)[0] {PAIRS})",
    "sum(prod(X[i, o[i]] for i in range(4)) * o[o[0]] for o in permutations(range(4)))",
    "sum(det(A[c][:, c]) * prod(x[c]) for k in (2, 3) for c in permutations(range(4), k))",
    "max(sum(M[c, :] @ x) + sum(c) for c in product(range(4), repeat=2) if 1 in c or c < (2, 2))",
    "sum(sum(f(i, j) for j in range(i)) for i in range(9))",
    "sum(a * b[1] for a in reshape(M, -1) for b in N)",
]
DEFINE = {"e": "array([2, -1, 0, 3])", "f(a, b)": "x[a % 4] * p[b // 2] - a * b"}


def batch_everything(monkeypatch):
    monkeypatch.setattr(comprehensions, "LARGE_SUM_STEPS", 0)
    monkeypatch.setattr(large_sums, "_ITEMS_PER_GROUP", 1)
    monkeypatch.setattr(large_sums, "_is_sum_of_words", lambda *_: False)


@pytest.mark.parametrize("expression", SUMS)
def test_values_and_facts_are_those_of_the_sum_written_out(
    oracle, monkeypatch, float64, expression
):
    point = oracle.random_point(np.random.default_rng(0))
    monkeypatch.setattr(comprehensions, "LARGE_SUM_STEPS", 10**9)
    written, node = oracle.compiled(expression, DEFINE)
    batch_everything(monkeypatch)
    batched, other = oracle.compiled(expression, DEFINE)
    assert (written.is_batched, batched.is_batched) == (False, True)
    values, wanted = oracle.evaluate(batched, point), oracle.evaluate(written, point)[node]
    np.testing.assert_allclose(values[other], wanted)
    for fact in ("real", "nonnegative", "hermitian", "psd", "unit_diagonal"):
        assert getattr(other.facts, fact) >= getattr(node.facts, fact)
        for each, value in values.items():
            assert not getattr(each.facts, fact) or oracle.holds(fact, value), (fact, each.source)
    if any(each.op is Op.EACH for each in batched.nodes):
        lowered = jax.jit(lambda point: Values(live_nodes(batched), point, {})[other])
        np.testing.assert_allclose(lowered(point), wanted)


def statement(claim, **variables):
    return Statement({"claim": claim, "variables": variables})


def decided(claim, domain, value):
    parsed = statement(claim, A=domain)
    program = parsed.program(parsed.cells[0])
    return program, decide(program, {"A": Exact(value)})


def test_a_permanent_of_order_eight_is_a_few_nodes():
    terms = "prod(A[i, s[i]] for i in range(8)) for s in permutations(range(8))"
    entries = np.random.default_rng(0).integers(-3, 4, (8, 8)).tolist()
    program, decision = decided(f"sum({terms}) < per(A)", "matrix(8, 8)", entries)
    assert len(program.nodes) < 30
    assert (decision.verdict, decision.difference) == (Verdict.VIOLATED, "0")


def test_principal_minors_add_up_to_a_determinant():
    minors = "det(A[s][:, s]) for k in range(1, 10) for s in combinations(range(9), k)"
    entries = np.random.default_rng(0).integers(-3, 4, (9, 9)).tolist()
    program, decision = decided(f"1 + sum({minors}) < det(eye(9) + A)", "matrix(9, 9)", entries)
    assert len(program.nodes) < 200
    assert (decision.verdict, decision.difference) == (Verdict.VIOLATED, "0")


def test_a_double_sum_has_its_exact_value():
    terms = "A[i] * A[j] / (i + j + 1) for i in range(90) for j in range(90) if i <= j"
    pairs = itertools.combinations_with_replacement(range(90), 2)
    total = sum(Fraction((i - 9) * (j - 9), i + j + 1) for i, j in pairs)
    program, decision = decided(f"sum({terms}) < {total}", "real(90)", range(-9, 81))
    assert len(program.nodes) < 30
    assert (decision.verdict, decision.difference) == (Verdict.VIOLATED, "0")


@pytest.mark.parametrize(
    "term", ["1 / A[i]", "[A[i], log(A[i])][0]", "inv(diag(A[i] + zeros(2)))[0, 0]"]
)
def test_one_term_without_a_value_leaves_the_sum_without(term):
    claim = f"sum({term} for i in range(500)) <= 0"
    program, decision = decided(claim, "real(500)", [1] * 400 + [0] + [1] * 99)
    assert (program.is_batched, decision.verdict) == (True, Verdict.OUTSIDE)
    assert decided(claim, "real(500)", [1] * 500)[1].verdict is Verdict.VIOLATED


@pytest.mark.parametrize(
    ("term", "message"),
    [("A[i + 1]", "index 500 is out"), ("A[i] / (i - 400)", "divides by zero")],
)
def test_a_fault_of_a_late_term_is_named(term, message):
    with pytest.raises(BadInput, match=message):
        decided(f"sum({term} for i in range(500)) <= 0", "real(500)", [1] * 500)


def test_a_sum_that_the_cell_fixes_stays_a_number():
    program, _ = decided("A[sum(i % 2 for i in range(2000)) - 999] <= 0", "real(2)", [1, 1])
    assert not program.is_batched


def test_format_1_is_still_written_out():
    """Only then are the two sides seen to have the same terms."""
    terms = "sum(exp(A[{}]) for i in range(300))"
    parsed = statement(f"{terms.format('i')} < {terms.format('-i')}", A="real(300)")
    document = to_document(parsed, parsed.cells[0], {"A": Exact(range(300))})
    assert document["format"] == 2
    stored = from_document(json.loads(json.dumps(document | {"format": 1})))
    assert len(stored.statement.program(stored.cell).nodes) > 600
    assert stored.decide().verdict is Verdict.VIOLATED


def test_an_exponent_that_is_whole_for_some_items_keeps_their_values():
    terms = "abs(A[k] ** sqrt(k)) for k in range(300)"
    entries = Exact([1] * 300, [k in (4, 289) for k in range(300)])
    parsed = statement(f"sum({terms}) <= 0", A="vector(300, complex=True)")
    assert decide(parsed.program(parsed.cells[0]), {"A": entries}).verdict is Verdict.VIOLATED
