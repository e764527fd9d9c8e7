"""General spectra, numerical radii, funm and the special functions in floats, with derivatives."""

import jax
import jax.numpy as jnp
import mpmath
import numpy as np
import pytest
import scipy.linalg
from flint import arb

from conjsearch.floats import general, special
from conjsearch.floats.lowering import Values
from conjsearch.floats.ramps import with_ramps
from conjsearch.floats.structure import live_nodes, reachable
from proofs_check.exact import precision
from proofs_check.exact.numerical_range import numerical_radius
from proofs_check.exact.values import Value
from proofs_check.exact.work import Work
from proofs_check.language import Statement
from proofs_check.language.zeros import zeros

pytestmark = pytest.mark.usefixtures("float64")


def normal(rng, *shape):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def test_eigenvalues_have_right_slopes_at_ties_and_finite_ones_at_jordan_blocks():
    def power_sum(a):
        return jnp.sum(general.eigvals(a) ** 3).real

    differentiate, rng = jax.jit(jax.value_and_grad(power_sum)), np.random.default_rng(0)
    s, shift = rng.normal(size=(3, 3)), np.eye(3, k=1)
    for a in (s, np.eye(3), np.zeros((3, 3)), s @ np.diag([2, 2, -1]) @ np.linalg.inv(s)):
        value, gradient = differentiate(a)
        assert value == pytest.approx(np.trace(a @ a @ a))
        np.testing.assert_allclose(gradient, 3 * (a @ a).T, atol=1e-9)
    for a in (shift, np.eye(3) + shift, s @ shift @ np.linalg.inv(s), 1e100 * shift):
        assert np.isfinite(differentiate(a)[1]).all()
    assert np.isnan(differentiate(s * np.inf)[0])


def test_numerical_radius_has_full_accuracy_and_its_slope():
    rng, shift = np.random.default_rng(1), np.eye(3, k=1)
    circle = np.diag(np.exp([0.3j, 0.31j, 4j]))
    # Discs, and peaks of nearly one height, are where a descent on the radius ends.
    shapes = [shift, circle, np.roll(np.eye(3), 1, 0), np.diag([1, 0, 0]) + np.diag([0, 2], 1)]
    sizes = [0, 1e-14, 1e-10, 1e-6, 1e-2, 1]
    cases = [a + size * normal(rng, 3, 3) for a in shapes for size in sizes]
    differentiate = jax.jit(lambda a, da: jax.jvp(general.numerical_radius, (a,), (da,)))

    def exactly(a):
        with precision(128):
            value = Value(a.real, a.imag).entrywise(arb)
            return numerical_radius(Work(128), value).re.item()

    for a in cases:
        assert differentiate(a, a)[0] == pytest.approx(float(exactly(a)), rel=1e-14, abs=0)
    a, da = normal(rng, 2, 3, 3)
    slope = float(exactly(a + 1e-6 * da) - exactly(a - 1e-6 * da)) / 2e-6
    assert differentiate(1e200 * a, da)[1] == pytest.approx(slope, rel=1e-6)
    assert differentiate(0 * a, da) == (0, 0)


def test_funm_has_its_derivative_at_ties_and_in_the_other_inputs_of_f():
    statement = Statement(
        {
            "claim": "real(tr(funm(A, f) @ C)) >= 0",
            "variables": {"A,C": "symmetric(3, complex=True)", "s": "real()"},
            "define": {"f(t)": "cos(s * t) + q * t * eig(A)[0] + tanh(t)"},
            "grid": {"q": [0, 1]},
        }
    )
    program, rng = statement.program(statement.cells[0]), np.random.default_rng(2)
    c, da = (x + x.conj().T for x in normal(rng, 2, 3, 3))

    @jax.jit
    def differentiate(a, q):
        def side(a, s):
            values = Values(live_nodes(program), {"A": a, "C": c, "s": s}, {"q": q})
            return values[program.claim.larger]

        return jax.jvp(side, (a, 0.5), (da, 1.0))

    def exactly(a, q, step):
        values, vectors = mpmath.eigh(mpmath.matrix(a.tolist()) + step * mpmath.matrix(da.tolist()))
        images = [mpmath.cos((0.5 + step) * t) + q * t * values[2] + mpmath.tanh(t) for t in values]
        product = vectors * mpmath.diag(images) * vectors.H * mpmath.matrix(c.tolist())
        return sum(product[k, k].real for k in range(3))

    gaps = [0, 1e-15, 1e-12, 1e-8, 1e-5, 1e-3, 2]
    spectra = [[low, low + gap, 3] for gap in gaps for low in (0, -1)]
    for spectrum, q in [*((each, 1.0) for each in spectra), ([1, 1, 1], 0.0), ([0, 0, 0], 0.0)]:
        basis = scipy.linalg.qr(normal(rng, 3, 3))[0]
        a = (basis * spectrum) @ basis.conj().T
        a = (a + a.conj().T) / 2
        with mpmath.workdps(50):
            value = exactly(a, q, step=0)
            slope = (exactly(a, q, step=mpmath.mpf("1e-25")) - value) * 1e25
        np.testing.assert_allclose(differentiate(a, q), [float(value), float(slope)], rtol=1e-8)


def test_convolution_keeps_small_entries():
    rng = np.random.default_rng(3)
    for m, n in [(1, 1), (7, 3), (300, 401)]:
        x, y = 0.5 ** np.arange(m), rng.random(n) * 0.7 ** np.arange(n)
        np.testing.assert_allclose(special.convolve(x, y), np.convolve(x, y), rtol=1e-13)


def test_rounding_error_moves_no_step():
    assert special.floor(np.array([49 * (1 / 49), 1 - 1e-12, -1e-300])).tolist() == [1, 0, -1]
    x = np.array([1, 2, 5, 15, 0, -3, 200.0])
    np.testing.assert_array_equal(special.gamma(x), [1, 1, 24, 87178291200, np.nan, np.nan, np.inf])


@pytest.mark.parametrize(
    ("equation", "x", "step"),
    [
        ("floor(2 * x[0]) == 70", [3.3, 0], [32, 0]),
        ("floor(2 * x[0]) == 70", [35.3, 0], None),
        ("x[0] == floor(x[0])", [3.25, 0], [-0.25, 0]),
        ("rank(diag(x)) == 1", [3, 0.5], [0, -0.5]),
    ],
)
def test_a_newton_step_lands_on_an_equation_of_steps(equation, x, step):
    statement = Statement({"claim": equation, "variables": {"x": "vector(2)"}})
    [zero] = zeros(statement.program(statement.cells[0]).claim)

    def miss(x):
        return with_ramps(zero, Values(reachable([zero]), {"x": x}, {}))

    value, slope = jax.jit(jax.value_and_grad(miss))(np.array(x, float))
    if step is None:  # a descent may move freely within the step
        assert value == 0 and not slope.any()
    else:
        np.testing.assert_allclose(-value * slope / (slope @ slope), step)
