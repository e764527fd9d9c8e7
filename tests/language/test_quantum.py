"""Kets and channels, against NumPy on their definitions."""

import numpy as np
import pytest
from scipy.linalg import logm

from conjsearch.statements.parsing import parse_statement
from proofs_check.errors import BadInput
from proofs_check.language.description import describe

VARIABLES = {
    "x,y": "ket(2)",
    "z": "ket(6)",
    "X": "ket(2, count=2)",
    "v": "sphere(2, complex=True)",
    "p": "simplex(2)",
    "R": "density(2, complex=True)",
    "S": "density(6, complex=True)",
    "A": "matrix(2, 2, complex=True)",
    "N": "channel(2, 3, kraus=2)",
    "M": "channel(3, 2)",
    "L": "channel(2, 2, kraus=1, count=2)",
}
DEFINE = {"twice(F, T)": "F.H(F(T))"}


def statement(expression):
    claim = f"sum(abs({expression})) >= 0"
    return parse_statement({"claim": claim, "variables": VARIABLES, "define": DEFINE})


def program_of(expression):
    return (found := statement(expression)).program(found.cells[0])


def pure(x):
    return np.outer(x, x.conj())


def image(operators, a):
    return sum(k @ a @ k.conj().T for k in operators)


def entropy(a):
    return -sum(x * np.log(x) for x in np.linalg.eigvalsh(a) if x > 1e-14)


def random_point():
    rng = np.random.default_rng(0)

    def normal(*shape):
        return rng.normal(size=shape) + 1j * rng.normal(size=shape)

    def unit(*shape):
        return (x := normal(*shape)) / np.linalg.norm(x, axis=-1, keepdims=True)

    def channel(k, n, m):
        return np.linalg.qr(normal(k * n, m))[0].reshape(k, n, m)

    return {
        **{name: unit(2) for name in "xyv"},
        **{name: sum(map(pure, unit(9, n))) / 9 for name, n in (("R", 2), ("S", 6))},
        **{"z": unit(6), "X": unit(2, 2), "p": np.array([0.3, 0.7]), "A": normal(2, 2)},
        **{"N": channel(2, 3, 2), "M": channel(6, 2, 3)},
        "L": np.stack([channel(1, 2, 2), channel(1, 2, 2)]),
    }


POINT = random_point()
NAMES = {**vars(np), **POINT, "pure": pure, "image": image, "entropy": entropy, "logm": logm}
NAMES |= {
    "Z": pure(POINT["z"]).reshape(2, 3, 2, 3),
    "sum": sum,
    "H": lambda a: a.conj().swapaxes(-1, -2),
}
MEANINGS = {
    "fidelity(x, y)": "abs(vdot(x, y)) ** 2",
    "fidelity(x, R)": "vdot(x, R @ x)",
    "fidelity(S=x, R=R)": "vdot(x, R @ x)",
    "fidelity(A @ x, conj(y))": "abs(y @ A @ x) ** 2",
    "fidelity(X[1], exp(2j) * y)": "abs(vdot(X[1], y)) ** 2",
    "fidelity(kron(x, y), kron(y, [1, 0]))": "abs(vdot(x, y) * y[0]) ** 2",
    "fidelity((x + y) / norm(x + y), y)": "abs(vdot(x + y, y)) ** 2 / vdot(x + y, x + y)",
    "fidelity([x[1], x[0]], y)": "abs(vdot(x[::-1], y)) ** 2",
    "fidelity(abs(x) ** 2, p)": "(abs(x) @ sqrt(p)) ** 2",
    "relative_entropy(x, R)": "-vdot(x, logm(R) @ x)",
    "relative_entropy(x * conj(x), p)": "abs(x) ** 2 @ log(abs(x) ** 2 / p)",
    "entropy(abs(x) ** 2)": "entropy(diag(abs(x) ** 2))",
    "von_neumann(x) + 1": "1",
    "ptrace(z, [2, 3], 1)": "einsum('aiaj', Z)",
    "ptrace(kron(x, z), [2, 2, 3], [2, 0])": "kron(einsum('aiaj', Z), pure(x))",
    "von_neumann(ptrace(z, [2, 3], 1))": "entropy(einsum('iaja', Z))",
    "ptranspose(kron(x, y), [2, 2], 1)": "kron(pure(x), pure(y).T)",
    "x.H @ A @ x": "vdot(x, A @ x)",
    "N(A)": "image(N, A)",
    "N(x)": "image(N, pure(x))",
    "M(N(R))": "image(M, image(N, R))",
    "M(N(x))": "image(M, image(N, pure(x)))",
    "L[1](R)": "image(L[1], R)",
    "sum(F(x) for F in L)": "image(L[0], pure(x)) + image(L[1], pure(x))",
    "twice(N, A)": "image(H(N), image(N, A))",
    "kron(N, M)(S)": "image([kron(a, b) for a in N for b in M], S)",
    "kron(N, M).H(S)": "image([H(kron(a, b)) for a in N for b in M], S)",
    "kron(N, eye(3))(z)": "image([kron(a, eye(3)) for a in N], pure(z))",
    "kron(eye(2), kron(M, eye(1)))(S)": "image([kron(eye(2), b) for b in M], S)",
    "choi(N)": "sum(kron(e, image(N, e)) for e in eye(4).reshape(4, 2, 2))",
}


@pytest.mark.parametrize("expression", MEANINGS)
def test_values_and_facts(oracle, expression):
    program = program_of(expression)
    values = oracle.evaluate(program, POINT)
    node = [node for node in program.nodes if f"abs({expression})" not in node.source][-1]
    assert np.allclose(values[node], eval(MEANINGS[expression], NAMES))
    for node in program.nodes:
        facts, value = node.facts, values[node]
        known = [name for name in ("real", "nonnegative", "hermitian", "psd") if facts.show(name)]
        assert all(oracle.holds(name, value) for name in known), node.source
        assert not facts.rank or np.max(np.linalg.matrix_rank(value, 1e-10)) <= facts.rank
        if facts.factor in values:
            assert np.allclose(value, values[facts.factor] @ values[facts.factor].conj().T)


def test_a_channel_keeps_what_is_known():
    facts = {node.source: node.facts for node in program_of("[N(R), N(A), N(x)]").nodes}
    assert facts["N(R)"].psd and not facts["N(A)"].hermitian and facts["N(x)"].rank == 2
    assert not program_of("von_neumann(M(N(R)))").required


def test_kets_stay_kets_in_a_sum_that_is_read_at_once(oracle):
    pairs = "for i in range(40) for j in range(40)"
    claim = f"sum(fidelity(X[i], X[j]) {pairs}) >= 0"
    found = parse_statement({"claim": claim, "variables": {"X": "ket(2, count=40)"}})
    program = found.program(found.cells[0])
    kets = np.exp(1j * np.random.default_rng(0).normal(size=(40, 2))) / 2**0.5
    value = oracle.evaluate(program, {"X": kets})[program.claim.larger]
    assert len(program.nodes) < 100 and np.isclose(value, (abs(kets.conj() @ kets.T) ** 2).sum())


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("von_neumann((x + y) / 2)", "superposition.*mixture"),
        ("fidelity(p[0] * x + p[1] * y, R)", "superposition.*mixture"),
        ("N(sum(k for k in X))", "superposition.*mixture"),
        ("von_neumann(p @ X)", "superposition.*mixture"),
        ("fidelity(x, v)", r"outer\(v, conj\(v\)\).*diag\(v\)"),
        ("relative_entropy(p, x)", r"outer\(v, conj\(v\)\).*diag\(v\)"),
        ("fidelity(abs(x), abs(y))", r"outer\(v, conj\(v\)\).*diag\(v\)"),
        ("N(p)", r"outer\(v, conj\(v\)\).*diag\(v\)"),
        ("entropy(x)", r"abs\(x\) \*\* 2.*von_neumann"),
        ("marginal(z, [2, 3], 0)", r"abs\(x\) \*\* 2.*ptrace"),
        ("R - x", r"outer\(x, conj\(x\)\)"),
        ("von_neumann(X)", r"x\[i\]"),
        ("von_neumann(kron(x, R))", "combine a ket with a matrix"),
        ("fidelity(x, z)", "shapes do not match"),
        ("fidelity(x, S)", "shapes do not match"),
        ("N(S)", "takes a 2 x 2 matrix"),
        ("N(R, R)", r"The form is `N\(R"),
        ("N @ R", "got a channel. Apply it"),
        ("M(N)", "got a channel. Apply it"),
        ("tr(N)", "got a channel. Apply it"),
        ("N[0]", "got a channel. Apply it"),
        ("N.T(R)", "only attribute of a channel"),
        ("kron(N, A)(S)", "only to channels"),
        ("choi(R)", "needs a channel"),
    ],
)
def test_what_has_two_readings_or_none_is_refused(expression, words):
    with pytest.raises(BadInput, match=words):
        program_of(expression)


@pytest.mark.parametrize(
    ("domain", "shape"),
    [
        ("channel(2, 3)", (6, 3, 2)),
        ("channel(2, 2, kraus=9)", (4, 2, 2)),
        ("channel(5, 2, kraus=3)", (3, 2, 5)),
        ("channel(5, 2, kraus=2)", None),
    ],
)
def test_the_number_of_kraus_operators(domain, shape):
    found = parse_statement({"claim": "0 <= 1", "variables": {"N": domain}})
    if shape:
        assert found.program(found.cells[0]).domains["N"].shape == shape
    else:
        with pytest.raises(BadInput, match=r"empty.*at least 3"):
            found.program(found.cells[0])


def test_the_printed_statement_says_how_a_vector_is_read():
    text = describe(statement("fidelity(x, y) + fidelity(abs(x) ** 2, p)"))
    assert "fidelity(x, y) reads a ket x as the pure state" in text
    assert "fidelity(x, y) reads its vectors" not in text
    assert "fidelity(abs(x) ** 2, p) reads its vectors as probabilities" in text
