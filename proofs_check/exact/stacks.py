"""Any primitive, applied to each member of some stacks."""

from collections.abc import Callable
from typing import Any

import numpy as np

from proofs_check.exact.values import Value, join, settle
from proofs_check.exact.work import Work
from proofs_check.ops import Op

_STEPS_PER_MEMBER = 20  # as for a node


def each(
    computation: Callable, work: Work, op: Op, attrs: tuple, varying: tuple[bool, ...], *args: Any
) -> Value:
    results = []
    for index in range(args[varying.index(True)].shape[0]):
        work.spend(_STEPS_PER_MEMBER)
        pairs = zip(args, varying, strict=True)
        members = [_member(arg, index) if is_stack else arg for arg, is_stack in pairs]
        results.append(settle(work, computation(op)(work, *attrs, *members)))
    return join(np.stack, tuple(results))


def _member(stack: Value, index: int) -> Value:
    member = stack[index]
    if len(member.shape) >= 2:
        member.facts = stack.facts
    return member
