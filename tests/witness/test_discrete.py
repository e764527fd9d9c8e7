"""Discrete witnesses: how they shrink, and how they are written."""

from fractions import Fraction
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest

from conjsearch.graph_forms import graph6, graph_records
from conjsearch.report import witness as report
from conjsearch.report.drawing import drawing
from conjsearch.witness.display import as_latex, as_text
from conjsearch.witness.order import complexity


def scrambled(graph):
    return nx.to_numpy_array(graph, np.random.default_rng(0).permutation(graph))


def graph_of(certificate):
    return nx.from_numpy_array(certificate.point["G"].re.astype(int))


def test_a_graph_loses_vertices_and_edges_and_is_numbered_in_order(run, certified):
    graph = nx.cycle_graph(5)
    graph.add_edges_from([(0, 5), (5, 6), (6, 1), (7, 2), (7, 8)])
    claim, point = "chromatic_number(G) <= clique_number(G)", {"G": scrambled(graph)}
    for move, n in (True, 5), (False, 9):
        found = certified(
            run(claim, {"G": "graph(n)"}, point, grid={"n": [3, 4, 5, 7, 8, 9]}, move=move)
        )
        assert found.cell.numbers["n"] == n
        cycle = graph_of(found).subgraph(range(graph_of(found).size()))
        assert nx.utils.edges_equal(cycle.edges, nx.cycle_graph(len(cycle)).edges)


@pytest.mark.parametrize("domain", ["tree(n)", "graph(n, connected=True)"])
def test_a_long_way_down_a_large_grid(run, certified, domain):
    point = {"G": scrambled(nx.path_graph(14))}
    found = certified(run("diameter(G) < 11", {"G": domain}, point, grid={"n": "range(2, 15)"}))
    assert list(graph_of(found).edges) == list(nx.path_graph(12).edges)


def test_the_other_variables_follow_a_new_numbering(run, certified):
    star = scrambled(nx.star_graph(4))
    point = {"G": star, "x": np.where(star.sum(0) > 1, -1.0, 1.0)}
    found = certified(run("x @ G @ x > -8", {"G": "tree(5)", "x": "signs(5)"}, point))
    assert as_text(found).splitlines() == [
        "G = the graph on the vertices 0 to 4 with the edges 0-1 0-2 0-3 0-4",
        "    graph6: Ds_",
        "x = the signs -++++",
    ]
    assert r"E(G) = \{\{0, 1\}, \{0, 2\}, \{0, 3\}, \{0, 4\}\}" in as_latex(found)
    assert "x = ({-}{+}{+}{+}{+})" in as_latex(found)


def test_integers_move_towards_zero(run, certified):
    variables = {"a,b": "integer(-10**6, 10**6)", "c": "integer(7, 99, 2)"}
    point = {"a": np.array(-765432.0), "b": np.array(4321.0), "c": np.array([50.0, 60.0])}
    found = certified(run("a * a < 1500 ** 2 + 0 * b * c[0]", variables, point))
    assert as_text(found).splitlines() == ["a = 1500", "b = 0", "c = [7, 7]"]


def test_a_permutation_shrinks_and_nears_the_identity(run, certified):
    point, variables = {"P": np.eye(7)[[3, 5, 6, 4, 1, 2, 0]]}, {"P": "permutation(n)"}
    claim, grid = "max(P - P.T) <= 0", {"n": "range(1, 8)"}
    found = certified(run(claim, variables, point, grid=grid))
    images = found.point["P"].re.argmax(1).tolist()
    assert as_text(found) == f"P = eye(3)[{images}]"
    found = certified(run(claim, variables, point, grid=grid, move=False))
    assert found.point["P"].re.trace() == 4


def test_both_parts_of_a_mixed_witness_shrink(run, certified):
    rng = np.random.default_rng(0)
    point = {"G": scrambled(nx.complete_graph(6)), "x": rng.uniform(0.9, 1, 6)}
    found = certified(run("x @ G @ x <= 1.5", {"G": "graph(6)", "x": "box(0, 1, 6)"}, point))
    assert complexity(found.point).digits == 1
    assert list(graph_of(found).edges) == [(0, 1)]


def test_a_stack_of_graphs(run, certified):
    point = {"G": np.array([scrambled(nx.path_graph(4)), np.zeros((4, 4))])}
    found = certified(run("matching_number(G[0]) < 2", {"G": "graph(4, count=2)"}, point))
    assert graph_records(found) == {
        "G[0]": {"vertices": 4, "edges": [[0, 1], [2, 3]], "graph6": "C`"},
        "G[1]": {"vertices": 4, "edges": [], "graph6": "C?"},
    }
    assert "G[1] = the graph on the vertices 0 to 3 with no edge" in as_text(found)
    figures = ElementTree.fromstring(report.pictures(found)).findall("figure[svg]")
    listed = [[code.text for code in figure.iter("code")] for figure in figures]
    assert listed == [["0–1 2–3", "C`"], ["none", "C?"]]


@pytest.mark.parametrize("n", [1, 2, 4, 13, 62, 63, 70])
def test_graph6_is_that_of_networkx(n):
    graph = nx.gnp_random_graph(n, 0.5, seed=n)
    matrix = nx.to_numpy_array(graph, dtype=int).astype(object) * Fraction(1)
    assert graph6(matrix) == nx.to_graph6_bytes(graph, header=False).decode().strip()


@pytest.mark.parametrize(
    "graph",
    [nx.empty_graph(1), nx.empty_graph(4), nx.balanced_tree(3, 2), nx.turan_graph(6, 3)],
    ids=["a vertex", "no edge", "a tree", "the octahedron"],
)
def test_a_drawing_shows_every_edge_and_hides_no_vertex(graph):
    svg = ElementTree.fromstring(drawing(nx.to_numpy_array(graph, dtype=int)))
    centres = [f"{disc.get('cx')} {disc.get('cy')}" for disc in svg.iter("circle")]
    lines = [line.split("L") for line in svg.find("path").get("d").split("M")[1:]]
    assert [tuple(map(centres.index, line)) for line in lines] == list(graph.edges)
    assert [label.text for label in svg.iter("text")] == list(map(str, graph))
    places = np.array([centre.split() for centre in centres], int) @ [1, 1j]
    assert (abs(places[:, None] - places) < 22).sum() == len(graph)
