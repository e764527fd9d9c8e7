"""A smoothed descent: the method of multipliers, on kinks and inequalities, in stages."""

import math
from functools import partial
from typing import Any, cast

import jax.numpy as jnp
import numpy as np
from jax import Array

from conjsearch.floats.equations import hypotheses
from conjsearch.floats.kinks import most_multipliers
from conjsearch.floats.lowering import Values
from conjsearch.floats.multipliers import Multipliers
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
_GIVE = 6  # of an inequality's spring, over the softness
_LEARNING = 0.03  # above this softness, a stage's multipliers say little of the next one's
_FIRM = 3e-3  # below it, a descent has chosen its minimum
_USUAL_END, _HOPELESS, _SHARPEST = 2e-5, 1e-9, 1e-16
_TRUE = 1e-100  # a softness that changes no value
_NARROWEST = 2 * TIE  # a margin that rounding error does not cross
# A stage ends once a step promises less than this share of its softness.
_USUAL_TOLERANCE, _FINE_TOLERANCE = 1e-4, 1e-7
# A descent ends once a stage changes this share of the gap: in a hunt, and with no goal.
_HUNT_CHANGE, _CLIMB_CHANGE = 0.02, 1e-4
_INEXACT = 0.02  # the error in a multiplier that the usual tolerance leaves


class Springs(Scales):
    """An augmented Lagrangian: the square of each intrusion, shifted by its multiplier."""

    def _penalty(self, comparison: Comparison, slack: Sides) -> Array:
        values = cast(SmoothValues, self.values)
        unit = 1 if has_lone_term(comparison) else jnp.mean(slack.magnitude)
        give = _GIVE * values.softness
        shift = give * values.multipliers.deal(slack.gap.shape)
        intrusion = jnp.maximum(self.margin + shift - slack.gap / unit, 0)
        values.multipliers.propose(intrusion / give)
        # The relative slack stops changing far outside, where the plain one shows the way.
        far = jnp.minimum(slack.gap + unit / 10, 0)
        return (jnp.sum(intrusion**2) + jnp.log1p(jnp.sum(far**2))) / (2 * give)


class SmoothObjective(Objective):
    """It tends to the plain one as the softness falls. Its equations are never smoothed.

    In place of a point, it gives the multipliers for the next stage.
    """

    def __init__(self, plain: Objective, multipliers: Array) -> None:
        vars(self).update(vars(plain))
        self._multipliers = multipliers

    def _at(self, nodes: list[Node], point: tuple, style: Style, lift: Array | float) -> Values:
        parameters = self._parameters(style)
        variables = with_inner_points(nodes, self.name_variables(point), parameters)
        self._dealer = Multipliers(self._multipliers)
        return SmoothValues(nodes, variables, parameters, style.softness, self._dealer)

    def _loss(self, *arguments: Any) -> tuple[Array, tuple[Any, ...]]:
        loss, (gap, magnitude, _) = super()._loss(*arguments)
        return loss, (gap, magnitude, (self._dealer.proposed(),))

    def _constrained(
        self, loss: Array, defined: Array, style: Style[Array], scales: Scales
    ) -> tuple[Array, Array]:
        penalty, met = Springs(*scales).weigh(hypotheses(self.region))
        return loss + jnp.where(defined, penalty, 0), met


class Stages:
    """Each begins with the curvature that the last one learnt, which a short memory cannot hold."""

    def __init__(self, plain: Objective, example: Starts, build: Build, stride: int) -> None:
        """`example` is one start. A call takes `stride` steps, so that a hunt can be stopped."""
        self._stride, size = stride, plain.dimension
        self._blank: np.ndarray | Array = np.zeros((size, size))
        self._unlearnt = np.zeros(most_multipliers(plain.region))
        descent = bfgs.begin(example.x, self._blank, note=np.append(0, self._unlearnt))
        self._advance = CompiledFunction(
            Build(build.key and (build.key, "stages"), small_sums=size < 200),
            partial(_advance, plain),
            lambda: (descent, example.style, example.free, self._unlearnt, 0, 0.0),
        )

    def descend(self, start: Starts, stop: Stop) -> tuple[np.ndarray, float, int]:
        """Of one start: the point with the least true gap, that gap, and the evaluations.

        If no stage ends inside the assumptions, the point is the last one.
        """
        is_polish, has_goal = start.limits.tolerance == 0, start.limits.goal < np.inf
        softness = margin = float(start.style.softness)
        best, least = self._true_gap(start, start.x, stop)
        x, gap, inverse, multipliers, evaluations = best, math.inf, self._blank, self._unlearnt, 0
        while softness > _SHARPEST:
            style = start.style._replace(softness=np.asarray(softness), margin=np.asarray(margin))
            tolerance = softness * (_FINE_TOLERANCE if is_polish else _USUAL_TOLERANCE)
            stage, steps = start._replace(style=style), int(start.limits.evaluations)
            ended = self._run(stage, x, inverse, multipliers, steps, tolerance, stop)
            x, inverse, earlier = np.array(ended.best), ended.inverse, gap
            evaluations += int(ended.steps) + 1
            point, gap = self._true_gap(start, x, stop)
            if gap <= least or not math.isfinite(least):
                best, least = point, gap

            is_outside, gain = not math.isfinite(gap), abs(earlier - gap)
            share = (softness < _FIRM) * (_HUNT_CHANGE if has_goal else _CLIMB_CHANGE)
            share = 1 / _FALL if softness < _USUAL_END else share
            is_settled = not (is_polish or is_outside) and gain < share * abs(gap)
            # A stage that runs out of steps is dear, and those after it gain less than it did.
            is_lost = ended.goes_on and has_goal and gap > gain
            if is_settled or is_lost or math.isnan(gap) or (is_outside and softness < _HOPELESS):
                break
            learnt = np.asarray(ended.note)[1:] if softness < _LEARNING else multipliers
            # The next stage misses an inequality by about its give times the change in its
            # multiplier. Those of kinks are logarithms of weights, and never above 0.
            change = np.abs(learnt.clip(0) - multipliers.clip(0)).max(initial=0)
            miss = _GIVE * softness * (2 * change + _INEXACT) if softness < _LEARNING else margin
            # While the claim pulls a point outside, the springs stiffen and their margin stays.
            if not (is_outside and softness < _FIRM):
                margin = max(min(margin, miss) / _FALL, _NARROWEST)
            multipliers, softness = learnt, softness / _FALL
        return best, least, evaluations

    def _true_gap(self, start: Starts, x: np.ndarray, stop: Stop) -> tuple[np.ndarray, float]:
        """With the point, which has been moved onto any equations."""
        sharp = start._replace(style=start.style._replace(softness=np.asarray(_TRUE)))
        seen = self._run(sharp, x, self._blank, self._unlearnt, 1, 0.0, stop)
        return np.array(seen.x), float(np.asarray(seen.note)[0])

    def _run(
        self,
        start: Starts,
        x: np.ndarray,
        inverse: np.ndarray | Array,
        multipliers: np.ndarray,
        steps: int,
        tolerance: float,
        stop: Stop,
    ) -> bfgs.Descent:
        descent = bfgs.begin(x, inverse, inverse is not self._blank, np.append(0, multipliers))
        while descent.goes_on and (taken := int(descent.steps)) < steps:
            if stop():
                raise Stopped
            until = min(taken + self._stride, steps)
            descent = self._advance(descent, start.style, start.free, multipliers, until, tolerance)
        return descent


def _advance(
    plain: Objective,
    descent: bfgs.Descent,
    style: Style[Array],
    free: Array,
    multipliers: Array,
    steps: Array,
    tolerance: Array,
) -> bfgs.Descent:
    def evaluate(x: Array) -> tuple[Array, ...]:
        seen = SmoothObjective(plain, multipliers).evaluate(x, style, free, jnp.asarray(FROM_AFAR))
        return (
            seen.x,
            seen.loss,
            jnp.where(free, seen.gradient, 0),
            jnp.append(seen.gap, seen.point[0]),
        )

    return bfgs.advance(evaluate, descent, steps, tolerance)
