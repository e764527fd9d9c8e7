"""The page, from run folders written as a hunt writes them."""

import contextlib
import re
import shlex
from xml.etree import ElementTree

import numpy as np
import pytest

from conjsearch import hunt, read_run
from conjsearch.chunks import Chunk
from conjsearch.cli import main
from conjsearch.conjecture import Conjecture
from conjsearch.outcomes import Finding, Status
from conjsearch.report import render, write
from conjsearch.search.rows import Rows
from conjsearch.store import folder
from conjsearch.store.findings import Findings
from conjsearch.store.rows import RowWriter

HOSTILE = '</title></style><script>alert("$x$")</script> & <img src=x onerror=1>'


def band(**keys):
    """False just when a is 2 or 3."""
    grid = {"n": [2, 1], "a": [4, 1, 2, 3]}
    return Conjecture("sum(x) * (a - 1) * (a - 4) >= 0", {"x": "positive(n)"}, grid, **keys)


@contextlib.contextmanager
def hunting(directory, conjecture, gaps, witnesses=None):
    """A live run with one row for each cell in `gaps`."""
    statement, witnesses = conjecture.statement, witnesses or {}
    settings = folder.RunSettings(name=conjecture.name)
    with folder.locked(directory, statement, settings):
        folder.write_json(directory / "summary.json", {"budget": {"starts": 1}})
        rows = RowWriter(directory, statement)
        for cell, gap in gaps.items():
            status = Status.CERTIFIED if cell in witnesses else Status.NO_VIOLATION
            columns = map(np.array, ([cell], [1.0], [0], [0], [gap], [1.0], [7], [status.code]))
            rows.add(Rows(Chunk(0, (cell,), range(1)), *columns, ("descent",)))
        rows.flush()
        findings = Findings(directory, statement)
        for cell, witness in witnesses.items():
            document = {"format": 1, "conjecture": statement.mapping, "witness": witness}
            document["parameters"] = statement.cells[cell].parameters
            findings.add(Finding(cell, Status.CERTIFIED, document))
        yield directory


def tree(directory):
    return ElementTree.fromstring(re.sub("<style>.*?</style>", "", render(directory), flags=re.S))


def text(element):
    return "".join(element.itertext())


def tiles(page):
    rows = page.findall(".//table[@class='map']/tr")[2:]
    return [[cell.get("class", "").split()[1:2] for cell in row.findall("td")] for row in rows]


@pytest.fixture
def refuted(tmp_path):
    conjecture = band(title=HOSTILE, source=HOSTILE, name=HOSTILE)
    gaps = {0: 0.0, 1: 0.5, 2: -4.0, 5: 0.0, 7: -1.0}
    witnesses = {2: {"x": ["1", "1/2"]}, 7: {"x": ["3"]}}
    with hunting(tmp_path / "it's <a> $(run)", conjecture, gaps, witnesses) as directory:
        pass
    return directory


def test_the_map_is_in_numerical_order_and_marks_each_state(refuted):
    assert tiles(tree(refuted)) == [
        [["tight"], ["untested"], ["refuted"], ["untested"]],
        [["loose"], ["refuted"], ["untested"], ["tight"]],
    ]


def test_every_cell_of_a_large_ragged_grid_has_one_tile(tmp_path):
    grid = {"a": ["range(25)"], "b": [1, 2], "c": ["b", 2, 7], "d": [0, "inf"], "e": [1]}
    conjecture = Conjecture("x >= 0", {"x": "positive()"}, grid, where="a != b")
    with hunting(tmp_path, conjecture, {0: 1.0}):
        shown = [td.get("title").split(":")[0] for td in tree(tmp_path).iterfind(".//td[@title]")]
    assert sorted(shown) == sorted(cell.label for cell in conjecture.statement.cells)


def test_the_users_text_stays_text(refuted):
    page = write(refuted).read_text(encoding="utf-8")
    assert "<script" not in page and "<img" not in page
    assert page.count("</title>") == page.count("</style>") == 1
    assert text(tree(refuted).find(".//h1")) == HOSTILE


def test_the_page_fetches_nothing(refuted):
    page = tree(refuted)
    assert not [key for element in page.iter() for key in element.attrib if key in ("src", "href")]
    assert not re.search(r"url\(|@import", render(refuted))


def test_the_style_reaches_nothing_outside_the_report(refuted):
    style = re.search("<style>(.*)</style>", render(refuted), re.S)[1]
    rules = re.findall(r"([^{}]+)\{", re.sub(r"/\*.*?\*/", "", style))
    selectors = [selector.strip() for rule in rules for selector in rule.split(",")]
    assert selectors and all(re.match(r"\.conjsearch-report( [^+~]|$)", s) for s in selectors)


def test_the_verify_command_works_as_shown(refuted, monkeypatch):
    monkeypatch.chdir(refuted.parent)
    command = next(text(pre) for pre in tree(refuted).iter("pre") if "verify" in text(pre))
    assert main(shlex.split(command)[1:]) == 0


def test_the_witness_is_drawn_and_typeset(refuted):
    witness = tree(refuted).find(".//section[@class='witness']")
    drawn = [[td.text for td in table.iter("td")] for table in witness.iter("table")]
    assert drawn == [["3"], ["1", "1/2"]]  # the simplest first
    assert re.search(r"begin\{gather\*\}\s*x = .*frac\{1\}\{2\}", text(witness))


def test_a_stack_of_complex_matrices_gets_a_panel_for_each_part(tmp_path):
    conjecture = Conjecture("real(tr(A[0])) <= 0", {"A": "matrix(1, 1, complex=True, count=2)"})
    witness = {"A": {"re": [[["1e400"]], [["0"]]], "im": [[["-2"]], [["3"]]]}}
    with hunting(tmp_path, conjecture, {0: -1.0}, {0: witness}):
        captions = [text(caption) for caption in tree(tmp_path).iter("figcaption")]
    assert captions == ["Re A[0]", "Im A[0]", "Re A[1]", "Im A[1]"]


def test_a_live_run_with_no_finding_does_not_read_as_true(tmp_path):
    with hunting(tmp_path, band(), dict.fromkeys(range(8), 0.25)):
        words = text(tree(tmp_path))
    assert "not a proof" in words and "still going on" in words and "Refuted" not in words


def test_a_run_with_no_rows_says_so(tmp_path):
    with hunting(tmp_path, band(), {}):
        assert "Nothing was tested" in text(tree(tmp_path))


def test_a_certificate_that_does_not_verify_is_not_shown(tmp_path):
    with hunting(tmp_path, band(), {0: -1.0}, {0: {"x": ["1", "1"]}}):
        page = tree(tmp_path)
    assert "Inconclusive" in text(page) and "not a counterexample" in text(page)
    assert page.find(".//section[@class='witness']") is None


def test_the_report_of_a_hunt_that_stopped_early_agrees_with_its_rows(tmp_path):
    conjecture = Conjecture("sum(x) <= 1", {"x": "vector(n)"}, {"n": [1, 40]})
    run = hunt(conjecture, out=tmp_path, workers=1)
    page = tree(tmp_path)
    assert "false at n=1" in text(page) and "may fail in other cells" in text(page)
    assert tiles(page) == [[["refuted"], ["untested"]]]
    heading, *rows = ([text(x) for x in row] for row in page.find(".//table[@class='figures']"))
    for name, *shown in rows:
        mine, shown = (
            run.table[run.table.strategy == name],
            dict(zip(heading[1:], shown, strict=True)),
        )
        assert {
            key: int(shown[key]) for key in set(mine.status)
        } == mine.status.value_counts().to_dict()
        assert float(shown["smallest gap"].split()[0]) == pytest.approx(mine.gap.min(), rel=0.06)


def test_the_command_writes_only_into_a_run(refuted, tmp_path):
    assert main(["report", str(refuted)]) == 0
    assert (refuted / "report.html").read_text(encoding="utf-8").startswith("<!doctype html>")
    assert main(["report", str(tmp_path)]) == 2
    assert not (tmp_path / "report.html").exists()


def test_the_simplest_witness_leads_everywhere_and_shows_its_structure(tmp_path):
    conjecture = Conjecture("sum(x) <= a", {"x": "positive(30)"}, {"a": [1, 2]})
    witnesses = {0: {"x": ["1e108", *map(str, range(1, 30))]}, 1: {"x": ["7"] * 30}}
    with hunting(tmp_path, conjecture, {0: -1.0, 1: -1.0}, witnesses):
        run, page = read_run(tmp_path), tree(tmp_path)
    assert run.summary["certificates"] == [f"certificates/cell-000{k}.json" for k in (1, 0)]
    assert str(run).startswith("REFUTED at a=2") and (run.witness["x"] == 7).all()
    assert text(page.find(".//section[@class='witness']/pre")) == "every entry of x is 7"
    assert "x = [1e108, 1, 2" in text(page)
