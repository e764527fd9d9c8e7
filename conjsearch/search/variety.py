"""The points that meet a cell's equations, and how a start gets onto them."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from conjsearch.floats.cancellation import term_sizes
from conjsearch.floats.equations import followed, hypotheses, row_count
from conjsearch.floats.lowering import Values
from conjsearch.floats.structure import reachable
from conjsearch.search.branches import Branches
from conjsearch.search.restoration import Fit, Footing, restore
from conjsearch.search.starts import Style
from proofs_check.graph import Comparison, Node, Program, Region
from proofs_check.language.zeros import zeros

Evaluate = Callable[[list[Node], Array, Style], Values]  # some nodes, at some coordinates


class Variety:
    def __init__(self, region: Region, evaluate: Evaluate) -> None:
        self._region, self._evaluate = region, evaluate
        self.equations = followed(region)
        by_equation = [zeros(equation) for equation in self.equations]
        self._zeros = [(zero, term_sizes(zero)) for some in by_equation for zero in some]
        self._nodes = reachable([node for pair in self._zeros for node in pair])
        counts = [sum(map(row_count, some)) for some in by_equation]
        self._owners = np.repeat(np.eye(len(counts), dtype=bool), counts, axis=1)

    def sought(self, branches: Branches) -> tuple[Array, Array]:
        """For each equation: whether a start must meet it, and whether it tries to."""
        assumed = [
            pair for each in hypotheses(self._region) for pair in branches.pursued(each, True)
        ]
        needed = self._flags(assumed)
        if not isinstance(self._region, Program):
            return needed, needed
        # A claim `a != b` may have no zero to reach, so half the starts only approach one.
        claimed = self._flags(branches.pursued(self._region.claim, False))
        return needed, needed | (claimed & branches.pick("claim", 2)[0])

    def restore(self, x: Array, style: Style[Array], free: Array, sought: Array) -> Footing:
        def restored(x: Array, style: Style[Array], free: Array, sought: Array) -> Footing:
            return restore(partial(self._fit, style), self._owners, x, free, sought)

        # In step with each other, all starts would wait for the one that is furthest away.
        return jax.custom_batching.sequential_vmap(jax.jit(restored))(x, style, free, sought)

    def _flags(self, pairs: list[tuple[Comparison, Array]]) -> Array:
        flags = dict.fromkeys(self.equations, jnp.zeros((), bool))
        for comparison, flag in pairs:
            if comparison in flags:
                flags[comparison] |= flag
        return jnp.stack([*flags.values()])

    def _fit(self, style: Style[Array], x: Array) -> Fit:
        def residual(x: Array) -> tuple[Array, tuple[Array, Array]]:
            values = self._evaluate(self._nodes, x, style)
            parts = [_measure(values, *pair) for pair in self._zeros]
            rows, terms = map(jnp.concatenate, zip(*parts, strict=True))
            defined = jnp.isfinite(jnp.sum(rows))
            for premise in values.premises:
                defined &= premise.met
            return rows, (jnp.where(defined, rows, jnp.nan), terms)

        differentiate = jax.jacrev if self._owners.shape[1] <= 2 * len(x) else jax.jacfwd
        with jax.disable_jit():  # as in `Objective`
            jacobian, (rows, terms) = differentiate(residual, has_aux=True)(x)
        return Fit(x, rows, terms, jacobian)


def _measure(values: Values, zero: Node, sizes: Node) -> tuple[Array, Array]:
    """Its rows, and the size of the terms in each."""
    rows, terms = jnp.ravel(values[zero]), jnp.ravel(values[sizes])
    if zero.facts.real:
        return rows, terms
    return jnp.concatenate([jnp.real(rows), jnp.imag(rows)]), jnp.tile(terms, 2)
