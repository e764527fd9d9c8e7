"""Inner optima in floats, and the verdicts of hunts that need a bound on one."""

import itertools

import jax
import numpy as np
import pytest

import conjsearch as cs
from conjsearch.floats.lowering import Values
from conjsearch.floats.structure import live_nodes, structure
from conjsearch.report.mathml import Typesetter
from conjsearch.search.inner_points import locate
from proofs_check.errors import BadInput
from proofs_check.language import Statement

SIGNS = np.array([*itertools.product((-1, 1), repeat=10)])


def larger_side(claim, A):
    """Its value and gradient in floats, at a matrix A."""
    statement = Statement({"claim": claim, "variables": {"A": f"matrix{A.shape}"}})
    program = statement.program(statement.cells[0])
    nodes, blank = live_nodes(program), {x: np.ones(d.shape) for x, d in program.domains.items()}

    def side(A):
        variables = locate(nodes, blank | {"A": A}, {}).variables
        return Values(nodes, variables, {})[program.claim.larger]

    with jax.enable_x64(True):
        lowered = jax.jit(jax.value_and_grad(side)).lower(A)
        return jax.device_get(lowered.compile({"xla_backend_optimization_level": 0})(A))


def test_enumeration_gives_the_best_value_and_its_gradient():
    A = np.random.default_rng(0).normal(size=(10, 10))
    # The first is quadratic, and the second has no value at half of its points.
    claim = "0 == supremum(s @ A @ s + s[0], s=signs(10)) + infimum(sqrt(A[0] @ s), s=signs(10))"
    value, gradient = larger_side(claim, A)
    s = max(SIGNS, key=lambda s: s @ A @ s + s[0])
    t = min((t for t in SIGNS if A[0] @ t >= 0), key=lambda t: A[0] @ t)
    assert value == pytest.approx(s @ A @ s + s[0] + np.sqrt(A[0] @ t))
    expected = np.outer(s, s) + np.outer(np.eye(10)[0], t) / (2 * np.sqrt(A[0] @ t))
    assert gradient == pytest.approx(expected)


def test_a_descent_gives_the_top_eigenvalue_and_its_gradient():
    A = np.random.default_rng(1).normal(size=(4, 4))
    value, gradient = larger_side("supremum(x @ A @ x, x=sphere(4)) >= 0", A)
    values, vectors = np.linalg.eigh((A + A.T) / 2)
    assert value == pytest.approx(values[-1], rel=1e-12)
    assert gradient == pytest.approx(np.outer(vectors[:, -1], vectors[:, -1]), abs=1e-6)


def test_cells_share_code_only_if_their_optima_agree():
    def codes(optimum):
        keys = {"variables": {"a": "real()"}, "grid": {"n": [2, 3]}}
        statement = Statement({"claim": f"{optimum} >= 1", **keys})
        return {structure(statement.program(cell)) for cell in statement.cells}

    assert len(codes("supremum(a * n * k, k=binary())")) == 1
    assert codes("supremum(a * k, k=binary())") == codes("supremum(a * k, k=binary())")
    assert len(codes("supremum(a * k, k=integer(0, n))")) == 2
    bodies = "a * k", "a + k", "a * k * k"
    assert len(set().union(*(codes(f"supremum({x}, k=signs())") for x in bodies))) == 3


def test_a_proved_bound_refutes_only_the_false_claim(tmp_path):
    claim = "supremum(x @ A @ x, x=sphere(2)) >= eig(A)[0] + c * frobenius(A)"
    conjecture = cs.Conjecture(claim, {"A": "symmetric(2)"}, {"c": [0, 0.001]})
    result = cs.hunt(conjecture, workers=1, starts=16, all=True, out=tmp_path)
    assert [*map(str, cs.read_run(tmp_path).cell_verdicts)] == ["not-found", "refuted"]
    assert "is proved to be at most" in str(result) and {*result.witness} == {"A", "x"}


def test_a_bound_beyond_the_provers_leaves_it_unconfirmed(tmp_path):
    conjecture = cs.Conjecture("supremum(gamma(x), x=box(1, 2)) >= 2", {})
    result = cs.hunt(conjecture, workers=1, starts=4, out=tmp_path)
    assert str(result.verdict) == "unconfirmed"
    assert "needs an upper bound on `supremum(" in " ".join(str(result).split())


def test_an_inner_point_is_part_of_the_witness(tmp_path):
    conjecture = cs.Conjecture("supremum(x * (1 - x) ** 2, x=box(0, 1)) <= 1 / 7", {})
    x = cs.hunt(conjecture, workers=1, starts=16, out=tmp_path).witness["x"]
    assert 0 <= x <= 1 and x * (1 - x) ** 2 > 1 / 7


def test_the_range_is_typeset_beneath():
    claim = "infimum(a * x + y, x=box(0, 1), y=signs()) <= 1"
    statement = Statement({"claim": claim, "variables": {"a": "real()"}})
    markup = Typesetter(statement).formula(statement.outline.claims[0])
    under = markup.partition("<munder>")[2].partition("</munder>")[0]
    assert ">inf<" in under and under.count("∈") == 2 and "box(0, 1)" in under


@pytest.mark.parametrize("name", ["sup", "inf", "max"])
def test_other_spellings_get_advice(name):
    with pytest.raises(BadInput, match="declare an inner variable"):
        cs.Conjecture(f"{name}(a * x, x=box(0, 1)) <= 1", {"a": "real()"}).describe()
