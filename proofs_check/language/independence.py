"""Assumptions that some information is 0, as the polynomial equations that they amount to.

I(X; Y | Z) is never negative, so where it is 0 it has no slope to follow, and no enclosure shows
that it is 0. The same points are those where p(x, y, z) p(z) = p(x, z) p(y, z).
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import partial
from itertools import accumulate

from proofs_check.graph import Comparison, Condition, Junction, Node, Op, Relation, ancestors
from proofs_check.language.arithmetic import multiply
from proofs_check.language.blocks import kron
from proofs_check.language.builder import Builder
from proofs_check.language.indexing import index
from proofs_check.language.joint import Axes, Information, System
from proofs_check.language.logic import equation, join
from proofs_check.language.numbers import bits
from proofs_check.language.reductions import total
from proofs_check.language.shapes import reshape

Sum = Mapping[Information, Fraction]  # each with its factor
_ALL_BUT_LAST = slice(-1)


def rewritten(g: Builder, system: System, condition: Condition) -> Condition:
    """A condition that holds at the same points."""
    g.budget.spend(1)
    g.source = condition.source
    parts: list[Condition] = []
    if isinstance(condition, Junction):
        parts = [rewritten(g, system, part) for part in condition.parts]
    elif condition.relation in (Relation.EQUAL, Relation.AT_MOST):
        zeros = _zeros(_as_sum(g, system, condition), condition.relation is Relation.EQUAL)
        # Of quantum states, only independence with no condition is polynomial.
        if not system.domain.is_quantum or not any(a & b or given for a, b, given in zeros):
            parts = [part for each in zeros for part in _equations(g, system, *each)]
    g.source = condition.source
    joined = join(getattr(condition, "needs_all", True), g, parts)
    return condition if isinstance(joined, bool) else joined


def _as_sum(g: Builder, system: System, comparison: Comparison) -> Sum:
    """The smaller side minus the larger, or nothing if that is no sum of informations."""
    known = system.quantities
    factors: dict[Node, Fraction] = defaultdict(Fraction)
    factors[comparison.smaller] += 1
    factors[comparison.larger] -= 1
    found: dict[Information, Fraction] = defaultdict(Fraction)
    for node in reversed(ancestors([*factors], lambda x: () if x in known else [*_linear(x)])):
        g.budget.spend(4 + bits(factors[node]) // 8)
        if node in known:
            found[known[node]] += factors[node]
        elif not (terms := _linear(node)) and node.value != 0:
            return {}
        else:
            for term, factor in terms.items():
                factors[term] += factor * factors[node]
    return {information: factor for information, factor in found.items() if factor}


def _linear(node: Node) -> dict[Node, Fraction]:
    """A scalar as a sum of other nodes, each with its factor, if it is plainly one."""
    terms: Iterable[tuple[Node, Fraction | int]] = ()
    match node.op, node.args:
        case _ if node.shape or node.value is not None:
            pass
        case Op.ADD | Op.SUBTRACT, (a, b):
            terms = [(a, 1), (b, 1 if node.op is Op.ADD else -1)]
        case Op.NEGATIVE, (a,):
            terms = [(a, -1)]
        case (Op.MULTIPLY, (a, Node(value=Fraction() as c)) | (Node(value=Fraction() as c), a)):
            terms = [(a, c)]
        case Op.DIVIDE, (a, Node(value=Fraction() as c)):
            terms = [(a, 1 / c)]
        case Op.SUM, (Node(op=Op.STACK) as stack,):
            terms = [(item, 1) for item in stack.args]
    merged: dict[Node, Fraction] = defaultdict(Fraction)
    for term, factor in terms:
        merged[term] += factor
    return merged


def _entropies(informations: Sum) -> dict[Axes, Fraction]:
    factors: dict[Axes, Fraction] = defaultdict(Fraction)
    for information, weight in informations.items():
        for axes, factor in information.entropies().items():
            factors[axes] += weight * factor
    return {axes: factor for axes, factor in factors.items() if factor}


def _zeros(informations: Sum, either_sign: bool) -> list[Information]:
    """Informations of which this sum is a sum with positive factors, or else none."""
    for sign in (1, -1) if either_sign else (1,):
        signed = {information: sign * factor for information, factor in informations.items()}
        if all(factor > 0 for factor in signed.values()):
            return [*signed]
        # H(X) + H(Y) + H(Z) - H(X, Y, Z), H(X | Z) - H(X | Y, Z), H(X, Y) - H(Y), and so on.
        entropies = _entropies(signed)
        if not (added := [axes for axes, factor in entropies.items() if factor > 0]):
            continue
        given = next((axes for axes in entropies if axes < added[0]), frozenset())
        pairs = zip(accumulate(added, lambda a, b: a | b), added[1:] or added, strict=False)
        guess = [Information(a, b, given) for a, b in pairs]
        if _entropies(dict.fromkeys(guess, entropies[added[0]])) == entropies:
            return guess
    return []


def _equations(g: Builder, system: System, a: Axes, b: Axes, given: Axes) -> Iterator[Condition]:
    """Conditions that all hold exactly where I(a; b | given) is 0."""
    equal = partial(equation, g, relation=Relation.EQUAL)
    if system.domain.is_quantum:
        if a and b:
            both, *each = (system.reduced(g, axes) for axes in ([*a, *b], a, b))
            yield equal(both, kron(g, *each))
        return

    def table(*groups: Axes) -> Node:
        flat = system.reduced(g, [axis for group in groups for axis in sorted(group)])
        return reshape(g, flat, tuple(math.prod(system.sizes(group)) for group in groups))

    def varies(axes: Axes) -> bool:
        return math.prod(system.sizes(axes)) > 1

    if varies(shared := (a & b) - given):
        # It is a function of what is given: beside each value of that, all its values but one are
        # impossible. Floats meet these zeros exactly, as they would not a product's.
        p = table(given, shared, frozenset(range(len(system.domain.sizes))) - given - shared)
        values = range(p.shape[1])
        for row in range(p.shape[0]):
            others = (index(g, p, (row, (*values[:k], *values[k + 1 :]))) for k in values)
            yield Junction(False, tuple(equal(x, g.node(0)) for x in others), g.source)
    given |= shared
    if varies(a - given) and varies(b - given):
        # The equations for a last value follow from the others, and would make the system singular.
        p = table(a - given, b - given, given)
        rows = index(g, total(g, p, axis=1), (_ALL_BUT_LAST, None))
        columns = index(g, total(g, p, axis=0), (_ALL_BUT_LAST,))
        most = index(g, p, (_ALL_BUT_LAST, _ALL_BUT_LAST))
        yield equal(multiply(g, most, total(g, p, axis=(0, 1))), multiply(g, rows, columns))
