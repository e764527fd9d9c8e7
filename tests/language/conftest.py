"""A plain NumPy evaluator of the primitives, and random points of the domains."""

from types import SimpleNamespace

import numpy as np
import pytest
import scipy.linalg
import scipy.special

from conjsearch.costs import member_of
from proofs_check.graph import Op
from proofs_check.language import Statement
from proofs_check.ops import ELEMENTARY


class Undefined(Exception):
    pass


def need(condition):
    if not np.all(condition):
        raise Undefined


def adjoint(a):
    return np.conj(np.swapaxes(a, -1, -2))


def holds(name, a):
    """Whether an array has a property, up to rounding."""
    tolerance = 1e-8 * max(np.abs(a).max(), 1)
    if name == "real":
        return np.abs(np.imag(a)).max() <= tolerance
    if name == "nonnegative":
        return holds("real", a) and np.real(a).min() >= -tolerance
    if name == "positive":
        return holds("real", a) and np.real(a).min() > 0
    if name == "hermitian":
        return a.shape[-1] == a.shape[-2] and np.abs(a - adjoint(a)).max() <= tolerance
    if name == "psd":
        return holds("hermitian", a) and np.linalg.eigvalsh(a).min() >= -tolerance
    assert name == "unit_diagonal"
    return np.abs(np.diagonal(a, axis1=-2, axis2=-1) - 1).max() <= tolerance


def spectrum(a):
    values, vectors = np.linalg.eigh(a)
    return np.where(np.abs(values) < 1e-11 * max(np.abs(values).max(), 1), 0, values), vectors


def matrix_function(f, a):
    values, vectors = spectrum(a)
    return (vectors * f(values)) @ adjoint(vectors)


def permanent(a):
    if len(a) == 1:
        return a[0, 0]
    return sum(a[0, j] * permanent(np.delete(a[1:], j, axis=1)) for j in range(len(a)))


def power(x, t):
    t = np.real(t)
    if np.all(t == np.round(t)):
        need((np.abs(x) > 1e-6) | (t >= 0))
        return np.power(x, t)
    assert holds("real", x)
    return np.power(np.real(x), t)


def power_mean(x, w, t):
    x, w, t = np.real(x), np.real(w), np.real(t)
    x, w = x[w > 0], w[w > 0]
    if np.isinf(t):
        return x.max() if t > 0 else x.min()
    return np.prod(x**w) if t == 0 else (w @ x**t) ** (1 / t)


def funm(a, eigenvalues, images):
    vectors = np.linalg.eigh(a)[1][:, ::-1]
    return (vectors * images) @ adjoint(vectors)


def inverse(a):
    need(np.linalg.svd(a, compute_uv=False)[-1] > 1e-4 * max(np.abs(a).max(), 1))
    return np.linalg.inv(a)


def divide(a, b):
    need((np.abs(b) > 1e-6) | ((a == 0) & (b != 0)))
    return a / b


def log(x):
    need(np.real(x) > 1e-6)
    return np.log(np.real(x))


def require(node, a):
    need(holds(node.attrs[0].value, a))
    return a


def each(node, *args):
    member, count = member_of(node), node.shape[0]
    columns = [x if varies else [x] * count for x, varies in zip(args, node.attrs[2], strict=True)]
    return [compute(member, *row) for row in zip(*columns, strict=True)]


def compute(node, *args):
    return WITH_NODE[node.op](node, *args) if node.op in WITH_NODE else PLAIN[node.op](*args)


WITH_NODE = {
    Op.CONSTANT: lambda node: float(node.value),
    Op.TABLE: lambda node: np.array(node.attrs, float).reshape(node.shape),
    Op.EACH: each,
    Op.EYE: lambda node: np.eye(node.shape[0]),
    Op.RESHAPE: lambda node, a: a.reshape(node.shape),
    Op.BROADCAST: lambda node, a: np.broadcast_to(a, node.shape),
    Op.TRANSPOSE: lambda node, a: a.transpose(node.attrs),
    Op.TAKE: lambda node, a: a.ravel()[list(node.attrs)].reshape(node.shape),
    Op.CONCATENATE: lambda node, *parts: np.concatenate(parts, *node.attrs),
    Op.SUM: lambda node, a: a.sum(*node.attrs),
    Op.PROD: lambda node, a: a.prod(*node.attrs),
    Op.MIN: lambda node, a: a.real.min(*node.attrs),
    Op.MAX: lambda node, a: a.real.max(*node.attrs),
    Op.CUMSUM: lambda node, a: a.cumsum(*node.attrs),
    Op.CUMPROD: lambda node, a: a.cumprod(*node.attrs),
    Op.SORT: lambda node, a: np.sort(a.real, *node.attrs),
    Op.REQUIRE: require,
}


def by_declaration(function):
    def apply(x):
        low, high = function.interval or (-np.inf, np.inf)
        need(np.isreal(x) & (low < x.real) & (x.real < high))
        return np.vectorize(function.in_floats)(x.real)

    return apply


PLAIN = {
    **{op: by_declaration(function) for op, function in ELEMENTARY.items()},
    # Primitives are named as in NumPy wherever it has them.
    **{op: getattr(np, str(op)) for op in Op if hasattr(np, str(op))},
    Op.PARAMETER: lambda a: a,
    Op.PI: lambda: np.pi,
    Op.IMAGINARY_UNIT: lambda: 1j,
    Op.STACK: lambda *parts: np.stack(parts),
    Op.DIVIDE: divide,
    Op.POWER: power,
    Op.LOG: log,
    Op.XLOGX: lambda x: x.real * np.log(np.where(x.real > 0, x.real, 1)),
    Op.DET: np.linalg.det,
    Op.PER: permanent,
    Op.INV: inverse,
    Op.EIG: lambda a: spectrum(a)[0][::-1],
    Op.WEIGHTED_EIG: lambda z, p: spectrum(z * np.sqrt(np.outer(p, p)))[0][::-1],
    Op.SINGULAR_VALUES: scipy.linalg.svdvals,
    Op.SPECTRAL_RADIUS: lambda a: np.abs(np.linalg.eigvals(a)).max(),
    Op.MATRIX_RANK: lambda a: np.linalg.matrix_rank(a, tol=1e-9),
    Op.EIGVALS: np.linalg.eigvals,
    Op.ARGUMENT: lambda x: x,
    Op.FUNM: funm,
    Op.GAMMA: scipy.special.gamma,
    **{op: by_declaration(ELEMENTARY[op]) for op in (Op.FLOOR, Op.CEIL, Op.SIGN)},
    Op.EXPM: scipy.linalg.expm,
    Op.LOGM: lambda a: matrix_function(log, a),
    Op.POWM: lambda a, t: matrix_function(lambda x: power(x, t), a),
    Op.TRACE_LOG: lambda r, s: np.trace(r @ matrix_function(log, s)),
    Op.POWER_MEAN: power_mean,
}


def evaluate(program, point, given=None):
    """Every node's value. It uses no fact, so that the facts can be tested against it."""
    values = {}
    with np.errstate(all="ignore"):
        for node in program.nodes:
            args = [values[arg] for arg in node.args]
            value = point[node.attrs[0]] if node.op is Op.VARIABLE else compute(node, *args)
            values[node] = np.asarray((given or {}).get(node, value))
            assert values[node].shape == node.shape, node.source
            need(isinstance(node.value, float) or np.abs(value) < 1e300)
    return values


VARIABLES = {
    "X,Y": "matrix(4, 4, complex=True)",
    "M": "matrix(4, 4)",
    "F": "matrix(4, 2, complex=True)",
    "H,K": "symmetric(4, complex=True)",
    "S": "symmetric(4)",
    "A,B": "pd(4, complex=True)",
    "P": "pd(4)",
    "L": "psd(4, rank=2, complex=True)",
    "C": "correlation(4, complex=True)",
    "Z": "similarity(4)",
    "G": "gram(4, 2)",
    "D": "metric(4)",
    "N": "positive(4, 4)",
    "T": "psd(4, count=3, rank=1)",
    "u,v": "vector(4, complex=True)",
    "x": "vector(4)",
    "p,w": "simplex(4)",
    "s": "box(-2, 2)",
    "t": "box(0, 1)",
}


def random_point(rng):
    def normal(*shape):
        return rng.normal(size=shape) + 1j * rng.normal(size=shape)

    def square(f):
        return f @ adjoint(f)

    def unit_rows(f):
        return f / np.linalg.norm(f, axis=1, keepdims=True)

    def hermitian(a):
        return (a + adjoint(a)) / 2

    places = rng.normal(size=(4, 3))
    return {
        **{name: normal(4, 4) / 2 for name in "XY"},
        **{name: hermitian(normal(4, 4)) for name in "HK"},
        **{name: square(normal(4, 6)) / 12 for name in "AB"},
        **{name: normal(4) for name in "uv"},
        **{name: rng.dirichlet(np.ones(4)) for name in "pw"},
        "M": normal(4, 4).real,
        "F": normal(4, 2),
        "S": hermitian(normal(4, 4).real),
        "P": square(normal(4, 6).real) / 6,
        "L": square(normal(4, 2)) / 4,
        "C": square(unit_rows(normal(4, 5))),
        "Z": square(unit_rows(rng.random((4, 6)) ** 2)),
        "G": unit_rows(rng.random((4, 2))).T,
        "D": np.linalg.norm(places[:, None] - places, axis=2),
        "N": rng.random((4, 4)) + 0.1,
        "T": square(normal(3, 4, 1).real),
        "x": rng.normal(size=4),
        "s": rng.uniform(-2, 2),
        "t": rng.random(),
    }


def compiled(expression, define=None, **grid):
    """A program over the standard variables, and the node of the expression in it."""
    mapping = {
        "claim": "sum(abs(result)) >= 0",
        "variables": VARIABLES,
        "define": {"result": f"array({expression})", **(define or {})},
        "grid": grid,
    }
    statement = Statement(mapping)
    program = statement.program(statement.cells[0])
    node = program.claim.larger
    # Undo the claim's own sum and abs, where they made a node.
    for op, text in ((Op.SUM, "sum(abs(result))"), (Op.ABS, "abs(result)")):
        if node.op is op and node.source == text:
            node = node.args[0]
    return program, node


@pytest.fixture(scope="session")
def oracle():
    return SimpleNamespace(
        compiled=compiled,
        evaluate=evaluate,
        holds=holds,
        random_point=random_point,
        permanent=permanent,
        Undefined=Undefined,
    )
