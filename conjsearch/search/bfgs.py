"""One small descent, inside compiled code, that must end close to a minimum even at a kink.

With a full matrix and the weak Wolfe conditions, BFGS still converges where there is no gradient
at the minimum. The outer loop's L-BFGS, which only has to find a negative value, stalls there.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from conjsearch.floats.lowering import NO_VALUE

_SUFFICIENT_DECREASE, _FLATTENING = 1e-4, 0.9
_TOLERANCE = 1e-16


class _Descent(NamedTuple):
    x: Array
    loss: Array  # infinite before the first evaluation
    gradient: Array
    inverse: Array  # of the Hessian
    bracket: Array  # multiples of the direction: one too short, the next to try, and one too long
    best: Array
    least: Array
    steps_left: Array


def minimise(
    loss: Callable[[Array], Array], x: Array, steps: int, scale: Array
) -> tuple[Array, Array]:
    """The best point of at most `steps`, and its loss. Gains far below `scale` are negligible."""
    eye, unbracketed = jnp.eye(len(x)), jnp.array([0, 1, jnp.inf])

    def step(now: _Descent) -> _Descent:
        short, length, long = now.bracket
        move = -length * jnp.sum(now.inverse * now.gradient, 1)
        trial, slope = now.x + move, jnp.sum(now.gradient * move)
        value, gradient = jax.value_and_grad(loss)(trial)
        gradient = jnp.where(jnp.isfinite(gradient), gradient, 0)
        change = gradient - now.gradient
        curvature = jnp.sum(move * change)
        falls = value < now.loss + _SUFFICIENT_DECREASE * slope
        restarts = jnp.isinf(now.loss) | ((now.loss >= NO_VALUE) & (value < NO_VALUE))
        accepted = restarts | (falls & (curvature > (_FLATTENING - 1) * slope))

        image, unit = jnp.sum(now.inverse * change, 1), move / curvature
        growth = (curvature + jnp.sum(change * image)) * jnp.outer(unit, unit)
        updated = now.inverse + growth - jnp.outer(unit, image) - jnp.outer(image, unit)
        inverse = jnp.where(restarts, eye / (2 * jnp.abs(gradient).max() + 1e-300), updated)
        short, long = jnp.where(falls, length, short), jnp.where(falls, long, length)
        between = jnp.where(short > 0, (short + long) / 2, long / 4)
        bracket = jnp.array([short, jnp.where(jnp.isinf(long), 4 * short, between), long])

        moved = trial, value, gradient, inverse, unbracketed
        base = jax.tree.map(lambda a, b: jnp.where(accepted, a, b), moved, (*now[:4], bracket))
        is_best = value < now.least
        is_short = falls & ~accepted & jnp.isinf(long)
        goes_on = restarts | is_short | (-slope > _TOLERANCE * (jnp.abs(now.loss) + scale))
        goes_on &= (value > -NO_VALUE) & (accepted | (short < (1 - 1e-12) * long))
        return _Descent._make((*base, *now[5:]))._replace(
            best=jnp.where(is_best, trial, now.best),
            least=jnp.where(is_best, value, now.least),
            steps_left=jnp.where(goes_on, now.steps_left - 1, 0),
        )

    none = jnp.asarray(jnp.inf, float)
    first = _Descent(x, none, 0 * x, eye, unbracketed, x, none, jnp.asarray(steps, int))
    with jax.disable_jit(False):  # or the loop would be unrolled
        last = lax.while_loop(lambda now: now.steps_left > 0, step, first)
    return last.best, last.least
