"""Building, rearranging and indexing arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from proofs_check.graph import Node, Op
from proofs_check.language.arithmetic import broadcast, common_shape, conj, multiply
from proofs_check.language.builder import (
    Builder,
    Shape,
    Value,
    check_size,
    integer,
    integers,
    value_name,
)
from proofs_check.language.facts import rank_bound
from proofs_check.language.limits import MAX_AXES
from proofs_check.language.messages import Fault, shape_name

_INDICES_PER_STEP = 8
_FAR = 10**9


def matrix(g: Builder, value: Value, square: bool = False) -> Node:
    x = g.node(value)
    if len(x.shape) != 2 or (square and x.shape[0] != x.shape[1]):
        advice = " Take one member of a stack, as in `A[0]`." if len(x.shape) == 3 else ""
        raise Fault(f"this needs a {'square ' * square}matrix, and got {value_name(x)}.{advice}")
    return x


def axes_of(ndim: int, value: Value, role: str = "an axis") -> tuple[int, ...]:
    """Distinct positions among `ndim`, where negative ones count from the end."""
    given = integers(value, role)
    for axis in given:
        if not -ndim <= axis < ndim:
            raise Fault(f"{role} must be below {ndim}, counting from 0; got {value_name(axis)}.")
    axes = tuple(axis % ndim for axis in given)
    if len(set(axes)) < len(axes):
        raise Fault(f"{role} is repeated in {given}.")
    return axes


def array(g: Builder, items: Value) -> Node:
    return g.node(items)


def eye(g: Builder, n: Value) -> Node:
    return g.make(Op.EYE, shape=(integer(n, "a size", 1),) * 2)


def _sizes(shape: tuple[Value, ...], least: int = 1) -> Shape:
    return integers(shape[0] if len(shape) == 1 else shape, "a size", least)


def ones(g: Builder, *shape: Value) -> Node:
    return broadcast(g, g.node(1), _sizes(shape))


def zeros(g: Builder, *shape: Value) -> Node:
    return broadcast(g, g.node(0), _sizes(shape))


def reshape(g: Builder, x: Value, *shape: Value) -> Node:
    x, sizes = g.node(x), _sizes(shape, -1)
    entries, rest = math.prod(x.shape), -math.prod(sizes)
    if sizes.count(-1) == 1 and rest and entries % rest == 0:
        sizes = tuple(entries // rest if size == -1 else size for size in sizes)
    if -1 in sizes or math.prod(sizes) != entries:
        wanted = ", ".join(map(value_name, sizes))
        raise Fault(f"cannot reshape {shape_name(x.shape)} to ({wanted}).")
    if x.op is Op.RESHAPE and x.shape != sizes and x.facts.real == x.args[0].facts.real:
        return g.learn(reshape(g, x.args[0], sizes), nonnegative=x.facts.nonnegative)
    return x if x.shape == sizes else g.make(Op.RESHAPE, (x,), sizes)


def transpose(g: Builder, x: Value, axes: Value = None) -> Node:
    x = g.node(x)
    unmoved = tuple(range(len(x.shape)))
    order = unmoved[::-1] if axes is None else axes_of(len(x.shape), axes)
    if len(order) != len(unmoved):
        raise Fault(f"transposing {shape_name(x.shape)} needs all its axes, and got {order}.")
    if order == unmoved:
        return x
    if x.facts.hermitian and x.facts.real and order[:-2] == unmoved[:-2]:
        return x
    if x.op is Op.CONJ:
        return conj(g, transpose(g, x.args[0], order))
    if x.op is Op.TRANSPOSE and tuple(x.attrs[axis] for axis in order) == unmoved:
        return x.args[0]
    return g.make(Op.TRANSPOSE, (x,), tuple(x.shape[axis] for axis in order), order)


def adjoint(g: Builder, x: Value) -> Node:
    """The conjugate transpose, of each matrix in a stack."""
    x = g.node(x)
    if x.facts.hermitian:
        return x
    axes = tuple(range(len(x.shape)))
    return conj(g, transpose(g, x, axes[:-2] + axes[-2:][::-1]))


def matmul(g: Builder, left: Value, right: Value) -> Node:
    a, b = g.node(left), g.node(right)
    if not a.shape or not b.shape:
        raise Fault("`@` multiplies matrices and vectors. Multiply by a scalar with `*`.")
    if a.shape[-1] != b.shape[-2:][0]:
        raise Fault(f"the shapes do not match: {shape_name(a.shape)} @ {shape_name(b.shape)}.")
    columns = b.shape[-1:] if len(b.shape) > 1 else ()
    shape = common_shape(a.shape[:-2], b.shape[:-2]) + a.shape[-2:-1] + columns
    return g.make(Op.MATMUL, (a, b), shape)


def concatenate(g: Builder, parts: Sequence[Node], axis: int) -> Node:
    first = parts[0].shape
    for part in parts:
        if (part.shape[:axis], part.shape[axis + 1 :]) != (first[:axis], first[axis + 1 :]):
            raise Fault(f"the blocks do not fit: {shape_name(first)} and {shape_name(part.shape)}.")
    shape = (*first[:axis], sum(part.shape[axis] for part in parts), *first[axis + 1 :])
    return g.make(Op.CONCATENATE, tuple(parts), shape, (axis,)) if len(parts) > 1 else parts[0]


def block(g: Builder, rows: Value) -> Node:
    if not isinstance(rows, tuple) or not rows or () in rows:
        raise Fault("`block` takes a list of rows, as in `block([[A, B], [C, D]])`.")
    nested = all(isinstance(row, tuple) for row in rows)
    grid = []
    for row in rows if nested else (rows,):
        g.budget.spend(2 * len(row))
        grid.append([g.node(part) for part in row])
    ndim = max(1 + nested, *(len(part.shape) for row in grid for part in row))
    if ndim > 2:
        raise Fault("`block` joins scalars, vectors and matrices, but not stacks.")
    grid = [[reshape(g, x, (1,) * (ndim - len(x.shape)) + x.shape) for x in row] for row in grid]
    whole = concatenate(g, [concatenate(g, row, ndim - 1) for row in grid], 0)
    if ndim < 2 or any(len(row) != len(grid) for row in grid):
        return whole
    pairs = [(grid[i][j], grid[j][i]) for i in range(len(grid)) for j in range(i)]
    diagonal = [row[i] for i, row in enumerate(grid)]
    if any(row[i].shape[1] != x.shape[0] for row in grid for i, x in enumerate(diagonal)):
        return whole
    direct_sum = all(_is_zero(a) and _is_zero(b) for a, b in pairs)
    return g.learn(
        whole,
        hermitian=all(x.facts.hermitian for x in diagonal)
        and (direct_sum or all(g.words.are_adjoint(a, b) for a, b in pairs)),
        psd=direct_sum and all(x.facts.psd for x in diagonal),
    )


def _is_zero(x: Node) -> bool:
    return x.op is Op.BROADCAST and x.args[0].value == 0


def diag(g: Builder, x: Value) -> Node:
    x = g.node(x)
    if len(x.shape) == 1:
        spread = multiply(g, x, eye(g, x.shape[0]))
        return g.learn(spread, hermitian=x.facts.real, psd=x.facts.nonnegative)
    rows, columns = matrix(g, x).shape
    if rows != columns:
        return index(g, x, (tuple(range(min(rows, columns))),) * 2)
    entries = g.make(Op.SUM, (multiply(g, x, eye(g, rows)),), (rows,), ((1,),))
    return g.learn(entries, real=x.facts.hermitian, nonnegative=x.facts.psd)


def outer(g: Builder, x: Value, y: Value) -> Node:
    column, other = reshape(g, x, -1, 1), reshape(g, y, -1)
    if other.op is Op.CONJ:
        return matmul(g, column, adjoint(g, reshape(g, other.args[0], -1, 1)))
    if column.op is Op.RESHAPE and column.args[0].op is Op.CONJ:
        column = conj(g, reshape(g, column.args[0].args[0], -1, 1))
    return matmul(g, column, transpose(g, reshape(g, other, -1, 1)))


def kron(g: Builder, x: Value, y: Value, *more: Value) -> Node:
    a = g.node(x)
    for b in map(g.node, (y, *more)):
        ndim = max(len(a.shape), len(b.shape))
        left, right = ((1,) * (ndim - len(z.shape)) + z.shape for z in (a, b))
        product = multiply(
            g,
            reshape(g, a, tuple(size for m in left for size in (m, 1))),
            reshape(g, b, tuple(size for n in right for size in (1, n))),
        )
        product = reshape(g, product, tuple(m * n for m, n in zip(left, right, strict=True)))
        if len(a.shape) == len(b.shape) == 2:
            g.learn(
                product,
                hermitian=a.facts.hermitian and b.facts.hermitian,
                psd=a.facts.psd and b.facts.psd,
                unit_diagonal=a.facts.unit_diagonal and b.facts.unit_diagonal,
                rank=rank_bound(a) * rank_bound(b),
            )
        a = product
    return a


def roll(g: Builder, x: Value, shift: Value, axis: Value = None) -> Node:
    import numpy as np

    x = g.node(x)
    along = None if axis is None else axes_of(len(x.shape), integer(axis, "an axis"))[0]
    period = math.prod(x.shape) if along is None else x.shape[along]
    return _take(g, x, np.roll(_positions(g, x), integer(shift, "a shift") % period, along))


def _positions(g: Builder, x: Node) -> Any:
    import numpy as np

    entries = math.prod(x.shape)
    g.budget.spend(20 + entries // 1000)
    return np.arange(entries).reshape(x.shape)


def _take(g: Builder, x: Node, positions: Any) -> Node:
    g.budget.spend(positions.size // _INDICES_PER_STEP)
    flat = tuple(positions.ravel().tolist())
    if x.op is Op.TAKE:  # so that A[s][:, s] is seen to be a principal submatrix
        x, flat = x.args[0], tuple([x.attrs[position] for position in flat])
    if len(flat) == math.prod(x.shape) and flat == tuple(range(len(flat))):
        return reshape(g, x, positions.shape)
    return g.make(Op.TAKE, (x,), positions.shape, flat)


def index(g: Builder, x: Node, parts: tuple[Value, ...]) -> Value:
    """NumPy's x[parts]. An empty selection is an empty list, which a sum takes as 0."""
    if not x.shape:
        raise Fault("a scalar cannot be indexed.")
    if len(parts) > MAX_AXES:
        raise Fault(f"an array has at most {MAX_AXES} axes, and this names {len(parts)}.")
    plain = tuple([_plain_index(g, part) for part in parts])
    key = (x, repr(plain))
    if key not in g.selections:
        g.selections[key] = _select(g, x, plain)
    return g.selections[key]


def _plain_index(g: Builder, part: Value, nested: bool = False) -> Any:
    if isinstance(part, slice):
        return slice(*(end and _clipped(end) for end in (part.start, part.stop, part.step)))
    if not nested and (part is None or part is Ellipsis):
        return part
    if isinstance(part, Node) and part.op is Op.STACK:
        part = part.args
    if isinstance(part, tuple):
        g.budget.spend(len(part))
        return [_plain_index(g, item, nested=True) for item in part]
    return _clipped(integer(part, "an index"))


def _clipped(position: int) -> int:
    """The same position in any array that can exist, in few digits."""
    return max(-_FAR, min(position, _FAR))


def _select(g: Builder, x: Node, parts: tuple[Any, ...]) -> Value:
    import numpy as np

    one_member = 0 < len(parts) <= len(x.shape) and all(isinstance(part, int) for part in parts)
    written = g.as_written.get(x, x)
    if written.op is Op.STACK and one_member and -x.shape[0] <= parts[0] < x.shape[0]:
        member = written.args[parts[0]]
        return index(g, member, parts[1:]) if parts[1:] else member
    try:
        # Index lists broadcast against each other, so measure the result before it is made.
        lists = [np.shape(part) for part in parts if isinstance(part, list)]
        every = _positions(g, x)
        per_item = every[tuple(slice(1) if isinstance(part, list) else part for part in parts)].size
        check_size((per_item * math.prod(np.broadcast_shapes(*lists)),))
        positions = every[parts]
    except (IndexError, ValueError, OverflowError) as error:
        advice = " Select the rows in a tuple s with `A[s, :]`." * ("too many" in str(error))
        raise Fault(f"cannot index {shape_name(x.shape)}: {error}.{advice}") from None
    return _take(g, x, positions) if positions.size else ()


def members(g: Builder, value: Value) -> tuple[Value, ...]:
    """What a loop over the value yields."""
    if isinstance(value, tuple):
        return value
    if isinstance(value, Node) and value.shape:
        g.budget.spend(value.shape[0])
        return tuple(index(g, value, (i,)) for i in range(value.shape[0]))
    raise Fault(f"cannot loop over {value_name(value)}. Try `range(...)`.")
