"""The function that optimisers minimise: coordinates in, a loss whose sign is the gap's out."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from conjsearch.chunks import Floats
from conjsearch.floats.equations import followed, hypotheses
from conjsearch.floats.lowering import Values
from conjsearch.floats.sides import Equalities, Sides
from conjsearch.floats.structure import bound_nodes, live_nodes, reachable, searched_optima
from conjsearch.search.assumptions import Scales
from conjsearch.search.branches import Branches
from conjsearch.search.problems import Problem
from conjsearch.search.scale import at_unit_scale
from conjsearch.search.settings import Settings
from conjsearch.search.starts import Style, Yardstick
from conjsearch.search.variety import Variety
from conjsearch.sets.base import set_of
from conjsearch.sets.charts import Bend, to_coordinates, to_points
from conjsearch.sets.layout import dimension, families
from proofs_check.graph import Node
from proofs_check.language import Cell

# Above any loss of a defined point, so that a descent never trades a value for none.
_UNDEFINED_LOSS = 1e3
_NEARLY_0 = 1e-80


class Measurement(NamedTuple):
    x: Array  # the coordinates that it is of, which have been moved onto any equations
    loss: Array
    gradient: Array  # along those equations
    gap: Array  # NaN where the claim has no value, infinite where an assumption fails
    magnitude: Array
    point: tuple[Array, ...]  # by family of variables


def with_inner_points(nodes: list[Node], variables: dict, parameters: dict) -> dict[str, Array]:
    if not searched_optima(nodes):
        return variables
    from conjsearch.search.inner_points import locate

    return locate(nodes, variables, parameters).variables


class Objective:
    """The loss of every cell that has the same structure as `cell`."""

    def __init__(self, problem: Problem, settings: Settings, cell: Cell) -> None:
        self._problem, self._cell = problem, cell
        self.region = problem.space.region(cell)
        self.layout = families(self.region.domains, settings.chart)
        self.dimension = dimension(self.layout)
        self.parameter_names = tuple(cell.numbers)
        self._is_varied = settings.strategy.habits.varied
        self._scale_free = problem.scale_free(cell)
        self.variety: Variety | None = None
        if followed(self.region):
            self.variety = Variety(self.region, self.layout, self._values_of)

    def evaluate(
        self, x: Array, style: Style[Array], free: Array, most_steps: Array
    ) -> Measurement:
        """First `x` is moved onto any equations, in at most so many steps."""
        branches = Branches(style.branch)
        if self.variety is None:
            return self._measure(x, style, branches, {})
        needed, sought = self.variety.sought(branches)
        footing = self.variety.restore(style, x, free, sought, most_steps)
        equalities = dict(zip(self.variety.equations, footing.met, strict=True))
        seen = self._measure(footing.x + style.stray * footing.doubt, style, branches, equalities)
        # Off its equations a start has nowhere to go, unless to where they have a value.
        stranded = jnp.any(needed & ~footing.met) & (seen.loss < _UNDEFINED_LOSS)
        return seen._replace(
            x=footing.x,
            loss=jnp.where(stranded, jnp.inf, seen.loss),
            gradient=footing.along(jnp.where(free & ~stranded, seen.gradient, 0)),
        )

    def name_variables(self, point: tuple[Any, ...]) -> dict[str, Any]:
        return {
            name: members[i].reshape(family.domain.shape)
            for family, members in zip(self.layout, point, strict=True)
            for i, name in enumerate(family.names)
        }

    def values(self, x: Array, style: Style[Array]) -> tuple[Values, tuple[Array, ...]]:
        point = at_unit_scale(self.layout, self._point(x, style), self._scale_free)
        return self._at(live_nodes(self.region), point, style, style.lift), point

    def coordinates(self, point: Floats, style: Style[np.ndarray]) -> np.ndarray:
        """Those that put a start of this style at the point, or at a member near it."""
        return to_coordinates(self.layout, point, self._bounds(style), self._bend(style))

    def _point(self, x: Array, style: Style[Array]) -> tuple[Array, ...]:
        return to_points(self.layout, x, self._bounds(style), self._bend(style))

    def _values_of(self, nodes: list[Node], x: Array, style: Style[Array]) -> Values:
        """For equations, which need a true 0 where the chart of a bounded set stops just short."""
        point = tuple(
            part if set_of(family.domain).is_cone else jnp.where(abs(part) < _NEARLY_0, 0, part)
            for family, part in zip(self.layout, self._point(x, style), strict=True)
        )
        return self._at(nodes, point, style, 0.0)

    def _at(self, nodes: list[Node], point: tuple, style: Style, lift: Array | float) -> Values:
        variables, parameters = self.name_variables(point), self._parameters(style)
        return Values(nodes, with_inner_points(nodes, variables, parameters), parameters, lift)

    def _bend(self, style: Style) -> Bend | None:
        return Bend(style.warp, style.alternate) if self._is_varied else None

    def _parameters(self, style: Style) -> dict[str, Any]:
        return dict(zip(self.parameter_names, style.parameters, strict=True))

    def _bounds(self, style: Style) -> Callable[[Node], Array]:
        return Values(reachable(bound_nodes(self.region)), {}, self._parameters(style)).__getitem__

    def _relative(self, style: Style[Array], sides: Sides) -> Array:
        yardstick: Array | float = 1.0
        if self._is_varied:
            by_norms = jnp.where(style.yardstick == Yardstick.NORMS, sides.norms, 1)
            yardstick = jnp.where(style.yardstick == Yardstick.TERMS, sides.terms, by_norms)
        return sides.gap / yardstick

    def _measure(self, x: Array, *context: Any) -> Measurement:
        # Each function of jax.numpy is a jit of its own, which only slows this tracing.
        with jax.disable_jit(not self._problem.is_opaque):
            (loss, rest), gradient = jax.value_and_grad(self._loss, has_aux=True)(x, *context)
        return Measurement(x, loss, gradient, *rest)

    def _loss(
        self, x: Array, style: Style[Array], branches: Branches, equalities: Equalities
    ) -> tuple[Array, tuple[Any, ...]]:
        values, point = self.values(x, style)
        ruler = partial(self._relative, style)
        claim = self._problem.sides(self._cell, values, ruler, equalities)
        loss, gap, magnitude = _attack(claim, ruler(claim), style.focus)

        defined = jnp.isfinite(gap)
        if values.premises:
            defined &= jnp.all(jnp.array([premise.met for premise in values.premises]))
            shortfall = sum(premise.shortfall for premise in values.premises)
            loss = jnp.where(defined, loss, _UNDEFINED_LOSS + shortfall)
        gap = jnp.where(defined, gap, jnp.nan)
        if self.region.assumptions:
            scales = Scales(values, style.margin, branches, equalities)
            loss, met = self._constrained(loss, defined, style, scales)
            gap = jnp.where(met, gap, jnp.inf)
        return loss, (gap, magnitude, point)

    def _constrained(
        self, loss: Array, defined: Array, style: Style[Array], scales: Scales
    ) -> tuple[Array, Array]:
        """The loss with a penalty for the assumptions, and whether they are met."""
        penalty, met = scales.weigh(hypotheses(self.region))
        # A violation outside the assumptions earns nothing, or it could outweigh any penalty.
        loss = jnp.where(met, loss, jnp.maximum(loss, 0)) if self._problem.has_goal else loss
        # Far outside, the claim only gets in the way.
        return jnp.where(defined & ~met & (penalty > 1), _UNDEFINED_LOSS / 2, loss) + penalty, met


def _attack(claim: Sides, relative: Array, focus: Array) -> tuple[Array, Array, Array]:
    """The loss, and the gap and magnitude of the worst entry."""
    if relative.size == 1:
        return _compress(relative[0]), claim.gap[0], claim.magnitude[0]
    # An entry that always holds with equality would hide the others from a plain minimum.
    chosen = jnp.arange(relative.size) == jnp.floor(focus * relative.size)
    attacked = jnp.where(focus < 0, jnp.min(relative), jnp.sum(chosen * relative))
    worst = jnp.min(claim.gap)
    return _compress(attacked), worst, jnp.max((claim.gap == worst) * claim.magnitude)


def _compress(gap: Array) -> Array:
    """The gap itself when small and its logarithm when large, where a power law would be slow."""
    sign = jnp.where(gap < 0, -1, 1)
    return sign * jnp.log1p(sign * gap)
