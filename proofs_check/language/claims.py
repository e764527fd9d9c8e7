"""Reading a claim or an assumption: comparisons, joined by `and` and `or`."""

import ast
from collections.abc import Iterable
from itertools import pairwise

from proofs_check.graph import Comparison, Condition, Junction, Node, Op, Relation
from proofs_check.language.arithmetic import broadcast, common_shape, imag, real
from proofs_check.language.arrays import reshape
from proofs_check.language.messages import Cause, Fault
from proofs_check.language.numbers import INFINITY_IS_AN_ORDER
from proofs_check.language.reader import Reader
from proofs_check.language.syntax import Expression

_RELATIONS: dict[type, Relation] = {ast.LtE: Relation.AT_MOST, ast.GtE: Relation.AT_MOST}
_RELATIONS |= {ast.Lt: Relation.BELOW, ast.Gt: Relation.BELOW}
_RELATIONS |= {ast.Eq: Relation.EQUAL, ast.NotEq: Relation.UNEQUAL}


def read_condition(reader: Reader, expression: Expression) -> Condition:
    with reader.within(expression):
        return _condition(reader, expression.tree, expression.text)


def conjuncts(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """What must all hold for these to."""
    nested = (c.parts if isinstance(c, Junction) and c.needs_all else (c,) for c in conditions)
    return tuple(part for parts in nested for part in parts)


def _condition(reader: Reader, tree: ast.expr, source: str) -> Condition:
    while isinstance(tree, ast.IfExp):
        tree = tree.body if reader.condition(tree.test, {}) else tree.orelse
    match tree:
        case ast.BoolOp(op, values):
            parts = [_condition(reader, x, reader.expression.segment(x)) for x in values]
            needs_all = isinstance(op, ast.And)
            return Junction(needs_all, conjuncts(parts) if needs_all else tuple(parts), source)
        case ast.Compare(left, ops, rights) if all(type(op) in _RELATIONS for op in ops):
            pairs = pairwise([left, *rights])
            links = [_link(reader, op, pair, source) for op, pair in zip(ops, pairs, strict=True)]
            return links[0] if len(links) == 1 else Junction(True, tuple(links), source)
    rule = "this must be a comparison, or several joined by `and` and `or`."
    raise reader.blame(tree, rule, Cause.COMPARISON)


def _link(reader: Reader, op: ast.cmpop, trees: Iterable[ast.expr], source: str) -> Comparison:
    g, is_order = reader.g, not isinstance(op, ast.Eq | ast.NotEq)
    pair = [_side(reader, tree, is_order) for tree in trees]
    shape = common_shape(pair[0].shape, pair[1].shape)
    pair = [broadcast(g, side, shape) for side in pair]
    if not all(side.facts.real for side in pair):
        pair = [g.make(Op.STACK, (real(g, x), imag(g, x)), (2, *shape)) for x in pair]
    pair = [reshape(g, side, -1) if len(side.shape) > 1 else side for side in pair]
    smaller, larger = pair[::-1] if isinstance(op, ast.Gt | ast.GtE) else pair
    return Comparison(smaller, larger, _RELATIONS[type(op)], source)


def _side(reader: Reader, tree: ast.expr, is_order: bool) -> Node:
    with reader.within(reader.expression, tree):
        value = reader.value(tree, {})
        reader.g.source = reader.expression.segment(tree)
        node = reader.g.node(value)
        if isinstance(node.value, float):
            raise Fault(INFINITY_IS_AN_ORDER)
        if is_order and len(node.shape) > 1:
            raise Fault("an inequality between matrices can be read in two ways.")
        if is_order and not node.facts.real:
            rule = "this side may be complex, and only real values can be compared."
            raise reader.blame(tree, rule, Cause.COMPLEX_SIDE)
        return node
