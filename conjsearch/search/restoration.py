"""Moving coordinates onto the zeros of some equations, by Levenberg and Marquardt's method.

The equations may be redundant, have no slope at their zeros, or have no zeros at all.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from conjsearch.floats.linear import matmul

_EPS = float(np.finfo(float).eps)
# An equation is met when it misses by at most this share of its terms.
MET = 1e-13
_MOST_STEPS = 120
# After so many poor steps every coordinate is thawed and shaken, and after as many again it ends.
_PATIENCE = 7
# A slope below this share of what its equation leads one to expect may be rounding error.
_FAINT = 1e-6
# A step that leaves less than this share of a coordinate was meant to take all of it.
_CANCELLED = 1e-9
_MOST_DOUBT = 1e-7  # as a share of the coordinates: a double root is known no better


class Fit(NamedTuple):
    """The equations at a point, with a row for each of their entries."""

    x: Array
    residual: Array  # NaN where they have no value
    terms: Array  # the size of what cancels in each row
    jacobian: Array


class Footing(NamedTuple):
    """Where a restoration ended."""

    x: Array
    met: Array  # for each equation, whether it was sought or not
    normals: Array  # the slopes of the rows that were sought, of length 1 or less
    factor: Array  # as `_least_norm` takes it
    doubt: Array  # how far the true zero may be from x, given the miss and rounding error

    def along(self, gradient: Array) -> Array:
        """The part of a gradient that keeps the equations, to first order."""
        return gradient - _least_norm(self.normals, self.factor, matmul(self.normals, gradient))


class _State(NamedTuple):
    base: Fit
    footing: Footing
    weights: Array  # which turn the base's residuals into distances
    trial: Array
    radius: Array
    newton: Array  # the length of the step to the trial, before any stretching or clipping
    stretched: Array
    steps: Array
    poor_steps: Array
    done: Array


def restore(
    fit: Callable[[Array], Fit], owners: np.ndarray, x: Array, free: Array, sought: Array
) -> Footing:
    """`owners` is True where a row (second axis) is of an equation (first), as `sought` may be."""
    rows, size = owners.shape[1], len(x)
    active = jnp.any(owners & sought[:, None], axis=0)

    def step(state: _State) -> _State:
        trial = fit(state.trial)
        before, after = (_length(state.weights * at.residual) for at in (state.base, trial))
        sound = jnp.isfinite(after + jnp.sum(trial.jacobian))
        accepted = (state.steps == 0) | (sound & (after <= before))
        base = jax.tree.map(lambda new, old: jnp.where(accepted, new, old), trial, state.base)
        x, residual, terms, jacobian = jax.tree.map(jnp.nan_to_num, base)
        moved, reach = _length(state.trial - state.base.x), 1 + _length(x)
        radius = jnp.where(accepted, jnp.maximum(state.radius, 3 * moved), moved / 4)
        radius = jnp.where(state.steps == 0, reach, radius)

        # Rounding the coordinates alone would move a row by this times the unit roundoff.
        miss = jnp.abs(base.residual)
        scale = terms + matmul(jnp.abs(jacobian), jnp.abs(x) + _EPS * _length(x))
        met = jnp.all(~owners | (miss <= MET * scale), axis=1)
        settled = jnp.all(~active | (miss <= 2 * _EPS * scale))
        slowed = (state.steps > 0) & ~(after < before / 2) & ~state.stretched
        arrived = jnp.all(met | ~sought) & (settled | slowed)

        jacobian = jnp.where(free | (state.poor_steps >= _PATIENCE), jacobian, 0)
        slopes = jnp.sqrt(jnp.sum(jacobian * jacobian, axis=1))
        expected = jnp.maximum(terms - jnp.abs(residual), 0) / reach
        weights = jnp.where(active & (slopes > 0), 1 / (slopes + _FAINT * expected), 0)
        normals, distances = weights[:, None] * jacobian, weights * residual
        factor = _factor(normals, jnp.minimum((_length(distances) / radius) ** 2 / 4, 0.1))
        unsure = distances + weights * _EPS * jnp.where(residual < 0, -scale, scale)
        newton, doubt = _least_norm(normals, factor, jnp.stack([distances, unsure], axis=1)).T

        # Near a double root each step is half the last, and one twice as long lands on it.
        length = _length(newton)
        creeps = (length > 0.4 * state.newton) & (length < 0.1 * (reach - 0.99)) & (state.steps > 0)
        stretched = accepted & creeps & ~state.stretched
        following = x - newton * jnp.minimum(1 + stretched, radius / (length + 1e-300))
        following = jnp.where(jnp.abs(following) < _CANCELLED * jnp.abs(x), 0, following)

        poor = ~accepted | (~(after < 0.9 * before) & (state.newton < state.radius))
        poor_steps = state.poor_steps + (poor & (state.steps > 0))
        shaken = (poor_steps == _PATIENCE) & (state.poor_steps < _PATIENCE)
        lost = (poor_steps >= 2 * _PATIENCE) | (state.steps >= _MOST_STEPS)
        return _State(
            base=base,
            footing=Footing(base.x, met, normals, factor, _clipped(doubt, _MOST_DOUBT * reach)),
            weights=weights,
            trial=jnp.where(shaken, x + jnp.sin(np.arange(size) ** 2 + reach) / 4, following),
            radius=radius,
            newton=length,
            stretched=stretched,
            steps=jnp.where(shaken, 0, state.steps + 1),
            poor_steps=poor_steps,
            done=arrived | lost | jnp.isnan(jnp.sum(base.residual)),
        )

    column, matrix, number = jnp.zeros(rows), jnp.zeros((rows, size)), jnp.zeros(())
    square = jnp.zeros((size if _is_tall(matrix) else rows,) * 2)
    footing = Footing(x, jnp.zeros(len(owners), bool), matrix, square, x)
    base, count, no = Fit(x, column, column, matrix), jnp.zeros((), int), jnp.zeros((), bool)
    first = _State(base, footing, column, x, number, number, no, count, count, no)
    return lax.while_loop(lambda state: ~state.done, step, first).footing


def _length(vector: Array) -> Array:
    return jnp.sqrt(jnp.sum(vector * vector))


def _clipped(vector: Array, length: Array) -> Array:
    return vector * jnp.minimum(1, length / (_length(vector) + 1e-300))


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
        return (
            b / factor[0, 0] ** 2 if len(b) == 1 else jax.scipy.linalg.cho_solve((factor, True), b)
        )

    if _is_tall(normals):
        return solve(matmul(normals.T, changes))
    return matmul(normals.T, solve(changes))
