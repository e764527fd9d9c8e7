"""What floats evaluate of a graph, and what their compiled code depends on. Needs no JAX."""

import dataclasses
import hashlib
from collections.abc import Iterable, Sequence

from proofs_check.graph import (
    Comparison,
    Condition,
    Junction,
    Node,
    Op,
    Program,
    Region,
    ancestors,
    sides,
)

STEPS = {Op.FLOOR, Op.CEIL, Op.SIGN, Op.MATRIX_RANK}


def conditions(region: Region) -> tuple[Condition, ...]:
    """The claim, if there is one, and the assumptions."""
    claims = (region.claim,) if isinstance(region, Program) else ()
    return claims + region.assumptions


def live_nodes(region: Region) -> list[Node]:
    """The nodes that floats evaluate, arguments first. Parameters are inputs, not computed."""
    pending = sides(conditions(region))
    pending += region.bindings.values()
    pending += bound_nodes(region)
    # A hypothesis counts even when nothing uses the value that it guards.
    used = {argument for node in region.nodes for argument in node.args}
    pending += [node for node in region.nodes if node.op is Op.REQUIRE and node not in used]
    return reachable(pending)


def bound_nodes(region: Region) -> list[Node]:
    return [bound for domain in region.domains.values() for bound in domain.bounds or ()]


def reachable(roots: list[Node]) -> list[Node]:
    return list(ancestors(roots, lambda node: () if node.op is Op.PARAMETER else node.args))


def searched_optima(nodes: Sequence[Node]) -> list[Node]:
    """Those whose inner points need a search of their own, each before any within it."""
    return [x for x in reversed(nodes) if x.op is Op.ESTIMATE and not x.attrs[0].is_one_sided]


def structure(region: Region) -> str:
    """A digest of all that the compiled code depends on: the graph, less its parameters' values."""
    numbers = {node: i for i, node in enumerate(ancestors(live_nodes(region), _made_of))}

    def plain(x: object) -> object:
        """Every field is taken, so that a new one cannot make different cells share code."""
        if isinstance(x, Node):
            return numbers.get(x)
        if isinstance(x, Comparison):  # less its text
            return plain((x.smaller, x.larger, x.relation))
        if isinstance(x, Junction):
            return plain((x.needs_all, x.parts))
        if dataclasses.is_dataclass(x):
            return type(x).__name__, [plain(getattr(x, f.name)) for f in dataclasses.fields(x)]
        if isinstance(x, frozenset):
            return sorted(map(repr, x))
        return list(map(plain, x)) if isinstance(x, tuple) else x

    parts: list[object] = []
    for node in numbers:
        args = [] if node.op is Op.PARAMETER else [numbers[a] for a in node.args]
        facts = vars(node.facts) | {"factor": plain(node.facts.factor)}
        attrs = plain(node.attrs) if node.op in (Op.ESTIMATE, Op.OPTIMUM) else node.attrs
        parts.append((node.op.name, attrs, node.shape, node.literal, args, *facts.values()))
    parts += [(name, plain((d, region.bindings[name]))) for name, d in region.domains.items()]
    parts += map(plain, conditions(region))
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _made_of(node: Node) -> Sequence[Node]:
    """With all that an enumeration rests on."""
    if node.op is not Op.OPTIMUM:
        return () if node.op is Op.PARAMETER else node.args
    bounds = (bound for x in node.attrs[0].variables for bound in x.domain.bounds or ())
    return *node.args, *node.attrs[0].nodes, *bounds


def sloped_nodes(nodes: Iterable[Node], variables: Iterable[Node]) -> set[Node]:
    """Those that the variables affect other than by way of a step, such as `floor`."""
    sloped = set(variables)
    for node in nodes:
        if node.op not in STEPS and not sloped.isdisjoint(node.args):
            sloped.add(node)
    return sloped
