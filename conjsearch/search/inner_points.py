"""Finding the inner points of the optima that are neither enumerated nor searched with the rest.

Such an optimum is its expression at the best point found here. That point is held fixed under
differentiation, which gives the optimum's own derivative wherever it has one.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from conjsearch.costs import INNER_EFFORT, Effort
from conjsearch.floats.enumeration import best_point
from conjsearch.floats.lowering import NO_VALUE, Values
from conjsearch.floats.structure import reachable, searched_optima
from conjsearch.search.bfgs import minimise
from conjsearch.search.starts import PLAIN_WARP
from conjsearch.sets.base import set_of
from conjsearch.sets.charts import Bend, to_points
from conjsearch.sets.layout import dimension, families
from proofs_check.graph import Node, Op, ancestors
from proofs_check.optima import Optimum

Arrays = Mapping[str, Array]

_ACCURACY = 1e-7  # that a descent is trusted to reach, relative to the range of the values
_DISTRUST = 100  # times the amount by which the best few descents disagree
_ENDLESS = 1e100  # a best point with so large or small an entry suggests an infinite optimum


class Located(NamedTuple):
    variables: dict[str, Array]
    doubts: list[Array]  # how much better each of `searched_optima` could plausibly be


def locate(
    nodes: Sequence[Node],
    variables: Arrays,
    parameters: Arrays,
    effort: Effort = INNER_EFFORT,
    known: Mapping[Node, Array] | None = None,
) -> Located:
    """The variables, with the inner ones of these nodes replaced."""
    found, doubts = dict(variables), []
    for node in searched_optima(nodes):
        of = node.attrs[0]
        given = lax.stop_gradient((found, dict(parameters)))
        loss = _loss(of, *given, {x: lax.stop_gradient(y) for x, y in (known or {}).items()})
        if of.variables[0].domain.is_discrete:
            point, doubt = best_point(of, loss), jnp.zeros(())
        else:
            point, doubt = _descend(of, loss, given[1], effort)
        found |= point
        doubts.append(doubt)
    return Located(found, doubts)


def _loss(
    of: Optimum, variables: Arrays, parameters: Arrays, known: dict[Node, Array]
) -> Callable[[Arrays], Array]:
    """Of its own variables. What they do not affect is computed once."""
    listed = ancestors([of.body], lambda x: () if x in known or x.op is Op.PARAMETER else x.args)
    nodes = [node for node in listed if node not in known]
    within = (x.attrs[0] for x in searched_optima(nodes))
    varying = {variable.node for each in (of, *within) for variable in each.variables}
    for node in nodes:
        if not varying.isdisjoint(node.args):
            varying.add(node)
    fixed = Values([x for x in nodes if x not in varying], variables, parameters, 0, known)
    known = known | {x: fixed[x] for x in nodes if x not in varying}
    nodes = [node for node in nodes if node in varying]

    def loss(point: Arrays) -> Array:
        located = locate(nodes, {**variables, **point}, parameters, known=known).variables
        return Values(nodes, located, parameters, 0, known).inner_loss(of)

    return loss


def _descend(
    of: Optimum, loss: Callable[[Arrays], Array], parameters: Arrays, effort: Effort
) -> tuple[dict[str, Array], Array]:
    layout = families({name: domain for name, domain, _ in of.variables}, "square")
    ends = [end for family in layout for end in family.domain.bounds or ()]
    bounds = Values(reachable(ends), {}, parameters)

    def point(x: Array, bend: Bend) -> dict[str, Array]:
        stacks = zip(layout, to_points(layout, x, bounds.__getitem__, bend), strict=True)
        return {name: stack[i] for family, stack in stacks for i, name in enumerate(family.names)}

    def at(x: Array, bend: Bend) -> Array:
        with jax.disable_jit():  # which traces sooner
            return loss(point(x, bend))

    rng, places = np.random.default_rng(0), np.arange(effort.samples)
    xs: Any = rng.normal(size=(effort.samples, dimension(layout)))
    is_graded = places % 8 == 1  # these reach far larger and smaller entries
    xs *= np.where(is_graded, 3, 1)[:, None]
    bends = Bend(np.where(is_graded, 1, PLAIN_WARP), places % 3 == 2)
    losses = jax.vmap(at)(xs, bends)
    # The best samples may all lie in one valley, so half of the descents begin anywhere.
    half = effort.descents // 2
    chosen = jnp.concatenate([places[:half], half + jnp.argsort(losses[half:])[:half]])
    xs, bends = jax.tree.map(lambda rows: jnp.asarray(rows)[chosen], (xs, bends))
    distances = jnp.where(losses < NO_VALUE, losses - losses.min(), 0)
    spread = jnp.sort(distances)[3 * effort.samples // 4]

    def descend(x: Array, bend: Bend) -> tuple[Array, Array]:
        return minimise(partial(at, bend=bend), x, effort.steps, spread * (effort is INNER_EFFORT))

    xs, reached = jax.vmap(descend)(xs, bends)
    order = jnp.argsort(reached)
    best = point(*jax.tree.map(lambda rows: rows[order[0]], (xs, bends)))
    least, third = reached[order[0]], reached[order[2]]
    doubt = _ACCURACY * (jnp.abs(least) + spread) + _DISTRUST * (third - least)
    sizes = jnp.concatenate([jnp.abs(array).ravel() for array in best.values()])
    extent = jnp.where(sizes > 0, jnp.maximum(sizes, 1 / sizes), 0).max()
    # On an unbounded set, a plain may only mean that the peak is far away.
    is_lost = (least == losses.max()) & any(set_of(x.domain).is_cone for x in of.variables)
    return best, jnp.where((jnp.maximum(extent, -least) < _ENDLESS) & ~is_lost, doubt, jnp.inf)
