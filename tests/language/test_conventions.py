"""The printed statement names each convention that it rests on, and no other."""

import pytest

from conjsearch.statements.conventions import MEANINGS
from conjsearch.statements.parsing import parse_statement
from proofs_check.language import describe
from proofs_check.language.functions import FUNCTIONS

VARIABLES = {
    "R": "density(4)",
    "T": "psd(2, count=2)",
    "x,y": "simplex(2)",
    "z": "vector(2, complex=True)",
    "t": "box(0, 1)",
}


def remarks(side):
    text = describe(parse_statement({"claim": f"{side} >= 0", "variables": VARIABLES}))
    return " ".join(text.partition("\nHere")[2].split())


@pytest.mark.parametrize(
    ("side", "words"),
    [
        ("eig(R)[0]", "eig is in descending order"),
        ("singular_values(R)[0]", "descending order"),
        ("sort(x)[0]", "ascending order"),
        ("fidelity(R, R)", "the squared one"),
        ("fidelity(x, y)", "fidelity(x, y) reads its vectors as probabilities"),
        ("entropy(t)", "entropy(t) is the one term -p log p"),
        ("entropy(x)", "in nats"),
        ("von_neumann(R)", "in nats"),
        ("relative_entropy(R, R)", "in nats"),
        ("log(t)", "natural logarithm"),
        ("T.T[0, 0]", "T.T reverses every axis"),
        ("transpose(T)[0, 0]", "transpose(T) reverses every axis"),
        ("min([x, y])", "min([x, y]) is taken across the items, entry by entry"),
        ("max(x, y)", "entry by entry"),
        ("mean(v for v in [x, y])", "entry by entry"),
        ("max(R)", "max(R) is taken over all the entries"),
        ("sort(R)[0]", "each row"),
        ("cumsum(R)", "row after row"),
        ("abs(z @ z)", "z @ z takes no complex conjugate"),
        ("abs(tr(outer(z, z)))", "outer(z, z) takes no complex conjugate"),
        ("tr(ptrace(R, (2, 2), 0))", "keeps the subsystems listed"),
    ],
)
def test_a_convention_is_named(side, words):
    assert words in remarks(side)


@pytest.mark.parametrize("side", ["tr(R.T)", "min(t, 1) + max(x)", "z.H @ z", "x @ y", "sum(x)"])
def test_nothing_is_said_where_there_is_one_reading(side):
    assert remarks(side) == ""


def test_a_rank_is_an_upper_bound_in_whichever_cell_has_one():
    mapping = {"claim": "tr(A) >= 0", "variables": {"A": "psd(n, rank=2)"}, "grid": {"n": [2, 3]}}
    statement = parse_statement(mapping)
    assert "of rank at most 2" in describe(statement, statement.cells[1])
    assert "of rank at most" in describe(statement, *statement.cells)


def test_every_meaning_is_that_of_a_function():
    assert set(MEANINGS) <= set(FUNCTIONS)
