"""Large arrays that are written entry by entry."""

from itertools import permutations

import numpy as np
import pytest

from proofs_check.exact import Exact, Verdict, decide
from proofs_check.language import Statement, builder, gathering

ENTRIES = [
    "prod(X[i, j] * u[k] for k in range(3))",
    "prod(X[[i, j], [j, 0]])",
    "sum(X[i, k] * conj(Y[j, k]) for k in range(4))",
    "X[i, j] * H[i, j] - -u[i] + (s if i < j else x[j])",
    "sum(X[[i, j]][:, [j, i]])",
    "u[i] * conj(u[j])",
    "exp(x[i]) * (i + j)",
    "sum(x[k] * p[i] for k in range(j + 1))",
]


def gather_everything(monkeypatch):
    monkeypatch.setattr(gathering, "_FEWEST_ENTRIES", 2)
    monkeypatch.setattr(builder, "_PLAIN_NODES", 0)


@pytest.mark.parametrize("entry", ENTRIES)
def test_gathering_keeps_values_and_facts(oracle, monkeypatch, entry):
    expression = f"[[{entry} for j in range(3)] for i in range(4)]"
    point = oracle.random_point(np.random.default_rng(0))
    written, node = oracle.compiled(expression)
    gather_everything(monkeypatch)
    gathered, other = oracle.compiled(expression)
    values = oracle.evaluate(gathered, point)
    np.testing.assert_allclose(values[other], oracle.evaluate(written, point)[node])
    assert other.facts == node.facts
    for each, value in values.items():
        assert oracle.holds("real", value) or not each.facts.real
        assert oracle.holds("nonnegative", value) or not each.facts.nonnegative


def test_an_entry_keeps_its_own_facts(oracle, monkeypatch):
    gather_everything(monkeypatch)
    define = {"W": "array([[u[i] * conj(u[j]) for j in range(4)] for i in range(4)])"}
    assert oracle.compiled("W[1, 1]", define)[1].facts.nonnegative


def verdict(claim, entry, **define):
    define["M"] = f"array([[{entry} for j in range(45)] for i in range(45)])"
    statement = Statement({"claim": claim, "variables": {"x": "real(45)"}, "define": define})
    return decide(statement.program(statement.cells[0]), {"x": Exact(range(45))}).verdict


def test_a_cell_within_the_first_limits_keeps_its_verdict():
    many_axes = "reshape(x[:2], [1] * 23 + [2])"
    assert verdict("sum(M) <= 0", "sum(T * x[i] * x[j])", T=many_axes) is Verdict.VIOLATED
    powers = {"e": "exp(x / 500)", "r": " * ".join("e" * 7)}
    assert verdict("eig(M)[0] <= 0", "r[i] * r[j]", **powers) is Verdict.VIOLATED


def test_what_every_entry_shares_is_computed_once(monkeypatch):
    gather_everything(monkeypatch)
    shared = {"v": "x[:5, None] + x", "s": "sum((v * v + v) * (v * v - v) * (v + v) + v * v * v)"}
    shared["t"] = "sum((v * v * v - v) * (v + v * v * v) - v * (v * v + v))"
    assert verdict("sum(M) <= 0", "x[i] * x[j] + s + t", **shared) is Verdict.VIOLATED


def test_the_schur_power_matrix_of_order_five():
    """Shchesnovich's counterexample (2016) to the permanent-on-top conjecture."""
    define = {
        "P": "permutations(range(5))",
        "S": "array([[prod(A[s[i], t[i]] for i in range(5)) for t in P] for s in P])",
    }
    variables = {"A": "psd(5, complex=True)"}
    statement = Statement(
        {"claim": "eig(S)[0] <= per(A)", "variables": variables, "define": define}
    )
    program = statement.program(statement.cells[0])
    assert len(program.nodes) < 20

    F = np.array([[4 - 2j, 2 + 3j, -4 + 4j, -3 - 4j, 1], [2 + 4j, 3j, 2 + 4j, 3j, -5 + 7j]])
    A, P = F.conj().T @ F, np.array(list(permutations(range(5))))
    spectrum = np.linalg.eigvalsh(A[P[:, None], P].prod(axis=-1))
    witness = Exact(A.real.astype(int).tolist(), A.imag.astype(int).tolist())
    decision = decide(program, {"A": witness})
    assert (decision.verdict, decision.larger) == (Verdict.VIOLATED, "814016640")
    assert decision.gap == pytest.approx(814016640 - spectrum[-1])
