"""Building a graph: one node for each distinct subexpression, with its shape and facts."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import zip_longest
from pkgutil import resolve_name
from typing import Any

from proofs_check.graph import Condition, Facts, Hypothesis, Node, Op
from proofs_check.language import facts, limits
from proofs_check.language.limits import MAX_ARRAY_ENTRIES, MAX_AXES, MAX_NODES, check_limit
from proofs_check.language.messages import Fault, shape_name
from proofs_check.language.numbers import INFINITY_IS_AN_ORDER, Number, bits, bounded
from proofs_check.language.structure import Structure
from proofs_check.ops import Shape

# What an expression stands for: a Node, a Number, a bool, a function, or a tuple of values.
Value = Any


class Items(tuple[Value, ...]):
    """A list, as opposed to a tuple. As in NumPy, the two differ when they index a matrix."""


_STEPS_PER_NODE = 8
# The first limits of format 1. Whole arrays can take more memory and hide an identity, so a cell
# within these is never gathered, and its certificates keep their verdicts.
_PLAIN_NODES, _PLAIN_STEPS = 30_000, 500_000
_NO_FACTS = Facts()
_PREMISES = {
    Hypothesis.NONNEGATIVE: Hypothesis.REAL,
    Hypothesis.POSITIVE: Hypothesis.REAL,
    Hypothesis.PSD: Hypothesis.HERMITIAN,
}


class Builder:
    """The nodes of one program."""

    def __init__(self, budget: limits.StepAllowance) -> None:
        self.budget = budget
        self.is_batched = False  # whether a large sum has been read at once
        self.has_unordered = False  # whether `eigvals` has been read
        self.structure = Structure()
        self.source = ""  # the text being read, which new nodes remember
        self.selections: dict[tuple[Node, str], Value] = {}  # indexing already done
        self.as_written: dict[Node, Node] = {}  # whose entries keep their own facts
        self.kets: dict[Node, Any] = {}  # what `kets` knows of each node, if any variable is one
        self.required: dict[tuple[Node, str], None] = {}  # REQUIRE nodes, and the texts that ask
        self.partial: list[Node] = []  # the nodes that could be undefined
        self._nodes: dict[tuple[Any, ...], Node] = {}

    def apply(self, op: Op, *args: Node, attrs: tuple[Any, ...] = ()) -> Node:
        """The primitive's node, with the shape and the premises that it declares."""
        declared = op.declaration
        assert declared.shape is not None
        if needs := declared.needs:
            args = tuple(self.require(x, h) if h else x for x, h in zip_longest(args, needs))
        return self.make(op, args, declared.shape(*attrs, *[arg.shape for arg in args]), attrs)

    def make(
        self,
        op: Op,
        args: tuple[Node, ...] = (),
        shape: Shape = (),
        attrs: tuple[Any, ...] = (),
        value: Number | None = None,
    ) -> Node:
        key = (op, args or value, attrs, shape)
        if (node := self._nodes.get(key)) is not None:
            self.budget.spend(1)
            return node
        self.budget.spend(_STEPS_PER_NODE + len(args) // 2)
        if len(self._nodes) >= MAX_NODES:
            raise Fault(f"a statement has at most {MAX_NODES:,} distinct subexpressions.")
        if shape:
            check_size(shape)
        if value is None:
            for arg in args[:2] if op is Op.POWER_MEAN else args:
                if isinstance(arg.value, float):
                    raise Fault(INFINITY_IS_AN_ORDER)
        exact = Fraction(value) if isinstance(value, int) else value
        node = self._nodes[key] = Node(op, args, attrs, shape, _NO_FACTS, exact, self.source)
        node.facts = facts.derive(node, self.structure)
        if _may_be_undefined(node):
            self.partial.append(node)
        return node

    def learn(self, node: Node, **known: Any) -> Node:
        """Add facts that follow from what a composed function means."""
        self.budget.spend(2)
        merged = vars(node.facts) | {name: fact for name, fact in known.items() if fact}
        if node.facts.rank is not None:
            merged["rank"] = min(merged["rank"], node.facts.rank)
        node.facts = facts.closed(node.shape, merged)
        return node

    def require(self, node: Node, hypothesis: Hypothesis) -> Node:
        """The node, undefined unless the hypothesis holds."""
        if node.facts.show(hypothesis):
            return node
        if hypothesis in _PREMISES:
            node = self.require(node, _PREMISES[hypothesis])
        required = self.apply(Op.REQUIRE, node, attrs=(hypothesis,))
        self.required[required, self.source] = None
        return required

    def node(self, value: Value) -> Node:
        """The node of a number, an array, or nested lists of them."""
        if isinstance(value, Node):
            return value
        if isinstance(value, int | Fraction | float):
            self.budget.spend(bits(value) // 64)
            return self.make(Op.CONSTANT, value=value + 0)
        if not isinstance(value, tuple):
            raise Fault(f"expected a number or an array, and got {value_name(value)}.")
        self.budget.spend(len(value))
        stacked = self.stack([self.node(item) for item in value])
        steps = self.budget.limit - self.budget.left
        if len(self._nodes) <= _PLAIN_NODES and steps <= _PLAIN_STEPS:
            return stacked
        return load("gathering:gathered")(self, stacked)

    def stack(self, items: Sequence[Node]) -> Node:
        if not items:
            raise Fault("this is empty, and an array needs at least one entry.")
        for item in items:
            if item.shape != items[0].shape:
                shapes = f"{shape_name(items[0].shape)} and {shape_name(item.shape)}"
                raise Fault(f"the items of an array need one shape, and these include {shapes}.")
        return self.make(Op.STACK, tuple(items), (len(items), *items[0].shape))


@cache
def load(place: str) -> Any:
    """The `file:function` of this package. A file waits until a statement has a use for it."""
    return resolve_name(f"proofs_check.language.{place}")


def _may_be_undefined(node: Node) -> bool:
    """Though its arguments have values."""
    declared = node.op.declaration
    if declared.defined_for and (second := node.args[1].value) is not None:
        return not declared.defined_for(second, not node.args[0].facts.nonnegative)
    return declared.undefined is not None


def check_size(shape: Shape) -> None:
    check_limit(len(shape), MAX_AXES, "an array", "axes")
    if math.prod(shape) > MAX_ARRAY_ENTRIES:
        what = shape_name(shape) if max(shape) < 10**12 else "this"
        raise Fault(f"{what} is too large: an array has at most {MAX_ARRAY_ENTRIES:,} entries.")


def value_name(value: Value) -> str:
    if isinstance(value, Node):
        if value.value is None:
            return shape_name(value.shape)
        value = value.value
    if isinstance(value, tuple):
        return f"a list of {len(value)}"
    if isinstance(value, int | Fraction | float) or value is None:
        return text if len(text := str(value)) <= 30 else text[:27] + "..."
    if isinstance(value, Condition):
        return "a condition on variables"
    return "`...`" if value is Ellipsis else getattr(value, "noun", "a function")


def rational(value: Value) -> Number | None:
    """The value as a number, if it is rational or infinite and no variable affects it."""
    if isinstance(value, Node):
        return None if value.value is None else bounded(value.value)
    return value if isinstance(value, int | Fraction | float) else None


def integer(value: Value, role: str, least: int | None = None) -> int:
    number = rational(value)
    if not isinstance(number, int) or isinstance(number, bool):
        advice = " `//` divides and rounds down." if isinstance(number, Fraction) else ""
        raise Fault(
            f"{role} must be an integer that depends only on grid parameters and loop variables, "
            f"and this is {value_name(value)}.{advice}"
        )
    if least is not None and number < least:
        raise Fault(f"{role} must be at least {least}, and this is {value_name(number)}.")
    return number


def integers(value: Value, role: str, least: int | None = None) -> tuple[int, ...]:
    """A list of integers, or a lone one."""
    if isinstance(value, Node) and value.op is Op.STACK:
        value = value.args
    items = value if isinstance(value, tuple) else (value,)
    check_limit(len(items), MAX_AXES, "an array", "axes")
    return tuple(integer(item, role, least) for item in items)
