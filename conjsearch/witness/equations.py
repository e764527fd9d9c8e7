"""The equations that a point is meant to meet, as functions of the entries that may move."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from itertools import islice
from operator import add
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx, fmpq

from conjsearch.costs import exact_cost
from conjsearch.floats.equations import NOUGHT, goals, hypotheses, row_count
from conjsearch.sets.rationals import approximate
from conjsearch.sets.snapping import Meter
from proofs_check.domains import C, Constraint, Domain
from proofs_check.exact import Exact, Point
from proofs_check.exact.boxes import curved_equations, may_move
from proofs_check.exact.decision import judge
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.scalars import ONE, ZERO, Real
from proofs_check.exact.values import Value, each, filled, identity, to_array, to_matrix
from proofs_check.exact.work import Exhausted, Undefined, Work
from proofs_check.graph import (
    Comparison,
    Condition,
    Hypothesis,
    Junction,
    Node,
    Op,
    Program,
    ancestors,
)
from proofs_check.language.zeros import zeros

BITS = 256  # the precision that callers hold
Values = Mapping[str, Value]

_SPARE_COORDINATES = 60  # beyond two for each equation; the rest stay as they are
_HAVE_ROOM = {C.M_MATRIX, C.TOTALLY_NONNEGATIVE}  # for a rational solution, though not for a box
# What the linear constraints of a set ask to be 0, of a stack of its members.
_LINEAR: dict[Constraint, Callable[[Value], Sequence[Value]]] = {
    C.UNIT_SUM: lambda x: [_less_one(x, lambda a: a.reshape(len(a), -1).sum(1))],
    C.UNIT_ROW_SUMS: lambda x: [_less_one(x, lambda a: a.sum(-1))],
    C.UNIT_TRACE: lambda x: [_less_one(x, lambda a: a.trace(0, -2, -1))],
    C.UNIT_DIAGONAL: lambda x: [_less_one(x, lambda a: a.diagonal(0, -2, -1))],
    C.UNIT_LINE_SUMS: lambda x: [_less_one(x, lambda a: np.hstack([a.sum(-1), a.sum(-2)]))],
    C.SUM_TO_IDENTITY: lambda x: [x.linear(lambda a: a.sum(1)) - identity(x.shape[-1])],
}


class Stuck(Exception):
    """The equations have no value here, or Newton's method gets nowhere."""


def _less_one(x: Value, function: Callable[[np.ndarray], np.ndarray]) -> Value:
    return Value(function(x.re) - ONE)


def to_values(point: Point) -> Values:
    return {name: Value.of(array) for name, array in point.items()}


def to_point(values: Values) -> Point:
    def exact(part: np.ndarray | None) -> np.ndarray | None:
        return None if part is None else each(lambda x: Fraction(int(x.p), int(x.q)), part)

    return {name: Exact(exact(x.re), exact(x.im)) for name, x in values.items()}  # type: ignore[arg-type]


class _OffTheDomains(Evaluation):
    """Newton's method may step out of the domains, where their facts fail."""

    def _evaluate(self, node: Node, arguments: list[Any]) -> Value | float:
        for need, x in zip(node.op.declaration.needs, arguments, strict=False):
            if need is Hypothesis.NONNEGATIVE and (x.re < ZERO).any():
                raise Stuck
        return super()._evaluate(node, arguments)


def evaluate(nodes: Sequence[Node], values: Values) -> Evaluation:
    with suppress(Undefined, Exhausted):
        return _OffTheDomains(Work(max(BITS, ctx.prec)), nodes, values)
    raise Stuck


def nearest_equations(program: Program, values: Values) -> tuple[float, list[Comparison]]:
    """Those that a counterexample near this point would meet, and how far the point misses them."""
    possible = goals(program)
    evaluation = evaluate(program.nodes, values)

    def needs(condition: Condition, truth: bool) -> tuple[float, list[Comparison]]:
        if isinstance(condition, Junction):
            parts = [needs(part, truth) for part in condition.parts]
            if condition.needs_all != truth:
                return min(parts, key=lambda part: (part[0], len(part[1])))
            return max(miss for miss, _ in parts), [x for _, some in parts for x in some]
        left, right = map(evaluation.values.get, (condition.smaller, condition.larger))
        if left is None or right is None:
            return math.inf, []
        pairs = zip(left.re.flat, right.re.flat, strict=True)
        miss = max(float(arb(abs(a - b) / (1 + abs(a) + abs(b)))) for a, b in pairs)
        if condition in possible:
            return miss, [possible[condition]]
        return (0.0 if judge(evaluation, condition)[0] is truth else 1e-9 + miss), []

    parts = [needs(each, True) for each in hypotheses(program)] + [needs(program.claim, False)]
    found = [x for _, some in parts for x in some]
    return max((miss for miss, some in parts if some), default=0.0), found


def granting(program: Program, equations: Sequence[Comparison]) -> Program:
    """The program as it would be if the sides of these were equal everywhere."""
    given = set(equations)

    def granted(condition: Condition) -> Condition:
        if isinstance(condition, Junction):
            return replace(condition, parts=tuple(map(granted, condition.parts)))
        is_granted = condition in given
        return replace(condition, smaller=NOUGHT, larger=NOUGHT) if is_granted else condition

    assumptions, nodes = tuple(map(granted, hypotheses(program))), (NOUGHT, *program.nodes)
    return replace(program, assumptions=assumptions, claim=granted(program.claim), nodes=nodes)


class Coordinate(NamedTuple):
    """One part of an entry, or an eigenvalue. Along its direction, no other coordinate changes."""

    name: str
    value: fmpq
    room: fmpq  # about how far it can move: its variable's size, or less near a wall
    direction: Value


class LocalSystem:
    """Equations near an exact point of the domains, with those of the sets themselves."""

    def __init__(
        self,
        program: Program,
        equations: Sequence[Comparison],
        start: Values,
        meter: Meter,
        given: Mapping[str, Sequence[Coordinate]] | None = None,
    ) -> None:
        """A variable that is `given` by coordinates of its own is the sum of their terms."""
        given = given or {}
        for name, terms in given.items():
            start = {**start, name: reduce(add, (x.direction * Value(x.value) for x in terms))}
        self.start, self.meter = start, meter
        nodes = ancestors([x for each in equations for x in (each.smaller, each.larger)])
        names = [node.attrs[0] for node in nodes if node.op is Op.VARIABLE]
        self.domains = {
            name: domain
            for name, domain in program.domains.items()
            if name in names and (may_move(domain) or domain.constraints & _HAVE_ROOM)
        }
        equations = [*equations, *curved_equations(program, self.domains)]
        self._zeros = [zero for equation in equations for zero in zeros(equation)]
        self._nodes = ancestors(self._zeros)
        self._cost = 1e-4 + 2 * exact_cost(self._nodes)
        self.count = sum(map(row_count, self._zeros))
        self.coordinates: list[Coordinate] = []
        for name, domain in self.domains.items():
            found = given.get(name) or _coordinates(name, domain, start[name], _used(name, nodes))
            found = (coordinate for coordinate in found if coordinate.room)
            self.coordinates += islice(found, _SPARE_COORDINATES + 2 * self.count)

    def at(self, moves: Mapping[int, fmpq]) -> dict[str, Value]:
        """The start, with these coordinates changed by so much."""
        values = dict(self.start)
        for index, move in moves.items():
            name, _, _, direction = self.coordinates[index]
            values[name] = values[name] + direction * Value(move)
        return values

    def residuals(self, values: Values) -> np.ndarray:
        """Those of the statement's equations, and after `count` those of the sets' linear ones."""
        self.meter(self._cost)
        found = evaluate(self._nodes, values)
        if found.unproved:
            raise Stuck
        parts = []
        for node in self._zeros:
            x = found.values[node]
            parts += [x.re] if node.facts.real else [x.re, x.imag]
        for name, domain in self.domains.items():
            members = values[name].linear(lambda x, of=domain: x.reshape(-1, *of.member_shape))  # type: ignore[misc]
            for constraint in filter(domain.constraints.__contains__, _LINEAR):
                for x in _LINEAR[constraint](members):
                    parts += [x.re, x.imag][: 1 + (domain.complex and x.re.ndim > 2)]
        return np.concatenate([np.ravel(part) for part in parts])

    def slopes(self, values: Values, here: np.ndarray, indices: Sequence[int]) -> np.ndarray:
        """A column for each coordinate, by a tiny step. It is exact for a linear equation."""
        columns = []
        for name, _, room, direction in map(self.coordinates.__getitem__, indices):
            step = room / 2**100
            there = self.residuals({**values, name: values[name] + direction * Value(step)})
            columns.append((there - here) / step)
        return np.array(columns, dtype=object).reshape(len(indices), len(here)).T


def to_float(x: Real) -> float:
    return float(arb(x))


def _used(name: str, nodes: Sequence[Node]) -> set[int]:
    """The entries of a variable that the nodes single out."""
    takes = (x for x in nodes if x.op is Op.TAKE and x.args[0].attrs == (name,))
    return {entry for take in takes for entry in take.attrs}


def _coordinates(name: str, domain: Domain, value: Value, used: set[int]) -> Iterator[Coordinate]:
    """Those with the most room. An entry on a wall has none, and a low rank stays low."""
    has, parts = domain.constraints.__contains__, (value.re, value.imag)
    sizes = np.hypot(*(each(to_float, part).astype(float) for part in parts))
    rooms = np.full(value.shape, sizes.max() or 1.0)
    if has(C.PSD):
        roots = np.sqrt(sizes.diagonal(0, -2, -1))
        rooms = roots[..., :, None] * roots[..., None, :]
    if has(C.NONNEGATIVE) or has(C.POSITIVE):
        rooms = np.minimum(rooms, sizes)
    for bound in domain.bounds or ():
        rooms = np.minimum(rooms, abs(each(to_float, value.re).astype(float) - approximate(bound)))
    matrices = np.ndindex(value.shape[:-2]) if has(C.PSD) or domain.rank else ()
    ranges = {at: _range(value[at], sizes[at].max(axis=0)) for at in matrices}
    flat = np.ravel(rooms)
    # Where only some entries can be taken, the largest are the likeliest to differ in their slopes.
    ties = np.ravel(sizes) * (flat.size > _SPARE_COORDINATES)
    order = sorted(np.flatnonzero(flat > 0), key=lambda k: (k not in used, -flat[k], -ties[k]))
    for entry in order:
        at = tuple(map(int, np.unravel_index(entry, value.shape)))
        if has(C.HERMITIAN) and (at[-2] > at[-1] or (at[-2] == at[-1] and has(C.ZERO_DIAGONAL))):
            continue
        is_real = not domain.complex or (has(C.HERMITIAN) and at[-2] == at[-1])
        for part in range(1 if is_real else 2):
            direction = _direction(value.shape, at, part, has(C.HERMITIAN), ranges.get(at[:-2]))
            if direction is not None:
                room = fmpq(2) ** math.frexp(flat[entry])[1]
                yield Coordinate(name, parts[part][at], room, direction)


def _range(matrix: Value, sizes: np.ndarray) -> dict[int, Value] | None:
    """If A has dependent columns: those of V with A = A[:, P] Vᴴ, under their places P."""
    n, order = len(sizes), np.argsort(-sizes, kind="stable")
    # With a column beside its multiple by i, the pivots of a complex matrix come in pairs.
    width = 1 if matrix.im is None else 2
    columns = (order[:, None] + n * np.arange(width)).ravel()
    echelon, rank = to_matrix(matrix.embedded()[:, columns]).rref()
    if rank == n * width:
        return None
    rows = to_array(echelon)[:rank:width]
    places = [int(columns[np.flatnonzero(row != ZERO)[0]]) for row in rows]
    rows = rows[:, np.argsort(columns)]
    return {
        place: Value(row[:n], None if width == 1 else row[n:])
        for place, row in zip(places, rows, strict=True)
    }


def _direction(
    shape: tuple[int, ...], at: tuple[int, ...], part: int, mirrored: bool, basis: dict | None
) -> Value | None:
    parts = filled((2, *shape), ZERO)
    if basis is None:
        parts[(part, *at)] = ONE
        if mirrored:
            parts[(part, *at[:-2], at[-1], at[-2])] = -ONE if part else ONE
    elif at[-1] in basis and not mirrored:
        row = basis[at[-1]].conjugate() * (Value(ZERO, ONE) if part else Value(ONE))
        parts[(0, *at[:-1])], parts[(1, *at[:-1])] = row.re, row.imag
    elif at[-2] in basis and at[-1] in basis:
        term = basis[at[-2]][:, None] * basis[at[-1]].conjugate()
        term = term * Value(ZERO, ONE) if part else term
        term = term if at[-2] == at[-1] else term + term.adjoint()
        parts[(0, *at[:-2])], parts[(1, *at[:-2])] = term.re, term.imag
    else:
        return None
    return Value(parts[0], parts[1] if (parts[1:] != ZERO).any() else None)
