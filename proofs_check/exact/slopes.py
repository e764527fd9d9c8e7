"""Enclosing the slopes of a graph's nodes, everywhere on a box, along one direction at a time.

It starts from an `Evaluation` of the whole box that left nothing unproved. A node that gets a slope
is Lipschitz along each line of that direction, and its derivative, wherever it has one, lies in
the enclosure. So kinks, as of `abs` and `max`, give a wide slope. A jump, or a primitive with no
rule here, raises `Imprecise`. An entry whose value is exact on the whole box is constant there.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from operator import add, attrgetter
from pkgutil import resolve_name
from typing import Any

import numpy as np
from flint import acb, arb, fmpq

from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.scalars import FUNCTION_COST, ONE, ZERO, Real, may_equal, plus_or_minus
from proofs_check.exact.table import REARRANGEMENTS, computation
from proofs_check.exact.values import Value, each, filled, join, lines_of, settle
from proofs_check.exact.work import Imprecise, Undefined, Work
from proofs_check.graph import Node, Op, ancestors

Map = Callable[[Value], Value]  # from an argument's slope to its share of the result's

_LINEAR = {Op.ADD, Op.SUBTRACT, Op.NEGATIVE, Op.CONJ, Op.SUM, Op.CUMSUM, *REARRANGEMENTS}
_CONTINUOUS = {Op.SPECTRAL_RADIUS, Op.NUMERICAL_RADIUS, Op.EIGVALS}  # and with no rule
_ONE = Value(ONE, height=1)


class Slopes:
    """With `for_continuity` they mean nothing, but to get them proves the roots continuous."""

    def __init__(
        self, evaluation: Evaluation, roots: Sequence[Node], for_continuity: bool = False
    ) -> None:
        self._excused = _CONTINUOUS if for_continuity else set()
        self._work, self._values, self._roots = evaluation.work, evaluation.values, roots
        found = ((node, self._values[node]) for node in ancestors(roots))
        self._nodes = [node for node, x in found if isinstance(x, Value) and not x.is_exact]
        self._maps: dict[tuple[Node, int], Map] = {}

    def along(self, direction: Mapping[str, Value]) -> dict[Node, Value]:
        """The slope of each root."""
        slopes: dict[Node, Value] = {}
        for node in self._nodes:
            self._work.spend(len(node.args) + 1, native=True)
            if node.op is Op.VARIABLE and node.attrs[0] in direction:
                slopes[node] = settle(self._work, direction[node.attrs[0]])
            elif any(arg in slopes for arg in node.args):
                slopes[node] = self._slope(node, slopes)
        return {root: slopes.get(root) or _zeros(root) for root in self._roots}

    def _slope(self, node: Node, slopes: Mapping[Node, Value]) -> Value:
        work, y = self._work, self._values[node]
        work.spend(8 * y.re.size + 40, max(slopes[x].height for x in node.args if x in slopes))
        try:
            slope = self._chained(node, slopes)
            im = None if y.im is None else _unless_exact(y.im, slope.imag)
            slope = settle(work, Value(_unless_exact(y.re, slope.re), im))
            if work.doubts:
                raise Imprecise(work.doubts.pop())
        except (Imprecise, Undefined):
            raise Imprecise(f"no slope of `{node.source or node.op}` is known on the box") from None
        return slope

    def _chained(self, node: Node, slopes: Mapping[Node, Value]) -> Value:
        if node.op in self._excused:
            return Value(*filled((2, *node.shape), plus_or_minus(ONE)))
        if node.op in _LINEAR:
            given = [slopes.get(arg) or _zeros(arg) for arg in node.args]
            if node.op in REARRANGEMENTS:
                return REARRANGEMENTS[node.op](node, *given)
            return compute(self._work, node.op, *node.attrs, *given)
        shares = []
        for place, arg in enumerate(node.args):
            if arg in slopes:
                if (node, place) not in self._maps:
                    values = [self._values[x] for x in (node, *node.args)]
                    self._maps[node, place] = _map(self._work, node.op, place, *node.attrs, *values)
                shares.append(self._maps[node, place](slopes[arg]))
        return reduce(add, shares)


def _zeros(node: Node) -> Value:
    return Value(filled(node.shape, ZERO))


def _is_exact(part: np.ndarray) -> np.ndarray:
    return each(lambda x: type(x) is fmpq, part).astype(bool)


def _unless_exact(part: np.ndarray, slope: np.ndarray) -> np.ndarray:
    return np.where(_is_exact(part), ZERO, slope)


def compute(work: Work, op: Op, *given: Any) -> Value:
    """A primitive, of its attributes and arguments, with its work counted."""
    values = [x for x in given if isinstance(x, Value)]
    work.spend(4 * sum(x.re.size for x in values) + 20, sum(x.height for x in values))
    return settle(work, computation(op)(work, *given))


def _map(work: Work, op: Op, place: int, *given: Any) -> Map:
    """For the argument at `place`, given the attributes, the value y, and the arguments."""
    do = partial(compute, work)
    match op, place, given:
        case Op.REQUIRE, 0, _:
            return lambda d: d
        case Op.MULTIPLY | Op.MATMUL | Op.CONVOLVE, _, (_, a, b):
            return (lambda d: do(op, a, d)) if place else (lambda d: do(op, d, b))
        case Op.INV, 0, (y, _):
            return lambda d: -do(Op.MATMUL, do(Op.MATMUL, y, d), y)
        case Op.EXPM, 0, (_, a):  # it is the corner of expm([[A, D], [0, A]])
            n = len(a.re)
            return lambda d: do(op, join(_triangular, (a, d)))[:n, n:]
        case Op.DET | Op.PER, 0, (_, a):
            return partial(_row_by_row, work, op, a)
        case Op.PROD, 0, (axes, _, x):
            last = partial(lines_of, axes=axes)
            return lambda d: _running(work, x.linear(last), d.linear(last))[..., -1]
        case Op.CUMPROD, 0, (axis, _, x):
            swap = partial(np.swapaxes, axis1=axis, axis2=-1)
            return lambda d: _running(work, x.linear(swap), d.linear(swap)).linear(swap)
        case Op.MIN | Op.MAX, 0, (axes, y, x):
            return lambda d: _chosen(work, y.re, *(lines_of(z.re, axes) for z in (x, d)))
        case Op.SORT, 0, (axis, y, x):
            beside = partial(np.expand_dims, axis=axis)
            return lambda d: _chosen(
                work, y.re, *(beside(np.moveaxis(z.re, axis, -1)) for z in (x, d))
            )
        case Op.ABS, 0, (y, x) if x.im is not None:
            unit = do(Op.DIVIDE, x.conjugate(), harmless(y, y))
            return lambda d: Value(do(Op.MULTIPLY, unit, d).re)
        case Op.GAMMA, 0, (y, x):
            work.spend((FUNCTION_COST + work.bits // 8) * 2 * x.re.size)
            psi = np.asarray(
                np.frompyfunc(lambda *z: acb(*map(arb, z)).digamma(), 2, 1)(x.re, x.imag)
            )
            re, im = (each(attrgetter(part), psi) for part in ("real", "imag"))
            return partial(do, Op.MULTIPLY, do(Op.MULTIPLY, y, Value(re, im)))
        case Op.EACH, _, (inner, attrs, are_stacks, *values):
            return _of_members(work, inner, place, attrs, (True, *are_stacks), values)
    if (factor := _factor(do, op, place, given)) is not None:
        return partial(do, Op.MULTIPLY, factor)
    return resolve_name("proofs_check.exact.spectral_slopes:slope_map")(work, op, place, *given)


def _factor(do: Callable[..., Value], op: Op, place: int, given: Sequence[Any]) -> Value | None:
    """The derivative of a function of each entry."""
    match op, place, given:
        case Op.DIVIDE, _, (y, _, divisor):
            return do(op, -y if place else _ONE, divisor)
        case Op.POWER, 0, (y, x, t):
            return do(Op.MULTIPLY, t, do(op, harmless(x, y), do(Op.SUBTRACT, t, _ONE)))
        case Op.POWER, 1, (y, x, _) if x.im is None:
            return do(Op.MULTIPLY, y, do(Op.LOG, harmless(x, y)))
        case Op.EXP, 0, (y, _):
            return y
        case Op.LOG, 0, (_, x):
            return do(Op.DIVIDE, _ONE, x)
        case Op.XLOGX, 0, (y, x):
            return do(Op.ADD, _ONE, do(Op.LOG, harmless(x, y)))
        case Op.SIN, 0, (_, x):
            return do(Op.COS, x)
        case Op.COS, 0, (_, x):
            return -do(Op.SIN, x)
        case Op.ABS, 0, (_, x):
            return x.entrywise(lambda a: ONE if a > 0 else -ONE if a < 0 else plus_or_minus(ONE))
    return None


def harmless(x: Value, y: Value) -> Value:
    """x, with 1 wherever y is constant: no slope is needed there, and there may be none."""
    constant = _is_exact(y.re) & _is_exact(y.imag)
    im = None if x.im is None else np.where(constant, ZERO, x.im)
    return Value(np.where(constant, ONE, x.re), im, x.height)


def _triangular(parts: list[np.ndarray]) -> np.ndarray:
    return np.block([parts, [filled(parts[0].shape, ZERO), parts[0]]])


def _row_by_row(work: Work, op: Op, matrix: Value, slope: Value) -> Value:
    """Of a function that is linear in each row."""
    total, rows = Value(ZERO), np.arange(len(matrix.re))[:, None]
    for row in np.flatnonzero(~((slope.re == ZERO) & (slope.imag == ZERO)).all(axis=1)):
        replaced = join(partial(np.choose, rows == row), (matrix, slope))
        total = compute(work, Op.ADD, total, compute(work, op, replaced))
    return total


def _running(work: Work, x: Value, slope: Value) -> Value:
    """Of the running products along the last axis."""
    products, slopes = compute(work, Op.CUMPROD, x.re.ndim - 1, x), [slope[..., 0]]
    for k in range(1, x.shape[-1]):
        old = compute(work, Op.MULTIPLY, slopes[-1], x[..., k])
        new = compute(work, Op.MULTIPLY, products[..., k - 1], slope[..., k])
        slopes.append(compute(work, Op.ADD, old, new))
    return join(partial(np.stack, axis=-1), tuple(slopes))


def _chosen(work: Work, y: np.ndarray, lines: np.ndarray, slopes: np.ndarray) -> Value:
    """Of entries y that each equal some entry of their line."""
    work.spend(2 * y.size * lines.shape[-1], work.max_height)
    lines, slopes = (np.broadcast_to(z, (*y.shape, z.shape[-1])) for z in (lines, slopes))

    def hull(at: tuple[int, ...]) -> Real:
        pairs = zip(lines[at], slopes[at], strict=True)
        return reduce(arb.union, (arb(d) for x, d in pairs if may_equal(x, y[at])))

    return Value(np.array(list(map(hull, np.ndindex(y.shape))), dtype=object).reshape(y.shape))


def _of_members(
    work: Work, op: Op, place: int, attrs: tuple, are_stacks: tuple, values: Sequence[Any]
) -> Map:
    maps = []
    for k in range(len(values[0].re)):
        members = [x[k] if is_stack else x for x, is_stack in zip(values, are_stacks, strict=True)]
        maps.append(_map(work, op, place, *attrs, *members))
    is_stack = are_stacks[1 + place]
    return lambda d: join(np.stack, tuple(f(d[k] if is_stack else d) for k, f in enumerate(maps)))
