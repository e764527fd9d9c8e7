"""The coordinates of each domain, described without JAX so that runs can be planned at once."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto

from proofs_check.domains import Constraint, Domain


class Role(StrEnum):
    """What a coordinate does to the point, which is all that a strategy knows of a domain."""

    SIGNED = auto()  # an entry, or an entry of a factor
    ROOT = auto()  # the square root of one
    ANGLE = auto()  # its sine squared places an entry between two bounds
    LOG = auto()  # the logarithm of an entry
    SPECTRUM = auto()  # the logarithm of the weight of a factor's column
    FRAME = auto()  # an entry of a matrix whose columns are then made orthonormal


@dataclass(frozen=True)
class Block:
    """An array of coordinates. A complex one has a first axis for its two parts."""

    role: Role
    shape: tuple[int, ...]
    complex: bool = False
    mirrored: bool = False  # only its sum with its transpose matters
    least: float = -math.inf  # a spectrum's logarithms start no lower, where 0 is outside the set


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
    return tuple(Family(tuple(names[d]), d, _blocks(d, gram_chart)) for d in names)


def dimension(layout: tuple[Family, ...]) -> int:
    return sum(math.prod(family.full_shape(b)) for family in layout for b in family.blocks)


def chart_cost(domains: Mapping[str, Domain]) -> float:
    """Estimated seconds for the variables, and their gradient, at one point."""
    metrics = (d for d in domains.values() if Constraint.METRIC in d.constraints)
    shortest_paths = sum(2e-9 * math.prod(d.shape) * d.shape[-1] for d in metrics)
    return 2e-8 * dimension(families(domains, "square")) + shortest_paths


def _blocks(domain: Domain, gram_chart: str) -> tuple[Block, ...]:
    shape, rank, has = domain.member_shape, domain.rank, domain.constraints.__contains__
    if has(Constraint.UNIT_COLUMNS):
        return (Block(Role.LOG if gram_chart == "exp" else Role.ROOT, shape),)
    if has(Constraint.ORTHONORMAL_COLUMNS):
        return (Block(Role.FRAME, shape, domain.complex),)
    if has(Constraint.SUM_TO_IDENTITY):
        return (Block(Role.FRAME, (shape[0], rank or shape[1], shape[1]), domain.complex),)
    if has(Constraint.PSD) or has(Constraint.DEFINITE):
        columns = (shape[0], rank or shape[0])
        if has(Constraint.BELOW_IDENTITY):
            return Block(Role.FRAME, columns, domain.complex), Block(Role.ANGLE, columns[1:])
        role = Role.ROOT if has(Constraint.NONNEGATIVE) else Role.SIGNED
        least = -14 if has(Constraint.DEFINITE) else -math.inf
        return Block(role, columns, domain.complex), Block(Role.SPECTRUM, columns[1:], least=least)
    mirrored = has(Constraint.HERMITIAN)
    if has(Constraint.BOUNDED):
        return (Block(Role.ANGLE, shape, mirrored=mirrored),)
    signless = has(Constraint.NONNEGATIVE) or has(Constraint.POSITIVE) or has(Constraint.METRIC)
    role = Role.ROOT if signless else Role.SIGNED
    if rank is None:
        return (Block(role, shape, domain.complex, mirrored),)
    left = Block(role, (shape[0], rank), domain.complex)
    return left, Block(role, (rank,)) if mirrored else Block(role, (rank, shape[1]), domain.complex)
