import pytest

from conjsearch.advice.equations import has_equation
from conjsearch.conjecture import Conjecture


def holds_one(*assume):
    variables = {"x,y": "real()", "v": "vector(3)", "A": "matrix(2, 2)"}
    return has_equation(Conjecture("x <= 1", variables, {"c": [0, 1]}, assume=assume).statement)


@pytest.mark.parametrize(
    "assume",
    [
        ["x**2 + y**2 <= 1", "x**2 + y**2 >= 1"],
        ["x + y <= 3", "v >= 0", "2 * y >= 6 - 2 * x"],
        ["[x, y] <= [y, x]"],
        ["v <= 1", "v[1] >= 1"],
        ["x >= c", "x <= 1"],
        ["abs(x - y) <= 0"],
        ["0 >= frobenius(A - A.T)"],
        ["-(v - 1) ** 2 >= 0"],
    ],
)
def test_an_equation_is_seen_however_it_is_spelled(assume):
    assert holds_one(*assume)


@pytest.mark.parametrize(
    "assume",
    [
        [],
        ["x >= 5"],
        ["x >= 0", "x <= 2"],
        ["x < y", "y < x"],
        ["x <= x"],
        ["abs(x) <= 1", "y <= 0"],
    ],
)
def test_inequalities_are_no_equation(assume):
    assert not holds_one(*assume)
