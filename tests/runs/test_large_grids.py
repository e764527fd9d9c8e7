"""Grids too large to write out before the first start."""

import itertools
import random
from collections import Counter

import pytest

import conjsearch as cs
from conjsearch.floats.structure import structure
from conjsearch.search import groups as grouping
from conjsearch.search.groups import Groups, Search
from conjsearch.search.settings import Settings
from conjsearch.tasks.plan import remaining_chunks
from proofs_check.language import Space

SHAPES = {"n": [1, 2], "a": "range(1, 31)"}


def search_of(claim, grid):
    return Search(cs.Conjecture(claim, {"x": "vector(n)"}, grid).problem, Settings())


@pytest.fixture
def written_out(monkeypatch):
    cells, region = set(), Space.region
    monkeypatch.setattr(Space, "region", lambda s, c: cells.add(c) or region(s, c))
    return cells


@pytest.fixture
def every_grid_is_large(monkeypatch):
    monkeypatch.setattr(grouping, "_WHOLE_GRID_STEPS", 0)
    monkeypatch.setattr(grouping, "_SECTION_STEPS", 600)


@pytest.mark.parametrize(
    ("claim", "cells"),
    [("sum(x * x) >= -a", 10_000), ("sum(x * x) >= -a * sum([k for k in range(2000)])", 200)],
)
def test_the_first_chunk_waits_for_few_cells_and_a_resumed_run_goes_to_new_ones(
    claim, cells, written_out
):
    for done in ({}, {cell: [(0, 5)] for cell in range(cells // 2)}):
        written_out.clear()
        search = search_of(claim, {"n": [2], "a": f"range({cells})"})
        first = next(remaining_chunks(search.settings, Groups(search), None, done, ()))
        assert (first.cells[0], first.reps.start) == (len(done), 0)
        assert len(written_out) < cells / 4


def test_every_missing_start_is_planned_once_under_code_that_fits_it(every_grid_is_large):
    search, draw = search_of("sum(x * x) >= -a", SHAPES), random.Random(0)
    code = [structure(search.problem.space.program(cell)) for cell in search.problem.space.cells]
    for _ in range(20):
        done = {cell: [tuple(sorted(draw.sample(range(12), 2)))] for cell in range(0, 60, 2)}
        dropped, groups = set(draw.sample(range(60), 5)), Groups(search)
        chunks = list(remaining_chunks(search.settings, groups, 9, done, dropped))
        assert len(groups.opened) > 2 and len({chunk.group for chunk in chunks}) == 2
        # A worker sorts no cells, and must read a group's number as the planner meant it.
        theirs = Groups(search)
        assert all(code[cell] == code[theirs[c.group].cells[0]] for c in chunks for cell in c.cells)
        missing = Counter(itertools.product(set(range(60)) - dropped, range(9)))
        missing -= Counter((cell, rep) for cell in done for rep in range(*done[cell][0]))
        assert Counter((cell, rep) for c in chunks for cell in c.cells for rep in c.reps) == missing


def test_a_large_grid_is_refuted_in_the_right_cells_and_recovers_a_certificate(every_grid_is_large):
    options = {"variables": {"x": "vector(n)"}, "grid": SHAPES, "strategy": "descent"}
    options |= {"all": True, "starts": 16, "out": "run"}
    for _ in range(2):
        result = cs.hunt("sum(x * x) >= a - 28.5", **options)
        assert list(result.certified_cells) == [28, 29, 58, 59]
        assert {tally.starts for tally in result.by_cell} == {16}
        result.certificates[-1].unlink()


def test_a_mistake_in_a_late_cell_is_bad_input(every_grid_is_large, monkeypatch):
    monkeypatch.setattr("conjsearch.advice.refuse_ambiguous", lambda statement: None)
    with pytest.raises(cs.BadInput, match="a=30"):
        claim = "x[a // 30] * x[0] >= -1"
        cs.hunt(claim, variables={"x": "box(0, 1, 1)"}, grid={"a": SHAPES["a"]}, starts=16)
