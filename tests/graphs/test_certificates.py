"""The discrete sets in the checker: their members, their empty cases, and altered certificates."""

import itertools
import json

import networkx as nx
import numpy as np
import pytest

from conjsearch.cli import main
from conjsearch.sets.rationals import why_outside
from proofs_check.errors import BadInput
from proofs_check.exact import Exact
from proofs_check.language import Statement

ATLAS = nx.graph_atlas_g()[1:209]  # every graph of up to six vertices


def domain(text):
    statement = Statement({"claim": "0 <= 1", "variables": {"G": text}})
    return statement.program(statement.cells[0]).domains["G"]


def is_member(within, graph):
    return why_outside(within, Exact(nx.to_numpy_array(graph, dtype=int))) is None


@pytest.mark.parametrize("n", range(1, 7))
def test_members_and_empty_domains_are_those_of_networkx(n):
    graphs = [graph for graph in ATLAS if len(graph) == n]
    assert [is_member(domain(f"tree({n})"), g) for g in graphs] == list(map(nx.is_tree, graphs))
    flags = False, True
    for connected, bipartite, regular in itertools.product(flags, flags, [None, *range(n + 1)]):
        expected = [
            (nx.is_connected(graph) or not connected)
            and (nx.is_bipartite(graph) or not bipartite)
            and (regular is None or nx.is_k_regular(graph, regular))
            for graph in graphs
        ]
        text = f"graph({n}, {connected=}, {bipartite=}, {regular=})"
        if any(expected):
            within = domain(text)
            assert [is_member(within, graph) for graph in graphs] == expected
        else:
            with pytest.raises(BadInput, match="this domain is empty"):
                domain(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("integer(3, 2)", "empty"),
        ("integer(0, 1/2)", "must be an integer"),
        ("integer(0, pi)", "must be an integer"),
        ("integer(0, 10**16)", "must lie between"),
        ("graph(4, regular=True)", "must be an integer"),
        ("tree(4, connected=True)", "no option"),
    ],
)
def test_bad_domains(text, cause):
    with pytest.raises(BadInput, match=cause):
        domain(text)


def hexagon(**changes):
    matrix = nx.to_numpy_array(nx.cycle_graph(6), dtype=int).astype(str).astype(object)
    for place, entry in changes.items():
        i, j = map(int, place[1:])
        matrix[i, j] = matrix[j, i] = str(entry)
    return matrix.tolist()


REGULAR = "graph(6, connected=True, regular=2)"
LISTED = "G = the graph on the vertices 0 to 5 with the edges 0-1 0-5 1-2 2-3 3-4 4-5"


@pytest.mark.parametrize(
    ("text", "witness", "shown", "fault"),
    [
        (REGULAR, hexagon(), LISTED, None),
        (REGULAR, hexagon(e00=1), "G = [[1, 1, 0,", "a diagonal entry is not 0"),
        (REGULAR, hexagon(e03="1/2"), "1/2", "not 0 or 1"),
        (REGULAR, [hexagon(e03=1)[0], *hexagon()[1:]], "G = [[0, 1, 0, 1", "not symmetric"),
        (REGULAR, hexagon(e03=1), "0-3", "the given degree"),
        (REGULAR, hexagon(e05=0, e23=0, e02=1, e35=1), "0-2", "not connected"),
        ("graph(6, bipartite=True)", hexagon(e02=1), "0-2", "an odd cycle"),
        ("tree(6)", hexagon(), LISTED, "has a cycle"),
        ("permutation(3)", np.eye(3, dtype=int)[[1, 2, 0]].tolist(), "eye(3)[[1, 2, 0]]", None),
        ("permutation(2)", [[1, 0], [1, 0]], "eye(2)[[0, 0]]", "does not sum to 1"),
        ("permutation(2)", [[1, 1], [0, 1]], "G = [[1, 1]", "does not sum to 1"),
        ("signs(3, count=2)", [[1, 1, -1], [-1, 1, 1]], "G[1] = the signs -++", None),
        ("signs(3)", [1, 0, 1], "G = [1, 0, 1]", "not 1 or -1"),
        ("integer(0, 5)", "5/2", "G = 5/2", "not an integer"),
    ],
)
def test_verify_prints_what_the_file_holds(tmp_path, capsys, text, witness, shown, fault):
    conjecture = {"claim": "sum(G) <= 0", "variables": {"G": text}}
    document = {"format": 2, "kind": "point", "conjecture": conjecture, "parameters": {}}
    (path := tmp_path / "a.json").write_text(json.dumps(document | {"witness": {"G": witness}}))
    assert main(["verify", str(path)]) == bool(fault)
    printed = capsys.readouterr().out
    assert shown in printed
    assert (fault or "Verdict: counterexample") in printed
