"""What a search minimises: a gap at each point of a space. JAX loads only when it is needed."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from conjsearch.floats.homogeneity import scalable_groups
from conjsearch.floats.structure import structure
from proofs_check.language import Cell, Space, Statement

if TYPE_CHECKING:
    from conjsearch.floats.lowering import Values
    from conjsearch.floats.sides import Equalities, Ruler, Sides


@dataclass(frozen=True)
class Problem(ABC):
    """The defaults assume nothing of the gap."""

    space: Space

    # Whether the gap is Python that we cannot see into. Then its terms are unknown, it cannot be
    # checked exactly, and nothing shows that two of them are the same.
    is_opaque: ClassVar[bool] = True
    # Whether a negative gap is what is sought. If not, the least gap is, whatever its sign.
    has_goal: ClassVar[bool] = True

    @property
    def import_path(self) -> list[str]:
        """Where else a worker may have to look for the modules that the gap needs."""
        return []

    @abstractmethod
    def sides(
        self, cell: Cell, values: Values, ruler: Ruler, equalities: Equalities | None = None
    ) -> Sides:
        """The gap and its scales, given the values of the cell's graph."""

    def code(self, cell: Cell) -> str | None:
        """Equal for cells that can share compiled code. None if the cell's is never shared."""
        return None

    def scale_free(self, cell: Cell) -> tuple[tuple[str, ...], ...]:
        """Groups of variables, each of which is searched at one scale since that loses nothing."""
        return ()

    def can_cancel(self, cell: Cell) -> bool:
        """Whether a gap far below its magnitude may be the rounding error of a difference."""
        return True

    def subject(self, cell: Cell) -> str:
        """What a message calls the gap."""
        return "the gap function"


@dataclass(frozen=True)
class ClaimProblem(Problem):
    """The gap is the side that a statement claims to be larger, minus the other."""

    space: Statement
    is_opaque = False

    def sides(
        self, cell: Cell, values: Values, ruler: Ruler, equalities: Equalities | None = None
    ) -> Sides:
        from conjsearch.floats.sides import measure

        return measure(self.space.program(cell).claim, values, ruler, equalities)

    def code(self, cell: Cell) -> str:
        return f"{structure(self.space.program(cell))} {self.scale_free(cell)}"

    def scale_free(self, cell: Cell) -> tuple[tuple[str, ...], ...]:
        from conjsearch.sets.base import set_of

        program = self.space.program(cell)
        cones = [name for name, domain in program.domains.items() if set_of(domain).is_cone]
        # A strict claim may fail only at 0, which a descent reaches by shrinking.
        return () if program.claim.strict else scalable_groups(program, cones)

    def can_cancel(self, cell: Cell) -> bool:
        from conjsearch.floats.sides import has_lone_term

        return not has_lone_term(self.space.program(cell).claim)

    def subject(self, cell: Cell) -> str:
        return f"`{self.space.program(cell).claim.source}`"


@dataclass(frozen=True)
class Ascent(ClaimProblem):
    """The gap is minus what is to be maximised. No yardstick may reorder its values."""

    has_goal = False

    def sides(
        self, cell: Cell, values: Values, ruler: Ruler, equalities: Equalities | None = None
    ) -> Sides:
        import jax.numpy as jnp

        sides = super().sides(cell, values, ruler, equalities)
        # Over this, a gap is about its own logarithm, so that a tiny one has a slope to follow.
        norms = 1e-60 + abs(sides.gap) / (1 + jnp.log(1e-60 + abs(sides.gap)) - jnp.log(1e-60))
        return sides._replace(terms=jnp.ones(1), norms=norms)

    def code(self, cell: Cell) -> str:
        return f"ascent {super().code(cell)}"

    def subject(self, cell: Cell) -> str:
        return "the expression"


@dataclass(frozen=True)
class GapFunction(Problem):
    """The gap is a user's JAX function of the variables, and of parameters as Python numbers."""

    function: Callable[..., Any]

    @property
    def import_path(self) -> list[str]:
        return [os.getcwd()]

    def sides(
        self, cell: Cell, values: Values, ruler: Ruler, equalities: Equalities | None = None
    ) -> Sides:
        from conjsearch.search.user_function import sides_of

        variables = {name: values[node] for name, node in self.space.region(cell).bindings.items()}
        return sides_of(self.function, {**cell.numbers, **variables})
