"""Strategies: where each start begins, what it freezes, and how long it may descend."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from conjsearch.search import portfolio
from conjsearch.search.draws import Draws
from conjsearch.search.settings import Strategy
from conjsearch.search.starts import PLAIN_WARP, Limits, Starts, Style, Yardstick, with_limits
from conjsearch.sets.layout import Family, dimension

# A descent ends once its gap is this far below 0: going on mostly finds rounding error.
GOAL = 1e-9


class Drawer(ABC):
    """Draws the starts of one strategy, for variables with one layout of coordinates."""

    names: tuple[str, ...]  # of its kinds of start

    def __init__(self, layout: tuple[Family, ...]) -> None:
        self.layout = layout

    def members(self, reps: np.ndarray) -> np.ndarray:
        """For each start, its position in `names`."""
        return np.zeros_like(reps)

    @abstractmethod
    def draw(
        self, keys: np.ndarray, reps: np.ndarray, scales: np.ndarray, parameters: np.ndarray
    ) -> Starts:
        """Each argument has a row for each start."""

    def move_to_device(self, capacity: int) -> None:  # noqa: B027
        """Draw on this thread's device from now on, if that is possible."""


class PortfolioDrawer(Drawer):
    names = portfolio.NAMES

    def members(self, reps: np.ndarray) -> np.ndarray:
        return portfolio.members(reps)

    def draw(
        self, keys: np.ndarray, reps: np.ndarray, scales: np.ndarray, parameters: np.ndarray
    ) -> Starts:
        return portfolio.portfolio_starts(self.layout, keys, reps, scales, parameters)


class DescentDrawer(Drawer):
    """From Gaussian coordinates."""

    names: tuple[str, ...] = ("descent",)

    def __init__(self, layout: tuple[Family, ...]) -> None:
        super().__init__(layout)
        self._coordinates: Any = partial(_gaussian, np, dimension(layout))

    def draw(
        self, keys: np.ndarray, reps: np.ndarray, scales: np.ndarray, parameters: np.ndarray
    ) -> Starts:
        return plain_starts(self._coordinates(keys, scales), parameters)

    def move_to_device(self, capacity: int) -> None:
        compiled = jax.jit(partial(_gaussian, jnp, dimension(self.layout)))
        # Always a full pool, so that it compiles once.
        self._coordinates = lambda *columns: compiled(*(np.resize(c, capacity) for c in columns))


class SampleDrawer(DescentDrawer):
    """One evaluation at Gaussian coordinates."""

    names = ("sample",)

    def draw(
        self, keys: np.ndarray, reps: np.ndarray, scales: np.ndarray, parameters: np.ndarray
    ) -> Starts:
        return with_limits(super().draw(keys, reps, scales, parameters), evaluations=1)


DRAWERS: dict[Strategy, type[Drawer]] = {
    Strategy.PORTFOLIO: PortfolioDrawer,
    Strategy.DESCENT: DescentDrawer,
    Strategy.SAMPLE: SampleDrawer,
}


def _gaussian(xp: Any, size: int, keys: np.ndarray, scales: np.ndarray) -> np.ndarray:
    return scales[:, None] * Draws(keys, xp).normal(xp.arange(size))


def plain_starts(x: np.ndarray, parameters: np.ndarray) -> Starts:
    """Starts at `x` that minimise the gap as it stands, with nothing frozen."""
    count = len(parameters)

    def each(value: float, dtype: type = float) -> np.ndarray:
        return np.full(count, value, dtype)

    style = Style(
        parameters=parameters,
        warp=each(PLAIN_WARP),
        alternate=each(False, bool),
        yardstick=each(Yardstick.NONE),
        focus=each(-1),
        margin=each(1e-3),
        lift=each(0),
    )
    limits = Limits(each(500, np.int32), each(GOAL), each(2e-8), each(0.1))
    return Starts(x, np.ones((count, x.shape[1]), bool), style, limits)
