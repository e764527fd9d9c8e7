import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from ml_dtypes import bfloat16
from scipy.spatial.distance import cdist

import conjsearch as cs
from conjsearch.data.kernels import spectrum

A = np.array([[1, 0.5, 0.25], [0.5, 1, 0.125], [0.25, 0.125, 1]])
ORDERS = [-math.inf, -2, 0, 0.3, 1, 2, 7, math.inf]


def cosines(size, rank, dtype=float, seed=0):
    rows = np.random.default_rng(seed).random((size, rank)).astype(dtype)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows @ rows.T


@pytest.mark.parametrize("name", ["lcr", "vendi"])
def test_awkward_matrices_are_right_or_refused(known, name):
    score = getattr(cs, name)
    for case in known["matrices"]:
        z = [[float(x) if isinstance(x, str) else x for x in row] for row in case["Z"]]
        p = case["p"] and [float(w) for w in case["p"]]
        if case[name] == "error":
            with pytest.raises(ValueError):
                score(z, float(case["q"]), p)
        else:
            assert score(z, float(case["q"]), p) == pytest.approx(case[name], rel=1e-10), case


def test_the_blog_posts_figures():
    diversity = cs.lcr(np.eye(8), p=[0.93] + [0.01] * 7)
    assert (round(math.log2(diversity), 2), round(diversity, 2)) == (0.56, 1.48)
    colours = np.eye(4)
    colours[:3, :3] = 1
    assert round(cs.lcr(colours), 2) == 1.75


@pytest.mark.parametrize("seed", range(6))
def test_weights_over_forty_orders_of_magnitude(oracle, seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(5, 2))[[0, 1, 2, 3, 4, seed % 5][: 5 + seed % 2]]
    z, p = np.exp(-cdist(points, points)), 10.0 ** -rng.uniform(0, 40, len(points))
    for score, exact in ((cs.vendi, oracle.vendi), (cs.lcr, oracle.lcr)):
        expected = [float(exact(z, q, p)) for q in ORDERS]
        assert score(z, ORDERS, p) == pytest.approx(expected, rel=1e-10)
        assert [score(z, q, p) for q in ORDERS] == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(
    ("coarsen", "tolerance"),
    [
        (lambda z: cosines(60, 5, np.float32), 1e-5),
        (lambda z: cosines(60, 5, np.float32).astype(float), 1e-5),
        (lambda z: z.astype(np.float32).astype(str).astype(float), 1e-5),
        (lambda z: z.astype(np.float16), 1e-2),
        (lambda z: z.round(6), 1e-4),
        (lambda z: z.round(3), 1e-2),
    ],
)
@pytest.mark.parametrize("p", [None, np.arange(1, 61)])
def test_rounded_input_is_judged_at_its_own_precision(coarsen, tolerance, p):
    z = cosines(60, 5)
    assert cs.vendi(coarsen(z), 0, p) == 5
    for q in (-1, 1, 2, math.inf):
        assert cs.vendi(coarsen(z), q, p) == pytest.approx(cs.vendi(z, q, p), rel=tolerance)
        assert cs.lcr(coarsen(z), q, p) == pytest.approx(cs.lcr(z, q, p), rel=tolerance)


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_small_eigenvalues_below_the_rounding_count_if_none_is_negative(dtype):
    z = (np.full((400, 400), 0.96875) + np.eye(400) / 32).astype(dtype)
    assert cs.vendi(z, 1) == pytest.approx(cs.vendi(z.astype(float), 1), rel=1e-9)


def test_a_flawless_matrix_keeps_its_small_eigenvalues():
    for gap in (1e-3, 1e-6, 1e-9, 1e-12):
        assert cs.vendi(np.full((3, 3), 1 - gap) + gap * np.eye(3), 0) == 3


@pytest.mark.parametrize("q", [1, 2, math.inf])
@pytest.mark.parametrize("p", [None, [1, 1, 1e-30]])
def test_a_slightly_indefinite_matrix_is_refused_on_every_route(q, p):
    side = math.sqrt(0.5) + 1e-8
    with pytest.raises(cs.BadInput, match="positive semidefinite"):
        cs.vendi([[1, side, 0], [side, 1, side], [0, side, 1]], q, p)


def test_labelled_weights_and_columns_are_matched_by_name():
    frame = pd.DataFrame(A, list("abc"), list("abc"))[list("cab")]
    for score in (cs.lcr, cs.vendi):
        expected = pytest.approx(score(A, 1, [1, 2, 7]))
        assert score(frame, 1, pd.Series({"c": 7, "a": 1, "b": 2})) == expected
        assert score(frame, 1, {"b": 2, "c": 7, "a": 1}) == expected
    with pytest.raises(cs.BadInput, match=r"nothing is given for 'c'.*no row is named 'd'"):
        cs.lcr(frame, 1, {"a": 1, "b": 2, "d": 7})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1, 0], [0]],), "rectangular"),
        ((np.ones((2, 3)),), "square"),
        ((np.zeros((0, 0)),), "square"),
        ((A.astype(complex),), "real numbers"),
        ((A, "one"), "q must be"),
        ((A, 1, [1, 2]), "3 numbers"),
        ((np.ma.masked_equal(A, 0.5),), "masked"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(cs.BadInput, match=message):
        cs.vendi(*arguments)


def test_input_is_left_as_it_was():
    for z in (cosines(70, 3), np.asfortranarray(cosines(70, 3)), cosines(70, 3, np.float32)):
        before, p = z.copy(), np.arange(70.0)
        for q in (0, 1, 2, math.inf):
            cs.vendi(z, q), cs.vendi(z, q, p), cs.lcr(z, q, p)
        assert (z == before).all()
        assert (p == np.arange(70)).all()


@pytest.mark.parametrize("size", [10, 17, 18, 41, 97])
def test_the_band_matrix_has_the_same_eigenvalues(size):
    from scipy.linalg import eigvals_banded

    noise = np.random.default_rng(size).normal(size=(size, size))
    for matrix in (noise + noise.T, np.eye(size), np.ones((size, size))):
        band = spectrum.to_band(np.triu(matrix), 8, 20)
        expected = np.linalg.eigvalsh(matrix)
        assert eigvals_banded(band, lower=True) == pytest.approx(expected, abs=1e-12)


def test_concrete_scores_load_neither_jax_nor_pandas():
    code = (
        "import sys, conjsearch as cs; cs.vendi([[1]]); cs.lcr([[1]]);"
        "print({'jax', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
