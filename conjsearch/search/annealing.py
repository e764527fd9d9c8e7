"""The compiled walk over finite sets: lanes of simulated annealing advance together.

A lane keeps the size of a small rise in its loss, and its temperature is a falling share of that.
So it needs no unit for the gap, and it warms up in a pit whose walls are all steep. It does the
same for the amount by which the assumptions are missed.
"""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from conjsearch.search.appraisal import Appraisal, Appraiser, Tier
from conjsearch.search.compiler import Build, CompiledFunction
from conjsearch.search.course import ROUND, Course
from conjsearch.search.draws import Draws
from conjsearch.search.objective import Objective
from conjsearch.search.runtime import current_device
from conjsearch.search.starts import Ends, Starts, Walk, select
from conjsearch.sets.discrete import DICE, MoveInput
from conjsearch.stopping import Stop, Stopped

_SLICE_SECONDS = 0.1
_SMALL_RISES = 0.15  # the share of rises that are below a lane's scale
_ADAPTATION = 0.15  # how far one move changes a logarithm of a scale
_COOLING = 5.0  # from the first move of a walk to its last
_TOGETHER = 0.15  # the chance that a stack moves along with the one that was chosen
_NO_VALUE = 1e3  # above any loss, and any miss, of a point with a value


class Tour(NamedTuple):
    """What stays the same along a lane's walk."""

    starts: Any  # with no walk
    key: Any
    orbits: tuple[Any, ...]  # these, and points, have an array for each stack
    moves: Any
    heat: Any  # the first temperature, as a share of the scale
    exchanging: Any  # the share of moves that are exchanges


class Walker(NamedTuple):
    point: tuple[Any, ...]
    levels: tuple[Any, ...]  # its loss and, if there are assumptions, its miss
    scales: tuple[Any, ...]  # of each; 0 before the first rise
    caution: Any  # the logarithm of the weight of the miss, against that of the loss
    best_point: tuple[Any, ...]
    best: tuple[Any, ...]  # the first four fields of its appraisal


class Annealer:
    """A `Minimiser` that moves the discrete variables. Starts with no walk are only evaluated."""

    capacity = 4 * ROUND

    def __init__(
        self,
        objective: Objective,
        appraiser: Appraiser,
        course: Course,
        example: Starts,
        build: Build,
    ) -> None:
        self._objective, self._appraise, self._stacks = objective, appraiser, appraiser.stacks
        self._course, self._lanes = course, course.lanes
        self._steps_per_slice = 4
        self._advance = CompiledFunction(
            build._replace(key=build.key and (build.key, "annealing", course.lanes)),
            self._walk,
            lambda: (*self._set_out(example), np.int32(0), np.int32(0)),
        )

    def minimise(self, starts: Starts, stop: Stop) -> Ends:
        moves, x = self._moves(starts), starts.x.copy()
        gap, magnitude = np.empty((2, len(x)))
        order = np.argsort(moves, kind="stable")
        for rows in np.split(order, range(self._lanes, len(x), self._lanes)):
            walkers = self._run(select(starts, rows), stop)
            for stack, members in zip(self._stacks, walkers.best_point, strict=True):
                x[rows, stack.span] = members[: len(rows)].reshape(len(rows), -1)
            gap[rows], magnitude[rows] = (each[: len(rows)] for each in walkers.best[2:])
        return Ends(x, gap, magnitude, moves + 1)

    def points(self, starts: Starts) -> Iterator[tuple[tuple[np.ndarray, ...], float]]:
        ends = self.minimise(starts, lambda: False)
        for x, gap in zip(ends.x, ends.gap, strict=True):
            yield tuple(stack.variables(x) for stack in self._stacks), gap

    def _moves(self, starts: Starts) -> np.ndarray:
        if starts.walk is None:
            return np.zeros(len(starts.x), np.int32)
        return (self._course.moves * self._course.stamina(starts.walk.reps)).astype(np.int32)

    def _set_out(self, starts: Starts) -> tuple[Walker, Tour]:
        starts = select(starts, np.arange(self._lanes) % len(starts.x))
        blank = np.zeros(self._lanes, np.uint64)
        walk = starts.walk or Walk(blank, blank, np.zeros(starts.x.shape, np.int32))
        draws, zeros = Draws(walk.keys), partial(np.zeros, self._lanes)
        tour = Tour(
            starts._replace(walk=None),
            walk.keys,
            tuple(stack.of(walk.orbits) for stack in self._stacks),
            self._moves(starts),
            heat=np.exp(draws.uniform(-2, 0.5)),
            exchanging=draws.uniform(0.05, 1.1).clip(max=0.97),
        )
        point = tuple(stack.members(starts.x) for stack in self._stacks)
        measures = range(1 + bool(self._objective.region.assumptions))
        levels, scales, best = (tuple(zeros() for _ in r) for r in (measures, measures, range(4)))
        return Walker(point, levels, scales, zeros(), tuple(map(np.copy, point)), best), tour

    def _run(self, starts: Starts, stop: Stop) -> Walker:
        walkers, tour = self._set_out(starts)
        step, steps = 0, int(tour.moves.max()) + 1
        tour = jax.device_put(tour, current_device())
        while step < steps:
            if stop():
                raise Stopped
            until, began = min(step + self._steps_per_slice, steps), time.perf_counter()
            walkers = self._advance(walkers, tour, np.int32(step), np.int32(until))
            jax.block_until_ready(walkers)
            if until < steps:
                pace = _SLICE_SECONDS / (time.perf_counter() - began)
                self._steps_per_slice = max(1, int((until - step) * min(pace, 16)))
            step = until
        return jax.device_get(walkers)

    def _walk(self, walkers: Walker, tour: Tour, first: Array, until: Array) -> Walker:
        def others(starts: Any) -> dict[str, Array]:
            if not self._course.is_mixed:
                return {}
            objective = self._objective
            return objective.name_variables(objective.values(starts.x, starts.style)[1])

        # Each function of jax.numpy is a jit of its own, which only slows this tracing.
        quickly = partial(jax.disable_jit, not self._appraise.is_opaque)
        with quickly():
            continuous = jax.vmap(others)(tour.starts)

        def step(clock: Array, walkers: Walker) -> Walker:
            with quickly():
                places = np.arange(DICE + 3 + len(self._stacks), dtype=np.uint64)
                labels = clock.astype(np.uint64) * np.uint64(len(places)) + places
                dice = Draws(~tour.key, jnp).uniform(labels=labels)
                return jax.vmap(partial(self._step, clock))(walkers, tour, continuous, dice)

        return lax.fori_loop(first, until, step, walkers)

    def _step(
        self, clock: Array, walker: Walker, tour: Tour, others: dict[str, Array], dice: Array
    ) -> Walker:
        """The first step evaluates the start itself, and each other one a move."""
        is_first, style = clock == 0, tour.starts.style
        trial = self._propose(walker.point, tour, dice[1:], ~is_first)
        seen = self._appraise(trial, style.parameters, others, style.focus)
        heat = tour.heat * _COOLING ** -(clock / jnp.maximum(tour.moves, 1))
        accepted, walker = _consider(walker, seen, -heat * jnp.log(dice[0]), is_first)

        tier, score, *_ = walker.best
        is_best = (seen.tier < tier) | ((seen.tier == tier) & (seen.score < score))
        is_best = is_first | (is_best & (clock <= tour.moves))
        return walker._replace(
            point=_either(accepted, trial, walker.point),
            best_point=_either(is_best, trial, walker.best_point),
            best=_either(is_best, seen[:4], walker.best),
        )

    def _propose(self, point: tuple, tour: Tour, dice: Array, moves: Array) -> tuple:
        exchanges = dice[0] < tour.exchanging
        sizes = np.cumsum([0] + [s.shape[0] * s.within.neighbours() for s in self._stacks])
        shares, trial = sizes / sizes[-1], []
        for i, bounds in enumerate(self._appraise.bounds(tour.starts.style.parameters)):
            own = [dice[2 + j] if i == 0 else dice[2 + j] * (i * 1009) % 1 for j in range(DICE)]
            moved = self._stacks[i].within.move(
                point[i], tour.orbits[i], MoveInput(own, exchanges, bounds)
            )
            is_chosen = moves
            if len(point) > 1:
                is_own = (shares[i] <= dice[1]) & (dice[1] < shares[i + 1])
                is_chosen &= is_own | (dice[2 + DICE + i] < _TOGETHER)
            trial.append(jnp.where(is_chosen, moved, point[i]))
        return tuple(trial)


def _consider(
    walker: Walker, seen: Appraisal, allowance: Array, is_first: Array
) -> tuple[Array, Walker]:
    """Whether Metropolis's rule takes the trial, and the walker with all but its point updated."""
    has_value = seen.tier < Tier.UNDEFINED
    levels = tuple(jnp.where(has_value, x, _NO_VALUE) for x in (seen.loss, seen.miss))
    levels, cost, scales = levels[: len(walker.levels)], 0, []
    for sign, new, old, scale in zip((-1, 1), levels, walker.levels, walker.scales, strict=False):
        rise = new - old
        adapted = scale * np.exp(_ADAPTATION * _SMALL_RISES)
        adapted = jnp.where(rise < scale, adapted * np.exp(-_ADAPTATION), adapted)
        is_rise = (rise > 1e-12 * jnp.abs(old) + 1e-300) & has_value & ~is_first
        scales.append(jnp.where(is_rise, jnp.where(scale > 0, adapted, rise), scale))
        weight = jnp.exp(jnp.minimum(sign * walker.caution, 0)) if len(levels) > 1 else 1
        cost += weight * rise / jnp.maximum(scales[-1], 1e-100)
    accepted = is_first | (cost <= allowance)
    levels = _either(accepted, levels, walker.levels)
    caution = walker.caution
    if len(levels) > 1:
        # A walk then spends half its time outside the assumptions, where it may find a way through.
        caution = jnp.clip(caution + jnp.where(levels[1] > 0, 0.1, -0.1), -3, 10)
    return accepted, walker._replace(levels=levels, scales=tuple(scales), caution=caution)


def _either(condition: Array, new: tuple, old: tuple) -> tuple:
    return tuple(jnp.where(condition, a, b) for a, b in zip(new, old, strict=True))
