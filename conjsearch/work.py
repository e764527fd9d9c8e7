"""What a run hands to the search and gets back. All of it pickles, and none of it needs JAX."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from conjsearch.outcomes import Finding

if TYPE_CHECKING:
    import numpy as np

    from proofs_check.language import Statement

STRATEGIES = ("portfolio", "descent", "sample")
OPTIMIZERS = ("lbfgs", "adam", "scipy-bfgs", "scipy-lbfgsb")
CHARTS = ("square", "exp")


@dataclass(frozen=True)
class Job:
    """Everything that fixes the row of a start."""

    statement: Statement
    seed: int = 0
    strategy: str = "portfolio"
    optimizer: str = "lbfgs"
    scales: tuple[float, ...] = (1.0,)
    chart: str = "square"
    device: str = "cpu"  # or "gpu"
    gap: Callable[..., Any] | None = None  # a JAX function that stands in for the claim
    shrink: bool = True  # whether certified points are made simpler


@dataclass(frozen=True)
class Group:
    """Cells that share compiled code."""

    cells: tuple[int, ...]  # positions in `Statement.cells`
    start_cost: float  # a rough, repeatable estimate of one start's seconds on one core
    lanes: int  # starts that advance together; a chunk with far fewer wastes work
    # This many first reps run on unoptimised code, which is ready sooner. The two builds round
    # differently, so the choice depends on the rep and never on the budget.
    draft_reps: int = 0


@dataclass(frozen=True)
class Chunk:
    """The starts numbered `reps`, at every scale, in some cells of one group."""

    group: int
    cells: tuple[int, ...]
    reps: range


def depth(gap: np.ndarray, magnitude: np.ndarray | float) -> np.ndarray:
    """The gap as a share of its terms, always finite. The lower, the deeper a violation."""
    import numpy as np

    with np.errstate(all="ignore"):
        return np.nan_to_num(gap / magnitude)


class Lead(NamedTuple):
    """A violation whose exact check was cut short. Its start has no row, so it is run again."""

    cell: int
    rep: int
    depth: float


class Diagnosis(NamedTuple):
    """Why no start in a cell tested the claim."""

    text: str
    undefined: bool  # the claim has no value there, as against none that floats could reach


@dataclass(frozen=True)
class ChunkResult:
    """A row for every start of a chunk, as equally long arrays.

    A chunk that ended early lists only the cells whose exact checks it had finished.
    """

    chunk: Chunk
    cell: np.ndarray
    scale: np.ndarray
    rep: np.ndarray
    strategy: np.ndarray  # positions in `strategy_names`
    gap: np.ndarray  # NaN when the status is FAILED or INFEASIBLE
    magnitude: np.ndarray  # the size of the terms, against which a gap is small or large
    evaluations: np.ndarray
    status: np.ndarray
    strategy_names: tuple[str, ...]
    findings: tuple[Finding, ...]
    leads: tuple[Lead, ...] = ()
