"""The closing account claims no more than the hunt showed."""

import json

import pytest

import conjsearch as cs
from conjsearch.outcomes import Status


def prose(run):
    return " ".join(str(run).split())


@pytest.mark.parametrize("status", [Status.UNCHECKED, Status.INFEASIBLE, Status.NO_VIOLATION])
@pytest.mark.parametrize("assume", [["sum(x) <= 3"], ["sum(x) <= 3", "sum(x) >= 3"]])
def test_only_trouble_with_an_equation_leads_to_a_definition(claim, searcher, status, assume):
    searcher.rows = {(0, rep): (status, -1.0) for rep in range(8)}
    text = prose(cs.hunt(cs.Conjecture(**claim.statement.mapping, assume=assume), starts=10))
    assert ("--define" in text) == (len(assume) == 2 and status is not Status.NO_VIOLATION)


def test_a_point_that_only_floats_judged_is_printed_with_a_warning():
    run = cs.hunt(lambda x: x - 1, variables={"x": "positive()"}, starts=8, workers=1)
    x = json.loads(run.unconfirmed[0].read_text())["float_point"]["x"]
    assert f"x = {x!r}" in prose(run)
    assert "may be rounding error" in prose(run)
