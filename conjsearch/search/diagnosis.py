"""Why no start in a cell had a value, or met the assumptions."""

from collections import Counter
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from conjsearch.chunks import Floats
from conjsearch.devices import Device
from conjsearch.floats.equations import goals, hypotheses
from conjsearch.floats.sides import Equalities, holds
from conjsearch.floats.structure import live_nodes, reachable
from conjsearch.floats.undefined import can_lack_value, cause, has_value
from conjsearch.outcomes import Diagnosis, Status
from conjsearch.search.assumptions import Scales
from conjsearch.search.branches import Branches
from conjsearch.search.draws import start_keys
from conjsearch.search.groups import Search
from conjsearch.search.objective import Objective
from conjsearch.search.restoration import FROM_AFAR
from conjsearch.search.runtime import on_device
from conjsearch.search.starts import Lots, Style
from conjsearch.search.strategies import sample_starts
from conjsearch.search.variety import Variety
from proofs_check.graph import sides
from proofs_check.language import Cell

_SAMPLES = 64
_SECOND_OPINIONS = 3
_SAMPLES_PER_EQUATION = 6


def explain(
    search: Search, cell: Cell, status: Status, lacks_value: Callable[[Floats], bool] | None
) -> Diagnosis:
    """Evaluate every subexpression at some random points, and name the first at fault.

    `lacks_value`, if given, has a second opinion on a point at which floats gave no value.
    """
    objective = Objective(search.problem, search.settings, cell)
    region, subject = objective.region, search.problem.subject(cell)
    suspects = live_nodes(region)
    if status is Status.INFEASIBLE:
        suspects = reachable(sides(region.assumptions))
    suspects = [n for n in suspects if can_lack_value(n)]

    assumed = hypotheses(region)
    can_move = not all(domain.is_discrete for domain in region.domains.values())

    def inspect(x: jax.Array, style: Style, rep: jax.Array) -> tuple[list, list, tuple]:
        x, equalities = _on_one_equation(objective.variety if can_move else None, x, style, rep)
        values, point = objective.values(x, style)
        equalities = equalities or {each: holds(each, values) for each in goals(region)}
        scales = Scales(values, style.margin, Branches(style.branch), equalities)
        defined = [has_value(node, values) for node in suspects]
        return defined, [scales.weigh([each])[1] for each in assumed], point

    reps, scales = np.arange(_SAMPLES), np.ones(_SAMPLES)
    parameters = np.tile(np.array(list(cell.numbers.values()), float), (_SAMPLES, 1))
    starts = sample_starts(objective.layout, Lots(start_keys(0, reps), reps, scales, parameters))
    style = starts.style._replace(warp=np.ones(_SAMPLES))  # graded entries reach further
    with on_device(Device.CPU):
        defined, truths, points = jax.device_get(jax.jit(jax.vmap(inspect))(starts.x, style, reps))
    place = f" (at {cell.label})" if cell.parameters else ""

    by_sample = np.array(defined, bool).reshape(len(suspects), _SAMPLES).T
    faults = Counter(suspects[np.argmin(sample)] for sample in by_sample if not sample.all())
    if status is Status.FAILED:
        feasible = np.all(np.reshape(truths, (-1, _SAMPLES)), axis=0)
        likeliest = np.lexsort((~by_sample.all(axis=1), ~feasible))[:_SECOND_OPINIONS]
        tried = [objective.name_variables(tuple(part[i] for part in points)) for i in likeliest]
        # Floats also give no value where they overflow, and that is no fault of the claim.
        if lacks_value and not all(map(lacks_value, tried)):
            text = f"floats found no point where {subject} has a finite value"
            return Diagnosis(text + place, undefined=False)
    if faults.total() == _SAMPLES or (faults and status is Status.FAILED):
        [(node, _)] = faults.most_common(1)
        text = f"`{node.source}` has no value at any point tried{place}: {cause(node)}"
        return Diagnosis(text, undefined=True)
    if status is Status.FAILED:
        return Diagnosis(f"{subject} has no finite value at any point tried{place}", undefined=True)
    # What no random point meets is the likeliest cause, though a descent may meet each alone.
    unmet = [a for a, truth in zip(assumed, truths, strict=True) if not truth.any()]
    listed = " and ".join(dict.fromkeys(f"`{a.source}`" for a in unmet or assumed))
    others = " with the other assumptions" if 0 < len(unmet) < len(truths) else ""
    return Diagnosis(f"no point tried meets {listed}{others}{place}", undefined=False)


def _on_one_equation(
    variety: Variety | None, x: jax.Array, style: Style, rep: jax.Array
) -> tuple[jax.Array, Equalities]:
    """No random point meets an equation, so the first samples are each moved onto one, in turn."""
    if variety is None:
        return x, {}
    count = len(variety.equations)
    sought = (np.arange(count) == rep % count) & (rep < _SAMPLES_PER_EQUATION * count)
    footing = variety.restore(style, x, jnp.ones(len(x), bool), sought, jnp.asarray(FROM_AFAR))
    return footing.x, dict(zip(variety.equations, footing.met, strict=True))
