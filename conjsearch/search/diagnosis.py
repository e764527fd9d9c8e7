"""Why no start in a cell had a value, or met the assumptions."""

from collections import Counter

import jax
import numpy as np

from conjsearch.floats.operations import apply
from conjsearch.search.draws import start_keys
from conjsearch.search.objective import Objective
from conjsearch.search.plan import live_nodes, reachable
from conjsearch.search.starts import Style
from conjsearch.search.strategies import gaussian, plain_starts
from conjsearch.work import Diagnosis, Job, Status
from proofs_check.graph import Node, Op, Program
from proofs_check.language import Cell

_SAMPLES = 64
_EXACT_SAMPLES = 3
_CAUSES = {
    Op.DIVIDE: "it divides by 0",
    Op.LOG: "it takes the logarithm of a number that is not above 0",
    Op.XLOGX: "it takes the entropy of a negative number",
    Op.POWER: "it takes a fractional power of a negative or complex number, or divides by 0",
    Op.INV: "it inverts a singular matrix",
    Op.POWM: "it takes a negative power of a singular matrix",
    Op.LOGM: "it takes the logarithm of a singular matrix",
    Op.TRACE_LOG: "the support of its first matrix is not within that of its second",
}


def explain(job: Job, cell: Cell, status: Status) -> Diagnosis:
    """Evaluate every subexpression at some random points, and name the first at fault."""
    objective = Objective(job, cell)
    program = objective.program
    suspects = live_nodes(program)
    if status is Status.INFEASIBLE:
        suspects = reachable([s for c in program.assumptions for s in (c.smaller, c.larger)])
    suspects = [n for n in suspects if n.op in _CAUSES or n.op in (Op.REQUIRE, Op.EXP)]

    def inspect(x: jax.Array, style: Style) -> tuple[list, list, tuple]:
        values, point = objective.values(x, style)
        premises = [apply(node, 0, *(values[a] for a in node.args))[1] for node in suspects]
        defined = [
            jax.numpy.isfinite(values[node]).all() & (premise is None or premise.met)
            for node, premise in zip(suspects, premises, strict=True)
        ]
        gaps = [(values[c.larger] - values[c.smaller]).min() for c in program.assumptions]
        return defined, gaps, point

    x = gaussian(np, objective.dimension, start_keys(0, np.arange(_SAMPLES)), np.ones(_SAMPLES))
    parameters = np.tile(np.array(list(cell.numbers.values()), float), (_SAMPLES, 1))
    starts = plain_starts("sample", x, _SAMPLES, parameters)
    defined, gaps, points = jax.device_get(jax.jit(jax.vmap(inspect))(starts.x, starts.style))
    place = f" (at {cell.label})" if cell.parameters else ""

    by_sample = np.array(defined, bool).reshape(len(suspects), _SAMPLES).T
    faults = Counter(suspects[np.argmin(sample)] for sample in by_sample if not sample.all())
    if status is Status.FAILED and not job.gap:
        feasible = np.all(np.reshape(gaps, (-1, _SAMPLES)) >= 0, axis=0)
        likeliest = np.lexsort((~by_sample.all(axis=1), ~feasible))[:_EXACT_SAMPLES]
        tried = [objective.name_variables(tuple(part[i] for part in points)) for i in likeliest]
        # Floats also give no value where they overflow, and that is no fault of the claim.
        if not all(_is_outside(program, point) for point in tried):
            text = f"floats found no point where `{program.claim.source}` has a finite value"
            return Diagnosis(text + place, undefined=False)
    if faults.total() == _SAMPLES or (faults and status is Status.FAILED):
        [(node, _)] = faults.most_common(1)
        text = f"`{node.source}` has no value at any point tried{place}: {_cause(node)}"
        return Diagnosis(text, undefined=True)
    if status is Status.FAILED:
        subject = "the gap function" if job.gap else f"`{program.claim.source}`"
        return Diagnosis(f"{subject} has no finite value at any point tried{place}", undefined=True)
    # What no random point meets is the likeliest cause, though a descent may meet each alone.
    unmet = [
        assumption
        for assumption, gap in zip(program.assumptions, gaps, strict=True)
        if not np.any(gap > 0 if assumption.strict else gap >= 0)
    ]
    listed = " and ".join(f"`{a.source}`" for a in unmet or program.assumptions)
    others = " with the other assumptions" if 0 < len(unmet) < len(gaps) else ""
    return Diagnosis(f"no point tried meets {listed}{others}{place}", undefined=False)


def _is_outside(program: Program, floats: dict[str, np.ndarray]) -> bool:
    from conjsearch.witness.snapping import faithful_drafts, snap_point
    from proofs_check.exact import Verdict, decide

    point = snap_point(faithful_drafts(program.domains, floats))
    return point is not None and decide(program, point).verdict is Verdict.OUTSIDE


def _cause(node: Node) -> str:
    if node.op is Op.REQUIRE:
        return f"it needs an argument that is {node.attrs[0].value.replace('_', ' ')}"
    return _CAUSES.get(node.op, "it overflows")
