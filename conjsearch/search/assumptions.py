"""How `assume` steers a descent."""

from collections.abc import Sequence

import jax.numpy as jnp
from jax import Array

from conjsearch.floats.lowering import Values
from conjsearch.floats.sides import TIE, has_lone_term, measure
from conjsearch.floats.structure import equations
from proofs_check.graph import Condition, Junction, Relation

# The penalty's slope beyond its margin, which must exceed the claim's pull.
_SLOPE = 10.0


def weigh(assumptions: Sequence[Condition], values: Values, margin: Array) -> tuple[Array, Array]:
    """A penalty that begins `margin` inside each assumption, and whether all are met.

    An equation has no inside and floats never meet it, so coming within the margin counts, and
    rounding to an exact point must do the rest.
    """
    halves = equations(assumptions)
    penalty, met = jnp.zeros(()), jnp.ones((), bool)
    for assumption in assumptions:
        if isinstance(assumption, Junction):
            parts = [weigh([part], values, margin) for part in assumption.parts]
            penalties, truths = map(jnp.array, zip(*parts, strict=True))
            penalty += jnp.sum(penalties) if assumption.needs_all else jnp.min(penalties)
            met &= jnp.all(truths) if assumption.needs_all else jnp.any(truths)
            continue
        slack = measure(assumption, values)
        relative = slack.gap / slack.norms
        if assumption in halves or assumption.relation is Relation.EQUAL:
            intrusion = jnp.maximum(-relative, 0)
            met &= jnp.all(intrusion <= margin)
        else:
            intrusion = jnp.maximum(margin - relative, 0)
            rounding = 0 if has_lone_term(assumption) else TIE * slack.magnitude
            met &= jnp.all(slack.gap > 0 if assumption.strict else slack.gap >= -rounding)
        penalty += _SLOPE * jnp.sum(jnp.hypot(intrusion, margin) - margin)
        # The relative slack stops changing far outside, where the plain one still shows the way.
        penalty += jnp.sum(jnp.log1p(jnp.minimum(slack.gap, 0) ** 2))
    return penalty, met
