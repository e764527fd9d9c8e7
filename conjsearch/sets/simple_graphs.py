"""Adjacency matrices of simple graphs."""

from __future__ import annotations

from typing import Any

import numpy as np

from conjsearch.sets.base import Index
from conjsearch.sets.deferred import jax, jnp
from conjsearch.sets.discrete import (
    DiscreteMatrices,
    Drawn,
    Kind,
    MoveInput,
    digits,
    entry,
    orbits_under,
    pick,
)
from proofs_check.domains import C, Domain

_TO_HUBS = 0.35  # the share of choices in a move
_ATTEMPTS = 4  # at a start of one kind, before a plainer one is taken


class SimpleGraphs(DiscreteMatrices, name="graph"):
    """{A : A = Aᵀ, Aᵢⱼ ∈ {0, 1}, Aᵢᵢ = 0}, perhaps connected, regular or bipartite."""

    mirrored = True

    def __init__(self, domain: Domain) -> None:
        super().__init__(domain)
        self.degree = domain.option("regular")
        self.is_connected = C.CONNECTED in domain.constraints
        self.is_bipartite = C.BIPARTITE in domain.constraints
        self.is_tree = C.ACYCLIC in domain.constraints

    def normalise(self, array: np.ndarray) -> np.ndarray:
        upper = np.triu(super().normalise(array), 1)
        return upper + upper.swapaxes(-1, -2)

    def is_free(self, index: Index, imaginary: bool) -> bool:
        return index[-1] > index[-2]

    def contains(self, members: Any, xp: Any) -> Any:
        inside = super().contains(members, xp)
        if self.degree is not None:
            inside &= xp.all(members.sum(-1, dtype=np.int32) == self.degree, axis=-1)
        if self.is_tree:
            inside &= members.sum((-1, -2), dtype=np.int32) == 2 * (self.n - 1)
        if self.is_connected:
            inside &= _is_connected(members, xp)
        if self.is_bipartite:
            inside &= _is_bipartite(members, xp)
        return inside

    def example(self) -> np.ndarray:
        if self.degree is not None:
            return self._circulant(np.arange(self.n))
        return np.eye(self.n, k=1) + np.eye(self.n, k=-1)

    def count(self) -> int:
        return 2 ** (self.n * (self.n - 1) // 2)

    def numbered(self, numbers: np.ndarray) -> np.ndarray:
        """A bit for each pair of vertices."""
        upper = np.triu_indices(self.n, 1)
        pairs = np.full(self.shape, len(upper[0]))  # the diagonal reads a bit that is always 0
        pairs[upper] = pairs[upper[::-1]] = np.arange(len(upper[0]))
        return digits(numbers, [2] * (len(upper[0]) + 1))[:, pairs]

    def neighbours(self) -> int:
        return self.n * self.n // 2 + 1

    def move_member(self, member: jax.Array, orbits: jax.Array, at: MoveInput) -> jax.Array:
        """An edge uv goes, or vw comes, or in an exchange both. A 2-switch also makes wz uz."""
        index, dice = np.arange(self.n), at.dice
        # Vertices of high degree are few and matter most, so some choices are kept to them.
        degrees = jnp.sum(member, axis=0, dtype=np.int32)
        is_hub = degrees * degrees > jnp.max(degrees) * jnp.maximum(jnp.min(degrees), 1)

        def choose(allowed: Any, die: jax.Array) -> tuple[jax.Array, jax.Array]:
            return pick(allowed, die, is_hub & (die < _TO_HUBS))

        v, _ = choose(index >= 0, dice[0])
        row, labels = entry(member, v), entry(orbits, v)
        (u, has_u), (w, has_w) = (
            choose(row > 0, dice[1]),
            choose((row == 0) & (index != v), dice[2]),
        )
        if self.is_tree or self.degree is not None:
            goes = comes = has_u & has_w
        else:
            goes = has_u & (at.exchanges | (dice[3] < 0.5) | ~has_w)
            comes = has_w & (at.exchanges | ~goes)
        toggles = [(goes, entry(labels, u)), (comes, entry(labels, w))]
        if not self.is_tree:
            z, has_z = pick((entry(member, w) > entry(member, u)) & (index != u), dice[4])
            switches = goes & comes & has_z & (self.degree is not None or dice[3] < 0.15)
            toggles += [(switches, entry(orbits, w, z)), (switches, entry(orbits, u, z))]
        moved = member
        for happens, label in toggles:
            moved ^= (orbits == jnp.where(happens, label, -1)).astype(self.dtype)
        return jnp.where(self.contains(moved, jnp), moved, member)

    def draw_member(self, rng: np.random.Generator, kind: Kind) -> Drawn:
        for attempt in range(2 * _ATTEMPTS):
            is_symmetric = kind is Kind.SYMMETRIC and attempt < _ATTEMPTS
            if self.degree is not None:
                graph, orbits = self._regular(rng, is_symmetric)
            else:
                orbits = _orbits(turn := _turn(rng, self.n, is_symmetric))
                graph = self._grown(rng, kind if attempt < _ATTEMPTS else Kind.SPARSE, turn, orbits)
            if self.contains(graph, np):
                break
        else:
            graph, orbits = self.example(), _orbits(np.arange(self.n))
        if rng.random() < 0.5:  # a claim need not treat all vertices alike
            order = np.ix_(*[rng.permutation(self.n)] * 2)
            graph, orbits = graph[order], orbits[order]
        return Drawn(graph.astype(np.int8), orbits)

    def _grown(
        self, rng: np.random.Generator, kind: Kind, turn: np.ndarray, orbits: np.ndarray
    ) -> np.ndarray:
        """A tree with further edges. In a clustered one most vertices hang from a few hubs."""
        n, index = self.n, np.arange(self.n)
        core = min(n, 1 + int(n ** rng.random())) if kind is Kind.CLUSTERED else n
        # Each cycle of the turn hangs from an earlier vertex: a hub, a recent one or any.
        firsts = orbits_under(turn, index)
        parents = (firsts * rng.random(n) ** rng.choice([0.1, 1, 1, 4])).astype(int)
        hubs = rng.choice(core, rng.integers(1, 4))
        parents[core:] = (
            rng.choice(hubs, n - core) if rng.random() < 0.5 else np.resize(hubs, n - core)
        )
        children = index[(firsts == index) & (index > 0)]
        tree = np.isin(orbits, orbits[children, parents[children]])
        if self.is_tree:
            return tree.astype(np.int8)

        rate = 0.5 if kind is Kind.UNIFORM else rng.random()
        if kind in (Kind.SPARSE, Kind.DENSE) or rng.random() < 0.5 * (kind is Kind.CLUSTERED):
            rate = max(0, rate - 0.4) * 3 / n
        further = (rng.random(n * n) < rate)[orbits]
        if kind is Kind.CLUSTERED and rng.random() < 0.3:  # classes of twins, as in Turán's graphs
            classes = np.r_[index[:core], rng.integers(core, size=n - core)]
            further = (further | tree | np.diag(rng.random(n) < 0.3))[np.ix_(classes, classes)]
        elif kind is Kind.CLUSTERED:
            further[core:] = further[:, core:] = False
        further ^= kind is Kind.DENSE
        if self.is_bipartite:
            sides = np.zeros(n, bool)
            for vertex in index[firsts > 0]:
                sides[vertex] = not sides[parents[firsts[vertex]]]
            further &= sides != sides[:, None]
        # Where the tree is not needed, it would keep a start from being dense or evenly random.
        is_bare = kind in (Kind.UNIFORM, Kind.DENSE) or rng.random() < 0.3
        graph = further & (index != index[:, None])
        return (graph if is_bare and self.contains(graph * 1, np) else graph | tree).astype(np.int8)

    def _regular(self, rng: np.random.Generator, is_symmetric: bool) -> Drawn:
        """A circulant, which its moves soon scramble unless they must keep a symmetry."""
        n, graph = self.n, self._circulant(rng.permutation(self.n))
        shifts = [
            s for s in range(1, n) if n % s == 0 and (graph == np.roll(graph, s, (0, 1))).all()
        ]
        shift = rng.choice(shifts) if shifts and is_symmetric else 0
        return Drawn(graph, _orbits(np.roll(np.arange(n), shift)))

    def _circulant(self, jumps: np.ndarray) -> np.ndarray:
        """With the first of these jumps that suit. In a bipartite one they are all odd."""
        n, degree = self.n, self.degree or 0
        jumps = jumps[(jumps > 0) & (2 * jumps < n) & (jumps % 2 >= self.is_bipartite)]
        row = np.zeros(n, np.int8)
        row[jumps[: degree // 2]] = row[-jumps[: degree // 2]] = 1
        graph = row[np.arange(n) - np.arange(n)[:, None]]
        if degree % 2 and self.is_bipartite and n % 4 == 0:
            # No circulant has such a degree. Even vertices take the first jump left, upwards.
            evens = np.arange(0, n, 2)
            odds = (evens + jumps[degree // 2]) % n
            graph[evens, odds] = graph[odds, evens] = 1
        elif degree % 2:
            graph |= np.roll(np.eye(n, dtype=np.int8), n // 2, axis=1)
        return graph


class Trees(SimpleGraphs, name="tree"):
    """The connected graphs with no cycle."""

    def count(self) -> int:
        return self.n ** max(self.n - 2, 0)

    def numbered(self, numbers: np.ndarray) -> np.ndarray:
        """By Prüfer's code: each digit is the parent of the least leaf that is left."""
        n, each = self.n, np.arange(len(numbers))
        parents = np.column_stack([digits(numbers, [n] * (n - 2)), np.full(len(each), n - 1)])
        waiting = (parents[:, :, None] == np.arange(n)).sum(axis=1)
        trees = np.zeros((len(each), n, n), np.int8)
        for parent in parents.T[: n - 1]:
            leaf = np.argmax(waiting == 0, axis=1)
            trees[each, leaf, parent] = trees[each, parent, leaf] = 1
            waiting[each, leaf] = -1
            waiting[each, parent] -= 1
        return trees


def _turn(rng: np.random.Generator, n: int, moves: bool) -> np.ndarray:
    """A permutation that fixes the first vertices, and moves the others in cycles of one length."""
    index = np.arange(n)
    if not moves or n < 2:
        return index
    length = rng.choice([2, 2, 3, n, n, n - 1, n // 2, int(rng.integers(2, n + 1))]).clip(2, n)
    fixed = n % length + length * int(n // length * rng.random() ** 4)
    place = (index - fixed) % length
    return np.where(index < fixed, index, index - place + (place + 1) % length)


def _orbits(turn: np.ndarray) -> np.ndarray:
    """Of the pairs of vertices, in either order."""
    places = np.arange(len(turn) ** 2).reshape(len(turn), -1)
    labels = np.minimum(places, places.T)
    is_still = (turn == np.arange(len(turn))).all()
    return labels if is_still else orbits_under(places[np.ix_(turn, turn)], labels)


def _is_connected(graphs: Any, xp: Any) -> Any:
    def spread(state: tuple[Any, Any]) -> tuple[Any, Any]:
        reached = state[0] | xp.max(graphs & state[0][..., None], axis=-2)
        return reached, xp.any(reached != state[0])

    graphs = graphs.astype(np.int8)
    state = graphs[..., 0, :] | (np.arange(graphs.shape[-1]) == 0), xp.ones((), bool)
    if xp is np:
        while state[1]:
            state = spread(state)
    else:
        with jax.disable_jit(False):
            state = jax.lax.while_loop(lambda state: state[1], spread, state)
    return xp.all(state[0] > 0, axis=-1)


def _is_bipartite(graphs: Any, xp: Any) -> Any:
    """No edge joins the ends of a walk of even length."""
    graphs = graphs.astype(np.float32)
    even = graphs
    for _ in range(graphs.shape[-1].bit_length()):
        even = xp.minimum(even @ even, 1)
    return ~xp.any(even * graphs > 0, axis=(-1, -2))
