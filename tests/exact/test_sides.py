"""Which sides a verdict reports, and its gap, for equations and for claims of several parts."""

import pytest

from conjsearch.witness.sides import sides_text
from proofs_check.certificate import from_document

X = ("vector(3)", [1, 5, -2])


@pytest.mark.parametrize(
    ("claim", "verdict", "part", "entry", "gap"),
    [
        ("x == 2", "violated", "", (2,), -4),
        ("x == 0", "violated", "", (1,), -5),
        ("x == x", "holds", "", (0,), 0),
        ("x != array([1, 2, -2])", "holds", "", (1,), 3),
        ("x != array([1, 5, -2])", "violated", "", (0,), 0),
        ("x[0] > 0 and x[1] < 4 and x[2] > 1", "violated", "x[2] > 1", (), -3),
        ("x[1] < 4 or x[2] > 1", "violated", "x[1] < 4", (), -1),
        ("x[1] < 7 or x[2] < 1 or x[0] < 0", "holds", "x[2] < 1", (), 3),
        ("x[0] != 1 or x[2] > 1", "violated", "x[2] > 1", (), -3),
        ("x[2] > 7 or (x[0] > 0 and x[1] == 3)", "violated", "x[1] == 3", (), -2),
    ],
)
def test_the_entry_that_decides(judge, claim, verdict, part, entry, gap):
    found = judge(claim, x=X)
    assert (found.verdict, found.part, found.entry, found.gap) == (verdict, part, entry, gap)
    assert (found.margin > 0, found.margin < 0) == (gap > 0, gap < 0)


def test_an_equation_has_no_smaller_side(certificate):
    read = from_document(certificate("x[0] > 0 and x[1] == 3", x=X))
    _, text, record = read.check(256)
    assert (
        "Sides of `x[1] == 3` (this part needs a difference == 0)\n  left side        5\n" in text
    )
    assert (record["relation"], record["part"]) == ("==", "x[1] == 3")
    assert sides_text(read.decide()) == "failing part: x[1] == 3\nleft side:    5\nright side:   3"


def test_an_entry_of_a_complex_matrix_keeps_its_place(judge):
    A = ("matrix(2, 3, complex=True)", {"re": [[0, 1, 0], [0, 0, 0]], "im": [[0, 0, 0], [0, 0, 5]]})
    found = judge("A == 0", A=A)
    assert (found.entry, found.sides) == ((1, 2), {"left side (Im)": "5", "right side (Im)": "0"})
    assert judge("real(A) == 0", A=A).entry == (0, 1)
