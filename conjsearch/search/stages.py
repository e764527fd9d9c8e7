"""A smoothed descent: dense BFGS on a loss whose kinks and penalties sharpen stage by stage."""

import math
from functools import partial

import jax.numpy as jnp
import numpy as np
from jax import Array

from conjsearch.floats.equations import hypotheses
from conjsearch.floats.lowering import Values
from conjsearch.floats.sides import TIE, Sides, has_lone_term
from conjsearch.floats.smoothing import SmoothValues
from conjsearch.search import bfgs
from conjsearch.search.assumptions import Scales
from conjsearch.search.compiler import Build, CompiledFunction
from conjsearch.search.objective import Objective, with_inner_points
from conjsearch.search.restoration import FROM_AFAR
from conjsearch.search.starts import Starts, Style
from conjsearch.stopping import Stop, Stopped
from proofs_check.graph import Comparison, Node

_FALL = 4  # of the softness, from each stage to the next
_STRAIGHT = 3e-3  # below this softness, the stages' ends lie nearly on a line
_USUAL_END, _HOPELESS, _SHARPEST = 2e-5, 1e-9, 1e-16
_TRUE = 1e-100  # a softness that changes no value
_NARROWEST = 2 * TIE  # a margin that rounding error does not cross
# A stage ends once a step promises less than this share of its softness.
_USUAL_TOLERANCE, _FINE_TOLERANCE = 1e-4, 1e-7


class Springs(Scales):
    """The square of each intrusion, which a descent trades against the claim."""

    def _penalty(self, comparison: Comparison, slack: Sides) -> Array:
        unit = 1 if has_lone_term(comparison) else jnp.mean(slack.magnitude)
        near = jnp.maximum(self.margin - slack.gap / unit, 0) ** 2
        return jnp.sum(near + jnp.log1p(jnp.minimum(slack.gap, 0) ** 2))


class SmoothObjective(Objective):
    """It tends to the plain one as the softness falls. Its equations are never smoothed."""

    def __init__(self, plain: Objective) -> None:
        vars(self).update(vars(plain))

    def _at(self, nodes: list[Node], point: tuple, style: Style, lift: Array | float) -> Values:
        parameters = self._parameters(style)
        variables = with_inner_points(nodes, self.name_variables(point), parameters)
        return SmoothValues(nodes, variables, parameters, style.softness)

    def _constrained(
        self, loss: Array, defined: Array, style: Style[Array], scales: Scales
    ) -> tuple[Array, Array]:
        penalty, met = Springs(*scales).weigh(hypotheses(self.region))
        return loss + jnp.where(defined, penalty / (2 * style.softness), 0), met


class Stages:
    """Each begins with the curvature that the last one learnt, which a short memory cannot hold."""

    def __init__(self, plain: Objective, example: Starts, build: Build, stride: int) -> None:
        """`example` is one start. A call takes `stride` steps, so that a hunt can be stopped."""
        self._stride, size = stride, plain.dimension
        self._blank: np.ndarray | Array = np.zeros((size, size))
        descent = bfgs.begin(example.x, self._blank)
        self._advance = CompiledFunction(
            Build(build.key and (build.key, "stages"), small_sums=size < 200),
            partial(_advance, SmoothObjective(plain)),
            lambda: (descent, example.style, example.free, 0, 0.0),
        )

    def descend(self, start: Starts, stop: Stop) -> tuple[np.ndarray, float, int]:
        """Of one start: the point with the least true gap, that gap, and the evaluations.

        If no stage ends inside the assumptions, the point is the last one.
        """
        is_polish = start.limits.tolerance == 0
        softness = margin = float(start.style.softness)
        best, least = self._true_gap(start, start.x, stop)
        x, last, gap, inverse, evaluations = best, None, math.inf, self._blank, 0
        while softness > _SHARPEST:
            style = start.style._replace(softness=np.asarray(softness), margin=np.asarray(margin))
            tolerance = softness * (_FINE_TOLERANCE if is_polish else _USUAL_TOLERANCE)
            stage = start._replace(style=style)
            ended = self._run(stage, x, inverse, int(start.limits.evaluations), tolerance, stop)
            end, inverse, earlier = ended.best, ended.inverse, gap
            evaluations += int(ended.steps) + 1
            point, gap = self._true_gap(start, np.array(end), stop)
            if gap <= least or not math.isfinite(least):
                best, least = point, gap

            is_outside = not math.isfinite(gap)
            is_settled = not is_polish and abs(gap) > _FALL * abs(earlier - gap)
            # A stage that runs out of steps is dear, and those after it gain less than it did.
            is_lost = ended.goes_on and start.limits.goal < np.inf and gap > abs(earlier - gap)
            if is_lost or (is_settled and softness < _USUAL_END):
                break
            if math.isnan(gap) or (is_outside and softness < _HOPELESS):
                break
            x = np.array(end)
            if last is not None and softness < _STRAIGHT and not is_outside:
                x += (x - last) / _FALL
            # While the claim pulls a point outside, the springs stiffen and their margin stays.
            if not (is_outside and softness < _STRAIGHT):
                margin = max(margin / _FALL, _NARROWEST)
            last, softness = np.array(end), softness / _FALL
        return best, least, evaluations

    def _true_gap(self, start: Starts, x: np.ndarray, stop: Stop) -> tuple[np.ndarray, float]:
        """With the point, which has been moved onto any equations."""
        sharp = start._replace(style=start.style._replace(softness=np.asarray(_TRUE)))
        seen = self._run(sharp, x, self._blank, 1, 0.0, stop)
        return np.array(seen.x), float(seen.note)

    def _run(
        self,
        start: Starts,
        x: np.ndarray,
        inverse: np.ndarray | Array,
        steps: int,
        tolerance: float,
        stop: Stop,
    ) -> bfgs.Descent:
        descent = bfgs.begin(x, inverse)
        while descent.goes_on and (taken := int(descent.steps)) < steps:
            if stop():
                raise Stopped
            until = min(taken + self._stride, steps)
            descent = self._advance(descent, start.style, start.free, until, tolerance)
        return descent


def _advance(
    objective: Objective,
    descent: bfgs.Descent,
    style: Style[Array],
    free: Array,
    steps: Array,
    tolerance: Array,
) -> bfgs.Descent:
    def evaluate(x: Array) -> tuple[Array, ...]:
        seen = objective.evaluate(x, style, free, jnp.asarray(FROM_AFAR))
        return seen.x, seen.loss, jnp.where(free, seen.gradient, 0), seen.gap

    return bfgs.advance(evaluate, descent, steps, tolerance)
