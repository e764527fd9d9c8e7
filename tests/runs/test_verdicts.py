"""What a run may call "not found" or "refuted", from the rows and files that it holds."""

import errno
import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import conjsearch as cs
from conjsearch.outcomes import Lead, Status
from conjsearch.report import render

CERTIFIED = Status.CERTIFIED, -1.0


def prose(run):
    return " ".join(str(run).split())


@pytest.mark.parametrize("status", [Status.INFEASIBLE, Status.FAILED])
@pytest.mark.parametrize(
    ("starts", "tested", "verdict"),
    [
        (100, 16, "not-found"),
        (100, 15, "inconclusive"),
        (9, 5, "not-found"),
        (9, 4, "inconclusive"),
    ],
)
def test_not_found_needs_enough_starts_that_tested_each_cell(
    claim, searcher, status, starts, tested, verdict
):
    searcher.rows = {(2, rep): (status, float("nan")) for rep in range(tested, starts)}
    run = cs.hunt(claim, starts=starts)
    assert run.verdict == cs.read_run(run.directory).verdict == verdict
    assert run.summary["untested_cells"] == [{"n": "2", "c": "-1/2"}] * (verdict == "inconclusive")
    assert f"after {3 * starts + tested} starts" in prose(run)


@pytest.mark.parametrize(
    ("rejected", "verdict"),
    [
        ({}, "inconclusive"),
        ({(0, 2): -1.0}, "inconclusive"),
        ({(2, 2): -9.0}, "inconclusive"),
        ({(0, 2): -9.0}, "not-found"),
    ],
)
def test_a_violation_needs_a_check_of_itself_or_a_deeper_one_in_its_cell(
    claim, searcher, rejected, verdict
):
    searcher.rows = {place: (Status.REJECTED, gap) for place, gap in rejected.items()}
    searcher.rows[0, 1] = Status.UNCHECKED, -5.0
    run = cs.hunt(claim, starts=20)
    assert run.verdict == verdict
    assert ("-5 (unchecked)" in prose(run)) == (verdict == "inconclusive")

    # As the first release stored it.
    [part] = run.directory.glob("results/*")
    table, footer = pq.read_table(part), pq.read_metadata(part).metadata
    ledger = json.loads(footer[b"conjsearch.ledger"])
    for tally in (*ledger["cells"].values(), *ledger["strategies"].values()):
        del tally["min_unchecked_gap"], tally["unchecked_depth"], tally["rejected_depth"]
    pq.write_table(table.replace_schema_metadata({"conjsearch.ledger": json.dumps(ledger)}), part)
    assert cs.read_run(run.directory).summary == run.summary


@pytest.mark.parametrize("marked", [True, False])
def test_rows_of_the_first_release_get_a_second_look(claim, searcher, marked):
    [part] = cs.hunt(claim, starts=20, out="run").directory.glob("results/*")
    if not marked:
        ledger = {"conjsearch.ledger": pq.read_metadata(part).metadata[b"conjsearch.ledger"]}
        pq.write_table(pq.read_table(part).replace_schema_metadata(ledger), part)
    searcher.rows = {(1, 7): CERTIFIED, (2, 19): CERTIFIED}
    run = cs.hunt(claim, starts=20, out="run", all=True)
    assert (list(run.certified_cells), run.total.starts) == ([] if marked else [1, 2], 80)


def test_a_violation_whose_check_was_cut_short_counts_until_its_start_is_run(claim, searcher):
    searcher.leads = (Lead(1, 25, -0.5),)
    first = cs.hunt(claim, starts=20)
    assert (first.verdict, first.untested_cells) == ("inconclusive", [{"n": "1", "c": "1"}])
    assert "The exact check of a violation was cut short" in prose(first)
    searcher.leads = ()
    assert cs.hunt(claim, starts=22).verdict == cs.read_run(first.directory).verdict
    assert cs.read_run(first.directory).verdict == "inconclusive"
    assert cs.hunt(claim, starts=30).verdict == "not-found"


def test_assumptions_that_no_start_met_are_inconclusive(claim, searcher):
    searcher.default = lambda cell: Status.INFEASIBLE
    run = cs.hunt(claim, starts=300)
    assert (run.verdict, len(run.untested_cells)) == ("inconclusive", 4)
    assert "cell 0 is infeasible" in prose(cs.read_run(run.directory))


def another_statement(document):
    return json.dumps(document | {"conjecture": document["conjecture"] | {"claim": "x[0] >= 1"}})


@pytest.mark.parametrize("folder", ["certificates", "unconfirmed"])
@pytest.mark.parametrize(
    "spoil", [lambda d: "", lambda d: json.dumps(d)[:-9], another_statement, json.dumps]
)
@pytest.mark.parametrize("name", ["cell-0000.json", "cell-0099.json"])
def test_a_file_that_is_no_finding_of_that_run_and_cell_does_not_count(
    claim, searcher, folder, spoil, name
):
    run = cs.hunt(claim, starts=20, out="run")
    content = spoil(searcher.finding(1, Status.CERTIFIED).document)
    Path("run", folder).mkdir()
    Path("run", folder, name).write_text(content)
    assert cs.read_run("run").summary == run.summary
    assert f"{name} does not count" in prose(cs.read_run("run"))
    assert "Not found" in render("run") and "Refuted" not in render("run")
    assert cs.hunt(claim, starts=20, out="run").verdict == "not-found"
    assert [path.read_text() for path in Path("run/set-aside").iterdir()] == [content]


@pytest.mark.parametrize("status", [Status.CERTIFIED, Status.UNCONFIRMED])
def test_a_spoilt_finding_is_inconclusive_until_it_is_made_again(claim, searcher, status):
    searcher.rows = {(1, 3): (status, -1.0)}
    first = cs.hunt(claim, starts=20, all=True)
    [path] = first.certificates + first.unconfirmed
    content = path.read_text()
    path.write_text("")
    assert cs.read_run(first.directory).verdict == "inconclusive"
    assert cs.hunt(claim, starts=20, all=True).verdict == first.verdict
    assert path.read_text() == content


def test_a_failure_in_printing_the_witness_leaves_the_verdict(claim, searcher, monkeypatch):
    searcher.rows = {(1, 3): CERTIFIED}
    monkeypatch.setattr("conjsearch.witness.display.as_text", lambda *a, **k: 1 / 0)
    text = prose(cs.hunt(claim, starts=5))
    assert "REFUTED at n=1, c=1" in text and "conjsearch verify" in text


def test_all_names_the_cells_that_it_did_not_test(claim, searcher):
    searcher.rows = {(1, 3): CERTIFIED}
    searcher.default = lambda cell: Status.INFEASIBLE if cell == 2 else Status.NO_VIOLATION
    text = prose(cs.hunt(claim, starts=20, all=True))
    assert "Not found, which is no proof, in 2 of 4 cells (n=1, c=-1/2; n=2, c=1)" in text
    assert "Inconclusive in 1 of 4 cells (n=2, c=-1/2)" in text


def test_no_start_is_counted_twice(claim, searcher):
    run = cs.hunt(claim, starts=20, out="run")
    [part] = Path("run/results").iterdir()
    shutil.copy(part, part.with_name("part-00000001 (copy).parquet"))
    assert len(cs.read_run("run").table) == cs.read_run("run").total.starts == run.total.starts
    shutil.copy(part, part.with_name("part-00000002.parquet"))
    with pytest.raises(cs.BadInput, match=r"same starts.*Remove part-00000002"):
        cs.read_run("run")


def test_rows_of_another_run_are_refused(claim, searcher):
    cs.hunt(claim, starts=20, out="run")
    cs.hunt(claim, starts=20, out="other", seed=1)
    shutil.copytree("other/results", "run/results", dirs_exist_ok=True)
    with pytest.raises(cs.BadInput, match="another run"):
        cs.read_run("run")


@pytest.mark.parametrize("out", ["run-2027-01-02T11:03:06", "s3:x", "a=1/b%20[*]?#"])
def test_a_folders_name_is_only_a_name(claim, searcher, out):
    cs.hunt(claim, starts=5, out=out)
    assert len(cs.hunt(claim, starts=8, out=out).table) == len(cs.read_run(out).table) == 32


def test_a_file_system_without_locks_is_named(claim, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", refuse)
    with pytest.raises(cs.BadInput, match=r"flock.*local disk"):
        cs.hunt(claim, out="new/run")
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    "junk",
    [None, "x", -1, float("nan"), [1], [{"cell": 0}], {"starts": "x"}, {"starts": 0}],
    ids=str,
)
def test_a_damaged_summary_breaks_nothing_and_earns_no_verdict(claim, searcher, junk):
    searcher.rows = {(2, rep): (Status.INFEASIBLE, float("nan")) for rep in range(20)}
    keys = cs.hunt(claim, starts=20, out="run").summary
    Path("run/summary.json").write_text(json.dumps(dict.fromkeys(keys, junk)))
    assert "INCONCLUSIVE" in str(cs.read_run("run")) and "Inconclusive" in render("run")
    assert cs.hunt(claim, starts=40, out="run").verdict == "not-found"


@pytest.mark.parametrize("is_slight", [False, True])
def test_damaged_rows_under_a_sound_footer_are_named(claim, searcher, is_slight):
    cs.hunt(claim, starts=20, out="run")
    [part] = Path("run/results").iterdir()
    content = part.read_bytes()
    if is_slight:  # the last bit of the last column's data
        end = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
        part.write_bytes(content[: end - 1] + bytes([content[end - 1] ^ 1]) + content[end:])
    else:
        part.write_bytes(b"PAR1" + bytes(200) + content[204:])
    with pytest.raises(cs.BadInput, match=f"{part.name} is damaged"):
        _ = cs.read_run("run").table
