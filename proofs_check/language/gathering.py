"""An array written out entry by entry, as a few operations on whole arrays.

The 14,400 products of a Schur power matrix then cost the search and the checker a few nodes.
"""

from collections.abc import Sequence
from math import prod
from typing import Any

from proofs_check.graph import Node, Op
from proofs_check.language.limits import MAX_ARRAY_ENTRIES
from proofs_check.ops import Trait

_REDUCTIONS = {Op.SUM, Op.PROD}
# None of these can be undefined, so the nodes that are replaced need not be evaluated.
_MERGED = {op for op in Op if op.has(Trait.RING)} | _REDUCTIONS
_FEWEST_ENTRIES = 2_000


def gathered(g: Any, stack: Node) -> Node:
    """A node of the Builder with the stack's value."""
    if not _is_worth_gathering(stack):
        return stack
    whole = gather(g, stack.args)
    g.as_written[whole] = stack
    return whole


def _is_worth_gathering(stack: Node) -> bool:
    """Whether this is a large matrix of scalars that vary, and that one operation gives."""
    if len(stack.shape) != 2 or prod(stack.shape) < _FEWEST_ENTRIES:
        return False
    if any(row.op is not Op.STACK for row in stack.args):
        return False
    kinds = {(entry.op, entry.value) for row in stack.args for entry in row.args}
    return len(kinds) == 1 and kinds <= {(op, None) for op in _MERGED}


def gather(g: Any, items: Sequence[Node], depth: int = 8) -> Node:
    """The Builder's stack of these items, with alike operations merged down to `depth` levels."""
    first = items[0]
    op, shape = first.op, (len(items), *first.shape)
    g.budget.spend(len(items) // 8)
    too_large = op in _REDUCTIONS and len(items) * prod(first.args[0].shape) > MAX_ARRAY_ENTRIES
    is_shared = len(set(items)) == 1  # and so is computed once, not for each item
    if not depth or too_large or is_shared or any(item.op is not op for item in items):
        return g.stack(items)
    if op is Op.TAKE and all(item.args == first.args for item in items):
        result = g.make(op, first.args, shape, tuple(i for item in items for i in item.attrs))
    elif op is Op.STACK:
        parts = gather(g, [part for item in items for part in item.args], depth - 1)
        result = g.make(Op.RESHAPE, (parts,), shape)
    elif op.has(Trait.RING) and all(arg.shape == first.shape for x in items for arg in x.args):
        columns = zip(*(item.args for item in items), strict=True)
        result = g.apply(op, *(gather(g, column, depth - 1) for column in columns))
    elif op in _REDUCTIONS and len({(item.attrs, item.args[0].shape) for item in items}) == 1:
        parts = gather(g, [item.args[0] for item in items], depth - 1)
        result = g.apply(op, parts, attrs=(tuple(axis + 1 for axis in first.attrs[0]),))
    else:
        return g.stack(items)
    return g.learn(
        result,
        real=all(item.facts.real for item in items),
        nonnegative=all(item.facts.nonnegative for item in items),
    )
