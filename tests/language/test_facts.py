"""The checker trusts derived facts, so each is tested against the value it describes."""

import random
from collections import Counter

import numpy as np
import pytest

from proofs_check.errors import BadInput
from proofs_check.graph import Op

FLAGS = ("real", "nonnegative", "hermitian", "psd", "unit_diagonal")

# In a rule, m and n are 4 x 4 matrices, a and b vectors, c and d scalars, and k a stack of three.
# A letter that appears twice stands for the same expression.
LEAVES = {
    "m": [*"XYMHKSABPLCZGDN", "eye(4)", "ones(4, 4)", "(F @ F.H)", "zeros(4, 4)"],
    "a": [*"uvxpw"],
    "c": ["s", "t", "2", "(-3)", "1", "0", "1j", "q", "r", "pi", "(1 / 2)"],
    "k": ["T"],
}
RULES = {
    "m": """{m} + {n}; {m} - {n}; {m} * {n}; {m} / {n}; {m} @ {n}; {m} @ {m}; {m} * {m}; -{m}
        {c} * {m}; {m} / {c}; {c} / {m}; {m} + {c}; {c} - {m}; {m} * {a}; {m} + {a}; {m} / {a}
        {m}.T; {m}.H; conj({m}); {m} * conj({m}); {m} @ {m}.H; {m}.H @ {m}; {m} @ {m}.T
        {m} @ {n} @ {m}.H; {m}.H @ ({n} @ {m}); {m} @ {n} @ {m}; {m}.T @ {n} @ conj({m})
        {c} * {m} @ {n} @ {m}.H; ({c} * {m}) @ ({d} * {m}).H; ({m} / {c}) @ ({c} * {m}.H)
        -{m} @ {m}.H; {m} + {m}.H; {m} + {m}.T; {m} - {m}.H; {c} * {m} + {m}.H
        {m} @ {n} + {n} @ {m}; 1j * ({m} @ {n} - {n} @ {m}); 1j * ({m} - {m}.T)
        sum([{m} @ {n}, {n} @ {m}, {n} @ {m}]); sum([{m} @ {n}, {n} @ {n}, {n} @ {m}])
        {m} ** 2; {m} ** 3; {m} ** -1; {m} ** 0; {m} ** 0.5; {m} ** q; {m} ** r; 2 ** {m}
        N ** {m}; abs({m}) ** 2; abs({m}); exp({m}); exp({c} * D); exp(-D ** 2); exp(D ** 0)
        exp(D / {c}); log({m}); sin({m}); cos({m}); real({m}); imag({m}); inv({m}); expm({m})
        logm({m}); sqrtm({m}); powm({m}, 3); powm({m}, -2); powm({m}, {c}); modulus({m})
        {m} @ expm({n}); {m} @ logm({m}); ({c} * eye(4) - {m}) @ inv({m}); {m} @ ({m} * {m})
        ({m} + {n}) @ expm({m}); ({m} + 1) @ expm({m}); (1 / {m}) @ {m}; sqrtm({m}) @ -{m}
        expm(1j * {c} * {m}) @ {n} @ expm(-1j * {c} * {m}); expm(1j * H) @ {m} @ expm(H / 1j)
        expm(1j * H * {c}) @ {m} @ expm(H * {d} / 1j); expm(2j * H) @ {m} @ expm(1j * H * -2)
        expm(1j * H) @ {m} @ expm(1j * H); expm(1j * H / {c}) @ {m} @ expm(-1j * H * {c})
        expm(-1j * S * -{c}) @ {m} @ expm(S * {c} * 1j).T; expm(H * 1j * 1j) @ {m} @ expm(H)
        gmean({m}, {n}, {c}); diag({a}); outer({a}, {b}); outer({a}, conj({a})); outer({a}, {a})
        kron({m}[:2, :2], {n}[2:, 2:]); kron({m}[:2, 2:], {n}[1:3, 1:3]); kron({a}[:, None], {b})
        ptrace(kron({m}, {n}[:2, :2]), (2, 2, 2), (2, 0)); ptranspose({m}, (2, 2), 1)
        {m}[::-1]; {m}[::-1, ::-1]; {m}[[0, 0, 2, 3]][:, [0, 0, 2, 3]]; roll({m}, 5)
        {m}[[[0], [0], [2], [3]], [0, 0, 2, 3]]; reshape({m}.T, (2, 8))[[0, 1, 1, 0], :4]
        block([[{m}[:2, :2], F[:2]], [F[:2].H, {n}[:2, :2]]])
        block([[{m}[:2, :2], F[:2]], [F[:2].T, {n}[:2, :2]]])
        block([[{m}[:1, :1], zeros(1, 3)], [zeros(3, 1), {n}[:3, :3]]])
        cumsum({m}, axis=0); sort({m}); max([{m}, {n}]); prod([{m}, {n}]); sum([{m}, {c}])
        {k}[1]; {k}[[0, 1, 2, 0], [0, 1, 2, 3]]; sum({k}, axis=0); prod({k}, axis=0)
        min({k}, axis=0); {k}.T[:, :, 0]""",
    "a": """{m} @ {a}; {a} @ {m}; {c} * {a}; {a} + {b}; {a} * conj({a}); conj({a}); -{a}; diag({m})
        eig({m}); singular_values({m}); {m}[0]; {m}[[0, 1, 2, 3], [0, 1, 2, 3]]; sum({m}, axis=0)
        sum({k}, axis=(0, 1)); cumprod({a})""",
    "c": """tr({m}); tr({m} @ {n}); tr({m} @ {n} @ {m} @ {n}); tr({m} @ {n} @ {m}.H @ {m})
        tr({m} @ {m} @ {n}); tr({m} @ {n} @ A); det({m}); det({m} @ {n}); per({m}); sum({m})
        sum({k}); prod({m}); {m}[1, 1]; {m}[0, 1]; {a} @ {a}; {a}.H @ {a}; {a}.H @ {m} @ {a}
        {a} @ {m} @ {a}; {a} @ ({m} @ {a}.H); ({m} @ {a}).H @ ({m} @ {a}); ({a} @ {m}) @ ({m} @ {a})
        {a}.H @ {m} @ {b}; {c} * {d}; {c} - {d}; {c} ** 2; -{c}; exp({c}); schatten({m}, 3)
        entropy({a}); relative_entropy({m}, {n}); vendi({m}, 2); lcr({m}, q, {a})""",
    "k": """array([{m}, {n}, {m}]); {k} @ {m}; {k} * {m}; {k} + {c}; {k}.H; {k} @ {k}.H; {k}[::-1]
        transpose({k}, (0, 2, 1)); cumsum({k}, axis=0); exp({k}); {k} * {a}[:3, None, None]
        reshape(transpose({k}, (1, 0, 2)), (3, 4, 4))""",
}
RULES = {
    kind: [rule.strip() for rule in text.replace("\n", ";").split(";")]
    for kind, text in RULES.items()
}
KINDS = {"m": "m", "n": "m", "a": "a", "b": "a", "c": "c", "d": "c", "k": "k"}


def grow(rng, kind, depth, rule=None):
    if rule is None and (depth == 0 or rng.random() < 0.25):
        return rng.choice(LEAVES[kind])
    rule = rule or rng.choice(RULES[kind])
    used = [letter for letter in KINDS if f"{{{letter}}}" in rule]
    return f"({rule.format(**{letter: grow(rng, KINDS[letter], depth - 1) for letter in used})})"


def check_facts(oracle, program, values, seen):
    earlier = set()
    for node, value in values.items():
        facts, where = node.facts, (node.op, node.source)
        for flag in FLAGS:
            if getattr(facts, flag):
                seen[flag] += node.op is not Op.VARIABLE
                assert oracle.holds(flag, value), (flag, *where)
        if facts.rank is not None:
            seen["rank"] += node.op is not Op.VARIABLE
            small = np.linalg.svd(value, compute_uv=False)[..., facts.rank :]
            assert small.max() <= 1e-7 * max(np.abs(value).max(), 1), where
        if facts.factor is not None:
            seen["factor"] += 1
            assert facts.factor in earlier
            factor = values[facts.factor]
            np.testing.assert_allclose(factor @ factor.conj().T, value, rtol=1e-7, atol=1e-7)
        if node.value is not None:
            assert float(node.value) == pytest.approx(value), where
        declared = node.op.declaration
        for need, arg in zip(declared.needs, node.args, strict=False):
            assert need is None or arg.facts.show(need), where
        if declared.shape:
            assert node.shape == declared.shape(*node.attrs, *(a.shape for a in node.args)), where
        earlier.add(node)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_facts_of_random_expressions_hold(oracle, depth):
    rng, seen = random.Random(depth), Counter()
    point = oracle.random_point(np.random.default_rng(depth))
    rules = [(kind, rule) for kind in RULES for rule in RULES[kind]]
    for kind, rule in rules * (4 - depth):
        expression = grow(rng, kind, depth, rule)
        try:
            program, _ = oracle.compiled(expression, q=rng.choice([2, 3, "1/2"]), r=-2)
            values = oracle.evaluate(program, point)
        except oracle.Undefined:
            continue
        except BadInput as error:
            assert "divides by zero" in str(error)
            continue
        # Rounding in huge values would swamp the tolerance of later small ones.
        if all(np.abs(value).max() < 1e5 for value in values.values()):
            seen["expressions"] += 1
            check_facts(oracle, program, values, seen)
    assert seen["expressions"] > len(rules) / 3
    assert all(seen[name] > 20 for name in (*FLAGS, "rank", "factor"))


DERIVED = {
    "psd": """X @ X.H; X @ A @ X.H; X @ (A @ X.H); H @ K @ A @ K @ H; (X @ Y) @ (Y.H @ X.H)
        2 * X @ X.H; (s * X) @ (s * X).H; A + t * B; q * A / tr(B); A * B; kron(A, L); diag(p)
        A[1:3, 1:3]; A[[0, 2]][:, [0, 2]]; T[2]; sum(T, axis=0); mean(W for W in T); inv(A)
        ptrace(A, (2, 2), 0); expm(H); gmean(A, B, t); modulus(X); powm(H, 200); powm(A, 101)
        outer(u, conj(u)); outer(x, x); real(A); A.T; exp(A); X @ diag(p) @ X.H
        sqrtm(A) @ inv(eye(4) + A / 2); expm(-1j * t * H / 2) @ A @ expm(1j * (H / 2) * t)""",
    "hermitian": """H - s * K; X + X.H; H @ K + K @ H; 1j * (H @ K - K @ H); X @ H @ X.H; exp(-D)
        S ** q; abs(H); ptranspose(A, (2, 2), 1); logm(A); inv(H); kron(H, K); diag(x)
        block([[H, X], [X.H, K]]); sum(matprod(c) for c in permutations([H, K, A]))
        A @ logm(A); (eye(4) - H) @ expm(-s * H)""",
    "real": "tr(H); det(H); per(H); diag(H); H[2, 2]; tr(H @ K); u.H @ H @ u; tr(H @ K @ H @ K)",
    "nonnegative": "tr(A @ B); u.H @ A @ u; det(A); eig(L); diag(A); tr(H @ H @ A); x ** 2",
    "unit_diagonal": "G; Z * C; exp(-t * D); kron(Z, C); C[:2, :2]; Z ** t",
}


@pytest.mark.parametrize("flag", DERIVED)
def test_expected_facts_are_derived(oracle, flag):
    for expression in DERIVED[flag].replace("\n", ";").split(";"):
        program, node = oracle.compiled(expression, q=3)
        assert getattr(node.facts, flag), expression
        assert all(node.op is not Op.REQUIRE for node in program.nodes), expression


def test_a_thin_factor_gives_a_small_eigenproblem_and_exact_zeros(oracle):
    for expression in ("eig(F @ F.H)", "vendi(G, 2)", "von_neumann(G)", "schatten(G, 3)"):
        program, _ = oracle.compiled(expression)
        assert [node.shape for node in program.nodes if node.op is Op.EIG] == [(2,)]
    assert oracle.compiled("X @ L @ X.H + T[0]")[1].facts.rank == 3
