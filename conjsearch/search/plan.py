"""Which cells share compiled code, and roughly what a start in them costs. Needs no JAX."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, repeat

from conjsearch.costs import float_cost
from conjsearch.floats.structure import live_nodes, structure
from conjsearch.sets.layout import chart_cost
from conjsearch.work import Group, Job
from proofs_check.graph import Program

_EVALUATIONS = {"portfolio": 45, "descent": 40, "sample": 1}
_SCIPY_SECONDS = 2e-4
# A GPU runs a wide batch about this much faster than a core.
_GPU_SPEED = 30
# Work that takes this long on optimised code loses on a draft what optimising would cost.
_DRAFT_SECONDS = 0.2
_ALL_DRAFTS_SECONDS = 0.9
_FEWEST_DRAFT_REPS = 5
# In steps of writing a cell out, of which a core takes about 400,000 a second.
_WHOLE_GRID_STEPS = 120_000
_SECTION_STEPS = 40_000
_CELL_STEPS = 20  # what any cell costs besides

Section = dict[int, Group]  # by the group's number


def evaluation_cost(program: Program) -> float:
    """Seconds for one value and gradient on one core, to within a small factor."""
    return 7e-7 + chart_cost(program.domains) + float_cost(live_nodes(program))


class Groups:
    """The job's cells by the code that they share. A chunk names its group by a number here.

    A small grid is sorted whole, cheapest group first. Writing out all the cells of a large one
    would hold up the first start. There, number i stands for the code of cell i, and cells are
    sorted a section at a time, as their turn comes.
    """

    def __init__(self, job: Job) -> None:
        self._job = job
        self._numbers: dict[object, int] = {}
        self._alone: Section = {}
        self.whole: Section = {}  # empty for a large grid
        count = len(job.statement.cells)
        few = count * _CELL_STEPS < _WHOLE_GRID_STEPS
        if few and len(next(self._stretches(range(count), [_WHOLE_GRID_STEPS]))) == count:
            sharing = self._sharing(range(count)).values()
            draft_seconds = min(_DRAFT_SECONDS, _ALL_DRAFTS_SECONDS / len(sharing))
            by_cost = sorted(sharing, key=lambda cells: _cell_cost(job, cells[0]))
            self.whole = dict(enumerate(_group(job, cells, draft_seconds) for cells in by_cost))
        self.opened = list(self.whole.items())  # every group of every section so far

    def __len__(self) -> int:
        return len(self.whole or self._job.statement.cells)

    def __getitem__(self, number: int) -> Group:
        if not 0 <= number < len(self):
            raise IndexError(number)
        if self.whole:
            return self.whole[number]
        if number not in self._alone:
            draft_seconds = min(_DRAFT_SECONDS, _ALL_DRAFTS_SECONDS / len(self))
            self._alone[number] = _group(self._job, (number,), draft_seconds)
        return self._alone[number]

    def number_of(self, cell: int) -> int:
        """Of a group whose code runs the cell."""
        if self.whole:
            return next(number for number, group in self.whole.items() if cell in group.cells)
        return self._numbers.setdefault(self._code(cell), cell)

    def sections(self, cells: Iterable[int]) -> Iterator[Section]:
        """Groups that hold at least these cells. A large grid's come in the order given."""
        if self.whole:
            yield self.whole
            return
        # The first are short, so that the first rows come soon.
        steps = chain([_SECTION_STEPS // 16, _SECTION_STEPS // 4], repeat(_SECTION_STEPS))
        for stretch in self._stretches(cells, steps):
            section = {}
            for code, sharing in self._sharing(stretch).items():
                number = self._numbers.setdefault(code, sharing[0])
                section[number] = replace(self[number], cells=sharing)
            self.opened += section.items()
            yield section

    def _stretches(self, cells: Iterable[int], limits: Iterable[int]) -> Iterator[list[int]]:
        """The cells in order, cut wherever writing them out has taken the next limit's steps."""
        statement, left = self._job.statement, iter(cells)
        for steps in limits:
            stretch = []
            for cell in left:
                stretch.append(cell)
                steps -= _CELL_STEPS + statement.elaboration(statement.cells[cell]).steps
                if steps < 0:
                    break
            if not stretch:
                return
            yield stretch

    def _sharing(self, cells: Iterable[int]) -> dict[object, tuple[int, ...]]:
        sharing: dict[object, list[int]] = {}
        for cell in cells:
            sharing.setdefault(self._code(cell), []).append(cell)
        return {code: tuple(same) for code, same in sharing.items()}

    def _code(self, cell: int) -> object:
        # A plain function gets its parameters as Python numbers, so each cell is traced apart.
        statement = self._job.statement
        return cell if self._job.gap else structure(statement.program(statement.cells[cell]))


def plan_groups(job: Job) -> Groups:
    return Groups(job)


def _cell_cost(job: Job, cell: int) -> float:
    return evaluation_cost(job.statement.program(job.statement.cells[cell]))


def _group(job: Job, cells: tuple[int, ...], draft_seconds: float) -> Group:
    seconds = _cell_cost(job, cells[0])
    evaluations = _EVALUATIONS[job.strategy]
    if job.optimizer.startswith("scipy"):
        return Group(cells, evaluations * (seconds + _SCIPY_SECONDS), 1)
    if job.device == "gpu":
        return Group(cells, evaluations * seconds / _GPU_SPEED, _lanes(seconds, 0.1, 1 << 14))
    cost = evaluations * seconds
    drafts = int(draft_seconds / (cost * len(cells) * len(job.scales)))
    lanes = _lanes(seconds, 2.5e-4, 32)
    return Group(cells, cost, lanes, drafts if drafts >= _FEWEST_DRAFT_REPS else 0)


def _lanes(seconds: float, step_seconds: float, most: int) -> int:
    """Enough to hide a step's fixed costs: a power of two whose work takes about `step_seconds`."""
    return min(most, 2 ** max(0, round(math.log2(step_seconds / seconds))))
