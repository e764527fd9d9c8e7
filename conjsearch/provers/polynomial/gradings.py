"""The ways to scale unknowns, or to change their signs, that keep every polynomial of a system.

An identity splits into parts of one degree under each, and one part is enough.
"""

from collections.abc import Sequence

import numpy as np
from flint import fmpq_mpoly, fmpz_mat

from conjsearch.provers.polynomial.graded import GradedRing, Monomial, terms

MOST_MONOMIALS = 30_000


class TooManyMonomials(Exception):
    pass


class Gradings:
    def __init__(self, ring: GradedRing, polynomials: Sequence[fmpq_mpoly]) -> None:
        self.ring, count = ring, len(ring.weights)
        supports = [np.array([*terms(p)]) for p in polynomials]
        steps = np.unique(np.concatenate([each - each[0] for each in supports]), axis=0)
        # Each row ends at another unknown, so that it fixes that one's power given those before.
        spans, nullity = fmpz_mat((steps.T @ steps).tolist()).nullspace()
        echelon = fmpz_mat([row[::-1] for row in spans.transpose().tolist()[:nullity]] or [[0]])
        rows = [[int(x) for x in row[::-1]] for row in primitive(echelon.rref()[0].tolist())]
        self.scalings = np.array(rows, dtype=int).reshape(-1, count)
        self._even: list[int] = []  # a basis of the steps, modulo 2
        for step in np.unique(steps % 2, axis=0).tolist():
            if bits := self.parity(step):
                self._even = sorted([*self._even, bits], reverse=True)
        self._monomials: dict[tuple, list[Monomial]] = {}

    def parity(self, monomial: Sequence[int]) -> int:
        """Two monomials have the same one if every change of signs treats them alike."""
        bits = sum((power & 1) << k for k, power in enumerate(monomial))
        for even in self._even:
            bits = min(bits, bits ^ even)
        return bits

    def degrees(self, monomial: Sequence[int]) -> tuple[int, ...]:
        return tuple((self.scalings @ monomial).tolist())

    def monomials(self, degree: int, degrees: tuple[int, ...] | None = None) -> list[Monomial]:
        """The standard ones of this degree in the ring, and of these under the scalings."""
        if (degree, degrees) not in self._monomials:
            self._monomials[degree, degrees] = self._enumerate(degree, degrees)
        return self._monomials[degree, degrees]

    def _enumerate(self, degree: int, degrees: tuple[int, ...] | None) -> list[Monomial]:
        weights = np.array(self.ring.weights)
        rows = np.zeros((1, len(weights)), dtype=int)
        for k, weight in enumerate(weights):
            pure = [lead[k] - 1 for lead in self.ring.leads if lead[k] == sum(lead)]
            highest = min([*pure, degree // weight] if weight else pure or [1])
            rows = np.repeat(rows, highest + 1, axis=0)
            rows[:, k] = np.resize(np.arange(highest + 1), len(rows))
            rows = rows[rows @ weights <= degree]
            for scaling, wanted in zip(self.scalings, degrees or (), strict=False):
                if not scaling[k + 1 :].any():
                    rows = rows[rows @ scaling == wanted]
                elif (scaling >= 0).all():
                    rows = rows[rows @ scaling <= wanted]
            for lead in self.ring.leads:
                if lead[k] and not any(lead[k + 1 :]):
                    rows = rows[(rows < lead).any(axis=1)]
            if len(rows) > MOST_MONOMIALS:
                raise TooManyMonomials
        return [tuple(row) for row in rows[rows @ weights == degree][::-1].tolist()]


def primitive(rows: list[list]) -> list[list[int]]:
    """The rows that are not 0, in lowest terms, each beginning with a positive entry."""
    arrays = [np.array([int(x) for x in row], dtype=object) for row in rows if any(row)]
    return [(x // (np.gcd.reduce(x) * np.sign(x[x != 0][0]))).tolist() for x in arrays]
