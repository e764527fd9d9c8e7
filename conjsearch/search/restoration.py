"""Moving coordinates onto the zeros of some equations, by Levenberg and Marquardt's method.

The equations may be redundant, have no slope at their zeros, or have no zeros at all.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.linalg import cho_solve

from conjsearch.floats.linear import matmul

_EPS = float(np.finfo(float).eps)
# An equation is met when it misses by at most this share of its terms.
MET = 1e-13
# No rounding explains a miss of this share of its terms, though the slope at a chart's kink may.
_GROSS = 1e-3
# The most steps: from anywhere, and from a descent's trial, which is better dropped than pursued.
FROM_AFAR, FROM_NEARBY = 120, 16
# After so many poor steps from afar, every coordinate is thawed and shaken. After as many again
# they are all drawn anew, and after a third such run the restoration fails.
_PATIENCE = 7
# A slope below this share of what its equation leads one to expect may be rounding error.
_FAINT = 1e-6
# A coordinate belongs at 0 if one step leaves so small a share of it, or if all steps do.
_CANCELLED, _DWINDLED = 1e-9, 1e-24
# Beyond these, products underflow or overflow, and a row would seem to be met.
_LEAST_COORDINATE, _LARGEST_TERMS = 1e-100, 1e300
# Damping hides most of the way to a double root, so the doubt is taken so many times as large,
# up to this share of the coordinates.
_CAUTION, _MOST_DOUBT = 1e4, 3e-6


class Pattern(NamedTuple):
    """Of the Jacobian, which has a row for each real equation and a column for each coordinate."""

    owner: np.ndarray  # of each row: the position of the equation that it comes from
    is_needed: np.ndarray  # of each row; the others only show the way
    is_continuous: np.ndarray  # of each column; the others never move


class Fit(NamedTuple):
    """The equations at a point, with a row for each of their entries."""

    x: Array
    residual: Array  # NaN where they have no value
    terms: Array  # the size of what cancels in each row
    jacobian: Array


class Footing(NamedTuple):
    """What is known of the equations at some coordinates."""

    x: Array
    met: Array  # for each equation, whether it was sought or not
    weights: Array  # which turn residuals into distances; 0 for the rows that are not sought
    normals: Array  # the weighted Jacobian
    factor: Array  # as `_least_norm` takes it
    newton: Array  # the way from a zero to x, as nearly as the damping allows
    doubt: Array  # a move that is far larger than the error in x, and in its direction

    def along(self, gradient: Array) -> Array:
        """The part of a gradient that keeps the equations, to first order."""
        return gradient - _least_norm(self.normals, self.factor, matmul(self.normals, gradient))


class _State(NamedTuple):
    base: Fit  # the best so far
    footing: Footing  # at the base
    trial: Array
    radius: Array  # the longest step that is trusted
    stretched: Array  # whether the step to the trial was doubled
    is_first: Array  # whether the trial is the start, or has been shaken
    steps: Array
    poor_steps: Array
    done: Array


def restore(
    fit: Callable[[Array, Array], Fit],
    pattern: Pattern,
    x: Array,
    free: Array,
    sought: Array,
    most_steps: Array,
) -> Footing:
    """Move the `free` coordinates until the equations that are `sought` are met, if they can be."""
    active, origin = sought[pattern.owner], x
    patience = jnp.where(most_steps < FROM_AFAR, 1, 3) * _PATIENCE

    def step(state: _State) -> _State:
        is_first, movable = state.is_first, free | (state.poor_steps >= _PATIENCE)
        trial = fit(state.trial, movable)
        weights = state.footing.weights * pattern.is_needed
        before, after = (_length(weights * _excess(at)) for at in (state.base, trial))
        accepted = is_first | (jnp.isfinite(jnp.sum(trial.jacobian)) & (after <= before))
        base = jax.tree.map(lambda new, old: jnp.where(accepted, new, old), trial, state.base)

        x, moved = base.x, _length(state.trial - state.base.x)
        radius = jnp.where(state.stretched, moved / 2, moved / 4)
        radius = jnp.where(accepted, jnp.maximum(state.radius, 3 * moved), radius)
        radius = jnp.where(is_first, 1 + _length(x), radius)
        footing = _footing(base, pattern, active[:, None] & movable, radius)
        length, earlier = _length(footing.newton), _length(state.footing.newton)

        # Near a double root each step is half the last, and one twice as long lands on it.
        creeps = (length > 0.4 * earlier) & (length < 0.1 * _length(x) + 1e-3)
        is_plain = ~state.stretched & ~is_first
        stretched = accepted & creeps & is_plain & pattern.is_needed.all()
        following = x - footing.newton * jnp.minimum(1 + stretched, radius / (length + 1e-300))
        dwindled = jnp.minimum(0.75 * jnp.abs(x), _DWINDLED * jnp.abs(origin)) + _LEAST_COORDINATE
        following *= jnp.abs(following) >= jnp.maximum(_CANCELLED * jnp.abs(x), dwindled)

        poor = ~accepted | (~(after < 0.9 * before) & (earlier < state.radius))
        poor_steps = state.poor_steps + (poor & is_plain)
        restarts = (poor_steps > state.poor_steps) & (poor_steps % _PATIENCE == 0)
        noise = jnp.sin(1e3 * (origin + poor_steps * np.arange(1, len(x) + 1)))
        shaken = jnp.where(poor_steps > _PATIENCE, 2 * noise, x + noise / 4)

        settled = jnp.all(~active | (jnp.abs(base.residual) <= 2 * _EPS * _scale(base)))
        slowed = is_plain & ~(after < before / 2)
        arrived = jnp.all(footing.met | ~sought) & (settled | slowed)
        lost = (poor_steps >= patience) | (state.steps >= most_steps)
        return _State(
            base=base,
            footing=footing,
            trial=jnp.where(restarts & pattern.is_continuous, shaken, following),
            radius=radius,
            stretched=stretched,
            is_first=restarts,
            steps=state.steps + 1,
            poor_steps=poor_steps,
            done=arrived | lost | jnp.isnan(jnp.sum(base.residual)),
        )

    column, matrix = jnp.zeros(len(active)), jnp.zeros((len(active), len(x)))
    square = jnp.zeros((len(x) if _is_tall(matrix) else len(matrix),) * 2)
    blank = Fit(x, column, column, matrix), Footing(x, sought, column, matrix, square, x, x)
    count, no = jnp.zeros((), int), jnp.zeros((), bool)
    first = _State(*blank, x, jnp.zeros(()), no, ~no, count, count, no)
    return lax.while_loop(lambda state: ~state.done, step, first).footing


def _footing(fit: Fit, pattern: Pattern, usable: Array, radius: Array) -> Footing:
    """`usable` masks the Jacobian, and the damping keeps a step near the radius or below it."""
    x, residual, terms, jacobian = finite = Fit(*(jnp.where(jnp.isfinite(a), a, 0) for a in fit))
    miss, scale, reach = jnp.abs(fit.residual), _scale(finite), 1 + _length(x)
    judges = (pattern.owner == np.unique(pattern.owner)[:, None]) & pattern.is_needed
    is_gross = (miss > _GROSS * (1 + terms)) & (miss < terms)  # a lone term is all miss
    met = jnp.all(~judges | ((miss <= MET * scale) & (scale < _LARGEST_TERMS) & ~is_gross), axis=1)

    jacobian = jnp.where(usable, jacobian, 0)
    slopes = jnp.sqrt(jnp.sum(jacobian * jacobian, axis=1))
    expected = jnp.maximum(terms - jnp.abs(residual), 0) / reach
    weights = jnp.where(slopes > 0, 1 / (slopes + _FAINT * expected), 0)
    normals = weights[:, None] * jacobian
    distances = weights * jnp.where(miss > _EPS * scale, residual, 0)
    unsure = weights * (residual + _EPS * jnp.where(residual < 0, -scale, scale))

    factor = _factor(normals, jnp.minimum((_length(distances) / radius) ** 2 / 4, 0.1))
    newton, doubt = _least_norm(normals, factor, jnp.stack([distances, unsure], axis=1)).T
    doubt *= jnp.minimum(_CAUTION, _MOST_DOUBT * reach / (_length(doubt) + 1e-300))
    # No row can vouch for a coordinate that is lost in the rounding of the others.
    doubt += 100 * _EPS * _length(x) * jnp.sign(x)
    if len(pattern.owner) > len(met):  # among an equation's many rows, a double root can hide
        doubt += _MOST_DOUBT / 30 * x * np.cos(np.arange(len(x)))
    return Footing(fit.x, met, weights, normals, factor, newton, doubt * pattern.is_continuous)


def _scale(fit: Fit) -> Array:
    """Rounding its terms, or the coordinates, moves a row by this times the unit roundoff."""
    return fit.terms + matmul(jnp.abs(fit.jacobian), jnp.abs(fit.x))


def _excess(fit: Fit) -> Array:
    return jnp.maximum(jnp.abs(fit.residual) - _EPS * _scale(fit), 0)


def _length(vector: Array) -> Array:
    return jnp.sqrt(jnp.sum(vector * vector))


def _is_tall(normals: Array) -> bool:
    """Whether to solve for the coordinates, which is less accurate, and not for the rows."""
    return len(normals) > max(2 * normals.shape[1], 32)


def _factor(normals: Array, damping: Array) -> Array:
    """Cholesky's, of the damped Gram matrix. Some damping is always needed for redundant rows."""
    least = (1e-12 if _is_tall(normals) else 1e-15) * (len(normals) + 8)
    vectors = normals.T if _is_tall(normals) else normals
    gram = matmul(vectors, vectors.T) + (damping + least) * np.eye(len(vectors))
    return jnp.sqrt(gram) if len(gram) == 1 else lax.linalg.cholesky(gram, symmetrize_input=False)


def _least_norm(normals: Array, factor: Array, changes: Array) -> Array:
    """The shortest move that changes the rows so, as nearly as the damping allows."""

    def solve(b: Array) -> Array:
        return b / factor[0, 0] ** 2 if len(b) == 1 else cho_solve((factor, True), b)

    if _is_tall(normals):
        return solve(matmul(normals.T, changes))
    return matmul(normals.T, solve(changes))
