"""Kets: vectors that the functions of states read as the pure states |x><x|.

A vector is a ket if it turns when every variable in `ket` is multiplied by one phase. So `U @ x`
and `kron(x, y)` are kets, and probabilities such as `abs(x) ** 2` are not.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from proofs_check.graph import Node, Op, ancestors
from proofs_check.language import divergences, information, subsystems
from proofs_check.language.arithmetic import conj, squared_modulus
from proofs_check.language.arrays import adjoint, matmul, psd, transpose
from proofs_check.language.blocks import outer
from proofs_check.language.builder import Builder, Value, value_name
from proofs_check.language.messages import Fault
from proofs_check.language.reader import Reader, Scope
from proofs_check.language.shapes import reshape
from proofs_check.ops import MOVING

AS_PURE_STATE = "reads a ket x as the pure state outer(x, conj(x))"
_MOVES = MOVING | {Op.REQUIRE}
_LINEAR = {*_MOVES, Op.NEGATIVE, Op.SUBTRACT, Op.ADD, Op.SUM, Op.CUMSUM}
_BOTH = (
    "Write `outer(v, conj(v))` for the pure state of a vector v, or `diag(v)` for probabilities."
)


class Phase(NamedTuple):
    turns: int = 0  # as the kets' common phase turns once; of a sum, its fastest term's
    adds_kets: bool = False  # so that a mixture may be meant


def bind(g: Builder, x: Node) -> Node:
    g.kets[x] = Phase(1)
    return x


def phase(g: Builder, value: Value) -> Phase:
    x = g.node(value)
    for node in ancestors([x], lambda node: () if node in g.kets else node.args):
        if node not in g.kets:
            g.kets[node] = _derive(g, node, [g.kets[arg] for arg in node.args])
    return g.kets[x]


def _derive(g: Builder, node: Node, given: list[Phase]) -> Phase:
    op, turns, adds = node.op, [p.turns for p in given], any(p.adds_kets for p in given)
    if not any(turns):
        return Phase()
    if op in _LINEAR:
        total, adds = max(turns, key=abs), adds or op in (Op.ADD, Op.SUM)
    elif op is Op.DIVIDE:
        total, divisor = turns[0] - turns[1], ancestors(node.args[1:])
        g.budget.spend(len(divisor))
        adds &= node.args[0] not in divisor  # what is divided by its own norm is a superposition
    else:
        total = {Op.CONJ: -1, Op.MULTIPLY: 1, Op.MATMUL: 1}.get(op, 0) * sum(turns)
        is_of_stack = any(t and len(arg.shape) > 1 for t, arg in zip(turns, node.args, strict=True))
        adds |= op is Op.MATMUL and is_of_stack and len(node.shape) == 1
    return Phase(total, adds and bool(total and node.shape))


def _is_ket(g: Builder, x: Node) -> bool:
    if len(x.shape) == 1 and x.op is Op.ABS and phase(g, x.args[0]).turns:
        raise Fault(f"the sizes of a ket's entries can be read in two ways. {_BOTH}")
    turns, adds_kets = phase(g, x)
    if turns and len(x.shape) == 2 and (x.op is Op.VARIABLE or x.shape[0] != x.shape[1]):
        raise Fault(
            f"this needs one state, and got {value_name(x)} that is made of kets. Take one ket of "
            "a stack with `x[i]`, and write `outer(x, conj(x))` to combine a ket with a matrix."
        )
    if adds_kets and len(x.shape) == 1:
        raise Fault(
            "a sum of kets can be read in two ways. For a superposition v, write `v / norm(v)` or "
            "`outer(v, conj(v))`. For a mixture, add the states, each as `outer(x, conj(x))`."
        )
    return bool(turns) and len(x.shape) == 1


def state(g: Builder, value: Value) -> Node:
    """A matrix as it is, and the pure state of a ket."""
    if _is_ket(g, x := g.node(value)):
        return outer(g, x, conj(g, x))
    if len(x.shape) == 1:
        raise Fault(f"a vector that is not a ket can be read in two ways. {_BOTH}")
    return x


def _von_neumann(g: Builder, R: Value) -> Node:
    return information.von_neumann(g, state(g, R))


def _ptranspose(g: Builder, R: Value, dims: Value, which: Value) -> Node:
    return subsystems.ptranspose(g, state(g, R), dims, which)


def _ptrace(g: Builder, R: Value, dims: Value, keep: Value) -> Node:
    """From the amplitudes, since the whole state of many subsystems would be too large."""
    if not _is_ket(g, x := g.node(R)):
        return subsystems.ptrace(g, state(g, x), dims, keep)
    sizes, kept, dropped = subsystems.split(x.shape[0], dims, keep)
    grouped = transpose(g, reshape(g, x, sizes), kept + dropped)
    factor = reshape(g, grouped, math.prod(sizes[i] for i in kept), -1)
    return g.learn(matmul(g, factor, adjoint(g, factor)), psd=True, factor=factor)


def _are_vectors(g: Builder, *values: Value) -> bool:
    """And none is a ket."""
    return all(len(x.shape) == 1 and not _is_ket(g, x) for x in map(g.node, values))


def _relative_entropy(g: Builder, R: Value, S: Value) -> Node:
    if not _are_vectors(g, R, S):
        R, S = state(g, R), state(g, S)
    return divergences.relative_entropy(g, R, S)


def _fidelity(g: Builder, R: Value, S: Value) -> Node:
    """<x|S|x>, which unlike the roots of singular matrices is rational and smooth."""
    x, other = sorted(map(g.node, (R, S)), key=lambda node: not _is_ket(g, node))
    if not _is_ket(g, x):
        return divergences.fidelity(g, R, S)
    if other.shape[:1] != x.shape:
        raise Fault(f"the shapes do not match: {value_name(R)} and {value_name(S)}.")
    if _is_ket(g, other):
        return squared_modulus(g, matmul(g, conj(g, x), other))
    return g.learn(matmul(g, matmul(g, conj(g, x), psd(g, state(g, other))), x), nonnegative=True)


_OF_STATES: dict[str, Callable[..., Node]] = {
    "von_neumann": _von_neumann,
    "ptrace": _ptrace,
    "ptranspose": _ptranspose,
    "relative_entropy": _relative_entropy,
    "fidelity": _fidelity,
}
_OF_PROBABILITIES = {"entropy": "von_neumann", "marginal": "ptrace"}


def choose(reader: Reader, name: str, args: list[Value], options: Scope) -> Callable | None:
    """What takes the place of this built-in function, in a statement that has kets."""
    if name in _OF_STATES or name in _OF_PROBABILITIES:
        given = [*args, *options.values()]
        arrays = [reader.g.node(x) for x in given if isinstance(x, Node | tuple) and x != ()]
        if any(_is_ket(reader.g, x) for x in arrays):
            if name in _OF_PROBABILITIES:
                raise Fault(
                    f"`{name}` of a ket x can be read in two ways. Give it `abs(x) ** 2` for the "
                    f"probabilities of the outcomes, or give x to `{_OF_PROBABILITIES[name]}`."
                )
            reader.note(AS_PURE_STATE)
    return _OF_STATES.get(name)


def refuse_sum(g: Builder, a: Value, b: Value) -> None:
    """Of a ket and a matrix, where broadcasting would add the vector to each row."""
    x, R = sorted(map(g.node, (a, b)), key=lambda node: len(node.shape))
    is_square = len(x.shape) == 1 and R.shape == 2 * x.shape
    if is_square and phase(g, x).turns and not phase(g, R).turns:
        raise Fault(
            "a ket beside a matrix can be read in two ways. Write `outer(x, conj(x))` for its "
            "state, or `x[None, :]` for the vector in every row."
        )
