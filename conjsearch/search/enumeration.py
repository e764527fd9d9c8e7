"""Evaluating every point of a small domain. A start takes a share, and ends at its best point."""

import math
from collections.abc import Iterator, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from conjsearch.search.appraisal import Appraiser, Tier
from conjsearch.search.compiler import Build, CompiledFunction
from conjsearch.search.course import Course
from conjsearch.search.starts import Ends, Starts
from conjsearch.stopping import Stop, Stopped

_QUICK_SECONDS = 0.02  # less work than this does not repay optimising its code


class Enumerator:
    """A `Minimiser`. Starts with no walk are only evaluated."""

    capacity = 16

    def __init__(self, appraiser: Appraiser, course: Course, example: Starts, build: Build) -> None:
        self._appraise, self._stacks, self._course = appraiser, appraiser.stacks, course
        self._lanes = course.lanes
        # Numbers are taken in strides, so that the first shares are a fair sample of the domain.
        self._stride = round(course.points * (math.sqrt(5) - 1) / 2)
        while math.gcd(self._stride, course.points) != 1:
            self._stride += 1
        is_quick = course.points * course.seconds < _QUICK_SECONDS
        key = build.key and (build.key, "enumeration", course.lanes)
        self._compiled = CompiledFunction(
            Build(key, is_quick, small_sums=True),
            self._measure,
            lambda: self._arguments(self._numbered(np.zeros(1, int)), example.style.parameters),
        )

    def minimise(self, starts: Starts, stop: Stop) -> Ends:
        x, evaluations = starts.x.copy(), np.ones(len(starts.x), np.int32)
        parameters = starts.style.parameters
        for row, rep in enumerate(starts.walk.reps if starts.walk else ()):
            point, evaluations[row] = self._best_of(int(rep), parameters[row], stop)
            for stack, members in zip(self._stacks, point, strict=True):
                x[row, stack.span] = members.ravel()
        point = [stack.members(x) for stack in self._stacks]
        _, _, gap, magnitude = self._evaluate(point, parameters, stop)
        return Ends(x, gap + 0.0, magnitude, evaluations)  # the sum has no negative zero

    def points(self, starts: Starts) -> Iterator[tuple[tuple[np.ndarray, ...], float]]:
        for x, gap in zip(starts.x, self.minimise(starts, lambda: False).gap, strict=True):
            yield tuple(stack.variables(x) for stack in self._stacks), gap

    def _best_of(self, share: int, parameters: np.ndarray, stop: Stop) -> tuple[list, int]:
        """And how many members of the domain the share holds. With none, any member stands in."""
        points, shares, batch = self._course.points, self._course.shares, 16 * self._lanes
        first, end = share * points // shares, (share + 1) * points // shares
        best = [np.broadcast_to(stack.within.example(), stack.shape) for stack in self._stacks]
        least, members = (float(Tier.OUTSIDE), -math.inf), 0
        for number in range(first, end, batch):
            point = self._numbered(
                np.arange(number, min(number + batch, end)) * self._stride % points
            )
            tier, score, _, _ = self._evaluate(point, parameters[None], stop)
            members += int(np.count_nonzero(tier < Tier.OUTSIDE))
            tied = np.flatnonzero(tier == tier.min())
            i = tied[np.argmin(score[tied])]
            if (tier[i], score[i]) < least:
                least, best = (tier[i], score[i]), [arrays[i] for arrays in point]
        return best, members

    def _numbered(self, numbers: np.ndarray) -> list[np.ndarray]:
        point = []
        for stack in self._stacks:
            members: list[np.ndarray] = []
            for _ in range(stack.shape[0]):
                numbers, own = np.divmod(numbers, stack.within.count())
                members.append(stack.within.numbered(own).astype(stack.within.dtype, copy=False))
            point.append(np.stack(members, axis=1))
        return point

    def _evaluate(
        self, point: Sequence[np.ndarray], parameters: np.ndarray, stop: Stop
    ) -> np.ndarray:
        """The tiers, scores, gaps and magnitudes. One row of parameters may serve all points."""
        count, results = len(point[0]), []
        parameters = np.broadcast_to(parameters, (count, parameters.shape[1]))
        for first in range(0, count, self._lanes):
            if stop():
                raise Stopped
            rows = slice(first, first + self._lanes)
            arguments = self._arguments([arrays[rows] for arrays in point], parameters[rows])
            results.append(np.asarray(self._compiled(*arguments)))
        return np.concatenate(results, axis=1)[:, :count]

    def _arguments(self, point: Sequence[np.ndarray], parameters: np.ndarray) -> tuple:
        def filled(rows: np.ndarray) -> np.ndarray:
            return rows if len(rows) == self._lanes else rows[np.arange(self._lanes) % len(rows)]

        return (), tuple(map(filled, point)), filled(parameters)  # the first may be overwritten

    def _measure(self, _: tuple, points: tuple[Array, ...], parameters: Array) -> Array:
        with jax.disable_jit(not self._appraise.is_opaque):
            tier, *rest = jax.vmap(self._appraise)(self._appraise.variables(points), parameters)[:4]
            for stack, members in zip(self._stacks, points, strict=True):
                tier = jnp.where(
                    stack.within.contains(members, jnp).all(axis=1), tier, Tier.OUTSIDE
                )
            return jnp.stack([tier, *rest])
