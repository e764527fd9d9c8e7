"""The finite sets against NetworkX and brute force: their numbering, starts and moves."""

import itertools

import jax
import networkx as nx
import numpy as np
import pytest

from conjsearch.sets.discrete import DICE, Kind, MoveInput, discrete_set
from proofs_check.errors import BadInput
from proofs_check.language import Statement

pytestmark = pytest.mark.usefixtures("float64")


def set_named(text):
    statement = Statement({"claim": "0 <= 1", "variables": {"X": text}})
    return discrete_set(statement.program(statement.cells[0]).domains["X"])


def members_of(within):
    arrays = within.numbered(np.arange(within.count()))
    return arrays[within.contains(arrays, np)]


def distinct(arrays):
    return {tuple(np.ravel(array).astype(int)) for array in arrays}


def is_graph_in(text, a):
    graph, degree = nx.from_numpy_array(np.asarray(a)), text.partition("regular=")[2][:1]
    return (
        set(np.ravel(a)) <= {0, 1}
        and (a == a.T).all()
        and not np.diag(a).any()
        and ("tree" not in text or nx.is_tree(graph))
        and ("connected" not in text or nx.is_connected(graph))
        and ("bipartite" not in text or nx.is_bipartite(graph))
        and (not degree or {d for _, d in graph.degree} == {int(degree)})
    )


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("graph(1)", 1),
        ("graph(4)", 64),
        ("graph(5, connected=True)", 728),
        ("graph(5, bipartite=True)", 376),
        ("graph(5, connected=True, bipartite=True)", 195),
        ("graph(6, regular=3)", 70),
        ("tree(1)", 1),
        ("tree(2)", 1),
        ("tree(5)", 125),
    ],
)
def test_each_graph_has_one_number(text, count):
    graphs = members_of(set_named(text))
    assert len(graphs) == len(distinct(graphs)) == count
    assert all(is_graph_in(text, a) for a in graphs)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("binary()", [[0], [1]]),
        ("signs(2, 2)", itertools.product((-1, 1), repeat=4)),
        ("integer(1000, 1001, 3)", itertools.product((1000, 1001), repeat=3)),
        ("integer(-2, 2, 2)", itertools.product(range(-2, 3), repeat=2)),
        ("integer(10**15, 10**15)", [[10**15]]),
        ("permutation(4)", map(list, itertools.permutations(np.eye(4)))),
    ],
)
def test_each_array_has_one_number(text, expected):
    arrays = members_of(set_named(text))
    assert len(arrays) == len(distinct(arrays)) and distinct(arrays) == distinct(expected)


def test_every_start_is_a_graph_of_its_domain_with_the_symmetry_that_its_moves_keep():
    rng, tried = np.random.default_rng(0), 0
    options = ["", ", connected=True"], ["", ", bipartite=True"]
    degrees = ["", *(f", regular={degree}" for degree in range(6))]
    for n, *chosen in itertools.product((1, 2, 3, 8, 10), *options, degrees):
        for text in [f"graph({n}{''.join(chosen)})", *[f"tree({n})"] * (not any(chosen))]:
            try:
                within = set_named(text)
            except BadInput:  # it is empty
                continue
            tried += 1
            assert is_graph_in(text, within.example()), text
            for kind in Kind:
                for a, orbits in zip(*within.draw(rng, kind, 2), strict=True):
                    assert is_graph_in(text, a), (text, kind)
                    assert (
                        a == np.bincount(orbits.ravel(), a.ravel()).clip(max=1)[orbits]
                    ).all(), text
    assert tried > 70


def test_the_starts_hold_the_usual_extremal_examples():
    rng = np.random.default_rng(0)

    def starts(text, kind, count=200):
        return [set_named(text).draw(rng, kind, 1).entries[0] for _ in range(count)]

    degrees = {tuple(sorted(a.sum(0))[-3:]) for a in starts("graph(12)", Kind.CLUSTERED)}
    assert {(1, 1, 11), (1, 6, 6)} <= degrees  # a star and a double star
    circulants = starts("graph(13)", Kind.SYMMETRIC, 60)
    assert any(a.any() and (a == np.roll(a, (1, 1), (0, 1))).all() for a in circulants)
    skew = (-1) ** np.arange(11)
    assert any((x[10:] == x[10::-1] * skew).all() for x in starts("signs(21)", Kind.SYMMETRIC, 30))
    huge = "integer(-10**15, 10**15)"
    assert {-1, 0, 1} <= set(starts(huge, Kind.SPARSE, 60))
    assert {-(10**15), 10**15} <= set(starts(huge, Kind.DENSE, 60))


@pytest.mark.parametrize(
    "text",
    ["integer(-3, 4, 2)", "signs(5)", "permutation(4)", "tree(5)", "graph(6, regular=3)"],
)
def test_moves_reach_every_member_and_nothing_else(text):
    within, rng = set_named(text), np.random.default_rng(0)
    start = within.example()[None].astype(within.dtype)
    orbits = np.arange(start.size).reshape(start.shape)
    orbits = np.minimum(orbits, orbits.swapaxes(1, 2)) if within.mirrored else orbits

    def step(stack, dice):
        moved = within.move(
            stack, jax.numpy.asarray(orbits), MoveInput(dice, dice[-1] < 0.5, (-3, 4))
        )
        return moved, moved

    options = {"xla_backend_optimization_level": 0}
    walk = jax.jit(lambda dice: jax.lax.scan(step, start, dice)[1], compiler_options=options)
    visited = walk(rng.random((4000, DICE)))
    assert distinct(np.asarray(visited)) == distinct(members_of(within))
