import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, squareform

import conjsearch as cs
from conjsearch.cli import main
from conjsearch.data import measures, partition

ORDERS = [-1, 0, 1, 2, math.inf]
WIDE = "site,oak,ash,Pinus nigra\nnorth,5,0,1\nsouth,2,2,0\nridge,0,3,9\n"
LONG = (
    "site,species,count\nnorth,oak,4\nsouth,ash,2\nnorth,Pinus nigra,1\nnorth,oak,1\n"
    "south,oak,2\nridge,ash,3\nridge,Pinus nigra,9\n"
)
TRAITS = "species,height,leaf\nPinus_nigra,3,0.5\nyew,9,9\nash,2,2\nOak,1,1.5\n"
COUNTS = pd.DataFrame(
    [[5, 0, 1], [2, 2, 0], [0, 3, 9]], ["north", "south", "ridge"], ["oak", "ash", "Pinus nigra"]
)
POINTS = np.array([[1, 1.5], [2, 2], [3, 0.5]])
Z = np.exp(-cdist(POINTS, POINTS))
pytestmark = pytest.mark.filterwarnings("error")


def mean(x, w, t):
    x, w = x[w > 0], w[w > 0] / w.sum()
    if math.isinf(t):
        return x.max() if t > 0 else x.min()
    return np.exp(w @ np.log(x)) if t == 0 else (w @ x**t) ** (1 / t)


def by_definition(counts, z, q):
    parts = counts / counts.to_numpy().sum()
    everywhere, rows = z @ parts.sum().to_numpy(), {}
    for site, part in zip(parts.index, parts.to_numpy(), strict=True):
        here = part > 0
        row = {"weight": part.sum(), "gamma": mean(1 / everywhere[here], part[here], 1 - q)}
        for prefix, column in (("", part), ("normalized_", part / part.sum())):
            within = (z @ column)[here]
            row[prefix + "alpha"] = mean(1 / within, part[here], 1 - q)
            row[prefix + "rho"] = mean(everywhere[here] / within, part[here], 1 - q)
            row[prefix + "beta"] = 1 / row[prefix + "rho"]
        values = np.linalg.eigvalsh(z * np.sqrt(np.outer(part, part)) / part.sum())
        values = values[values > 1e-13]
        rows[site] = row | {"vendi": 1 / mean(values, values, q - 1)}
    return pd.DataFrame(rows).T


def agrees(table, counts, z):
    for row in table.itertuples():
        expected = by_definition(counts, z, row.q)
        found = table.classes.query("q == @row.q").set_index("class")
        assert sorted(found.index) == sorted(expected.index)
        found = found.loc[expected.index, expected.columns].to_numpy()
        assert found == pytest.approx(expected.to_numpy(), rel=1e-10)
        for name in partition.MEASURES:
            overall = mean(expected[name].values, expected.weight.values, 1 - row.q)
            assert getattr(row, name) == pytest.approx(overall, rel=1e-10)
        assert row.lcr == pytest.approx(row.gamma)


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("given", ["nothing", "exp", "cosine", "bray-curtis", "matrix"])
def test_every_measure_follows_its_definition(monkeypatch, dense, given):
    monkeypatch.setattr(partition.Partition, "_is_dense", lambda *_: dense)
    # The dense route then takes two products, and shares each among threads.
    monkeypatch.setattr(partition, "_CELLS_AT_ONCE", 40 * 90)
    monkeypatch.setattr(partition, "_CELLS_IN_A_RUN", 7 * 90)
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(1.5, (70, 90))).rename(
        index="s{}".format, columns="t{}".format
    )
    x = pd.DataFrame(rng.random((90, 3)), counts.columns)
    x.iloc[1] = x.iloc[0]
    near = np.exp(-2 * cdist(x, x))
    shuffled = pd.DataFrame(near, x.index, x.index).sample(frac=1, random_state=0)
    z, options = {
        "nothing": (np.eye(90), {}),
        "exp": (near, {"traits": x[::-1], "k": 2}),
        "cosine": (1 - cdist(x, x, "cosine"), {"traits": x, "kernel": given}),
        "bray-curtis": (1 - cdist(x, x, "braycurtis"), {"traits": x, "kernel": given}),
        "matrix": (near, {"similarity": shuffled}),
    }[given]
    agrees(cs.diversity(counts, [0, 1, math.inf], communities="rows", **options), counts, z)


def test_an_asymmetric_similarity_is_read_by_rows():
    z = np.array([[1, 0.9, 0], [0.1, 1, 0.3], [0.2, 0, 1]])
    frame = pd.DataFrame(z, COUNTS.columns, COUNTS.columns)[::-1]
    table = cs.diversity(COUNTS, 2, communities="rows", similarity=frame, scores="lcr")
    assert table.classes.rho.tolist() == pytest.approx(by_definition(COUNTS, z, 2).rho.tolist())


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (WIDE, {"communities": "rows"}),
        (COUNTS.T.to_csv(), {"communities": "columns"}),
        ("# from a pipeline\n#OTU ID" + COUNTS.T.to_csv(sep="\t"), {"communities": "columns"}),
        (COUNTS.to_csv(sep=";").replace(";0", ";"), {"communities": "rows", "missing": "zero"}),
        (WIDE + "bog,1,NA,1\n,1,2,3\n", {"communities": "rows", "missing": "drop"}),
        (WIDE + "Total,7,5,10\n", {"communities": "rows", "footer": 1}),
        (COUNTS.assign(year=1999, soil="clay").to_csv(), {"communities": "rows", "drop": "year"}),
        (WIDE.replace("5,0,1", "4,0,0\nnorth,1,0,1"), {"communities": "rows", "by": "site"}),
        (LONG, {"species": "species", "by": "site", "weights": "count"}),
    ],
)
def test_every_layout_gives_the_same(save, text, options):
    agrees(cs.diversity(save(text), ORDERS, **options), COUNTS, np.eye(3))
    agrees(cs.diversity(save(text), ORDERS, 1, traits=save(TRAITS, "t.csv"), **options), COUNTS, Z)


def test_numbers_as_names(save):
    path = save("plot,101,102,103\n7,5,0,1\n8,2,2,0\n9,0,3,9\n")
    traits = save("code,height,leaf\n103,3,0.5\n102,2,2\n101,1,1.5\n", "t.csv")
    table = cs.diversity(path, 1, 1, communities="rows", traits=traits)
    agrees(table, COUNTS.set_axis(list("789")), Z)


def test_arrays_are_matched_in_order():
    for options in ({"traits": POINTS, "k": 1}, {"similarity": Z}):
        table = cs.diversity(COUNTS.T.to_numpy(), 1, communities="columns", **options)
        agrees(table, COUNTS.set_axis(list("123")), Z)
        with pytest.warns(UserWarning, match="matched in order"):
            agrees(cs.diversity(COUNTS, 1, communities="rows", **options), COUNTS, Z)


def test_distances_sheets_and_traits_within_a_long_table(save, tmp_path):
    names = COUNTS.columns
    with pd.ExcelWriter(book := tmp_path / "all.xlsx") as writer:
        COUNTS.to_excel(writer, sheet_name="counts")
        pd.DataFrame(cdist(POINTS, POINTS), names, names).to_excel(writer, sheet_name="apart")
    options = {"kernel": "distances", "half_distance": math.log(2), "similarity": f"{book}#apart"}
    agrees(cs.diversity(book, 1, communities="rows", sheet="counts", **options), COUNTS, Z)
    long = pd.read_csv(save(LONG)).join(pd.DataFrame(POINTS, names, ["x", "y"]), on="species")
    options = {"species": "species", "by": "site", "weights": "count", "columns": "x,y"}
    agrees(cs.diversity(long, 1, 1, traits=long, **options), COUNTS, Z)
    scaled = cs.diversity(long, 1, 1, traits=long, standardize=True, **options)
    agrees(scaled, COUNTS, np.exp(-cdist(*[POINTS / POINTS.std(axis=0)] * 2)))


def test_the_scale_of_traits_does_not_depend_on_the_sites(save):
    options = {"communities": "rows", "traits": save(TRAITS), "standardize": True}
    together = cs.diversity(COUNTS, 1, 1, **options).classes.normalized_alpha[0]
    alone = cs.diversity(COUNTS.iloc[:1, [0, 2]], 1, 1, **options).lcr[0]
    assert alone == pytest.approx(together)


def test_missing_traits_are_never_zero_unasked(save):
    path, traits = save(WIDE.replace(",0", ",")), save(TRAITS.replace("2,2", "2,"), "t.csv")
    with pytest.raises(cs.BadInput, match=r"t\.csv.*line 4.*--missing zero,drop"):
        cs.diversity(path, communities="rows", traits=traits, missing="zero")
    table = cs.diversity(path, 1, 1, communities="rows", traits=traits, missing="zero,drop")
    agrees(table, COUNTS.drop(columns="ash"), Z[::2, ::2])


def test_a_site_whose_species_are_all_dropped_is_left_out(save):
    path, traits = save(WIDE + "bog,0,4,0\n"), save(TRAITS.replace("2,2", "2,"), "t.csv")
    with pytest.warns(UserWarning, match="no species remains there: 'bog'"):
        table = cs.diversity(path, 1, 1, communities="rows", traits=traits, missing="drop")
    agrees(table, COUNTS.drop(columns="ash"), Z[::2, ::2])


def test_the_footer_of_the_abundances_hides_no_total_of_the_traits(save):
    traits = save(TRAITS + "Mean,3.75,3.25\n", "t.csv")
    with pytest.raises(cs.BadInput, match=r"t\.csv.*'Mean', looks like a summary"):
        cs.diversity(save(WIDE + "Total,7,5,10\n"), communities="rows", traits=traits, footer=1)


def test_an_empty_site_and_a_doubtful_name_are_reported(save):
    with pytest.warns(UserWarning, match="nothing was found there: 'bog'"):
        agrees(cs.diversity(save(WIDE + "bog,0,0,0\n"), 1, communities="rows"), COUNTS, np.eye(3))
    with pytest.warns(UserWarning, match="'oak', 'Oak' differ only in case"):
        cs.diversity(save(LONG + "bog,Oak,1\n"), species="species", weights="count")


def test_taxonomy_and_gower(save):
    ranks = "species,family,genus\noak,F,Quercus\nash,F,Quercus\nPinus nigra,P,Quercus\n"
    table = cs.diversity(COUNTS, 1, communities="rows", traits=save(ranks), kernel="taxonomy")
    agrees(table, COUNTS, squareform([2 / 3, 0, 0]) + np.eye(3))
    mixed = "species,leaf,height\noak,lobed,10\nash,pinnate,20\nPinus nigra,needle,50\n"
    table = cs.diversity(COUNTS, 1, communities="rows", traits=save(mixed), kernel="gower")
    agrees(table, COUNTS, squareform([0.375, 0, 0.125]) + np.eye(3))
    with pytest.warns(UserWarning, match="'leaf'. --kernel gower"):
        cs.diversity(COUNTS, communities="rows", traits=save(mixed))


def random_tree(rng, tips):
    """Its text, and for each tip the branches above it."""
    if len(tips) == 1:
        return tips[0], {tips[0]: []}
    cuts = np.unique(rng.integers(1, len(tips), 2))
    texts, paths = [], {}
    for part in np.split(np.array(tips), cuts):
        text, below = random_tree(rng, part.tolist())
        length = rng.random()
        texts.append(f"{text}:{length!r}")
        paths |= {tip: [length, *path] for tip, path in below.items()}
    return f"({','.join(texts)})", paths


@pytest.mark.parametrize("seed", range(3))
def test_a_tree_gives_shared_history_or_decay_along_its_paths(seed):
    rng = np.random.default_rng(seed)
    text, paths = random_tree(rng, [f"t{j}" for j in range(30)])
    names = rng.permutation(list(paths))[:20]
    counts = pd.DataFrame(rng.poisson(1, (4, 20)), list("abcd"), names)
    shared = np.array([[sum(set(paths[a]) & set(paths[b])) for a in names] for b in names])
    depths = shared.diagonal()
    options = {"communities": "rows", "tree": text + ";"}
    agrees(
        cs.diversity(counts, ORDERS, **options), counts, shared / np.outer(depths, depths) ** 0.5
    )
    z = np.exp(-0.3 * (depths + depths[:, None] - 2 * shared))
    agrees(cs.diversity(counts, ORDERS, 0.3, **options), counts, z)


@pytest.mark.parametrize(
    "text",
    [
        "((oak:1,ash:1):3,Pinus_nigra:4);",
        "[&R] (\r\n ('oak' : 1e0 [&rate=2], ash:1.0)95/0.9:3,\r\n 'Pinus nigra':4\r\n)root:7",
        "\ufeff(Pinus nigra:4,((ash:1,'o''k, (x)':5):0,oak:1):3);\n",
        "(" * 3000 + "(oak:1,ash:1):3,Pinus_nigra:4" + "):0" * 3000 + ";",
    ],
    ids=range(4),
)
def test_newick_as_programs_write_it(save, text):
    table = cs.diversity(COUNTS, 1, communities="rows", tree=save(text, "tree.nwk"))
    agrees(table, COUNTS, squareform([0.75, 0, 0]) + np.eye(3))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("((oak:1,ash:1):3,Pinus_nigra:4;", "character 31: ';' leaves the brackets unbalanced"),
        ("((oak:1,ash:1):3,Pinus_nigra:4", "not a whole Newick tree"),
        ("((oak:1,ash):3,Pinus_nigra:4);", "branch to 'ash' has no length"),
        ("((oak:1,ash:-1):3,Pinus_nigra:4);", "'-1' is no branch length"),
        ("((oak:1,ash:1:2):3,Pinus_nigra:4);", "':' is out of place"),
        ("((oak:1,5,ash:1,5):3,Pinus_nigra:4);", "more than one tip named '5'"),
        ("((oak,ash),,Pinus_nigra);", "Every tip needs a name"),
        ("(oak,ash,Pinus_nigra);(oak,ash);", "give one tree"),
        ("(oak,ash);", "nothing is given for the species 'Pinus nigra'"),
        ("#NEXUS\nbegin trees;", "Export the tree as Newick"),
        ("", "not a whole Newick tree"),
    ],
)
def test_a_faulty_tree(save, text, message):
    with pytest.raises(cs.BadInput, match=message):
        cs.diversity(COUNTS, communities="rows", tree=save(text, "tree.nwk"))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (WIDE.replace("5,0", "5,"), {}, "line 2, column 'ash' is empty.*--missing zero"),
        (WIDE.replace("5,0", "5,-1"), {}, "line 2, column 'ash' .* negative"),
        (WIDE + "Total,7,5,10\n", {}, "--footer 1"),
        (COUNTS.assign(Total=COUNTS.sum(axis=1)).to_csv(), {}, "--drop 'Total'"),
        (COUNTS.assign(N=COUNTS.sum(axis=1)).iloc[[0, 1, 2, 1]].to_csv(index=False), {}, "'N'"),
        (COUNTS.assign(elevation=300).to_csv(), {}, "--drop 'elevation'"),
        (COUNTS.assign(yew=["+", "", "+"]).to_csv(), {"missing": "zero"}, r"holds '\+'"),
        ("trap,a,b\n1,5,0\n2,1,1\n3,0,2\n4,1,7\n", {}, "--by 'trap'"),
        ("lake,a,b\n3,5,0\n4,1,1\n8,0,2\n9,1,7\n", {}, "--by 'lake'"),
        ("lake,a,b\n310,5,0\n102,1,1\n205,0,2\n", {}, "--by 'lake'"),
        (COUNTS.assign(wet=[0.3, 1.2, 4.5]).to_csv(), {}, "--drop 'wet'"),
        (COUNTS.assign(numOtus=3).to_csv(), {}, "--drop 'numOtus'"),
        (WIDE + "\nSource: our survey\n", {"missing": "zero"}, "--footer 1"),
        (
            "site,a,b,c,d\nk,1,0,2,5\nl,0,1,2,0\nm,0,1,3,0\nMedia,0.3,0.7,2.3,1.7\n",
            {},
            "--footer 1",
        ),
        (LONG, {}, "--species and --by"),
        (COUNTS.T.to_csv(index_label="species"), {}, "--communities columns"),
        (COUNTS.T.to_csv(), {"traits": pd.DataFrame(POINTS, COUNTS.columns)}, "the other way"),
        (WIDE, {"traits": pd.DataFrame(POINTS, ["oak", "ash", "fir"])}, "species 'Pinus nigra'"),
        (
            WIDE,
            {"traits": pd.DataFrame([1, 2, 3, 4], [*COUNTS, "oak"])},
            "'oak' is described twice",
        ),
        (WIDE, {"similarity": np.eye(4)}, "this has 4 rows"),
        (WIDE, {"kernel": "gower"}, "--traits"),
        (WIDE, {"similarity": Z, "tree": "t"}, "give one"),
        (WIDE, {"weights": "oak"}, "--weights does not apply"),
        (WIDE, {"communities": "sites"}, "rows or columns"),
        (LONG, {"communities": None, "species": "species"}, "--weights 'count'"),
        (
            "species\noak\nash\n",
            {"communities": None, "species": "species", "traits": [1, 2]},
            "named",
        ),
    ],
)
def test_a_fault_or_doubt_is_named(save, text, options, message):
    with pytest.raises(cs.BadInput, match=message):
        cs.diversity(save(text), **{"communities": "rows"} | options)


def test_slow_vendi_scores_wait_to_be_asked_for(monkeypatch):
    monkeypatch.setattr(measures, "_QUICK_BY_CLASS", 1)
    options = {"communities": "rows", "traits": pd.DataFrame(POINTS, COUNTS.columns), "k": 1}
    with pytest.warns(UserWarning, match="--scores lcr,vendi"):
        assert cs.diversity(COUNTS, **options).classes.vendi.isna().all()
    agrees(cs.diversity(COUNTS, scores="lcr,vendi", **options), COUNTS, Z)


def test_the_command(save, capsys):
    words = ["diversity", save(WIDE), "--communities", "rows", "--traits", save(TRAITS, "t.csv")]
    words += ["--k", "1", "--q", "2", "--ordinariness"]
    assert main([*words, "--json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    for site, expected in by_definition(COUNTS, Z, 2).iterrows():
        assert row["partition"]["classes"][site] == pytest.approx(expected.to_dict())
    assert row["ordinariness"] == pytest.approx(dict(zip(COUNTS, Z @ [7, 5, 10] / 22, strict=True)))
    assert main([*words, "--entropy", "bits", "--eigen", "1"]) == 0
    text = capsys.readouterr().out
    assert "'ridge'" in text and f"{math.log2(row['lcr']):.6g}" in text
