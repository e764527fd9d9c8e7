"""Each primitive's declaration, its two implementations and NumPy, against one another.

A new function of each entry is covered as soon as it is declared. Any other needs a line in CALLS.
"""

import itertools
import math
import random
from fractions import Fraction
from types import SimpleNamespace

import jax
import numpy as np
import pytest
from flint import arb

from conjsearch.floats.graphs import INVARIANTS
from conjsearch.floats.lowering import Values
from conjsearch.floats.undefined import can_lack_value, has_value
from proofs_check.errors import BadInput
from proofs_check.exact import Exact, precision
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.values import Value
from proofs_check.exact.work import Undefined, Work
from proofs_check.graph import Hypothesis, Op, ancestors
from proofs_check.language import Statement
from proofs_check.language.builder import Builder
from proofs_check.language.limits import StepAllowance
from proofs_check.ops import ELEMENTARY, Primitive, Trait

pytestmark = pytest.mark.usefixtures("float64")

F = Fraction
STEP = F(1, 10**12)
FLAGS = ("real", "nonnegative", "hermitian", "psd", "unit_diagonal")
# The facts of each kind of 3 x 3 argument. Those of the second group lie on an edge.
SMOOTH = {
    "complex": {},
    "real": {"real": True},
    "positive": {"nonnegative": True},
    "hermitian": {"hermitian": True},
    "definite": {"psd": True},
}
EDGES = {
    "similarity": {"nonnegative": True, "psd": True, "unit_diagonal": True},
    "singular": {"psd": True, "rank": 1},
    "zeros": {"nonnegative": True, "psd": True, "rank": 2},
}
SCALARS = [2, 0, -1, F(1, 2)]
# The arguments, then attrs, then the shape if no rule gives it. X and Y are matrices of one kind,
# v is X's first row, w holds weights, and t is each of the scalars.
CALLS = {
    **dict.fromkeys((*ELEMENTARY, Op.XLOGX, Op.NEGATIVE, Op.REAL, Op.IMAG, Op.CONJ), ("X",)),
    **dict.fromkeys((Op.DET, Op.PER, Op.INV, Op.EXPM, Op.LOGM, Op.EIG), ("X",)),
    **dict.fromkeys((Op.SINGULAR_VALUES, Op.SPECTRAL_RADIUS, Op.MATRIX_RANK), ("X",)),
    **dict.fromkeys((Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE), ("XY",)),
    **dict.fromkeys((Op.MATMUL, Op.TRACE_LOG), ("XY",)),
    **dict.fromkeys((Op.POWER, Op.POWM), ("Xt",)),
    **dict.fromkeys((Op.SUM, Op.PROD, Op.MIN, Op.MAX), ("X", ((1,),))),
    **dict.fromkeys((Op.CUMSUM, Op.CUMPROD, Op.SORT), ("X", (0,))),
    **dict.fromkeys((Op.PI, Op.IMAGINARY_UNIT), ("",)),
    Op.EYE: ("", (), (3, 3)),
    Op.TABLE: ("", (2, F(-1, 3), 0, 10**30), (2, 2)),
    Op.PARAMETER: ("t", ("q",), ()),
    Op.RESHAPE: ("X", (), (9, 1)),
    Op.BROADCAST: ("X", (), (2, 3, 3)),
    Op.TRANSPOSE: ("X", (1, 0), (3, 3)),
    Op.TAKE: ("X", (8, 6, 2, 0), (2, 2)),
    Op.STACK: ("XY", (), (2, 3, 3)),
    Op.CONCATENATE: ("XY", (1,), (3, 6)),
    Op.ARGUMENT: ("v", ("f",)),
    Op.CONVOLVE: ("vw",),
    Op.WEIGHTED_EIG: ("Xw",),
    Op.POWER_MEAN: ("vwt",),
    Op.REQUIRE: ("X", (Hypothesis.HERMITIAN,)),
}


def draw(rng, kind):
    """The two parts of a matrix, with entries small enough for a function on an interval."""
    a, b = np.reshape([F(k, 200) for k in rng.sample(range(-99, 99, 2), 18)], (2, 3, 3))
    if kind == "singular":
        a, b = a[:, :1], b[:, :1]
    if kind in ("definite", "singular"):
        return a @ a.T + b @ b.T, b @ a.T - a @ b.T
    if kind == "hermitian":
        return a + a.T, b - b.T
    if kind == "similarity":
        a = np.where(np.eye(3), 1, abs(a + a.T) / 2)
    if kind == "zeros":
        a = np.diag(rng.sample([0, F(1, 2), F(1, 3)], 3))
    return abs(a) if kind == "positive" else a, b * (kind == "complex")


def build(op, facts, t, shape=(3, 3)):
    """The primitive's node, and whether a program would check it though nothing used it."""
    g, (letters, attrs, given) = Builder(StepAllowance()), (*CALLS[op], (), None)[:3]
    known = {n: g.learn(g.make(Op.VARIABLE, (), shape, (n,)), **facts) for n in "XY"}
    known |= {"t": g.node(t), "w": g.node((F(1, 2), F(1, 3), F(1, 6)))}
    if "v" in letters:
        known["v"] = g.make(Op.TAKE, (known["X"],), (3,), (0, 1, 2))
    args = tuple(known[letter] for letter in letters)
    node = (
        g.apply(op, *args, attrs=attrs) if op.declaration.shape else g.make(op, args, given, attrs)
    )
    return node, node in g.partial


def exactly(node, point):
    """The two parts of the value, in balls, or None where there is provably none."""
    values = {name: Value.of(Exact(*parts)) for name, parts in point.items()}
    with precision(256):
        try:
            evaluation = Evaluation(Work(256), ancestors([node]), values)
        except Undefined:
            return None
    assert not evaluation.unproved
    return evaluation.values[node]


def floats(re, im):
    re, im = (np.vectorize(lambda x: float(arb(x) if hasattr(x, "p") else x))(p) for p in (re, im))
    return re + 1j * im if im.any() else re


def compare_with_jax(node, point, direction, t=0):
    """Floats have a value just where exact arithmetic does, and the same value and slope."""

    def run(variables):
        inputs = jax.tree.map(jax.numpy.asarray, (variables, {"q": float(t)}))
        return Values(ancestors([node]), *inputs)

    start, value = {name: floats(*parts) for name, parts in point.items()}, exactly(node, point)
    values = run(start)
    if value is None:
        assert can_lack_value(node)
        # Rounding can hide that a matrix is singular, and no statement takes a mean with a 0 in it.
        is_hidden = node.op is Op.POWER_MEAN or (node.op is Op.INV and np.all(start["X"]))
        assert is_hidden or not has_value(node, values)
        return None
    assert all(premise.met for premise in values.premises)
    expected = floats(value.re, value.imag)
    np.testing.assert_allclose(values[node], expected, rtol=1e-7, atol=1e-7)
    if direction:
        moved = {n: np.add(point[n], np.multiply(STEP, direction[n])) for n in point}
        with precision(256):
            change = exactly(node, moved) - value
        tangent = {name: floats(*parts) for name, parts in direction.items()}
        _, slope = jax.jvp(lambda variables: run(variables)[node], (start,), (tangent,))
        wanted = floats(change.re, change.imag) / float(STEP)
        np.testing.assert_allclose(slope, wanted, rtol=1e-5, atol=1e-6)
    return expected


# Variables and constants are the arguments of all the others. EACH is tested with large sums, and
# the invariants of graphs against NetworkX.
ELSEWHERE = (Op.VARIABLE, Op.CONSTANT, Op.EACH, *INVARIANTS)
ELSEWHERE += (Op.EIGVALS, Op.FUNM, Op.NUMERICAL_RADIUS)  # against mpmath
ELSEWHERE += (Op.ESTIMATE, Op.OPTIMUM)  # against brute force


@pytest.mark.parametrize("op", [op for op in Op if op not in ELSEWHERE], ids=str)
def test_primitive(oracle, op):
    rng, compared, undefined = random.Random(1), 0, 0
    scalars = SCALARS if "t" in CALLS[op][0] else [0]
    for (kind, facts), t in itertools.product((SMOOTH | EDGES).items(), scalars):
        node, is_checked = build(op, facts, t)
        point, direction = ({name: draw(rng, kind) for name in "XY"} for _ in range(2))
        is_complex_root = op is Op.POWER and t % 1 and not node.args[0].facts.real  # never built
        if is_complex_root or any(exactly(arg, point) is None for arg in node.args):
            continue
        value = compare_with_jax(node, point, kind in SMOOTH and direction, t)
        if value is None:
            assert is_checked, f"it has no value on {kind} matrices, and does not say so"
            undefined += 1
            continue
        for flag in FLAGS:
            assert not getattr(node.facts, flag) or oracle.holds(flag, value), (kind, flag)
        if node.facts.rank is not None:
            assert np.all(np.linalg.matrix_rank(value, tol=1e-9) <= node.facts.rank), kind
        if op.has(Trait.COMMUTES) and CALLS[op][0] in ("X", "Xt"):
            x = floats(*point["X"])
            np.testing.assert_allclose(x @ value, value @ x, atol=1e-7)
        try:
            start = {name: floats(*parts) for name, parts in point.items()}
            truth = oracle.evaluate(SimpleNamespace(nodes=ancestors([node])), start)[node]
        except oracle.Undefined:  # it keeps away from edges
            continue
        np.testing.assert_allclose(value, truth, rtol=1e-7, atol=1e-7)
        compared += 1
    if op not in ELEMENTARY:  # whose intervals are tried below
        assert compared
        assert bool(undefined) == (op.declaration.undefined is not None)


@pytest.mark.parametrize("op", ELEMENTARY, ids=str)
def test_function_of_each_entry(op):
    function, (node, is_checked) = ELEMENTARY[op], build(op, {"real": True}, 0, shape=())
    low, high = function.interval or (-math.inf, math.inf)
    ends = [F(end) for end in (low, high) if math.isfinite(end)]
    near = [end + shift for end in ends for shift in (F(-1, 64), 0, F(1, 64))]
    for x in {F(k, 2) for k in range(-7, 8)} | set(near):
        is_inside = low < x < high or (function.includes_ends and x in ends)
        is_inside &= not (op is Op.GAMMA and x <= 0 and x % 1 == 0)
        is_smooth = x != 0 and x not in ends and not (op is Op.CEIL and x % 1 == 0)
        value = compare_with_jax(node, {"X": (x, 0)}, is_smooth and {"X": (1, 0)})
        assert (value is not None) == is_inside, x
        # A grid's values and a condition are worked out apart from the graph.
        mapping = {"claim": "t * q >= 0", "variables": {"t": "real()"}, "grid": {"q": f"{op}({x})"}}
        if not is_inside:
            assert is_checked
            with pytest.raises(BadInput, match="undefined"):
                Statement(mapping).cells  # noqa: B018
            continue
        assert value == pytest.approx(function.in_floats(float(x)), abs=1e-12)
        statement = Statement(mapping | {"where": f"{float(value) - 0.01} < q < {value + 0.01}"})
        assert statement.cells[0].numbers["q"] == pytest.approx(value, abs=1e-12)
        if function.parity:
            assert function.in_floats(float(-x)) == pytest.approx(function.parity * value)
    if function.rational_at:
        x, image = function.rational_at
        assert exactly(node, {"X": (x, 0)}).re.item() == image


def test_a_primitive_must_say_where_it_is_undefined():
    with pytest.raises(TypeError, match="undefined"):
        Primitive("x", None)
    for op, function in ELEMENTARY.items():
        if function.interval:
            assert op.declaration.undefined
            assert op.declaration.needs == (Hypothesis.REAL,)
