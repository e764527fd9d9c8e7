import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, squareform
from scipy.special import logsumexp

import conjsearch as cs
from conjsearch.data import resources
from conjsearch.data.kernels import spectrum

ORDERS = [0.5, 1, 2, 3, math.inf]
pytestmark = pytest.mark.filterwarnings("error")


def cloud(size, width, seed=0):
    return np.random.default_rng(seed).normal(size=(size, width))


def mean(x, w, t):
    x, w = x[w > 0], w[w > 0]
    if math.isinf(t):
        return x.max() if t > 0 else x.min()
    return np.exp(w @ np.log(x)) if t == 0 else (w @ x**t) ** (1 / t)


def naive(z, p, orders=ORDERS):
    p = p / p.sum()
    values = np.linalg.eigvalsh(z * np.sqrt(np.outer(p, p)))
    values = values[values > 1e-14]
    return np.array([[1 / mean(z @ p, p, q - 1), 1 / mean(values, values, q - 1)] for q in orders])


def both(table):
    return table[["lcr", "vendi"]].to_numpy()


def test_iris(known, iris):
    for case in known["iris"]:
        row = cs.diversity(iris, q=case["q"], k=case["k"], by="species").iloc[0]
        expected = {"lcr": case["lcr"], "vendi": case["vendi"]} | case["by_class"]
        assert row[list(expected)].to_dict() == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("kernel", "k", "matrix"),
    [
        ("exp", 0.7, lambda x: np.exp(-0.7 * cdist(x, x))),
        ("exp", 900, lambda x: np.exp(-900 * cdist(x, x))),
        ("rmsd", 2, lambda x: np.exp(-2 * cdist(x, x) / 3**0.5)),
        ("rbf", 30, lambda x: np.exp(-30 * cdist(x, x, "sqeuclidean"))),
        ("bray-curtis", None, lambda x: 1 - cdist(x, x, "braycurtis")),
        ("gower", None, lambda x: 1 - cdist(*[x / np.ptp(x, axis=0)] * 2, "cityblock") / 3),
        ("inverse", None, lambda x: 1 / (1 + cdist(x, x))),
        ("cosine", None, lambda x: 1 - cdist(x, x, "cosine")),
    ],
)
@pytest.mark.parametrize("size", [2, 300, 830])
def test_every_route_agrees_with_the_definition(kernel, k, matrix, size):
    rng = np.random.default_rng(size)
    x, p = np.abs(cloud(size, 3)), rng.integers(0, 9, size) + np.eye(size)[0]
    x[1 : size // 20] = x[0]
    expected = naive(matrix(x), p)
    assert np.abs(cs.similarity(x, kernel, k) - matrix(x)).max() < 1e-11
    options = {"kernel": kernel, "k": k, "weights": p}
    first = kernel == "rbf"  # whose smallest eigenvalues are beyond float64
    found = both(cs.diversity(x, ORDERS[first:], **options))
    assert found == pytest.approx(expected[int(first) :], rel=1e-10)
    shortcuts = cs.diversity(x, [2, math.inf], **options)
    assert both(shortcuts) == pytest.approx(expected[[2, 4]], rel=1e-10)


def test_the_banded_route(monkeypatch):
    monkeypatch.setattr(spectrum, "_BANDED_FROM", 100)
    x = cloud(530, 4)
    expected = naive(np.exp(-cdist(x, x)), np.ones(530))
    assert both(cs.diversity(x, ORDERS, 1)) == pytest.approx(expected, rel=1e-11)


def test_orders_0_2_and_infinity_need_no_full_spectrum(monkeypatch):
    x = cloud(200, 3)
    z = np.exp(-cdist(x, x))
    expected = naive(z, np.ones(200), [0, 2, math.inf])
    monkeypatch.delattr(spectrum, "eigenvalues")
    assert cs.vendi(z, [2, math.inf]) == pytest.approx(expected[1:, 1])
    monkeypatch.setattr(resources, "fits", lambda floats: floats < 200**2)
    assert both(cs.diversity(x, "0,2,inf", 1)) == pytest.approx(expected)


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize("clusters", [2, 60])
def test_near_duplicates_far_from_the_origin_keep_their_digits(offset, clusters):
    x = 1e3 * cloud(clusters, 5)[np.arange(300) % clusters] + 1e-4 * cloud(300, 5, 1) + offset
    expected = naive(np.exp(-1e4 * cdist(x, x)), np.ones(300))
    assert both(cs.diversity(x, ORDERS, 1e4)) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("unit", [1e-200, 1e-6, 1e200])
def test_the_chosen_k_follows_the_unit(unit):
    x = cloud(400, 3)
    plain, scaled = cs.diversity(x, 1), cs.diversity(x * unit, 1)
    assert scaled.k[0] * unit == pytest.approx(plain.k[0])
    assert both(scaled) == pytest.approx(both(plain))


@pytest.mark.parametrize("shape", [(40, 2), (1500, 2), (1500, 60)])
def test_the_chosen_k_is_midway_between_the_trivial_ends(shape):
    x = 50 * cloud(*shape)
    sweep = cs.diversity(x, 2, sweep=True, scores="lcr")
    progress = np.log(sweep.lcr) / np.log(len(x))
    low, high = np.interp([0.05, 0.95], progress, np.log(sweep.k))
    assert progress.iloc[0] < 0.05 and progress.iloc[-1] > 0.95
    assert cs.diversity(x, 2).k[0] == pytest.approx(np.exp((low + high) / 2), rel=0.08)


def test_row_order_repeats_and_cores_change_nothing(monkeypatch):
    x, counts = cloud(900, 3), np.arange(900) % 3
    repeated = np.random.default_rng(0).permutation(np.repeat(x, counts + 1, axis=0))
    expected = cs.diversity(x, [0, 2], weights=counts + 1)
    assert cs.diversity(repeated, [0, 2]).to_numpy() == pytest.approx(expected.to_numpy())
    monkeypatch.setattr(resources, "usable_cores", lambda: 5)
    assert cs.diversity(x, [0, 2], weights=counts + 1).equals(expected)


def test_rows_that_differ_only_in_a_tiny_column_are_distinct():
    assert cs.diversity([[1e20, 0], [1e20, 1], [1e20, 1], [1e20, -0.0]], 0, 1).vendi[0] == 2


@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize("kernel", ["exp", "cosine", "inverse"])
def test_identical_items_count_as_one(rows, kernel):
    table = cs.diversity(np.full((rows, 2), 0.1), [-1, 0, 1, 2, 100, math.inf], kernel=kernel)
    assert both(table) == pytest.approx(1)


def test_a_score_that_float64_cannot_resolve_is_withheld():
    with pytest.warns(UserWarning, match="too small to resolve"):
        table = cs.diversity(cloud(50, 1), [-1, 0, 0.1, 1], 1e-13)
    assert table.vendi.tolist() == pytest.approx([math.nan, 50, math.nan, 1], nan_ok=True)


@pytest.mark.parametrize("kernel", ["exp", "cosine"])
def test_very_rare_elements(oracle, kernel):
    x, p = np.abs(cloud(4, 4)), [1, 1e-25, 1e-12, 1]
    z = np.exp(-cdist(x, x)) if kernel == "exp" else 1 - cdist(x, x, "cosine")
    table = cs.diversity(x, [-1, 0.2], 1 if kernel == "exp" else None, kernel=kernel, weights=p)
    assert table.vendi.tolist() == pytest.approx([oracle.vendi(z, q, p) for q in table.q], 1e-10)


@pytest.mark.parametrize("shape", [(3000, 50), (20, 50)])
def test_the_rank_of_single_precision_embeddings(shape):
    x = (cloud(shape[0], 7) @ cloud(7, shape[1], 1)).astype(np.float32)
    assert cs.diversity(x, 0, kernel="cosine", scores="vendi").vendi[0] == 7


def test_each_score_says_why_it_does_not_apply():
    with pytest.warns(UserWarning, match="rows 1 and 3 .* cosine -0.707"):
        table = cs.diversity([[1, 0], [0, 1], [-1, 1]], 0, kernel="cosine")
    assert both(table)[0] == pytest.approx([math.nan, 2], nan_ok=True)
    chain = [[1, 1, 0], [1, 1, 1], [0, 1, 1]]
    with pytest.warns(UserWarning, match="eigenvalue -0.414"):
        assert cs.diversity(chain, 0, kernel="precomputed").lcr[0] == pytest.approx(4 / 3)
    with pytest.raises(cs.BadInput, match="semidefinite"):
        cs.diversity(chain, 0, kernel="precomputed", scores="vendi")


def test_negative_features_with_nonnegative_cosines_have_an_lcr():
    x = [[1, 0.9], [1, -0.9], [1, 1], [1, 1.1]]
    expected = naive(1 - cdist(x, x, "cosine"), np.ones(4))
    assert both(cs.diversity(x, ORDERS, kernel="cosine")) == pytest.approx(expected)


def test_a_function_of_any_objects():
    def overlap(first, second):
        return len(set(first) & set(second)) / len(set(first))

    with pytest.warns(UserWarning, match="symmetric"):
        assert cs.diversity(["a", "ab"], 0, kernel=overlap).lcr[0] == pytest.approx(7 / 6)
    words, counts = pd.Series({"x": "a", "y": "ab"}), pd.Series({"y": 3, "x": 1})
    table = cs.diversity(words, 0, kernel=overlap, weights=counts, scores="lcr")
    assert table.lcr[0] == pytest.approx(1 / 4 + 6 / 7)
    x = cloud(9, 2)[[0, 0, *range(9)]]
    table = cs.diversity(x, ORDERS, kernel=lambda a, b: np.exp(-np.abs(a - b).sum()))
    assert both(table) == pytest.approx(naive(np.exp(-cdist(x, x, "cityblock")), np.ones(11)))


@pytest.mark.parametrize("q", [-2, 0, 1, 2, math.inf])
def test_partition_and_relative_entropy_follow_their_definitions(q):
    rng = np.random.default_rng(1)
    x, labels = cloud(25, 2)[rng.integers(25, size=40)], rng.integers(3, size=40)
    p, u = (w / w.sum() for w in rng.integers(0, 4, (2, 40)))
    z = np.exp(-cdist(x, x))
    row = cs.diversity(x, q, 1, weights=p, by=labels, reference=u).iloc[0]
    assert row.cross == pytest.approx(mean(1 / (z @ u), p, 1 - q))
    assert row.relative == pytest.approx(mean(z @ p / (z @ u), p, q - 1))
    expected = {}
    for label in range(3):
        part = p * (labels == label)
        own = {"weight": part.sum(), "gamma": mean(1 / (z @ p), part / part.sum(), 1 - q)}
        for prefix, column in (("", part), ("normalized_", part / part.sum())):
            own[prefix + "alpha"] = mean(1 / (z @ column), part / part.sum(), 1 - q)
            own[prefix + "rho"] = mean(z @ p / (z @ column), part / part.sum(), 1 - q)
            own[prefix + "beta"] = 1 / own[prefix + "rho"]
        vendi = naive(z, part, [q])[0, 1]
        assert row.partition["classes"][str(label)] == pytest.approx(own | {"vendi": vendi})
        expected[label] = own
    classes = pd.DataFrame(expected).T
    for name in classes.columns[1:]:
        assert row[name] == pytest.approx(mean(classes[name], classes.weight, 1 - q))


def test_cross_entropy_of_an_outlier_beyond_the_range_of_exp():
    x, other = np.vstack([cloud(30, 2), [[2000, 0]]]), cloud(20, 2, 1)
    expected = np.exp(-np.mean(logsumexp(-cdist(x, other), axis=1, b=1 / 20)))
    table = cs.diversity(x, [1, 0], 1, against=other)
    assert table.cross.tolist() == pytest.approx([expected, math.inf], rel=1e-10)
    assert both(table) == pytest.approx(both(cs.diversity(x, [1, 0], 1)))


def test_a_reference_that_misses_an_element():
    table = cs.diversity(np.eye(2), [0, 1, 2], kernel="precomputed", reference=[1, 0])
    assert table.cross.tolist() == pytest.approx([math.inf, math.inf, 2])
    assert table.relative.tolist() == pytest.approx([1, math.inf, math.inf])


@pytest.mark.parametrize("size", [20, 120])
def test_eigen_elements(size):
    x = cloud(size, 3)[[0, 0, *range(size)]]
    values, vectors = np.linalg.eigh(np.exp(-cdist(x, x)) / len(x))
    found = cs.diversity(x, 1, 1, eigen=4).eigen[0]
    assert [entry["eigenvalue"] for entry in found] == pytest.approx(values[:-5:-1])
    for entry, vector in zip(found, vectors.T[::-1], strict=False):
        vector = vector * np.sign(vector @ entry["loadings"])
        assert entry["loadings"] == pytest.approx(vector, abs=1e-8)
        assert entry["element"] == pytest.approx(vector @ x / np.abs(vector).sum(), abs=1e-8)


def test_repeated_eigenvalues_are_all_found_and_zeros_left_out():
    z = np.kron(np.eye(5), np.ones((30, 30)))
    found = cs.diversity(z, 1, kernel="precomputed", eigen=7).eigen[0]
    assert [entry["eigenvalue"] for entry in found] == pytest.approx([0.2] * 5)
    loadings = np.array([entry["loadings"] for entry in found])
    assert loadings @ loadings.T == pytest.approx(np.eye(5), abs=1e-9)


def test_standardized_columns():
    x = np.column_stack([cloud(30, 2) * [1, 1e6], np.full(30, 0.1)])
    expected = cs.diversity(x[:, :2] / x[:, :2].std(axis=0), 1, 1)
    assert both(cs.diversity(x, 1, 1, standardize=True)) == pytest.approx(both(expected))
    scaled, p = x[:, :2] / x[:, :2].std(axis=0), np.arange(30) % 3
    found = cs.diversity(x, ORDERS, 1, standardize=True, weights=p)
    assert both(found) == pytest.approx(naive(np.exp(-cdist(scaled, scaled)), p))


@pytest.mark.parametrize("kernel", ["exp", "rmsd", "rbf", "inverse"])
def test_similarity_is_one_half_at_the_half_distance(kernel):
    table = cs.diversity([0, 3], 1, kernel=kernel, half_distance=3)
    assert table.lcr[0] == pytest.approx(4 / 3)
    assert cs.similarity([0, 3], kernel, table.k[0])[0, 1] == pytest.approx(0.5)


def test_the_chosen_k_of_rbf_follows_the_square_of_the_unit():
    plain, scaled = (cs.diversity(cloud(60, 3) * unit, 2, kernel="rbf") for unit in (1, 100))
    assert scaled.k[0] * 100**2 == pytest.approx(plain.k[0])
    assert 2 < plain.lcr[0] < 30


def test_jaccard_and_tanimoto():
    x = np.random.default_rng(0).poisson(0.5, (40, 6))
    x[:2] = 0
    z = 1 - cdist(x > 0, x > 0, "jaccard")
    assert both(cs.diversity(x, ORDERS, kernel="jaccard")) == pytest.approx(naive(z, np.ones(40)))
    assert cs.similarity(x > 0, "tanimoto") == pytest.approx(z)
    assert cs.similarity([[1, 2], [3, 0]], "tanimoto")[0, 1] == pytest.approx(3 / 11)
    with pytest.warns(UserWarning, match="nonnegative"):
        table = cs.diversity([[1, 0], [-1, 0]], 2, kernel="tanimoto")
    assert both(table)[0] == pytest.approx([math.nan, 1.8], nan_ok=True)


def test_gower_of_numbers_labels_and_gaps():
    frame = pd.DataFrame(
        {
            "name": list("abcd"),
            "mass": [10, 30, None, 50],
            "diet": ["seed", "fish", "seed", "leaf"],
            "flies": [True, True, False, False],
        }
    )
    with pytest.raises(cs.BadInput, match="--missing keep"):
        cs.diversity(frame, kernel="gower")
    z = squareform([1.5 / 3, 1 / 2, 0, 0, 0.5 / 3, 1 / 2]) + np.eye(4)
    found = cs.diversity(frame, ORDERS, kernel="gower", missing="keep")
    assert both(found) == pytest.approx(naive(z, np.ones(4)))
    complete = cs.similarity(frame.dropna().reset_index(drop=True), "gower")
    assert complete.loc["b"].to_dict() == pytest.approx({"a": 0.5, "b": 1, "d": 0.5 / 3})


def test_entropies_and_ordinariness():
    x, p = cloud(12, 2), np.arange(1, 13) / 78
    options = {"weights": p, "by": np.arange(12) % 2, "reference": np.ones(12)}
    numbers = cs.diversity(x, [1, 2], 1, ordinariness=True, **options)
    assert numbers.elements.ordinariness.to_numpy() == pytest.approx(np.exp(-cdist(x, x)) @ p)
    for unit, log in (("bits", np.log2), ("nats", np.log)):
        table = cs.diversity(x, [1, 2], 1, entropy=unit, **options)
        for name in ("lcr", "vendi", "cross", "relative", "rho"):
            assert table[name].to_numpy() == pytest.approx(log(numbers[name].to_numpy()))
        assert table.classes.vendi.to_numpy() == pytest.approx(log(numbers.classes.vendi.values))
        assert table.classes.weight.equals(numbers.classes.weight)
    assert cs.diversity([0], 1, 1, against=[2000], entropy="nats").cross[0] == pytest.approx(2000)


def test_classes_of_embeddings_have_a_vendi_score_where_lcr_has_none():
    x, labels = cloud(30, 4), np.arange(30) % 2
    with pytest.warns(UserWarning, match="nonnegative"):
        classes = cs.diversity(x, 1, kernel="cosine", by=labels).classes
    expected = [cs.vendi(1 - cdist(x[j::2], x[j::2], "cosine")) for j in range(2)]
    assert classes.vendi.tolist() == pytest.approx(expected) and classes.alpha.isna().all()


@pytest.mark.parametrize(
    ("shape", "options"),
    [((6000, 8), {"scores": "lcr"}), ((100_000, 64), {"scores": "vendi", "kernel": "cosine"})],
)
def test_large_jobs_hold_neither_z_nor_a_copy_of_the_embeddings(monkeypatch, shape, options):
    monkeypatch.setattr(resources, "usable_cores", lambda: 2)
    x = cloud(*shape)
    tracemalloc.start()
    cs.diversity(x, **options)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6


def test_a_job_too_large_is_refused_with_what_would_work(monkeypatch):
    monkeypatch.setattr(resources, "free_memory", lambda: 8e6)
    with pytest.raises(cs.BadInput, match=r"needs 0.1 GB.*--scores lcr.*up to 1,000 rows"):
        cs.diversity(cloud(4000, 2))


@pytest.mark.parametrize("kernel", ["exp", "inverse", "rbf"])
def test_the_gpu_route_on_the_cpu(monkeypatch, kernel):
    monkeypatch.setattr("conjsearch.devices.gpu_count", lambda: 1)
    x = 1e6 + cloud(90, 3)
    for q in ([1, 3], [2, math.inf]):
        options = {"kernel": kernel, "weights": np.arange(90) + 1, "by": np.arange(90) % 9}
        found, expected = (cs.diversity(x, q, 2, device=d, **options) for d in ("gpu", "cpu"))
        assert "Computed on the GPU." in found.attrs["notes"]
        assert found.iloc[:, :-1].to_numpy() == pytest.approx(expected.iloc[:, :-1].values, 1e-10)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([[1, math.nan]], {}, r"entry \[0, 1\] is nan"),
        ([], {}, "a row per element"),
        (["a", "b"], {}, "real numbers"),
        (np.eye(3), {}, "--kernel precomputed"),
        ([[0, 0], [1, 2]], {"kernel": "cosine"}, "row of zeros"),
        ([1, 2], {"kernel": "spline"}, "must be one of"),
        ([1, 2], {"kernel": "cosine", "k": 2}, "--k does not apply"),
        ([1, 2], {"k": 0}, "above 0"),
        ([1, 2], {"half_distance": -1}, "half-distance must be above 0"),
        ([1, 2], {"half_distance": 1, "k": 1}, "only one"),
        ([1, -2], {"kernel": "bray-curtis"}, "from 0 up"),
        ([1, 2], {"missing": "mean"}, "--missing must be"),
        ([1, 2], {"entropy": "bans"}, "bits or nats"),
        ([1, 2], {"traits": [1, 2]}, "--communities"),
        ([1, 2], {"by": ["a"]}, "2 labels"),
        ([1, 2], {"by": ["a", None]}, "entry 1 is empty"),
        ([1, 2], {"weights": {"a": 1, "b": 2}}, "rows have no names"),
        ([1, 2], {"plot": "scores.csv"}, "must end in"),
        ([1, 2], {"kernel": lambda a, b: [a, b]}, "one number"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(cs.BadInput, match=message):
        cs.diversity(data, **options)
