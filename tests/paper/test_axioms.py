"""What the checker trusts, and what it concludes, against NumPy on actual matrices."""

import ast
import itertools
import math

import numpy as np
import pytest

from proofs_check.paper.axioms import AXIOMS, Fact
from proofs_check.paper.proofs import PROOFS

ORDERS = (-math.inf, -3.5, -1, 0, 0.4, 1, 1.5, 2, 2.5, 3, 7, math.inf)
STEPS = [Fact(s.head, s.claim, orders=proof.orders) for proof in PROOFS for s in proof.steps]
ROUNDING = 1e-9


def matrices():
    generator = np.random.default_rng(0)
    yield from (np.eye(1), np.eye(3), np.ones((3, 3)), np.kron(np.eye(2), np.ones((2, 2))))
    for rank in (2, 3, 4):
        factor = generator.random((rank, 3)) ** 3
        factor /= np.linalg.norm(factor, axis=0)
        yield factor.T @ factor


def power(t, x):
    if x < ROUNDING and t not in range(1, 10):
        return 0.0
    return math.log(x) if t == 0 else x**t / t


def hill_number(values, weights, q):
    """The textbook form of both scores."""
    values, weights = values[weights > 0], weights[weights > 0]
    if math.isinf(q):
        return 1 / (values.max() if q > 0 else values.min())
    if q == 1:
        return math.exp(-weights @ np.log(values))
    return (weights @ values ** (q - 1)) ** (1 / (1 - q))


def model(Z, q):
    n = len(Z)
    lam, u = np.linalg.eigh(Z)
    lam[lam < ROUNDING] = 0
    vendi = hill_number(lam / n, lam / n, q)
    lcr = hill_number(Z.mean(axis=1), np.full(n, 1 / n), q)
    return dict(  # noqa: C408
        Z=Z, n=n, q=q, lam=lam, u=u, r=Z.sum(axis=1), T=Z.sum(), delta=np.eye(n),
        power=power, log=lambda x: power(0, x), inverse=lambda x: 1 / x if x else 0,
        vendi=lambda _: vendi, lcr=lambda _: lcr,
        eigen_mean=lambda _: n / vendi, row_mean=lambda _: n / lcr,
    )  # fmt: skip


class ToPython(ast.NodeTransformer):
    def visit_Call(self, node):
        self.generic_visit(node)
        if node.func.id != "Sum":
            return node
        loops = " ".join(f"for {index.id} in range(n)" for index in node.args[:-1])
        return ast.parse(f"sum({ast.unparse(node.args[-1])} {loops})", mode="eval").body


def as_test(comparison):
    tree = ToPython().visit(ast.parse(comparison, mode="eval").body)
    code = compile(f"{ast.unparse(tree.left)}, {ast.unparse(tree.comparators[0])}", "", "eval")

    def holds(names):
        left, right = eval(code, names)
        excess = (left - right) / (1 + abs(left) + abs(right))
        return {
            ast.Eq: abs(excess) < ROUNDING,
            ast.GtE: excess > -ROUNDING,
            ast.LtE: excess < ROUNDING,
            ast.Gt: excess > ROUNDING,
        }[type(tree.ops[0])]

    return holds


def includes(orders, q):
    low, high = map(float, orders[1:-1].split(","))
    return (low < q or (low == q and orders[0] == "[")) and (
        q < high or (high == q and orders[-1] == "]")
    )


def placeholder_values(fact, n, generator):
    """Values of either sign and zeros, so that a missing premise shows."""
    for _ in range(12 if fact.placeholders else 1):
        a, b, c = generator.choice([-1, 0, 0.3, 1, 2.5, 5], 3)
        x = generator.choice([-1, 0, 0.3, 1, 2.5, 5], n)
        w = generator.choice([-0.5, 0, 1, 2, 3], n)
        w = w / (w.sum() or 1)
        yield {"a": a, "b": b, "c": c, "x": x, "w": w, "ratio": w / np.where(x, x, 1)}


MODELS = [model(Z, q) for Z in matrices() for q in ORDERS]


@pytest.mark.parametrize("fact", [*AXIOMS, *STEPS], ids=lambda fact: fact.head)
def test_it_is_true_of_actual_matrices(fact):
    generator = np.random.default_rng(1)
    claim, premises = as_test(fact.claim), [as_test(premise) for premise in fact.premises]
    indices = fact.head.partition("(")[2].strip(")").replace(",", " ").split()
    instances = 0
    for symbols in (symbols for symbols in MODELS if includes(fact.orders, symbols["q"])):
        every = range(symbols["n"])
        for values in placeholder_values(fact, symbols["n"], generator):
            names = symbols | values
            if all(premise(names | {"m": m}) for premise in premises for m in every):
                for at in itertools.product(every, repeat=len(indices)):
                    assert claim(names | dict(zip(indices, at, strict=True))), names
                    instances += 1
    assert instances >= 5
