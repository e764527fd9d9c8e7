"""Features to a score under `jit` and `grad`, in the precisions that models are trained in."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import conjsearch as cs

KERNELS = [
    ("exp", 0.7),
    ("rmsd", 0.7),
    ("rbf", 0.2),
    ("inverse", None),
    ("cosine", None),
    ("gower", None),
    ("bray-curtis", None),
    ("tanimoto", None),
]
BY_ORDER = jax.jit(lambda z: cs.vendi(z, [0, 0.5, 1]))
BY_MATRIX = jax.jit(jax.value_and_grad(cs.vendi))
BY_FEATURES = jax.jit(jax.grad(lambda x: cs.vendi(cs.similarity(x, k=1))))


def cloud(*shape):
    return np.random.default_rng(0).normal(size=shape)


def order_one(z):
    """The score, and its gradient in Z, in float64."""
    values, vectors = np.linalg.eigh(z / len(z))
    logs = np.log(np.maximum(values, 1e-300))
    entropy = -values @ logs
    return np.exp(entropy), -np.exp(entropy) * (vectors * (logs + entropy)) @ vectors.T / len(z)


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("alike", [0.9, 0.9999])
def test_equal_similarities_in_single_precision(alike):
    size, alike = 1000, float(np.float32(alike))
    z = np.full((size, size), alike) + (1 - alike) * np.eye(size)
    shares = np.array([1 + (size - 1) * alike] + [1 - alike] * (size - 1)) / size
    expected = [size, np.sum(shares**0.5) ** 2, np.exp(-shares @ np.log(shares))]
    found = BY_ORDER(jnp.float32(z))
    assert np.asarray(found) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("clusters", "spread"), [(1, 1), (1, 1e-4), (3, 1e-4)])
def test_collapsed_batches_in_value_and_gradient(clusters, spread):
    x = spread * cloud(300, 32) + 5 * np.eye(32)[np.arange(300) % clusters]
    z = np.exp(-0.1 * cdist(x, x))
    value, gradient = BY_MATRIX(jnp.float32(z))
    expected, slopes = order_one(z)
    assert float(value) == pytest.approx(expected, rel=3e-6)
    assert error(gradient, slopes) < 3e-3


@pytest.mark.parametrize(("clusters", "spread"), [(1, 1), (1, 1e-3), (2, 1e-3)])
def test_the_gradient_in_the_features_in_single_precision(clusters, spread):
    x = spread * cloud(350, 40) + 7 * (1 + np.arange(350) % clusters)[:, None]
    x = x.astype(np.float32).astype(float)
    distances = cdist(x, x)
    z = np.exp(-distances)
    pulls = -2 * order_one(z)[1] * z / (distances + np.eye(350)) * (1 - np.eye(350))
    expected = np.einsum("ij,ijk->ik", pulls, x[:, None] - x)
    assert error(BY_FEATURES(jnp.float32(x)), expected) < 3e-3


@pytest.mark.parametrize(("shape", "dtype"), [((200, 16), jnp.bfloat16), ((16, 64), jnp.float16)])
def test_a_cosine_matrix_in_half_precision(shape, dtype):
    x = jnp.asarray(np.abs(cloud(*shape)), dtype)
    units = x / jnp.linalg.norm(x, axis=1, keepdims=True)
    z, exact = units @ units.T, cs.similarity(x, "cosine")
    for score in (cs.vendi, cs.lcr):
        value, gradient = jax.jit(jax.value_and_grad(score))(z)
        assert float(value) == pytest.approx(score(z), rel=1e-3)
        assert float(value) == pytest.approx(score(exact), rel=2e-2)
        assert np.isfinite(np.asarray(gradient, float)).all()


@pytest.mark.parametrize("size", [7, 40])
def test_the_rank_in_single_precision(size):
    rank = jax.jit(lambda z: cs.vendi(z, 0))
    for true in range(1, size, 3):
        x = cloud(true, 3)[np.arange(size) % true]
        for z in (cs.similarity(x, k=1), cs.similarity(1 + cloud(size, true), "cosine")):
            assert float(rank(jnp.float32(z))) == pytest.approx(true, rel=1e-4)


@pytest.mark.parametrize("dtype", [jnp.float32, jnp.bfloat16])
def test_an_indefinite_matrix_is_nan_in_any_precision(dtype):
    chain = np.eye(20) + np.eye(20, k=1) + np.eye(20, k=-1)
    assert np.isnan(jax.jit(cs.vendi)(jnp.asarray(chain, dtype)))


@pytest.fixture
def double_precision():
    with jax.enable_x64(True):
        yield


@pytest.mark.parametrize("score", [cs.lcr, cs.vendi])
def test_the_slope_in_a_weight_of_zero(oracle, double_precision, score):
    slopes = jax.jit(jax.grad(score, 2))
    assert slopes(np.eye(3), 2.0, np.array([1.0, 1, 0])).tolist() == pytest.approx([0, 0, 2])
    z = np.array([[1, 0.5, 0.25], [0.5, 1, 0.125], [0.25, 0.125, 1]])
    exact = getattr(oracle, score.__name__)
    for q in (2.0, 3.5) if score is cs.vendi else (-1.0, 0.0, 1.0, 2.0, 3.5):
        expected = (exact(z, q, [1, 2, 1e-12]) - exact(z, q, [1, 2, 0])) / 1e-12
        assert slopes(z, q, np.array([1.0, 2, 0]))[2] == pytest.approx(float(expected), rel=1e-3)


def test_the_gradient_at_two_points(double_precision):
    gradient = jax.jit(jax.grad(lambda x: cs.lcr(cs.similarity(x, k=1))))
    for x in (jnp.array([0.0, 1]), jnp.array([[0.0], [1]])):
        assert np.ravel(gradient(x)) == pytest.approx([-0.393223866483, 0.393223866483], abs=1e-12)


@pytest.mark.parametrize(("kernel", "k"), KERNELS)
def test_gradients_agree_with_differences_also_at_repeated_rows(double_precision, kernel, k):
    x, step = np.abs(cloud(7, 30 if kernel == "rmsd" else 3)), 1e-6
    along = np.random.default_rng(1).normal(size=x.shape)

    def loss(x):
        z = cs.similarity(x, kernel, k)
        return cs.lcr(z) + cs.vendi(z)

    both = jax.jit(jax.value_and_grad(loss))
    for rows in (np.arange(7), [0, 0, 0, 1, 2, 3, 3]):
        value, gradient = both(x[rows])
        expected = (loss((x + step * along)[rows]) - loss((x - step * along)[rows])) / 2 / step
        assert float(value) == pytest.approx(loss(x[rows]), rel=1e-10)
        assert np.sum(gradient * along[rows]) == pytest.approx(expected, rel=1e-5, abs=1e-8)
    assert np.isfinite(both(np.ones_like(x))[1]).all()


def test_second_derivatives(double_precision):
    x, along = cloud(5, 2), np.eye(5, 2)
    gradient = jax.jit(jax.grad(lambda x: cs.vendi(cs.similarity(x, "rbf", 0.5))))
    expected = (gradient(x + 1e-6 * along) - gradient(x - 1e-6 * along)) / 2e-6
    assert error(jax.jit(lambda x: jax.jvp(gradient, (x,), (along,)))(x)[1], expected) < 1e-6


def test_k_and_batches_may_be_traced():
    x = cloud(2, 6, 30)
    each = jax.vmap(lambda x, h: cs.similarity(x, half_distance=h, standardize=True))
    found = jax.jit(each)(x, np.array([2.0, 5]))
    assert np.asarray(found[1]) == pytest.approx(
        cs.similarity(x[1], half_distance=5, standardize=True), rel=1e-5
    )
    slope = jax.jit(jax.grad(lambda k: cs.similarity([0, 2], k=k)[0, 1]))
    assert slope(1.0) == pytest.approx(-2 / np.e**2)
    for kernel in ("jaccard", "identity"):
        binary = (x[0, [0, 0, 1, 2], :4] > 0) * 1.0
        found = jax.jit(cs.similarity, static_argnums=1)(binary, kernel)
        assert np.asarray(found) == pytest.approx(cs.similarity(binary, kernel))
    with pytest.raises(cs.BadInput, match="give k or half_distance"):
        jax.jit(cs.similarity)(x[0])
    assert np.isnan(jax.jit(lambda k: cs.similarity(x[0], k=k))(-1.0)).all()
