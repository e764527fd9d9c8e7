"""An expression that was read once, about a stand-in, as arrays over all that it stands for."""

import itertools
from math import prod

import numpy as np

from proofs_check.graph import Hypothesis, Node, Op, ancestors
from proofs_check.language.arithmetic import broadcast
from proofs_check.language.builder import Builder, load
from proofs_check.language.indexing import take
from proofs_check.language.limits import MAX_ARRAY_ENTRIES
from proofs_check.language.shapes import reshape
from proofs_check.ops import Shape, entrywise, reduced

_ALONG_AN_AXIS = (Op.CUMSUM, Op.CUMPROD, Op.SORT, Op.CONCATENATE)
_OF_MATRICES = (Hypothesis.HERMITIAN, Hypothesis.PSD, Hypothesis.UNIT_DIAGONAL)
_SERIALS = itertools.count()


class TooMany(Exception):
    """An array would be too large, so the items need smaller batches."""


class Batch:
    """Some items. A node that is made of a stand-in has a value for each of them.

    Use it in a `with` block, which keeps stand-ins out of the program.
    """

    def __init__(self, g: Builder, count: int) -> None:
        self.g, self.count = g, count
        self._stand_ins: dict[Node, Node] = {}  # by their stacks
        self._stacks: dict[Node, Node] = {}
        self._varies: dict[Node, bool] = {}

    def __enter__(self) -> "Batch":
        self._marks = len(self.g.partial), len(self.g.required)
        return self

    def __exit__(self, error: object, *details: object) -> None:
        """What must be defined for one item must be for all."""
        g, (partial, required) = self.g, self._marks
        try:
            for node in filter(self.varies, g.partial[partial:] if error is None else ()):
                self.stack(node)
        finally:
            g.partial[partial:] = [x for x in g.partial[partial:] if not self.varies(x)]
            for node, text in [key for key in [*g.required][required:] if self.varies(key[0])]:
                del g.required[node, text]
                if (stack := self._stacks.get(node)) and stack.op is Op.REQUIRE:
                    g.required[stack, text] = None

    def stand_in(self, stack: Node) -> Node:
        """Each member of the stack in turn."""
        if stack not in self._stand_ins:
            node = self.g.make(Op.VARIABLE, shape=stack.shape[1:], attrs=(next(_SERIALS),))
            self._stand_ins[stack] = self._with_facts(node, stack)
            self._stacks[node], self._varies[node] = stack, True
            if self.g.kets:
                self.g.kets[node] = load("kets:phase")(self.g, stack)
        return self._stand_ins[stack]

    def vary(self, variable: Node) -> None:
        """Let it stand for each member of a stack, which a point gives under its name."""
        stack = self.g.make(Op.VARIABLE, shape=self.shape(variable.shape), attrs=variable.attrs)
        self._stacks[variable], self._varies[variable] = self._with_facts(stack, variable), True

    def varies(self, root: Node) -> bool:
        for node in ancestors([root], lambda x: () if x in self._varies else x.args):
            self._varies.setdefault(node, any(map(self._varies.get, node.args)))
        return self._varies[root]

    def stack(self, root: Node) -> Node:
        """The node's values, along a new first axis."""
        if not self.varies(root):
            return broadcast(self.g, root, self.shape(root.shape))
        for node in ancestors([root], lambda x: x.args if self._is_pending(x) else ()):
            if self._is_pending(node):
                self.g.source = node.source
                self._stacks[node] = self._with_facts(self._lift(node), node)
        return self._stacks[root]

    def table(self, numbers: np.ndarray) -> Node:
        """Each of these rational numbers, or arrays of them, in turn."""
        self.g.budget.spend(numbers.size // 8)
        shape, entries = self.shape(numbers.shape[1:]), tuple(numbers.ravel().tolist())
        table = self.g.make(Op.TABLE, shape=shape, attrs=entries)
        return self.stand_in(self.g.learn(table, nonnegative=bool((numbers >= 0).all())))

    def shape(self, of_item: Shape) -> Shape:
        if self.count * prod(of_item) > MAX_ARRAY_ENTRIES:
            raise TooMany
        return (self.count, *of_item)

    def _is_pending(self, node: Node) -> bool:
        return self._varies[node] and node not in self._stacks

    def _with_facts(self, node: Node, source: Node) -> Node:
        """A stack and its members have the same facts, but for those of a stack of vectors."""
        known = vars(source.facts) | {"factor": None}
        if min(len(node.shape), len(source.shape)) < 2:
            known = {"real": known["real"], "nonnegative": known["nonnegative"]}
        return self.g.learn(node, **known)

    def _lift(self, node: Node) -> Node:
        g, op, args, attrs = self.g, node.op, node.args, node.attrs
        shape, rule = self.shape(node.shape), op.declaration.shape
        if rule is entrywise or op is Op.BROADCAST or _is_entrywise_premise(node):
            return g.make(op, tuple(self._aligned(x, len(node.shape)) for x in args), shape, attrs)
        if op is Op.MATMUL:
            return reshape(g, self._product(*args), shape)
        if op is Op.RESHAPE:
            return reshape(g, self.stack(args[0]), shape)
        if op is Op.TAKE:
            starts = np.arange(self.count)[:, None] * prod(args[0].shape)
            return take(g, self.stack(args[0]), (starts + attrs).reshape(shape))
        if op is Op.TRANSPOSE:
            return g.make(op, (self.stack(args[0]),), shape, (0, *(axis + 1 for axis in attrs)))
        if rule is reduced:
            return g.make(op, (self.stack(args[0]),), shape, (tuple(a + 1 for a in attrs[0]),))
        if op in _ALONG_AN_AXIS:
            return g.make(op, tuple(map(self.stack, args)), shape, (attrs[0] + 1,))
        if op is Op.STACK:
            whole = g.stack([self.stack(arg) for arg in args])
            return g.make(Op.TRANSPOSE, (whole,), shape, (1, 0, *range(2, len(shape))))
        stacks = tuple(self._stacks.get(arg, arg) for arg in args)
        varying = tuple(stack is not arg for stack, arg in zip(stacks, args, strict=True))
        return g.make(Op.EACH, stacks, shape, (op, attrs, varying))

    def _aligned(self, node: Node, ndim: int) -> Node:
        """So that it broadcasts against a stack of arrays with this many axes."""
        if (stack := self._stacks.get(node)) is None:
            return node
        return reshape(self.g, stack, (self.count, *[1] * (ndim - len(node.shape)), *node.shape))

    def _product(self, a: Node, b: Node) -> Node:
        """With a vector as a row on the left, and as a column on the right."""
        shapes = (1, *a.shape)[-max(len(a.shape), 2) :], (*b.shape, 1)[: max(len(b.shape), 2)]
        ndim, factors = max(map(len, shapes)), []
        for node, shape in zip((a, b), shapes, strict=True):
            stack = self._stacks.get(node)
            ahead = (self.count, *[1] * (ndim - len(shape))) if stack else ()
            factors.append(reshape(self.g, stack or node, ahead + shape))
        return self.g.apply(Op.MATMUL, *factors)


def _is_entrywise_premise(node: Node) -> bool:
    return node.op is Op.REQUIRE and node.attrs[0] not in _OF_MATRICES
