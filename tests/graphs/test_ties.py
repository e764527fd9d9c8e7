"""Equal algebraic numbers are proved equal, and the closest of unequal ones never are."""

from fractions import Fraction

import mpmath
import networkx as nx
import pytest

from proofs_check.exact import Exact, Verdict, decide
from proofs_check.language import Statement

STAR, PATH, CYCLE = nx.star_graph(5), nx.path_graph(7), nx.cycle_graph(5)


def verdict(claim, graph, x=0):
    variables = {"G": "graph(n)", "x": "real()"}
    statement = Statement({"claim": claim, "variables": variables, "grid": {"n": len(graph)}})
    point = {"G": Exact(nx.to_numpy_array(graph, dtype=int)), "x": Exact(x)}
    return decide(statement.program(statement.cells[0]), point).verdict


@pytest.mark.parametrize(
    ("left", "right", "graph"),
    [
        ("eig(G)[0]", "2", CYCLE),
        ("eig(G)[1]", "(sqrt(5) - 1) / 2", CYCLE),
        ("eig(G)[0] + matching_number(G)", "sqrt(n - 1) + 1", nx.star_graph(18)),
        ("spectral_radius(G)", "max(sqrt(G @ degrees(G)))", STAR),
        ("sum(abs(eig(G)))", "2 * sqrt(edges(G))", STAR),
        ("eig(distances(G))[0]", "n - 2 + sqrt(n * n - 3 * n + 3)", STAR),
        ("eig(G)", "-sort(eig(G))", PATH),
        ("eig(G / 3)[0]", "2 / 3 * cos(pi / (n + 1))", PATH),
        ("eig(laplacian(G))[-2]", "4 * sin(pi / (2 * n)) ** 2", PATH),
        ("prod(eig(laplacian(G))[:-1])", "n", PATH),
        ("singular_values(G[:3]) @ singular_values(G[:3])", "5", PATH),
        ("chromatic_number(G)", "1 - eig(G)[0] / eig(G)[-1]", nx.random_labeled_tree(14, seed=1)),
    ],
)
def test_a_tie_refutes_a_strict_claim_only(left, right, graph):
    assert verdict(f"{left} < {right}", graph) is Verdict.VIOLATED
    assert verdict(f"{left} == {right}", graph) is Verdict.HOLDS


@pytest.mark.parametrize(
    ("text", "graph", "value"),
    [
        ("eig(G)[0]", STAR, lambda: mpmath.sqrt(5)),
        ("1 / spectral_radius(G / 7)", STAR, lambda: 7 / mpmath.sqrt(5)),
        ("max(-eig(G))", CYCLE, lambda: +mpmath.phi),
        ("eig(G)[0] + eig(G)[1]", PATH, lambda: mpmath.sqrt(2) + mpmath.sqrt(2 + mpmath.sqrt(2))),
        ("cos(pi / n)", CYCLE, lambda: mpmath.phi / 2),
        ("(n / 3) ** (-2 / 3)", CYCLE, lambda: mpmath.cbrt(9) / mpmath.cbrt(25)),
    ],
)
def test_the_best_rational_approximations_are_no_ties(text, graph, value):
    """For a quadratic irrational they are as close as the bound allows, up to a constant."""
    with mpmath.workprec(1500):
        accurate = Fraction(int(mpmath.ldexp(value(), 1400)), 2**1400)
    for bits in (120, 126, 130, 200):
        assert (
            verdict(f"{text} == x", graph, accurate.limit_denominator(2**bits)) is Verdict.VIOLATED
        )
