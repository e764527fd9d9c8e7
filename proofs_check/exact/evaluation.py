"""Evaluating every node of an expression graph at one point and one precision."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from flint import fmpq

from proofs_check.exact.scalars import ONE, ZERO, clamp
from proofs_check.exact.table import REARRANGEMENTS, computation
from proofs_check.exact.values import Value, each, settle
from proofs_check.exact.work import Imprecise, Undefined, Work
from proofs_check.graph import Node, Op


class Evaluation:
    """The values of nodes at a point. Raises `Undefined` if one of them provably has none.

    A node that could not be enclosed is missing from `values`, and so is all that depends on it.
    """

    def __init__(self, work: Work, nodes: Iterable[Node], point: Mapping[str, Value]) -> None:
        self.work = work
        self.point = point
        self.values: dict[Node, Any] = {}  # a Value, or a float for an infinite constant
        self.unproved: list[str] = []  # why it is not certain that every node has a value
        self.extend(nodes)

    @cached_property
    def identities(self) -> Any:
        """The `Identities` of these values, which only a doubt or a tie calls for."""
        from proofs_check.exact.identities import Identities

        return Identities(self.work, self.values)

    def extend(self, nodes: Iterable[Node]) -> None:
        # NumPy would warn of the floating-point flags that flint's own estimates leave behind.
        with np.errstate(all="ignore"):
            for node in nodes:
                if all(argument in self.values for argument in node.args):
                    self._visit(node)

    def _visit(self, node: Node) -> None:
        try:
            value = self._evaluate(node, [self.values[argument] for argument in node.args])
            if self.work.doubts:
                self.work.doubts.clear()
                value = self._evaluate(node, list(map(self.identities.sharpened, node.args)))
            self.values[node] = value
        except Undefined as error:
            raise Undefined(f"{_name(node)} has no value: it needs {error}") from None
        except Imprecise as error:
            self.unproved.append(f"{_name(node)} could not be enclosed: {error}")
        if self.work.doubts:
            self.unproved.append(f"{_name(node)} needs {self.work.doubts[0]}, which is unproved")
            self.work.doubts.clear()

    def _evaluate(self, node: Node, arguments: list[Any]) -> Value | float:
        work, size = self.work, prod(node.shape)
        work.spend(size + 20)
        work.store(size + 1)
        if isinstance(node.value, float):
            return node.value
        if node.value is not None:
            return settle(work, Value(fmpq(node.value.numerator, node.value.denominator)))
        needs = zip(node.op.declaration.needs, node.args, strict=False)
        if not all(need is None or argument.facts.show(need) for need, argument in needs):
            raise AssertionError(f"what {node.op} needs is neither derived nor required")
        if node.op is Op.VARIABLE:
            result = settle(work, self.point[node.attrs[0]])
        elif node.op in REARRANGEMENTS:
            result = REARRANGEMENTS[node.op](node, *arguments)
        else:
            given = [argument for argument in arguments if isinstance(argument, Value)]
            entries = size + sum(argument.re.size for argument in given)
            work.spend(2 * entries, sum(argument.height for argument in given))
            result = settle(work, computation(node.op)(work, *node.attrs, *arguments))
        if result.shape != node.shape:
            raise AssertionError(f"{node.op} gave shape {result.shape}, not {node.shape}")
        return _with_facts(node, result)


def _with_facts(node: Node, value: Value) -> Value:
    """Narrow an enclosure by what the rules of the language have derived about its node."""
    facts = value.facts = node.facts
    if facts.real or facts.nonnegative:
        value.im = None
    if facts.nonnegative and not value.is_exact and not (value.re > 0).all():
        value.re = each(clamp, value.re)
    if facts.unit_diagonal and not value.is_exact:
        on_diagonal = np.eye(value.shape[-1], dtype=bool)
        value.re = np.where(on_diagonal, ONE, value.re)
        value.im = None if value.im is None else np.where(on_diagonal, ZERO, value.im)
        value.height = max(value.height, 1)
    return value


def _name(node: Node) -> str:
    return f"`{node.source}`" if node.source else str(node.op)
