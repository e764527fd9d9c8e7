"""Candidates of a claim whose optima were computed in floats, so that they may only seem to fail.

A hunt is drawn to wherever its quick inner descents go wrong, so a candidate gets a far longer one.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import jax
import numpy as np
from flint import arb

from conjsearch.costs import THOROUGH_EFFORT
from conjsearch.devices import Device
from conjsearch.floats.structure import live_nodes, searched_optima, structure
from conjsearch.search.compiler import Build, CompiledFunction
from conjsearch.search.inner_points import locate
from conjsearch.search.runtime import on_device
from conjsearch.sets.base import sets_of
from conjsearch.sets.rationals import approximate, to_floats
from conjsearch.sets.snapping import faithful_plans, snap_point
from conjsearch.witness.costs import QUICK_BITS
from proofs_check.exact import Point, precision
from proofs_check.exact.decision import judge
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.scalars import between
from proofs_check.exact.values import Value
from proofs_check.exact.work import Exhausted, Undefined, Work
from proofs_check.graph import Condition, Node, Op, Program, Relation, ancestors, sides

_INFINITE = arb(2) ** 10_000  # beside any float
_compiled = WeakKeyDictionary[Node, CompiledFunction]()  # by a program's first optimum


class InnerSearch:
    def __init__(self, program: Program) -> None:
        self._program, self._nodes = program, live_nodes(program)
        self._optima = searched_optima(self._nodes)
        named = (node for node in self._nodes if node.op is Op.PARAMETER)
        self._parameters = {node.attrs[0]: np.float64(approximate(node)) for node in named}
        self._inner = {name: x for node in self._optima for name, x, _ in node.attrs[0].variables}
        self._doubts: dict[Node, float] = {}

    def improved(self, point: Point) -> Point:
        """With the best inner points that can be found for its other variables."""
        floats = {
            name: np.array(to_floats(point[name]), complex if domain.complex else float)
            for name, domain in self._program.domains.items()
        }
        with on_device(Device.CPU):
            if (key := self._optima[0]) not in _compiled:
                _compiled[key] = CompiledFunction(
                    Build(("inner points", structure(self._program))),
                    partial(locate, self._nodes, effort=THOROUGH_EFFORT),
                    lambda: (floats, self._parameters),
                )
            found, doubts = jax.device_get(_compiled[key](floats, self._parameters))
        self._doubts = dict(zip(self._optima, map(float, doubts), strict=True))
        plans = faithful_plans(sets_of(self._inner), {name: found[name] for name in self._inner})
        return {**point, **(snap_point(plans) or {})}

    def explains(self, point: Point) -> bool:
        """Whether the point last improved may well be no violation, given how far its optima
        could be from their estimates."""
        values = {name: Value.of(exact) for name, exact in point.items()}
        claim, nodes = self._program.claim, self._program.nodes
        # No estimate meets an equation, with or without room for doubt.
        assumptions = [*filter(self._is_an_estimated_inequality, self._program.assumptions)]
        try:
            with precision(QUICK_BITS):
                plain = Evaluation(Work(QUICK_BITS), nodes, values)
                if any(judge(plain, each)[0] is False for each in assumptions):
                    return True
                truth, entries = judge(plain, claim)
                if truth is not False or all(entry.difference == 0 for entry in entries):
                    return False  # only a strict claim fails at a tie, and seldom by accident
                wide = _Doubting(self._doubts, nodes, values)
                return any(judge(wide, x)[0] != judge(plain, x)[0] for x in (claim, *assumptions))
        except (Undefined, Exhausted):
            return False

    def _is_an_estimated_inequality(self, condition: Condition) -> bool:
        is_equation = any(each.relation is Relation.EQUAL for each in condition.comparisons)
        return not (is_equation or self._doubts.keys().isdisjoint(ancestors(sides([condition]))))


class _Doubting(Evaluation):
    """Takes each optimum to lie anywhere from its estimate to as far beyond as it is doubted."""

    def __init__(self, doubts: Mapping[Node, float], *rest: Any) -> None:
        self._doubts = doubts
        super().__init__(Work(QUICK_BITS), *rest)

    def _evaluate(self, node: Node, arguments: list[Any]) -> Value | float:
        if node not in self._doubts:
            return super()._evaluate(node, arguments)
        estimate, doubt = arguments[0].re.item(), self._doubts[node]
        reach = node.attrs[0].sense * (arb(doubt) if np.isfinite(doubt) else _INFINITE)
        return Value(between(estimate, estimate + reach))
