"""Recognising expm(± i t H), with H Hermitian and t real, so that `words` can tell its adjoint."""

from collections import Counter
from collections.abc import Hashable

from proofs_check.graph import Node, Op

_MOST_FACTORS = 48


def first_alike(node: Node, seen: dict[Hashable, tuple[Node, bool]]) -> tuple[Node, bool]:
    """The first expm(± i t H) seen with the same t H as this node, and whether its sign differs."""
    factors: Counter[tuple[object, bool]] = Counter()  # of t, and whether each divides
    matrices, units, negated = [], 0, False
    pending = [(node.args[0], False)]
    for x, divides in pending:
        scales = x.op is Op.MULTIPLY and not all(arg.shape for arg in x.args)
        if len(pending) > _MOST_FACTORS:
            return node, False
        if x.op is Op.NEGATIVE or scales or (x.op is Op.DIVIDE and not x.args[1].shape):
            negated ^= x.op is Op.NEGATIVE
            pending += [
                (arg, divides != (x.op is Op.DIVIDE and k == 1)) for k, arg in enumerate(x.args)
            ]
        elif x.op is Op.IMAGINARY_UNIT:
            units, negated = units + 1, negated != divides  # 1 / i is −i
        elif x.shape:
            matrices.append(x)
        elif not x.facts.real:
            return node, False
        elif x.op is Op.CONSTANT and x.value is not None:
            negated ^= x.value < 0
            factors[abs(x.value), divides] += abs(x.value) != 1
        else:
            factors[x, divides] += 1
    if units != 1 or len(matrices) != 1 or not matrices[0].facts.hermitian:
        return node, False
    name = matrices[0], frozenset((+factors).items())
    first, first_negated = seen.setdefault(name, (node, negated))
    return first, negated != first_negated
