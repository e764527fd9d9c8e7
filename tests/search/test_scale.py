"""Scale-free claims: which variables may be scaled, and that the search then fixes their scale."""

from fractions import Fraction

import numpy as np
import pytest

import conjsearch as cs
from conjsearch.sets.base import set_of
from experiments.random_statements import random_pair
from proofs_check.exact import Exact, decide

MATRICES, NUMBERS = {"A,B": "pd(3)"}, {"a,b,c,d": "positive()", "t": "box(0, 1)"}
CASES = [
    ("tr(A @ B) <= tr(A) * tr(B)", MATRICES, [], "A B"),
    ("tr(A @ B) <= tr(A) * tr(B)", MATRICES, ["A[0, 0] <= B[0, 0]"], "AB"),
    ("tr(A @ B) <= tr(A) * tr(B)", MATRICES, ["tr(A) == 1"], "B"),
    ("tr(A @ B) >= 0", MATRICES, ["A @ B == B @ A"], "A B"),
    ("det(A) + det(B) <= det(A + B)", MATRICES, [], "AB"),
    ("det(A) ** (1/3) * tr(B) <= tr(A @ B)", MATRICES, [], "A B"),
    ("det(A) ** (1/2) * tr(B) <= tr(A @ B)", MATRICES, [], "B"),
    ("tr(inv(A)) * tr(B) >= 9", MATRICES, [], "AB"),
    ("tr(gmean(A, B)) <= sqrt(tr(A) * tr(B))", MATRICES, [], "A B"),
    ("cumprod(singular_values(A @ B)) <= cumprod(eig(A) * eig(B))", MATRICES, [], "A B"),
    ("cumprod(eig(A))[1] <= cumprod(eig(B))[2]", MATRICES, [], ""),
    ("log(det(A)) + log(det(B)) <= 2 * log(det((A + B) / 2))", MATRICES, [], "AB"),
    ("sum(log(eig(A))) <= 3 * log(tr(A)) + rank(B)", MATRICES, [], "A B"),
    ("tr(expm(A)) >= tr(A) * tr(B)", MATRICES, [], ""),
    ("tr(A + eye(3)) >= tr(B)", MATRICES, [], ""),
    ("a * c + b * d <= (a + b) * (c + d)", NUMBERS, [], "ab cd"),
    ("a**t * b ** (1 - t) <= t * a + (1 - t) * b", NUMBERS, ["c <= d + 1"], "ab"),
    ("a**t * b**t <= a + b", NUMBERS, ["c <= d + 1"], ""),
    ("a ** (1 + 1e-30) <= b", NUMBERS, ["c <= d + 1"], ""),
    ("log(a) >= 0 or log(b) * log(c) >= log(d)", NUMBERS, [], ""),
    ("max(a, 0) <= b and max(c, 1) <= d", NUMBERS, [], "ab"),
    ("a * b * d >= 0 or sqrt(c - 1) >= 0", NUMBERS, [], "a b d"),
    ("tr(A @ B) > 0", MATRICES, [], ""),
    ("tr(A @ B) <= tr(A)", {"A": "psd(2)", "B": "density(2)"}, [], "A"),
]


@pytest.mark.parametrize(("claim", "variables", "assume", "groups"), CASES)
def test_the_groups_that_may_be_scaled(claim, variables, assume, groups):
    problem = cs.Conjecture(claim, variables, assume=assume).problem
    assert " ".join(map("".join, problem.scale_free(problem.space.cells[0]))) == groups


def test_scaling_a_group_keeps_the_checkers_relative_gap():
    rng, tested = np.random.default_rng(0), 0
    for seed in range(300):
        problem = random_pair(seed, 3).claim.problem
        program = problem.space.program(cell := problem.space.cells[0])
        for group in problem.scale_free(cell):
            point = {}
            for name, domain in program.domains.items():
                floats = np.round(set_of(domain).typical(rng, 1, 0) * 2**20)
                parts = [floats.real, floats.imag][: 1 + domain.complex]
                point[name] = [part.astype(int).astype(object) for part in parts]
            before, after = (
                decide(
                    program,
                    {k: Exact(*(p * t ** (k in group) for p in x)) for k, x in point.items()},
                )
                for t in (Fraction(1), Fraction(1, 10**9))
            )
            assert before.verdict == after.verdict
            if "log" not in program.claim.source and before.margin is not None:
                assert before.margin == pytest.approx(after.margin, abs=1e-9)
                tested += 1
    assert tested > 50


def test_cells_that_scale_differently_share_no_code():
    problem = cs.Conjecture("x**p <= x * x", {"x": "positive()"}, {"p": [1.5, 2, 2.5]}).problem
    first, second, third = map(problem.code, problem.space.cells)
    assert first == third != second


def test_a_descent_cannot_shrink_the_gap_of_a_loose_bound():
    """At a mean square of 1, the gap is at least 2, where x and y are proportional."""
    claim = "x @ y * sum(z * z) <= 2 * norm(x) * norm(y) * sum(z * z)"
    variables = {"x,y": "vector(2)", "z": "real(1)"}
    run = cs.hunt(claim, variables=variables, strategy="descent", starts=16, workers=1)
    assert run.total.min_gap == pytest.approx(2, abs=1e-4)
    assert [np.mean(x**2) for x in run.best_points[0].point.values()] == pytest.approx([1] * 3)
    assert "looks sharp" not in str(run)
