"""Choices of the language that a reader of a statement could take another way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum

from proofs_check.graph import Node, Op
from proofs_check.language.builder import Value


class Reading(Enum):
    """How a piece of a statement's text is read."""

    ENTRYWISE = "not a matrix operation"
    LIST = "joined or repeated, not arithmetic"
    ACROSS = "is taken across the items, entry by entry, so it is an array"
    OVER_ENTRIES = "is taken over all the entries, not by rows or columns"
    EACH_ROW = "sorts each row on its own"
    FLATTENED = "runs over all the entries, row after row"
    ALL_AXES = "reverses every axis, and does not transpose each matrix of the stack"
    UNCONJUGATED = "takes no complex conjugate"
    DIAGONALS = "reads its vectors as probabilities (diagonal matrices), not as kets"
    ONE_TERM = "is the one term -p log p, not the binary entropy"
    FUNCTION = ""  # the text is a key of `MEANINGS`


_SUBSYSTEMS = "subsystems count from 0, and the first varies slowest"
MEANINGS = {
    "eig": "is in descending order, so [0] is the largest",
    "singular_values": "is in descending order, so [0] is the largest",
    "sort": "is in ascending order, so [0] is the smallest",
    "log": "is the natural logarithm",
    "logm": "is the natural logarithm",
    "entropy": "is in nats, and its argument is not normalised",
    "von_neumann": "is in nats, and its argument is not normalised",
    "relative_entropy": "is tr R (log R - log S), in nats",
    "fidelity": "is the squared one: schatten(sqrtm(R) @ sqrtm(S), 1) ** 2",
    "modulus": "is sqrtm(A.H @ A), not sqrtm(A @ A.H)",
    "gmean": "runs from its first matrix at t = 0 to its second at t = 1",
    "marginal": f"keeps the subsystems listed; {_SUBSYSTEMS}",
    "ptrace": f"keeps the subsystems listed, and traces out the rest; {_SUBSYSTEMS}",
    "ptranspose": f"transposes the subsystems listed; {_SUBSYSTEMS}",
    "reshape": "goes row after row",
    "vendi": "is an effective number, not its logarithm; weights are divided by their sum",
    "lcr": "is an effective number, not its logarithm; weights are divided by their sum",
}
_REDUCTIONS = {"sum", "prod", "mean", "min", "max"}
_LIKE_MATRIX_FUNCTIONS = {"abs", "sqrt", "exp", "log", "log2", "sin", "cos", "real", "imag", "prod"}
_LIKE_MATRIX_FUNCTIONS |= {"tan", "sinh", "cosh", "tanh"}


def of_call(name: str, args: Sequence[Value], has_axis: bool, result: Value) -> Iterator[Reading]:
    """What is worth saying about one use of a built-in function."""
    if not (isinstance(result, Node) and args):
        return
    axes = _axes(args[0])
    if name in _LIKE_MATRIX_FUNCTIONS and len(result.shape) > 1:
        yield Reading.ENTRYWISE
    elif name in _REDUCTIONS and not has_axis:
        if axes > 1 and not result.shape:
            yield Reading.OVER_ENTRIES
        elif len(result.shape) == 1 or (result.shape and name in ("min", "max")):
            yield Reading.ACROSS
    elif name == "sort" and axes > 1 and not has_axis:
        yield Reading.EACH_ROW
    elif name in ("cumsum", "cumprod") and axes > len(result.shape):
        yield Reading.FLATTENED
    elif name == "transpose" and len(args) == 1:
        yield from of_transpose(result)
    elif name == "outer" and _is_bare(args[-1]) and _is_bare(args[0]):
        yield Reading.UNCONJUGATED
    elif name in ("fidelity", "relative_entropy") and axes == 1:
        yield Reading.DIAGONALS
    elif name == "entropy" and not axes:
        yield Reading.ONE_TERM


def of_transpose(result: Node) -> Iterator[Reading]:
    if len(result.shape) > 2:
        yield Reading.ALL_AXES
    if not result.facts.real:
        yield Reading.UNCONJUGATED


def is_bilinear(left: Node, right: Node) -> bool:
    """Whether left @ right begins with a complex row that is plainly not conjugated."""
    is_row = len(left.shape) == 1 and left.op is not Op.MATMUL
    return is_row and _is_bare(left) and right.op is not Op.CONJ


def _is_bare(value: Value) -> bool:
    return isinstance(value, Node) and not value.facts.real and value.op is not Op.CONJ


def _axes(value: Value) -> int:
    if isinstance(value, tuple):
        return 1 + (_axes(value[0]) if value else 0)
    return len(value.shape) if isinstance(value, Node) else 0
