"""The equations that a search follows. Needs no JAX."""

import math
from collections.abc import Iterator
from fractions import Fraction

from conjsearch.costs import float_cost
from conjsearch.floats.structure import reachable
from proofs_check.graph import Comparison, Condition, Facts, Node, Op, Program, Region, Relation
from proofs_check.language.numbers import is_whole
from proofs_check.language.zeros import tightened, zeros
from proofs_check.ops import MOVING

_MIXING = {Op.ADD, Op.SUBTRACT, Op.SUM, Op.MATMUL, Op.EIG, Op.DET, Op.PER, Op.INV}
# These have no kink at a least value, and have second derivatives in JAX.
_SMOOTH = _MIXING | {Op.PARAMETER, Op.NEGATIVE, Op.MULTIPLY, Op.DIVIDE, Op.PROD, Op.REQUIRE}
_SMOOTH |= MOVING | {Op.REAL, Op.IMAG, Op.CONJ, Op.EXP, Op.LOG, Op.XLOGX}


def hypotheses(region: Region) -> list[Condition]:
    """The assumptions, with an equation in place of inequalities that leave only equality."""
    weak = {
        (each.smaller, each.larger): each
        for each in region.assumptions
        if isinstance(each, Comparison) and each.relation is Relation.AT_MOST
    }
    merged = list(region.assumptions)
    for (a, b), each in weak.items():
        if a is not b and (b, a) in weak and each in merged:
            source = " and ".join(dict.fromkeys([each.source, weak[b, a].source]))
            merged[merged.index(each)] = Comparison(a, b, Relation.EQUAL, source)
            merged.remove(weak[b, a])
    return list(map(tightened, merged))


def goals(region: Region) -> dict[Comparison, Comparison]:
    """For each comparison that leads a counterexample to one, a pair of sides to make equal."""
    assumed = [c for each in hypotheses(region) for c in each.comparisons]
    claimed = region.claim.comparisons if isinstance(region, Program) else ()
    equations = [c for c in assumed if c.relation is Relation.EQUAL]
    found = {c: c for c in equations + [c for c in claimed if c.relation is Relation.UNEQUAL]}
    for comparisons, truth in ((assumed, True), (claimed, False)):
        for each in (c for c in comparisons if c not in found):
            found.update((each, drop) for drop in _rank_drops(region, each, truth))
    return found


def followed(region: Region) -> list[Comparison]:
    """The comparisons whose sides a counterexample may need to be equal."""
    return list(goals(region).values())


def _rank_drops(region: Region, comparison: Comparison, truth: bool) -> Iterator[Comparison]:
    """No descent lowers a rank. So where a low one gives this truth, its excess is made 0."""
    a, b, relation = comparison.smaller, comparison.larger, comparison.relation
    if relation is Relation.EQUAL and not truth:
        orders = [(a, b), (b, a)]
    else:
        orders = [(a, b) if truth else (b, a)] * (relation in (Relation.AT_MOST, Relation.BELOW))
    for rank, bound in orders:
        rank, bound = (x.args[0] if x.op is Op.RESHAPE else x for x in (rank, bound))
        if rank.op is not Op.MATRIX_RANK or _variables(bound):
            continue
        domains = (region.domains.get(name) for name in _variables(rank))
        if any(domain and not domain.is_discrete for domain in domains):
            most = _real(Op.FLOOR, bound)
            if (relation is Relation.BELOW) == truth:  # the rank must be below the bound
                most = _real(Op.SUBTRACT, _real(Op.CEIL, bound), _constant(1))
            half = _real(Op.DIVIDE, _real(Op.SUBTRACT, rank, most), _constant(2))
            yield Comparison(_real(Op.ADD, half, _real(Op.ABS, half)), NOUGHT, Relation.EQUAL, "")


def _variables(root: Node) -> list[str]:
    return [node.attrs[0] for node in reachable([root]) if node.op is Op.VARIABLE]


def _real(op: Op, *args: Node) -> Node:
    return Node(op, args, (), (), Facts(real=True))


def _constant(value: int) -> Node:
    return Node(Op.CONSTANT, (), (), (), Facts(True, True), Fraction(value))


NOUGHT = _constant(0)


def is_flat(zero: Node) -> bool:
    """Whether it is a smooth number that is never negative, and so has no slope where it is 0.

    A mere product of entries does not count, since its zeros are cheaper to reach by slopes alone.
    """
    nodes = reachable([zero]) if zero.facts.nonnegative and not zero.shape else []
    return any(node.op in _MIXING for node in nodes) and all(map(_is_smooth, nodes))


def row_count(zero: Node) -> int:
    """The real equations that it stands for."""
    return math.prod(zero.shape) * (1 if zero.facts.real else 2)


def following_cost(region: Region, coordinates: int, chart_seconds: float) -> float:
    """Estimated seconds to bring one trial back onto the equations, in ten steps."""
    if not (nodes := [zero for equation in followed(region) for zero in zeros(equation)]):
        return 0
    rows = sum(row_count(zero) + is_flat(zero) * coordinates for zero in nodes)
    each = (chart_seconds + float_cost(reachable(nodes))) / 2 + 2e-11 * rows * coordinates
    return 10 * (1e-6 + min(rows, coordinates) * each)


def _is_smooth(node: Node) -> bool:
    is_polynomial = node.op is Op.POWER and is_whole(node.args[1].literal)
    return node.op in _SMOOTH or is_polynomial or not node.args
