"""The map from a member's blocks of coordinates to a point of its domain."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from conjsearch.floats import spectral
from conjsearch.floats.linear import adjoint, matmul
from conjsearch.sets.layout import Block, Family, Role
from proofs_check.domains import Constraint, Domain
from proofs_check.graph import Node

# Keeps a normalisation defined where every coordinate in it is frozen at 0.
_TINY = 1e-100
# What stands for an exact 0 that the domain leaves out: in a graded start, and in any other.
_STAND_INS = 1e-150, 1e-14
# Per row: the share of the diagonal that keeps a matrix definite in spite of rounding.
_RIDGE = 1e-14
# Up to this many points, all the triangles of a metric are held at once.
_FEW_POINTS = 12
_SINKHORN_STEPS = 3


class Bend(NamedTuple):
    """How one start varies the charts. It is data, so every variation shares compiled code."""

    warp: Array  # entries are sinh(warp·x) / warp: graded at 1, plain near 0
    alternate: Array  # whether to use the second chart of a domain that has two


def to_points(
    layout: Sequence[Family], x: Array, bound: Callable[[Node], Array], bend: Bend | None
) -> tuple[Array, ...]:
    """For each family, the stack of its variables. `bound` gives the value of a domain's bound."""
    sizes = [math.prod(family.full_shape(b)) for family in layout for b in family.blocks]
    pieces = iter(jnp.split(x, np.cumsum(sizes)[:-1]))
    points = []
    for family in layout:
        bounds = [bound(node) for node in family.domain.bounds or ()]
        chart = partial(to_member, family.domain, family.blocks, bounds, bend)
        blocks = [next(pieces).reshape(1 + b.complex, -1, *b.shape) for b in family.blocks]
        if blocks[0].shape[1] == 1:
            members = chart([block[:, 0] for block in blocks])
        else:
            members = jax.vmap(chart, in_axes=1)(blocks)
        points.append(members.reshape(len(family.names), *family.domain.shape))
    return tuple(points)


def to_member(
    domain: Domain,
    blocks: Sequence[Block],
    bounds: Sequence[Array],
    bend: Bend | None,
    coordinates: Sequence[Array],
) -> Array:
    has = domain.constraints.__contains__
    first, *rest = (_entries(b, x, bend) for b, x in zip(blocks, coordinates, strict=True))
    if has(Constraint.UNIT_COLUMNS):
        return _unit_columns(first + _TINY)
    if has(Constraint.ORTHONORMAL_COLUMNS):
        return _orthonormal(first)
    if has(Constraint.SUM_TO_IDENTITY):
        roots = _orthonormal(first.reshape(-1, first.shape[-1])).reshape(first.shape)
        return matmul(adjoint(roots), roots)
    if has(Constraint.PSD) or has(Constraint.DEFINITE):
        if has(Constraint.NONNEGATIVE) and (domain.rank or 0) > 2:
            # In a plane, vectors at acute angles fit in a quadrant. In space they need not.
            signed = _entries(replace(blocks[0], role=Role.SIGNED), coordinates[0], bend)
            acute = _acute_factor(signed, rest[0])
            plain = first * jnp.sqrt(rest[0] + _TINY)
            factor = acute if bend is None else jnp.where(bend.alternate, acute, plain)
            return jnp.maximum(_positive_semidefinite(domain, factor, jnp.ones(1), None), 0)
        return _positive_semidefinite(domain, first, rest[0], bend)
    if rest:
        return _congruence(first, *rest) if has(Constraint.HERMITIAN) else matmul(first, *rest)
    if has(Constraint.BOUNDED):
        first = bounds[0] + (bounds[1] - bounds[0]) * first
    if has(Constraint.POSITIVE) or has(Constraint.METRIC):
        first = jnp.where(first == 0, jnp.where(_is_graded(bend), *_STAND_INS), first)
    if has(Constraint.METRIC) and len(first) > _FEW_POINTS and bend is not None:
        # Among many points the shortest paths follow a few short edges, and shrink to nothing.
        first += jnp.where(bend.alternate, jnp.mean(first), 0)
    if has(Constraint.ZERO_DIAGONAL):
        first *= 1 - jnp.eye(len(first))
    if has(Constraint.METRIC):
        return _shortest_paths(first)
    if has(Constraint.UNIT_LINE_SUMS):
        return _doubly_stochastic(first + _TINY)
    if has(Constraint.UNIT_SUM):
        return (first + _TINY) / jnp.sum(first + _TINY)
    return first


def _is_graded(bend: Bend | None) -> Array | bool:
    """Whether a start may span the whole range of floats. A strategy with one chart must."""
    return bend is None or bend.warp == 1


def _entries(block: Block, x: Array, bend: Bend | None) -> Array:
    if bend is not None and block.role in (Role.SIGNED, Role.ROOT):
        rise = jnp.expm1(bend.warp * jnp.abs(x))
        x = jnp.where(x < 0, -rise, rise) * (1 + 1 / (1 + rise)) / (2 * bend.warp)
    x = lax.complex(x[0], x[1]) if block.complex else x[0]
    if block.mirrored:
        x = (x + adjoint(x)) / 2
    if block.role is Role.ROOT:
        return x * x
    if block.role is Role.ANGLE:
        return jnp.sin(x) ** 2
    return jnp.exp(x) if block.role in (Role.LOG, Role.SPECTRUM) else x


def _unit_columns(a: Array) -> Array:
    return a * lax.rsqrt(jnp.sum(jnp.real(a * jnp.conj(a)), axis=0) + _TINY**2.5)


def _orthonormal(a: Array) -> Array:
    q, r = jnp.linalg.qr(a)
    # Fixing the phases makes the map continuous, and lets it reach both signs of determinant.
    return q * (jnp.diagonal(r) / jnp.abs(jnp.diagonal(r)))


def _congruence(factor: Array, weights: Array) -> Array:
    return matmul(factor * weights, adjoint(factor))


def _acute_factor(entries: Array, weights: Array) -> Array:
    """Rows with nonnegative products: along the first axis, and as little aside as that needs.

    Any such rows can be turned so, as their sum makes an acute angle with each of them.
    """
    # Rows begin with like lengths, or a descent would lose the short ones and end in a plane.
    lengths = (1 + entries[:, 0] / 8) ** 2
    sides = entries[:, 1:] * jnp.sqrt(weights[1:] + _TINY)
    along = jnp.sqrt(jnp.maximum(-jnp.min(matmul(sides, sides.T)), 0) + weights[0] + _TINY)
    return lengths[:, None] * jnp.hstack([jnp.full((len(sides), 1), along), sides])


def _positive_semidefinite(
    domain: Domain, factor: Array, weights: Array, bend: Bend | None
) -> Array:
    has = domain.constraints.__contains__
    identity = jnp.eye(len(factor))
    if has(Constraint.BELOW_IDENTITY):
        return _congruence(_orthonormal(factor), weights)
    if has(Constraint.UNIT_DIAGONAL):
        factor += _TINY**0.5 * (jnp.arange(factor.shape[1]) == 0)  # so that no row is 0
    if has(Constraint.NONNEGATIVE) and domain.rank is None:
        # Nonnegative factors miss matrices from n = 5 on; a shift of the diagonal reaches all.
        entries = (factor + factor.T) / 2
        a = entries + (weights[0] - spectral.eigenvalues(entries)[-1]) * identity
        if bend is not None:
            a = jnp.where(bend.alternate, a, _congruence(factor, weights))
    else:
        if bend is not None:
            # With unit columns, freezing the weights holds the spectrum apart.
            factor = jnp.where(bend.alternate, _unit_columns(factor), factor)
        a = _congruence(factor, weights)
    if has(Constraint.DEFINITE):
        diagonal = jnp.sum(jnp.real(a) * identity, axis=0)
        # A ridge in proportion to each row lets a graded matrix have any condition number.
        graded = (diagonal > 0) & _is_graded(bend)
        ridge = jnp.where(graded, len(a) * diagonal, jnp.sum(diagonal))
        return a + _RIDGE * ridge * identity
    if has(Constraint.UNIT_TRACE):
        return a / jnp.real(jnp.trace(a))
    if has(Constraint.UNIT_DIAGONAL):
        inverse_root = lax.rsqrt(jnp.sum(jnp.real(a) * identity, axis=0))
        return a * inverse_root * inverse_root[:, None]
    return a


def _shortest_paths(lengths: Array) -> Array:
    doublings = math.ceil(math.log2(max(len(lengths) - 1, 1)))
    if len(lengths) <= _FEW_POINTS:
        for _ in range(doublings):
            lengths = jnp.min(lengths[:, :, None] + lengths[None], axis=1)
        return lengths
    # The paths are found with no derivative, and their lengths are then added up with one.
    before = _predecessors(lax.stop_gradient(lengths))
    lengths = jnp.take_along_axis(lengths, before, axis=0)
    for _ in range(doublings):
        lengths += jnp.take_along_axis(lengths, before, axis=1)
        before = jnp.take_along_axis(before, before, axis=1)
    return (lengths + lengths.T) / 2


def _predecessors(lengths: Array) -> Array:
    """At (i, j), the point before j on a shortest path from i, by Floyd and Warshall's method."""

    def through(via: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        distances, before = state
        detours = distances[:, via, None] + distances[via]
        return jnp.minimum(distances, detours), jnp.where(detours < distances, before[via], before)

    start = lengths, jnp.indices(lengths.shape, jnp.int32)[0]
    # Callers trace with jit disabled, which would unroll the loop.
    with jax.disable_jit(False):
        return lax.fori_loop(0, len(lengths), through, start)[1]


def _doubly_stochastic(a: Array) -> Array:
    """A few Sinkhorn steps, which need not converge, then a rank-one repair that is exact."""
    for _ in range(_SINKHORN_STEPS):
        a /= jnp.sum(a, axis=0)
        a /= jnp.sum(a, axis=1, keepdims=True)
    a /= jnp.maximum(jnp.sum(a, axis=0), 1)
    rows = jnp.maximum(1 - jnp.sum(a, axis=1), 0)
    columns = jnp.maximum(1 - jnp.sum(a, axis=0), 0)
    return a + rows[:, None] * columns / (jnp.sum(rows) + _TINY)
