"""The expression graph: what a statement means in one cell of its grid."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import Any

from proofs_check.domains import Domain
from proofs_check.ops import Hypothesis, Op


@dataclass(frozen=True)
class Facts:
    """What is known of a value wherever it is defined. Matrix facts concern the last two axes."""

    real: bool = False
    nonnegative: bool = False  # entrywise
    hermitian: bool = False
    psd: bool = False
    unit_diagonal: bool = False
    rank: int | None = None  # an upper bound, given only when below the full rank
    factor: Node | None = None  # F, where the value is F @ F.H

    def show(self, hypothesis: Hypothesis) -> bool:
        return getattr(self, hypothesis, False)


@dataclass(eq=False, repr=False)  # a frozen one is slow to make
class Node:
    """One subexpression. Equal subexpressions of a program are the same object."""

    op: Op
    args: tuple[Node, ...]
    attrs: tuple[Any, ...]
    shape: tuple[int, ...]
    facts: Facts  # which only grow, and only while the graph is built; nothing else changes
    # Set for a rational scalar that no variable affects. The only floats are inf and -inf.
    value: Fraction | float | None = None
    source: str = ""  # the user's text that gave rise to it, for messages

    @property
    def literal(self) -> Fraction | float | None:
        """The value, if no parameter affects it either, so that all cells have the same."""
        return self.value if self.op is Op.CONSTANT else None

    @property
    def applied(self) -> Op:
        """Its primitive, or the one that it applies to each member of stacks."""
        op, attrs = self.op, self.attrs
        while op is Op.EACH:
            op, attrs = attrs[:2]
        return op

    @property
    def rank_bound(self) -> int:
        return min(self.shape[-2:]) if self.facts.rank is None else self.facts.rank


def not_negative(scalar: Node) -> bool:
    """Whether a scalar is known to be >= 0 in this cell of the grid."""
    if scalar.value is not None:
        return scalar.value >= 0
    return (scalar.args[0] if scalar.op is Op.PARAMETER else scalar).facts.nonnegative


class Relation(StrEnum):
    AT_MOST = "<="
    BELOW = "<"
    EQUAL = "=="
    UNEQUAL = "!="  # in some entry, where the others hold in every entry


@dataclass(frozen=True)
class Comparison:
    """Of real scalars or vectors of one shape. An equation's left side counts as the smaller."""

    smaller: Node
    larger: Node
    relation: Relation
    source: str
    # Of an equation, whose sides are flattened, with the real parts before any imaginary ones.
    written_shape: tuple[int, ...] | None = None

    @property
    def comparisons(self) -> tuple[Comparison, ...]:
        return (self,)

    @property
    def strict(self) -> bool:
        """Whether equal sides make it false."""
        return self.relation in (Relation.BELOW, Relation.UNEQUAL)


@dataclass(frozen=True)
class Junction:
    """Conditions joined by `and` if it needs them all, and otherwise by `or`."""

    needs_all: bool
    parts: tuple[Condition, ...]
    source: str

    @property
    def comparisons(self) -> tuple[Comparison, ...]:
        return tuple(each for part in self.parts for each in part.comparisons)

    @property
    def strict(self) -> bool:
        """Whether equal sides can make it false."""
        return any(part.strict for part in self.parts)


Condition = Comparison | Junction


def sides(conditions: Sequence[Condition]) -> list[Node]:
    return [x for each in conditions for c in each.comparisons for x in (c.smaller, c.larger)]


@dataclass(frozen=True)
class Region:
    """The points of a space in one cell of its grid."""

    domains: Mapping[str, Domain]
    # What each variable's name stands for: its VARIABLE node, or W.T @ W for `gram`.
    bindings: Mapping[str, Node]
    assumptions: tuple[Condition, ...]  # none is joined by `and`
    # Every subexpression, arguments and factors first. All must be defined, used or not.
    nodes: tuple[Node, ...]
    notes: tuple[tuple[str, str], ...]  # pieces of text, each with a remark on how it is read
    required: tuple[tuple[Node, str], ...]  # REQUIRE nodes, and the texts that ask for them
    steps: int  # that it took to write out
    is_batched: bool  # whether a large sum was read at once


@dataclass(frozen=True)
class Program(Region):
    """A statement in one cell of its grid."""

    claim: Condition


def ancestors(roots: Sequence[Any], parts: Callable = lambda node: node.args) -> tuple[Any, ...]:
    """The roots and all that they are made of, each after its parts."""
    done: dict[Any, None] = {}
    path = [(None, iter(roots))]
    while path:
        for part in path[-1][1]:
            if part not in done:
                path.append((part, iter(parts(part))))
                break
        else:
            done[path.pop()[0]] = None
    return tuple(done)[:-1]
