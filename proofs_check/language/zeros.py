"""An equation in the form that suits Newton's method."""

from dataclasses import replace

from proofs_check.graph import Comparison, Condition, Facts, Junction, Node, Op, Relation, ancestors

# Each of these vanishes exactly where its first argument does.
_KEEP_ZEROS = {Op.ABS, Op.NEGATIVE, Op.CONJ, Op.RESHAPE, Op.BROADCAST, Op.TRANSPOSE}
_KEEP_ZEROS |= {Op.SINGULAR_VALUES}
# And each of these where all its arguments do, if they are never negative.
_TOTALS = {Op.ADD, Op.SUM, Op.MAX}


def tightened(each: Condition) -> Condition:
    """The same, with an equation wherever what is never negative is at most 0."""
    if isinstance(each, Junction):
        return replace(each, parts=tuple(map(tightened, each.parts)))
    is_tight = each.relation is Relation.AT_MOST and each.smaller.facts.nonnegative
    return replace(each, relation=Relation.EQUAL) if is_tight and _is_zero(each.larger) else each


def zeros(equation: Comparison) -> list[Node]:
    """Nodes that all vanish exactly where the sides are equal.

    A square or a norm has no slope at its zeros, and hides how many equations it holds. So
    `frobenius(A - B) == 0` is read as `A == B`.
    """
    sides = equation.larger, equation.smaller
    pending = [side for side in sides if not _is_zero(side)]
    if len(pending) != 1:
        return [Node(Op.SUBTRACT, sides, (), sides[0].shape, Facts(real=True))]
    return [node for node in ancestors(pending, _within) if not _within(node)]


def _within(node: Node) -> list[Node]:
    """Arguments that all vanish exactly where the node does, if it has such."""
    op, args = node.op, list(dict.fromkeys(node.args))
    if op in _KEEP_ZEROS or (op is Op.POWER and (node.args[1].literal or 0) > 0):
        return args[:1]
    if op in _TOTALS and all(each.facts.nonnegative for each in args):
        return args
    if op is Op.STACK and all(map(_within, args)):
        return args
    if op is Op.MULTIPLY or (op is Op.DIVIDE and node.args[1].literal):
        factors = [each for each in args if not each.literal]
        return factors if len(factors) == 1 else []
    if op is Op.MATMUL and len(args) == 1 and not node.shape and args[0].facts.real:
        return args
    return [node.facts.factor] if op is Op.MATMUL and node.facts.factor else []


def _is_zero(node: Node) -> bool:
    if node.op in (Op.BROADCAST, Op.RESHAPE, Op.STACK):
        return all(map(_is_zero, node.args))
    return node.literal == 0
