"""The coordinates of a point, described without JAX so that runs can be planned at once."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from conjsearch.sets.base import set_of
from conjsearch.sets.coordinates import Block, Role
from proofs_check.domains import Domain

__all__ = ["Block", "Family", "Role", "chart_cost", "dimension", "families"]


@dataclass(frozen=True)
class Family:
    """Variables of one domain. They are charted together, which compiles the chart once."""

    names: tuple[str, ...]
    domain: Domain
    blocks: tuple[Block, ...]

    def full_shape(self, block: Block) -> tuple[int, ...]:
        """(parts, variables, members of each stack, *block.shape)"""
        return (1 + block.complex, len(self.names), self.domain.count or 1, *block.shape)


def families(domains: Mapping[str, Domain], gram_chart: str) -> tuple[Family, ...]:
    names: dict[Domain, list[str]] = {}
    for name, domain in domains.items():
        names.setdefault(domain, []).append(name)
    return tuple(Family(tuple(names[d]), d, set_of(d).blocks(gram_chart)) for d in names)


def dimension(layout: tuple[Family, ...]) -> int:
    return sum(math.prod(family.full_shape(b)) for family in layout for b in family.blocks)


def chart_cost(domains: Mapping[str, Domain]) -> float:
    """Estimated seconds for the variables, and their gradient, at one point."""
    beyond = sum(set_of(d).chart_cost() * (d.count or 1) for d in domains.values())
    return 2e-8 * dimension(families(domains, "square")) + beyond
