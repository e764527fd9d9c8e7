"""Proving that a statement does not rest on the order in which `eigvals` or `roots` lists values.

Each entry of each node gets a label: an integer that stands for how the entry is computed. Equal
labels have equal values, and opposite labels opposite ones. A swap and a rotation generate every
reordering of a spectrum, so it is enough that neither changes the labels of the comparisons, or
of what may be undefined. An operation that has no rule here is taken to rest on every order.
"""

from collections.abc import Hashable, Iterator, Sequence
from math import prod
from typing import Any

import numpy as np

from proofs_check.graph import Comparison, Condition, Hypothesis, Node, Op, ancestors, sides
from proofs_check.language.builder import Builder
from proofs_check.language.messages import Fault, StatementError, quoted
from proofs_check.language.reader import Reader
from proofs_check.ops import entrywise, reduced

Labels = Any  # an array of integers, with the shape of its node

_MOVES: dict[Op, Any] = {
    Op.RESHAPE: lambda node, x: x.reshape(node.shape),
    Op.BROADCAST: lambda node, x: np.broadcast_to(x, node.shape),
    Op.TRANSPOSE: lambda node, x: x.transpose(node.attrs),
    Op.TAKE: lambda node, x: x.take(node.attrs).reshape(node.shape),
    Op.STACK: lambda node, *xs: np.stack(xs),
    Op.CONCATENATE: lambda node, *xs: np.concatenate(xs, node.attrs[0]),
}
_ODD = {Op.REAL, Op.IMAG, Op.CONJ, Op.MULTIPLY, Op.DIVIDE}  # in each argument
_OF_ENTRIES = {(Hypothesis.REAL,), (Hypothesis.NONNEGATIVE,), (Hypothesis.POSITIVE,)}
_ADVICE = (
    "Its values may go through entrywise functions and comprehensions into `sum`, `prod`, `mean`, "
    "`min`, `max` or `sort`, but cannot be indexed or paired with the entries of another array."
)


def check(reader: Reader, place: str, conditions: Sequence[Condition]) -> None:
    try:
        _check(reader.g, [comparison for each in conditions for comparison in each.comparisons])
    except Fault as fault:
        raise StatementError(place, str(fault), reader.context) from None


def _check(g: Builder, comparisons: list[Comparison]) -> None:
    affected: dict[Node, None] = {}
    for node in ancestors([*sides(comparisons), *g.partial]):
        if _is_spectrum(node) or any(arg in affected for arg in node.args):
            affected[node] = None
    comparisons = [c for c in comparisons if c.smaller in affected or c.larger in affected]
    compared = [(c.smaller, c.larger) for c in comparisons]
    partial = [node for node in g.partial if node in affected]

    def parts(node: Node) -> tuple[Node, ...]:
        is_plain = node.shape and (node.op in _MOVES or _is_entrywise(node))
        return node.args if node in affected or is_plain else ()

    labeller, labels = _Labeller(g), dict[Node, Labels]()
    for node in ancestors([*affected, *sides(comparisons)], parts):
        labels[node] = labeller.of(node, [labels[arg] for arg in parts(node)])

    def meaning(found: dict[Node, Labels]) -> list[set[Hashable]]:
        pairs = [set[Hashable](zip(found[a].flat, found[b].flat, strict=True)) for a, b in compared]
        return [*pairs, {abs(label) for node in partial for label in found[node].flat}]

    original = meaning(labels)
    texts = [*(quoted(c.source) for c in comparisons), "whether the statement has a value"]
    for spectrum in filter(_is_spectrum, affected):
        for reordered in _reorderings(labels[spectrum]):
            g.budget.spend(len(labels) // 8 + sum(map(len, original)) // 8)
            changed = {spectrum: reordered}
            for node in affected:
                if any(arg in changed for arg in node.args):
                    found = labeller.of(node, [changed.get(x, labels[x]) for x in node.args])
                    if not np.array_equal(found, labels[node]):
                        changed[node] = found
            for text, before, after in zip(texts, original, meaning(labels | changed), strict=True):
                if before != after:
                    rule = f"is in no set order, and {text} may rest on one. {_ADVICE}"
                    raise Fault(f"{quoted(spectrum.source)} {rule}")


def _is_spectrum(node: Node) -> bool:
    return node.applied is Op.EIGVALS


def _is_entrywise(node: Node) -> bool:
    is_premise = node.op is Op.REQUIRE and node.attrs in _OF_ENTRIES
    return is_premise or node.op.declaration.shape is entrywise


def _reorderings(spectra: Labels) -> Iterator[Labels]:
    n = spectra.shape[-1]
    for at in np.ndindex(spectra.shape[:-1]) if n > 1 else ():
        for order in {(1, 0, *range(2, n)), (*range(1, n), 0)}:
            reordered = spectra.copy()
            reordered[at] = spectra[at].take(order)
            yield reordered


class _Labeller:
    def __init__(self, g: Builder) -> None:
        self._budget = g.budget
        self._known: dict[Hashable, int] = {}
        self._first: dict[Hashable, tuple[Labels, Labels]] = {}

    def of(self, node: Node, args: list[Labels]) -> Labels:
        """Given no arguments, nothing is assumed of how the entries are related."""
        op = node.op
        self._budget.spend(10 + (prod(node.shape) + sum(x.size for x in args)) // 100)
        if op is Op.EYE:
            return self._named(op, np.eye(node.shape[0], dtype=int)[..., None])
        if args and op in _MOVES:
            return _MOVES[op](node, *args)
        if args and _is_entrywise(node):
            return self._entrywise(node, op, np.stack(np.broadcast_arrays(*args), -1))
        if args and op.declaration.shape is reduced:
            lines = np.moveaxis(args[0], axes := node.attrs[0], range(-len(axes), 0))
            return self._named(op, np.sort(lines.reshape(*node.shape, -1)), node)
        if args and op is Op.MATMUL and args[1].ndim == 1:
            terms = self._entrywise(node, Op.MULTIPLY, np.stack(np.broadcast_arrays(*args), -1))
            return self._named(Op.SUM, np.sort(terms))
        if args and op is Op.SORT:
            (axis,) = node.attrs
            lines = np.expand_dims(self._named(op, np.sort(np.moveaxis(args[0], axis, -1))), axis)
            places = np.indices(node.shape, sparse=True)[axis]
            return self._named("place", np.stack(np.broadcast_arrays(lines, places), -1))
        given = np.concatenate([x.ravel() for x in args] or [np.zeros(1, int)])
        kind = (op, node.attrs, *(x.shape for x in args)) if args else node
        whole = kind, node.shape, _is_spectrum(node) and node, given.tobytes()
        places = np.arange(prod(node.shape)).reshape(*node.shape, 1)
        return self._named(self._known.setdefault(whole, len(self._known) + 1), places, node)

    def _entrywise(self, node: Node, op: Op, operands: Labels) -> Labels:
        """The operands lie along the last axis. Signs are taken out, so |z − w| is |w − z|."""
        signs, sizes = np.sign(operands), np.abs(operands)
        if op is Op.NEGATIVE:
            return -operands[..., 0]
        if op in (Op.ADD, Op.SUBTRACT):
            terms = operands * (1, 1 if op is Op.ADD else -1)
            terms = np.take_along_axis(terms, np.argsort(sizes, kind="stable"), -1)
            sign = np.sign(terms[..., :1])
            return sign[..., 0] * self._named(Op.ADD, sign * terms, node)
        if op in _ODD:
            sizes = np.sort(sizes) if op is Op.MULTIPLY else sizes
            return signs.prod(-1) * self._named(op, sizes, node)
        t = node.args[1].value if op is Op.POWER else None
        if op is Op.ABS or (t is not None and t % 2 == 0):
            operands = np.concatenate([sizes[..., :1], operands[..., 1:]], -1)
        return self._named((op, node.attrs), operands, node)

    def _named(self, kind: Hashable, keys: Labels, node: Node | None = None) -> Labels:
        """A label above 0 for each line along the last axis. A node's first ones are kept."""
        lines = keys.reshape(-1, keys.shape[-1])
        labels, new = np.empty(len(lines), int), np.arange(len(lines))
        if first := self._first.get((node, kind)):
            labels, new = first[1].copy(), np.flatnonzero((lines != first[0]).any(1))
        self._budget.spend(len(new) // 2)
        known = self._known
        labels[new] = [known.setdefault((kind, x.tobytes()), len(known) + 1) for x in lines[new]]
        if node:
            self._first.setdefault((node, kind), (lines, labels))
        return labels.reshape(keys.shape[:-1])
