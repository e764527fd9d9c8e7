"""Functions that give integers, as gamma does at integers. Of constants, the cell fixes them."""

import math
from contextlib import suppress
from functools import partial
from typing import cast
from weakref import WeakKeyDictionary

from proofs_check.graph import Node, Op, ancestors
from proofs_check.language.arithmetic import scalar
from proofs_check.language.arrays import matrix
from proofs_check.language.builder import Builder, Value, load, rational
from proofs_check.language.limits import MAX_NUMBER_BITS
from proofs_check.language.messages import Fault
from proofs_check.language.numbers import bits, bounded, is_whole
from proofs_check.ops import ELEMENTARY

_FIXED_LEAVES = {Op.CONSTANT, Op.PI, Op.IMAGINARY_UNIT, Op.EYE, Op.TABLE}
_WORK_PER_STEP = 300
_CLOSE_BITS = 256  # at which algebra is tried, as log(8) / log(2) needs
_is_fixed = WeakKeyDictionary[Node, bool]()


def _of_each_entry(op: Op, g: Builder, x: Value) -> Value:
    if (number := rational(x)) is not None and (op is Op.SIGN or abs(number) != math.inf):
        g.budget.spend(bits(number) // 50)
        return ELEMENTARY[op].in_floats(cast(float, number))  # which is exact on rationals
    return _folded(g, g.apply(op, g.node(x)))


floor, ceil, sign = (partial(_of_each_entry, op) for op in (Op.FLOOR, Op.CEIL, Op.SIGN))


def gamma(g: Builder, x: Value) -> Node:
    x = g.node(x)
    if is_whole(n := x.value) and n <= 0:
        raise Fault("the gamma of 0 or a negative integer is undefined.")
    if is_whole(n) and n * bits(n) <= MAX_NUMBER_BITS:
        return scalar(g, Op.GAMMA, (x,), load("special:factorial")(g, int(n) - 1))
    return g.apply(Op.GAMMA, x)


def rank(g: Builder, A: Value) -> Value:
    return _folded(g, g.apply(Op.MATRIX_RANK, matrix(g, A)))


def _folded(g: Builder, result: Node) -> Value:
    if result.shape:
        return result
    for node in ancestors([result], lambda node: () if node in _is_fixed else node.args):
        # A spectrum must stay in the graph, where any use of its order is found.
        is_known = node.op is not Op.EIGVALS and (bool(node.args) or node.op in _FIXED_LEAVES)
        if node not in _is_fixed:
            _is_fixed[node] = is_known and all(_is_fixed[arg] for arg in node.args)
    return _proved(g, result) if _is_fixed[result] else result


def _proved(g: Builder, result: Node) -> Value:
    from proofs_check.exact import close_look, evaluation, work

    nodes, paid = ancestors([result]), 0
    for effort in work.passes(MAX_NUMBER_BITS, _WORK_PER_STEP * (g.budget.left + 1)):
        evaluate = close_look.CloseLook if effort.bits == _CLOSE_BITS else evaluation.Evaluation
        try:
            with work.precision(effort.bits), suppress(work.Exhausted):
                found = evaluate(effort, nodes, {})
                if not found.unproved and found.values[result].is_exact:
                    return bounded(int(found.values[result].re.item().p))
        except work.Undefined as error:
            raise Fault(f"{error}.") from None
        finally:
            g.budget.spend(effort.steps // _WORK_PER_STEP - paid)
            paid = effort.steps // _WORK_PER_STEP
    raise Fault("cannot tell which integer this is: its argument is at or too close to a step.")
