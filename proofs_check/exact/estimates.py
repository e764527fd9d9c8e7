"""Whether a violation at the witness's inner points is one for the optima themselves.

An ESTIMATE is evaluated as its expression at one inner point, which bounds the optimum on one
side. A prover of bounds on the other side would be called from here.
"""

from collections.abc import Callable
from functools import partial

from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.scalars import ZERO
from proofs_check.graph import Condition, Junction, Node, Op, Program, Relation, ancestors, sides
from proofs_check.optima import Drifts

MISSING_BOUND = "which no inner point can give"


def missing_bounds(program: Program, evaluation: Evaluation, judge: Callable) -> list[str]:
    """Why the violation that `judge` finds, with every hypothesis met, may not be a true one."""
    senses = {node: node.attrs[0].sense for node in program.nodes if node.op is Op.ESTIMATE}
    drifts = Drifts(program.nodes, senses, partial(_side, evaluation))

    def lasts(condition: Condition, truth: bool) -> bool:
        if isinstance(condition, Junction):
            enough = all if condition.needs_all == truth else any
            return enough(lasts(part, truth) for part in condition.parts)
        found, entries = judge(evaluation, condition)
        drift = drifts.of_gap(condition.smaller, condition.larger)
        if found is not truth or drift is None:
            return found is truth
        if condition.relation in (Relation.AT_MOST, Relation.BELOW):
            return drift == (1 if truth else -1)
        differ = truth == (condition.relation is Relation.UNEQUAL)
        return differ and any(entry.difference * drift > ZERO for entry in entries)

    wanted = [(program.claim, False), *((each, True) for each in program.assumptions)]
    unknown = [node for node, drift in drifts.items() if not drift]
    failing = [condition for condition, truth in wanted if not lasts(condition, truth)]
    if not (unknown or failing):
        return []
    held = ancestors(unknown[:1] or sides(failing[:1]))
    # The likeliest to blame is the outermost of those that a search had to compute.
    blamed = min((x for x in held[::-1] if x in senses), key=lambda x: x.attrs[0].is_one_sided)
    bound = "an upper" if senses[blamed] > 0 else "a lower"
    return [f"a violation needs {bound} bound on `{blamed.source}`, {MISSING_BOUND}"]


def _side(evaluation: Evaluation, node: Node, origin: int) -> int:
    value = evaluation.values[node]
    evaluation.work.spend(2 * value.re.size, value.height)
    return int((value.re > origin).all()) - int((value.re < origin).all())
