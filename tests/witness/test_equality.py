"""Equality refutes a strict claim, and a descent only comes near it."""

import numpy as np
import pytest

REALS = {"x,y": "real()"}
SINGULAR = np.random.default_rng(0).normal(size=(3, 2))
OTHER = np.random.default_rng(1).normal(size=(2, 3))
U = np.array([0.37, -1.21, 0.83])

CASES = [
    ("(x - 17) ** 2 + (y + 5) ** 2 > 0", REALS, {"x": 17, "y": -5}),
    ("(x - 1/7) ** 2 + (y - 22/13) ** 2 > 0", REALS, {"x": 1 / 7, "y": 22 / 13}),
    ("abs(x - 123.45) + abs(y) > 0", REALS, {"x": 123.45, "y": 0}),
    ("(x - y) ** 2 > 0", {"x,y": "box(0.731, 0.739)"}, {"x": 0.7345, "y": 0.7345}),
    ("(x + y) ** 2 > 0", REALS, {"x": 0.4999, "y": -0.4999}),
    ("(x * y - 7) ** 2 > 0", REALS, {"x": 2.37, "y": 7 / 2.37}),
    ("abs(13 * x - 7 * y - 0.377) > 0", REALS, {"x": 0.61, "y": (13 * 0.61 - 0.377) / 7}),
    ("(x + y) / 2 > sqrt(x * y)", {"x,y": "positive()"}, {"x": 2.718, "y": 2.718}),
    ("entropy(p) > 0", {"p": "simplex(3)"}, {"p": [1, 0, 0]}),
    ("sum(p ** 2) > 1/3", {"p": "simplex(3)"}, {"p": [1 / 3] * 3}),
    ("sum(p ** 2) > 1/37", {"p": "simplex(37)"}, {"p": [1 / 37] * 37}),
    ("tr(R @ R) > 1/3", {"R": "density(3, complex=True)"}, {"R": np.eye(3) / 3}),
    ("tr(R @ R) < 1", {"R": "density(3)"}, {"R": np.outer(U, U) / (U @ U)}),
    ("det(A) > 0", {"A": "psd(3)"}, {"A": SINGULAR @ SINGULAR.T}),
    ("det(A) ** 2 > 0", {"A": "matrix(3, 3)"}, {"A": SINGULAR @ OTHER}),
    ("abs(det(A)) > 0", {"A": "symmetric(3)"}, {"A": SINGULAR * [1, -1] @ SINGULAR.T}),
    ("abs(det(A)) > 0", {"A": "box(1, 9, 3, 3)"}, {"A": (1 + abs(SINGULAR)) @ (1 + abs(OTHER))}),
    ("sum((A - 2) ** 2) > 0", {"A": "psd(3, rank=1)"}, {"A": np.full((3, 3), 2)}),
    ("per(A) > 2/9", {"A": "doubly_stochastic(3)"}, {"A": np.full((3, 3), 1 / 3)}),
    ("tr(Q) < 3", {"Q": "orthogonal(3)"}, {"Q": np.eye(3)}),
    ("(x @ y) ** 2 < (x @ x) * (y @ y)", {"x,y": "vector(3)"}, {"x": U, "y": 2.3 * U}),
    ("sum((x - y) ** 2) > 0", {"x,y": "vector(300)"}, dict.fromkeys("xy", np.linspace(1, 9, 300))),
]


@pytest.mark.parametrize("distance", [1e-3, 1e-5, 1e-9])
@pytest.mark.parametrize(("claim", "variables", "centre"), CASES, ids=[c[0] for c in CASES])
def test_a_point_near_equality_is_certified(run, certified, claim, variables, centre, distance):
    rng, point = np.random.default_rng(0), {}
    for name, value in centre.items():
        value = np.asarray(value, float)
        noise = rng.uniform(-distance, distance, value.shape)
        if value.ndim == 2 and np.allclose(value, value.T) and name != "Q":
            noise = noise @ noise.T / distance / len(value)
        point[name] = np.where(value == 0, abs(noise), value + noise)
    certified(run(claim, variables, point, simplify=False))


def test_a_true_strict_claim_is_rejected(run):
    point = {"x": np.array(17.0001), "y": np.array(-5.0)}
    assert run("(x - 17) ** 2 + (y + 5) ** 2 + 1e-30 > 0", REALS, point).statuses == ("rejected",)
