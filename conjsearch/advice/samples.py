"""Typical points of a statement's domains, and what is provably so at them.

The points are the same in every run. Each entry is a narrow ball, which takes in the rounding of
the floats that built it, so what the checker disproves there is false at a true member.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from flint import arb

from conjsearch.sets.base import set_of
from proofs_check.domains import Domain
from proofs_check.exact import precision
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.values import Value
from proofs_check.exact.work import Exhausted, Imprecise, Undefined, Work
from proofs_check.graph import (
    Comparison,
    Condition,
    Junction,
    Node,
    Op,
    Region,
    Relation,
    ancestors,
)

_BITS = 64
_RADIUS = 2.0**-40
# A cell's first sample may take all the steps that are left. Its others take a share of fewer.
_MOST_STEPS = 1_500_000_000
_USUAL_STEPS = 200_000_000
_CALLS_PER_NODE = 200
# The size of the entries, and a sign for all of them or 0, so that simple assumptions are met.
_STYLES = [(1.0, 0), (1.0, 1), (1.0, 0), (0.2, 1), (0.2, 0), (5.0, 1), (5.0, 0), (1.0, -1)]
_STYLES += [(0.01, 1), (0.01, 0), (100.0, 1), (100.0, 0), *[(1.0, 0), (0.5, 0), (2.0, 0)] * 4]


class Sample(Evaluation):
    """Like an evaluation, but it goes on past nodes that have no value, and proves no identity."""

    def __init__(self, work: Work, nodes: Sequence[Node], point: dict[str, Value]) -> None:
        self.undefined: set[Node] = set()  # though their arguments have values
        super().__init__(work, nodes, point)

    def _visit(self, node: Node) -> None:
        try:
            self.values[node] = self._evaluate(node, [self.values[arg] for arg in node.args])
        except Undefined:
            self.undefined.add(node)
        except Imprecise:
            pass

    def floats(self, node: Node) -> np.ndarray:
        """The real parts of the node's entries, or NaN."""
        value = self.values.get(node)
        return np.full(node.shape, np.nan) if value is None else value.re.astype(float)

    def slack(self, comparison: Comparison) -> np.ndarray:
        """By how much each entry holds. What rounding could explain is 0."""
        smaller, larger = self.floats(comparison.smaller), self.floats(comparison.larger)
        with np.errstate(invalid="ignore"):
            gap = np.ravel(larger - smaller)
            return np.where(np.abs(gap) < 1e-9 * np.abs(np.ravel(larger)), 0.0, gap)

    def meets(self, condition: Condition) -> bool:
        if isinstance(condition, Junction):
            return (all if condition.needs_all else any)(map(self.meets, condition.parts))
        slack = self.slack(condition)
        if condition.relation is Relation.UNEQUAL:
            return bool(np.any(np.abs(slack) > 0))
        if condition.relation is Relation.EQUAL:
            return bool(np.all(slack == 0))
        return bool(np.all(slack > 0 if condition.strict else slack >= 0))


class Sampler:
    """Evaluates at typical points until one allowance of work is spent."""

    def __init__(self, cells: int) -> None:
        self._steps = 0
        self._share = _USUAL_STEPS // cells

    def samples(self, region: Region, roots: Sequence[Node]) -> Iterator[Sample]:
        nodes = ancestors(roots)
        names = [node.attrs[0] for node in nodes if node.op is Op.VARIABLE]
        places = {name: place for place, name in enumerate(region.domains)}
        last_step = self._steps + self._share
        for number, style in enumerate(_STYLES):
            if self._steps > last_step:
                return
            work = Work(_BITS, self._steps, _MOST_STEPS)
            try:
                work.spend(_CALLS_PER_NODE * len(nodes))
                with precision(_BITS):
                    point = {}
                    for name in names:
                        rng = np.random.default_rng([number, places[name]])
                        point[name] = _enclosed(work, region.domains[name], rng, *style)
                    sample = Sample(work, nodes, point)
            except Exhausted:
                return
            finally:
                self._steps = work.steps
            yield sample


def _enclosed(work: Work, domain: Domain, rng: Any, size: float, sign: int) -> Value:
    work.spend(4 * int(np.prod(domain.shape)))
    members = [set_of(domain).typical(rng, size, sign) for _ in range(domain.count or 1)]
    array = np.reshape(members, domain.shape)
    radius = _RADIUS * float(np.abs(array).max())
    floats = Value(array.real, array.imag if domain.complex else None)
    return floats.entrywise(lambda x: arb(x, radius * bool(x)))
