"""Selecting entries of an array, by NumPy's rules, and looping over it."""

import math
from typing import Any

from proofs_check.graph import Node, Op
from proofs_check.language.builder import Builder, Value, check_size, integer, value_name
from proofs_check.language.limits import MAX_AXES, check_limit
from proofs_check.language.messages import Fault, shape_name
from proofs_check.language.shapes import reshape

_INDICES_PER_STEP = 8
_FAR = 10**9


def index(g: Builder, x: Node, parts: tuple[Value, ...]) -> Value:
    """NumPy's x[parts]. An empty selection is an empty list, which a sum takes as 0."""
    if not x.shape:
        raise Fault("a scalar cannot be indexed.")
    check_limit(len(parts), MAX_AXES, "an array", "axes")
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
        every = flat_positions(g, x)
        per_item = every[tuple(slice(1) if isinstance(part, list) else part for part in parts)].size
        check_size((per_item * math.prod(np.broadcast_shapes(*lists)),))
        positions = every[parts]
    except (IndexError, ValueError, OverflowError) as error:
        advice = " Select the rows in a tuple s with `A[s, :]`." * ("too many" in str(error))
        raise Fault(f"cannot index {shape_name(x.shape)}: {error}.{advice}") from None
    return take(g, x, positions) if positions.size else ()


def flat_positions(g: Builder, x: Node) -> Any:
    import numpy as np

    entries = math.prod(x.shape)
    g.budget.spend(20 + entries // 1000)
    return np.arange(entries).reshape(x.shape)


def take(g: Builder, x: Node, positions: Any) -> Node:
    g.budget.spend(positions.size // _INDICES_PER_STEP)
    flat = tuple(positions.ravel().tolist())
    if x.op is Op.TAKE:  # so that A[s][:, s] is seen to be a principal submatrix
        x, flat = x.args[0], tuple([x.attrs[position] for position in flat])
    if len(flat) == math.prod(x.shape) and flat == tuple(range(len(flat))):
        return reshape(g, x, positions.shape)
    return g.make(Op.TAKE, (x,), positions.shape, flat)


def members(g: Builder, value: Value) -> tuple[Value, ...]:
    """What a loop over the value yields."""
    if isinstance(value, tuple):
        return value
    if isinstance(value, Node) and value.shape:
        g.budget.spend(value.shape[0])
        return tuple(index(g, value, (i,)) for i in range(value.shape[0]))
    raise Fault(f"cannot loop over {value_name(value)}. Try `range(...)`.")
