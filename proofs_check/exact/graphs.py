"""Invariants of a simple graph. A set of vertices is an integer, with a bit for each."""

from itertools import count

from flint import fmpq

from proofs_check.exact.discrete import layers, neighbourhoods, vertices
from proofs_check.exact.scalars import ONE, ZERO
from proofs_check.exact.values import Value, filled
from proofs_check.exact.work import Imprecise, Undefined, Work


def _graph(matrix: Value) -> list[int]:
    """The neighbours of each vertex. A ball differs from a number only if that is certain."""
    a = matrix.re
    if ((a != ZERO) & (a != ONE) | (a != a.T)).any() or (a.diagonal() != ZERO).any():
        raise Undefined("the adjacency matrix of a simple graph")
    if not matrix.is_exact:
        raise Imprecise("an entry is not known to be 0 or 1")
    return neighbourhoods(matrix)


def path_lengths(work: Work, matrix: Value) -> Value:
    graph, lengths = _graph(matrix), filled(matrix.shape, ZERO)
    work.spend(4 * lengths.size)
    if sum(layers(graph, 0)).bit_count() < len(graph):
        raise Undefined("a connected graph")
    for root in range(len(graph)):
        for length, layer in enumerate(layers(graph, root)):
            lengths[root, list(vertices(layer))] = fmpq(length)
    return Value(lengths)


def matching_number(work: Work, matrix: Value) -> Value:
    """A vertex from which no path augments a matching is never the start of one later."""
    graph, mate = _graph(matrix), dict[int, int]()
    for root in range(len(graph)):
        if root not in mate:
            _augment(work, graph, mate, root)
    return Value(fmpq(len(mate), 2))


def _augment(work: Work, graph: list[int], mate: dict[int, int], root: int) -> None:
    """Edmonds's search for an alternating path to another unmatched vertex, which it flips."""
    base = list(range(len(graph)))  # of the blossom that holds each vertex
    # An outer vertex has an alternating path of even length, listed from it back to the root.
    paths, queue, inner = {root: [root]}, [root], set[int]()
    for u in queue:
        work.spend(2 * len(graph))
        for v in vertices(graph[u]):
            if v in inner or base[u] == base[v]:
                continue
            if v not in paths and v not in mate:
                path = [v, *paths[u]]
                mate.update(zip(path[::2] + path[1::2], path[1::2] + path[::2], strict=True))
                return
            if v not in paths:
                inner.add(v)
                paths[mate[v]] = [mate[v], v, *paths[u]]
                queue.append(mate[v])
                continue
            # The edge closes an odd cycle. Its inner vertices become outer, by the long way round.
            work.spend(8 * len(graph))
            shared = {base[w] for w in paths[v]}
            top = next(base[w] for w in paths[u] if base[w] in shared)
            merged = set()
            for near, far in (paths[u], paths[v]), (paths[v], paths[u]):
                for place, w in enumerate(near):
                    if base[w] == top:
                        break
                    merged.add(base[w])
                    if w in inner:
                        inner.remove(w)
                        paths[w] = near[place::-1] + far
                        queue.append(w)
            base = [top if b in merged else b for b in base]


def independence_number(work: Work, matrix: Value) -> Value:
    graph = _graph(matrix)
    best, stack = 0, [((1 << len(graph)) - 1, 0)]  # the vertices left, and how many were taken
    while stack:
        left, size = stack.pop()
        work.spend(6 * left.bit_count() + 10)
        best = max(best, size)
        if size + _clique_cover(graph, left) <= best:
            continue
        degrees = [((graph[v] & left).bit_count(), v) for v in vertices(left)]
        degree, v = min(degrees) if min(degrees)[0] <= 1 else max(degrees)
        stack.append((left & ~graph[v] & ~(1 << v), size + 1))
        if degree > 1:  # some largest independent set holds any given leaf
            stack.append((left & ~(1 << v), size))
    return Value(fmpq(best))


def _clique_cover(graph: list[int], left: int) -> int:
    """How many cliques cover these vertices greedily. An independent set meets each just once."""
    cliques = 0
    while candidates := left:
        cliques += 1
        while candidates:
            v = candidates.bit_length() - 1
            left, candidates = left ^ 1 << v, candidates & graph[v]
    return cliques


def chromatic_number(work: Work, matrix: Value) -> Value:
    graph = _graph(matrix)
    unbarred = dict.fromkeys(range(len(graph)), 0)
    return Value(fmpq(next(k for k in count(1) if _can_colour(work, graph, k, unbarred, 0))))


def _can_colour(work: Work, graph: list[int], k: int, barred: dict[int, int], used: int) -> bool:
    """Whether k colours serve the vertices left, given the set that each one's neighbours have."""
    work.spend(3 * len(barred) + 10)
    left = sum(1 << v for v in barred)
    scores = [(near.bit_count(), (graph[v] & left).bit_count(), v) for v, near in barred.items()]
    # A vertex with more free colours than neighbours left can be coloured last.
    if not (urgent := [score for score in scores if score[0] + score[1] >= k]):
        return True
    v = max(urgent)[2]
    for c in range(min(used + 1, k)):  # the colours not yet in use are alike
        if not barred[v] >> c & 1:
            after = {w: barred[w] | (graph[v] >> w & 1) << c for _, _, w in urgent if w != v}
            if _can_colour(work, graph, k, after, max(used, c + 1)):
                return True
    return False
