"""Exact elimination in the equations of a face, which keeps them sparse."""

from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat, nmod_mat
from scipy import linalg, sparse
from scipy.sparse.linalg import SuperLU, splu

from conjsearch.provers.semidefinite.faces import Face, Sparse, equations
from conjsearch.provers.semidefinite.limits import afford
from conjsearch.provers.semidefinite.scaling import in_floats, orthonormal

PRIME = 2**31 - 1

Elimination = tuple[list[int], list[int]]  # some equations, and some unknowns


class FaceSystem:
    """Independent equations: `rows` exactly, and `matrix` in floats, with the same span."""

    def __init__(self, face: Face, deadline: float) -> None:
        self.deadline = deadline
        self.every_row = equations(face)
        single, groups = _split(self.every_row, lambda row, own: own[0])
        self.rows = [self.every_row[r] for (r,), _ in single]
        for group, columns in groups:
            self._afford_dense(len(group), len(columns), 8)
            self.rows += _independent([self.every_row[r] for r in group], columns)
        self.matrix = in_floats(face, self.rows)
        self._gram = _stable_factors(self.matrix @ self.matrix.T)
        if self._gram is None:
            self._afford_dense(len(self.rows), self.matrix.shape[1], 200)
            self.matrix = orthonormal(face, self.rows, self.matrix, deadline)

    def _afford_dense(self, rows: int, columns: int, bytes_each: int) -> None:
        entries = rows * columns
        afford(self.deadline, bytes_each * entries * min(rows, columns) / 4, bytes_each * entries)

    def projected(self, vector: np.ndarray) -> np.ndarray:
        """The nearest solution."""
        errors = self.matrix @ vector
        return vector - self.matrix.T @ (self._gram.solve(errors) if self._gram else errors)

    def pivots(self, thrift: int) -> list[Elimination]:
        """Steps in which some equations determine as many unknowns, stably.

        Thrift favours unknowns that occur in few equations. That makes for small denominators, at
        some cost in stability.
        """

        def largest(row: int, own: list[int]) -> int | None:
            span = slice(*self.matrix.indptr[row : row + 2])
            sizes = dict(zip(self.matrix.indices[span], abs(self.matrix.data[span]), strict=True))
            best = max(own, key=lambda column: sizes[column])
            return best if sizes[best] > 0.01 else None

        count, length = self.matrix.shape
        everything = [(list(range(count)), list(range(length)))]
        steps, groups = _split(self.rows, largest) if self._gram else ([], everything)
        for rows, columns in groups:
            self._afford_dense(len(rows), len(columns), 24)
            uses = Counter(column for r in rows for column in self.rows[r])
            weights = np.array([max(uses[column], 1) for column in columns], float) ** -thrift
            weighted = self.matrix[rows][:, columns].toarray() * weights
            order = linalg.qr(weighted, mode="r", pivoting=True)[1]
            steps.append((rows, [columns[k] for k in order[: len(rows)]]))
        return steps[::-1]

    def complete(self, point: list[fmpq], steps: list[Elimination]) -> bool:
        """Correct the pivots in place. Returns whether all the equations then hold."""

        def residual(row: Sparse) -> fmpq:
            return sum((point[column] * value for column, value in row.items()), fmpq())

        for rows, columns in steps:
            afford(self.deadline, 30 * len(rows) ** 3)
            errors = fmpq_mat([[residual(self.rows[r])] for r in rows])
            square = fmpz_mat([[self.rows[r].get(c, 0) for c in columns] for r in rows])
            try:
                changes = fmpq_mat(square).solve(errors).entries()
            except ZeroDivisionError:  # floats chose the pivots
                return False
            for column, change in zip(columns, changes, strict=True):
                point[column] -= change
        return not any(map(residual, self.every_row))


def _stable_factors(gram: sparse.csr_array) -> SuperLU | None:
    """None if the matrix is ill-conditioned."""
    try:
        factors = splu(gram.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0)
    except RuntimeError:  # singular in floats
        return None
    probe = factors.solve(np.cos(np.arange(gram.shape[0])))
    return factors if abs(probe).max(initial=0) < 1e5 else None


def _split(
    rows: list[Sparse], choose: Callable[[int, list[int]], int | None]
) -> tuple[list[Elimination], list[Elimination]]:
    """Set aside, repeatedly, an equation with unknowns of its own, if one of them is chosen.

    Returns those equations, and the rest in groups that share no unknown.
    """
    users: dict[int, set[int]] = defaultdict(set)
    for r, row in enumerate(rows):
        for column in row:
            users[column].add(r)
    single, groups = [], []
    left, waiting = set(range(len(rows))), set(range(len(rows)))
    while waiting:
        r = waiting.pop()
        own = [column for column in rows[r] if len(users[column]) == 1]
        if own and (pivot := choose(r, own)) is not None:
            single.append(([r], [pivot]))
            left.remove(r)
            for column in rows[r]:
                users[column].remove(r)
                if len(users[column]) == 1:
                    waiting |= users[column]
    while left:
        group, columns = [left.pop()], set[int]()
        for r in group:
            for column in rows[r].keys() - columns:
                columns.add(column)
                group += users[column] & left
                left -= users[column]
        groups.append((group, sorted(columns)))
    return single, groups


def _independent(rows: list[Sparse], columns: list[int]) -> list[Sparse]:
    """A basis, found modulo a prime. The sparsest rows are preferred."""
    rows = sorted(rows, key=len)
    residues = nmod_mat(len(columns), len(rows), PRIME)
    place = {column: k for k, column in enumerate(columns)}
    for k, row in enumerate(rows):
        for column, value in row.items():
            residues[place[column], k] = value
    echelon, rank = residues.rref()
    basis: list[Sparse] = []
    for k, row in enumerate(rows):
        if len(basis) < rank and echelon[len(basis), k] != 0:
            basis.append(row)
    return basis
