"""The parts of a composite system."""

import math

from proofs_check.graph import Node
from proofs_check.language.arithmetic import multiply
from proofs_check.language.arrays import axes_of, eye, square, transpose
from proofs_check.language.builder import Builder, Value, integers, value_name
from proofs_check.language.messages import Fault
from proofs_check.language.reductions import total
from proofs_check.language.shapes import reshape
from proofs_check.ops import Shape


def split(size: int, dims: Value, chosen: Value) -> tuple[Shape, Shape, Shape]:
    """The sizes of the subsystems, the chosen ones in their order, and the others."""
    sizes = integers(dims, "a subsystem's size", 1)
    if math.prod(sizes) != size:
        given = ", ".join(map(value_name, sizes))
        raise Fault(f"the subsystems' sizes ({given}) must multiply to {size}.")
    picked = axes_of(len(sizes), chosen, "a subsystem")
    return sizes, picked, tuple(i for i in range(len(sizes)) if i not in picked)


def marginal(g: Builder, p: Value, dims: Value, keep: Value) -> Node:
    p = g.node(p)
    sizes, kept, dropped = split(math.prod(p.shape), dims, keep)
    summed = total(g, reshape(g, p, sizes), axis=dropped)
    return reshape(g, transpose(g, summed, tuple(sorted(kept).index(i) for i in kept)), -1)


def ptrace(g: Builder, R: Value, dims: Value, keep: Value) -> Node:
    R = square(g, R)
    sizes, kept, dropped = split(R.shape[0], dims, keep)
    n = math.prod(sizes[i] for i in kept)
    rest = R.shape[0] // n
    order = kept + dropped
    grouped = transpose(g, reshape(g, R, sizes * 2), order + tuple(i + len(sizes) for i in order))
    diagonal = multiply(
        g, reshape(g, grouped, n, rest, n, rest), reshape(g, eye(g, rest), rest, 1, rest)
    )
    reduced = total(g, diagonal, axis=(1, 3))
    return g.learn(reduced, hermitian=R.facts.hermitian, psd=R.facts.psd, rank=R.rank_bound * rest)


def ptranspose(g: Builder, R: Value, dims: Value, which: Value) -> Node:
    R = square(g, R)
    sizes, swapped, _ = split(R.shape[0], dims, which)
    k = len(sizes)
    order = tuple((i + k) % (2 * k) if i % k in swapped else i for i in range(2 * k))
    result = reshape(g, transpose(g, reshape(g, R, sizes * 2), order), R.shape)
    return g.learn(result, hermitian=R.facts.hermitian, unit_diagonal=R.facts.unit_diagonal)
