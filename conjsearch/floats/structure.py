"""What floats evaluate of a graph, and what their compiled code depends on. Needs no JAX."""

import dataclasses
import hashlib
from collections.abc import Sequence

from proofs_check.graph import Comparison, Node, Op, Program, Region, ancestors


def comparisons(region: Region) -> tuple[Comparison, ...]:
    """The claim, if there is one, and the assumptions."""
    claims = (region.claim,) if isinstance(region, Program) else ()
    return claims + region.assumptions


def equations(assumptions: Sequence[Comparison]) -> list[Comparison]:
    """The assumptions whose opposite is assumed too."""
    weak = {(a.smaller, a.larger) for a in assumptions if not a.strict}
    return [a for a in assumptions if not a.strict and (a.larger, a.smaller) in weak]


def live_nodes(region: Region) -> list[Node]:
    """The nodes that floats evaluate, arguments first. Parameters are inputs, not computed."""
    pending = [s for c in comparisons(region) for s in (c.smaller, c.larger)]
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


def structure(region: Region) -> str:
    """A digest of all that the compiled code depends on: the graph, less its parameters' values."""
    numbers = {node: i for i, node in enumerate(live_nodes(region))}

    def plain(x: object) -> object:
        """Every field is taken, so that a new one cannot make different cells share code."""
        if isinstance(x, Node):
            return numbers.get(x)
        if dataclasses.is_dataclass(x):
            return type(x).__name__, [plain(getattr(x, f.name)) for f in dataclasses.fields(x)]
        if isinstance(x, frozenset):
            return sorted(map(repr, x))
        return list(map(plain, x)) if isinstance(x, tuple) else x

    parts: list[object] = []
    for node in numbers:
        args = [] if node.op is Op.PARAMETER else [numbers[a] for a in node.args]
        facts = vars(node.facts) | {"factor": plain(node.facts.factor)}
        parts.append((node.op.name, node.attrs, node.shape, node.literal, args, *facts.values()))
    parts += [(name, plain((d, region.bindings[name]))) for name, d in region.domains.items()]
    parts += [plain((c.smaller, c.larger, c.relation)) for c in comparisons(region)]
    return hashlib.sha256(repr(parts).encode()).hexdigest()
