"""The float search in one group of cells: draw starts, descend, screen and polish."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from conjsearch.floats.structure import structure
from conjsearch.search import strategies
from conjsearch.search.compiler import Build
from conjsearch.search.draws import start_keys
from conjsearch.search.methods import LBFGS, Adam
from conjsearch.search.objective import Objective
from conjsearch.search.optimizers import CompiledLoop, Optimizer, ScipyMinimiser
from conjsearch.search.portfolio import portfolio_starts
from conjsearch.search.runtime import current_device
from conjsearch.search.screen import Screen
from conjsearch.search.starts import Starts
from conjsearch.work import Group, Job

_SCIPY_METHODS = {"scipy-bfgs": "BFGS", "scipy-lbfgsb": "L-BFGS-B"}
# The most coordinates in a CPU's pool of starts.
_POOL_ENTRIES = 1 << 18
# Arrays the size of a start's coordinates that one lane needs, with room for the objective's.
_ARRAYS_PER_LANE = 200


class Hunter:
    def __init__(self, job: Job, group: Group, draft: bool) -> None:
        self._job = job
        self._cells = job.statement.cells
        self.objective = Objective(job, self._cells[group.cells[0]])
        self._gaussian: Any = None
        self.optimizer = self._build_optimizer(group, draft)
        self.screen = Screen(self.optimizer, self.objective.program, is_function=bool(job.gap))
        if job.device == "gpu" and isinstance(self.optimizer, CompiledLoop):
            self._gaussian = jax.jit(partial(strategies.gaussian, jnp, self.objective.dimension))

    def _build_optimizer(self, group: Group, draft: bool) -> Optimizer:
        job, size = self._job, self.objective.dimension
        example = self.draw(np.array(group.cells[:1]), np.ones(1), np.zeros(1, int))
        settings = job.optimizer, job.strategy == "portfolio", job.chart
        key = structure(self.objective.program), self.objective.parameter_names, settings
        build = Build(None if job.gap else key, draft)
        if job.optimizer in _SCIPY_METHODS:
            method = _SCIPY_METHODS[job.optimizer]
            return ScipyMinimiser(self.objective, method, example, build)
        # A longer memory costs time at every step, and repays it on ill-conditioned starts.
        pairs = 10 if job.strategy == "portfolio" else 4
        rule = Adam() if job.optimizer == "adam" else LBFGS(pairs)
        lanes, capacity = batch_sizes(group.lanes, size, current_device().memory_stats())
        return CompiledLoop(self.objective, rule, example, lanes, capacity, build)

    def draw(self, cells: np.ndarray, scales: np.ndarray, reps: np.ndarray) -> Starts:
        job = self._job
        keys = np.empty(len(reps), np.uint64)
        parameters = np.empty((len(reps), len(self.objective.parameter_names)))
        edges = np.flatnonzero((np.diff(cells) != 0) | (np.diff(scales) != 0)) + 1
        for first, last in zip((0, *edges), (*edges, len(reps)), strict=True):
            cell = self._cells[cells[first]]
            identity = job.seed, sorted(cell.parameters.items()), float(scales[first])
            keys[first:last] = start_keys(identity, reps[first:last])
            parameters[first:last] = list(cell.numbers.values())
        if job.strategy == "portfolio":
            layout = self.objective.layout
            return portfolio_starts(layout, keys, reps, scales, parameters)
        if self._gaussian is None:
            x = strategies.gaussian(np, self.objective.dimension, keys, scales)
        else:
            # A full pool, so that the draw compiles once.
            x = self._gaussian(*(np.resize(a, self.optimizer.capacity) for a in (keys, scales)))
        return strategies.plain_starts(job.strategy, x, len(reps), parameters)

    def variables(self, start: Starts) -> dict[str, np.ndarray]:
        return self.objective.name_variables(self.optimizer.point(start))


def batch_sizes(most_lanes: int, size: int, memory: dict[str, int] | None) -> tuple[int, int]:
    """Lanes, and starts in a pool. A device that reports its memory gets as many as fit."""
    if not memory or "bytes_limit" not in memory:
        return most_lanes, max(most_lanes, min(4096, _POOL_ENTRIES // size))
    fitting = max(1, memory["bytes_limit"] // (4 * 8 * _ARRAYS_PER_LANE * size))
    lanes = min(most_lanes, 1 << (fitting.bit_length() - 1))
    return lanes, 8 * lanes
