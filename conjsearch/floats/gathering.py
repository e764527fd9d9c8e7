"""Many comparisons from one `all(...)` or `any(...)`, as the one that a user might have typed.

Each comparison compiles to code of its own, so the 435 distances of 30 points would take minutes.
The nodes made here are in no program: `Values` computes them when it is asked for them.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from proofs_check.graph import Comparison, Condition, Facts, Junction, Node, Op, Relation

_FEWEST = 6
_REAL = Facts(real=True)
_MOST_NESTED = 8


def gathered(conditions: Sequence[Condition]) -> list[Condition]:
    """Conditions that all hold just when these do."""
    alike: dict[Hashable, list[Condition]] = defaultdict(list)
    for place, each in enumerate(conditions):
        is_bound = isinstance(each, Comparison) and _is_bound(each)
        alike[_kind(each.comparisons[0]) if is_bound else place].append(each)
    return [x for some in alike.values() for x in ([_all(some)] if len(some) >= _FEWEST else some)]


def as_extreme(either: Junction) -> Comparison | None:
    """`any(x[i] <= c ...)` as `min(x) <= c`, whose kink can be rounded. None for other forms."""
    parts = [x for x in either.parts if isinstance(x, Comparison) and _is_bound(x)]
    if len(parts) < max(len(either.parts), _FEWEST) or len({*map(_kind, parts)}) > 1:
        return None
    whole = _all(parts)
    if len(whole.larger.shape) > 1:
        return None
    if len({each.larger for each in parts}) == 1:
        return replace(parts[0], smaller=Node(Op.MIN, (whole.smaller,), ((0,),), (), _REAL))
    if len({each.smaller for each in parts}) == 1:
        return replace(parts[0], larger=Node(Op.MAX, (whole.larger,), ((0,),), (), _REAL))
    return None


def _is_bound(comparison: Comparison) -> bool:
    return comparison.relation in (Relation.AT_MOST, Relation.BELOW)


def _kind(comparison: Comparison) -> Hashable:
    return comparison.source, comparison.relation, comparison.larger.shape


def _all(conditions: Sequence[Condition]) -> Comparison:
    parts = [each.comparisons[0] for each in conditions]
    smaller, larger = zip(*((each.smaller, each.larger) for each in parts), strict=True)
    return replace(parts[0], smaller=_stacked(smaller), larger=_stacked(larger))


def _stacked(nodes: Sequence[Node], depth: int = _MOST_NESTED) -> Node:
    """Sums stay sums, since their terms set the scale of a gap."""
    first, shape = nodes[0], (len(nodes), *nodes[0].shape)
    if all(node is first for node in nodes):
        return Node(Op.BROADCAST, (first,), (), shape, _REAL)
    is_sum = depth and first.op in (Op.ADD, Op.SUBTRACT, Op.NEGATIVE)
    if is_sum and all(_is_like(node, first) for node in nodes):
        columns = zip(*(node.args for node in nodes), strict=True)
        return Node(first.op, tuple(_stacked(x, depth - 1) for x in columns), (), shape, _REAL)
    return Node(Op.STACK, tuple(nodes), (), shape, _REAL)


def _is_like(node: Node, other: Node) -> bool:
    return node.op is other.op and all(a.shape == other.shape and a.facts.real for a in node.args)
