"""How assumed inequalities steer a descent. Equations are followed instead, by `Variety`."""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from conjsearch.floats.gathering import gathered
from conjsearch.floats.lowering import Values
from conjsearch.floats.sides import TIE, Equalities, Sides, has_lone_term, measure
from conjsearch.search.branches import Branches
from conjsearch.search.restoration import MET
from proofs_check.graph import Comparison, Condition, Junction, Relation

# The penalty's slope beyond its margin, which must exceed the claim's pull.
_SLOPE = 10.0
# Equations can force a tie, and a double root among them leaves it this blurred.
_BLUR = 1e-7


class Scales(NamedTuple):
    """Weighs assumptions at one point of one start."""

    values: Values
    margin: Array
    branches: Branches
    equalities: Equalities

    def weigh(self, assumptions: Sequence[Condition]) -> tuple[Array, Array]:
        """A penalty that begins `margin` inside each assumption, and whether all are met."""
        penalty, met = jnp.zeros(()), jnp.ones((), bool)
        for each in gathered(assumptions):
            if isinstance(each, Junction):
                more, truth = self.weigh(each.parts) if each.needs_all else self._either(each)
                penalty, met = penalty + more, met & truth
            elif each.relation is Relation.EQUAL:
                met &= self.equalities[each]
            else:
                slack = measure(each, self.values)
                least = self._least(each) * slack.magnitude
                met &= jnp.all(slack.gap > least if each.strict else slack.gap >= least)
                penalty += self._penalty(each, slack)
        return penalty, met

    def _penalty(self, comparison: Comparison, slack: Sides) -> Array:
        intrusion = jnp.maximum(self.margin - slack.gap / slack.norms, 0)
        near = _SLOPE * jnp.sum(jnp.hypot(intrusion, self.margin) - self.margin)
        # The relative slack stops changing far outside, where the plain one shows the way.
        return near + jnp.sum(jnp.log1p(jnp.minimum(slack.gap, 0) ** 2))

    def _either(self, junction: Junction) -> tuple[Array, Array]:
        weighed = [self.weigh([part]) for part in junction.parts]
        penalties, truths = map(jnp.stack, zip(*weighed, strict=True))
        penalty = jnp.sum(jnp.where(self.branches.pick(junction, len(weighed)), penalties, 0))
        if all(each.relation is not Relation.EQUAL for each in junction.comparisons):
            # Parts that are picked blindly may contradict each other, so half take the nearest.
            penalty = jnp.where(self.branches.pick("nearest", 2)[0], jnp.min(penalties), penalty)
        return penalty, jnp.any(truths)

    def _least(self, comparison: Comparison) -> float:
        """The share of its terms that the slack must reach."""
        is_lone = has_lone_term(comparison)
        if not comparison.strict:
            return 0 if is_lone else -(MET if self.equalities else TIE)
        if self.equalities:
            return MET if is_lone else _BLUR
        return TIE if comparison.relation is Relation.UNEQUAL and not is_lone else 0
