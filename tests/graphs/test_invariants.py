"""The functions of graphs, exactly and in floats, against NetworkX and brute force."""

import functools
import itertools
import random
from fractions import Fraction

import jax
import networkx as nx
import numpy as np
import pytest

from conjsearch.floats import graphs as floats
from conjsearch.floats.lowering import Values
from proofs_check.errors import BadInput
from proofs_check.exact import Exact, Verdict, decide, precision
from proofs_check.exact import graphs as exact
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.values import Value
from proofs_check.exact.work import Work
from proofs_check.graph import Op, ancestors
from proofs_check.language import Statement

pytestmark = pytest.mark.usefixtures("float64")
quick_jit = functools.partial(jax.jit, compiler_options={"xla_backend_optimization_level": 0})


def clique(graph):
    return nx.max_weight_clique(graph, weight=None)[1]


def matching(graph):
    return len(nx.max_weight_matching(graph, maxcardinality=True))


def colours(graph):
    """Some best colouring has a maximal independent set as a class."""
    classes = [frozenset(c) for c in nx.find_cliques(nx.complement(graph))]
    lefts, count = {frozenset(graph)}, 0
    while all(lefts):
        lefts = {left - c for left in lefts for c in classes if min(left) in c}
        count += 1
    return count


def if_connected(function):
    return lambda graph: function(graph) if nx.is_connected(graph) else np.nan


ORACLES = {
    "clique_number(G)": clique,
    "independence_number(G)": lambda graph: clique(nx.complement(graph)),
    "matching_number(complement(G))": lambda graph: matching(nx.complement(graph)),
    "matching_number(G)": matching,
    "chromatic_number(G)": colours,
    "edges(G)": nx.number_of_edges,
    "degrees(G)": lambda graph: [degree for _, degree in graph.degree],
    "laplacian(G)": lambda graph: nx.laplacian_matrix(graph).toarray(),
    "signless_laplacian(G)": lambda graph: abs(nx.laplacian_matrix(graph).toarray()),
    "distances(G)": if_connected(nx.floyd_warshall_numpy),
    "eccentricities(G)": if_connected(lambda graph: list(nx.eccentricity(graph).values())),
    "diameter(G)": if_connected(nx.diameter),
    "radius(G)": if_connected(nx.radius),
}


def program_of(claim, domain):
    statement = Statement({"claim": claim, "variables": {"G": domain}})
    return statement.program(statement.cells[0])


def random_graphs(n, count):
    rng = random.Random(n)
    return [nx.gnp_random_graph(n, rng.uniform(0.05, 0.95), seed=rng) for _ in range(count)]


def matrix(graph):
    return nx.to_numpy_array(graph, dtype=int)


def exactly(op, graph):
    return getattr(exact, str(op))(Work(64), Value.of(Exact(matrix(graph)))).re.item()


def test_every_function_in_both_number_systems():
    program = program_of(" and ".join(f"{text} == 0" for text in ORACLES), "graph(10)")
    nodes = [comparison.smaller for comparison in program.claim.comparisons]
    graphs = [
        nx.empty_graph(10),
        nx.complete_graph(10),
        nx.petersen_graph(),
        *random_graphs(10, 40),
    ]

    def in_floats(a):
        with jax.disable_jit():  # as the search traces
            values = Values(program.nodes, {"G": a}, {})
        return [values[node] for node in nodes], sum(~premise.met for premise in values.premises)

    found, unmet = quick_jit(jax.vmap(in_floats))(np.array(list(map(matrix, graphs)), float))
    assert unmet.tolist() == [not nx.is_connected(graph) for graph in graphs]
    for (text, oracle), node, column in zip(ORACLES.items(), nodes, found, strict=True):
        for graph, value in zip(graphs, np.asarray(column), strict=True):
            if not np.isnan(expected := np.ravel(oracle(graph))).any():
                np.testing.assert_array_equal(value, expected, text)
                with precision(64):
                    point = {"G": Value.of(Exact(matrix(graph)))}
                    known = Evaluation(Work(64), ancestors([node]), point).values[node]
                np.testing.assert_array_equal(known.re.astype(float), expected, text)


def test_all_graphs_of_up_to_six_vertices():
    for graph in nx.graph_atlas_g()[1:209]:
        assert exactly(Op.MATCHING_NUMBER, graph) == matching(graph)
        assert exactly(Op.INDEPENDENCE_NUMBER, graph) == clique(nx.complement(graph))
        assert exactly(Op.CHROMATIC_NUMBER, graph) == colours(graph)


def test_matchings_through_nested_blossoms():
    """Sparse graphs with many triangles, in a random order."""
    rng = random.Random(0)
    for _ in range(100):
        graph = nx.gnm_random_graph(n := rng.randint(8, 30), n // 2, seed=rng)
        for _ in range(n // 4):
            graph.add_edges_from(itertools.combinations(rng.sample(range(n), 3), 2))
        assert exactly(Op.MATCHING_NUMBER, graph) == matching(graph)


def test_large_graphs():
    # The k-th graph of Mycielski has no triangle, and needs k colours.
    assert exactly(Op.CHROMATIC_NUMBER, nx.mycielski_graph(5)) == 5
    graphs = [nx.complete_graph(64), nx.cycle_graph(63), nx.mycielski_graph(6)]
    padded = np.array([np.pad(matrix(graph), (0, 64 - len(graph))) for graph in graphs], bool)
    assert quick_jit(floats.INVARIANTS[Op.CHROMATIC_NUMBER])(padded).tolist() == [64, 3, 6]
    graphs = [nx.random_labeled_tree(128, seed=0), nx.gnp_random_graph(128, 0.8, seed=0)]
    expected = [128 - matching(graphs[0]), clique(nx.complement(graphs[1]))]
    assert [exactly(Op.INDEPENDENCE_NUMBER, graph) for graph in graphs] == expected
    stack = np.array(list(map(matrix, graphs)), bool)
    assert quick_jit(floats.INVARIANTS[Op.INDEPENDENCE_NUMBER])(stack).tolist() == expected


@pytest.mark.parametrize(
    "claim",
    [
        "chromatic_number(kron(G, G)) == 3",
        "independence_number(kron(G + eye(5), G + eye(5)) - eye(25)) == 5",
        "clique_number(ones(5, 5) - eye(5) - G) == 2",
        "matching_number(G[:3, :3]) == 1",
        "sum(chromatic_number(G[s, :][:, s]) for s in combinations(range(5), 4)) == 10",
        "eig(laplacian(G / 2))[-1] + edges(complement(G / 2)) == 15 / 2",
    ],
)
def test_graphs_built_from_a_pentagon(claim):
    point = {"G": Exact(matrix(nx.cycle_graph(5)))}
    assert decide(program_of(claim, "graph(5)"), point).verdict is Verdict.HOLDS


@pytest.mark.parametrize(
    ("function", "entries"),
    [
        ("clique_number", [[1, 0], [0, 0]]),
        ("chromatic_number", [[0, 1], [0, 0]]),
        ("independence_number", [[0, 2], [2, 0]]),
        ("matching_number", [[0, Fraction(1, 2)], [Fraction(1, 2), 0]]),
        ("diameter", [[0, 0], [0, 0]]),
        ("edges", [[0, -1], [-1, 0]]),
        ("edges", [[0, 1], [0, 0]]),
    ],
)
def test_no_value_for_other_matrices(function, entries):
    program = program_of(f"{function}(G) < 0", "matrix(2, 2)")
    assert decide(program, {"G": Exact(entries)}).verdict is Verdict.OUTSIDE


def test_no_value_in_floats_and_no_slope():
    program = program_of("G[0, 1] * clique_number(G) <= 0", "matrix(2, 2)")

    def side(a):
        values = Values(program.nodes, {"G": a}, {})
        return values[program.claim.smaller], values.premises[0].met

    points = np.array([[[0, 1], [1, 0]], [[0, 1], [0, 0]], [[0, 0.5], [0.5, 0]], [[1, 1], [1, 0]]])
    (values, met), slopes = quick_jit(jax.vmap(jax.value_and_grad(side, has_aux=True)))(points)
    assert (values[0], met.tolist()) == (2, [True, False, False, False])
    np.testing.assert_array_equal(slopes[0], [[0, 2], [0, 0]])


def test_limits():
    with pytest.raises(BadInput, match="at most 64 vertices, and this has 81"):
        program_of("chromatic_number(kron(G, G)) >= 0", "graph(9)")
    with pytest.raises(BadInput, match="at most 128 vertices"):
        program_of("clique_number(G) >= 0", "graph(129)")
    point = {"G": Exact(matrix(nx.gnp_random_graph(64, 0.5, seed=0)))}
    decision = decide(program_of("chromatic_number(G) < 0", "graph(64)"), point, max_steps=10**7)
    assert decision.reason == "the limit on work was reached"
