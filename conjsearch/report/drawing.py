"""A graph as inline SVG, in the clearest of a few layouts."""

import math
from collections.abc import Iterator

import networkx as nx
import numpy as np

from conjsearch.report.markup import Markup, tag

MOST_VERTICES, MOST_EDGES = 130, 600
_RADIUS = 11  # of a vertex, in pixels
_INK = "#1f5fa0"

Places = dict[int, np.ndarray]


def can_draw(matrix: np.ndarray) -> bool:
    return len(matrix) <= MOST_VERTICES and matrix.sum() <= 2 * MOST_EDGES


def drawing(matrix: np.ndarray) -> Markup:
    graph = nx.from_numpy_array(matrix.astype(int))
    edges = np.array(graph.edges, int).reshape(-1, 2)
    fitted = (_fitted(np.array([places[v] for v in graph])) for places in _layouts(graph))
    points = _clearest(fitted, edges).round().astype(int)
    path = "".join(f"M{x} {y}L{to_x} {to_y}" for (x, y), (to_x, to_y) in points[edges])
    discs = (tag("circle", cx=x, cy=y, r=_RADIUS) for x, y in points)
    labels = (tag("text", str(v), x=x, y=y + 4) for v, (x, y) in enumerate(points))
    width, height = points.max(0) + _RADIUS + 2
    return tag(
        "svg",
        tag("title", f"A graph with {len(graph)} vertices and {len(edges)} edges"),
        tag("path", d=path, stroke="#7b8798", **{"stroke-width": "1.4"}),
        tag("g", discs, fill=_INK),
        tag("g", labels, fill="#fff", **{"font-size": "11", "text-anchor": "middle"}),
        viewBox=f"0 0 {width} {height}",
        width=width,
        role="img",
    )


def _clearest(layouts: Iterator[np.ndarray], edges: np.ndarray) -> np.ndarray:
    cluttered = []
    for points in layouts:
        if not (clutter := _clutter(points, edges)):
            return points
        cluttered.append((clutter, points))
    return min(cluttered, key=lambda pair: pair[0])[1]


def _layouts(graph: nx.Graph) -> Iterator[Places]:
    if len(graph) > 2 and graph.edges:
        lengths = nx.floyd_warshall_numpy(graph)
        lengths[np.isinf(lengths)] = lengths[np.isfinite(lengths)].max() / 2 + 1
        apart = {v: dict(enumerate(row)) for v, row in enumerate(lengths)}
        starts = [_radial(graph)] if nx.is_tree(graph) else []
        others = [nx.random_layout(graph, seed=seed) for seed in range(4 if len(graph) < 50 else 1)]
        for start in [*starts, nx.circular_layout(graph), *others]:
            yield nx.kamada_kawai_layout(graph, apart, start)
        yield from starts
    yield nx.circular_layout(graph)


def _radial(tree: nx.Graph) -> Places:
    """A ring for each depth. The leaves are evenly spread, and a parent is amid its children."""
    root = nx.center(tree)[0]
    rooted, depths = nx.dfs_tree(tree, root), nx.shortest_path_length(tree, root)
    upwards = list(nx.dfs_postorder_nodes(rooted, root))
    leaves = [v for v in upwards if not rooted[v]]
    angles = {v: 2 * math.pi * place / len(leaves) for place, v in enumerate(leaves)}
    for v in filter(rooted.out_degree, upwards):
        angles[v] = float(np.mean([angles[child] for child in rooted[v]]))
    return {v: depths[v] * np.array([math.cos(a), math.sin(a)]) for v, a in angles.items()}


def _fitted(points: np.ndarray) -> np.ndarray:
    """In pixels, with the longest axis across."""
    points = points - points.mean(0)
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
    width, height = np.maximum(np.ptp(points, axis=0), 1e-9)
    side = min(80 * math.sqrt(len(points)), 600)
    return (points - points.min(0)) * min(1.4 * side / width, side / height) + _RADIUS + 2


def _clutter(points: np.ndarray, edges: np.ndarray) -> float:
    """Crossings; and, far worse, vertices that cover another, or an edge that is not their own."""
    z = points @ [1, 1j]
    overlaps = (np.abs(z[:, None] - z) < 2.1 * _RADIUS).sum() - len(z)
    start, span = z[edges[:, :1]], z[edges[:, 1:]] - z[edges[:, :1]] + 1e-9
    seen = (z - start) / span  # each vertex, from each edge as the interval from 0 to 1
    covered = np.abs((seen - seen.real.clip(0, 1)) * span) < 1.2 * _RADIUS
    separates = seen.imag[:, edges].prod(-1) < -1e-6
    return (separates & separates.T).sum() / 2 + 8 * (covered.sum() - edges.size) + 20 * overlaps
