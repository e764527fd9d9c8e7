"""Steps, gamma, convolutions, general spectra, numerical radii and funm, against mpmath."""

import math
import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import arb, fmpq
from scipy.optimize import linear_sum_assignment

from proofs_check.exact import Exact, Verdict, precision
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.values import Value
from proofs_check.exact.work import Exhausted, Undefined, Work
from proofs_check.graph import ancestors
from proofs_check.language.builder import Builder
from proofs_check.language.limits import StepAllowance
from proofs_check.language.reader import Definition, Reader
from proofs_check.language.syntax import Expression
from proofs_check.ops import Op

F = Fraction


@pytest.fixture(autouse=True)
def many_digits():
    with mpmath.workdps(120):
        yield


def enclose(text, bits=256, f="t", radius=0, max_steps=None, **arrays):
    """The value of an expression in arrays of Gaussian integers, or of rationals.

    With a radius, each entry is a ball whose midpoint is a little off.
    """
    reader = Reader({"f": Definition("f", ("t",), Expression(f, "f"))}, StepAllowance())
    g: Builder = reader.g
    point = {}
    with precision(bits):
        for name, array in arrays.items():
            a = np.array(array)
            parts = (a.real.astype(int), a.imag.astype(int)) if a.dtype == complex else (a,)
            point[name] = Value.of(Exact(*parts))
            if radius:
                point[name] = point[name].entrywise(lambda x: x + arb(radius / 3, radius))
            is_hermitian = name == "H"
            variable = g.make(Op.VARIABLE, (), a.shape, (name,))
            reader.names[name] = g.learn(variable, real=len(parts) == 1, hermitian=is_hermitian)
        node = g.node(reader.read(Expression(text, "test")))
        found = Evaluation(Work(bits, max_steps=max_steps), ancestors([node]), point)
    assert not found.unproved
    return found.values[node]


def number(x):
    if type(x) is fmpq:
        return mpmath.mpf(int(x.p)) / int(x.q)
    return mpmath.ldexp(*map(int, x.mid().man_exp()))


def reach(x):
    return 0 if type(x) is fmpq else number(x.rad())


def holds(re, im, truth, error=1e-100):
    parts = (re, mpmath.re(truth)), (im, mpmath.im(truth))
    return all(abs(number(x) - y) <= reach(x) + error * (1 + abs(y)) for x, y in parts)


def assert_encloses(value, truths, width):
    truths = np.array(truths, dtype=object).reshape(value.shape)
    assert all(map(holds, value.re.flat, value.imag.flat, truths.flat))
    assert max(map(reach, value.numbers())) <= width


def assert_encloses_in_some_order(value, truths, width):
    pairs = zip(value.re, value.imag, strict=True)
    misses = np.array([[not holds(re, im, z) for z in truths] for re, im in pairs])
    assert not misses[linear_sum_assignment(misses)].any()
    assert max(map(reach, value.numbers())) <= width


def integers(rng, *shape, complex_=False):
    a = rng.integers(-4, 5, shape)
    return a + 1j * rng.integers(-4, 5, shape) if complex_ else a


def disguised(rng, a):
    """A similar matrix of integers."""
    a = np.array(a)
    for _ in range(2 * len(a)):
        i, j = rng.choice(len(a), 2, replace=False)
        a[i] += a[j]
        a[:, j] -= a[:, i]
    return a


def test_steps_are_exact_on_rationals():
    rng = random.Random(0)
    x = [F(rng.randint(-(10**40), 10**40), rng.choice([1, 10**39, 7**50])) for _ in range(30)]
    x += [F(0), 1 - F(1, 10**100)]
    assert enclose("floor(x)", x=x).re.tolist() == [math.floor(t) for t in x]
    assert enclose("ceil(x)", x=x).re.tolist() == [math.ceil(t) for t in x]
    assert enclose("sign(x)", x=x).re.tolist() == [(t > 0) - (t < 0) for t in x]


@pytest.mark.parametrize(
    ("name", "across", "beside"), [("floor", (-1, 0), 0), ("ceil", (0, 1), 1), ("sign", (-1, 1), 1)]
)
def test_a_ball_across_a_step_gives_both_values(name, across, beside):
    on, off = enclose(f"{name}(x)", x=[F(0), F(1, 2)], radius=1e-30).re
    assert all(map(on.contains, across))
    assert off == beside and type(off) is fmpq


def test_rank():
    rng = np.random.default_rng(0)
    for trial in range(12):
        r, complex_ = trial % 4, trial % 3 == 0
        a = integers(rng, 3, r, complex_=complex_) @ integers(rng, r, 4, complex_=complex_)
        truth = int(np.linalg.matrix_rank(a))
        assert enclose("rank(A)", A=a).re.item() == truth
        blurred = enclose("rank(A)", A=a, radius=1e-30).re.item()
        assert blurred == 3 if truth == 3 else blurred.contains(truth) and blurred.contains(3)
    assert enclose("rank(A)", A=[[1, 1], [1, 1 + F(1, 10**50)]]).re.item() == 2


def test_gamma():
    rng = random.Random(1)
    x = [F(rng.randrange(-999, 9999, 2), 64) for _ in range(12)] + [
        F(1, 2**90),
        F(-3) + F(1, 2**90),
    ]
    truths = [mpmath.gamma(mpmath.mpf(t.numerator) / t.denominator) for t in x]
    for t, truth in zip(x, truths, strict=True):
        assert_encloses(enclose("gamma(x)", x=t), truth, 1e-40 * abs(truth))
    z = [3 - 2j, -4 + 1j, 1j]
    assert_encloses(enclose("gamma(z)", z=z), list(map(mpmath.gamma, z)), 1e-70)
    assert enclose("gamma(x)", x=[1, 2, 40]).re.tolist() == [1, 1, math.factorial(39)]
    for pole in (0, -7, -(10**30)):
        with pytest.raises(Undefined):
            enclose("gamma(x)", x=pole)
    with pytest.raises(AssertionError, match="too close to a pole"):
        enclose("gamma(x)", x=-1, radius=1e-30)


def test_convolve():
    rng = np.random.default_rng(2)
    for m, n, complex_ in [(1, 1, False), (1, 4, True), (5, 3, True), (400, 300, False)]:
        x, y = integers(rng, m, complex_=complex_), integers(rng, n)
        x[-1] = 0  # which a polynomial drops
        truths = np.convolve(x, y).tolist()
        assert_encloses(enclose("convolve(x, y)", x=x, y=y, max_steps=10**7), truths, 0)
        assert_encloses(enclose("convolve(x, y)", x=x, y=y, radius=1e-60), truths, 1e-55)


@pytest.mark.parametrize("radius", [0, 1e-60])
def test_eigenvalues_of_random_matrices(radius):
    rng = np.random.default_rng(3)
    for n, complex_ in [(1, True), (2, False), (2, True), (3, False), (4, True), (6, False)]:
        a = integers(rng, n, n, complex_=complex_)
        truths = mpmath.eig(mpmath.matrix(a.tolist()))[0]
        found = enclose("eigvals(A)", A=a, radius=radius)
        assert_encloses_in_some_order(found, truths, 1e-50)
        real = sum(abs(mpmath.im(z)) < 1e-90 for z in truths)
        assert complex_ or sum(type(y) is fmpq and y == 0 for y in found.imag) == real


@pytest.mark.parametrize(
    "diagonal", [[0, 0, 0], [2, 2, 2, -1], [1, 1, 3, 3, 3], [1j, 1j, 2], [1 + 1j, 1 + 1j, 1 - 1j]]
)
@pytest.mark.parametrize("link", [0, 1], ids=["repeated", "defective"])
def test_multiple_eigenvalues(diagonal, link):
    a = disguised(
        np.random.default_rng(4), np.diag(diagonal) + link * np.eye(len(diagonal), k=1, dtype=int)
    )
    exact = enclose("eigvals(A)", A=a)
    assert_encloses_in_some_order(exact, diagonal, 1e-30 if np.iscomplexobj(a) else 0)
    assert_encloses_in_some_order(enclose("eigvals(A)", A=a, radius=1e-70), diagonal, 1e-18)
    images = list(map(mpmath.exp, diagonal))
    assert_encloses_in_some_order(enclose("eigvals(expm(A))", A=a), images, 1e-18)


def test_wide_balls_hold_the_eigenvalues_of_their_members():
    rng = np.random.default_rng(5)
    for a in (disguised(rng, np.eye(3, k=1, dtype=int)), integers(rng, 3, 3), np.eye(3, dtype=int)):
        found = enclose("eigvals(A)", bits=64, A=a, radius=0.03)
        for _ in range(30):
            member = a + 0.01 + 0.0299 * rng.choice([-1, 1], a.shape)
            assert_encloses_in_some_order(found, np.linalg.eigvals(member).tolist(), math.inf)


def test_roots():
    close = [1, F(-2), 1 - F(2, 10**80)]  # 1 ± √2 / 10⁴⁰
    shifts = [s * mpmath.sqrt(2) / 10**40 for s in (1, -1)]
    assert_encloses_in_some_order(enclose("roots(c)", c=close), [1 + s for s in shifts], 1e-70)
    rng = np.random.default_rng(6)
    for c in ([3, 2], [2, 0, 0, 0, -5, 0], [1j, *integers(rng, 9).tolist()]):
        companion = mpmath.matrix([[-x for x in c[1:]], *(c[0] * np.eye(len(c) - 1)[:-1]).tolist()])
        assert_encloses_in_some_order(
            enclose("roots(c)", c=c), mpmath.eig(companion / c[0])[0], 1e-60
        )
    # Beyond floats, at about -10⁴⁰⁰ and ± 3i / 10²⁰⁰.
    sizes = enclose("sort(abs(roots(c))) * [10**200, 10**200, 1e-400]", c=[1, 10**400, 0, 9])
    assert_encloses(sizes, [3, 3, 1], 1e-60)
    with pytest.raises(Undefined):
        enclose("roots(c)", c=[0, 1, 2])


def radius_by_mpmath(a):
    """The best of the peaks that a scan in floats finds, each refined at full precision."""

    def turned(angle, exp=np.exp, matrix=a):
        rotated = exp(1j * angle) * matrix
        return (rotated + rotated.conjugate().T) / 2

    def slope(angle):
        x = mpmath.eigh(turned(angle, mpmath.exp, exact))[1][:, len(a) - 1]
        return mpmath.im(mpmath.exp(1j * angle) * (x.H * exact * x)[0])

    exact, angles = mpmath.matrix(a.tolist()), np.linspace(0, 2 * np.pi, 500)
    start = max(angles, key=lambda angle: np.linalg.eigvalsh(turned(angle))[-1])
    peak = mpmath.findroot(slope, (start, start + 1e-3), tol=1e-110)
    return mpmath.eigh(turned(peak, mpmath.exp, exact))[0][len(a) - 1]


def test_numerical_radius_of_random_matrices():
    rng = np.random.default_rng(7)
    for n, complex_ in [(2, False), (2, True), (3, False), (3, True)]:
        a = integers(rng, n, n, complex_=complex_)
        truth = radius_by_mpmath(a)
        for bits, radius, width in [(64, 0, 1e-10), (256, 0, 1e-44), (64, 1e-4, 1e-2)]:
            assert_encloses(enclose("numerical_radius(A)", bits, A=a, radius=radius), truth, width)


@pytest.mark.parametrize(
    ("a", "truth"),
    [
        ([[0, -1], [0, 0]], lambda: 0.5),
        ([[0, 1j, 0], [0, 0, 1], [0, 0, 0]], lambda: mpmath.sqrt(0.5)),
        (-np.eye(4, k=1, dtype=int), lambda: mpmath.cos(mpmath.pi / 5)),
        # Discs that floats cannot tell from one about 0, and a point just outside a disc.
        ([[-F(1, 2**80), -1], [0, -F(1, 2**80)]], lambda: 0.5 + mpmath.mpf(2) ** -80),
        ([[0, -1], [-F(1, 2**80), 0]], lambda: 0.5 + mpmath.mpf(2) ** -81),
        ([[0, -2, 0], [0, 0, 0], [0, 0, -1 - F(1, 2**80)]], lambda: 1 + mpmath.mpf(2) ** -80),
        # A peak that is higher than its neighbour by less than a scan can see.
        ([[5000, 0, 1], [0, 5000 + 101j, 0], [0, 0, 0]], lambda: mpmath.hypot(5000, 101)),
    ],
)
def test_numerical_radius_at_discs_and_near_ties(a, truth):
    for bits, width in [(64, 1e-10), (256, 1e-44)]:
        assert_encloses(enclose("numerical_radius(A)", bits, A=a), truth(), width * truth())


def test_work_is_counted():
    a = integers(np.random.default_rng(8), 12, 12)
    for text in ("eigvals(A)", "eigvals(expm(A))", "numerical_radius(A)"):
        with pytest.raises(Exhausted):
            enclose(text, 4096, A=a, max_steps=10**8)


@pytest.mark.parametrize(
    ("f", "function"),
    [
        ("tanh(t)", mpmath.tanh),
        ("floor(t + 1/3)", lambda t: mpmath.floor(t + mpmath.mpf(1) / 3)),
        ("exp(1j * t)", lambda t: mpmath.exp(1j * t)),
        ("max(t, 0)", lambda t: max(t, 0)),
    ],
)
def test_funm(f, function):
    rng = np.random.default_rng(9)
    generic = [integers(rng, 3, 3, complex_=c) for c in (False, True)]
    cluster = np.array([[2, 1, 1], [1, 2, 1], [1, 1, 2 + F(1, 2**100)]])
    for h in (
        *(a + a.conj().T for a in generic),
        np.ones((3, 3), int),
        np.diag([2, -1, 2]),
        cluster,
    ):
        entries = [[mpmath.mpmathify(x) for x in row] for row in h.tolist()]
        values, vectors = mpmath.eigh(mpmath.matrix(entries))
        truth = (vectors * mpmath.diag(list(map(function, values))) * vectors.H).tolist()
        for radius, width in [(0, 1e-60), (1e-40, 1e-35), (1e-3, 1)]:
            assert_encloses(enclose("funm(H, f)", f=f, H=h, radius=radius), truth, width)


def test_funm_across_a_jump_is_wide_and_then_exact():
    tiny = F(1, 2**100)
    h, truth = [[1, tiny], [tiny, 1]], [[0, 1], [1, 0]]
    assert_encloses(enclose("funm(H, f)", f="sign(t - 1)", H=h, radius=1e-20), truth, math.inf)
    assert_encloses(enclose("funm(H, f)", f="sign(t - 1)", H=h), truth, 0)
    with pytest.raises(Undefined):
        enclose("funm(H, log)", H=[[1, 1], [1, 1]])


@pytest.mark.parametrize(
    ("claim", "matrix"),
    [
        ("abs(eigvals(A)) < 1", [["1/3", "2/3", 0], [0, "1/3", "2/3"], ["1/7", 0, "6/7"]]),
        ("abs(eigvals(A)) < 1", [["3/5", "4/5", 0], ["-4/5", "3/5", 0], [0, 0, 0]]),
        ("real(eigvals(A)) < 0", [[0, 1, 0], [-3, 0, 0], [0, 0, -1]]),
        ("max(real(roots([1, 0, A[0, 0], 0, 1]))) < 0", [[5, 0, 0], [0, 0, 0], [0, 0, 0]]),
        ("2 * numerical_radius(A) > schatten(A, inf)", [[0, 1, 0], [0, 0, 0], [0, 0, 0]]),
        ("numerical_radius(A) < 5", [[3, 4, 0], [-4, 3, 0], [0, 0, 1]]),
        ("rank(sqrtm(A.T @ A)) > 2", [[1, 2, 0], [1, 5, 0], [2, 7, 0]]),
        ("floor(sqrt(A[0, 0]) * sqrt(A[0, 0])) > 2", [[2, 0, 0], [0, 0, 0], [0, 0, 0]]),
        ("tr(funm(A + A.T, sign)) > 1", [[1, 2, 0], [1, -5, 1], [2, 7, 9]]),
    ],
)
def test_equality_is_proved_where_it_refutes(judge, claim, matrix):
    assert judge(claim, A=("matrix(3, 3)", matrix)).verdict is Verdict.VIOLATED
