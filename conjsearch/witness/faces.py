"""A statement near one point, as a smooth gap on some equations.

Entries that tie for a `max` or a `min` stay tied, an `abs` at 0 stays there, and so does an assumed
inequality that is tight. With that, each kink can be replaced by one of its pieces.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from flint import arb

from conjsearch.floats.equations import NOUGHT, followed, hypotheses
from conjsearch.floats.structure import conditions
from conjsearch.witness.equations import (
    Stuck,
    Values,
    evaluate,
    nearest_equations,
    to_float,
)
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.values import each, lines_of
from proofs_check.graph import (
    Comparison,
    Condition,
    Facts,
    Junction,
    Node,
    Op,
    Program,
    Relation,
    ancestors,
    sides,
)

_ORDERS = Relation.AT_MOST, Relation.BELOW


class Slack(NamedTuple):
    """By how much a condition holds, and the entry that settles that."""

    gap: arb
    comparison: Comparison
    entry: int


class Face:
    """`tolerance` says how near a tie must be, as a share of the numbers' size or else of 1."""

    def __init__(self, program: Program, values: Values, tolerance: float) -> None:
        self.program, self._tolerance = program, tolerance
        self._seen = self._evaluate(values)
        self._smoothed: dict[Node, Node] = {}
        self._varying: set[Node] = set()
        self.ties: list[Node] = []  # each is 0 on the face
        self.tight: list[Node] = []  # each is 0 there too, and is assumed not to be negative

        _, claim, entry = _slack(self._seen, program.claim)
        if claim.relation in _ORDERS and claim.smaller.shape:
            smaller, larger = (_take(side, [entry], ()) for side in (claim.smaller, claim.larger))
            claim = replace(claim, smaller=smaller, larger=larger)
            self._seen.extend([smaller, larger])
        self.claim = claim  # the part, and the entry, that comes nearest to failing
        met = nearest_equations(program, values)[1] if followed(program) else []
        self.equations = [x for x in met if x is not claim]
        for x in (x for whole in hypotheses(program) for x in whole.comparisons):
            if x.relation in _ORDERS:
                low, high = self._floats(x.smaller), self._floats(x.larger)
                if (at := np.flatnonzero(self._is_tiny(high - low, high))).size:
                    self.tight.append(_take(self.difference(x), at))

    def difference(self, comparison: Comparison) -> Node:
        return _minus(self.smooth(comparison.larger), self.smooth(comparison.smaller))

    def smooth(self, root: Node) -> Node:
        """The node as it is on the face. Its kinks add to `ties`."""
        for node in ancestors([root]):
            if node not in self._smoothed:
                self._smoothed[node] = self._piece(node)
        return self._smoothed[root]

    def true_gap(self, values: Values, miss: float, room: float) -> arb:
        """Raises `Stuck` if an assumption misses by more, or a strict one has less room."""
        seen = self._evaluate(values)
        for gap, comparison, _ in (_slack(seen, x) for x in self.program.assumptions):
            if gap < (room if comparison.strict else -miss):
                raise Stuck
        return _slack(seen, self.program.claim).gap

    def _evaluate(self, values: Values) -> Evaluation:
        seen = evaluate(ancestors(sides(conditions(self.program))), values)
        if seen.unproved:
            raise Stuck
        return seen

    def _piece(self, node: Node) -> Node:
        args = tuple(self._smoothed[arg] for arg in node.args)
        if node.op is not Op.VARIABLE and self._varying.isdisjoint(node.args):
            return node
        self._varying.add(node)
        if node.op in (Op.MAX, Op.MIN):
            x = self._floats(node.args[0]) * (1 if node.op is Op.MAX else -1)
            places = lines_of(np.arange(x.size).reshape(x.shape), node.attrs[0])
            top = np.take_along_axis(places, x.flat[places].argmax(-1)[..., None], -1)
            top = np.broadcast_to(top, places.shape)
            tied = self._is_tiny(x.flat[top] - x.flat[places], x.flat[top]) & (top != places)
            if tied.any():
                self.ties.append(_minus(_take(args[0], top[tied]), _take(args[0], places[tied])))
            return replace(_take(args[0], top[..., 0].ravel(), node.shape), facts=node.facts)
        if node.op is Op.ABS and node.args[0].facts.real:
            x = self._floats(node.args[0])
            if (is_zero := self._is_tiny(x, x)).any():
                self.ties.append(_take(args[0], np.flatnonzero(is_zero)))
            signs = tuple(np.where(is_zero, 0, np.sign(x)).astype(int).ravel().tolist())
            table = Node(Op.TABLE, (), signs, node.shape, Facts(real=True))
            return replace(node, op=Op.MULTIPLY, args=(*args, table), attrs=())
        if args == node.args:
            return node
        facts = replace(node.facts, factor=self._smoothed.get(node.facts.factor))  # type: ignore[arg-type]
        return replace(node, args=args, facts=facts)

    def _floats(self, node: Node) -> np.ndarray:
        return each(to_float, self._seen.values[node].re).astype(float)

    def _is_tiny(self, x: np.ndarray, beside: np.ndarray) -> np.ndarray:
        return np.asarray(abs(x) < self._tolerance * max(abs(beside).max(), 1))


def straightened(program: Program) -> Program:
    """With the claim's denominators cleared, and a norm squared. Newton's method is then exact on
    a ratio of quadratic forms, where it would have crawled."""
    claim = program.claim
    if not (isinstance(claim, Comparison) and claim.relation in _ORDERS) or claim.larger.shape:
        return program
    pair = [claim.smaller, claim.larger]
    for k in (0, 1):
        if pair[k].op is Op.DIVIDE and pair[k].args[1].facts.nonnegative:
            pair[k], pair[1 - k] = pair[k].args[0], _times(pair[1 - k], pair[k].args[1])
    smaller, larger = pair
    if larger.op is Op.POWER and larger.args[1].literal == 0.5 and smaller.facts.nonnegative:
        smaller, larger = _times(smaller, smaller), larger.args[0]
    nodes = ancestors([*program.nodes, smaller, larger])
    return replace(program, claim=replace(claim, smaller=smaller, larger=larger), nodes=nodes)


def vanishing(node: Node) -> Comparison:
    return Comparison(NOUGHT, node, Relation.EQUAL, "")


def _slack(seen: Evaluation, condition: Condition) -> Slack:
    if isinstance(condition, Junction):
        parts = (_slack(seen, part) for part in condition.parts)
        return (min if condition.needs_all else max)(parts, key=lambda part: part.gap)
    difference = seen.values[condition.larger] - seen.values[condition.smaller]
    gaps = [arb(x).mid() for x in difference.re.flat]
    if condition.relation not in _ORDERS:
        gaps = [abs(x) if condition.strict else -abs(x) for x in gaps]
    gap = (max if condition.relation is Relation.UNEQUAL else min)(gaps)
    return Slack(gap, condition, gaps.index(gap))


def _take(node: Node, at: Sequence[int] | np.ndarray, shape: tuple | None = None) -> Node:
    facts = Facts(real=True, nonnegative=node.facts.nonnegative)
    return Node(
        Op.TAKE, (node,), tuple(map(int, at)), (len(at),) if shape is None else shape, facts
    )


def _times(a: Node, b: Node) -> Node:
    facts = Facts(real=True, nonnegative=a.facts.nonnegative and b.facts.nonnegative)
    return Node(Op.MULTIPLY, (a, b), (), (), facts)


def _minus(a: Node, b: Node) -> Node:
    return Node(Op.SUBTRACT, (a, b), (), a.shape, Facts(real=True))
