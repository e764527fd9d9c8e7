"""Simple points of equality. At one, every term of an identity is 0, which shrinks the search."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

from flint import fmpq, fmpq_mpoly, fmpq_poly

from conjsearch.provers.polynomial.graded import GradedRing, leading

_VALUES = 1, 0, -1, 2, 3, 4, -2
_MOST_POINTS = 1500


def simple_zeros(ring: GradedRing, inequalities: Sequence[fmpq_mpoly]) -> list[tuple[fmpq, ...]]:
    """Rational points that meet the equations and the inequalities, the first with equality."""
    count = len(ring.weights)
    # An equation is solved for the first unknown in it, once all later ones have values.
    solved: dict[int, fmpq_mpoly] = {}
    for p, _ in ring.relations:
        solved.setdefault(next(k for k, power in enumerate(leading(p)) if power), p)
    bare = {leading(p).index(1) for p in inequalities if len(p) == p.total_degree() == 1}
    free = [k for k in range(count) if k not in solved]
    for size in range(len(_VALUES), 0, -1):
        choices = [[x for x in _VALUES[:size] if x >= 0 or k not in bare] for k in free]
        if math.prod(map(len, choices)) <= _MOST_POINTS:
            break

    def completed(values: dict[int, fmpq], left: list[int]) -> Iterator[tuple[fmpq, ...]]:
        if not left:
            yield tuple(values[k] for k in range(count))
            return
        k = left[-1]
        rest = solved[k].subs(values)
        line = fmpq_poly()
        for powers, coefficient in rest.terms():
            line[int(powers[k])] = coefficient
        for root, _ in line.roots() if line else ():
            if root >= 0 or k not in bare:
                yield from completed(values | {k: root}, left[:-1])

    zeros = []
    for values in product(*choices):
        for point in completed(dict(zip(free, map(fmpq, values), strict=True)), sorted(solved)):
            if any(point) and inequalities[0](*point) == 0:
                is_inside = all(p(*point) >= 0 for p in inequalities[1:])
                zeros += [point] * (is_inside and all(p(*point) == 0 for p in ring.equations))
    return zeros
