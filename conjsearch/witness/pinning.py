"""From any tie of a strict claim to a simple one: fix an entry, solve again in floats, and repeat.

Ties often form a large family, of which a descent finds a typical member: irrational in every
entry. The family's freedom is spent here on simple values, until the entries left are determined.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from conjsearch.chunks import Floats
from conjsearch.costs import float_cost
from conjsearch.floats.lowering import Values
from conjsearch.floats.structure import bound_nodes, reachable, structure
from conjsearch.search.compiler import Build, CompiledFunction
from conjsearch.sets.charts import to_coordinates, to_points
from conjsearch.sets.lattices import Simplest
from conjsearch.sets.layout import chart_cost, families
from conjsearch.sets.rationals import approximate
from conjsearch.sets.snapping import Meter
from conjsearch.witness.equations import Stuck
from conjsearch.witness.faces import Face, vanishing
from proofs_check.graph import Comparison, Node, Op, Program, Relation
from proofs_check.language.zeros import zeros

COMPILING_SECONDS = 0.3
_SOLVED, _DIFFERENCE = 1e-13, 1e-5  # a residual, and the step of a central difference
_FLAT, _STILL = 1e-7, 1e-4  # a singular value, and a rate of change along the family, that are 0
_MOST_STEPS = 60
# The denominators of the values that an entry is fixed at, in turn, and the tries with each.
_TRIES = {0: 6, 1: 12, 2: 8, 3: 4, 4: 4, 16: 2}
_RATIONAL, _LONGEST = Simplest(1e-10), 10_000  # a longer fraction is that near by chance


class Solution(NamedTuple):
    x: np.ndarray  # the charts' coordinates, and then any multipliers
    pins: dict[int, float]
    entries: np.ndarray  # of all the variables
    mobility: np.ndarray  # how fast each can change, within the ties that keep the pins


def tie_equations(face: Face) -> tuple[Node | None, list[Node]]:
    """A gap that is stationary at the tie, unless it is a sum of squares or a norm; and the nodes
    that are 0 there."""
    claim, gap = face.claim, None
    parts = zeros(claim)
    pair = claim.larger, claim.smaller
    is_whole = len(parts) == 1 and (parts[0] in pair or parts[0].args == pair)
    if is_whole and claim.relation is Relation.BELOW:
        gap, rows = face.difference(claim), []
    else:
        rows = [face.difference(claim)] if is_whole else list(map(face.smooth, parts))
    assumed = [zero for equation in face.equations for zero in zeros(equation)]
    return gap, [*rows, *assumed, *face.tight, *face.ties]


class Ties:
    """The ties on one face. The thread must hold a device. Any method may raise `Stuck`."""

    def __init__(self, face: Face, floats: Floats, meter: Meter) -> None:
        program, self._meter = face.program, meter
        self._gap, self._rows = tie_equations(face)
        self._layout = families(program.domains, "square")
        roots = [*self._rows, *filter(None, [self._gap])]
        self._nodes, self._bounds = reachable(roots), reachable(bound_nodes(program))
        named = (x for x in (*self._nodes, *self._bounds) if x.op is Op.PARAMETER)
        self._parameters = {x.attrs[0]: np.float64(approximate(x)) for x in named}
        x = to_coordinates(self._layout, floats, approximate, None)
        self._size = len(x)
        shapes = [(1 + f.domain.complex, len(f.names), *f.domain.shape) for f in self._layout]
        self._lines = np.cumsum([not at[-1] for shape in shapes for at in np.ndindex(shape)]) - 1
        count = sum(np.prod(x.shape, dtype=int) * (2 - x.facts.real) for x in self._rows)
        if self._gap and count >= len(x):  # so many equations leave the gap no freedom
            self._gap, self._rows, count = None, roots, count + 1
        self._start = np.r_[x, np.zeros(count if self._gap else 0)]
        self._count = len(self._start) + 1 if self._gap else count
        each = 1e-6 + chart_cost(program.domains) + float_cost(self._nodes)
        size = len(self._start)
        self._cost = 2e-4 + size * each / 2 + 8e-11 * size**2 * (size + self._count)
        meter(20 * self._cost)
        key = "ties", self._gap is None, structure(_about(program, roots))
        self._function = CompiledFunction(
            Build(key), self._linearised, lambda: (None, self._start, self._parameters)
        )

    def nearest(self) -> Solution:
        x = self._start.copy()
        if len(x) > self._size:
            values, slopes = self._function(None, x, self._parameters)
            rows, multipliers = slice(self._size), slice(self._size, None)
            system = np.nan_to_num(slopes[rows, multipliers]), -np.nan_to_num(values[rows])
            x[multipliers] = np.linalg.lstsq(*system, rcond=_FLAT)[0]
        return self._solve(x, {})

    def simpler(self, here: Solution, refused: set[tuple[int, float]]) -> Iterator[Solution]:
        """With one more pin, the simplest first, and last any that leaves irrational entries."""
        spare, moving = [], here.mobility > _STILL
        tiers = (
            islice((x for x in _choices(here, self._lines, denominator) if x not in refused), tries)
            for denominator, tries in _TRIES.items()
        )
        for entry, value in chain.from_iterable(tiers):
            refused.add((entry, value))
            with suppress(Stuck):
                there = self._solve(here.x, {**here.pins, entry: value})
                if all(map(_looks_rational, there.entries[moving & (there.mobility <= _STILL)])):
                    yield there
                else:
                    spare.append(there)
        yield from spare

    def point(self, solution: Solution) -> Floats:
        found: dict[str, np.ndarray] = {}
        rest = solution.entries
        for family in self._layout:
            shape = 1 + family.domain.complex, len(family.names), *family.domain.shape
            parts, rest = np.split(rest, [np.prod(shape)])
            real, *imaginary = parts.reshape(shape)
            arrays = real + 1j * imaginary[0] if imaginary else real
            found |= dict(zip(family.names, arrays, strict=True))
        return found

    def _solve(self, x: np.ndarray, pins: dict[int, float]) -> Solution:
        """By damped Newton steps (Levenberg–Marquardt), for as long as they gain quickly."""
        rows = np.r_[: self._count, self._count + np.array([*pins], int)]
        targets = np.r_[np.zeros(self._count), [*pins.values()]]

        def look(x: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            self._meter(self._cost)
            values, slopes = map(np.asarray, self._function(None, x, self._parameters))
            is_finite = np.isfinite(values).all() and np.isfinite(slopes).all()
            return math.hypot(*values[rows] - targets) if is_finite else math.inf, values, slopes

        (miss, values, slopes), damping, misses = look(x), 0.1, list[float]()
        while _SOLVED / 30 < miss < np.inf and len(misses) < _MOST_STEPS:
            if len(misses) > 7 and miss > misses[-8] / 2:
                break
            misses.append(miss)
            jacobian = slopes[rows]
            normal = jacobian.T @ jacobian
            normal += (damping * miss + 1e-15 * normal.trace() + 1e-300) * np.eye(len(x))
            step = np.linalg.solve(normal, jacobian.T @ (values[rows] - targets))
            if (trial := look(x - step))[0] < miss:
                x, (miss, values, slopes), damping = x - step, trial, damping / 4
            elif miss < _SOLVED:
                break
            else:
                damping *= 8
        if not miss < _SOLVED * max(1, abs(values[self._count :]).max()) ** 2:
            raise Stuck
        self._meter(3 * self._cost)
        _, sizes, axes = np.linalg.svd(slopes[rows])
        along = axes[np.count_nonzero(sizes > _FLAT * sizes[0]) :]
        mobility = np.linalg.norm(slopes[self._count :] @ along.T, axis=1)
        return Solution(x, pins, values[self._count :], mobility)

    def _linearised(self, _: None, x: Any, parameters: dict[str, Any]) -> tuple[Any, Any]:
        """The residuals and then the entries, with their slopes. The first argument is donated."""
        steps = _DIFFERENCE * jnp.eye(len(x))
        points = jnp.concatenate([x[None], x + steps, x - steps])
        with jax.disable_jit():
            found = jax.vmap(lambda x: self._residuals(x, parameters))(points)
        ahead, behind = jnp.split(found[1:], 2)
        return found[0], (ahead - behind).T / (2 * _DIFFERENCE)

    def _residuals(self, x: Any, parameters: dict[str, Any]) -> Any:
        def lagrangian(at: Any) -> tuple[Any, list[Any]]:
            bound = Values(self._bounds, {}, parameters).__getitem__
            points = to_points(self._layout, at, bound, None)
            pairs = list(zip(self._layout, points, strict=True))
            named = {name: point[i] for of, point in pairs for i, name in enumerate(of.names)}
            values = Values(self._nodes, named, parameters)
            rows = _flat([(values[node], not node.facts.real) for node in self._rows])
            entries = _flat([(point, of.domain.complex) for of, point in pairs])
            if self._gap is None:
                return 0.0, [rows, entries]
            gap = values[self._gap]
            return gap + jnp.sum(x[self._size :] * rows), [rows, gap[None], entries]

        if self._gap is None:
            return jnp.concatenate(lagrangian(x)[1])
        slopes, rest = jax.grad(lagrangian, has_aux=True)(x[: self._size])
        return jnp.concatenate([slopes, *rest])


def _flat(arrays: list[tuple[Any, bool]]) -> Any:
    """Of arrays that each come with whether they are complex."""
    parts = (part for x, is_complex in arrays for part in (x.real, x.imag)[: 1 + is_complex])
    return jnp.concatenate([jnp.zeros(0), *map(jnp.ravel, parts)])


def _about(program: Program, roots: list[Node]) -> Program:
    """A program that is told from others by these nodes, as their compiled code must be."""
    equations: tuple[Comparison, ...] = tuple(map(vanishing, roots))
    return replace(program, assumptions=equations)


def _choices(here: Solution, rows: np.ndarray, denominator: int) -> Iterator[tuple[int, float]]:
    """Entries and values for them, the least move first. With no denominator the values are 0."""
    moving = np.flatnonzero(here.mobility > _STILL)
    entries, options = here.entries[moving], list[tuple[float, int, float]]()
    # A row that is fixed whole determines others early, while a bad choice can still be refused.
    company = 8.0 ** np.bincount(rows[[*here.pins]], minlength=len(rows))[rows[moving]]
    for rounding in (np.floor, np.ceil):
        values = rounding(entries * denominator) / max(denominator, 1)
        distances = abs(values - entries) / here.mobility[moving] * np.maximum(abs(values), 1) ** 2
        distances /= company
        options += zip(distances.tolist(), moving.tolist(), values.tolist(), strict=True)
    return (option[1:] for option in sorted(options))


def _looks_rational(x: float) -> bool:
    return _RATIONAL.nearest(x).denominator < _LONGEST
