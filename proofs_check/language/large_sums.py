"""A sum, product, mean or extremum of many items, as a few operations on arrays.

Its expression is read once for a whole group of items. Where that meets something that differs
within the group and is more than a number, such as a condition or a length, the group is split.
"""

import ast
from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from proofs_check.graph import Node, Op, ancestors
from proofs_check.language import varying
from proofs_check.language.arithmetic import broadcast, common_shape, divide
from proofs_check.language.batching import Batch, TooMany
from proofs_check.language.builder import Items, Value
from proofs_check.language.combinatorics import combine
from proofs_check.language.indexing import members
from proofs_check.language.limits import MAX_NODES
from proofs_check.language.loops import REDUCTIONS, assign, loop
from proofs_check.language.messages import Fault, StatementError
from proofs_check.language.reader import Reader, Scope

_ITEMS_PER_GROUP = 8  # on average, below which nothing is gained
_STEPS_PER_NODE = 12

Comprehension = ast.GeneratorExp | ast.ListComp


def at_once(
    reader: Reader, name: str, tree: Comprehension, scope: Scope, first: list[Value], steps: int
) -> Items | None:
    """A lone item that is the whole result, or None if the items are to be written out.

    The first few have been, in this many steps. A fault is left for writing out to report.
    """
    g, op = reader.g, REDUCTIONS[name]
    nodes = [item for item in first if isinstance(item, Node)]
    if not any(node.op is Op.VARIABLE for node in ancestors(nodes[-1:])):
        return None  # the cell fixes it, and it may yet serve as a size or in a condition
    budget = g.budget
    g.budget = budget.spare or budget
    try:
        element, loops = _flattened(reader, name, tree, scope)
        rows = _rows(reader, loops, scope)
        if len(rows) < 2 * len(first):
            return None
        parts = [*_parts(reader, op, element, loops, scope, rows)]
        shape = reduce(common_shape, (part.shape for part, _ in parts))
        whole = combine(g, op, [broadcast(g, part, shape) for part, _ in parts])
        steps = steps * len(rows) // len(first) if element is tree.elt else budget.left
        could_unroll = steps < min(budget.left, _STEPS_PER_NODE * MAX_NODES)
        if could_unroll and (_loses_facts(op, nodes, whole) or _is_sum_of_words(op, nodes)):
            return None
        g.is_batched = True
        return Items([divide(g, whole, sum(n for _, n in parts)) if name == "mean" else whole])
    except (Fault, StatementError, TooMany):
        return None
    finally:
        g.budget = budget


def _flattened(
    reader: Reader, name: str, tree: Comprehension, scope: Scope
) -> tuple[ast.expr, list[ast.comprehension]]:
    """The expression and the loops, where a sum of sums is one sum."""
    element, loops, hidden = tree.elt, [*tree.generators], {*reader.names, *reader.definitions}
    while name in ("sum", "prod") and name not in {*scope, *_names(loops), *hidden}:
        match element:
            case ast.Call(ast.Name(called), [ast.GeneratorExp() | ast.ListComp() as inner], []):
                if called == name:
                    element, loops = inner.elt, loops + inner.generators
                    continue
        break
    return element, loops


def _names(loops: Sequence[ast.comprehension]) -> list[str]:
    targets = (node for loop in loops for node in ast.walk(loop.target))
    return [*dict.fromkeys(node.id for node in targets if isinstance(node, ast.Name))]


def _rows(reader: Reader, loops: list[ast.comprehension], scope: Scope) -> list[tuple[Value, ...]]:
    """For each item, the outer loops' variables and a member of the last, before its conditions."""
    *outer, last = loops
    rows, inner, names = [], dict(scope), _names(outer)
    for _ in loop(reader, outer, inner) if outer else (None,):
        known, items = (
            [inner[name] for name in names],
            members(reader.g, reader.value(last.iter, inner)),
        )
        reader.g.budget.spend(len(items) * (1 + len(names)) // 4)
        rows += [(*known, item) for item in items]
    return rows


def _parts(
    reader: Reader,
    op: Op,
    element: ast.expr,
    loops: list[ast.comprehension],
    scope: Scope,
    rows: list[tuple[Value, ...]],
) -> Iterator[tuple[Node, int]]:
    """The result of each group, and its number of items."""
    g, groups, allowed = reader.g, [rows], len(rows) // _ITEMS_PER_GROUP
    is_empty = True
    while groups:
        group = groups.pop()
        try:
            with Batch(g, len(group)) as batch:
                many = varying.reader_of_many(reader, batch)
                *known, item = many.column(group)
                inner = scope | dict(zip(_names(loops[:-1]), known, strict=True))
                assign(g, loops[-1].target, item, inner)
                if not all(many.condition(test, inner) for test in loops[-1].ifs):
                    continue
                stack = batch.stack(many.node(many.value(element, inner)))
            is_empty = False
            yield g.apply(op, stack, attrs=((0,),)), len(group)
        except (varying.Split, TooMany) as split:
            keys = split.args[0] if split.args else np.arange(len(group)) < len(group) // 2
            by_key: dict[Value, list[tuple[Value, ...]]] = {}
            for key, row in zip(np.asarray(keys).tolist(), group, strict=True):
                by_key.setdefault(key, []).append(row)
            allowed -= len(by_key) - 1
            if allowed < 0 or len(by_key) < 2:
                raise TooMany from None
            groups += by_key.values()
    if is_empty:
        raise TooMany


def _loses_facts(op: Op, first: list[Node], whole: Node) -> bool:
    """Whether more may be known of the items one by one."""
    kept = ("real", "hermitian") if op in (Op.MIN, Op.MAX) else ("real", "hermitian", "psd")
    return any(
        all(getattr(item.facts, fact) for item in first) and not getattr(whole.facts, fact)
        for fact in kept
    )


def _is_sum_of_words(op: Op, first: list[Node]) -> bool:
    """Written out, such a sum shares its factors, and may be seen to be Hermitian."""
    is_square = len(first[0].shape) == 2 and len(set(first[0].shape)) == 1
    is_plain = all(item.facts.hermitian and item.op is not Op.MATMUL for item in first)
    return op is Op.SUM and is_square and not is_plain
