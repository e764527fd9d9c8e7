"""`^`, the mathematician's power."""

from proofs_check.graph import Node
from proofs_check.language import arithmetic
from proofs_check.language.builder import Builder, Value, load, value_name
from proofs_check.language.messages import Fault


def power(g: Builder, base: Value, exponent: Value) -> Node:
    x, t = g.node(base), g.node(exponent)
    if len(t.shape) > 1:
        raise Fault(f"`^` takes no matrix as its exponent, and this is {value_name(t)}.")
    if len(x.shape) < 2:
        return arithmetic.power(g, x, t)
    if len(x.shape) > 2 or x.shape[0] != x.shape[1]:
        raise Fault(f"`^` raises a scalar, a vector or a square matrix, not {value_name(x)}.")
    if t.shape:
        raise Fault(f"the exponent of a matrix must be a scalar, and this is {value_name(t)}.")
    return load("matrix_functions:powm")(g, x, t)
