"""`k * w` and `v + w`, which repeat and join lists, where arithmetic may be meant."""

import ast
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import islice

import numpy as np

from conjsearch.advice.samples import Sampler, sides
from conjsearch.advice.watcher import ListUse, Place, Watcher
from proofs_check.errors import BadInput
from proofs_check.graph import Node, Program, Region
from proofs_check.language import Cell, Space
from proofs_check.language.builder import Value, rational
from proofs_check.language.reader import Reader


def refuse_list_arithmetic(space: Space, watchers: Sequence[Watcher], sampler: Sampler) -> None:
    """Refuse a use that is no idiom, if the statement also makes sense with arithmetic there."""
    uses: dict[Place, list[ListUse]] = defaultdict(list)
    for watcher in watchers:
        for use in watcher.list_uses:
            uses[use.place].append(use)
    doubtful = {place for place, all_uses in uses.items() if _is_doubtful(all_uses)}
    for watcher in watchers:
        cell = watcher.cell
        here = [use.place for use in watcher.list_uses if _tells_apart(use)]
        here = [place for place in dict.fromkeys(here) if place in doubtful]
        for places in [here, *([place] for place in here[:8] if len(here) > 1)]:
            other = _with_arithmetic(space, cell, places) if places else None
            if other is None:
                continue
            products = [place for place in places if not _is_sum(uses[place][0])]
            if products:
                raise products[0].error(_product_message(uses[products[0]][0]), cell)
            if _differ(watcher.region, other, sampler):
                raise places[0].error(_sum_message(places[0]), cell)


def _is_sum(use: ListUse) -> bool:
    return isinstance(use.left, tuple) and isinstance(use.right, tuple)


def _count(use: ListUse) -> int | None:
    """How often a product repeats its list. A number that is not whole multiplies the items."""
    number = rational(use.right if isinstance(use.left, tuple) else use.left)
    return number if isinstance(number, int) else None


def _tells_apart(use: ListUse) -> bool:
    """One copy, or one item, fits the shapes in either reading, and so says nothing of them."""
    return len(use.left) > 1 if _is_sum(use) else _count(use) not in (None, 1)


def _is_doubtful(uses: list[ListUse]) -> bool:
    """Whether an operator, over all its evaluations, is anything but plainly about lists."""
    tree = uses[0].place.tree
    assert isinstance(tree, ast.BinOp)
    if isinstance(tree.op, ast.Add):
        alike = all(len(a) == len(b) and _holds_numbers(a + b) for _, a, b in uses)
        is_idiom = any(map(_is_padding, (tree.left, tree.right)))
        return alike and not is_idiom and any(len(use.left) > 1 for use in uses)
    counts = [_count(use) for use in uses]
    if all(count in (None, 1) for count in counts):
        return False
    if any(count is None or count < 0 for count in counts):
        return True
    arrays_first = all(isinstance(a, tuple) and not _holds_numbers(a) for _, a, _ in uses)
    return not (_is_padding(tree) or arrays_first)


def _is_padding(tree: ast.expr) -> bool:
    """As in `[0] * k`."""
    return (
        isinstance(tree, ast.BinOp)
        and isinstance(tree.op, ast.Mult)
        and any(
            isinstance(side, ast.List | ast.Tuple)
            and len(side.elts) == 1
            and not isinstance(side.elts[0], ast.Starred)
            for side in (tree.left, tree.right)
        )
    )


def _holds_numbers(value: Value) -> bool:
    if isinstance(value, tuple):
        return all(map(_holds_numbers, value))
    return not value.shape if isinstance(value, Node) else rational(value) is not None


class _Arithmetic(Reader):
    trees: Collection[ast.expr]

    def operate(self, tree: ast.BinOp, a: Value, b: Value) -> Value:
        if tree in self.trees:
            a, b = self.g.node(a), self.g.node(b)
        return super().operate(tree, a, b)


def _with_arithmetic(space: Space, cell: Cell, places: list[Place]) -> Region | None:
    reader = _Arithmetic(space.outline.definitions, space.allowance())
    reader.trees = {place.tree for place in places}
    try:
        return space.read(cell, reader).region
    except BadInput:
        return None


def _differ(region: Region, other: Region, sampler: Sampler) -> bool:
    """False only if the two agree at a few points, as they do when the list is just summed."""
    ours, theirs = (
        sides([each.claim, *each.assumptions] if isinstance(each, Program) else each.assumptions)
        for each in (region, other)
    )
    agreed = False
    for sample in islice(sampler.samples(region, ours + theirs), 4):
        x, y = (np.concatenate([*map(sample.floats, each)], None) for each in (ours, theirs))
        if x.shape != y.shape or not np.allclose(x, y, 1e-9, 0, equal_nan=True):
            return True
        agreed |= bool(np.isfinite(x).all())
    return not agreed


def _operands(place: Place) -> tuple[str, str]:
    assert isinstance(place.tree, ast.BinOp)
    left, right = (
        f"({place.text(x)})" if isinstance(x, ast.BinOp | ast.IfExp) else place.text(x)
        for x in (place.tree.left, place.tree.right)
    )
    return (left, right) if len(left + right) <= 80 else ("a", "b")


def _product_message(use: ListUse) -> str:
    k, w = _operands(use.place)[:: -1 if isinstance(use.left, tuple) else 1]
    return (
        "a whole number times a list can be read in two ways. Write "
        f"`{k} * array({w})` to multiply its items, or "
        f"`[item for _ in range({k}) for item in {w}]` to repeat it."
    )


def _sum_message(place: Place) -> str:
    v, w = _operands(place)
    return (
        "a sum of two lists of one length can be read in two ways. Write "
        f"`array({v}) + array({w})` to add their items, or `[*{v}, *{w}]` to join them."
    )
