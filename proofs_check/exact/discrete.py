"""Membership of the discrete sets. A set of vertices is an integer, with a bit for each."""

from collections.abc import Callable, Iterator

from proofs_check.domains import C, Constraint, Domain
from proofs_check.exact.values import Value
from proofs_check.exact.work import Work


def neighbourhoods(matrix: Value) -> list[int]:
    return [sum(1 << v for v, entry in enumerate(row) if entry) for row in matrix.re.tolist()]


def vertices(subset: int) -> Iterator[int]:
    while subset:
        yield (subset & -subset).bit_length() - 1
        subset &= subset - 1


def layers(neighbours: list[int], root: int) -> Iterator[int]:
    """The vertices at distance 0 from the root, then those at distance 1, and so on."""
    seen = layer = 1 << root
    while layer:
        yield layer
        reached = 0
        for v in vertices(layer):
            reached |= neighbours[v]
        layer, seen = reached & ~seen, seen | reached


def _is_connected(work: Work, domain: Domain, graph: Value) -> bool:
    return sum(layers(neighbourhoods(graph), 0)).bit_count() == len(graph.re)


def _is_bipartite(work: Work, domain: Domain, graph: Value) -> bool:
    """There is an odd cycle exactly if an edge lies within a layer."""
    neighbours, seen = neighbourhoods(graph), 0
    for root in range(len(neighbours)):
        for layer in () if seen >> root & 1 else layers(neighbours, root):
            if any(neighbours[v] & layer for v in vertices(layer)):
                return False
            seen |= layer
    return True


# Each may rest on those before it in `Constraint`, and takes a few passes over the entries.
CHECKS: dict[Constraint, Callable[[Work, Domain, Value], bool]] = {
    C.BINARY: lambda work, domain, x: all(entry in (0, 1) for entry in x.re.flat),
    C.SIGNS: lambda work, domain, x: all(entry in (-1, 1) for entry in x.re.flat),
    C.INTEGRAL: lambda work, domain, x: all(entry.q == 1 for entry in x.re.flat),
    C.REGULAR: lambda work, domain, x: (x.re.sum(0) == domain.option("regular")).all(),
    C.CONNECTED: _is_connected,
    C.BIPARTITE: _is_bipartite,
    C.ACYCLIC: lambda work, domain, x: x.re.sum() == 2 * (len(x.re) - 1),
}
