"""Small certificates that a checker could misread, or could spend without end on."""

import pytest

from proofs_check.certificate import from_document
from proofs_check.errors import BadInput
from proofs_check.exact import Verdict, work
from proofs_check.language import limits

ONE = ("real()", 1)
DEFINE = {
    "c": "all([x > 0] * 2000)",
    "carry(p, k)": "x if k == 0 else carry(p, k - 1)",
    "chain(k)": "x if k == 0 else -(-(-(-(-chain(k - 1)))))",
    "pair(t)": "(t, t)",
    "tree": "pair(" * 40 + "1" + ")" * 40,
    "twice(M)": "kron(M, M)",
}


def test_the_cosine_of_an_imaginary_angle_is_not_algebraic(judge):
    found = judge("real(cos(1j * pi * x)) > 1", 256, x=("real()", "1e-100"))
    assert found.verdict is Verdict.UNDECIDED


@pytest.mark.parametrize("factor", ["x > 0 and 1 or -1", "x > 0 or -1"])
def test_a_condition_on_variables_cannot_pick_a_number(judge, factor):
    with pytest.raises(BadInput, match="cannot be joined to"):
        judge(f"({factor}) * x >= 0", x=ONE)


@pytest.mark.parametrize(
    "side",
    [
        "sum(prod(s) for k in range(3) for s in combinations(x, k) if s != ()) - 6",
        "sum(x[i] for i in range(2) if not (i, x[i]) > (2, 0))",
        "5 if (0, x[0]) not in [(1, x[1])] else 0",
        "5 * ([x[0]] != []) * ([0, x[1]] < [1, x[0]])",
    ],
)
def test_lists_with_variables_compare_as_in_format_1(judge, side):
    assert judge(f"({side}) <= 0", x=("real(2)", [2, 3])).smaller == "5"


def test_a_large_sum_can_pick_among_entries_of_a_row(certificate):
    terms = "[A[i][0], A[i][1]][j] for i in range(300) for j in range(2)"
    document = certificate(f"sum({terms}) <= 0", A=("real(300, 2)", [[1, 2]] * 300))
    read = from_document(document | {"format": 2, "kind": "point"})
    assert read.statement.program(read.cell).is_batched
    assert read.decide().smaller == "900"


def test_a_large_sum_does_not_unfold_shared_lists(certificate, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELL_STEPS", 50_000)
    claim = "sum(x * len(tree[i % 2]) for i in range(500)) <= 0"
    document = certificate(claim, define=DEFINE, x=ONE) | {"format": 2, "kind": "point"}
    assert from_document(document).decide().smaller == "1000"


@pytest.mark.parametrize(
    ("claim", "more"),
    [
        ("x <= 0", {"assume": ["c"] * 100}),
        ("x <= 0", {"assume": ["c"]} | {f"a{i}": ("random(1)", [1]) for i in range(100)}),
        ("carry(c, 100) <= 0", {}),
        ("any(y < k for y in [chain(200)] for k in range(1000))", {}),
        (f"tr({'twice(' * 20}N{')' * 20}) <= 0", {"N": ("channel(1, 1)", [[[1]]])}),
    ],
)
def test_each_use_of_something_shared_is_paid_for(judge, monkeypatch, claim, more):
    monkeypatch.setattr(limits, "MAX_CELL_STEPS", 50_000)
    with pytest.raises(BadInput, match="too large"):
        judge(claim, define=DEFINE, x=ONE, **more)


def test_the_entries_of_many_comparisons_count_as_memory(judge, monkeypatch):
    monkeypatch.setattr(work, "MAX_STORED_BITS", 10**6)
    assert "memory" in judge("all([x * ones(100) > 0] * 100)", x=ONE).reason
