"""Optimisers: from a batch of starts to where each ended."""

import math
import time
from functools import partial
from typing import Any, Protocol

import jax
import numpy as np

from conjsearch.search import loop
from conjsearch.search.compiler import Build, Kernel
from conjsearch.search.methods import Method, Probe
from conjsearch.search.objective import Objective
from conjsearch.search.runtime import current_device
from conjsearch.search.starts import Ends, Starts, select, with_limits
from conjsearch.stopping import Stop, Stopped

# The compiled loop returns this often, so that a hunt can be stopped.
_SLICE_SECONDS = 0.1


class Optimizer(Protocol):
    capacity: int  # the most starts that `minimise` works on at once

    def minimise(self, starts: Starts, stop: Stop) -> Ends: ...

    def point(self, start: Starts) -> tuple[np.ndarray, ...]:
        """The variables at the coordinates of a batch of one start."""


class CompiledLoop:
    """Runs `loop.advance`, which is compiled for one number of lanes and one size of pool."""

    def __init__(
        self,
        objective: Objective,
        method: Method,
        example: Starts,
        lanes: int,
        capacity: int,
        build: Build,
    ) -> None:
        self.capacity = capacity
        self._blank = _blank_state(objective, method, lanes, capacity)
        self._steps_per_slice = 4
        self._advance = Kernel(
            build._replace(key=build.key and (build.key, lanes, capacity)),
            partial(loop.advance, objective.evaluate, method),
            lambda: (self._blank, self._pad(example), np.int32(0), np.int32(0)),
        )

    def minimise(self, starts: Starts, stop: Stop) -> Ends:
        count, size = len(starts.free), self.capacity
        pools = [starts]
        if count > size:
            pools = [select(starts, slice(i, i + size)) for i in range(0, count, size)]
        ends = np.concatenate([self._run(pool, stop).ends for pool in pools])[:count]
        return Ends(ends[:, :-3], ends[:, -3], ends[:, -2], ends[:, -1].astype(np.int32))

    def point(self, start: Starts) -> tuple[np.ndarray, ...]:
        once = with_limits(start, evaluations=1)
        return tuple(np.asarray(part)[0] for part in self._run(once, lambda: False).points)

    def _pad(self, starts: Starts) -> Starts:
        def pad(rows: Any) -> Any:
            if len(rows) == self.capacity:
                return rows
            padded = np.zeros((self.capacity, *rows.shape[1:]), rows.dtype)
            padded[: len(rows)] = rows
            return padded

        return jax.tree.map(pad, starts)

    def _run(self, starts: Starts, stop: Stop) -> loop.State:
        count = len(starts.free)
        pool = jax.device_put(self._pad(starts), current_device())
        state, until = self._blank, 0
        while True:
            if stop():
                raise Stopped
            steps, began = self._steps_per_slice, time.perf_counter()
            until += steps
            state = self._advance(state, pool, np.int32(count), np.int32(until))
            if int(state.clock) < until:
                return state
            pace = _SLICE_SECONDS / (time.perf_counter() - began)
            self._steps_per_slice = max(1, int(steps * min(pace, 16)))


def _blank_state(objective: Objective, method: Method, lanes: int, capacity: int) -> loop.State:
    # NumPy's zeros cost nothing, where each of JAX's would be compiled.
    zeros: Any = np.zeros
    vector, number, count = zeros(objective.dimension), zeros(()), zeros((), np.int32)
    lane = loop.Lanes(
        start=count,
        ended=zeros((), bool),
        evaluations=count,
        base=Probe(vector, number, vector),
        trial=vector,
        gap=number,
        magnitude=number,
        milestone=number,
        memory=jax.eval_shape(method.blank, vector),
    )
    point = tuple(
        np.zeros((len(f.names), *f.domain.shape), complex if f.domain.complex else float)
        for f in objective.layout
    )

    def repeat(tree: Any, times: int) -> Any:
        return jax.tree.map(lambda a: np.zeros((times, *a.shape), a.dtype), tree)

    idle = repeat(lane, lanes)._replace(ended=np.ones(lanes, bool))
    ends = zeros((capacity, objective.dimension + 3))
    return loop.State(count, count, idle, ends, repeat(point, lanes))


class _Reached(Exception):
    """A SciPy descent has met its goal or spent its evaluations."""


class ScipyMinimiser:
    """One `scipy.optimize.minimize` call for each start, on the compiled value and gradient."""

    capacity = 64

    def __init__(self, objective: Objective, method: str, example: Starts, build: Build) -> None:
        self._method = method
        first = select(example, 0)
        self._evaluate = Kernel(build, objective.evaluate, lambda: (first.x, first.style))

    def minimise(self, starts: Starts, stop: Stop) -> Ends:
        rows = [self._descend(select(starts, i), stop) for i in range(len(starts.free))]
        return Ends(*map(np.array, zip(*rows, strict=True)))

    def point(self, start: Starts) -> tuple[np.ndarray, ...]:
        first = select(start, 0)
        return tuple(map(np.asarray, self._evaluate(first.x, first.style).point))

    def _descend(self, start: Starts, stop: Stop) -> Ends:
        from scipy.optimize import minimize

        best = Ends(start.x, math.nan, math.nan, 0)
        least = math.inf

        def loss_and_gradient(x: np.ndarray) -> tuple[float, np.ndarray]:
            nonlocal best, least
            if stop():
                raise Stopped
            seen = self._evaluate(x.copy(), start.style)
            loss, gap, magnitude = float(seen.loss), float(seen.gap), float(seen.magnitude)
            gradient = np.where(start.free, seen.gradient, 0)
            violated = gap < -start.limits.goal * magnitude
            best = best._replace(evaluations=best.evaluations + 1)
            if violated or (loss < least and (math.isfinite(gap) or not math.isfinite(best.gap))):
                best, least = Ends(x.copy(), gap, magnitude, best.evaluations), loss
            if violated or best.evaluations >= start.limits.evaluations:
                raise _Reached
            if not np.isfinite(loss + gradient.sum()):
                # A large finite loss makes the line search step back, where a NaN would end it.
                return 1e6, np.zeros_like(x)
            return loss, gradient

        try:
            tolerance = start.limits.tolerance
            minimize(loss_and_gradient, start.x, method=self._method, jac=True, tol=tolerance)
        except _Reached:
            pass
        return best
