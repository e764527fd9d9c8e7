"""Reading a generator or a list comprehension, item by item."""

from typing import Any

from proofs_check.language.builder import Items, Value, load
from proofs_check.language.loops import REDUCTIONS, loop
from proofs_check.language.reader import Reader, Scope

LARGE_SUM_STEPS = 3_000  # after which the items of one of those are read at once


def read(reader: Reader, tree: Any, scope: Scope, given_to: str) -> Value:
    budget, inner, items = reader.g.budget, dict(scope), []
    budget.spend(len(scope) // 16)
    may_batch, start = budget.spare is not None and given_to in REDUCTIONS, budget.left
    for _ in loop(reader, tree.generators, inner):
        items.append(reader.value(tree.elt, inner))
        if len(items) == 1:
            start = budget.left  # listing the members is no cost of an item
        if may_batch and len(items) > 3 and (steps := start - budget.left) > LARGE_SUM_STEPS:
            if whole := load("large_sums:at_once")(reader, given_to, tree, scope, items, steps):
                return whole
            may_batch = False
    return Items(items)
