"""The equations, exactly, on a face of the cone: the matrices whose range is in a given subspace.

They are homogeneous, with whole coefficients. A target is one more block, of size 1.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from math import lcm
from typing import NamedTuple

from conjsearch.provers.semidefinite.problem import GramBlock

Sparse = dict[int, int]  # a vector, without its zeros


class FaceBlock(NamedTuple):
    """The matrices B Q B^T of one of the caller's blocks, as a block in the unknown Q.

    Floats see X, where Q[i, j] is X[i, j] * 2 ** (exponents[i] + exponents[j]).
    """

    origin: int
    basis: list[Sparse]  # the columns of B
    entries: dict[tuple[int, int], Sparse]
    exponents: list[int]
    unit: int = 0  # what the exponents were at first

    @property
    def size(self) -> int:
        return len(self.basis)

    def within(self, vectors: Sequence[Sparse], exponents: list[int]) -> "FaceBlock":
        """The face on which the range of Q is spanned by `vectors`."""
        entries = {}
        for b, right in enumerate(vectors):
            halves: dict[int, Sparse] = {}
            for a, left in enumerate(vectors[: b + 1]):
                for i in left.keys() - halves.keys():
                    row = {j: self.entries.get((i, j) if i < j else (j, i), {}) for j in right}
                    halves[i] = _combination(right, row)
                if entry := _combination(left, halves):
                    entries[a, b] = entry
        basis = [_combination(v, self.basis) for v in vectors]
        return self._replace(basis=basis, entries=entries, exponents=exponents)

    def keeping(self, rows: Sequence[int]) -> "FaceBlock":
        """The face on which the other rows of Q are zero."""
        if len(rows) == self.size:
            return self
        return self.within([{i: 1} for i in rows], [self.exponents[i] for i in rows])


Face = list[FaceBlock]


def _combination(factors: Sparse, vectors: Sequence[Sparse] | dict[int, Sparse]) -> Sparse:
    total: Sparse = {}
    for i, factor in factors.items():
        for key, value in vectors[i].items():
            total[key] = total.get(key, 0) + factor * value
    return {key: value for key, value in total.items() if value}


def whole_cone(blocks: Sequence[GramBlock]) -> Face:
    """The blocks, with their equations numbered and cleared of denominators."""
    denominators: dict[Hashable, int] = {}
    for block in blocks:
        if any(len(vector) != block.size for vector in block.kernel):
            raise ValueError(f"each vector of the kernel must have {block.size} entries")
        for (i, j), entry in block.entries.items():
            if not 0 <= i <= j < block.size:
                raise ValueError(f"({i}, {j}) is not in the upper triangle of size {block.size}")
            for key, value in entry.items():
                denominators[key] = lcm(denominators.get(key, 1), int(value.denominator))
    numbers = {key: number for number, key in enumerate(denominators)}
    face = []
    for origin, block in enumerate(blocks):
        entries = {
            pair: {numbers[key]: int(c * denominators[key]) for key, c in entry.items() if c}
            for pair, entry in block.entries.items()
        }
        basis = [{i: 1} for i in range(block.size)]
        face.append(FaceBlock(origin, basis, entries, [0] * block.size))
    return [block for block in face if block.size]


def without_forced_zeros(face: Face) -> Face:
    """Where an equation holds only diagonal entries, all of one sign, their rows are zero."""
    terms: dict[int, list[tuple[int, int, int, bool]]] = defaultdict(list)
    for b, block in enumerate(face):
        for (i, j), entry in block.entries.items():
            for equation, value in entry.items():
                terms[equation].append((b, i, j, value > 0))
    alive = [set(range(block.size)) for block in face]
    waiting = set(terms)
    while waiting:
        left = (t for t in terms[waiting.pop()] if t[1] in alive[t[0]] and t[2] in alive[t[0]])
        forced: list[tuple[int, int, bool]] = []
        for b, i, j, positive in left:
            if i != j or (forced and forced[0][2] != positive):
                break
            forced.append((b, i, positive))
        else:
            for b, i, _ in forced:
                for j in alive[b]:
                    waiting.update(face[b].entries.get((min(i, j), max(i, j)), ()))
                alive[b].remove(i)
    return [block.keeping(sorted(kept)) for block, kept in zip(face, alive, strict=True) if kept]


def unknowns(face: Face) -> list[tuple[int, int, int]]:
    """Block, row and column of each unknown: upper triangles by columns, as Clarabel has them."""
    return [
        (b, i, j) for b, block in enumerate(face) for j in range(block.size) for i in range(j + 1)
    ]


def equations(face: Face) -> list[Sparse]:
    """The coefficient of each of `unknowns` in each equation."""
    rows: dict[int, Sparse] = defaultdict(dict)
    for column, (b, i, j) in enumerate(unknowns(face)):
        for equation, value in face[b].entries.get((i, j), {}).items():
            rows[equation][column] = value if i == j else 2 * value
    return list(rows.values())
