"""Every primitive's enclosure contains mpmath's value, and is narrow when the input is exact."""

import itertools
import math
import random
from dataclasses import replace
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import arb, arb_mat, fmpq

from proofs_check.exact import Exact, eigenvectors, precision
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.values import Value
from proofs_check.exact.work import Work
from proofs_check.graph import Facts, Node, Op

F = Fraction
ORACLE_BITS = 1400
SPECTRA = {
    "generic": [F(7, 3), F(3, 2), F(2, 5), F(1, 11)],
    "repeated": [2, 2, F(1, 3), F(1, 3)],
    "clustered": [1 + F(1, 10**30), 1, 1 - F(1, 10**15), F(1, 2)],
    "ill-conditioned": [10**7, 1, F(1, 10**6), F(1, 10**13)],
    "singular": [3, F(1, 2), 0, 0],
    "rank-one": [F(5, 4), 0, 0],
    "zero": [0, 0],
    "1x1": [F(2, 3)],
}
DEFINITE = [name for name, spectrum in SPECTRA.items() if min(spectrum) > 0]
both_fields = pytest.mark.parametrize("is_complex", [False, True], ids=["real", "complex"])


@pytest.fixture(autouse=True)
def oracle_precision():
    with mpmath.workprec(ORACLE_BITS):
        yield


@pytest.fixture
def rng(request):
    return random.Random(request.node.name)


def rationals(rng, shape, low=-9):
    entries = [F(rng.randint(low, 9), rng.randint(1, 7)) for _ in range(math.prod(shape))]
    return np.array(entries, dtype=object).reshape(shape)


def draw(rng, shape, is_complex=False, low=-9):
    return Exact(rationals(rng, shape, low), rationals(rng, shape) if is_complex else None)


def times(a, b):
    return a[0] @ b[0] - a[1] @ b[1], a[0] @ b[1] + a[1] @ b[0]


def adjoint(a):
    return a[0].T, -a[1].T


def reflection(rng, n, is_complex):
    v = rationals(rng, (n, 1), low=1), rationals(rng, (n, 1)) * is_complex
    outer, length = times(v, adjoint(v)), times(adjoint(v), v)[0].item()
    return np.eye(n, dtype=object) - 2 * outer[0] / length, -2 * outer[1] / length


def with_spectrum(rng, spectrum, is_complex, irrational=False):
    """U diag(spectrum) Uᴴ. A U that is only nearly unitary makes the eigenvalues irrational."""
    n = len(spectrum)
    u = times(reflection(rng, n, is_complex), reflection(rng, n, is_complex))
    if irrational:
        u = u[0] + rationals(rng, (n, n)) / 10**20, u[1]
    weights = np.array(spectrum, dtype=object)
    return Exact(*times((u[0] * weights, u[1] * weights), adjoint(u)))


def hermitian_inputs(rng, name, is_complex):
    return [with_spectrum(rng, SPECTRA[name], is_complex, flag) for flag in (False, True)]


def to_mp(exact):
    real = np.vectorize(lambda x: mpmath.mpf(x.numerator) / x.denominator, otypes=[object])
    if exact.im is None or not exact.im.any():
        return real(exact.re)
    return np.asarray(real(exact.re) + real(exact.im) * mpmath.mpc(0, 1))


def matrix(array):
    return mpmath.matrix(array.tolist())


def eigh(array):
    values, vectors = mpmath.eigh(matrix(array))
    return [x if abs(x) > mpmath.mpf(10) ** -350 else mpmath.mpf(0) for x in values], vectors


def matrix_function(function, array):
    values, vectors = eigh(array)
    return np.array((vectors * mpmath.diag(list(map(function, values))) * vectors.H).tolist())


def blurred(value, rng, radius):
    """Balls whose midpoints are wrong by nearly the radius, so that a loose bound shows."""
    return value.entrywise(lambda x: arb(x + radius * fmpq(rng.choice([-99, 99]), 100), radius))


def as_ball(x):
    sign, mantissa, exponent, _ = mpmath.mpf(x)._mpf_
    centre = arb((int(mantissa) * (-1) ** sign, int(exponent)))
    return centre + arb(0, (1 + abs(centre)) * arb((1, -600)))


def check(rng, op, inputs, expected, attrs=(), facts=(), fixed=(), tight=True):
    """Evaluate on exact arguments and on balls. Those in `fixed` always stay exact."""
    expected = np.asarray(expected, dtype=object)
    facts = [*facts, *[Facts()] * len(inputs)]
    for k, need in enumerate(op.declaration.needs):
        facts[k] = replace(facts[k], **{need: True}) if need else facts[k]
    arguments = [
        Node(Op.CONSTANT, (), (), (), Facts(real=True), x)
        if isinstance(x, float)
        else Node(Op.VARIABLE, (), (str(k),), x.shape, facts[k])
        for k, x in enumerate(inputs)
    ]
    node = Node(op, tuple(arguments), attrs, expected.shape, Facts())
    for bits, radius in [(64, None), (512, None), (128, 2**20), (512, 2**400)]:
        with precision(bits):
            point = {str(k): Value.of(x) for k, x in enumerate(inputs) if isinstance(x, Exact)}
            for name in point if radius else ():
                if int(name) not in fixed:
                    point[name] = blurred(point[name], rng, fmpq(1, radius))
            result = Evaluation(Work(bits), [*arguments, node], point)
        if node not in result.values:
            assert bits < 512 or (radius and not tight), result.unproved
            continue
        assert radius or bits < 512 or not result.unproved
        value = result.values[node]
        with precision(ORACLE_BITS):
            scale = 1 + max(abs(as_ball(abs(x))) for x in expected.flat)
            for re, im, truth in zip(value.re.flat, value.imag.flat, expected.flat, strict=True):
                for part, true_part in ((re, mpmath.re(truth)), (im, mpmath.im(truth))):
                    assert arb(part).overlaps(as_ball(true_part)), (bits, radius, part, true_part)
                    if bits == 512 and (tight or not radius):
                        assert arb(part).rad() < scale * 1e-12, (radius, part)


def test_constants(rng):
    check(rng, Op.PI, [], +mpmath.pi)
    check(rng, Op.IMAGINARY_UNIT, [], mpmath.mpc(0, 1))
    check(rng, Op.EYE, [], np.eye(3, dtype=object))


@both_fields
def test_rearrangements(rng, is_complex):
    a, b = draw(rng, (2, 3, 4), is_complex), draw(rng, (2, 3, 4))
    x, y = to_mp(a), to_mp(b)
    check(rng, Op.PARAMETER, [b], y, ("q",))
    check(rng, Op.RESHAPE, [a], x.reshape(4, 6))
    check(rng, Op.BROADCAST, [a], np.stack([x, x]))
    check(rng, Op.TRANSPOSE, [a], x.transpose(2, 0, 1), (2, 0, 1))
    check(rng, Op.TAKE, [a], [[x[0, 1, 1], x[1, 2, 3]]], (5, 23))
    check(rng, Op.TAKE, [a], x[0, 1, 1], (5,))
    check(rng, Op.STACK, [b, a], np.stack([y, x]))
    check(rng, Op.CONCATENATE, [b, a], np.concatenate([y, x], 1), (1,))


@both_fields
@pytest.mark.parametrize("shape", [(), (2, 3)])
@pytest.mark.parametrize(
    ("op", "function"),
    [
        (Op.NEGATIVE, lambda x: -x),
        (Op.ABS, abs),
        (Op.EXP, mpmath.exp),
        (Op.SIN, mpmath.sin),
        (Op.COS, mpmath.cos),
        (Op.REAL, mpmath.re),
        (Op.IMAG, mpmath.im),
        (Op.CONJ, mpmath.conj),
    ],
)
def test_unary(rng, op, function, shape, is_complex):
    for a in (draw(rng, shape, is_complex), Exact(rationals(rng, shape) * 0)):
        check(rng, op, [a], np.frompyfunc(function, 1, 1)(to_mp(a)))


@both_fields
@pytest.mark.parametrize("shapes", [((), ()), ((2, 1), (3,)), ((3,), ())])
@pytest.mark.parametrize(
    ("op", "function"),
    [
        (Op.ADD, np.add),
        (Op.SUBTRACT, np.subtract),
        (Op.MULTIPLY, np.multiply),
        (Op.DIVIDE, np.divide),
    ],
)
def test_binary(rng, op, function, shapes, is_complex):
    for other in (False, True):
        a, b = draw(rng, shapes[0], other), draw(rng, shapes[1], is_complex, low=1)
        check(rng, op, [a, b], function(to_mp(a), to_mp(b)))


def test_logarithms(rng):
    a = Exact([F(1, 10**40), F(1, 4), F(37, 100), 1, 10**30])
    check(rng, Op.LOG, [a], [mpmath.log(x) for x in to_mp(a)])
    a = Exact([0, *a.re])
    check(rng, Op.XLOGX, [a], [x * mpmath.log(x) if x else x for x in to_mp(a)])


@pytest.mark.parametrize(
    "t", [0, 1, 2, 3, -3, 1001, F(1, 2), F(2, 3), F(-5, 2), F(10**9 + 1, 10**9)]
)
def test_power(rng, t):
    bases = [F(4, 9), F(8, 27), 1, F(7, 3), F(1, 10**20), *[0] * (t >= 0)]
    a = Exact(bases)
    check(rng, Op.POWER, [a, Exact(t)], to_mp(a) ** to_mp(Exact(t)), fixed=[1])
    check(rng, Op.POWER, [a, Exact(t)], to_mp(a) ** to_mp(Exact(t)), fixed=[0], tight=t != 0)
    if isinstance(t, int):
        for a in (Exact([-x for x in bases]), draw(rng, (3,), True, low=1)):
            check(rng, Op.POWER, [a, Exact(t)], to_mp(a) ** t, fixed=[1])


@both_fields
@pytest.mark.parametrize("axes", [(0,), (1,), (0, 2), (0, 1, 2)])
def test_sums_and_products(rng, axes, is_complex):
    a = draw(rng, (3, 5, 2), is_complex, low=1)
    check(rng, Op.SUM, [a], to_mp(a).sum(axes), (axes,))
    check(rng, Op.PROD, [a], to_mp(a).prod(axes), (axes,))
    check(rng, Op.CUMSUM, [a], to_mp(a).cumsum(axes[-1]), axes[-1:])
    check(rng, Op.CUMPROD, [a], to_mp(a).cumprod(axes[-1]), axes[-1:])


@pytest.mark.parametrize("axis", [0, 1])
def test_order(rng, axis):
    near = [rng.choice([0, F(1, 3), F(1, 3) + F(1, 10**200), -1]) for _ in range(20)]
    for a in (draw(rng, (4, 5)), Exact(np.array(near, dtype=object).reshape(4, 5))):
        check(rng, Op.MIN, [a], to_mp(a).min(axis), ((axis,),))
        check(rng, Op.MAX, [a], to_mp(a).max(axis), ((axis,),))
        check(rng, Op.SORT, [a], np.sort(to_mp(a), axis), (axis,))


@both_fields
@pytest.mark.parametrize(
    "shapes",
    [
        ((3,), (3,)),
        ((2, 3), (3,)),
        ((3,), (4, 3, 2)),
        ((2, 3), (3, 2)),
        ((6, 5), (5, 7)),
        ((2, 1, 2, 3), (3, 3, 2)),
    ],
)
def test_matmul(rng, shapes, is_complex):
    a, b = (draw(rng, shape, is_complex) for shape in shapes)
    check(rng, Op.MATMUL, [a, b], to_mp(a) @ to_mp(b))


def square_inputs(rng, name, is_complex):
    """A Hermitian matrix, and one with the same singular values that is not."""
    a = with_spectrum(rng, SPECTRA[name], is_complex, irrational=True)
    return [a, Exact(*times((a.re, a.im), reflection(rng, len(a.re), is_complex)))]


@both_fields
@pytest.mark.parametrize("name", SPECTRA)
def test_functions_of_any_square_matrix(rng, name, is_complex):
    for a in square_inputs(rng, name, is_complex):
        x, n = to_mp(a), len(a.re)
        orders = list(itertools.permutations(range(n)))
        terms = [math.prod(x[range(n), order]) for order in orders]
        signs = [round(np.linalg.det(np.eye(n)[list(order)])) for order in orders]
        check(rng, Op.PER, [a], sum(terms))
        check(rng, Op.DET, [a], sum(np.multiply(terms, signs)))
        if name in DEFINITE:
            check(rng, Op.INV, [a], (matrix(x) ** -1).tolist())
        if name != "ill-conditioned":
            check(rng, Op.EXPM, [a], mpmath.expm(matrix(x)).tolist())
        radius = max(map(abs, mpmath.eig(matrix(x), right=False))) if n > 1 else abs(x.item())
        check(rng, Op.SPECTRAL_RADIUS, [a], radius)


@pytest.mark.parametrize(
    ("rows", "radius"),
    [
        ([[0, 1, 0], [0, 0, 1], [0, 0, 0]], 0),
        ([[2, 1, 0], [0, 2, 1], [0, 0, 2]], 2),
        ([[0, 1, 0], [0, 0, 1], [1, 0, 0]], 1),
        ([[3, -4], [4, 3]], 5),
        ([[1, 0], [0, -1 - F(1, 10**50)]], 1 + F(1, 10**50)),
    ],
)
def test_spectral_radius_of_defective_and_tied_matrices(rng, rows, radius):
    check(rng, Op.SPECTRAL_RADIUS, [Exact(rows)], to_mp(Exact(radius)))


@both_fields
@pytest.mark.parametrize("name", SPECTRA)
def test_spectra(rng, name, is_complex):
    for a in hermitian_inputs(rng, name, is_complex):
        values = eigh(to_mp(a))[0][::-1]
        rank = sum(x != 0 for x in values)
        bound = rank if rank < len(values) else None
        for facts in (Facts(hermitian=True), Facts(hermitian=True, psd=True, rank=bound)):
            check(rng, Op.EIG, [a], values, facts=[facts])
        check(rng, Op.SPECTRAL_RADIUS, [a], values[0], facts=[Facts(hermitian=True)])
        negated = [-x for x in values[::-1]]
        facts = [Facts(hermitian=True, rank=bound)]
        check(rng, Op.EIG, [Exact(-a.re, -a.im)], negated, facts=facts)

        p = Exact([0, *rationals(rng, (len(values) - 1,), low=1)])
        roots = np.array([mpmath.sqrt(x) for x in to_mp(p)])
        weighted = eigh(to_mp(a) * np.outer(roots, roots))[0][::-1]
        check(rng, Op.WEIGHTED_EIG, [a, p], weighted, facts=[Facts(psd=True)])


@both_fields
@pytest.mark.parametrize("name", SPECTRA)
def test_singular_values(rng, name, is_complex):
    a = square_inputs(rng, name, is_complex)[1]
    for rows, columns in [(4, 4), (2, 4), (4, 3)]:
        part = Exact(a.re[:rows, :columns], a.im[:rows, :columns])
        values = sorted(mpmath.svd(matrix(to_mp(part)), compute_uv=False), reverse=True)
        check(rng, Op.SINGULAR_VALUES, [part], values)


@both_fields
@pytest.mark.parametrize("name", SPECTRA)
def test_matrix_powers_and_logarithms(rng, name, is_complex):
    for a in hermitian_inputs(rng, name, is_complex):
        x, psd = to_mp(a), [Facts(psd=True)]
        rank = sum(value != 0 for value in SPECTRA[name])
        for t in [0, F(1, 8), F(1, 2), 1, F(3, 2), 3, *[F(-1, 2), -2] * (name in DEFINITE)]:
            exponent = to_mp(Exact(t)).item()
            power = matrix_function(lambda value, t=exponent: value**t, x)
            check(rng, Op.POWM, [a, Exact(t)], power, facts=psd, fixed=[1])
            if t == 1:
                check(rng, Op.POWM, [a, Exact(t)], power, facts=psd)
            if name not in DEFINITE and t:
                check(rng, Op.POWM, [a, Exact(t)], power, facts=[Facts(psd=True, rank=rank)])
        if name in DEFINITE:
            check(rng, Op.LOGM, [a], matrix_function(mpmath.log, x), facts=psd)


@both_fields
@pytest.mark.parametrize("name", SPECTRA)
def test_trace_log(rng, name, is_complex):
    for s in hermitian_inputs(rng, name, is_complex):
        pair, middle = (s.re, s.im), with_spectrum(rng, SPECTRA["generic"][: len(s.re)], is_complex)
        r = Exact(*times(times(pair, (middle.re, middle.im)), pair))
        logarithm = matrix_function(lambda x: mpmath.log(x) if x else x, to_mp(s))
        expected = mpmath.re(np.trace(to_mp(r) @ logarithm))
        rank = None if name in DEFINITE else sum(value != 0 for value in SPECTRA[name])
        check(
            rng, Op.TRACE_LOG, [r, s], expected, facts=[Facts(psd=True), Facts(psd=True, rank=rank)]
        )


ORDERS = [-math.inf, -(10**6), -3, -1, F(-1, 2), 0, F(1, 10**30), F(1, 2), 1, 2, 10**6, math.inf]


def true_mean(x, w, t):
    pairs = [(a, b) for a, b in zip(to_mp(x), to_mp(w), strict=True) if b]
    if isinstance(t, float):
        return (max if t > 0 else min)(a for a, _ in pairs)
    if t == 0:
        return math.prod(a**b for a, b in pairs)
    t = to_mp(Exact(t)).item()
    return sum(b * a**t for a, b in pairs) ** (1 / t)


@pytest.mark.parametrize("t", ORDERS)
def test_power_mean(rng, t):
    order = t if isinstance(t, float) else Exact(t)
    x, w = Exact([F(1, 10**13), F(1, 2), 3, 7]), Exact([F(1, 6), F(1, 2), F(1, 3), 0])
    check(rng, Op.POWER_MEAN, [x, w, order], true_mean(x, w, t), fixed=[1])
    # Now the last weight may or may not be 0.
    check(rng, Op.POWER_MEAN, [x, w, order], true_mean(x, w, t), fixed=[2], tight=t < 10**6)


@pytest.mark.parametrize("t", ORDERS)
@pytest.mark.parametrize("last", [0, F(1, 10**40)])
def test_mean_of_its_own_weights_covers_a_weight_that_may_be_zero(rng, t, last):
    w = Exact([F(1, 3), F(2, 3) - last, last])
    variable = Node(Op.VARIABLE, (), ("w",), (3,), Facts(real=True, nonnegative=True))
    order = Node(Op.CONSTANT, (), (), (), Facts(real=True), t if isinstance(t, float) else F(t))
    mean = Node(Op.POWER_MEAN, (variable, variable, order), (), (), Facts())
    with precision(256):
        point = {"w": blurred(Value.of(w), rng, fmpq(1, 2**120))}
        result = Evaluation(Work(256), [variable, order, mean], point)
        assert not result.unproved
        enclosure = result.values[mean].re.item()
        assert enclosure.overlaps(as_ball(true_mean(w, w, t)))
        assert enclosure.rad() < (1e-5 if t > -1 else 0.5)


@pytest.mark.parametrize("error", [1e-30, 1e-8, 1e-3, 10])
def test_a_bad_guess_at_the_eigenvectors_costs_only_accuracy(rng, monkeypatch, error):
    honest = eigenvectors.guess

    def careless(work, target):
        centres, vectors = honest(work, target)
        n = len(centres)
        noise = arb_mat(n, n, [rng.gauss(0, error) for _ in range(n * n)])
        return [x + rng.gauss(0, error) for x in centres], vectors + noise

    monkeypatch.setattr(eigenvectors, "guess", careless)
    for name in SPECTRA:
        a = with_spectrum(rng, SPECTRA[name], False, irrational=True)
        variable = Node(Op.VARIABLE, (), ("a",), a.shape, Facts(hermitian=True, psd=True))
        half = Node(Op.CONSTANT, (), (), (), Facts(real=True), F(1, 2))
        root = Node(Op.POWM, (variable, half), (), a.shape, Facts())
        values = Node(Op.EIG, (variable,), (), a.shape[:1], Facts())
        with precision(256):
            found = Evaluation(Work(256), [variable, half, root, values], {"a": Value.of(a)}).values
            truths = [*matrix_function(mpmath.sqrt, to_mp(a)).flat, *eigh(to_mp(a))[0][::-1]]
            for x, truth in zip([*found[root].re.flat, *found[values].re], truths, strict=True):
                assert arb(x).overlaps(as_ball(truth))
