"""Gaps of `==`, `!=`, `and` and `or`, and the forms in which equations are followed."""

import itertools

import jax
import numpy as np
import pytest

from conjsearch import Conjecture
from conjsearch.floats.cancellation import term_sizes
from conjsearch.floats.equations import followed, is_flat
from conjsearch.floats.lowering import Values
from conjsearch.floats.structure import live_nodes, reachable, structure
from conjsearch.search.assessment import assess
from proofs_check.language.zeros import zeros

CONDITIONS = [
    "x == 2*y",
    "x != y + 1",
    "x < y or y == z and z != 0",
    "(x <= y or x != z) and (y > 0 or x + y == z)",
]


def program_of(claim, variables=None, assume=()):
    statement = Conjecture(claim, variables or {"x,y,z": "real()"}, assume=assume).statement
    return statement.program(statement.cells[0])


def test_conditions_are_judged_as_python_judges_them(float64):
    pairs = list(zip(CONDITIONS, CONDITIONS[1:] + CONDITIONS[:1], strict=True))
    problems = [Conjecture(c, {"x,y,z": "real()"}, assume=a).problem for c, a in pairs]
    points = [dict(zip("xyz", p, strict=True)) for p in itertools.product(range(-2, 3), repeat=3)]

    def assess_all(point):
        cells = [(problem, problem.space.cells[0]) for problem in problems]
        return [assess(p, c, Values(live_nodes(p.space.region(c)), point, {})) for p, c in cells]

    columns = {name: np.array([point[name] for point in points], float) for name in "xyz"}
    results = jax.device_get(jax.jit(jax.vmap(assess_all))(columns))
    for (claim, assumption), seen in zip(pairs, results, strict=True):
        assert seen.violated.tolist() == [not eval(claim, {}, point) for point in points]
        assert seen.feasible.tolist() == [eval(assumption, {}, point) for point in points]
        assert (seen.gap[seen.violated] <= 0).all() and (seen.gap[~seen.violated] >= 0).all()
        assert not seen.miss[seen.feasible].any()
    assert results[0].gap.tolist() == [-abs(point["x"] - 2 * point["y"]) for point in points]


def test_junctions_of_the_same_comparisons_do_not_share_code():
    claims = ["x < y or y < z or z < x", "x < y and y < z and z < x", "x < y or y < z and z < x"]
    claims += ["(x < y or y < z) and z < x", "x < y or y < z or z != x"]
    assert len({structure(program_of(claim)) for claim in claims}) == len(claims)


@pytest.mark.parametrize(
    ("assume", "shapes", "flat"),
    [
        (["frobenius(A - B) == 0"], [(2, 2)], False),
        (["0 == 3*(A[0,1] - 1)^2 + abs(B[1,1] - 2)"], [(), ()], False),
        (["tr(A @ B) == 0"], [()], True),
        (["A[0,0] == 0"], [()], False),
        (["tr(A) <= 1", "tr(A) >= 1"], [()], False),
        (["tr(A) <= 1", "tr(A) > 1"], [], False),
    ],
)
def test_an_equation_is_followed_in_a_form_that_has_slopes(assume, shapes, flat):
    equations = followed(program_of("tr(A) >= 0", {"A,B": "psd(2)"}, assume))
    nodes = [zero for equation in equations for zero in zeros(equation)]
    assert [node.shape for node in nodes] == shapes
    assert any(map(is_flat, nodes)) == flat


def test_what_cancels_is_measured_through_sums_and_products(float64):
    [equation] = followed(program_of("x <= 0", assume="(x - y) * z + (y - x) * (z + 1) == 0"))
    sizes = term_sizes(*zeros(equation))
    values = Values(reachable([sizes]), jax.device_put({"x": 5.0, "y": 3.0, "z": -7.0}), {})
    assert values[sizes] == 8 * 7 + (8 * 6 + 2 * 8)
