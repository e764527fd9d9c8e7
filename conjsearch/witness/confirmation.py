"""From float candidates to a finding: examine them in turn, and shrink the first that is real."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjsearch.chunks import Floats
from conjsearch.floats.structure import live_nodes, searched_optima
from conjsearch.outcomes import Finding, Status
from conjsearch.sets.base import sets_of
from conjsearch.sets.snapping import faithful_plans, snap_point
from conjsearch.witness.costs import check_cost
from conjsearch.witness.documents import certificate_document
from conjsearch.witness.examination import COSTLY, Check, Examiner
from conjsearch.witness.interruptions import surviving
from proofs_check.exact import Verdict, decide
from proofs_check.graph import Program
from proofs_check.language import Cell, Statement


@dataclass(frozen=True)
class Confirmation:
    statuses: tuple[Status, ...]  # one for each candidate
    finding: Finding | None


def confirm(
    statement: Statement,
    cell: Cell,
    points: Sequence[Floats],
    stop: Callable[[], bool],
    *,
    move: bool,
    simplify: bool = True,
    along_rays: bool = False,
    pursuit: float = 0,
    on_certified: Callable[[Finding], None] | None = None,
) -> Confirmation:
    """Check float candidates in order until one is certified, and shrink that one.

    A candidate is rejected only by an exact check; if nothing was decided it stays unchecked.
    `on_certified` is given the first certificate before shrinking begins. With `move`, the witness
    may end in a smaller cell. Once `stop()` is true, what has been certified is returned.
    With `along_rays`, what is checked is not the points but the rays that lead on from them.
    With `pursuit`, it is what so many estimated seconds of work can find near them.
    """

    def shrunk(check: Check, spares: Sequence[Floats]) -> Finding | None:
        # Most calls certify nothing, and should not pay for loading the passes.
        from conjsearch.witness.shrinking import shrink

        new, point = shrink(statement, cell, check.point, check.decision, spares, stop, move=move)
        if point is check.point or (check_cost(statement.program(new)) > COSTLY and stop()):
            return None
        document = certificate_document(statement, new, point)
        return Finding(statement.cells.index(new), Status.CERTIFIED, document) if document else None

    def bounded(floats: Floats) -> dict[str, Any] | None:
        if searched_optima(live_nodes(statement.program(cell))):
            from conjsearch.witness.inner_bounds import with_proved_bounds

            with surviving("bounding an inner optimum"):
                return with_proved_bounds(statement, cell, floats, stop)
        return None

    if pursuit:
        from conjsearch.witness.pursuit import Pursuer

        examiner: Examiner = Pursuer(statement, cell, stop, pursuit)
    else:
        examiner = Examiner(statement, cell, stop, simplify)
    examine = examiner.follow_rays if along_rays else examiner.examine
    statuses = [Status.UNCHECKED] * len(points)
    finding = None
    with np.errstate(all="ignore"):
        for position, floats in enumerate(points):
            if stop():
                break
            statuses[position], document, check = examine(floats)
            if (
                statuses[position] is Status.UNCONFIRMED
                and not finding
                and (proof := bounded(floats))
            ):
                statuses[position], document = Status.CERTIFIED, proof
            is_certified = statuses[position] is Status.CERTIFIED
            if document and (is_certified or finding is None):
                finding = Finding(statement.cells.index(cell), statuses[position], document)
            if finding and is_certified:
                if on_certified:
                    on_certified(finding)
                if check and simplify and not stop():
                    with surviving("storing a shrunk witness"):
                        finding = shrunk(check, points[position + 1 :]) or finding
                break
    return Confirmation(tuple(statuses), finding)


def is_outside(program: Program, floats: Floats) -> bool:
    """Whether the exact point nearest the floats fails a hypothesis, or gives no value."""
    point = snap_point(faithful_plans(sets_of(program.domains), floats))
    return point is not None and decide(program, point).verdict is Verdict.OUTSIDE
