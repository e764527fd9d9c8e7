"""Why no start in a cell had a value, or met the assumptions."""

from collections import Counter

import jax
import numpy as np

from conjsearch.floats.structure import live_nodes, reachable
from conjsearch.floats.undefined import can_lack_value, cause, has_value
from conjsearch.outcomes import Status
from conjsearch.search.draws import start_keys
from conjsearch.search.objective import Objective
from conjsearch.search.starts import Style
from conjsearch.search.strategies import gaussian, plain_starts
from conjsearch.work import Diagnosis, Job
from proofs_check.language import Cell

_SAMPLES = 64
_EXACT_SAMPLES = 3


def explain(job: Job, cell: Cell, status: Status) -> Diagnosis:
    """Evaluate every subexpression at some random points, and name the first at fault."""
    objective = Objective(job, cell)
    program = objective.program
    suspects = live_nodes(program)
    if status is Status.INFEASIBLE:
        suspects = reachable([s for c in program.assumptions for s in (c.smaller, c.larger)])
    suspects = [n for n in suspects if can_lack_value(n)]

    def inspect(x: jax.Array, style: Style) -> tuple[list, list, tuple]:
        values, point = objective.values(x, style)
        defined = [has_value(node, values) for node in suspects]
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
        from conjsearch.witness.confirmation import is_outside

        # Floats also give no value where they overflow, and that is no fault of the claim.
        if not all(is_outside(program, point) for point in tried):
            text = f"floats found no point where `{program.claim.source}` has a finite value"
            return Diagnosis(text + place, undefined=False)
    if faults.total() == _SAMPLES or (faults and status is Status.FAILED):
        [(node, _)] = faults.most_common(1)
        text = f"`{node.source}` has no value at any point tried{place}: {cause(node)}"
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
