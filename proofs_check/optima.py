"""Inner optima, and what the value at one inner point says of an expression that holds one.

An optimum ranges over the points where its expression has a value. It has none itself if there
are no such points, and it may be infinite. Infinity passes through a function as its limit does,
so 1 / ∞ is 0, while ∞ - ∞, 0 · ∞ and ∞ / ∞ have no value.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from proofs_check.domains import C, Domain
from proofs_check.graph import Node, Op
from proofs_check.ops import MOVING

MAX_ENUMERATED = 2**16  # points of one optimum, times those of the optima within it

_SUMS = MOVING | {Op.ADD, Op.SUM}
_LINEAR = _SUMS | {Op.SUBTRACT, Op.NEGATIVE, Op.REAL, Op.IMAG, Op.CONJ}
# These never fall as a real argument rises, and have a value unless both ∞ and -∞ are given.
_RISING = _SUMS | {Op.CUMSUM, Op.MIN, Op.MAX, Op.SORT, Op.EXP, Op.FLOOR, Op.CEIL, Op.SIGN}
_MOST_UNKNOWNS, _POWERS = 32, range(1, 5)  # in what counts as a polynomial


class InnerVariable(NamedTuple):
    name: str  # which no other variable has
    domain: Domain
    node: Node


class Batched(NamedTuple):
    """An expression at several inner points: each variable is a stack of that size."""

    size: int
    nodes: tuple[Node, ...]
    body: Node


@dataclass(eq=False)
class Optimum:
    """The attribute of an ESTIMATE or an OPTIMUM. No two calls share one, or share a variable."""

    sense: int  # 1 for a supremum, -1 for an infimum
    variables: tuple[InnerVariable, ...]  # all discrete, or none
    body: Node
    # Of an ESTIMATE: whether its facts suggest that one inner point can prove a violation.
    is_one_sided: bool = False
    # Of an OPTIMUM: the subexpressions that its variables affect, arguments first, and the others
    # that those are made of, which are its own arguments.
    nodes: tuple[Node, ...] = ()
    given: tuple[Node, ...] = ()
    batched: Batched | None = None

    @property
    def size(self) -> float:
        """How many points an enumeration goes through, if few."""
        return math.prod(_candidates(x) ** min(x.count or 1, 20) for _, x, _ in self.variables)

    @property
    def axes(self) -> list[range]:
        """What each entry of each variable can be."""
        return [levels(x) for _, x, _ in self.variables for _ in range(math.prod(x.shape))]

    @property
    def degree(self) -> float:
        """Finite for an OPTIMUM of polynomials alone, in entries that vary independently."""
        domains = [variable.domain for variable in self.variables]
        is_grid = not any({C.HERMITIAN, C.UNIT_LINE_SUMS} & x.constraints for x in domains)
        if not is_grid or sum(math.prod(x.shape) for x in domains) > _MOST_UNKNOWNS:
            return math.inf
        degrees: dict[Node, float] = {}
        for node in self.nodes:
            given = [degrees.get(arg, 0) for arg in node.args]
            if node.op in (Op.MULTIPLY, Op.MATMUL):
                degrees[node] = sum(given)
            elif node.op is Op.POWER and (t := node.args[1].value) in _POWERS:
                degrees[node] = given[0] * int(t or 0)
            elif node.op in (Op.VARIABLE, *_LINEAR) or (node.op is Op.DIVIDE and not given[1]):
                degrees[node] = max(given, default=1)
            else:
                return math.inf
        return max(degrees.values(), default=math.inf)


def _candidates(domain: Domain) -> float:
    if not domain.is_discrete:
        return math.inf
    n, has = min(max(domain.member_shape, default=1), 20), domain.constraints
    if C.UNIT_LINE_SUMS in has:
        return math.factorial(n)
    if C.HERMITIAN in has:
        pairs = math.comb(n, 2)
        return math.comb(pairs, n - 1) if C.ACYCLIC in has else 2**pairs
    return len(levels(domain)) ** min(math.prod(domain.member_shape), 20)


def levels(domain: Domain) -> range:
    """What an entry of a discrete set can be."""
    if domain.bounds:
        return range(int(domain.bounds[0].value), int(domain.bounds[1].value) + 1)
    return range(-1, 2, 2) if C.SIGNS in domain.constraints else range(2)


class Drifts(dict[Node, int]):
    """Where each node's true value lies, if the ESTIMATE nodes of `senses` stand for optima.

    It is 1 if the true value exists and is at least the estimated one in every entry, -1 if it is
    at most that, and 0 if not even its existence follows. A node that no optimum affects is absent.
    `side(x, c)` is 1 or -1 if the estimated x is above or below c in every entry, and otherwise 0.
    """

    def __init__(
        self, nodes: Iterable[Node], senses: Mapping[Node, int], side: Callable[[Node, int], int]
    ) -> None:
        self._side = side
        for node in nodes:
            ways = {self[x] * self._slope(node, i) for i, x in enumerate(node.args) if x in self}
            ways |= {senses[node]} if node in senses else set()
            if ways:
                self[node] = ways.pop() if len(ways) == 1 and node.facts.real else 0

    def of_gap(self, smaller: Node, larger: Node) -> int | None:
        """The drift of larger - smaller, or None if no optimum affects it."""
        ways = {sign * self[x] for sign, x in ((-1, smaller), (1, larger)) if x in self}
        return None if not ways else ways.pop() if len(ways) == 1 else 0

    def _slope(self, node: Node, place: int) -> int:
        """1 or -1 if the node rises or falls with an argument, all the way to its true value."""
        op, a, b = node.op, node.args[0], node.args[-1]
        if op in _RISING or op is Op.ESTIMATE:
            return 1
        match op:
            case Op.NEGATIVE | Op.SUBTRACT:
                return -1 if place == len(node.args) - 1 else 1
            case Op.MULTIPLY | Op.MATMUL:
                return self._as_factor(node.args[1 - place])
            case Op.PROD:
                return int(self._as_factor(a) > 0)
            case Op.DIVIDE:
                return -self._as_factor(a) * abs(self._stays(b)) if place else self._stays(b)
            case Op.ABS:
                return self._stays(a)
            case Op.LOG | Op.REQUIRE:
                is_sign = node.attrs in ((), ("nonnegative",), ("positive",))
                return int(is_sign and self._stays(a) > 0)
            case Op.POWER if a not in self:
                return self._stays(a, 1) if self._stays(a) > 0 else 0
            case Op.POWER if b not in self:
                if self._stays(a) > 0 or (a.facts.nonnegative and self._stays(b) > 0):
                    return self._stays(b)
                if b.value is not None and b.value > 0 and b.value % 1 == 0:
                    return 1 if b.value % 2 else self._stays(a)
        return 0

    def _stays(self, x: Node, origin: int = 0) -> int:
        """The side of `origin` that x is strictly on, if its drift cannot take it back."""
        side = self._side(x, origin) if x.facts.real else 0
        return side if self.get(x, side) == side else 0

    def _as_factor(self, x: Node) -> int:
        """Its sign. It may fall to 0, since then a factor that rises to ∞ drifts against it."""
        return 1 if self.get(x) == -1 and x.facts.nonnegative else self._stays(x)
