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

from proofs_check.graph import Comparison, Condition, Junction, Node, Op, Relation, ancestors, sides
from proofs_check.language.builder import Builder
from proofs_check.language.messages import Fault, StatementError, quoted
from proofs_check.language.reader import Reader
from proofs_check.ops import Hypothesis, entrywise, reduced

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
# Conjugating all the arguments of these conjugates the value.
_CONJUGATING = {*_MOVES, *_ODD, Op.ADD, Op.SUBTRACT, Op.NEGATIVE, Op.POWER, Op.SUM, Op.PROD} - {
    Op.IMAG
}
_CONJUGATING |= {Op.ABS, Op.EXP, Op.SIN, Op.COS, Op.GAMMA, Op.MATMUL}
_OF_ENTRIES = {(Hypothesis.REAL,), (Hypothesis.NONNEGATIVE,), (Hypothesis.POSITIVE,)}
_ADVICE = (
    "Its values may go through entrywise functions and comprehensions into `sum`, `prod`, `mean`, "
    "`min`, `max` or `sort`, but cannot be indexed or paired with the entries of another array."
)


def check(reader: Reader, place: str, *groups: Sequence[Condition]) -> None:
    """Within a group, such as the assumptions, the conditions may change places."""
    try:
        if rule := _objection(reader.g, groups, reader.g.partial):
            raise Fault(f"{rule} {_ADVICE}")
    except Fault as fault:
        raise StatementError(place, str(fault), reader.context) from None


def with_realness(g: Builder, x: Node) -> Node:
    """Conjugation only reorders a real matrix's eigenvalues, so sum(eigvals(A) ** 3) is real."""
    if x.shape or x.facts.real or not (affected := _affected(g, [x])):
        return x
    for node in affected:
        is_fit = node.op in _CONJUGATING or (_is_spectrum(node) and node.args[0] not in affected)
        if not (is_fit and all(arg in affected or arg.facts.real for arg in node.args)):
            return x
    return g.learn(x, real=not _objection(g, [[Comparison(x, x, Relation.EQUAL, "")]], []))


def _affected(g: Builder, roots: Sequence[Node]) -> dict[Node, None]:
    """The spectra, and all that is made of them, arguments first."""
    affected: dict[Node, None] = {}
    for node in (nodes := ancestors(roots)):
        if _is_spectrum(node) or any(arg in affected for arg in node.args):
            affected[node] = None
    g.budget.spend(len(nodes) // 2)
    return affected


def _objection(g: Builder, groups: Sequence[Sequence[Condition]], partial: list[Node]) -> str:
    """What may rest on an order, if anything does."""
    compared = sides([condition for group in groups for condition in group])
    affected = _affected(g, [*compared, *partial])
    partial = [node for node in partial if node in affected]

    def parts(node: Node) -> tuple[Node, ...]:
        is_plain = node.shape and (node.op in _MOVES or _is_entrywise(node))
        return node.args if node in affected or is_plain else ()

    labeller, labels = _Labeller(g), dict[Node, Labels]()
    for node in ancestors([*affected, *compared], parts):
        labels[node] = labeller.of(node, [labels[arg] for arg in parts(node)])

    def meanings(found: dict[Node, Labels]) -> dict[Hashable, str]:
        """Each with words for it."""
        g.budget.spend(len(found) // 8 + sum(found[x].size for x in (*compared, *partial)) // 8)
        needed = frozenset(abs(label) for node in partial for label in found[node].flat)
        return {
            (place, _meaning(condition, found)): quoted(condition.source)
            for place, group in enumerate(groups)
            for condition in group
        } | {(None, needed): "whether the statement has a value"}

    original = meanings(labels)
    for spectrum in filter(_is_spectrum, affected):
        for reordered in _reorderings(labels[spectrum]):
            changed = {spectrum: reordered}
            for node in affected:
                if any(arg in changed for arg in node.args):
                    found = labeller.of(node, [changed.get(x, labels[x]) for x in node.args])
                    if not np.array_equal(found, labels[node]):
                        changed[node] = found
            kept = meanings(labels | changed)
            if lost := [text for meaning, text in original.items() if meaning not in kept]:
                name = quoted(spectrum.source)
                return f"{name} is in no set order, and {lost[0]} may rest on one."
    return ""


def _meaning(condition: Condition, labels: dict[Node, Labels]) -> Hashable:
    if isinstance(condition, Junction):
        return condition.needs_all, frozenset(_meaning(part, labels) for part in condition.parts)
    pairs = zip(labels[condition.smaller].flat, labels[condition.larger].flat, strict=True)
    return condition.relation, frozenset(pairs)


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
