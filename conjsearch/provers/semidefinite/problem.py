"""What the solver is asked, and what it answers."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from flint import fmpq


class GramBlock(NamedTuple):
    """One unknown symmetric matrix Q >= 0."""

    size: int
    # For i <= j, the vector that Q[i, j] multiplies: equation's key -> coefficient.
    # It counts twice if i < j. A missing pair is 0.
    entries: Mapping[tuple[int, int], Mapping[Hashable, int | fmpq]]
    # Vectors v for which Q v = 0 is known.
    kernel: Sequence[Sequence[int | fmpq]] = ()


class Square(NamedTuple):
    """A term of Q, which is the sum of weight * v v^T. The weight is positive."""

    weight: fmpq
    vector: list[fmpq]
