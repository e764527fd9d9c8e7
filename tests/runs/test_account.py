"""The closing account claims no more than the hunt showed."""

import json

import conjsearch as cs


def prose(run):
    return " ".join(str(run).split())


def test_a_point_that_only_floats_judged_is_printed_with_a_warning():
    run = cs.hunt(lambda x: x - 1, variables={"x": "positive()"}, starts=8, workers=1)
    x = json.loads(run.unconfirmed[0].read_text())["float_point"]["x"]
    assert f"x = {x!r}" in prose(run)
    assert "may be rounding error" in prose(run)
