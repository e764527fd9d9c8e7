"""A certificate is in format 1 exactly if the first checker can read its statement."""

import pytest

from proofs_check.language import Statement
from proofs_check.language.formats import oldest_format

PLAIN = {"title": "x^2", "claim": "x * x >= 1", "variables": {"x": "real()"}}
FIRST = [
    {},
    {
        "claim": "floor(x) >= 1 if q > 1 and q != 3 else x < 0",
        "define": {"floor(t)": "t"},
        "grid": {"q": 2},
    },
    {"claim": "sum(x for sign in range(2) if sign == 1) > 0"},
]
SECOND = [
    {"claim": "x^2 >= 1"},
    {"claim": "x == 1"},
    {"claim": "floor(x) >= 1"},
    {"claim": "ln(x) >= 1"},
    {"claim": "supremum(x * t, t=box(0, 1)) <= 1"},
    {"claim": "f(2) >= 1", "define": {"f(k)": "x * f(k - 1) if k else 1"}},
    {"claim": "sum(x / k for k in range(1, 999)) >= 1"},
    {"assume": ["0 < x < 1"]},
    {"assume": ["x < 0 or x > 1"]},
    {"grid": {"q": "2^3"}},
    {"grid": {"q": "ceil(5 / 2)"}},
    {"variables": {"x": "integer(0, 3)"}},
]


@pytest.mark.parametrize("change", FIRST + SECOND, ids=str)
def test_the_format_follows_from_what_a_statement_uses(change):
    statement = Statement(PLAIN | change)
    assert oldest_format(statement, statement.cells[0]) == 1 + (change in SECOND)
