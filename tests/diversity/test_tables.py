import json
import pickle
import re
import sys
from decimal import Decimal
from types import SimpleNamespace
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import conjsearch as cs
from conjsearch import read_features
from conjsearch.cli import main

X = np.array([[1.5, 1200.25], [-0.25, 1201.0], [3.0, 1199.5], [2.125, 1198.0]])
CLEAN = "name,a,b\nw,1.5,1200.25\nx,-0.25,1201\ny,3,1199.5\nz,2.125,1198\n"
BARE = "1.5,1200.25\n-0.25,1201\n3,1199.5\n2.125,1198\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")


def scores(data, **options):
    options.setdefault("k", None if "kernel" in options else 1)
    return cs.diversity(data, **options)[["lcr", "vendi"]].to_numpy()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        BARE,
        GERMAN,
        CLEAN.split("\n", 1)[1],
        "\ufeff" + BARE.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("-", "−"),
        GERMAN.replace("name;", ""),
        CLEAN.replace("name", ""),
        CLEAN.replace("w,", '"w; the\nfirst, of four",'),
        CLEAN.replace("1200.25", '"1,200.25"'),
        GERMAN.replace("1200,25", "1.200,25").replace("1201", "1\u00a0201"),
        BARE.replace(",", ";").replace(".", ","),
        "Survey, second wave\n\n" + GERMAN,
        "sep=;\n" + GERMAN,
        "Survey,,\nYear,2024,\n" + CLEAN,
        "Survey\n" + BARE,
        "```csv\n" + CLEAN + "```\n",
        "site,400,500\n" + CLEAN.split("\n", 1)[1],
        "site,400.5,500.5\n" + CLEAN.split("\n", 1)[1],
        "# made by hand, in haste, twice\n" + BARE,
        CLEAN.replace("w,", "Bétula,").encode("cp1252"),
        GERMAN.replace("1201", "1\u00a0201").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        "# a b\n" + BARE.replace(",", "   "),
        "id,a,b,label\n7,1.5,1200.25,0\n3,-0.25,1201,1\n9,3,1199.5,1\n4,2.125,1198,0\n",
        "date,a,b\n" + "".join(f"{45000 + 9 * i},{a},{b}\n" for i, (a, b) in enumerate(X)),
        pd.DataFrame(X).to_csv(),
        "Survey, second wave\n\na,b\n" + BARE,
        "a\tb\n" + BARE.replace(",", "\t").replace("\n", "\t\n"),
    ],
)
def test_a_table_as_people_save_it(save, text):
    assert scores(save(text)) == pytest.approx(scores(X), rel=1e-13)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1201", "12O1"), "line 3, column 'b' holds '12O1'"),
        (CLEAN.replace("1201", ""), "line 3, column 'b' is empty"),
        (CLEAN.replace("1201", "inf"), "line 3, column 'b' holds 'inf'"),
        (CLEAN.replace("1.5", "n/a"), "line 2, column 'a' holds 'n/a'"),
        (BARE.replace("1.5", "1.S"), "line 1 reads '1.S, 1200.25'"),
        (GERMAN.replace("1199,5", "1199.5"), "line 4, column 'b' .* decimal mark ','"),
        ("a,b\n1,5%\n2,7%\n", "line 2, column 'b' holds '5%'"),
        ("a,b\n1,NA\n2,NA\n5,?\n7,NA\n9,3\n", r"line 2, column 'b' holds 'NA'.*3 more"),
        ("a;b\n1,234;5\n2,500;7\n", "--decimal"),
        ("a\tb\n987\t5\n1.234\t7\n", "--decimal"),
        ("a\n1,5\n2,25\n", "--sep"),
        ("a,b\n1,5,2\n2,25,3\n", "needs quotes"),
        (CLEAN.replace("1199.5", "1199,5"), "line 4 has 4 cells"),
        ("land,2019,2020\nA,1,2\nB,3,5\n", "--header"),
        (CLEAN + "Total,6.375,4798.75\n", "line 6, .* summary"),
        ("n,a\n" + "".join(f"{i},{i * i}\n" for i in range(1, 13)), "'n' counts the rows"),
        ("a,b\nx,y\n", "no column is left"),
        ("a,b\n", "no data below line 1"),
        ("\n\n", "empty"),
        (CLEAN.encode("utf-16-le"), "not text"),
        (CLEAN.replace("x,", '"x,'), "line 3 .* stray quote"),
        ("0,1\n" + BARE, "--header"),
        ("120 340\n155 210\n480 125\n", "--sep space"),
        ("1 200\n3 400\n", "--sep space"),
        ("tree,1\noak,3\nash,2\nelm,5\n", "--header"),
        (",2.5,7\n3.5,4,1\n1,6,2\n", "line 1, column '1' is empty"),
        ("-0,5\n1,25\n", "--sep ,"),
        (CLEAN + "Keskiarvo,1.59,1199.69\nHajonta,1.37,1.28\n", "'Keskiarvo'.* --footer 2"),
        (CLEAN + "Razem,6.375,4798.75\nn,4,4\n", "'Razem'.* --footer 2"),
        ("1,05\n2,50\n", "--sep ,"),
        ("art,1,2,3\noak,0,5,0\nash,4,0,1\n", "--header"),
        ("leaf,400.5,410.5\na,0.1,0.2\nb,0.3,0.2\n", "--header"),
        ("400,500,600\n0.1,0.2,0.3\n0.3,0.2,0.1\n", "--header"),
        ("depth,0.5,1,2\na,1.1,0.2,2.3\nb,0.3,2.1,0.2\n", "--header"),
        (CLEAN + "Min,-0.25,1198\nMax,3,1201\n", "--footer 2"),
        (CLEAN + "All birds,1,1\n", "--footer 1"),
        ("1,2,3\n0,5,0\n4,0,1\n", "--header"),
        ("2019,2020\n3,5\n4,8\n", "--header"),
        ("205,101,333\n0,5,0\n4,0,1\n", "--header"),
        ("a,b\n1,3/4\n2,1/2\n", "--keep if it is a ratio"),
        (CLEAN + "Mean,1.59,1199.69\nSD,1.37,1.28\n", "line 6, 'Mean'.* --footer 2"),
        (CLEAN + "SD,1.37,1.28\n", "--footer 1"),
        (CLEAN + "Total individuals,,7\n", "--footer 1"),
        (CLEAN + "Std. dev.,1,1\nremark,,\n", "--footer 2"),
        (CLEAN + ",6.375,4798.75\n", "line 6 looks like a summary"),
        (CLEAN + ",1.59,1199.69\n", "line 6 looks like a summary"),
        (CLEAN + "Yhteensä,6.375,4798.75\n", "summary"),
        (BARE + "6.375,4798.75\n", "summary"),
        (CLEAN.replace("w,", "Total,6.375,4798.75\nw,"), "line 2, .* summary"),
    ],
)
def test_a_fault_or_ambiguity_is_named(save, text, message):
    with pytest.raises(cs.BadInput, match=message):
        cs.diversity(save(text))


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("a;b\n1,234;5\n2,500;7\n", {"decimal": ","}, [[1.234, 5], [2.5, 7]]),
        ("a\n1,5\n2,25\n", {"sep": ";"}, [1.5, 2.25]),
        ("land,2019,2020\nA,1,2\nB,3,5\n", {"header": True}, [[1, 2], [3, 5]]),
        ("0,1,2\n1,1,2\n", {"header": False}, [[0, 1, 2], [1, 1, 2]]),
        ("a\tb\n9.870\t5\n1.234\t7\n", {}, [[9.87, 5], [1.234, 7]]),
        ("120 340\n155 210\n", {"sep": "space"}, [[120, 340], [155, 210]]),
        ("120 340\n155 210\n", {"sep": ";"}, [120340, 155210]),
        ("species,1,2,3\noak,0,5,0\nash,4,0,1\n", {}, [[0, 5, 0], [4, 0, 1]]),
        ("oak,0,5,0\nash,4,0,1\n", {}, [[0, 5, 0], [4, 0, 1]]),
        ("0,1,2\n.5,1.5,2.5\n.25,1.0,3.5\n", {}, [[0.5, 1.5, 2.5], [0.25, 1, 3.5]]),
        ("land,2019,2020\nA,1,2\nB,3,5\n", {"drop": ["land"]}, [[1, 2], [3, 5]]),
        ("a\tb\n7\t2\t\n3\t5\t\n", {}, [[7, 2], [3, 5]]),
        ("k,a,\nw,1,\nx,NA,lost\ny,2,\n", {"missing": "drop"}, [1, 2]),
        ("".join(f"{i * i},5;1,25\n" for i in range(12)), {}, np.arange(12) ** 2),
        ("1,2,3\n4,5,6\n", {}, [[1, 2, 3], [4, 5, 6]]),
        ("x\n8\n4\n2\n1\n1\n", {}, [8, 4, 2, 1, 1]),
        ("x,y\n1,0\n0,1\n1,1\n", {}, [[1, 0], [0, 1], [1, 1]]),
        ("a,b\n1,3/4\n2,50%\n", {"keep": "b"}, [[1, 0.75], [2, 0.5]]),
        ("a,b\noak,plot 1\nash,plot 2\n", {"kernel": "identity", "columns": "b"}, [0, 1e9]),
        (CLEAN + "Mean,1.59,1199.69\nSD,1.37,1.28\n", {"footer": 2}, X),
        (CLEAN.replace("z,", "Max,"), {"footer": 0}, X),
        (CLEAN.replace("1201", "NA"), {"missing": "drop"}, X[[0, 2, 3]]),
        (CLEAN.replace("-0.25", ""), {"missing": "zero"}, np.maximum(X, 0)),
        ("id,a\n1,2\n3,5\n", {"keep": "id"}, [[1, 2], [3, 5]]),
        ("a,b\n1,TRUE\n3,false\n", {}, [[1, 1], [3, 0]]),
        (CLEAN.replace("1201", "?"), {"drop": ["b"]}, X[:, 0]),
        (CLEAN, {"columns": "b,a"}, X),
        (BARE, {"weights": "2", "q": 0, "scores": "vendi,lcr", "k": 1e9}, X[:, 0]),
    ],
)
def test_options_settle_it(save, text, options, rows):
    shared = {name: options[name] for name in ("q", "k") if name in options}
    assert scores(save(text), **options) == pytest.approx(scores(rows, **shared))


def test_a_matrix_of_fractions(save):
    assert scores(save("1,1/2\n1/2,1\n"), kernel="precomputed")[:, 0] == pytest.approx(4 / 3)
    for text in ("1,nan\nnan,1\n", "1,0\n", "1,,0\n0,1,0\n0,0,1\n", "1,x\nx,1\n"):
        with pytest.raises(cs.BadInput):
            scores(save(text), kernel="precomputed")


def test_typed_cells_stay_as_stored(tmp_path):
    expected = [[1.234, 1.5, 1.234], [2.125, 2.5, 2.5]]
    book = openpyxl.Workbook()
    for row in (["a", "b", "c"], [1.234, "1,5", 1.234], [2.125, "2,5", "2,5"]):
        book.active.append(row)
    book.save(tmp_path / "x.xlsx")
    assert read_features(tmp_path / "x.xlsx").to_numpy().tolist() == expected
    for kind in ("Float64", "double[pyarrow]"):
        frame = pd.DataFrame({"a": pd.array([1.234, 2.125], kind), "b": ["1,5", "2,5"]})
        frame.assign(c=[Decimal("1.234"), Decimal("2.5")]).to_parquet(tmp_path / "x:1.parquet")
        assert read_features(tmp_path / "x:1.parquet").to_numpy().tolist() == expected


@pytest.mark.parametrize("stored", ["", "<v>0</v>", "<v>7</v>"])
def test_formulas_need_their_values(tmp_path, stored):
    book = openpyxl.Workbook()
    for row in (["a", "b"], [1.5, "=A2*2"], [2.5, "=A3*2"]):
        book.active.append(row)
    book.save(tmp_path / "bare.xlsx")
    with ZipFile(tmp_path / "bare.xlsx") as old, ZipFile(path := tmp_path / "x.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(r"<v ?/>|<v></v>", stored, old.read(name).decode()))
    assert read_features(path, drop="b").shape == (2, 1)
    if "7" in stored:
        assert read_features(path)["b"].tolist() == [7, 7]
    else:
        with pytest.raises(cs.BadInput, match="line 2, column 'b' is a formula with no stored"):
            read_features(path)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("id,species\n1,oak\n2,oak\n3,oak\n4,ash\n", {}),
        ("tag,species\nk,oak\nl,oak\nm,oak\nn,ash\n", {}),
        ("site,species,count\na,oak,4\nb,oak,2\nb,ash,2\n", {"weights": "count"}),
        ("id,species,count\n1,oak,4\n2,oak,2\n3,ash,2\n", {"weights": "count"}),
    ],
)
def test_hill_numbers_need_to_know_the_kinds(save, text, options):
    with pytest.raises(cs.BadInput, match="--species 'species'"):
        cs.diversity(save(text), kernel="identity", **options)
    for settled in ({"species": "species"}, {"columns": "species"}):
        found = scores(save(text), kernel="identity", q=1, **options, **settled)
        assert found == pytest.approx(4 / 3**0.75)


def test_a_site_in_each_row_is_no_kind(save):
    path = save("plot,tree,stems\na,oak,4\nb,oak,2\nc,ash,2\n")
    with pytest.raises(cs.BadInput, match="--species 'tree'"):
        cs.diversity(path, kernel="identity", weights="stems")


def test_a_list_of_words_may_have_no_header(save):
    for text in ("oak\noak\noak\nash\n", "ash\noak\noak\noak\n"):
        with pytest.raises(cs.BadInput, match="--no-header"):
            cs.diversity(save(text), kernel="identity")
        assert scores(save(text), kernel="identity", q=1, header=False) == pytest.approx(
            4 / 3**0.75
        )


def test_missing_values_drop_whole_rows(save):
    path = save("mm,g,n,sex\n1,2,1,f\nNA,NA,1,f\n2,1,3,NA\n3,5,,m\n4,4,2,m\n6,3,1,f\n")
    with pytest.raises(cs.BadInput, match="--missing drop"):
        cs.diversity(path, weights="n", by="sex")
    options = {"standardize": True, "k": 1, "missing": "drop"}
    expected = cs.diversity([[1, 2], [4, 4], [6, 3]], weights=[1, 2, 1], by=list("fmf"), **options)
    frame = pd.read_csv(path)
    for found in (
        cs.diversity(path, weights="n", by="sex", **options),
        cs.diversity(frame.convert_dtypes(), weights="n", by="sex", **options),
        cs.diversity(frame[["mm", "g"]].to_numpy(), weights=frame.n, by=frame.sex, **options),
    ):
        pd.testing.assert_frame_equal(found.classes, expected.classes)
        assert "3 rows, after dropping 3 with a missing value." in found.notes
    regions = cs.diversity(save("x,region\n1,EU\n2,NA\n"), by="region", missing="keep")
    assert set(regions.classes["class"]) == {"EU", "NA"}


def test_python_sees_what_the_command_prints():
    frame = pd.DataFrame({"mm": [39.1, 39.5, 46.3], "g": [3750, 3800, 5250], "year": 2007})
    with pytest.warns(UserWarning) as caught:
        table = cs.diversity(frame.assign(**{"<b>": "x"}))
    said = " ".join(str(warning.message) for warning in caught)
    assert "'year'" in said and "'g' holds" in said
    assert "Columns used (3)" in repr(table) and "Columns used (3)" in table._repr_html_()
    assert "<b>" not in table._repr_html_()
    assert type(table[["q"]]) is pd.DataFrame
    assert pickle.loads(pickle.dumps(table)).notes == table.notes


def test_a_sweep_draws_its_figure_in_a_notebook(monkeypatch):
    monkeypatch.delitem(sys.modules, "IPython", raising=False)
    assert "<img" in cs.diversity(X, sweep=True)._repr_html_()
    shown = []
    assert "<img" not in cs.diversity(X)._repr_html_()
    shell = SimpleNamespace(get_ipython=object, version_info=(9, 0))
    monkeypatch.setitem(sys.modules, "IPython", shell)
    display = SimpleNamespace(Image=bytes, display=shown.append)
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    assert "<img" not in cs.diversity(X, sweep=True)._repr_html_()
    assert [image[:4] for image in shown] == [b"\x89PNG"]


def test_the_features_can_be_inspected(save):
    frame = read_features(save(GERMAN), decimal=",")
    assert frame.equals(pd.DataFrame(X, columns=["a", "b"]))
    assert "Not used as features: 'name' (text)." in frame.attrs["notes"]


def test_binary_formats(tmp_path):
    frame = pd.DataFrame(X, list("wxyz"), ["a", "b"])
    frame.to_parquet(tmp_path / "x.parquet")
    np.save(tmp_path / "x.npy", X.reshape(4, 1, 2))
    book = openpyxl.Workbook()
    for row in [["Survey"], [], [None, "a", "b"], *([None, *row] for row in X.tolist())]:
        book.active.append(row)
    book.create_sheet("Notes", 0).append(["a remark"])
    book.active = 1
    book.save(tmp_path / "x.xlsx")
    pd.DataFrame({"e": list(X), "n": [5, 1, 2, 2]}).to_parquet(tmp_path / "cells.parquet")
    assert scores(tmp_path / "cells.parquet", columns="e") == pytest.approx(scores(X))
    for name in ("x.parquet", "x.npy", "x.xlsx"):
        assert scores(tmp_path / name) == pytest.approx(scores(X))
    book["Notes"].append([1, 2])
    book.active["C5"] = "#DIV/0!"
    book.save(tmp_path / "x.xlsx")
    with pytest.raises(cs.BadInput, match="--sheet"):
        scores(tmp_path / "x.xlsx")
    with pytest.raises(cs.BadInput, match="line 5, column 'b'"):
        scores(tmp_path / "x.xlsx", sheet="Sheet")


@pytest.mark.parametrize("name", ["x.parquet", "x.npy", "x.xlsx"])
def test_damaged_and_missing_files(save, name):
    path = save(CLEAN, name)
    with pytest.raises(cs.BadInput, match="not a readable"):
        scores(path)
    with pytest.raises(cs.BadInput, match="No such file"):
        scores(path.replace(name, "gone" + name))


def test_a_frame_warns_of_numbers_left_out_and_names_a_bad_cell():
    frame = pd.DataFrame({"PassengerId": [5, 9], "a": [0.5, 1], "target": [0.5, 1]}, ["p", "r"])
    with pytest.warns(UserWarning, match="'PassengerId', 'target'"):
        assert cs.diversity(frame).attrs["columns"] == ["a"]
    for bad in ([1.0, None], [1, "x"], pd.array([1, None], "Int64")):
        with pytest.raises(cs.BadInput, match="row 'r', column 'b'"):
            cs.diversity(frame.assign(b=bad))


def test_weights_and_classes_are_matched_by_name(save):
    expected = cs.diversity(X, k=1, weights=[1, 2, 3, 4], by=list("ssst")).iloc[:, :-1].to_numpy()
    for weights, by in (
        (
            save("name,n\nz,4\nx,2\nw,1\ny,3\n", "n.csv"),
            save("name,c\nz,t\nx,s\nw,s\ny,s", "c.csv"),
        ),
        (save("4,u,z\n2,u,x\n1,v,w\n3,v,y\n", "m.csv"), save("s\ns\ns\nt\n", "d.txt")),
        (pd.Series([4, 3, 2, 1], list("zyxw")), {"z": "t", "w": "s", "x": "s", "y": "s"}),
    ):
        found = cs.diversity(save(CLEAN), k=1, weights=weights, by=by)
        assert found.iloc[:, :-1].to_numpy() == pytest.approx(expected)
    with pytest.raises(cs.BadInput, match="nothing is given for 'y'"):
        cs.diversity(save(CLEAN), weights=save("name,n\nz,4\nx,2\nw,1\n", "n.csv"))


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c\na,1,.5,.25\nb,.5,1,.1\nc,.25,.1,1\n",
        "name,c,a,b\na,.25,1,.5\nb,.1,.5,1\nc,1,.25,.1\n",
        "a,b,c\n1,.5,.25\n.5,1,.1\n.25,.1,1\n",
    ],
)
def test_a_labelled_similarity_matrix(save, text):
    z = [[1, 0.5, 0.25], [0.5, 1, 0.1], [0.25, 0.1, 1]]
    found = scores(save(text), kernel="precomputed", weights={"c": 7, "b": 2, "a": 1}, q=1)
    assert found[0] == pytest.approx([cs.lcr(z, 1, [1, 2, 7]), cs.vendi(z, 1, [1, 2, 7])])


def test_a_second_data_set_is_matched_by_column_name(save):
    other = save("b,extra,a\n1200,5,1\n1198,6,2\n", "other.csv")
    expected = cs.diversity(X, k=1, against=[[1, 1200], [2, 1198]]).to_numpy()
    assert cs.diversity(save(CLEAN), k=1, against=other).to_numpy() == pytest.approx(expected)


def test_the_command_prints_json_alone(known, iris, save, capsys):
    path = save(iris.to_csv(index=False))
    assert main(["diversity", path, "--k", "1,.5", "--by", "species", "--eigen=1", "--json"]) == 0
    printed = capsys.readouterr()
    rows = {(row["k"], row["q"]): row for row in json.loads(printed.out)}
    for case in known["iris"]:
        row = rows[case["k"], case["q"]]
        assert (row["lcr"], row["vendi"]) == pytest.approx((case["lcr"], case["vendi"]), rel=1e-9)
        assert list(row["partition"].pop("classes")) == ["setosa", "versicolor", "virginica"]
        assert row["partition"] == pytest.approx(case["by_class"], rel=1e-9)
    assert "Columns used (4)" in printed.err


def test_the_command_sweeps_without_overwriting(save, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save("mine", "data-sweep.png")
    assert main(["diversity", save(CLEAN), "--sweep", "--q", "-inf,1/2"]) == 0
    assert "similarity halves at distance" in capsys.readouterr().out
    assert (tmp_path / "data-sweep.png").read_text() == "mine"
    assert (tmp_path / "data-sweep-2.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_escapes_text_and_refuses_cleanly(save, capsys):
    path = save(CLEAN.replace("w,", "\x1b[2J,").replace(",a,", ",\x1b[2J,"))
    assert main(["diversity", path, "--by", "name", "--eigen", "1"]) == 0
    assert "\x1b" not in capsys.readouterr().out
    assert main(["diversity", path, "--by", "nme"]) == 2
    assert "Did you mean 'name'?" in capsys.readouterr().err


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c\na,0,5,2\nb,5,0,4\nc,2,4,0\n",
        "name,c,a,b\na,2,0,5\nb,4,5,0\nc,0,2,4\n",
        "0,5,2\n5,0,4\n2,4,0\n",
    ],
)
def test_a_distance_matrix_is_not_taken_for_features(save, text):
    for k in (None, 1):
        with pytest.raises(cs.BadInput, match="--kernel distances"):
            cs.diversity(save(text), k=k)
    z = np.exp(-0.5 * np.array([[0, 5, 2], [5, 0, 4], [2, 4, 0]]))
    found = scores(save(text), kernel="distances", k=0.5, q=1)
    assert found[0] == pytest.approx([cs.lcr(z, 1), cs.vendi(z, 1)])
    assert scores(save(text), kernel="exp", k=0.5, q=1) != pytest.approx(found)
    with pytest.raises(cs.BadInput, match="0 on its diagonal"):
        scores(z, kernel="distances", k=1)


@pytest.mark.parametrize("name", ["count", "Abundance", "n", "rel_freq", "Number of trees"])
def test_counts_give_hill_numbers_and_are_no_coordinates(save, name):
    path = save(f"species,{name}\noak,30\nash,25\nelm,25\noak,20\nyew,0\n")
    for options in ({}, {"weights": name}, {"kernel": "identity"}):
        with pytest.raises(cs.BadInput, match="--kernel identity"):
            cs.diversity(path, **options)
    hill = [[value] * 2 for value in (3, 2**1.5, 8 / 3, 2)]
    assert scores(path, weights=name, kernel="identity") == pytest.approx(np.array(hill))
    assert scores(path, keep=name) == pytest.approx(scores([30, 25, 25, 20, 0]))


def test_hill_numbers_of_bare_counts():
    frame = pd.DataFrame({"count": [5, 5, 5]})
    table = cs.diversity(frame, weights="count", kernel="identity", by=list("aab"), eigen=1)
    assert table[["lcr", "vendi"]].to_numpy() == pytest.approx(3)


def test_a_column_that_swamps_the_others_is_named():
    frame = pd.DataFrame({"mm": [39.1, 39.5, 46.3], "g": [3750, 3800, 5250]})

    def hints(data, **options):
        return [n for n in cs.diversity(data, **options).attrs["notes"] if "--standardize" in n]

    assert "'g'" in hints(frame)[0]
    assert not hints(frame, standardize=True)
    assert not hints(X)


def test_an_empty_file_gets_its_error_and_no_other_message(tmp_path, caplog):
    (tmp_path / "empty.csv").touch()
    with pytest.raises(cs.BadInput, match="empty"):
        cs.diversity(tmp_path / "empty.csv")
    assert caplog.records == []
