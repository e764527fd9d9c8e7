"""From a positive definite solution in floats to an exact one, as squares."""

from collections import defaultdict
from collections.abc import Iterator
from math import gcd
from time import monotonic

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat, nmod_mat
from scipy import linalg
from scipy.sparse.linalg import splu

from conjsearch.provers.semidefinite.faces import Face, unknowns
from conjsearch.provers.semidefinite.problem import Square
from conjsearch.provers.semidefinite.scaling import ScaledSystem, pack, unpack

PRIME = 2**31 - 1


class Pivots:
    """Independent equations, and an unknown for each, which the other unknowns determine.

    An equation with an unknown of its own is set aside, repeatedly. Usually few are left, and
    they fall into small groups that share no unknown.
    """

    def __init__(self, system: ScaledSystem) -> None:
        self.rows = system.rows
        self.steps: list[tuple[list[int], list[int]]] = []  # solved from last to first
        matrix = system.matrix
        users: dict[int, set[int]] = defaultdict(set)
        for r, row in enumerate(self.rows):
            for column in row:
                users[column].add(r)
        left, waiting = set(range(len(self.rows))), set(range(len(self.rows)))
        while waiting:
            r = waiting.pop()
            span = slice(matrix.indptr[r], matrix.indptr[r + 1])
            terms = zip(abs(matrix.data[span]).tolist(), matrix.indices[span].tolist(), strict=True)
            size, pivot = max((t for t in terms if len(users[t[1]]) == 1), default=(0, 0))
            if size > 0.01:
                self.steps.append(([r], [pivot]))
                left.remove(r)
                for column in self.rows[r]:
                    users[column].remove(r)
                    if len(users[column]) == 1:
                        waiting |= users[column]
        while left:
            group, columns = [left.pop()], set()
            for r in group:
                for column in self.rows[r].keys() - columns:
                    columns.add(column)
                    group += users[column] & left
                    left -= users[column]
            self._add(sorted(group), sorted(columns), system)
        self.independent = sorted(r for rows, _ in self.steps for r in rows)

    def _add(self, group: list[int], columns: list[int], system: ScaledSystem) -> None:
        residues = nmod_mat(len(columns), len(group), PRIME)
        place = {column: k for k, column in enumerate(columns)}
        for k, r in enumerate(group):
            for column, value in self.rows[r].items():
                residues[place[column], k] = value
        echelon, rank = residues.rref()
        rows = [group[k] for k in leading_columns(echelon, rank)]
        order = linalg.qr(system.matrix[rows][:, columns].toarray(), mode="r", pivoting=True)[1]
        self.steps.append((rows, [columns[k] for k in order[:rank]]))

    def complete(self, point: list[fmpq]) -> bool:
        """Correct the pivots in place. Returns whether all the equations then hold."""

        def residual(r: int) -> fmpq:
            return sum((point[c] * v for c, v in self.rows[r].items()), fmpq())

        for rows, columns in reversed(self.steps):
            errors = [residual(r) for r in rows]
            if any(errors):
                square = fmpz_mat([[self.rows[r].get(c, 0) for c in columns] for r in rows])
                try:
                    changes = fmpq_mat(square).solve(fmpq_mat(len(rows), 1, errors)).entries()
                except ZeroDivisionError:  # floats chose the pivots
                    return False
                for column, change in zip(columns, changes, strict=True):
                    point[column] -= change
        return not any(map(residual, set(range(len(self.rows))).difference(self.independent)))


def leading_columns(echelon: nmod_mat | fmpq_mat, rank: int) -> list[int]:
    columns: list[int] = []
    for column in range(echelon.ncols()):
        if len(columns) < rank and echelon[len(columns), column] != 0:
            columns.append(column)
    return columns


def exact_points(
    system: ScaledSystem, pivots: Pivots, centre: list[np.ndarray], deadline: float
) -> Iterator[list[fmpq]]:
    """Exact solutions near `centre` that seem positive definite, the coarsest first."""
    sizes = system.sizes
    fixed = [c for _, columns in pivots.steps for c in columns]
    order = [r for rows, _ in pivots.steps for r in rows]
    factors = splu(system.matrix[order][:, fixed].tocsc()) if fixed else None
    roots = pack([np.ones((n, n)) for n in sizes])
    diagonal = np.concatenate([np.diag(x) for x in centre])
    for bits in [*range(12), *range(12, 50, 3)]:
        whole = np.round(pack(centre) / roots * 2**bits / diagonal.max())
        trial = whole * roots
        if factors:
            trial[fixed] -= factors.solve(system.matrix[order] @ trial)
        if monotonic() > deadline:
            return
        if all(np.linalg.eigvalsh(x)[0] > 1e-14 * 2**bits for x in unpack(trial, sizes)):
            point = [int(w) * fmpq(2) ** int(s) for w, s in zip(whole, system.shifts, strict=True)]
            if pivots.complete(point):
                yield point


def squares(face: Face, point: list[fmpq], sizes: list[int]) -> list[list[Square]] | None:
    """The LDL decomposition, in the caller's coordinates. None unless all is positive definite."""
    matrices = [[[fmpq()] * block.size for _ in block.basis] for block in face]
    for (b, i, j), value in zip(unknowns(face), point, strict=True):
        matrices[b][i][j] = matrices[b][j][i] = value
    result: list[list[Square]] = [[] for _ in sizes]
    for block, matrix in zip(face, matrices, strict=True):
        for k, row in enumerate(matrix):
            if row[k] <= 0:
                return None
            vector = [fmpq()] * sizes[block.origin]
            support = [i for i in range(k, block.size) if row[i]]
            for place, i in enumerate(support):
                factor = row[i] / row[k]
                for column, value in block.basis[i].items():
                    vector[column] += factor * value
                if i > k:
                    for j in support[place:]:
                        matrix[i][j] -= factor * row[j]
            result[block.origin].append(_primitive(row[k], vector))
    return result


def _primitive(weight: fmpq, vector: list[fmpq]) -> Square:
    """The same square, with whole entries that share no factor, the first of them positive."""
    whole = [int(v) for v in fmpq_mat([vector]).numer_denom()[0].entries()]
    first = next(i for i, v in enumerate(whole) if v)
    common = gcd(*whole) * (1 if whole[first] > 0 else -1)
    unit = vector[first] * common / whole[first]
    return Square(weight * unit**2, [fmpq(v // common) for v in whole])
