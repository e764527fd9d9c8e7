"""Which cells share compiled code, and roughly what a start in them costs. Needs no JAX."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, repeat

from conjsearch.charts.layout import dimension, families
from conjsearch.work import Group, Job
from proofs_check.domains import Constraint
from proofs_check.graph import Node, Op, Program, ancestors

_DECOMPOSITIONS = {
    Op.EIG: 1,
    Op.WEIGHTED_EIG: 2,
    Op.SINGULAR_VALUES: 2,
    Op.SPECTRAL_RADIUS: 3,
    Op.EXPM: 1.5,
    Op.LOGM: 1.5,
    Op.POWM: 1.5,
    Op.TRACE_LOG: 2,
    Op.INV: 0.4,
    Op.DET: 0.6,
}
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


def live_nodes(program: Program) -> list[Node]:
    """The nodes that floats evaluate, arguments first. Parameters are inputs, not computed."""
    pending = [s for c in (program.claim, *program.assumptions) for s in (c.smaller, c.larger)]
    pending += program.bindings.values()
    pending += bound_nodes(program)
    # A hypothesis counts even when nothing uses the value that it guards.
    used = {argument for node in program.nodes for argument in node.args}
    pending += [node for node in program.nodes if node.op is Op.REQUIRE and node not in used]
    return reachable(pending)


def bound_nodes(program: Program) -> list[Node]:
    return [bound for domain in program.domains.values() for bound in domain.bounds or ()]


def reachable(roots: list[Node]) -> list[Node]:
    return list(ancestors(roots, opaque=Op.PARAMETER))


def structure(program: Program) -> str:
    """A digest of all that the compiled code depends on: the graph, less its parameters' values."""
    numbers = {node: i for i, node in enumerate(live_nodes(program))}
    parts: list[object] = []
    for node in numbers:
        facts = node.facts
        parts += [
            (node.op.value, node.attrs, node.shape, facts.real, facts.nonnegative, facts.hermitian),
            (facts.psd, facts.rank, facts.factor and numbers.get(facts.factor)),
            node.value if node.op is Op.CONSTANT else None,
            [] if node.op is Op.PARAMETER else [numbers[a] for a in node.args],
        ]
    for name, d in program.domains.items():
        parts.append((name, d.kind, d.shape, d.count, d.complex, d.rank, sorted(d.constraints)))
        parts.append([numbers[node] for node in (program.bindings[name], *(d.bounds or ()))])
    for c in (program.claim, *program.assumptions):
        parts.append((numbers[c.smaller], numbers[c.larger], c.strict))
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def evaluation_cost(program: Program) -> float:
    """Seconds for one value and gradient on one core, to within a small factor."""
    seconds = 7e-7 + 2e-8 * dimension(families(program.domains, "square"))
    metrics = (d for d in program.domains.values() if Constraint.METRIC in d.constraints)
    seconds += sum(2e-9 * math.prod(d.shape) * d.shape[-1] for d in metrics)  # shortest paths
    for node in live_nodes(program):
        entries = math.prod(node.shape)
        work = 2e-9 * entries
        if node.op is Op.MATMUL:
            work += 5e-8 + 2e-10 * entries * node.args[0].shape[-1]
        elif node.op is Op.PER:
            work += 2e-8 * node.args[0].shape[0] * 2 ** node.args[0].shape[0]
        elif node.op in _DECOMPOSITIONS:
            n = min(node.args[0].shape)
            work += _DECOMPOSITIONS[node.op] * (7e-8 * n * n + 3e-10 * n**3) * (n > 2 or 0.1)
        seconds += work * (1 if all(a.facts.real for a in node.args) else 2)
    return seconds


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
