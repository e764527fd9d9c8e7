"""The function that optimisers minimise: coordinates in, a loss whose sign is the gap's out."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from conjsearch.floats.lowering import Values
from conjsearch.floats.sides import Sides, measure
from conjsearch.floats.structure import bound_nodes, live_nodes, reachable
from conjsearch.search.assumptions import weigh
from conjsearch.search.starts import Style, Yardstick
from conjsearch.sets.charts import Bend, to_points
from conjsearch.sets.layout import dimension, families
from conjsearch.work import Job
from proofs_check.errors import BadInput
from proofs_check.language import Cell

# Above any loss of a defined point, so that a descent never trades a value for none.
_UNDEFINED_LOSS = 1e3


class Evaluation(NamedTuple):
    loss: Array
    gradient: Array
    gap: Array  # NaN where the claim has no value, infinite where an assumption fails
    magnitude: Array
    point: tuple[Array, ...]  # by family of variables


class Objective:
    """The loss of every cell that has the same structure as `cell`."""

    def __init__(self, job: Job, cell: Cell) -> None:
        self.program = job.statement.program(cell)
        self.layout = families(self.program.domains, job.chart)
        self.dimension = dimension(self.layout)
        self.parameter_names = tuple(cell.numbers)
        self._bends = job.strategy == "portfolio"
        self._gap_function = job.gap and partial(_call_by_name, job.gap, cell.numbers)

    def evaluate(self, x: Array, style: Style) -> Evaluation:
        # Each function of jax.numpy is a jit of its own, which only slows this tracing.
        with jax.disable_jit(self._gap_function is None):
            (loss, rest), gradient = jax.value_and_grad(self._loss, has_aux=True)(x, style)
        return Evaluation(loss, gradient, *rest)

    def name_variables(self, point: tuple[Any, ...]) -> dict[str, Any]:
        return {
            name: members[i].reshape(family.domain.shape)
            for family, members in zip(self.layout, point, strict=True)
            for i, name in enumerate(family.names)
        }

    def values(self, x: Array, style: Style) -> tuple[Values, tuple[Array, ...]]:
        parameters = dict(zip(self.parameter_names, style.parameters, strict=True))
        point = self._chart(x, style, Values(reachable(bound_nodes(self.program)), {}, parameters))
        variables = self.name_variables(point)
        return Values(live_nodes(self.program), variables, parameters, style.lift), point

    def _chart(self, x: Array, style: Style, constants: Values) -> tuple[Array, ...]:
        bend = Bend(style.warp, style.alternate) if self._bends else None
        return to_points(self.layout, x, constants.__getitem__, bend)

    def _claim(self, values: Values) -> Sides:
        if self._gap_function is None:
            return measure(self.program.claim, values)
        gap = self._gap_function({name: values[n] for name, n in self.program.bindings.items()})
        return Sides(gap, *[jnp.ones_like(gap)] * 3)

    def _loss(self, x: Array, style: Style) -> tuple[Array, tuple[Any, ...]]:
        values, point = self.values(x, style)
        claim = self._claim(values)
        yardstick: Array | float = 1.0
        if self._bends:
            by_norms = jnp.where(style.yardstick == Yardstick.NORMS, claim.norms, 1)
            yardstick = jnp.where(style.yardstick == Yardstick.TERMS, claim.terms, by_norms)
        loss, gap, magnitude = _attack(claim, claim.gap / yardstick, style.focus)

        defined = jnp.isfinite(gap)
        if values.premises:
            defined &= jnp.all(jnp.array([premise.met for premise in values.premises]))
            shortfall = sum(premise.shortfall for premise in values.premises)
            loss = jnp.where(defined, loss, _UNDEFINED_LOSS + shortfall)
        gap = jnp.where(defined, gap, jnp.nan)
        if self.program.assumptions:
            penalty, met = weigh(self.program.assumptions, values, style.margin)
            # A violation outside the assumptions earns nothing, or it could outweigh any penalty.
            loss = jnp.where(met, loss, jnp.maximum(loss, 0))
            # Far outside, the claim only gets in the way.
            loss = jnp.where(defined & ~met & (penalty > 1), _UNDEFINED_LOSS / 2, loss) + penalty
            gap = jnp.where(met, gap, jnp.inf)
        return loss, (gap, magnitude, point)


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


def _call_by_name(
    function: Callable[..., Any], numbers: Mapping[str, float], variables: Mapping[str, Array]
) -> Array:
    """Call a user's gap with the variables and parameters that its signature names."""
    offered = {**numbers, **variables}
    wanted = inspect.signature(function).parameters.values()
    missing = [
        p.name
        for p in wanted
        if p.name not in offered
        and p.default is p.empty
        and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
    ]
    if missing:
        raise BadInput(
            f"the gap function takes {missing[0]!r}, which is neither a variable nor a grid "
            f"parameter. Name its arguments from: {', '.join(offered)}"
        )
    if not any(p.kind is p.VAR_KEYWORD for p in wanted):
        offered = {p.name: offered[p.name] for p in wanted if p.name in offered}
    try:
        gap = jnp.ravel(jnp.asarray(function(**offered)))
    except jax.errors.JAXTypeError as error:
        cause = str(error).splitlines()[0]
        raise BadInput(
            f"the gap function must use jax.numpy and no `if` on arrays: {cause}"
        ) from error
    if jnp.iscomplexobj(gap) or gap.dtype == bool or gap.size == 0:
        raise BadInput(
            f"the gap function must return real numbers, the side claimed larger minus the other; "
            f"it returned {gap.size} of type {gap.dtype}"
        )
    return gap.astype(float)
