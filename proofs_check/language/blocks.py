"""Matrices that are put together from blocks or factors."""

from collections.abc import Sequence

from proofs_check.graph import Node, Op
from proofs_check.language.arithmetic import conj, multiply
from proofs_check.language.arrays import adjoint, matmul, transpose
from proofs_check.language.builder import Builder, Value
from proofs_check.language.messages import Fault, shape_name
from proofs_check.language.reader import Applicable
from proofs_check.language.shapes import reshape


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
        and (direct_sum or all(g.structure.are_adjoint(a, b) for a, b in pairs)),
        psd=direct_sum and all(x.facts.psd for x in diagonal),
    )


def _is_zero(x: Node) -> bool:
    return x.op is Op.BROADCAST and x.args[0].value == 0


def outer(g: Builder, x: Value, y: Value) -> Node:
    column, other = reshape(g, x, -1, 1), reshape(g, y, -1)
    if other.op is Op.CONJ:
        return matmul(g, column, adjoint(g, reshape(g, other.args[0], -1, 1)))
    if column.op is Op.RESHAPE and column.args[0].op is Op.CONJ:
        column = conj(g, reshape(g, column.args[0].args[0], -1, 1))
    return matmul(g, column, transpose(g, reshape(g, other, -1, 1)))


def kron(g: Builder, x: Value, y: Value, *more: Value) -> Node:
    for factor in (x, y, *more):
        if isinstance(factor, Applicable):
            return factor.kron(g, (x, y, *more))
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
                rank=a.rank_bound * b.rank_bound,
            )
        a = product
    return a
