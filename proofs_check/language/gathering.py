"""An array written out entry by entry, as a few operations on whole arrays.

The 14,400 products of a Schur power matrix then cost the search and the checker a few nodes.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING

from proofs_check.graph import Node, Op
from proofs_check.language.limits import MAX_ARRAY_ENTRIES

if TYPE_CHECKING:
    from proofs_check.language.builder import Builder

# None of these can be undefined, so the nodes that are replaced need not be evaluated.
_ENTRYWISE = {Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.NEGATIVE, Op.CONJ}
_REDUCTIONS = {Op.SUM, Op.PROD}
_FEWEST_ENTRIES = 2_000
# The first limits of format 1. Whole arrays can take more memory and hide an identity, so a cell
# within these stays as written, and its certificates keep their verdicts.
_PLAIN_NODES, _PLAIN_STEPS = 30_000, 500_000


def is_worth_gathering(stack: Node, nodes: int, steps: int) -> bool:
    """Whether this is a large matrix of scalars that vary, and that one operation gives.

    `nodes` and `steps` are what the cell has taken so far.
    """
    if nodes <= _PLAIN_NODES and steps <= _PLAIN_STEPS:
        return False
    if len(stack.shape) != 2 or prod(stack.shape) < _FEWEST_ENTRIES:
        return False
    if any(row.op is not Op.STACK for row in stack.args):
        return False
    kinds = {(entry.op, entry.value) for row in stack.args for entry in row.args}
    return len(kinds) == 1 and kinds <= {(op, None) for op in (*_ENTRYWISE, *_REDUCTIONS)}


def gather(g: Builder, items: Sequence[Node], depth: int = 8) -> Node:
    """The stack of items of one shape. Alike operations are merged, down to `depth` levels."""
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
    elif op in _ENTRYWISE and all(arg.shape == first.shape for x in items for arg in x.args):
        columns = zip(*(item.args for item in items), strict=True)
        result = g.make(op, tuple(gather(g, column, depth - 1) for column in columns), shape)
    elif op in _REDUCTIONS and len({(item.attrs, item.args[0].shape) for item in items}) == 1:
        parts = gather(g, [item.args[0] for item in items], depth - 1)
        result = g.make(op, (parts,), shape, (tuple(axis + 1 for axis in first.attrs[0]),))
    else:
        return g.stack(items)
    return g.learn(
        result,
        real=all(item.facts.real for item in items),
        nonnegative=all(item.facts.nonnegative for item in items),
    )
