"""A rational polynomial of integer or signed entries, at all of their combinations at once.

It is multiplied out first, so it takes a few operations a point however it was written. It has a
value at every point, or else at none.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import count
from math import prod
from operator import mul
from typing import Any

import numpy as np
from flint import fmpq

from proofs_check.exact.identities import ARITHMETIC
from proofs_check.exact.polynomials import Monomial, Polynomial
from proofs_check.exact.scalars import ONE, ZERO
from proofs_check.exact.values import Value, common_height, filled, reciprocal
from proofs_check.exact.work import Work
from proofs_check.graph import Node, Op
from proofs_check.optima import Optimum

_WORDS_PER_POINT = 200  # of polynomials handled, beyond which it is no quicker than the plain way
_MOST_DEGREE = 32


def tabulate(work: Work, of: Optimum, given: Mapping[Node, Any]) -> list[fmpq] | None:
    """Every value of the optimum's expression, or None if it is no such polynomial."""
    if of.degree > _MOST_DEGREE or not all(value.is_exact for value in given.values()):
        return None
    forms, numbers = {node: x.entrywise(Polynomial.of) for node, x in given.items()}, count()
    for _, domain, node in of.variables:
        blank = Value(filled(domain.shape, ZERO))
        forms[node] = blank.entrywise(lambda _: Polynomial([((next(numbers),), ONE)]))
    allowance = _WORDS_PER_POINT * of.size
    for node in (node for node in of.nodes if node.op is not Op.VARIABLE):
        args = [forms[arg] for arg in node.args]
        if node.op is Op.DIVIDE:
            args[1] = reciprocal(work, given[node.args[1]]).entrywise(Polynomial.of)
        elif node.op is Op.POWER:
            args = args[:1] * int(node.args[1].value or 0)
        allowance -= (words := _words(node, args))
        if allowance < 0:
            return None
        work.spend(words // 4)
        is_product = node.op in (Op.DIVIDE, Op.POWER)
        form = reduce(mul, args) if is_product else ARITHMETIC[node.op](node, *args)
        forms[node] = form.entrywise(Polynomial.of)
    terms = forms[of.body].re.item().terms
    height = common_height(work, [c for _, c in terms], work.max_height)
    if height > work.max_height:
        return None
    return _table(work, terms, of.axes, height).ravel().tolist()


def _words(node: Node, args: list[Value]) -> int:
    lengths = [max(x.length for x in arg.numbers()) for arg in args]
    multiplies = node.op in (Op.MULTIPLY, Op.DIVIDE, Op.POWER, Op.MATMUL)
    summands = {Op.MATMUL: args[0].shape[-1:], Op.SUM: [args[0].re.size // prod(node.shape)]}
    # A running sum is copied for each summand.
    copies = prod(summands.get(node.op, ())) ** 2
    return prod(node.shape) * copies * (prod(lengths) if multiplies else 2 * max(lengths))


def _table(
    work: Work, terms: Sequence[tuple[Monomial, fmpq]], axes: list[range], height: int
) -> np.ndarray:
    """With an axis for each unknown, of length 1 if the terms do not hold it."""
    if not axes:
        return filled((), sum((c for _, c in terms), ZERO))
    last, by_degree = len(axes) - 1, defaultdict(list)
    for monomial, c in terms:
        by_degree[monomial.count(last)].append((tuple(i for i in monomial if i != last), c))
    table = _table(work, by_degree.pop(0, []), axes[:-1], height)[..., None]
    for degree, rest in by_degree.items():
        factor = _table(work, rest, axes[:-1], height)[..., None]
        size = prod(np.broadcast_shapes(table.shape, factor.shape, (len(axes[-1]),)))
        work.spend(2 * size + 20, height + 50 * degree)
        table = table + factor * np.array([x**degree for x in axes[-1]], object)
    work.spend(len(terms) + 20)
    return table
