"""Claims on which floats and exact arithmetic part ways: poles, ranks and hidden equations."""

from types import SimpleNamespace

import jax
import numpy as np
import pytest
import scipy.linalg  # noqa: F401  (so that its BLAS is among those listed)
from threadpoolctl import threadpool_info, threadpool_limits

import conjsearch as cs
from conjsearch.advice.refusals import refuse_ambiguous
from conjsearch.chunks import Chunk
from conjsearch.floats.discrete import DiscreteValues
from conjsearch.floats.equations import followed
from conjsearch.floats.lowering import Values
from conjsearch.floats.structure import reachable
from conjsearch.outcomes import Status
from conjsearch.runner.hardware import Hardware
from conjsearch.runner.worker_pool import WorkerPool
from conjsearch.search.groups import Search
from conjsearch.search.restoration import Fit, Pattern, _footing
from conjsearch.search.searcher import Searcher
from conjsearch.search.settings import Settings
from conjsearch.tasks.hunt.poles import discount_poles
from conjsearch.witness.examination import Examiner
from proofs_check.errors import BadInput

VARIABLES = {"x,y": "real()", "A": "matrix(2, 2)"}
SINGULAR = np.outer([0.1, 0.7], [0.3, 1.1])


def statement(claim, assume=None, variables=VARIABLES):
    return cs.Conjecture(claim, variables, assume=assume).statement


def program(*parts):
    space = statement(*parts)
    return space.program(space.cells[0])


def examined(space, **point):
    floats = {name: np.array(value) for name, value in point.items()}
    return Examiner(space, space.cells[0], lambda: False).examine(floats).status


def test_a_claim_with_no_value_on_its_equation_is_refused():
    with pytest.raises(BadInput, match=r"`1/\(x-y\)` has no value"):
        cs.hunt("1/(x-y) <= 3", variables={"x,y": "real()"}, assume="x == y", starts=32, workers=1)


@pytest.mark.parametrize(
    ("side", "is_tested"),
    [
        *((side, False) for side in ("(x^2 - y^2) / (x - y)", "log(x - y)", "(x - y)^-2")),
        *((side, False) for side in ("tr(inv(A))", "1 / det(A)", "1 / (sin(x)^2 + cos(x)^2 - 1)")),
        *((side, True) for side in ("x / y", "sqrt(x - y)", "1 / (x - y + 1e-9)", "1e-300 / x")),
        ("tr(inv(A + eye(2)))", True),
    ],
)
def test_a_value_that_is_owed_to_rounding_tests_nothing(side, is_tested):
    point = {"x": np.array(0.1 + 0.2), "y": np.array(0.3), "A": SINGULAR}
    passed = np.array([Status.NO_VIOLATION.code])
    rows = SimpleNamespace(cell=np.zeros(1, int), status=passed, gap=np.ones(1))
    shortlists = {0: SimpleNamespace(typical=[])}
    landing = SimpleNamespace(rows=rows, shortlists=shortlists, points=lambda _: [point])
    discount_poles(statement(f"{side} <= 3"), landing, [0])
    assert (rows.status[0] != Status.FAILED.code) == np.isfinite(rows.gap[0]) == is_tested


def test_a_singular_matrix_of_integers_has_no_inverse(float64):
    region = program("tr(inv(M)) <= 1", None, {"M": "integer(0, 9, 3, 3)"})
    singular = np.arange(1.0, 10).reshape(3, 3) * [[3], [7], [1]]
    for matrix, has_value in ((singular, False), (singular + np.eye(3), True)):
        assert (
            np.isfinite(DiscreteValues(region, {"M": matrix}, {})[region.claim.smaller])
            == has_value
        )


@pytest.mark.parametrize(
    ("assume", "count"),
    [("frobenius(A - A.T) <= 0", 1), ("x > 1 or 0 >= (x - y)^2", 1), ("x - y <= 0", 0)],
)
def test_what_is_never_negative_and_at_most_0_is_followed(assume, count):
    assert len(followed(program("x <= 1", assume))) == count


@pytest.mark.parametrize(
    ("claim", "assume", "misses"),
    [
        ("rank(A) == 2", None, [0, 0, 1]),
        ("rank(A) > 0.5", None, [0, 1, 2]),
        ("x <= 1", "rank(A) <= 1.5", [0, 0, 1]),
        ("x <= 1", "1 > rank(A)", [0, 1, 2]),
    ],
)
def test_a_rank_that_must_be_low_is_followed(claim, assume, misses, float64):
    [equation] = followed(program(claim, assume))
    nodes = reachable([equation.smaller])
    matrices = (np.diag(np.arange(2) < rank) * 1.0 for rank in range(3))
    assert [Values(nodes, {"A": a}, {})[equation.smaller] for a in matrices] == misses


def test_a_rank_is_lowered_to_refute_a_claim():
    result = cs.hunt("rank(A - eye(2)) == 2", variables={"A": "pd(2)"}, starts=64, workers=1)
    assert result.verdict == "refuted"


def test_a_steep_slope_excuses_no_gross_miss(float64):
    pattern = Pattern(np.zeros(1, int), np.ones(1, bool), np.ones(1, bool))
    is_on = jax.jit(lambda fit: _footing(fit, pattern, np.ones((1, 1), bool), 1.0).met[0])
    for miss, is_met in ((0.4, False), (1e-9, True)):
        fit = Fit(np.ones(1), np.array([miss]), np.array([2.4]), np.array([[1e16]]))
        assert is_on(fit) == is_met


def test_huge_entries_make_no_false_root():
    near = [
        [-572289903461.441, -572289899346.2864, 5.828893453548408e23],
        [-583246987281.2108, -583246991396.3665, 5.940493707557415e23],
        [-1.1345242429283153, -1.1345242429283153, 1155536890743.6643],
    ]
    space = statement("Tr(A) >= 0", "A @ A == A", {"A": "matrix(3, 3)"})
    assert examined(space, A=near) is not Status.UNCONFIRMED


def test_a_long_vector_is_solved_for_in_its_largest_entries():
    space = statement("max(x) <= 0.9", ["sum(x) == 0", "x @ x == 3"], {"x": "vector(70)"})
    assert examined(space, x=[0.0] * 68 + [1.5**0.5, -(1.5**0.5)]) is Status.CERTIFIED


@pytest.mark.parametrize(
    ("assume", "is_refuted"), [("(x^2 - 2)^2 <= 0", True), ("(x^2 - 2)^2 < 0", False)]
)
def test_a_box_proves_that_a_square_is_at_most_0(assume, is_refuted):
    space = statement("x <= 1", assume, {"x": "real()"})
    assert (examined(space, x=2**0.5) is Status.CERTIFIED) == is_refuted


def test_a_start_from_a_point_stays_on_its_part_of_an_or():
    claim = cs.Conjecture("y^2 + 1 >= 0", {"x,y": "real()"}, assume="x == 1 or x == 5 or x == 9")
    searcher = Searcher(Search(claim.problem, Settings()))
    for x in (5.0, 9.0):
        chunk = Chunk(0, (0,), range(1), origins=({"x": np.array(x), "y": np.array(1.0)},))
        with searcher.run(chunk, lambda: False) as landing:
            assert landing.best_points([0])[0].point["x"] == pytest.approx(x)


def test_blas_has_one_thread_while_any_pool_is_open(monkeypatch):
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    with threadpool_limits(2, "blas"):
        before, (first, second) = threads(), (WorkerPool(Hardware(workers=1)) for _ in range(2))
        first.__enter__()
        with second:
            first.__exit__()
            assert threads() <= {1}
        assert threads() == before


def test_weights_are_refused_as_a_simple_graph_before_any_search():
    weights = {"A": "adjacency(4)"}
    with pytest.raises(BadInput, match="`clique_number` needs a simple graph"):
        refuse_ambiguous(statement("clique_number(A) <= 2", None, weights))
    refuse_ambiguous(statement("clique_number(sign(A)) <= 2", None, weights))
    refuse_ambiguous(statement("clique_number(A) <= 2", "A * A == A", weights))


def test_a_claim_of_enumerated_inner_variables_needs_no_other():
    claim = cs.Conjecture("supremum(sum(s), s=signs(n)) >= 4", {}).with_settings({"n": 3})
    assert examined(claim.statement, unused=0.0) is Status.CERTIFIED


def test_powers_and_quotients_of_an_index_are_not_written_out():
    region = program("sum(x / k^2 + (1 / k) * y for k in range(1, 5000)) <= 1")
    assert region.steps < 50_000


@pytest.mark.parametrize(
    ("claim", "advice"),
    [
        ("H(XY) >= 0", "`X, Y`"),
        ("n % 2 == 0", "`a - b * floor(a / b)`"),
        ("n! >= 1", "`gamma(n + 1)`"),
        ("factorial(n) >= 1", "`gamma(n + 1)`"),
        ("sum(range(n)) >= 1", "a parameter"),
        ("sum(joint(X) > 0) >= 1", "sign(x - c)"),
    ],
)
def test_advice_on_integers_and_random_variables(claim, advice):
    with pytest.raises(BadInput) as error:
        program(claim, None, {"X,Y": "random(2)", "n": "integer(1, 9)"})
    assert advice in str(error.value)
