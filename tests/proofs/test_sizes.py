"""The reading with unknown sizes agrees with the exact evaluator at sizes that it never saw."""

import math
import random
from fractions import Fraction
from functools import reduce

import numpy as np
import pytest

from proofs_check.errors import BadInput
from proofs_check.exact import Exact, Verdict, decide
from proofs_check.language import Statement
from proofs_check.proofs.entropy import EntropyReader
from proofs_check.proofs.sizes import lift
from proofs_check.proofs.steps import Claim, Refused
from proofs_check.proofs.words import WordReader

UNREAD = Refused, BadInput


def read(kind, text, variables, sizes=("n",), part=0, grid=None, **more):
    grid = grid or {"n": [2]}
    statement = Statement({"claim": text, "variables": variables, "grid": grid, **more})
    statement.program(statement.cells[0])
    return lambda: kind(Claim(statement, statement.cells[0], part), list(sizes))


@pytest.mark.parametrize(
    "text",
    [
        "sum(tr(A) for _ in range(n)) >= 0",
        "len(A) * tr(A) >= 0",
        "A.shape[0] * tr(A) >= 0",
        "A[0, 0] >= 0",
        "sum(row @ row for row in A) >= 0",
        "sum(A) >= 0",
        "tr(A * A) >= 0",
        "tr(A ** 2) >= 0",
        "tr(abs(A)) >= 0",
        "tr(A / A) >= 0",
        "tr(A + 1) >= 0",
        "tr(A + tr(A)) >= 0",
        "tr(A + x) >= 0",
        "tr(A + eye(2)) >= 0",
        "tr(A @ ones(n, n)) >= 0",
        "tr(A ^ n) >= 0",
        "tr(A) ** n >= 0",
        "tr(A) * (n // 3) >= 0",
        "tr(A) * floor(n / 3) >= 0",
        "tr(A) * max(n, 2) >= 0",
        "tr(A) * comb(n, 3) >= 0",
        "tr(A) * [1, 1, 1, -1][n] >= 0",
        "tr(A) * len([0] * n) >= 0",
        "tr(A) / (3 - n) >= 0",
        "tr(A) / tr(A) >= 0",
        "tr(tr(A) ** (2 * eye(n))) >= 0",
        "tr(A if n < 3 else -A) >= 0",
        "tr(A if n - 3 else -A) >= 0",
        "tr(A if [n] < [3] else -A) >= 0",
        "tr(A if n in [1, 2] else -A) >= 0",
        "tr(A) * (n < 3) >= 0",
        "n < 3 or tr(A) <= 0",
        "n < 3 and tr(A) >= 0",
        "[0, tr(A)] <= [1, -tr(A)]",
        "not eig(A) < 0",
        "not tr(A) > 0",
        "tr(A) > 0",
        "tr(A) != 0",
        "x >= 0",
        "x @ (x ^ 2) >= 0",
        "norm(x, 1) ** 2 >= 0",
        "norm(x, p=1) ** 2 >= 0",
        "eig(A) >= x",
        "eig(A) <= eig(A + A)",
        "max(eig(A)) >= 0",
        "min(eig(A)) <= 0",
        "eig(A)[1] >= 0",
        "tr(inv(A)) >= 0",
        "tr((S + S)[1]) >= 0",
        "tr((2 * S)[1]) >= 0",
        "tr(sum(S) * A) >= 0",
    ],
)
def test_what_could_hide_a_size_is_not_read(text):
    variables = {"A": "psd(n)", "x": "vector(n)", "S": "psd(n, count=2)"}
    reading = read(WordReader, text, variables)
    with pytest.raises(UNREAD):
        reading()


@pytest.mark.parametrize(
    ("text", "variables"),
    [
        ("H(X) >= 0", {"X": "random(2, count=n)"}),
        ("entropy(p) >= 0", {"p": "sphere(n)"}),
        ("entropy(2 * p) >= 0", {"p": "simplex(n)"}),
        ("entropy(marginal(p, [2, 2], 0)) >= 0", {"p": "simplex(n ** 2)"}),
        ("entropy(marginal(p, [2] * n, 0)) >= 0", {"p": "simplex(4)"}),
        ("entropy(marginal(R, [n, n], 0)) >= 0", {"R": "density(n)"}),
        ("entropy(marginal(eig(R), [n, 2], 0)) >= 0", {"R": "density(2 * n)"}),
        ("von_neumann(R) >= 0", {"R": "density(2, complex=n - 1)"}),
        ("S([n, 3]) <= S([3, n])", {"R": "density(3 * n)"}),
        ("S([n, 4]) <= S([n, 2, 2])", {"R": "density(4 * n)"}),
        ("min(H(X), H(Y)) <= H(X)", {"X,Y": "random(n)"}),
        ("abs(H(X) - H(Y)) >= H(X)", {"X,Y": "random(n)"}),
        ("H(X) / log(n) <= 1", {"X": "random(n)"}),
    ],
)
def test_what_is_no_sum_of_entropies_is_not_read(text, variables):
    define = {"S(dims)": "von_neumann(ptrace(R, dims, 0))"} if "S(" in text else {}
    reading = read(EntropyReader, text, variables, define=define)
    with pytest.raises(UNREAD):
        reading()


@pytest.mark.parametrize("entry", ["n", "twice(1)"])
def test_a_size_that_sets_another_parameter_is_not_free(entry):
    more = {"grid": {"n": [2], "r": [entry]}, "define": {"twice(k)": "2 * k * n"}}
    arguments = WordReader, "tr(A ^ r) >= 0", {"A": "symmetric(n)"}
    with pytest.raises(Refused, match="a size sets a parameter"):
        read(*arguments, **more)()
    assert not read(*arguments, sizes=[], **more)().is_general


@pytest.mark.parametrize("value", [0, -1, "1/2"])
def test_only_a_positive_integer_is_a_size(value):
    with pytest.raises((Refused, ValueError)):
        read(WordReader, "n * tr(A) >= 0", {"A": "psd(2)"}, grid={"n": [value]})()


def test_only_what_an_assumption_implies_is_given():
    assume = ["x >= 0", "tr(A) >= 1 or tr(A) <= -1", "tr(A) != 0", "A[0, 0] >= 0", "tr(A) < n"]
    variables = {"A": "symmetric(n)", "x": "vector(n)"}
    givens = read(WordReader, "tr(A) >= 0", variables, assume=assume)().givens
    assert [name for name in givens if name.startswith("assumption")] == ["assumption 5.1"]


def expression(grammar, kind, rng, depth):
    choices = [x for x in grammar[kind] if depth > 0 or "$" not in x]
    first, *rest = rng.choice(choices).split("$")
    return first + "".join(f"({expression(grammar, x[0], rng, depth - 1)}){x[1:]}" for x in rest)


def exact(array):
    rounded = np.vectorize(lambda x: Fraction(x).limit_denominator(10**6), [object])
    re, im = rounded(np.real(array)), rounded(np.imag(array))
    return Exact(re, im if np.iscomplexobj(array) else None)


def agrees(text, variables, n, point, value):
    """Whether the exact evaluator finds this value. None if the statement is invalid at n."""
    claim = f"abs({text} - ({value.real:.9f} + {value.imag:.9f} * 1j)) > {1e-6 * (1 + abs(value))}"
    statement = Statement({"claim": claim, "variables": variables, "grid": {"n": [n]}})
    try:
        program = statement.program(statement.cells[0])
    except BadInput:
        return None
    verdict = decide(program, {name: exact(x) for name, x in point.items()}).verdict
    return verdict is Verdict.VIOLATED


def forms(kind, grammar, variables, seed, count):
    """Random scalars that the reader takes, each with its reader and its form."""
    rng = random.Random(seed)
    while count:
        text = f"({expression(grammar, 's', rng, 3)})"
        try:
            reader = read(kind, "e == 0", variables, define={"e": text})()
        except UNREAD:
            continue
        count -= 1
        yield text, reader, lift(reader.read(reader.definitions["e"].body))


WORDS = {
    "s": "tr$m tr$m tr$m $v@$v $s*$s $s-$s -$s $s^2 $s/n real$s abs$s^2 frobenius$m**2 norm$v^2 "
    "schatten($m,2)^2 sum([$s,$s]) $s.H sum$m len$m $m[0,0] n t 2/3 tr(A@X)",
    "m": "$m@$m $m@$m $m+$m $s*$m $m/2 $m.H $m.T $m^2 matprod([$m,$m]) $m+$s $m*$m $m**2 "
    "transpose$m A X U eye(n) inv(U) inv(P) sqrtm(P) P^-2 R S[1] Y@Y.H Y@Z@Y.H",
    "v": "$m@$v $v@$m $v.H $v.T $v+$v $s*$v $v*$v x u",
}


def word_point(n, is_complex, rng):
    def draw(*shape):
        parts = rng.integers(-3, 4, (2, *shape))
        return parts[0] + 1j * parts[1] if is_complex else parts[0] * 1.0

    A, root, units = draw(n, n), draw(n, n), [1, 1j if is_complex else -1]
    root = root @ root.conj().T + np.eye(n)
    U = np.roll(np.eye(n), 1, axis=0) * [units[k % 2] for k in range(n)]
    u = np.array([0.6, 0.8 * units[1], 0][:n] if n > 1 else units[1:])
    point = {"A": A + A.conj().T, "X": draw(n, n), "U": U, "P": root @ root, "t": np.array(-1.5)}
    point |= {"R": root / np.trace(root).real, "S": draw(2, n, n), "Y": draw(n, 2), "Z": draw(2, 2)}
    return point | {"x": draw(n), "u": u}


def value_of_words(form, n, point):
    def letter(name, power):
        x = point["S"][1] if name.startswith("S") else point[name.removesuffix(".H")]
        x = x[:, None] if x.ndim == 1 else x
        if name == "P":
            values, vectors = np.linalg.eigh(x)
            return vectors * values ** float(power) @ vectors.conj().T
        x = x.conj().T if name.endswith(".H") else x
        return x if power == 1 else np.linalg.matrix_power(x, power)

    def scalar(kind, name):
        if kind == "tr":
            return np.trace(reduce(np.matmul, [letter(*x) for x in name]))
        return float(n if kind == "size" else point[name])

    terms = form.terms.items()
    return complex(sum(c * math.prod(scalar(*x) ** k for x, k in s) for (s, _), c in terms))


@pytest.mark.parametrize("is_complex", [False, True])
def test_words_have_the_value_that_the_evaluator_gives(is_complex, seed=0, count=40):
    sets = {"A": "symmetric(n", "X": "matrix(n, n", "U": "orthogonal(n", "P": "pd(n"}
    sets |= {"R": "density(n", "S": "matrix(n, n, count=2", "Y": "matrix(n, 2", "Z": "matrix(2, 2"}
    sets |= {"x": "vector(n", "u": "sphere(n"}
    variables = {x: f"{text}, complex={is_complex})" for x, text in sets.items()} | {"t": "real()"}
    grammar = {kind: text.split() for kind, text in WORDS.items()}
    rng, compared = np.random.default_rng(seed), 0
    for text, _, form in forms(WordReader, grammar, variables, seed, count):
        point = word_point(n := int(rng.choice([1, 3, 3])), is_complex, rng)
        outcome = agrees(text, variables, n, point, value_of_words(form, n, point))
        assert outcome is not False, text
        compared += bool(outcome)
    assert compared > 0.9 * count


ENTROPIES = {
    "s": "entropy$p von_neumann$r entropy(eig$r) $s+$s $s-2*$s $s/log(4) -$s sum([$s,$s]) "
    "n*$s log(6*n^2) log2(n) H(X|Y[1]) I(X;Y|Y[0]) I(Y[:1]+Y[1:];X) H(X,Y) entropy(p)",
    "p": "marginal($p,[n,2],1) marginal($p,[2,n],[1,0]) marginal($p,[n,2],[1,0]) "
    "marginal($p,[n,2],[-2]) marginal($p,[2,n],[]) p p marginal(p,[n,2],[1,0])",
    "r": "ptrace($r,[2,n],0) ptrace($r,[n,2],keep=[0]) ptrace($r,[2,n],[1,0]) R R",
}


def value_of_entropies(form, reader, n, point):
    def entropy(labels):
        whole = labels[0][0]
        if whole in "XY":
            x, sizes, parts = point["X,Y"], [n, n, 2, 2], ["X[0]", "X[1]", "Y[0]", "Y[1]"]
        else:
            x, parts = point[whole], reader.parts.get(whole, [whole])
            parts = [whole] if labels == (whole,) else parts
            sizes = [round(total(reader.size_of[part])) for part in parts]
        kept, axes = [k for k, part in enumerate(parts) if part in labels], range(len(parts))
        if x.ndim == 1:
            values = np.einsum(x.reshape(sizes), [*axes], kept).ravel()
        else:
            columns = [k + 9 * (k in kept) for k in axes]
            x = np.einsum(x.reshape(sizes * 2), [*axes, *columns], kept + [k + 9 for k in kept])
            values = np.linalg.eigvalsh(x.reshape(math.isqrt(x.size), -1))
        return -values @ np.log(values)

    def total(form):
        read = {"H": entropy, "log prime": math.log, "log size": lambda _: math.log(n)}
        return sum(
            c * math.prod(read.get(kind, lambda _: float(n))(x) ** k for (kind, x), k in scalars)
            for (scalars, _), c in form.terms.items()
        )

    return complex(total(form))


def test_entropies_have_the_value_that_the_evaluator_gives(seed=0, count=30):
    variables = {"X,Y": "random(n, 2, count=2)", "p": "simplex(2 * n)", "R": "density(2 * n)"}
    grammar = {kind: text.split() for kind, text in ENTROPIES.items()}
    rng, n = np.random.default_rng(seed), 3
    joint, p, root = rng.integers(1, 30, 36), rng.integers(1, 30, 6), rng.integers(-4, 5, (6, 9))
    point = {"X,Y": joint / joint.sum(), "p": p / p.sum(), "R": root @ root.T / (root**2).sum()}
    for text, reader, form in forms(EntropyReader, grammar, variables, seed, count):
        assert agrees(text, variables, n, point, value_of_entropies(form, reader, n, point)), text
