"""Random variables and quantum subsystems, and their entropies.

One key declares one variable: a joint distribution in a simplex, or a density matrix. Its names
stand for the parts.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from proofs_check.domains import Domain
from proofs_check.graph import Node
from proofs_check.language.arithmetic import add, multiply, subtract
from proofs_check.language.builder import Builder, Items, Value, integer, integers, value_name
from proofs_check.language.information import entropy, von_neumann
from proofs_check.language.limits import MAX_AXES, check_limit
from proofs_check.language.messages import Fault, quoted
from proofs_check.language.sets import bind, make_domain
from proofs_check.language.shapes import reshape
from proofs_check.language.subsystems import marginal, ptrace

Axes = frozenset[int]


@dataclass(frozen=True)
class JointDomain(Domain):
    """A simplex or the density matrices, with an index for each outcome of all the parts."""

    labels: tuple[str, ...] = ()  # of the parts, of which the first varies slowest
    sizes: tuple[int, ...] = ()

    @property
    def is_quantum(self) -> bool:
        return self.kind == "density"

    @property
    def meaning(self) -> str:
        sizes = " x ".join(map(str, self.sizes))
        order = f" (the first, {self.labels[0]}, varies slowest)" * (len(self.labels) > 1)
        if self.is_quantum:
            return f"one {'complex' if self.complex else 'real'} state of size {sizes}{order}"
        return f"one distribution on {sizes} outcomes{order}"


class Information(NamedTuple):
    """I(a; b | given). If a is b, that is H(a | given)."""

    a: Axes
    b: Axes
    given: Axes

    def entropies(self) -> dict[Axes, int]:
        """As a sum of joint entropies, each with its factor."""
        a, b, given = self
        terms = Counter([a | given, b | given])
        terms.subtract([a | b | given, given])
        return {axes: factor for axes, factor in terms.items() if axes and factor}


@dataclass(eq=False)
class System:
    """The variable of one key."""

    domain: JointDomain
    node: Node
    quantities: dict[Node, Information] = field(default_factory=dict)  # those read so far

    def sizes(self, axes: Iterable[int]) -> tuple[int, ...]:
        return tuple(self.domain.sizes[axis] for axis in axes)

    def reduced(self, g: Builder, axes: Iterable[int]) -> Node:
        """The distribution, as a vector, or the state of some parts in the order given."""
        keep = ptrace if self.domain.is_quantum else marginal
        is_all = (kept := tuple(axes)) == tuple(range(len(self.domain.sizes)))
        return self.node if is_all else keep(g, self.node, self.domain.sizes, kept)

    def quantity(self, g: Builder, information: Information) -> Node:
        of = von_neumann if self.domain.is_quantum else entropy
        sums: list[list[Node]] = [[], []]
        for axes, factor in information.entropies().items():
            term = g.learn(of(g, self.reduced(g, sorted(axes))), nonnegative=True)
            sums[factor < 0].append(multiply(g, abs(factor), term))
        node = subtract(g, *(reduce(lambda x, y: add(g, x, y), each, g.node(0)) for each in sums))
        if node.value is None:
            self.quantities[node] = information
        # Shannon's inequalities, and strong subadditivity.
        is_conditional_entropy = information.a & information.b and information.given
        return g.learn(node, nonnegative=not (self.domain.is_quantum and is_conditional_entropy))


@dataclass(frozen=True)
class Part:
    """A random variable, or a subsystem."""

    system: System
    axis: int

    @property
    def label(self) -> str:
        return self.system.domain.labels[self.axis]

    @property
    def noun(self) -> str:
        kind = "subsystem" if self.system.domain.is_quantum else "random variable"
        return f"the {kind} {self.label}"


def declare(
    g: Builder, key: str, kind: str, args: list[Value], options: dict[str, Value]
) -> tuple[System, dict[str, Value]]:
    """The key's variable, and what each of its names stands for: a part, or `count` of them."""
    names, is_quantum = key.split(","), kind == "quantum"
    allowed = ["complex", "rank"] * is_quantum + ["count"]
    if unknown := [option for option in options if option not in allowed]:
        raise Fault(f"`{kind}` has no option {quoted(unknown[0])}. It takes {', '.join(allowed)}.")
    if len(args) not in (1, len(names)):
        raise Fault(f"`{kind}` takes one size for all its names, or one size for each.")
    count = integer(options.pop("count"), "`count`", 1) if "count" in options else None
    each = count or 1
    check_limit(len(names) * each, MAX_AXES, "a key", "parts")
    given = integers(tuple(args), "a size", 1) * (len(names) // len(args))
    sizes = tuple(size for size in given for _ in range(each))
    labels = tuple(f"{name}[{i}]" if count else name for name in names for i in range(each))
    name, options = ("density", {"complex": True} | options) if is_quantum else ("simplex", {})
    plain = make_domain(g, name, [math.prod(sizes)], options)
    domain = JointDomain(**vars(plain), labels=labels, sizes=sizes)
    system = System(domain, bind(g, key, domain))
    lists = (Items(Part(system, k * each + i) for i in range(each)) for k in range(len(names)))
    return system, {name: x if count else x[0] for name, x in zip(names, lists, strict=True)}


def _flat(g: Builder, values: Iterable[Value]) -> Iterator[Value]:
    for value in values:
        g.budget.spend(1)
        yield from _flat(g, value) if isinstance(value, tuple) else (value,)


def _groups(g: Builder, args: tuple[Value, ...]) -> tuple[System | None, str, list[list[int]]]:
    """The system that the arguments are parts of, their separators, and the axes between those."""
    first, marks = None, ""
    groups: list[list[int]] = [[]]
    for value in _flat(g, args):
        if isinstance(value, str):
            marks += value
            groups.append([])
            continue
        if not isinstance(value, Part):
            rule = "this takes names that `random` or `quantum` declares"
            raise Fault(f"{rule}, and got {value_name(value)}.")
        if (first := first or value).system is not value.system:
            raise Fault(f"{first.label} and {value.label} are declared by separate keys.")
        groups[-1].append(value.axis)
    return first.system if first else None, marks, groups


def _information(g: Builder, args: tuple[Value, ...], separator: str, forms: str) -> Node:
    system, marks, groups = _groups(g, args)
    if marks.count(";") > 1:
        raise Fault("the information among three or more groups has several definitions.")
    if marks not in (separator, separator + "|"):
        raise Fault(f"the forms are {forms}.")
    if system is None:  # every list is empty
        return g.node(0)
    sets = [frozenset(group) for group in groups]
    if system.domain.is_quantum and sum(map(len, sets)) > len(frozenset().union(*sets)):
        raise Fault("a subsystem cannot be on both sides of `;` or `|`.")
    given = sets[-1] if "|" in marks else frozenset()
    return system.quantity(g, Information(sets[0], sets[len(separator)], given))


def H(g: Builder, *parts: Value) -> Node:
    return _information(g, parts, "", "`H(X, Y)` and `H(X | Y)`")


def I(g: Builder, *parts: Value) -> Node:  # noqa: E743
    return _information(g, parts, ";", "`I(X; Y)` and `I(X; Y | Z)`, with a semicolon")


def joint(g: Builder, *parts: Value) -> Node:
    """The probabilities, with an axis for each random variable, or the subsystems' state."""
    system, _, (axes, *_) = _groups(g, parts)
    if system is None or len(set(axes)) < len(axes):
        raise Fault("`joint` takes one name or more, each once.")
    node = system.reduced(g, axes)
    return node if system.domain.is_quantum else reshape(g, node, system.sizes(axes))
