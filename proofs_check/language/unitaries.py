"""Recognising the exponent of expm(± i t H), so that `words` can tell its adjoint."""

from collections import Counter
from collections.abc import Hashable

from proofs_check.graph import Node, Op

_MOST_FACTORS = 48


def imaginary_multiple(node: Node) -> tuple[Hashable, bool] | None:
    """If the node is ± i t H, with H Hermitian and t real: a name for t H, and whether it is −."""
    factors: Counter[tuple[object, bool]] = Counter()  # of t, and whether each divides
    matrices, units, negated = [], 0, False
    pending = [(node, False)]
    for x, divides in pending:
        scales = x.op is Op.MULTIPLY and not all(arg.shape for arg in x.args)
        if len(pending) > _MOST_FACTORS:
            return None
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
            return None
        elif x.op is Op.CONSTANT and x.value is not None:
            negated ^= x.value < 0
            factors[abs(x.value), divides] += abs(x.value) != 1
        else:
            factors[x, divides] += 1
    if units != 1 or len(matrices) != 1 or not matrices[0].facts.hermitian:
        return None
    return (matrices[0], frozenset((+factors).items())), negated
