"""`k * w` and `v + w`, which repeat and join lists, where arithmetic may be meant."""

import ast
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from conjsearch.advice.places import Place
from conjsearch.advice.samples import Sampler
from proofs_check.errors import BadInput
from proofs_check.graph import Node, Program, Region, sides
from proofs_check.language import Cell, Space
from proofs_check.language.builder import Value, rational
from proofs_check.language.description import notes
from proofs_check.language.reader import JOINED, Reader


class _Use(NamedTuple):
    """One evaluation of a list plus a list, or of a list times a number."""

    place: Place
    items: tuple[Value, ...]
    other: Value  # the second list, or the number
    is_list_first: bool

    @property
    def is_sum(self) -> bool:
        return isinstance(self.other, tuple)

    @property
    def tells_apart(self) -> bool:
        """One copy, one item or a fractional factor fits the shapes in either reading."""
        is_repeated = isinstance(self.other, int) and self.other != 1
        return len(self.items) > 1 if self.is_sum else is_repeated


class _ListReader(Reader):
    """Notes each use of a list, and takes those at the places in `as_arrays` for arithmetic."""

    def __init__(self, space: Space, cell: Cell, as_arrays: Collection[Place] = ()) -> None:
        super().__init__(space.outline.definitions, space.allowance())
        self.uses: list[_Use] = []
        self._as_arrays = as_arrays
        self.region = space.read(cell, self)

    def operate(self, tree: ast.BinOp, a: Value, b: Value) -> Value:
        place, is_list_first = Place(self.expression, tree), isinstance(a, tuple)
        items, other = (a, b) if is_list_first else (b, a)
        if place in self._as_arrays:
            a, b = self.g.node(a), self.g.node(b)
        elif isinstance(items, tuple):
            if isinstance(tree.op, ast.Add) and isinstance(other, tuple):
                self.uses.append(_Use(place, items, other, is_list_first))
            elif isinstance(tree.op, ast.Mult) and (number := rational(other)) is not None:
                self.uses.append(_Use(place, items, number, is_list_first))
        return super().operate(tree, a, b)


def refuse_list_arithmetic(space: Space, cells: Sequence[Cell], sampler: Sampler) -> None:
    """Refuse a use that is no idiom, if the statement also makes sense with arithmetic there."""
    if all(remark != JOINED for _, remark in notes(space, cells)):
        return
    readers = {cell: _ListReader(space, cell) for cell in cells}
    uses: dict[Place, list[_Use]] = defaultdict(list)
    for use in (use for reader in readers.values() for use in reader.uses):
        uses[use.place].append(use)
    doubtful = {place for place in uses if _is_doubtful(place.tree, uses[place])}
    for cell, reader in readers.items():
        telling = dict.fromkeys(use.place for use in reader.uses if use.tells_apart)
        here = [place for place in telling if place in doubtful]
        for places in filter(None, [here, *([place] for place in here[:8] if len(here) > 1)]):
            try:
                other = _ListReader(space, cell, set(places)).region
            except BadInput:
                continue
            products = [place for place in places if not uses[place][0].is_sum]
            if products or _differ(reader.region, other, sampler):
                place = (products or places)[0]
                raise place.error(_message(uses[place][0]), cell)


def _is_doubtful(tree: ast.BinOp, uses: list[_Use]) -> bool:
    """Whether an operator, over all its evaluations, is anything but plainly about lists."""
    if isinstance(tree.op, ast.Add):
        alike = all(len(a) == len(b) and _holds_numbers(a + b) for _, a, b, _ in uses)
        return alike and not (_is_padding(tree.left) or _is_padding(tree.right))
    if not all(isinstance(use.other, int) and use.other >= 0 for use in uses):
        return True
    arrays_first = all(use.is_list_first and not _holds_numbers(use.items) for use in uses)
    return not (_is_padding(tree) or arrays_first)


def _is_padding(tree: ast.expr) -> bool:
    """As in `[0] * k`."""
    match tree:
        case ast.BinOp(left, ast.Mult(), right):
            written = [x.elts for x in (left, right) if isinstance(x, ast.List | ast.Tuple)]
            return any(len(w) == 1 and not isinstance(w[0], ast.Starred) for w in written)
    return False


def _holds_numbers(value: Value) -> bool:
    if isinstance(value, tuple):
        return all(map(_holds_numbers, value))
    return not value.shape if isinstance(value, Node) else rational(value) is not None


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


def _message(use: _Use) -> str:
    place = use.place
    left, right = (
        f"({place.text(x)})" if isinstance(x, ast.BinOp | ast.IfExp) else place.text(x)
        for x in (place.tree.left, place.tree.right)
    )
    a, b = (left, right) if len(left + right) <= 80 else ("a", "b")
    if use.is_sum:
        return (
            "a sum of two lists of one length can be read in two ways. Write "
            f"`array({a}) + array({b})` to add their items, or `[*{a}, *{b}]` to join them."
        )
    w, k = (a, b) if use.is_list_first else (b, a)
    return (
        f"a whole number times a list can be read in two ways. Write `{k} * array({w})` to "
        f"multiply its items, or `[item for _ in range({k}) for item in {w}]` to repeat it."
    )
